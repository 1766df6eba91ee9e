//! The one boundary between the loop and what it improves.

use std::time::Duration;

use async_trait::async_trait;
use munshi_agent::internal::{Meter, without_thinking};
use munshi_agent::model::Model;
use munshi_agent::{Soul, Step};
use serde_json::Value;

use super::case::Case;
use super::scorer::{Scorer, Submission};
use super::target::Target;
use super::trial::{Fault, Miss, Trial};

/// Lets Munshi score, search and gate the prompt of an agent. Only [`describe`](Self::describe) and
/// [`run`](Self::run) must be written; the other methods make a search better informed.
///
/// Implement it under [`#[async_trait]`](crate::async_trait), and pass it to
/// [`Eval::with_adapter`](crate::Eval::with_adapter).
#[async_trait]
pub trait Adapter: Send + Sync {
    /// What this adapter runs.
    fn describe(&self) -> Description;

    /// Says why `case` could never be run or scored, before any model is called.
    fn check(&self, _case: &Case, _scorer: &dyn Scorer) -> Result<(), String> {
        Ok(())
    }

    /// Runs one case under one prompt, and usually ends by calling [`TrialSetup::score`].
    /// An `Err` is short for [`Trial::unanswered`] with no steps.
    async fn run(&self, setup: &TrialSetup<'_>) -> Result<Trial, Fault>;

    /// Says which part of the prompt a search should edit to mend a failure.
    fn blame(&self, _miss: &Miss, _steps: &[Step]) -> Blame {
        Blame::Unknown
    }

    /// Returns true if a line that the reflector wrote asks for something that the target cannot do.
    /// The search then refuses the line without spending a call on it.
    fn cannot_do(&self, _line: &ProposedLine<'_>) -> bool {
        false
    }

    /// Says why the target could not be started at all. It is asked after a run, which then counts as
    /// a bad set-up and not as a run full of errors.
    fn start_failure(&self) -> Option<String> {
        None
    }
}

/// The fixed facts about an adapter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Description {
    pub(crate) target: Target,
    /// How many trials to have in flight for each server, unless the user says otherwise. The default is 1.
    pub jobs: usize,
    /// What answers depend on besides the prompt and the model, such as a table and its version.
    /// A run records these, so that two runs can tell whether they are comparable.
    pub tables: Vec<String>,
    /// What happens when there is no model.
    pub(crate) without_model: WithoutModel,
    /// The labels that a reply is limited to. A prompt may name these, however few cases have each.
    pub(crate) choices: Vec<String>,
    /// The key under which the model gives a label that is the whole answer.
    pub(crate) label_key: Option<&'static str>,
    /// JSON pointers to the fields of an answer that code fills in, which no prompt should be taught to give.
    pub(crate) fields_set_by_code: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WithoutModel {
    /// The target may have a model of its own, so the prompt can still matter.
    ReadsPrompt,
    /// The target answers by rules, which never read the prompt.
    IgnoresPrompt,
    /// The target cannot run, for this reason.
    Refuses(&'static str),
}

/// All that an adapter needs for one trial.
#[non_exhaustive]
pub struct TrialSetup<'a> {
    pub case: &'a Case,
    /// The prompt under test.
    pub prompt: &'a std::sync::Arc<Soul>,
    /// Calls made through this model are cached, and count against a search's budget.
    pub model: Option<Model>,
    /// Which repeat of the case this is, from 0.
    pub repeat: u32,
    /// The longest that one reply of another program may take.
    pub deadline: Duration,
    pub(crate) scorer: &'a dyn Scorer,
    pub(crate) meter: &'a Meter,
}

/// The part of a prompt that led to a failure.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Blame {
    /// The search guesses: a section that the trace names, else one that mentions the labels
    /// confused, else each section in turn.
    Unknown,
    /// The section with this heading guided the step that failed.
    Section(String),
    /// No prompt could mend it, so the search leaves it alone.
    NotThePrompt,
}

/// A line that the reflector wants to add to the prompt.
#[non_exhaustive]
pub struct ProposedLine<'a> {
    pub text: &'a str,
    /// The label whose cases the line describes, if it describes one.
    pub label: Option<&'a str>,
    /// The prompt that the search began with.
    pub seed: &'a Soul,
}

impl Description {
    /// Describes an agent that reports will call `name`.
    pub fn new(name: impl Into<String>) -> Self {
        Self::of(Target::Custom { name: name.into() })
    }

    pub(crate) fn of(target: Target) -> Self {
        Self {
            target,
            jobs: 1,
            tables: Vec::new(),
            without_model: WithoutModel::ReadsPrompt,
            choices: Vec::new(),
            label_key: None,
            fields_set_by_code: &[],
        }
    }
}

impl TrialSetup<'_> {
    /// Scores `answer` with the case's scorer. `steps` is the trace that reports and the reflector show.
    /// A model's thinking, such as `<think>…</think>`, is first removed from every string in the answer.
    pub async fn score(&self, answer: impl Into<Value>, steps: Vec<Step>) -> Trial {
        let (mut answer, case) = (answer.into(), self.case);
        remove_thinking(&mut answer);
        let submission = Submission {
            id: &case.id,
            input: &case.input,
            expect: &case.expect,
            answer: &answer,
            steps: &steps,
            field_rules: case.conventions.field_rules,
            deadline: self.deadline,
        };
        let result = self.scorer.score(&submission).await;
        Trial { answer, result, steps }
    }

    /// Counts a model call that does not go through [`model`](Self::model). It fails once a search's
    /// budget is spent; return that failure, and do not make the call.
    pub fn count_call(&self) -> Result<(), Fault> {
        Ok(self.meter.spend()?)
    }
}

fn remove_thinking(answer: &mut Value) {
    match answer {
        Value::String(text) => *text = without_thinking(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(remove_thinking),
        Value::Object(fields) => fields.values_mut().for_each(remove_thinking),
        _ => {}
    }
}
