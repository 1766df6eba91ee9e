//! Narrow jobs for the model, each under the Charter and its own section, for what rules cannot settle.

mod classify;
mod judge;
mod read_chat;
mod write_sql;

use serde::{Deserialize, Serialize};

pub use classify::{Classification, Classifier};
pub(crate) use classify::{classify, code_warning, sure_code};
pub use judge::{Judgment, PairVerdict};
pub(crate) use judge::{advise, judge};
pub use read_chat::ChatReading;
pub(crate) use read_chat::read_chat;
pub(crate) use write_sql::write_sql;

/// There are these three levels, and will be no more.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    Low,
    Medium,
    High,
}
