//! Goods, currencies and duties as pure values.

mod catalogue;
mod description;
mod duties;
mod exchange;
mod gst_rates;
mod landed;
mod places;
mod synonyms;

pub(crate) use catalogue::{Entry, Lookup, catalogue};
pub(crate) use duties::{Charge, Duties, Duty, Levy, Span};
pub(crate) use exchange::{Amount, Quote, Rate, Rates};
pub(crate) use gst_rates::{GstRate, GstRates, RateLookup};
#[cfg(test)]
pub(crate) use landed::{LandedCost, Line};
pub(crate) use landed::{Order, QuoteError, Tables, landed_cost};
pub(crate) use places::{Area, Place, PlaceKind, currencies_of, name_of, places_in};
pub(crate) use synonyms::synonyms_in;
