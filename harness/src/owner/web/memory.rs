//! What Munshi remembers, and how often it has been right.

use axum::Form;
use axum::extract::State;
use axum::response::Response;
use maud::html;
use munshi_agent::internal::memory::{Fact, Remembered};
use munshi_agent::internal::store::{Entry, Search};
use serde::Deserialize;

use super::layout::{Tab, field, hidden};
use super::undo::Undo;
use super::{App, Done};
use crate::engine::error::Error;
use crate::owner::desk;
use crate::owner::pages::{self, moment};
use crate::report::html::table;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Choice {
    Supplier,
    Product,
    Meant,
    Forget,
}

#[derive(Deserialize)]
pub(super) struct Change {
    choice: Choice,
    #[serde(default)]
    text: String,
    value: String,
}

pub(super) async fn show(State(app): State<App>) -> Response {
    app.page(Tab::Memory, async |context| {
        let memory = context.desk()?.store.memory()?;
        let rows = html! { @for fact in memory.settled().into_iter().rev() { tr {
            td { (fact.text) br; span.quiet { (moment(&fact.at)) } }
            td { form method="post" { (hidden("choice", "forget")) (hidden("value", fact.entry)) button.plain { "Take back" } } }
        } } };
        let add = |title: &str, choice: &str, text: &str, value: &str| html! {
            details { summary { (title) }
                form method="post" { (hidden("choice", choice)) (field(text, "text")) (field(value, "value")) button { "Remember it" } }
            }
        };
        let body = html! {
            h1 { "Memory" }
            h2 { "How often Munshi has been right" }
            (pages::calibration(&memory.calibration()).html())
            h2 { "What you have told it" }
            p.quiet { "Munshi does not ask these again. Saying something new about the same thing replaces the old; the audit trail keeps both." }
            (add("Name a supplier", "supplier", "The name in your books", "Its GSTIN"))
            (add("Give a product's code", "product", "The product", "Its HSN code"))
            @if !memory.settled().is_empty() { (table(&["Remembered", "Change"], &rows)) }
        };
        Ok(("Memory".into(), body))
    })
    .await
}

pub(super) async fn change(State(app): State<App>, Form(Change { choice, text, value }): Form<Change>) -> Response {
    app.act_with_undo("/memory", async move |context, person| {
        let desk = context.desk()?;
        let (before, is_a_reading) = (desk.store.memory()?, |it: &&Remembered| matches!(it.fact, Fact::Reading { .. }));
        // A reading of a chat is also in the sales figures, which an undo would not put back.
        let can_be_undone = !before.settled().into_iter().filter(is_a_reading).any(|it| it.entry.to_string() == value);
        match choice {
            Choice::Supplier => desk.resolve_supplier(&text, &value, &person)?,
            Choice::Product => {
                desk::set_code(&context.home, &desk, &context.agent_or_rules().await?, (&text, &value), &person).await?
            }
            Choice::Meant => desk::set_intended_tool(&context.home, &desk, (&[], &text), &value, &person)?,
            Choice::Forget => desk::forget(
                &context.home,
                &desk,
                || context.warehouse(),
                value.parse().map_err(|_| Error::Usage("there is no such entry".into()))?,
                &person,
            )?,
        }
        let latest = desk.store.entries(&Search { kind: Some("memory"), limit: Some(1), ..Search::default() })?.pop();
        let is_new = |entry: &Entry| before.settled().iter().all(|it| it.entry != entry.id);
        Ok(match latest.filter(is_new) {
            Some(Entry { id, text, .. }) => {
                (Done("/memory".into(), text), can_be_undone.then(|| Undo::Entries(vec![id], None)))
            }
            None => (Done("/memory".into(), "That is remembered.".into()), None),
        })
    })
    .await
}
