//! IMS: the action that Munshi proposes for each record, and the file that she uploads.

use std::collections::HashMap;

use axum::Form;
use axum::extract::{Multipart, Path, State};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::internal::desk::{IMS, IMS_IS_UNTRIED};
use munshi_agent::internal::gst::Period;
use munshi_agent::internal::import::{data_files, read_ims};
use munshi_agent::internal::ims::{ImsAction, ImsProposal};

use super::layout::{Tab, hidden, no_default_button};
use super::{App, Done, upload};
use crate::engine::error::Error;
use crate::owner::desk;
use crate::report::html::table;

fn records(records: &[&ImsProposal]) -> Markup {
    table(
        &["Record", "Tax", "Action"],
        &html! { @for record in records { tr {
            td { (record.document) br; span.quiet { (record.reason) } }
            td.figure { (record.tax.rupees()) }
            td { select name=(record.id) aria-label={ "Action for " (record.document) } {
                @for action in ImsAction::ALL.into_iter().filter(|it| *it != ImsAction::Pending || record.may_be_pending) {
                    option selected[action == record.action] { (action.name()) }
                }
            } }
        } } },
    )
}

pub(super) async fn show(State(app): State<App>, Path(month): Path<Period>) -> Response {
    app.page(Tab::Months, async move |context| {
        let (desk, title) = (context.desk()?, format!("IMS for {}", month.in_words()));
        let is_given = !data_files(&context.home.join(format!("{IMS}/{month}")))?.is_empty();
        let list = is_given.then(|| desk.ims(month)).transpose();
        let body = html! {
            h1 { (title) }
            @match &list {
                Ok(Some(list)) => {
                    @let (accepted, others): (Vec<_>, Vec<_>) = list.records.iter().partition(|it| it.action == ImsAction::Accept);
                    @if desk.approved_ims(month, &list.id)?.is_some() {
                        div.note.good { p { a.button.primary href={ "/ims/" (month) "/upload" } { "Download the file that you approved" } } p { (IMS_IS_UNTRIED) } }
                        p.quiet { "Below are Munshi's own proposals. Approving again replaces that file." }
                    }
                    @for note in &list.notes { p.note.warn { (note) } }
                    form method="post" {
                        (no_default_button()) (hidden("seen", &list.id))
                        @if !others.is_empty() { (records(&others)) }
                        @if !accepted.is_empty() { details open[others.is_empty()] { summary { "To accept (" (accepted.len()) ")" } (records(&accepted)) } }
                        button.primary { "Approve these actions" }
                    }
                },
                Ok(None) => {},
                Err(error) => p.note.bad { (error) },
            }
            form.card method="post" action={ "/ims/" (month) "/upload" } enctype="multipart/form-data" {
                label { "Your latest download from IMS, as JSON or zip" input type="file" name="download" required; }
                button { "Propose the actions" }
            }
        };
        Ok((title, body))
    })
    .await
}

pub(super) async fn take_download(State(app): State<App>, Path(month): Path<Period>, form: Multipart) -> Response {
    let (files, back) = (upload::files(form).await, format!("/ims/{month}"));
    app.act(&back.clone(), async move |context, _| {
        let (_, name, bytes) = files?.pop().ok_or_else(|| Error::Usage("please choose the download".into()))?;
        desk::replace_month_file(&context.home, (IMS, month), &name, &bytes, |path| Ok(read_ims(path).map(drop)?))?;
        Ok(Done(back, String::new()))
    })
    .await
}

pub(super) async fn approve(
    State(app): State<App>,
    Path(month): Path<Period>,
    Form(mut form): Form<HashMap<String, String>>,
) -> Response {
    let back = format!("/ims/{month}");
    app.act(&back.clone(), async move |context, person| {
        let seen = form.remove("seen").unwrap_or_default();
        let chosen = form.into_iter().map(|(id, action)| Ok((id, serde_json::from_value(action.into())?)));
        let chosen: Vec<_> =
            chosen.collect::<Result<_, serde_json::Error>>().map_err(|error| Error::Usage(error.to_string()))?;
        context.desk()?.approve_ims(month, &seen, &chosen, &person)?;
        Ok(Done(back, "Approved. Download the file, and upload it on the portal.".into()))
    })
    .await
}

pub(super) async fn upload_file(State(app): State<App>, Path(month): Path<Period>) -> Response {
    app.download(Tab::Months, async move |context| {
        let desk = context.desk()?;
        let file = desk
            .approved_ims(month, &desk.ims(month)?.id)?
            .ok_or_else(|| Error::Refused("approve the actions first".into()))?;
        Ok((format!("ims-upload-{month}.json"), file.to_string().into()))
    })
    .await
}
