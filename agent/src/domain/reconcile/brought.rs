//! Brings the purchases of earlier months forward. Where this month's books list one again, perhaps corrected, theirs is
//! the one that counts.

use rustc_hash::{FxHashMap, FxHashSet};

use super::versions::Versions;
use super::{EarlierClaims, Side};
use crate::domain::gst::{Document, Entry, Heads, Key, Kind, Period, Purchase, financial_year};
use crate::domain::money::Money;

/// A purchase from an earlier month.
pub(super) struct EarlierPurchase {
    pub(super) purchase: Purchase,
    since: Period,
    /// The entries that it is matched with. There are none if it was left open.
    entries: Vec<usize>,
}

/// Purchases are referred to by their position in the books.
#[derive(Default)]
pub(super) struct Brought {
    /// The purchases from here on are not the month's own.
    pub(super) first: usize,
    since: Vec<Period>,
    /// The pairs of earlier claims, each as a purchase and an entry.
    pub(super) pairs: Vec<(usize, usize)>,
    /// The month's own purchases that earlier books had too.
    pub(super) listed_again: FxHashSet<usize>,
    /// Earlier months of whose purchases these books list most again, as a register for the year so far does.
    covered: Vec<Period>,
}

pub(super) fn earlier_purchases(earlier: &EarlierClaims, versions: &Versions, now: Period) -> Vec<EarlierPurchase> {
    let mut accounts =
        Vec::from_iter(versions.pasts.iter().filter_map(|(at, past)| Some((*at, past.account.as_ref()?))));
    accounts.sort_by_key(|(_, account)| account.id);
    let (mut all, mut shared) = (Vec::<EarlierPurchase>::new(), FxHashMap::<Key, usize>::default());
    for (entry, paired) in accounts.into_iter().filter_map(|(at, account)| Some((at, account.paired.as_ref()?))) {
        let place =
            if paired.is_shared { *shared.entry(paired.purchase.key()).or_insert(all.len()) } else { all.len() };
        if place == all.len() {
            let since = paired.purchase.document.date.map_or(now, Period::of);
            all.push(EarlierPurchase { purchase: paired.purchase.clone(), since, entries: Vec::new() });
        }
        all[place].entries.push(entry);
    }
    let open = earlier.carried.iter().filter(|it| it.side == Side::Books);
    all.extend(open.map(|it| EarlierPurchase { purchase: it.purchase(), since: it.since, entries: Vec::new() }));
    all
}

impl Brought {
    /// Appends to `purchases` those of `earlier` that it does not list again.
    pub(super) fn add_to(purchases: &mut Vec<Purchase>, earlier: Vec<EarlierPurchase>, entries: &[Entry]) -> Self {
        let mut brought = Self { first: purchases.len(), ..Self::default() };
        if earlier.is_empty() {
            return brought;
        }
        let portal_tax = |it: &EarlierPurchase| it.entries.iter().map(|at| entries[*at].document.tax).sum::<Heads>();
        let mut by_number: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (at, purchase) in purchases.iter().enumerate() {
            by_number.entry(&purchase.document.number).or_default().push(at);
        }
        let mut places: Vec<Option<usize>> = vec![None; earlier.len()];
        let mut find = |places: &mut [Option<usize>], is_it: &dyn Fn(&EarlierPurchase, &Document) -> bool| {
            for (old, place) in earlier.iter().zip(places).filter(|(_, place)| place.is_none()) {
                let mut namesakes = by_number.get(&old.purchase.document.number).into_iter().flatten().copied();
                *place = namesakes.find(|at| is_it(old, &purchases[*at].document) && brought.listed_again.insert(*at));
            }
        };
        // Unchanged entries go first, so that a corrected one cannot take the place of its neighbour.
        find(&mut places, &|old, new| old.purchase.document == *new);
        let mut unchanged: FxHashMap<Period, i64> = FxHashMap::default();
        for (old, place) in earlier.iter().zip(&places) {
            *unchanged.entry(old.since).or_default() += if place.is_some() { 1 } else { -1 };
        }
        find(&mut places, &|old, new| old.is_corrected_by(new, portal_tax(old)));
        brought.covered = unchanged.into_iter().filter(|(_, lead)| *lead >= 0).map(|(period, _)| period).collect();

        for (old, place) in earlier.into_iter().zip(places) {
            let at = place.unwrap_or(purchases.len());
            brought.pairs.extend(old.entries.iter().map(|entry| (at, *entry)));
            match place {
                Some(at) if old.is_adjusted_by(&purchases[at].document, portal_tax(&old)) => {
                    let Document { tax, taxable, total, .. } = &mut purchases[at].document;
                    (*tax, *taxable, *total) = (*tax + old.purchase.document.tax, None, None);
                }
                Some(_) => {}
                None => {
                    purchases.push(old.purchase);
                    brought.since.push(old.since);
                }
            }
        }
        brought
    }

    /// For a purchase that was brought forward, the month that it comes from.
    pub(super) fn since(&self, purchase: usize) -> Option<Period> {
        self.since.get(purchase.checked_sub(self.first)?).copied()
    }

    /// Returns true for an earlier purchase that these books leave out, though they cover its month.
    pub(super) fn is_dropped(&self, purchase: usize) -> bool {
        self.since(purchase).is_some_and(|since| self.covered.contains(&since))
    }
}

impl EarlierPurchase {
    /// Decides whether `new`, which has the same number, is this entry again.
    fn is_corrected_by(&self, new: &Document, portal_tax: Heads) -> bool {
        let old = &self.purchase.document;
        let supplier = old.gstin.is_some() && old.gstin == new.gstin || old.name.is_some() && old.name == new.name;
        let (tax, date) = (old.tax.total() == new.tax.total(), old.date == new.date);
        let year = old.date.map(financial_year) == new.date.map(financial_year);
        if (old.kind == Kind::CreditNote) != (new.kind == Kind::CreditNote) {
            false
        } else if old.number.is_none() {
            supplier && tax && date
        } else if self.entries.is_empty() {
            supplier && (year || date) || tax && date
        } else {
            // Mistaking another bill for this one would move credit that is already claimed, so more must agree.
            supplier && (date || year && (tax || new.tax == portal_tax))
        }
    }

    /// Returns true if `new` holds only a difference: a transfer between heads, or the rest of a bill that was booked short.
    fn is_adjusted_by(&self, new: &Document, portal_tax: Heads) -> bool {
        let old = &self.purchase.document;
        let is_the_rest = !old.tax.is_zero() && !new.tax.is_zero() && old.tax + new.tax == portal_tax;
        old != new && (is_the_rest || new.tax.each().iter().any(|head| *head < Money::ZERO))
    }
}
