//! The order or price that a chat message states, and the checks that the model's reading of it must pass.

use std::sync::LazyLock;

use regex::Regex;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::domain::figures::{amounts_with_context, western_digit};
use crate::domain::money::{Money, parse_decimal};
use crate::support::words::{Words, among};

/// What the model is asked for, in the order in which it writes them.
pub(crate) const FIELDS: [&str; 6] = ["quote", "intent", "product", "size", "quantity", "price"];
const PIECES: &str = "pc pcs piece pieces nag nug nos unit units set sets pair pairs qty quantity नग";
const DOZENS: &str = "dozen dozens darjan dazan doz डझन दर्जन";
const MEASURES: &str = "inch inches in cm mm ft feet foot ml litre liter kg gm gram x इंच फूट";
const PRICE_BEFORE: &str = "rs inr rate price bhav bhaav dar daam दर भाव रु";
const PRICE_AFTER: &str = "rs inr rupees rupee rupaye rupay each per prati pratyeki रुपये रु प्रत्येकी प्रति";
const EACH: &str = "each|per|prati|pratyeki|rate|apiece|a piece|har ek|प्रत्येकी|प्रति|दर";
const IN_ALL: &str = "total|kul|ekun|in all|altogether|for all|sab milake|lot|एकूण|कुल";
const CANCELLING: &str = "cancel|cancelled|radd|रद्द";
/// Numbers written as words. Only spellings that mean nothing else in English, Hindi or Marathi are listed.
const NUMBER_WORDS: [(&str, u32); 7] = [
    ("ten das daha दहा दस", 10),
    ("twenty bees vees वीस बीस", 20),
    ("thirty tees तीस", 30),
    ("forty chalis chaalis चाळीस चालीस", 40),
    ("fifty pachas pachaas pannas पन्नास पचास", 50),
    ("hundred sau shambhar शंभर सौ", 100),
    ("five paanch पाच पांच", 5),
];
const MOST_PIECES: u32 = 1_000_000;
const HIGHEST_PRICE: u32 = 100_000_000;

#[expect(clippy::unwrap_used, reason = "a constant pattern, which every test here compiles")]
static RATE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)\brate\b").unwrap());

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    Order,
    /// An agreed price, with nothing ordered.
    Price,
    Cancel,
    #[default]
    Other,
}

/// What a chat message was understood to say. It is stored as JSON, so a field that has been released must never
/// change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reading {
    pub intent: Intent,
    pub product: Option<String>,
    pub size: Option<String>,
    /// The number of pieces.
    pub quantity: Option<String>,
    /// The price of one piece.
    pub price: Option<String>,
    /// The words that it was read from.
    pub quote: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum NumberKind {
    Pieces,
    Dozens,
    Size,
    Price,
    Unmarked,
}

/// What code can tell of a message without understanding it: its numbers, and the words that mark them.
pub(crate) struct ChatClues {
    text: String,
    words: Words,
    numbers: Vec<(Decimal, NumberKind)>,
}

/// Normalises a product or size, so that `Brass Diyas` equals `brass diya`, and `6"` equals `6 inches`.
pub fn goods_key(text: &str) -> String {
    let spelt = text
        .chars()
        .map(western_digit)
        .collect::<String>()
        .to_lowercase()
        .replace(['"', '”'], " inch")
        .replace("inches", "inch")
        .replace("इंच", "inch");
    let singular = |word: &String| {
        let stem = word.strip_suffix("es").filter(|stem| stem.ends_with(['x', 'h']) || stem.ends_with("ss"));
        stem.or(word.strip_suffix('s').filter(|stem| stem.len() > 2 && !stem.ends_with('s'))).unwrap_or(word).to_owned()
    };
    Words::of(&spelt).as_slice().iter().map(singular).collect()
}

