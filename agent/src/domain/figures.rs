//! The figures in a text, so that each one the model uses can be traced to a source.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rust_decimal::Decimal;

use crate::domain::money::parse_decimal;
use crate::support::words::Words;

const PATTERN: &str = r"(?ix)
    (?<form> \b gstr [-\s]? [0-9][abc]? \b | \b [23]b \b ) |
    (?<label> (?:\b(?:invoice|inv|bill|order|quote|po|hsn)\s*(?:no\b\.?|number|code|\#) | \bno\.|\#|\bhsn) \s*:?\s* | (?:^|\s)[-−]₹? )?
    (?<rate> (?:\brate(?:\s+(?:is|of))?|@) \s*:?\s* )?
    (?: \b (?: (?<and_a_half> saa?[dr]he|साढ\x{93C}?े|सा\x{95D}े )
            | (?<and_a_quarter> sa[wv]aa?|सवा )
            | (?<less_a_quarter> paune|पौने ) ) \s+ (?: (?:rs\.?|₹) \s* )? )?
    (?<prefix> [a-z]+[-/]? )??
    (?<digits> [0-9]+ (?:[,./:-][0-9]+)* )
    (?: \s* (?<scale> k|thousand|haz+aa?r|hajaa?r|l|lakhs?|lacs?|laakh|cr|crores?|karod|million
                     | हज\x{93C}?ार | ह\x{95B}ार | लाख | करोड\x{93C}? | करो\x{95C} ) \b )?
    (?<percent> \s* (?: % | (?:per\s?cent|pct|pc|pratishat|takk?a|takke)\b | प्रतिशत | परसेंट | फ\x{93C}?ीसदी ) )?";

#[expect(clippy::unwrap_used, reason = "a constant pattern, which every test here compiles")]
static FIGURE: LazyLock<Regex> = LazyLock::new(|| Regex::new(PATTERN).unwrap());

#[derive(Clone, Copy, Debug, PartialEq)]
enum FigureKind {
    Amount,
    Percent,
    /// Part of a date, a code or an invoice number, or a negative figure: it may be repeated, but
    /// not computed on.
    Label,
}

/// The figures that the owner or a tool has stated.
#[derive(Clone, Debug, Default)]
pub(crate) struct Figures(Vec<(Decimal, FigureKind)>);

impl Figures {
    pub(crate) fn in_text(text: &str) -> Self {
        let mut figures = Self::default();
        figures.add(text);
        figures
    }

    pub(crate) fn add(&mut self, text: &str) {
        self.0.extend(
            found_in(&text.chars().map(western_digit).collect::<String>())
                .into_iter()
                .map(|(_, value, kind)| (value, kind)),
        );
    }

    pub(crate) fn amounts(&self) -> Vec<Decimal> {
        self.used_as(FigureKind::Amount)
    }

    pub(crate) fn percents(&self) -> Vec<Decimal> {
        self.used_as(FigureKind::Percent)
    }

    fn used_as(&self, wanted: FigureKind) -> Vec<Decimal> {
        self.0.iter().filter(|(_, kind)| *kind == wanted).map(|(value, _)| *value).collect()
    }

    pub(crate) fn contains(&self, value: Decimal) -> bool {
        self.0.iter().any(|(known, _)| *known == value)
    }

    /// Returns the first figure in `text` that is not one of these figures. An amount spelt in words cannot be checked,
    /// so it counts as invented.
    pub(crate) fn first_invented(&self, text: &str) -> Option<String> {
        let traced = |value: Decimal, kind: FigureKind| {
            value != Decimal::MAX
                && if kind == FigureKind::Percent { self.percents().contains(&value) } else { self.contains(value) }
        };
        let in_digits = Self::in_text(text).0.into_iter().find(|(value, kind)| !traced(*value, *kind));
        in_digits.map(|(value, _)| value.to_string()).or_else(|| {
            let spelt = Words::of(&FIGURE.replace_all(text, " "))
                .has("hundred|thousand|lakh|crore|million|hazaar|hazar|percent");
            spelt.then(|| "an amount in words".to_owned())
        })
    }
}

/// Finds each figure in `text`, with the byte range of its digits and of any scale word such as "lakh".
fn found_in(text: &str) -> Vec<(Range<usize>, Decimal, FigureKind)> {
    let mut figures: Vec<(Range<usize>, Decimal, FigureKind)> = Vec::new();
    let mut previous_scale = 1;
    // The 2 of "GSTR-2B" is part of a name, so the pattern matches it without capturing any digits.
    for found in FIGURE.captures_iter(text) {
        let Some(digits) = found.name("digits") else { continue };
        let place = digits.start()..found.name("scale").map_or(digits.end(), |scale| scale.end());
        let is_currency = |prefix: &str| {
            iso_currency::Currency::from_code(&prefix.to_uppercase()).is_some() || prefix.eq_ignore_ascii_case("rs")
        };
        let labelled =
            found.name("label").is_some() || found.name("prefix").is_some_and(|prefix| !is_currency(prefix.as_str()));
        let Some(value) = parse_decimal(digits.as_str()) else {
            let parts = digits.as_str().split(|c: char| !c.is_ascii_digit());
            figures.extend(
                parts.map(|part| (place.clone(), parse_decimal(part).unwrap_or(Decimal::MAX), FigureKind::Label)),
            );
            continue;
        };
        let scale = found.name("scale").map_or(1, |scale| multiplier(&scale.as_str().to_lowercase()));
        let is_rate = found.name("rate").is_some() && scale == 1 && value <= Decimal::from(40);
        let kind = if found.name("percent").is_some() || is_rate {
            FigureKind::Percent
        } else if labelled {
            FigureKind::Label
        } else {
            FigureKind::Amount
        };
        let value = (value + fraction_in(&found)) * Decimal::from(scale);
        // "1 lakh 20 thousand" is one amount. A bare figure after a lakh may as well be a count, so it stays apart.
        let is_remainder = kind == FigureKind::Amount && scale > 1 && value < Decimal::from(previous_scale);
        match figures.last_mut() {
            Some((start, sum, FigureKind::Amount))
                if is_remainder && text[start.end..place.start].trim().is_empty() =>
            {
                (start.end, *sum) = (place.end, (*sum + value).normalize());
            }
            _ => figures.push((place, value.normalize(), kind)),
        }
        previous_scale = scale;
    }
    figures
}

/// What a Hindi word before the digits adds to them: "saadhe 3" is 3.5, "sawa 3" is 3.25, and "paune 3" is 2.75.
fn fraction_in(found: &Captures) -> Decimal {
    let hundredths = [("and_a_half", 50), ("and_a_quarter", 25), ("less_a_quarter", -25)];
    hundredths.iter().find(|(name, _)| found.name(name).is_some()).map_or(Decimal::ZERO, |(_, it)| Decimal::new(*it, 2))
}

/// Returns each amount with the text before and after it, as far as the neighbouring amounts.
pub(crate) fn amounts_with_context(text: &str) -> Vec<(String, Decimal, String)> {
    let text: String = text.chars().map(western_digit).collect();
    let amounts: Vec<_> = found_in(&text).into_iter().filter(|(.., kind)| *kind == FigureKind::Amount).collect();
    let with_context = |(at, (place, value, _)): (usize, &(Range<usize>, Decimal, FigureKind))| {
        let start = at.checked_sub(1).map_or(0, |previous| amounts[previous].0.end);
        let end = amounts.get(at + 1).map_or(text.len(), |(next, ..)| next.start);
        (text[start..place.start].to_owned(), *value, text[place.end..end].to_owned())
    };
    amounts.iter().enumerate().map(with_context).collect()
}

fn multiplier(scale: &str) -> u32 {
    match scale {
        "cr" | "crore" | "crores" | "karod" => 10_000_000,
        crore if crore.starts_with('क') => 10_000_000,
        "million" => 1_000_000,
        lakh if lakh.starts_with(['l', 'ल']) => 100_000,
        _ => 1000,
    }
}

pub(crate) fn western_digit(c: char) -> char {
    if ('०'..='९').contains(&c) { char::from_digit(c as u32 - '०' as u32, 10).unwrap_or(c) } else { c }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn check(text: &str, amounts: &str, percents: &str) {
        let shown = |values: Vec<Decimal>| values.iter().map(Decimal::to_string).collect::<Vec<_>>().join(" ");
        let figures = Figures::in_text(text);
        assert_eq!((shown(figures.amounts()), shown(figures.percents())), (amounts.into(), percents.into()), "{text}");
    }

    #[test]
    fn reads_figures_as_owners_write_them() {
        check("₹47,500.00 at 18%.", "47500", "18");
        check("Rs.4,500/- or Rs500, 5 percent", "4500 500", "5");
        check("1.2 lakh, 85k, 2 crore, 40 lamps", "120000 85000 20000000 40", "");
        check("invoice no. 2087 (INV-12) of 14/08/2026, rate 12", "", "12");
        check("५००० पर १८%", "5000", "18");
        check("1.6 लाख, 40 हज़ार, 7 हजार, 2 करोड़, 5 फ़ीसदी", "160000 40000 7000 20000000", "5");
        check("-500, 12,50 in my 2B or GSTR-3B", "", "");
    }

    #[test]
    fn reads_an_amount_that_is_said_in_parts_as_one() {
        check("1 lakh 20 hazaar pe 18%, 2 crore 5 lakh 40k", "120000 20540000", "18");
        check("saadhe Rs 3 lakh, sawa 2 lakh, paune 4 hazaar, साढ़े 7 हज़ार", "350000 225000 3750 7500", "");
        check("2 lakh 40 lamps, 20 thousand 1 lakh, 1 lakh and 5k", "200000 40 20000 100000 100000 5000", "");
    }

    #[test]
    fn catches_an_invented_figure() {
        let known = Figures::in_text("GST on 47,500 at 18% is ₹8,550.00");
        assert_eq!(known.first_invented("It is Rs 8550 on ₹47,500.00 (18%)."), None);
        assert_eq!(known.first_invented("It is ₹8,550.00, so ₹56,000 in all."), Some("56000".into()));
        assert_eq!(known.first_invented("The rate is 8550%."), Some("8550".into()));
        assert!(known.first_invented("About nine thousand.").is_some());
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn a_figure_in_any_text_is_new_to_an_empty_source(text in "[0-9c-z,. %/₹-]{0,30}") {
            let has_digit = text.contains(|c: char| c.is_ascii_digit());
            prop_assert!(!has_digit || Figures::default().first_invented(&text).is_some());
        }
    }
}
