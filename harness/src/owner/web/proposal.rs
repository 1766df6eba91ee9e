//! A proposed change to SOUL.md, and the history of changes.

use std::sync::atomic::Ordering;

use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;
use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{Notice, Tab, field, hidden, sentence};
use super::{App, Done, locked};
use crate::app::context::Context;
use crate::app::proposals::{self, Approval, Freshness, History, Stale, Status, StoredProposal};
use crate::engine::error::Error;
use crate::engine::gate::Verdict;
use crate::engine::proposal::Proposal;
use crate::owner::pages::moment;
use crate::report::html::{changes, diff, table};
use crate::report::{self, in_a_sentence, what_it_changes};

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

fn approve_form(verdict: Verdict) -> Markup {
    html! {
        form method="post" {
            (hidden("approve", true))
            @if verdict != Verdict::Better { (field("The gain is not proven. Why do you want it all the same?", "reason")) }
            button .primary[verdict == Verdict::Better] { "Approve this change" }
            p.quiet { "You can roll it back at any time, under Changes." }
        }
    }
}

fn gate_again_form(context: &Context, proposal: &Proposal, is_gating: bool) -> Markup {
    html! {
        @if is_gating {
            p { "Munshi is testing a change now. Leave it open; it will tell you the result." }
        } @else if proposals::can_be_gated_again(proposal) {
            form method="post" action={ "/proposal/" (proposal.id) "/gate" } {
                button.primary { "Test it again" }
                p.quiet { "That can take an hour. You can go on working meanwhile." }
            }
        } @else {
            p { "Its test runs another program, so ask whoever proposed it to test it again, with this command:" }
            pre { (proposals::command_to_gate_again(context, proposal)) }
        }
    }
}

/// What it changes and how sure we are. Evidence that is out of date proves nothing, so it is left out.
fn in_short(proposal: &Proposal, stale: Option<&Stale>) -> String {
    match stale {
        Some(stale) => format!("{}. Its test is out of date: {}.", what_it_changes(proposal), stale.for_the_owner()),
        None => in_a_sentence(proposal),
    }
}

pub(super) async fn show(State(app): State<App>, Path(id): Path<String>) -> Response {
    let is_gating = app.is_gating.load(Ordering::SeqCst);
    app.page(Tab::Changes, async move |context| {
        let history = History::open(&context.home)?;
        let stored = proposals::find(&history.ledger, &id)?;
        let (stale, decisions) = (Freshness::new(context).of(&stored).await?, history.decisions(&stored)?);
        let (proposal, evidence) = (&stored.proposal, &stored.proposal.evidence);
        let needs_a_test = stale.is_some() || evidence.verdict == Verdict::Inconclusive || evidence.tested_no_prompt();
        let body = html! {
            h1 { "A change to Munshi's instructions" }
            p.lead { (in_short(proposal, stale.as_ref())) }
            @if stale.is_none() { @for warning in report::warnings_for_the_owner(evidence) { p.note.warn { (warning) } } }
            @for decision in &decisions { p.note.warn { (decision) } }
            @if stored.status == Status::Pending {
                div.card {
                    @if needs_a_test { (gate_again_form(context, proposal, is_gating)) }
                    @if stored.waits_for_approval() && stale.is_none() { (approve_form(evidence.verdict)) }
                    details { summary { "Reject it" }
                        form method="post" { (hidden("approve", false)) (field("Why? The next search will take it into account.", "reason")) button { "Reject this change" } }
                    }
                }
            }
            h2 { "What changes" }
            @if let Some(examples) = &proposal.examples {
                @if !examples.instructions_diff.is_empty() { (diff(&examples.instructions_diff)) }
                (report::changed_examples(examples).html())
            } @else { (diff(&proposal.diff)) }
            @if stale.is_none() && !evidence.tested_no_prompt() { (changes(evidence)) }
            details { summary { @if stale.is_some() { "The old evidence" } @else { "The evidence" } ", for a developer" }
                ul { @for line in &proposal.diagnosis { li { (line) } } }
                (report::sides(evidence).append(report::verdict(evidence)).html())
            }
        };
        Ok((format!("Change {id}"), body))
    })
    .await
}

/// Refuses in her words what `approve` would refuse in a developer's.
async fn check_approvable(context: &Context, stored: &StoredProposal, reason: Option<&str>) -> Result<(), Error> {
    if let Some(stale) = Freshness::new(context).of(stored).await? {
        Err(Error::Refused(format!("{}, so it must be tested again", stale.for_the_owner())))
    } else if stored.waits_for_approval() && stored.proposal.evidence.verdict != Verdict::Better && reason.is_none() {
        Err(Error::Refused("the gain is unproven, so please say why you want the change all the same".into()))
    } else {
        Ok(())
    }
}

pub(super) async fn decide(State(app): State<App>, Path(id): Path<String>, Form(form): Form<Chosen>) -> Response {
    app.act(&format!("/proposal/{id}"), async move |context, person| {
        let (history, reason) = (History::open(&context.home)?, Some(form.reason.trim()).filter(|it| !it.is_empty()));
        let said = match (form.approve, reason) {
            (true, reason) => {
                check_approvable(context, &proposals::find(&history.ledger, &id)?, reason).await?;
                let approval = Approval { id: &id, person: &person, reason, accept_unproven: true };
                let unchecked = proposals::approve(context, &history, &approval).await?.map(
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

/// A gate takes too long to wait for, so its result comes as a notice on whichever page she opens next.
pub(super) async fn gate_again(State(app): State<App>, Path(id): Path<String>) -> Response {
    // This comes first, so that it cannot replace the notice of a gate that ends at once.
    let response = app.conclude("/", Ok(Done(format!("/proposal/{id}"), String::new())));
    let site = app.clone();
    app.in_the_background(
        |app| &app.is_gating,
        async move |context| {
            let gated = async {
                let proposal = proposals::pending(&History::open(&context.home)?.ledger, &id)?;
                proposals::gate_again(context, &proposal).await
            };
            let notice = match gated.await {
                Ok(proposal) => Notice::Done(format!("The change was tested again. {}", in_a_sentence(&proposal))),
                Err(error) => Notice::Problem(format!("The change could not be tested again. {}", sentence(&error))),
            };
            *locked(&site.notice) = Some(notice);
            Ok(())
        },
    );
    response
}

pub(super) async fn history(State(app): State<App>) -> Response {
    app.page(Tab::Changes, async |context| {
        let history = History::open(&context.home)?;
        let (versions, standing, proposals) = (history.versions()?, history.standing()?, proposals::all(&history.ledger)?);
        let link = |id: &str| html! { a.tight href={ "/proposal/" (id) } { (id) } };
        let changed = html! { @for version in versions.iter().rev() { tr {
            td { (moment(&version.at)) } td { (version.by) }
            td { (if version.rollback { "Rolled back " } else { "Approved " }) (link(&version.proposal)) }
            td { (version.reason.as_deref().unwrap_or("")) }
        } } };
        let (mut freshness, mut newest_first) = (Freshness::new(context), Vec::new());
        for stored in proposals.iter().rev() {
            newest_first.push((stored, freshness.of(stored).await?));
        }
        let proposed = html! { @for (stored, stale) in &newest_first { tr {
            td { (link(&stored.proposal.id)) } td { (in_short(&stored.proposal, stale.as_ref())) }
            td { span.tag { @if stale.is_some() { "out of date" } @else { (stored.status) } } }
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
            @if !versions.is_empty() { h2 { "History" } (table(&["When", "Who", "What", "Why"], &changed)) }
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
