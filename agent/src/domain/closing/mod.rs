//! What a month's close yields: the GSTR-3B worksheet, what moved, what is unusual, and a forecast. Also the annual
//! return's Table 8.

mod annual;
mod changes;
mod forecast;
mod set_off;
mod unusual;
mod worksheet;

use serde::{Deserialize, Serialize};

pub use annual::Table8;
pub(crate) use changes::{Amounts, changes, purchases_by_supplier};
pub use forecast::Forecast;
pub use set_off::SetOff;
pub(crate) use unusual::unusual_entries;
pub(crate) use worksheet::Sales;
pub use worksheet::Worksheet;

use crate::domain::gst::Period;

/// A locked month keeps this as JSON, so a new field needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Closing {
    pub month: Period,
    pub worksheet: Worksheet,
    pub changes: Vec<String>,
    pub unusual: Vec<String>,
    /// Of sales, and of the tax on them.
    pub forecasts: Vec<Forecast>,
}
