//! The model's two steps: it chooses a tool from all of them, and then gives that tool's arguments.
//!
//! Both steps send the same messages under different schemas, so a server reads the long prompt only once.

use serde_json::{Map, Value, json};

use super::weigh::{Chances, Hints};
use crate::assistant::job::Job;
use crate::assistant::said::Said;
use crate::assistant::tools::{self, Call, CallError, Effect, Parameter, Reader, TOOLS, Tool, ToolOutput};
use crate::llm::examples::Hint;
use crate::llm::failure::Failure;
use crate::llm::model::{Message, Model, Odds, object_schema, one_of};
use crate::llm::soul::Role;
use crate::llm::trace::StepKind;

const MAX_REPAIRS: usize = 2;
const MAX_TOKENS: u32 = 160;
/// The key under which the model names the tool for a second request in the same message.
const SECOND_TOOL: &str = "then";
/// A tool is run only if it is twice as likely to be right as all else together. A schema makes the model name a tool
/// even when none fits, and its probability is what shows that.
const LEAST_PROBABILITY: f64 = 2.0 / 3.0;
/// A small model often names a second request where there is none. Hints give most of those under 2%, and real ones far more.
const LEAST_HINT_OF_A_SECOND_REQUEST: f64 = 0.03;

/// One message, while the model works out what it asks for.
pub(super) struct Understanding<'a> {
    model: &'a Model,
    turns: Vec<Message>,
    repairs: usize,
    hints: Hints,
    hint_of_tool: Hint,
    /// The tool that the conversation last used. Her message may be a follow-up to it, of which hints know nothing.
    last_tool: Option<&'static dyn Tool>,
    /// How likely each tool is to be the right one, until the chosen one is about to run.
    chances: Option<Chances>,
    /// A tool that the model was confident of, and that hints tipped it away from. It may be for another request of hers.
    pub(super) passed_over: Option<&'static dyn Tool>,
    /// The tool that the model has named for a second request.
    pub(super) second_tool: Option<&'static dyn Tool>,
}

impl<'a> Understanding<'a> {
    pub(super) fn new(
        model: &'a Model,
        conversation: String,
        hints: Hints,
        last_tool: Option<&'static dyn Tool>,
    ) -> Self {
        let turns = vec![Message::User(conversation)];
        Self {
            model,
            turns,
            repairs: 0,
            hints,
            hint_of_tool: Hint::default(),
            last_tool,
            chances: None,
            passed_over: None,
            second_tool: None,
        }
    }

    pub(super) async fn choose(&mut self, job: &mut Job<'_>) -> Result<&'static dyn Tool, Failure> {
        let schema = schema_of(&[Parameter::required("tool", one_of(TOOLS.iter().map(|tool| tool.name())))]);
        loop {
            let (reply, odds): (Map<String, Value>, _) =
                job.consult_with_odds(self.model, Role::ToolChoice, &self.turns, schema.clone(), MAX_TOKENS).await?;
            match reply.get("tool").and_then(Value::as_str).and_then(tools::named) {
                Some(tool) => return Ok(odds.and_then(|odds| self.weigh_choice(tool, &odds, job)).unwrap_or(tool)),
                None => self.send_back(reply, "that is not one of the tools".into(), job)?,
            }
        }
    }

    /// Notes how likely each tool is. Returns the one that hints make likelier than the `chosen`, if there is one.
    fn weigh_choice(&mut self, chosen: &'static dyn Tool, odds: &Odds, job: &mut Job<'_>) -> Option<&'static dyn Tool> {
        self.chances = Chances::by_model(odds, "tool", chosen.name(), TOOLS.iter().map(|tool| tool.name().into()));
        let was_confident = self.chances.as_ref()?.of(chosen.name()) >= LEAST_PROBABILITY;
        let to_follow_up = self.last_tool.iter().filter(|last| last.effect() == Effect::Answers);
        self.hint_of_tool = to_follow_up.fold(self.hints.for_tool(), |hint, last| hint.favouring(last.name()));
        let chances = self.chances.insert(self.chances.as_ref()?.with(&self.hint_of_tool, chosen.name())?);
        let likeliest = chances.likeliest().and_then(tools::named).filter(|tool| tool.name() != chosen.name())?;
        job.note(StepKind::Guard, format!("the examples make {} likelier than {}", likeliest.name(), chosen.name()));
        self.passed_over = Some(chosen).filter(|tool| was_confident && tool.effect() == Effect::Answers);
        Some(likeliest)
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
        let parameters = Vec::from_iter([chosen].into_iter().chain(parameters).chain([second_tool_parameter()]));
        loop {
            let reply = if asks_the_model { self.arguments(tool, &parameters, job).await? } else { Map::new() };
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

    /// The model's reply, with any value that hints make likelier in place of its own.
    async fn arguments(
        &self,
        tool: &dyn Tool,
        parameters: &[Parameter],
        job: &mut Job<'_>,
    ) -> Result<Map<String, Value>, Failure> {
        let (schema, hinted) =
            (schema_of(parameters), Vec::from_iter(parameters.iter().filter(|it| !it.hinted.is_empty())));
        if hinted.is_empty() || self.last_tool.is_some_and(|last| last.name() == tool.name()) {
            return job.consult(self.model, Role::Arguments, &self.turns, schema, MAX_TOKENS).await;
        }
        let (mut reply, odds): (Map<String, Value>, _) =
            job.consult_with_odds(self.model, Role::Arguments, &self.turns, schema, MAX_TOKENS).await?;
        for parameter in hinted {
            if let Some(value) = odds.as_ref().and_then(|odds| self.hints.likelier_value(parameter, &reply, odds)) {
                job.note(StepKind::Guard, format!("the examples make {value} likelier as {}", parameter.name));
                reply.insert(parameter.name.into(), value);
            }
        }
        Ok(reply)
    }

    /// How likely `tool` is to be the right one. `None` if the server does not say, or if the tool does no work and
    /// so risks nothing.
    fn probability_of(&mut self, tool: &dyn Tool) -> Option<f64> {
        let chances = self.chances.take().filter(|_| tool.effect() == Effect::Answers)?;
        // With two requests in the message, either tool was a right one to begin with.
        let other = self.second_tool.filter(|second| second.name() != tool.name());
        Some(chances.of(tool.name()) + other.map_or(0.0, |other| chances.of(other.name())))
    }

    /// Whether hints find no sign in her words of a request for `tool`.
    pub(super) fn may_have_imagined(&self, tool: &dyn Tool) -> bool {
        self.hint_of_tool.of(tool.name()).is_some_and(|hint| hint < LEAST_HINT_OF_A_SECOND_REQUEST)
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

fn schema_of(parameters: &[Parameter]) -> Value {
    let required = json!(Vec::from_iter(parameters.iter().filter(|it| it.is_required).map(|it| it.name)));
    let mut schema = object_schema(parameters.iter().map(|it| (it.name, it.schema.clone())));
    schema["required"] = required;
    schema
}
