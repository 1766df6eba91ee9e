//! The rules of money, GST, matching and trade. This layer is pure: it takes values and returns values, and never
//! touches a file, a clock, a database or a model.

pub(crate) mod bills;
pub(crate) mod closing;
pub(crate) mod columns;
pub(crate) mod dates;
pub(crate) mod figures;
pub(crate) mod gst;
pub(crate) mod header;
pub(crate) mod ims;
pub(crate) mod judgment;
pub(crate) mod matching;
pub(crate) mod memory;
pub(crate) mod money;
pub(crate) mod reconcile;
pub(crate) mod sales;
pub(crate) mod spelt_amounts;
pub(crate) mod suppliers;
pub(crate) mod trade;
