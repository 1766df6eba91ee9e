//! Closing a month: its checklist, its worksheet, the lock, and the files for her accountant.

use std::collections::HashMap;

use axum::Form;
use axum::extract::{Multipart, Path, State};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::internal::desk::{Checklist, StepState};
use munshi_agent::internal::gst::{Heads, Period};
use munshi_agent::internal::import::{SALES_REGISTERS, check_sales};
use munshi_agent::internal::money::Money;
use munshi_agent::internal::reconcile::Unpaid;

use super::layout::{Tab, field, hidden, no_default_button};
use super::undo::Undo;
use super::{App, Done, upload};
use crate::engine::error::Error;
use crate::owner::{desk, pages};
use crate::report::html::table;

fn steps(list: &Checklist, month: Period) -> Markup {
    let of_month = list.action.as_ref().map_or("/months".into(), |action| format!("/month/{}", action.id));
    let titled = |name| match name {
        "files" => ("Files present", "/months".into()),
        "bills" => ("Bills read", "/bills".into()),
        "pairs" => ("Pairs settled", of_month.clone()),
        "suppliers" => ("Suppliers chased", format!("/suppliers?month={month}")),
        "anomalies" => ("Unusual entries seen", "#unusual".into()),
        "claim" => ("Claim approved", of_month.clone()),
        _ => ("Locked", "#lock".into()),
    };
    table(
        &["Step", "State"],
        &html! { @for step in &list.steps {
            @let (title, link) = titled(step.name);
            tr.differs[step.state == StepState::Waiting] {
                td { @if step.state == StepState::Waiting { a href=(link) { (title) } } @else { (title) } }
                td { strong { (pages::state_in_words(step.state)) ". " } (step.detail) }
            }
        } },
    )
}

fn inputs(month: Period, are_missing: bool) -> Markup {
    html! { details open[are_missing] {
        summary { "Give your sales, or the balance of your credit ledger" }
        form.card method="post" action={ "/closing/" (month) "/sales" } enctype="multipart/form-data" {
            label { "Your sales register, as Excel or CSV. Without one, Shopify's orders are used" input type="file" name="sales" required; }
            button { "Use this register" }
        }
        form.card method="post" {
            p { "What did your credit ledger hold on the portal, before this month's return?" }
            div.figures { @for head in Heads::NAMES { label { (head) ", ₹" input type="text" name=(head) value="0" required; } } }
            button name="choice" value="opening" { "Use this balance" }
        }
    } }
}

fn unpaid(bills: &[Unpaid], is_open: bool) -> Markup {
    html! { @if !bills.is_empty() { h2 { "Unpaid bills" } @for bill in bills {
        div.note.warn { p { (bill) } @if is_open { form method="post" { (hidden("bill", bill.id)) button.plain name="choice" value="paid" { "I have paid it" } } } }
    } } }
}

fn decisions(list: &Checklist, month: Period) -> Markup {
    html! {
        @if list.step("anomalies") == StepState::Waiting {
            form.card #unusual method="post" { (hidden("seen", list.id())) button name="choice" value="seen" { "I have looked at the unusual entries" } }
        }
        @if list.step("lock") == StepState::Waiting {
            form.card #lock method="post" {
                (hidden("seen", list.id()))
                @if list.closing.as_ref().is_some_and(|it| !it.worksheet.complete) { p.note.warn { "The worksheet is incomplete, and the report will say so." } }
                p { "Locking fixes these figures for your accountant. To change them later, you must reopen the month and give a reason." }
                button.primary name="choice" value="lock" { "Lock " (month.in_words()) }
            }
        }
        @if list.lock.is_some() { details { summary { "Reopen the month" } form method="post" {
            (no_default_button()) (field("Why must it change?", "reason")) button name="choice" value="reopen" { "Reopen it" }
        } } }
    }
}

