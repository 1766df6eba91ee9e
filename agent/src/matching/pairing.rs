//! Pairs the books with the portal, one to one, from the strongest evidence to the weakest.
//!
//! An automatic match is made only where it has no rival, so row order cannot decide one. Pairs
//! for review are chosen greedily, in an order taken from the documents' own contents.

use rayon::prelude::*;

use super::number::{Number, Relation};
use super::shelf::{ANYONE, Near, NumberIndex, Shelf};
use super::signals::number_of;
use super::suppliers::{Block, Suppliers};
use super::{Assessment, Class, Signal, Thresholds};
use crate::gst::Document;

/// Below this, splitting one supplier's entries among threads costs more than it saves.
const WORTH_SPLITTING: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    pub books: usize,
    pub portal: usize,
    pub certainty: Certainty,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Certainty {
    Automatic,
    /// It would be automatic, but another document fits as well.
    Rivalled,
    Ambiguous,
}

/// A possible pair.
#[derive(Clone, Copy)]
struct Edge {
    books: u32,
    portal: u32,
    class: Class,
    /// A rival may have been passed over.
    crowded: bool,
    /// Lower is likelier.
    doubt: u32,
}

/// How weak a pair's evidence is, as one number to sort by.
pub(super) fn doubt(pair: &Assessment) -> u32 {
    let number = match pair.relation {
        Some(Relation::Same) => 0,
        Some(Relation::Shortened) => 1,
        Some(Relation::Similar) => 2,
        None => 3,
        Some(Relation::Conflicting | Relation::Neighbours) => 4,
    };
    let flags = [
        pair.class != Class::Match,
        number > 1,
        !pair.tax_agrees,
        pair.amount != Signal::Agrees,
        pair.gstin != Signal::Agrees,
    ];
    (flags.into_iter().fold(0, |bits, flag| bits << 1 | u32::from(flag)) << 3 | number) << 16
        | pair.days_apart.unwrap_or(999).min(0xffff)
}

struct Pairing<'a> {
    books: &'a [&'a Document],
    portal: &'a [&'a Document],
    thresholds: &'a Thresholds,
    suppliers: Suppliers,
    books_taken: Vec<bool>,
    portal_taken: Vec<bool>,
    pairs: Vec<Pair>,
}

/// Positions refer to the two slices. No document is in two pairs.
pub fn pair_up(books: &[&Document], portal: &[&Document], thresholds: &Thresholds) -> Vec<Pair> {
    let suppliers = Suppliers::new(books, portal, thresholds);
    let (books_taken, portal_taken) = (vec![false; books.len()], vec![false; portal.len()]);
    let mut pairing = Pairing {
        books,
        portal,
        thresholds,
        suppliers,
        books_taken,
        portal_taken,
        pairs: Vec::with_capacity(books.len()),
    };
    let mut edges = pairing.edges_by_number();
    pairing.take_unrivalled(&edges);
    edges.retain(|edge| pairing.is_free(edge));
    pairing.match_unnumbered(&edges);
    pairing.take_likeliest(edges);
    pairing.take_likeliest(pairing.edges_across_suppliers());
    pairing.review_by_amount();
    pairing.pairs
}

/// The positions in each block, as a counting sort gives them.
fn grouped(count: usize, members: impl Iterator<Item = (Block, u32)> + Clone) -> (Vec<usize>, Vec<u32>) {
    let mut starts = vec![0; count + 1];
    members.clone().for_each(|(block, _)| starts[block as usize + 1] += 1);
    (1..=count).for_each(|block| starts[block] += starts[block - 1]);
    let (mut next, mut sorted) = (starts.clone(), vec![0; starts[count]]);
    for (block, index) in members {
        sorted[next[block as usize]] = index;
        next[block as usize] += 1;
    }
    (starts, sorted)
}

fn left(taken: &[bool]) -> impl Iterator<Item = u32> + Clone {
    taken.iter().zip(0..).filter(|(taken, _)| !**taken).map(|(_, index)| index)
}

