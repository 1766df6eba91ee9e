//! The credit rules, which decide how each rupee of the statement is treated. Matching decides whether two entries are
//! the same document; this module separately decides whether its tax is claimable.

use serde::Serialize;

use super::amendments::Difference;
use super::{History, Reconciliation};
use crate::domain::gst::{Heads, Kind, Purchase, Source, Standing};
use crate::domain::money::Money;

/// How an amount of tax is treated. The order matters: the variants up to `AmendedUp` add up to all the credit that is
/// available, whether on the statement or brought forward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Treatment {
    Claimable,
    InReview,
    NotInBooks,
    /// The part by which the portal's tax exceeds the books'.
    AboveBooks,
    ReverseCharge,
    Blocked,
    TimeBarred,
    /// Held back by the owner for a later month.
    Held,
    AlreadyClaimed,
    /// An increase by amendment that the books do not confirm.
    AmendedUp,
    Ineligible,
    Rejected,
    ToReverse,
    NotOnPortal,
    /// An amendment or the original that it replaces, whose effect is counted elsewhere.
    Amended,
}

impl Treatment {
    pub fn is_available(self) -> bool {
        self <= Self::AmendedUp
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::Claimable => "Claimable",
            Self::InReview => "Waiting for your review",
            Self::NotInBooks => "On the portal, not in your books",
            Self::AboveBooks => "Higher on the portal than in your books",
            Self::ReverseCharge => "Reverse charge: pay it, then claim",
            Self::Blocked => "Blocked, by you or in your books",
            Self::Held => "Left for next month",
            Self::AlreadyClaimed => "Dealt with in an earlier claim",
            Self::TimeBarred => "Past the deadline",
            Self::AmendedUp => "Amended, beyond what your books support",
            Self::Ineligible => "Ineligible, says the portal",
            Self::Rejected => "Rejected on the portal",
            Self::ToReverse => "To be reversed (Rule 37A)",
            Self::NotOnPortal => "In your books, not on the portal",
            Self::Amended => "Counted as an amendment's difference",
        }
    }
}

/// One document's tax, split by treatment, with credit notes negative. The first share is its main treatment.
pub(super) type Shares = smallvec::SmallVec<[(Treatment, Heads); 3]>;

fn whole(treatment: Treatment, tax: Heads) -> Shares {
    smallvec::smallvec![(treatment, tax)]
}

impl Reconciliation {
    pub(super) fn shares(&self, index: usize) -> Shares {
        let entry = &self.statement.entries[index];
        let tax = entry.signed_tax();
        match entry.standing {
            Standing::Ineligible => whole(Treatment::Ineligible, tax),
            Standing::Rejected => whole(Treatment::Rejected, tax),
            Standing::Reversal => whole(Treatment::ToReverse, tax),
            Standing::Available
                if self.amendments.replaced.contains_key(&index) || self.amendments.orphans.contains(&index) =>
            {
                whole(Treatment::Amended, Heads::default())
            }
            Standing::Available => match self.amendments.settled.get(&index) {
                Some(history) => self.amending_shares(index, history),
                None => self.available_shares(index),
            },
        }
    }

    pub(super) fn matched(&self, index: usize) -> Option<&Purchase> {
        self.partners[index]
            .filter(|(_, certainty)| certainty.is_match())
            .map(|(books, _)| &self.books.purchases[books as usize])
    }

    /// The most credit that the books support on an entry, now or when its original was claimed.
    pub(super) fn allowed(&self, index: usize) -> Heads {
        let now = self
            .matched(index)
            .filter(|purchase| !purchase.reverse_charge)
            .map(Purchase::unblocked)
            .unwrap_or_default();
        self.amendments.settled.get(&index).map_or(now, |history| now.zip(history.allowed, Money::max))
    }

