//! A month: its total, its doubtful pairs, its clear matches, and the one button that approves it.

use std::sync::atomic::Ordering;

use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::internal::AgentInternals;
use munshi_agent::internal::desk::{Desk, Inputs, Month, Prepared};
use munshi_agent::internal::gst::{Document, Heads, Key};
use munshi_agent::internal::reconcile::{Row, Treatment};
use munshi_agent::internal::store::{Action, Decision};
use munshi_agent::internal::words::counted;
use serde::Deserialize;

use super::layout::{self, Tab, field, hidden};
use super::{App, Done, pair};
use crate::engine::error::Error;
use crate::owner::desk;
use crate::owner::pages::{self, GroupedRows};
use crate::report::html::table;

const PAIRS_SHOWN: usize = 100;
const LARGEST_SHOWN: usize = 15;
/// The most rows shown of each list. The accountant's file has them all.
const ROWS_SHOWN: usize = 2000;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Choice {
    Approve,
    Reject,
    Withdraw,
    Reopen,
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
            None => decided(&desk, &action)?,
            Some(Ok((renewed, month))) => html! {
                @if renewed.request.files != action.request.files { p.note.warn { "The files have changed, so this was worked out again." } }
                (waiting(&renewed, &desk.inputs_of(&renewed), &month, context.model_name().map(|_| is_advising)))
            },
            Some(Err(error)) => html! {
                p.note.bad.lines { (layout::sentence(&error)) }
                p { a href="/months" { "Choose the month's files again" } ", or reject it." }
                (rejection(&action))
            },
        };
        Ok((name.clone(), html! { h1 { (name) } (body) }))
    })
    .await
}

pub(super) async fn decide(State(app): State<App>, Path(id): Path<String>, Form(form): Form<DecisionForm>) -> Response {
    let (here, shared) = (format!("/month/{id}"), app.clone());
    app.act(&here.clone(), async move |context, person| {
        let desk = context.desk()?;
        let said = match form.choice {
            Choice::Approve => Prepared::Closed(desk.approve(&id, &person)?).to_string(),
            Choice::Reject => desk.reject(&id, &person, &form.reason).map(|_| "Rejected. Nothing is claimed.")?.into(),
            Choice::Withdraw => desk.withdraw(&id, &person, &form.reason).map(|_| "The claim is withdrawn.")?.into(),
            Choice::Reopen => desk::renew(&context.home, &desk, &desk.action(&id)?).map(|_| String::new())?,
            Choice::Advise => {
                context.model().await?;
                request_advice(&shared, &desk.latest(&id)?);
                String::new()
            }
        };
        Ok(Done(here, said))
    })
    .await
}

pub(super) async fn for_accountant(State(app): State<App>, Path(id): Path<String>) -> Response {
    app.download(Tab::Months, async move |context| {
        let desk = context.desk()?;
        let action = desk.latest(&id)?;
        let (month, mut bytes) = (desk.reopen(&action)?, Vec::new());
        if action.is(Decision::Approved) && month.summary.claimable != action.request.total {
            return Err(Error::Refused("the month's files or your memory have changed since you approved it, so the workbook would not show your claim".into()));
        }
        let name = format!("itc-{}.xlsx", action.request.period);
        pages::to_xlsx(&mut bytes, &month.summary, month.rows()).map_err(Error::writing(name.as_ref()))?;
        Ok((name, bytes))
    })
    .await
}

fn amount(label: &str, tax: Heads, remark: &str) -> Markup {
    html! { div.card { p.eyebrow { (label) } p.big { (tax.total().rupees()) } p.quiet { (remark) } } }
}

/// Shortens the paths in a message to file names, which are all that the owner sees when she uploads.
fn without_folders(inputs: &Inputs, text: &str) -> String {
    let files = inputs.statements.iter().chain(&inputs.registers);
    files.fold(text.into(), |text, file| {
        text.replace(&*file.to_string_lossy(), &file.file_name().unwrap_or_default().to_string_lossy())
    })
}

pub(super) fn by_head(tax: Heads) -> String {
    let heads = Heads::NAMES.iter().zip(tax.each()).filter(|(_, amount)| !amount.is_zero());
    heads.map(|(head, amount)| format!("{head}\u{a0}{}", amount.rupees())).collect::<Vec<_>>().join(", ")
}

fn links(action: &Action) -> Markup {
    html! {
        p { a href={ "/month/" (action.id) "/accountant.xlsx" } { "The workbook for your accountant" } " · "
            a href={ "/audit?words=" (action.request.period.in_words().replace(' ', "+")) } { "This month's audit trail" } }
    }
}

fn with_reason(action: &Action, title: &str, choice: &str, button: &str) -> Markup {
    html! { details { summary { (title) }
        form method="post" action={ "/month/" (action.id) } { (hidden("choice", choice)) (field("Why?", "reason")) button { (button) } }
    } }
}

fn rejection(action: &Action) -> Markup {
    with_reason(action, "Reject this whole month", "reject", "Reject the month")
}

fn decided(desk: &Desk, action: &Action) -> Result<Markup, Error> {
    let request = &action.request;
    Ok(html! {
        p.lead { (pages::standing(action)) }
        @if action.is(Decision::Approved) {
            div.figures { (amount("Your claim", request.total, &by_head(request.total))) }
            p { "Munshi files nothing. Give this figure and the workbook to whoever files your return." }
            (links(action))
            ul { @for line in &request.reasoning { li { (line) } } }
            (pages::carried(&desk.store.carried(action)?).html())
            (with_reason(action, "Withdraw this claim", "withdraw", "Withdraw the claim"))
        } @else {
            form method="post" action={ "/month/" (action.id) } { (hidden("choice", "reopen")) button.primary { "Work it out again" } }
        }
    })
}

