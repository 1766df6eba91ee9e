//! The two sides of a reconciliation: the portal's statement and the owner's books.

use std::collections::BTreeMap;

use compact_str::CompactString;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Document, Gstin, Heads, Kind, Period};
use crate::domain::header::Header;
use crate::domain::money::Money;
use crate::support::file_error::FileError;

/// The row of GSTR-3B Table 4A under which credit is claimed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Import,
    ReverseCharge,
    Distributor,
    #[default]
    Other,
}

/// What the portal says about a document's credit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    #[default]
    Available,
    /// Not claimable, because of its place of supply or because it was filed too late.
    Ineligible,
    /// Rejected by the buyer, in the portal's invoice management system.
    Rejected,
    /// Claimed before and now to be given back, as the supplier has not filed (Rule 37A).
    Reversal,
}

/// One document of a GSTR-2B. Approved claims store and hash it, so a field may be added only if it is left out when
/// it is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub document: Document,
    pub source: Source,
    pub standing: Standing,
    pub period: Option<Period>,
    /// For an amendment, the document that it replaces. An amendment carries the full revised amounts, not the
    /// difference.
    #[serde(skip)]
    pub amends: Option<Box<Original>>,
    /// The smaller reduction that the buyer declared on a credit note.
    pub declared: Option<Box<Heads>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Original {
    pub number: Option<CompactString>,
    pub date: Option<Date>,
}

/// One or more periods of GSTR-2B.
#[derive(Debug, Default)]
pub struct Statement {
    pub gstin: Option<Gstin>,
    pub periods: Vec<Period>,
    pub entries: Vec<Entry>,
    /// The net change (revised amounts less original ones) from all of a period's amendments. Only the statement's
    /// summary gives this.
    pub amended_by: BTreeMap<(Option<Period>, Source), Heads>,
    /// Whether every period's documents were seen to add up to its own summary.
    pub cross_checked: bool,
    pub notes: Vec<String>,
}

/// One document of a purchase register, however many rows it took. It is stored as an [`Entry`] is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Purchase {
    pub document: Document,
    /// The part of its tax that the books mark as not eligible.
    pub blocked: Option<Box<Heads>>,
    /// True if its register has a column for eligibility, so that a block which is not there has been lifted.
    pub has_eligibility: bool,
    /// `None` if the books do not say.
    pub reverse_charge: Option<bool>,
    /// Booked as a "debit note", which is usually the buyer's name for a supplier's credit note.
    pub either_note: bool,
    /// What she still owes on it, if the books say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub balance: Option<Box<Money>>,
    /// Where it was read from: its file's index in [`Books::files`], and its first row in that file.
    #[serde(skip)]
    pub origin: (u32, u32),
}

#[derive(Debug, Default)]
pub struct Books {
    pub files: Vec<String>,
    pub purchases: Vec<Purchase>,
    /// The bills that are marked as cancelled, and so are not among the purchases.
    pub cancelled: Vec<Document>,
    /// The rows that could not be read. If there are any, every total is incomplete.
    pub unreadable: Vec<FileError>,
    /// How the columns of each table were read.
    pub headers: Vec<Header>,
    pub notes: Vec<String>,
}

impl Books {
    /// Returns false if a row could not be read, or a column that seems to matter was not.
    pub fn is_complete(&self) -> bool {
        self.unreadable.is_empty() && self.headers.iter().all(|header| header.unread().next().is_none())
    }
}

impl Statement {
    /// The month whose return this statement is for. That is its last period or, if it names none, the month of its
    /// newest document.
    pub fn period(&self, as_of: Date) -> Period {
        let newest = || self.entries.iter().filter_map(|entry| entry.document.date).max().unwrap_or(as_of);
        self.periods.last().copied().unwrap_or_else(|| Period::of(newest()))
    }
}

impl Purchase {
    pub(crate) fn blocked_part(&self) -> Heads {
        self.blocked.as_deref().copied().unwrap_or_default()
    }

    pub(crate) fn is_wholly_blocked(&self) -> bool {
        self.blocked.as_deref() == Some(&self.document.tax)
    }

    pub(crate) fn is_reverse_charge(&self) -> bool {
        self.reverse_charge == Some(true)
    }
}

impl Entry {
    /// The credit that the portal calls available on it.
    pub(crate) fn available(&self) -> Heads {
        if self.standing == Standing::Available { self.signed_tax() } else { Heads::default() }
    }

    /// Whether another version of the same document agrees with this on all that bears on credit.
    pub(crate) fn says_the_same_as(&self, other: &Self) -> bool {
        (self.standing, self.signed_tax(), self.document.date)
            == (other.standing, other.signed_tax(), other.document.date)
    }

    /// Its effect on credit: negative for a credit note.
    pub fn signed_tax(&self) -> Heads {
        match (self.document.kind, &self.declared) {
            (Kind::CreditNote, Some(declared)) => -**declared,
            _ => self.document.signed_tax(),
        }
    }
}
