//! The rate of GST on goods, by code, date and price.

use jiff::civil::Date;
use rust_decimal::Decimal;

use super::Span;
use crate::domain::money::Money;

pub struct GstRates(pub(crate) Vec<GstRate>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct GstRate {
    /// The row applies to every HSN code that starts with this.
    pub(crate) code: String,
    pub(crate) rate: Decimal,
    pub(crate) span: Span,
    /// The row applies only when the price of one piece is within these bounds.
    pub(crate) above: Option<Decimal>,
    pub(crate) up_to: Option<Decimal>,
    pub(crate) goods: String,
}

#[derive(Debug, PartialEq)]
pub(crate) enum RateLookup<'a> {
    At(&'a GstRate),
    NeedsPrice,
    /// The table has rates for some of the codes under this one, which may differ from the rest.
    NeedsFullCode,
    NotListed,
}

impl GstRates {
    pub(crate) fn rate(&self, code: &str, day: Date, price: Option<Decimal>) -> RateLookup<'_> {
        let in_force = || self.0.iter().filter(|row| row.span.holds(day));
        let suits = |row: &&GstRate| {
            price.is_none_or(|price| {
                row.above.is_none_or(|above| price > above) && row.up_to.is_none_or(|most| price <= most)
            })
        };
        let is_banded = |row: &GstRate| row.above.is_some() || row.up_to.is_some();
        let best = in_force().filter(|row| code.starts_with(&row.code)).filter(suits);
        let best = best.max_by_key(|row| (row.code.len(), row.span.from, is_banded(row)));
        let mut finer = in_force().filter(|row| row.code.len() > code.len() && row.code.starts_with(code));
        match best {
            _ if finer.any(|row| best.is_none_or(|best| best.rate != row.rate)) => RateLookup::NeedsFullCode,
            Some(row) if price.is_none() && is_banded(row) => RateLookup::NeedsPrice,
            Some(row) => RateLookup::At(row),
            None => RateLookup::NotListed,
        }
    }
}

impl GstRate {
    /// What the rate holds for, and since when.
    pub(crate) fn terms(&self) -> String {
        let limit = |word: &str, price: Option<Decimal>| {
            price.map(|price| format!(" {word} {} a piece", Money::round(price).rupees()))
        };
        let band: String = [limit("above", self.above), limit("up to", self.up_to)].into_iter().flatten().collect();
        let goods = if self.goods.is_empty() { format!("HSN {}", self.code) } else { self.goods.clone() };
        format!("That is the rate for {goods}{band}, {}.", self.span)
    }
}
