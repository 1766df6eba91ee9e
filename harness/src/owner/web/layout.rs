//! The frame round every page.

use axum::response::Html;
use maud::{Markup, html};

use super::{Shared, locked};
use crate::engine::error::Error;
use crate::report::html::document;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tab {
    Inbox,
    Months,
    Sales,
    Ask,
    Changes,
    Memory,
    Audit,
    Runs,
}

const TABS: [(Tab, &str, &str); 8] = [
    (Tab::Inbox, "/", "Inbox"),
    (Tab::Months, "/months", "Months"),
    (Tab::Sales, "/sales", "Sales"),
    (Tab::Ask, "/ask", "Ask"),
    (Tab::Changes, "/proposals", "Changes"),
    (Tab::Memory, "/memory", "Memory"),
    (Tab::Audit, "/audit", "Audit"),
    (Tab::Runs, "/runs", "Runs"),
];

/// A message that is shown once, on the next page.
pub(super) enum Notice {
    Done(String),
    Problem(String),
}

pub(super) fn page(app: &Shared, tab: Tab, title: &str, body: &Markup) -> Html<String> {
    let (notice, person) = (locked(&app.notice).take(), locked(&app.person).clone());
    let whole = html! {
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
    };
    Html(document(title, &whole).into_string())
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

pub(super) fn field(label: &str, name: &str) -> Markup {
    html! { label { (label) input type="text" name=(name) required maxlength="500" autocomplete="off"; } }
}
