//! Turns what claims of store format 1 kept into accounts.
//!
//! Those claims held a settled document as hashes and amounts alone. So its account is rebuilt when the document is next
//! seen, on a statement or in the books. Until then nothing about it can change.

use std::collections::BTreeMap;

use jiff::civil::Date;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::account::{Account, Block, Paired, ranked};
use super::treatment::Shares;
use super::{Carried, Side, Treatment};
use crate::domain::gst::{Document, Entry, Heads, Key, Kind, Period, Purchase, Source};
use crate::domain::money::Money;

/// A settled document, as format 1 stored it. Stored hashes cover these fields, so they must never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct History {
    keys: Vec<Key>,
    twin: Key,
    supplier: Key,
    /// Its tax on the portal.
    reported: Heads,
    /// The most that the books would support.
    allowed: Heads,
    claimed: Heads,
    is_blocked: bool,
}

#[derive(Clone, Debug)]
struct Settled {
    history: History,
    books: Option<Key>,
    period: Period,
}

/// The documents of format 1 that have no account yet, each under every key that it has had.
#[derive(Debug, Default)]
pub(super) struct Hashed(BTreeMap<Key, Settled>);

impl Hashed {
    pub(super) fn add(&mut self, history: History, books: Option<Key>, period: Period) {
        let books = books.or_else(|| history.keys.iter().find_map(|key| self.0.get(key)?.books));
        let settled = Settled { history, books, period };
        self.0.extend(settled.history.keys.iter().map(|key| (*key, settled.clone())));
    }

    pub(super) fn remove(&mut self, keys: &[Key]) {
        keys.iter().for_each(|key| _ = self.0.remove(key));
    }

    pub(super) fn twins(&self) -> impl Iterator<Item = Key> {
        self.0.values().map(|settled| settled.history.twin)
    }

    /// The suppliers of documents that were not claimed in full.
    pub(super) fn short_suppliers(&self) -> impl Iterator<Item = Key> {
        self.0.values().map(|it| &it.history).filter(|it| it.claimed != it.reported).map(|it| it.supplier)
    }

    /// Rebuilds the accounts of the documents that these entries and purchases show again.
    pub(super) fn accounts_for(&self, entries: &[&Entry], purchases: &[Purchase], as_of: Date) -> Vec<Account> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let distinct = || self.0.iter().filter(|(key, it)| it.history.keys.first() == Some(key));
        let id_under = |key: Key| self.0.get(&key)?.history.keys.first().copied();
        let mut by_books: FxHashMap<Key, Vec<Key>> = FxHashMap::default();
        for (id, books) in distinct().filter_map(|(id, settled)| Some((*id, settled.books?))) {
            by_books.entry(books).or_default().push(id);
        }
        let mut booked: FxHashMap<Key, &Purchase> = FxHashMap::default();
        for purchase in purchases {
            let id = by_books.get_mut(&purchase.key()).and_then(Vec::pop);
            if let Some(id) = id.or_else(|| id_under(purchase.document.portal_key())) {
                booked.entry(id).or_insert(purchase);
            }
        }
        let listed: FxHashMap<Key, &Entry> = (entries.iter().rev())
            .filter_map(|it| Some((it.original_key().and_then(id_under).or_else(|| id_under(it.key()))?, *it)))
            .collect();
        let suppliers: FxHashMap<Key, &Document> =
            entries.iter().map(|entry| (entry.document.supplier_key(), &entry.document)).collect();

        let rebuilt = |(id, settled): (&Key, &Settled)| {
            let (entry, purchase) = (listed.get(id).copied(), booked.get(id).copied());
            // A blocked credit note must be deducted once its bill is claimed, whether or not it is seen again.
            let blocked_note = || {
                let is_one = settled.history.is_blocked && settled.history.reported.total() < Money::ZERO;
                let Document { gstin, name, .. } = suppliers.get(&settled.history.supplier).filter(|_| is_one)?;
                Some(Document { gstin: *gstin, name: name.clone(), kind: Kind::CreditNote, ..Document::default() })
            };
            let seen = entry.map(|it| &it.document).or(purchase.map(|it| &it.document));
            let document = seen.cloned().or_else(blocked_note)?;
            Some(settled.account(*id, document, entry.map(|it| it.source), purchase, as_of))
        };
        distinct().filter_map(rebuilt).collect()
    }
}

impl Settled {
    fn account(
        &self,
        id: Key,
        document: Document,
        source: Option<Source>,
        purchase: Option<&Purchase>,
        as_of: Date,
    ) -> Account {
        let History { ref keys, reported, allowed, claimed, is_blocked, .. } = self.history;
        let is_note = document.kind == Kind::CreditNote;
        // Nothing was claimed though the books did not stand in the way, so it was either too late or reverse charge.
        let was_left_out = !is_blocked
            && claimed.is_zero()
            && !reported.is_zero()
            && (is_note || allowed.is_zero() || !reported.at_most(allowed).is_zero());
        let is_time_barred = was_left_out && !is_note && document.is_late(as_of);
        let is_reverse_charge = was_left_out && !is_time_barred;
        let source = source.unwrap_or(if is_reverse_charge { Source::ReverseCharge } else { Source::Other });
        let rest = reported - claimed;
        let mut shares = Shares::whole(Treatment::Claimable, claimed);
        if is_blocked {
            shares.add(Treatment::Blocked, rest);
        } else if is_reverse_charge || source == Source::ReverseCharge {
            shares.add(Treatment::ReverseCharge, rest);
        } else if is_time_barred {
            shares.add(Treatment::TimeBarred, rest);
        } else {
            let blocked = rest.at_most(purchase.map(Purchase::blocked_part).unwrap_or_default());
            shares.extend([(Treatment::Blocked, blocked), (Treatment::AboveBooks, rest - blocked)]);
        }
        let document = Document { tax: if is_note { -reported } else { reported }, ..document };
        Account {
            id,
            keys: keys.clone(),
            entry: Entry { document, source, period: Some(self.period), ..Entry::default() },
            paired: purchase.map(|it| Paired { purchase: it.clone(), ruling: None, is_shared: false }),
            presumed: if purchase.is_some() || is_note { Heads::default() } else { allowed },
            block: is_blocked.then_some(Block::Unrecorded),
            reported: shares,
            is_rebuilt: true,
        }
    }
}

/// Format 1 kept the portal's unsettled documents whole, and had reversed all of their tax in 4B(2).
pub(super) fn open_accounts(carried: &[Carried]) -> impl Iterator<Item = Account> {
    let mut seen: FxHashMap<Key, usize> = FxHashMap::default();
    carried.iter().filter(|it| it.side == Side::Portal).map(move |Carried { document, since, source, .. }| {
        let key = document.portal_key();
        Account {
            id: ranked(key, *seen.entry(key).and_modify(|rank| *rank += 1).or_default()),
            keys: vec![key],
            entry: Entry { document: document.clone(), source: *source, period: Some(*since), ..Entry::default() },
            paired: None,
            presumed: Heads::default(),
            block: None,
            reported: Shares::whole(Treatment::NotInBooks, document.tax),
            is_rebuilt: true,
        }
    })
}
