//! A month: its total, its doubtful pairs, its clear matches, and the one button that approves it.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::internal::AgentInternals;
use munshi_agent::internal::desk::{Desk, DeskError, Month, Person, Prepared};
use munshi_agent::internal::gst::{Document, Heads, Key};
use munshi_agent::internal::import::Header;
use munshi_agent::internal::money::Money;
use munshi_agent::internal::reconcile::{Row, Treatment};
use munshi_agent::internal::store::{Action, Decision};
use munshi_agent::internal::words::counted;
use serde::Deserialize;

use super::layout::{self, Tab, field, hidden};
use super::undo::Undo;
use super::{App, Done, columns, decided, pair, unmatched, upload};
use crate::app::change::Change;
use crate::owner::desk;
use crate::owner::pages::{self, GroupedRows};
use crate::report::html::table;

const PAIRS_SHOWN: usize = 100;
const LARGEST_SHOWN: usize = 15;
/// The most rows shown of each list. The accountant's file has them all.
pub(super) const ROWS_SHOWN: usize = 2000;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Choice {
    Approve,
    Reject,
    Withdraw,
    Reopen,
    Undo,
    Advise,
}

#[derive(Deserialize)]
pub(super) struct DecisionForm {
    choice: Choice,
    #[serde(default)]
    reason: String,
}

pub(super) fn request_advice(app: &App, action: &Action) {
    let action = action.clone();
    let advise = async move |context: &crate::app::context::Context| {
        if action.request.doubtful > 0 {
            let (desk, agent) = (context.desk()?, context.agent().await?);
            let keep = |row: &Row, opinion: Option<_>| {
                Ok(opinion.map_or(Ok(()), |it| desk.keep_advice(row, &it, &agent.adviser()))?)
            };
            desk::advise(&agent, &desk.reopen(&action)?, PAIRS_SHOWN, keep).await?;
        }
        Ok(())
    };
    app.in_the_background(|app| &app.is_advising, advise);
}

pub(super) async fn show(State(app): State<App>, Path(id): Path<String>) -> Response {
    let is_advising = app.is_advising.load(Ordering::SeqCst);
    app.page(Tab::Months, async move |context| {
        let desk = context.desk()?;
        let action = desk.latest(&id)?;
        let name = action.request.period.in_words();
        let body = match action.decided.is_none().then(|| desk::renew(&context.home, &desk, &action)) {
            None => decided::page(&desk, &action)?,
            Some(Ok((renewed, month))) if month.headers.iter().any(Header::needs_a_look) => html! {
                (columns::for_month(&desk, &renewed)?)
                (rejection(&renewed))
            },
            Some(Ok((renewed, month))) => html! {
                @if renewed.request.files != action.request.files { p.note.warn { "The files have changed, so this was worked out again." } }
                (waiting(&renewed, &month, context.model_name().map(|_| is_advising)))
            },
            Some(Err(error)) => html! {
                p.note.bad.lines { (layout::sentence(&upload::by_name(error))) }
                p { a href="/months" { "Choose the month's files again" } ", " (columns_link(&action)) ", or reject it." }
                (rejection(&action))
            },
        };
        Ok((name.clone(), html! { h1 { (name) } (body) }))
    })
    .await
}

pub(super) async fn decide(State(app): State<App>, Path(id): Path<String>, Form(form): Form<DecisionForm>) -> Response {
    let (here, shared) = (format!("/month/{id}"), app.clone());
    app.act_with_undo(&here.clone(), async move |context, person| {
        let desk = context.desk()?;
        let name = desk.action(&id)?.request.period.in_words();
        let (said, decided) = match form.choice {
            Choice::Approve => {
                let claim = once(&desk, &id, Decision::Approved, &person, || desk.approve(&id, &person))?;
                (Prepared::Closed(claim.clone()).to_string(), Some(claim))
            }
            Choice::Reject => {
                let rejected =
                    once(&desk, &id, Decision::Rejected, &person, || desk.reject(&id, &person, &form.reason))?;
                (format!("Rejected. Nothing is claimed for {name}."), Some(rejected))
            }
            Choice::Withdraw => {
                once(&desk, &id, Decision::Withdrawn, &person, || desk.withdraw(&id, &person, &form.reason))?;
                (
                    format!(
                        "The claim for {name} is withdrawn. To claim it after all, work it out again and approve it."
                    ),
                    None,
                )
            }
            Choice::Undo => {
                let change = Change::begin(&context.home, &desk.store)?;
                if desk.action(&id)?.is(Decision::Approved) {
                    desk.withdraw(&id, &person, "Undone straight after approving")?;
                }
                desk::renew(&context.home, &desk, &desk.action(&id)?)?;
                change.commit()?;
                (format!("Undone. {name} waits for you again."), None)
            }
            Choice::Reopen => (desk::renew(&context.home, &desk, &desk.action(&id)?).map(|_| String::new())?, None),
            Choice::Advise => {
                context.model().await?;
                request_advice(&shared, &desk.latest(&id)?);
                (String::new(), None)
            }
        };
        Ok((Done(here, said), decided.map(|action| Undo::Decision(action.id))))
    })
    .await
}

