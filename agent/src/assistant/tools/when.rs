//! The months and days that the owner names, and the choice among them that the model is given.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

use super::{Call, CallError, Parameter};
use crate::assistant::message::ParsedMessage;
use crate::assistant::said::Said;
use crate::data::import::day_of;
use crate::domain::gst::{Period, financial_year};
use crate::llm::model::one_of;
use crate::support::words::month_named;

/// Each month's spellings in Hindi, where they are not those of English.
const HINDI_MONTHS: [&[&str]; 12] = [
    &["जनवरी", "janvari", "janwari"],
    &["फरवरी", "फ़रवरी", "farvari", "farwari"],
    &["मार्च"],
    &["अप्रैल"],
    &["मई"],
    &["जून"],
    &["जुलाई", "julai"],
    &["अगस्त", "agast"],
    &["सितंबर", "सितम्बर", "sitambar", "sitamber"],
    &["अक्टूबर", "अक्तूबर", "aktubar", "aktoobar"],
    &["नवंबर", "नवम्बर", "navambar", "navamber"],
    &["दिसंबर", "दिसम्बर", "disambar", "disamber"],
];
/// The times that she can mean without naming them: what the model calls each, and its plain wordings.
const UNNAMED: [(&str, &str, When); 5] = [
    ("this_month", "this month|is mahine", When::ThisMonth),
    ("last_month", "last month|previous month|pichle mahine|pichhle mahine", When::LastMonth),
    ("last_year", "last year|pichle saal|pichhle saal", When::FinancialYear { years_ago: 1 }),
    ("this_year", "year|saal", When::FinancialYear { years_ago: 0 }),
    ("not_said", "", When::NotSaid),
];
const KNOWN_WORDS: &str = "this last previous month year fy pichle pichhle mahine saal";

const DAY: &str = r"(?ix) [0-9]{4}-[0-9]{2}-[0-9]{2} | [0-9]{1,2} [/.-] [0-9]{1,2} [/.-] [0-9]{2,4}
    | (?<short> \b [0-9]{1,2} (?:st|nd|rd|th)? \s+ (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*
              | \b (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* \s+ [0-9]{1,2} (?:st|nd|rd|th)? \b ) (?<year> ,? \s+ [0-9]{4} )?";

#[expect(clippy::unwrap_used, reason = "a constant pattern, which every test here compiles")]
static DAYS: LazyLock<Regex> = LazyLock::new(|| Regex::new(DAY).unwrap());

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

fn month_of(word: &str) -> Option<i8> {
    month_named(word).or_else(|| HINDI_MONTHS.iter().zip(1..).find(|(names, _)| names.contains(&word)).map(|it| it.1))
}

pub(super) fn names_a_month(parsed: &ParsedMessage) -> bool {
    parsed.words.as_slice().iter().any(|word| word != "may" && month_of(word).is_some())
}

/// Whether the word at `index` is part of a plain way of saying when.
pub(super) fn says_when(parsed: &ParsedMessage, index: usize) -> bool {
    parsed.words.is_among(index, KNOWN_WORDS) || month_of(&parsed.words.as_slice()[index]).is_some()
}

/// Whether the message has no figure but years.
pub(super) fn has_only_years(parsed: &ParsedMessage) -> bool {
    let is_year = |figure| (2017.into()..2100.into()).contains(figure);
    parsed.figures.percents().is_empty() && parsed.figures.amounts().iter().all(is_year)
}

/// "July", "July 2026" and "2026-07". A month alone is its latest occurrence.
pub(super) fn named_periods(parsed: &ParsedMessage, now: Period) -> Vec<Period> {
    let words = parsed.words.as_slice();
    let year_at =
        |index: usize| words.get(index).filter(|word| word.len() == 4).and_then(|word| word.parse::<i16>().ok());
    let month_at =
        |index: usize| words.get(index).filter(|word| word.len() <= 2).and_then(|word| word.parse::<i8>().ok());
    let named = |index: usize| match (month_of(&words[index]), year_at(index)) {
        _ if words[index] == "may" && parsed.words.is_among(index + 1, "i we be") => None,
        (Some(month), _) => (index + 1..words.len())
            .find_map(year_at)
            .map_or_else(|| now.latest(month), |year| Period::new(year, month)),
        (None, Some(year)) if month_of(&words[index.saturating_sub(1)]).is_none() => {
            Period::new(year, month_at(index + 1).or(month_at(index.wrapping_sub(1)))?)
        }
        _ => None,
    };
    let mut periods: Vec<Period> = (0..words.len()).filter_map(named).collect();
    periods.sort();
    periods.dedup();
    periods
}

/// The time that a request is about.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum When {
    /// The months that she named, the earliest first.
    Months(Vec<Period>),
    /// A year that she named, by its first and last months.
    Year([Option<Period>; 2]),
    ThisMonth,
    LastMonth,
    FinancialYear {
        years_ago: i16,
    },
    NotSaid,
}

impl When {
    pub(super) fn parameter(said: &Said) -> Parameter {
        Parameter::required("month", one_of(choices(said).into_iter().map(|(name, _)| name)))
    }

    /// The value of that parameter, for a message that is understood word for word.
    pub(super) fn by_rule(said: &Said) -> String {
        let unnamed = || UNNAMED.iter().find(|(_, wordings, _)| said.now().words.has(wordings));
        let named = named_in(said.now(), said.today).into_iter().next().map(|(name, _)| name);
        named.unwrap_or_else(|| unnamed().map_or("not_said", |(name, ..)| name).into())
    }

    /// The value of that parameter, if her whole message is another time, as "what about September?" is.
    pub(super) fn replied(said: &Said) -> Option<String> {
        let is_bare = has_only_years(said.now()) && said.now().is_bare_reply(|index| says_when(said.now(), index));
        Some(Self::by_rule(said)).filter(|name| is_bare && name != "not_said")
    }

    pub(super) fn of(call: &Call, said: &Said) -> Result<Self, CallError> {
        let (given, choices) = (call.text("month"), choices(said));
        let given = if given.is_empty() { Self::by_rule(said) } else { given };
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&given)).map(|(_, when)| when.clone());
        found.ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|(name, _)| name.as_str()).collect();
            CallError::Bad(format!("month {given:?} is not in the owner's message; choose from {}", names.join(", ")))
        })
    }

    /// Its first and last month. Both are `None` for all time.
    pub(super) fn span(&self, today: Date) -> [Option<Period>; 2] {
        match self {
            Self::Months(months) => [months.first().copied(), months.last().copied()],
            Self::Year(span) => *span,
            Self::ThisMonth => [Some(Period::of(today)); 2],
            Self::LastMonth => [Some(Period::of(today).previous()); 2],
            Self::FinancialYear { years_ago } => april_to_march(financial_year(today) - years_ago),
            Self::NotSaid => [None; 2],
        }
    }
}

