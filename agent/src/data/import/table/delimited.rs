//! Reads delimited text, whatever its separator.

use std::io::Read;
use std::path::Path;

use smallvec::SmallVec;

use super::Visit;
use crate::data::import::Limit;
use crate::support::file_error::FileError;

const SEPARATORS: [u8; 4] = *b",;\t|";
const ROWS_TO_SNIFF: usize = 40;
const BYTES_TO_SNIFF: usize = 1 << 20;
const UNCLOSED_QUOTE: &str =
    "a quotation mark opens here and never closes, which would swallow the rows below; close or remove it";

#[derive(Clone, Copy)]
struct Dialect {
    separator: u8,
    has_quoting: bool,
}

pub(super) fn walk(path: &Path, text: &str, visit: Visit) -> Result<(), FileError> {
    walk_with(path, text, Dialect { separator: separator(text), has_quoting: true }, str::trim, visit)
}

pub(super) fn walk_as_written(path: &Path, text: &str, is_tsv: bool, visit: Visit) -> Result<(), FileError> {
    let dialect = if is_tsv && text.contains('\t') {
        Dialect { separator: b'\t', has_quoting: is_quoted_tsv(text) }
    } else {
        Dialect { separator: separator(text), has_quoting: true }
    };
    walk_with(path, text, dialect, |cell| cell, visit)
}

/// Spreadsheets quote the cells of a TSV file as they do in CSV, but many programs never quote. A file is taken to be
/// quoted only if each cell that opens with a quotation mark also closes with one.
fn is_quoted_tsv(text: &str) -> bool {
    let is_boundary = |byte: u8| matches!(byte, b'\t' | b'\r' | b'\n');
    let (mut bytes, mut is_cell_start, mut is_quoted) = (text.bytes().peekable(), true, false);
    while let Some(byte) = bytes.next() {
        if byte == b'"' && is_cell_start {
            is_quoted = true;
        } else if byte == b'"' && is_quoted && bytes.next_if_eq(&b'"').is_none() {
            if !bytes.peek().is_none_or(|next| is_boundary(*next)) {
                return false;
            }
            is_quoted = false;
        }
        is_cell_start = !is_quoted && is_boundary(byte);
    }
    !is_quoted
}

fn walk_with(
    path: &Path,
    text: &str,
    Dialect { separator, has_quoting }: Dialect,
    tidy: impl Fn(&str) -> &str,
    visit: Visit,
) -> Result<(), FileError> {
    let (mut record, mut lines) = (csv::StringRecord::new(), Lines::default());
    let mut reader = builder(separator).quoting(has_quoting).from_reader(text.as_bytes().take(0));
    loop {
        // The reader may take only so many bytes for each row, so that one endless row cannot fill the memory.
        reader.get_mut().set_limit((Limit::ROW_MB << 20) as u64);
        let start = reader.position().byte() as usize;
        let (read, line) = (reader.read_record(&mut record), lines.at(text, start));
        if reader.get_ref().limit() == 0 {
            let advice = "look for a quotation mark that opens here and never closes";
            return Err(FileError::at(
                path,
                line,
                format!("is over the limit of {} MB a row; {advice}", Limit::ROW_MB),
            ));
        }
        if !read.map_err(|error| FileError::at(path, line, error))? {
            return Ok(());
        }
        if swallowed_rows(&text.as_bytes()[start..reader.position().byte() as usize], separator) {
            return Err(FileError::at(path, line, UNCLOSED_QUOTE));
        }
        let mut cells: SmallVec<[&str; 24]> = record.iter().map(&tidy).collect();
        let Some(last) = cells.iter().rposition(|cell| !cell.trim().is_empty()) else { continue };
        Limit::check_column(last).map_err(|problem| FileError::at(path, line, problem))?;
        cells.truncate(Limit::COLUMNS);
        if !visit(line, &cells) {
            return Ok(());
        }
    }
}

