//! The audit trail: read, search, export, check and back up.

use axum::Form;
use axum::extract::{Query, State};
use axum::response::Response;
use maud::html;
use munshi_agent::internal::store::Search;
use serde::Deserialize;

use super::layout::{Tab, hidden};
use super::{App, Done};
use crate::engine::error::Error;
use crate::owner::desk;
use crate::owner::pages::{self, moment};
use crate::report::html::table;

const ENTRIES_SHOWN: u32 = 100;

#[derive(Deserialize)]
pub(super) struct SearchQuery {
    #[serde(default)]
    words: String,
    before: Option<i64>,
}

#[derive(Deserialize)]
pub(super) struct CheckForm {
    #[serde(default)]
    back_up: bool,
}

pub(super) async fn show(State(app): State<App>, Query(SearchQuery { words, before }): Query<SearchQuery>) -> Response {
    app.page(Tab::Audit, async move |context| {
        let entries = context.desk()?.store.entries(&Search { words: &words, before, limit: Some(ENTRIES_SHOWN), kind: None })?;
        let rows = html! { @for entry in &entries { tr {
            td.quiet { (entry.id) }
            td { span.lines { (entry.text) } br;
                span.quiet { (moment(&entry.at)) " · " (entry.kind) @if let Some(earlier) = entry.corrects { " · follows entry " (earlier) } } }
        } } };
        let body = html! {
            h1 { "Audit trail" }
            p.quiet { "All that Munshi has done and you have decided, newest first. Nothing here can be changed or removed." }
            form.row role="search" {
                input type="search" name="words" value=(words) aria-label="Words to look for" placeholder="A supplier, a month, a name";
                button.primary { "Search" } button formaction="/audit.csv" { "Save as CSV" }
            }
            form.row method="post" { button { "Check the records" } button name="back_up" value="true" { "Make a backup" } }
            @if entries.is_empty() { p { "There is no such entry." } } @else { (table(&["No.", "What happened"], &rows)) }
            @if let Some(last) = entries.last().filter(|_| entries.len() == ENTRIES_SHOWN as usize) {
                form { (hidden("words", &words)) (hidden("before", last.id)) button { "Older entries" } }
            }
        };
        Ok(("Audit trail".into(), body))
    })
    .await
}

pub(super) async fn export(State(app): State<App>, Query(SearchQuery { words, .. }): Query<SearchQuery>) -> Response {
    app.download(Tab::Audit, async move |context| {
        let (mut entries, mut bytes) =
            (context.desk()?.store.entries(&Search { words: &words, ..Search::default() })?, Vec::new());
        entries.reverse();
        pages::audit_csv(&mut bytes, &entries).map_err(Error::writing("audit.csv".as_ref()))?;
        Ok(("audit.csv".into(), bytes))
    })
    .await
}

pub(super) async fn check(State(app): State<App>, Form(CheckForm { back_up }): Form<CheckForm>) -> Response {
    let checked = app.work(async move |context| {
        let (found, _) = desk::verify(&context.home, None)?;
        if !found.problems.is_empty() {
            return Err(Error::Store(format!(
                "the records do not hold; restore a backup. {}",
                found.problems.join(" ")
            )));
        }
        let mut said = "The records are whole, and every claim adds up.".to_owned();
        if back_up {
            let folder = context.home.next_backup();
            desk::back_up(&context.home, &folder)?;
            said += &format!(
                " A copy is in {}; keep it on another disk.",
                std::path::absolute(&folder).unwrap_or(folder).display()
            );
        }
        Ok(Done("/audit".into(), said))
    });
    app.conclude("/audit", checked.await)
}
