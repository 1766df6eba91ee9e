//! What the agent can do. To add a tool, write its file and list it in [`TOOLS`]; tell the model
//! when to use it in SOUL.md.

mod arguments;
mod classify_hsn;
mod consignment;
mod convert_currency;
mod gst_rate;
mod landed_cost;
mod month;
mod month_end;
mod no_work;
mod output;
mod sales;
mod search_documents;
mod tax;
mod when;

use std::future::Future;
use std::pin::Pin;

use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub(crate) use arguments::{Call, Parameter, Reader};
use arguments::{figure_schema, grounded_figure, only, unused_figures};
pub use no_work::MISUNDERSTOOD;
pub(crate) use no_work::declined_in_doubt;
pub(crate) use output::ToolOutput;

use crate::assistant::context::Context;
use crate::assistant::job::Job;
use crate::assistant::language::Language;
use crate::assistant::said::Said;
use crate::llm::failure::Failure;
use crate::support::words::plain_text;

pub(crate) const DECLINE: &dyn Tool = &no_work::NoWork::Decline;

pub(crate) const TOOLS: &[&dyn Tool] = &[
    &tax::ComputeTax,
    &classify_hsn::ClassifyHsn,
    &convert_currency::ConvertCurrency,
    &landed_cost::LandedCost,
    &gst_rate::GstRate,
    &month::Month::Reconcile,
    &month::Month::ReadStatement,
    &month::Month::ReadInvoices,
    &month::Month::RequestApproval,
    &sales::Sales::OrderStatus,
    &sales::Sales::ListExceptions,
    &sales::Sales::ExceptionsSummary,
    &sales::Sales::RevenueSummary,
    &sales::Sales::VendorContractPrice,
    &sales::Sales::FindCustomerOrders,
    &sales::Sales::RunSql,
    &month_end::MonthEnd,
    &search_documents::SearchDocuments,
    DECLINE,
    &no_work::NoWork::NeverMind,
    &no_work::NoWork::Misunderstood,
];

pub(crate) type ToolFuture<'a> = Pin<Box<dyn Future<Output = Result<ToolOutput, CallError>> + Send + 'a>>;

pub(crate) trait Tool: Sync {
    fn name(&self) -> &'static str;

    /// What the tool does, worded to complete the sentence "I can …".
    fn purpose(&self) -> &'static str;

    /// Whether the tool is listed when the owner is told what the agent can do.
    fn is_advertised(&self) -> bool {
        true
    }

    fn effect(&self) -> Effect {
        Effect::Answers
    }

    /// What the model must give. Figures, places and months are offered as a choice among those that she has stated,
    /// which makes most inventions impossible to write.
    fn parameters(&self, said: &Said) -> Vec<Parameter>;

    /// The arguments, if rules understand every word of her message as a request for this tool.
    fn by_rule(&self, said: &Said) -> Option<Value>;

    /// The arguments that change, if rules understand every word of her message as a change to the `last` call.
    fn amend(&self, _last: &Call, _said: &Said, _context: &Context) -> Option<Value> {
        None
    }

    /// Checks the call's arguments against her words, and does the work.
    fn run<'a>(&'a self, call: &'a Call, said: &'a Said, job: &'a mut Job<'_>) -> ToolFuture<'a>;

    /// How another program calls it. `None` if only a conversation may.
    fn signature(&self) -> Option<Signature>;

    /// Does the same work for another program, whose arguments are as [`Tool::signature`] says.
    fn call<'a>(&'a self, args: Value, job: &'a mut Job<'_>) -> ToolFuture<'a>;
}

pub struct Signature {
    pub description: &'static str,
    /// The JSON Schema of its arguments.
    pub schema: serde_json::Map<String, Value>,
}

impl Signature {
    fn of<T: JsonSchema>(description: &'static str) -> Option<Self> {
        let mut schema = schemars::schema_for!(T).as_object()?.clone();
        schema.retain(|key, _| !matches!(key.as_str(), "title" | "description"));
        Some(Self { description, schema })
    }
}

/// A figure from another program, as a JSON string or number.
#[derive(Clone, Copy, Default, JsonSchema)]
#[schemars(inline, with = "String")]
struct Figure(Decimal);

impl<'de> Deserialize<'de> for Figure {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let text = plain_text(&value);
        let figure = crate::domain::money::parse_decimal(text.trim().trim_end_matches('%'))
            .map(|figure| Self(figure.normalize()));
        figure.ok_or_else(|| serde::de::Error::custom(format!("{value} is not a figure; write it like \"47500.50\"")))
    }
}

/// What using a tool does to the conversation.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Answers,
    Nothing,
    /// All that was said is forgotten.
    EndsTheMatter,
}

pub(crate) enum CallError {
    /// The arguments were wrong. The message goes back to the model so that it can correct them.
    Bad(String),
    Failed(Failure),
}

impl<E: Into<Failure>> From<E> for CallError {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub(crate) fn named(name: &str) -> Option<&'static dyn Tool> {
    TOOLS.iter().copied().find(|tool| tool.name() == name)
}

/// The call that the rules are sure of. This only saves asking the model, which is offered every tool otherwise.
pub(crate) fn word_for_word(said: &Said, last: Option<&Call>, context: &Context) -> Option<Call> {
    let amended = || last.and_then(|last| Some(last.with(last.tool.amend(last, said, context)?)));
    let alone = || {
        let mut claims = TOOLS.iter().filter_map(|tool| Some(Call::new(*tool, tool.by_rule(said)?, Reader::Rules)));
        claims.next().filter(|_| claims.next().is_none())
    };
    // "Germany, 60000" is a conversion by itself, and something else as the reply to a question.
    if said.was_asked { amended().or_else(alone) } else { alone().or_else(amended) }
}

/// One sentence on all that the agent can do.
pub(crate) fn offer(language: Language) -> String {
    let mut offers: Vec<&str> = TOOLS.iter().filter(|tool| tool.is_advertised()).map(|tool| tool.purpose()).collect();
    let last = offers.pop().unwrap_or_default();
    let translation = language.translation([
        "Main GST, HSN code, GST rate, currency, landed cost, ITC, orders aur bikri ka hisaab bata sakta hoon.",
        "मैं GST, HSN कोड, GST की दर, मुद्रा, कुल लागत, ITC, ऑर्डर और बिक्री का हिसाब बता सकता हूँ।",
    ]);
    translation.map_or_else(|| format!("I can {} and {last}.", offers.join(", ")), str::to_owned)
}

/// Each thing that a message can be meant for: a tool's name, with what it does.
pub fn purposes() -> impl Iterator<Item = (&'static str, &'static str)> {
    TOOLS.iter().map(|tool| (tool.name(), tool.purpose())).filter(|(name, _)| *name != MISUNDERSTOOD)
}

/// The tools that another program may call, by name. None can approve anything.
pub fn signatures() -> impl Iterator<Item = (&'static str, Signature)> {
    TOOLS.iter().copied().filter_map(|tool| Some((tool.name(), tool.signature()?)))
}

fn decode<T: DeserializeOwned>(args: Value) -> Result<T, CallError> {
    serde_json::from_value(args).map_err(|error| CallError::Bad(error.to_string()))
}
