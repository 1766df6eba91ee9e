//! Which label was given for which, as a table.

use maud::{Markup, html};

use super::cases::Column;
use super::table;
use crate::engine::confusion::{ConfusionTable, Given, confusion};
use crate::engine::text::clipped;

/// With more labels than this a square is too wide to read, and nearly empty.
const MOST_IN_A_SQUARE: usize = 16;
const LABEL_CHARS: usize = 60;

pub(super) fn tables(columns: &[Column<'_>]) -> Markup {
    let found: Vec<(&Column, ConfusionTable)> =
        columns.iter().flat_map(|column| confusion(column.rows).into_iter().map(move |it| (column, it))).collect();
    html! {
        @if !found.is_empty() { h2 { "Confusion between labels" } }
        @for (column, counted) in &found {
            details.confusion open[found.len() <= 2] {
                summary { (column.name) @if !counted.place.is_empty() { ", on " (counted.place) } }
                @if counted.labels.len() <= MOST_IN_A_SQUARE { (square(counted)) } @else { (mistakes(counted)) }
            }
        }
    }
}

fn name(given: Given, counted: &ConfusionTable) -> String {
    match given {
        Given::Label(label) => clipped(&counted.labels[label], LABEL_CHARS),
        Given::Other => "(another answer)".into(),
        Given::Error => "(error)".into(),
    }
}

fn square(counted: &ConfusionTable) -> Markup {
    let occurs = |given: &Given| counted.counts.iter().any(|counts| counts.contains_key(given));
    let labels = (0..counted.labels.len()).map(Given::Label);
    let across: Vec<Given> = labels.chain([Given::Other, Given::Error].into_iter().filter(occurs)).collect();
    let names: Vec<String> = across.iter().map(|given| name(*given, counted)).collect();
    let rows = html! {
        @for (expected, counts) in counted.counts.iter().enumerate() {
            tr {
                th scope="row" { (names[expected]) }
                @for given in &across {
                    @match counts.get(given) {
                        Some(count) if *given == Given::Label(expected) => td.good { (count) },
                        Some(count) if *given == Given::Error => td.warn { (count) },
                        Some(count) => td.bad { (count) },
                        None => td.quiet { "0" },
                    }
                }
            }
        }
    };
    table(&["Expected ↓ Given →"].into_iter().chain(names.iter().map(String::as_str)).collect::<Vec<_>>(), &rows)
}

/// Every pair of an expected label and something else that was given, commonest first.
fn mistakes(counted: &ConfusionTable) -> Markup {
    let mut pairs = Vec::new();
    for (expected, counts) in (0..).map(Given::Label).zip(&counted.counts) {
        pairs.extend(
            counts.iter().filter(|(given, _)| **given != expected).map(|(given, count)| (expected, *given, *count)),
        );
    }
    pairs.sort_by_key(|(_, _, count)| std::cmp::Reverse(*count));
    let rows = html! {
        @for (expected, given, count) in &pairs {
            tr { td { (name(*expected, counted)) } td { (name(*given, counted)) } td { (count) } }
        }
    };
    html! { @if pairs.is_empty() { p { "No label was mistaken." } } @else { (table(&["Expected", "Given", "Cases"], &rows)) } }
}
