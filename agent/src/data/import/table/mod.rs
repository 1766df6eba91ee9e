//! Any tabular file as sheets of text cells. To read another format, give it a file here, an arm in
//! [`sheets`], and its ending in [`ENDINGS`]; every reader of tables then takes it.

mod delimited;
mod html;
mod json;
mod workbook;

use std::path::{Path, PathBuf};

use serde_json::value::RawValue;

use super::Limit;
use super::text::{decode, read_bytes};
use super::zip::{Zip, is_zip};
use crate::support::file_error::FileError;
use crate::support::words::heading_key;

/// The file extensions that mark a file in a folder as data.
pub(super) const ENDINGS: [&str; 10] = ["json", "jsonl", "zip", "xlsx", "xlsm", "xls", "ods", "csv", "tsv", "txt"];

/// A row that is not blank. Its cells are trimmed, unless it came from [`read_table_as_written`].
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The line of the file on which it starts, from 1.
    pub line: usize,
    pub cells: Vec<String>,
}

pub(super) struct Sheet {
    /// The sheet's name in its workbook. Empty for any other kind of file.
    pub(super) name: String,
    pub(super) is_hidden: bool,
    cells: Cells,
}

enum Cells {
    /// Text that is parsed row by row as it is walked, since a million rows of owned cells would take a gigabyte.
    Delimited(String),
    /// Each row is stored only up to its last filled cell, and is padded to the widest row when it is walked.
    Rows(Vec<Row>),
}

/// A callback that receives a row's line number and cells, and returns whether to continue.
type Visit<'a> = &'a mut dyn FnMut(usize, &[&str]) -> bool;

impl Row {
    pub(super) fn of(line: usize, cells: &[&str]) -> Self {
        Self { line, cells: cells.iter().map(|cell| (*cell).to_owned()).collect() }
    }

    /// A cell past the end of a short row is empty.
    pub(super) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The column whose heading is `name`, ignoring case and punctuation.
    pub fn column(&self, name: &str) -> Option<usize> {
        let key = heading_key(name);
        self.cells.iter().position(|cell| heading_key(cell) == key)
    }
}

/// Every row of delimited text, whatever its separator.
pub fn read_csv(path: &Path, text: &str) -> Result<Vec<Row>, FileError> {
    gather(path, usize::MAX, |visit| delimited::walk(path, text, visit))
}

/// Like [`read_csv`], but with no cell trimmed. `is_tsv` says that the file's name promises tabs.
pub fn read_table_as_written(path: &Path, text: &str, is_tsv: bool) -> Result<Vec<Row>, FileError> {
    gather(path, usize::MAX, |visit| delimited::walk_as_written(path, text, is_tsv, visit))
}

/// Each record of a JSON list, as its own text.
pub fn read_json_list<'a>(path: &Path, text: &'a str, limit: Limit) -> Result<Vec<&'a RawValue>, FileError> {
    json::records(text, limit).map_err(FileError::of(path))
}

pub(super) fn read_sheets(path: &Path, limit: Limit) -> Result<Vec<Sheet>, FileError> {
    sheets(path, read_bytes(path, limit)?, limit)
}

/// Splits a file into sheets. The format is detected from the contents, since a file's extension is often wrong.
pub(super) fn sheets(path: &Path, mut bytes: Vec<u8>, limit: Limit) -> Result<Vec<Sheet>, FileError> {
    if let Some(mut zip) = Zip::open(path, &bytes)?.filter(|zip| !zip.is_workbook()) {
        let is_table = |name: &str| [".csv", ".xlsx", ".xls"].iter().any(|ending| name.ends_with(ending));
        let Ok([(_, only)]) = <[_; 1]>::try_from(zip.files(limit, &is_table)?) else {
            return Err(FileError::new(path, "must hold one CSV or Excel file; unzip it, and give each file"));
        };
        bytes = only;
    }
    if is_zip(&bytes) || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return workbook::read(path, &bytes, limit);
    }
    if bytes.starts_with(b"%PDF") {
        return Err(FileError::new(path, "is a PDF; export the data as Excel, CSV or JSON"));
    }
    let text = decode(path, bytes)?;
    let cells = match text.trim_start().chars().next() {
        None => Err("is empty".into()),
        Some('<') => html::rows(&text, limit).map(Cells::Rows),
        Some('[' | '{') => json::rows(&text, limit).map(Cells::Rows),
        Some(_) => limit.check_lines(&text).map(|()| Cells::Delimited(text)),
    };
    Ok(vec![Sheet { name: String::new(), is_hidden: false, cells: cells.map_err(FileError::of(path))? }])
}

