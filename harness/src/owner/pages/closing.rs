//! A month's close as she and her accountant read it: the checklist, the report and the workbook.

use std::io;

use munshi_agent::internal::closing::{Closing, Table8};
use munshi_agent::internal::desk::{Checklist, ImsList, Lock, StepState};
use munshi_agent::internal::gst::{Heads, short_date};
use munshi_agent::internal::store::Record;
use rust_xlsxwriter::Workbook;

use super::export::add_month;
use super::sheets::{Cell, Line, fill, text, titles, with_heads};
use crate::report::Page;

const HEADS: [&str; 5] = ["", "IGST", "CGST", "SGST", "Cess"];

fn by_head(label: String, tax: Option<Heads>) -> [String; 5] {
    let [igst, cgst, sgst, cess] = tax
        .map_or(["not known".into(), String::new(), String::new(), String::new()], |tax| {
            tax.each().map(|it| it.rupees())
        });
    [label, igst, cgst, sgst, cess]
}

pub(crate) fn state_in_words(state: StepState) -> &'static str {
    match state {
        StepState::Done => "Done",
        StepState::Waiting => "Waits for you",
        StepState::Later => "Later",
    }
}

pub(crate) fn checklist(list: &Checklist) -> Page {
    let mut page = Page::default();
    page.table(
        ["Step", "State", "Detail"],
        list.steps.iter().map(|it| [it.name.into(), state_in_words(it.state).into(), it.detail.clone()]),
    );
    page
}

fn sales_sentence(closing: &Closing) -> Option<String> {
    let (taxed, untaxed) = closing.worksheet.taxable_sales.zip(closing.worksheet.untaxed_sales)?;
    let rest =
        format!(" Sales with no tax are {}: exports belong in 3.1(b), and exempt goods in 3.1(c).", untaxed.rupees());
    Some(format!("The taxable value for 3.1(a) is {}.{}", taxed.rupees(), if untaxed.is_zero() { "" } else { &rest }))
}

/// The sections after the worksheet, each with its sentences.
fn commentary(closing: &Closing) -> [(&'static str, Vec<String>); 3] {
    [
        ("What moved", closing.changes.clone()),
        ("Unusual entries", closing.unusual.clone()),
        ("Forecast", closing.forecasts.iter().map(ToString::to_string).collect()),
    ]
}

pub(crate) fn closing(closing: &Closing) -> Page {
    let (mut page, sheet) = (Page::default(), &closing.worksheet);
    page.heading(format!("GSTR-3B worksheet for {}", closing.month.in_words())).text(sheet.in_a_sentence());
    sales_sentence(closing).map(|sentence| page.text(sentence));
    page.table(HEADS, sheet.lines().into_iter().map(|(label, tax)| by_head(label, tax)));
    sheet.notes.iter().for_each(|note| _ = page.text(note));
    for (heading, sentences) in commentary(closing) {
        page.heading(heading);
        sentences.is_empty().then(|| page.text("Nothing."));
        sentences.into_iter().for_each(|sentence| _ = page.text(sentence));
    }
    page
}

fn locked_by(lock: &Lock) -> String {
    format!(
        "{} was locked by {} on {}, with the claim {}.",
        lock.closing.month.in_words(),
        lock.by,
        short_date(lock.on),
        lock.claim
    )
}

pub(crate) fn locked_report(lock: &Lock, record: Option<&Record>) -> Page {
    let mut page = Page::of(locked_by(lock));
    page.append(closing(&lock.closing));
    if let Some(Record { summary, .. }) = record {
        page.append(super::at_risk(summary, usize::MAX))
            .append(super::lapsing(summary))
            .append(super::corrections(summary, usize::MAX));
        page.heading("Not checked").text(summary.not_checked.join("; "));
    }
    page
}

pub(crate) fn locked_workbook(out: &mut dyn io::Write, lock: &Lock, record: Option<&Record>) -> io::Result<()> {
    let (sheet, sentence) = (&lock.closing.worksheet, |it: String| vec![Cell::Text(it)]);
    let mut lines: Vec<Line> = vec![titles(["GSTR-3B", "IGST", "CGST", "SGST", "Cess", "Total"])];
    lines.extend(sheet.lines().into_iter().map(|(label, tax)| with_heads(label, tax)));
    let said = [locked_by(lock), sheet.in_a_sentence()]
        .into_iter()
        .chain(sales_sentence(&lock.closing))
        .chain(sheet.notes.clone());
    lines.extend([Vec::new()].into_iter().chain(said.map(sentence)));
    let remarks = commentary(&lock.closing)
        .into_iter()
        .flat_map(|(heading, all)| all.into_iter().map(move |it| vec![text(Some(heading)), Cell::Text(it)]));

    let mut workbook = Workbook::new();
    let write = || {
        fill(workbook.add_worksheet().set_name("GSTR-3B")?, lines.into_iter())?;
        fill(
            workbook.add_worksheet().set_name("Commentary")?,
            [titles(["About", "Remark"])].into_iter().chain(remarks),
        )?;
        record.map(|record| add_month(&mut workbook, &record.summary, record.rows())).transpose()?;
        workbook.save_to_buffer()
    };
    out.write_all(&write().map_err(io::Error::other)?)
}

pub(crate) fn table8(table: &Table8) -> Page {
    let mut page = Page::default();
    page.heading(format!("GSTR-9 Table 8 for {}", table.year));
    if !table.missing.is_empty() {
        page.text(format!(
            "It is incomplete: there is no approved claim for {}.",
            Vec::from_iter(table.missing.iter().map(|it| it.in_words())).join(", ")
        ));
    }
    page.table(HEADS, table.rows.iter().map(|(row, title, tax)| by_head(format!("{row} {title}"), Some(*tax))));
    page.text("It holds only what your approved months reported. 8A is worked out from those statements, so compare it with the portal's. Blocked credit was taken and reversed, so it belongs in Table 7.");
    page
}

pub(crate) fn ims(list: &ImsList) -> Page {
    let mut page = Page::default();
    let rows = list
        .records
        .iter()
        .map(|it| [it.id.clone(), it.document.clone(), it.tax.rupees(), it.action.name(), it.reason.clone()]);
    page.table(["Id", "Record", "Tax", "Action", "Why"], rows);
    list.notes.iter().for_each(|note| _ = page.text(note));
    page
}
