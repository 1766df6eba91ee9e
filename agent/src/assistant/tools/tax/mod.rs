//! GST on an amount that the owner states, at a rate that she states.

mod word_for_word;
mod wording;

use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Call, CallError, Figure, Parameter, Reader, Signature, Tool, ToolFuture, ToolOutput, decode, figure_schema,
    grounded_figure, unused_figures,
};
use crate::assistant::context::Context;
use crate::assistant::job::Job;
use crate::assistant::language::Language;
use crate::assistant::message::ParsedMessage;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::said::Said;
use crate::domain::gst::{Supply, TaxOrder};
use crate::domain::money::Money;
use crate::domain::spelt_amounts::possible_counts;
use crate::llm::model::one_of;

/// GST's highest rate. A figure with no percent sign may be a rate if it is no more than this.
const HIGHEST_RATE: Decimal = Decimal::from_parts(40, 0, 0, false, 0);
/// A larger number beside a price is more often a year or a bill's number.
const LARGEST_LIKELY_COUNT: Decimal = Decimal::ONE_THOUSAND;
const STATED_SUPPLIES: [&str; 2] = ["same_state", "other_state"];

pub(super) struct ComputeTax;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Sale {
    /// In rupees; the price of one, if there is a quantity.
    amount: Figure,
    /// The GST rate, as a percentage.
    rate: Figure,
    quantity: Option<Figure>,
    /// As a percentage.
    cess_rate: Option<Figure>,
    /// Whether the amount already holds the tax.
    #[serde(default)]
    includes_tax: bool,
    supply: Option<Supply>,
}

/// The rates that the message states. "9% CGST and 9% SGST" states 18%.
fn stated_rates(parsed: &ParsedMessage) -> Vec<Decimal> {
    match parsed.figures.percents().as_slice() {
        [central, state, rest @ ..]
            if central == state && parsed.words.has("cgst") && parsed.words.has("sgst|utgst") =>
        {
            [&[(central + state).normalize()], rest].concat()
        }
        rates => rates.to_vec(),
    }
}

fn possible_rates(said: &Said) -> Vec<Decimal> {
    let in_message = |message: &ParsedMessage| match stated_rates(message) {
        rates if rates.is_empty() => message.figures.amounts().into_iter().filter(|it| *it <= HIGHEST_RATE).collect(),
        rates => rates,
    };
    said.messages().flat_map(in_message).collect()
}

fn possible_quantities<'a>(messages: impl Iterator<Item = &'a ParsedMessage>) -> Vec<Decimal> {
    messages.flat_map(|message| [message.figures.amounts(), possible_counts(&message.text)].concat()).collect()
}

impl Tool for ComputeTax {
    fn name(&self) -> &'static str {
        "compute_tax"
    }

    fn purpose(&self) -> &'static str {
        "work out GST on an amount"
    }

    fn parameters(&self, said: &Said) -> Vec<Parameter> {
        let (amounts, rates, quantities) = (said.amounts(), possible_rates(said), possible_quantities(said.messages()));
        let parameters = [
            Some(Parameter::required("amount", figure_schema(&amounts))),
            Some(Parameter::required("rate", figure_schema(&rates))),
            Some(Parameter::required("includes_tax", json!({"type": "boolean"})).with_hints_of([true, false])),
            (quantities.len() > 1).then(|| Parameter::optional("quantity", figure_schema(&quantities))),
            (rates.len() > 1).then(|| Parameter::optional("cess_rate", figure_schema(&rates))),
            Some(
                Parameter::optional("supply", one_of(STATED_SUPPLIES.into_iter().chain(["not_said"])))
                    .with_hints_of(STATED_SUPPLIES),
            ),
        ];
        parameters.into_iter().flatten().collect()
    }

    fn by_rule(&self, said: &Said) -> Option<Value> {
        word_for_word::request(said.now())
    }

    fn amend(&self, last: &Call, said: &Said, _: &Context) -> Option<Value> {
        word_for_word::changes(said.now(), last.asks)
    }

    fn run<'a>(&'a self, call: &'a Call, said: &'a Said, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move { check_and_compute(call, said, job.language) })
    }

    fn signature(&self) -> Option<Signature> {
        Signature::of::<Sale>("Works out GST on an amount exactly, by tax head.")
    }

    fn call<'a>(&'a self, args: Value, _: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move { compute(&decode(args)?, Reader::Rules, Language::English) })
    }
}

