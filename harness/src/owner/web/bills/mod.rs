//! Bills: adding a folder of them, and the list of what waits.

pub(super) mod books;
pub(super) mod review;

use std::sync::atomic::Ordering;

use axum::Form;
use axum::extract::{Multipart, State};
use axum::http::{HeaderValue, header};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::internal::bills::{ENDINGS, Field, Ocr, Shelf, ShelvedFile};
use munshi_agent::internal::desk::{Desk, Reviewed, hash_of_bills};
use munshi_agent::internal::words::counted;
use serde::Deserialize;

use super::layout::{Tab, hidden};
use super::undo::Undo;
use super::{App, Done, upload};
use crate::engine::error::Error;
use crate::owner::{desk, pages};
use crate::report::html::table;

/// Five hundred phone photos.
pub(super) const LIMIT_MB: usize = 4000;
const SHOWN: usize = 600;

#[derive(Deserialize)]
pub(super) struct Seen {
    seen: String,
}

#[derive(Deserialize)]
pub(super) struct Ids {
    ids: String,
}

fn read_in_the_background(app: &App) {
    app.in_the_background(|app| &app.is_reading_bills, async |context| desk::read_waiting_bills(context, |_| {}).await);
}

fn list(bills: &[&Reviewed]) -> Markup {
    let rows = html! { @for it in bills.iter().take(SHOWN) {
        tr {
            td { a href={ "/bill/" (it.shelved.id) } { (it.bill().described()) } br; span.quiet { (it.shelved.file.name) } }
            td { @match it.findings.first().filter(|_| it.is_waiting() && it.needs_a_look() && !it.is_sampled) {
                Some(finding) => (finding.evidence),
                None => (pages::standing_of_bill(it)),
            } }
            td.figure { (pages::shown(it.bill(), Field::Total).unwrap_or_default()) }
        }
    } };
    html! { (table(&["Document", "Standing", "Total"], &rows)) @if bills.len() > SHOWN { p.quiet { "These are the first " (SHOWN) "." } } }
}

fn add_form() -> Markup {
    html! {
        form.card method="post" action="/bills" enctype="multipart/form-data" {
            h2 { "Add bills or agreements" }
            label { "Choose a folder, or drop one here" input type="file" name="folder" webkitdirectory; }
            label { "Or choose files: PDFs, photos, Word files or e-invoices" input type="file" name="files" multiple; }
            button.primary { "Read them" }
            p.quiet { "The files stay on this computer." }
            @if Ocr::installed().is_none() { p.note.warn { "Scans and photos need OCR, which is not installed. " (Ocr::HOW_TO_INSTALL) "." } }
        }
    }
}

fn refused(files: &[ShelvedFile]) -> Markup {
    html! { @for file in files { @if let Some(problem) = &file.problem {
        div.note.bad {
            p { (file.name) " " (problem) "." }
            form method="post" action="/bills/dismiss" { (hidden("ids", &file.hash)) button.plain { "Take it off this list" } }
        }
    } } }
}

pub(super) async fn show(State(app): State<App>) -> Response {
    let (shared, was_reading) = (app.clone(), app.is_reading_bills.load(Ordering::SeqCst));
    let page = app.page(Tab::Bills, async move |context| {
        let (desk, shelf) = (context.desk()?, Shelf::open(context.home.folder())?);
        let is_to_come = |file: &ShelvedFile| file.problem.as_deref().is_none_or(|it| was_reading && it == Shelf::BEING_READ);
        let (to_come, unread): (Vec<_>, Vec<_>) = shelf.unread()?.into_iter().partition(is_to_come);
        if !to_come.is_empty() {
            read_in_the_background(&shared);
        }
        let bills = desk.bills()?;
        let (to_see, clear) = (Vec::from_iter(bills.iter().filter(|it| it.is_waiting() && it.needs_a_look())), Desk::clear_bills(&bills));
        let rest = Vec::from_iter(bills.iter().rev().filter(|it| !it.is_waiting()));
        let body = html! {
            h1 { "Bills" }
            @if !to_come.is_empty() {
                p.note.warn role="status" { "Reading. " (counted(to_come.len(), "file")) " to go. " progress value=(bills.len()) max=(bills.len() + to_come.len()) {} }
            }
            (refused(&unread))
            @if !to_see.is_empty() { h2 { "For you to look at (" (to_see.len()) ")" } (list(&to_see)) }
            @if !clear.is_empty() {
                h2 { "Clear (" (clear.len()) ")" }
                p { "These passed every check." }
                (list(&clear))
                form method="post" action="/bills/approve" { (hidden("seen", hash_of_bills(&clear))) button.primary { "Approve " (counted(clear.len(), "clear bill")) } }
            }
            @if let Some(sentence) = pages::unseen_errors(&bills) { p.quiet { (sentence) } }
            (books::months(&bills))
            @if !rest.is_empty() { details { summary { "Approved, set aside or kept for reference (" (rest.len()) ")" } (list(&rest)) } }
            @if to_come.is_empty() { (add_form()) }
        };
        Ok(("Bills".into(), body))
    });
    let mut response = page.await;
    if was_reading || app.is_reading_bills.load(Ordering::SeqCst) {
        response.headers_mut().insert(header::REFRESH, HeaderValue::from_static("4"));
    }
    response
}

