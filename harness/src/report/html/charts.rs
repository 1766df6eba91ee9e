//! A search as two pictures: its score against the calls spent, and which attempt came from which.

use maud::{Markup, html};

use crate::engine::search_record::{Attempt, AttemptOutcome, SearchRecord};
use crate::report::worded;

const WIDTH: f64 = 720.0;
const HEIGHT: f64 = 300.0;
/// The room under the axis for the dropped attempts, which have no score on val to be drawn at.
const STRIP: f64 = 40.0;
const MARGIN: f64 = 48.0;
const ROW: usize = 30;
const INDENT: usize = 26;

pub(super) fn search(record: &SearchRecord) -> Markup {
    html! {
        h2 { "Search" }
        p { "It made " (record.attempts.len()) " attempts in " (record.spent) " calls. The seed has "
            (record.seed_val_correct) " of " (record.plan.val_cases) " val cases right. Val only picks the finalist; the gate alone can prove it." }
        h3 { "Score on val" }
        div.scroll tabindex="0" { (curve(record)) }
        h3 { "Lineage" }
        div.scroll tabindex="0" { (lineage(record)) }
    }
}

fn kept(attempt: &Attempt) -> Option<(usize, usize)> {
    if let AttemptOutcome::Pooled { candidate, val_correct } = attempt.fate {
        Some((candidate, val_correct))
    } else {
        None
    }
}

fn curve(record: &SearchRecord) -> Markup {
    let (calls, cases) = (record.spent.max(1), record.plan.val_cases.max(1));
    let x = |spent: u64| (MARGIN + (WIDTH - 1.5 * MARGIN) * spent as f64 / calls as f64).round();
    let y = |correct: usize| {
        (HEIGHT - STRIP - MARGIN - (HEIGHT - STRIP - 1.5 * MARGIN) * correct as f64 / cases as f64).round()
    };
    let (mut best, mut path) = (record.seed_val_correct, format!("M{} {}", x(0), y(record.seed_val_correct)));
    for (attempt, (_, correct)) in record.attempts.iter().filter_map(|attempt| Some((attempt, kept(attempt)?))) {
        best = best.max(correct);
        path += &format!("H{}V{}", x(attempt.spent), y(best));
    }
    let label = format!("The best score goes from {} to {best} of {cases} in {calls} calls", record.seed_val_correct);
    html! {
        svg role="img" aria-label=(label) width=(WIDTH) height=(HEIGHT) {
            @for correct in [0, cases / 2, cases] {
                path.rule d={ "M" (x(0)) " " (y(correct)) "H" (x(calls)) } {}
                text x=(x(0) - 8.0) y=(y(correct) + 4.0) text-anchor="end" { (correct) }
            }
            @for spent in [0, calls / 2, calls] { text x=(x(spent)) y=(y(0) + 20.0) text-anchor="middle" { (spent) } }
            text x=(WIDTH / 2.0) y=(y(0) + 38.0) text-anchor="middle" { "model calls" }
            @if record.attempts.iter().any(|attempt| kept(attempt).is_none()) {
                text x=(x(0)) y=(HEIGHT - 6.0) { "Grey dots are attempts that were dropped, and so have no score." }
            }
            path.best d={ (path) "H" (x(calls)) } {}
            @for attempt in &record.attempts {
                @let (class, height) = kept(attempt).map_or(("dropped", HEIGHT - 30.0), |(_, correct)| ("kept", y(correct)));
                circle class=(class) cx=(x(attempt.spent)) cy=(height) r="5" { title { (attempt) } }
            }
        }
    }
}

/// An attempt a row, indented under the candidate that it was made from.
fn lineage(record: &SearchRecord) -> Markup {
    // The depth and row of each candidate, by its number.
    let (mut places, mut drawn) = (vec![(0, 0)], Vec::new());
    for (attempt, row) in record.attempts.iter().zip(1..) {
        let parents: Vec<(usize, usize)> =
            attempt.parents.iter().filter_map(|parent| places.get(*parent).copied()).collect();
        let place = (parents.iter().map(|(depth, _)| depth + 1).max().unwrap_or(1), row);
        places.extend(kept(attempt).map(|_| place));
        drawn.push((attempt, place, parents));
    }
    let at = |(depth, row): (usize, usize)| (12 + depth * INDENT, 16 + row * ROW);
    let width = 640 + INDENT * drawn.iter().map(|(_, (depth, _), _)| *depth).max().unwrap_or(0);
    html! {
        svg role="img" aria-label="Each attempt, under the candidate that it was made from" width=(width) height=((drawn.len() + 1) * ROW + 4) {
            @for (_, place, parents) in &drawn {
                @for parent in parents { path.edge d={ "M" (at(*parent).0) " " (at(*parent).1) "V" (at(*place).1) "H" (at(*place).0) } {} }
            }
            circle.kept cx="12" cy="16" r="7" {}
            text x="28" y="21" { "the seed, with " (record.seed_val_correct) " right on val" }
            @for (attempt, place, _) in &drawn {
                @let ((x, y), is_kept) = (at(*place), kept(attempt).is_some());
                circle class=(if is_kept { "kept" } else { "dropped" }) cx=(x) cy=(y) r=(if is_kept { 7 } else { 5 }) {}
                text x=(x + 16) y=(y + 5) { (place.1) ". " (worded(&attempt.edit)) ": " (attempt.outcome()) }
            }
        }
    }
}
