//! Names what a run tested. Reports, baselines and proposals store this name.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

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
    Prompt {
        choices: Vec<String>,
        #[serde(default, skip_serializing_if = "PromptSettings::is_default")]
        settings: PromptSettings,
    },
    /// A running service. Its headers are never recorded, nor the query of its address.
    #[non_exhaustive]
    Http { url: String, request: Option<String>, answer: Option<String> },
    /// Any other agent, as a program that speaks JSON Lines.
    #[serde(rename = "cmd")]
    Command(Program),
    /// An agent of your own in Rust, as given to [`Eval::with_adapter`](crate::Eval::with_adapter).
    #[non_exhaustive]
    Custom { name: String },
}

/// How a bare prompt's model is asked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PromptSettings {
    /// The default is 0.
    pub temperature: Option<f32>,
    /// The longest reply. The default is 512.
    pub max_tokens: Option<u32>,
    pub think: bool,
    /// A JSON schema that each reply must fit.
    pub schema: Option<Value>,
    /// Tools that the model may call, each in OpenAI's form. They are never run.
    pub tools: Vec<Value>,
}

impl PromptSettings {
    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

impl Target {
    /// A prompt whose reply is free, asked for with these settings.
    pub fn prompt_with(settings: PromptSettings) -> Self {
        Self::Prompt { choices: Vec::new(), settings }
    }

    /// `None` unless this is a prompt with a setting that is not the default.
    pub(crate) fn settings(&self) -> Option<&PromptSettings> {
        match self {
            Self::Prompt { settings, .. } => Some(settings).filter(|settings| !settings.is_default()),
            _ => None,
        }
    }

    /// Returns true for another program, which may need no model of ours.
    pub(crate) fn is_another_program(&self) -> bool {
        matches!(self, Self::Command(_) | Self::Http { .. })
    }

    /// A prompt whose reply is free.
    pub fn prompt() -> Self {
        Self::prompt_with(PromptSettings::default())
    }

    /// A prompt whose reply must be one of the labels that `cases` expect. Pass every split, so
    /// that a request does not depend on the selection.
    pub fn prompt_with_choices(cases: &[Case]) -> Result<Self, Error> {
        if let Some(case) =
            cases.iter().find(|case| case.expect.is_object() || case.expect.is_array() || case.expect.is_null())
        {
            return Err(Error::Usage(format!(
                "--choices needs a plain label in every expect, and case {:?} has none",
                case.id
            )));
        }
        let labels: BTreeSet<String> = cases.iter().map(|case| plain_text(&case.expect).trim().to_owned()).collect();
        Ok(Self::Prompt { choices: labels.into_iter().collect(), settings: PromptSettings::default() })
    }

    /// The flags that choose this kind of target.
    pub(crate) fn flags(&self) -> &'static str {
        match self {
            Self::Agent => "--target agent",
            Self::Prompt { choices, .. } if choices.is_empty() => "--target prompt",
            Self::Prompt { .. } => "--target prompt --choices",
            Self::Command(_) => "--target cmd:…",
            Self::Http { .. } => "--target http:…",
            Self::Custom { .. } => "an adapter in Rust",
        }
    }
}
