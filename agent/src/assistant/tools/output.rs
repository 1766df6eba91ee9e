//! What a tool gives back.

use serde_json::{Value, json};

use super::Tool;
use crate::assistant::answer::Ending;
use crate::assistant::language::Language;
use crate::assistant::missing_fact::MissingFact;
use crate::llm::trace::{Step, StepKind};

pub(crate) struct ToolOutput {
    pub(crate) ending: Ending,
    /// The result in words, which say what was understood as well as what was found.
    pub(super) text: String,
    /// Warnings that follow the result.
    pub(super) caveats: Vec<String>,
    pub(crate) args: Value,
    pub(crate) asks: Option<MissingFact>,
    /// True if everything after the first line of `text` is about customers, and must stay out of the audit log.
    pub(super) is_private: bool,
}

impl ToolOutput {
    pub(super) fn result(text: String, args: Value) -> Self {
        Self { ending: Ending::Answered, text, caveats: Vec::new(), args, asks: None, is_private: false }
    }

    pub(super) fn question(fact: MissingFact, text: impl Into<String>) -> Self {
        Self { ending: Ending::Asked, asks: Some(fact), ..Self::refusal(text) }
    }

    pub(super) fn refusal(text: impl Into<String>) -> Self {
        Self { ending: Ending::Declined, ..Self::result(text.into(), json!({})) }
    }

    pub(crate) fn with_caveats(mut self, caveats: impl IntoIterator<Item = String>) -> Self {
        self.caveats.extend(caveats);
        self
    }

    /// Opens with the main point in her language, if that is not English. The details follow in English.
    pub(super) fn opening_with(self, translation: Option<impl AsRef<str>>) -> Self {
        match translation {
            Some(opening) => Self { text: format!("{}\n{}", opening.as_ref(), self.text), ..self },
            None => self,
        }
    }

    pub(crate) fn asking_in(self, language: Language) -> Self {
        let question = self.asks.and_then(|fact| fact.question_in(language));
        self.opening_with(question)
    }

    pub(crate) fn first_line(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    pub(crate) fn step(&self, tool: &dyn Tool) -> Step {
        let step = Step::new(StepKind::Tool, format!("{}: {}", tool.name(), self.in_full()));
        Step { tool: Some(tool.name().into()), is_private: self.is_private, ..step }
    }

    pub(crate) fn in_full(&self) -> String {
        self.caveats
            .iter()
            .fold(self.text.clone(), |text, caveat| format!("{text} {caveat}").replace("\n ", "\n"))
            .trim_end()
            .into()
    }
}
