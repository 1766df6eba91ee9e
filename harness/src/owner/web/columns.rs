//! The page on which she says which column of her register is which, and sees what that gives before it is remembered.

use std::collections::BTreeMap;
use std::path::PathBuf;

use axum::Form;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::internal::desk::Desk;
use munshi_agent::internal::gst::{Books, Heads};
use munshi_agent::internal::import::{Column, Columns, Header, INVOICES, data_files, read_books, unknown_layout};
use munshi_agent::internal::memory::Fact;
use munshi_agent::internal::store::Action;
use munshi_agent::internal::words::counted;

use super::layout::{Tab, hidden};
use super::month::by_head;
use super::undo::Undo;
use super::upload::{by_name, import_upload, upload_expired, upload_folder};
use super::{App, Done, pair};
use crate::app::change::Change;
use crate::app::context::Context;
use crate::engine::error::Error;
use crate::owner::{desk, pages};
use crate::report::html::table;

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
/// The choice that says a field has no column. A heading is trimmed, so none can be this.
const NO_COLUMN: &str = " ";
/// The form's field for the table that it is about, counted from 0.
const TABLE: &str = "table";
const BILLS_PREVIEWED: usize = 5;

/// What the form sends: a heading for each field, and a tick for each column that she dismisses.
type Choices = BTreeMap<String, String>;

/// The registers of a month or an upload, as they are read today.
struct Registers {
    paths: Vec<PathBuf>,
    /// Her settings, with the layouts that she has pointed out before.
    columns: Columns,
    tables: Vec<Header>,
    /// What stops the first table from being read at all, if anything does.
    problem: Option<String>,
}

impl Registers {
    fn read(desk: &Desk, paths: Vec<PathBuf>) -> Result<Self, Error> {
        let columns = desk.columns()?;
        let unknown = paths.iter().find_map(|path| unknown_layout(path, &columns).transpose()).transpose()?;
        let (mut tables, problem) = match unknown {
            Some(unknown) => (vec![*unknown.header], Some(unknown.problem)),
            None => match read_books(&paths, &columns) {
                Ok(books) => (books.headers, None),
                Err(error) => (Vec::new(), Some(pages::by_name(&error).to_string())),
            },
        };
        tables.sort_by_key(|table| (!table.needs_a_look(), table.headings()));
        tables.dedup_by_key(|table| table.headings());
        Ok(Self { paths, columns, tables, problem })
    }

    fn of_upload(context: &Context, upload: &str) -> Result<Self, Error> {
        let paths = data_files(&upload_folder(&context.home, upload)?.join(INVOICES))?;
        if paths.is_empty() { Err(upload_expired()) } else { Self::read(&context.desk()?, paths).map_err(by_name) }
    }

    fn table(&self, choices: &Choices) -> Option<(usize, &Header)> {
        self.tables.iter().enumerate().nth(choices.get(TABLE).and_then(|at| at.parse().ok()).unwrap_or(0))
    }

    fn layout(&self, choices: &Choices) -> Result<Columns, Error> {
        let (_, table) = self.table(choices).ok_or_else(upload_expired)?;
        let chosen = FIELDS.iter().filter_map(|(field, _)| {
            let heading = choices.get(*field).filter(|heading| !heading.is_empty())?;
            Some((*field, Some(heading.as_str()).filter(|heading| *heading != NO_COLUMN)))
        });
        let is_dismissed = |(at, _): &(usize, &Column)| choices.contains_key(&format!("dismiss-{at}"));
        let dismissed =
            table.columns.iter().enumerate().filter(is_dismissed).map(|(_, column)| column.heading.as_str());
        table.with_choices(&chosen.collect(), &Vec::from_iter(dismissed)).map_err(Error::Usage)
    }

    /// Returns `None` if the layout reads its own table, and another file has a layout that is still unknown.
    fn read_with(&self, layout: &Columns, choices: &Choices) -> Result<Option<Books>, Error> {
        let (columns, own) = (self.columns.preferring(layout), self.table(choices).map(|(_, table)| table.headings()));
        match self.paths.iter().find_map(|path| unknown_layout(path, &columns).transpose()).transpose()? {
            Some(unknown) if Some(unknown.header.headings()) != own => Ok(None),
            Some(_) => Err(Error::Usage(
                "that is not enough to read it; please check the date, supplier and tax columns".into(),
            )),
            None => Ok(Some(read_books(&self.paths, &columns).map_err(|error| by_name(error.into()))?)),
        }
    }

