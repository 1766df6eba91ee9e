//! Turns what another program or a model says that it did into the steps of a trace.

use munshi_agent::model::ToolCall;
use munshi_agent::{Step, StepKind};
use serde_json::Value;

use crate::engine::adapter::TrialSetup;
use crate::engine::scorer::Reads;
use crate::engine::text::plain_text;
use crate::engine::trial::Fault;

pub(super) fn step_of_call(call: &ToolCall) -> Step {
    let mut step = Step::new(StepKind::Reported, format!("{}({})", call.name, call.arguments));
    (step.tool, step.arguments) = (Some(call.name.clone()), Some(call.arguments.clone()));
    step
}

/// A trace that cannot be read would look like one in which no tool was called, so it is an error for a case that checks that.
pub(super) fn steps_of(trace: Option<&Vec<Value>>, setup: &TrialSetup<'_>) -> Result<Vec<Step>, Fault> {
    let is_legible = |entry: &Value| entry.is_string() || entry["text"].is_string() || call_in(entry).is_some();
    let is_needed = setup.scorer.reads() == Reads::Trace || setup.case.checks_the_trace();
    if is_needed && !trace.is_some_and(|trace| trace.iter().all(is_legible)) {
        let problem = r#"the scorer `tools` needs a "trace" in the reply, like [{"tool": "search"}], or [] for none"#;
        return Err(Fault::Setup(problem.into()));
    }
    Ok(trace.into_iter().flatten().map(step).collect())
}

/// A `name` alone could be any step's, so it names a tool only beside `arguments`.
fn call_in(entry: &Value) -> Option<ToolCall> {
    ToolCall::from_json(entry).filter(|_| ["tool", "function", "arguments"].iter().any(|key| entry.get(key).is_some()))
}

fn step(entry: &Value) -> Step {
    let (call, field) = (call_in(entry), |name: &str| entry[name].as_str().map(str::to_owned));
    let text = match (&call, field("text")) {
        (Some(call), Some(text)) => format!("{}: {text}", call.name),
        (_, text) => text.unwrap_or_else(|| plain_text(entry)),
    };
    let mut step = Step::new(StepKind::Reported, text);
    step.arguments = call.as_ref().map(|call| call.arguments.clone()).filter(|arguments| !arguments.is_null());
    (step.tool, step.section) = (call.map(|call| call.name), field("section"));
    step
}
