//! The totals of a reconciliation, with their caveats.

use std::collections::BTreeMap;

use jiff::civil::Date;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::movement::{Movement, RETURN_ROWS, ReturnRow, Table4};
use super::treatment::Shares;
use super::{Correction, Lapsing, Reconciliation, Treatment, Unpaid};
use crate::domain::gst::{Document, Entry, Gstin, Heads, Kind, Period, Source};
use crate::domain::money::Money;
use crate::support::file_error::FileError;

/// Entries whose purchases are fetched from memory together.
const BATCH: usize = 128;
const UNPAID: &str = "suppliers unpaid after 180 days (Rule 37)";
const NOT_CHECKED: [&str; 5] = [
    "whether the goods and services were received",
    "blocked credit that the books do not mark (section 17(5))",
    UNPAID,
    "whether a document was claimed in a return that was not approved here, or the year's annual return is already filed",
    "reverse charge that neither the statement nor the books show",
];

/// An approved month's summary is stored, so a new field needs a default.
#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    pub as_of: Date,
    /// False when rows or columns of the books could not be read.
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
    pub corrections: Vec<Correction>,
    pub lapsing: Vec<Lapsing>,
    /// The bills that are near or past 180 days unpaid.
    #[serde(default)]
    pub unpaid: Vec<Unpaid>,
    pub not_checked: Vec<String>,
    pub notes: Vec<String>,
    #[serde(skip_deserializing)]
    pub unreadable: Vec<FileError>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StatementTotals {
    pub gstin: Option<Gstin>,
    pub periods: Vec<Period>,
    pub available: Heads,
    pub cross_checked: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Counts {
    pub matched: usize,
    pub review: usize,
    /// Those of the pairs in review that she has neither blocked nor held.
    pub undecided: usize,
    pub books_only: usize,
    pub portal_only: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table4Row {
    pub row: String,
    pub title: String,
    /// `None` when the files cannot tell.
    pub amount: Option<Heads>,
}

/// Tax paid to one supplier that the portal does not show.
#[derive(Debug, Serialize, Deserialize)]
pub struct AtRisk {
    pub supplier: String,
    pub gstin: Option<Gstin>,
    pub documents: usize,
    pub tax: Money,
    /// The earliest deadline among that supplier's missing documents.
    pub deadline: Option<Date>,
}

#[derive(Default)]
struct Totals {
    shares: Shares,
    brought_forward: Heads,
    credit_notes: Heads,
    table4: Table4,
}

impl Summary {
    /// Whether her books say what is unpaid.
    pub fn knows_balances(&self) -> bool {
        self.not_checked.iter().all(|what| what != UNPAID)
    }
}

impl Totals {
    fn add(&mut self, movement: &Movement, is_note: bool) {
        self.shares.extend(movement.shares().iter());
        self.brought_forward += movement.before.sum_where(Treatment::is_waiting);
        self.credit_notes += if is_note { -movement.claimable() } else { Heads::default() };
        self.table4.iter_mut().zip(movement.table4()).for_each(|(sum, tax)| *sum += tax);
    }
}

/// The shares of documents that no return has reported, by their source and whether they are credit notes. Table 4 is
/// the same for their sum as for each in turn, and far quicker to work out.
type NewShares = FxHashMap<(Source, bool), Shares>;

impl Reconciliation {
    pub fn summary(&self) -> Summary {
        let (totals, at_risk) = rayon::join(|| self.totals(), || self.at_risk());
        let mut apart: BTreeMap<Treatment, Heads> = totals.shares.iter().collect();
        let claimable = apart.remove(&Treatment::Claimable).unwrap_or_default();
        let mut not_checked: Vec<String> = NOT_CHECKED.map(str::to_owned).into();
        not_checked.retain(|what| what != UNPAID || !self.has_balances());
        if let unknown @ 1.. = self.unknown_amendments {
            not_checked.insert(0, format!("the effect of {unknown} amendments, as neither their originals nor a summary were given; they are left out"));
        }
        let is_known =
            |row| row != ReturnRow::ImportOfServices && (row != ReturnRow::Reclaimed || self.follows_a_claim);
        let table4 = RETURN_ROWS.iter().zip(totals.table4).map(|((row, number, title), tax)| Table4Row {
            row: (*number).into(),
            title: (*title).into(),
            amount: is_known(*row).then_some(tax),
        });
        let (statement, books) = (&self.statement, &self.books);
        let doubts = books.headers.iter().flat_map(|header| header.warnings());
        Summary {
            as_of: self.as_of,
            complete: books.is_complete(),
            statement: StatementTotals {
                gstin: statement.gstin,
                periods: statement.periods.clone(),
                available: totals.shares.sum_where(Treatment::is_available) - totals.brought_forward,
                cross_checked: statement.cross_checked,
            },
            brought_forward: totals.brought_forward,
            claimable,
            credit_notes: totals.credit_notes,
            apart,
            counts: self.counts(),
            table4: table4.collect(),
            at_risk,
            corrections: self.corrections(),
            lapsing: self.lapsing(),
            unpaid: self.unpaid(),
            not_checked,
            notes: doubts.chain(statement.notes.iter().chain(&books.notes).chain(&self.cautions).cloned()).collect(),
            unreadable: books.unreadable.clone(),
        }
    }

    fn counts(&self) -> Counts {
        let books_only = self.open.lone_purchases.len();
        let mut counts = Counts { matched: 0, review: 0, undecided: 0, books_only, portal_only: 0 };
        for at in (0..self.statement.entries.len()).filter(|at| self.is_shown(*at)) {
            match self.pairs.partner(at) {
                Some((_, certainty)) if certainty.is_match() => counts.matched += 1,
                Some(_) => {
                    counts.review += 1;
                    counts.undecided += usize::from(self.block_of(at).is_none() && !self.rulings.held.contains(&at));
                }
                None => counts.portal_only += 1,
            }
        }
        counts
    }

    fn totals(&self) -> Totals {
        let is_new = |at: &usize| !self.versions.pasts.contains_key(at) && self.versions.is_current(*at);
        let is_note = |entry: &Entry| entry.document.kind == Kind::CreditNote;
        let add_batch = |mut sums: NewShares, (batch, entries): (usize, &[Entry])| {
            let positions = batch * BATCH..batch * BATCH + entries.len();
            let partners = positions.clone().filter_map(|at| self.pairs.partner(at));
            Document::prefetch(partners.map(|(books, _)| &self.books.purchases[books].document));
            for (entry, at) in entries.iter().zip(positions).filter(|(_, at)| is_new(at)) {
                sums.entry((entry.source, is_note(entry))).or_default().extend(self.entitlement(at).iter());
            }
            sums
        };
        let batches = self.statement.entries.par_chunks(BATCH).enumerate();
        let parts: Vec<NewShares> = batches.fold(NewShares::default, add_batch).collect();
        let mut totals = Totals::default();
        for ((source, is_note), now) in parts.into_iter().flatten() {
            totals.add(&Movement { before: Shares::default(), now, sources: (source, source) }, is_note);
        }
        for at in self.versions.pasts.keys() {
            totals.add(&self.movement(*at), is_note(&self.statement.entries[*at]));
        }
        totals.shares.add(Treatment::AlreadyClaimed, self.versions.relisted.values().copied().sum());
        totals.shares.extend(self.open.lone_purchases.iter().map(|at| self.lone_share(*at)));
        totals
    }

    fn at_risk(&self) -> Vec<AtRisk> {
        let mut by_supplier: FxHashMap<&str, AtRisk> = FxHashMap::default();
        for (purchase, tax) in self.lone(Treatment::NotOnPortal).filter(|(_, tax)| !tax.total().is_zero()) {
            let (document, name) = (&purchase.document, self.supplier_of(&purchase.document));
            let new = || AtRisk {
                supplier: name.into(),
                gstin: document.gstin,
                documents: 0,
                tax: Money::ZERO,
                deadline: None,
            };
            let risk = by_supplier
                .entry(document.gstin.as_ref().map_or(document.supplier(), Gstin::as_str))
                .or_insert_with(new);
            // If a supplier's name has several spellings, choose the same one whatever the order of the rows.
            if name < risk.supplier.as_str() {
                risk.supplier = name.into();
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
