//! Choosing a month's files.
//!
//! Files wait in a folder of their own until they have been read, so a wrong one never replaces a month's files.

use std::path::{Path, PathBuf};

use axum::Form;
use axum::extract::{Multipart, State};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::FileError;
use munshi_agent::internal::desk::{Desk, Inputs, Person, Prepared};
use munshi_agent::internal::gst::{Gstin, Period};
use munshi_agent::internal::import::{
    Columns, Header, INVOICES, STATEMENTS, data_files, misplaced, periods_in, read_statement, unknown_layout,
};
use munshi_agent::internal::store::Action;
use serde::Deserialize;

use super::layout::{Tab, hidden};
use super::moves::Moves;
use super::{App, Done, month, random_hex};
use crate::app::change::Change;
use crate::app::context::Context;
use crate::app::home::Home;
use crate::app::ledger::now;
use crate::engine::error::Error;
use crate::engine::files::write_atomically;
use crate::owner::pages::{self, standing};
use crate::report::html::table;

pub(super) const LIMIT_MB: usize = 100;

#[derive(Deserialize)]
pub(super) struct PeriodForm {
    period: Period,
}

pub(super) fn form() -> Markup {
    html! {
        form.card method="post" action="/months" enctype="multipart/form-data" {
            h2 { "Start a month" }
            label { "Your GSTR-2B, as downloaded from the portal" input type="file" name="statement" required multiple; }
            label { "Your purchase register, as Excel or CSV" input type="file" name="register" multiple; }
            button.primary { "Work out the credit" }
            p.quiet { "The files stay on this computer. With no register, the bills that you have approved are the books." }
        }
    }
}

pub(super) async fn show(State(app): State<App>) -> Response {
    app.page(Tab::Months, async |context| {
        let (months, mut held) = (context.desk()?.store.months()?, periods_in(context.home.folder(), STATEMENTS)?);
        held.retain(|period| months.iter().all(|action| !action.request.periods.contains(period)));
        let rows = html! {
            @for period in held.iter().rev() {
                tr { td { (period.in_words()) } td { form method="post" action="/months/prepare" {
                    (hidden("period", period)) "Its files are here. " button.plain { "Work out the credit" }
                } } }
            }
            @for action in months.iter().rev() {
                tr { td { a href={ "/month/" (action.id) } { (action.request.period.in_words()) } } td { (standing(action)) @if let Some(gstin) = action.request.registration { " " span.quiet { (gstin) } } " " a href={ "/closing/" (action.request.period) } { "Close the month" } } }
            }
        };
        let is_first = months.is_empty() && held.is_empty();
        Ok(("Months".into(), html! { h1 { "Months" } @if !is_first { (table(&["Month", "Standing"], &rows)) } (form()) }))
    })
    .await
}

/// The folder of an upload that has not been read yet.
pub(super) fn upload_folder(home: &Home, upload: &str) -> Result<PathBuf, Error> {
    let is_ours = !upload.is_empty() && upload.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_ours.then(|| home.state("incoming").join(upload)).ok_or_else(upload_expired)
}

pub(super) fn upload_expired() -> Error {
    Error::Usage("those files are no longer waiting; please choose them again".into())
}

/// A browser's name for a file, with nothing in it that could lead out of a folder.
pub(super) fn plain_name(given: &str) -> String {
    let name = given.rsplit(['/', '\\']).next().unwrap_or("");
    let name: String = name.chars().map(|c| if c.is_alphanumeric() || " .-()".contains(c) { c } else { '_' }).collect();
    name[name.ceil_char_boundary(name.len().saturating_sub(120))..].trim_start_matches(['.', ' ']).to_owned()
}

/// Each file of a form, with its field and its name.
pub(super) async fn files(mut form: Multipart) -> Result<Vec<(String, String, axum::body::Bytes)>, Error> {
    let cut_short =
        |_| Error::Usage(format!("the files did not arrive whole; together they must be under {LIMIT_MB} MB"));
    let mut files = Vec::new();
    while let Some(part) = form.next_field().await.map_err(cut_short)? {
        let (field, name) = (part.name().unwrap_or("").to_owned(), plain_name(part.file_name().unwrap_or("")));
        files.push((field, name, part.bytes().await.map_err(cut_short)?));
    }
    files.retain(|(_, name, _)| !name.is_empty());
    Ok(files)
}

/// Shortens the paths in an error to file names, since the temporary folder means nothing to the owner.
pub(super) fn by_name(error: Error) -> Error {
    if let Error::Input(problems) = error { Error::Input(problems.iter().map(pages::by_name).collect()) } else { error }
}

pub(super) async fn receive(State(app): State<App>, form: Multipart) -> Response {
    let (files, shared) = (files(form).await, app.clone());
    app.act("/months", async move |context, _| {
        let files = files?;
        let upload = random_hex()?;
        let folder = upload_folder(&context.home, &upload)?;
        let mut save = files.iter().map(|(field, name, bytes)| {
            let side = if field == "statement" { STATEMENTS } else { INVOICES };
            let path = folder.join(side).join(name);
            if path.exists() {
                return Err(Error::Usage(format!("two of the files are named {name}; rename one")));
            }
            write_atomically(&path, bytes)?;
            match data_files(&folder.join(side))?.contains(&path) {
                true => Ok(()),
                false => Err(FileError::new(Path::new(name), "is not a JSON, zip, Excel or CSV file").into()),
            }
        });
        let done = (save.try_for_each(|saved| saved))
            .and_then(|()| add_bills_if_no_register(context, &folder))
            .and_then(|()| import_upload(&shared, context, &upload, None));
        // The folder holds only copies of her files, so deleting it loses nothing.
        done.inspect_err(|_| drop(std::fs::remove_dir_all(&folder)))
    })
    .await
}

