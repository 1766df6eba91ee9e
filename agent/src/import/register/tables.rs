//! Splits a sheet into its tables. People put local bills, interstate bills and returns one below
//! another, each with a title and its own order of columns.

use std::path::Path;

use super::columns::{Columns, Layout};
use crate::import::table::Sheet;
use crate::import::{FileError, Row};
use crate::words::{Words, among, month_named};

const MAX_TABLES: usize = 2000;
/// A title has no other word, so that a firm called "Mira Sales" is not taken for one.
const TITLE_WORDS: &str = "purchase purchases sale sales outward inward supplies supply debit credit note notes return \
    returns cdnr cancelled canceled deleted void blocked ineligible itc gstr 2a 2b gstr2a gstr2b portal as per books \
    register list bills invoices details gst local interstate inter intra state b2b for of the month";

/// What a title, or a sheet's name, says of the rows under it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Holds {
    Bills,
    Notes,
    Blocked,
    /// Sales, cancelled bills, or a copy of the portal's rows, which would match themselves.
    NoPurchases,
}

impl Holds {
    pub(super) fn named(words: &Words) -> Option<Self> {
        let is_of_purchases = words.has("purchase|inward|books");
        Some(match () {
            () if words.has("cancelled|canceled|deleted|void") => Self::NoPurchases,
            () if words.has("sale|outward|2a|2b|gstr2a|gstr2b|portal") && !is_of_purchases => Self::NoPurchases,
            () if words.has("debit note|credit note|return|cdnr") => Self::Notes,
            () if words.has("blocked|ineligible") => Self::Blocked,
            () if is_of_purchases => Self::Bills,
            () => return None,
        })
    }

    fn titled(cells: &[&str]) -> Option<Self> {
        let mut filled = cells.iter().filter(|cell| !cell.is_empty());
        let words = Words::of(filled.next().filter(|_| filled.next().is_none())?);
        let belongs =
            |word: &String| among(word, TITLE_WORDS) || month_named(word).is_some() || word.parse::<u32>().is_ok();
        words.as_slice().iter().all(belongs).then(|| Self::named(&words))?
    }
}

/// The rows after `line`, up to the next table.
#[derive(Clone)]
pub(super) struct Table {
    pub(super) line: usize,
    /// Or what its headings lack.
    pub(super) layout: Result<Layout, String>,
    pub(super) holds: Holds,
}

struct Splitter<'a> {
    tables: Vec<Table>,
    map: &'a Columns,
    of_sheet: Holds,
    /// The last title, until a header or a bill comes, and whether a blank row is above it.
    title: Option<(Holds, bool)>,
    /// A header, until the next row shows whether it has a second tier.
    header: Option<Row>,
    last_line: usize,
}

/// `first` is the sheet's first header, and `of_sheet` is what its name says.
pub(super) fn split(
    file: &Path,
    sheet: &Sheet,
    first: Layout,
    of_sheet: Holds,
    map: &Columns,
) -> Result<Vec<Table>, FileError> {
    let tables = vec![Table { line: first.line, layout: Ok(first), holds: of_sheet }];
    let mut splitter = Splitter { tables, map, of_sheet, title: None, header: None, last_line: 0 };
    sheet.walk(file, |line, cells| {
        splitter.read(line, cells);
        splitter.tables.len() <= MAX_TABLES
    })?;
    match splitter.tables.len() > MAX_TABLES {
        true => Err(FileError::new(file, format!("is over the limit of {MAX_TABLES} tables a sheet; split it"))),
        false => Ok(splitter.tables),
    }
}

impl Splitter<'_> {
    fn read(&mut self, line: usize, cells: &[&str]) {
        let is_set_apart = line > std::mem::replace(&mut self.last_line, line) + 1;
        if let [first] = self.tables.as_mut_slice()
            && line <= first.line
        {
            first.holds = Holds::titled(cells).filter(|holds| *holds != Holds::Bills).unwrap_or(first.holds);
            return;
        }
        if let Some(header) = self.header.take() {
            let (layout, top) = (Layout::find(&[header.clone(), Row::of(line, cells)], self.map), header.line);
            let holds = self.title.take().map(|(holds, _)| holds);
            let end = layout.as_ref().map_or(top, |layout| layout.line);
            self.begin(top, Some(layout.map_err(|unknown| unknown.problem)), holds);
            if end == line {
                return;
            }
        }
        let is_digit = |c: char| c.is_ascii_digit();
        if cells.iter().any(|cell| cell.starts_with(is_digit) && cell.ends_with(is_digit)) {
            // Tally puts a ledger's name on a row of its own, so without a header a title needs a gap.
            if let Some((holds, true)) = self.title.take() {
                self.begin(line - 1, None, Some(holds));
            }
        } else if let Some(holds) = Holds::titled(cells) {
            self.title = Some((holds, is_set_apart));
        } else if self.map.may_be_header(cells) {
            let current = self.tables.last().and_then(|table| table.layout.as_ref().ok());
            if self.title.is_some() || current.is_none_or(|layout| layout.headings != cells) {
                self.header = Some(Row::of(line, cells));
            }
        } else if let Some((_, false)) = self.title {
            self.title = None;
        }
    }

    /// What is not given is as in the table above.
    fn begin(&mut self, line: usize, layout: Option<Result<Layout, String>>, titled: Option<Holds>) {
        let Some(above) = self.tables.last() else { return };
        let holds = titled.map_or(above.holds, |holds| if holds == Holds::Bills { self.of_sheet } else { holds });
        let layout = layout.unwrap_or_else(|| above.layout.clone());
        self.tables.push(Table { line, layout, holds });
    }
}

/// The table that `line` is in. `None` above the first.
pub(super) fn at(tables: &[Table], line: usize) -> Option<&Table> {
    tables[..tables.partition_point(|table| table.line < line)].last()
}
