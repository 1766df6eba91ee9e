//! The sheets of an xlsx, xls or ods file.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;

use calamine::{Data, DataRef, Ods, Reader, SheetVisible, Xls, XlsOptions, Xlsx};
use quick_xml::events::{BytesStart, Event};

use super::{Cells, Row, Sheet, place};
use crate::data::import::Limit;
use crate::data::import::zip::Zip;
use crate::support::file_error::FileError;

type Source<'a> = Cursor<&'a [u8]>;

/// The sheets read so far, and what they have used of the limit.
struct Book {
    sheets: Vec<Sheet>,
    open: BTreeMap<u32, Vec<String>>,
    limit: Limit,
    rows: usize,
    cells: usize,
    /// The total size of the cells' text. It is counted because a workbook can store one long text once and show it in
    /// every cell.
    bytes: u64,
}

pub(super) fn read(path: &Path, bytes: &[u8], limit: Limit) -> Result<Vec<Sheet>, FileError> {
    let mut book = Book { sheets: Vec::new(), open: BTreeMap::new(), limit, rows: 0, cells: 0, bytes: 0 };
    let read = match Zip::open(path, bytes)? {
        Some(mut zip) if zip.has("content.xml") => {
            zip.check_whole(limit)?;
            let content = zip.files(limit, &|name| name == "content.xml")?;
            let fits = content.into_iter().try_for_each(|(_, xml)| check_repeats(&xml, limit));
            fits.and_then(|()| book.add_whole(Ods::new(Cursor::new(bytes)).map_err(unreadable)?))
        }
        Some(zip) if !zip.is_workbook() => Err("is a zip file; unzip it, and give the file that is inside".into()),
        Some(mut zip) => {
            zip.check_whole(limit)?;
            book.add_xlsx(bytes)
        }
        None => {
            let mut options = XlsOptions::default();
            options.max_cells = Limit::CELLS;
            Xls::new_with_options(Cursor::new(bytes), options).map_err(unreadable).and_then(|xls| book.add_whole(xls))
        }
    };
    read.map(|()| book.sheets).map_err(FileError::of(path))
}

fn unreadable(error: impl std::fmt::Display) -> String {
    format!("is not a workbook that can be read ({error}); remove any password, and save it as xlsx or CSV")
}

impl Book {
    /// Reads an xlsx file one cell at a time. Loading a sheet as a rectangle would allocate everything up to its
    /// furthest stray cell.
    fn add_xlsx(&mut self, bytes: &[u8]) -> Result<(), String> {
        let mut xlsx = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
        for sheet in xlsx.sheets_metadata().to_vec() {
            let mut cells = match xlsx.worksheet_cells_reader(&sheet.name) {
                Err(calamine::XlsxError::NotAWorksheet(_)) => continue,
                cells => cells.map_err(unreadable)?,
            };
            while let Some(cell) = cells.next_cell_with_formula().map_err(unreadable)? {
                match (cell.value, cell.formula) {
                    (DataRef::Empty, Some(formula)) => self.put(cell.pos, uncalculated(&formula)),
                    (value, _) => self.put(cell.pos, text_of(&value.into())),
                }?;
            }
            self.close(sheet);
        }
        Ok(())
    }

    fn add_whole<'a, R: Reader<Source<'a>, Error: std::fmt::Display>>(
        &mut self,
        mut workbook: R,
    ) -> Result<(), String> {
        for sheet in workbook.sheets_metadata().to_vec() {
            let values = workbook.worksheet_range(&sheet.name).map_err(unreadable)?;
            let formulas = workbook.worksheet_formula(&sheet.name).unwrap_or_default();
            let at = |start: Option<(u32, u32)>, row: usize, column: usize| {
                start.map_or((0, 0), |(top, left)| (top + row as u32, left + column as u32))
            };
            for (row, column, value) in values.used_cells() {
                self.put(at(values.start(), row, column), text_of(value))?;
            }
            for (row, column, formula) in formulas.used_cells() {
                let at = at(formulas.start(), row, column);
                if values.get_value(at).is_none_or(|value| *value == Data::Empty) {
                    self.put(at, uncalculated(formula))?;
                }
            }
            self.close(sheet);
        }
        Ok(())
    }

    fn put(&mut self, (row, column): (u32, u32), text: String) -> Result<(), String> {
        if text.is_empty() {
            return Ok(());
        }
        self.bytes += text.len() as u64;
        self.limit.check_unpacked(self.bytes)?;
        place(self.open.entry(row).or_default(), column as usize, text, &mut self.cells)?;
        self.limit.check_rows(self.rows + self.open.len())
    }

    fn close(&mut self, calamine::Sheet { name, visible, .. }: calamine::Sheet) {
        self.rows += self.open.len();
        let rows = std::mem::take(&mut self.open).into_iter().map(|(row, cells)| Row { line: row as usize + 1, cells });
        self.sheets.push(Sheet {
            name,
            is_hidden: visible != SheetVisible::Visible,
            cells: Cells::Rows(rows.collect()),
        });
    }
}

/// The text for a formula that has no stored result yet. It must not be read as a blank cell.
fn uncalculated(formula: &str) -> String {
    format!("={formula}")
}

