//! Finds, among a month's documents, those that the owner has ruled on or already claimed.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{EarlierClaims, Treatment};
use crate::domain::gst::{Books, Entry, Key, Kind, Period, Purchase, Statement};
use crate::domain::memory::{Fact, Memory};

/// The owner's rulings and earlier claims, as positions in the books' purchases and the statement's entries.
#[derive(Default)]
pub(super) struct Rulings {
    pub(super) same: Vec<(usize, usize)>,
    pub(super) different: Vec<(usize, usize)>,
    /// Entries whose treatment is settled, whatever they pair with.
    pub(super) entries: FxHashMap<usize, Treatment>,
    /// Entries that an earlier claim has settled.
    pub(super) repeats: FxHashSet<usize>,
    pub(super) claimed_books: FxHashSet<usize>,
    /// Earlier months whose purchases these books list again, as a register for the year so far does.
    pub(super) relisted: Vec<Period>,
}

impl Rulings {
    pub(super) fn find(
        statement: &Statement,
        books: &mut Books,
        (own_purchases, period): (usize, Period),
        memory: &Memory,
        earlier: &EarlierClaims,
    ) -> Self {
        let mut rulings = Self::default();
        if memory.facts().next().is_none() && earlier.periods.is_empty() {
            return rulings;
        }
        let entries = positions(statement.entries.par_iter().map(Entry::key).collect());
        let purchases = positions(books.purchases.par_iter().map(Purchase::key).collect());
        for (claim, keys) in &earlier.booked {
            let before = rulings.claimed_books.len();
            for key in keys {
                let unspent = at(&purchases, key).find(|at| *at < own_purchases && !rulings.claimed_books.contains(at));
                rulings.claimed_books.extend(unspent);
            }
            rulings.relisted.extend((2 * (rulings.claimed_books.len() - before) > keys.len()).then_some(claim));
        }
        let lasting = positions(
            books.purchases.par_iter().map(|it| it.document.stable_key().unwrap_or_else(|| it.key())).collect(),
        );
        let (mut books_taken, mut entries_taken) = (rulings.claimed_books.clone(), FxHashSet::default());
        // Facts are applied newest first, so that if two rulings pair the same document, the later one wins.
        for fact in memory.facts().rev() {
            match fact {
                Fact::Pair { books, portal, same: true, .. } => {
                    let free = at(&purchases, books).find(|at| !books_taken.contains(at));
                    // An amendment comes after its original, and is the one that is matched.
                    if let Some((books, entry)) = free.zip(at(&entries, portal).next_back())
                        && entries_taken.insert(entry)
                    {
                        books_taken.insert(books);
                        rulings.same.push((books, entry));
                        let twins = at(&entries, portal).filter(|twin| *twin != entry);
                        rulings.entries.extend(twins.map(|twin| (twin, Treatment::AlreadyClaimed)));
                    }
                }
                Fact::Pair { books, portal, same: false, .. } => {
                    let pairs = at(&purchases, books).flat_map(|books| at(&entries, portal).map(move |at| (books, at)));
                    rulings.different.extend(pairs);
                }
                Fact::Blocked { document, also } => {
                    let keys = || also.iter().chain([document]);
                    keys()
                        .flat_map(|key| at(&entries, key))
                        .for_each(|at| _ = rulings.entries.entry(at).or_insert(Treatment::Blocked));
                    for at in keys().flat_map(|key| at(&purchases, key).chain(at(&lasting, key))) {
                        books.purchases[at].blocked = Some(Box::new(books.purchases[at].document.tax));
                    }
                }
                Fact::Held { document, period: held } if *held == period => {
                    let bills =
                        at(&entries, document).filter(|at| statement.entries[*at].document.kind != Kind::CreditNote);
                    bills.for_each(|at| _ = rulings.entries.entry(at).or_insert(Treatment::Held));
                }
                _ => {}
            }
        }
        for (at, entry) in statement.entries.iter().enumerate().filter(|_| !earlier.settled.is_empty()) {
            let Some(history) = earlier.history_of(entry) else {
                continue;
            };
            rulings.repeats.insert(at);
            rulings.entries.entry(at).or_insert(if history.is_blocked {
                Treatment::Blocked
            } else {
                Treatment::AlreadyClaimed
            });
        }
        rulings
    }
}

type Positions = FxHashMap<Key, smallvec::SmallVec<[usize; 1]>>;

fn positions(keys: Vec<Key>) -> Positions {
    let mut positions = Positions::default();
    keys.into_iter().enumerate().for_each(|(at, key)| positions.entry(key).or_default().push(at));
    positions
}

fn at<'a>(positions: &'a Positions, key: &Key) -> impl DoubleEndedIterator<Item = usize> + use<'a> {
    positions.get(key).into_iter().flatten().copied()
}
