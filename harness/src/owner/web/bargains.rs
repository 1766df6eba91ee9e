//! Bargains: quotes beside what she has paid, and counter-offers within her bounds.

use std::collections::HashMap;

use axum::Form;
use axum::extract::{Query, State};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::internal::desk::{BargainView, Ranked};
use munshi_agent::internal::money::{Money, parse_decimal};
use munshi_agent::internal::suppliers::{Covers, LetterLanguage, QuoteReading, TaxTerms};

use super::layout::{Tab, field, hidden, no_default_button};
use super::suppliers::{View, language_link, language_name, sending};
use super::{App, Done};
use crate::engine::error::Error;
use crate::owner::{desk, pages};

fn quote_card(bargain: &BargainView, ranked: &Ranked, language: LetterLanguage) -> Markup {
    let about =
        html! { (no_default_button()) (hidden("bargain", &bargain.id)) (hidden("supplier", &ranked.quote.supplier)) };
    html! { div.card {
        h3 { (ranked.quote.supplier) }
        @if !ranked.quote.text.is_empty() { p.lines.quiet { "“" (ranked.quote.text) "”" } }
        @if let Some(offer) = ranked.offer {
            form method="post" {
                (about) (hidden("language", language_name(language)))
                label { "Your offer for one piece, ₹" input type="text" name="price" value=(offer) required; }
                label { "The letter, which you may reword" textarea name="text" rows="6" { (ranked.draft) } }
                button.primary name="choice" value="offer" { "Approve this offer" }
            }
        } @else { p.note.warn[ranked.before_tax.is_none()] { (ranked.draft) } }
        @if let Some(letter) = ranked.letters.last() { (sending(letter)) }
        details open[ranked.before_tax.is_none()] { summary { "Give the price yourself" } form method="post" {
            (about) (field("The price of one piece, ₹", "price"))
            div.row { button name="choice" value="extra" { "GST is extra" } button name="choice" value="included" { "GST is included" } }
        } }
    } }
}

pub(super) async fn show(State(app): State<App>, Query(View { language, .. }): Query<View>) -> Response {
    app.page(Tab::Suppliers, async move |context| {
        let bargains = context.desk()?.open_bargains(language)?;
        let body = html! {
            h1 { "Bargains" }
            p { "An offer is at most 10% under the quote and never under your floor, and you make at most two to a supplier." }
            @if !bargains.is_empty() { (language_link("/bargains?", language)) }
            @for bargain in &bargains {
                (pages::quotes(bargain).html())
                @for ranked in &bargain.quotes { (quote_card(bargain, ranked, language)) }
                form.card method="post" {
                    (no_default_button()) (hidden("bargain", &bargain.id)) (field("Supplier", "supplier"))
                    label { "Paste their quote, or their answer to your offer" textarea name="text" rows="3" required {} }
                    button name="choice" value="quote" { "Read the quote" }
                }
                details { summary { "Stop bargaining for " (bargain.product) } form method="post" { (hidden("bargain", &bargain.id)) button name="choice" value="end" { "Stop" } } }
            }
            form.card method="post" {
                h2 { "Start a bargain" }
                (field("Product", "product")) (field("Your floor: the least that you will offer for one piece, before tax, ₹", "price"))
                label { "Its rate of GST, %, if you know it" input type="text" name="rate" maxlength="6"; }
                button.primary name="choice" value="start" { "Start" }
            }
        };
        Ok(("Bargains".into(), body))
    })
    .await
}

pub(super) async fn act(State(app): State<App>, Form(form): Form<HashMap<String, String>>) -> Response {
    app.act("/bargains", async move |context, person| {
        let (desk, given) = (context.desk()?, |key: &str| form.get(key).map_or("", |text| text.trim()));
        let price = || given("price").parse::<Money>().map_err(|error| Error::Usage(error.to_string()));
        let (bargain, supplier) = (given("bargain"), given("supplier"));
        let said = match given("choice") {
            "start" => {
                let rate = Some(given("rate").trim_end_matches('%')).filter(|rate| !rate.is_empty());
                let rate = rate
                    .map(|rate| {
                        parse_decimal(rate)
                            .ok_or_else(|| Error::Usage(format!("{rate:?} is not a rate; write it like 18")))
                    })
                    .transpose()?;
                desk.start_bargain(given("product"), price()?, rate, &person)
                    .map(|_| "Started. Now give each supplier's quote.")?
            }
            choice @ ("quote" | "extra" | "included") => {
                let tax = if choice == "included" { TaxTerms::Included } else { TaxTerms::Extra };
                let hers = (choice != "quote").then(price).transpose()?.map(|price| QuoteReading {
                    price: Some(price),
                    tax,
                    covers: Covers::All,
                });
                desk.add_quote(bargain, desk::read_quote(context, supplier, given("text"), hers).await?, &person)
                    .map(|()| "Added the quote.")?
            }
            "offer" => {
                let language = serde_json::from_value(given("language").into()).unwrap_or_default();
                desk.approve_offer((bargain, supplier), language, Some(price()?), Some(given("text")), &person)
                    .map(|_| "Approved. Now send it.")?
            }
            "end" => desk.end_bargain(bargain, &person).map(|()| "Stopped.")?,
            _ => return Err(Error::Usage("please choose what to do".into())),
        };
        Ok(Done("/bargains".into(), said.into()))
    })
    .await
}
