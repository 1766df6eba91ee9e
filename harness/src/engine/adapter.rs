//! The one boundary between the loop and what it improves.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use munshi_agent::internal::examples::Example;
use munshi_agent::internal::{Meter, ModelInternals, RightReply, Usage, without_thinking};
use munshi_agent::model::Model;
use munshi_agent::{Section, Soul, Step};
use serde_json::Value;

use super::case::Case;
use super::examples::ExampleForm;
use super::scorer::judge::{self, Judge};
use super::scorer::{BuiltIn, Options, Scorer, Submission, all_of};
use super::target::Target;
use super::template::{Variables, Vocabulary, is_among, placeholders};
use super::text::plain_text;
use super::trial::{CheckResult, Fault, Miss, Trial};

/// The key under which a reply that is a JSON object shows how it came to its answer.
pub(crate) const WORKING_KEY: &str = "working";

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
    /// For a target that sends only parts of the prompt, whether a section is sent in a step that names this one.
    pub(crate) is_sent_with: Option<fn(&Section, &str) -> bool>,
    /// For a target that takes several steps, the right reply at one of them, where a case's `expect` settles it.
    pub(crate) right_step: fn(&Case) -> Option<RightReply>,
    /// Whether it makes a chat from the prompt, filling its `{{variables}}`.
    pub(crate) fills_prompts: bool,
    pub(crate) example_form: ExampleForm,
    /// Why the prompt never reaches the target, if it does not.
    pub(crate) never_sees_the_prompt: Option<&'static str>,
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
    /// The prompt under test. If it has examples, those that this case may be shown are written out in it.
    pub prompt: &'a std::sync::Arc<Soul>,
    /// Calls made through this model are cached, and count against a search's budget.
    pub model: Option<Model>,
    /// Which repeat of the case this is, from 0.
    pub repeat: u32,
    /// The longest that one reply of another program may take.
    pub deadline: Duration,
    /// The examples that this case is shown.
    pub(crate) examples: &'a [Example],
    pub(crate) scorer: &'a dyn Scorer,
    pub(crate) meter: &'a Meter,
    pub(crate) judge: Option<&'a Judge>,
    /// Whether the prompt's `{{variables}}` are to be filled.
    pub(crate) is_template: bool,
    /// Whether the reply must begin with the key [`WORKING_KEY`].
    pub(crate) demands_working: bool,
    pub(crate) started: Instant,
    /// What the target has said that its own model calls cost.
    pub(crate) reported_usage: Mutex<Option<Usage>>,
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
            is_sent_with: None,
            right_step: |_| None,
            fills_prompts: false,
            example_form: ExampleForm::Text,
            never_sees_the_prompt: None,
        }
    }
}

impl TrialSetup<'_> {
    /// Scores `answer` with the case's scorer and its checks. `steps` is the trace that reports and the reflector show.
    /// A model's thinking, such as `<think>…</think>`, is first removed from every string in the answer.
    pub async fn score(&self, answer: impl Into<Value>, steps: Vec<Step>) -> Trial {
        self.score_after(None, answer.into(), steps).await
    }

    /// As [`score`](Self::score). `on_expect` is the result for the case's `expect`, if the target has found that itself.
    pub(crate) async fn score_after(
        &self,
        on_expect: Option<Result<(), Fault>>,
        mut answer: Value,
        steps: Vec<Step>,
    ) -> Trial {
        remove_thinking(&mut answer);
        let (case, usage) = (self.case, self.usage());
        let options = match own_options(case, self.scorer) {
            Ok(options) => options,
            Err(problem) => return Trial::unanswered(Fault::Setup(problem), steps),
        };
        let submission = Submission {
            id: &case.id,
            input: &case.input,
            expect: &case.expect,
            answer: &answer,
            steps: &steps,
            field_rules: case.conventions.field_rules,
            deadline: self.deadline,
            options: &options,
            usage,
            scorer: Some(self.scorer),
            judge: self.judge,
            question: &|| self.question(&steps),
            fill: &|rubric| filled_rubric(rubric, case),
        };
        let (mut results, mut checks) = (Vec::new(), Vec::new());
        if !case.expect.is_null() {
            let (result, remark) = match on_expect {
                Some(result) => (result, None),
                None if self.judge.is_some() && self.scorer.name() == judge::NAME => judge::score(&submission).await,
                None => (self.scorer.score(&submission).await, None),
            };
            if remark.is_some() || !case.checks.is_empty() {
                checks.push(CheckResult::of(&self.scorer.name(), &result, remark));
            }
            results.push(result);
        }
        for check in &case.checks {
            let (result, shown) = check.score(&submission).await;
            results.push(result);
            checks.push(shown);
        }
        let result = if results.len() == 1 { results.remove(0) } else { all_of(results) };
        Trial { checks, usage, ..Trial::new(answer, result, steps) }
    }

    /// The case's context, its earlier turns and its input. The prompt is left out, so that it cannot sway a judge.
    fn question(&self, steps: &[Step]) -> String {
        let (case, used, tags) = (self.case, placeholders(&self.prompt.text()), self.case.tags());
        let context = case.vars.iter().filter(|(name, _)| is_among(name, &used) || !tags.contains_key(*name));
        let context =
            context.filter(|(_, value)| !value.is_null()).map(|(name, value)| format!("{name}: {}", plain_text(value)));
        // Every target opens its trace with each earlier message and the reply to it.
        let earlier = ["User", "Assistant"].iter().cycle().zip(steps).take(2 * case.earlier.len());
        let earlier = earlier.map(|(speaker, step)| format!("{speaker}: {}", step.text));
        context.chain(earlier).chain([case.input_text()]).collect::<Vec<_>>().join("\n")
    }

    /// What the trial has cost so far.
    pub(crate) fn usage(&self) -> Usage {
        self.model.as_ref().and_then(Model::usage).unwrap_or_else(|| {
            let reported = *self.reported_usage.lock().unwrap_or_else(PoisonError::into_inner);
            Usage { seconds: Some(self.started.elapsed().as_secs_f64()), ..reported.unwrap_or_default() }
        })
    }

    pub(crate) fn report_usage(&self, usage: Usage) {
        let mut reported = self.reported_usage.lock().unwrap_or_else(PoisonError::into_inner);
        *reported = Some(reported.map_or(usage, |so_far| so_far.plus(usage)));
    }

    /// Counts a model call that does not go through [`model`](Self::model). It fails once a search's
    /// budget is spent; return that failure, and do not make the call.
    pub fn count_call(&self) -> Result<(), Fault> {
        Ok(self.meter.spend()?)
    }
}

/// The options that a case gives its scorer as columns of its own, such as `tolerance`.
pub(crate) fn own_options(case: &Case, scorer: &dyn Scorer) -> Result<Options, String> {
    let built_in = (!case.vars.is_empty()).then(|| BuiltIn::named(&scorer.name()).ok()).flatten();
    Options::read(&case.vars, built_in.map_or(&[], |scorer| scorer.options))
}

pub(crate) fn filled_rubric(rubric: &str, case: &Case) -> Result<String, String> {
    match Vocabulary::of(std::slice::from_ref(case)).fills(rubric) {
        true => Variables::of(case).fill(rubric).map(|filled| filled.text),
        false => Ok(rubric.into()),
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
