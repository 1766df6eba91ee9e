//! Reads delimited text, whatever its separator.

use std::path::Path;

use super::FileError;

const SEPARATORS: [u8; 4] = *b",;\t|";
const ROWS_TO_SNIFF: usize = 40;

/// A row that is not blank, with its cells trimmed.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The line of the file on which it starts, from 1.
    pub line: usize,
    pub cells: Vec<String>,
}

impl Row {
    /// A cell past the end of a short row is empty.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The column whose heading is `name`, ignoring case and punctuation.
    pub fn column(&self, name: &str) -> Option<usize> {
        let key = heading_key(name);
        self.cells.iter().position(|cell| heading_key(cell) == key)
    }
}

/// A heading reduced to what people do not vary: `GSTIN/UIN ` is `gstinuin`.
pub fn heading_key(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub fn read_csv(path: &Path, text: &str) -> Result<Vec<Row>, FileError> {
    super::sheets::Sheet::delimited(text).first_rows(path, usize::MAX)
}

pub(super) const UNCLOSED_QUOTE: &str =
    "a quotation mark opens here and never closes, which would swallow the rows below; close or remove it";

/// Whether a record spans lines only because a quotation mark in it was never properly closed.
pub(super) fn swallowed_rows(record: &str, separator: u8) -> bool {
    let record = record.trim_matches(['\r', '\n']).as_bytes();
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

/// Line numbers for rising offsets. The csv crate's own go astray after blank lines and `\r`.
#[derive(Default)]
pub(super) struct Lines {
    offset: usize,
    ended: usize,
}

impl Lines {
    pub(super) fn at(&mut self, text: &str, offset: usize) -> usize {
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

pub(super) fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes())
}

/// The separator that gives most of the opening rows one same width. Counting characters would
/// choose the commas inside `1,25,000`.
pub(super) fn separator(text: &str) -> u8 {
    if let Some(declared) = text.strip_prefix("sep=").and_then(|rest| rest.bytes().next()) {
        return declared;
    }
    let evenness = |separator: &u8| {
        let widths: Vec<usize> =
            reader(text, *separator).byte_records().take(ROWS_TO_SNIFF).flatten().map(|record| record.len()).collect();
        let rows_of = |width: usize| widths.iter().filter(|other| **other == width).count();
        widths.iter().filter(|width| **width > 1).map(|width| (rows_of(*width), *width)).max()
    };
    SEPARATORS.into_iter().rev().max_by_key(evenness).unwrap_or(b',')
}

#[cfg(test)]
mod tests {
    use super::*;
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
        #![proptest_config(crate::money::seeded())]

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
