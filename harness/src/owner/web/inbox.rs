//! The first page: what waits for her. Also who she is, and closing Munshi.

use axum::Form;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use munshi_agent::internal::sales::Marts;
use munshi_agent::internal::words::counted;
use serde::Deserialize;

use super::layout::{self, Tab};
use super::{App, Done, locked, upload};
use crate::engine::error::Error;
use crate::owner::desk::renew_waiting;
use crate::owner::inbox::Inbox;
use crate::report::in_a_sentence;

#[derive(Deserialize)]
pub(super) struct Name {
    name: String,
}

fn name_form() -> Markup {
    html! {
        form.card method="post" action="/name" {
            (layout::field("What is your name? Munshi writes it beside each thing that you decide.", "name"))
            button.primary { "Continue" }
        }
    }
}

pub(super) async fn show(State(app): State<App>) -> Response {
    let is_unnamed = locked(&app.person).is_none();
    app.page(Tab::Inbox, async move |context| {
        let desk = context.desk()?;
        renew_waiting(&desk)?;
        let Inbox { months, withdrawn, proposals, out_of_date } = Inbox::of(context, &desk).await?;
        let marts = Marts::open(context.home.folder())?;
        let exceptions = marts.map(|marts| marts.exceptions(None, None)).transpose()?.unwrap_or_default().len();
        let bills = desk.bills()?.iter().filter(|it| it.is_waiting()).count();
        let letters = desk.tracked()?.iter().filter(|it| it.needs_her).count();
        let body = html! {
            h1 { "Inbox" }
            @if is_unnamed { (name_form()) }
            @if months.is_empty() && withdrawn.is_empty() && proposals.is_empty() && exceptions + bills + letters == 0 { p.lead { "Nothing waits for you." } }
            @if bills > 0 {
                div.card {
                    p.eyebrow { "Bills" }
                    p { (counted(bills, "bill")) " read, and not yet approved." }
                    a.button.primary href="/bills" { "See the bills" }
                }
            }
            @if letters > 0 {
                div.card {
                    p.eyebrow { "Suppliers" }
                    p { (counted(letters, "letter")) " to send, to send again, or with a reply for you to read." }
                    a.button href="/suppliers" { "See the letters" }
                }
            }
            @for action in &months {
                @let (request, name) = (&action.request, action.request.period.in_words());
                div.card {
                    p.eyebrow { "Credit for " (name) }
                    @if request.complete { p.big { (request.total.total().rupees()) } } @else { p.big { "Part of your register was not read" } }
                    p { "Not yet your claim." @if request.doubtful > 0 { " " (counted(request.doubtful, "doubtful pair")) " to look at." } }
                    a.button.primary href={ "/month/" (action.id) } { "Review " (name) }
                }
            }
            @for action in &withdrawn {
                @let name = action.request.period.in_words();
                div.card {
                    p.eyebrow { "Credit for " (name) }
                    p { "You withdrew this month's claim, so it has none." }
                    a.button href={ "/month/" (action.id) } { "Open " (name) }
                }
            }
            @for stored in &proposals {
                div.card {
                    p.eyebrow { "A change to Munshi's instructions" }
                    p { (in_a_sentence(&stored.proposal)) }
                    a.button.primary href={ "/proposal/" (stored.proposal.id) } { "Review the change" }
                }
            }
            @if exceptions > 0 {
                div.card {
                    p.eyebrow { "Sales" }
                    p { "Your exports show " (counted(exceptions, "problem")) " with orders, such as a parcel that came back unnoticed." }
                    a.button href="/sales" { "See the orders" }
                }
            }
            @for (stored, stale) in &out_of_date {
                p.quiet {
                    "A proposed change is out of date: " (stale.for_the_owner()) ". "
                    a href={ "/proposal/" (stored.proposal.id) } { "Have it tested again" }
                }
            }
            @if !is_unnamed { (upload::form()) }
        };
        Ok(("Inbox".into(), body))
    })
    .await
}

pub(super) async fn ask_name(State(app): State<App>) -> Response {
    layout::page(&app, Tab::Inbox, "Your name", &html! { h1 { "Your name" } (name_form()) }).into_response()
}

pub(super) async fn set_name(State(app): State<App>, Form(Name { name }): Form<Name>) -> Response {
    let named = name.parse().map(|person| *locked(&app.person) = Some(person));
    app.conclude("/name", named.map(|()| Done("/".into(), String::new())).map_err(|why: &str| Error::Usage(why.into())))
}

pub(super) async fn close(State(app): State<App>) -> Response {
    app.closing.notify_one();
    layout::bare("Munshi is closed, and everything is saved. You can close this tab.").into_response()
}
