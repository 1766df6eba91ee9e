//! The model's two steps: it chooses a tool from all of them, and then gives that tool's arguments.
//!
//! Both steps send the same messages under different schemas, so a server reads the long prompt only once.

use serde_json::{Map, Value, json};

use crate::assistant::job::Job;
use crate::assistant::said::Said;
use crate::assistant::tools::{self, Call, CallError, Effect, Parameter, Reader, TOOLS, Tool, ToolOutput};
use crate::llm::failure::Failure;
use crate::llm::model::{Message, Model, object_schema, one_of};
use crate::llm::soul::Role;
use crate::llm::trace::StepKind;

const MAX_REPAIRS: usize = 2;
const MAX_TOKENS: u32 = 160;
/// The key under which the model names the tool for a second request in the same message.
const SECOND_TOOL: &str = "then";

/// One message, while the model works out what it asks for.
pub(super) struct Understanding<'a> {
    model: &'a Model,
    turns: Vec<Message>,
    repairs: usize,
    /// The tool that the model has named for a second request.
    pub(super) second_tool: Option<&'static dyn Tool>,
}

impl<'a> Understanding<'a> {
    pub(super) fn new(model: &'a Model, conversation: String) -> Self {
        Self { model, turns: vec![Message::User(conversation)], repairs: 0, second_tool: None }
    }

    pub(super) async fn choose(&mut self, job: &mut Job<'_>) -> Result<&'static dyn Tool, Failure> {
        let schema = schema_of(vec![Parameter::required("tool", one_of(TOOLS.iter().map(|tool| tool.name())))]);
        loop {
            let reply: Map<String, Value> =
                job.consult(self.model, Role::ToolChoice, &self.turns, schema.clone(), MAX_TOKENS).await?;
            match reply.get("tool").and_then(Value::as_str).and_then(tools::named) {
                Some(tool) => return Ok(tool),
                None => self.send_back(reply, "that is not one of the tools".into(), job)?,
            }
        }
    }

    /// Has the model give the arguments of `tool`, and runs it.
    pub(super) async fn run(
        &mut self,
        tool: &'static dyn Tool,
        said: &Said,
        job: &mut Job<'_>,
    ) -> Result<(Call, ToolOutput), Failure> {
        let parameters = tool.parameters(said);
        let has_arguments = !parameters.is_empty();
        let chosen = Parameter::required("tool", one_of([tool.name()]));
        let schema = schema_of([chosen].into_iter().chain(parameters).chain([second_tool_parameter()]).collect());
        loop {
            let reply: Map<String, Value> = match has_arguments {
                true => job.consult(self.model, Role::Arguments, &self.turns, schema.clone(), MAX_TOKENS).await?,
                false => Map::new(),
            };
            self.second_tool = reply.get(SECOND_TOOL).and_then(Value::as_str).and_then(tools::named);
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
