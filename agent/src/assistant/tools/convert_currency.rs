//! Rupees into a buyer's currency, or back, at the owner's own rates.

use iso_currency::Currency;
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    CallError, Figure, Relevance, Signature, Tool, ToolFuture, ToolOutput, decode, figure_schema, grounded_figure, only,
};
use crate::assistant::job::Job;
use crate::assistant::message::ParsedMessage;
use crate::assistant::missing_fact::MissingFact;
use crate::data::import::read_rates;
use crate::domain::trade::{Amount, Place, PlaceKind, places_in};
use crate::llm::model::one_of;

const MAX_PLAIN_NAME_WORDS: &str = "convert change buyer customer client currency local their badlo";
const INTO_RUPEES: &str = "in rupee|to rupee|into rupee|many rupee|in inr|to inr|into inr|rupee mein|rupaye mein|inr mein|kitne rupaye|in indian";

pub(super) struct ConvertCurrency;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Args {
    amount: String,
    country: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Conversion {
    amount: Figure,
    /// A currency's code, or a country. One of `from` and `to` must be INR.
    from: String,
    to: String,
}

fn abroad(parsed: &ParsedMessage) -> impl Iterator<Item = &Place> {
    parsed.places.iter().filter(|place| place.currencies() != [Currency::INR])
}

/// A currency that the owner names wins over a country, and a country over a region.
fn destinations(parsed: &ParsedMessage) -> Vec<&Place> {
    let rank = |place: &Place| match place.kind {
        PlaceKind::Currency(_) => 0,
        PlaceKind::Country(_) => 1,
        PlaceKind::Region => 2,
    };
    let best = abroad(parsed).map(rank).min();
    abroad(parsed).filter(|place| Some(rank(place)) == best).collect()
}

/// The currency written against a figure, as in "£1,250" or "500 euros".
fn units(parsed: &ParsedMessage) -> Vec<Currency> {
    let is_figure = |index: usize| {
        parsed.words.as_slice().get(index).is_some_and(|word| word.starts_with(|c: char| c.is_ascii_digit()))
            || parsed.words.is_among(index, "k lakh lakhs crore thousand million")
    };
    let unit = |place: &Place| match place.kind {
        PlaceKind::Currency(currency) if is_figure(place.words.end) || is_figure(place.words.start.wrapping_sub(1)) => {
            Some(currency)
        }
        _ => None,
    };
    parsed.places.iter().filter_map(unit).collect()
}

impl Tool for ConvertCurrency {
    fn name(&self) -> &'static str {
        "convert_currency"
    }

    fn purpose(&self) -> &'static str {
        "convert between rupees and a buyer's currency"
    }

    fn relevance(&self, parsed: &ParsedMessage) -> Relevance {
        Relevance::mentioned_if(abroad(parsed).next().is_some())
    }

    fn parameters(&self, parsed: &ParsedMessage) -> Vec<(&'static str, Value)> {
        let names: Vec<&str> = destinations(parsed).iter().map(|place| place.name.as_str()).collect();
        vec![
            ("amount", figure_schema(&parsed.figures.amounts())),
            ("country", one_of(if names.is_empty() { vec![""] } else { names })),
        ]
    }

    fn by_rule(&self, parsed: &ParsedMessage) -> Option<Value> {
        let amount = only(&parsed.figures.amounts()).filter(|amount| !amount.is_empty())?;
        let is_known = |index| {
            parsed.words.is_among(index, MAX_PLAIN_NAME_WORDS)
                || parsed.places.iter().any(|place| place.words.contains(&index))
        };
        match destinations(parsed).as_slice() {
            [place] if parsed.figures.percents().is_empty() && parsed.is_fully_understood(is_known) => {
                Some(json!({"amount": amount, "country": place.name}))
            }
            _ => None,
        }
    }

    fn run<'a>(&'a self, args: Value, parsed: &'a ParsedMessage, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let Args { amount, country } = decode(args)?;
            let Some(value) = grounded_figure("amount", &amount, &parsed.figures.amounts())? else {
                return Ok(ToolOutput::question(
                    MissingFact::Amount,
                    "What amount should I convert? Please give it in digits.",
                ));
            };
            match chosen(&country, parsed).map(Place::currencies).unwrap_or_default().as_slice() {
                [currency] => convert(value, *currency, parsed, job),
                [] => Ok(ToolOutput::question(MissingFact::Country, "Which country? The currency depends on it.")),
                several => {
                    let codes: Vec<&str> = several.iter().map(Currency::code).collect();
                    Ok(ToolOutput::question(MissingFact::Currency, format!("Which currency: {}?", codes.join(" or "))))
                }
            }
        })
    }

    fn signature(&self) -> Option<Signature> {
        Signature::of::<Conversion>("Converts between rupees and another currency, at the owner's own dated rates.")
    }

    fn call<'a>(&'a self, args: Value, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let Conversion { amount: Figure(value), from, to } = decode(args)?;
            match (currency_named(&from)?, currency_named(&to)?) {
                (Currency::INR, foreign) if foreign != Currency::INR => {
                    at_owners_rate(Amount::new(value, Currency::INR), foreign, job)
                }
                (foreign, Currency::INR) if foreign != Currency::INR => {
                    at_owners_rate(Amount::new(value, foreign), foreign, job)
                }
                _ => Err(CallError::Bad("exactly one of from and to must be INR".into())),
            }
        })
    }
}

