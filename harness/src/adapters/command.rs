//! The `cmd:` target: any other agent, as a program that speaks JSON Lines.

use async_trait::async_trait;
use munshi_agent::internal::{Usage, without_thinking};
use munshi_agent::model::{Message, Model};
use munshi_agent::{Step, StepKind};
use serde::Deserialize;
use serde_json::{Value, json};

use super::trace::steps_of;
use crate::engine::adapter::{Adapter, Description, TrialSetup};
use crate::engine::program::Program;
use crate::engine::target::Target;
use crate::engine::text::plain_text;
use crate::engine::trial::{Fault, Trial};
use crate::engine::turns::as_json;

pub(super) struct CommandAdapter {
    pub(super) program: Program,
}

#[derive(Deserialize)]
struct Reply {
    answer: Value,
    trace: Option<Vec<Value>>,
    #[serde(default)]
    usage: Value,
}

#[async_trait]
impl Adapter for CommandAdapter {
    fn describe(&self) -> Description {
        Description::of(Target::Command(self.program.clone()))
    }

    /// The request holds neither `expect` nor the split, so an agent cannot score well by reading them.
    async fn run(&self, setup: &TrialSetup<'_>) -> Result<Trial, Fault> {
        let (case, mut history, mut steps) = (setup.case, Vec::new(), Vec::new());
        for message in &case.earlier {
            let Reply { answer, .. } = self.ask(setup, &message.as_str().into(), &history).await?;
            steps.extend([Step::new(StepKind::Request, message), Step::new(StepKind::Model, plain_text(&answer))]);
            history.extend([Message::User(message.clone()), Message::Assistant(plain_text(&answer))]);
        }
        let Reply { answer, trace, .. } = self.ask(setup, &case.input, &history).await?;
        steps.extend(steps_of(trace.as_ref(), setup)?);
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

impl CommandAdapter {
    async fn ask(&self, setup: &TrialSetup<'_>, input: &Value, history: &[Message]) -> Result<Reply, Fault> {
        // The program's own model calls cannot be seen, so each request to it counts as one.
        setup.count_call()?;
        let (case, model) = (setup.case, setup.model.as_ref().map(Model::identity));
        let mut request = json!({
            "id": case.id, "task": case.task, "input": input, "prompt": setup.prompt.text(), "repeat": setup.repeat,
            "as_of": case.as_of, "files": case.files,
            "model": model.map(|model| &model.name), "url": model.map(|model| &model.url),
        });
        // With several jobs, the turns of one case may reach different processes, so each request is complete.
        if !case.earlier.is_empty() {
            request["history"] = as_json(history);
        }
        if !case.vars.is_empty() {
            request["vars"] = case.vars.clone().into();
        }
        if !setup.examples.is_empty() {
            request["examples"] = json!(setup.examples);
        }
        let reply: Reply = self.program.ask(&request, setup.deadline).await.map_err(Fault::Setup)?;
        setup.report_usage(Usage::from_json(&reply.usage));
        // Thinking in front of an object's text would keep it from being parsed.
        Ok(Reply {
            answer: reply.answer.as_str().map(|text| without_thinking(text).into()).unwrap_or(reply.answer),
            ..reply
        })
    }
}
