//! Pairs a month's purchases with the portal's entries: first as the owner has ruled, then as earlier claims had them,
//! and then by the matcher.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{EarlierClaims, Reconciliation};
use crate::domain::gst::{Document, Heads, Key, Source, Standing};
use crate::domain::matching::{Assessment, Certainty, Doubt, Pair, Signal, bills_covered, pair_up_except};
use crate::domain::memory::{Fact, Memory};

/// Purchases and entries are referred to by their positions.
#[derive(Default)]
pub(super) struct Pairs {
    /// For each entry, the purchase that it is paired with, if any.
    partners: Vec<Option<(u32, Certainty)>>,
    /// For each purchase, the first entry that it is paired with, if any.
    first_entries: Vec<Option<u32>>,
    /// Every entry of each purchase that covers several.
    shared: FxHashMap<usize, Vec<usize>>,
    /// For each entry that the owner paired, the keys of her ruling.
    pub(super) rulings: FxHashMap<usize, (Key, Key)>,
    /// Purchases of earlier months whose place another entry in the books has taken.
    pub(super) superseded: FxHashSet<usize>,
}

impl Pairs {
    pub(super) fn none(purchases: usize, entries: usize) -> Self {
        Self { partners: vec![None; entries], first_entries: vec![None; purchases], ..Self::default() }
    }

    pub(super) fn partner(&self, entry: usize) -> Option<(usize, Certainty)> {
        self.partners[entry].map(|(purchase, certainty)| (purchase as usize, certainty))
    }

    /// The purchase that an entry is matched with. A pair in review is not a match.
    pub(super) fn matched(&self, entry: usize) -> Option<usize> {
        self.partner(entry).filter(|(_, certainty)| certainty.is_match()).map(|(purchase, _)| purchase)
    }

    pub(super) fn is_taken(&self, purchase: usize) -> bool {
        self.first_entries[purchase].is_some()
    }

    pub(super) fn is_shared(&self, purchase: usize) -> bool {
        self.shared.contains_key(&purchase)
    }

    pub(super) fn entries_of(&self, purchase: usize) -> impl Iterator<Item = usize> {
        let shared = self.shared.get(&purchase);
        let only = self.first_entries[purchase].filter(|_| shared.is_none()).map(|entry| entry as usize);
        shared.into_iter().flatten().copied().chain(only)
    }

    fn join(&mut self, purchase: usize, entry: usize, certainty: Certainty) {
        self.partners[entry] = Some((purchase as u32, certainty));
        match self.first_entries[purchase] {
            Some(first) => self.shared.entry(purchase).or_insert_with(|| vec![first as usize]).push(entry),
            None => self.first_entries[purchase] = Some(entry as u32),
        }
    }
}

impl Reconciliation {
    pub(super) fn pair(&mut self, memory: &Memory, earlier: &EarlierClaims) {
        self.pair_as_ruled();
        self.pair_as_before(memory);
        for Pair { books, portal, certainty } in self.by_the_matcher(self.free_purchases(), self.free_entries()) {
            self.pairs.join(books, portal, certainty);
        }
        self.recognise_respelt_purchases();
        self.offer_rows_of_several_bills();
        self.send_doubtful_to_review(memory, earlier);
    }

    /// The part of a purchase's tax that the entries paired with it do not account for.
    pub(super) fn room_in(&self, purchase: usize) -> Heads {
        let taken = self.pairs.entries_of(purchase).map(|entry| self.statement.entries[entry].document.tax).sum();
        self.books.purchases[purchase].document.tax - taken
    }

    pub(super) fn has_room_for(&self, purchase: usize, tax: Heads) -> bool {
        tax.total() <= self.room_in(purchase).total() + self.thresholds.tax_tolerance()
    }

    fn can_take(&self, purchase: usize, entry: usize) -> bool {
        !self.pairs.is_taken(purchase) || self.has_room_for(purchase, self.statement.entries[entry].document.tax)
    }

    fn free_purchases(&self) -> Vec<usize> {
        let is_free = |at: &usize| !self.pairs.is_taken(*at) && !self.pairs.superseded.contains(at);
        (0..self.books.purchases.len()).filter(is_free).collect()
    }

