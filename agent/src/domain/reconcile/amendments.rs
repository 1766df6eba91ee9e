//! Works out the difference that each amendment makes. An amendment carries its full revised amounts, so treating it as
//! new credit would claim the original twice.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{EarlierClaims, History};
use crate::domain::gst::{Heads, Period, Source, Standing, Statement, financial_year};
use crate::support::words::heading_key;

#[derive(Default)]
pub(super) struct Amendments {
    /// Maps each entry that is replaced by a later one in the statement to that later entry.
    pub(super) replaced: FxHashMap<usize, usize>,
    /// Amendments whose original is in a period that was not supplied. The original's credit belongs to that period, so
    /// only the difference counts here.
    pub(super) orphans: FxHashSet<usize>,
    /// Amendments of a document that is in an approved claim, each with that document's history.
    pub(super) settled: FxHashMap<usize, History>,
    /// The net change that the orphans make, by period and source.
    pub(super) differences: BTreeMap<(Option<Period>, Source), Difference>,
}

#[derive(Default)]
pub(super) struct Difference {
    /// `None` when the statement has no summary to tell it.
    pub(super) change: Option<Heads>,
    pub(super) entries: Vec<usize>,
}

impl Amendments {
    pub(super) fn of(statement: &Statement, claims: &EarlierClaims) -> Self {
        let (entries, mut found) = (&statement.entries, Self::default());
        let is_available = |index: &usize| entries[*index].standing == Standing::Available;
        let mut amending: Vec<usize> =
            (0..entries.len()).filter(|index| entries[*index].amends.is_some()).filter(is_available).collect();
        if amending.is_empty() {
            return found;
        }
        amending.sort_by_key(|index| entries[*index].period);
        // This key is looser than a stored `Key`, since a spreadsheet may have reformatted the numbers in one of the
        // files.
        let key = |index: usize, number: Option<&str>, date: Option<jiff::civil::Date>| {
            let document = &entries[index].document;
            (document.gstin, document.kind, heading_key(number.unwrap_or("")), date.map(financial_year))
        };
        let own_key =
            |index: usize| key(index, entries[index].document.number.as_deref(), entries[index].document.date);
        let suppliers: FxHashSet<_> = amending.iter().map(|index| entries[*index].document.gstin).collect();
        let originals = (0..entries.len())
            .filter(|index| entries[*index].amends.is_none() && suppliers.contains(&entries[*index].document.gstin));
        let mut current: FxHashMap<_, usize> =
            originals.filter(is_available).map(|index| (own_key(index), index)).collect();

        let mut explained: BTreeMap<_, Heads> = BTreeMap::new();
        for (index, original) in
            amending.into_iter().filter_map(|index| Some((index, entries[index].amends.as_deref()?)))
        {
            let (entry, named) = (&entries[index], key(index, original.number.as_deref(), original.date));
            let group = (entry.period, entry.source);
            let earlier = current.get(&named).copied().filter(|earlier| !found.replaced.contains_key(earlier));
            found.replaced.extend(earlier.map(|earlier| (earlier, index)));
            let settled = claims.history_of(entry);
            match earlier.filter(|earlier| !found.orphans.contains(earlier)) {
                Some(earlier) => {
                    *explained.entry(group).or_default() += entry.signed_tax() - entries[earlier].signed_tax();
                    found.settled.extend(found.settled.get(&earlier).cloned().map(|history| (index, history)));
                }
                None if let Some(history) = settled => {
                    *explained.entry(group).or_default() += entry.signed_tax() - history.reported;
                    found.settled.insert(index, history.clone());
                }
                None => {
                    found.orphans.insert(index);
                    found.differences.entry(group).or_default().entries.push(index);
                }
            }
            current.extend([(named, index), (own_key(index), index)]);
        }
        for (group, difference) in &mut found.differences {
            difference.change =
                statement.amended_by.get(group).map(|all| *all - explained.get(group).copied().unwrap_or_default());
        }
        found
    }

    /// Follows the chain of amendments from an entry, and returns the latest one.
    pub(super) fn latest(&self, mut index: usize) -> usize {
        while let Some(later) = self.replaced.get(&index) {
            index = *later;
        }
        index
    }
}