fn april_to_march(year: i16) -> [Option<Period>; 2] {
    [Period::new(year, 4), Period::new(year + 1, 3)]
}

/// The times that a message names, each with what the model calls it. Several months together come first.
fn named_in(parsed: &ParsedMessage, today: Date) -> Vec<(String, When)> {
    let months = named_periods(parsed, Period::of(today));
    // The year is left out where it goes without saying, since each of its digits costs the model a token.
    let name = |month: &Period| match month.in_words().split_once(' ') {
        Some((name, _)) if month_named(name).and_then(|it| Period::of(today).latest(it)) == Some(*month) => name.into(),
        _ => month.in_words(),
    };
    let together = (months.len() > 1)
        .then(|| (months.iter().map(name).collect::<Vec<_>>().join(" and "), When::Months(months.clone())));
    let year =
        parsed.words.as_slice().iter().find_map(|word| word.parse().ok().filter(|it| Period::new(*it, 1).is_some()));
    let year = year.filter(|_| months.is_empty()).map(|year: i16| {
        match parsed.words.has("fy|financial") || parsed.text.contains(&format!("{year}-")) {
            true => (format!("FY {year}"), When::Year(april_to_march(year))),
            false => (year.to_string(), When::Year([Period::new(year, 1), Period::new(year, 12)])),
        }
    });
    together.into_iter().chain(months.iter().map(|it| (name(it), When::Months(vec![*it])))).chain(year).collect()
}

/// A month that her message names is as much hers as a figure is. If it names none, she may mean one that she named
/// earlier, or one that needs no name.
fn choices(said: &Said) -> Vec<(String, When)> {
    if !named_periods(said.now(), Period::of(said.today)).is_empty() {
        return named_in(said.now(), said.today);
    }
    let named = said.messages().flat_map(|message| named_in(message, said.today));
    named.chain(UNNAMED.map(|(name, _, when)| (name.into(), when))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(message: &str, earlier: &[&str]) -> Said {
        Said::new(message, earlier, false, jiff::civil::date(2026, 12, 1))
    }

    #[test]
    fn reads_the_months_of_a_question() {
        for (message, expected) in [
            ("sales in July", "2026-07 2026-07"),
            ("सितंबर की बिक्री", "2026-09 2026-09"),
            ("sitambar ki bikri", "2026-09 2026-09"),
            ("revenue from August to October", "2026-08 2026-10"),
            ("July 2025 and July 2026", "2025-07 2026-07"),
            ("turnover this year", "2026-04 2027-03"),
            ("sales last month", "2026-11 2026-11"),
            ("sales in 2025", "2025-01 2025-12"),
            ("sales in FY 2025-26", "2025-04 2026-03"),
            ("total sales", "- -"),
        ] {
            let said = said(message, &[]);
            let (_, when) = choices(&said).into_iter().find(|(name, _)| *name == When::by_rule(&said)).unwrap();
            let found = when.span(said.today).map(|month| month.map_or("-".into(), |it| it.to_string()));
            assert_eq!(found.join(" "), expected, "{message}");
        }
    }

    #[test]
    fn the_model_is_offered_no_month_that_she_did_not_name() {
        let offered = |said: Said| Vec::from_iter(choices(&said).into_iter().map(|(name, _)| name)).join(" ");
        assert_eq!(offered(said("and for July?", &["ITC for June"])), "July");
        assert_eq!(
            offered(said("only COD", &["June sales"])),
            "June this_month last_month last_year this_year not_said"
        );
    }
}