/// Makes a decision. A double click sends it twice, and the second is no failure if it finds the first one made.
fn once(
    desk: &Desk,
    id: &str,
    decision: Decision,
    person: &Person,
    decide: impl FnOnce() -> Result<Action, DeskError>,
) -> Result<Action, DeskError> {
    decide().or_else(|error| {
        let is_hers =
            |action: &Action| action.is(decision) && action.decided.as_ref().is_some_and(|it| *it.by == **person);
        desk.action(id).ok().filter(is_hers).ok_or(error)
    })
}

pub(super) fn amount(label: &str, tax: Heads, remark: &str) -> Markup {
    html! { div.card { p.eyebrow { (label) } p.big { (tax.total().rupees()) } p.quiet { (remark) } } }
}

pub(super) fn by_head(tax: Heads) -> String {
    let heads = Heads::NAMES.iter().zip(tax.each()).filter(|(_, amount)| !amount.is_zero());
    heads.map(|(head, amount)| format!("{head}\u{a0}{}", amount.rupees())).collect::<Vec<_>>().join(", ")
}

fn columns_link(action: &Action) -> Markup {
    html! { a href={ "/month/" (action.id) "/columns" } { "see how the columns are read" } }
}

pub(super) fn links(action: &Action) -> Markup {
    html! {
        p { a href={ "/month/" (action.id) "/accountant.xlsx" } { "The workbook for your accountant" } " · "
            a href={ "/audit?words=" (action.request.period.in_words().replace(' ', "+")) } { "This month's audit trail" } }
    }
}

pub(super) fn with_reason(action: &Action, title: &str, choice: &str, button: &str) -> Markup {
    html! { details { summary { (title) }
        form method="post" action={ "/month/" (action.id) } { (hidden("choice", choice)) (field("Why?", "reason")) button { (button) } }
    } }
}

fn rejection(action: &Action) -> Markup {
    with_reason(action, "Reject this whole month", "reject", "Reject the month")
}

/// `is_advising` is `None` when there is no model to ask.
fn waiting(action: &Action, month: &Month, is_advising: Option<bool>) -> Markup {
    let (summary, groups) = (&month.summary, GroupedRows::of(month));
    let apart = |treatment| summary.apart.get(&treatment).copied().unwrap_or_default();
    html! {
        p.lead { "Not yet your claim. Look at what Munshi was unsure of, then approve it." }
        div.figures {
            (amount("Credit supported", summary.claimable, &by_head(summary.claimable)))
            (amount("In doubtful pairs", apart(Treatment::InReview), "Counts once you accept a pair."))
            @if let Some(late) = summary.apart.get(&Treatment::TimeBarred) { (amount("Past the deadline", *late, "It can no longer be claimed.")) }
            (amount("Credit at risk", apart(Treatment::NotOnPortal), "In your books, but not on the portal."))
        }
        @if summary.claimable.total() < Money::ZERO { p.note.warn { "The total is negative: this month gives back more credit than it takes." } }
        @if !summary.complete {
            div.note.bad {
                p { strong { "This total is incomplete." } " Mend these rows of your register, and choose the files again." }
                ul { @for problem in &summary.unreadable { li { (pages::by_name(problem)) } } }
            }
        }
        @for note in &summary.notes { p.note.warn { (note) } }
        p.quiet { "If the figures look wrong, " (columns_link(action)) "." }
        (pages::lapsing(summary).html())
        (doubtful(action, month, &groups.doubtful, is_advising))
        (pair::accepted(action, month))
        (pair::spot_checks(action, &groups.spot_checks[..groups.spot_checks.len().min(PAIRS_SHOWN)]))
        (pages::corrections(summary, ROWS_SHOWN).html())

        h2 #total { "In the total, largest first (" (groups.counted.len()) ")" }
        @let (largest, rest) = groups.counted.split_at(groups.counted.len().min(LARGEST_SHOWN));
        (listed(Some(action), largest, "Credit", |row| row.claimable.total().rupees()))
        @if !rest.is_empty() { details { summary { "The other " (rest.len()) } (listed(Some(action), rest, "Credit", |row| row.claimable.total().rupees())) } }
        @if summary.complete {
            form.card method="post" action={ "/month/" (action.id) } {
                (hidden("choice", "approve"))
                p { "Approving makes this total your claim, on " (counted(groups.counted.len(), "document")) ". None can be claimed again. Doubtful and unmatched ones carry forward to next month." }
                p.quiet { "Munshi has not checked " (summary.not_checked.join("; ")) "." }
                button.primary { "Approve " (summary.claimable.total().rupees()) " as my claim" }
            }
        }
        (unmatched::lists(action, &groups))
        (pages::at_risk(summary, ROWS_SHOWN).html())
        @if !groups.set_aside.is_empty() {
            details open[groups.set_aside.len() <= LARGEST_SHOWN] { summary { "Set aside (" (groups.set_aside.len()) ")" } (listed(Some(action), &groups.set_aside, "Why", |row| row.treatment.in_words().into())) }
        }
        details { summary { "How the total adds up, and the rows of GSTR-3B" } (pages::credit(summary).append(pages::table4(summary)).html()) }
        (rejection(action))
        (links(action))
    }
}

