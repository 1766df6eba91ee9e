//! Works out which entries are versions of one document: an amendment and its original, or the same document on two
//! statements. Only a document's latest version counts, so nothing is claimed twice.

use std::collections::BTreeMap;

use compact_str::CompactString;
use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

use super::account::Account;
use crate::domain::gst::{Entry, Gstin, Heads, Key, Kind, Period, Source, Standing, Statement, financial_year};
use crate::support::words::heading_key;

/// The amendments whose net change one line of a statement's summary gives.
pub(super) type Group = (Option<Period>, Source);

/// What is known of a document from before its latest version.
#[derive(Default)]
pub(super) struct Past {
    /// The keys of its earlier versions.
    pub(super) keys: Vec<Key>,
    pub(super) account: Option<Account>,
    /// If its original was never seen, the entry that first amended it.
    pub(super) first_amendment: Option<usize>,
}

/// Entries are referred to by their position in the statement.
#[derive(Default)]
pub(super) struct Versions {
    /// The entries from here on are not the statement's own, but those of earlier accounts.
    pub(super) first_brought: usize,
    /// Maps each entry that has a later version to the next one.
    pub(super) replaced: FxHashMap<usize, usize>,
    /// Maps each entry that adds nothing to the one that it repeats.
    pub(super) repeats: FxHashMap<usize, usize>,
    /// The part of an entry's tax that an earlier statement had already made available.
    pub(super) relisted: FxHashMap<usize, Heads>,
    /// By the document's latest version.
    pub(super) pasts: FxHashMap<usize, Past>,
    /// The change made by those amendments whose originals are known.
    pub(super) explained: BTreeMap<Group, Heads>,
    /// Maps each notice of reversal to the bill that it is about, if that is known.
    pub(super) reversed_bills: FxHashMap<usize, usize>,
}

/// Looser than a [`Key`], since a spreadsheet may have reformatted the numbers in one of the files.
type LooseKey = (Option<Gstin>, Kind, bool, String, Option<i16>);

fn loose_key(entry: &Entry, number: &Option<CompactString>, date: Option<Date>) -> LooseKey {
    let number = heading_key(number.as_deref().unwrap_or(""));
    (entry.document.gstin, entry.document.kind, entry.standing == Standing::Reversal, number, date.map(financial_year))
}

/// A notice of reversal bears its bill's number, but has an account of its own.
pub(super) fn account_key(entry: &Entry, key: Key) -> Key {
    if entry.standing == Standing::Reversal { Key::of(&format!("reversal|{key}")) } else { key }
}

#[derive(Default)]
struct Index {
    exact: FxHashMap<Key, Vec<usize>>,
    loose: FxHashMap<LooseKey, usize>,
}

impl Index {
    fn add(&mut self, at: usize, entry: &Entry, keys: &[Key]) {
        keys.iter().for_each(|key| self.exact.entry(*key).or_default().push(at));
        self.loose.insert(loose_key(entry, &entry.document.number, entry.document.date), at);
    }

    fn under(&self, key: Key) -> &[usize] {
        self.exact.get(&key).map_or(&[], Vec::as_slice)
    }

    /// The entry that an amendment names.
    fn amended_by(&self, entry: &Entry) -> Option<usize> {
        let (original, key) = entry.amends.as_deref().zip(entry.original_key())?;
        let loosely = || self.loose.get(&loose_key(entry, &original.number, original.date));
        self.under(account_key(entry, key)).first().or_else(loosely).copied()
    }
}

impl Versions {
    /// Appends the entries of `accounts` to the statement's own.
    pub(super) fn of(statement: &mut Statement, accounts: Vec<Account>) -> Self {
        let mut versions = Self { first_brought: statement.entries.len(), ..Self::default() };
        let (mut order, mut index) = (may_have_versions(statement, !accounts.is_empty()), Index::default());
        for account in accounts {
            let at = statement.entries.len();
            index.add(at, &account.entry, &account.keys);
            statement.entries.push(account.entry.clone());
            let past = Past { keys: account.keys.clone(), account: Some(account), first_amendment: None };
            versions.pasts.insert(at, past);
        }
        let entries = &statement.entries;
        order.sort_by_key(|at| (entries[*at].period, entries[*at].amends.is_some()));
        for at in order {
            let key = account_key(&entries[at], entries[at].key());
            versions.place(at, entries, index.amended_by(&entries[at]), index.under(key));
            if !versions.repeats.contains_key(&at) {
                let original = entries[at].original_key().map(|original| account_key(&entries[at], original));
                index.add(at, &entries[at], &Vec::from_iter([key].into_iter().chain(original)));
            }
        }
        for (at, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.standing == Standing::Reversal) {
            let bill = index.under(entry.key()).first().map(|bill| versions.latest(*bill));
            versions.reversed_bills.extend(bill.map(|bill| (at, bill)));
        }
        versions
    }

