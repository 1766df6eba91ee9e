//! Decides whether an entry in the books and one on the portal are the same document.

mod name;
mod number;
mod signals;

pub use name::Name;
pub use signals::{Assessment, Class, Signal, Thresholds};
