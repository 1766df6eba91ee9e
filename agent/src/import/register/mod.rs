//! Reads purchase registers in the shapes that accounting programs and people give them.

mod cells;
mod columns;

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashSet};

use cells::{Cells, Spelling};
pub use columns::Columns;
use columns::Layout;

use super::dates::{DateOrder, parse_date};
use super::sheets::{Sheet, sheets};
use super::text::read_bytes;
use super::{FILE_LIMIT_MB, FileError};
use crate::gst::{Books, Document, Heads, Kind, Purchase};
use crate::money::Money;
use crate::words::Words;

/// The header must be among this many opening rows.
const OPENING_ROWS: usize = 50;
/// Past this many, the file is the wrong one, and listing more helps nobody.
const MAX_UNREADABLE: usize = 10_000;

/// A file that is no register is an error. A row that cannot be read is listed, and the rest are read.
pub fn read_books(paths: &[PathBuf], map: &Columns) -> Result<Books, FileError> {
    let mut books = Books::default();
    let mut read: Vec<(&Path, std::ops::Range<usize>)> = Vec::new();
    for path in paths {
        let (before, mut refusal) = (books.purchases.len(), None);
        let (sheets, files_before) = (sheets(path, read_bytes(path, FILE_LIMIT_MB)?)?, books.files.len());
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
    let mut purchases = best.purchases();
    if books.purchases.is_empty() {
        std::mem::swap(&mut books.purchases, &mut purchases);
    }
    books.purchases.append(&mut purchases);
    Ok(())
}

/// One reading of a sheet.
struct Pass<'a> {
    file: &'a Path,
    file_index: u32,
    spelling: Spelling,
    /// One a row, until [`Pass::purchases`] joins a document's rows.
    rows: Vec<Purchase>,
    unreadable: Vec<FileError>,
    notes: Vec<String>,
    names: FxHashSet<Arc<str>>,
    bad_gstins: Vec<usize>,
    void: usize,
    /// Tax as written, over the whole sheet and since its last total row.
    running: [Heads; 2],
    /// Whether a row with no supplier, number or date would carry on from the last.
    can_continue: bool,
    /// A blank row that equals the sum of one document may be its total or its second half.
    doubtful_total: Option<usize>,
    needs_this_order: bool,
    fits_other_order: bool,
    reads_both_ways: bool,
}

impl<'a> Pass<'a> {
    fn over(
        file: &'a Path,
        file_index: u32,
        sheet: &Sheet,
        layout: &Layout,
        spelling: Spelling,
    ) -> Result<Self, FileError> {
        let mut pass = Self {
            file,
            file_index,
            spelling,
            rows: Vec::new(),
            unreadable: Vec::new(),
            notes: Vec::new(),
            names: FxHashSet::default(),
            bad_gstins: Vec::new(),
            void: 0,
            running: Default::default(),
            can_continue: false,
            doubtful_total: None,
            needs_this_order: false,
            fits_other_order: false,
            reads_both_ways: false,
        };
        sheet.walk(file, |line, cells| {
            if line > layout.line
                && let Err(problem) = pass.read(line, &Cells { layout, spelling, cells })
            {
                pass.can_continue = false;
                pass.unreadable.push(FileError::at(file, line, problem));
            }
            pass.unreadable.len() <= MAX_UNREADABLE
        })?;
        if pass.doubtful_total.is_some_and(|rows| rows == pass.rows.len()) {
            pass.rows.pop();
        }
        Ok(pass)
    }

