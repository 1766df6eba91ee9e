//! Reads a short reply in the light of the turn before it, by making one whole message of the two.
//! Every figure then still traces to the owner's words, and a small model sees one plain question.

use std::sync::LazyLock;

use regex::Regex;

use crate::assistant::message::ParsedMessage;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::tools;
use crate::domain::figures::amounts_with_context;
use crate::domain::trade::PlaceKind;
use crate::support::words::{Words, month_named};

const MAX_REPLY_WORDS: usize = 8;
const LINKING_WORDS: &str = "and what about how if instead then aur agar percent its it s made mostly mainly from";

#[expect(clippy::unwrap_used, reason = "a constant pattern, which every test here compiles")]
static PERCENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)[0-9]+(\.[0-9]+)?\s*(%|per\s?cent)").unwrap());

#[expect(clippy::unwrap_used, reason = "a constant pattern, which every test here compiles")]
static RATE_ON: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\b(?:gst|rate|slab) (?:on|for) (?:(?:an?|the|my) )?").unwrap());

/// `asks` is the fact that the answer to `earlier` asked for. A reply that stands alone comes back as it is.
pub fn follow_up(earlier: &str, asks: Option<&str>, reply: &str) -> String {
    let asks = asks.map(MissingFact::from_name);
    joined(earlier.trim().trim_end_matches(['?', '.']), asks, reply.trim()).unwrap_or_else(|| reply.trim().into())
}

/// Where their name begins. The rules read such a question only if its goods are named in one place.
fn goods_in_a_rate_question(question: &str) -> Option<usize> {
    let found = RATE_ON.find(question)?;
    Some(found.end()).filter(|at| tools::is_product(&question[*at..]))
}

fn joined(earlier: &str, asks: Option<MissingFact>, reply: &str) -> Option<String> {
    use MissingFact::{Amount, Choice, Country, Currency, Files, Hsn, Material, Month, Price, Rate};

    let parsed = ParsedMessage::new(reply);
    let words = parsed.words.as_slice();
    if words.len() > MAX_REPLY_WORDS || tools::by_rule(&parsed).is_some() {
        return None;
    }
    let in_place = |index: usize| parsed.places.iter().any(|place| place.words.contains(&index));
    let is_bare = parsed.is_fully_understood(|index| parsed.words.is_among(index, LINKING_WORDS) || in_place(index));
    let (amounts, rates) = (parsed.figures.amounts(), parsed.figures.percents());
    // Nobody writes crores of rupees as eight bare digits.
    let is_bare_code = reply.len() == 8 && reply.bytes().all(|byte| byte.is_ascii_digit());
    let code = tools::code_named(&parsed).filter(|_| words.len() <= 4).or(is_bare_code.then(|| reply.into()));
    if let Some(code) =
        code.filter(|_| asks.is_none_or(|fact| fact == Hsn) && Words::of(earlier).has("landed|landing cost"))
    {
        return Some(format!("HSN {code}, {earlier}"));
    }
    match (asks, amounts.as_slice(), rates.as_slice(), parsed.places.as_slice()) {
        (Some(Rate), [rate], [], _) | (Some(Rate), [], [rate], _) => Some(format!("{earlier} at {rate}%")),
        (Some(Price), [_], ..) => Some(format!("{earlier} priced {reply}")),
        (Some(Hsn), [_], ..) if is_bare => Some(format!("HSN {reply}, {earlier}")),
        (Some(Amount), [_], ..) => Some(format!("{earlier} on {reply}")),
        (Some(Country | Currency), _, _, [_, ..]) => Some(format!("{earlier}, {reply}")),
        (Some(Month), ..) if words.iter().any(|word| month_named(word).is_some()) => Some(format!("{reply} {earlier}")),
        (Some(Material), ..)
            if !reply.contains('?')
                && let Some(at) = goods_in_a_rate_question(earlier) =>
        {
            Some(format!("{}{} {}", &earlier[..at], words.join(" "), &earlier[at..]))
        }
        // First, since a material named after "with" is read as a trim.
        (Some(Material | Choice), ..) if !reply.contains('?') => Some(format!("{} {earlier}", words.join(" "))),
        (Some(Files | Price | Rate | Amount | Country | Currency | Month), ..) => None,
        (Some(_), ..) if !reply.contains('?') => Some(format!("{earlier}, {reply}")),
        (None, [], [rate], []) if is_bare && PERCENT.find_iter(earlier).count() == 1 => {
            Some(PERCENT.replace(earlier, format!("{rate}%")).into_owned())
        }
        (None, [amount], [], []) if is_bare && let [(before, _, after)] = amounts_with_context(earlier).as_slice() => {
            Some(format!("{before}{amount}{after}"))
        }
        (None, [], [], [place]) if is_bare => {
            let before = ParsedMessage::new(earlier).places;
            let mut countries = before.iter().filter(|place| !matches!(place.kind, PlaceKind::Currency(_)));
            let only = countries.next().filter(|_| countries.next().is_none())?;
            let name = Regex::new(&format!(r"(?i)\b{}\b", regex::escape(&only.name))).ok()?;
            name.is_match(earlier).then(|| name.replace(earlier, regex::NoExpand(&place.name)).into_owned())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_a_reply_to_its_question_and_leaves_a_new_question_alone() {
        for (earlier, asks, reply, whole) in [
            ("GST on 500?", Some("rate"), "18", "GST on 500 at 18%"),
            ("₹500 for Europe", Some("country"), "Germany", "₹500 for Europe, Germany"),
            ("HSN of a statue?", Some("material"), "Brass.", "brass HSN of a statue"),
            ("GST rate on a photo frame?", Some("material"), "wood", "GST rate on a wood photo frame"),
            ("Landed cost of 900 to Japan", None, "83062910", "HSN 83062910, Landed cost of 900 to Japan"),
            ("Landed cost of 900 to Japan", None, "hsn 8306", "HSN 8306, Landed cost of 900 to Japan"),
            ("Landed cost of 900 to Japan", None, "8306", "Landed cost of 8306 to Japan"),
            ("GST on 500 at 18%", None, "and at 5%?", "GST on 500 at 5%"),
            ("GST on ₹1,500 at 18%", None, "what about 2000?", "GST on ₹2000 at 18%"),
            ("₹500 for Germany", None, "what about Japan?", "₹500 for japan"),
            ("GST on 500?", Some("rate"), "₹900 in euros", "₹900 in euros"),
            ("₹500 for Europe", Some("country"), "file my return", "file my return"),
            ("GST on 500 at 18%", None, "TDS at 5%?", "TDS at 5%?"),
        ] {
            assert_eq!(follow_up(earlier, asks, reply), whole);
        }
    }
}
