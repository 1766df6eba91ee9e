//! For developers: the runs that the harness has recorded.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};

use axum::extract::{Path, State};
use axum::response::Response;
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::Value;

use super::App;
use super::layout::{Tab, viewer_page};
use crate::app::ledger::Ledger;
use crate::app::run_reports::recorded;
use crate::engine::error::Error;
use crate::engine::eval::Score;
use crate::engine::text::{listed, short};
use crate::owner::pages::moment;
use crate::report::html::{report, table};
use crate::report::names::{file_name, leaders, short_names};
use crate::report::scored;

/// An eval's report names its variant within this many bytes of its start.
const HEAD_BYTES: u64 = 16 << 10;

fn headline(summary: &Value) -> String {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let best = summary["ranking"].as_array().map(|ranking| leaders(ranking));
    let search = summary["spent"].as_u64().map(|calls| match text(&summary["proposal"]["verdict"]) {
        Some(verdict) => format!("{calls} calls; its proposal is {verdict}"),
        None => format!("{calls} calls; no proposal"),
    });
    let score = Score::deserialize(&summary["score"]).ok().map(|score| scored(&score));
    score.or(text(&summary["verdict"])).or(best).or(search).unwrap_or_default()
}

/// The ledger knows an eval's prompt only by its hash. Its report has the name, but may be too large to parse for a list.
fn variant_named_in(report: &std::path::Path) -> Option<String> {
    let mut head = BufReader::new(std::fs::File::open(report).ok()?.take(HEAD_BYTES)).lines().map_while(Result::ok);
    head.find_map(|line| serde_json::from_str(line.strip_prefix("  \"variant\": ")?.trim_end_matches(',')).ok())
}

/// The distinct texts under `key` in a comparison's ranking.
fn ranked<'a>(summary: &'a Value, key: &str) -> Vec<&'a str> {
    let mut found =
        Vec::from_iter(summary["ranking"].as_array().into_iter().flatten().filter_map(|it| it[key].as_str()));
    found.sort_unstable();
    found.dedup();
    found
}

fn prompts(summary: &Value, report: &std::path::Path) -> Markup {
    let sides = summary["after"]["variant"].as_str().zip(summary["before"]["variant"].as_str());
    let names = match sides {
        Some((after, before)) if after == before => file_name(after).into(),
        Some((after, before)) => short_names(&[after, before]).join(" against "),
        None if summary["ranking"].is_array() => listed(short_names(&ranked(summary, "variant"))),
        None if summary["spent"].is_number() => "SOUL.md".into(),
        None => variant_named_in(report).map(|path| file_name(&path).into()).unwrap_or_default(),
    };
    let hash = summary["prompt_hash"].as_str().or(summary["after"]["prompt_hash"].as_str());
    html! { (names) @if let Some(hash) = hash { " " span.quiet { (short(hash)) } } }
}

fn models(summary: &Value) -> String {
    match ranked(summary, "model").as_slice() {
        [] => summary["model"]["name"].as_str().unwrap_or("none").into(),
        models => listed(models),
    }
}

pub(super) async fn list(State(app): State<App>) -> Response {
    app.page(Tab::Runs, async |context| {
        let (reports, runs) = (HashMap::<_, _>::from_iter(recorded(&context.home)?), Ledger::open(&context.home)?.runs()?);
        let runs: Vec<_> = runs.iter().filter_map(|run| Some((run, reports.get(&run.number)?))).collect();
        let rows = html! { @for (run, report) in &runs { tr {
            td { a.tight href={ "/run/" (run.number) } { (run.number) ". " (run.command) } }
            td { (prompts(&run.summary, report)) }
            td { (headline(&run.summary)) }
            td { (models(&run.summary)) }
            td { (moment(&run.at)) }
        } } };
        let body = html! {
            h1 { "Runs" }
            p.quiet { "For developers: each eval, compare, gate and optimize. " code { "munshi report" } " saves them as one HTML file." }
            @if runs.is_empty() { p { "There is no run yet." } } @else { (table(&["Run", "Prompt", "Result", "Model", "When"], &rows)) }
        };
        Ok(("Runs".into(), body))
    })
    .await
}

pub(super) async fn show(State(app): State<App>, Path(wanted): Path<i64>) -> Response {
    let rendered = app.work(async move |context| {
        let found = recorded(&context.home)?.into_iter().find(|(number, _)| *number == wanted);
        let (_, path) = found.ok_or_else(|| Error::Usage(format!("the report of run {wanted} is not in reports/")))?;
        Ok(report(&path)?)
    });
    match rendered.await {
        Ok(report) => {
            let title = format!("Run {wanted} · {}", report.title);
            viewer_page(&app, &title, &html! { h1 { (title) } (report.body) })
        }
        Err(error) => app.error_page(Tab::Runs, &error),
    }
}