/// Whether a record spans lines only because a quotation mark in it was never properly closed.
fn swallowed_rows(mut record: &[u8], separator: u8) -> bool {
    while let [b'\r' | b'\n', rest @ ..] | [rest @ .., b'\r' | b'\n'] = record {
        record = rest;
    }
    if memchr::memchr2(b'\r', b'\n', record).is_none() {
        return false;
    }
    let (mut quoted, mut at) = (false, 0);
    while let Some(byte) = record.get(at) {
        match (quoted, *byte, record.get(at + 1)) {
            (false, b'"', _) if at == 0 || record[at - 1] == separator => quoted = true,
            (true, b'"', Some(b'"')) => at += 1,
            (true, b'"', Some(next)) if *next != separator && *next != b' ' => return true,
            (true, b'"', _) => quoted = false,
            _ => {}
        }
        at += 1;
    }
    quoted
}

/// Converts byte offsets, given in rising order, to line numbers. The csv crate's own line numbers go wrong after blank
/// lines and `\r`.
#[derive(Default)]
struct Lines {
    offset: usize,
    ended: usize,
}

impl Lines {
    fn at(&mut self, text: &str, offset: usize) -> usize {
        let bytes = text.as_bytes();
        let start = offset + bytes[offset..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        let ends_line = |at: &usize| bytes[*at] == b'\n' || bytes.get(at + 1) != Some(&b'\n');
        self.ended += memchr::memchr2_iter(b'\r', b'\n', &bytes[self.offset..start])
            .map(|at| self.offset + at)
            .filter(ends_line)
            .count();
        self.offset = start;
        self.ended + 1
    }
}

fn builder(separator: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator);
    builder
}

/// The separator that gives most of the opening rows one same width. Counting characters would
/// choose the commas inside `1,25,000`.
pub(super) fn separator(text: &str) -> u8 {
    if let Some(declared) = text.strip_prefix("sep=").and_then(|rest| rest.bytes().next()) {
        return declared;
    }
    let opening = &text.as_bytes()[..text.len().min(BYTES_TO_SNIFF)];
    let evenness = |separator: &u8| {
        let widths: Vec<usize> = builder(*separator)
            .from_reader(opening)
            .byte_records()
            .take(ROWS_TO_SNIFF)
            .flatten()
            .map(|record| record.len())
            .collect();
        let rows_of = |width: usize| widths.iter().filter(|other| **other == width).count();
        widths.iter().filter(|width| **width > 1).map(|width| (rows_of(*width), *width)).max()
    };
    SEPARATORS.into_iter().rev().max_by_key(evenness).unwrap_or(b',')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::import::{Row, read_csv};
    use proptest::prelude::*;

    fn read(text: &str) -> Result<Vec<Row>, FileError> {
        read_csv(Path::new("t.csv"), text)
    }

    #[test]
    fn is_not_misled_by_grouping_commas() {
        let rows = read("Title\r\n\r\nname;amount\r\nA;1,25,000\r\nB;2,50,000\r\n").unwrap();
        assert_eq!(rows[2], Row { line: 4, cells: vec!["A".into(), "1,25,000".into()] });
    }

    #[test]
    fn refuses_an_unclosed_quote_but_not_a_cell_of_two_lines() {
        assert_eq!(read("a,b\n\"x,1\ny,2\n").unwrap_err().row, Some(2));
        assert_eq!(read("a,b\n\"x,1\n\"y\",2\n").unwrap_err().row, Some(2));
        assert_eq!(read("a,b\n\"x\n\"\"y\"\"\",2\nz,3").unwrap()[2].line, 4);
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn reads_back_what_a_csv_writer_wrote(cells in prop::collection::vec("[a-z][a-z\"\n ]{0,6}[a-z]", 6), pick in 0..4usize) {
            let mut writer = csv::WriterBuilder::new().delimiter(SEPARATORS[pick]).from_writer(Vec::new());
            cells.chunks(3).for_each(|row| writer.write_record(row).unwrap());
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            let found: Vec<String> = read(&text).unwrap().into_iter().flat_map(|row| row.cells).collect();
            prop_assert_eq!(found, cells);
        }
    }
}
