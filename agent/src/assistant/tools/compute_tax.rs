//! GST on an amount that the owner states, at a rate that she states.

use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    CallError, Figure, Relevance, Signature, Tool, ToolFuture, ToolOutput, decode, figure_schema, grounded_figure, only,
};
use crate::assistant::job::Job;
use crate::assistant::message::ParsedMessage;
use crate::assistant::missing_fact::MissingFact;
use crate::domain::gst::{Supply, TaxOrder};
use crate::domain::money::Money;
use crate::llm::model::one_of;

const MAX_PLAIN_NAME_WORDS: &str = "gst tax igst cgst sgst and percent rate invoice bill sale price total remove from plus extra add including inclusive \
    excluding exclusive interstate intrastate inter intra state lagega banega";
const OTHER_PERCENTAGES: &str = "tds|tcs|income|interest|loan|duty|commission|discount|profit|margin";
const NOT_INCLUDED: &str = "not included|not including|not inclusive|shamil nahi";
const INCLUDED: &str = "including|inclusive|incl|included|includes|shamil|sahit|mrp|remove|back out|take out";
const ADDED: &str = "excluding|excl|exclusive|plus gst|plus tax|extra|on top|upar|alag se";
/// Without one of these, nothing suggests that a price already holds its tax.
const MAY_BE_INCLUDED: &str = "paid|received|collected|mila|mile|andar|milake|mila ke|samet|all in|gross|with gst|with tax|after gst|\
    after tax|inside|reverse|already|final price|gst in|tax in|the taxable value";
const OTHER_STATE: &str = "igst|interstate|inter state|another state|other state|different state|out of state|outside the state|outside my state|dusre state|doosre state|dusre rajya";
const SAME_STATE: &str =
    "cgst|sgst|utgst|intrastate|intra state|same state|within the state|within my state|within state|local";

pub(super) struct ComputeTax;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Args {
    amount: String,
    rate: String,
    #[serde(default)]
    quantity: String,
    #[serde(default)]
    cess_rate: String,
    #[serde(default)]
    includes_tax: bool,
    supply: Option<Supply>,
}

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

/// What the owner's own words settle, which the model is then not asked.
fn said_includes_tax(parsed: &ParsedMessage) -> Option<bool> {
    match (parsed.words.has(INCLUDED), parsed.words.has(ADDED)) {
        _ if parsed.words.has(NOT_INCLUDED) => Some(false),
        // "The total including GST on 500" asks for a total; "500 total including GST" gives one.
        (true, is_added) if is_added || parsed.words.has("total including|total inclusive|total incl") => None,
        (false, false) if parsed.words.has(MAY_BE_INCLUDED) => None,
        (included, _) => Some(included),
    }
}

