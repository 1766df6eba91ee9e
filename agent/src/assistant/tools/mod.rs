//! What the agent can do. To add a tool, write its file and list it in [`TOOLS`]; tell the model
//! when to use it in SOUL.md.

mod classify_hsn;
mod compute_tax;
mod consignment;
mod convert_currency;
mod decline;
mod gst_rate;
mod landed_cost;
mod month;
mod sales;
mod when;

use std::future::Future;
use std::pin::Pin;

use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

pub(crate) use consignment::{code_named, is_product};
pub(crate) use sales::is_about_sales;

use crate::assistant::answer::Ending;
use crate::assistant::job::Job;
use crate::assistant::message::ParsedMessage;
use crate::assistant::missing_fact::MissingFact;
use crate::llm::failure::Failure;
use crate::llm::model::one_of;
use crate::llm::trace::{Step, StepKind};
use crate::support::words::plain_text;

pub(crate) const TOOLS: &[&dyn Tool] = &[
    &compute_tax::ComputeTax,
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
    &decline::Decline,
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

    /// How relevant the tool is, judged from the owner's words alone.
    fn relevance(&self, parsed: &ParsedMessage) -> Relevance;

    /// The arguments' schemas. Figures and places are offered as a choice among those that the
    /// message holds, which makes most inventions impossible to write.
    fn parameters(&self, parsed: &ParsedMessage) -> Vec<(&'static str, Value)>;

    /// The arguments, if the message is so plainly for this tool that no model is needed.
    fn by_rule(&self, parsed: &ParsedMessage) -> Option<Value>;

    /// Checks the model's arguments against the owner's words, and does the work.
    fn run<'a>(&'a self, args: Value, parsed: &'a ParsedMessage, job: &'a mut Job<'_>) -> ToolFuture<'a>;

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

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Relevance {
    /// Its result would look like an answer and not be one, so it is not offered.
    RuledOut,
    /// Offered as the first step.
    Possible,
    /// Offered after another tool's result as well.
    Mentioned,
    /// Her words name its job outright, so no lesser tool is offered. A small model would take one
    /// that it knows better, and call the result by the name that she used.
    Named,
}

impl Relevance {
    fn mentioned_if(is_mentioned: bool) -> Self {
        if is_mentioned { Self::Mentioned } else { Self::Possible }
    }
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

/// A tool's result.
pub(crate) struct ToolOutput {
    pub(crate) ending: Ending,
    /// The result in words. It is kept short, since the model reads it.
    pub(crate) text: String,
    /// Warnings that go straight to the owner and not through the model, so that its wording cannot drop them.
    pub(crate) caveats: Vec<String>,
    pub(crate) args: Value,
    pub(crate) asks: Option<MissingFact>,
    /// An answer must give at least one of these.
    pub(crate) key_figures: Vec<Decimal>,
    /// True if everything after the first line of `text` is about customers, and must stay out of the audit log.
    is_private: bool,
}

impl ToolOutput {
    fn result(text: String, args: Value, key_figures: Vec<Decimal>) -> Self {
        Self { ending: Ending::Answered, text, caveats: Vec::new(), args, asks: None, key_figures, is_private: false }
    }

    fn question(fact: MissingFact, text: impl Into<String>) -> Self {
        Self { ending: Ending::Asked, asks: Some(fact), ..Self::refusal(text) }
    }

    fn refusal(text: impl Into<String>) -> Self {
        Self { ending: Ending::Declined, ..Self::result(text.into(), json!({}), Vec::new()) }
    }

    /// Whether the owner gets it as it stands, with nothing for the model to add.
    pub(crate) fn is_final(&self) -> bool {
        self.key_figures.is_empty()
    }

    pub(crate) fn step(&self, tool: &dyn Tool) -> Step {
        let step = Step::new(StepKind::Tool, format!("{}: {}", tool.name(), self.in_full()));
        Step { tool: Some(tool.name().into()), is_private: self.is_private, ..step }
    }

    pub(crate) fn in_full(&self) -> String {
        self.caveats
            .iter()
            .fold(self.text.clone(), |text, caveat| format!("{text} {caveat}").replace("\n ", "\n"))
            .trim_end()
            .into()
    }
}

/// The call that the rules are sure of: exactly one tool must claim the message.
pub(crate) fn by_rule(parsed: &ParsedMessage) -> Option<(&'static dyn Tool, Value)> {
    let mut claims = TOOLS.iter().copied().filter_map(|tool| Some((tool, tool.by_rule(parsed)?)));
    claims.next().filter(|_| claims.next().is_none())
}

/// The tools that the model may choose first. It may always decline.
pub(crate) fn first_step_tools(parsed: &ParsedMessage) -> Vec<&'static dyn Tool> {
    let least = if TOOLS.iter().any(|tool| tool.relevance(parsed) == Relevance::Named) {
        Relevance::Named
    } else if parsed.words.is_among(0, "who when why") {
        // No tool answers these unless her words bring it up.
        Relevance::Mentioned
    } else {
        Relevance::Possible
    };
    TOOLS
        .iter()
        .copied()
        .filter(|tool| tool.relevance(parsed) >= least || tool.name() == decline::Decline.name())
        .collect()
}

/// One sentence on all that the agent can do.
pub(crate) fn offer() -> String {
    let mut offers: Vec<&str> = TOOLS.iter().filter(|tool| tool.is_advertised()).map(|tool| tool.purpose()).collect();
    let last = offers.pop().unwrap_or_default();
    format!("I can {} and {last}.", offers.join(", "))
}

/// Each tool's name, with what it does.
pub fn purposes() -> impl Iterator<Item = (&'static str, &'static str)> {
    TOOLS.iter().copied().map(|tool| (tool.name(), tool.purpose()))
}

/// The tools that another program may call, by name. None can approve anything.
pub fn signatures() -> impl Iterator<Item = (&'static str, Signature)> {
    TOOLS.iter().copied().filter_map(|tool| Some((tool.name(), tool.signature()?)))
}

fn decode<T: DeserializeOwned>(args: Value) -> Result<T, CallError> {
    serde_json::from_value(args).map_err(|error| CallError::Bad(error.to_string()))
}

/// The schema of a figure: one of `stated`, or empty when the owner gave none.
fn figure_schema(stated: &[Decimal]) -> Value {
    if stated.is_empty() { one_of([""]) } else { one_of(stated) }
}

/// Reads a figure that must be one of `stated`. Empty means that the owner gave none.
fn grounded_figure(argument: &str, text: &str, stated: &[Decimal]) -> Result<Option<Decimal>, CallError> {
    match crate::domain::money::parse_decimal(text.trim().trim_end_matches('%')) {
        _ if text.trim().is_empty() => Ok(None),
        Some(value) if stated.contains(&value) => Ok(Some(value.normalize())),
        _ => Err(CallError::Bad(format!("{argument} {text:?} is not in the owner's message; copy hers, or give \"\""))),
    }
}

/// Returns the only figure as text, or `""` if there is none. Returns `None` if there are several to choose from.
fn only(figures: &[Decimal]) -> Option<String> {
    match figures {
        [] => Some(String::new()),
        [figure] => Some(figure.to_string()),
        _ => None,
    }
}
