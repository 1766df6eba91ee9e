//! The `cmd:` target: any other agent, as a program that speaks JSON Lines.

use munshi_agent::model::Model;
use munshi_agent::{Step, StepKind};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Fault, Trial};
use crate::case::plain_text;
use crate::scorer::Reads;
use crate::{Case, Eval, Program, Variant};

#[derive(Deserialize)]
struct Reply {
    answer: Value,
    trace: Option<Vec<Value>>,
}

/// The request holds neither `expect` nor the split, so an agent cannot score well by reading them.
pub(super) async fn run(eval: &Eval, program: &Program, variant: &Variant, case: &Case, repeat: u32) -> Trial {
    if let Err(spent) = eval.meter.spend() {
        return Trial::unanswered(Fault::Server(spent), Vec::new());
    }
    let model = eval.model.as_ref().map(Model::identity);
    let request = json!({
        "id": case.id, "task": case.task, "input": case.input, "prompt": variant.soul.text(), "repeat": repeat,
        "as_of": case.as_of, "files": case.files,
        "model": model.map(|model| &model.name), "url": model.map(|model| &model.url),
    });
    let Reply { answer, trace } = match program.ask(&request, eval.deadline).await {
        Ok(reply) => reply,
        Err(problem) => return Trial::unanswered(Fault::Setup(problem), Vec::new()),
    };
    // A trace that cannot be read would look like one in which no tool was called.
    let is_legible = |entry: &Value| entry.is_string() || entry["tool"].is_string() || entry["text"].is_string();
    if eval.scorer_for(case).reads() == Reads::Trace
        && !trace.as_ref().is_some_and(|trace| trace.iter().all(is_legible))
    {
        let problem = r#"the scorer `tools` needs a "trace" in the reply, like [{"tool": "search"}], or [] for none"#;
        return Trial::unanswered(Fault::Setup(problem.into()), Vec::new());
    }
    let mut steps: Vec<Step> = trace.iter().flatten().map(step).collect();
    steps.push(Step::new(StepKind::Model, plain_text(&answer)));
    // An agent that passes on its model's text unread means the object in it.
    let parsed = answer.as_str().filter(|_| case.expect.is_object()).and_then(|text| serde_json::from_str(text).ok());
    Trial::scored(eval, case, parsed.unwrap_or(answer), steps).await
}

fn step(entry: &Value) -> Step {
    let field = |name: &str| entry[name].as_str().map(str::to_owned);
    let text = match (field("tool"), field("text")) {
        (Some(tool), Some(text)) => format!("{tool}: {text}"),
        (_, text) => text.unwrap_or_else(|| plain_text(entry)),
    };
    let mut step = Step::new(StepKind::Reported, text);
    (step.tool, step.section) = (field("tool"), field("section"));
    step
}
