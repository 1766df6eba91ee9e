//! Files to values. A file as people really save it reads like a clean one, or is refused by cause.

mod dates;
mod duties;
mod exports;
mod limit;
mod month;
mod rates;
mod records;
mod register;
mod statement;
mod table;
mod tariff;
mod text;
mod whatsapp;
mod zip;

use std::path::{Path, PathBuf};

#[cfg(test)]
pub(crate) use duties::tables;
pub use duties::{GST_RATES, SAMPLE_DUTIES, read_duties, read_gst_rates};
pub(crate) use exports::{Export, Landed, day_of, paise_of};
pub use limit::{Limit, json_problem};
pub(crate) use month::open_data;
pub use month::{INVOICES, STATEMENTS, data_files, periods_in, read_both};
pub use rates::{IMPORTED_RATES, rates_as_csv, read_rate_file, read_rates};
pub use register::{Columns, Unknown, read_books, unknown_layout};
pub use statement::read_statement;
pub use table::{Row, heading_key, read_csv, read_json_list};
pub use tariff::{TariffTable, read_tariff};
pub(crate) use tariff::{code_in, year_in};
pub use text::read_text;
pub(crate) use whatsapp::{Message as ChatMessage, read_chat};

/// What is wrong with a file, where, and what to do about it.
#[derive(Clone, Debug, PartialEq, thiserror::Error, serde::Serialize)]
#[error("{}{}: {problem}", file.display(), row.map(|row| format!(", row {row}")).unwrap_or_default())]
pub struct FileError {
    pub file: PathBuf,
    pub row: Option<usize>,
    pub problem: String,
}

impl FileError {
    #[doc(hidden)]
    pub fn new(file: &Path, problem: impl ToString) -> Self {
        Self { file: file.into(), row: None, problem: problem.to_string() }
    }

    fn of(file: &Path) -> impl Fn(String) -> Self {
        move |problem| Self::new(file, problem)
    }

    #[doc(hidden)]
    pub fn at(file: &Path, row: usize, problem: impl ToString) -> Self {
        Self { row: Some(row), ..Self::new(file, problem) }
    }
}
