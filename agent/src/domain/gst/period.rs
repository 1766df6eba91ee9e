//! A return period: one month.

use std::fmt;

use jiff::ToSpan;
use jiff::civil::Date;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Period(Date);

impl Period {
    pub fn new(year: i16, month: i8) -> Option<Self> {
        Date::new(year, month, 1).ok().filter(|_| (2017..2100).contains(&year)).map(Self)
    }

    pub fn of(date: Date) -> Self {
        Self(date.first_of_month())
    }

    /// Reads the portal's `072026`, or a folder's `2026-07`.
    pub fn parse(text: &str) -> Option<Self> {
        let (year, month) =
            text.split_once('-').or_else(|| text.split_at_checked(2).map(|(month, year)| (year, month)))?;
        Self::new(year.parse().ok()?, month.parse().ok()?)
    }

    pub(crate) fn previous(self) -> Self {
        Self(self.0.saturating_sub(1.month()))
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0.saturating_add(1.month()))
    }

    pub(crate) fn months_since(self, earlier: Self) -> i32 {
        i32::from(self.0.year() - earlier.0.year()) * 12 + i32::from(self.0.month() - earlier.0.month())
    }

    /// The first month of its financial year.
    pub fn april(self) -> Self {
        self.latest(4).unwrap_or(self)
    }

    pub(crate) fn last_day(self) -> Date {
        self.0.last_of_month()
    }

    pub(crate) fn ends_a_quarter(self) -> bool {
        self.0.month() % 3 == 0
    }

    /// Returns the latest period that falls in the calendar month `month` and is not after this one.
    pub(crate) fn latest(self, month: i8) -> Option<Self> {
        Self::new(self.0.year() - i16::from(month > self.0.month()), month)
    }

    /// Formats the period as `July 2026`. `Display` gives `2026-07`.
    pub fn in_words(self) -> String {
        self.0.strftime("%B %Y").to_string()
    }
}

impl std::str::FromStr for Period {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text).ok_or("write the month like 2026-10")
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.strftime("%Y-%m").fmt(f)
    }
}

impl Serialize for Period {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::parse(&text).ok_or_else(|| serde::de::Error::custom(format!("{text:?} is not a month like 2026-07")))
    }
}

/// Formats a date as `5 Oct 2026`.
pub fn short_date(day: Date) -> String {
    day.strftime("%-d %b %Y").to_string()
}
