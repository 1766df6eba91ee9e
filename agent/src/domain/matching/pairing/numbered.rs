//! Finds, within each supplier, the pairs whose numbers agree. Nearly all the time goes here.

use rayon::prelude::*;

use super::{Edge, Pairing};
use crate::domain::gst::Document;
use crate::domain::matching::Signal;
use crate::domain::matching::index::{NumberIndex, grouped};
use crate::domain::matching::number::{Number, Relation};
use crate::domain::matching::signals::number_of;

/// Below this, splitting one supplier's entries among threads costs more than it saves.
const MIN_ENTRIES_TO_SPLIT: usize = 1024;
/// Entries that are fetched from memory together.
const BATCH: usize = 128;

impl<'a> Pairing<'a> {
    pub(super) fn edges_by_number(&self) -> Vec<Edge> {
        let count = self.suppliers.count;
        let routed = (0..self.books.len()).flat_map(|books| {
            self.suppliers.candidate_blocks(books).map(move |(block, name)| (block as usize, (books as u32, name)))
        });
        let placed = self.suppliers.of_portal.iter().map(|block| *block as usize).zip(0..);
        let ((books_starts, books), (portal_starts, portal)) =
            rayon::join(|| grouped(count, routed), || grouped::<u32>(count, placed));
        let range = |starts: &[u32], block: usize| starts[block] as usize..starts[block + 1] as usize;
        let of_block = |mut edges: Vec<Edge>, block: usize| {
            let (books, portal) = (&books[range(&books_starts, block)], &portal[range(&portal_starts, block)]);
            if books.len() + portal.len() < MIN_ENTRIES_TO_SPLIT {
                let numbers: Vec<Option<Number>> =
                    portal.iter().map(|index| number_of(self.portal[*index as usize])).collect();
                let index = NumberIndex::new(
                    numbers.iter().zip(0..).filter_map(|(number, at)| Some((at, number.as_ref()?, 0))),
                );
                self.add_agreeing(&mut edges, books, portal, &index, |at, number| {
                    Some(number.relate(numbers[at].as_ref()?))
                });
                return edges;
            }
            // This many parsed numbers would not fit in the processor's cache, so it is cheaper to parse each again
            // when it is needed.
            let theirs = |at: usize| number_of(self.portal[portal[at] as usize]);
            let keys = (0..portal.len()).into_par_iter().flat_map_iter(|at| {
                theirs(at).into_iter().flat_map(|number| number.keys()).map(move |key| (key, at as u32))
            });
            let index = NumberIndex::of_keys(&keys.collect::<Vec<_>>());
            let of_batch = |mut edges: Vec<Edge>, batch: &[(u32, Signal)]| {
                self.add_agreeing(&mut edges, batch, portal, &index, |at, number| Some(number.relate(&theirs(at)?)));
                edges
            };
            edges.extend(books.par_chunks(BATCH).fold(Vec::new, of_batch).collect::<Vec<_>>().into_iter().flatten());
            edges
        };
        (0..count).into_par_iter().fold(Vec::new, of_block).collect::<Vec<_>>().concat()
    }

    /// `relate` compares a number with that of the document at a position in `portal`.
    fn add_agreeing(
        &self,
        edges: &mut Vec<Edge>,
        books: &[(u32, Signal)],
        portal: &[u32],
        index: &NumberIndex,
        relate: impl Fn(usize, &Number<'a>) -> Option<Relation>,
    ) {
        Document::prefetch(books.iter().map(|(books, _)| self.books[*books as usize]));
        let numbers: Vec<Option<Number>> =
            books.iter().map(|(books, _)| number_of(self.books[*books as usize])).collect();
        let sharers: Vec<_> = numbers
            .iter()
            .map(|number| number.as_ref().map(|number| index.sharing(number, 0)).unwrap_or_default())
            .collect();
        Document::prefetch(
            sharers.iter().flat_map(|(found, _)| found).map(|at| self.portal[portal[*at as usize] as usize]),
        );
        for (((books, name), number), (found, truncated)) in books.iter().zip(&numbers).zip(&sharers) {
            for at in found.iter().map(|at| *at as usize) {
                let relation = number
                    .as_ref()
                    .and_then(|number| relate(at, number))
                    .filter(|relation| *relation <= Relation::Shortened);
                let edge = relation.and_then(|relation| self.edge(*books, portal[at], *name, Some(relation)));
                edges.extend(
                    edge.map(|edge| Edge { truncated: *truncated && relation != Some(Relation::Same), ..edge }),
                );
            }
        }
    }
}
