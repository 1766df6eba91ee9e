//! Finds, among a month's documents, those that the owner has ruled on.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::versions::Versions;
use crate::domain::gst::{Entry, Key, Period, Purchase};
use crate::domain::memory::{Fact, Memory};

/// A pair that she has called the same. Several purchases, or entries, can have one key.
pub(super) struct Confirmed {
    pub(super) keys: (Key, Key),
    pub(super) purchases: Vec<usize>,
    pub(super) entries: Vec<usize>,
}

/// The owner's rulings, as positions in the books' purchases and the statement's entries.
#[derive(Default)]
pub(super) struct Rulings {
    /// The newest comes first.
    pub(super) same: Vec<Confirmed>,
    pub(super) different: FxHashSet<(usize, usize)>,
    /// Each comes with the number of the ruling's entry in the audit log.
    pub(super) blocked_entries: FxHashMap<usize, i64>,
    pub(super) blocked_purchases: FxHashMap<usize, i64>,
    pub(super) held: FxHashSet<usize>,
    pub(super) paid: FxHashSet<usize>,
}

impl Rulings {
    pub(super) fn find(
        (entries, versions): (&[Entry], &Versions),
        purchases: &[Purchase],
        period: Period,
        memory: &Memory,
    ) -> Self {
        let mut rulings = Self::default();
        if memory.facts().next().is_none() {
            return rulings;
        }
        let keys_of = |at| if versions.is_current(at) { versions.keys(at, &entries[at]) } else { Vec::new() };
        let on_portal = Positions::of((0..entries.len()).into_par_iter().map(keys_of).collect());
        let keys_of = |it: &Purchase| [it.key()].into_iter().chain(it.document.stable_key()).collect();
        let in_books = Positions::of(purchases.par_iter().map(keys_of).collect());
        for remembered in memory.settled().into_iter().rev() {
            match &remembered.fact {
                Fact::Pair { books, portal, same: true, .. } => rulings.same.push(Confirmed {
                    keys: (*books, *portal),
                    purchases: in_books.at(books).collect(),
                    entries: on_portal.at(portal).collect(),
                }),
                Fact::Pair { books, portal, same: false, .. } => {
                    let pairs = in_books.at(books).flat_map(|books| on_portal.at(portal).map(move |at| (books, at)));
                    rulings.different.extend(pairs);
                }
                Fact::Blocked { document, also } => {
                    for key in also.iter().chain([document]) {
                        on_portal
                            .at(key)
                            .for_each(|at| _ = rulings.blocked_entries.entry(at).or_insert(remembered.entry));
                        in_books
                            .at(key)
                            .for_each(|at| _ = rulings.blocked_purchases.entry(at).or_insert(remembered.entry));
                    }
                }
                Fact::Paid { document } => rulings.paid.extend(on_portal.at(document)),
                Fact::Held { document, period: held } if *held == period => rulings.held.extend(on_portal.at(document)),
                _ => {}
            }
        }
        rulings
    }
}

struct Positions(FxHashMap<Key, smallvec::SmallVec<[usize; 1]>>);

impl Positions {
    fn of(keys: Vec<Vec<Key>>) -> Self {
        let mut positions = Self(FxHashMap::default());
        for (at, keys) in keys.into_iter().enumerate() {
            keys.into_iter().for_each(|key| positions.0.entry(key).or_default().push(at));
        }
        positions
    }

    fn at(&self, key: &Key) -> impl Iterator<Item = usize> + use<'_> {
        self.0.get(key).into_iter().flatten().copied()
    }
}