/// Each file is stored as it arrives, so that a large folder is never in memory at once.
pub(super) async fn add(State(app): State<App>, mut form: Multipart) -> Response {
    let (mut new, mut known, mut others) = (0, 0, Vec::new());
    let received = async {
        let cut_short = |_| Error::Usage("the files did not arrive whole; those that did are being read".into());
        while let Some(part) = form.next_field().await.map_err(cut_short)? {
            let given = part.file_name().unwrap_or("").to_owned();
            let is_hidden =
                given.rsplit(['/', '\\']).next().is_none_or(|name| name.is_empty() || name.starts_with(['.', '~']));
            let (name, bytes) = (upload::plain_name(&given), part.bytes().await.map_err(cut_short)?);
            if is_hidden {
                continue;
            }
            if !name.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&ending.to_lowercase().as_str())) {
                others.push(name);
                continue;
            }
            let add = app.work(async move |context| {
                desk::add_bill_file(&context.home, &Shelf::open(context.home.folder())?, &name, &bytes)
            });
            *(if add.await? { &mut new } else { &mut known }) += 1;
        }
        Ok(())
    };
    let received: Result<(), Error> = received.await;
    read_in_the_background(&app);
    let said = [
        Some(format!("Added {}.", counted(new, "file"))),
        (known > 0).then(|| format!("{} had been read before.", counted(known, "file"))),
        (!others.is_empty()).then(|| format!("These are not bills, and were left out: {}.", others.join(", "))),
    ];
    app.conclude(
        "/bills",
        received.map(|()| Done("/bills".into(), Vec::from_iter(said.into_iter().flatten()).join(" "))),
    )
}

pub(super) async fn approve_clear(State(app): State<App>, Form(Seen { seen }): Form<Seen>) -> Response {
    app.act_with_undo("/bills", async move |context, person| {
        let desk = context.desk()?;
        let ids = desk::decide_bills(&context.home, &desk, || desk.approve_clear_bills(Some(&seen), &person))?;
        Ok((Done("/bills".into(), format!("Approved {}.", counted(ids.len(), "bill"))), Some(Undo::Bills(ids))))
    })
    .await
}

pub(super) async fn reopen(State(app): State<App>, Form(Ids { ids }): Form<Ids>) -> Response {
    app.act("/bills", async move |context, person| {
        let (desk, ids) = (context.desk()?, Vec::from_iter(ids.split_whitespace().map(str::to_owned)));
        let count = desk::decide_bills(&context.home, &desk, || desk.reopen_bills(&ids, &person))?;
        Ok(Done("/bills".into(), format!("Took back your decision on {}.", counted(count, "document"))))
    })
    .await
}

pub(super) async fn dismiss(State(app): State<App>, Form(Ids { ids }): Form<Ids>) -> Response {
    app.act("/bills", async move |context, _| {
        Shelf::open(context.home.folder())?.dismiss(&ids)?;
        Ok(Done("/bills".into(), "It is off the list. You can add it again at any time.".into()))
    })
    .await
}
