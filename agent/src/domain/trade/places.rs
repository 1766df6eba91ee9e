//! Finds countries, regions and currencies in a message, and says what each one pays in.

use std::ops::Range;
use std::sync::LazyLock;

use iso_currency::{Country, Currency, IntoEnumIterator};

use crate::support::words::{Words, among};

/// Codes that are also everyday words count only in capitals.
const CODES_THAT_ARE_WORDS: &str = "ALL TRY TOP CUP PEN MAD SOS GEL BOB MOP RUB BAM COP DOP RON LAK YER KES";

/// Country codes that are something else in a message about trade.
const NOT_COUNTRIES: &str =
    "INR GST VAT FOB CIF DDP COD PAN PO QR TV PC ID PM AM CM KG ML MM GM NO PER AND ARE CAN TON MAR";
const EUROPEAN_UNION: &str = "AT BE BG HR CY CZ DK EE FI FR DE GR HU IE IT LV LT LU MT NL PL PT RO SK SI ES SE";
/// Where the currency list that we depend on is out of date, or silent.
const CURRENCY_CHANGES: [(Country, Currency); 5] = [
    (Country::BG, Currency::EUR),
    (Country::GS, Currency::GBP),
    (Country::HR, Currency::EUR),
    (Country::NA, Currency::NAD),
    (Country::VE, Currency::VES),
];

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
    /// What a model may call it. One that has read "अमेरिका" wants to write English, and would sooner pick another place.
    pub(crate) fn name_in_latin_letters(&self) -> String {
        match self.kind {
            PlaceKind::Currency(currency) if !self.name.is_ascii() => currency.name().to_lowercase(),
            PlaceKind::Country(country) if !self.name.is_ascii() => {
                name_of(country).trim_start_matches("the ").to_lowercase()
            }
            _ => self.name.clone(),
        }
    }

    /// The currencies that the place may mean. Unless there is exactly one, the owner must be asked.
    pub(crate) fn currencies(&self) -> Vec<Currency> {
        match self.kind {
            PlaceKind::Currency(currency) => vec![currency],
            PlaceKind::Country(country) => currencies_of(country),
            PlaceKind::Region => Vec::new(),
        }
    }
}

/// A country, or the one customs union that a table of duties may name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Area {
    Country(Country),
    EuropeanUnion,
}

impl std::hash::Hash for Area {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.country().map(|country| country as u16).hash(state);
    }
}

impl Area {
    /// Parses a text that is known to be only a place, so that a country code is accepted in lower case too.
    pub(crate) fn named(text: &str) -> Option<Self> {
        if Words::of(text).as_slice().join(" ") == "european union" || text.trim().eq_ignore_ascii_case("eu") {
            return Some(Self::EuropeanUnion);
        }
        let (words, places) = places_in(text);
        let by_name = match places.as_slice() {
            [Place { kind: PlaceKind::Country(country), words: span, .. }]
                if span.len() + usize::from(words.is_among(0, "the")) >= words.as_slice().len() =>
            {
                Some(*country)
            }
            _ => None,
        };
        by_name.or_else(|| by_code(&text.trim().to_uppercase())).map(Self::Country)
    }

    pub(crate) fn country(self) -> Option<Country> {
        if let Self::Country(country) = self { Some(country) } else { None }
    }

    pub(super) fn is_country(self) -> bool {
        self.country().is_some()
    }

    pub(super) fn holds(self, country: Country) -> bool {
        self.country().map_or_else(|| among(&country.to_string(), EUROPEAN_UNION), |own| own == country)
    }
}

fn by_code(code: &str) -> Option<Country> {
    iso_country::data::all()
        .into_iter()
        .find(|listed| listed.alpha2 == code || listed.alpha3 == code)?
        .alpha2
        .parse()
        .ok()
}

/// The standard's "Iran (Islamic Republic of)" is "Iran" to everyone else.
fn short(name: &str) -> &str {
    name.split(['(', ',']).next().unwrap_or_default().trim()
}

pub(crate) fn name_of(country: Country) -> String {
    match country {
        Country::GB => "the United Kingdom".into(),
        Country::US => "the United States".into(),
        Country::CG => "the Republic of the Congo".into(),
        _ if iso_country::data::all().iter().filter(|listed| short(listed.name) == short(country.name())).count()
            > 1 =>
        {
            country.name().into()
        }
        _ => short(country.name()).into(),
    }
}

