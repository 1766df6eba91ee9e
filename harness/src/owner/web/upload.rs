//! Choosing a month's files, and pointing at the columns of a register that Munshi does not know.
//!
//! Files wait in a folder of their own until they have been read, so a wrong one never replaces a month's files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use axum::Form;
use axum::extract::{Multipart, Path as Part, State};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::FileError;
use munshi_agent::internal::desk::{Desk, Inputs, Person, Prepared};
use munshi_agent::internal::gst::Period;
use munshi_agent::internal::import::{Columns, INVOICES, STATEMENTS, Unknown, data_files, periods_in, unknown_layout};
use munshi_agent::internal::store::Action;
use serde::Deserialize;
use serde_json::json;

use super::layout::{Tab, hidden};
use super::moves::Moves;
use super::{App, Done, month, random_hex};
use crate::app::change::Change;
use crate::app::context::Context;
use crate::app::home::Home;
use crate::app::ledger::now;
use crate::engine::error::Error;
use crate::engine::files::write_atomically;
use crate::owner::pages::standing;
use crate::report::html::table;

pub(super) const LIMIT_MB: usize = 100;
const FIELDS: [(&str, &str); 13] = [
    ("name", "Supplier's name"),
    ("gstin", "Supplier's GSTIN"),
    ("number", "Supplier's bill number"),
    ("date", "Bill date"),
    ("taxable", "Taxable value"),
    ("igst", "IGST"),
    ("cgst", "CGST"),
    ("sgst", "SGST"),
    ("cess", "Cess"),
    ("total", "Bill total"),
    ("kind", "Kind of entry (bill, return)"),
    ("eligibility", "Whether credit is eligible"),
    ("reverse_charge", "Whether it is reverse charge"),
];

#[derive(Deserialize)]
pub(super) struct PeriodForm {
    period: Period,
}

pub(super) fn form() -> Markup {
    html! {
        form.card method="post" action="/months" enctype="multipart/form-data" {
            h2 { "Start a month" }
            label { "Your GSTR-2B, as downloaded from the portal" input type="file" name="statement" required multiple; }
            label { "Your purchase register, as Excel or CSV" input type="file" name="register" required multiple; }
            button.primary { "Work out the credit" }
            p.quiet { "The files stay on this computer." }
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
                tr { td { a href={ "/month/" (action.id) } { (action.request.period.in_words()) } } td { (standing(action)) @if let Some(gstin) = action.request.registration { " " span.quiet { (gstin) } } } }
            }
        };
        let is_first = months.is_empty() && held.is_empty();
        Ok(("Months".into(), html! { h1 { "Months" } @if !is_first { (table(&["Month", "Standing"], &rows)) } (form()) }))
    })
    .await
}

/// The folder of an upload that has not been read yet.
fn upload_folder(home: &Home, upload: &str) -> Result<PathBuf, Error> {
    let is_ours = !upload.is_empty() && upload.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_ours.then(|| home.state("incoming").join(upload)).ok_or_else(upload_expired)
}

fn upload_expired() -> Error {
    Error::Usage("those files are no longer waiting; please choose them again".into())
}

/// A browser's name for a file, with nothing in it that could lead out of a folder.
fn plain_name(given: &str) -> String {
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
    let Error::Input(mut problems) = error else { return error };
    problems.iter_mut().for_each(|it| it.file = it.file.file_name().unwrap_or_default().into());
    Error::Input(problems)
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
        let done = save.try_for_each(|saved| saved).and_then(|()| import_upload(&shared, context, &upload, None));
        // The folder holds only copies of her files, so deleting it loses nothing.
        done.inspect_err(|_| drop(std::fs::remove_dir_all(&folder)))
    })
    .await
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

fn first_unknown_layout(context: &Context, folder: &Path, layouts: Vec<Columns>) -> Result<Option<Unknown>, Error> {
    let columns = context.settings.rules().columns.or(layouts);
    let registers = data_files(&folder.join(INVOICES))?;
    Ok(registers.iter().find_map(|path| unknown_layout(path, &columns).transpose()).transpose()?)
}

