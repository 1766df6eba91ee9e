//! Dates as people and spreadsheets write them.

use std::sync::LazyLock;

use jiff::civil::{Date, date};
use jiff::{SignedDuration, ToSpan};
use regex::Regex;

use crate::domain::columns::DateOrder;
use crate::support::words::{begins, month_named};

/// Excel's day numbers for 2000 to 2099; any other bare number is not taken for a date.
const SERIALS: std::ops::RangeInclusive<i32> = 36_526..=73_050;
const INDIA_MINUTES_EAST: i64 = 330;

#[expect(clippy::unwrap_used, reason = "a constant pattern, which the tests compile")]
static TIME_AND_ZONE: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::[0-9.]+)? ?(?<half>[AaPp][Mm])? ?";
    let offset = r"(?<sign>[+-])(?<hours>[0-9]{1,2}?):?(?<minutes>[0-9]{2})?";
    Regex::new(&format!(r"{time}(?:Z|UTC|GMT|(?:UTC|GMT)?{offset})(?:$| \()")).unwrap()
});

/// Works out the date order from a column of dates. It is day first if any date can only be read that way, and
/// otherwise month first if any date can only be read that way. Returns `None` if no date decides it.
pub(crate) fn detect_order<'a>(texts: impl Iterator<Item = &'a str>) -> Option<DateOrder> {
    let mut order = None;
    for text in texts {
        match (parse_date(text, DateOrder::DayFirst), parse_date(text, DateOrder::MonthFirst)) {
            (Some(_), None) => return Some(DateOrder::DayFirst),
            (None, Some(_)) => order = Some(DateOrder::MonthFirst),
            _ => {}
        }
    }
    order
}

/// Reads `2026-04-03`, `3/4/26`, `03-Apr-2026`, `April 3rd, 2026`, `20260403` and Excel's day
/// numbers, with or without a time of day after them.
pub(crate) fn parse_date(text: &str, order: DateOrder) -> Option<Date> {
    // A fast path for the portal's own format, which a large statement has a million times.
    if let ([d1, d2, b'-', m1, m2, b'-', b'2', b'0', y1, y2], DateOrder::DayFirst) = (text.as_bytes(), order)
        && let [Some(day), Some(month), Some(year)] = [[d1, d2], [m1, m2], [y1, y2]]
            .map(|[a, b]| (a.is_ascii_digit() && b.is_ascii_digit()).then(|| ((a - b'0') * 10 + (b - b'0')) as i8))
    {
        return Date::new(2000 + i16::from(year), month, day).ok();
    }
    let mut parts =
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty() && !is_weekday(part));
    let first = parts.next()?;
    let (year, month, day) = match (parts.next(), parts.next()) {
        (Some(second), Some(third)) => {
            let third = third.split('T').next()?;
            match (first.len(), month_named(first), month_named(second)) {
                (_, Some(month), _) => (year(third)?, month, day(second)?),
                (4, None, named) if first.parse::<i16>().is_ok() => {
                    (year(first)?, named.or_else(|| second.parse().ok())?, day(third)?)
                }
                (_, None, Some(month)) => (year(third)?, month, day(first)?),
                _ if order == DateOrder::DayFirst => (year(third)?, second.parse().ok()?, day(first)?),
                _ => (year(third)?, first.parse().ok()?, day(second)?),
            }
        }
        (None, _) if first.len() == 8 => (year(&first[..4])?, first[4..6].parse().ok()?, day(&first[6..])?),
        _ => {
            let serial: i32 = first.parse().ok().filter(|serial| SERIALS.contains(serial))?;
            return date(1899, 12, 30).checked_add(serial.days()).ok();
        }
    };
    Date::new(year, month, day).ok().map(|written| day_in_india(written, text).unwrap_or(written))
}

