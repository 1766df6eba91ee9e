//! Notes that tell the owner how a sheet was interpreted, wherever she may have meant something else.

use std::path::Path;

use super::pass::Pass;
use super::tables::Table;
use super::titles::RowKind;
use crate::support::words::counted;

pub(super) fn on_sheet(file: &Path, tables: &[Table], pass: &Pass) -> Vec<String> {
    let (file, mut notes) = (file.display(), Vec::new());
    if pass.rows.is_empty() && pass.unreadable.is_empty() {
        notes.push(format!("{file} holds no purchase."));
    }
    if let (Some(row), count) = (pass.bad_gstins.first(), pass.bad_gstins.len()) {
        notes.push(format!(
            "{file}: the GSTIN is malformed or fails its check character in {}, the first being row {row}.",
            counted(count, "row")
        ));
    }
    for (holds, what) in [(RowKind::Notes, "credit notes"), (RowKind::Blocked, "blocked credit")] {
        notes.extend(tables.iter().find(|table| table.holds == holds).map(|Table { line, .. }| {
            format!("{file}: the table under row {line} was read as {what}, going by its title or its sheet's name.")
        }));
    }
    if let Some(Table { line, .. }) = tables.iter().find(|table| table.is_unclear && table.holds == RowKind::Bills) {
        let advice =
            "If its title or its sheet's name means otherwise, make that just Debit Notes, Cancelled or Blocked";
        notes.push(format!("{file}: the table under row {line} was read as ordinary purchases. {advice}."));
    }
    if let Some((row, heading)) = &pass.unclaimed {
        let advice = "If it means blocked credit, name that heading as eligibility under [columns]";
        notes.push(format!(
            "{file}: a no under {heading:?}, first on row {row}, was read as not claimed yet. {advice}."
        ));
    }
    if let Some((row, answer)) = &pass.unclear_block {
        notes.push(format!(
            "{file}: {answer:?}, first on row {row}, was read as not eligible. If it is eligible, write Yes."
        ));
    }
    if let Some(summed) = tables.iter().find_map(|table| table.layout.as_ref().ok()?.summed_without_rates()) {
        let advice = "If only one of them is the tax, name it under [columns]";
        notes.push(format!("{file}: the columns {summed:?} were added up. {advice}."));
    }
    if pass.skipped_rows > 0 {
        notes.push(format!(
            "{file}: left out {} as cancelled, draft or not a purchase.",
            counted(pass.skipped_rows, "row")
        ));
    }
    notes
}
