//! What the agent can do. To add a tool, write its file and list it in [`TOOLS`]; tell the model
//! when to use it in SOUL.md.

mod classify_hsn;
mod compute_tax;
mod convert_currency;
mod decline;
mod month;

use std::future::Future;
use std::pin::Pin;

use rust_decimal::Decimal;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::agent::Work;
use crate::conversation::Heard;
use crate::model::one_of;
use crate::{Ending, Failure};

pub(crate) const TOOLS: [&dyn Tool; 7] = [
    &compute_tax::ComputeTax,
    &classify_hsn::ClassifyHsn,
    &convert_currency::ConvertCurrency,
    &month::Month::Reconcile,
    &month::Month::ReadStatement,
    &month::Month::ReadInvoices,
    &decline::Decline,
];

pub(crate) type Running<'a> = Pin<Box<dyn Future<Output = Result<Finding, CallError>> + Send + 'a>>;

pub(crate) trait Tool: Sync {
    fn name(&self) -> &'static str;

    /// How "I can …" goes on, for an owner who asked for something else.
    fn offer(&self) -> Option<&'static str>;

    /// What the owner's words alone say about this tool.
    fn bearing(&self, heard: &Heard) -> Bearing;

    /// The arguments' schemas. Figures and places are offered as a choice among those that the
    /// message holds, which makes most inventions impossible to write.
    fn parameters(&self, heard: &Heard) -> Vec<(&'static str, Value)>;

    /// The arguments, if the message is so plainly for this tool that no model is needed.
    fn by_rule(&self, heard: &Heard) -> Option<Value>;

    fn run<'a>(&'a self, args: Value, heard: &'a Heard, work: &'a mut Work<'_>) -> Running<'a>;
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Bearing {
    /// Its result would look like an answer and not be one, so it is not offered.
    RuledOut,
    /// Offered as the first step.
    Possible,
    /// Offered after another tool's result as well.
    Mentioned,
}

impl Bearing {
    fn mentioned_if(is_mentioned: bool) -> Self {
        if is_mentioned { Self::Mentioned } else { Self::Possible }
    }
}

pub(crate) enum CallError {
    /// Goes back to the model, to be put right.
    Bad(String),
    Failed(Failure),
}

impl<E: Into<Failure>> From<E> for CallError {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// A tool's result.
pub(crate) struct Finding {
    pub(crate) ending: Ending,
    /// Short, since the model reads it.
    pub(crate) text: String,
    /// For the owner alone, so that no phrasing can drop them.
    pub(crate) caveats: Vec<String>,
    pub(crate) args: Value,
    pub(crate) asks: Option<String>,
    /// An answer must give at least one of these.
    pub(crate) key_figures: Vec<Decimal>,
}

impl Finding {
    fn result(text: String, args: Value, key_figures: Vec<Decimal>) -> Self {
        Self { ending: Ending::Answered, text, caveats: Vec::new(), args, asks: None, key_figures }
    }

    fn question(fact: &str, text: impl Into<String>) -> Self {
        Self { ending: Ending::Asked, asks: Some(fact.into()), ..Self::refusal(text) }
    }

    fn refusal(text: impl Into<String>) -> Self {
        Self { ending: Ending::Declined, ..Self::result(text.into(), json!({}), Vec::new()) }
    }

    pub(crate) fn in_full(&self) -> String {
        self.caveats.iter().fold(self.text.clone(), |text, caveat| format!("{text} {caveat}").replace("\n ", "\n"))
    }
}

/// The call that the rules are sure of: exactly one tool must claim the message.
pub(crate) fn by_rule(heard: &Heard) -> Option<(&'static dyn Tool, Value)> {
    let mut claims = TOOLS.into_iter().filter_map(|tool| Some((tool, tool.by_rule(heard)?)));
    claims.next().filter(|_| claims.next().is_none())
}

/// One sentence on all that the agent can do.
pub(crate) fn offer() -> String {
    let mut offers: Vec<&str> = TOOLS.iter().filter_map(|tool| tool.offer()).collect();
    let last = offers.pop().unwrap_or_default();
    format!("I can {} and {last}.", offers.join(", "))
}

fn decode<T: DeserializeOwned>(args: Value) -> Result<T, CallError> {
    serde_json::from_value(args).map_err(|error| CallError::Bad(error.to_string()))
}

/// The schema of a figure: one of `stated`, or empty when the owner gave none.
fn figure_among(stated: &[Decimal]) -> Value {
    if stated.is_empty() { one_of([""]) } else { one_of(stated) }
}

/// Reads a figure that must be one of `stated`. Empty means that the owner gave none.
fn traced(argument: &str, text: &str, stated: &[Decimal]) -> Result<Option<Decimal>, CallError> {
    match crate::money::parse_decimal(text.trim().trim_end_matches('%')) {
        _ if text.trim().is_empty() => Ok(None),
        Some(value) if stated.contains(&value) => Ok(Some(value.normalize())),
        _ => Err(CallError::Bad(format!("{argument} {text:?} is not in the owner's message; copy hers, or give \"\""))),
    }
}

/// The one figure, or `""` for none. `None` when there are several to choose from.
fn only(figures: &[Decimal]) -> Option<String> {
    match figures {
        [] => Some(String::new()),
        [figure] => Some(figure.to_string()),
        _ => None,
    }
}