    fn read(&mut self, line: usize, row: &Cells) -> Result<(), String> {
        let layout = row.layout;
        let date = row.date();
        self.weigh_date_order(row, date.as_ref().ok().copied().flatten());
        if !matches!(date, Ok(Some(_))) {
            if row.is_repeated_header() {
                return Ok(());
            }
            if row.is_labelled_total() {
                self.check_total(line, row.tax().ok().flatten());
                return Ok(());
            }
        }
        let (tax, total, taxable) =
            (row.tax()?, row.amount(&layout.total, Money::abs)?, row.amount(&layout.taxable, Money::abs)?);
        let (gstin, name, number) = (row.gstin(), row.text(&layout.name), row.number()?);
        // A caption, a signature, or the narration that Tally puts on a row of its own.
        if tax.is_none()
            && total.is_none()
            && taxable.is_none()
            && !(matches!(date, Ok(Some(_))) && (gstin.is_some() || number.is_some()))
        {
            if let Some(last) = self.rows.last_mut().filter(|last| self.can_continue && last.document.number.is_none())
            {
                last.document.number = number.map(Into::into);
            }
            return Ok(());
        }
        row.check_width()?;
        if tax.is_none()
            && layout.tax.iter().flatten().any(|column| *column >= row.cells.len())
            && row.cells.len() + 1 < layout.headings.len()
        {
            return Err("the row stops before its tax columns; it may have been cut short".into());
        }
        if row.is_no_purchase(tax.is_some_and(|tax| tax != Heads::default())) {
            self.void += 1;
            self.can_continue = false;
            return Ok(());
        }
        let tax = tax.unwrap_or_default();
        let (mut document, origin) = match date? {
            Some(date) => {
                let document = Document {
                    gstin,
                    name: name.map(|name| self.intern(name)),
                    number: number.map(Into::into),
                    date: Some(date),
                    ..Document::default()
                };
                (document, (self.file_index, line as u32))
            }
            None if gstin.is_none() && name.is_none() && number.is_none() && self.is_bare_total(tax) => return Ok(()),
            None => {
                let carries_on = |Purchase { document: last, .. }: &&Purchase| {
                    gstin.is_none_or(|gstin| last.gstin == Some(gstin))
                        && number.is_none_or(|number| last.number.as_deref() == Some(number))
                        && name.is_none_or(|name| last.name.as_deref() == Some(name))
                };
                let last = self
                    .rows
                    .last()
                    .filter(|_| self.can_continue)
                    .filter(carries_on)
                    .ok_or("it has amounts but no date; give it one")?;
                (last.document.clone(), last.origin)
            }
        };
        if row.text(&layout.gstin).is_some_and(|text| text.contains(|c: char| c.is_ascii_digit()))
            && !gstin.is_some_and(|gstin| gstin.is_valid())
        {
            self.bad_gstins.push(line);
        }
        let (kind, either_note) = row.kind();
        if kind == Kind::CreditNote || document.kind == Kind::CreditNote {
            document.kind = Kind::CreditNote;
        }
        self.running.iter_mut().for_each(|sum| *sum += tax);
        let is_negative = tax.total() < Money::ZERO;
        let signed = |amount: Money| if is_negative { -amount.abs() } else { amount };
        let document = Document { total: total.map(signed), taxable: taxable.map(signed), tax, ..document };
        let blocked = row.blocked(tax).map(Box::new);
        self.rows.push(Purchase {
            document,
            blocked,
            reverse_charge: row.is_reverse_charge(),
            either_note: either_note && !is_negative,
            origin,
        });
        self.can_continue = true;
        Ok(())
    }

    fn weigh_date_order(&mut self, row: &Cells, read: Option<jiff::civil::Date>) {
        if let Some(text) = row.text(&row.layout.date).filter(|_| !self.needs_this_order) {
            match (read, parse_date(text, DateOrder::MonthFirst)) {
                (Some(_), None) => self.needs_this_order = true,
                (None, Some(_)) => self.fits_other_order = true,
                (one, other) => self.reads_both_ways |= one != other,
            }
        }
    }

    /// A row with amounts and nothing else is a total if it equals the sum above it.
    fn is_bare_total(&mut self, tax: Heads) -> bool {
        let is_sum = self.running.contains(&tax) && tax != Heads::default();
        if is_sum && self.rows.len() == 1 {
            self.doubtful_total = Some(2);
            return false;
        }
        if is_sum {
            self.running[1] = Heads::default();
        }
        is_sum
    }

