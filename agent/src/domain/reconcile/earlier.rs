//! What the approved claims before a month have left for it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::account::{Account, Kept, Line};
use super::format1::{self, Hashed};
use crate::domain::gst::{Document, Gstin, Heads, Key, Period, Purchase, Source};
use crate::domain::money::Money;

#[derive(Debug, Default)]
pub(crate) struct EarlierClaims {
    pub(crate) periods: BTreeSet<Period>,
    /// Months since the last claim that were prepared and not approved.
    pub(crate) unapproved: Vec<Period>,
    /// Set when this registration has no claim, and another has.
    pub(crate) other_registration: Option<Gstin>,
    /// What the last claim left open. Each claim carries forward all that the one before it did.
    pub(crate) carried: Vec<Carried>,
    pub(super) accounts: BTreeMap<Key, Account>,
    pub(super) hashed: Hashed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Books,
    Portal,
}

/// A document that an approved claim left unsettled. The owner's files may be gone by next month, so the store keeps
/// the whole document.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Carried {
    pub side: Side,
    pub document: Document,
    pub since: Period,
    pub(super) source: Source,
    pub blocked: Option<Heads>,
    pub(super) either_note: bool,
    /// True if `blocked` comes from her ruling, which she can take back, and not from the books.
    #[serde(default)]
    pub(super) is_ruled_blocked: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) balance: Option<Box<Money>>,
}

impl EarlierClaims {
    /// The purchases under reverse charge that only her books have shown so far.
    pub(crate) fn reverse_charge_paid(&self) -> Vec<&Document> {
        let is_paid = |it: &&Carried| it.side == Side::Books && it.source == Source::ReverseCharge;
        self.carried.iter().filter(is_paid).map(|it| &it.document).collect()
    }

    /// Every purchase in her earlier books: those left open, and those matched.
    pub(crate) fn purchases(&self) -> impl Iterator<Item = &Document> {
        let open = self.carried.iter().filter(|it| it.side == Side::Books).map(|it| &it.document);
        open.chain(self.accounts.values().filter_map(|it| Some(&it.paired.as_ref()?.purchase.document)))
    }

    /// Adds the lines of the next claim.
    pub(crate) fn add(&mut self, period: Period, lines: Vec<Line>) {
        for Line { books, history, .. } in lines {
            match history {
                Some(Kept::Account(account)) => {
                    self.hashed.remove(&account.keys);
                    self.accounts.insert(account.id, *account);
                }
                Some(Kept::Format1(history)) => self.hashed.add(*history, books, period),
                None => {}
            }
        }
    }

    /// Adds what the last claim of format 1 left open. It must come before the lines of any later claim.
    pub(crate) fn add_open_in_format_1(&mut self, carried: &[Carried]) {
        self.accounts.extend(format1::open_accounts(carried).map(|account| (account.id, account)));
    }
}

impl Carried {
    pub(super) fn purchase(&self) -> Purchase {
        Purchase {
            document: self.document.clone(),
            blocked: self.blocked.filter(|_| !self.is_ruled_blocked).map(Box::new),
            reverse_charge: (self.source == Source::ReverseCharge).then_some(true),
            either_note: self.either_note,
            balance: self.balance.clone(),
            has_eligibility: self.blocked.is_some() && !self.is_ruled_blocked,
            ..Purchase::default()
        }
    }
}
