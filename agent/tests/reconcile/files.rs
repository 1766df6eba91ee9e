//! Builds the files that the tests read.

use std::io::Write;
use std::path::PathBuf;

use munshi_agent::internal::gst::{Books, Statement};
use munshi_agent::internal::import::{Columns, read_books, read_statement};
use serde_json::{Value, json};

pub(crate) const KALPA: &str = "27AAPFU0939F1ZV";

pub(crate) fn with_files<T>(files: &[(&str, Vec<u8>)], read: impl Fn(&[PathBuf]) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let write = |(name, contents): &(&str, Vec<u8>)| {
        std::fs::write(folder.path().join(name), contents).unwrap();
        folder.path().join(name)
    };
    read(&files.iter().map(write).collect::<Vec<_>>())
}

pub(crate) fn statement(files: &[(&str, Vec<u8>)]) -> Result<Statement, String> {
    with_files(files, read_statement).map_err(|error| error.to_string())
}

pub(crate) fn books(contents: impl Into<Vec<u8>>, map: Value) -> Result<Books, String> {
    let map: Columns = serde_json::from_value(map).unwrap();
    with_files(&[("books", contents.into())], |paths| read_books(paths, &map)).map_err(|error| error.to_string())
}

pub(crate) fn bytes(value: &Value) -> Vec<u8> {
    value.to_string().into_bytes()
}

/// A document of the flat layout, dated 10 July 2026, with `changes`.
pub(crate) fn invoice(number: &str, igst: f64, changes: Value) -> Value {
    let mut invoice = json!({"inum": number, "dt": "10-07-2026", "typ": "R", "rev": "N", "itcavl": "Y", "igst": igst});
    changes.as_object().unwrap().iter().for_each(|(key, value)| invoice[key] = value.clone());
    invoice
}

pub(crate) fn from_kalpa(list: &str, documents: Value) -> Value {
    json!([{list: documents, "ctin": KALPA, "trdnm": "KALPA ARTS"}])
}

pub(crate) fn zipped(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, contents) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(contents).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Each sheet is lines of `|`-separated cells; what looks like a number is stored as one.
pub(crate) fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    for (name, lines) in sheets {
        let sheet = workbook
            .add_worksheet()
            .set_name(*name)
            .unwrap()
            .set_hidden(*name == "hidden")
            .set_active(*name != "hidden");
        for (line, row) in lines.lines().zip(0..) {
            for (cell, column) in line.split('|').zip(0..).filter(|(cell, _)| !cell.is_empty()) {
                match cell.parse::<f64>() {
                    Ok(number) => sheet.write_number(row, column, number).unwrap(),
                    Err(_) => sheet.write_string(row, column, cell).unwrap(),
                };
            }
        }
    }
    workbook.save_to_buffer().unwrap()
}
