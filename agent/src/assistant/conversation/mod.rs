//! The conversation loop: choose a tool, observe, repeat, answer.

mod follow_up;

use rust_decimal::Decimal;
use serde_json::{Map, Value, json};

pub use follow_up::follow_up;

use crate::assistant::answer::{Answer, Ending};
use crate::assistant::job::Job;
use crate::assistant::message::ParsedMessage;
use crate::assistant::tools::{self, CallError, Relevance, TOOLS, Tool, ToolOutput};
use crate::domain::figures::Figures;
use crate::llm::failure::Failure;
use crate::llm::model::{Message, Model, object_schema, one_of};
use crate::llm::soul::Role;
use crate::llm::trace::StepKind;
use crate::support::words::Words;

const MAX_STEPS: usize = 6;
const MAX_REPAIRS: usize = 2;
const MAX_TOKENS: u32 = 160;
/// The rules' work and the schemas' size grow with the message, and no real question is longer than this.
const MAX_MESSAGE_CHARS: usize = 4000;

struct Conversation<'w, 'a> {
    parsed: ParsedMessage,
    job: &'w mut Job<'a>,
    outputs: Vec<(&'static str, ToolOutput)>,
}

pub(crate) async fn converse(message: &str, job: &mut Job<'_>) -> Result<Answer, Failure> {
    if message.chars().count() > MAX_MESSAGE_CHARS {
        return Ok(Answer::not_understood("That message is too long for me. Please ask one short question.".into()));
    }
    let mut conversation = Conversation { parsed: ParsedMessage::new(message), job, outputs: Vec::new() };
    if let Some((tool, args)) = tools::by_rule(&conversation.parsed) {
        conversation.job.note(StepKind::Rule, format!("every word was understood as a request to {}", tool.purpose()));
        return match conversation.call(tool, args).await {
            Ok(()) => Ok(conversation.conclude(None)),
            Err(CallError::Bad(problem)) => Ok(Answer::not_understood(format!("I cannot work that out: {problem}."))),
            Err(CallError::Failed(failure)) => Err(failure),
        };
    }
    match conversation.job.model() {
        Some(model) => conversation.run_with_model(model).await,
        None => Ok(Answer::not_understood(format!(
            "Without a model I understand only plainly worded questions. {}",
            tools::offer()
        ))),
    }
}

/// Runs one tool on arguments that another program has already worked out.
pub(crate) async fn call(name: &str, args: Value, job: &mut Job<'_>) -> Result<Answer, Failure> {
    let tool = TOOLS.iter().copied().find(|tool| tool.name() == name && tool.signature().is_some());
    let tool = tool.ok_or_else(|| Failure::BadArguments(format!("there is no tool {name:?}")))?;
    let output = tool.call(args, job).await.map_err(|error| match error {
        CallError::Bad(problem) => Failure::BadArguments(problem),
        CallError::Failed(failure) => failure,
    })?;
    job.steps.push(output.step(tool));
    let (text, asks) = (output.in_full(), output.asks.map(|fact| fact.name().into()));
    Ok(Answer { text, ending: output.ending, tool: Some(name.into()), args: output.args, asks })
}

impl Conversation<'_, '_> {
    async fn run_with_model(mut self, model: &Model) -> Result<Answer, Failure> {
        let mut turns = vec![Message::User(self.parsed.text.clone())];

        let mut repairs = 0;
        for _ in 0..MAX_STEPS {
            let role = match self.outputs.is_empty() {
                true if tools::is_about_sales(&self.parsed) => Role::SalesToolChoice,
                true => Role::ToolChoice,
                false => Role::Answering,
            };
            let reply: Map<String, Value> = match self.job.consult(model, role, &turns, self.schema(), MAX_TOKENS).await
            {
                Err(failure) if role == Role::Answering && !failure.is_setup() => {
                    return Ok(self.fall_back(&failure.to_string()));
                }
                other => other?,
            };
            if let (Role::Answering, Some(phrasing)) = (role, reply.get("answer").and_then(Value::as_str)) {
                return Ok(self.check_phrasing(phrasing));
            }
            let mut args = reply.clone();
            let called = match self.named(&args.shift_remove("tool").unwrap_or_default()) {
                Ok(tool) => self.call(tool, args.into()).await,
                Err(_) if role == Role::Answering => {
                    return Ok(self.fall_back("the model had a result and did not answer from it"));
                }
                Err(problem) => Err(problem),
            };
            let observation = match (called, self.outputs.last()) {
                (Ok(()), Some((_, output))) if output.ending == Ending::Answered && !output.is_final() => {
                    format!("Result: {}", output.text)
                }
                (Ok(()), _) => return Ok(self.conclude(None)),
                (Err(CallError::Failed(failure)), _) => return Err(failure),
                (Err(CallError::Bad(problem)), Some(_)) if repairs == MAX_REPAIRS => {
                    return Ok(self.fall_back(&problem));
                }
                (Err(CallError::Bad(problem)), None) if repairs == MAX_REPAIRS => {
                    return Err(Failure::BadCalls(problem));
                }
                (Err(CallError::Bad(problem)), _) => {
                    repairs += 1;
                    self.job.note(StepKind::Repair, &problem);
                    format!("Error: {problem}")
                }
            };
            turns.extend([Message::Assistant(Value::from(reply).to_string()), Message::User(observation)]);
        }
        Err(Failure::TooManySteps)
    }

