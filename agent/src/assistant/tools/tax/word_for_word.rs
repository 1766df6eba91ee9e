//! The questions of tax that need no model. Any word or turn of phrase that leaves room for doubt sends one to the model.

use serde_json::{Value, json};

use super::{HIGHEST_RATE, stated_rates};
use crate::assistant::message::ParsedMessage;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::tools::only;
use crate::domain::gst::Supply;

const KNOWN_WORDS: &str = "gst tax igst cgst sgst and percent rate invoice bill sale price total remove from plus extra add \
    including inclusive included excluding exclusive interstate intrastate inter intra state lagega banega";
const INCLUDED: &str = "including|inclusive|included|remove";
const ADDED: &str = "excluding|exclusive|plus gst|plus tax|extra";
/// "The total including GST on 500" asks for a total, and "500 total including GST" gives one.
const AMBIGUOUS: &str = "total including|total inclusive|gst in|tax in";

/// The arguments of a whole question, such as "GST on 47,500 at 18%?".
pub(super) fn request(parsed: &ParsedMessage) -> Option<Value> {
    let (amount, rate) = (only(&parsed.figures.amounts())?, only(&stated_rates(parsed))?);
    // In "GST is 900 at 18%", the amount is the tax.
    let is_plain = parsed.words.has("gst|tax|igst|cgst")
        && !parsed.words.has("gst is|tax is")
        && parsed.is_fully_understood(|index| parsed.words.is_among(index, KNOWN_WORDS));
    let includes_tax = includes_tax(parsed).ok()?.unwrap_or_default();
    (is_plain && !(amount.is_empty() && rate.is_empty()))
        .then(|| json!({"amount": amount, "rate": rate, "includes_tax": includes_tax, "supply": supply(parsed)}))
}

/// The arguments that a reply changes, such as "18%, GST included" or "what about 2000?".
pub(super) fn changes(reply: &ParsedMessage, asked: Option<MissingFact>) -> Option<Value> {
    if !reply.is_bare_reply(|index| reply.words.is_among(index, KNOWN_WORDS)) {
        return None;
    }
    let mut changes = match (reply.figures.amounts().as_slice(), stated_rates(reply).as_slice()) {
        ([], []) => json!({}),
        ([], [rate]) => json!({"rate": rate.to_string()}),
        ([rate], []) if asked == Some(MissingFact::Rate) && *rate <= HIGHEST_RATE => json!({"rate": rate.to_string()}),
        // "GST on 900" is a new question, unless the amount was asked for.
        ([amount], []) if asked == Some(MissingFact::Amount) || reply.is_bare_reply(|_| false) => {
            json!({"amount": amount.to_string()})
        }
        _ => return None,
    };
    if let Some(includes_tax) = includes_tax(reply).ok()? {
        changes["includes_tax"] = json!(includes_tax);
    }
    if let Some(supply) = supply(reply) {
        changes["supply"] = json!(supply);
    }
    (changes != json!({})).then_some(changes)
}

struct Unclear;

/// Whether she says that the amount holds its tax, if she says either.
fn includes_tax(parsed: &ParsedMessage) -> Result<Option<bool>, Unclear> {
    // "CGST at 9%" may mean a GST rate of 9% or of 18%.
    let names_half = parsed.words.has("cgst") != parsed.words.has("sgst");
    match (parsed.words.has(INCLUDED), parsed.words.has(ADDED)) {
        _ if names_half || parsed.words.has(AMBIGUOUS) => Err(Unclear),
        (true, true) => Err(Unclear),
        (false, false) => Ok(None),
        (is_included, _) => Ok(Some(is_included)),
    }
}

fn supply(parsed: &ParsedMessage) -> Option<Supply> {
    match (parsed.words.has("cgst|intrastate|intra state"), parsed.words.has("igst|interstate|inter state")) {
        (true, false) => Some(Supply::SameState),
        (false, true) => Some(Supply::OtherState),
        _ => None,
    }
}
