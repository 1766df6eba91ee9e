//! The `cmd:` target: any other agent, as a program that speaks JSON Lines.

use async_trait::async_trait;
use munshi_agent::internal::without_thinking;
use munshi_agent::model::Model;
use munshi_agent::{Step, StepKind};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::engine::adapter::{Adapter, Description, TrialSetup};
use crate::engine::program::Program;
use crate::engine::scorer::Reads;
use crate::engine::target::Target;
use crate::engine::text::plain_text;
use crate::engine::trial::{Fault, Trial};

pub(super) struct CommandAdapter {
    pub(super) program: Program,
}

#[derive(Deserialize)]
struct Reply {
    answer: Value,
    trace: Option<Vec<Value>>,
}

#[async_trait]
impl Adapter for CommandAdapter {
    fn describe(&self) -> Description {
        Description::of(Target::Command(self.program.clone()))
    }

    /// The request holds neither `expect` nor the split, so an agent cannot score well by reading them.
    async fn run(&self, setup: &TrialSetup<'_>) -> Result<Trial, Fault> {
        // The program's own model calls cannot be seen, so each request to it counts as one.
        setup.count_call()?;
        let (case, model) = (setup.case, setup.model.as_ref().map(Model::identity));
        let request = json!({
            "id": case.id, "task": case.task, "input": case.input, "prompt": setup.prompt.text(), "repeat": setup.repeat,
            "as_of": case.as_of, "files": case.files,
            "model": model.map(|model| &model.name), "url": model.map(|model| &model.url),
        });
        let Reply { answer, trace } = self.program.ask(&request, setup.deadline).await.map_err(Fault::Setup)?;
        // Thinking in front of an object's text would keep it from being parsed below.
        let answer = answer.as_str().map(|text| without_thinking(text).into()).unwrap_or(answer);
        // A trace that cannot be read would look like one in which no tool was called.
        let is_legible = |entry: &Value| entry.is_string() || entry["tool"].is_string() || entry["text"].is_string();
        if setup.scorer.reads() == Reads::Trace && !trace.as_ref().is_some_and(|trace| trace.iter().all(is_legible)) {
            let problem =
                r#"the scorer `tools` needs a "trace" in the reply, like [{"tool": "search"}], or [] for none"#;
            return Err(Fault::Setup(problem.into()));
        }
        let mut steps: Vec<Step> = trace.iter().flatten().map(step).collect();
        steps.push(Step::new(StepKind::Model, plain_text(&answer)));
        // An agent may pass on its model's text unparsed. Where an object is expected, it means the object in that text.
        let parsed =
            answer.as_str().filter(|_| case.expect.is_object()).and_then(|text| serde_json::from_str(text).ok());
        Ok(setup.score(parsed.unwrap_or(answer), steps).await)
    }

    fn start_failure(&self) -> Option<String> {
        self.program.cannot_start().cloned()
    }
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
