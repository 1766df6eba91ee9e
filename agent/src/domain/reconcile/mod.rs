//! Reconciles a GSTR-2B statement with the owner's books, giving pairs of documents and totals of credit.

mod amendments;
mod cautions;
mod claim;
mod credit;
mod earlier;
mod rows;
mod rulings;
mod summary;

use std::collections::BTreeMap;

use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use claim::{History, Line};
pub use credit::Treatment;
pub(crate) use earlier::EarlierClaims;
pub use earlier::{Carried, Side};
pub use rows::{Row, Status};
pub use summary::{AtRisk, Summary, Table4Row};

use crate::domain::columns::Columns;
use crate::domain::gst::{Books, Document, Gstin, Kind, Period, Purchase, Standing, Statement};
use crate::domain::matching::{Assessment, Certainty, Doubt, Name, Signal, Thresholds, pair_up_except};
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
}

pub struct Reconciliation {
    pub period: Period,
    statement: Statement,
    books: Books,
    thresholds: Thresholds,
    as_of: Date,
    /// For each entry of the statement, the purchase that it is paired with, if any.
    partners: Vec<Option<(u32, Certainty)>>,
    amendments: amendments::Amendments,
    booked: Vec<bool>,
    brought: earlier::BroughtForward,
    rulings: rulings::Rulings,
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
        let brought = earlier.bring_forward(&mut statement, &mut books, rules, as_of);
        let purchases = books.purchases.iter_mut().map(|purchase| &mut purchase.document);
        resolve_suppliers(purchases, statement.entries.iter().map(|entry| &entry.document), rules, memory);
        identify_debit_notes(&mut books, &statement, &rules.matching);
        let mut month = Self {
            rulings: rulings::Rulings::find(&statement, &mut books, (brought.first_purchase, period), memory, earlier),
            amendments: amendments::Amendments::of(&statement, earlier),
            cautions: Vec::new(),
            partners: vec![None; statement.entries.len()],
            booked: vec![false; books.purchases.len()],
            thresholds: rules.matching,
            period,
            statement,
            books,
            as_of,
            brought,
        };
        month.pair();
        month.send_doubtful_to_review(memory, earlier);
        month.cautions = month.find_cautions(earlier);
        month
    }

    fn pair(&mut self) {
        // A reversal is about an earlier claim, and a replaced original is matched through its amendment.
        let is_live = |index: &usize| {
            self.statement.entries[*index].standing != Standing::Reversal
                && !self.amendments.replaced.contains_key(index)
        };
        for (books, entry) in &self.rulings.same {
            let entry = self.amendments.latest(*entry);
            if is_live(&entry) && self.partners[entry].is_none() {
                (self.partners[entry], self.booked[*books]) = (Some((*books as u32, Certainty::Confirmed)), true);
            }
        }
        let live: Vec<usize> =
            (0..self.partners.len()).filter(|at| is_live(at) && self.partners[*at].is_none()).collect();
        let is_free = |at: &usize| !self.booked[*at] && !self.rulings.claimed_books.contains(at);
        let free: Vec<usize> = (0..self.booked.len()).filter(is_free).collect();
        let portal: Vec<&Document> = live.iter().map(|at| &self.statement.entries[*at].document).collect();
        let purchases: Vec<&Document> = free.iter().map(|at| &self.books.purchases[*at].document).collect();
        let among =
            |(books, entry): &(usize, usize)| free.binary_search(books).ok().zip(live.binary_search(entry).ok());
        let ruled_out = self.rulings.different.iter().filter_map(among).collect();
        for pair in pair_up_except(&purchases, &portal, &self.thresholds, &ruled_out) {
            self.partners[live[pair.portal]] = Some((free[pair.books] as u32, pair.certainty));
            self.booked[free[pair.books]] = true;
        }
    }

    /// Sends to review the automatic matches that history gives a reason to doubt.
    fn send_doubtful_to_review(&mut self, memory: &Memory, earlier: &EarlierClaims) {
        let calibration = memory.calibration();
        let distrusts = calibration.levels.iter().any(|tally| tally.level.is_automatic() && tally.unreliable);
        if !distrusts && earlier.periods.is_empty() {
            return;
        }
        let twins: FxHashSet<_> = earlier.settled.values().map(|history| history.twin).collect();
        for index in 0..self.partners.len() {
            let Some((books, Certainty::Automatic)) = self.partners[index] else { continue };
            let (ours, entry) = (&self.books.purchases[books as usize].document, &self.statement.entries[index]);
            // An entry that was brought forward is not suspect: it appeared beside its twin on an earlier statement, so
            // it is a separate bill.
            let is_new =
                entry.amends.is_none() && index < self.brought.first_entry && !self.rulings.repeats.contains(&index);
            let doubt = if self.booked_since(books as usize).is_some_and(|since| self.rulings.relisted.contains(&since))
            {
                Doubt::Withdrawn
            } else if is_new && twins.contains(&entry.document.twin_key()) {
                Doubt::Repeated
            } else if distrusts
                && calibration.is_unreliable(Assessment::of(ours, &entry.document, &self.thresholds).level())
            {
                Doubt::Unreliable
            } else {
                continue;
            };
            self.partners[index] = Some((books, Certainty::Questioned(doubt)));
        }
    }
}

/// Fills in the GSTINs that the owner has identified. A remembered name replaces a GSTIN that is missing or mistyped,
/// but never a valid one. A remembered correction replaces a wrong GSTIN, unless that GSTIN is itself on the portal.
pub(crate) fn resolve_suppliers<'a>(
    books: impl Iterator<Item = &'a mut Document>,
    portal: impl Iterator<Item = &'a Document>,
    rules: &Rules,
    memory: &Memory,
) {
    let (mut by_name, mut by_gstin) = (FxHashMap::default(), FxHashMap::default());
    for (written, right) in rules.suppliers.iter().chain(memory.suppliers()) {
        by_name.insert(Name::new(written), *right);
        by_gstin.extend(Gstin::parse(written).map(|wrong| (wrong, *right)));
    }
    if by_name.is_empty() {
        return;
    }
    let reporting: FxHashSet<Option<Gstin>> = portal.map(|document| document.gstin).collect();
    by_gstin.retain(|wrong, _| !reporting.contains(&Some(*wrong)));
    let mut seen = FxHashMap::default();
    for document in books {
        let name = document.name.as_ref().filter(|_| !document.gstin.is_some_and(Gstin::is_valid));
        let named = name.and_then(|name| {
            *seen.entry(name.clone()).or_insert_with(|| {
                Some(Name::new(name)).filter(|name| !name.is_empty()).and_then(|name| by_name.get(&name).copied())
            })
        });
        document.gstin = named.or(document.gstin.map(|typed| *by_gstin.get(&typed).unwrap_or(&typed)));
    }
}

/// Finds the purchases that are really a supplier's debit notes, by comparing them with the portal. Books usually enter
/// one as an ordinary bill, or as a "debit note", which is more often the buyer's word for a credit note.
fn identify_debit_notes(books: &mut Books, statement: &Statement, thresholds: &Thresholds) {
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
