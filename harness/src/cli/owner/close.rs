//! `close`, `ims` and `gstr9`.

use std::path::{Path, PathBuf};

use clap::Args;
use munshi_agent::internal::desk::{Checklist, IMS, IMS_IS_UNTRIED, Person, StepState};
use munshi_agent::internal::gst::{Heads, Period};
use munshi_agent::internal::import::{Limit, SALES_REGISTERS, check_sales, read_bytes, read_ims};
use munshi_agent::internal::ims::ImsAction;
use munshi_agent::internal::money::Money;
use serde_json::json;

use crate::app::context::Context;
use crate::cli::exit::Exit;
use crate::engine::error::Error;
use crate::engine::files::write_atomically;
use crate::owner::{desk, pages};
use crate::report::Page;

#[derive(Args)]
pub(crate) struct CloseArgs {
    month: Period,
    /// The month's sales register, as CSV or Excel [default: the one under data/sales-register/, or else Shopify's orders]
    #[arg(long, value_name = "FILE")]
    sales: Option<PathBuf>,
    /// What your credit ledger held before this month [default: what last month's lock carried forward]
    #[arg(long, num_args = 3..=4, value_names = ["IGST", "CGST", "SGST", "CESS"], requires = "by")]
    opening: Vec<Money>,
    /// Say that you have looked at the unusual entries
    #[arg(long, requires = "by")]
    seen: bool,
    /// Lock the month, and write its report and workbook
    #[arg(long, requires = "by")]
    lock: bool,
    /// Unlock the month, for this reason
    #[arg(long, value_name = "REASON", requires = "by", conflicts_with = "lock")]
    reopen: Option<String>,
    /// Who decides
    #[arg(long, value_name = "NAME")]
    by: Option<Person>,
}

#[derive(Args)]
pub(crate) struct ImsArgs {
    month: Period,
    /// Your download from IMS, as JSON or zip [default: the one under data/ims/]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Approve the list with this id, and write the file to upload
    #[arg(long, value_name = "ID", requires = "by")]
    approve: Option<String>,
    /// Change one record's action to accept, reject or pending
    #[arg(long, value_name = "RECORD=ACTION", value_parser = change, requires = "approve")]
    set: Vec<(String, ImsAction)>,
    /// Who decides
    #[arg(long, value_name = "NAME")]
    by: Option<Person>,
}

fn change(given: &str) -> Result<(String, ImsAction), &'static str> {
    let known =
        given.split_once('=').and_then(|(id, action)| Some((id.into(), serde_json::from_value(action.into()).ok()?)));
    known.ok_or("write it like 1a2b3c4d5e=reject")
}

/// Reads `2026-27` or `2026` as the April that begins that financial year.
pub(crate) fn april_of(given: &str) -> Result<Period, &'static str> {
    let (year, next) = given.split_once('-').unwrap_or((given, ""));
    let year =
        year.parse::<i16>().ok().filter(|year| next.is_empty() || next.parse() == Ok(year.saturating_add(1) % 100));
    year.and_then(|year| Period::new(year, 4)).ok_or("write the financial year like 2026-27")
}

fn take_in(
    context: &Context,
    place: (&str, Period),
    file: &Path,
    check: impl FnOnce(&Path) -> Result<(), Error>,
) -> Result<(), Error> {
    let bytes = read_bytes(&context.locate(file), Limit::REPORT)?;
    desk::replace_month_file(
        &context.home,
        place,
        &file.file_name().unwrap_or_default().to_string_lossy(),
        &bytes,
        check,
    )
}

/// The command that does the first step that waits.
fn next_command(list: &Checklist, month: Period) -> Option<String> {
    Some(match list.steps.iter().find(|step| step.state == StepState::Waiting)?.name {
        "bills" => "munshi bills list".into(),
        "pairs" | "claim" => "munshi review --by NAME".into(),
        "suppliers" => format!("munshi suppliers chase {month}"),
        "anomalies" => format!("munshi close {month} --seen --by NAME"),
        "lock" => format!("munshi close {month} --lock --by NAME"),
        _ => return None,
    })
}

pub(crate) fn close(context: &Context, args: CloseArgs) -> Result<Exit, Error> {
    let (desk, month, changed) = (context.desk()?, args.month, || context.home.mark_changed());
    if let Some((reason, person)) = args.reopen.as_ref().zip(args.by.as_ref()) {
        desk.reopen_locked(month, reason, person).map(|()| changed())?;
    }
    if let Some(file) = &args.sales {
        desk.refuse_if_locked(month)?;
        take_in(context, (SALES_REGISTERS, month), file, |path| Ok(check_sales(path, month)?))?;
    }
    desk.prepare_for_closing(month)?;
    if let Some(person) = &args.by {
        if !args.opening.is_empty() {
            let credit = Heads::from(std::array::from_fn(|head| args.opening.get(head).copied().unwrap_or_default()));
            desk.set_opening_credit(month, credit, person).map(|()| changed())?;
        }
        args.seen.then(|| desk.mark_unusual_seen(month, None, person)).transpose()?;
        args.lock.then(|| desk.lock(month, None, person).map(|()| changed())).transpose()?;
    }
    let list = desk.checklist(month)?;
    let mut page = list.closing.as_ref().map(pages::closing).unwrap_or_default();
    page.heading(format!("Closing {}", month.in_words())).append(pages::checklist(&list));
    if args.reopen.is_some() {
        page.text("The month is reopened. Its report and workbook are out of date until you lock it again.");
    }
    let files = list
        .lock
        .as_ref()
        .map(|lock| desk::write_locked_files(&context.home, &desk, lock))
        .transpose()?
        .unwrap_or_default();
    files.iter().for_each(|path| _ = page.text(format!("For your accountant: {}", path.display())));
    next_command(&list, month).map(|command| page.text(format!("Next: {command}")));
    let json = json!({"month": month, "closed": list.lock.is_some(), "steps": list.steps, "closing": list.closing, "files": files});
    context.show(&json, &page).map(|()| Exit::Done)
}

pub(crate) fn ims(context: &Context, args: ImsArgs) -> Result<Exit, Error> {
    let (desk, month) = (context.desk()?, args.month);
    if let Some(file) = &args.file {
        take_in(context, (IMS, month), file, |path| Ok(read_ims(path).map(drop)?))?;
    }
    let Some((seen, person)) = args.approve.zip(args.by) else {
        let list = desk.ims(month)?;
        let mut page = pages::ims(&list);
        page.text(format!("To approve: munshi ims {month} --approve {} --by NAME", list.id));
        return context.show(&list, &page).map(|()| Exit::Done);
    };
    let (upload, path) = (
        desk.approve_ims(month, &seen, &args.set, &person)?,
        context.home.join(format!("reports/ims-upload-{month}.json")),
    );
    context.home.mark_changed();
    write_atomically(&path, upload.to_string())?;
    let page = Page::of(format!("Wrote {}. {IMS_IS_UNTRIED}", path.display()));
    context.show(&json!({"file": path, "upload": upload, "note": IMS_IS_UNTRIED}), &page).map(|()| Exit::Done)
}

pub(crate) fn gstr9(context: &Context, april: Period) -> Result<Exit, Error> {
    let table = context.desk()?.table8(april)?;
    let rows = serde_json::Value::from_iter(table.rows.iter().map(|(row, _, tax)| (*row, json!(tax))));
    let json =
        json!({"year": table.year, "complete": table.missing.is_empty(), "missing": table.missing, "table8": rows});
    context.show(&json, &pages::table8(&table)).map(|()| Exit::Done)
}
