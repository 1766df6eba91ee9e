//! The sales tools' arguments: what the model may give, and how they are checked against the owner's words.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::{CHANNELS, Sales};
use crate::assistant::said::Said;
use crate::assistant::tools::when::{When, named_day, named_periods};
use crate::assistant::tools::{Call, CallError, Parameter};
use crate::data::sales::KINDS;
use crate::domain::figures::western_digit;
use crate::domain::gst::Period;
use crate::llm::model::one_of;

#[expect(clippy::unwrap_used, reason = "a constant pattern, which every test here compiles")]
static ORDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)\b(?:[a-z]+-?)?[0-9]{3,}[a-z]*\b").unwrap());

#[expect(clippy::unwrap_used, reason = "a constant pattern, which every test here compiles")]
static CONTACT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|\+?[0-9][0-9 -]{8,14}[0-9]").unwrap());

/// All in a text that could be an order's number.
pub(super) fn order_numbers(text: &str) -> Vec<String> {
    let text: String = text.chars().map(western_digit).collect();
    ORDER.find_iter(&text).map(|found| found.as_str().into()).collect()
}

/// An email or a phone number.
pub(super) fn contact(text: &str) -> Option<&str> {
    let is_contact = |text: &&str| text.contains('@') || text.bytes().filter(u8::is_ascii_digit).count() >= 10;
    CONTACT.find_iter(text).map(|found| found.as_str()).find(is_contact)
}

fn orders(said: &Said) -> Vec<String> {
    said.messages().flat_map(|message| order_numbers(&message.text)).collect()
}

impl Sales {
    pub(super) fn asked_of_the_model(self, said: &Said) -> Vec<Parameter> {
        match self {
            Self::OrderStatus => {
                vec![Parameter::required("order", one_of(orders(said).into_iter().chain([String::new()])))]
            }
            Self::ListExceptions => {
                let kinds = KINDS.iter().map(|(kind, _)| *kind).chain(["all"]);
                vec![Parameter::required("kind", one_of(kinds.clone())).with_hints_of(kinds)]
            }
            Self::RevenueSummary => vec![
                When::parameter(said),
                Parameter::optional("channel", one_of(CHANNELS.into_iter().chain(["all"]))),
                Parameter::optional("span", one_of(["since", "until"])),
            ],
            Self::FindCustomerOrders if contact(&said.now().text).is_none() => {
                vec![Parameter::required("customer", json!({"type": "string", "maxLength": 60}))]
            }
            Self::FindCustomerOrders | Self::ExceptionsSummary | Self::VendorContractPrice | Self::RunSql => Vec::new(),
        }
    }

    /// The arguments for [`crate::assistant::tools::Tool::call`].
    pub(super) fn checked(self, call: &Call, said: &Said) -> Result<Value, CallError> {
        let not_hers =
            |name: &str| CallError::Bad(format!("{name} {} is not in the owner's message; copy hers", call.args[name]));
        Ok(match self {
            Self::OrderStatus => {
                let order = orders(said).into_iter().find(|order| call.text("order").trim_start_matches('#') == order);
                json!({"order": order.ok_or_else(|| not_hers("order"))?})
            }
            Self::ListExceptions => json!({"kind": call.args["kind"]}),
            Self::RevenueSummary => {
                let ([from, to], span) = (When::of(call, said)?.span(said.today), call.text("span"));
                let (from, to) = (from.filter(|_| span != "until"), to.filter(|_| span != "since"));
                json!({"from": from, "to": to, "channel": call.args["channel"]})
            }
            Self::VendorContractPrice => {
                let month = named_periods(said.now(), Period::of(said.today)).pop();
                let day = named_day(said.now(), said.today).or(month.map(|it| it.last_day().min(said.today)));
                json!({"product": said.request(), "as_of": day})
            }
            Self::FindCustomerOrders => {
                let name = call.text("customer");
                let named = Some(name.as_str()).filter(|name| said.has_all_words_of(name));
                json!({"customer": contact(&said.now().text).or(named).ok_or_else(|| not_hers("customer"))?})
            }
            Self::ExceptionsSummary | Self::RunSql => json!({}),
        })
    }
}