/// `is_advising` is `None` when there is no model to ask.
fn waiting(action: &Action, inputs: &Inputs, month: &Month, is_advising: Option<bool>) -> Markup {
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
        @if !summary.complete {
            div.note.bad {
                p { strong { "This total is incomplete." } " Mend these rows of your register, and choose the files again." }
                ul { @for problem in &summary.unreadable { li { (without_folders(inputs, &problem.to_string())) } } }
            }
        }
        @for note in &summary.notes { p.note.warn { (without_folders(inputs, note)) } }
        (doubtful(action, month, &groups.doubtful, is_advising))
        (pair::spot_checks(action, &groups.spot_checks[..groups.spot_checks.len().min(PAIRS_SHOWN)]))

        h2 #total { "In the total, largest first (" (groups.counted.len()) ")" }
        @let (largest, rest) = groups.counted.split_at(groups.counted.len().min(LARGEST_SHOWN));
        (listed(action, largest, "Credit", |row| row.claimable.total().rupees()))
        @if !rest.is_empty() { details { summary { "The other " (rest.len()) } (listed(action, rest, "Credit", |row| row.claimable.total().rupees())) } }
        @if summary.complete {
            form.card method="post" action={ "/month/" (action.id) } {
                (hidden("choice", "approve"))
                p { "Approving makes this total your claim, on " (counted(groups.counted.len(), "document")) ". None can be claimed again. Doubtful and unmatched ones carry forward to next month." }
                p.quiet { "Munshi has not checked " (summary.not_checked.join("; ")) "." }
                button.primary { "Approve " (summary.claimable.total().rupees()) " as my claim" }
            }
        }
        (unmatched(action, &groups.unmatched))
        @if !groups.set_aside.is_empty() {
            details { summary { "Set aside (" (groups.set_aside.len()) ")" } (listed(action, &groups.set_aside, "Why", |row| row.treatment.in_words().into())) }
        }
        details { summary { "How the total adds up, and the rows of GSTR-3B" } (pages::credit(summary).append(pages::table4(summary)).html()) }
        (rejection(action))
        (links(action))
    }
}

fn doubtful(action: &Action, month: &Month, rows: &[Row], is_advising: Option<bool>) -> Markup {
    let shown = &rows[..rows.len().min(PAIRS_SHOWN)];
    html! {
        h2 #doubtful { "Doubtful pairs (" (rows.len()) ")" }
        @match is_advising {
            _ if rows.is_empty() => p.quiet { "None is left." },
            _ if shown.iter().all(|row| row.advice.is_some()) => {},
            Some(true) => p.quiet { "The model is still reading these. You need not wait; its advice appears when the page is next shown." },
            Some(false) => form method="post" action={ "/month/" (action.id) } { (hidden("choice", "advise")) button.plain { "Ask the model for its advice" } },
            None => {},
        }
        @for row in shown { (pair::card(action, month, row)) }
    }
}

fn listed(action: &Action, rows: &[Row], heading: &str, last: impl Fn(&Row) -> String) -> Markup {
    let cells = html! {
        @for row in rows.iter().take(ROWS_SHOWN) {
            @if let Some((key, document)) = row.portal_id.zip(row.portal).or(row.books_id.zip(row.books)) {
                tr {
                    td { (document.supplier()) }
                    td { a href={ "/month/" (action.id) "/document/" (key) } { (document.number.as_deref().unwrap_or("No number")) } }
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

fn unmatched(action: &Action, rows: &[Row]) -> Markup {
    let side = |pick: for<'a> fn(&'a Row) -> Option<(Key, &'a Document)>| {
        let mut documents: Vec<_> = rows.iter().filter_map(pick).collect();
        documents.sort_by_key(|(_, document)| std::cmp::Reverse(document.tax.total()));
        documents.truncate(ROWS_SHOWN);
        documents
    };
    let (books, portal) = (side(|row| row.books_id.zip(row.books)), side(|row| row.portal_id.zip(row.portal)));
    let list = |title: &str, advice: &str, documents: &[(Key, &Document)]| {
        let cells = html! { @for (key, document) in documents { tr {
            td { (document.supplier()) }
            td { a href={ "/month/" (action.id) "/document/" (key) } { (document.number.as_deref().unwrap_or("No number")) } }
            td.figure { (document.signed_tax().total().rupees()) }
            td.tight { (pages::deadline(document)) }
        } } };
        html! { @if !documents.is_empty() {
            h2 { (title) " (" (documents.len()) ")" } p.quiet { (advice) } (table(&["Supplier", "Bill", "Tax", "Claim by"], &cells))
        } }
    };
    let choice = |label: &str, name: &str, documents: &[(Key, &Document)]| {
        html! {
            label { (label) select name=(name) required {
                option value="" { "Choose…" }
                @for (key, document) in documents { option value=(key) { (document.described()) ", tax " (document.signed_tax().total().rupees()) } }
            } }
        }
    };
    html! {
        (list("In your books, not on the portal", "Ask these suppliers to file. Each bill waits here until its deadline.", &books))
        (list("On the portal, not in your books", "If the purchase is yours, enter it in your books.", &portal))
        @if !books.is_empty() && !portal.is_empty() {
            details { summary { "Pair two of these yourself" }
                form method="post" action={ "/month/" (action.id) "/rule" } {
                    (hidden("choice", "same"))
                    (choice("In your books", "books", &books)) (choice("On the portal", "portal", &portal))
                    button { "These are the same document" }
                }
            }
        }
    }
}
