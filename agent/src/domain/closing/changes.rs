//! Says what moved against last month and against her budget.

use std::collections::{BTreeMap, BTreeSet};

use rust_decimal::Decimal;

use crate::domain::gst::{Document, Kind, Period};
use crate::domain::money::Money;
use crate::domain::reconcile::{Row, Treatment};

const MOST_NAMED: usize = 5;

/// Amounts by name: of a supplier, a product, or a whole such as "Sales".
pub(crate) type Amounts = BTreeMap<String, Money>;

/// A document's value before tax, negative for a credit note.
pub(super) fn value_of(document: &Document) -> Money {
    let value = document.taxable.or(document.total.map(|total| total - document.tax.total())).unwrap_or_default();
    if document.kind == Kind::CreditNote { -value } else { value }
}

/// The month's own entries in her books, each once, with its supplier's name.
pub(super) fn entries_of<'a>(rows: &'a [Row], month: Period) -> Vec<(&'a str, &'a Document)> {
    let mut seen = BTreeSet::new();
    let own = rows.iter().filter(|row| row.treatment != Treatment::EnteredTwice && seen.insert(row.books_id));
    own.filter_map(|row| Some((row.supplier.as_str(), row.books.filter(|it| it.date.map(Period::of) == Some(month))?)))
        .collect()
}

pub(crate) fn purchases_by_supplier(rows: &[Row], month: Period) -> Amounts {
    let mut amounts = Amounts::new();
    entries_of(rows, month)
        .into_iter()
        .for_each(|(name, document)| *amounts.entry(name.into()).or_default() += value_of(document));
    amounts
}

fn compared(now: Money, then: Money) -> String {
    let (change, way) = ((now - then).abs(), if now > then { "above" } else { "below" });
    match change.decimal().checked_div(then.decimal().abs()) {
        _ if change.is_zero() => "the same as".into(),
        Some(share) => format!("{} ({}%) {way}", change.rupees(), (share * Decimal::ONE_HUNDRED).round()),
        None => format!("{} {way}", change.rupees()),
    }
}

fn amount_for(amounts: &Amounts, name: &str) -> Option<Money> {
    amounts.iter().filter(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, amount)| *amount).reduce(|a, b| a + b)
}

/// `kinds` pairs this month's amounts with last month's, where those are known. Of each kind, the largest moves are told.
pub(crate) fn changes(kinds: &[(&Amounts, Option<&Amounts>)], budget: &Amounts) -> Vec<String> {
    let mut sentences = Vec::new();
    for (now, then) in kinds.iter().filter_map(|(now, then)| Some((*now, (*then)?))) {
        let names = now.keys().chain(then.keys().filter(|name| amount_for(now, name).is_none()));
        let mut moves: Vec<_> =
            names.map(|name| (name, [now, then].map(|it| amount_for(it, name).unwrap_or_default()))).collect();
        moves.retain(|(_, [now, then])| now != then);
        moves.sort_by_key(|(_, [now, then])| -(*now - *then).abs());
        let told = |(name, [now, then]): &(&String, [Money; 2])| {
            format!("{name}: {}, which is {} last month's {}.", now.rupees(), compared(*now, *then), then.rupees())
        };
        sentences.extend(moves.iter().take(MOST_NAMED).map(told));
    }
    if kinds.iter().all(|(_, then)| then.is_none()) {
        sentences.push("There are no figures for last month to compare with.".into());
    }
    for (name, planned) in budget {
        sentences.push(match kinds.iter().find_map(|(now, _)| amount_for(now, name)) {
            Some(spent) => format!(
                "{name}: {}, which is {} the budget of {}.",
                spent.rupees(),
                compared(spent, *planned),
                planned.rupees()
            ),
            None => format!("{name} has a budget of {}, and nothing under that name this month.", planned.rupees()),
        });
    }
    sentences
}