fn add_bills_if_no_register(context: &Context, upload: &Path) -> Result<(), Error> {
    let (statements, books) = (data_files(&upload.join(STATEMENTS))?, upload.join(INVOICES));
    if books.exists() || statements.is_empty() {
        return Ok(());
    }
    let period = read_statement(&statements).map_err(|error| by_name(error.into()))?.period(context.as_of());
    crate::owner::desk::write_bills_register(&context.desk()?, period, &books).map(drop)
}

fn inputs_in(statements: &Path, registers: &Path) -> Result<Inputs, Error> {
    match (data_files(statements)?, data_files(registers)?) {
        (statements, _) if statements.is_empty() => Err(Error::Usage("please choose the month's GSTR-2B".into())),
        (_, registers) if registers.is_empty() => {
            Err(Error::Usage("please choose the month's purchase register".into()))
        }
        (statements, registers) => Ok(Inputs { statements, registers }),
    }
}

/// Reads an upload and files it under its month, remembering the `layout` that a person pointed out for
/// it. If anything fails, the month's earlier files stay in place and the layout is not remembered.
pub(super) fn import_upload(
    app: &App,
    context: &Context,
    upload: &str,
    layout: Option<(Columns, Person)>,
) -> Result<Done, Error> {
    let (desk, folder) = (context.desk()?, upload_folder(&context.home, upload)?);
    let inputs = inputs_in(&folder.join(STATEMENTS), &folder.join(INVOICES))?;
    let columns = desk.columns()?;
    let explained =
        |error: FileError| by_name(misplaced(&inputs.statements, &inputs.registers, &columns).unwrap_or(error).into());
    read_statement(&inputs.statements).map_err(explained)?;
    let change = Change::begin(&context.home, &desk.store)?;
    if let Some((columns, person)) = layout {
        desk.set_layout(columns, &person)?;
    }
    let columns = desk.columns()?;
    let unknown = inputs.registers.iter().find_map(|path| unknown_layout(path, &columns).transpose());
    if unknown.transpose().map_err(explained)?.is_some() {
        misplaced(&inputs.statements, &inputs.registers, &columns)
            .map_or(Ok(()), |error| Err(by_name(error.into())))?;
        change.commit()?;
        return Ok(Done(format!("/months/columns/{upload}"), String::new()));
    }
    let month = desk.month(&inputs).map_err(|error| by_name(error.into()))?;
    let period = month.reconciliation.period;
    if let Some(claim) = desk.closing(period, month.summary.statement.gstin)? {
        let warning = month.departs_from(&claim).unwrap_or_default();
        return Err(Error::Refused(format!(
            "these files are for {}. {} {warning}",
            period.in_words(),
            Prepared::Closed(claim)
        )));
    }
    let (mut moves, folders) = (Moves::default(), folders_for(&context.home, period, month.summary.statement.gstin)?);
    for (side, to) in [STATEMENTS, INVOICES].into_iter().zip(folders.clone()) {
        let aside = to.join(format!("replaced-{}-{}", now().replace(':', ""), &upload[..4.min(upload.len())]));
        for (from, into) in [(&to, &aside), (&folder.join(side), &to)] {
            data_files(from)?.into_iter().try_for_each(|file| moves.move_into(file, into))?;
        }
    }
    let action = prepare(&desk, &folders)?;
    change.commit()?;
    moves.keep();
    // The folder is empty now, so leaving it behind would do no harm.
    let _ = std::fs::remove_dir_all(&folder);
    Ok(open_month(app, &action, month.headers.iter().any(Header::needs_a_look)))
}

/// Where a month's statement and register go. If the month already has another registration's files, those of this one
/// get folders of their own inside them.
fn folders_for(home: &Home, period: Period, registration: Option<Gstin>) -> Result<[PathBuf; 2], Error> {
    let folders = [STATEMENTS, INVOICES].map(|side| home.join(format!("{side}/{period}")));
    let held = read_statement(&data_files(&folders[0])?).ok().and_then(|statement| statement.gstin);
    Ok(match registration.filter(|own| held.is_some_and(|held| held != *own)) {
        Some(own) => folders.map(|folder| folder.join(own.as_str())),
        None => folders,
    })
}

fn open_month(app: &App, action: &Action, asks_about_columns: bool) -> Done {
    if asks_about_columns {
        return Done(format!("/month/{}/columns", action.id), String::new());
    }
    month::request_advice(app, action);
    Done(format!("/month/{}", action.id), String::new())
}

fn prepare(desk: &Desk, [statements, registers]: &[PathBuf; 2]) -> Result<Action, Error> {
    match desk.prepare(&desk.month(&inputs_in(statements, registers)?)?)? {
        Prepared::Waiting(action) => Ok(action),
        closed @ Prepared::Closed(_) => Err(Error::Refused(closed.to_string())),
    }
}

pub(super) async fn prepare_from_files(
    State(app): State<App>,
    Form(PeriodForm { period }): Form<PeriodForm>,
) -> Response {
    let shared = app.clone();
    app.act("/months", async move |context, _| {
        let action = prepare(&context.desk()?, &folders_for(&context.home, period, None)?)?;
        Ok(open_month(&shared, &action, false))
    })
    .await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_name_cannot_leave_its_folder() {
        assert_eq!(
            ["../../SOUL.md", r"C:\x\july 2B.json", "..", "a\nb:.csv"].map(plain_name),
            ["SOUL.md", "july 2B.json", "", "a_b_.csv"]
        );
    }
}