fn text_of(cell: &Data) -> String {
    match cell {
        Data::DateTime(moment) => {
            let (year, month, day, ..) = moment.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02}")
        }
        // A workbook stores floating-point numbers. The shortest text that parses back to the same number is what the
        // person typed.
        other => other.to_string().trim().to_owned(),
    }
}

/// An ods file may say "this cell, a million times" in a few bytes, and its reader makes every copy.
fn check_repeats(xml: &[u8], limit: Limit) -> Result<(), String> {
    let repeats = |tag: &BytesStart, name: &str| {
        let stated = tag.try_get_attribute(name).ok().flatten();
        stated.and_then(|it| it.value.parse::<u32>().ok()).map_or(1, u64::from)
    };
    let (mut reader, mut text) = (quick_xml::Reader::from_reader(xml), 0u64);
    // Rows are numbered continuously through all the sheets, so that the limit applies to their combined size.
    let [mut row, mut column, mut tall, mut wide, mut last_row, mut last_column] = [0u64; 6];
    loop {
        match reader.read_event().map_err(unreadable)? {
            Event::Start(tag) | Event::Empty(tag) => match tag.name().as_ref() {
                "table:table" => row = last_row,
                "table:table-row" => {
                    tall = repeats(&tag, "table:number-rows-repeated");
                    (row, column) = (row + tall, 0);
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    wide = repeats(&tag, "table:number-columns-repeated");
                    column += wide;
                    let has = |name: &&str| tag.try_get_attribute(name).is_ok_and(|it| it.is_some());
                    if ["office:value-type", "office:value", "table:formula"].iter().any(has) {
                        (last_row, last_column) = (row, last_column.max(column));
                        text = text.saturating_add((tall * wide).saturating_mul(tag.len() as u64 / 8));
                    } else {
                        wide = 0;
                    }
                }
                _ => {}
            },
            Event::Text(words) => text = text.saturating_add((tall * wide).saturating_mul(words.len() as u64)),
            Event::Eof => return Ok(()),
            _ => {}
        }
        Limit::check_cells(last_row.saturating_mul(last_column).try_into().unwrap_or(usize::MAX))?;
        limit.check_unpacked(text)?;
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn rows(bytes: &[u8], limit: Limit) -> Result<Vec<Row>, String> {
        let path = Path::new("book");
        read(path, bytes, limit).and_then(|sheets| sheets[0].rows(path)).map_err(|error| error.problem)
    }

    #[test]
    fn a_far_cell_costs_one_row_unless_it_is_past_the_last_column() {
        let with = |column: u16, far: &str, limit| {
            let mut workbook = rust_xlsxwriter::Workbook::new();
            let sheet = workbook.add_worksheet().write(0, 0, "GSTIN").unwrap();
            sheet.write_with_format(1_048_575, column, far, &rust_xlsxwriter::Format::new().set_bold()).unwrap();
            rows(&workbook.save_to_buffer().unwrap(), limit).map(|rows| rows.len())
        };
        assert_eq!([with(999, "x", Limit::RECORDS), with(16_383, "", Limit::RECORDS)], [Ok(2), Ok(1)]);
        assert!(with(1000, "x", Limit::RECORDS).unwrap_err().contains("1000 columns"));
        assert!(with(0, "x", Limit { mb: 1, rows: 1 }).unwrap_err().contains("1 rows"));
    }

    #[test]
    fn one_long_text_shown_in_many_cells_counts_each_time() {
        let (mut workbook, long) = (rust_xlsxwriter::Workbook::new(), "a".repeat(30_000));
        workbook.add_worksheet().write_row(0, 0, [long.as_str(); 40]).unwrap();
        let refused = rows(&workbook.save_to_buffer().unwrap(), Limit { mb: 1, rows: 9 });
        assert!(refused.unwrap_err().contains("1 MB once unzipped"));
    }

    #[test]
    fn an_ods_file_may_repeat_blanks_but_not_values_without_end() {
        let with = |last_cell: &str| {
            let content = format!(
                r#"<office:document-content><office:body><office:spreadsheet><table:table table:name="a">
                <table:table-row><table:table-cell office:value-type="float" office:value="7" table:number-columns-repeated="2"/></table:table-row>
                <table:table-row table:number-rows-repeated="90000"><table:table-cell table:number-columns-repeated="999" {last_cell}/></table:table-row>
                </table:table></office:spreadsheet></office:body></office:document-content>"#
            );
            let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
            let kind = "application/vnd.oasis.opendocument.spreadsheet";
            for (name, text) in [("mimetype", kind), ("META-INF/manifest.xml", "<a/>"), ("content.xml", &content)] {
                zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
                zip.write_all(text.as_bytes()).unwrap();
            }
            rows(&zip.finish().unwrap().into_inner(), Limit::RECORDS)
        };
        assert_eq!(with("").unwrap(), [Row { line: 1, cells: vec!["7".into(), "7".into()] }]);
        assert!(with(r#"office:value-type="float" office:value="1""#).unwrap_err().contains("10000000 cells"));
    }
}