    /// The tools that the model may call next. Given a free choice after a result, a small model feeds each tool its
    /// own output for ever. So after the first result, a tool is offered only if the message mentions it, and a tool
    /// that has already run is offered again only if the message has an amount that has not been used yet.
    fn offered_tools(&self) -> std::vec::IntoIter<&'static dyn Tool> {
        if self.outputs.is_empty() {
            return tools::first_step_tools(&self.parsed).into_iter();
        }
        let is_used =
            |amount: &Decimal| self.outputs.iter().any(|(_, output)| Figures::in_text(&output.text).contains(*amount));
        let more_to_do = self.parsed.words.has("and|also|aur") && !self.parsed.figures.amounts().iter().all(is_used);
        let is_fresh = move |tool: &dyn Tool| more_to_do || self.outputs.iter().all(|(name, _)| *name != tool.name());
        TOOLS
            .iter()
            .copied()
            .filter(|tool| tool.relevance(&self.parsed) >= Relevance::Mentioned && is_fresh(*tool))
            .collect::<Vec<_>>()
            .into_iter()
    }

    fn named(&self, name: &Value) -> Result<&'static dyn Tool, CallError> {
        let names = || self.offered_tools().map(|tool| tool.name()).collect::<Vec<_>>().join(", ");
        let found = self.offered_tools().find(|tool| name == tool.name());
        found.ok_or_else(|| CallError::Bad(format!("{name} is not a tool for this; choose from {}", names())))
    }

    /// The schema of the model's next reply: a call to one of the offered tools or, once a tool has given a result, an
    /// answer.
    fn schema(&self) -> Value {
        let answer = (!self.outputs.is_empty()).then(|| object_schema([("answer", json!({"type": "string"}))]));
        let calls = self.offered_tools().map(|tool| {
            object_schema([("tool", one_of([tool.name()]))].into_iter().chain(tool.parameters(&self.parsed)))
        });
        json!({"anyOf": answer.into_iter().chain(calls).collect::<Vec<_>>()})
    }

    async fn call(&mut self, tool: &dyn Tool, args: Value) -> Result<(), CallError> {
        let output = tool.run(args, &self.parsed, self.job).await?;
        self.job.steps.push(output.step(tool));
        self.parsed.figures.add(&output.text);
        self.outputs.push((tool.name(), output));
        Ok(())
    }

    /// Accepts the model's wording only if it invents no figure and states at least one that a tool found.
    fn check_phrasing(self, phrasing: &str) -> Answer {
        if let Some(figure) = self.parsed.figures.first_invented(phrasing) {
            return self.fall_back(&format!("the model's answer invented {figure}"));
        }
        let stated = Figures::in_text(phrasing);
        if !self.outputs.iter().any(|(_, output)| output.key_figures.iter().any(|figure| stated.contains(*figure))) {
            return self.fall_back("the model's answer left out the result");
        }
        // A small model calls any figure "the GST", even a price in francs.
        let speaks_of_gst = |text: &str| Words::of(text).has("gst");
        if speaks_of_gst(phrasing) && !self.outputs.iter().any(|(_, output)| speaks_of_gst(&output.text)) {
            return self.fall_back("the model's answer speaks of GST, and no tool's result does");
        }
        self.conclude(Some(phrasing.trim()))
    }

    fn fall_back(self, reason: &str) -> Answer {
        self.job.note(StepKind::Guard, format!("{reason}; the owner gets the tool's own wording"));
        self.conclude(None)
    }

    /// Builds the final answer. The tools' own wording is always shown after the model's, because the model can put a
    /// real figure in the wrong sentence, and the owner must be able to see that.
    fn conclude(mut self, phrasing: Option<&str>) -> Answer {
        let workings: Vec<String> = self.outputs.iter().map(|(_, output)| output.in_full()).collect();
        let adds_something =
            |phrasing: &&str| phrasing.contains(' ') && !workings.iter().any(|working| working.contains(phrasing));
        let text = match phrasing.filter(adds_something) {
            Some(phrasing) => format!("{phrasing}\nWorking: {}", workings.join("\n")),
            None => workings.join("\n"),
        };
        match self.outputs.pop() {
            Some((tool, last)) => {
                let asks = last.asks.map(|fact| fact.name().into());
                Answer { text, ending: last.ending, tool: Some(tool.into()), args: last.args, asks }
            }
            None => Answer::not_understood(text),
        }
    }
}
