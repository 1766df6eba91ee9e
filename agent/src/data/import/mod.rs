//! Turns files into values. A file with the quirks that real programs and people give it is read just like a clean one,
//! or else is refused with the reason.

mod decimals;
mod duties;
mod exports;
mod ims;
mod limit;
mod month;
mod rates;
mod records;
mod register;
mod sales_register;
mod statement;
mod table;
mod tariff;
mod text;
#[cfg(test)]
mod trade_tests;
mod whatsapp;
mod zip;

pub use duties::{GST_RATES, SAMPLE_DUTIES, read_duties, read_gst_rates};
pub(crate) use exports::{Export, RawRow, day_of, paise_of};
pub use ims::{ImsDownload, read_ims};
pub use limit::{Limit, json_problem};
pub(crate) use month::open_data;
pub use month::{INVOICES, STATEMENTS, data_files, misplaced, periods_in, read_both};
pub use rates::{IMPORTED_RATES, rates_as_csv, read_rate_file, read_rates};
pub use register::{Unknown, read_books, unknown_layout};
pub use sales_register::{SALES_REGISTERS, check_sales};
pub(crate) use sales_register::{read_budget, read_sales};
pub use statement::read_statement;
pub use table::{Row, read_csv, read_json_list, read_table_as_written};
pub use tariff::{TariffTable, read_tariff};
pub(crate) use tariff::{code_in, year_in};
pub(crate) use text::decode;
pub use text::{read_bytes, read_text};
pub(crate) use whatsapp::{Chat, Message as ChatMessage, read_chat};
pub(crate) use zip::word_parts;
