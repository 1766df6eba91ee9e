//! Turns a call's arguments into an order, using only what the owner has said.

use iso_currency::{Country, Currency};
use rust_decimal::Decimal;

use super::word_for_word::KNOWN_WORDS;
use super::{currency_for, quote, which_country};
use crate::assistant::job::Job;
use crate::assistant::message::ParsedMessage;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::said::Said;
use crate::assistant::specialists::settled_code;
use crate::assistant::tools::consignment::{code_named, named_place, sums, unrecognised_phrases};
use crate::assistant::tools::{Call, CallError, Parameter, ToolOutput, figure_schema, grounded_figure, unused_figures};
use crate::domain::trade::{Amount, Order, Place, PlaceKind};
use crate::llm::model::one_of;

/// One end of a journey is India unless she says otherwise, so she need not have named it.
pub(super) const INDIA: &str = "india";

const ADDED_ON: &str =
    "The shipping is added to the goods. If their value already holds it, ask again with the goods alone.";

fn percents(said: &Said) -> Vec<Decimal> {
    said.messages().flat_map(|message| message.figures.percents()).collect()
}

pub(super) fn parameters(said: &Said) -> Vec<Parameter> {
    let (amounts, percents) = (said.amounts(), percents(said));
    let places = said.places().filter(|place| !matches!(place.kind, PlaceKind::Currency(_)));
    let places = one_of(places.map(Place::name_in_latin_letters).chain([INDIA, ""].map(String::from)));
    let mut parameters = vec![
        Parameter::required("amount", figure_schema(&amounts)),
        Parameter::required("from", places.clone()),
        Parameter::required("to", places),
    ];
    if amounts.len() > 1 {
        parameters.push(Parameter::optional("quantity", figure_schema(&amounts)));
        parameters.push(Parameter::optional("price_is", one_of(["each", "total"])));
        parameters.extend(["shipping", "insurance"].map(|name| Parameter::optional(name, figure_schema(&amounts))));
    }
    parameters.extend((!percents.is_empty()).then(|| Parameter::optional("tax_rate", figure_schema(&percents))));
    parameters
}

/// Where the goods come from and where they go, if she has named both or one of them is India.
fn route(call: &Call, said: &Said) -> Option<(Country, Country)> {
    let country = |name: String| match named_place(&name, said).map(|place| place.kind) {
        Some(PlaceKind::Country(country)) => Some(country),
        _ => name.eq_ignore_ascii_case(INDIA).then_some(Country::IN),
    };
    let route = (country(call.text("from"))?, country(call.text("to"))?);
    let names_india = || said.places().any(|place| place.kind == PlaceKind::Country(Country::IN));
    (route != (Country::IN, Country::IN) || names_india()).then_some(route)
}

/// A currency that she names apart from any amount is the one to quote in.
fn currency_named(message: &ParsedMessage) -> Option<Currency> {
    let currency = |kind| if let PlaceKind::Currency(currency) = kind { Some(currency) } else { None };
    let mut named: Vec<Currency> = message.places.iter().filter_map(|place| currency(place.kind)).collect();
    for unit in sums(message).iter().filter_map(|sum| sum.unit) {
        named.iter().position(|currency| *currency == unit).map(|at| named.remove(at));
    }
    named.pop()
}

/// The HSN codes of the goods, from the latest message that names a code or a product that the catalogue settles.
fn codes(call: &Call, said: &Said, priced_in: &ParsedMessage, job: &Job<'_>) -> Result<Vec<String>, CallError> {
    let mut codes = Vec::from_iter(Some(call.text("hsn")).filter(|code| said.has_all_words_of(code)));
    let before_the_price = said.messages().skip_while(|it| !std::ptr::eq(*it, priced_in)).nth(1);
    for message in [said.now(), priced_in].into_iter().chain(before_the_price.filter(|_| said.was_asked)) {
        if codes.is_empty() {
            codes.extend(code_named(message));
        }
        for product in if codes.is_empty() { unrecognised_phrases(message, KNOWN_WORDS) } else { Vec::new() } {
            codes.extend(settled_code(&product, job.context)?.filter(|code| !codes.contains(code)));
        }
    }
    Ok(codes)
}

pub(super) fn check_and_quote(call: &Call, said: &Said, job: &Job<'_>) -> Result<ToolOutput, CallError> {
    let figure = |name| grounded_figure(call, name, &said.amounts());
    let (price, quantity, shipping, insurance) =
        (figure("amount")?, figure("quantity")?, figure("shipping")?, figure("insurance")?);
    let tax_rate = grounded_figure(call, "tax_rate", &percents(said))?;
    let Some((origin, to)) = route(call, said) else {
        return Ok(which_country());
    };
    let Some(price) = price else {
        return Ok(ToolOutput::question(MissingFact::Amount, "What are the goods worth? Please give it in digits."));
    };
    let units = match (quantity, call.text("price_is").as_str()) {
        (None, _) | (_, "total") => Decimal::ONE,
        (Some(quantity), "each") => quantity,
        _ => return Ok(ToolOutput::question(MissingFact::Amount, "Is that price for each piece, or the total?")),
    };
    let unit_of = |value: Decimal| sums(said.stating(value)).into_iter().find(|sum| sum.value == value)?.unit;
    let priced_in = said.stating(price);
    if unit_of(price).is_some_and(|unit| unit.exponent() != Some(3)) && priced_in.text.contains(&format!("{price:.3}"))
    {
        return Ok(ToolOutput::refusal(
            "That point could mark thousands or decimals. Please write the amount like 2000 or 2.50.",
        ));
    }
    let value = price.checked_mul(units).ok_or_else(|| CallError::Bad("the amount is too large".into()))?;
    let goods = Amount::new(value, unit_of(price).unwrap_or(Currency::INR));
    let currency = match currency_for(to, currency_named(said.now()).or(currency_named(priced_in)), goods) {
        Ok(currency) => currency,
        Err(question) => return Ok(*question),
    };
    let mut codes = codes(call, said, priced_in, job)?;
    if codes.len() > 1 {
        return Ok(ToolOutput::refusal("Duty differs by product, so please ask about one product at a time."));
    }
    let unused = unused_figures(call, said, &[Some(price), quantity, shipping, insurance, tax_rate], job.language);
    let may_be_inside = shipping.is_some() && priced_in.words.has("including|includes|inclusive");
    // A bare figure beside goods priced in dollars is in dollars too.
    let [shipping, insurance] =
        [shipping, insurance].map(|sum| sum.map(|value| Amount::new(value, unit_of(value).unwrap_or(goods.currency))));
    let code = codes.pop().unwrap_or_default();
    let order = Order { goods, origin, to, currency, code, quantity, shipping, insurance, tax_rate };
    Ok(quote(&order, job)?.with_caveats(may_be_inside.then(|| ADDED_ON.into())).with_caveats(unused))
}
