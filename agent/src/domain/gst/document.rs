//! An invoice or note, as the books or the portal record it.

use std::sync::Arc;

use compact_str::CompactString;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Gstin, Heads, short_date};
use crate::domain::money::Money;

/// The kind of document, named from the supplier's point of view, as the portal names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Invoice,
    DebitNote,
    CreditNote,
}

/// Amounts are positive on every kind; a credit note's are subtracted when totalling.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Written")]
pub struct Document {
    pub gstin: Option<Gstin>,
    pub name: Option<Arc<str>>,
    pub kind: Kind,
    /// The document number, exactly as its file spells it.
    pub number: Option<CompactString>,
    pub date: Option<Date>,
    pub taxable: Option<Money>,
    pub total: Option<Money>,
    #[serde(flatten)]
    pub tax: Heads,
}

/// A document as it is written in JSON, with the tax heads as top-level keys. serde's `flatten` is not used, because it
/// would accept a misspelt key.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    gstin: Option<Gstin>,
    name: Option<Arc<str>>,
    kind: Kind,
    number: Option<CompactString>,
    date: Option<Date>,
    taxable: Option<Money>,
    total: Option<Money>,
    igst: Money,
    cgst: Money,
    sgst: Money,
    cess: Money,
}

impl From<Written> for Document {
    fn from(written: Written) -> Self {
        let Written { gstin, name, kind, number, date, taxable, total, igst, cgst, sgst, cess } = written;
        Self { gstin, name, kind, number, date, taxable, total, tax: Heads { igst, cgst, sgst, cess } }
    }
}

/// The calendar year in which the April-to-March year holding `date` began.
pub(crate) fn financial_year(date: Date) -> i16 {
    date.year() - i16::from(date.month() < 4)
}

impl Document {
    /// Its effect on credit: negative for a credit note.
    pub fn signed_tax(&self) -> Heads {
        if self.kind == Kind::CreditNote { -self.tax } else { self.tax }
    }

    /// The last day for claiming its credit: 30 November after its financial year. An annual
    /// return filed earlier ends the claim earlier, which no file here can show.
    pub fn deadline(&self) -> Option<Date> {
        Date::new(financial_year(self.date?) + 1, 11, 30).ok()
    }

    pub(crate) fn is_late(&self, as_of: Date) -> bool {
        self.deadline().is_some_and(|deadline| as_of > deadline)
    }

    /// Touches each document once so that the processor loads them from memory in parallel. When scattered documents
    /// are loaded one at a time as they are needed, waiting for memory takes longer than the work itself.
    pub(crate) fn prefetch<'a>(documents: impl Iterator<Item = &'a Self>) {
        let parts = |document: &Self| {
            [
                document.number.is_some(),
                document.gstin.is_some(),
                document.total.is_some(),
                document.tax.igst.is_zero(),
                document.tax.cess.is_zero(),
            ]
        };
        std::hint::black_box(documents.flat_map(parts).fold(false, |sum, part| sum ^ part));
    }

    /// Describes the document for a person, as in `KA/412 (Kalpa Arts, 3 Jul 2026)`.
    pub fn described(&self) -> String {
        let date = self.date.map(|date| format!(", {}", short_date(date))).unwrap_or_default();
        format!("{} ({}{date})", self.number.as_deref().unwrap_or("an entry with no number"), self.supplier())
    }

    /// The supplier's name, or failing that its GSTIN.
    pub fn supplier(&self) -> &str {
        self.name.as_deref().or(self.gstin.as_ref().map(Gstin::as_str)).unwrap_or("an unnamed supplier")
    }
}
