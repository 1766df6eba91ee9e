//! The system under test: runs one case, and judges what came back.

mod agent;
mod command;
mod prompt;

use std::collections::BTreeSet;

use munshi_agent::internal::ModelInternals;
use munshi_agent::model::{Model, ModelError};
use munshi_agent::{Step, StepKind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use agent::{Coding, Digits, RETRIEVAL_MISS};
pub(crate) use prompt::CHOICE_FIELD;

use crate::case::plain_text;
use crate::scorer::{Miss, Reads, Scorer};
use crate::{Case, Error, Eval, Program, Variant};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Target {
    /// Munshi's own agent, running the code that the owner runs.
    Agent,
    /// One chat call: the variant is the system message, and the reply is the answer. When there
    /// are `choices`, the reply is constrained to them.
    #[non_exhaustive]
    Prompt { choices: Vec<String> },
    /// Any other agent, as a program that speaks JSON Lines.
    #[serde(rename = "cmd")]
    Command(Program),
}

/// One run of one case.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    pub(crate) answer: Value,
    pub(crate) result: Result<(), Fault>,
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// The target got it wrong.
    Miss(Miss),
    Server(ModelError),
    Setup(String),
}

impl Target {
    /// A prompt whose reply is free.
    pub fn prompt() -> Self {
        Self::Prompt { choices: Vec::new() }
    }

    /// A prompt whose reply must be one of the labels that `cases` expect. Pass every split, so
    /// that a request does not depend on the selection.
    pub fn prompt_with_choices(cases: &[Case]) -> Result<Self, Error> {
        if let Some(case) = cases.iter().find(|case| case.expect.is_object() || case.expect.is_array()) {
            return Err(Error::Usage(format!(
                "--choices needs a plain label in every expect, and case {:?} has none",
                case.id
            )));
        }
        let labels: BTreeSet<String> = cases.iter().map(|case| plain_text(&case.expect).trim().to_owned()).collect();
        Ok(Self::Prompt { choices: labels.into_iter().collect() })
    }

    pub(crate) fn check_model(&self, model: Option<&Model>) -> Result<(), Error> {
        match (self, model) {
            (Self::Prompt { .. }, None) => Err(Error::Usage(prompt::NEEDS_MODEL.into())),
            _ => Ok(()),
        }
    }

    /// Why this target could never score `case`.
    pub(crate) fn check(&self, case: &Case, scorer: &Scorer) -> Result<(), String> {
        match (self, scorer.reads()) {
            (Self::Agent, _) => agent::check(case, scorer),
            (Self::Prompt { .. }, Reads::Trace) => Err("a bare prompt calls no tools; choose another scorer".into()),
            _ => Ok(()),
        }
    }

    /// The flags that choose this kind of target.
    pub(crate) fn flags(&self) -> &'static str {
        match self {
            Self::Agent => "--target agent",
            Self::Prompt { choices } if choices.is_empty() => "--target prompt",
            Self::Prompt { .. } => "--target prompt --choices",
            Self::Command(_) => "--target cmd:…",
        }
    }

    /// For each server. Ollama serves one request at a time unless told otherwise, and interleaving
    /// an agent's conversations would push each one's prefix out of its cache.
    pub(crate) fn default_jobs(&self) -> usize {
        if matches!(self, Self::Prompt { .. }) { 4 } else { 1 }
    }
}

impl Trial {
    pub(crate) async fn run(eval: &Eval, variant: &Variant, case: &Case, repeat: u32) -> Self {
        let model = || eval.model.as_ref().map(|model| model.for_repeat(repeat));
        match &eval.target {
            // Boxed, or every trial of every target would be as large as a conversation.
            Target::Agent => Box::pin(agent::run(eval, variant, model(), case)).await,
            Target::Prompt { choices } => prompt::run(eval, variant, model(), choices, case).await,
            Target::Command(program) => command::run(eval, program, variant, case, repeat).await,
        }
    }

    async fn scored(eval: &Eval, case: &Case, answer: Value, steps: Vec<Step>) -> Self {
        let result = eval.scorer_for(case).score(case, &answer, &steps, eval.deadline).await;
        Self { answer, result, steps }
    }

    pub(crate) fn credit(&self) -> f64 {
        match &self.result {
            Ok(()) => 1.0,
            Err(Fault::Miss(miss)) => miss.credit,
            Err(Fault::Server(_) | Fault::Setup(_)) => 0.0,
        }
    }

    /// Neither right nor wrong, if a model that is now in doubt had a part in it.
    pub(crate) fn discredited(self, why: &ModelError) -> Self {
        let by_model = self.steps.iter().any(|step| step.kind == StepKind::Model);
        if by_model { Self::unanswered(Fault::Server(why.clone()), self.steps) } else { self }
    }

    fn unanswered(fault: Fault, steps: Vec<Step>) -> Self {
        Self { answer: Value::Null, result: Err(fault), steps }
    }

    /// `None` when the set-up failed, which is neither right nor wrong.
    pub(crate) fn passed(&self) -> Option<bool> {
        match &self.result {
            Ok(()) => Some(true),
            Err(Fault::Miss(_)) => Some(false),
            Err(Fault::Server(_) | Fault::Setup(_)) => None,
        }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Miss(miss) => f.write_str(&miss.reason),
            Self::Server(error) => error.fmt(f),
            Self::Setup(problem) => f.write_str(problem),
        }
    }
}
