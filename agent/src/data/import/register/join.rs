//! Joins the rows of each document, wherever they stand in the file.

use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use crate::domain::gst::{Document, Heads, Kind, Purchase};
use crate::domain::money::Money;

pub(super) fn purchases(mut rows: Vec<Purchase>) -> Vec<Purchase> {
    fn identity(row: &Purchase) -> impl std::hash::Hash + Eq {
        let Document { gstin, name, kind, number, date, .. } = &row.document;
        // Rows with no number are separate bills, unless one is a continuation of the other.
        (
            *gstin,
            name.as_deref().filter(|_| gstin.is_none()),
            *kind,
            number.as_deref(),
            *date,
            number.is_none().then_some(row.origin),
        )
    }
    let mut order: Vec<(u64, u32)> =
        rows.par_iter().enumerate().map(|(index, row)| (FxBuildHasher.hash_one(identity(row)), index as u32)).collect();
    order.par_sort_unstable();
    let mut joined = vec![false; rows.len()];
    for group in order.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
        let first = group[0].1 as usize;
        let members: Vec<usize> = group
            .iter()
            .map(|(_, index)| *index as usize)
            .filter(|index| identity(&rows[*index]) == identity(&rows[first]))
            .collect();
        rows[first] = join(&members.iter().map(|index| &rows[*index]).collect::<Vec<_>>());
        members[1..].iter().for_each(|index| joined[*index] = true);
    }
    let mut joined = joined.into_iter();
    rows.retain(|_| joined.next() == Some(false));
    for Purchase { document, blocked, .. } in rows.iter_mut().filter(|row| row.document.tax.total() < Money::ZERO) {
        (document.kind, document.tax) = (Kind::CreditNote, -document.tax);
        (document.total, document.taxable) = (document.total.map(Money::abs), document.taxable.map(Money::abs));
        blocked.iter_mut().for_each(|blocked| **blocked = -**blocked);
    }
    rows
}

/// Some programs repeat the bill's total on each of its rows, and others give each row's own.
fn join(rows: &[&Purchase]) -> Purchase {
    let sum = |amount: fn(&Document) -> Option<Money>| {
        rows.iter().filter_map(|row| amount(&row.document)).reduce(|a, b| a + b)
    };
    let (tax, taxable, added) = (
        rows.iter().map(|row| row.document.tax).sum::<Heads>(),
        sum(|document| document.taxable),
        sum(|document| document.total),
    );
    let repeated = rows[0].document.total.filter(|total| rows.iter().all(|row| row.document.total == Some(*total)));
    let total = match (repeated, taxable) {
        (Some(repeated), Some(taxable)) => {
            [Some(repeated), added].into_iter().flatten().min_by_key(|total| (*total - taxable - tax.total()).abs())
        }
        _ => repeated.or(added),
    };
    Purchase {
        document: Document { total, taxable, tax, ..rows[0].document.clone() },
        blocked: rows.iter().filter_map(|row| row.blocked.as_deref().copied()).reduce(|a, b| a + b).map(Box::new),
        reverse_charge: rows.iter().filter_map(|row| row.reverse_charge).max(),
        ..rows[0].clone()
    }
}