pub(super) async fn show(State(app): State<App>, Path(month): Path<Period>) -> Response {
    app.page(Tab::Months, async move |context| {
        let desk = context.desk()?;
        desk.prepare_for_closing(month)?;
        let (list, title) = (desk.checklist(month)?, format!("Closing {}", month.in_words()));
        let record = desk.standing_of(month)?;
        let body = html! {
            h1 { (title) }
            @if list.lock.is_some() { p.row {
                a.button.primary href={ "/closing/" (month) "/report" } { "The report for your accountant" }
                a.button href={ "/closing/" (month) "/workbook" } { "The workbook" }
            } }
            (steps(&list, month))
            p { a href={ "/ims/" (month) } { "Act on IMS" } " · " a href={ "/year/" (month) } { "The year's GSTR-9 Table 8" } }
            @if let Some(record) = &record { (unpaid(&record.summary.unpaid, list.step("claim") != StepState::Done)) }
            @if let Some(closing) = &list.closing {
                @if list.lock.is_none() { (inputs(month, !closing.worksheet.complete)) }
                (pages::closing(closing).html())
            }
            (decisions(&list, month))
        };
        Ok((title, body))
    })
    .await
}

pub(super) async fn act(
    State(app): State<App>,
    Path(month): Path<Period>,
    Form(form): Form<HashMap<String, String>>,
) -> Response {
    let back = format!("/closing/{month}");
    app.act_with_undo(&back.clone(), async move |context, person| {
        let (desk, given) = (context.desk()?, |key: &str| form.get(key).map_or("", String::as_str));
        let said = match given("choice") {
            "seen" => desk.mark_unusual_seen(month, Some(given("seen")), &person).map(|()| "Noted.")?,
            "lock" => desk
                .lock(month, Some(given("seen")), &person)
                .map(|()| "Locked. The report and the workbook are ready.")?,
            "reopen" => desk.reopen_locked(month, given("reason"), &person).map(|()| "Reopened.")?,
            "opening" => {
                let [igst, cgst, sgst, cess] = Heads::NAMES
                    .map(|head| given(head).parse::<Money>().map_err(|error| Error::Usage(error.to_string())));
                desk.set_opening_credit(month, [igst?, cgst?, sgst?, cess?].into(), &person)
                    .map(|()| "Noted the balance.")?
            }
            "paid" => {
                desk::mark_paid(&context.home, &desk, month, given("bill"), &person)?;
                return Ok((Done(back, "Noted as paid.".into()), Undo::of_latest(&desk, None)?));
            }
            _ => return Err(Error::Usage("please choose what to do".into())),
        };
        Ok((Done(back, said.into()), None))
    })
    .await
}

pub(super) async fn take_sales(State(app): State<App>, Path(month): Path<Period>, form: Multipart) -> Response {
    let (files, back) = (upload::files(form).await, format!("/closing/{month}"));
    app.act(&back.clone(), async move |context, _| {
        let (_, name, bytes) = files?.pop().ok_or_else(|| Error::Usage("please choose your sales register".into()))?;
        context.desk()?.refuse_if_locked(month)?;
        desk::replace_month_file(&context.home, (SALES_REGISTERS, month), &name, &bytes, |path| {
            Ok(check_sales(path, month)?)
        })?;
        Ok(Done(back, format!("The month's sales now come from {name}.")))
    })
    .await
}

pub(super) async fn download(State(app): State<App>, Path((month, which)): Path<(Period, String)>) -> Response {
    app.download(Tab::Months, async move |context| {
        let desk = context.desk()?;
        let lock = desk.lock_on(month)?.ok_or_else(|| Error::Usage("lock the month first".into()))?;
        let [report, workbook] = desk::locked_files(&desk, &lock)?;
        Ok(if which == "workbook" { workbook } else { report })
    })
    .await
}

pub(super) async fn year(State(app): State<App>, Path(month): Path<Period>) -> Response {
    app.page(Tab::Months, async move |context| {
        let table = context.desk()?.table8(month.april())?;
        Ok(("GSTR-9".into(), html! { h1 { "The annual return" } (pages::table8(&table).html()) }))
    })
    .await
}