    /// Splits the change made by an amendment of a document that was claimed earlier. The total claimed becomes what it
    /// would have been if the supplier had got the document right the first time.
    fn amending_shares(&self, index: usize, history: &History) -> Shares {
        let entry = &self.statement.entries[index];
        let (tax, change) = (entry.signed_tax(), entry.signed_tax() - history.reported);
        let is_blocked = history.is_blocked || self.rulings.entries.get(&index) == Some(&Treatment::Blocked);
        let is_late = entry.document.is_late(self.as_of);
        let due = if entry.source == Source::ReverseCharge {
            return whole(Treatment::ReverseCharge, change);
        } else if entry.document.kind == Kind::CreditNote {
            if is_blocked { history.claimed } else { tax }
        } else if is_blocked || is_late {
            tax.zip(history.claimed, Money::min)
        } else {
            tax.zip(self.allowed(index), Money::min)
        };
        let (moved, rest) = (due - history.claimed, if is_blocked { Treatment::Blocked } else { Treatment::AmendedUp });
        let mut shares: Shares = smallvec::smallvec![(Treatment::Claimable, moved), (rest, change - moved)];
        shares.retain(|(_, share)| *share != Heads::default());
        if shares.is_empty() { whole(Treatment::Claimable, Heads::default()) } else { shares }
    }

    fn available_shares(&self, index: usize) -> Shares {
        let entry = &self.statement.entries[index];
        let tax = entry.signed_tax();
        let matched = self.matched(index);
        if entry.source == Source::ReverseCharge || matched.is_some_and(|purchase| purchase.reverse_charge) {
            return whole(Treatment::ReverseCharge, tax);
        }
        if let Some(treatment) = self.rulings.entries.get(&index) {
            return whole(*treatment, tax);
        }
        // A credit note lowers the claim whether or not it was booked, and whatever its date.
        if entry.document.kind == Kind::CreditNote {
            let is_blocked =
                matched.is_some_and(|purchase| purchase.blocked.as_deref() == Some(&purchase.document.tax));
            return whole(if is_blocked { Treatment::Blocked } else { Treatment::Claimable }, tax);
        }
        if entry.document.is_late(self.as_of) {
            return whole(Treatment::TimeBarred, tax);
        }
        let Some(purchase) = matched else {
            return whole(
                if self.partners[index].is_some() { Treatment::InReview } else { Treatment::NotInBooks },
                tax,
            );
        };
        if purchase.blocked.is_none() && purchase.document.tax == tax {
            return whole(Treatment::Claimable, tax);
        }
        let supported = tax.zip(purchase.document.tax, Money::min);
        let blocked =
            purchase.blocked.as_deref().map_or(Heads::default(), |blocked| supported.zip(*blocked, Money::min));
        let shares = [
            (Treatment::Claimable, supported - blocked),
            (Treatment::Blocked, blocked),
            (Treatment::AboveBooks, tax - supported),
        ];
        let shares: Shares = shares.into_iter().filter(|(_, share)| *share != Heads::default()).collect();
        if shares.is_empty() { whole(Treatment::Claimable, Heads::default()) } else { shares }
    }

    /// A decrease always counts. An increase counts only if the books hold every revised document
    /// in full, since the summary does not say which amendment it came from.
    pub(super) fn difference_shares(&self, source: Source, difference: &Difference) -> Shares {
        let change = difference.change.unwrap_or_default();
        if source == Source::ReverseCharge {
            return whole(Treatment::ReverseCharge, change);
        }
        let is_confirmed = |index: &usize| {
            let index = self.amendments.latest(*index);
            self.matched(index).is_some()
                && self.available_shares(index).iter().all(|(treatment, _)| *treatment == Treatment::Claimable)
        };
        let decrease = change.zip(Heads::default(), Money::min);
        let increase =
            if difference.entries.iter().all(is_confirmed) { Treatment::Claimable } else { Treatment::AmendedUp };
        smallvec::smallvec![(Treatment::Claimable, decrease), (increase, change - decrease)]
    }
}
