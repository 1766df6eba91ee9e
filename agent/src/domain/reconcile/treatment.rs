//! The ways in which an amount of tax can be treated, and one document's tax split among them.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::domain::gst::Heads;

/// How an amount of tax is treated. The order matters: the variants up to `AmendedUp` add up to all the credit that is
/// available, whether on the statement or brought forward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
    /// Reversed because the supplier is unpaid after 180 days.
    Unpaid,
    AlreadyClaimed,
    /// An increase by amendment that the books do not confirm.
    AmendedUp,
    Ineligible,
    Rejected,
    ToReverse,
    NotOnPortal,
    /// Marked as reverse charge in the books, and not on the portal.
    ReverseChargeInBooks,
    /// A second entry in the books of one bill.
    EnteredTwice,
    /// An amendment or the original that it replaces, whose effect is counted elsewhere.
    Amended,
}

impl Treatment {
    pub fn is_available(self) -> bool {
        self <= Self::AmendedUp
    }

    /// Whether it is reversed for now, in 4B(2), and can still become credit.
    pub(super) fn is_waiting(self) -> bool {
        matches!(
            self,
            Self::InReview | Self::NotInBooks | Self::AboveBooks | Self::Held | Self::Unpaid | Self::AmendedUp
        )
    }

    /// Whether it is in the net credit of 4C.
    pub(super) fn is_credit(self) -> bool {
        matches!(self, Self::Claimable | Self::ReverseCharge)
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
            Self::Unpaid => "Unpaid after 180 days (Rule 37)",
            Self::AlreadyClaimed => "Dealt with in an earlier claim",
            Self::TimeBarred => "Past the deadline",
            Self::AmendedUp => "Amended, beyond what your books support",
            Self::Ineligible => "Ineligible, says the portal",
            Self::Rejected => "Rejected on the portal",
            Self::ToReverse => "To be reversed (Rule 37A)",
            Self::NotOnPortal => "In your books, not on the portal",
            Self::ReverseChargeInBooks => "Reverse charge, in your books only",
            Self::EnteredTwice => "Entered twice in your books",
            Self::Amended => "Counted as an amendment's difference",
        }
    }
}

/// Tax split by treatment, with credit notes negative. Each treatment comes once, and the first is the main one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<(Treatment, Heads)>", into = "Vec<(Treatment, Heads)>")]
pub(crate) struct Shares(SmallVec<[(Treatment, Heads); 2]>);

impl Shares {
    pub(super) fn whole(treatment: Treatment, tax: Heads) -> Self {
        Self::from_iter([(treatment, tax)])
    }

    pub(super) fn add(&mut self, treatment: Treatment, tax: Heads) {
        match self.0.iter_mut().find(|(own, _)| *own == treatment) {
            Some((_, sum)) => *sum += tax,
            None => self.0.push((treatment, tax)),
        }
    }

    /// The shares that are not zero.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Treatment, Heads)> {
        self.0.iter().copied().filter(|(_, tax)| !tax.is_zero())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A document with no tax still has a treatment.
    pub(super) fn main(&self) -> Option<Treatment> {
        self.iter().next().or(self.0.first().copied()).map(|(treatment, _)| treatment)
    }

    pub(super) fn sum_where(&self, keep: impl Fn(Treatment) -> bool) -> Heads {
        self.0.iter().filter(|(treatment, _)| keep(*treatment)).map(|(_, tax)| *tax).sum()
    }

    pub(super) fn of(&self, treatment: Treatment) -> Heads {
        self.sum_where(|own| own == treatment)
    }
}

impl Extend<(Treatment, Heads)> for Shares {
    fn extend<I: IntoIterator<Item = (Treatment, Heads)>>(&mut self, shares: I) {
        shares.into_iter().for_each(|(treatment, tax)| self.add(treatment, tax));
    }
}

impl FromIterator<(Treatment, Heads)> for Shares {
    fn from_iter<I: IntoIterator<Item = (Treatment, Heads)>>(shares: I) -> Self {
        let mut all = Self::default();
        all.extend(shares);
        all
    }
}

impl From<Vec<(Treatment, Heads)>> for Shares {
    fn from(shares: Vec<(Treatment, Heads)>) -> Self {
        Self(shares.into())
    }
}

impl From<Shares> for Vec<(Treatment, Heads)> {
    fn from(shares: Shares) -> Self {
        shares.0.into_vec()
    }
}
