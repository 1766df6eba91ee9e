//! The questions about sales that need no model.

use serde_json::{Value, json};

use super::arguments::{contact, order_numbers};
use super::{CHANNELS, Sales};
use crate::assistant::context::Context;
use crate::assistant::message::ParsedMessage;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::said::Said;
use crate::assistant::tools::Call;
use crate::assistant::tools::when::{When, has_only_years, says_when};

const KNOWN_WORDS: &str = "order orders status where which are any all list silently quietly has have did do was were still that our total so far till date summary";
const RETURNED: &str = "came back|come back|coming back|sent back|returned|rto|wapas|wapis|vapas|laut";
const REVENUE: &str = "revenue|sales|turnover|bikri|kamai|did i sell|did we sell|have i sold|have we sold";
/// A message that opens with one of these goes on to name only the goods, the vendor and the day.
const PRICE_OPENINGS: [&str; 4] = ["agreed price", "contract price", "agreed rate", "contract rate"];
/// A longer reply may be a new question that happens to name a vendor.
const MOST_WORDS_OF_A_NAME: usize = 4;

fn has_only(parsed: &ParsedMessage, phrases: &str, is_known: impl Fn(usize) -> bool) -> bool {
    let own = phrases.replace('|', " ");
    parsed.is_fully_understood(|at| {
        parsed.words.is_among(at, KNOWN_WORDS) || parsed.words.is_among(at, &own) || is_known(at)
    })
}

impl Sales {
    pub(super) fn plain_request(self, said: &Said) -> Option<Value> {
        let (parsed, words) = (said.now(), &said.now().words);
        let wants_a_count = words.has("how many|summary|total|kitne");
        let has_no_figure = parsed.figures.amounts().is_empty() && order_numbers(&parsed.text).is_empty();
        match self {
            Self::OrderStatus => {
                let [order] = <[String; 1]>::try_from(order_numbers(&parsed.text)).ok()?;
                let is_an_order = parsed.text.contains('#') || words.has("order|track|kahan|kaha");
                let is_known = |at| words.is_among(at, &order.to_lowercase().replace('-', " "));
                (is_an_order
                    && has_only(parsed, "no number id kahan kaha hua happened check track delivered", is_known))
                .then(|| json!({"order": order}))
            }
            Self::ListExceptions => (words.has(&format!("{RETURNED}|exceptions"))
                && has_only(parsed, &format!("{RETURNED} exceptions"), |_| false)
                && has_no_figure
                && !wants_a_count)
                .then(|| json!({"kind": if words.has(RETURNED) { "returned_shown_fulfilled" } else { "all" }})),
            Self::ExceptionsSummary => {
                (wants_a_count && words.has("exception") && has_only(parsed, "exceptions there", |_| false))
                    .then(|| json!({}))
            }
            Self::RevenueSummary => {
                let channels: Vec<&str> = CHANNELS.into_iter().filter(|channel| words.has(channel)).collect();
                let known = format!("{REVENUE} {} thi hui", CHANNELS.join(" "));
                let is_plain = has_only_years(parsed) && has_only(parsed, &known, |at| says_when(parsed, at));
                (words.has(REVENUE) && is_plain && channels.len() <= 1 && !words.has("will"))
                    .then(|| json!({"month": When::by_rule(said), "channel": channels.first()}))
            }
            Self::VendorContractPrice => {
                let is_known = |at| parsed.is_filler(at) || words.is_among(at, "was our");
                let opening = (0..words.as_slice().len()).find(|at| !is_known(*at))?;
                PRICE_OPENINGS
                    .contains(&words.as_slice().get(opening..opening + 2)?.join(" ").as_str())
                    .then(|| json!({}))
            }
            Self::FindCustomerOrders => {
                let rest = ParsedMessage::new(&parsed.text.replace(contact(&parsed.text)?, " "));
                (words.has("order") && has_only(&rest, "from by customer ordered placed", |_| false)).then(|| json!({}))
            }
            Self::RunSql => None,
        }
    }

    pub(super) fn plain_changes(self, last: &Call, said: &Said, context: &Context) -> Option<Value> {
        let reply = said.now();
        match self {
            Self::RevenueSummary => Some(json!({"month": When::replied(said)?})),
            Self::OrderStatus => {
                let [order] = <[String; 1]>::try_from(order_numbers(&reply.text)).ok()?;
                (reply.is_bare_reply(|_| false) && reply.places.is_empty()).then(|| json!({"order": order}))
            }
            Self::VendorContractPrice if last.asks == Some(MissingFact::Vendor) => {
                let words = Some(reply.words.as_slice()).filter(|words| words.len() <= MOST_WORDS_OF_A_NAME)?;
                (!context.marts().ok()??.parties_named(words).ok()?.is_empty()).then(|| json!({}))
            }
            _ => None,
        }
    }
}
