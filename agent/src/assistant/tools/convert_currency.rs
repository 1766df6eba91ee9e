//! Rupees into a buyer's currency, or back, at the owner's own rates.

use iso_currency::Currency;
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Value, json};

use super::consignment::{named_place, sums};
use super::{
    Call, CallError, Figure, Parameter, Reader, Signature, Tool, ToolFuture, ToolOutput, decode, figure_schema,
    grounded_figure, only, unused_figures,
};
use crate::assistant::context::Context;
use crate::assistant::job::Job;
use crate::assistant::message::ParsedMessage;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::said::Said;
use crate::data::import::read_rates;
use crate::domain::trade::{Amount, Place, PlaceKind, places_in};
use crate::llm::model::one_of;

const KNOWN_WORDS: &str = "convert change buyer customer client currency local their badlo";
const INTO_RUPEES: &str = "in rupee|to rupee|into rupee|many rupee|in inr|to inr|into inr|rupee mein|rupaye mein|inr mein|kitne rupaye|in indian";

pub(super) struct ConvertCurrency;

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

/// The currency that she wrote against `amount`, as in "£1,250" or "500 euros".
fn unit_of(amount: Decimal, said: &Said) -> Option<Currency> {
    sums(said.stating(amount)).into_iter().find(|sum| sum.value == amount)?.unit
}

impl Tool for ConvertCurrency {
    fn name(&self) -> &'static str {
        "convert_currency"
    }

    fn purpose(&self) -> &'static str {
        "convert between rupees and a buyer's currency"
    }

    fn parameters(&self, said: &Said) -> Vec<Parameter> {
        let names = said.messages().flat_map(destinations).map(Place::name_in_latin_letters);
        let none = destinations(said.now()).is_empty().then(String::new);
        let amounts = said.amounts();
        let lacks_a_unit = amounts.iter().any(|amount| unit_of(*amount, said).is_none());
        [
            Parameter::required("amount", figure_schema(&amounts)),
            Parameter::required("country", one_of(names.chain(none))),
        ]
        .into_iter()
        .chain(lacks_a_unit.then(|| Parameter::required("into_rupees", json!({"type": "boolean"}))))
        .collect()
    }

    fn by_rule(&self, said: &Said) -> Option<Value> {
        let parsed = said.now();
        let amount = only(&parsed.figures.amounts()).filter(|amount| !amount.is_empty())?;
        let is_known = |index| parsed.words.is_among(index, KNOWN_WORDS) || parsed.is_in_a_place(index);
        let is_foreign = sums(parsed).iter().any(|sum| sum.unit.is_some_and(|unit| unit != Currency::INR));
        let into_rupees = is_foreign || parsed.words.has(INTO_RUPEES);
        match destinations(parsed).as_slice() {
            [place] if parsed.figures.percents().is_empty() && parsed.is_fully_understood(is_known) => {
                Some(json!({"amount": amount, "country": place.name, "into_rupees": into_rupees}))
            }
            _ => None,
        }
    }

    fn amend(&self, _: &Call, said: &Said, _: &Context) -> Option<Value> {
        let reply = said.now();
        if !reply.figures.percents().is_empty() || !reply.is_bare_reply(|index| reply.is_in_a_place(index)) {
            return None;
        }
        match (reply.figures.amounts().as_slice(), destinations(reply).as_slice()) {
            ([amount], []) => Some(json!({"amount": amount.to_string()})),
            ([], [place]) => Some(json!({"country": place.name})),
            _ => None,
        }
    }

    fn run<'a>(&'a self, call: &'a Call, said: &'a Said, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let Some(value) = grounded_figure(call, "amount", &said.amounts())? else {
                return Ok(ToolOutput::question(
                    MissingFact::Amount,
                    "What amount should I convert? Please give it in digits.",
                ));
            };
            // With no country, the currency may still be written against the amount.
            let written = unit_of(value, said).filter(|unit| *unit != Currency::INR);
            let named = named_place(&call.text("country"), said).map(Place::currencies);
            match named.unwrap_or(Vec::from_iter(written)).as_slice() {
                [] | [Currency::INR] => {
                    Ok(ToolOutput::question(MissingFact::Country, "Which country? The currency depends on it."))
                }
                [currency] => convert(value, *currency, call, said, job),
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

/// `foreign` is the currency that was chosen. A unit written against the amount settles the direction.
fn convert(
    value: Decimal,
    foreign: Currency,
    call: &Call,
    said: &Said,
    job: &Job<'_>,
) -> Result<ToolOutput, CallError> {
    let (unit, message) = (unit_of(value, said), said.stating(value));
    let units: Vec<Currency> = sums(message).iter().filter_map(|sum| sum.unit).collect();
    let is_another = |place: &Place| {
        place.kind != PlaceKind::Region && !place.currencies().iter().any(|currency| units.contains(currency))
    };
    let names_rupees = message.places.iter().any(|place| place.currencies() == [Currency::INR]);
    if unit.is_some_and(|unit| unit != Currency::INR) && !names_rupees && abroad(message).any(is_another) {
        return Ok(ToolOutput::refusal(
            "I convert only between rupees and one other currency, not between two foreign ones.",
        ));
    }
    let into_rupees = unit.map_or(call.args["into_rupees"] == true, |unit| unit != Currency::INR);
    // Only a later message can correct the unit, as "I meant Australian dollars" does.
    let is_corrected = !std::ptr::eq(message, said.now());
    let foreign = unit.filter(|unit| *unit != Currency::INR && !is_corrected).unwrap_or(foreign);
    let [meant, other] =
        [into_rupees, !into_rupees].map(|it| Amount::new(value, if it { foreign } else { Currency::INR }));
    let mut output = at_owners_rate(meant, foreign, job)?;
    if unit.is_none() && call.read_by == Reader::Model && output.args["to"].is_string() {
        let lead_in = job.language.pick(["Or the other way:", "Ya ulta:", "या उल्टा:"]);
        output.text += &format!(" {lead_in} {}", at_owners_rate(other, foreign, job)?.text);
    }
    Ok(output.with_caveats(unused_figures(call, said, &[Some(value)], job.language)))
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
    let text = job.language.pick([
        format!("{given} is {converted}."),
        format!("{given} ke {converted} bante hain."),
        format!("{given} के {converted} बनते हैं।"),
    ]);
    Ok(ToolOutput::result(text, understood).with_caveats([rates.caveat(rate, as_of)]))
}
