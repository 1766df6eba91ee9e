//! What the agent did on the way to a result.

use serde::{Deserialize, Serialize};

use crate::llm::failure::Failure;

/// A result with the steps that led to it. A failure has steps too.
#[derive(Debug)]
#[non_exhaustive]
pub struct Traced<T> {
    pub result: Result<T, Failure>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    pub kind: StepKind,
    pub text: String,
    /// For a model's reply, the SOUL.md section that guided it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
    /// For a tool's result, the tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// For a tool, what it was called with, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arguments: Option<serde_json::Value>,
    /// True if the text holds customers' details, which must stay out of the audit log.
    #[serde(skip)]
    pub(crate) is_private: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepKind {
    /// A rule settled something without the model.
    Rule,
    /// What a specialist showed the model.
    Request,
    /// The model's reply, as it came.
    Model,
    /// A tool's result, in its own wording.
    Tool,
    /// A bad call, sent back to the model.
    Repair,
    /// A check in code overruled what the model said.
    Guard,
    /// What another agent reported of its own work.
    Reported,
}

impl Step {
    pub fn new(kind: StepKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into(), section: None, tool: None, arguments: None, is_private: false }
    }
}

impl std::fmt::Display for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", format!("{:?}", self.kind).to_lowercase(), self.text)
    }
}
