//! Sales: the exceptions, revenue, and chat messages that wait for her reading.

use std::sync::atomic::Ordering;

use axum::Form;
use axum::extract::{Multipart, State};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::internal::sales::{Intent, KINDS, Marts, Message, Reading, Source};
use serde::Deserialize;

use super::layout::{Tab, hidden, no_default_button};
use super::{App, Done, upload};
use crate::engine::error::Error;
use crate::engine::files::write_atomically;
use crate::owner::desk;
use crate::report::html::table;

const SHOWN: usize = 200;
const MESSAGES_SHOWN: usize = 30;

#[derive(Deserialize)]
pub(super) struct ReadingForm {
    id: String,
    intent: Intent,
    product: String,
    size: String,
    quantity: String,
    price: String,
}

fn reading_form(message: &Message) -> Markup {
    let read = message.reading.clone().unwrap_or_default();
    html! {
        form.card method="post" action="/sales/message" {
            p.eyebrow { (message.party) ", " (message.at) }
            p.lines { (message.text) }
            p.quiet { (message.standing()) }
            (no_default_button())
            (hidden("id", &message.id))
            div.figures { @for (label, name, value) in [("Product", "product", &read.product), ("Size", "size", &read.size), ("Pieces", "quantity", &read.quantity), ("Price of one, ₹", "price", &read.price)] {
                label { (label) input type="text" name=(name) value=[value] maxlength="100"; }
            } }
            div.row {
                button name="intent" value="order" { "It is an order" }
                button name="intent" value="price" { "It is an agreed price" }
                button name="intent" value="other" { "It is neither" }
            }
        }
    }
}

fn figures(marts: &Marts, today: jiff::civil::Date) -> Result<Markup, Error> {
    let (exceptions, revenue) = (marts.exceptions(None, None)?, marts.revenue([None, None], None)?);
    let months = html! { @for row in revenue.iter().rev().take(SHOWN) {
        tr { td { (row.month) } td { (row.channel.replace("cod", "COD")) } td { (row.orders) } td.figure { (row.revenue.rupees()) } }
    } };
    Ok(html! {
        p.quiet { (marts.freshness(today)?) }
        @if !marts.has(Source::Nimbuspost)? {
            p.note.warn { "With no NimbusPost export, Munshi cannot see returns, cash on delivery or re-shipments." }
        } @else if exceptions.is_empty() { p.lead { "These exports show no order that needs your attention." } }
        @for (kind, title) in KINDS {
            @let own: Vec<_> = exceptions.iter().filter(|it| it.kind == kind).collect();
            @let rows = html! { @for it in own.iter().take(SHOWN) {
                tr { td.tight { "#" (it.order) } td.figure { (it.worth()) } td { (it.reason) " " strong { (it.next_step) } br; span.quiet { (it.day.as_deref().unwrap_or("")) } } }
            } };
            @if !own.is_empty() { h2 { (title) " (" (own.len()) ")" } (table(&["Order", "Amount", "What to do"], &rows)) }
            @if own.len() > SHOWN { p.quiet { "These are the largest " (SHOWN) "." } }
        }
        h2 { "Revenue" }
        p.quiet { "With tax, less refunds, and without cancelled or returned orders." }
        (table(&["Month", "Channel", "Orders", "Total"], &months))
    })
}

pub(super) async fn show(State(app): State<App>) -> Response {
    let is_reading = app.is_reading.load(Ordering::SeqCst);
    app.page(Tab::Sales, async move |context| {
        let marts = Marts::open(context.home.folder())?;
        let messages = marts.as_ref().map(|_| Ok::<_, Error>(context.warehouse()?.messages()?)).transpose()?.unwrap_or_default();
        let (waiting, read): (Vec<&Message>, Vec<&Message>) = messages.iter().rev().partition(|it| it.is_waiting());
        let deals: Vec<_> = read.iter().filter(|it| it.reading.as_ref().is_some_and(|it| it.intent != Intent::Other)).take(MESSAGES_SHOWN).collect();
        let body = html! {
            h1 { "Sales" }
            @if let Some(marts) = &marts { (figures(marts, context.as_of())?) }
            @if is_reading { p.note.warn { "The model is still reading your chats." } }
            @if !waiting.is_empty() { h2 #messages { "Messages for you to read (" (waiting.len()) ")" } }
            @for message in waiting.iter().take(MESSAGES_SHOWN) { (reading_form(message)) }
            @if !deals.is_empty() { details { summary { "Check the latest orders and prices read from chats" } @for message in deals { (reading_form(message)) } } }
            form.card method="post" enctype="multipart/form-data" {
                h2 { "Add exports" }
                @for source in Source::ALL { label { (source.brand()) input type="file" name=(source) multiple; } }
                button.primary { "Import" }
            }
        };
        Ok(("Sales".into(), body))
    })
    .await
}

pub(super) async fn import(State(app): State<App>, form: Multipart) -> Response {
    let (uploads, shared) = (upload::files(form).await, app.clone());
    app.act("/sales", async move |context, _| {
        let (folder, mut files) =
            (tempfile::tempdir_in(context.home.state("")).map_err(Error::writing(context.home.folder()))?, Vec::new());
        for ((field, name, bytes), at) in uploads?.into_iter().zip(0..) {
            let path = folder.path().join(format!("{at}/{name}"));
            write_atomically(&path, bytes)?;
            files.extend(
                Source::ALL.into_iter().find(|source| source.to_string() == field).map(|source| (source, path)),
            );
        }
        if files.is_empty() {
            return Err(Error::Usage("please choose at least one file".into()));
        }
        let imported = desk::import_sales(&context.home, &context.warehouse()?, &files).map_err(upload::by_name)?;
        shared.in_the_background(
            |app| &app.is_reading,
            async |context| desk::read_chats(&context.agent().await?, &context.warehouse()?, |_, _| {}).await.map(drop),
        );
        let notes: Vec<String> = imported.into_iter().flat_map(|it| it.notes).collect();
        Ok(Done("/sales".into(), format!("Imported. {}", notes.join(" "))))
    })
    .await
}

pub(super) async fn settle(State(app): State<App>, Form(form): Form<ReadingForm>) -> Response {
    app.act("/sales", async move |context, person| {
        let [product, size, quantity, price] = [form.product, form.size, form.quantity, form.price]
            .map(|text| Some(text.trim().to_owned()).filter(|it| !it.is_empty()));
        let reading = Reading { intent: form.intent, product, size, quantity, price, quote: None };
        desk::settle_message(
            &context.home,
            &context.desk()?,
            &context.warehouse()?,
            (&form.id, reading.clone()),
            &person,
        )?;
        Ok(Done("/sales".into(), format!("Noted, as {reading}.")))
    })
    .await
}
