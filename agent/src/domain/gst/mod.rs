//! GST as pure values: registration numbers, tax heads and the documents that carry them.

mod document;
mod gstin;
mod key;
mod period;
mod records;
mod tax;

pub(crate) use document::financial_year;
pub use document::{Document, Kind};
pub use gstin::Gstin;
pub use key::Key;
pub use period::{Period, short_date};
pub use records::{Books, Entry, Original, Purchase, Source, Standing, Statement};
pub(crate) use tax::TaxError;
pub use tax::{Heads, Supply, Tax, TaxOrder};
