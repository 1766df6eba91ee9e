//! Converts between rupees and another currency at the owner's dated rates.

use std::fmt;

use iso_currency::Currency;
use jiff::civil::Date;
use rust_decimal::Decimal;

use crate::domain::money::{Grouping, grouped, round_half_up};

const STALE_AFTER_DAYS: i32 = 7;

pub struct Rates {
    pub(crate) rates: Vec<Rate>,
    /// Made-up figures, for trying Munshi out.
    pub(crate) samples: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    pub date: Date,
    pub(crate) currency: Currency,
    pub(crate) quote: Quote,
}

/// An exchange rate, kept in the direction in which the owner wrote it, since a reciprocal is not exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Quote {
    PerRupee(Decimal),
    Rupees(Decimal),
}

/// An amount in some currency, always a whole number of that currency's minor unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Amount {
    pub(crate) value: Decimal,
    pub(crate) currency: Currency,
}

impl Amount {
    pub(crate) fn new(value: Decimal, currency: Currency) -> Self {
        Self { value: round_half_up(value, currency.exponent().unwrap_or(2).into()), currency }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.currency {
            Currency::INR => write!(f, "₹{}", grouped(self.value, Grouping::Indian)),
            other => write!(f, "{} {}", other.code(), grouped(self.value, Grouping::Western)),
        }
    }
}

/// Serialises only the figure, as a string, without the currency.
impl serde::Serialize for Amount {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.value)
    }
}

impl Rates {
    pub fn are_samples(&self) -> bool {
        self.samples
    }

    /// The latest rate that was known on `as_of`.
    pub(crate) fn on(&self, as_of: Date, currency: Currency) -> Option<&Rate> {
        self.rates.iter().filter(|rate| rate.currency == currency && rate.date <= as_of).max_by_key(|rate| rate.date)
    }

    /// What the owner must be told about a rate beside any figure that rests on it.
    pub(crate) fn caveat(&self, rate: &Rate, as_of: Date) -> String {
        let code = rate.currency.code();
        let shown = |value: Decimal| value.round_sf(8).unwrap_or(value).normalize();
        let quote = match rate.quote {
            Quote::PerRupee(value) => format!("₹1 = {code} {}", shown(value)),
            Quote::Rupees(value) => format!("{code} 1 = ₹{}", shown(value)),
        };
        let (date, age) = (rate.date.strftime("%-d %B %Y"), (as_of - rate.date).get_days());
        match age {
            _ if self.samples => format!(
                "This uses a sample rate ({quote}, dated {date}); put real rates in data/rates.csv before you quote."
            ),
            ..=STALE_AFTER_DAYS => format!("Rate: {quote}, dated {date}."),
            _ => format!("The rate ({quote}, dated {date}) is {age} days old; update data/rates.csv before you quote."),
        }
    }
}

impl Rate {
    /// Rupees become this rate's currency, and that currency becomes rupees. `None` on overflow.
    pub(crate) fn convert(&self, amount: Amount) -> Option<Amount> {
        let from_rupees = amount.currency == Currency::INR;
        let value = match (self.quote, from_rupees) {
            (Quote::PerRupee(rate), true) | (Quote::Rupees(rate), false) => amount.value.checked_mul(rate),
            (Quote::PerRupee(rate), false) | (Quote::Rupees(rate), true) => amount.value.checked_div(rate),
        };
        Some(Amount::new(value?, if from_rupees { self.currency } else { Currency::INR }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use jiff::civil::date;

    fn rate(day: i8, currency: Currency, quote: Quote) -> Rate {
        Rate { date: date(2026, 4, day), currency, quote }
    }

    #[test]
    fn rounds_to_each_currencys_minor_unit() {
        let rupees = Amount::new(85_000.into(), Currency::INR);
        let shown = |currency, quote, amount| rate(1, currency, quote).convert(amount).unwrap().to_string();
        assert_eq!(shown(Currency::EUR, Quote::PerRupee(Decimal::new(1095, 5)), rupees), "EUR 930.75");
        assert_eq!(shown(Currency::JPY, Quote::PerRupee(Decimal::new(17451, 4)), rupees), "JPY 148,334");
        assert_eq!(shown(Currency::KWD, Quote::Rupees(281.into()), rupees), "KWD 302.491");
        assert_eq!(
            shown(Currency::USD, Quote::Rupees(86.into()), Amount::new(2000.into(), Currency::USD)),
            "₹1,72,000.00"
        );
    }

    #[test]
    fn never_uses_a_later_rate_and_says_when_one_is_stale() {
        let rates = Rates {
            rates: [2, 20].map(|day| rate(day, Currency::EUR, Quote::Rupees(day.into()))).into(),
            samples: false,
        };
        assert_eq!(rates.on(date(2026, 4, 1), Currency::EUR), None);
        let used = rates.on(date(2026, 4, 19), Currency::EUR).unwrap();
        assert!(rates.caveat(used, date(2026, 4, 19)).contains("dated 2 April 2026) is 17 days old"));
        assert!(!rates.caveat(used, date(2026, 4, 9)).contains("old"));
    }
}