impl Pairing<'_> {
    fn is_free(&self, edge: &Edge) -> bool {
        !self.books_taken[edge.books as usize] && !self.portal_taken[edge.portal as usize]
    }

    fn take(&mut self, books: u32, portal: u32, certainty: Certainty) {
        (self.books_taken[books as usize], self.portal_taken[portal as usize]) = (true, true);
        self.pairs.push(Pair { books: books as usize, portal: portal as usize, certainty });
    }

    fn take_for_review(&mut self, edge: &Edge) {
        self.take(
            edge.books,
            edge.portal,
            if edge.class == Class::Match { Certainty::Rivalled } else { Certainty::Ambiguous },
        );
    }

    fn edge(&self, books: u32, portal: u32, name: Signal, relation: Option<Relation>) -> Option<Edge> {
        let pair = Assessment::given(
            self.books[books as usize],
            self.portal[portal as usize],
            name,
            relation,
            self.thresholds,
        );
        (pair.class != Class::None).then(|| Edge {
            books,
            portal,
            class: pair.class,
            crowded: false,
            doubt: doubt(&pair),
        })
    }

    /// Where an entry's supplier was not found, a name that it has is a name that differs.
    fn name_among_all(&self, books: u32, portal: u32) -> Signal {
        if self.books[books as usize].name.is_some() && self.portal[portal as usize].name.is_some() {
            Signal::Differs
        } else {
            Signal::Missing
        }
    }

    fn shelf(&self, placed: &[(Block, u32)], side: &[&Document]) -> Shelf {
        Shelf::new(placed, side, self.thresholds.tax_tolerance().paise())
    }

    /// Within each supplier, the pairs whose numbers agree.
    fn edges_by_number(&self) -> Vec<Edge> {
        let count = self.suppliers.count;
        let routed = (0..self.books.len())
            .flat_map(|books| self.suppliers.routes(books).iter().map(move |(block, _)| (*block, books as u32)));
        let ((books_starts, books), (portal_starts, portal)) = rayon::join(
            || grouped(count, routed),
            || grouped(count, self.suppliers.of_portal.iter().copied().zip(0..)),
        );
        let blocks = (0..count).into_par_iter().flat_map(|block| {
            let (books, portal) = (
                &books[books_starts[block]..books_starts[block + 1]],
                &portal[portal_starts[block]..portal_starts[block + 1]],
            );
            let numbers: Vec<Option<Number>> = portal
                .par_iter()
                .with_min_len(WORTH_SPLITTING)
                .map(|index| number_of(self.portal[*index as usize]))
                .collect();
            let index =
                NumberIndex::new(numbers.iter().zip(0..).filter_map(|(number, at)| Some((at, number.as_ref()?, 0))));
            books.par_chunks(WORTH_SPLITTING).map(move |chunk| {
                let documents: Vec<&Document> = chunk.iter().map(|books| self.books[*books as usize]).collect();
                let mut edges = Vec::with_capacity(chunk.len());
                for (books, number) in
                    chunk.iter().zip(documents).filter_map(|(books, document)| Some((*books, number_of(document)?)))
                {
                    let routes = self.suppliers.routes(books as usize);
                    let name = routes
                        .iter()
                        .find(|(other, _)| *other as usize == block)
                        .map_or(Signal::Missing, |(_, name)| *name);
                    let (found, crowded) = index.sharing(&number, 0);
                    for at in found.into_iter().map(|at| at as usize) {
                        let relation = numbers[at]
                            .as_ref()
                            .map(|theirs| number.relate(theirs))
                            .filter(|relation| *relation <= Relation::Shortened);
                        let edge = relation.and_then(|relation| self.edge(books, portal[at], name, Some(relation)));
                        edges.extend(
                            edge.map(|edge| Edge { crowded: crowded && relation != Some(Relation::Same), ..edge }),
                        );
                    }
                }
                edges
            })
        });
        blocks.collect::<Vec<_>>().concat()
    }

    fn take_unrivalled(&mut self, edges: &[Edge]) {
        let (mut books_count, mut portal_count) = (vec![0u8; self.books.len()], vec![0u8; self.portal.len()]);
        let matches = || edges.iter().filter(|edge| edge.class == Class::Match);
        for edge in matches() {
            for count in [&mut books_count[edge.books as usize], &mut portal_count[edge.portal as usize]] {
                *count = count.saturating_add(1);
            }
        }
        for edge in matches().filter(|edge| {
            !edge.crowded && books_count[edge.books as usize] == 1 && portal_count[edge.portal as usize] == 1
        }) {
            self.take(edge.books, edge.portal, Certainty::Automatic);
        }
    }

    /// With no number to go by, a rival is any free document of the supplier's with the same tax
    /// inside the whole date window: a bill that recurs weekly must not slip to its neighbour.
    fn match_unnumbered(&mut self, numbered: &[Edge]) {
        let has_gstin = |index: &u32| self.books[*index as usize].gstin.is_some();
        let homes = |index: u32| self.suppliers.routes(index as usize).first().map(|(block, _)| (*block, index));
        let free_books: Vec<(Block, u32)> = left(&self.books_taken).filter_map(homes).collect();
        let unnumbered: Vec<(Block, u32)> = free_books
            .par_iter()
            .copied()
            .filter(|(_, index)| has_gstin(index) && number_of(self.books[*index as usize]).is_none())
            .collect();
        if unnumbered.is_empty() {
            return;
        }
        let free_portal: Vec<(Block, u32)> =
            left(&self.portal_taken).map(|index| (self.suppliers.of_portal[index as usize], index)).collect();
        let (books_shelf, portal_shelf) =
            rayon::join(|| self.shelf(&free_books, self.books), || self.shelf(&free_portal, self.portal));
        let mut spoken_for = vec![false; self.portal.len()];
        numbered.iter().for_each(|edge| spoken_for[edge.portal as usize] = true);

        let only = |shelf: &Shelf, side: &[&Document], block: Block, document: &Document| {
            let Near { found, crowded } =
                shelf.same_tax(block, document, self.thresholds.date_days.max(self.thresholds.unnumbered_days));
            let mut agreeing = found
                .into_iter()
                .map(|(index, _)| index)
                .filter(|index| side[*index as usize].tax.within(&document.tax, self.thresholds.tax_tolerance()));
            agreeing.next().filter(|_| !crowded && agreeing.next().is_none())
        };
        let sure = unnumbered.par_iter().filter_map(|(block, books)| {
            let document = self.books[*books as usize];
            let portal =
                only(&portal_shelf, self.portal, *block, document).filter(|portal| !spoken_for[*portal as usize])?;
            let theirs = self.portal[portal as usize];
            let is_mutual = only(&books_shelf, self.books, *block, theirs) == Some(*books);
            (is_mutual && Assessment::of(document, theirs, self.thresholds).class == Class::Match)
                .then_some((*books, portal))
        });
        for (books, portal) in sure.collect::<Vec<_>>() {
            self.take(books, portal, Certainty::Automatic);
        }
    }

    fn take_likeliest(&mut self, mut edges: Vec<Edge>) {
        let (mut books_count, mut portal_count) = (vec![0u8; self.books.len()], vec![0u8; self.portal.len()]);
        edges.retain(|edge| self.is_free(edge));
        for edge in &edges {
            for count in [&mut books_count[edge.books as usize], &mut portal_count[edge.portal as usize]] {
                *count = count.saturating_add(1);
            }
        }
        // Most edges compete with none, and need no sorting.
        let (alone, mut contested): (Vec<Edge>, Vec<Edge>) = edges
            .into_iter()
            .partition(|edge| books_count[edge.books as usize] == 1 && portal_count[edge.portal as usize] == 1);
        contested.par_sort_unstable_by_key(|edge| {
            (edge.doubt, self.books[edge.books as usize], self.portal[edge.portal as usize])
        });
        for edge in alone.iter().chain(&contested) {
            if self.is_free(edge) {
                self.take_for_review(edge);
            }
        }
    }

    /// Entries with no GSTIN whose name led nowhere: the same number and tax, under any supplier.
    fn edges_across_suppliers(&self) -> Vec<Edge> {
        let lost: Vec<u32> =
            left(&self.books_taken).filter(|index| self.books[*index as usize].gstin.is_none()).collect();
        if lost.is_empty() {
            return Vec::new();
        }
        let width = (4 * self.thresholds.tax_tolerance().paise()).max(1);
        let salt = |document: &Document, step: i128| {
            ((document.tax.total().paise() / width + step) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let free: Vec<u32> = left(&self.portal_taken).collect();
        let numbers: Vec<Option<Number>> =
            free.par_iter().map(|index| number_of(self.portal[*index as usize])).collect();
        let index =
            NumberIndex::new(numbers.iter().zip(0..).filter_map(|(number, at)| {
                Some((at, number.as_ref()?, salt(self.portal[free[at as usize] as usize], 0)))
            }));
        let edges_of = |books: &u32| {
            let document = self.books[*books as usize];
            let mut edges = Vec::new();
            for (number, step) in number_of(document).iter().flat_map(|number| [-1, 0, 1].map(|step| (number, step))) {
                for at in index.sharing(number, salt(document, step)).0.into_iter().map(|at| at as usize) {
                    let relation = numbers[at]
                        .as_ref()
                        .map(|theirs| number.relate(theirs))
                        .filter(|relation| *relation <= Relation::Shortened);
                    edges.extend(relation.and_then(|relation| {
                        self.edge(*books, free[at], self.name_among_all(*books, free[at]), Some(relation))
                    }));
                }
            }
            edges
        };
        lost.par_iter().flat_map_iter(edges_of).collect()
    }

    /// What is left has no agreeing number. The same tax on the same day is paired first, so that
    /// a looser fit cannot take a document from a closer one.
    fn review_by_amount(&mut self) {
        let in_order = |side: &[&Document], taken: &[bool]| {
            let mut free: Vec<u32> = left(taken).collect();
            free.par_sort_unstable_by_key(|index| (side[*index as usize].date, side[*index as usize]));
            free
        };
        let (books, portal) =
            rayon::join(|| in_order(self.books, &self.books_taken), || in_order(self.portal, &self.portal_taken));
        let is_anonymous = |document: &Document| document.gstin.is_none() && document.name.is_none();
        let (anonymous, named): (Vec<u32>, Vec<u32>) =
            books.into_iter().partition(|index| is_anonymous(self.books[*index as usize]));
        for (books, by_supplier) in
            [(named, true), (anonymous, false)].into_iter().filter(|(books, _)| !books.is_empty())
        {
            let block_of = |index: u32| if by_supplier { self.suppliers.of_portal[index as usize] } else { ANYONE };
            let placed: Vec<(Block, u32)> = portal
                .iter()
                .filter(|index| !self.portal_taken[**index as usize])
                .map(|index| (block_of(*index), *index))
                .collect();
            let mut shelf = self.shelf(&placed, self.portal);
            for days in [Some(0), Some(self.thresholds.date_days), None] {
                for books in books.iter().copied() {
                    if !self.books_taken[books as usize] {
                        self.take_nearest(books, &mut shelf, by_supplier, days);
                    }
                }
            }
        }
    }

    /// Looks among those with the same tax within `days`, or else among the nearest in tax.
    fn take_nearest(&mut self, books: u32, shelf: &mut Shelf, by_supplier: bool, days: Option<u32>) {
        let document = self.books[books as usize];
        let routes =
            if by_supplier { self.suppliers.routes(books as usize).as_slice() } else { &[(ANYONE, Signal::Missing)] };
        let mut best = None;
        for (block, name) in routes {
            let near =
                days.map_or_else(|| shelf.nearest_tax(*block, document), |days| shelf.same_tax(*block, document, days));
            let number = if near.found.is_empty() { None } else { number_of(document) };
            for (portal, slot) in near.found {
                let relation =
                    number.as_ref().and_then(|number| Some(number.relate(&number_of(self.portal[portal as usize])?)));
                let edge = self.edge(books, portal, *name, relation);
                best = best
                    .into_iter()
                    .chain(edge.map(|edge| (edge, slot)))
                    .min_by_key(|(edge, _): &(Edge, _)| edge.doubt);
            }
        }
        if let Some((edge, slot)) = best {
            shelf.remove(&slot);
            self.take_for_review(&edge);
        }
    }
}