pub(super) fn currency_named(name: &str) -> Result<Currency, CallError> {
    let in_use = || places_in(name).1.iter().flat_map(Place::currencies).collect();
    match Currency::from_code(&name.trim().to_uppercase()).map_or_else(in_use, |currency| vec![currency]).as_slice() {
        [currency] => Ok(*currency),
        _ => Err(CallError::Bad(format!("{name:?} does not name one currency; give a code such as EUR"))),
    }
}

/// The place in the message that the model means. One that the owner never named does not count,
/// so "Europe" cannot quietly become Germany.
fn chosen<'a>(country: &str, parsed: &'a ParsedMessage) -> Option<&'a Place> {
    let meant = places_in(country).1.first().map(Place::currencies);
    let options = destinations(parsed);
    let named = options.iter().find(|place| place.name == country || Some(place.currencies()) == meant);
    named.or(options.first().filter(|_| options.len() == 1)).copied()
}

fn convert(value: Decimal, currency: Currency, parsed: &ParsedMessage, job: &Job<'_>) -> Result<ToolOutput, CallError> {
    let units = units(parsed);
    let foreign_unit = units.iter().find(|unit| **unit != Currency::INR);
    let into_rupees = parsed.words.has(INTO_RUPEES);
    let elsewhere = |unit: &Currency| {
        abroad(parsed).any(|place| !place.currencies().contains(unit) && place.kind != PlaceKind::Region)
    };
    if foreign_unit.is_some_and(elsewhere) && !into_rupees {
        return Ok(ToolOutput::refusal(
            "I convert only between rupees and one other currency, not between two foreign ones.",
        ));
    }
    let (from, currency) = match foreign_unit {
        Some(unit) if !units.contains(&Currency::INR) => (*unit, *unit),
        None if units.is_empty() && into_rupees => (currency, currency),
        _ => (Currency::INR, currency),
    };
    at_owners_rate(Amount::new(value, from), currency, job)
}

pub(super) fn no_rate(currency: Currency, as_of: jiff::civil::Date) -> ToolOutput {
    ToolOutput::refusal(format!(
        "I have no {} rate dated {as_of} or earlier. Add one to data/rates.csv.",
        currency.code()
    ))
}

/// `currency` is the foreign one, whichever way the amount goes.
fn at_owners_rate(given: Amount, currency: Currency, job: &Job<'_>) -> Result<ToolOutput, CallError> {
    let (rates, as_of) = (read_rates(job.context.home.as_deref())?, job.context.as_of);
    let Some(rate) = rates.on(as_of, currency) else {
        return Ok(no_rate(currency, as_of));
    };
    let converted = rate.convert(given).ok_or_else(|| CallError::Bad("the amount is too large".into()))?;
    let understood = json!({"amount": given.value.normalize().to_string(), "from": given.currency.code(), "to": converted.currency.code()});
    let output = ToolOutput::result(format!("{given} is {converted}."), understood, vec![converted.value]);
    Ok(ToolOutput { caveats: vec![rates.caveat(rate, as_of)], ..output })
}