impl ChatClues {
    pub(crate) fn of(text: &str) -> Self {
        // The figure parser takes `@` and "rate" to mark a tax rate, but in a chat they mark a price, so they are
        // rewritten. A hyphen is replaced too, so that it is not read as a minus sign.
        let spaced = text.replace('@', " Rs ").replace("/-", " Rs ").replace(" -", " , ").replace('"', " inch ");
        let spaced = RATE.replace_all(&spaced, "price");
        let mark = |(before, value, after): (String, Decimal, String)| {
            let (lead, trail) = (Words::of(&before), Words::of(after.split([',', '\n', ';']).next().unwrap_or("")));
            let marked = if trail.is_among(0, DOZENS) {
                NumberKind::Dozens
            } else if trail.is_among(0, MEASURES) && !trail.is_among(1, "total all") || before.ends_with('x') {
                NumberKind::Size
            } else if before.trim_end().ends_with('₹') {
                NumberKind::Price
            } else if trail.is_among(0, PIECES) && !lead.is_among(lead.as_slice().len().wrapping_sub(1), PRICE_BEFORE) {
                NumberKind::Pieces
            } else if lead.is_among(lead.as_slice().len().wrapping_sub(1), PRICE_BEFORE)
                || trail.is_among(0, PRICE_AFTER)
                    && trail.as_slice().len() + usize::from(!after.trim_end().ends_with("Rs")) > 1
            {
                NumberKind::Price
            } else {
                NumberKind::Unmarked
            };
            (value, marked)
        };
        let (words, mut numbers) =
            (Words::of(text), amounts_with_context(&spaced).into_iter().map(mark).collect::<Vec<_>>());
        for (at, word) in words.as_slice().iter().enumerate() {
            let marked = if words.is_among(at + 1, DOZENS) { NumberKind::Dozens } else { NumberKind::Unmarked };
            numbers.extend(
                NUMBER_WORDS.iter().find(|(names, _)| among(word, names)).map(|(_, value)| ((*value).into(), marked)),
            );
            let small =
                [("a one ek एक", 1), ("two do don दो दोन", 2), ("three teen तीन", 3), ("four char chaar चार", 4)];
            numbers.extend(
                small
                    .iter()
                    .find(|(names, _)| marked == NumberKind::Dozens && among(word, names))
                    .map(|(_, value)| ((*value).into(), marked)),
            );
        }
        Self { text: text.into(), words, numbers }
    }

    pub(crate) fn may_matter(text: &str) -> bool {
        text.contains(|c: char| western_digit(c).is_ascii_digit()) || {
            let clues = Self::of(text);
            clues.has_number() || clues.words.has(CANCELLING)
        }
    }

    pub(crate) fn has_number(&self) -> bool {
        !self.numbers.is_empty()
    }

    fn marked(&self, wanted: &[NumberKind]) -> Vec<Decimal> {
        self.numbers.iter().filter(|(_, marked)| wanted.contains(marked)).map(|(value, _)| *value).collect()
    }

    /// Returns the numbers that could be this field, and whether the message marks them as such. If none is marked, the
    /// unmarked numbers are returned.
    pub(crate) fn possible(&self, field: &str) -> (Vec<Decimal>, bool) {
        let marked = self.marked(if field == "price" {
            &[NumberKind::Price]
        } else {
            &[NumberKind::Pieces, NumberKind::Dozens]
        });
        if marked.is_empty() { (self.marked(&[NumberKind::Unmarked]), false) } else { (marked, true) }
    }

