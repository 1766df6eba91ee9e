//! What approving a reconciliation would store: the accounts that it changes, and what it carries forward.

use rayon::prelude::*;

use super::account::{Account, Block, Kept, Line, Paired, ranked};
use super::{Carried, Reconciliation, Side};
use crate::domain::gst::{Entry, Key, Kind, Purchase, Source, Standing};

impl Reconciliation {
    /// The claim's lines, sorted by key. They add up to the summary's `claimable`.
    pub(crate) fn lines(&self) -> Vec<Line> {
        let entries = (0..self.statement.entries.len()).into_par_iter();
        let mut lines: Vec<Line> = entries.filter_map(|index| self.line(index)).collect();
        lines.par_sort_by_key(|line| (line.document, line.books, line.tax));
        for namesakes in lines.chunk_by_mut(|one, other| one.document == other.document) {
            for (rank, line) in namesakes.iter_mut().enumerate().skip(1) {
                line.document = ranked(line.document, rank);
                if let Some(Kept::Account(account)) = &mut line.history {
                    account.id = line.document;
                }
            }
        }
        lines.par_sort_by_key(|line| line.document);
        lines
    }

    fn has_account(&self, index: usize) -> bool {
        self.versions.is_current(index) && self.statement.entries[index].standing != Standing::Rejected
    }

    fn line(&self, index: usize) -> Option<Line> {
        let entry = Some(&self.statement.entries[index]).filter(|_| self.has_account(index))?;
        let (movement, keys, before) =
            (self.movement(index), self.versions.keys(index, entry), self.versions.account(index));
        let paired = self.pairs.matched(index).map(|at| Paired {
            purchase: Purchase { origin: Default::default(), ..self.books.purchases[at].clone() },
            ruling: self.pairs.rulings.get(&index).copied(),
            is_shared: self.pairs.is_shared(at),
        });
        let keeps_its_block = |block: &Block| entry.document.kind == Kind::CreditNote || *block == Block::Unrecorded;
        let (tax, books) = (movement.claimable(), paired.as_ref().map(|paired| paired.purchase.key()));
        let account = Account {
            id: before.map(|before| before.id).or(keys.first().copied())?,
            keys,
            entry: Entry { amends: None, ..entry.clone() },
            paired,
            presumed: self.presumed(index),
            block: self.block_of(index).filter(keeps_its_block),
            reported: movement.now.iter().collect(),
            is_rebuilt: false,
        };
        // A document's own key stands on its first line alone, so a second line with that key shows a double claim.
        let document = match before {
            Some(before) if *before == account => return None,
            Some(_) => Key::of(&format!("moved|{}|{}", account.id, self.period)),
            None => account.id,
        };
        Some(Line { document, books, tax, history: Some(Kept::Account(Box::new(account))) })
    }

    /// The unsettled documents. Blocked purchases are included, so that they are still blocked when they appear on the
    /// portal. Those of the portal are listed for the owner, since it is their accounts that carry them forward.
    pub(crate) fn carried(&self) -> Vec<Carried> {
        let entries = self.statement.entries.iter().enumerate();
        let on_portal = entries.filter(|(index, _)| self.waiting(*index).is_some()).map(|(_, entry)| Carried {
            side: Side::Portal,
            document: entry.document.clone(),
            since: entry.period.unwrap_or(self.period),
            source: entry.source,
            blocked: None,
            either_note: false,
            is_ruled_blocked: false,
            balance: None,
        });
        let is_open = |(index, Purchase { document, .. }): &(usize, &Purchase)| {
            let is_settled_by = |entry: usize| self.pairs.matched(entry).is_some() && self.has_account(entry);
            let is_late = document.kind != Kind::CreditNote && document.is_late(self.as_of);
            !self.pairs.entries_of(*index).any(is_settled_by)
                && !self.pairs.superseded.contains(index)
                && !self.entered_twice.contains_key(index)
                && !document.tax.is_zero()
                && (!is_late || self.pairs.is_taken(*index))
        };
        let in_books = self.books.purchases.iter().enumerate().filter(is_open).map(|(index, purchase)| Carried {
            side: Side::Books,
            document: purchase.document.clone(),
            since: self.brought.since(index).unwrap_or(self.period),
            source: if purchase.is_reverse_charge() { Source::ReverseCharge } else { Source::Other },
            blocked: Some(self.blocked_part(index)).filter(|blocked| !blocked.is_zero()),
            either_note: purchase.either_note,
            balance: purchase.balance.clone(),
            is_ruled_blocked: self.rulings.blocked_purchases.contains_key(&index) && purchase.blocked.is_none(),
        });
        on_portal.chain(in_books).collect()
    }
}