fn doubtful(action: &Action, month: &Month, rows: &[Row], is_advising: Option<bool>) -> Markup {
    let shown = &rows[..rows.len().min(PAIRS_SHOWN)];
    let mut alike: BTreeMap<Option<&str>, Vec<&Row>> = BTreeMap::new();
    for row in shown {
        let is_shared = |doubt: &&str| shown.iter().filter(|other| other.doubt.as_deref() == Some(doubt)).count() > 1;
        alike.entry(row.doubt.as_deref().filter(is_shared)).or_default().push(row);
    }
    let has_groups = alike.len() > 1;
    html! {
        h2 #doubtful { "Doubtful pairs (" (rows.len()) ")" }
        @match is_advising {
            _ if rows.is_empty() => p.quiet { "None is left." },
            _ if shown.iter().all(|row| row.advice.is_some()) => {},
            Some(true) => p.quiet { "The model is still reading these. You need not wait; its advice appears when the page is next shown." },
            Some(false) => form method="post" action={ "/month/" (action.id) } { (hidden("choice", "advise")) button.plain { "Ask the model for its advice" } },
            None => {},
        }
        @for (doubt, rows) in alike.into_iter().rev() {
            @if let Some(doubt) = doubt { h3 { (doubt) " (" (rows.len()) ")" } } @else if has_groups { h3 { "Other doubts" } }
            @for row in &rows { (pair::card(action, month, row)) }
            @if doubt.is_some() { (pair::all_same(action, &rows, &format!("I looked at all {} above: each is one document", rows.len()))) }
        }
    }
}

/// A document's number. It links to the document in `month`, if there is a month in which she can still decide on it.
pub(super) fn document_link(month: Option<&Action>, key: Key, document: &Document) -> Markup {
    let number = document.number.as_deref().unwrap_or("No number");
    html! { @if let Some(action) = month { a href={ "/month/" (action.id) "/document/" (key) } { (number) } } @else { (number) } }
}

pub(super) fn listed(month: Option<&Action>, rows: &[Row], heading: &str, last: impl Fn(&Row) -> String) -> Markup {
    let cells = html! {
        @for row in rows.iter().take(ROWS_SHOWN) {
            @if let Some((key, document)) = row.portal_id.zip(row.portal).or(row.books_id.zip(row.books)) {
                tr {
                    td { (row.supplier) }
                    td { (document_link(month, key, document)) }
                    td.tight { (pair::date(document)) }
                    td .figure[heading == "Credit"] { (last(row)) }
                }
            }
        }
    };
    html! {
        @if !rows.is_empty() { (table(&["Supplier", "Bill", "Date", heading], &cells)) }
        @if rows.len() > ROWS_SHOWN { p.quiet { "The workbook for your accountant has the rest." } }
    }
}