    /// Each field that fails, with what is wrong with it.
    pub(crate) fn failures(&self, reading: &Reading) -> Vec<(&'static str, String)> {
        let is_deal = matches!(reading.intent, Intent::Order | Intent::Price);
        let is_said = |text: &str| !goods_key(text).is_empty() && goods_key(&self.text).contains(&goods_key(text));
        let figure = |text: &Option<String>| text.as_deref().and_then(parse_decimal);
        let is_possible = |field, text| figure(text).is_some_and(|value| self.possible(field).0.contains(&value));
        let (quantity, price) = (figure(&reading.quantity), figure(&reading.price));
        let is_one_number = quantity.is_some()
            && quantity == price
            && self.numbers.iter().filter(|(value, _)| Some(*value) == price).count() < 2;
        let is_size = |size: &str| {
            let sizes = self.marked(&[NumberKind::Size, NumberKind::Unmarked]);
            Self::of(size).numbers.iter().all(|(value, _)| {
                sizes.contains(value) && ![quantity, price].contains(&Some(*value))
                    || self.marked(&[NumberKind::Size]).contains(value)
            })
        };
        let checks = [
            ("quote", reading.quote.as_deref().is_none_or(|quote| !is_said(quote)), "must be copied from the message"),
            (
                "product",
                reading
                    .product
                    .as_deref()
                    .is_none_or(|it| !is_said(it) || it.contains(|c: char| c.is_ascii_digit() || c == '@')),
                "must be the goods' name as the message has it, with no number",
            ),
            (
                "size",
                reading
                    .size
                    .as_deref()
                    .map_or(!self.marked(&[NumberKind::Size]).is_empty(), |size| !is_said(size) || !is_size(size)),
                "must be the size as the message has it, or empty if it gives none",
            ),
            (
                "quantity",
                (reading.quantity.is_some() || reading.intent == Intent::Order)
                    && !(is_possible("quantity", &reading.quantity)
                        && quantity.is_some_and(|count| count.is_integer())),
                "must be the number ordered, from the message",
            ),
            (
                "price",
                (reading.price.is_some() || reading.intent == Intent::Price || self.possible("price").1)
                    && !is_possible("price", &reading.price)
                    || is_one_number,
                "must be the price of one piece from the message, or empty if it gives none",
            ),
        ];
        checks
            .into_iter()
            .filter(|(_, fails, _)| is_deal && *fails)
            .map(|(field, _, why)| (field, format!("{field} {why}")))
            .collect()
    }

    /// Returns the reason, if any, why the owner must look at a reading even though it passed the checks.
    pub(crate) fn doubt(&self, reading: &Reading) -> Option<&'static str> {
        let (quantities, prices) = (self.possible("quantity"), self.possible("price"));
        let (is_counted, is_priced) = (quantities.1, prices.1);
        let used = [&reading.quantity, &reading.price].map(|text| text.as_deref().and_then(parse_decimal));
        let is_left_over = |value: &Decimal| {
            !used.contains(&Some(*value))
                && !reading.size.as_deref().is_some_and(|size| size.contains(&value.to_string()))
        };
        let says_each = self.words.has(EACH) || self.text.contains('@');
        match reading.intent {
            Intent::Cancel => Some("it may cancel an order"),
            _ if self.words.has(CANCELLING) => Some("it may cancel an order"),
            Intent::Other if is_counted && is_priced && !self.text.contains('?') => {
                Some("it has a quantity and a price, and was not read as an order")
            }
            Intent::Other => None,
            Intent::Price if self.text.contains('?') => Some("it may only ask about a price"),
            _ if is_counted && quantities.0.len() > 1 || is_priced && prices.0.len() > 1 => {
                Some("it has more than one quantity or price")
            }
            _ if self.words.has("and|aur|ani|aani|आणि|और")
                && self.marked(&[NumberKind::Unmarked]).iter().any(is_left_over) =>
            {
                Some("it may hold more than one order")
            }
            _ if reading.price.is_some() && self.words.has(IN_ALL) && !says_each => {
                Some("its price may be for the whole order")
            }
            _ if reading.price.is_some() && self.words.has("per dozen|a dozen|prati darjan|per darjan") => {
                Some("its price may be for a dozen")
            }
            _ => reading.checked().err(),
        }
    }

    /// Converts dozens to pieces, and clears the fields that the reading's intent does not use.
    pub(crate) fn finished(&self, reading: Reading) -> Reading {
        let pieces = |count: Decimal| {
            if self.marked(&[NumberKind::Dozens]).contains(&count) { count * Decimal::from(12) } else { count }
        };
        match reading.intent {
            Intent::Order => Reading {
                quantity: reading
                    .quantity
                    .as_deref()
                    .and_then(parse_decimal)
                    .map(|count| pieces(count).normalize().to_string()),
                ..reading
            },
            Intent::Price => Reading { quantity: None, ..reading },
            intent => Reading { intent, ..Reading::default() },
        }
    }
}

