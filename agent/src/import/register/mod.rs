//! Reads purchase registers in the shapes that accounting programs and people give them.

mod cells;
mod columns;
mod join;
mod pass;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use cells::Spelling;
use columns::Layout;
pub use columns::{Columns, Unknown};
use pass::{MAX_UNREADABLE, Pass};

use super::dates::DateOrder;
use super::table::{Sheet, read_sheets};
use super::{FileError, Limit};
use crate::gst::Books;
use crate::money::{CLEAR_AMOUNT, may_mark_thousands};
use crate::words::Words;

/// The header must be among this many opening rows.
const OPENING_ROWS: usize = 50;

/// A file that is no register is an error. A row that cannot be read is listed, and the rest are read.
pub fn read_books(paths: &[PathBuf], map: &Columns) -> Result<Books, FileError> {
    let mut books = Books::default();
    let mut read: Vec<(&Path, std::ops::Range<usize>)> = Vec::new();
    for path in paths {
        let (before, mut refusal) = (books.purchases.len(), None);
        let (sheets, files_before) = (read_sheets(path, Limit::RECORDS)?, books.files.len());
        for sheet in &sheets {
            let file = if sheets.len() == 1 {
                path.clone()
            } else {
                format!("{} (sheet {})", path.display(), sheet.name).into()
            };
            let (name, opening) = (Words::of(&sheet.name), sheet.first_rows(&file, OPENING_ROWS)?);
            match Layout::find(&opening, map) {
                Ok(_) if sheets.len() > 1 && name.has("sale|outward") && !name.has("purchase") => {
                    books.notes.push(format!("{} was left out: it is named as sales.", file.display()))
                }
                Ok(layout) => add_sheet(
                    &mut books,
                    &file,
                    sheet,
                    &Layout { of_notes: name.has("debit note|credit note|return|cdnr"), ..layout },
                    map,
                )?,
                Err(_) if opening.is_empty() => {}
                Err(problem) => {
                    books.notes.push(format!("{} was left out: it does not look like a register.", file.display()));
                    refusal.get_or_insert(FileError::new(&file, problem));
                }
            }
        }
        if books.files.len() == files_before {
            return Err(refusal.unwrap_or_else(|| FileError::new(path, "is empty")));
        }
        let documents =
            |range: std::ops::Range<usize>| books.purchases[range].iter().map(|purchase| &purchase.document);
        let own = before..books.purchases.len();
        if let Some((twin, _)) =
            read.iter().find(|(_, range)| !own.is_empty() && documents(range.clone()).eq(documents(own.clone())))
        {
            return Err(FileError::new(
                path,
                format!("holds the same purchases as {}; give only one of them", twin.display()),
            ));
        }
        read.push((path, own));
    }
    Ok(books)
}

/// What the owner needs to point at a register's columns. `None` when its layout is known.
pub fn unknown_layout(path: &Path, map: &Columns) -> Result<Option<Unknown>, FileError> {
    let mut widest: Option<Unknown> = None;
    for sheet in read_sheets(path, Limit::RECORDS)? {
        match Layout::find(&sheet.first_rows(path, OPENING_ROWS)?, map) {
            Ok(_) => return Ok(None),
            Err(unknown) => widest = [unknown].into_iter().chain(widest).max_by_key(|it| it.headings.len()),
        }
    }
    Ok(widest.filter(|unknown| !unknown.headings.is_empty()))
}

/// Tax may be worked to three decimals, so `8.550` is believed if another amount shows the point to be a decimal one.
fn check_points(file: &Path, sheet: &Sheet, layout: &Layout) -> Result<(), FileError> {
    let (columns, mut doubt) = ([layout.tax.concat(), layout.total.clone(), layout.taxable.clone()].concat(), None);
    sheet.walk(file, |line, cells| {
        let amounts = columns.iter().filter_map(|column| cells.get(*column)).filter(|_| line > layout.line);
        for text in amounts.filter(|text| text.trim_matches(|c: char| !c.is_ascii_digit()).contains('.')) {
            if !may_mark_thousands(text) {
                doubt = None;
                return false;
            }
            doubt.get_or_insert_with(|| FileError::at(file, line, format!("{text:?} is not {CLEAR_AMOUNT}")));
        }
        true
    })?;
    doubt.map_or(Ok(()), Err)
}

fn add_sheet(books: &mut Books, file: &Path, sheet: &Sheet, layout: &Layout, map: &Columns) -> Result<(), FileError> {
    let pass = |spelling| Pass::over(file, books.files.len() as u32, sheet, layout, spelling);
    let mut best = pass(Spelling { dates: map.date_order.unwrap_or_default(), decimal_comma: false })?;
    // Another spelling is taken only when some rows need it and none contradicts it.
    if best.fits_other_order && !best.needs_this_order && map.date_order.is_none() {
        best = pass(Spelling { dates: DateOrder::MonthFirst, ..best.spelling })?;
        books.notes.push(format!("{} writes the month before the day, and was read so.", file.display()));
    } else if best.reads_both_ways && !best.needs_this_order && map.date_order.is_none() {
        books.notes.push(format!("The dates in {} could be read either way, and were read day first; date_order under [columns] changes that.", file.display()));
    }
    if !best.unreadable.is_empty() {
        let other = Pass::over(
            file,
            books.files.len() as u32,
            sheet,
            layout,
            Spelling { decimal_comma: true, ..best.spelling },
        )?;
        let failed_before: FxHashSet<_> = best.unreadable.iter().map(|problem| problem.row).collect();
        if other.unreadable.len() < best.unreadable.len()
            && other.unreadable.iter().all(|problem| failed_before.contains(&problem.row))
        {
            books.notes.push(format!("{} writes decimals with a comma, and was read so.", file.display()));
            best = other;
        }
    }
    if let Some(first) = best.unreadable.first().filter(|_| best.unreadable.len() > MAX_UNREADABLE) {
        return Err(FileError {
            problem: format!("{}. Over {MAX_UNREADABLE} rows are unreadable", first.problem),
            ..first.clone()
        });
    }
    if !best.spelling.decimal_comma {
        check_points(file, sheet, layout)?;
    }
    if best.rows.is_empty() && best.unreadable.is_empty() {
        books.notes.push(format!("{} holds no purchase.", file.display()));
    }
    if let Some(row) = best.bad_gstins.first() {
        books.notes.push(format!(
            "{}: {} rows have a GSTIN that is malformed or fails its check character, the first being row {row}.",
            file.display(),
            best.bad_gstins.len()
        ));
    }
    if best.void > 0 {
        books.notes.push(format!(
            "{}: {} rows that are cancelled, drafts or not purchases were left out.",
            file.display(),
            best.void
        ));
    }
    books.files.push(file.display().to_string());
    books.unreadable.append(&mut best.unreadable);
    books.notes.append(&mut best.notes);
    let mut purchases = join::purchases(best.rows);
    if books.purchases.is_empty() {
        std::mem::swap(&mut books.purchases, &mut purchases);
    }
    books.purchases.append(&mut purchases);
    Ok(())
}