    /// Her choices as a layout, provided that it reads the registers.
    fn checked(&self, choices: &Choices) -> Result<Columns, Error> {
        let layout = self.layout(choices)?;
        self.read_with(&layout, choices).map(|_| layout)
    }

    /// `address` is that of this page. With no `choices` yet, it previews the registers as they are read today.
    fn form(&self, address: &str, choices: &Choices) -> Markup {
        let Some((at, header)) = self.table(choices) else {
            return html! { p.note.bad { (self.problem.as_deref().unwrap_or("The register has no table.")) } };
        };
        let is_previewed = choices.keys().any(|field| field != TABLE);
        html! {
            @if let Some(problem) = &self.problem {
                p.lead { "Munshi has not seen a register like this one: it " (problem) ". Point at its columns once, and it will remember." }
                p { "It needs the date, the supplier or the bill number, and either IGST or both CGST and SGST." }
            } @else if header.needs_a_look() {
                p.lead { "Before it shows a total, Munshi needs you to check how your register was read." }
            }
            @for (column, resemblance) in header.unread() {
                p.note.warn { "“" (column.heading) "” was not read, but looks like " (resemblance.in_words()) ": " (column.samples.join(", ")) "." }
            }
            @if let Some(shortfall) = &header.shortfall { p.note.warn { "In this register, " (shortfall) } }
            form.card method="post" action=(address) {
                (hidden(TABLE, at))
                div.figures { @for (field, label) in FIELDS { (select(header, field, label, choices)) } }
                @for (at, column) in header.columns.iter().enumerate().filter(|(_, it)| it.resembles.is_some()) {
                    @let name = format!("dismiss-{at}");
                    label { input type="checkbox" name=(name) checked[choices.contains_key(&name)]; " “" (column.heading) "” is none of these; leave it out" }
                }
                div.row {
                    button formmethod="get" formaction={ (address) "#preview" } { "Preview" }
                    button.primary { "Remember, and work out the credit" }
                }
            }
            @if is_previewed || self.problem.is_none() {
                h2 #preview { @if is_previewed { "With these choices" } @else { "As it is read now" } }
                @match self.layout(choices).and_then(|layout| self.read_with(&layout, choices)) {
                    Ok(Some(books)) => (preview(&books)),
                    Ok(None) => p { "That reads this register. Munshi will ask about the next one." },
                    Err(error) => p.note.bad { (super::layout::sentence(&error)) },
                }
            }
            h2 { "Its columns" }
            (table(&["Heading", "Read as", "For example"], &html! { @for column in header.columns.iter().filter(|it| !it.heading.is_empty()) { tr {
                td { (column.heading) }
                td { (column.field.map_or("Not read", |own| FIELDS.iter().find(|(field, _)| *field == own).map_or("Remarks", |(_, label)| label))) }
                td { (column.samples.join(" · ")) }
            } } }))
            @for (other, header) in self.tables.iter().enumerate().filter(|(other, _)| *other != at) {
                p { a href={ (address) "?" (TABLE) "=" (other) } { "Another table: " (header.headings().join(", ")) } }
            }
        }
    }
}

fn select(header: &Header, field: &str, label: &str, choices: &Choices) -> Markup {
    let (found, chosen) = (header.read_as(field), choices.get(field).map_or("", String::as_str));
    html! {
        label { (label) select name=(field) {
            option value="" { @if found.is_empty() { "None" } @else { (found.join(" and ")) } }
            @if !found.is_empty() { option value=(NO_COLUMN) selected[chosen == NO_COLUMN] { "None" } }
            @for Column { heading, samples, .. } in header.columns.iter().filter(|it| !it.heading.is_empty()) {
                option value=(heading) selected[chosen == heading] { (heading) @if let Some(sample) = samples.first() { " (" (sample) ")" } }
            }
        } }
    }
}

