//! The system under test: runs one case, and judges what came back.

mod agent;
mod prompt;

use std::collections::BTreeSet;

use munshi_agent::Step;
use munshi_agent::model::{Model, ModelError};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use prompt::CHOICE_FIELD;

use crate::case::plain_text;
use crate::eval::Miss;
use crate::{Case, Error, Variant};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Target {
    /// Munshi's own agent, running the code that the owner runs.
    Agent,
    /// One chat call: the variant is the system message, and the reply is the answer. When there
    /// are `choices`, the reply is constrained to them.
    Prompt { choices: Vec<String> },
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

    /// Refuses, before any model is called, what this target could never score.
    pub(crate) fn check(&self, cases: &[Case], model: Option<&Model>) -> Result<(), Error> {
        match self {
            Self::Agent => cases.iter().try_for_each(|case| {
                agent::check(case).map_err(|problem| Error::Usage(format!("case {:?}: {problem}", case.id)))
            }),
            Self::Prompt { .. } if model.is_none() => Err(Error::Usage(prompt::NEEDS_MODEL.into())),
            Self::Prompt { .. } => Ok(()),
        }
    }

    pub(crate) async fn run(&self, variant: &Variant, model: Option<Model>, case: &Case) -> Trial {
        match self {
            Self::Agent => agent::run(variant, model, case).await,
            Self::Prompt { choices } => prompt::run(variant, model, choices, case).await,
        }
    }

    /// Ollama serves one request at a time unless told otherwise, and interleaving the agent's
    /// conversations would push each one's prefix out of its cache.
    pub(crate) fn default_jobs(&self) -> usize {
        if *self == Self::Agent { 1 } else { 4 }
    }
}

impl Trial {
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
