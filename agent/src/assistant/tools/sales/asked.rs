//! What the owner's words say of a question about sales.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;
use serde_json::{Value, json};

use super::Sales;
use crate::assistant::message::ParsedMessage;
use crate::assistant::tools::CallError;
use crate::assistant::tools::when::{named_day, named_periods, names_a_day};
use crate::domain::gst::{Period, financial_year};
use crate::domain::trade::PlaceKind;
use crate::support::words::{Words, month_named};

const RETURNED: &str = "came back|come back|coming back|sent back|returned|rto|wapas|wapis|vapas|laut";
const TROUBLE: &str = "exception|problem|issue|attention|wrong|mismatch|gadbad|dikkat|stuck|pending";
const REVENUE: &str = "revenue|sales|sale|turnover|bikri|kamai|earn|earned|sell|sold|becha|business|make|made";
const AGREED: &str = "agreed|agree|contract|fix|fixed|tay|settled|negotiated|deal|quoted";
const OTHERS: &str = "order|parcel|shipment|courier|cod|remit|remitted|remittance|refund|refunded|prepaid|wholesale|shopify|gokwik|nimbuspost|awb|reshipped|\
    exception|revenue|sales|turnover|bikri|kamai|bought|best selling|bestseller|customers";
const OTHER_TOPICS: &str = "gst|igst|cgst|tax|hsn|hs|itc|gstr|2b|landed|duty|tds|purchase|convert|tariff";
/// A total over months would look like an answer to these, and not be one.
const FINER_THAN_A_MONTH: &str = "today|yesterday|week|weekend|day|quarter|aaj|kal|hafte|diwali|average|top|best|most|highest|lowest|product|sku|state|city|piece|forecast|predict|next|will|agle";
/// No tool does any of these.
const ACTIONS: &str =
    "send|message|email|whatsapp|call|cancel|issue a|process|forecast|predict|next|bhejo|bhej do|kar do|karo";
const MAX_PLAIN_NAME_WORDS: &str = "order orders status where which are any all list silently quietly has have did do was were still that our total so far till date summary";

#[expect(clippy::unwrap_used, reason = "constant patterns, which every test here compiles")]
static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let order = r"(?i)(?:#\s*|\border\s*(?:no\b\.?|number|id)?\s*[:#]?\s*)([a-z]*-?[0-9]{3,}[a-z]*)\b(?:[^,0-9]|,\s|$)|(?:^|\s)([0-9]{4,9})\s*(?:ka|ki|wala|wale|kahan|kaha)\b";
    [order, r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\+?[0-9][0-9 -]{8,14}[0-9]"].map(|pattern| Regex::new(pattern).unwrap())
});

pub(super) fn orders(parsed: &ParsedMessage) -> Vec<String> {
    PATTERNS[0]
        .captures_iter(&parsed.text)
        .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().into()))
        .collect()
}

/// An email or a phone number.
pub(super) fn contact(parsed: &ParsedMessage) -> Option<String> {
    let is_contact = |text: &&str| text.contains('@') || text.bytes().filter(u8::is_ascii_digit).count() >= 10;
    PATTERNS[1].find_iter(&parsed.text).map(|found| found.as_str()).find(is_contact).map(str::to_owned)
}

pub(super) fn kind(parsed: &ParsedMessage) -> Option<&'static str> {
    let has = |phrases| parsed.words.has(phrases);
    Some(if has("refund|refunded") && (has(RETURNED) || has("prepaid|not|nahi|owe|pending")) {
        "prepaid_not_refunded"
    } else if has("remit|remitted|remittance")
        || has("cod|cash") && has("not|nahi|owe|owes|pending|due|baaki|baki|hasn|haven|unpaid")
    {
        "cod_not_remitted"
    } else if has("reshipped|reship|re shipped|re ship|twice|again|dobara|more than once|second time") {
        "reshipped"
    } else if has("shopify") && has("no|not|without|missing|nahi|isn|aren") && !has(RETURNED) {
        "no_shopify_order"
    } else if has(RETURNED) {
        "returned_shown_fulfilled"
    } else {
        return None;
    })
}

