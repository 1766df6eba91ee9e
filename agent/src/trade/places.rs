//! Finds countries, regions and currencies in a message, and says what each one pays in.

use std::ops::Range;
use std::sync::LazyLock;

use iso_currency::{Country, Currency, IntoEnumIterator};

use crate::words::Words;

/// Codes that are also everyday words count only in capitals.
const CODES_THAT_ARE_WORDS: &str = "ALL TRY TOP CUP PEN MAD SOS GEL BOB MOP RUB BAM COP DOP RON LAK YER KES";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Place {
    /// As the message has it, in lower case.
    pub(crate) name: String,
    pub(crate) words: Range<usize>,
    pub(crate) kind: PlaceKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PlaceKind {
    Currency(Currency),
    Country(Country),
    /// Many countries, such as Europe or those that call their money a dinar.
    Region,
}

impl Place {
    /// One currency, unless a question is needed.
    pub(crate) fn currencies(&self) -> Vec<Currency> {
        match self.kind {
            PlaceKind::Currency(currency) => vec![currency],
            PlaceKind::Country(country) => {
                Currency::from_country(country).into_iter().filter(|currency| currency.flags().is_empty()).collect()
            }
            PlaceKind::Region => Vec::new(),
        }
    }
}

static NAMES: LazyLock<Vec<(Words, PlaceKind)>> = LazyLock::new(|| {
    let mut names = Vec::new();
    for line in include_str!("../../data/places.tsv").lines().skip(1) {
        let (means, aliases) = line.split_once('\t').unwrap_or_default();
        let kind = means.parse().map(PlaceKind::Country).ok().or(Currency::from_code(means).map(PlaceKind::Currency));
        names.extend(aliases.split('|').map(|alias| (Words::of(alias), kind.unwrap_or(PlaceKind::Region))));
    }
    for listed in iso_country::data::all() {
        // The standard's "Iran (Islamic Republic of)" is "Iran" to everyone else.
        let short = listed.name.split(['(', ',']).next().unwrap_or_default();
        names.extend(listed.alpha2.parse().map(|country| (Words::of(short), PlaceKind::Country(country))));
    }
    for currency in Currency::iter().filter(|currency| currency.flags().is_empty()) {
        names.extend([currency.name(), currency.code()].map(|name| (Words::of(name), PlaceKind::Currency(currency))));
    }
    names
});

/// In reading order. Symbols count as the names that they stand for.
pub(crate) fn places_in(text: &str) -> (Words, Vec<Place>) {
    const SYMBOLS: [(&str, &str); 11] = [
        ("US$", "USD"),
        ("AU$", "AUD"),
        ("NZ$", "NZD"),
        ("HK$", "HKD"),
        ("A$", "AUD"),
        ("C$", "CAD"),
        ("S$", "SGD"),
        ("$", "dollar"),
        ("€", "EUR"),
        ("£", "GBP"),
        ("¥", "JPY"),
    ];
    let spelt = SYMBOLS
        .iter()
        .fold(text.replace('₹', " INR "), |text, (symbol, name)| text.replace(symbol, &format!(" {name} ")));
    // In lower case "us" is a pronoun.
    let spelt = spelt.split_inclusive(|c: char| !c.is_alphanumeric()).map(|word| match word.strip_prefix("US") {
        Some(rest) if !rest.starts_with(char::is_alphanumeric) => format!("usa{rest}"),
        _ => word.to_owned(),
    });
    let words = Words::of(&spelt.collect::<String>());
    let mut places: Vec<Place> = Vec::new();
    for (span, kind) in words.longest(NAMES.iter().map(|(name, kind)| (name, *kind))) {
        let name = words.as_slice()[span.clone()].join(" ");
        let is_word = CODES_THAT_ARE_WORDS
            .split(' ')
            .any(|code| name.to_uppercase().starts_with(code) && name.len() <= 4 && !text.contains(code));
        if !is_word && places.last().is_none_or(|last| last.words != span) {
            places.push(Place { name, words: span, kind });
        }
    }
    name_shared_currencies(&mut places);
    (words, places)
}

/// A bare "dollar" or "dinar" is that of a country in the same message, if one uses it.
fn name_shared_currencies(places: &mut [Place]) {
    let countries = places.iter().filter(|place| matches!(place.kind, PlaceKind::Country(_)));
    let in_use: Vec<Currency> = countries.flat_map(Place::currencies).collect();
    for place in
        places.iter_mut().filter(|place| !matches!(place.kind, PlaceKind::Country(_)) && !place.name.starts_with("rup"))
    {
        let noun = format!(" {}", place.name.trim_end_matches('s'));
        if let Some(currency) = in_use.iter().find(|currency| currency.name().to_lowercase().ends_with(&noun)) {
            place.kind = PlaceKind::Currency(*currency);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str, expected: &str) {
        let codes = |place: &Place| place.currencies().iter().map(Currency::code).collect::<Vec<_>>().join("/");
        let found: Vec<String> = places_in(text).1.iter().map(codes).collect();
        assert_eq!(found.join(","), expected, "{text}");
    }

    #[test]
    fn infers_the_currency() {
        check("₹500 for Germany", "INR,EUR");
        check("a shop in Dubai", "AED");
        check("South Africa", "ZAR");
        check("ship to the US", "USD");
        check("in Canadian dollars", "CAD");
        check("dollars for Australia", "AUD,AUD");
        check("€40 or GBP", "EUR,GBP");
    }

    #[test]
    fn does_not_guess() {
        check("Europe", "");
        check("tell us all about the top cups, and try", "");
        check("Bhutan", "BTN/INR");
    }
}
