//! What an order costs a buyer abroad, or an import costs the owner.

use iso_currency::{Country, Currency};
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Value, json};

use super::consignment::{Part, Sum, code_named, is_product, route, sums, unrecognised_phrases};
use super::{
    CallError, Figure, Relevance, Signature, Tool, ToolFuture, ToolOutput, decode, figure_schema, grounded_figure, only,
};
use crate::assistant::job::Job;
use crate::assistant::message::ParsedMessage;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::specialists::{code_warning, settled_code};
use crate::data::import::{code_in, read_duties, read_gst_rates, read_rates};
use crate::domain::trade::{
    Amount, Area, Order, PlaceKind, QuoteError, Tables, currencies_of, landed_cost, name_of, places_in,
};
use crate::support::words::plain_text;

const PLAINLY_FOR_THIS: &str = "duty|duties|import vat";
const MAYBE_FOR_THIS: &str =
    "import|importing|customs|shipping|freight|delivered|all in|quote|vat|pahunch|pahuchne|land|mangwa|mangwana";
const NEVER_FOR_THIS: &str = "fta|cepa|ceta|ecta|gsp|preferential|free trade|sanction|drawback|stamp duty";
const MAX_PLAIN_NAME_WORDS: &str = "landed landing cost costs price total order goods consignment shipment quote export exporting import importing from se \
    with and plus including aur shipping freight insurance duty duties vat customs gst igst buyer customer sale within hsn hs code ship send pieces pcs units each apiece per piece all";

const ADDED_ON: &str =
    "The shipping is added to the goods. If their value already holds it, ask again with the goods alone.";

pub(super) struct LandedCost;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Args {
    amount: String,
}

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

/// The sums that could be the goods' value. Beside one with a currency, a bare figure is a count.
fn values(parsed: &ParsedMessage) -> Vec<Decimal> {
    let others: Vec<Sum> = sums(parsed).into_iter().filter(|sum| sum.part == Part::Other && !sum.is_count).collect();
    let has_unit = others.iter().any(|sum| sum.unit.is_some());
    others.iter().filter(|sum| sum.unit.is_some() || !has_unit).map(|sum| sum.value).collect()
}

impl Tool for LandedCost {
    fn name(&self) -> &'static str {
        "landed_cost"
    }

    fn purpose(&self) -> &'static str {
        "quote an order's landed cost"
    }

    fn relevance(&self, parsed: &ParsedMessage) -> Relevance {
        if parsed.words.has(NEVER_FOR_THIS) {
            Relevance::RuledOut
        } else if parsed.words.has("landed|landing cost|ddp")
            || parsed.words.has(PLAINLY_FOR_THIS) && !sums(parsed).is_empty()
            || sums(parsed).iter().any(|sum| sum.part != Part::Other) && parsed.figures.percents().is_empty()
        {
            Relevance::Named
        } else if parsed.words.has(PLAINLY_FOR_THIS)
            || parsed.words.has(MAYBE_FOR_THIS) && route(parsed).iter().any(|named| !named.is_empty())
        {
            Relevance::Possible
        } else {
            Relevance::RuledOut
        }
    }

    fn parameters(&self, parsed: &ParsedMessage) -> Vec<(&'static str, Value)> {
        vec![("amount", figure_schema(&values(parsed)))]
    }

    fn by_rule(&self, parsed: &ParsedMessage) -> Option<Value> {
        let is_plain = match unrecognised_phrases(parsed, MAX_PLAIN_NAME_WORDS).as_slice() {
            [] => true,
            [product] => is_product(product),
            _ => false,
        };
        let amount = only(&values(parsed))?;
        (parsed.words.has("landed|landing cost") && is_plain && parsed.figures.percents().is_empty())
            .then(|| json!({"amount": amount}))
    }

    fn run<'a>(&'a self, args: Value, parsed: &'a ParsedMessage, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let Args { amount } = decode(args)?;
            match understand(grounded_figure("amount", &amount, &values(parsed))?, parsed, job)? {
                Ok(order) => quote(&order, job).map(|mut output| {
                    let may_be_inside = order.shipping.is_some() && parsed.words.has("including|includes|inclusive");
                    output.caveats.extend(may_be_inside.then(|| ADDED_ON.into()));
                    output
                }),
                Err(question) => Ok(question),
            }
        })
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

