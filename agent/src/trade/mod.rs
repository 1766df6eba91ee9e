//! Goods and currencies as pure values.

mod catalogue;
mod description;
mod exchange;
mod places;

pub(crate) use catalogue::{Entry, Lookup, catalogue};
pub(crate) use exchange::Amount;
pub use exchange::{Quote, Rate, Rates};
pub(crate) use places::{Place, PlaceKind, places_in};
