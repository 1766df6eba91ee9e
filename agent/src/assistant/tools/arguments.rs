//! A call of a tool, and the checks that tie its figures to the owner's words.

use rust_decimal::Decimal;
use serde_json::{Map, Value};

use super::{CallError, Tool};
use crate::assistant::language::Language;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::said::Said;
use crate::domain::money::parse_decimal;
use crate::llm::model::one_of;
use crate::support::words::plain_text;

/// Who worked out what her words mean.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reader {
    Rules,
    /// It may be wrong, so where another reading gives different money she is shown both.
    Model,
}

#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) tool: &'static dyn Tool,
    pub(crate) args: Value,
    pub(crate) read_by: Reader,
    /// True if it is an earlier call with a detail changed.
    pub(crate) is_amended: bool,
    /// The fact that the tool then asked her for.
    pub(crate) asks: Option<MissingFact>,
}

impl Call {
    pub(crate) fn new(tool: &'static dyn Tool, args: Value, read_by: Reader) -> Self {
        Self { tool, args, read_by, is_amended: false, asks: None }
    }

    /// The same call with some arguments changed. The rest are no surer than they were, so it keeps its reader.
    pub(super) fn with(&self, changes: Value) -> Self {
        let mut args = self.args.clone();
        changes.as_object().into_iter().flatten().for_each(|(name, value)| args[name] = value.clone());
        Self { args, is_amended: true, asks: None, ..self.clone() }
    }

    /// The call as the model would have written it.
    pub(crate) fn as_reply(&self) -> Map<String, Value> {
        let given = self.args.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        let given = given.map(|(name, value)| (name.clone(), value.clone()));
        [("tool".to_owned(), self.tool.name().into())].into_iter().chain(given).collect()
    }

    /// An argument as text, which is empty if it was not given.
    pub(super) fn text(&self, name: &str) -> String {
        Some(&self.args[name]).filter(|value| !value.is_null()).map(plain_text).unwrap_or_default()
    }
}

/// One argument that the model is asked for.
pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) schema: Value,
    pub(crate) is_required: bool,
    /// The values of which examples may give a hint. A figure or a name has none, since only her words can tell it.
    pub(crate) hinted: Vec<Value>,
}

impl Parameter {
    pub(crate) fn required(name: &'static str, schema: Value) -> Self {
        Self { name, schema, is_required: true, hinted: Vec::new() }
    }

    /// A small model that must write a field makes up a value for it, and each field costs a second.
    pub(crate) fn optional(name: &'static str, schema: Value) -> Self {
        Self { name, schema, is_required: false, hinted: Vec::new() }
    }

    /// If it is optional, any value but these is taken to mean the same as leaving it out.
    pub(crate) fn with_hints_of(self, values: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self { hinted: values.into_iter().map(Into::into).collect(), ..self }
    }
}

/// The schema of a figure: one of `stated`, or empty when she gave none that fits.
pub(super) fn figure_schema(stated: &[Decimal]) -> Value {
    one_of(stated.iter().map(Decimal::to_string).chain([String::new()]))
}

/// Reads a figure that must be one of `stated`, if it is given at all.
pub(super) fn grounded_figure(call: &Call, name: &str, stated: &[Decimal]) -> Result<Option<Decimal>, CallError> {
    let text = call.text(name);
    match parse_decimal(text.trim().trim_end_matches('%')) {
        _ if text.trim().is_empty() => Ok(None),
        Some(value) if stated.contains(&value) => Ok(Some(value.normalize())),
        _ => Err(CallError::Bad(format!("{name} {text:?} is not in the owner's message; copy hers, or give \"\""))),
    }
}

/// Names the figures in her message that the model passed over, since one of them may have been meant to count.
pub(super) fn unused_figures(call: &Call, said: &Said, used: &[Option<Decimal>], language: Language) -> Option<String> {
    let figures = &said.now().figures;
    let unused = |stated: Vec<Decimal>, sign: &'static str| {
        stated.into_iter().filter(|figure| !used.contains(&Some(*figure))).map(move |figure| format!("{figure}{sign}"))
    };
    let unused = unused(figures.amounts(), "").chain(unused(figures.percents(), "%")).collect::<Vec<_>>().join(", ");
    (call.read_by == Reader::Model && !unused.is_empty()).then(|| {
        language.pick([
            format!("Not used in this: {unused}."),
            format!("Isme nahi gina: {unused}."),
            format!("इसमें नहीं गिना: {unused}।"),
        ])
    })
}

/// Returns the only figure as text, or `""` if there is none. Returns `None` if there are several to choose from.
pub(super) fn only(figures: &[Decimal]) -> Option<String> {
    match figures {
        [] => Some(String::new()),
        [figure] => Some(figure.to_string()),
        _ => None,
    }
}
