//! Files for the accountant: a month as a workbook or one CSV, and the audit log.

use std::io;
use std::path::Path;

use munshi_agent::internal::gst::{Document, Heads};
use munshi_agent::internal::reconcile::{Correction, Lapsing, Row, Summary};
use munshi_agent::internal::store::Entry;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Workbook, XlsxError};

use super::month::{credit_lines, qualifications, title};
use super::sheets::{Cell, Line, fill, text, titles, with_heads, write_csv};
use crate::report::worded;

/// Past this, a workbook is slow to write and to open, and CSV is the default.
pub(crate) const XLSX_ROWS: usize = 100_000;
const DOCUMENT_COLUMNS: [&str; 11] =
    ["GSTIN", "supplier", "kind", "number", "date", "taxable", "total", "IGST", "CGST", "SGST", "cess"];

fn summary_lines(summary: &Summary) -> Vec<Line> {
    let header =
        |first: String| titles([first].into_iter().chain(["IGST", "CGST", "SGST", "Cess", "Total"].map(String::from)));
    let mut lines = vec![header(title(summary))];
    lines.extend(credit_lines(summary).into_iter().map(|(label, tax)| with_heads(label, Some(tax))));
    lines.extend([Vec::new(), header("GSTR-3B Table 4".into())]);
    lines.extend(summary.table4.iter().map(|row| with_heads(format!("{} {}", row.row, row.title), row.amount)));
    if !summary.corrections.is_empty() {
        lines.extend([Vec::new(), header("Changes to what earlier months reported".into())]);
    }
    for Correction { document, claimable, reason } in &summary.corrections {
        lines.push(with_heads(document.clone(), Some(*claimable)).into_iter().chain([text(Some(reason))]).collect());
    }
    lines.push(Vec::new());
    lines.extend(qualifications(summary).into_iter().map(|line| vec![Cell::Text(line)]));
    lines
}

fn risk_lines(summary: &Summary) -> impl Iterator<Item = Line> {
    let risks = summary.at_risk.iter().map(|risk| {
        vec![
            text(Some(&risk.supplier)),
            text(risk.gstin),
            text(Some(risk.documents)),
            Cell::Amount(risk.tax),
            text(risk.deadline),
        ]
    });
    let lapsing = summary.lapsing.iter().map(|Lapsing { document, tax, deadline, obstacle }| {
        vec![
            text(Some(document)),
            text(Some(obstacle.in_words())),
            text(Some(1)),
            Cell::Amount(*tax),
            text(Some(deadline)),
        ]
    });
    let above_lapsing =
        [Vec::new(), titles(["Credit that may lapse soon", "In the way", "Bills", "Tax at risk", "Claim by"])];
    let lapsing = above_lapsing.into_iter().filter(|_| !summary.lapsing.is_empty()).chain(lapsing);
    [titles(["Supplier", "GSTIN", "Bills not on the portal", "Tax at risk", "Claim by"])]
        .into_iter()
        .chain(risks)
        .chain(lapsing)
}

fn side(document: Option<&Document>) -> Line {
    let Some(Document { gstin, name, kind, number, date, taxable, total, tax }) = document else {
        return DOCUMENT_COLUMNS.iter().map(|_| Cell::Text(String::new())).collect();
    };
    let amounts = [*taxable, *total]
        .into_iter()
        .chain(tax.each().map(Some))
        .map(|amount| amount.map_or(Cell::Text(String::new()), Cell::Amount));
    [text(*gstin), text(name.as_ref()), text(Some(worded(kind))), text(number.as_ref()), text(*date)]
        .into_iter()
        .chain(amounts)
        .collect()
}

fn document_lines<'a>(rows: impl Iterator<Item = Row<'a>>) -> impl Iterator<Item = Line> {
    let sides =
        ["Books", "Portal"].into_iter().flat_map(|side| DOCUMENT_COLUMNS.map(|field| format!("{side} {field}")));
    let claimed = Heads::NAMES.map(|head| format!("Claimable {head}"));
    let header = ["Status", "Treatment"]
        .map(String::from)
        .into_iter()
        .chain(sides)
        .chain(claimed)
        .chain(["Period", "Books row", "Reasons", "Model's advice", "Table 4"].map(String::from));
    [titles(header)].into_iter().chain(rows.map(|row| {
        let mut line = vec![Cell::Text(worded(row.status)), Cell::Text(row.treatment.in_words().into())];
        line.extend(side(row.books).into_iter().chain(side(row.portal)).chain(row.claimable.each().map(Cell::Amount)));
        line.extend([
            text(row.period),
            text(row.books_row.as_ref()),
            Cell::Text(row.reasons.join(" ")),
            text(row.advice.as_ref()),
            Cell::Text(
                Vec::from_iter(row.table4.iter().map(|(row, tax)| format!("{row} {}", tax.in_words()))).join("; "),
            ),
        ]);
        line
    }))
}

/// Writes a month in the format that the ending of `name` asks for.
pub(crate) fn export_for<'a>(
    name: &Path,
    out: &mut dyn io::Write,
    summary: &Summary,
    rows: impl Iterator<Item = Row<'a>>,
) -> io::Result<()> {
    let is_csv = name.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv"));
    if is_csv { to_csv(out, summary, rows) } else { to_xlsx(out, summary, rows) }
}

/// The documents come first, so that the file sorts and filters as a table; the totals follow.
fn to_csv<'a>(out: &mut dyn io::Write, summary: &Summary, rows: impl Iterator<Item = Row<'a>>) -> io::Result<()> {
    let gap = || std::iter::once(Vec::new());
    write_csv(
        out,
        document_lines(rows).chain(gap()).chain(summary_lines(summary)).chain(gap()).chain(risk_lines(summary)),
    )
}

pub(crate) fn audit_csv(out: &mut dyn io::Write, entries: &[Entry]) -> io::Result<()> {
    let line = |entry: &Entry| {
        let plain = [&entry.at, &entry.kind, &entry.actor, &entry.text].map(|cell| text(Some(cell)));
        [text(Some(entry.id))].into_iter().chain(plain).chain([text(entry.corrects), text(Some(&entry.hash))]).collect()
    };
    let header = titles(["Entry", "When (UTC)", "Kind", "Who", "What", "Follows", "Hash"]);
    write_csv(out, [header].into_iter().chain(entries.iter().map(line)))
}

pub(super) fn add_month<'a>(
    workbook: &mut Workbook,
    summary: &Summary,
    rows: impl Iterator<Item = Row<'a>>,
) -> Result<(), XlsxError> {
    // Dated by the month's own day and not by the clock, an approved month gives the same bytes every time.
    let day = ExcelDateTime::parse_from_str(&summary.as_of.to_string())?;
    workbook.set_properties(&DocProperties::new().set_creation_datetime(&day));
    fill(workbook.add_worksheet().set_name("Summary")?, summary_lines(summary).into_iter())?;
    fill(workbook.add_worksheet().set_name("Documents")?, document_lines(rows))?;
    fill(workbook.add_worksheet().set_name("At risk")?, risk_lines(summary))
}

pub(crate) fn to_xlsx<'a>(
    out: &mut dyn io::Write,
    summary: &Summary,
    rows: impl Iterator<Item = Row<'a>>,
) -> io::Result<()> {
    let mut workbook = Workbook::new();
    let write = || {
        add_month(&mut workbook, summary, rows)?;
        workbook.save_to_buffer()
    };
    out.write_all(&write().map_err(|error| io::Error::other(format!("{error}; try --out with a .csv name")))?)
}
