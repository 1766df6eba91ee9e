//! What an order costs a buyer abroad, or an import costs the owner.

mod order;
mod word_for_word;

use iso_currency::{Country, Currency};
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Value, json};

use super::consignment::{Sum, sums};
use super::{Call, CallError, Figure, Parameter, Signature, Tool, ToolFuture, ToolOutput, decode};
use crate::assistant::context::Context;
use crate::assistant::job::Job;
use crate::assistant::message::ParsedMessage;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::said::Said;
use crate::assistant::specialists::{code_warning, settled_code};
use crate::data::import::{code_in, read_duties, read_gst_rates, read_rates};
use crate::domain::trade::{Amount, Area, Order, PlaceKind, QuoteError, Tables, currencies_of, landed_cost, name_of};
use crate::support::words::plain_text;

pub(super) struct LandedCost;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Consignment {
    /// The value of all the goods: rupees, or with a currency, as in "USD 2000". So too shipping and insurance.
    amount: Text,
    /// The buyer's country. Default: India.
    to: Option<String>,
    /// Where the goods come from. Default: India.
    from: Option<String>,
    /// The currency to quote in. Default: the buyer's.
    currency: Option<String>,
    product: Option<String>,
    hsn: Option<String>,
    quantity: Option<Figure>,
    shipping: Option<Text>,
    insurance: Option<Text>,
    /// VAT, IGST or GST as a percentage, in place of the table's.
    tax_rate: Option<Figure>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[schemars(inline, with = "String")]
struct Text(Value);

impl Text {
    fn amount(&self) -> Result<Amount, CallError> {
        let parsed = ParsedMessage::new(&plain_text(&self.0));
        let is_unit = |at: usize| {
            parsed.places.iter().any(|place| matches!(place.kind, PlaceKind::Currency(_)) && place.words.contains(&at))
        };
        match sums(&parsed).as_slice() {
            [sum] if parsed.is_fully_understood(is_unit) && parsed.places.len() <= 1 => Ok(sum.amount()),
            _ => Err(CallError::Bad(format!("{} is not an amount; write it like 85000 or \"USD 2000\"", self.0))),
        }
    }
}

impl Sum {
    fn amount(self) -> Amount {
        Amount::new(self.value, self.unit.unwrap_or(Currency::INR))
    }
}

impl Tool for LandedCost {
    fn name(&self) -> &'static str {
        "landed_cost"
    }

    fn purpose(&self) -> &'static str {
        "quote an order's landed cost"
    }

    fn parameters(&self, said: &Said) -> Vec<Parameter> {
        order::parameters(said)
    }

    fn by_rule(&self, said: &Said) -> Option<Value> {
        word_for_word::request(said.now())
    }

    fn amend(&self, last: &Call, said: &Said, _: &Context) -> Option<Value> {
        word_for_word::changes(said.now(), last)
    }

    fn run<'a>(&'a self, call: &'a Call, said: &'a Said, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move { order::check_and_quote(call, said, job) })
    }

    fn signature(&self) -> Option<Signature> {
        Signature::of::<Consignment>(
            "Quotes an export's landed cost in the buyer's currency, or an import's in rupees, from the owner's own tables.",
        )
    }

    fn call<'a>(&'a self, args: Value, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let given: Consignment = decode(args)?;
            let country =
                |name: &Option<String>| name.as_deref().map_or(Some(Country::IN), |name| Area::named(name)?.country());
            let (Some(origin), Some(to)) =
                (country(&given.from), country(&given.to).filter(|_| given.to.is_some() || given.from.is_some()))
            else {
                return Ok(which_country());
            };
            let code = match (&given.hsn, &given.product) {
                (Some(code), _) => {
                    code_in(code).ok_or_else(|| CallError::Bad(format!("{code:?} is not an HSN code")))?
                }
                (None, Some(product)) => match settled_code(product, job.context)? {
                    Some(code) => code,
                    None => {
                        return Ok(ToolOutput::question(
                            MissingFact::Hsn,
                            "I am not sure of that product's HSN code. What is it?",
                        ));
                    }
                },
                (None, None) => String::new(),
            };
            let (goods, named) = (
                given.amount.amount()?,
                given.currency.as_deref().map(super::convert_currency::currency_named).transpose()?,
            );
            let currency = match currency_for(to, named, goods) {
                Ok(currency) => currency,
                Err(question) => return Ok(*question),
            };
            let [shipping, insurance] =
                [&given.shipping, &given.insurance].map(|sum| sum.as_ref().map(Text::amount).transpose());
            let [quantity, tax_rate] = [given.quantity, given.tax_rate].map(|figure| figure.map(|Figure(value)| value));
            quote(
                &Order {
                    goods,
                    origin,
                    to,
                    currency,
                    code,
                    quantity,
                    shipping: shipping?,
                    insurance: insurance?,
                    tax_rate,
                },
                job,
            )
        })
    }
}

fn which_country() -> ToolOutput {
    ToolOutput::question(MissingFact::Country, "Which country? The duty and the currency depend on it.")
}

/// A currency that she names wins, even if only as that of the goods.
fn currency_for(to: Country, named: Option<Currency>, goods: Amount) -> Result<Currency, Box<ToolOutput>> {
    let foreign = Some(goods.currency).filter(|unit| *unit != Currency::INR && to != Country::IN);
    match (named.or(foreign), currencies_of(to).as_slice()) {
        (Some(currency), _) | (None, &[currency]) => Ok(currency),
        (None, several) => {
            let codes: Vec<&str> = several.iter().map(Currency::code).collect();
            Err(ToolOutput::question(
                MissingFact::Currency,
                format!("Which currency for {}? {}", name_of(to), codes.join(" or ")).trim(),
            )
            .into())
        }
    }
}

fn quote(order: &Order, job: &Job<'_>) -> Result<ToolOutput, CallError> {
    if order.origin != Country::IN && order.origin == order.to
        || order.tax_rate.is_some_and(|rate| rate > Decimal::ONE_HUNDRED)
    {
        return Err(CallError::Bad(
            "the goods must leave their country or be sold in India, at a tax of up to 100%".into(),
        ));
    }
    let (home, as_of) = (job.context.home.as_deref(), job.context.as_of);
    let tables = Tables { rates: read_rates(home)?, duties: read_duties(home)?, gst: read_gst_rates(home)?, as_of };
    let hsn = Some(&order.code).filter(|code| !code.is_empty());
    let mut args = json!({"to": order.to.to_string(), "origin": order.origin.to_string(), "currency": order.currency.code(), "hsn": hsn});
    match landed_cost(order, &tables) {
        Ok(cost) => {
            json!(cost).as_object().into_iter().flatten().for_each(|(key, value)| args[key] = value.clone());
            let warning = hsn.map(|code| code_warning(code, job.context)).transpose()?.flatten();
            let caveats = hsn
                .map(|code| format!("For HSN {code}."))
                .into_iter()
                .chain(warning)
                .chain(cost.notes.iter().cloned())
                .collect();
            let to = name_of(order.to);
            let opening = [format!("{to} tak ki kul laagat ka hisaab:"), format!("{to} तक की कुल लागत का हिसाब:")];
            let output = ToolOutput { caveats, ..ToolOutput::result(cost.to_string(), args) };
            Ok(output.opening_with(job.language.translation(opening)))
        }
        Err(QuoteError::NoRate(currency)) => {
            Ok(ToolOutput { args, ..super::convert_currency::no_rate(currency, as_of) })
        }
        Err(QuoteError::TooLarge) => Err(CallError::Bad("the amount is too large".into())),
    }
}
