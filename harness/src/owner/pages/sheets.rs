//! Rows of cells, written as CSV or to a worksheet so that text stays text.

use std::collections::BTreeSet;
use std::io;

use munshi_agent::internal::gst::Heads;
use munshi_agent::internal::money::Money;
use rust_xlsxwriter::{Format, Worksheet, XlsxError};

/// A cell of a workbook holds 32,767 characters.
const CELL_CHARS: usize = 30_000;

pub(super) enum Cell {
    Text(String),
    Title(String),
    Amount(Money),
}

pub(super) type Line = Vec<Cell>;

pub(super) fn text(value: Option<impl ToString>) -> Cell {
    Cell::Text(value.map(|value| value.to_string()).unwrap_or_default())
}

pub(super) fn titles<T: ToString>(names: impl IntoIterator<Item = T>) -> Line {
    names.into_iter().map(|name| Cell::Title(name.to_string())).collect()
}

pub(super) fn with_heads(label: String, tax: Option<Heads>) -> Line {
    let amounts = tax.map_or(vec![text(Some("not checked"))], |tax| {
        tax.each().into_iter().chain([tax.total()]).map(Cell::Amount).collect()
    });
    [Cell::Text(label)].into_iter().chain(amounts).collect()
}

pub(super) fn write_csv(out: &mut dyn io::Write, lines: impl Iterator<Item = Line>) -> io::Result<()> {
    // Without a byte order mark, Excel reads the file in the system's legacy encoding.
    out.write_all("\u{feff}".as_bytes())?;
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(out);
    for line in lines {
        writer.write_record(line.into_iter().map(|cell| match cell {
            // A spreadsheet would run text that begins with one of these as a formula.
            Cell::Text(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{text}"),
            Cell::Text(text) | Cell::Title(text) => text,
            Cell::Amount(amount) => amount.to_string(),
        }))?;
    }
    writer.flush()
}

pub(super) fn fill(sheet: &mut Worksheet, lines: impl Iterator<Item = Line>) -> Result<(), XlsxError> {
    let (bold, rupees) = (Format::new().set_bold(), Format::new().set_num_format("#,##0.00"));
    let mut amount_columns = BTreeSet::new();
    for (line, row) in lines.zip(0..) {
        for (cell, column) in line.into_iter().zip(0..) {
            amount_columns.extend(matches!(cell, Cell::Amount(_)).then_some(column));
            match cell {
                Cell::Text(text) => sheet.write_string(row, column, text.chars().take(CELL_CHARS).collect::<String>()),
                Cell::Title(text) => sheet.write_string_with_format(row, column, text, &bold),
                // A workbook stores only floating-point numbers. The nearest one still displays the exact paise.
                Cell::Amount(amount) => {
                    sheet.write_number_with_format(row, column, amount.paise() as f64 / 100.0, &rupees)
                }
            }?;
        }
    }
    sheet.set_freeze_panes(1, 0)?.set_autofit_max_width(400).autofit();
    // Autofit ignores number formats, and Excel shows a figure that does not fit as ####.
    amount_columns.into_iter().try_for_each(|column| sheet.set_column_width(column, 16).map(drop))
}
