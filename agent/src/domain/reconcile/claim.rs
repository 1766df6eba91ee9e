//! What approving a reconciliation would settle, and what it would carry forward.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::credit::Shares;
use super::{Carried, Reconciliation, Side, Treatment};
use crate::domain::gst::{Heads, Key, Kind, Period, Source};

/// One document's contribution to a claim, which may be zero.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Line {
    pub(crate) document: Key,
    pub(crate) books: Option<Key>,
    pub(crate) tax: Heads,
    /// `None` for the sum of amendments whose originals were never seen.
    pub(crate) history: Option<History>,
}

/// A document's state after a claim. It holds enough to recognise the document later, and to work out exactly what an
/// amendment of it changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct History {
    /// One key for each number that the document has had.
    pub(crate) keys: Vec<Key>,
    pub(crate) twin: Key,
    pub(crate) supplier: Key,
    pub(crate) reported: Heads,
    /// The most that the books would support.
    pub(crate) allowed: Heads,
    /// The total claimed on it in all claims so far.
    pub(crate) claimed: Heads,
    pub(crate) is_blocked: bool,
}

pub(super) fn claimable(shares: &Shares) -> Heads {
    shares.iter().filter(|(treatment, _)| *treatment == Treatment::Claimable).map(|(_, tax)| *tax).sum()
}

impl Treatment {
    /// Whether it could still become credit.
    fn may_become_credit(self) -> bool {
        matches!(self, Self::InReview | Self::NotInBooks | Self::Held)
    }
}

impl Reconciliation {
    /// The claim's lines, sorted by key, with one line for each key. They add up to the summary's `claimable`.
    pub(crate) fn lines(&self) -> Vec<Line> {
        let mut lines: Vec<Line> =
            (0..self.partners.len()).into_par_iter().filter_map(|index| self.line(index)).collect();
        for ((period, source), difference) in &self.amendments.differences {
            let document = Key::of(&format!("amendments|{}|{}", period.unwrap_or(self.period), *source as u8));
            lines.push(Line {
                document,
                books: None,
                tax: claimable(&self.difference_shares(*source, difference)),
                history: None,
            });
        }
        lines.par_sort_by_key(|line| (line.document, line.books));
        lines.dedup_by(|twin, kept| (twin.document == kept.document).then(|| kept.tax += twin.tax).is_some());
        lines
    }

    fn line(&self, index: usize) -> Option<Line> {
        let (entry, shares) = (&self.statement.entries[index], self.shares(index));
        let (treatment, tax, earlier) = (shares[0].0, claimable(&shares), self.amendments.settled.get(&index));
        let is_orphan = self.amendments.orphans.contains(&index);
        let is_old = self.rulings.repeats.contains(&index) && earlier.is_none();
        if treatment.may_become_credit()
            || is_old
            || treatment == Treatment::AlreadyClaimed
            || !treatment.is_available() && !is_orphan
        {
            return None;
        }
        let (key, reported) = (entry.key(), entry.signed_tax());
        let mut keys: Vec<Key> = [key]
            .into_iter()
            .chain(entry.original_key())
            .chain(earlier.into_iter().flat_map(|it| it.keys.clone()))
            .collect();
        keys.sort();
        keys.dedup();
        let history = History {
            keys,
            twin: entry.document.twin_key(),
            supplier: entry.document.supplier_key(),
            reported,
            // An original from before Munshi was in use is assumed to have been claimed in full. The month's amendment
            // difference assumes the same.
            allowed: if is_orphan { reported } else { self.allowed(index) },
            claimed: if is_orphan { reported } else { tax + earlier.map(|it| it.claimed).unwrap_or_default() },
            is_blocked: earlier.is_some_and(|it| it.is_blocked) || treatment == Treatment::Blocked,
        };
        let document =
            if earlier.is_some() || is_orphan { Key::of(&format!("amended|{key}|{}", self.period)) } else { key };
        Some(Line { document, books: self.matched(index).map(|purchase| purchase.key()), tax, history: Some(history) })
    }

    /// The unsettled documents, to be carried into the next month. Blocked purchases are included, so that they are
    /// still blocked when they appear on the portal.
    pub(crate) fn carried(&self) -> Vec<Carried> {
        let (mut carried, mut is_open) = (Vec::new(), self.booked.iter().map(|booked| !booked).collect::<Vec<_>>());
        for (index, entry) in
            self.statement.entries.iter().enumerate().filter(|(index, _)| self.shares(*index)[0].0.may_become_credit())
        {
            let (document, since) = (entry.document.clone(), entry.period.unwrap_or(self.period));
            carried.push(Carried {
                side: Side::Portal,
                document,
                since,
                source: entry.source,
                blocked: None,
                either_note: false,
            });
            if let Some((books, _)) = self.partners[index] {
                is_open[books as usize] = true;
            }
        }
        for (index, purchase) in self.books.purchases.iter().enumerate().filter(|(index, _)| is_open[*index]) {
            let (document, blocked) = (&purchase.document, purchase.blocked.as_deref().copied());
            let is_worthless = document.tax == Heads::default() || purchase.reverse_charge;
            let is_late = document.kind != Kind::CreditNote && document.is_late(self.as_of);
            if !is_worthless && !is_late && !self.rulings.claimed_books.contains(&index) {
                let (document, since) = (document.clone(), self.booked_since(index).unwrap_or(self.period));
                let either_note = purchase.either_note;
                carried.push(Carried {
                    side: Side::Books,
                    document,
                    since,
                    source: Source::Other,
                    blocked,
                    either_note,
                });
            }
        }
        carried
    }

    /// For a purchase that was brought forward, the month that first left it open.
    pub(super) fn booked_since(&self, purchase: usize) -> Option<Period> {
        self.brought.since.get(purchase.checked_sub(self.brought.first_purchase)?).copied()
    }
}
