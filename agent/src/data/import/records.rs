//! A table whose columns are found by their headings. Every error names the file, the row and the value.

use std::borrow::Cow;
use std::path::Path;

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::Row;
use super::decimals::DecimalMark;
use super::rates::priced_lot;
use super::table::{Sheet, check_one};
use crate::domain::columns::DateOrder;
use crate::domain::dates::{detect_order, parse_date};
use crate::domain::money::{GARBLED_RUPEE_SIGN, UNAMBIGUOUS_AMOUNT, may_mark_thousands, parse_decimal};
use crate::support::file_error::FileError;
use crate::support::words::heading_key;

/// A heading that starts with one of these marks a column of remarks, which can safely be ignored.
const REMARKS: [&str; 8] = ["note", "remark", "comment", "source", "description", "sno", "srno", "slno"];
const DATED: [&str; 3] = ["date", "from", "to"];

pub(super) struct Records<'a> {
    path: &'a Path,
    pub(super) header: Row,
    rows: Vec<Row>,
    order: DateOrder,
    mark: DecimalMark,
}

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    table: &'a Records<'a>,
    pub(super) row: &'a Row,
}

/// Excel writes `01-04-2026` in India and `4/1/2026` in America, so slashes alone settle nothing.
fn date_order(path: &Path, header: &Row, rows: &[Row]) -> Result<DateOrder, FileError> {
    let dated: Vec<usize> = DATED.iter().filter_map(|name| header.column(name)).collect();
    let dates = || rows.iter().flat_map(|row| dated.iter().map(move |column| (row.line, row.cell(*column))));
    let reads_both_ways = |text: &str| parse_date(text, DateOrder::DayFirst) != parse_date(text, DateOrder::MonthFirst);
    if let Some(order) = detect_order(dates().map(|(_, text)| text)) {
        return Ok(order);
    }
    // The Reserve Bank writes the day first, and with two digits, which a spreadsheet in America does not keep.
    let is_reserve_banks = |text: &str| text.len() == 10 && header.cells.iter().any(|it| priced_lot(it).is_some());
    match dates().find(|(_, text)| text.contains('/') && reads_both_ways(text) && !is_reserve_banks(text)) {
        Some((line, text)) => Err(FileError::at(
            path,
            line,
            format!("{text:?} could be day first or month first; write it like 2026-04-30"),
        )),
        None => Ok(DateOrder::default()),
    }
}

fn is_remark(heading: &str) -> bool {
    let key = heading_key(heading);
    key.is_empty() || REMARKS.iter().any(|remark| key.starts_with(remark))
}

fn decimal_mark(header: &Row, rows: &[Row]) -> DecimalMark {
    let holds_figures = |column: &usize| {
        let key = heading_key(header.cell(*column));
        !(is_remark(&key) || DATED.contains(&key.as_str()) || key == "code" || key == "goods")
    };
    let columns: Vec<usize> = (0..header.cells.len()).filter(holds_figures).collect();
    let figures = rows.iter().flat_map(|row| columns.iter().map(|column| row.cell(*column)));
    figures.fold(DecimalMark::default(), DecimalMark::after)
}

impl<'a> Records<'a> {
    /// The rows under the first header that has all of `required`. A heading that is nearly one
    /// of `optional` is refused, since its column would silently count for nothing.
    pub(super) fn under(
        path: &'a Path,
        sheets: &[Sheet],
        required: &[&str],
        optional: &[&str],
    ) -> Result<Self, FileError> {
        let is_header = |row: &Row| required.iter().all(|name| row.column(name).is_some());
        let mut found = Vec::new();
        for sheet in sheets {
            let rows = sheet.rows(path)?;
            found.extend(rows.iter().position(is_header).map(|at| (sheet, at, rows)));
        }
        // A sheet with nothing under its headings is a blank form.
        let (filled, blank): (Vec<_>, Vec<_>) = found.into_iter().partition(|(_, at, rows)| at + 1 < rows.len());
        check_one(path, filled.iter().map(|(sheet, ..)| *sheet))?;
        let (sheet, at, mut rows) = filled
            .into_iter()
            .chain(blank)
            .next()
            .ok_or_else(|| FileError::new(path, format!("needs the columns {}", required.join(", "))))?;
        let header = rows.drain(..=at).next_back().unwrap_or(Row { line: 0, cells: Vec::new() });
        let known = || required.iter().chain(optional);
        for (column, heading) in header.cells.iter().enumerate() {
            let key = heading_key(heading);
            let is_near = |name: &&&str| {
                name.len() > 3 && strsim::osa_distance(&heading_key(name), &key) == 1 && header.column(name).is_none()
            };
            if let Some(meant) = known().find(is_near) {
                return Err(FileError::at(
                    path,
                    header.line,
                    format!("the heading {heading:?} is not known; did you mean {meant:?}?"),
                ));
            }
            if known().any(|name| heading_key(name) == key) && header.column(heading) != Some(column) {
                return Err(FileError::at(path, header.line, format!("two columns are headed {heading:?}; keep one")));
            }
        }
        rows.retain(|row| row.cells != header.cells);
        if let Some((row, extra)) = rows
            .iter()
            .find_map(|row| Some((row, row.cells.iter().skip(header.cells.len()).find(|cell| !cell.is_empty())?)))
        {
            return Err(FileError::at(
                path,
                row.line,
                format!(
                    "{extra:?} is not under any heading; write decimals with a point, and put quotation marks round a cell that holds a comma"
                ),
            ));
        }
        let order = date_order(path, &header, &rows)?;
        // These tables are typed by hand, and there is no way to attach a warning to them. So in a comma-separated file
        // or a workbook, `1,2000` is treated as a typo and not as a decimal comma.
        let mark = if sheet.has_other_separator() { decimal_mark(&header, &rows) } else { DecimalMark::Point };
        Ok(Self { path, header, rows, order, mark })
    }