fn asks_for_a_price(parsed: &ParsedMessage) -> bool {
    parsed.words.has("price|rate|bhav|daam") && parsed.words.has(AGREED)
        || parsed.words.has("contract price|vendor|agreed")
        || parsed.words.has("bhav") && parsed.places.is_empty()
}

/// Such a message is offered the sales tools alone, so that they cost other questions nothing.
pub(crate) fn is_about_sales(parsed: &ParsedMessage) -> bool {
    let is_abroad = parsed.places.iter().any(|place| place.kind != PlaceKind::Currency(iso_currency::Currency::INR));
    let is_other = parsed.words.has(OTHER_TOPICS)
        || !parsed.figures.percents().is_empty()
        || is_abroad && !parsed.figures.amounts().is_empty();
    let is_named = parsed.words.has(OTHERS)
        || parsed.words.has(RETURNED)
        || parsed
            .words
            .has("did i sell|did we sell|have i sold|have we sold|i earn|we earn|kitna becha|will sell|will i sell");
    !is_other
        && (is_named || asks_for_a_price(parsed) || !orders(parsed).is_empty() && parsed.figures.amounts().len() < 2)
}

fn channel(parsed: &ParsedMessage) -> Option<&'static str> {
    let named = [("cod", "cod|cash on delivery"), ("prepaid", "prepaid"), ("wholesale", "wholesale|whatsapp")];
    let mut named = named.into_iter().filter(|(_, words)| parsed.words.has(words)).map(|(channel, _)| channel);
    named.next().filter(|_| named.next().is_none())
}

/// The first and last month that it names. Both are `None` for all time.
fn months(parsed: &ParsedMessage, today: Date) -> [Option<Period>; 2] {
    let (now, year) = (Period::of(today), financial_year(today));
    let mut named = named_periods(parsed, now);
    named.extend(parsed.words.has("this month|is mahine").then_some(now));
    let bare_year = parsed
        .words
        .as_slice()
        .iter()
        .find_map(|word| word.parse().ok().filter(|year| Period::new(*year, 1).is_some()));
    let financial = |year: i16| [Period::new(year, 4), Period::new(year + 1, 3)];
    match (named.iter().min().copied(), bare_year) {
        (Some(first), _) if parsed.words.has("since|onwards") => [Some(first), None],
        (Some(last), _) if named.len() == 1 && parsed.words.has("until|up to|upto|tak") => [None, Some(last)],
        (Some(first), _) => [Some(first), named.iter().max().copied()],
        (None, Some(year)) if parsed.words.has("fy|financial") || parsed.text.contains(&format!("{year}-")) => {
            financial(year)
        }
        (None, Some(year)) => [Period::new(year, 1), Period::new(year, 12)],
        (None, None) if parsed.words.has("last year|pichle saal|pichhle saal|last financial") => financial(year - 1),
        (None, None) if parsed.words.has("year|saal|fy") => financial(year),
        (None, None) => [None, None],
    }
}

impl Sales {
    /// False when its result would look like an answer and not be one.
    pub(super) fn could_answer(self, parsed: &ParsedMessage) -> bool {
        let (has, has_order) = (|phrases| parsed.words.has(phrases), !orders(parsed).is_empty());
        match self {
            Self::OrderStatus => has_order,
            _ if has_order => false,
            Self::ListExceptions => kind(parsed).is_some() || has(TROUBLE),
            Self::ExceptionsSummary => has(TROUBLE) && kind(parsed).is_none(),
            Self::RevenueSummary => has(REVENUE) && !has(FINER_THAN_A_MONTH) && !names_a_day(parsed),
            Self::VendorContractPrice => has("price|rate|bhav|daam|charge") || asks_for_a_price(parsed),
            Self::FindCustomerOrders => {
                contact(parsed).is_some()
                    || has("customer|order|ordered|bought|buy|kharida|mangwaya")
                        && !has(FINER_THAN_A_MONTH)
                        && kind(parsed).is_none()
            }
            Self::RunSql => contact(parsed).is_none() && !has("predict|forecast"),
        }
    }

