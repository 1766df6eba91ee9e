//! The button with which she takes back what she has just done.

use axum::Form;
use axum::extract::State;
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::internal::desk::Desk;
use munshi_agent::internal::store::{EntryKind, Search};
use serde::Deserialize;

use super::layout::hidden;
use super::{App, Done};
use crate::engine::error::Error;
use crate::owner::desk;

pub(super) enum Undo {
    /// Puts memory back as it was before these entries of the audit log, and then shows this month, or else Memory.
    Entries(Vec<i64>, Option<String>),
    /// Undoes the decision on the month with this id.
    Decision(String),
    /// Takes back her decisions on the bills with these ids.
    Bills(Vec<String>),
    /// Makes the letter with this id a draft again.
    Letter(String),
}

impl Undo {
    /// Undoes the latest change to her memory.
    pub(super) fn of_latest(desk: &Desk, month: Option<&str>) -> Result<Option<Self>, Error> {
        let kind = EntryKind::Memory.name();
        let latest = desk.store.entries(&Search { kind: Some(&kind), limit: Some(1), ..Search::default() })?;
        Ok(latest.first().map(|entry| Self::Entries(vec![entry.id], month.map(Into::into))))
    }

    pub(super) fn form(&self) -> Markup {
        html! { @match self {
            Self::Entries(entries, month) => form method="post" action="/undo" {
                (hidden("entries", Vec::from_iter(entries.iter().map(i64::to_string)).join(" ")))
                @if let Some(id) = month { (hidden("month", id)) }
                button.plain { "Undo" }
            },
            Self::Bills(ids) => form method="post" action="/bills/reopen" { (hidden("ids", ids.join(" "))) button.plain { "Undo" } },
            Self::Letter(id) => form method="post" action={ "/letter/" (id) } { (hidden("choice", "reopen")) button.plain { "Undo" } },
            Self::Decision(id) => form method="post" action={ "/month/" (id) } {
                (hidden("choice", "undo")) button.plain { "Undo" }
            },
        } }
    }
}

#[derive(Deserialize)]
pub(super) struct UndoForm {
    entries: String,
    month: Option<String>,
}

pub(super) async fn undo(State(app): State<App>, Form(UndoForm { entries, month }): Form<UndoForm>) -> Response {
    let back = month.map_or("/memory".into(), |id| format!("/month/{id}"));
    app.act(&back.clone(), async move |context, person| {
        let entries: Vec<i64> = entries.split_whitespace().filter_map(|entry| entry.parse().ok()).collect();
        let is_undone = desk::undo(&context.home, &context.desk()?, &entries, &person)?;
        let said =
            if is_undone { "Undone. It is as it was before." } else { "That was already undone, or changed since." };
        Ok(Done(back, said.into()))
    })
    .await
}
