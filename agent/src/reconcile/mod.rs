//! A statement and a set of books become pairs and totals. Values in, values out.

mod amendments;
mod credit;
mod rows;
mod summary;

use std::collections::BTreeMap;

use jiff::civil::Date;
use rustc_hash::FxHashMap;

pub use credit::Treatment;
pub use rows::{Row, Status};
pub use summary::{AtRisk, Summary, Table4Row};

use crate::gst::{Books, Document, Gstin, Kind, Purchase, Standing, Statement};
use crate::import::Columns;
use crate::matching::{Assessment, Certainty, Name, Signal, Thresholds, pair_up};

/// The owner's settings for reading and matching her books.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub matching: Thresholds,
    pub columns: Columns,
    /// Names that she has resolved, each to its GSTIN.
    pub suppliers: BTreeMap<String, Gstin>,
}

pub struct Reconciliation {
    statement: Statement,
    books: Books,
    thresholds: Thresholds,
    as_of: Date,
    /// For each entry of the statement, its purchase.
    partners: Vec<Option<(u32, Certainty)>>,
    amendments: amendments::Amendments,
    booked: Vec<bool>,
}

impl Reconciliation {
    pub fn new(statement: Statement, mut books: Books, rules: &Rules, as_of: Date) -> Self {
        resolve_names(&mut books, &rules.suppliers);
        settle_debit_notes(&mut books, &statement, &rules.matching);
        let amendments = amendments::Amendments::of(&statement);
        // A reversal is about an earlier claim, and a replaced original is matched through its amendment.
        let is_live = |index: &usize| {
            statement.entries[*index].standing != Standing::Reversal && !amendments.replaced.contains_key(index)
        };
        let live: Vec<usize> = (0..statement.entries.len()).filter(is_live).collect();
        let portal: Vec<&Document> = live.iter().map(|index| &statement.entries[*index].document).collect();
        let purchases: Vec<&Document> = books.purchases.iter().map(|purchase| &purchase.document).collect();
        let (mut partners, mut booked) = (vec![None; statement.entries.len()], vec![false; purchases.len()]);
        for pair in pair_up(&purchases, &portal, &rules.matching) {
            partners[live[pair.portal]] = Some((pair.books as u32, pair.certainty));
            booked[pair.books] = true;
        }
        Self { statement, books, thresholds: rules.matching, as_of, partners, amendments, booked }
    }
}

/// A resolved name stands in for a GSTIN that is missing or mistyped, never for a valid one.
fn resolve_names(books: &mut Books, suppliers: &BTreeMap<String, Gstin>) {
    if suppliers.is_empty() {
        return;
    }
    let resolved: FxHashMap<Name, Gstin> = suppliers.iter().map(|(name, gstin)| (Name::new(name), *gstin)).collect();
    let mut seen = FxHashMap::default();
    for document in books
        .purchases
        .iter_mut()
        .map(|purchase| &mut purchase.document)
        .filter(|document| !document.gstin.is_some_and(Gstin::is_valid))
    {
        if let Some(name) = &document.name {
            document.gstin =
                seen.entry(name.clone()).or_insert_with(|| resolved.get(&Name::new(name)).copied()).or(document.gstin);
        }
    }
}

/// Books rarely name a supplier's debit note as one. It is entered as an ordinary bill, or as a
/// "debit note", which is more often the buyer's word for a credit note. The portal settles it.
fn settle_debit_notes(books: &mut Books, statement: &Statement, thresholds: &Thresholds) {
    let key = |document: &Document, step: i128| (document.gstin, document.tax.total().paise() / 1000 + step);
    let mut debit_notes: FxHashMap<_, Vec<&Document>> = FxHashMap::default();
    for document in
        statement.entries.iter().map(|entry| &entry.document).filter(|document| document.kind == Kind::DebitNote)
    {
        debit_notes.entry(key(document, 0)).or_default().push(document);
    }
    if debit_notes.is_empty() {
        return;
    }
    for Purchase { document, .. } in
        books.purchases.iter_mut().filter(|purchase| purchase.either_note || purchase.document.kind == Kind::Invoice)
    {
        let is_same = |theirs: &&Document| {
            let pair = Assessment::of(document, theirs, thresholds);
            pair.number == Signal::Agrees && pair.amount == Signal::Agrees && pair.date == Signal::Agrees
        };
        if (-1..=1).filter_map(|step| debit_notes.get(&key(document, step))).flatten().any(is_same) {
            document.kind = Kind::DebitNote;
        }
    }
}