    /// A notice of reversal is about an earlier claim, so nothing in the books answers to it.
    fn free_entries(&self) -> Vec<usize> {
        let is_free = |at: &usize| {
            self.pairs.partners[*at].is_none()
                && self.statement.entries[*at].standing != Standing::Reversal
                && self.versions.is_current(*at)
        };
        (0..self.statement.entries.len()).filter(is_free).collect()
    }

    /// If two rulings want the same document, the later one wins.
    fn pair_as_ruled(&mut self) {
        let before: FxHashSet<(usize, usize)> = self.brought.pairs.iter().copied().collect();
        for ruling in std::mem::take(&mut self.rulings.same) {
            let free = || ruling.entries.iter().copied().filter(|entry| self.pairs.partners[*entry].is_none());
            let pairs = ruling.purchases.iter().flat_map(|purchase| free().map(|entry| (*purchase, entry)));
            let best = pairs.filter(|(purchase, entry)| self.can_take(*purchase, *entry)).min_by_key(|pair| {
                let (ours, theirs) = (&self.books.purchases[pair.0].document, &self.statement.entries[pair.1]);
                (!before.contains(pair), self.pairs.is_taken(pair.0), theirs.standing, theirs.document.tax != ours.tax)
            });
            if let Some((purchase, entry)) = best {
                self.pairs.join(purchase, entry, Certainty::Confirmed);
                self.pairs.rulings.insert(entry, ruling.keys);
            }
        }
    }

    /// A pair of an earlier claim stands whatever its amounts have become, unless she has since undone it.
    fn pair_as_before(&mut self, memory: &Memory) {
        for (purchase, entry) in self.brought.pairs.clone() {
            let Some(paired) = self.versions.account(entry).and_then(|it| it.paired.as_ref()) else { continue };
            let still_holds =
                |(books, portal)| matches!(memory.on_pair(books, portal), Some(Fact::Pair { same: true, .. }));
            let is_rewritten = |other: usize| {
                other != purchase && self.have_one_number(other, entry) && self.have_one_number(purchase, entry)
            };
            if purchase >= self.brought.first && self.pairs.matched(entry).is_some_and(is_rewritten) {
                self.pairs.superseded.insert(purchase);
            } else if self.pairs.partners[entry].is_none()
                && paired.ruling.is_none_or(still_holds)
                && !self.rulings.different.contains(&(purchase, entry))
                && (paired.is_shared || self.can_take(purchase, entry))
            {
                self.pairs.rulings.extend(paired.ruling.map(|keys| (entry, keys)));
                self.pairs.join(purchase, entry, Certainty::Earlier);
            }
        }
    }

    /// Both lists must be in order.
    fn by_the_matcher(&self, purchases: Vec<usize>, entries: Vec<usize>) -> Vec<Pair> {
        let ours: Vec<&Document> = purchases.iter().map(|at| &self.books.purchases[*at].document).collect();
        let theirs: Vec<&Document> = entries.iter().map(|at| &self.statement.entries[*at].document).collect();
        let among = |(books, entry): &(usize, usize)| {
            purchases.binary_search(books).ok().zip(entries.binary_search(entry).ok())
        };
        let ruled_out = self.rulings.different.iter().filter_map(among).collect();
        let mut pairs = pair_up_except(&ours, &theirs, &self.thresholds, &ruled_out);
        pairs.iter_mut().for_each(|pair| (pair.books, pair.portal) = (purchases[pair.books], entries[pair.portal]));
        pairs
    }

    /// A purchase that has found no partner, and whose number is that of a settled document, is that document's entry again.
    /// If more than its spelling has changed, she is asked.
    fn recognise_respelt_purchases(&mut self) {
        let is_settled = |(purchase, entry): &&(usize, usize)| {
            *purchase >= self.brought.first
                && self.pairs.matched(*entry) == Some(*purchase)
                && !self.pairs.is_shared(*purchase)
        };
        let mut settled: Vec<usize> = self.brought.pairs.iter().filter(is_settled).map(|(_, entry)| *entry).collect();
        if settled.is_empty() {
            return;
        }
        settled.sort_unstable();
        let own = self.free_purchases().into_iter().filter(|at| *at < self.brought.first).collect();
        for Pair { books, portal, certainty } in self.by_the_matcher(own, settled) {
            let Some(old) = self.pairs.matched(portal).filter(|_| self.have_one_number(books, portal)) else {
                continue;
            };
            self.pairs.first_entries[old] = None;
            self.pairs.superseded.insert(old);
            self.pairs.rulings.remove(&portal);
            let is_clear = certainty == Certainty::Automatic;
            self.pairs.join(
                books,
                portal,
                if is_clear { Certainty::Earlier } else { Certainty::Questioned(Doubt::Rewritten) },
            );
        }
    }

