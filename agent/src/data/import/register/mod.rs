//! Reads purchase registers in the shapes that accounting programs and people give them.

mod cells;
mod columns;
mod eligibility;
mod join;
mod notes;
mod pass;
mod survey;
mod tables;
mod titles;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use cells::Notation;
use columns::Layout;
pub use columns::Unknown;
pub(super) use columns::tax_columns;
use pass::{MAX_UNREADABLE, Pass};
use tables::Table;
use titles::RowKind;

use super::Limit;
use super::decimals::DecimalMark;
use super::table::{Sheet, read_sheets};
use crate::domain::columns::{Columns, DateOrder};
use crate::domain::gst::{Books, Gstin, Purchase};
use crate::domain::money::{Money, UNAMBIGUOUS_AMOUNT, may_mark_thousands};
use crate::support::file_error::FileError;
use crate::support::words::{counted, heading_key};

/// The header must be among this many opening rows.
const OPENING_ROWS: usize = 50;
pub(super) const IS_A_STATEMENT: &str = "is a GSTR-2B, not a purchase register; give the register from your own books";

/// Reads purchase registers. A file that is not a register is an error. A row that cannot be read is listed as
/// unreadable, and the other rows are still read.
pub fn read_books(paths: &[PathBuf], map: &Columns) -> Result<Books, FileError> {
    let mut books = Books::default();
    let mut read: Vec<(&Path, std::ops::Range<usize>)> = Vec::new();
    for path in paths {
        let before = books.purchases.len();
        add_file(&mut books, path, map)?;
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
    if read.len() > 1 {
        keep_the_last_files(&mut books, read.into_iter().map(|(_, own)| own).collect());
    }
    Ok(books)
}

/// Where registers overlap, as those of two months may, a bill is taken from the last one that has it. `files` gives the
/// positions of each one's purchases.
fn keep_the_last_files(books: &mut Books, files: Vec<std::ops::Range<usize>>) {
    let identity = |at: usize| {
        let document = &books.purchases[at].document;
        Some((
            document.gstin.as_ref().map_or(document.supplier(), Gstin::as_str),
            document.kind,
            document.number.as_ref()?,
            document.date,
        ))
    };
    let (mut later, mut replaced) = (FxHashSet::default(), FxHashSet::default());
    for own in files.into_iter().rev() {
        replaced.extend(own.clone().filter(|at| identity(*at).is_some_and(|it| later.contains(&it))));
        later.extend(own.filter_map(identity));
    }
    if !replaced.is_empty() {
        let bills = counted(replaced.len(), "bill");
        books
            .notes
            .push(format!("More than one register has {bills}. Each was taken from the last register that was given."));
    }
    let mut positions = 0..;
    books.purchases.retain(|_| positions.next().is_some_and(|at| !replaced.contains(&at)));
}

fn add_file(books: &mut Books, path: &Path, map: &Columns) -> Result<(), FileError> {
    let (sheets, mut read, mut refusal) = (read_sheets(path, Limit::RECORDS)?, Vec::new(), None);
    if sheets.iter().any(|sheet| heading_key(&sheet.name) == "itcavailable") {
        return Err(FileError::new(path, IS_A_STATEMENT));
    }
    let filled = sheets.iter().filter(|sheet| sheet.first_rows(path, 1).is_ok_and(|rows| !rows.is_empty())).count();
    for sheet in &sheets {
        let file = if sheets.len() == 1 { path.into() } else { sheet.within(path) };
        let opening = sheet.first_rows(&file, OPENING_ROWS)?;
        // The name of a file's only sheet says little, since it is often that of the file or of whatever it was copied
        // from.
        let named = RowKind::titled(&sheet.name).filter(|holds| filled > 1 || *holds == RowKind::Notes);
        let (why, problem) = match Layout::find(&opening, map) {
            Ok(_) if sheet.is_hidden => ("it is hidden", "is hidden; show it if it is the register".into()),
            Ok(_) if named == Some(RowKind::NoPurchases) => (
                "its name is not that of purchases",
                "is not named as purchases; rename it if it is the register".into(),
            ),
            Ok(layout) => {
                let tables = tables::split(&file, sheet, layout, named.unwrap_or(RowKind::Bills), map)?;
                add_sheet(books, &file, sheet, &tables, map)?;
                read.push(format!("{:?}", sheet.name));
                continue;
            }
            Err(_) if opening.is_empty() => continue,
            Err(unknown) => ("it does not look like a register", unknown.to_string()),
        };
        books.notes.push(format!("{} was left out: {why}.", file.display()));
        refusal.get_or_insert(FileError::new(&file, problem));
    }
    if read.len() > 1 {
        books.notes.push(format!("Of {}, the sheets {} were all read as the books.", path.display(), read.join(", ")));
    }
    if read.is_empty() { Err(refusal.unwrap_or_else(|| FileError::new(path, "is empty"))) } else { Ok(()) }
}

/// Returns the headings with samples, from which the owner can say which column is which. Returns `None` if the
/// layout is already recognised.
pub fn unknown_layout(path: &Path, map: &Columns) -> Result<Option<Unknown>, FileError> {
    let mut widest: Option<Unknown> = None;
    for sheet in read_sheets(path, Limit::RECORDS)? {
        match Layout::find(&sheet.first_rows(path, OPENING_ROWS)?, map) {
            Ok(_) => return Ok(None),
            Err(unknown) => widest = [unknown].into_iter().chain(widest).max_by_key(|it| it.header.columns.len()),
        }
    }
    Ok(widest.filter(|unknown| !unknown.header.columns.is_empty()))
}

/// Refuses amounts whose point could be a thousands separator. Tax may really have three decimals, so `8.550` is
/// accepted if another amount shows that the sheet uses a decimal point.
fn check_decimal_points(file: &Path, sheet: &Sheet, tables: &[Table]) -> Result<(), FileError> {
    let mut doubt = None;
    sheet.walk(file, |line, cells| {
        let layout = tables::at(tables, line).and_then(|table| table.layout.as_ref().ok());
        let columns = layout.iter().flat_map(|it| it.tax.iter().chain([&it.total, &it.taxable])).flatten();
        let amounts =
            columns.filter_map(|column| cells.get(*column)).filter(|_| layout.is_some_and(|it| line > it.line));
        for text in amounts.filter(|text| text.trim_matches(|c: char| !c.is_ascii_digit()).contains('.')) {
            if !may_mark_thousands(text) {
                doubt = None;
                return false;
            }
            doubt.get_or_insert_with(|| FileError::at(file, line, format!("{text:?} is not {UNAMBIGUOUS_AMOUNT}")));
        }
        true
    })?;
    doubt.map_or(Ok(()), Err)
}

fn add_sheet(books: &mut Books, file: &Path, sheet: &Sheet, tables: &[Table], map: &Columns) -> Result<(), FileError> {
    let index = books.files.len() as u32;
    let pass = |notation| Pass::over(file, index, sheet, tables, notation);
    let mut best = pass(Notation { dates: map.date_order.unwrap_or_default(), mark: DecimalMark::Point })?;
    // Another date order or decimal mark is used only when some rows need it and no row contradicts it.
    if best.fits_other_order && !best.needs_this_order && map.date_order.is_none() {
        best = pass(Notation { dates: DateOrder::MonthFirst, ..best.notation })?;
        books.notes.push(format!("{} writes the month before the day, and was read so.", file.display()));
    } else if best.reads_both_ways && !best.needs_this_order && map.date_order.is_none() {
        books.notes.push(format!("The dates in {} could be read either way, and were read day first; date_order under [columns] changes that.", file.display()));
    }
    if !best.unreadable.is_empty() {
        let other = pass(Notation { mark: DecimalMark::Comma, ..best.notation })?;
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
    if best.notation.mark == DecimalMark::Point {
        check_decimal_points(file, sheet, tables)?;
    }
    books.notes.extend(notes::on_sheet(file, tables, &best));
    books.files.push(file.display().to_string());
    books.unreadable.append(&mut best.unreadable);
    books.notes.append(&mut best.notes);
    books.cancelled.append(&mut best.cancelled);
    let mut purchases = join::purchases(best.rows);
    // A ledger's running balance is not what is owed on each bill, and gives itself away by exceeding a bill's total.
    let is_running = |it: &Purchase| {
        it.balance.as_deref().zip(it.document.total).is_some_and(|(owed, total)| *owed > total + Money::RUPEE)
    };
    if purchases.iter().any(is_running) {
        purchases.iter_mut().for_each(|purchase| purchase.balance = None);
        books.notes.push(format!(
            "The balances in {} exceed their bills, so they were not read as amounts unpaid.",
            file.display()
        ));
    }
    for survey in best.surveys {
        let (header, problems) = survey.conclude(file.display().to_string(), &purchases);
        books.unreadable.extend(problems.into_iter().map(|(line, problem)| FileError::at(file, line, problem)));
        books.headers.push(header);
    }
    if books.purchases.is_empty() {
        std::mem::swap(&mut books.purchases, &mut purchases);
    }
    books.purchases.append(&mut purchases);
    Ok(())
}
