//! Splits a sheet into its tables. People put local bills, interstate bills and returns one below
//! another, each with a title and its own order of columns.

use std::path::Path;

use super::columns::{Layout, may_be_header};
use super::titles::{CANCELLED, RowKind};
use crate::data::import::table::Sheet;
use crate::data::import::{Limit, Row};
use crate::domain::columns::Columns;
use crate::support::file_error::FileError;
use crate::support::words::Words;

/// One table of a sheet: the rows after `line`, up to the next table.
#[derive(Clone)]
pub(super) struct Table {
    pub(super) line: usize,
    /// The table's columns, or a description of what its headings lack.
    pub(super) layout: Result<Layout, String>,
    pub(super) holds: RowKind,
    /// True if a caption above suggests that these rows are not ordinary bills, but is too vague to act on.
    pub(super) is_unclear: bool,
}

#[derive(Clone, Copy)]
struct Title {
    holds: RowKind,
    /// Whether the title starts a new table even when no header follows it.
    stands_alone: bool,
}

struct Splitter<'a> {
    tables: Vec<Table>,
    map: &'a Columns,
    of_sheet: RowKind,
    /// What the captions since the last bill say of a table that may follow.
    title: Option<Title>,
    is_unclear: bool,
    /// A header that is held back until the next row shows whether it continues on a second row.
    header: Option<Row>,
    /// For each column, whether the last header gave it a heading.
    headed: Vec<bool>,
    last_line: usize,
}

/// Splits a sheet into tables. `first` is the layout of its first header, and `of_sheet` is the kind of row that the
/// sheet's name implies.
pub(super) fn split(
    file: &Path,
    sheet: &Sheet,
    first: Layout,
    of_sheet: RowKind,
    map: &Columns,
) -> Result<Vec<Table>, FileError> {
    let tables = vec![Table {
        line: first.line,
        layout: Ok(first),
        holds: of_sheet,
        is_unclear: RowKind::is_unclear(&sheet.name),
    }];
    let mut splitter = Splitter {
        tables,
        map,
        of_sheet,
        title: None,
        is_unclear: false,
        header: None,
        headed: Vec::new(),
        last_line: 0,
    };
    sheet.walk(file, |line, cells| {
        splitter.read(line, cells);
        splitter.tables.len() <= Limit::TABLES
    })?;
    match splitter.tables.len() > Limit::TABLES {
        true => Err(FileError::new(file, format!("is over the limit of {} tables a sheet; split it", Limit::TABLES))),
        false => Ok(splitter.tables),
    }
}

impl Splitter<'_> {
    fn read(&mut self, line: usize, cells: &[&str]) {
        let is_set_apart = line > std::mem::replace(&mut self.last_line, line) + 1;
        let mut filled = cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
        let caption = filled.next().filter(|_| filled.next().is_none());
        if let [first] = self.tables.as_mut_slice()
            && line <= first.line
        {
            let titled = caption.and_then(|(_, text)| RowKind::titled(text));
            first.holds =
                titled.map_or(first.holds, |holds| if holds == RowKind::Bills { self.of_sheet } else { holds });
            first.is_unclear |= caption.is_some_and(|(_, text)| RowKind::is_unclear(text));
            return;
        }
        if let Some(header) = self.header.take()
            && self.begin_under(header, Row::of(line, cells)) == line
        {
            return;
        }
        let is_digit = |c: char| c.is_ascii_digit();
        if let Some((column, text)) = caption {
            self.read_caption(text, column, is_set_apart);
        } else if cells.iter().any(|cell| cell.starts_with(is_digit) && cell.ends_with(is_digit)) {
            self.read_figures(line, cells);
        } else if may_be_header(self.map, cells) {
            let current = self.tables.last().and_then(|table| table.layout.as_ref().ok());
            if self.title.is_some() || current.is_none_or(|layout| layout.headings != cells) {
                self.header = Some(Row::of(line, cells));
            }
        }
    }

    fn read_caption(&mut self, text: &str, column: usize, is_set_apart: bool) {
        let Some(above) = self.tables.last() else { return };
        let first_column = above.layout.as_ref().ok().and_then(|it| it.headings.iter().position(|it| !it.is_empty()));
        // Tally puts a ledger's name, or a narration, on a row of its own under the party's.
        if !is_set_apart && self.title.is_none() && first_column.is_some_and(|first| column > first) {
            return;
        }
        self.is_unclear |= RowKind::is_unclear(text);
        let (words, plain) = (Words::of(text), |holds| Title { holds, stands_alone: false });
        self.title = match RowKind::titled(text) {
            // On its own, a word such as "cancelled" marks one spoilt bill and does not start a table.
            Some(holds) if words.as_slice().len() == 1 && words.has(CANCELLED) => Some(plain(holds)),
            Some(RowKind::Bills) => Some(Title { holds: self.of_sheet, stands_alone: is_set_apart }),
            Some(holds) => Some(Title { holds, stands_alone: is_set_apart }),
            None if words.has("page|contd|continued") => Some(plain(above.holds)),
            None if words.has("nil|none") => Some(plain(self.of_sheet)),
            None => self.title.or(Some(plain(self.of_sheet))),
        };
    }

    fn read_figures(&mut self, line: usize, cells: &[&str]) {
        self.is_unclear = false;
        let (title, Some(above)) = (self.title.take().filter(|title| title.stands_alone), self.tables.last()) else {
            return;
        };
        let is_unheaded = |(column, cell): (usize, &&str)| !cell.is_empty() && self.headed.get(column) != Some(&true);
        // A small table under one bill, such as its payments, ends at a row that does not fit it.
        let resumed = match above.layout.is_err() && cells.iter().enumerate().any(is_unheaded) {
            true => self.tables.iter().rfind(|table| table.layout.is_ok()),
            false => title.map(|_| above),
        };
        if let Some(Table { layout, holds, .. }) = resumed.cloned() {
            self.tables.push(Table {
                line: line - 1,
                layout,
                holds: title.map_or(holds, |title| title.holds),
                is_unclear: false,
            });
        }
    }

    /// Returns the line on which the header ends.
    fn begin_under(&mut self, header: Row, below: Row) -> usize {
        let (line, names_tax) =
            (header.line, header.cells.iter().any(|cell| Words::of(cell).has("gst|tax|igst|cgst|sgst")));
        self.headed = header.cells.iter().map(|cell| !cell.is_empty()).collect();
        let layout = Layout::find(&[header, below], self.map).map_err(|unknown| unknown.problem);
        let above = self.tables.iter().rfind(|table| table.layout.is_ok()).map_or(self.of_sheet, |table| table.holds);
        let holds = match self.title.take() {
            _ if layout.is_err() && !names_tax => RowKind::NoPurchases,
            title => title.map_or(above, |title| title.holds),
        };
        let end = layout.as_ref().map_or(line, |layout| layout.line);
        self.tables.push(Table { line, layout, holds, is_unclear: std::mem::take(&mut self.is_unclear) });
        end
    }
}

/// The table that `line` is in. `None` above the first.
pub(super) fn at(tables: &[Table], line: usize) -> Option<&Table> {
    tables[..tables.partition_point(|table| table.line < line)].last()
}
