//! Names what a run tested. Reports, baselines and proposals store this name.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::case::Case;
use super::error::Error;
use super::program::Program;
use super::text::plain_text;

/// What is tested. Each kind is run by an [`Adapter`](crate::Adapter).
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
    /// An agent of your own in Rust, as given to [`Eval::with_adapter`](crate::Eval::with_adapter).
    #[non_exhaustive]
    Custom { name: String },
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

    /// The flags that choose this kind of target.
    pub(crate) fn flags(&self) -> &'static str {
        match self {
            Self::Agent => "--target agent",
            Self::Prompt { choices } if choices.is_empty() => "--target prompt",
            Self::Prompt { .. } => "--target prompt --choices",
            Self::Command(_) => "--target cmd:…",
            Self::Custom { .. } => "an adapter in Rust",
        }
    }
}
