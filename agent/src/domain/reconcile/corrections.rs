//! Says why a month changes what an earlier return reported of a document.

use serde::{Deserialize, Serialize};

use super::movement::Movement;
use super::treatment::Shares;
use super::{Reconciliation, Treatment};
use crate::domain::gst::{Heads, Kind};

/// A change to an earlier return's figures for one document.
#[derive(Debug, Serialize, Deserialize)]
pub struct Correction {
    pub document: String,
    /// What it adds to this month's claim.
    pub claimable: Heads,
    pub reason: String,
}

impl Reconciliation {
    pub(super) fn corrections(&self) -> Vec<Correction> {
        let correction = |at: &usize| {
            let movement = self.movement(*at);
            Some(Correction {
                reason: self.why_corrected(*at, &movement)?,
                document: self.described(&self.statement.entries[*at].document),
                claimable: movement.claimable(),
            })
        };
        let mut all: Vec<Correction> = self.versions.pasts.keys().filter_map(correction).collect();
        all.sort_by(|one, other| (&one.document, one.claimable).cmp(&(&other.document, other.claimable)));
        all
    }

    /// `None` unless the movement is a correction.
    pub(super) fn why_corrected(&self, index: usize, movement: &Movement) -> Option<String> {
        let Movement { before, now, .. } = Some(movement).filter(|it| it.is_correction())?;
        let (entry, account) = (&self.statement.entries[index], self.versions.account(index));
        let then = account.and_then(|it| it.paired.as_ref()).map(|paired| &paired.purchase);
        let purchase = self.pairs.matched(index).map(|at| &self.books.purchases[at]);
        let grew = |treatment| now.of(treatment).total().abs() > before.of(treatment).total().abs();
        let shrank = |treatment| now.of(treatment).total().abs() < before.of(treatment).total().abs();
        let is_amended = account.is_none_or(|it| it.entry.source != entry.source || !it.entry.says_the_same_as(entry));
        let is_released = entry.document.kind == Kind::CreditNote && self.block_of(index).is_some();
        let causes = [
            (is_amended, "The portal has changed it."),
            (account.is_none(), "Its original is from before these months, and is taken to have been claimed."),
            (account.is_some() && then.is_none() && purchase.is_some(), "It is now matched with your books."),
            (then.is_some() && purchase.is_none(), "It is no longer matched with your books."),
            (then.zip(purchase).is_some_and(|(a, b)| a.document.tax != b.document.tax), "Your books have changed."),
            (!is_amended && grew(Treatment::Blocked), "It is now blocked."),
            (!is_amended && shrank(Treatment::Blocked) && !is_released, "It is no longer blocked."),
            (
                !is_amended && shrank(Treatment::Blocked) && is_released,
                "It was blocked while credit from this supplier was unclaimed, and that credit is now claimed.",
            ),
            (grew(Treatment::Unpaid), "It is unpaid after 180 days. Interest may be due on credit that you had used."),
            (shrank(Treatment::Unpaid), "You have now paid."),
            (grew(Treatment::Held), "You have left it for next month."),
            (shrank(Treatment::Held), "You had left it for this month."),
        ];
        let causes: String = causes.iter().filter(|(holds, _)| *holds).map(|(_, cause)| format!("{cause} ")).collect();
        let described = |shares: &Shares| {
            let part = |(treatment, tax): (Treatment, Heads)| {
                format!("{}, {}", tax.in_words(), treatment.in_words().to_lowercase())
            };
            Some(Vec::from_iter(shares.iter().map(part)).join("; "))
                .filter(|all| !all.is_empty())
                .unwrap_or("nothing".into())
        };
        Some(format!("{causes}Before: {}. Now: {}.", described(before), described(now)))
    }
}