fn check_and_compute(call: &Call, said: &Said, language: Language) -> Result<ToolOutput, CallError> {
    let (amounts, rates, quantities) = (said.amounts(), possible_rates(said), possible_quantities(said.messages()));
    let (price, quantity) =
        (grounded_figure(call, "amount", &amounts)?, grounded_figure(call, "quantity", &quantities)?);
    let (rate, cess_rate) = (grounded_figure(call, "rate", &rates)?, grounded_figure(call, "cess_rate", &rates)?);
    let Some(price) = price else {
        return Ok(ToolOutput::question(
            MissingFact::Amount,
            "On what amount should I work out the GST? Please give it in digits.",
        ));
    };
    let Some(rate) = rate else {
        return Ok(ToolOutput::question(MissingFact::Rate, "At what GST rate? Please give it as a percentage."));
    };
    for (name, second, first, stated) in
        [("quantity", quantity, price, &quantities), ("cess_rate", cess_rate, rate, &rates)]
    {
        if second == Some(first) && stated.iter().filter(|figure| **figure == first).count() < 2 {
            return Err(CallError::Bad(format!("{first} is stated once, so it cannot also be the {name}")));
        }
    }
    let sale = Sale {
        amount: Figure(price),
        rate: Figure(rate),
        quantity: quantity.map(Figure),
        cess_rate: cess_rate.map(Figure),
        includes_tax: decode::<Option<bool>>(call.args["includes_tax"].clone())?.unwrap_or_default(),
        supply: decode(call.args["supply"].clone())?,
    };
    let half_rate = Some((rate / Decimal::TWO).normalize());
    let used = [Some(price), Some(rate), half_rate, quantity, cess_rate];
    let unused = unused_figures(call, said, &used, language);
    let others = if call.read_by == Reader::Model { other_readings(&sale, said, &used, language) } else { Vec::new() };
    Ok(compute(&sale, call.read_by, language)?.with_caveats(unused.into_iter().chain(others)))
}

/// The tax in case a figure that the model did not use was a count, or a new rate in place of an earlier one.
fn other_readings(sale: &Sale, said: &Said, used: &[Option<Decimal>], language: Language) -> Vec<String> {
    let only_unused = |mut figures: Vec<Decimal>| {
        figures.retain(|figure| !used.contains(&Some(*figure)));
        figures.pop().filter(|_| figures.is_empty())
    };
    // The model may have taken the count for the price, so either of the two may be the small one.
    let is_a_count = |number: Decimal| number.is_integer() && (Decimal::TWO..=LARGEST_LIKELY_COUNT).contains(&number);
    let count = only_unused(possible_quantities([said.now()].into_iter()))
        .filter(|number| sale.quantity.is_none() && is_a_count(sale.amount.0.min(*number)));
    let for_a_count = count.and_then(|count| {
        wording::for_a_count(count, &order_of(&Sale { quantity: Some(Figure(count)), ..*sale }).ok()?, language).ok()
    });
    let rates_now = stated_rates(said.now());
    let new_rate = only_unused(rates_now.clone()).filter(|_| !rates_now.contains(&sale.rate.0));
    let at_a_new_rate = new_rate
        .and_then(|rate| wording::supposing(&order_of(&Sale { rate: Figure(rate), ..*sale }).ok()?, language).ok());
    for_a_count.into_iter().chain(at_a_new_rate).collect()
}

fn order_of(sale: &Sale) -> Result<TaxOrder, CallError> {
    let too_large = || CallError::Bad("the amount is too large".into());
    let amount = sale.amount.0.checked_mul(sale.quantity.map_or(Decimal::ONE, |it| it.0)).ok_or_else(too_large)?;
    Ok(TaxOrder {
        amount: Money::round(amount).to_string().parse().map_err(|_| too_large())?,
        rate: sale.rate.0,
        cess_rate: sale.cess_rate.unwrap_or_default().0,
        includes_tax: sale.includes_tax,
        supply: sale.supply.unwrap_or(Supply::NotSaid),
    })
}

fn compute(sale: &Sale, read_by: Reader, language: Language) -> Result<ToolOutput, CallError> {
    let (Figure(price), Figure(rate)) = (sale.amount, sale.rate);
    let [quantity, cess_rate] = [sale.quantity, sale.cess_rate].map(|figure| figure.map(|Figure(value)| value));
    let order = order_of(sale)?;
    let working = match read_by {
        Reader::Rules => wording::one_reading(&order, language),
        // No small model has been found to tell reliably whether a price holds its tax.
        Reader::Model => wording::both_readings(&order, language),
    };
    let working = working.map_err(|error| CallError::Bad(error.to_string()))?;
    let text = match quantity {
        Some(quantity) => {
            format!("{quantity} × {} = {}. {working}", Money::round(price).rupees(), order.amount.rupees())
        }
        None => working,
    };
    let understood = json!({
        "amount": price.to_string(),
        "rate": rate.to_string(),
        "quantity": quantity.map(|quantity| quantity.to_string()),
        "cess_rate": cess_rate.map(|rate| rate.to_string()),
        "includes_tax": order.includes_tax,
        "supply": order.supply,
    });
    Ok(ToolOutput::result(text, understood))
}
