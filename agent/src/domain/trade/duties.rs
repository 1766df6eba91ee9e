//! The owner's table of what it costs to land goods in a country.

use std::fmt;

use iso_currency::Country;
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::Serialize;

use super::{Amount, Area};
use crate::domain::gst::short_date;

pub struct Duties(pub(crate) Vec<Duty>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Charge {
    Goods,
    Shipping,
    Insurance,
    Duty,
    /// India's Agriculture Infrastructure and Development Cess.
    Aidc,
    Surcharge,
    AntiDumping,
    Vat,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Levy {
    Percent(Decimal),
    /// Not rounded, since a duty on one unit can be a fraction of a cent.
    Each(Amount),
}

/// A range of dates that includes both its first and its last day.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    pub(crate) from: Date,
    pub(crate) to: Option<Date>,
}

#[derive(Clone, Debug)]
pub(crate) struct Duty {
    pub(crate) country: Option<Area>,
    pub(crate) charge: Charge,
    /// Empty for any goods.
    pub(crate) code: String,
    pub(crate) origin: Option<Area>,
    pub(crate) levy: Levy,
    pub(crate) on_goods_alone: bool,
    pub(crate) span: Span,
    pub(crate) is_sample: bool,
}

/// What the table says of one charge on one consignment.
pub(super) struct Listed<'a> {
    pub(super) row: Option<&'a Duty>,
    /// The latest row that would apply if it had not expired.
    pub(super) expired: Option<&'a Duty>,
    /// A row in force is for a longer code than was given, and may be the right one.
    pub(super) has_finer: bool,
}

impl Charge {
    pub(crate) fn named(key: &str) -> Option<Self> {
        Some(match key {
            "shipping" | "freight" => Self::Shipping,
            "insurance" => Self::Insurance,
            "duty" | "bcd" | "basicduty" => Self::Duty,
            "aidc" | "agriculturecess" => Self::Aidc,
            "surcharge" | "sws" => Self::Surcharge,
            "antidumping" | "antidumpingduty" => Self::AntiDumping,
            "vat" | "importvat" | "igst" | "gst" => Self::Vat,
            _ => return None,
        })
    }
}

impl Span {
    pub(super) fn holds(self, day: Date) -> bool {
        self.from <= day && self.to.is_none_or(|to| day <= to)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "from {}", short_date(self.from))?;
        self.to.iter().try_for_each(|to| write!(f, " to {}", short_date(*to)))
    }
}

impl Duties {
    pub fn has_samples(&self) -> bool {
        self.0.iter().any(|row| row.is_sample)
    }

    pub(super) fn listed(&self, charge: Charge, (origin, to): (Country, Country), code: &str, day: Date) -> Listed<'_> {
        let is_on_route = |row: &&Duty| {
            // A row for any origin is about crossing a border, which a sale within India does not.
            let origin_fits = row.origin.map_or(origin != to, |area| area.holds(origin));
            row.charge == charge && origin_fits && row.country.map_or(origin != to, |area| area.holds(to))
        };
        let on_route = || self.0.iter().filter(is_on_route);
        // Once the owner has a rate of her own for this route, sample rates must not fill the gaps beside it.
        let has_own = on_route().any(|row| !row.is_sample);
        let rows = || on_route().filter(move |row| !(has_own && row.is_sample));
        let fitting = || rows().filter(|row| code.starts_with(&row.code));
        let closeness = |row: &&Duty| {
            (row.code.len(), row.origin.map(Area::is_country), row.country.map(Area::is_country), row.span.from)
        };
        Listed {
            row: fitting().filter(|row| row.span.holds(day)).max_by_key(closeness),
            expired: fitting().filter(|row| row.span.to.is_some_and(|to| to < day)).max_by_key(|row| row.span.to),
            has_finer: rows()
                .any(|row| row.span.holds(day) && row.code.len() > code.len() && row.code.starts_with(code)),
        }
    }
}