/// The order that the message describes, or the question that it leaves.
fn understand(
    value: Option<Decimal>,
    parsed: &ParsedMessage,
    job: &Job<'_>,
) -> Result<Result<Order, ToolOutput>, CallError> {
    let [origins, mut destinations] = route(parsed).map(|mut named| {
        // A country answers the question that a region raised.
        let has_country = named.iter().any(Option::is_some);
        named.retain(|place| place.is_some() || !has_country);
        named
    });
    if destinations.len() > 1 {
        destinations.retain(|country| *country != Some(Country::IN));
    }
    let is_import = parsed.words.has("importing|import from|import into|import of|to import|i import|mangwa|mangwana")
        || parsed.words.has("import")
            && !parsed.words.has("import vat|import duty|import duties|import tax|import taxes|export|buyer");
    let (origin, to) = match (origins.as_slice(), destinations.as_slice()) {
        ([], [Some(Country::IN)]) if is_import => {
            return Ok(Err(ToolOutput::question(MissingFact::Country, "From which country?")));
        }
        ([], [Some(origin)]) if is_import => (*origin, Country::IN),
        ([], [Some(to)]) => (Country::IN, *to),
        ([Some(origin)], []) if *origin != Country::IN => (*origin, Country::IN),
        ([Some(origin)], [Some(to)]) => (*origin, *to),
        _ => return Ok(Err(which_country())),
    };
    let sums = sums(parsed);
    let Some(priced) = sums.iter().find(|sum| sum.part == Part::Other && Some(sum.value) == value) else {
        return Ok(Err(ToolOutput::question(
            MissingFact::Amount,
            "What are the goods worth? Please give it in digits.",
        )));
    };
    let rest: Vec<&Sum> = sums.iter().filter(|sum| sum.part == Part::Other && !std::ptr::eq(*sum, priced)).collect();
    let quantity = match rest.as_slice() {
        [] => None,
        [count] if count.unit.is_none() => Some(count.value),
        _ => {
            return Ok(Err(ToolOutput::refusal(
                "I cannot tell what each of those figures is. Please give the goods' value, and name any shipping and insurance.",
            )));
        }
    };
    let is_each = parsed.words.has("each|apiece|a piece|per piece|per unit|per pc|har ek");
    let may_be_each =
        (parsed.words.has("at|rate") || parsed.text.contains('@')) && !parsed.words.has("total|all|worth|valued");
    if quantity.is_some() && may_be_each && !is_each {
        return Ok(Err(ToolOutput::question(MissingFact::Amount, "Is that price for each piece, or the total?")));
    }
    if priced.unit.is_some_and(|unit| unit.exponent() != Some(3))
        && parsed.text.contains(&format!("{:.3}", priced.value))
    {
        return Ok(Err(ToolOutput::refusal(
            "That point could mark thousands or decimals. Please write the amount like 2000 or 2.50.",
        )));
    }
    let units = quantity.filter(|_| is_each).unwrap_or(Decimal::ONE);
    let value = priced.value.checked_mul(units).ok_or_else(|| CallError::Bad("the amount is too large".into()))?;
    let goods = Sum { value, ..*priced }.amount();

    let mut named: Vec<Currency> = places_in(&parsed.text)
        .1
        .iter()
        .filter_map(|place| if let PlaceKind::Currency(it) = place.kind { Some(it) } else { None })
        .collect();
    for unit in sums.iter().filter_map(|sum| sum.unit) {
        named.iter().position(|currency| *currency == unit).map(|at| named.remove(at));
    }
    let currency = match currency_for(to, named.last().copied(), goods) {
        Ok(currency) => currency,
        Err(question) => return Ok(Err(*question)),
    };
    // A bare figure beside goods priced in dollars is in dollars too.
    let carriage = |part| {
        sums.iter().find(|sum| sum.part == part).map(|sum| Sum { unit: sum.unit.or(priced.unit), ..*sum }.amount())
    };
    let tax_rate = match parsed.figures.percents().as_slice() {
        [] => None,
        [rate] if parsed.words.has("gst|igst|vat") && !parsed.words.has("duty|insurance|discount|margin") => {
            Some(*rate)
        }
        _ => {
            return Ok(Err(ToolOutput::refusal(
                "I take the rates for a quote from data/duties.csv, where each has a date. Please put that one there.",
            )));
        }
    };
    let mut codes = Vec::from_iter(code_named(parsed));
    for product in if codes.is_empty() { unrecognised_phrases(parsed, MAX_PLAIN_NAME_WORDS) } else { Vec::new() } {
        codes.extend(settled_code(&product, job.context)?.filter(|code| !codes.contains(code)));
    }
    if codes.len() > 1 {
        return Ok(Err(ToolOutput::refusal("Duty differs by product, so please ask about one product at a time.")));
    }
    let (code, shipping, insurance) =
        (codes.pop().unwrap_or_default(), carriage(Part::Shipping), carriage(Part::Insurance));
    Ok(Ok(Order { goods, origin, to, currency, code, quantity, shipping, insurance, tax_rate }))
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
            // With no key figure the model phrases nothing, so it cannot leave out that a quote is incomplete.
            Ok(ToolOutput { caveats, ..ToolOutput::result(cost.to_string(), args, Vec::new()) })
        }
        Err(QuoteError::NoRate(currency)) => {
            Ok(ToolOutput { args, ..super::convert_currency::no_rate(currency, as_of) })
        }
        Err(QuoteError::TooLarge) => Err(CallError::Bad("the amount is too large".into())),
    }
}
