//! How earlier approved claims affect this one: which documents are already claimed, and which were carried forward.

use std::collections::BTreeSet;

use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{History, Reconciliation, Rules};
use crate::domain::gst::{Books, Document, Entry, Gstin, Heads, Key, Kind, Period, Purchase, Source, Statement};

#[derive(Debug, Default)]
pub(crate) struct EarlierClaims {
    pub(crate) periods: BTreeSet<Period>,
    /// Months since the last claim that were prepared and not approved.
    pub(crate) unapproved: Vec<Period>,
    /// Set when this registration has no claim, and another has.
    pub(crate) other_registration: Option<Gstin>,
    /// The history of each settled document, stored under each of its keys.
    pub(crate) settled: FxHashMap<Key, History>,
    /// The purchases of each claim. Two cash bills of one day can be alike in everything, so a key may repeat.
    pub(crate) booked: Vec<(Period, Vec<Key>)>,
    pub(crate) carried: Vec<Carried>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Books,
    Portal,
}

impl EarlierClaims {
    /// Returns the history of an entry in earlier claims, or that of the document which it amends.
    pub(super) fn history_of(&self, entry: &Entry) -> Option<&History> {
        entry.original_key().into_iter().chain([entry.key()]).find_map(|key| self.settled.get(&key))
    }
}

/// A document that an approved claim left unsettled. The owner's files may be gone by next month, so the store keeps
/// the whole document.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Carried {
    pub side: Side,
    pub document: Document,
    pub since: Period,
    pub(super) source: Source,
    pub blocked: Option<Heads>,
    pub(super) either_note: bool,
}

/// The documents brought forward are appended after the month's own. This records where they begin.
pub(super) struct BroughtForward {
    pub(super) follows_a_claim: bool,
    pub(super) first_entry: usize,
    pub(super) first_purchase: usize,
    pub(super) since: Vec<Period>,
    /// The available credit on those of the supplied statements whose months are already approved.
    pub(super) closed: Heads,
}

impl EarlierClaims {
    pub(super) fn bring_forward(
        &self,
        statement: &mut Statement,
        books: &mut Books,
        rules: &Rules,
        as_of: Date,
    ) -> BroughtForward {
        let closed = self.close(statement, rules, as_of);
        let (first_entry, first_purchase) = (statement.entries.len(), books.purchases.len());
        let follows_a_claim = !self.periods.is_empty();
        let mut brought = BroughtForward { follows_a_claim, first_entry, first_purchase, since: Vec::new(), closed };
        if self.carried.is_empty() {
            return brought;
        }
        let reported: FxHashSet<Key> =
            statement.entries.iter().filter(|entry| entry.amends.is_none()).map(Entry::key).collect();
        let mut own: FxHashMap<_, Vec<&Document>> = FxHashMap::default();
        for Purchase { document, .. } in &books.purchases {
            own.entry(&document.number).or_default().push(document);
        }
        let mut purchases = Vec::new();
        for Carried { side, document, since, source, blocked, either_note } in self.carried.iter().cloned() {
            let mut alike = own.get(&document.number).into_iter().flatten();
            match side {
                Side::Portal if !reported.contains(&document.portal_key()) => {
                    statement.entries.push(Entry { document, source, period: Some(since), ..Entry::default() });
                }
                // A year-to-date register lists the purchase again, perhaps corrected, and then the carried copy is not
                // needed.
                Side::Books if !alike.any(|again| is_same_entry(&document, again)) => {
                    let blocked = blocked.map(Box::new);
                    purchases.push(Purchase { document, blocked, either_note, ..Purchase::default() });
                    brought.since.push(since);
                }
                Side::Portal | Side::Books => {}
            }
        }
        books.purchases.append(&mut purchases);
        brought
    }

    /// Removes the entries that approved claims have already covered, and returns their available credit. Entries that
    /// those claims left open come back as carried documents. An entry that only a later download contains is kept.
    fn close(&self, statement: &mut Statement, rules: &Rules, as_of: Date) -> Heads {
        if statement.periods.iter().all(|period| !self.periods.contains(period)) {
            return Heads::default();
        }
        let open: FxHashSet<Key> = self
            .carried
            .iter()
            .filter(|it| it.side == Side::Portal)
            .map(|carried| carried.document.portal_key())
            .collect();
        let is_closed = |entry: &mut Entry| {
            let is_seen =
                || entry.amends.is_some() || self.settled.contains_key(&entry.key()) || open.contains(&entry.key());
            entry.period.is_some_and(|period| self.periods.contains(&period)) && is_seen()
        };
        let entries = statement.entries.extract_if(.., is_closed).collect();
        let closed = Statement { entries, amended_by: statement.amended_by.clone(), ..Statement::default() };
        Reconciliation::new(closed, Books::default(), rules, as_of).summary().statement.available
    }
}

/// Decides whether two entries in the books with the same number are the same entry. Supplier, tax and date must all
/// agree, except that one of them may have been corrected if the entry has a number.
fn is_same_entry(a: &Document, b: &Document) -> bool {
    let same_supplier = a.gstin.is_some() && a.gstin == b.gstin || a.name.is_some() && a.name == b.name;
    let agreeing = [same_supplier, a.signed_tax() == b.signed_tax(), a.date == b.date]
        .into_iter()
        .filter(|agrees| *agrees)
        .count();
    (a.kind == Kind::CreditNote) == (b.kind == Kind::CreditNote) && agreeing >= if a.number.is_some() { 2 } else { 3 }
}
