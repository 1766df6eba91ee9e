//! Suppliers: the drafts that wait for her, the letters that she has approved, and each supplier's record.

use axum::Form;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::internal::desk::{Draft, Tracked, Verdict};
use munshi_agent::internal::gst::Period;
use munshi_agent::internal::suppliers::{Letter, LetterLanguage, LetterState};
use serde::Deserialize;

use super::layout::{Tab, field, hidden, no_default_button};
use super::undo::Undo;
use super::{App, Done};
use crate::engine::error::Error;
use crate::owner::{desk, pages};

#[derive(Deserialize)]
pub(super) struct View {
    month: Option<Period>,
    #[serde(default)]
    pub(super) language: LetterLanguage,
}

#[derive(Deserialize)]
pub(super) struct LetterForm {
    choice: String,
    month: Option<Period>,
    #[serde(default)]
    language: LetterLanguage,
    #[serde(default)]
    text: String,
}

pub(super) fn language_name(language: LetterLanguage) -> &'static str {
    if language == LetterLanguage::Hindi { "hindi" } else { "english" }
}

/// `address` ends where a query's next key can follow.
pub(super) fn language_link(address: &str, language: LetterLanguage) -> Markup {
    let (other, name) = if language == LetterLanguage::Hindi {
        ("english", "Write them in English")
    } else {
        ("hindi", "हिंदी में लिखें")
    };
    html! { p { a href={ (address) "language=" (other) } { (name) } } }
}

fn draft_form(draft: &Draft, month: Period, language: LetterLanguage) -> Markup {
    let action = format!("/letter/{}", draft.chase.id);
    html! { div.card {
        h3 { (draft.chase.name) ": " (draft.chase.tax().rupees()) }
        @if draft.state == LetterState::Rejected {
            form method="post" action=(action) { "You chose not to send it. " button.plain name="choice" value="reopen" { "Take that back" } }
        } @else {
            form method="post" action=(action) {
                (hidden("month", month)) (hidden("language", language_name(language)))
                label { "The letter, which you may reword" textarea name="text" rows="12" { (draft.text) } }
                button.primary name="choice" value="approve" { "Approve this letter" }
            }
            details { summary { "Do not send it" } form method="post" action=(action) {
                (no_default_button()) (hidden("month", month)) (field("Why not?", "text")) button name="choice" value="reject" { "Reject it" }
            } }
        }
    } }
}

/// The ways in which she can send an approved letter.
pub(super) fn sending(letter: &Letter) -> Markup {
    html! {
        details { summary { "Read the letter" } p.lines { (letter.text) } }
        p.row {
            a.button href={ "/letter/" (letter.id) "/letter.eml" } { "Open as an email" }
            @if let Ok(link) = letter.whatsapp_link("") { a.button href=(link) { "Open in WhatsApp" } }
        }
    }
}

fn tracked_card(tracked: &Tracked) -> Markup {
    let (letter, action) = (&tracked.letter, format!("/letter/{}", tracked.letter.id));
    html! { div.card {
        h3 { (letter.name) }
        p.note.warn[tracked.needs_her] { (tracked.standing) }
        @if let Some(reply) = letter.last_reply() { p.lines.quiet { "“" (reply.text) "”" } }
        p.quiet { "Still open: " (Vec::from_iter(tracked.open.iter().map(|it| it.number.as_deref().unwrap_or("a bill with no number"))).join(", ")) }
        (sending(letter))
        form.row method="post" action=(action) {
            button name="choice" value="sent" { @if letter.sent.is_empty() { "I have sent it" } @else { "I have sent it again" } }
            @if letter.sent.is_empty() { button.plain name="choice" value="reopen" { "Take my approval back" } }
        }
        details { summary { "They have replied" } form method="post" action=(action) {
            label { "Paste their reply" textarea name="text" rows="4" required {} } button name="choice" value="reply" { "Read it" }
        } }
    } }
}

pub(super) async fn show(State(app): State<App>, Query(View { month, language }): Query<View>) -> Response {
    app.page(Tab::Suppliers, async move |context| {
        let desk = context.desk()?;
        let month = month.or(desk.store.months()?.last().map(|action| action.request.period));
        let mut drafts = month.map(|month| desk.drafts(month, language)).transpose()?.unwrap_or_default();
        drafts.retain(|draft| draft.state != LetterState::Approved);
        let (closed, mut open): (Vec<Tracked>, Vec<Tracked>) = desk.tracked()?.into_iter().partition(|it| it.is_closed);
        open.sort_by_key(|it| !it.needs_her);
        let records = desk.supplier_records()?;
        let body = html! {
            h1 { "Suppliers" }
            p { "Munshi writes the letters, and you send them. " a href="/bargains" { "Bargain over a quote" } "." }
            @if let Some(month) = month.filter(|_| !drafts.is_empty()) {
                h2 { "Letters for " (month.in_words()) }
                (language_link(&format!("/suppliers?month={month}&"), language))
                @for draft in &drafts { (draft_form(draft, month, language)) }
            } @else { p.lead { "No letter waits for your approval." } }
            @if !open.is_empty() { h2 { "Being chased" } @for tracked in &open { (tracked_card(tracked)) } }
            @if !closed.is_empty() { p.note.good { "Put right: " (Vec::from_iter(closed.iter().map(|it| it.letter.name.as_str())).join(", ")) "." } }
            @if !records.is_empty() { h2 { "How they file" } (pages::supplier_records(&records).html()) }
        };
        Ok(("Suppliers".into(), body))
    })
    .await
}

pub(super) async fn act(State(app): State<App>, Path(id): Path<String>, Form(form): Form<LetterForm>) -> Response {
    let back = form.month.map_or("/suppliers".into(), |month| {
        format!("/suppliers?month={month}&language={}", language_name(form.language))
    });
    app.act_with_undo(&back.clone(), async move |context, person| {
        let desk = context.desk()?;
        let decide =
            |month, verdict| desk.decide_draft((month, &id), form.language, verdict, &person).map(|letter| letter.name);
        let (said, can_undo) = match (form.choice.as_str(), form.month) {
            ("approve", Some(month)) => (
                format!("Approved the letter to {}. Now send it.", decide(month, Verdict::Approve(Some(&form.text)))?),
                true,
            ),
            ("reject", Some(month)) => {
                (format!("The letter to {} will not be sent.", decide(month, Verdict::Reject(&form.text))?), true)
            }
            ("reopen", _) => desk.reopen_letter(&id, &person).map(|()| ("It is a draft again.".into(), false))?,
            ("sent", _) => desk
                .note_sent(&id, &person)
                .map(|()| ("Noted. Munshi will remind you if they stay silent.".into(), false))?,
            ("reply", _) => {
                let reply = desk::read_reply(context, &form.text).await?;
                desk.note_reply(&id, &reply, &person).map(|()| (reply.in_words(), false))?
            }
            _ => return Err(Error::Usage("please choose what to do with the letter".into())),
        };
        Ok((Done(back, said), can_undo.then(|| Undo::Letter(id.clone()))))
    })
    .await
}

pub(super) async fn email(State(app): State<App>, Path(id): Path<String>) -> Response {
    app.download(Tab::Suppliers, async move |context| {
        let letter = context.desk()?.letter(&id)?;
        Ok((format!("{}.eml", letter.id), letter.eml("").map_err(Error::Refused)?.into()))
    })
    .await
}
