//! Decides which entries in the books and on the portal are the same documents.

mod closest;
mod index;
mod leftovers;
mod name;
mod number;
mod pairing;
mod signals;
mod suppliers;

pub(crate) use closest::Closest;
pub(crate) use leftovers::{bills_covered, entered_twice};
pub use name::Name;
pub(crate) use pairing::pair_up_except;
pub use pairing::{Certainty, Doubt, Pair, pair_up};
pub(crate) use signals::Class;
pub use signals::{Assessment, Signal, Thresholds};