    pub(super) fn is_plainly_asked(self, parsed: &ParsedMessage) -> bool {
        let is_fully_understood = |known: &str| {
            let known = known.replace('|', " ");
            parsed.is_fully_understood(|at| {
                parsed.words.is_among(at, MAX_PLAIN_NAME_WORDS)
                    || parsed.words.is_among(at, &known)
                    || self == Self::RevenueSummary && month_named(&parsed.words.as_slice()[at]).is_some()
            })
        };
        match self {
            _ if parsed.words.has(ACTIONS) => false,
            Self::OrderStatus => {
                orders(parsed).len() == 1
                    && is_fully_understood("no number id kahan kaha hua happened check track delivered")
            }
            Self::ListExceptions => {
                is_fully_understood(&format!("{RETURNED} exceptions"))
                    && !parsed.words.has("how many|summary|total|kitne")
                    && parsed.figures.amounts().is_empty()
            }
            Self::ExceptionsSummary => {
                parsed.words.has("how many|summary|kitne")
                    && parsed.words.has("exception")
                    && is_fully_understood("exceptions there")
            }
            Self::RevenueSummary => is_fully_understood(
                "revenue sales turnover bikri kamai sell sold last this month pichle pichhle mahine year cod prepaid wholesale thi hui",
            ),
            Self::VendorContractPrice => {
                parsed.words.has("agreed price|contract price|agreed rate|contract rate|rate tay|bhav tay|daam tay")
            }
            Self::FindCustomerOrders => contact(parsed).is_some() && parsed.words.has("order"),
            Self::RunSql => false,
        }
    }

    /// The arguments for [`crate::assistant::tools::Tool::call`]: from her words where they settle it, and else from the model's.
    pub(super) fn understand(self, given: &Value, parsed: &ParsedMessage, today: Date) -> Result<Value, CallError> {
        let not_hers =
            |name: &str| CallError::Bad(format!("{name} {} is not in the owner's message; copy hers", given[name]));
        Ok(match self {
            Self::OrderStatus => {
                let order = orders(parsed)
                    .into_iter()
                    .find(|order| given["order"].as_str().map(|it| it.trim_start_matches('#')) == Some(order));
                json!({"order": order.ok_or_else(|| not_hers("order"))?})
            }
            Self::ListExceptions => json!({"kind": kind(parsed).or(given["kind"].as_str())}),
            Self::RevenueSummary => {
                let [from, to] = months(parsed, today);
                json!({"from": from, "to": to, "channel": channel(parsed)})
            }
            Self::VendorContractPrice => {
                let month_end =
                    || named_periods(parsed, Period::of(today)).last().map(|period| period.last_day().min(today));
                json!({"product": parsed.text, "as_of": named_day(parsed, today).or_else(month_end)})
            }
            Self::FindCustomerOrders => {
                let is_grounded = |name: &&str| {
                    Words::of(name).as_slice().iter().all(|word| parsed.words.has(word)) && !name.trim().is_empty()
                };
                let named = given["customer"].as_str().filter(is_grounded).map(str::to_owned);
                json!({"customer": contact(parsed).or(named).ok_or_else(|| not_hers("customer"))?})
            }
            Self::ExceptionsSummary | Self::RunSql => json!({}),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_months_of_a_question() {
        for (message, expected) in [
            ("sales in July", "2026-07 2026-07"),
            ("revenue from August to October", "2026-08 2026-10"),
            ("sales since September", "2026-09 -"),
            ("turnover this year", "2026-04 2027-03"),
            ("sales in 2025", "2025-01 2025-12"),
            ("sales in FY 2025-26", "2025-04 2026-03"),
            ("total sales", "- -"),
        ] {
            let found = months(&ParsedMessage::new(message), jiff::civil::date(2026, 12, 1))
                .map(|month| month.map_or("-".into(), |it| it.to_string()));
            assert_eq!(found.join(" "), expected, "{message}");
        }
    }

    #[test]
    fn a_question_of_tax_or_trade_is_not_about_sales() {
        let about = ["Where is #14437?", "GST on an order of 5,000 at 5%", "an order of 85,000 for Germany"];
        assert_eq!(about.map(|message| is_about_sales(&ParsedMessage::new(message))), [true, false, false]);
    }
}
