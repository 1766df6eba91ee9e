//! The model's two steps: it chooses a tool from all of them, and then gives that tool's arguments.
//!
//! Both steps send the same messages under different schemas, so a server reads the long prompt only once.

use serde_json::{Map, Value, json};

use crate::assistant::job::Job;
use crate::assistant::said::Said;
use crate::assistant::tools::{self, Call, CallError, Effect, Parameter, Reader, TOOLS, Tool, ToolOutput};
use crate::llm::failure::Failure;
use crate::llm::model::{Message, Model, Odds, object_schema, one_of};
use crate::llm::soul::Role;
use crate::llm::trace::StepKind;

const MAX_REPAIRS: usize = 2;
const MAX_TOKENS: u32 = 160;
/// The key under which the model names the tool for a second request in the same message.
const SECOND_TOOL: &str = "then";
/// A tool is run only if the model finds it twice as likely as all else together. A schema makes the model name a tool
/// even when none fits, and its probability is what shows that.
const LEAST_PROBABILITY: f64 = 2.0 / 3.0;

/// One message, while the model works out what it asks for.
pub(super) struct Understanding<'a> {
    model: &'a Model,
    turns: Vec<Message>,
    repairs: usize,
    /// The odds of the reply that chose the tool, until that choice has been weighed.
    odds_of_choice: Option<Odds>,
    /// The tool that the model has named for a second request.
    pub(super) second_tool: Option<&'static dyn Tool>,
}

impl<'a> Understanding<'a> {
    pub(super) fn new(model: &'a Model, conversation: String) -> Self {
        Self { model, turns: vec![Message::User(conversation)], repairs: 0, odds_of_choice: None, second_tool: None }
    }

    pub(super) async fn choose(&mut self, job: &mut Job<'_>) -> Result<&'static dyn Tool, Failure> {
        let schema = schema_of(vec![Parameter::required("tool", one_of(TOOLS.iter().map(|tool| tool.name())))]);
        loop {
            let reply: Map<String, Value>;
            (reply, self.odds_of_choice) =
                job.consult_with_odds(self.model, Role::ToolChoice, &self.turns, schema.clone(), MAX_TOKENS).await?;
            match reply.get("tool").and_then(Value::as_str).and_then(tools::named) {
                Some(tool) => return Ok(tool),
                None => self.send_back(reply, "that is not one of the tools".into(), job)?,
            }
        }
    }

    /// Has the model give the arguments of `tool`, and runs it. If the model was unsure of the tool, the message is
    /// declined instead.
    pub(super) async fn run(
        &mut self,
        tool: &'static dyn Tool,
        said: &Said,
        job: &mut Job<'_>,
    ) -> Result<(Call, ToolOutput), Failure> {
        let parameters = tool.parameters(said);
        // This step is also where a second request is named, so a first tool takes it even if it has no arguments.
        let may_name_a_second = tool.effect() == Effect::Answers && self.second_tool.is_none();
        let asks_the_model = !parameters.is_empty() || may_name_a_second;
        let chosen = Parameter::required("tool", one_of([tool.name()]));
        let schema = schema_of([chosen].into_iter().chain(parameters).chain([second_tool_parameter()]).collect());
        loop {
            let reply: Map<String, Value> = match asks_the_model {
                true => job.consult(self.model, Role::Arguments, &self.turns, schema.clone(), MAX_TOKENS).await?,
                false => Map::new(),
            };
            self.second_tool = reply.get(SECOND_TOOL).and_then(Value::as_str).and_then(tools::named);
            if let Some(probability) = self.probability_of(tool).filter(|it| *it < LEAST_PROBABILITY) {
                let percent = (probability * 100.0).floor();
                job.note(
                    StepKind::Guard,
                    format!("it was only {percent}% sure of {}, so nothing was run", tool.name()),
                );
                self.second_tool = None;
                return Ok(tools::declined_in_doubt(tool, job.language));
            }
            let mut args = reply.clone();
            args.retain(|key, _| key != "tool" && key != SECOND_TOOL);
            let call = Call::new(tool, args.into(), Reader::Model);
            match tool.run(&call, said, job).await {
                Ok(output) => return Ok((call, output)),
                Err(CallError::Failed(failure)) => return Err(failure),
                Err(CallError::Bad(problem)) => self.send_back(reply, problem, job)?,
            }
        }
    }

    /// How sure the model was of choosing `tool`. `None` if the server does not say, or if the tool does no work and
    /// so risks nothing.
    fn probability_of(&mut self, tool: &dyn Tool) -> Option<f64> {
        let odds = self.odds_of_choice.take().filter(|_| tool.effect() == Effect::Answers)?;
        // With two requests in the message, either tool was a right one to begin with.
        let other = self.second_tool.filter(|second| second.name() != tool.name());
        let of_other = other.and_then(|other| odds.of(other.name(), tool.name()));
        Some(odds.of_word(tool.name())? + of_other.unwrap_or_default())
    }

    pub(super) fn turn_to_second_request(&mut self, first: &Call, result: &str) {
        let request = format!("Result: {result}\nNow her second request.");
        self.turns.truncate(1);
        self.turns.extend([Message::Assistant(Value::from(first.as_reply()).to_string()), Message::User(request)]);
    }

    fn send_back(&mut self, reply: Map<String, Value>, problem: String, job: &mut Job<'_>) -> Result<(), Failure> {
        if self.repairs == MAX_REPAIRS {
            return Err(Failure::BadCalls(problem));
        }
        self.repairs += 1;
        job.note(StepKind::Repair, &problem);
        let error = format!("Error: {problem}");
        self.turns.extend([Message::Assistant(Value::from(reply).to_string()), Message::User(error)]);
        Ok(())
    }
}

/// It comes last and has a way out, because a model that wants to write any other key is forced to write this one.
fn second_tool_parameter() -> Parameter {
    let working = TOOLS.iter().filter(|tool| tool.effect() == Effect::Answers).map(|tool| tool.name());
    Parameter::optional(SECOND_TOOL, one_of(["none"].into_iter().chain(working)))
}

fn schema_of(parameters: Vec<Parameter>) -> Value {
    let required = json!(Vec::from_iter(parameters.iter().filter(|it| it.is_required).map(|it| it.name)));
    let mut schema = object_schema(parameters.into_iter().map(|it| (it.name, it.schema)));
    schema["required"] = required;
    schema
}
