//! One document: each doubtful field beside the picture of its spot, and her decision.

use std::collections::HashMap;

use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{Markup, html};
use munshi_agent::internal::bills::{BillFile, DocumentKind, Field, Page, Severity, Shelf, Spot, Standing};
use munshi_agent::internal::desk::Reviewed;
use serde_json::json;

use crate::engine::error::Error;
use crate::owner::web::layout::{Tab, field, hidden, no_default_button};
use crate::owner::web::undo::Undo;
use crate::owner::web::{App, Done};
use crate::owner::{desk, pages};
use crate::report::html::table;

/// Each page is drawn afresh, which takes a moment.
const PAGES_SHOWN: usize = 4;

struct Pictures {
    whole: Markup,
    spots: HashMap<String, Markup>,
}

fn picture(jpeg: &[u8], what: &str) -> Markup {
    html! { img.paper src={ "data:image/jpeg;base64," (STANDARD.encode(jpeg)) } alt=(what); }
}

fn pictures(shelf: &Shelf, reviewed: &Reviewed, fields: &[Field]) -> Result<Pictures, Error> {
    let (pages, file) = (shelf.pages(&reviewed.shelved.id)?, BillFile::open(&shelf.path_of(&reviewed.shelved.file)));
    let (mut whole, mut spots) = (Vec::new(), HashMap::new());
    for (at, page) in pages.iter().enumerate() {
        let spot_of = |field: &Field| {
            Some((*field, reviewed.bill().values.get(field)?.spot.filter(|it| it.page == page.number)?))
        };
        let (own, places): (Vec<Field>, Vec<Spot>) = fields.iter().filter_map(spot_of).unzip();
        let is_drawn = at < PAGES_SHOWN || !places.is_empty();
        // If the copy of the file is lost, the text that was read from it is still there to show.
        let views =
            file.as_ref().ok().filter(|_| is_drawn).and_then(|it| it.views(page, &places).ok()).unwrap_or_default();
        whole.push(match views.first() {
            Some(view) => picture(view, &format!("Page {}", page.number)),
            None => html! { pre.scroll.columns { (Page::as_text(std::slice::from_ref(page))) } },
        });
        let named = own.into_iter().zip(views.iter().skip(1));
        spots.extend(
            named.map(|(field, view)| {
                (field.key(), picture(view, &format!("Where the {} is printed", field.in_words())))
            }),
        );
    }
    Ok(Pictures { whole: html! { @for page in whole { (page) } }, spots })
}

fn input(reviewed: &Reviewed, own: Field, pictures: &Pictures) -> Markup {
    html! { div.sides {
        label {
            (own.in_words()[..1].to_uppercase()) (own.in_words()[1..])
            input type="text" name=(own.key()) value=[reviewed.bill().text(own)] maxlength="200" autocomplete="off";
            @if let Some(why) = reviewed.doubts.get(&own) { span.quiet { "Doubtful: " (why) "." } }
        }
        div { @if let Some(picture) = pictures.spots.get(&own.key()) { (picture) } }
    } }
}

fn decision_forms(reviewed: &Reviewed, first: &[Field], pictures: &Pictures) -> Markup {
    let kind = reviewed.bill().kind;
    html! {
        form.card method="post" {
            (no_default_button())
            @if reviewed.is_sampled { p { "Munshi has no doubt about this bill. It shows you a few such bills at random, to learn how often it is wrong without knowing." } }
            @for own in first { (input(reviewed, *own, pictures)) }
            details open[first.is_empty()] {
                summary { @if first.is_empty() { "What was read" } @else { "The other fields" } }
                label { "Kind" select name="kind" { @for it in DocumentKind::ALL { option value=[json!(it).as_str()] selected[it == kind] { (it.in_words()) } } } }
                @for own in Field::ALL.into_iter().filter(|it| !first.contains(it)) { (input(reviewed, own, pictures)) }
            }
            p.quiet { "Type each value as the bill prints it, even if the bill is wrong. Leave a box empty if it is not there." }
            button.primary name="choice" value="approve" { "Approve this bill" }
        }
        (set_aside_form())
    }
}

