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

use crate::gst::{Books, Document, Gstin, Kind, Standing, Statement};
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

/// A "debit note" in the books is the supplier's own debit note only if the portal has one by
/// that number. Otherwise it is the buyer's word for a credit note.
fn settle_debit_notes(books: &mut Books, statement: &Statement, thresholds: &Thresholds) {
    let mut doubtful = books.purchases.iter_mut().filter(|purchase| purchase.either_note).peekable();
    if doubtful.peek().is_none() {
        return;
    }
    let mut debit_notes: FxHashMap<_, Vec<&Document>> = FxHashMap::default();
    for document in
        statement.entries.iter().map(|entry| &entry.document).filter(|document| document.kind == Kind::DebitNote)
    {
        debit_notes.entry(document.gstin).or_default().push(document);
    }
    for document in doubtful.map(|purchase| &mut purchase.document) {
        let is_same = |theirs: &&Document| {
            let pair = Assessment::of(document, theirs, thresholds);
            pair.number == Signal::Agrees && pair.amount == Signal::Agrees
        };
        if debit_notes.get(&document.gstin).is_some_and(|notes| notes.iter().any(is_same)) {
            document.kind = Kind::DebitNote;
        }
    }
}
