//! The agent's ways in, and the one place where it consults the model.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::civil::Date;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::gst::Document;
use crate::import::FileError;
use crate::model::{Message, Model, ModelError, Request};
use crate::reconcile::Rules;
use crate::soul::Role;
use crate::{Answer, Classification, Judgment, Soul, Step, StepKind, Traced};
use crate::{conversation, specialists};

/// The assistant. Cases and the owner run this same code.
#[derive(Clone)]
pub struct Agent {
    soul: Arc<Soul>,
    model: Option<Model>,
    pub(crate) as_of: Date,
    pub(crate) home: Option<PathBuf>,
    pub(crate) rules: Rules,
}

/// Why there is no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    #[error("the model's reply was cut off")]
    CutOff,
    #[error("the model's reply was not in the form asked for: {0}")]
    Unparseable(String),
    #[error("the model could not make a usable tool call: {0}")]
    BadCalls(String),
    #[error("the model took too many steps")]
    TooManySteps,
    #[error(transparent)]
    Server(#[from] ModelError),
    #[error(transparent)]
    File(#[from] FileError),
}

impl Failure {
    /// Whether the set-up is at fault. Otherwise the model is.
    pub fn is_setup(&self) -> bool {
        matches!(self, Self::Server(_) | Self::File(_))
    }
}

impl Agent {
    /// With no model, rules answer what they can and the rest goes to the owner. `as_of` is the
    /// date for deadlines and stale rates; the agent never reads the clock.
    pub fn new(soul: impl Into<Arc<Soul>>, model: Option<Model>, as_of: Date) -> Self {
        Self { soul: soul.into(), model, as_of, home: None, rules: Rules::default() }
    }

    /// Lets tools read the owner's files under `home/data`.
    pub fn at_home(self, home: impl Into<PathBuf>) -> Self {
        Self { home: Some(home.into()), ..self }
    }

    /// Reads and matches the owner's books by her own settings.
    #[doc(hidden)]
    pub fn with_rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// Answers one message from the owner.
    pub async fn ask(&self, message: &str) -> Traced<Answer> {
        let mut work = Work::new(self);
        let result = conversation::converse(message, &mut work).await;
        work.finish(result)
    }

    /// Finds the HSN code of a product, or the fact that is needed to find it.
    pub async fn classify(&self, product: &str) -> Traced<Classification> {
        let mut work = Work::new(self);
        let result = specialists::classify(product, &mut work).await;
        work.finish(result)
    }

    /// Says whether an entry in the books and one on the portal are the same document.
    #[doc(hidden)]
    pub async fn judge(&self, books: &Document, portal: &Document) -> Traced<Judgment> {
        let mut work = Work::new(self);
        let result = specialists::judge(books, portal, &mut work).await;
        work.finish(result)
    }

    /// The model's opinion of a pair in review, from its signals. `None` with no model.
    #[doc(hidden)]
    pub async fn advise(&self, signals: &[String]) -> Option<Result<Judgment, Failure>> {
        Some(specialists::advise(&signals.join(" "), self.model.as_ref()?, &mut Work::new(self)).await)
    }
}

/// One job in progress, gathering its trace.
pub(crate) struct Work<'a> {
    pub(crate) agent: &'a Agent,
    pub(crate) steps: Vec<Step>,
}

impl<'a> Work<'a> {
    fn new(agent: &'a Agent) -> Self {
        Self { agent, steps: Vec::new() }
    }

    fn finish<T>(self, result: Result<T, Failure>) -> Traced<T> {
        Traced { result, steps: self.steps }
    }

    pub(crate) fn note(&mut self, kind: StepKind, text: impl Into<String>) {
        self.steps.push(Step::new(kind, text));
    }

    pub(crate) fn model(&self) -> Option<&'a Model> {
        self.agent.model.as_ref()
    }

    /// One schema-constrained call under the sections of `role`. Servers do not always honour a
    /// schema, so the reply is decoded and never trusted.
    pub(crate) async fn consult<T: DeserializeOwned>(
        &mut self,
        model: &Model,
        role: Role,
        turns: &[Message],
        schema: Value,
        max_tokens: u32,
    ) -> Result<T, Failure> {
        let mut messages = vec![Message::System(self.agent.soul.system_for(role))];
        messages.extend_from_slice(turns);
        let reply = model.chat(&Request::new(messages, max_tokens).with_schema(schema)).await?;
        self.steps.push(Step { section: Some(role.heading().into()), ..Step::new(StepKind::Model, reply.text.trim()) });
        if reply.cut_off {
            return Err(Failure::CutOff);
        }
        serde_json::from_str(&reply.text).map_err(|error| Failure::Unparseable(error.to_string()))
    }
}