/// Reads an upload and files it under its month, remembering the `layout` that a person pointed out for
/// it. If anything fails, the month's earlier files stay in place and the layout is not remembered.
fn import_upload(app: &App, context: &Context, upload: &str, layout: Option<(Columns, Person)>) -> Result<Done, Error> {
    let (desk, folder) = (context.desk()?, upload_folder(&context.home, upload)?);
    let inputs = inputs_in(&folder.join(STATEMENTS), &folder.join(INVOICES))?;
    munshi_agent::internal::import::read_statement(&inputs.statements).map_err(|error| by_name(error.into()))?;
    let change = Change::begin(&context.home, &desk.store)?;
    if let Some((columns, person)) = layout {
        desk.set_layout(columns, &person)?;
    }
    if first_unknown_layout(context, &folder, desk.store.memory()?.layouts()).map_err(by_name)?.is_some() {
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
    let mut moves = Moves::default();
    for side in [STATEMENTS, INVOICES] {
        let to = context.home.join(format!("{side}/{period}"));
        let aside = to.join(format!("replaced-{}-{}", now().replace(':', ""), &upload[..4.min(upload.len())]));
        for (from, into) in [(&to, &aside), (&folder.join(side), &to)] {
            data_files(from)?.into_iter().try_for_each(|file| moves.move_into(file, into))?;
        }
    }
    let action = prepare(context, &desk, period)?;
    change.commit()?;
    moves.keep();
    // The folder is empty now, so leaving it behind would do no harm.
    let _ = std::fs::remove_dir_all(&folder);
    Ok(open_month(app, &action))
}

fn open_month(app: &App, action: &Action) -> Done {
    month::request_advice(app, action);
    Done(format!("/month/{}", action.id), String::new())
}

fn prepare(context: &Context, desk: &Desk, period: Period) -> Result<Action, Error> {
    let [statements, registers] = [STATEMENTS, INVOICES].map(|side| context.home.join(format!("{side}/{period}")));
    match desk.prepare(&desk.month(&inputs_in(&statements, &registers)?)?)? {
        Prepared::Waiting(action) => Ok(action),
        closed @ Prepared::Closed(_) => Err(Error::Refused(closed.to_string())),
    }
}

pub(super) async fn prepare_from_files(
    State(app): State<App>,
    Form(PeriodForm { period }): Form<PeriodForm>,
) -> Response {
    let shared = app.clone();
    app.act("/months", async move |context, _| Ok(open_month(&shared, &prepare(context, &context.desk()?, period)?)))
        .await
}

pub(super) async fn ask_columns(State(app): State<App>, Part(upload): Part<String>) -> Response {
    app.page(Tab::Months, async move |context| {
        let (folder, layouts) = (upload_folder(&context.home, &upload)?, context.desk()?.store.memory()?.layouts());
        let Unknown { headings, sample, .. } = first_unknown_layout(context, &folder, layouts)?.ok_or_else(upload_expired)?;
        let body = html! {
            h1 { "Which column is which?" }
            p.lead { "Munshi has not seen a register like this one. Point at its columns once, and it will remember." }
            p { "It needs the date, the supplier or the bill number, and either IGST or both CGST and SGST." }
            form.card method="post" {
                div.figures { @for (field, label) in FIELDS {
                    label { (label) select name=(field) {
                        option value="" { "None, or let Munshi find it" }
                        @for (at, heading) in headings.iter().enumerate().filter(|(_, heading)| !heading.is_empty()) {
                            option value=(heading) { (heading) @if let Some(cell) = sample.get(at).filter(|it| !it.is_empty()) { " (" (cell) ")" } }
                        }
                    } }
                } }
                button.primary { "Remember, and work out the credit" }
            }
        };
        Ok(("Columns".into(), body))
    })
    .await
}

pub(super) async fn set_columns(
    State(app): State<App>,
    Part(upload): Part<String>,
    Form(mut chosen): Form<BTreeMap<String, String>>,
) -> Response {
    let shared = app.clone();
    app.act(&format!("/months/columns/{upload}"), async move |context, person| {
        chosen.retain(|_, heading| !heading.is_empty());
        if let Some(twice) =
            chosen.values().find(|heading| chosen.values().filter(|other| other == heading).count() > 1)
        {
            return Err(Error::Usage(format!("“{twice}” cannot be two things; choose it once")));
        }
        let columns: Columns =
            serde_json::from_value(json!(chosen)).map_err(|error| Error::Usage(error.to_string()))?;
        let (desk, folder) = (context.desk()?, upload_folder(&context.home, &upload)?);
        let known = desk.store.memory()?.layouts();
        let before = first_unknown_layout(context, &folder, known.clone())?.ok_or_else(upload_expired)?;
        let after = first_unknown_layout(context, &folder, [vec![columns.clone()], known].concat())?;
        if after.is_some_and(|after| after.headings == before.headings) {
            return Err(Error::Usage(
                "that is not enough to read it; please check the date, supplier and tax columns".into(),
            ));
        }
        import_upload(&shared, context, &upload, Some((columns, person)))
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
