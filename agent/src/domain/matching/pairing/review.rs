//! Pairs what is left, for the owner to review.

use rayon::prelude::*;

use super::{Edge, Pairing, untaken};
use crate::domain::gst::Document;
use crate::domain::matching::Signal;
use crate::domain::matching::index::{ANY_SUPPLIER, NumberIndex, TaxIndex};
use crate::domain::matching::number::{Number, Relation};
use crate::domain::matching::signals::number_of;
use crate::domain::matching::suppliers::Block;

impl Pairing<'_> {
    /// The name signal for an entry whose supplier was not found. The search by name has already failed, so if both
    /// sides have a name, the names differ.
    fn name_among_all(&self, books: u32, portal: u32) -> Signal {
        if self.books[books as usize].name.is_some() && self.portal[portal as usize].name.is_some() {
            Signal::Differs
        } else {
            Signal::Missing
        }
    }

    pub(super) fn take_likeliest(&mut self, mut edges: Vec<Edge>) {
        edges.retain(|edge| self.is_free(edge));
        // Most edges compete with none, and need no sorting.
        let is_alone = self.uncontested(&mut edges.iter());
        let (alone, mut contested): (Vec<Edge>, Vec<Edge>) = edges.into_iter().partition(is_alone);
        contested.par_sort_unstable_by_key(|edge| {
            (edge.weakness, self.books[edge.books as usize], self.portal[edge.portal as usize])
        });
        for edge in alone.iter().chain(&contested) {
            if self.is_free(edge) {
                self.take_for_review(edge);
            }
        }
    }

    /// Finds candidates for entries that have no GSTIN and whose name matched no supplier: documents of any supplier
    /// with the same number and tax.
    pub(super) fn edges_across_suppliers(&self) -> Vec<Edge> {
        let lost: Vec<u32> =
            untaken(&self.books_taken).filter(|index| self.books[*index as usize].gstin.is_none()).collect();
        if lost.is_empty() {
            return Vec::new();
        }
        let width = (4 * self.thresholds.tax_tolerance().paise()).max(1);
        let salt = |document: &Document, step: i128| {
            ((document.tax.total().paise() / width + step) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let free: Vec<u32> = untaken(&self.portal_taken).collect();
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

    /// Pairs the remaining documents, whose numbers do not agree, by amount. Those with the same tax on the same day
    /// are paired first, so that a looser fit cannot take a document from a closer one.
    pub(super) fn review_by_amount(&mut self) {
        let in_order = |side: &[&Document], taken: &[bool], block_of: &(dyn Fn(u32) -> Option<Block> + Sync)| {
            // Sorting by supplier first keeps consecutive searches in the same part of the index, which is faster.
            let place = |index: u32| {
                (
                    block_of(index).map(|block| self.suppliers.holder(block)),
                    side[index as usize].date,
                    side[index as usize].tax.total(),
                )
            };
            let mut free: Vec<_> =
                untaken(taken).collect::<Vec<_>>().into_par_iter().map(|index| (place(index), index)).collect();
            free.par_sort_unstable_by(|(a, first), (b, second)| {
                a.cmp(b).then_with(|| side[*first as usize].cmp(side[*second as usize]))
            });
            free.into_iter().map(|(_, index)| index).collect::<Vec<u32>>()
        };
        let (books, portal) = rayon::join(
            || in_order(self.books, &self.books_taken, &|index| self.suppliers.likeliest_block(index as usize)),
            || in_order(self.portal, &self.portal_taken, &|index| Some(self.suppliers.of_portal[index as usize])),
        );
        let is_anonymous = |document: &Document| document.gstin.is_none() && document.name.is_none();
        let (anonymous, named): (Vec<u32>, Vec<u32>) =
            books.into_iter().partition(|index| is_anonymous(self.books[*index as usize]));
        for (books, by_supplier) in
            [(named, true), (anonymous, false)].into_iter().filter(|(books, _)| !books.is_empty())
        {
            let block_of =
                |index: u32| if by_supplier { self.suppliers.of_portal[index as usize] } else { ANY_SUPPLIER };
            let placed: Vec<(Block, u32)> = portal
                .iter()
                .filter(|index| !self.portal_taken[**index as usize])
                .map(|index| (block_of(*index), *index))
                .collect();
            let mut tax_index = self.tax_index(&placed, self.portal);
            for days in [Some(0), Some(self.thresholds.date_days), None] {
                for books in books.iter().copied() {
                    if !self.books_taken[books as usize] {
                        self.take_nearest(books, &mut tax_index, by_supplier, days);
                    }
                }
            }
        }
    }

    /// Pairs an entry with its best candidate. The candidates have the same tax and are within `days` or, if `days` is
    /// `None`, are the nearest in tax.
    fn take_nearest(&mut self, books: u32, tax_index: &mut TaxIndex, by_supplier: bool, days: Option<u32>) {
        let document = self.books[books as usize];
        let candidate_blocks = self
            .suppliers
            .candidate_blocks(books as usize)
            .chain((!by_supplier).then_some((ANY_SUPPLIER, Signal::Missing)));
        let mut best = None;
        for (block, name) in candidate_blocks {
            let near = days.map_or_else(
                || tax_index.nearest_tax(block, document),
                |days| tax_index.same_tax(block, document, days),
            );
            let number = if near.is_empty() { None } else { number_of(document) };
            for (portal, slot) in near {
                let relation =
                    number.as_ref().and_then(|number| Some(number.relate(&number_of(self.portal[portal as usize])?)));
                let edge = self.edge(books, portal, name, relation);
                best = best
                    .into_iter()
                    .chain(edge.map(|edge| (edge, slot)))
                    .min_by_key(|(edge, _): &(Edge, _)| edge.weakness);
            }
        }
        if let Some((edge, slot)) = best {
            tax_index.remove(&slot);
            self.take_for_review(&edge);
        }
    }
}
