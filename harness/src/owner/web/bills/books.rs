//! A month's approved bills: as its books, against its register, and as downloads.

use std::collections::BTreeMap;

use axum::extract::{Path, State};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::internal::bills::{Bill, tally_vouchers};
use munshi_agent::internal::desk::{Reviewed, approved_in};
use munshi_agent::internal::gst::{Heads, Period};
use munshi_agent::internal::words::counted;

use crate::engine::error::Error;
use crate::owner::web::layout::Tab;
use crate::owner::web::{App, Done};
use crate::owner::{desk, pages};
use crate::report::html::table;

pub(super) fn months(bills: &[Reviewed]) -> Markup {
    let mut months: BTreeMap<Period, (usize, Heads)> = BTreeMap::new();
    for bill in approved_in(bills, None).into_iter().map(Reviewed::bill) {
        if let Some((count, tax)) = bill.date().map(|date| months.entry(Period::of(date)).or_default()) {
            (*count, *tax) = (*count + 1, *tax + bill.document().signed_tax());
        }
    }
    let rows = html! { @for (month, (count, tax)) in months.iter().rev() {
        tr { td { a href={ "/bills/month/" (month) } { (month.in_words()) } } td { (count) } td.figure { (tax.total().rupees()) } }
    } };
    html! { @if !months.is_empty() { h2 { "Approved bills, by month" } (table(&["Month", "Bills", "Tax"], &rows)) } }
}

pub(in crate::owner::web) async fn show(State(app): State<App>, Path(month): Path<Period>) -> Response {
    app.page(Tab::Bills, async move |context| {
        let desk = context.desk()?;
        let count = approved_in(&desk.bills()?, Some(month)).len();
        let body = html! {
            h1 { "Bills of " (month.in_words()) }
            p.lead { "You have approved " (counted(count, "bill")) "." }
            p.row {
                a.button href={ "/bills/month/" (month) "/register.csv" } { "Download as a register" }
                a.button href={ "/bills/month/" (month) "/tally.xml" } { "Download for Tally" }
            }
            @if desk::books_are_bills(&context.home, month) {
                p.note.good { "These bills are the month's books. Under Months, you need choose only its GSTR-2B." }
            } @else { @match desk.bills_against_register(month)? {
                Some(differences) => {
                    h2 { "Against your register" }
                    @if differences.is_empty() { p.note.good { "The register and the bills agree." } }
                    ul { @for difference in differences { li { (difference) } } }
                }
                None => form.card method="post" {
                    p { "This month has no register. Its approved bills can be its books, with nothing to type." }
                    button.primary { "Use these bills as the books" }
                },
            } }
        };
        Ok((format!("Bills of {}", month.in_words()), body))
    })
    .await
}

pub(in crate::owner::web) async fn use_as_books(State(app): State<App>, Path(month): Path<Period>) -> Response {
    let back = format!("/bills/month/{month}");
    app.act(&back.clone(), async move |context, _| {
        let (_, count) = desk::use_bills_as_books(&context.home, &context.desk()?, month)?;
        Ok(Done(
            back,
            format!("The books now hold {}. Giving a register for the month replaces them.", counted(count, "bill")),
        ))
    })
    .await
}

pub(in crate::owner::web) async fn download(
    State(app): State<App>,
    Path((month, name)): Path<(Period, String)>,
) -> Response {
    app.download(Tab::Bills, async move |context| {
        let all = context.desk()?.bills()?;
        let bills: Vec<&Bill> = approved_in(&all, Some(month)).into_iter().map(Reviewed::bill).collect();
        if name == "tally.xml" {
            return Ok((format!("bills-{month}.xml"), tally_vouchers(bills).into()));
        }
        let mut csv = Vec::new();
        pages::register_csv(&mut csv, &bills).map_err(Error::writing(name.as_ref()))?;
        Ok((format!("bills-{month}.csv"), csv))
    })
    .await
}
