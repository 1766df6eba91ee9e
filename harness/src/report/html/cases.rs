//! The grid of cases by variants. The page carries every trial as JSON, of which `viewer.js` draws a page at a time.

use std::collections::HashMap;

use maud::{Markup, PreEscaped, html};
use munshi_agent::Step;
use serde::Serialize;
use serde_json::Value;

use crate::engine::eval::{Outcome, Row};
use crate::engine::other_trial::OtherTrial;
use crate::engine::text::plain_text;
use crate::report::visible::visible;

/// One variant's trials. Columns need not have the same cases.
pub(super) struct Column<'a> {
    pub(super) name: String,
    pub(super) rows: &'a [Row],
    pub(super) repeats: u32,
}

#[derive(Serialize)]
struct Grid {
    columns: Vec<String>,
    cases: Vec<GridCase>,
}

#[derive(Serialize)]
struct GridCase {
    id: String,
    input: String,
    expect: String,
    task: Option<String>,
    tier: String,
    split: String,
    /// Names with their values. A name may come several times.
    tags: Vec<[String; 2]>,
    /// One for each column, with `None` where it did not run the case.
    cells: Vec<Option<Cell>>,
}

#[derive(Serialize)]
struct Cell {
    outcome: Outcome,
    answer: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    trace: Vec<String>,
    /// Its time, tokens and repeats, in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    facts: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    checks: Vec<(bool, String)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    repeats: Vec<Cell>,
}

/// Hidden characters are spelled out here, because once they are escapes in JSON the page cannot see them.
fn shown(text: &str) -> String {
    visible(&text.replace("\r\n", "\n"))
}

fn shown_value(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Array(_) | Value::Object(_) => shown(&format!("{value:#}")),
        _ => shown(&plain_text(value)),
    }
}

impl GridCase {
    fn of(row: &Row, columns: usize) -> Self {
        let tags = row.tags.iter().flat_map(|(name, values)| values.iter().map(|value| [shown(name), shown(value)]));
        Self {
            id: shown(&row.id),
            input: shown_value(&row.input),
            expect: shown_value(&row.expect),
            task: row.task.as_deref().map(shown),
            tier: row.tier.to_string(),
            split: row.split.to_string(),
            tags: tags.collect(),
            cells: (0..columns).map(|_| None).collect(),
        }
    }
}

impl Cell {
    fn new(outcome: Outcome, answer: &Value, reason: Option<&str>, trace: &[Step]) -> Self {
        Self {
            outcome,
            answer: shown_value(answer),
            reason: reason.map(shown),
            trace: trace.iter().map(|step| shown(&step.to_string())).collect(),
            facts: Vec::new(),
            checks: Vec::new(),
            repeats: Vec::new(),
        }
    }

    fn of_row(row: &Row, repeats: u32) -> Self {
        let in_reply = || row.reply_tokens.map(|count| format!(" ({count} in the reply)")).unwrap_or_default();
        let facts = [
            row.seconds.map(
                |seconds| if seconds < 1.0 { format!("{:.0} ms", seconds * 1e3) } else { format!("{seconds:.1} s") },
            ),
            row.tokens.map(|tokens| format!("{tokens} tokens{}", in_reply())),
            (repeats > 1).then(|| format!("{} of {repeats} repeats passed", row.passes)),
            (row.passes == 0 && row.credit > 0.0).then(|| format!("{:.0}% credit", row.credit * 100.0)),
        ];
        let checks = row.checks.iter().map(|check| {
            let reason = check.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            (check.pass, shown(&format!("{}{reason}", check.name)))
        });
        Self {
            facts: facts.into_iter().flatten().collect(),
            checks: checks.collect(),
            repeats: row.other_trials.iter().map(Self::of_repeat).collect(),
            ..Self::new(row.outcome, &row.answer, row.reason.as_deref(), &row.trace)
        }
    }

    fn of_repeat(trial: &OtherTrial) -> Self {
        let outcome = trial.passed.map_or(Outcome::Error, |passed| if passed { Outcome::Pass } else { Outcome::Fail });
        Self::new(outcome, &trial.answer, trial.reason.as_deref(), &trial.trace)
    }
}

pub(super) fn grid(heading: &str, columns: &[Column<'_>]) -> Markup {
    let (mut cases, mut places) = (Vec::new(), HashMap::new());
    for (at, column) in columns.iter().enumerate() {
        for row in column.rows {
            let place = *places.entry(&row.id).or_insert_with(|| {
                cases.push(GridCase::of(row, columns.len()));
                cases.len() - 1
            });
            cases[place].cells[at] = Some(Cell::of_row(row, column.repeats));
        }
    }
    let grid = Grid { columns: columns.iter().map(|column| shown(&column.name)).collect(), cases };
    // maud would escape the quotation marks too, which mean nothing between tags and would double the page's size.
    let json = serde_json::to_string(&grid).unwrap_or_default();
    let escaped = json.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    html! {
        h2 { (heading) }
        div.viewer { div.data hidden { (PreEscaped(escaped)) } }
        noscript { p.note.warn { "The cases need JavaScript. The JSON report has them too." } }
    }
}
