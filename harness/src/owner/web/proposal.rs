//! A proposed change to SOUL.md, and the history of changes.

use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;
use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{Tab, field, hidden};
use super::{App, Done};
use crate::app::proposals::{self, Approval, History, Status, StoredProposal};
use crate::engine::error::Error;
use crate::engine::gate::Verdict;
use crate::owner::pages::moment;
use crate::report::html::{changes, table};
use crate::report::{self, in_a_sentence};

#[derive(Deserialize)]
pub(super) struct Chosen {
    approve: bool,
    #[serde(default)]
    reason: String,
}

#[derive(Deserialize)]
pub(super) struct Undo {
    /// So that a double click does not undo two changes.
    version: i64,
}

fn diff(text: &str) -> Markup {
    html! {
        pre.card { @for line in text.lines().skip(2) {
            @match line.chars().next() {
                Some('+') => ins { (line) },
                Some('-') => del { (line) },
                Some('@') => span.same.quiet { "…" },
                _ => span.same { (line) },
            }
        } }
    }
}

fn decision(stored: &StoredProposal) -> Markup {
    let verdict = stored.proposal.evidence.verdict;
    html! {
        div.card {
            @if verdict.may_be_approved() {
                form method="post" {
                    (hidden("approve", true))
                    @if verdict != Verdict::Better { (field("The gain is not proven. Why do you want it all the same?", "reason")) }
                    button .primary[verdict == Verdict::Better] { "Approve this change" }
                    p.quiet { "You can roll it back at any time, under Changes." }
                }
            }
            details { summary { "Reject it" }
                form method="post" { (hidden("approve", false)) (field("Why? The next search will take it into account.", "reason")) button { "Reject this change" } }
            }
        }
    }
}

pub(super) async fn show(State(app): State<App>, Path(id): Path<String>) -> Response {
    app.page(Tab::Changes, async move |context| {
        let stored = proposals::find(&History::open(&context.home)?.ledger, &id)?;
        let proposal = &stored.proposal;
        let body = html! {
            h1 { "A change to Munshi's instructions" }
            p.lead { (in_a_sentence(proposal)) }
            @if stored.status == Status::Pending { (decision(&stored)) } @else {
                p.note.warn { "It was " (stored.status) " by " (stored.decided_by.as_deref().unwrap_or("someone")) ". " (stored.reason.as_deref().unwrap_or("")) }
            }
            h2 { "What changes" }
            (diff(&proposal.diff))
            (changes(&proposal.evidence))
            details { summary { "The evidence, for a developer" }
                ul { @for line in &proposal.diagnosis { li { (line) } } }
                (report::sides(&proposal.evidence).append(report::verdict(&proposal.evidence)).html())
            }
        };
        Ok((format!("Change {id}"), body))
    })
    .await
}

pub(super) async fn decide(State(app): State<App>, Path(id): Path<String>, Form(form): Form<Chosen>) -> Response {
    app.act(&format!("/proposal/{id}"), async move |context, person| {
        let (history, reason) = (History::open(&context.home)?, Some(form.reason.trim()).filter(|it| !it.is_empty()));
        let said = match (form.approve, reason) {
            (true, reason) => {
                let approval = Approval {
                    id: &id,
                    person: &person,
                    reason,
                    accept_unproven: true,
                    reach: &|url| context.endpoint(url),
                };
                let unchecked = proposals::approve(&history, &approval).await?.map(
                    |_| " The model was not running, so Munshi could not check that it is the one that was tested.",
                );
                format!("Approved. Munshi now follows the new instructions.{}", unchecked.unwrap_or(""))
            }
            (false, Some(reason)) => {
                proposals::reject(&history, &id, &person, reason).map(|()| "Rejected. Nothing has changed.")?.into()
            }
            (false, None) => return Err(Error::Usage("please give a reason, for the record".into())),
        };
        Ok(Done("/proposals".into(), said))
    })
    .await
}

pub(super) async fn history(State(app): State<App>) -> Response {
    app.page(Tab::Changes, async |context| {
        let history = History::open(&context.home)?;
        let (versions, standing, proposals) = (history.versions()?, history.standing()?, proposals::all(&history.ledger)?);
        let link = |id: &str| html! { a.tight href={ "/proposal/" (id) } { (id) } };
        let changed = html! { @for version in versions.iter().rev() { tr {
            td { (moment(&version.at)) } td { (version.by) }
            td { (if version.rollback { "Rolled back " } else { "Approved " }) (link(&version.proposal)) }
        } } };
        let proposed = html! { @for stored in proposals.iter().rev() { tr {
            td { (link(&stored.proposal.id)) } td { (in_a_sentence(&stored.proposal)) } td { span.tag { (stored.status) } }
        } } };
        let body = html! {
            h1 { "Changes to Munshi's instructions" }
            @if proposals.is_empty() { p.lead { "No change has been proposed yet." } }
            @if let Some(version) = standing {
                form.card method="post" {
                    p { "In force: " (link(&version.proposal)) ", approved by " (version.by) " on " (moment(&version.at)) "." }
                    (hidden("version", version.number)) button { "Roll this change back" }
                }
            }
            @if !versions.is_empty() { h2 { "History" } (table(&["When", "Who", "What"], &changed)) }
            @if !proposals.is_empty() { h2 { "Proposals" } (table(&["Proposal", "In short", "Standing"], &proposed)) }
        };
        Ok(("Changes".into(), body))
    })
    .await
}

pub(super) async fn roll_back(State(app): State<App>, Form(undo): Form<Undo>) -> Response {
    app.act("/proposals", async move |context, person| {
        let history = History::open(&context.home)?;
        if history.standing()?.is_none_or(|version| version.number != undo.version) {
            return Err(Error::Refused("that change is no longer the one in force".into()));
        }
        history.roll_back(&person)?;
        Ok(Done("/proposals".into(), "Rolled back. Munshi's instructions are as they were before.".into()))
    })
    .await
}
