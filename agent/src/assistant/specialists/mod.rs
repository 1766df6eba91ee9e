//! Narrow jobs for the model, each under the Charter and its own section, for what rules cannot settle.

mod classify;
mod judge;
mod read_chat;
mod write_sql;

pub use classify::Classification;
pub(crate) use classify::{classify, code_warning, settled_code};
pub(crate) use judge::{advise, judge};
pub use read_chat::ChatReading;
pub(crate) use read_chat::read_chat;
pub(crate) use write_sql::write_sql;