/// Refuses a file in which more than one sheet fits. Two such sheets may be two halves of a table, or an old copy and a
/// new one, and there is no way to tell.
pub(super) fn check_one<'a>(path: &Path, fitting: impl Iterator<Item = &'a Sheet>) -> Result<(), FileError> {
    let named = |sheet: &Sheet| format!("{:?}{}", sheet.name, if sheet.is_hidden { " (hidden)" } else { "" });
    match fitting.map(named).take(5).collect::<Vec<_>>().as_slice() {
        [] | [_] => Ok(()),
        names => Err(FileError::new(
            path,
            format!(
                "has such a table on more than one sheet: {}. Put the rows that count on one sheet, and delete the others",
                names.join(", ")
            ),
        )),
    }
}

impl Sheet {
    /// Makes a sheet from the text of a table that is built into the program.
    pub(super) fn of_text(text: &str) -> Self {
        Self { name: String::new(), is_hidden: false, cells: Cells::Delimited(text.into()) }
    }

    /// Returns true for delimited text whose separator is not a comma, which is how a spreadsheet with decimal commas
    /// saves it.
    pub(super) fn has_other_separator(&self) -> bool {
        matches!(&self.cells, Cells::Delimited(text) if delimited::separator(text) != b',')
    }

    /// The name by which error messages refer to this sheet of the file at `path`.
    pub(super) fn within(&self, path: &Path) -> PathBuf {
        if self.name.is_empty() { path.into() } else { format!("{} (sheet {})", path.display(), self.name).into() }
    }

    /// Gives each row that is not blank, with its line and trimmed cells, until `visit` says stop.
    pub(super) fn walk(&self, path: &Path, mut visit: impl FnMut(usize, &[&str]) -> bool) -> Result<(), FileError> {
        let rows = match &self.cells {
            Cells::Delimited(text) => return delimited::walk(path, text, &mut visit),
            Cells::Rows(rows) => rows,
        };
        let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        rows.iter().all(|row| visit(row.line, &(0..width).map(|column| row.cell(column)).collect::<Vec<_>>()));
        Ok(())
    }

    pub(super) fn first_rows(&self, path: &Path, count: usize) -> Result<Vec<Row>, FileError> {
        gather(path, count, |visit| self.walk(path, visit))
    }

    pub(super) fn rows(&self, path: &Path) -> Result<Vec<Row>, FileError> {
        self.first_rows(path, usize::MAX)
    }
}

fn gather(path: &Path, count: usize, walk: impl FnOnce(Visit) -> Result<(), FileError>) -> Result<Vec<Row>, FileError> {
    let (mut rows, mut held) = (Vec::new(), 0);
    walk(&mut |line, cells| {
        held += cells.len();
        rows.push(Row::of(line, cells));
        rows.len() < count && held <= Limit::CELLS
    })?;
    Limit::check_cells(held).map(|()| rows).map_err(FileError::of(path))
}

/// Puts a cell into a row that grows to hold it, and counts the growth in `held`.
fn place(row: &mut Vec<String>, column: usize, cell: String, held: &mut usize) -> Result<(), String> {
    Limit::check_column(column)?;
    *held += (column + 1).saturating_sub(row.len());
    Limit::check_cells(*held)?;
    row.resize(row.len().max(column + 1), String::new());
    row[column] = cell;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_is_held_to_its_rows_columns_and_cells() {
        let read = |text: &str, rows| {
            let path = Path::new("t");
            sheets(path, text.into(), Limit { mb: 1, rows })?[0].rows(path).map(|rows| rows.len())
        };
        let keys: Vec<String> = (0..=Limit::COLUMNS).map(|key| format!("\"k{key}\": 1")).collect();
        let refusals = [
            ("a,b\n".repeat(4), 3, "3 rows"),
            ("a,b\r".repeat(4), 3, "3 rows"),
            (r#"{"gst": 1}"#.repeat(4), 3, "3 records"),
            ("[1] ".repeat(4), 3, "3 rows"),
            ("a,".repeat(Limit::COLUMNS + 1), 3, "1000 columns"),
            (format!("[{{{}}}]", keys.join(",")), 3, "1000 columns"),
            (format!("a,{}", "b".repeat(6 << 20)), 3, "5 MB a row"),
            (format!("[{}1]", "1,".repeat(Limit::CELLS + 1)), 3, "10000000 cells"),
        ];
        for (text, rows, limit) in refusals {
            let problem = read(&text, rows).unwrap_err().problem;
            assert!(problem.contains(&format!("over the limit of {limit}")), "{problem}");
        }
        // Excel writes a comma for every column that was ever formatted.
        assert_eq!(read(&format!("a{}\n", ",".repeat(16_383)).repeat(3), 3), Ok(3));
    }

    #[test]
    fn a_table_is_not_held_past_the_limit_on_cells() {
        let wide = [""; Limit::COLUMNS];
        let endless = gather(Path::new("t"), usize::MAX, |visit| {
            while visit(1, &wide) {}
            Ok(())
        });
        assert!(endless.unwrap_err().problem.contains("10000000 cells"));
        assert!(place(&mut Vec::new(), 0, "a".into(), &mut { Limit::CELLS }).is_err());
    }
}
