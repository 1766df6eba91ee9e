//! Fills in what the books leave unsaid about a purchase, from the owner's memory and from the portal.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Rules;
use crate::domain::gst::{Document, Entry, Gstin, Kind, Purchase};
use crate::domain::matching::{Assessment, Name, Signal, Thresholds};
use crate::domain::memory::Memory;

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
pub(super) fn identify_debit_notes<'a>(
    purchases: impl Iterator<Item = &'a mut Purchase>,
    entries: &[Entry],
    thresholds: &Thresholds,
) {
    let key = |document: &Document, step: i128| (document.gstin, document.tax.total().paise() / 1000 + step);
    let mut debit_notes: FxHashMap<_, Vec<&Document>> = FxHashMap::default();
    for document in entries.iter().map(|entry| &entry.document).filter(|document| document.kind == Kind::DebitNote) {
        debit_notes.entry(key(document, 0)).or_default().push(document);
    }
    if debit_notes.is_empty() {
        return;
    }
    for Purchase { document, .. } in
        purchases.filter(|purchase| purchase.either_note || purchase.document.kind == Kind::Invoice)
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