    /// Like `under`, but also refuses unknown columns. Use it where ignoring a column, such as `until`, would make a
    /// row apply too widely.
    pub(super) fn strictly_under(
        path: &'a Path,
        sheets: &[Sheet],
        required: &[&str],
        optional: &[&str],
    ) -> Result<Self, FileError> {
        let (table, known) = (Self::under(path, sheets, required, optional)?, [required, optional].concat());
        let is_unknown = |(column, heading): &(usize, &String)| {
            !is_remark(heading)
                && known.iter().all(|name| heading_key(name) != heading_key(heading))
                && table.rows.iter().any(|row| !row.cell(*column).is_empty())
        };
        match table.header.cells.iter().enumerate().find(is_unknown) {
            Some((_, heading)) => Err(FileError::at(
                path,
                table.header.line,
                format!(
                    "the heading {heading:?} is not one of {}; if it is only a remark, head it \"note\"",
                    known.join(", ")
                ),
            )),
            None => Ok(table),
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        self.rows.iter().map(|row| Record { table: self, row })
    }
}

impl<'a> Record<'a> {
    pub(super) fn text(self, name: &str) -> &'a str {
        let header = &self.table.header;
        let exact = header.cells.iter().position(|heading| heading.eq_ignore_ascii_case(name));
        exact.or_else(|| header.column(name)).map_or("", |column| self.row.cell(column))
    }

    pub(super) fn problem(self, problem: impl ToString) -> FileError {
        FileError::at(self.table.path, self.row.line, problem)
    }

    pub(super) fn bad(self, name: &str, what: &str) -> FileError {
        self.problem(format!("{:?} is not {what}", self.text(name)))
    }

    /// `None` for a blank cell.
    pub(super) fn read<T>(
        self,
        name: &str,
        what: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, FileError> {
        Some(self.text(name))
            .filter(|text| !text.is_empty())
            .map(|text| parse(text).ok_or_else(|| self.bad(name, what)))
            .transpose()
    }

    pub(super) fn need<T>(self, name: &str, value: Option<T>) -> Result<T, FileError> {
        value.ok_or_else(|| self.problem(format!("the {name} is blank; fill it in, or remove the row")))
    }

    pub(super) fn date(self, name: &str) -> Result<Option<Date>, FileError> {
        self.read(name, "a date; write it like 2026-04-30", |text| parse_date(text, self.table.order))
    }

    pub(super) fn with_point(self, figure: &str) -> Cow<'_, str> {
        self.table.mark.with_point(figure)
    }

    pub(super) fn amount(self, name: &str) -> Result<Option<Decimal>, FileError> {
        if may_mark_thousands(&self.with_point(self.text(name))) {
            Err(self.bad(name, UNAMBIGUOUS_AMOUNT))
        } else {
            self.figure(name)
        }
    }

    /// With or without a sign for rupees or per cent.
    pub(super) fn figure(self, name: &str) -> Result<Option<Decimal>, FileError> {
        let bare = |text: &str| {
            let text = self.with_point(text);
            parse_decimal(
                text.trim_start_matches("Rs.").trim_start_matches(GARBLED_RUPEE_SIGN).trim_matches(['₹', '%', ' ']),
            )
            .map(|figure| figure.normalize())
        };
        self.read(name, "a figure; write it like 2.5", bare)
    }
}
