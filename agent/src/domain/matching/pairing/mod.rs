//! Pairs the books with the portal, one to one, from the strongest evidence to the weakest.
//!
//! An automatic match is made only where it has no rival, so row order cannot decide one. Pairs
//! for review are chosen greedily, in an order taken from the documents' own contents.

mod numbered;
mod review;

use rustc_hash::FxHashSet;

use super::index::TaxIndex;
use super::number::Relation;
use super::suppliers::{Block, Suppliers};
use super::{Assessment, Class, Signal, Thresholds};
use crate::domain::gst::Document;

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
    /// It would be automatic, but for something outside the pair.
    Questioned(Doubt),
    /// The owner has confirmed the pair.
    Confirmed,
    /// An earlier claim has the pair.
    Earlier,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    /// Automatic matches of this kind have too often been wrong when the owner checked them.
    Unreliable,
    /// An earlier claim has a document with the same supplier, date and tax.
    Repeated,
    /// The purchase was brought forward, and a newer register of that month no longer has it.
    Withdrawn,
    /// One side calls it reverse charge, and the other says that it is not.
    ReverseCharge,
    /// An earlier claim matched the document with another entry in the books.
    Rewritten,
    /// An earlier claim has a purchase with the same number, date and tax, from another supplier.
    OtherSupplier,
}

impl Certainty {
    pub(crate) fn is_match(self) -> bool {
        matches!(self, Self::Automatic | Self::Confirmed | Self::Earlier)
    }
}

/// A possible pair.
#[derive(Clone, Copy)]
struct Edge {
    books: u32,
    portal: u32,
    class: Class,
    /// True if the search for candidates was cut short, so that a rival may have been missed.
    truncated: bool,
    /// How weak the evidence is. The lower it is, the likelier the pair.
    weakness: u32,
}

/// How weak a pair's evidence is, as one number to sort by.
pub(super) fn weakness(pair: &Assessment) -> u32 {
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
    ruled_out: &'a FxHashSet<(usize, usize)>,
    suppliers: Suppliers,
    books_taken: Vec<bool>,
    portal_taken: Vec<bool>,
    pairs: Vec<Pair>,
}

/// Pairs the books with the portal. Each pair holds positions in the two slices, and no document is in two pairs.
pub fn pair_up(books: &[&Document], portal: &[&Document], thresholds: &Thresholds) -> Vec<Pair> {
    pair_up_except(books, portal, thresholds, &FxHashSet::default())
}

/// Like [`pair_up`], but never makes a pair that is in `ruled_out`.
pub(crate) fn pair_up_except(
    books: &[&Document],
    portal: &[&Document],
    thresholds: &Thresholds,
    ruled_out: &FxHashSet<(usize, usize)>,
) -> Vec<Pair> {
    let suppliers = Suppliers::new(books, portal, thresholds);
    let (books_taken, portal_taken) = (vec![false; books.len()], vec![false; portal.len()]);
    let mut pairing = Pairing {
        books,
        portal,
        thresholds,
        ruled_out,
        suppliers,
        books_taken,
        portal_taken,
        pairs: Vec::with_capacity(books.len()),
    };
    let edges = pairing.edges_by_number();
    pairing.take_unrivalled(&edges);
    pairing.take_likeliest(edges);
    pairing.take_likeliest(pairing.edges_across_suppliers());
    pairing.review_by_amount();
    pairing.pairs
}

fn untaken(taken: &[bool]) -> impl Iterator<Item = u32> + Clone {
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

    /// Makes the automatic matches.
    fn take_unrivalled(&mut self, edges: &[Edge]) {
        let matches = || edges.iter().filter(|edge| edge.class == Class::Match);
        let is_alone = self.uncontested(&mut matches());
        for edge in matches().filter(|edge| !edge.truncated && is_alone(edge)) {
            self.take(edge.books, edge.portal, Certainty::Automatic);
        }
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
        (pair.class != Class::None && !self.ruled_out.contains(&(books as usize, portal as usize))).then(|| Edge {
            books,
            portal,
            class: pair.class,
            truncated: false,
            weakness: weakness(&pair),
        })
    }

    fn tax_index(&self, placed: &[(Block, u32)], side: &[&Document]) -> TaxIndex {
        TaxIndex::new(placed, side, self.thresholds.tax_tolerance().paise())
    }

    /// Returns a predicate that is true for an edge that shares neither of its documents with another of `edges`.
    fn uncontested(&self, edges: &mut dyn Iterator<Item = &Edge>) -> impl Fn(&Edge) -> bool + use<> {
        let (mut books, mut portal) = (vec![0u8; self.books.len()], vec![0u8; self.portal.len()]);
        for edge in edges {
            for count in [&mut books[edge.books as usize], &mut portal[edge.portal as usize]] {
                *count = count.saturating_add(1);
            }
        }
        move |edge| books[edge.books as usize] == 1 && portal[edge.portal as usize] == 1
    }
}
