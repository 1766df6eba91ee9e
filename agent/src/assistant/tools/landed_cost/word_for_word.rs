//! The requests for a landed cost that need no model.

use serde_json::{Value, json};

use super::order::INDIA;
use crate::assistant::message::ParsedMessage;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::tools::Call;
use crate::assistant::tools::consignment::{Part, Sum, code_replied, is_product, sums, unrecognised_phrases};
use crate::domain::trade::{Place, PlaceKind};

pub(super) const KNOWN_WORDS: &str = "landed landing cost costs price total order goods consignment shipment quote export exporting import importing from se \
    with and plus including aur shipping freight insurance duty duties vat customs gst igst buyer customer sale within hsn hs code ship send pieces pcs units each apiece per piece all";

/// The arguments of a whole request, such as "Landed cost to Germany for an ₹85,000 order?".
pub(super) fn request(parsed: &ParsedMessage) -> Option<Value> {
    let is_plain = match unrecognised_phrases(parsed, KNOWN_WORDS).as_slice() {
        [] => true,
        [product] => is_product(product),
        _ => false,
    };
    if !(is_plain && parsed.words.has("landed|landing cost") && parsed.figures.percents().is_empty()) {
        return None;
    }
    let sums = sums(parsed);
    let others: Vec<&Sum> = sums.iter().filter(|sum| sum.part == Part::Other).collect();
    // Beside a sum with a currency, a bare figure is a count.
    let has_unit = others.iter().any(|sum| sum.unit.is_some());
    let (prices, counts): (Vec<&Sum>, Vec<&Sum>) =
        others.into_iter().partition(|sum| !sum.is_count && (sum.unit.is_some() || !has_unit));
    if prices.len() > 1 || counts.len() > 1 {
        return None;
    }
    let text = |sum: Option<&Sum>| sum.map(|sum| sum.value.to_string());
    let carriage = |part| text(sums.iter().find(|sum| sum.part == part));
    let (from, to) = route(parsed)?;
    Some(json!({
        "amount": text(prices.first().copied()).unwrap_or_default(), "from": from, "to": to,
        "quantity": text(counts.first().copied()), "price_is": price_is(parsed).filter(|_| !counts.is_empty()),
        "shipping": carriage(Part::Shipping), "insurance": carriage(Part::Insurance),
    }))
}

/// The arguments that a reply changes, such as "Germany, 60000" or "HSN 8306".
pub(super) fn changes(reply: &ParsedMessage, last: &Call) -> Option<Value> {
    if let Some(code) = code_replied(reply, last.asks == Some(MissingFact::Hsn)) {
        return Some(json!({"hsn": code}));
    }
    let is_known = |at| reply.is_in_a_place(at) || reply.words.is_among(at, "each per piece total");
    let (amounts, countries) = (reply.figures.amounts(), countries(reply));
    let names_a_currency = reply.places.len() > countries.len() + sums(reply).iter().filter_map(|it| it.unit).count();
    if !reply.is_bare_reply(is_known) || !reply.figures.percents().is_empty() || amounts.len().max(countries.len()) > 1
    {
        return None;
    }
    // The currency is read from her words when the quote is made. With an amount, it would be a conversion.
    let mut changes = json!({});
    if names_a_currency {
        return (amounts.is_empty() && countries.is_empty()).then_some(changes);
    }
    if let Some(amount) = amounts.first() {
        changes["amount"] = json!(amount.to_string());
    }
    if let Some(country) = countries.first() {
        let is_import = last.text("to") == INDIA && last.text("from") != INDIA;
        changes[if is_import { "from" } else { "to" }] = json!(country.name);
    }
    if reply.words.has("each|per piece|total") {
        changes["price_is"] = json!(price_is(reply));
    }
    (changes != json!({})).then_some(changes)
}

fn price_is(parsed: &ParsedMessage) -> Option<&'static str> {
    let may_be_each = (parsed.words.has("at") || parsed.text.contains('@')) && !parsed.words.has("total|all|worth");
    if parsed.words.has("each|apiece|a piece|per piece|per unit") {
        Some("each")
    } else {
        (!may_be_each).then_some("total")
    }
}

/// The countries and regions that are named.
fn countries(parsed: &ParsedMessage) -> Vec<&Place> {
    parsed.places.iter().filter(|place| !matches!(place.kind, PlaceKind::Currency(_))).collect()
}

/// The names of where the goods come from and where they go. A name is empty if she has not given it.
fn route(parsed: &ParsedMessage) -> Option<(&str, &str)> {
    let words = &parsed.words;
    let is_origin = |place: &&Place| {
        let start = place.words.start - usize::from(words.is_among(place.words.start.wrapping_sub(1), "the"));
        words.is_among(start.wrapping_sub(1), "from") || words.is_among(place.words.end, "se")
    };
    let mut named = countries(parsed);
    // A country answers the question that a region would raise.
    if named.iter().any(|place| place.kind != PlaceKind::Region) {
        named.retain(|place| place.kind != PlaceKind::Region);
    }
    let (origins, destinations): (Vec<&Place>, Vec<&Place>) = named.into_iter().partition(is_origin);
    let is_import = words.has("import|importing") && !words.has("import vat|import duty|import duties|export|buyer");
    match (origins.as_slice(), destinations.as_slice()) {
        ([], []) => Some(if is_import { ("", INDIA) } else { (INDIA, "") }),
        ([], [to]) if is_import && to.name == INDIA => Some(("", INDIA)),
        ([], [from]) if is_import => Some((&from.name, INDIA)),
        ([], [to]) => Some((INDIA, &to.name)),
        ([from], []) => Some((&from.name, if from.name == INDIA { "" } else { INDIA })),
        ([from], [to]) => Some((&from.name, &to.name)),
        _ => None,
    }
}
