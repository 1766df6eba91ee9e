//! The totals of a reconciliation, with their caveats.

use std::collections::BTreeMap;

use jiff::civil::Date;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Reconciliation, Treatment};
use crate::domain::gst::{Document, Entry, Gstin, Heads, Kind, Period, Purchase, Source};
use crate::domain::money::Money;
use crate::support::file_error::FileError;

/// Entries whose purchases are fetched from memory together.
const BATCH: usize = 128;
const NOT_CHECKED: [&str; 5] = [
    "whether the goods and services were received",
    "blocked credit that the books do not mark (section 17(5))",
    "suppliers unpaid after 180 days (Rule 37)",
    "whether a document was claimed in a return that was not approved here, or the year's annual return is already filed",
    "reverse charge on unregistered suppliers and imported services",
];

#[derive(Debug, Serialize)]
pub struct Summary {
    pub as_of: Date,
    /// False when rows of the books could not be read.
    pub complete: bool,
    pub statement: StatementTotals,
    /// Credit from earlier statements that their approved claims left open.
    pub brought_forward: Heads,
    pub claimable: Heads,
    /// The credit notes, which have already been subtracted from `claimable`.
    pub credit_notes: Heads,
    /// Every amount that is not claimable now, by the reason.
    pub apart: BTreeMap<Treatment, Heads>,
    pub counts: Counts,
    pub table4: Vec<Table4Row>,
    /// The credit at risk for each supplier, largest first.
    pub at_risk: Vec<AtRisk>,
    pub not_checked: Vec<String>,
    pub notes: Vec<String>,
    pub unreadable: Vec<FileError>,
}

#[derive(Debug, Serialize)]
pub struct StatementTotals {
    pub gstin: Option<Gstin>,
    pub periods: Vec<Period>,
    pub available: Heads,
    pub cross_checked: bool,
}

#[derive(Debug, Serialize)]
pub struct Counts {
    pub matched: usize,
    pub review: usize,
    pub books_only: usize,
    pub portal_only: usize,
}

#[derive(Debug, Serialize)]
pub struct Table4Row {
    pub row: &'static str,
    pub title: &'static str,
    /// `None` when the files cannot tell.
    pub amount: Option<Heads>,
}

/// Tax paid to one supplier that the portal does not show.
#[derive(Debug, Serialize)]
pub struct AtRisk {
    pub supplier: String,
    pub gstin: Option<Gstin>,
    pub documents: usize,
    pub tax: Money,
    /// The earliest deadline among that supplier's missing documents.
    pub deadline: Option<Date>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Under {
    treatment: Treatment,
    source: Source,
    is_note: bool,
    is_brought: bool,
}

#[derive(Default)]
struct Sums(FxHashMap<Under, Heads>);

impl Sums {
    fn add(&mut self, under: Under, tax: Heads) {
        *self.0.entry(under).or_default() += tax;
    }

    fn add_plain(&mut self, treatment: Treatment, source: Source, tax: Heads) {
        self.add(Under { treatment, source, is_note: false, is_brought: false }, tax);
    }

    fn of(&self, keep: impl Fn(&Under) -> bool) -> Heads {
        self.0.iter().filter(|(under, _)| keep(under)).map(|(_, tax)| *tax).sum()
    }

    /// Credit not yet claimable is shown in 4A and reversed in 4B(2), so that 4A agrees with the
    /// portal's own draft. What is brought forward went that way in its own month, and comes back
    /// into 4A only when it is reclaimed.
    fn table4(&self, knows_earlier: bool) -> Vec<Table4Row> {
        use Treatment::*;
        let is_reported = |it: &Under| !it.is_brought || it.treatment == Claimable;
        let under = |treatments: &[Treatment]| self.of(|it| is_reported(it) && treatments.contains(&it.treatment));
        let from = |source: Source| {
            let is_credit = |it: &Under| !matches!(it.treatment, TimeBarred | ReverseCharge | AlreadyClaimed);
            self.of(|it| is_reported(it) && it.treatment.is_available() && is_credit(it) && it.source == source)
        };
        let rows = [
            ("4A(1)", "Import of goods", Some(from(Source::Import))),
            ("4A(2)", "Import of services", None),
            ("4A(3)", "Reverse charge", Some(under(&[ReverseCharge]))),
            ("4A(4)", "From an input service distributor", Some(from(Source::Distributor))),
            ("4A(5)", "All other credit", Some(from(Source::Other))),
            ("4B(1)", "Reversed for good", Some(under(&[Blocked]))),
            ("4B(2)", "Reversed for now", Some(under(&[InReview, NotInBooks, AboveBooks, Held, AmendedUp, ToReverse]))),
            ("4C", "Net credit", Some(under(&[Claimable, ReverseCharge]) - under(&[ToReverse]))),
            ("4D(1)", "Reclaimed", knows_earlier.then(|| self.of(|it| it.is_brought && it.treatment == Claimable))),
            ("4D(2)", "Ineligible or time-barred", Some(under(&[Ineligible, TimeBarred]))),
        ];
        rows.into_iter().map(|(row, title, amount)| Table4Row { row, title, amount }).collect()
    }
}

impl Reconciliation {
    pub fn summary(&self) -> Summary {
        let (sums, at_risk) = rayon::join(|| self.sums(), || self.at_risk());
        let mut apart: BTreeMap<Treatment, Heads> = BTreeMap::new();
        sums.0.iter().for_each(|(under, tax)| *apart.entry(under.treatment).or_default() += *tax);
        let claimable = apart.remove(&Treatment::Claimable).unwrap_or_default();
        apart.retain(|_, tax| *tax != Heads::default());

        let paired = self.partners.iter().flatten().count();
        let matched = self.partners.iter().flatten().filter(|(_, certainty)| certainty.is_match()).count();
        let mut not_checked: Vec<String> = NOT_CHECKED.map(str::to_owned).into();
        let unknown: usize = self
            .amendments
            .differences
            .values()
            .filter(|difference| difference.change.is_none())
            .map(|difference| difference.entries.len())
            .sum();
        if unknown > 0 {
            not_checked.insert(0, format!("the effect of {unknown} amendments, as neither their originals nor a summary were given; they are left out"));
        }
        let statement = &self.statement;
        let brought_forward = statement.entries[self.brought.first_entry..].iter().map(Entry::signed_tax).sum();
        Summary {
            as_of: self.as_of,
            complete: self.books.unreadable.is_empty(),
            statement: StatementTotals {
                gstin: statement.gstin,
                periods: statement.periods.clone(),
                available: sums.of(|it| it.treatment.is_available()) - brought_forward,
                cross_checked: statement.cross_checked,
            },
            brought_forward,
            claimable,
            credit_notes: -sums.of(|it| it.treatment == Treatment::Claimable && it.is_note),
            apart,
            counts: Counts {
                matched,
                review: paired - matched,
                books_only: self.booked.len() - paired,
                portal_only: self.partners.len() - paired,
            },
            table4: sums.table4(self.brought.follows_a_claim),
            at_risk,
            not_checked,
            notes: statement.notes.iter().chain(&self.books.notes).chain(&self.cautions).cloned().collect(),
            unreadable: self.books.unreadable.clone(),
        }
    }

