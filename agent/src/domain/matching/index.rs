//! Two indexes that give a bounded number of candidates, however many documents look alike.

use std::borrow::Borrow;
use std::collections::BTreeSet;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::number::Number;
use super::suppliers::Block;
use crate::domain::gst::{Document, Kind};

/// A special block that holds every supplier's documents, for matching entries that name no supplier.
pub(super) const ANY_SUPPLIER: Block = Block::MAX;
/// How many documents are looked at on each side of a date.
const MAX_PER_SIDE: usize = 4;
/// A key shared by more documents than this is a series code and not a serial number, so it is skipped.
const MAX_PER_KEY: usize = 32;

/// An index of documents, ordered by supplier block, kind, tax and date.
pub(super) struct TaxIndex {
    /// The last field is a position in `documents`.
    slots: BTreeSet<Slot>,
    documents: Vec<u32>,
    /// The width of a tax bucket, in paise. Two documents whose taxes agree fall in the same bucket or in neighbouring
    /// ones.
    bucket: i128,
}

type Slot = (Block, Kind, i64, i32, u32);

/// The documents found, each with the slot by which it can be removed from the index.
type Candidates = SmallVec<[(u32, Slot); 8]>;

fn day(document: &Document) -> i32 {
    document.date.map_or(0, |date| (date.duration_since(jiff::civil::Date::ZERO).as_hours() / 24) as i32)
}

impl TaxIndex {
    /// Ties are broken by the order of `placed`.
    pub(super) fn new(placed: &[(Block, u32)], all: &[&Document], tolerance_paise: i128) -> Self {
        let mut tax_index = Self {
            slots: BTreeSet::new(),
            documents: placed.iter().map(|(_, index)| *index).collect(),
            bucket: (4 * tolerance_paise).max(1),
        };
        let mut slots: Vec<Slot> = placed
            .par_iter()
            .enumerate()
            .map(|(rank, (block, index))| tax_index.slot(*block, all[*index as usize], rank as u32))
            .collect();
        slots.par_sort_unstable();
        tax_index.slots = slots.into_iter().collect();
        tax_index
    }

    fn slot(&self, block: Block, document: &Document, rank: u32) -> Slot {
        (block, document.kind, (document.tax.total().paise() / self.bucket) as i64, day(document), rank)
    }

    /// Finds the documents whose tax may agree with `document`'s, and which are dated within `days` of it.
    pub(super) fn same_tax(&self, block: Block, document: &Document, days: u32) -> Candidates {
        let (_, kind, bucket, day, _) = self.slot(block, document, 0);
        let days = if document.date.is_some() { days.min(1 << 20) as i32 } else { 1 << 20 };
        let mut near = Candidates::new();
        for bucket in [bucket, bucket - 1, bucket + 1] {
            let at = |day, rank| (block, kind, bucket, day, rank);
            let (later, earlier) = (
                self.slots.range(at(day, 0)..=at(day + days, u32::MAX)),
                self.slots.range(at(day - days, 0)..at(day, 0)),
            );
            near.extend(
                later
                    .take(MAX_PER_SIDE)
                    .chain(earlier.rev().take(MAX_PER_SIDE))
                    .map(|slot| (self.documents[slot.4 as usize], *slot)),
            );
        }
        near
    }

    /// Finds the documents whose tax is nearest to `document`'s, however large the difference.
    pub(super) fn nearest_tax(&self, block: Block, document: &Document) -> Candidates {
        let middle = self.slot(block, document, 0);
        let end = |bucket| (block, document.kind, bucket, 0, 0);
        let (above, below) = (self.slots.range(middle..end(i64::MAX)), self.slots.range(end(i64::MIN)..middle));
        above
            .take(MAX_PER_SIDE)
            .chain(below.rev().take(MAX_PER_SIDE))
            .map(|slot| (self.documents[slot.4 as usize], *slot))
            .collect()
    }

    pub(super) fn remove(&mut self, slot: &Slot) {
        self.slots.remove(slot);
    }
}

/// Documents by the keys of their numbers: a hash table laid out flat, which is cheap to build
/// once for every supplier.
pub(super) struct NumberIndex {
    starts: Vec<u32>,
    keyed: Vec<(u64, u32)>,
}

/// Puts `members` in order of their group, as a counting sort does. Group `n` lies between
/// `starts[n]` and `starts[n + 1]`.
pub(super) fn grouped<T: Copy + Default>(
    groups: usize,
    members: impl Iterator<Item = (usize, T)> + Clone,
) -> (Vec<u32>, Vec<T>) {
    let mut starts = vec![0; groups + 2];
    members.clone().for_each(|(group, _)| starts[group + 2] += 1);
    (2..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
    let mut sorted = vec![T::default(); starts[groups + 1] as usize];
    for (group, member) in members {
        sorted[starts[group + 1] as usize] = member;
        starts[group + 1] += 1;
    }
    (starts, sorted)
}

fn bucket(key: u64, buckets: usize) -> usize {
    ((u128::from(key.wrapping_mul(0x9e37_79b9_7f4a_7c15)) * buckets as u128) >> 64) as usize
}

impl NumberIndex {
    /// Indexes each number. Its `salt` is mixed into its keys, to separate groups (such as suppliers) in which the same
    /// number may occur.
    pub(super) fn new<'a>(numbers: impl Iterator<Item = (u32, impl Borrow<Number<'a>>, u64)>) -> Self {
        Self::of_keys(
            &numbers
                .flat_map(|(index, number, salt)| number.borrow().keys().map(move |key| (key ^ salt, index)))
                .collect::<Vec<_>>(),
        )
    }

    pub(super) fn of_keys(keyed: &[(u64, u32)]) -> Self {
        let buckets = keyed.len() + 1;
        let (starts, keyed) =
            grouped(buckets, keyed.iter().map(|(key, index)| (bucket(*key, buckets), (*key, *index))));
        Self { starts, keyed }
    }

    /// Returns the documents that share a key with `number`, and whether any were skipped because their key was too
    /// common.
    pub(super) fn sharing(&self, number: &Number, salt: u64) -> (SmallVec<[u32; 4]>, bool) {
        let (mut found, mut truncated) = (SmallVec::<[u32; 4]>::new(), false);
        for key in number.keys().map(|key| key ^ salt) {
            let at = bucket(key, self.starts.len() - 2);
            let sharers = self.keyed[self.starts[at] as usize..self.starts[at + 1] as usize]
                .iter()
                .filter(|(other, _)| *other == key);
            if sharers.clone().nth(MAX_PER_KEY).is_some() {
                truncated = true;
                continue;
            }
            for (_, index) in sharers {
                if !found.contains(index) {
                    found.push(*index);
                }
            }
        }
        (found, truncated)
    }
}