fn said_supply(parsed: &ParsedMessage) -> Option<Supply> {
    match (parsed.words.has(SAME_STATE), parsed.words.has(OTHER_STATE)) {
        (true, false) => Some(Supply::SameState),
        (false, true) => Some(Supply::OtherState),
        _ => None,
    }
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

impl Tool for ComputeTax {
    fn name(&self) -> &'static str {
        "compute_tax"
    }

    fn purpose(&self) -> &'static str {
        "work out GST on an amount"
    }

    fn relevance(&self, parsed: &ParsedMessage) -> Relevance {
        if parsed.words.has(OTHER_PERCENTAGES) && !parsed.words.has("gst|igst|cgst|sgst") {
            return Relevance::RuledOut;
        }
        Relevance::mentioned_if(!parsed.figures.percents().is_empty())
    }

    fn parameters(&self, parsed: &ParsedMessage) -> Vec<(&'static str, Value)> {
        let (amounts, rates) = (parsed.figures.amounts(), stated_rates(parsed));
        let mut parameters = vec![("amount", figure_schema(&amounts)), ("rate", figure_schema(&rates))];
        if amounts.len() > 1 && parsed.words.has("each|per|apiece|a piece|x|har|ek|prati|hisaab") {
            // First, since "40 lamps at 850" is read in that order.
            parameters.insert(0, ("quantity", one_of(amounts.iter().map(Decimal::to_string).chain([String::new()]))));
        }
        if rates.len() > 1 && parsed.words.has("cess") {
            parameters.push(("cess_rate", figure_schema(&rates)));
        }
        if said_includes_tax(parsed).is_none() {
            parameters.push(("includes_tax", json!({"type": "boolean"})));
        }
        if said_supply(parsed).is_none() {
            parameters.push(("supply", one_of(["not_said", "same_state", "other_state"])));
        }
        parameters
    }

    fn by_rule(&self, parsed: &ParsedMessage) -> Option<Value> {
        let (amount, rate) = (only(&parsed.figures.amounts())?, only(&stated_rates(parsed))?);
        // "CGST at 9%" may mean a GST rate of 9% or of 18%.
        let names_half = parsed.words.has("cgst") != parsed.words.has("sgst");
        let plain = parsed.words.has("gst|tax|igst|cgst")
            && !names_half
            && !parsed.words.has("gst is|tax is")
            && parsed.is_fully_understood(|index| parsed.words.is_among(index, MAX_PLAIN_NAME_WORDS));
        (plain && said_includes_tax(parsed).is_some() && !(amount.is_empty() && rate.is_empty()))
            .then(|| json!({"amount": amount, "rate": rate}))
    }

    fn run<'a>(&'a self, args: Value, parsed: &'a ParsedMessage, _: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move { understand(&decode(args)?, parsed) })
    }

    fn signature(&self) -> Option<Signature> {
        Signature::of::<Sale>("Works out GST on an amount exactly, by tax head.")
    }

    fn call<'a>(&'a self, args: Value, _: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move { compute(&decode(args)?) })
    }
}

fn understand(args: &Args, parsed: &ParsedMessage) -> Result<ToolOutput, CallError> {
    let (amounts, rates) = (parsed.figures.amounts(), stated_rates(parsed));
    let (price, rate) =
        (grounded_figure("amount", &args.amount, &amounts)?, grounded_figure("rate", &args.rate, &rates)?);
    let (quantity, cess_rate) = (
        grounded_figure("quantity", &args.quantity, &amounts)?,
        grounded_figure("cess_rate", &args.cess_rate, &rates)?,
    );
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
        [("quantity", quantity, price, &amounts), ("cess_rate", cess_rate, rate, &rates)]
    {
        if second == Some(first) && stated.iter().filter(|figure| **figure == first).count() < 2 {
            return Err(CallError::Bad(format!("{first} is stated once, so it cannot also be the {name}")));
        }
    }
    compute(&Sale {
        amount: Figure(price),
        rate: Figure(rate),
        quantity: quantity.map(Figure),
        cess_rate: cess_rate.map(Figure),
        includes_tax: said_includes_tax(parsed).unwrap_or(args.includes_tax),
        supply: said_supply(parsed).or(args.supply),
    })
}

fn compute(sale: &Sale) -> Result<ToolOutput, CallError> {
    let (Figure(price), Figure(rate)) = (sale.amount, sale.rate);
    let [quantity, cess_rate] = [sale.quantity, sale.cess_rate].map(|figure| figure.map(|Figure(value)| value));
    let too_large = || CallError::Bad("the amount is too large".into());
    let amount = price.checked_mul(quantity.unwrap_or(Decimal::ONE)).ok_or_else(too_large)?;
    let order = TaxOrder {
        amount: Money::round(amount).to_string().parse().map_err(|_| too_large())?,
        rate,
        cess_rate: cess_rate.unwrap_or_default(),
        includes_tax: sale.includes_tax,
        supply: sale.supply.unwrap_or(Supply::NotSaid),
    };
    let (tax, working) = order
        .compute()
        .and_then(|tax| Ok((tax, order.explain()?)))
        .map_err(|error| CallError::Bad(error.to_string()))?;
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
    let results = [tax.tax, tax.heads.cgst, tax.heads.igst, tax.heads.cess, tax.total, tax.taxable];
    let key_figures =
        results.into_iter().filter(|figure| *figure != order.amount && !figure.is_zero()).map(Money::decimal).collect();
    Ok(ToolOutput::result(text, understood, key_figures))
}
