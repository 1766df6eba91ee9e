//! For developers: the runs that the harness has recorded.

use axum::extract::{Path, State};
use axum::response::Response;
use maud::html;
use serde::Deserialize;
use serde_json::Value;

use super::App;
use super::layout::Tab;
use crate::app::ledger::Ledger;
use crate::app::run_reports::recorded;
use crate::engine::error::Error;
use crate::engine::eval::Score;
use crate::owner::pages::moment;
use crate::report::html::{report, table};
use crate::report::scored;

fn headline(summary: &Value) -> String {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let best = text(&summary["ranking"][0]["variant"]).map(|variant| format!("{variant} is first"));
    let search = summary["spent"].as_u64().map(|calls| match text(&summary["proposal"]["verdict"]) {
        Some(verdict) => format!("{calls} calls; its proposal is {verdict}"),
        None => format!("{calls} calls; no proposal"),
    });
    let score = Score::deserialize(&summary["score"]).ok().map(|score| scored(&score));
    score.or(text(&summary["verdict"])).or(best).or(search).unwrap_or_default()
}

pub(super) async fn list(State(app): State<App>) -> Response {
    app.page(Tab::Runs, async |context| {
        let (kept, mut runs) = (recorded(&context.home)?, Ledger::open(&context.home)?.runs()?);
        runs.retain(|run| kept.iter().any(|(number, _)| *number == run.number));
        let rows = html! { @for run in &runs { tr {
            td { a.tight href={ "/run/" (run.number) } { (run.number) ". " (run.command) } }
            td { (headline(&run.summary)) }
            td { (run.summary["model"]["name"].as_str().unwrap_or("none")) }
            td { (moment(&run.at)) }
        } } };
        let body = html! {
            h1 { "Runs" }
            p.quiet { "For developers: each eval, compare, gate and optimize. " code { "munshi report" } " saves them as one HTML file." }
            @if runs.is_empty() { p { "There is no run yet." } } @else { (table(&["Run", "Result", "Model", "When"], &rows)) }
        };
        Ok(("Runs".into(), body))
    })
    .await
}

pub(super) async fn show(State(app): State<App>, Path(wanted): Path<i64>) -> Response {
    app.page(Tab::Runs, async move |context| {
        let found = recorded(&context.home)?.into_iter().find(|(number, _)| *number == wanted);
        let (_, path) = found.ok_or_else(|| Error::Usage(format!("the report of run {wanted} is not in reports/")))?;
        Ok((format!("Run {wanted}"), html! { h1 { "Run " (wanted) } (report(&path)?) }))
    })
    .await
}