fn set_aside_form() -> Markup {
    html! { details { summary { "Set it aside" } form method="post" {
        (no_default_button()) (field("Why does it not belong?", "reason")) button name="choice" value="aside" { "Set it aside" }
    } } }
}

fn lines(reviewed: &Reviewed) -> Markup {
    let rows = html! { @for line in &reviewed.bill().lines { tr {
        td { (line.description) } td { @if let Some(quantity) = line.quantity { (quantity) } }
        td.figure { @if let Some(amount) = line.amount { (amount.rupees()) } }
    } } };
    html! { @if !reviewed.bill().lines.is_empty() { h2 { "Lines" } (table(&["Goods", "Quantity", "Amount"], &rows)) } }
}

pub(in crate::owner::web) async fn show(State(app): State<App>, Path(id): Path<String>) -> Response {
    app.page(Tab::Bills, async move |context| {
        let reviewed = context.desk()?.bill(&id)?;
        let (bill, shelved) = (reviewed.bill(), &reviewed.shelved);
        let first: Vec<Field> = if reviewed.is_sampled { Field::MAIN.into() } else { reviewed.doubts.keys().copied().collect() };
        let pictures = pictures(&Shelf::open(context.home.folder())?, &reviewed, &first)?;
        let values = html! { @for own in Field::ALL { @if let Some(value) = pages::shown(bill, own) { tr { td { (own.in_words()) } td { (value) } } } } };
        let body = html! {
            p.eyebrow { (shelved.file.name) " · " (pages::standing_of_bill(&reviewed)) }
            h1 { (bill.described()[..1].to_uppercase()) (bill.described()[1..]) }
            @for warning in &shelved.warnings { p.note.warn { "Note that " (warning) "." } }
            @for finding in &reviewed.findings {
                p.note.bad[finding.severity == Severity::BlocksCredit].warn[finding.severity == Severity::Check] {
                    strong { (finding.severity.in_words()) ": " } (finding.evidence) ". " span.quiet { "Rule: " (finding.rule) "." }
                }
            }
            @if reviewed.is_waiting() { (decision_forms(&reviewed, &first, &pictures)) } @else {
                @if bill.kind == DocumentKind::Agreement { (pages::agreement(&shelved.terms).html()) } @else { (table(&["Field", "Value"], &values)) }
                @if matches!(shelved.standing, Standing::Waiting) {
                    @if bill.kind == DocumentKind::Agreement { (set_aside_form()) }
                    @else { details { summary { "Correct it, or set it aside" } (decision_forms(&reviewed, &first, &pictures)) } }
                } @else {
                    form method="post" action="/bills/reopen" { (hidden("ids", &id)) button { "Take back your decision" } }
                }
            }
            (lines(&reviewed))
            h2 { "The document" }
            (pictures.whole)
        };
        Ok((bill.described(), body))
    })
    .await
}

pub(in crate::owner::web) async fn decide(
    State(app): State<App>,
    Path(id): Path<String>,
    Form(form): Form<HashMap<String, String>>,
) -> Response {
    app.act_with_undo(&format!("/bill/{id}"), async move |context, person| {
        let (desk, given) = (context.desk()?, |key: &str| form.get(key).map_or("", String::as_str));
        let said = match given("choice") {
            "approve" => {
                let typed: Vec<_> =
                    Field::ALL.into_iter().filter_map(|it| Some((it, form.get(&it.key())?.clone()))).collect();
                let kind = serde_json::from_value(given("kind").into()).ok();
                let bill = desk::decide_bills(&context.home, &desk, || desk.approve_bill(&id, kind, &typed, &person))?;
                format!("Approved {}. {}", bill.described(), pages::still_wrong(&desk.bill(&id)?).unwrap_or_default())
            }
            "aside" => {
                desk::decide_bills(&context.home, &desk, || desk.set_bill_aside(&id, given("reason"), &person))?;
                format!("Set aside {}.", desk.bill(&id)?.bill().described())
            }
            _ => return Err(Error::Usage("please choose what to do with it".into())),
        };
        let next = desk.bills()?.into_iter().find(|it| it.is_waiting() && it.needs_a_look());
        Ok((
            Done(next.map_or("/bills".into(), |it| format!("/bill/{}", it.shelved.id)), said),
            Some(Undo::Bills(vec![id])),
        ))
    })
    .await
}