/// Converts a timestamp that states a time zone to its date in India. Programs write India's midnight as `18:30:00Z` on
/// the day before.
fn day_in_india(written: Date, text: &str) -> Option<Date> {
    if !text.contains(':') || text.ends_with("+0530") {
        return None;
    }
    let found = TIME_AND_ZONE.captures(text)?;
    let number = |name| found.name(name).and_then(|digits| digits.as_str().parse::<i64>().ok()).unwrap_or(0);
    let is_after_noon = found.name("half").map(|half| half.as_str().eq_ignore_ascii_case("pm"));
    let hour = i64::from(hour_of_day(found["hour"].parse().ok()?, is_after_noon));
    let sign = if found.name("sign").is_some_and(|sign| sign.as_str() == "-") { -1 } else { 1 };
    let east = sign * (number("hours") * 60 + number("minutes"));
    let minutes = hour * 60 + number("minute") - east + INDIA_MINUTES_EAST;
    Some(written.at(0, 0, 0, 0).checked_add(SignedDuration::from_mins(minutes)).ok()?.date())
}

/// Converts an hour to the 24-hour clock. `is_after_noon` is `None` if the time has no AM or PM.
pub(crate) fn hour_of_day(hour: i8, is_after_noon: Option<bool>) -> i8 {
    is_after_noon.map_or(hour, |is_after| hour % 12 + if is_after { 12 } else { 0 })
}

fn year(text: &str) -> Option<i16> {
    let year: i16 = text.parse().ok()?;
    match text.len() {
        2 => Some(2000 + year),
        4 => (1990..2100).contains(&year).then_some(year),
        _ => None,
    }
}

fn day(text: &str) -> Option<i8> {
    ["st", "nd", "rd", "th"].iter().find_map(|ending| text.strip_suffix(ending)).unwrap_or(text).parse().ok()
}

fn is_weekday(text: &str) -> bool {
    let days = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
    text.starts_with(char::is_alphabetic) && days.iter().any(|name| begins(name, text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn reads_the_usual_spellings() {
        for text in [
            "2026-04-03",
            "3/4/26",
            "03.04.2026",
            "03-Apr-2026",
            "3-APR-26",
            "April 3rd, 2026",
            "Fri, 3 April 2026",
            "20260403",
            "46115",
            "46115.5",
            "2026-04-03T10:00:00",
            "03/04/2026 10:00",
            "2026-04-03 23:59:00 +0530",
            "2026-04-02T18:30:00.000Z",
            "2026-04-02 20:00:00 UTC",
            "2026-04-03 18:29:59 +0000",
            "2026-04-02 15:00:00 -0400",
            "2026-04-04T02:00:00+08:00",
            "2026-04-03T00:00:00+05:30",
            "2026-04-02 20:00:00+00",
            "02/04/2026 8:00 PM GMT",
            "Thu, 2 Apr 2026 20:00:00 +0000",
            "Fri Apr 03 2026 23:00:00 GMT+0530 (India Standard Time)",
        ] {
            assert_eq!(parse_date(text, DateOrder::DayFirst), Some(date(2026, 4, 3)), "{text}");
        }
        for text in ["", "31/04/2026", "412", "Apr-2026", "3/4/202", "Total"] {
            assert_eq!(parse_date(text, DateOrder::DayFirst), None, "{text}");
        }
    }

    #[test]
    fn the_whole_column_decides_the_order() {
        assert_eq!(detect_order(["4/3/2026", "4/25/2026"].into_iter()), Some(DateOrder::MonthFirst));
        assert_eq!(detect_order(["4/25/2026", "25/4/2026"].into_iter()), Some(DateOrder::DayFirst));
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn every_format_reads_back(days in 0..9000i32, format in prop::sample::select(vec!["%F", "%d/%m/%y", "%d-%b-%Y", "%B %-d, %Y"])) {
            let day = date(2017, 7, 1) + days.days();
            prop_assert_eq!(parse_date(&day.strftime(format).to_string(), DateOrder::DayFirst), Some(day));
        }
    }
}
