//! Blocking: which of the portal's suppliers each entry in the books could be from. Comparing
//! only within a supplier is what keeps matching linear.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Name, Signal, Thresholds};
use crate::domain::gst::{Document, Gstin};

/// A word or GSTIN slice that more suppliers than this share does not identify any of them, so it is ignored.
const MAX_SUPPLIERS_PER_KEY: usize = 48;
const MAX_BLOCKS: usize = 4;

pub(super) type Block = u32;
/// The blocks that an entry may belong to. The signal is `Agrees` if the block was found by the entry's name.
type CandidateBlocks = SmallVec<[(Block, Signal); 2]>;

/// Assigns documents to blocks. A block is one PAN, so it covers all of a business's registrations.
pub(super) struct Suppliers {
    pub(super) count: usize,
    pub(super) of_portal: Vec<Block>,
    holders: Vec<Option<[u8; 15]>>,
    /// For each entry in the books, its block. A value of `count` or more is instead `count` plus an index into
    /// `unknown_suppliers`.
    of_books: Vec<u32>,
    /// The candidate blocks for each distinct GSTIN and name in the books whose PAN is not on the portal.
    unknown_suppliers: Vec<CandidateBlocks>,
}

fn holder(gstin: Gstin) -> [u8; 15] {
    let (mut key, part) = ([0; 15], gstin.pan().unwrap_or_else(|| gstin.as_str().as_bytes()));
    key[..part.len()].copy_from_slice(part);
    key
}

/// A GSTIN is indexed by three slices, so one with two typos still matches on a slice.
fn gstin_slices(gstin: Gstin) -> [(usize, [u8; 5]); 3] {
    std::array::from_fn(|slice| (slice, std::array::from_fn(|at| gstin.as_str().as_bytes()[at * 3 + slice])))
}

impl Suppliers {
    pub(super) fn new(books: &[&Document], portal: &[&Document], thresholds: &Thresholds) -> Self {
        let mut holders: FxHashMap<Option<[u8; 15]>, Block> = FxHashMap::default();
        // A statement lists each supplier's documents together, so one sample is kept for each such run.
        let mut samples: Vec<(&Document, Block)> = Vec::new();
        let of_portal = portal.iter().map(|document| {
            if let Some((_, block)) =
                samples.last().filter(|(last, _)| last.gstin == document.gstin && last.name == document.name)
            {
                return *block;
            }
            let next = holders.len() as Block;
            let block = *holders.entry(document.gstin.map(holder)).or_insert(next);
            samples.push((document, block));
            block
        });
        let of_portal: Vec<Block> = of_portal.collect();

        let known = holders.len() as u32;
        let mut of_books: Vec<u32> = books
            .par_iter()
            .map(|document| {
                document.gstin.and_then(|gstin| holders.get(&Some(holder(gstin))).copied()).unwrap_or(u32::MAX)
            })
            .collect();
        // Unknown suppliers are told apart by a hash, since comparing names would mean fetching each from memory again.
        // A collision could only offer a wrong candidate for review, because an automatic match needs the GSTIN itself.
        let unknown: Vec<(usize, u64)> = (of_books.par_iter().enumerate().filter(|(_, block)| **block == u32::MAX))
            .map(|(index, _)| (index, FxBuildHasher.hash_one((books[index].gstin, &books[index].name))))
            .collect();
        let (mut places, mut first_seen) = (FxHashMap::default(), Vec::new());
        for (index, identity) in unknown {
            of_books[index] = *places.entry(identity).or_insert_with(|| {
                first_seen.push(books[index]);
                known + first_seen.len() as u32 - 1
            });
        }
        let directory = Directory::new(if first_seen.is_empty() { Vec::new() } else { samples });
        let unknown_suppliers = first_seen
            .par_iter()
            .map(|document| directory.candidate_blocks(document.gstin, document.name.as_deref(), thresholds))
            .collect();
        let mut by_block = vec![None; holders.len()];
        holders.into_iter().for_each(|(holder, block)| by_block[block as usize] = holder);
        Self { count: known as usize, of_portal, holders: by_block, of_books, unknown_suppliers }
    }

    pub(super) fn candidate_blocks(&self, books: usize) -> impl Iterator<Item = (Block, Signal)> + Clone {
        let place = self.of_books[books];
        let found = (place as usize).checked_sub(self.count).map(|unknown| self.unknown_suppliers[unknown].as_slice());
        found.is_none().then_some((place, Signal::Missing)).into_iter().chain(found.unwrap_or_default().iter().copied())
    }

