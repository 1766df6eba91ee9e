//! The order in which a sequential test meets its evidence.

use crate::engine::overlap::Overlap;

/// The fewest pieces or cases that are worth a batch of their own.
pub(super) const SMALLEST_BATCH: usize = 8;

/// Pieces of evidence, each as the positions of its cases. They are ordered by the hashes of their inputs, so no
/// flag, id, file order or rerun can put the lucky ones first.
pub(super) struct Sequence(Vec<Vec<usize>>);

impl Sequence {
    pub(super) fn of(overlap: &Overlap, cases: impl IntoIterator<Item = usize>) -> Self {
        let mut pieces = overlap.pieces_among(cases);
        pieces.sort_by_cached_key(|piece| piece.iter().map(|case| overlap.input_hash(*case)).min());
        Self(pieces)
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn cases(&self) -> impl Iterator<Item = usize> {
        self.0.iter().flatten().copied()
    }

    /// The gain of each piece, up to the first that has a case with no result. What lies beyond that one must wait
    /// for its turn, even if it has been run for another reason.
    pub(super) fn gains(&self, overlap: &Overlap, gain_of: impl Fn(usize) -> Option<i64>) -> Vec<i64> {
        let of_piece = |piece: &Vec<usize>| {
            let gains: Option<Vec<_>> = piece.iter().map(|case| Some((*case, gain_of(*case)?))).collect();
            Some(overlap.gains_by_piece(gains?).iter().sum::<i64>())
        };
        self.0.iter().map_while(of_piece).collect()
    }

    /// The cases of the batch that follows `done` pieces. Batches grow by half, since each one makes a local
    /// server read a prompt again.
    pub(super) fn batch_after(&self, done: usize, first_batch: usize) -> Vec<usize> {
        let size = first_batch.saturating_sub(done).max(SMALLEST_BATCH).max(done / 2);
        self.0.iter().skip(done).take(size).flatten().copied().collect()
    }
}
