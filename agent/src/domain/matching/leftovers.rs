//! Explains what pairing one to one leaves over: a row of the books that covers several bills, and a bill that was
//! entered twice.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::signals::number_of;
use super::{Assessment, Name, Signal, Thresholds};
use crate::domain::gst::{Document, Gstin, Heads};
use crate::domain::money::Money;

/// Among more bills than this, some would add up to a row by chance.
const MOST_CANDIDATES: usize = 10;
/// The most bills that are put together on their amounts alone.
const MOST_ADDED: usize = 3;
/// Past this many unpaired bills of one supplier, looking through them for each row would take too long.
const MOST_SEARCHED: usize = 200;
/// The most entries of one supplier and serial that a possible second entry is compared with.
const MOST_COMPARED: usize = 8;

/// A document with the position by which the caller knows it.
type Placed<'a> = (usize, &'a Document);

fn digit_runs(document: &Document) -> impl Iterator<Item = &str> {
    let runs = document.number.as_deref().unwrap_or("").split(|c: char| !c.is_ascii_digit());
    runs.map(|run| run.trim_start_matches('0')).filter(|run| !run.is_empty())
}

/// The counter in a document's number.
fn serial(document: &Document) -> Option<&str> {
    number_of(document)?.serial()
}

/// Finds unpaired `bills` that together make up what is left of a row's tax. Each row comes with that amount. Returns
/// pairs of a row and a bill, by their positions.
pub(crate) fn bills_covered(
    mut rows: Vec<(usize, &Document, Heads)>,
    mut bills: Vec<Placed>,
    thresholds: &Thresholds,
    ruled_out: &FxHashSet<(usize, usize)>,
) -> Vec<(usize, usize)> {
    rayon::join(|| rows.sort_unstable_by_key(|row| row.1), || bills.sort_unstable_by_key(|bill| bill.1));
    let by_supplier: FxHashMap<Option<Gstin>, &[Placed]> =
        bills.chunk_by(|a, b| a.1.gstin == b.1.gstin).map(|own| (own[0].1.gstin, own)).collect();
    let named = by_supplier.values().filter(|_| rows.first().is_some_and(|row| row.1.gstin.is_none()));
    let by_name: FxHashMap<Name, &[Placed]> =
        named.filter_map(|own| Some((Name::new(own[0].1.name.as_deref()?), *own))).collect();

    let (mut pairs, mut taken) = (Vec::new(), FxHashSet::default());
    for (at, row, left) in rows {
        let own = match row.gstin {
            Some(_) => by_supplier.get(&row.gstin),
            None => row.name.as_deref().and_then(|name| by_name.get(&Name::new(name))),
        };
        let is_near = |bill: &Document| {
            let days = row.date.zip(bill.date).map(|(a, b)| a.duration_since(b).as_hours().unsigned_abs() / 24);
            days.is_none_or(|days| days <= thresholds.date_days.into())
        };
        let may_be_covered = |(other, bill): &Placed| {
            bill.kind == row.kind && !bill.tax.is_zero() && !taken.contains(other) && !ruled_out.contains(&(at, *other))
        };
        let own = own.filter(|own| own.len() <= MOST_SEARCHED).map_or(&[][..], |own| own);
        let candidates: Vec<Placed> = own.iter().copied().filter(may_be_covered).collect();
        let fewest = if left == row.tax { 2 } else { 1 };
        let tolerance = thresholds.tax_tolerance();
        let is_listed = |bill: &Placed| serial(bill.1).is_some_and(|it| digit_runs(row).any(|own| own == it));
        let listed: Vec<Placed> = candidates.iter().copied().filter(is_listed).collect();
        let near: Vec<Placed> = candidates.into_iter().filter(|bill| is_near(bill.1)).collect();
        let found =
            if listed.len() >= fewest && listed.iter().map(|bill| bill.1.tax).sum::<Heads>().within(&left, tolerance) {
                Some(listed.iter().map(|bill| bill.0).collect())
            } else if near.len() <= MOST_CANDIDATES {
                (fewest..=MOST_ADDED).find_map(|count| adding_up_to(left, count, &near, tolerance))
            } else {
                None
            };
        for bill in found.into_iter().flatten() {
            taken.insert(bill);
            pairs.push((at, bill));
        }
    }
    pairs
}

/// Finds `count` of `bills` whose tax adds up to `tax`.
fn adding_up_to(tax: Heads, count: usize, bills: &[Placed], tolerance: Money) -> Option<Vec<usize>> {
    if count == 0 {
        return tax.within(&Heads::default(), tolerance).then(Vec::new);
    }
    let fitting = bills.iter().enumerate().filter(|(_, bill)| bill.1.tax.total() <= tax.total() + tolerance);
    fitting.into_iter().find_map(|(place, (at, bill))| {
        let rest = adding_up_to(tax - bill.tax, count - 1, &bills[place + 1..], tolerance)?;
        Some([vec![*at], rest].concat())
    })
}

/// Maps each of the `unpaired` entries that repeats another of `books` to that other. Of two that are both unpaired, the
/// later is the repeat.
pub(crate) fn entered_twice(
    books: &[&Document],
    unpaired: &[usize],
    thresholds: &Thresholds,
) -> FxHashMap<usize, usize> {
    fn identity(document: &Document) -> Option<(Option<Gstin>, Option<&str>, &str)> {
        Some((document.gstin, document.name.as_deref().filter(|_| document.gstin.is_none()), serial(document)?))
    }
    // Parsing every number would be slow, so only entries with about the tax of an unpaired one are looked at.
    let tens = |document: &Document| (document.gstin, document.tax.total().paise() / 1000);
    let near = unpaired
        .iter()
        .map(|at| tens(books[*at]))
        .flat_map(|(gstin, tens)| [-1, 0, 1].map(|step| (gstin, tens + step)));
    let near: FxHashSet<_> = near.collect();
    let is_unpaired: FxHashSet<usize> = unpaired.iter().copied().collect();
    let mut alike: FxHashMap<_, Vec<usize>> =
        unpaired.iter().filter_map(|at| Some((identity(books[*at])?, Vec::new()))).collect();
    let has_a_like =
        |at: &usize| near.contains(&tens(books[*at])) && identity(books[*at]).is_some_and(|it| alike.contains_key(&it));
    for at in (0..books.len()).into_par_iter().filter(has_a_like).collect::<Vec<_>>() {
        let others = identity(books[at]).and_then(|it| alike.get_mut(&it));
        others.into_iter().filter(|others| others.len() < MOST_COMPARED).for_each(|others| others.push(at));
    }
    let repeated = |at: &usize| {
        let others = alike.get(&identity(books[*at])?)?.iter().copied();
        let mut firsts = others.filter(|other| other < at || !is_unpaired.contains(other));
        Some((*at, firsts.find(|other| is_one_bill(books[*at], books[*other], thresholds))?))
    };
    unpaired.iter().filter_map(repeated).collect()
}

fn is_one_bill(one: &Document, other: &Document, thresholds: &Thresholds) -> bool {
    let pair = Assessment::of(one, other, thresholds);
    one.kind == other.kind
        && [pair.number, pair.amount] == [Signal::Agrees; 2]
        && (pair.is_same_year || pair.date == Signal::Agrees)
}