    fn have_one_number(&self, purchase: usize, entry: usize) -> bool {
        let (ours, theirs) = (&self.books.purchases[purchase].document, &self.statement.entries[entry].document);
        Assessment::of(ours, theirs, &self.thresholds).number == Signal::Agrees
    }

    fn offer_rows_of_several_bills(&mut self) {
        let has_room = |at: &usize| {
            let is_full = self.pairs.first_entries[*at].is_some_and(|entry| {
                self.pairs.partner(entry as usize).is_some_and(|(_, certainty)| certainty == Certainty::Automatic)
            });
            !is_full
                && !self.pairs.superseded.contains(at)
                && self.room_in(*at).total() > self.thresholds.tax_tolerance()
        };
        let row = |at: usize| (at, &self.books.purchases[at].document, self.room_in(at));
        let rows = (0..self.books.purchases.len()).filter(has_room).map(row).collect();
        let is_available = |at: &usize| self.statement.entries[*at].standing == Standing::Available;
        let bills = self.free_entries().into_iter().filter(is_available);
        let bills = bills.map(|at| (at, &self.statement.entries[at].document)).collect();
        for (purchase, entry) in bills_covered(rows, bills, &self.thresholds, &self.rulings.different) {
            self.pairs.join(purchase, entry, Certainty::Ambiguous);
        }
    }

    /// Maps each of the month's purchases that has the number, date and tax of a settled one to that purchase. Their
    /// suppliers differ, or one would have replaced the other.
    pub(super) fn moved_to_another_supplier(&self) -> FxHashMap<usize, usize> {
        let identity = |at: usize| {
            let document = &self.books.purchases[at].document;
            Some((document.number.as_ref()?, document.date, document.signed_tax().total()))
        };
        let is_settled =
            |(at, entry): &&(usize, usize)| *at >= self.brought.first && self.pairs.matched(*entry) == Some(*at);
        let settled = self.brought.pairs.iter().filter(is_settled);
        let settled: FxHashMap<_, usize> = settled.filter_map(|(at, _)| Some((identity(*at)?, *at))).collect();
        let own = (0..self.brought.first).filter(|at| !settled.is_empty() && !self.brought.listed_again.contains(at));
        own.filter_map(|at| Some((at, *settled.get(&identity(at)?)?))).collect()
    }

    /// Sends to review the automatic matches that something outside the two documents gives a reason to doubt.
    fn send_doubtful_to_review(&mut self, memory: &Memory, earlier: &EarlierClaims) {
        let calibration = memory.calibration();
        let distrusts = calibration.levels.iter().any(|tally| tally.level.is_automatic() && tally.unreliable);
        let settled = earlier.accounts.values().filter(|account| account.paired.is_some());
        let twins: FxHashSet<Key> =
            settled.map(|it| it.entry.document.twin_key()).chain(earlier.hashed.twins()).collect();
        let moved = self.moved_to_another_supplier();
        for index in 0..self.pairs.partners.len() {
            let Some((books, Certainty::Automatic)) = self.pairs.partner(index) else { continue };
            let (ours, entry) = (&self.books.purchases[books], &self.statement.entries[index]);
            let doubt = if self.brought.is_dropped(books) {
                Doubt::Withdrawn
            } else if moved.contains_key(&books) {
                Doubt::OtherSupplier
            } else if ours.reverse_charge.is_some_and(|marked| marked != (entry.source == Source::ReverseCharge))
                && entry.source != Source::Import
            {
                Doubt::ReverseCharge
            } else if !twins.is_empty()
                // An entry with a past stood beside its twin on an earlier statement, so it is a separate bill.
                && !self.versions.pasts.contains_key(&index)
                && twins.contains(&entry.document.twin_key())
            {
                Doubt::Repeated
            } else if distrusts
                && calibration.is_unreliable(Assessment::of(&ours.document, &entry.document, &self.thresholds).level())
            {
                Doubt::Unreliable
            } else {
                continue;
            };
            self.pairs.partners[index] = Some((books as u32, Certainty::Questioned(doubt)));
        }
    }
}
