//! Sales as pure values: where an order came from, and what a chat message says.

mod reading;
mod source;

pub(crate) use reading::{ChatClues, FIELDS};
pub use reading::{Intent, Reading, goods_key};
pub use source::Source;
pub(crate) use source::order_key;
