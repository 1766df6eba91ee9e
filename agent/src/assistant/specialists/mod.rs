//! Single-purpose calls to the model, for what rules cannot decide. Each sees the Charter and its own section of
//! SOUL.md.

mod classify;
mod judge;
mod read_agreement;
mod read_bill;
mod read_chat;
mod read_supplier;
mod write_sql;

pub use classify::Classification;
pub(crate) use classify::{classify, code_warning, settled_code};
pub(crate) use judge::{advise, judge};
pub(crate) use read_agreement::{read_agreement, topic_of};
pub(crate) use read_bill::repair_bill;
pub use read_chat::ChatReading;
pub(crate) use read_chat::read_chat;
pub(crate) use read_supplier::{read_quote, read_reply};
pub(crate) use write_sql::write_sql;