/// The first few bills. While a column is still unread, their sum would mislead, so it is left out.
fn preview(books: &Books) -> Markup {
    let documents = || books.purchases.iter().map(|purchase| &purchase.document);
    let rows = html! { @for document in documents().take(BILLS_PREVIEWED) { tr {
        td { (document.supplier()) @if let Some(gstin) = document.name.as_ref().and(document.gstin) { br; span.quiet { (gstin) } } }
        td { (document.number.as_deref().unwrap_or("No number")) br; span.quiet { (pair::date(document)) } }
        td.figure { (document.total.map(|total| total.rupees()).unwrap_or_default()) }
        td { (by_head(document.signed_tax())) }
    } } };
    html! {
        (table(&["Supplier", "Bill", "Total", "Its tax"], &rows))
        @if books.is_complete() {
            p { "In all, " (counted(books.purchases.len(), "document")) " with tax of " (documents().map(|it| it.signed_tax()).sum::<Heads>().in_words()) "." }
        }
        @for (column, _) in books.headers.iter().flat_map(Header::unread) { p.note.warn { "“" (column.heading) "” is still not read." } }
        @for problem in books.unreadable.iter().take(BILLS_PREVIEWED) { p.note.bad { (pages::by_name(problem)) } }
    }
}

/// Her earlier choices of columns, each with the button that takes it back.
fn remembered(desk: &Desk, month: Option<&Action>) -> Result<Markup, Error> {
    let memory = desk.store.memory()?;
    let layouts = Vec::from_iter(memory.settled().into_iter().filter(|it| matches!(it.fact, Fact::Layout { .. })));
    Ok(html! {
        @if !layouts.is_empty() { h2 { "What you chose before" } }
        @for layout in layouts {
            div.note.good { p { (layout.text) } (Undo::Entries(vec![layout.entry], month.map(|it| it.id.clone())).form()) }
        }
    })
}

fn titled(body: &Markup) -> (String, Markup) {
    ("Columns".into(), html! { h1 { "Which column is which?" } (body) })
}

pub(super) async fn of_upload(
    State(app): State<App>,
    Path(upload): Path<String>,
    Query(choices): Query<Choices>,
) -> Response {
    app.page(Tab::Months, async move |context| {
        let form = Registers::of_upload(context, &upload)?.form(&format!("/months/columns/{upload}"), &choices);
        Ok(titled(&html! { (form) (remembered(&context.desk()?, None)?) }))
    })
    .await
}

pub(super) async fn set_for_upload(
    State(app): State<App>,
    Path(upload): Path<String>,
    Form(choices): Form<Choices>,
) -> Response {
    let shared = app.clone();
    app.act_with_undo(&format!("/months/columns/{upload}"), async move |context, person| {
        let layout = Registers::of_upload(context, &upload)?.checked(&choices)?;
        let said = format!("Remembered: {layout}.");
        let Done(to, _) = import_upload(&shared, context, &upload, Some((layout, person)))?;
        let undo = Undo::of_latest(&context.desk()?, to.strip_prefix("/month/"))?;
        Ok((Done(to, said), undo))
    })
    .await
}

fn of_action(desk: &Desk, action: &Action, choices: &Choices) -> Result<Markup, Error> {
    let registers = Registers::read(desk, desk.inputs_of(action).registers).map_err(by_name)?;
    Ok(html! { (registers.form(&format!("/month/{}/columns", action.id), choices)) (remembered(desk, Some(action))?) })
}

/// Stands on a month's page in place of its totals, while a column is in doubt.
pub(super) fn for_month(desk: &Desk, action: &Action) -> Result<Markup, Error> {
    Ok(html! { h2 { "Which column is which?" } (of_action(desk, action, &Choices::new())?) })
}

pub(super) async fn of_month(
    State(app): State<App>,
    Path(id): Path<String>,
    Query(choices): Query<Choices>,
) -> Response {
    app.page(Tab::Months, async move |context| {
        let desk = context.desk()?;
        Ok(titled(&of_action(&desk, &desk.latest(&id)?, &choices)?))
    })
    .await
}

pub(super) async fn set_for_month(
    State(app): State<App>,
    Path(id): Path<String>,
    Form(choices): Form<Choices>,
) -> Response {
    app.act_with_undo(&format!("/month/{id}/columns"), async move |context, person| {
        let desk = context.desk()?;
        let registers = Registers::read(&desk, desk.inputs_of(&desk.latest(&id)?).registers).map_err(by_name)?;
        let layout = registers.checked(&choices)?;
        let (said, change) = (format!("Remembered: {layout}."), Change::begin(&context.home, &desk.store)?);
        desk.set_layout(layout, &person)?;
        desk::renew_waiting(&desk)?;
        change.commit()?;
        Ok((Done(format!("/month/{id}"), said), Undo::of_latest(&desk, Some(&id))?))
    })
    .await
}
