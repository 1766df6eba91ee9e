//! The frame round every page.

use axum::Extension;
use axum::response::{Html, IntoResponse, Response};
use maud::{Markup, html};

use super::undo::Undo;
use super::{Shared, locked};
use crate::engine::error::Error;
use crate::report::html::{document, viewer_document};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tab {
    Inbox,
    Bills,
    Months,
    Suppliers,
    Sales,
    Ask,
    Changes,
    Memory,
    Audit,
    Runs,
}

const TABS: [(Tab, &str, &str); 10] = [
    (Tab::Inbox, "/", "Inbox"),
    (Tab::Bills, "/bills", "Bills"),
    (Tab::Months, "/months", "Months"),
    (Tab::Suppliers, "/suppliers", "Suppliers"),
    (Tab::Sales, "/sales", "Sales"),
    (Tab::Ask, "/ask", "Ask"),
    (Tab::Changes, "/proposals", "Changes"),
    (Tab::Memory, "/memory", "Memory"),
    (Tab::Audit, "/audit", "Audit"),
    (Tab::Runs, "/runs", "Runs"),
];

/// Marks a response whose policy must allow the viewer's script.
#[derive(Clone)]
pub(super) struct HoldsTheViewer;

/// A message that is shown once, on the next page.
pub(super) enum Notice {
    Done(String),
    Undoable(String, Undo),
    Problem(String),
}

pub(super) fn page(app: &Shared, tab: Tab, title: &str, body: &Markup) -> Html<String> {
    Html(document(title, &framed(app, tab, body)).into_string())
}

/// A run's page, which alone may run a script.
pub(super) fn viewer_page(app: &Shared, title: &str, body: &Markup) -> Response {
    let page = viewer_document(title, &framed(app, Tab::Runs, body));
    (Extension(HoldsTheViewer), Html(page.into_string())).into_response()
}

fn framed(app: &Shared, tab: Tab, body: &Markup) -> Markup {
    let (notice, person) = (locked(&app.notice).take(), locked(&app.person).clone());
    html! {
        a.skip href="#main" { "Skip to the page" }
        header { div {
            strong { "Munshi" }
            nav aria-label="Pages" {
                @for (own, path, name) in TABS { a href=(path) aria-current=[(own == tab).then_some("page")] { (name) } }
            }
        } }
        main #main {
            @match notice {
                Some(Notice::Done(text)) => p.notice.good role="status" { (text) },
                Some(Notice::Undoable(text, undo)) => div.notice.good role="status" { p { (text) } (undo.form()) },
                Some(Notice::Problem(text)) => p.notice.bad.lines role="alert" { (text) },
                None => {},
            }
            (body)
        }
        footer {
            @match person {
                Some(person) => span { "Deciding as " (person) " · " a href="/name" { "Not you?" } },
                None => a href="/name" { "Give your name, to decide things" },
            }
            form method="post" action="/close" { button.plain { "Close Munshi" } }
        }
    }
}

/// A page of one sentence, with no navigation and none of the owner's data.
pub(super) fn bare(text: &str) -> Html<String> {
    Html(document("Munshi", &html! { main { h1 { "Munshi" } p.lead { (text) } } }).into_string())
}

/// A command's error, as a sentence.
pub(super) fn sentence(error: &Error) -> String {
    let text = match error {
        Error::Refused(why) => format!("Nothing was done: {why}"),
        Error::Input(_) => return error.to_string(),
        _ => error.to_string(),
    };
    let first = text.chars().next().map_or(0, char::len_utf8);
    format!("{}{}.", text[..first].to_uppercase(), text[first..].trim_end_matches(['.', ' ']))
}

pub(super) fn hidden(name: &str, value: impl std::fmt::Display) -> Markup {
    html! { input type="hidden" name=(name) value=(value); }
}

/// Goes first in a form that Enter must not send. Enter presses a form's first button, and does nothing if that is disabled.
pub(super) fn no_default_button() -> Markup {
    html! { button type="submit" disabled hidden {} }
}

pub(super) fn field(label: &str, name: &str) -> Markup {
    html! { label { (label) input type="text" name=(name) required maxlength="500" autocomplete="off"; } }
}
