//! A stored report of any command: scores, the grid of cases by variants, and traces.

use std::collections::HashMap;
use std::path::Path;

use maud::{Markup, html};
use munshi_agent::FileError;
use serde::Deserialize;
use serde_json::Value;

use super::{charts, table};
use crate::engine::error::Error;
use crate::engine::eval::{Outcome, Row, Run};
use crate::engine::gate::{Change, Evidence};
use crate::engine::stored::read_report;
use crate::engine::text::{clipped, gist, in_words, model_name, plain_text, short};
use crate::report::{self, scored};

/// A browser slows to a crawl on more, and the JSON report has them all.
const ROWS_SHOWN: usize = 2000;

pub(crate) fn report(path: &Path) -> Result<Markup, Error> {
    let json: Value = read_report(path)?;
    let rendered = || -> serde_json::Result<Markup> {
        Ok(if json["search"].is_object() {
            let gate = Option::<Evidence>::deserialize(&json["gate"])?;
            html! { (charts::search(&Deserialize::deserialize(&json["search"])?)) @if let Some(gate) = gate { (evidence(&gate)) } }
        } else if json["ranking"].is_array() {
            comparison(&Vec::<Run>::deserialize(&json["runs"])?)
        } else if json["verdict"].is_string() {
            evidence(&Evidence::deserialize(&json)?)
        } else {
            let run = Run::deserialize(&json)?;
            html! { (report::run(&run).html()) (grid(std::slice::from_ref(&run))) }
        })
    };
    let foreign = |error| FileError::new(path, format!("is not a report of eval, compare, gate or optimize ({error})"));
    Ok(rendered().map_err(foreign)?)
}

fn evidence(evidence: &Evidence) -> Markup {
    html! { (report::sides(evidence).html()) (report::verdict(evidence).html()) (changes(evidence)) }
}

/// The cases that were broken and fixed, each with its answer before and after.
pub(crate) fn changes(evidence: &Evidence) -> Markup {
    let lines =
        |value: &Value| in_words(value).lines().take(20).map(|line| clipped(line, 600)).collect::<Vec<_>>().join("\n");
    let shown = |answer: &Value| match ["text", "verdict"].iter().find_map(|field| answer.get(field)).unwrap_or(answer)
    {
        Value::Null => "No answer".into(),
        telling => lines(telling),
    };
    let list = |title: &str, ids: &[String], (before, after): (&str, &str)| {
        let moved: Vec<&Change> = evidence.changes_of(ids).collect();
        html! {
            h2 { (title) " (" (ids.len()) ")" }
            @if moved.len() > ROWS_SHOWN { p.quiet { "These are the first " (ROWS_SHOWN) "." } }
            @if moved.is_empty() { p.quiet { "None." } }
            @for change in moved.iter().take(ROWS_SHOWN) {
                div.card {
                    p.lines { strong { (lines(&change.input)) } " " span.quiet { (change.id) } }
                    div.sides {
                        div class=(before) { p.eyebrow { "Before" } p.lines { (shown(&change.before)) } }
                        div class=(after) { p.eyebrow { "After" } p.lines { (shown(&change.after)) } }
                    }
                }
            }
        }
    };
    html! {
        (list("Cases broken", &evidence.broken, ("right", "wrong")))
        (list("Cases fixed", &evidence.fixed, ("wrong", "right")))
    }
}

fn comparison(runs: &[Run]) -> Markup {
    let mut ranked: Vec<&Run> = runs.iter().collect();
    ranked.sort_by_key(|run| std::cmp::Reverse(run.score.correct));
    let rows = html! {
        @for run in ranked {
            tr { td { (run.variant) } td { (short(&run.prompt_hash)) } td { (scored(&run.score)) } td.figure { (run.score.errors) } }
        }
    };
    html! {
        h2 { "Variants with " (model_name(runs.first().and_then(|run| run.model.as_ref()))) }
        (table(&["Variant", "Prompt", "Correct (95% interval)", "Errors"], &rows))
        (grid(runs))
    }
}

/// A row for each case and a column for each variant. Where they differ comes first, then failures.
fn grid(runs: &[Run]) -> Markup {
    let by_id: Vec<HashMap<&str, &Row>> =
        runs.iter().map(|run| run.rows.iter().map(|row| (row.id.as_str(), row)).collect()).collect();
    let across = |row: &Row| by_id.iter().filter_map(|rows| rows.get(row.id.as_str()).copied()).collect::<Vec<&Row>>();
    let mut cases: Vec<Vec<&Row>> = runs.iter().take(1).flat_map(|run| &run.rows).map(across).collect();
    cases.sort_by_key(|rows| (rows.iter().all(|row| row.outcome == rows[0].outcome), rows[0].outcome == Outcome::Pass));
    let headings: Vec<&str> = ["Case"].into_iter().chain(runs.iter().map(|run| run.variant.as_str())).collect();
    let rows = html! {
        @for rows in cases.iter().take(ROWS_SHOWN) {
            tr {
                th scope="row" { (rows[0].id) " " span.tag { (rows[0].tier) } br; span.quiet { (gist(&rows[0].input)) } }
                @for row in rows { td { (trace(row)) } }
            }
        }
    };
    html! {
        h2 { "Cases" }
        p.quiet { "Open a result to read its trace." @if cases.len() > ROWS_SHOWN { " These are the first " (ROWS_SHOWN) " of " (cases.len()) "." } }
        div.grid { (table(&headings, &rows)) }
    }
}

fn trace(row: &Row) -> Markup {
    let (class, word) = match row.outcome {
        Outcome::Pass => ("tag good", "pass"),
        Outcome::Fail => ("tag bad", "fail"),
        Outcome::Error => ("tag warn", "error"),
    };
    html! {
        details {
            summary { span class=(class) { (word) } }
            @if let Some(reason) = &row.reason { p { strong { (reason) } } }
            pre { "input: " (plain_text(&row.input)) "\n" @for step in &row.trace { (step) "\n" } "answer: " (plain_text(&row.answer)) }
        }
    }
}