impl Reading {
    /// Checks that the reading is complete enough to be counted, whether the model or the owner made it.
    pub fn checked(&self) -> Result<(), &'static str> {
        let is_count = |text: &str| text.parse::<u32>().is_ok_and(|count| (1..=MOST_PIECES).contains(&count));
        let is_price = |text: &str| {
            text.parse::<Money>().is_ok_and(|price| price > Money::ZERO && price.decimal() <= HIGHEST_PRICE.into())
        };
        match self.intent {
            Intent::Cancel | Intent::Other => Ok(()),
            _ if self.product.as_deref().is_none_or(|product| goods_key(product).is_empty()) => {
                Err("it needs a product")
            }
            Intent::Order if !self.quantity.as_deref().is_some_and(is_count) => {
                Err("an order needs a whole number of pieces, up to ten lakh")
            }
            _ if !self.price.as_deref().map_or(self.intent == Intent::Order, is_price) => {
                Err("it needs the price of one piece, in rupees")
            }
            _ => Ok(()),
        }
    }
}

impl std::fmt::Display for Reading {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let goods = [&self.size, &self.product].into_iter().flatten().cloned().collect::<Vec<_>>().join(" ");
        let price = self
            .price
            .as_deref()
            .and_then(|price| price.parse::<Money>().ok())
            .map(|price| format!(" at {} each", price.rupees()))
            .unwrap_or_default();
        match self.intent {
            Intent::Order => write!(f, "an order for {} × {goods}{price}", self.quantity.as_deref().unwrap_or("?")),
            Intent::Price => write!(f, "an agreed price for {goods}{price}"),
            Intent::Cancel => f.write_str("a cancellation"),
            Intent::Other => f.write_str("neither an order nor a price"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    const MESSAGE: &str = "Bhaiya 2 dozen brass diyas bhejo, 6 inch, @85";

    fn check(message: &str, changes: Value, expected: &str) {
        let mut fields = json!({"quote": "2 dozen brass diyas", "intent": "order", "product": "Brass diya", "size": "6\"", "quantity": "2", "price": "85"});
        changes.as_object().unwrap().iter().for_each(|(key, value)| fields[key] = value.clone());
        let (clues, reading) = (ChatClues::of(message), serde_json::from_value::<Reading>(fields).unwrap());
        let failed: Vec<&str> = clues.failures(&reading).into_iter().map(|(field, _)| field).collect();
        let found =
            Some(failed.join(" ")).filter(|failed| !failed.is_empty()).or(clues.doubt(&reading).map(str::to_owned));
        assert_eq!(found.unwrap_or(clues.finished(reading).to_string()), expected, "{changes}");
    }

    #[test]
    fn each_check_of_a_reading_can_fail() {
        check(MESSAGE, json!({}), "an order for 24 × 6\" Brass diya at ₹85.00 each");
        check(MESSAGE, json!({"quote": "please send diyas", "product": "copper diya"}), "quote product");
        check(MESSAGE, json!({"quantity": "24", "price": "2040"}), "quantity price");
        check(MESSAGE, json!({"quantity": "6", "size": null}), "size quantity");
        check(MESSAGE, json!({"price": null}), "price");
        check(MESSAGE, json!({"intent": "other"}), "it has a quantity and a price, and was not read as an order");
        check("2 dozen brass diyas 6 inch, total Rs 85", json!({}), "its price may be for the whole order");
        check("2 dozen brass diyas 6 inch Rs 85 aur 10 bells", json!({}), "it may hold more than one order");
        check("cancel 2 dozen brass diyas 6 inch Rs 85", json!({}), "it may cancel an order");
    }

    #[test]
    fn reads_marathi_digits_and_numbers_in_words() {
        let possible = |text, field| ChatClues::of(text).possible(field).0;
        assert_eq!(
            [possible("५० नग पणत्या, दर ८५", "quantity"), possible("५० नग पणत्या, दर ८५", "price")],
            [[50.into()], [85.into()]]
        );
        assert_eq!(possible("pachas diye bhejo", "quantity"), [50.into()]);
        assert!(!ChatClues::may_matter("do send it soon"));
    }
}