    /// The register's own total is the only witness to rows that were deleted or misread.
    fn check_total(&mut self, line: usize, stated: Option<Heads>) {
        let netted =
            || {
                self.rows
                    .iter()
                    .map(|row| {
                        if row.document.tax.total() < Money::ZERO {
                            row.document.tax
                        } else {
                            row.document.signed_tax()
                        }
                    })
                    .sum::<Heads>()
            };
        let agrees = |stated: &Heads| {
            self.running
                .into_iter()
                .chain(std::iter::once_with(netted))
                .any(|sum| sum.within(stated, Money::from_paise(100)))
        };
        if let Some(stated) = stated
            .filter(|stated| self.notes.is_empty() && self.unreadable.is_empty() && self.void == 0 && !agrees(stated))
        {
            let (file, stated, found) =
                (self.file.display(), stated.total().rupees(), self.running[0].total().rupees());
            self.notes.push(format!(
                "{file}, row {line}: the register's own total tax is {stated}, but its rows add up to {found}."
            ));
        }
        self.running[1] = Heads::default();
        self.can_continue = false;
    }

    fn intern(&mut self, name: &str) -> Arc<str> {
        self.names.get(name).cloned().unwrap_or_else(|| {
            let name: Arc<str> = name.into();
            self.names.insert(name.clone());
            name
        })
    }

    /// Joins the rows of each document, wherever they stand in the file.
    fn purchases(self) -> Vec<Purchase> {
        let mut rows = self.rows;
        fn identity(row: &Purchase) -> impl std::hash::Hash + Eq {
            let Document { gstin, name, kind, number, date, .. } = &row.document;
            // Rows with no number are separate bills, unless one carries on from the other.
            (
                *gstin,
                name.as_deref().filter(|_| gstin.is_none()),
                *kind,
                number.as_deref(),
                *date,
                number.is_none().then_some(row.origin),
            )
        }
        let mut order: Vec<(u64, u32)> =
            rows.iter().zip(0..).map(|(row, index)| (FxBuildHasher.hash_one(identity(row)), index)).collect();
        order.sort_unstable();
        let mut joined = vec![false; rows.len()];
        for group in order.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
            let first = group[0].1 as usize;
            let members: Vec<usize> = group
                .iter()
                .map(|(_, index)| *index as usize)
                .filter(|index| identity(&rows[*index]) == identity(&rows[first]))
                .collect();
            rows[first] = join(&members.iter().map(|index| &rows[*index]).collect::<Vec<_>>());
            members[1..].iter().for_each(|index| joined[*index] = true);
        }
        let mut joined = joined.into_iter();
        rows.retain(|_| joined.next() == Some(false));
        for Purchase { document, blocked, .. } in rows.iter_mut().filter(|row| row.document.tax.total() < Money::ZERO) {
            (document.kind, document.tax) = (Kind::CreditNote, -document.tax);
            (document.total, document.taxable) = (document.total.map(Money::abs), document.taxable.map(Money::abs));
            blocked.iter_mut().for_each(|blocked| **blocked = -**blocked);
        }
        rows
    }
}

/// Some programs repeat the bill's total on each of its rows, and others give each row's own.
fn join(rows: &[&Purchase]) -> Purchase {
    let sum = |amount: fn(&Document) -> Option<Money>| {
        rows.iter().filter_map(|row| amount(&row.document)).reduce(|a, b| a + b)
    };
    let (tax, taxable, added) = (
        rows.iter().map(|row| row.document.tax).sum::<Heads>(),
        sum(|document| document.taxable),
        sum(|document| document.total),
    );
    let repeated = rows[0].document.total.filter(|total| rows.iter().all(|row| row.document.total == Some(*total)));
    let total = match (repeated, taxable) {
        (Some(repeated), Some(taxable)) => {
            [Some(repeated), added].into_iter().flatten().min_by_key(|total| (*total - taxable - tax.total()).abs())
        }
        _ => repeated.or(added),
    };
    Purchase {
        document: Document { total, taxable, tax, ..rows[0].document.clone() },
        blocked: rows.iter().filter_map(|row| row.blocked.as_deref().copied()).reduce(|a, b| a + b).map(Box::new),
        reverse_charge: rows.iter().any(|row| row.reverse_charge),
        ..rows[0].clone()
    }
}
