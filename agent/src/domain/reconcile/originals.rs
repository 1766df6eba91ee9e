//! Amendments of documents from before Munshi was in use. An amendment gives its full revised amounts, and only the
//! statement's summary tells the difference, for all of them together. The originals are presumed to have been claimed.

use std::collections::BTreeMap;

use super::treatment::Shares;
use super::versions::Group;
use super::{Reconciliation, Treatment};
use crate::domain::gst::{Heads, Kind};

impl Reconciliation {
    /// Shares each group's difference among its amendments, to find the tax that each original is presumed to have had.
    pub(super) fn presume_originals(&mut self) {
        let entries = &self.statement.entries;
        let mut groups: BTreeMap<Group, Vec<(usize, usize)>> = BTreeMap::new();
        for (latest, first) in self.versions.pasts.iter().filter_map(|(at, past)| Some((*at, past.first_amendment?))) {
            groups.entry((entries[first].period, entries[first].source)).or_default().push((latest, first));
        }
        for (group, mut members) in groups {
            let explained = self.versions.explained.get(&group).copied().unwrap_or_default();
            let change = self.statement.amended_by.get(&group).map(|all| *all - explained);
            self.unknown_amendments += if change.is_none() { members.len() } else { 0 };
            // An increase goes first to the bills that the books do not confirm, where it must wait.
            members.sort_by_key(|(latest, _)| {
                let document = &entries[*latest].document;
                (document.kind == Kind::CreditNote, self.pairs.matched(*latest).is_some(), document)
            });
            let mut left = change.unwrap_or_default();
            for (rank, (latest, first)) in members.iter().enumerate() {
                let revised = entries[*first].signed_tax();
                let own =
                    if rank + 1 == members.len() { left } else { left.at_most(revised.at_least(Heads::default())) };
                left = left - own;
                self.presumed_taxes.insert(*latest, revised - own);
            }
        }
    }

    /// The credit on a document that books which Munshi does not hold are taken to support.
    pub(super) fn presumed(&self, index: usize) -> Heads {
        let stored = self.versions.account(index).map(|account| account.presumed);
        stored.or(self.presumed_taxes.get(&index).copied()).unwrap_or_default()
    }

    /// How a document's tax stands after the returns before this one.
    pub(super) fn reported(&self, index: usize) -> Shares {
        let as_claimed = |(treatment, tax): (Treatment, Heads)| {
            (if treatment.is_waiting() { Treatment::Claimable } else { treatment }, tax)
        };
        match (self.versions.account(index), self.presumed_taxes.get(&index)) {
            (Some(account), _) => account.reported.clone(),
            (None, Some(tax)) => self.split(index, *tax).iter().map(as_claimed).collect(),
            (None, None) => Shares::default(),
        }
    }
}
