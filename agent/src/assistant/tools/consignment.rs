//! Finds the sums, places and products in a message about goods.

use std::sync::LazyLock;

use iso_currency::Currency;
use regex::Regex;
use rust_decimal::Decimal;

use crate::assistant::message::ParsedMessage;
use crate::assistant::said::Said;
use crate::domain::trade::{Lookup, Place, PlaceKind, catalogue, places_in};
use crate::support::words::Words;

const SHIPPING: &str = "shipping freight courier delivery bhada";
const INSURANCE: &str = "insurance bima";
const LINKING_WORDS: &str = "of is at cost costs charge charges for rs inr about as worth";

#[expect(clippy::unwrap_used, reason = "a constant pattern, which every test here compiles")]
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(?:hsn?|code|heading)\s*(?:code|no\.?|number)?\s*:?\s*([0-9]{4}(?:[ .]?[0-9]{2}){0,2})\b(?:[^,0-9]|,\s|$)").unwrap()
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Part {
    Shipping,
    Insurance,
    /// The goods' value, or their number.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Sum {
    pub(super) value: Decimal,
    /// The currency written against it.
    pub(super) unit: Option<Currency>,
    pub(super) part: Part,
    /// As in "200 brass figurines".
    pub(super) is_count: bool,
}

/// An HSN code that the owner names as one.
pub(super) fn code_named(parsed: &ParsedMessage) -> Option<String> {
    CODE.captures(&parsed.text).map(|found| found[1].replace([' ', '.'], ""))
}

/// The HSN code that a reply gives, if it gives nothing else.
pub(super) fn code_replied(reply: &ParsedMessage, was_asked_for: bool) -> Option<String> {
    let text = reply.text.trim();
    // Nobody writes crores of rupees as eight bare digits.
    let is_bare_code = text.bytes().all(|byte| byte.is_ascii_digit())
        && (text.len() == 8 || was_asked_for && matches!(text.len(), 4 | 6));
    let is_bare = reply.is_bare_reply(|at| reply.words.is_among(at, "hsn hs code"));
    code_named(reply).filter(|_| is_bare).or(is_bare_code.then(|| text.into()))
}

pub(super) fn sums(parsed: &ParsedMessage) -> Vec<Sum> {
    let without_code = CODE.replace(&parsed.text, " HSN, ");
    let mut found: Vec<Sum> = Vec::new();
    let settings = crate::domain::figures::amounts_with_context(&without_code);
    for (at, (before, value, after)) in settings.iter().enumerate() {
        let clause = |text: &'_ str, from_end: bool| {
            let clauses = text
                .split([',', ';', '(', ')', '?'])
                .flat_map(|part| part.split(" and "))
                .flat_map(|part| part.split(" aur "));
            let clauses: Vec<&str> = clauses.collect();
            (places_in(if from_end { clauses[clauses.len() - 1] } else { clauses[0] }), clauses.len() > 1)
        };
        let (((before, lead), _), ((after, trail), is_closed)) = (clause(before, true), clause(after, false));
        let unit = |place: Option<&Place>| {
            place.and_then(|place| if let PlaceKind::Currency(unit) = place.kind { Some(unit) } else { None })
        };
        let unit = unit(lead.last().filter(|place| place.words.end == before.as_slice().len()))
            .or(unit(trail.first().filter(|place| place.words.start == 0)));
        let part = |words: &Words, places: &[Place], order: Vec<usize>| {
            let is_unit = |at: usize| {
                places.iter().any(|place| matches!(place.kind, PlaceKind::Currency(_)) && place.words.contains(&at))
            };
            let at = order.into_iter().find(|at| !is_unit(*at) && !words.is_among(*at, LINKING_WORDS))?;
            [(SHIPPING, Part::Shipping), (INSURANCE, Part::Insurance)]
                .into_iter()
                .find(|(names, _)| words.is_among(at, names))
                .map(|(_, part)| part)
        };
        // In "85000 shipping 6000" the word belongs to the figure after it.
        let may_follow = is_closed || at + 1 == settings.len();
        let follows = || part(&after, &trail, (0..after.as_slice().len()).collect()).filter(|_| may_follow);
        let part = part(&before, &lead, (0..before.as_slice().len()).rev().collect()).or_else(follows);
        let names_goods =
            || (1..=after.as_slice().len().min(3)).any(|words| is_product(&after.as_slice()[..words].join(" ")));
        let is_count = unit.is_none()
            && (after.is_among(0, "piece pieces pcs units nos")
                || !after.is_among(0, "of worth for in to ka ki ke order") && names_goods());
        found.push(Sum { value: *value, unit, part: part.unwrap_or(Part::Other), is_count });
    }
    // "Shipping 85,000 to Germany" has no other sum for the goods.
    if let [only] = found.as_mut_slice() {
        only.part = Part::Other;
    }
    found
}

/// The place in her words that `name` stands for. One that she never named does not count, so "Europe" cannot quietly
/// become Germany.
pub(super) fn named_place<'a>(name: &str, said: &'a Said) -> Option<&'a Place> {
    let meant = places_in(name).1.first().map(|place| place.kind).filter(|kind| *kind != PlaceKind::Region);
    let is_named = |place: &&Place| place.name == name || place.name_in_latin_letters() == name;
    said.places().find(is_named).or_else(|| said.places().find(|place| Some(place.kind) == meant))
}

/// The runs of words that are not `known`, a place or a figure: the product, if there is one.
pub(super) fn unrecognised_phrases(parsed: &ParsedMessage, known: &str) -> Vec<String> {
    let is_known = |at: usize| parsed.is_filler(at) || parsed.words.is_among(at, known) || parsed.is_in_a_place(at);
    let (words, mut runs) = (parsed.words.as_slice(), vec![Vec::new()]);
    for (at, word) in words.iter().enumerate() {
        let joins = parsed.words.is_among(at, "of ka ki ke")
            && at > 0
            && !is_known(at - 1)
            && at + 1 < words.len()
            && !is_known(at + 1);
        match runs.last_mut() {
            Some(run) if !is_known(at) || joins => run.push(word.as_str()),
            _ => runs.push(Vec::new()),
        }
        runs.extend(parsed.words.pauses_after(at).then(Vec::new));
    }
    runs.into_iter().filter(|run| !run.is_empty()).map(|run| run.join(" ")).collect()
}

/// Whether the catalogue knows the article, even if not its code.
pub(super) fn is_product(words: &str) -> bool {
    matches!(catalogue().look_up(words), Lookup::Settled(_) | Lookup::NeedsMaterial)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_the_goods_from_their_carriage() {
        for (message, expected) in [
            (
                "an ₹85,000 order, shipping Rs 6,000 and 500 for insurance",
                "85000 INR Other, 6000 INR Shipping, 500 - Insurance",
            ),
            ("85000 shipping 6000 insurance 500", "85000 - Other, 6000 - Shipping, 500 - Insurance"),
            (
                "400 mirrors worth $2,000 under HS code 7009 92, with 80 euros freight",
                "400 - Other, 2000 USD Other, 80 EUR Shipping",
            ),
            ("shipping 1.2 lakh to Germany", "120000 - Other"),
        ] {
            let shown =
                |sum: &Sum| format!("{} {} {:?}", sum.value, sum.unit.map_or("-", |unit| unit.code()), sum.part);
            assert_eq!(sums(&ParsedMessage::new(message)).iter().map(shown).collect::<Vec<_>>().join(", "), expected);
        }
    }
}
