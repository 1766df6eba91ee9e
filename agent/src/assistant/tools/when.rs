//! The months and days that a message names.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

use crate::assistant::message::ParsedMessage;
use crate::data::import::day_of;
use crate::domain::gst::Period;
use crate::support::words::month_named;

const DAY: &str = r"(?ix) [0-9]{4}-[0-9]{2}-[0-9]{2} | [0-9]{1,2} [/.-] [0-9]{1,2} [/.-] [0-9]{2,4}
    | (?<short> \b [0-9]{1,2} (?:st|nd|rd|th)? \s+ (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*
              | \b (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* \s+ [0-9]{1,2} (?:st|nd|rd|th)? \b ) (?<year> ,? \s+ [0-9]{4} )?";

#[expect(clippy::unwrap_used, reason = "a constant pattern, which every test here compiles")]
static DAYS: LazyLock<Regex> = LazyLock::new(|| Regex::new(DAY).unwrap());

pub(super) fn names_a_day(parsed: &ParsedMessage) -> bool {
    DAYS.is_match(&parsed.text)
}

/// A day with no year is its latest occurrence.
pub(super) fn named_day(parsed: &ParsedMessage, today: Date) -> Option<Date> {
    DAYS.captures_iter(&parsed.text).find_map(|found| match (found.name("short"), found.name("year")) {
        (Some(short), None) => {
            let in_year = |year: i16| day_of(&format!("{} {year}", short.as_str()), false);
            in_year(today.year()).filter(|day| *day <= today).or(in_year(today.year() - 1))
        }
        _ => day_of(&found[0], false),
    })
}

/// "July", "July 2026", "2026-07" and "last month". A month alone is its latest occurrence.
pub(super) fn named_periods(parsed: &ParsedMessage, now: Period) -> Vec<Period> {
    let words = parsed.words.as_slice();
    let year_at =
        |index: usize| words.get(index).filter(|word| word.len() == 4).and_then(|word| word.parse::<i16>().ok());
    let month_at =
        |index: usize| words.get(index).filter(|word| word.len() <= 2).and_then(|word| word.parse::<i8>().ok());
    let named = |index: usize| match (month_named(&words[index]), year_at(index)) {
        _ if words[index] == "may" && parsed.words.is_among(index + 1, "i we be") => None,
        (Some(month), _) => (index + 1..words.len())
            .find_map(year_at)
            .map_or_else(|| now.latest(month), |year| Period::new(year, month)),
        (None, Some(year)) if month_named(&words[index.saturating_sub(1)]).is_none() => {
            Period::new(year, month_at(index + 1).or(month_at(index.wrapping_sub(1)))?)
        }
        _ => None,
    };
    let mut periods: Vec<Period> = (0..words.len()).filter_map(named).collect();
    periods.extend(parsed.words.has("last month|previous month|pichle mahine|pichhle mahine").then(|| now.previous()));
    periods.sort();
    periods.dedup();
    periods
}
