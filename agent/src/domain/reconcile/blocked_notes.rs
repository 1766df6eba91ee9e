//! A credit note does not name its bill. She blocks one whose bill is not claimed, so that it is not deducted from other
//! credit. When that supplier's unclaimed credit is claimed after all, the note is deducted with it.

use rustc_hash::FxHashMap;

use super::account::Block;
use super::treatment::Shares;
use super::{Reconciliation, Treatment};
use crate::domain::gst::{Gstin, Heads, Kind};

fn unclaimed(shares: &Shares) -> Heads {
    shares.sum_where(|it| it.is_available() && !it.is_credit())
}

impl Reconciliation {
    /// Works out how much of each blocked credit note is deducted nevertheless.
    pub(super) fn release_blocked_notes(&mut self) {
        let entries = &self.statement.entries;
        // A new ruling blocks the whole note afresh, which is how she overrules a deduction.
        let is_still_blocked = |at: &usize| {
            let blocks = self.versions.account(*at).and_then(|account| account.block).zip(self.block_of(*at));
            blocks.is_some_and(|(before, now)| before == now || before == Block::Unrecorded || now == Block::InBooks)
        };
        let is_note = |at: &usize| entries[*at].document.kind == Kind::CreditNote;
        let mut notes: Vec<usize> =
            self.versions.pasts.keys().copied().filter(is_note).filter(is_still_blocked).collect();
        notes.sort_by_key(|at| &entries[*at].document);

        // For each of their suppliers, the credit that earlier returns left unclaimed, and how much of that still is.
        let mut covers: FxHashMap<Option<Gstin>, (Heads, Heads)> =
            notes.iter().map(|at| (entries[*at].document.gstin, Default::default())).collect();
        for at in self.versions.pasts.keys().filter(|at| !is_note(at)) {
            if let Some((before, now)) = covers.get_mut(&entries[*at].document.gstin) {
                let then = unclaimed(&self.reported(*at));
                (*before, *now) = (*before + then, *now + unclaimed(&self.entitlement(*at)).at_most(then));
            }
        }
        for at in notes {
            let (reported, (before, now)) = (self.reported(at), covers.entry(entries[at].document.gstin).or_default());
            let covered = (-reported.of(Treatment::Blocked)).at_most(*before);
            let still_covered = covered.at_most(*now);
            (*before, *now) = (*before - covered, *now - still_covered);
            let deducted = reported.sum_where(Treatment::is_credit) - (covered - still_covered);
            self.deducted_notes.insert(at, deducted.at_least(entries[at].signed_tax()));
        }
    }
}