pub(crate) fn currencies_of(country: Country) -> Vec<Currency> {
    let listed =
        || Currency::from_country(country).into_iter().filter(|currency| currency.flags().is_empty()).collect();
    CURRENCY_CHANGES.iter().find(|(own, _)| *own == country).map_or_else(listed, |(_, currency)| vec![*currency])
}

static NAMES: LazyLock<Vec<(Words, PlaceKind)>> = LazyLock::new(|| {
    let mut names = Vec::new();
    for line in include_str!("../../../data/places.tsv").lines().skip(1) {
        let (means, aliases) = line.split_once('\t').unwrap_or_default();
        let kind = means.parse().map(PlaceKind::Country).ok().or(Currency::from_code(means).map(PlaceKind::Currency));
        names.extend(aliases.split('|').map(|alias| (Words::of(alias), kind.unwrap_or(PlaceKind::Region))));
    }
    for listed in iso_country::data::all() {
        let spellings = [listed.name, short(listed.name)].map(Words::of);
        names.extend(
            listed
                .alpha2
                .parse()
                .into_iter()
                .flat_map(|country| spellings.clone().map(|name| (name, PlaceKind::Country(country)))),
        );
    }
    for currency in Currency::iter().filter(|currency| currency.flags().is_empty()) {
        names.extend([currency.name(), currency.code()].map(|name| (Words::of(name), PlaceKind::Currency(currency))));
    }
    names
});

/// Finds the places in a text, in reading order. A currency symbol counts as the name that it stands for.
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
    let yen = if Words::of(text).has("china|chinese|yuan|rmb") { " CNY " } else { "¥" };
    let spelt = SYMBOLS.iter().fold(text.replace('₹', " INR ").replace('¥', yen), |text, (symbol, name)| {
        text.replace(symbol, &format!(" {name} "))
    });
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
    add_coded_countries(text, &words, &mut places);
    name_shared_currencies(&mut places);
    (words, places)
}

/// Adds countries written as codes, as in "to DE" or "from CHN". A code counts only in capitals and after such a word,
/// since most codes are ordinary words too.
fn add_coded_countries(text: &str, words: &Words, places: &mut Vec<Place>) {
    let written: Vec<&str> = text.split(|c: char| !c.is_alphanumeric()).collect();
    for (at, word) in words.as_slice().iter().enumerate().filter(|_| text.contains(char::is_lowercase)) {
        let code = word.to_uppercase();
        let is_placed = words.is_among(at.wrapping_sub(1), "to for from in into country")
            || words.is_among(at + 1, "ko se mein buyer customer");
        let is_free = places.iter().all(|place| !place.words.contains(&at));
        if is_placed && is_free && written.contains(&code.as_str()) && !among(&code, NOT_COUNTRIES) {
            places.extend(by_code(&code).map(|country| Place {
                name: word.clone(),
                words: at..at + 1,
                kind: PlaceKind::Country(country),
            }));
        }
    }
    places.sort_by_key(|place| place.words.start);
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
    fn every_country_is_found_by_name_and_by_code_and_has_a_currency() {
        check("₹500 to DE, or for JPN", "INR,EUR,JPY");
        assert_eq!(Area::named("Congo"), None);
        let mut lost = Vec::new();
        for listed in iso_country::data::all().into_iter().filter(|listed| listed.alpha2 != "AQ") {
            let country: Country = listed.alpha2.parse().unwrap();
            // Two countries are called Congo, so that name alone gets a question.
            let name = if listed.name == "Congo" { "Congo Brazzaville" } else { listed.name };
            let names = [name, listed.alpha3, &listed.alpha2.to_lowercase(), &name_of(country)].map(Area::named);
            lost.extend(
                (names != [Some(Area::Country(country)); 4] || currencies_of(country).is_empty())
                    .then(|| format!("{} {names:?} {:?}", listed.name, currencies_of(country))),
            );
        }
        assert_eq!(lost, Vec::<String>::new());
    }

    #[test]
    fn does_not_guess() {
        check("Europe", "");
        check("tell us all about the top cups, and try", "");
        check("Bhutan", "BTN/INR");
    }
}
