//! Reconciles a GSTR-2B statement with the owner's books, giving pairs of documents and totals of credit.
//!
//! Every document that an approved claim has seen is brought into the month, beside the month's own. For each, the rules
//! work out what she is entitled to today. The month reports the difference from what earlier returns did, so a later
//! change of any kind corrects itself.

mod account;
mod blocked_notes;
mod brought;
mod cautions;
mod claim;
mod corrections;
mod earlier;
mod entitlement;
mod format1;
mod lapsing;
mod movement;
mod open;
mod originals;
mod pairs;
mod rows;
mod rulings;
mod summary;
mod suppliers;
mod treatment;
mod unpaid;
mod versions;

use std::collections::BTreeMap;

use jiff::civil::Date;
use rustc_hash::FxHashMap;

pub(crate) use account::Line;
pub use corrections::Correction;
pub(crate) use earlier::EarlierClaims;
pub use earlier::{Carried, Side};
pub use lapsing::Lapsing;
pub use rows::{Row, RowOf, Status};
pub use summary::{AtRisk, Summary, Table4Row};
pub(crate) use suppliers::resolve_suppliers;
pub use treatment::Treatment;
pub use unpaid::Unpaid;

use crate::domain::columns::Columns;
use crate::domain::gst::{Books, Entry, Gstin, Heads, Period, Statement};
use crate::domain::matching::Thresholds;
use crate::domain::memory::Memory;

/// The owner's settings for reading and matching her books.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub matching: Thresholds,
    pub columns: Columns,
    /// Supplier names that the owner has identified, each with its GSTIN.
    pub suppliers: BTreeMap<String, Gstin>,
    /// The percentage of automatic matches that the owner is asked to check anyway.
    pub spot_check_percent: f64,
    /// Her own GSTIN, to which her bills must be addressed.
    pub own_gstin: Option<Gstin>,
}

/// Entries and purchases are referred to by their positions, in `statement` and in `books`.
pub struct Reconciliation {
    pub period: Period,
    statement: Statement,
    books: Books,
    thresholds: Thresholds,
    as_of: Date,
    follows_a_claim: bool,
    versions: versions::Versions,
    brought: brought::Brought,
    rulings: rulings::Rulings,
    pairs: pairs::Pairs,
    /// For each amendment whose original was never seen, the tax that the original is presumed to have had.
    presumed_taxes: FxHashMap<usize, Heads>,
    /// How many amendments have neither their original nor a summary to tell their effect.
    unknown_amendments: usize,
    /// The part of each blocked credit note that is deducted nevertheless.
    deducted_notes: FxHashMap<usize, Heads>,
    /// Maps each purchase that repeats another to that other.
    entered_twice: FxHashMap<usize, usize>,
    open: open::Open,
    pub(crate) cautions: Vec<String>,
}

impl Reconciliation {
    /// Reconciles the files alone, with no memory and no earlier claims.
    pub fn new(statement: Statement, books: Books, rules: &Rules, as_of: Date) -> Self {
        Self::with_history(statement, books, rules, as_of, &Memory::default(), &EarlierClaims::default())
    }

    pub(crate) fn with_history(
        mut statement: Statement,
        mut books: Books,
        rules: &Rules,
        as_of: Date,
        memory: &Memory,
        earlier: &EarlierClaims,
    ) -> Self {
        let period = statement.period(as_of);
        let known: Vec<&Entry> =
            statement.entries.iter().chain(earlier.accounts.values().map(|it| &it.entry)).collect();
        let on_portal = || known.iter().map(|entry| &entry.document);
        resolve_suppliers(books.purchases.iter_mut().map(|it| &mut it.document), on_portal(), rules, memory);
        let mut accounts = earlier.hashed.accounts_for(&known, &books.purchases, as_of);
        accounts.extend(earlier.accounts.values().cloned());
        let versions = versions::Versions::of(&mut statement, accounts);

        let entries = &statement.entries;
        let mut older = brought::earlier_purchases(earlier, &versions, period);
        let on_portal = entries.iter().map(|entry| &entry.document);
        resolve_suppliers(older.iter_mut().map(|it| &mut it.purchase.document), on_portal, rules, memory);
        let own_and_older = books.purchases.iter_mut().chain(older.iter_mut().map(|it| &mut it.purchase));
        suppliers::identify_debit_notes(own_and_older, entries, &rules.matching);
        let brought = brought::Brought::add_to(&mut books, older, entries);

        let mut month = Self {
            rulings: rulings::Rulings::find((entries, &versions), &books.purchases, period, memory),
            pairs: pairs::Pairs::none(books.purchases.len(), entries.len()),
            presumed_taxes: FxHashMap::default(),
            unknown_amendments: 0,
            deducted_notes: FxHashMap::default(),
            entered_twice: FxHashMap::default(),
            open: open::Open::default(),
            cautions: Vec::new(),
            follows_a_claim: !earlier.periods.is_empty(),
            thresholds: rules.matching,
            period,
            statement,
            books,
            as_of,
            versions,
            brought,
        };
        month.pair(memory, earlier);
        month.presume_originals();
        month.release_blocked_notes();
        month.find_what_is_open(earlier);
        month.cautions = month.find_cautions(earlier);
        month
    }
}