    fn sums(&self) -> Sums {
        let add_batch = |mut sums: Sums, (batch, entries): (usize, &[Entry])| {
            let partners = self.partners[batch * BATCH..][..entries.len()].iter().flatten();
            Document::prefetch(partners.map(|(books, _)| &self.books.purchases[*books as usize].document));
            for (entry, index) in entries.iter().zip(batch * BATCH..) {
                let (is_note, is_brought) =
                    (entry.document.kind == Kind::CreditNote, index >= self.brought.first_entry);
                for (treatment, tax) in self.shares(index) {
                    sums.add(Under { treatment, source: entry.source, is_note, is_brought }, tax);
                }
            }
            sums
        };
        let parts: Vec<Sums> =
            self.statement.entries.par_chunks(BATCH).enumerate().fold(Sums::default, add_batch).collect();
        let mut sums = Sums::default();
        parts.into_iter().flat_map(|part| part.0).for_each(|(key, tax)| sums.add(key, tax));
        for ((_, source), difference) in &self.amendments.differences {
            self.difference_shares(*source, difference)
                .into_iter()
                .for_each(|(treatment, tax)| sums.add_plain(treatment, *source, tax));
        }
        self.unfiled().for_each(|(_, tax)| sums.add_plain(Treatment::NotOnPortal, Source::Other, tax));
        sums.add_plain(Treatment::AlreadyClaimed, Source::Other, self.brought.closed);
        sums
    }

    pub(super) fn unpaired(&self) -> impl Iterator<Item = &Purchase> {
        let is_open = |index: &usize| !self.booked[*index] && !self.rulings.claimed_books.contains(index);
        (0..self.booked.len()).filter(is_open).map(|index| &self.books.purchases[index])
    }

    /// Purchases whose credit the books expect and the portal does not show.
    fn unfiled(&self) -> impl Iterator<Item = (&Document, Heads)> {
        let expected = self.unpaired().filter(|it| !it.reverse_charge && it.document.kind != Kind::CreditNote);
        expected.map(|purchase| (&purchase.document, purchase.unblocked()))
    }

    fn at_risk(&self) -> Vec<AtRisk> {
        let mut by_supplier: FxHashMap<&str, AtRisk> = FxHashMap::default();
        for (document, tax) in self.unfiled().filter(|(_, tax)| !tax.total().is_zero()) {
            let new = || AtRisk {
                supplier: document.supplier().into(),
                gstin: document.gstin,
                documents: 0,
                tax: Money::ZERO,
                deadline: None,
            };
            let risk = by_supplier
                .entry(document.gstin.as_ref().map_or(document.supplier(), Gstin::as_str))
                .or_insert_with(new);
            // If a supplier's name has several spellings, choose the same one whatever the order of the rows.
            if document.supplier() < risk.supplier.as_str() {
                risk.supplier = document.supplier().into();
            }
            risk.documents += 1;
            risk.tax += tax.total();
            risk.deadline = risk.deadline.into_iter().chain(document.deadline()).min();
        }
        let mut at_risk: Vec<AtRisk> = by_supplier.into_values().collect();
        at_risk.sort_by(|a, b| (b.tax, &a.supplier, a.gstin).cmp(&(a.tax, &b.supplier, b.gstin)));
        at_risk
    }
}
