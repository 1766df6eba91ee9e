//! The agent's answer to one message.

use rust_decimal::Decimal;
use serde::Serialize;
use serde_json::{Value, json};

use crate::domain::figures::Figures;
use crate::domain::spelt_amounts::in_digits;
use crate::llm::trace::{Step, StepKind};

/// How a conversation ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    Answered,
    /// The owner is asked for a missing fact.
    Asked,
    /// There is no tool for it, or no data.
    Declined,
    /// With no model, the rules did not understand the message.
    NotUnderstood,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// What the owner reads.
    pub text: String,
    pub ending: Ending,
    /// The last tool that ran, with its arguments as it understood them.
    pub tool: Option<String>,
    pub args: Value,
    /// The fact that the owner is asked for.
    pub asks: Option<String>,
}

impl Answer {
    pub(super) fn not_understood(text: String) -> Self {
        Self { text, ending: Ending::NotUnderstood, tool: None, args: json!({}), asks: None }
    }
}

/// What the harness needs in order to score an answer.
pub trait AnswerInternals {
    /// The first figure in the answer that is neither in `message` nor in a tool's result.
    fn invented_figure(&self, message: &str, steps: &[Step]) -> Option<String>;

    /// Whether the answer gives this figure, however it is grouped.
    fn states(&self, figure: Decimal) -> bool;
}

impl AnswerInternals for Answer {
    fn invented_figure(&self, message: &str, steps: &[Step]) -> Option<String> {
        let mut known = Figures::in_text(&in_digits(message));
        steps.iter().filter(|step| step.kind == StepKind::Tool).for_each(|step| known.add(&step.text));
        known.first_invented(&self.text)
    }

    fn states(&self, figure: Decimal) -> bool {
        Figures::in_text(&self.text).contains(figure)
    }
}