    /// Decides what the entry `at` is to those before it: `named` is the one that it amends, and `namesakes` have its key.
    fn place(&mut self, at: usize, entries: &[Entry], named: Option<usize>, namesakes: &[usize]) {
        let entry = &entries[at];
        let namesakes = Vec::from_iter(namesakes.iter().map(|other| self.latest(*other)));
        let says_the_same = |other: &usize| entries[*other].says_the_same_as(entry);
        let likeliest = namesakes.iter().copied().find(says_the_same).or(namesakes.first().copied());
        let Some(before) = named.map(|named| self.latest(named)).or(likeliest) else {
            if let Some(original) = entry.original_key() {
                let first_amendment = (entry.standing == Standing::Available).then_some(at);
                self.pasts
                    .insert(at, Past { keys: vec![account_key(entry, original)], account: None, first_amendment });
            }
            return;
        };
        let (earlier, is_same_period) = (&entries[before], entries[before].period == entry.period);
        if entry.amends.is_some() && entry.period >= earlier.period {
            *self.explained.entry((entry.period, entry.source)).or_default() += entry.available() - earlier.available();
            self.replace(before, at, earlier);
        } else if entry.amends.is_some() {
            self.repeats.insert(at, before);
        } else if is_same_period && before < self.first_brought {
            // Two documents of one number on one statement are both the owner's to judge.
        } else if !says_the_same(&before)
            && (is_same_period || entry.period > earlier.period && earlier.standing == Standing::Ineligible)
        {
            // Either the portal has worked an approved month out again, or it now allows what it had refused.
            self.relisted.insert(at, earlier.available());
            self.replace(before, at, earlier);
        } else {
            self.relisted.insert(at, entry.available());
            self.repeats.insert(at, before);
        }
    }

    fn replace(&mut self, before: usize, at: usize, earlier: &Entry) {
        let mut past = self.pasts.remove(&before).unwrap_or_default();
        if before < self.first_brought {
            past.keys.push(account_key(earlier, earlier.key()));
        }
        self.pasts.insert(at, past);
        self.replaced.insert(before, at);
    }

    /// Follows the chain of amendments from an entry, and returns the latest one.
    pub(super) fn latest(&self, mut index: usize) -> usize {
        while let Some(later) = self.replaced.get(&index) {
            index = *later;
        }
        index
    }

    pub(super) fn is_current(&self, index: usize) -> bool {
        !self.replaced.contains_key(&index) && !self.repeats.contains_key(&index)
    }

    pub(super) fn account(&self, index: usize) -> Option<&Account> {
        self.pasts.get(&index)?.account.as_ref()
    }

    /// Every key that the document of a current entry has had, the oldest first.
    pub(super) fn keys(&self, index: usize, entry: &Entry) -> Vec<Key> {
        let mut keys = self.pasts.get(&index).map(|past| past.keys.clone()).unwrap_or_default();
        let own = (index < self.first_brought).then(|| account_key(entry, entry.key()));
        keys.extend(own);
        let mut seen = FxHashSet::default();
        keys.retain(|key| seen.insert(*key));
        keys
    }
}

/// Computing a key for each of a million entries is slow, and within a lone month only an amendment or a notice of
/// reversal can refer to another. A rejected entry changes nothing, so it is no version.
fn may_have_versions(statement: &Statement, has_accounts: bool) -> Vec<usize> {
    let (entries, is_alone) = (&statement.entries, !has_accounts && statement.periods.len() < 2);
    let refers = |entry: &&Entry| entry.amends.is_some() || entry.standing == Standing::Reversal;
    let suppliers: FxHashSet<_> = entries.iter().filter(refers).map(|entry| entry.document.gstin).collect();
    let may_have = |entry: &Entry| {
        entry.standing != Standing::Rejected && (!is_alone || suppliers.contains(&entry.document.gstin))
    };
    (0..entries.len()).filter(|at| may_have(&entries[*at])).collect()
}