    /// The block that this entry in the books most likely belongs to.
    pub(super) fn likeliest_block(&self, books: usize) -> Option<Block> {
        self.candidate_blocks(books).next().map(|(block, _)| block)
    }

    /// A name for a block that, unlike its number, does not depend on the order of the rows.
    pub(super) fn holder(&self, block: Block) -> Option<[u8; 15]> {
        self.holders[block as usize]
    }
}

/// Finds suppliers by a mistyped GSTIN or by name.
struct Directory {
    /// Sorted, so that results do not depend on the order of the file.
    suppliers: Vec<(Option<Gstin>, Name, Block)>,
    by_slice: FxHashMap<(usize, [u8; 5]), Vec<u32>>,
    by_name_key: FxHashMap<u64, Vec<u32>>,
}

impl Directory {
    fn new(mut samples: Vec<(&Document, Block)>) -> Self {
        samples.par_sort_unstable_by(|(a, _), (b, _)| (a.gstin, &a.name).cmp(&(b.gstin, &b.name)));
        samples.dedup_by(|(a, _), (b, _)| (a.gstin, &a.name) == (b.gstin, &b.name));
        let suppliers: Vec<_> = samples
            .par_iter()
            .map(|(sample, block)| (sample.gstin, Name::new(sample.name.as_deref().unwrap_or("")), *block))
            .collect();
        let (mut by_slice, mut by_name_key): (FxHashMap<_, Vec<u32>>, FxHashMap<_, Vec<u32>>) = Default::default();
        for ((gstin, name, _), index) in suppliers.iter().zip(0..) {
            gstin
                .iter()
                .flat_map(|gstin| gstin_slices(*gstin))
                .for_each(|slice| by_slice.entry(slice).or_default().push(index));
            name.index_keys().for_each(|name_key| by_name_key.entry(name_key).or_default().push(index));
        }
        Self { suppliers, by_slice, by_name_key }
    }

    fn candidate_blocks(&self, gstin: Option<Gstin>, name: Option<&str>, thresholds: &Thresholds) -> CandidateBlocks {
        let mut candidate_blocks = CandidateBlocks::new();
        if let Some(typed) = gstin.filter(|gstin| !gstin.is_valid()) {
            let near = gstin_slices(typed)
                .into_iter()
                .filter_map(|slice| self.by_slice.get(&slice))
                .filter(|listed| listed.len() <= MAX_SUPPLIERS_PER_KEY)
                .flatten();
            let mistyped = near
                .map(|index| &self.suppliers[*index as usize])
                .filter(|(real, ..)| real.is_some_and(|real| real.characters_apart(&typed) <= 2));
            candidate_blocks.extend(mistyped.map(|(.., block)| (*block, Signal::Missing)));
        }
        // A valid GSTIN that is not on the portal may still be a wrong one, so its name is tried too.
        let name = Name::new(name.filter(|_| candidate_blocks.is_empty()).unwrap_or(""));
        let mut listed = name
            .index_keys()
            .map(|name_key| self.by_name_key.get(&name_key).filter(|listed| listed.len() <= MAX_SUPPLIERS_PER_KEY));
        // The first key is the whole name. If that is on the portal, names that are merely similar belong to other
        // firms.
        let mut candidates: Vec<u32> = match listed.next().flatten() {
            Some(exact) => exact.clone(),
            None => listed.flatten().flatten().copied().collect(),
        };
        candidates.sort_unstable();
        candidates.dedup();
        let supplier = |index: u32| &self.suppliers[index as usize];
        let mut alike: Vec<(f64, u32)> = candidates
            .into_iter()
            .filter_map(|index| {
                Some((name.similarity_at_least(&supplier(index).1, thresholds.name_similarity)?, index))
            })
            .collect();
        alike.sort_by(|a, b| b.0.total_cmp(&a.0));
        candidate_blocks.extend(alike.into_iter().map(|(_, index)| (supplier(index).2, Signal::Agrees)));
        let mut distinct = CandidateBlocks::new();
        for route in candidate_blocks {
            if distinct.len() < MAX_BLOCKS && distinct.iter().all(|(block, _)| *block != route.0) {
                distinct.push(route);
            }
        }
        distinct
    }
}
