//! Brings the purchases of earlier months forward. Where this month's books list one again, perhaps corrected, theirs is
//! the one that counts.

use rustc_hash::{FxHashMap, FxHashSet};

use super::versions::Versions;
use super::{EarlierClaims, Side};
use crate::domain::gst::{Books, Document, Entry, Heads, Key, Kind, Period, Purchase, financial_year};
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
    /// Appends to the books those of `earlier` that they neither list again nor cancel.
    pub(super) fn add_to(books: &mut Books, earlier: Vec<EarlierPurchase>, entries: &[Entry]) -> Self {
        let portal_tax = |it: &EarlierPurchase| it.entries.iter().map(|at| entries[*at].document.tax).sum::<Heads>();
        let Books { purchases, cancelled, .. } = books;
        join_instalments(purchases, earlier.iter().map(|old| (old, portal_tax(old))));
        let mut brought = Self { first: purchases.len(), ..Self::default() };
        if earlier.is_empty() {
            return brought;
        }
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
            let is_it = |gone: &Document| {
                gone.number == old.purchase.document.number && old.is_corrected_by(gone, portal_tax(&old))
            };
            if place.is_none() && cancelled.iter().any(is_it) {
                continue;
            }
            brought.pairs.extend(old.entries.iter().map(|entry| (place.unwrap_or(purchases.len()), *entry)));
            match place {
                Some(at) => old.complete(&mut purchases[at], portal_tax(&old)),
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

/// A register for the year so far has both a bill that was booked short and the later rows that topped it up. They become
/// one purchase, as long as together they stay within the portal's figure.
fn join_instalments<'a>(purchases: &mut Vec<Purchase>, earlier: impl Iterator<Item = (&'a EarlierPurchase, Heads)>) {
    let matched: FxHashMap<_, _> = earlier
        .filter(|(old, _)| !old.entries.is_empty())
        .filter_map(|(old, portal_tax)| Some((old.purchase.document.stable_key()?, portal_tax)))
        .collect();
    let mut rows: FxHashMap<Key, Vec<usize>> = FxHashMap::default();
    for (at, purchase) in purchases.iter().enumerate().filter(|_| !matched.is_empty()) {
        let key = purchase.document.stable_key().filter(|key| matched.contains_key(key));
        key.into_iter().for_each(|key| rows.entry(key).or_default().push(at));
    }
    let mut joined = FxHashSet::default();
    for (key, mut rows) in rows.into_iter().filter(|(_, rows)| rows.len() > 1) {
        rows.sort_by_key(|at| purchases[*at].document.date);
        let tax: Heads = rows.iter().map(|at| purchases[*at].document.tax).sum();
        let blocked: Heads = rows.iter().map(|at| purchases[*at].blocked_part()).sum();
        if tax.at_most(matched[&key]) == tax {
            let first = &mut purchases[rows[0]];
            first.document = Document { tax, taxable: None, total: None, ..first.document.clone() };
            first.blocked = (!blocked.is_zero()).then(|| Box::new(blocked));
            joined.extend(rows[1..].iter().copied());
        }
    }
    let mut positions = 0..;
    purchases.retain(|_| positions.next().is_some_and(|at| !joined.contains(&at)));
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
            supplier && (date || year && (tax || new.tax == portal_tax || self.is_adjusted_by(new, portal_tax)))
        }
    }

    /// Returns true if `new` holds only a difference: a transfer between heads, or a later top-up of a bill that was booked
    /// short.
    fn is_adjusted_by(&self, new: &Document, portal_tax: Heads) -> bool {
        let (old, sum) = (&self.purchase.document, self.purchase.document.tax + new.tax);
        let is_a_top_up = new.date > old.date && new.tax != old.tax && sum.at_most(portal_tax) == sum;
        old != new && (is_a_top_up || new.tax.each().iter().any(|head| *head < Money::ZERO))
    }

    /// Adds to the entry that replaces this one whatever it does not say itself.
    fn complete(&self, new: &mut Purchase, portal_tax: Heads) {
        let old = &self.purchase;
        if self.is_adjusted_by(&new.document, portal_tax) {
            new.document = Document {
                tax: old.document.tax + new.document.tax,
                taxable: None,
                total: None,
                ..old.document.clone()
            };
        }
        new.balance = new.balance.take().or_else(|| old.balance.clone());
        new.reverse_charge = new.reverse_charge.or(old.reverse_charge);
        // An export without the column for eligibility lifts no block.
        if old.has_eligibility && !new.has_eligibility && new.blocked.is_none() {
            let blocked =
                if old.is_wholly_blocked() { new.document.tax } else { old.blocked_part().at_most(new.document.tax) };
            (new.blocked, new.has_eligibility) = (old.blocked.is_some().then(|| Box::new(blocked)), true);
        }
    }
}
