//! The agent's ways in, and the one place where it consults the model.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::civil::Date;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::desk::DeskError;
use crate::gst::Document;
use crate::llm::model::{Message, Model, ModelError, Request};
use crate::reconcile::Rules;
use crate::sales::{Marts, Rows, SalesError};
use crate::soul::Role;
use crate::store::{EntryKind, Store, StoreError};
use crate::{Answer, ChatReading, Classification, Classifier, FileError, Judgment, Soul, Step, StepKind, Traced};
use crate::{conversation, narrate, specialists};

/// The assistant. Cases and the owner run this same code.
#[derive(Clone)]
pub struct Agent {
    soul: Arc<Soul>,
    model: Option<Model>,
    pub(crate) as_of: Date,
    pub(crate) home: Option<PathBuf>,
    pub(crate) rules: Rules,
    pub(crate) classifier: Classifier,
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
    /// Another program called a tool with arguments that it does not take.
    #[error("{0}")]
    BadArguments(String),
    /// A store in the home could not be read or written.
    #[error("{0}")]
    Store(String),
    #[error(transparent)]
    Server(#[from] ModelError),
    #[error(transparent)]
    File(#[from] FileError),
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Store(error.to_string())
    }
}

impl From<SalesError> for Failure {
    fn from(error: SalesError) -> Self {
        if let SalesError::File(error) = error { error.into() } else { Self::Store(error.to_string()) }
    }
}

impl From<DeskError> for Failure {
    fn from(error: DeskError) -> Self {
        if let DeskError::File(error) = error { error.into() } else { Self::Store(error.to_string()) }
    }
}

impl Failure {
    /// Whether the set-up is at fault. Otherwise the model is.
    pub fn is_setup(&self) -> bool {
        matches!(self, Self::Server(_) | Self::File(_) | Self::Store(_))
    }
}

impl Agent {
    /// With no model, rules answer what they can and the rest goes to the owner. `as_of` is the
    /// date for deadlines and stale rates; the agent never reads the clock.
    pub fn new(soul: impl Into<Arc<Soul>>, model: Option<Model>, as_of: Date) -> Self {
        Self { soul: soul.into(), model, as_of, home: None, rules: Rules::default(), classifier: Classifier::default() }
    }

    /// Lets tools read the owner's files under `home/data`, and keeps memory and the audit log
    /// under `home/.munshi`.
    pub fn at_home(self, home: impl Into<PathBuf>) -> Self {
        Self { home: Some(home.into()), ..self }
    }

    /// Answers one message from the owner.
    pub async fn ask(&self, message: &str) -> Traced<Answer> {
        let mut work = Work::new(self);
        let result = conversation::converse(message, &mut work).await;
        work.finish(&format!("Munshi was asked: “{message}”"), result, |_| None)
    }

    /// Finds the HSN code of a product, or the fact that is needed to find it.
    pub async fn classify(&self, product: &str) -> Traced<Classification> {
        let mut work = Work::new(self);
        let result = specialists::classify(product, &mut work).await;
        work.finish(&format!("Munshi was asked for the HSN code of “{product}”."), result, |found| {
            Some(found.text.clone())
        })
    }

    pub(crate) fn marts(&self) -> Result<Option<Marts>, SalesError> {
        Ok(self.home.as_deref().map(Marts::open).transpose()?.flatten())
    }

    /// The store, if anything has ever been kept in it.
    pub(crate) fn store(&self) -> Result<Option<Store>, StoreError> {
        Ok(self.home.as_deref().map(Store::existing).transpose()?.flatten())
    }
}

/// What the `munshi` binary needs of the agent, beyond its stable interface.
#[expect(async_fn_in_trait, reason = "it has one implementation, whose futures are Send")]
pub trait AgentInternals {
    /// Classifies against a whole tariff.
    fn with_classifier(self, classifier: Classifier) -> Self;

    /// The same agent on another day.
    fn on(self, as_of: Date) -> Self;

    /// Reads and matches the owner's books by her own settings.
    fn with_rules(self, rules: Rules) -> Self;

    /// Runs one of the tools in `signatures` for another program.
    async fn call(&self, tool: &str, args: Value) -> Traced<Answer>;

    /// Says whether an entry in the books and one on the portal are the same document.
    async fn judge(&self, books: &Document, portal: &Document) -> Traced<Judgment>;

    /// Reads an order or an agreed price from one chat message.
    async fn read_chat(&self, message: &str) -> Traced<ChatReading>;

    /// Answers a question from the sales marts, by a query that the model writes. `None` with no model or no sales.
    async fn query(&self, question: &str, most_rows: usize) -> Traced<Option<Rows>>;

    fn has_model(&self) -> bool;

    /// Tells apart advice from different models and prompts.
    fn adviser(&self) -> String;

    /// The model's opinion of a pair in review, from its signals. `None` with no model.
    async fn advise(&self, signals: &[String]) -> Option<Result<Judgment, Failure>>;
}

impl AgentInternals for Agent {
    fn with_classifier(self, classifier: Classifier) -> Self {
        Self { classifier, ..self }
    }

    fn on(self, as_of: Date) -> Self {
        Self { as_of, ..self }
    }

    fn with_rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    async fn call(&self, tool: &str, args: Value) -> Traced<Answer> {
        let (mut work, job) = (Work::new(self), format!("The tool “{tool}” was called directly, with {args}."));
        let result = conversation::call(tool, args, &mut work).await;
        work.finish(&job, result, |_| None)
    }

    async fn judge(&self, books: &Document, portal: &Document) -> Traced<Judgment> {
        let mut work = Work::new(self);
        let result = specialists::judge(books, portal, &mut work).await;
        let job = format!("Munshi was asked whether {} is {}.", books.described(), portal.described());
        work.finish(&job, result, |judgment| Some(judgment.to_string()))
    }

    async fn read_chat(&self, message: &str) -> Traced<ChatReading> {
        let mut work = Work::new(self);
        let result = specialists::read_chat(message, &mut work).await;
        work.finish("Munshi was given a chat message to read.", result, |read| Some(format!("it is {}.", read.reading)))
    }

    async fn query(&self, question: &str, most_rows: usize) -> Traced<Option<Rows>> {
        let mut work = Work::new(self);
        let result = specialists::write_sql(question, most_rows, &mut work).await;
        work.finish(&format!("Munshi was asked: “{question}”"), result, |_| None)
    }

    fn has_model(&self) -> bool {
        self.model.is_some()
    }

    fn adviser(&self) -> String {
        let digest = self.model.as_ref().map_or("", |model| &model.identity().digest);
        crate::fingerprint(format!("{digest} {}", self.soul.system_for(Role::Judging)))[..16].into()
    }

    async fn advise(&self, signals: &[String]) -> Option<Result<Judgment, Failure>> {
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

    /// A result that could not be written to the audit log is not given. `outcome` words a result
    /// that no tool's step already holds.
    fn finish<T>(self, job: &str, result: Result<T, Failure>, outcome: impl Fn(&T) -> Option<String>) -> Traced<T> {
        let log = |home: &std::path::Path| {
            let ending = match &result {
                Ok(value) => outcome(value).map(|text| format!("Munshi answered: {text}")),
                Err(failure) => Some(format!("Munshi gave no answer: {failure}.")),
            };
            let mut notes = ([narrate::note(EntryKind::Question, job)].into_iter())
                .chain(self.steps.iter().filter_map(narrate::of_step))
                .chain(ending.map(|text| narrate::note(EntryKind::Computation, &text)));
            let store = Store::open(home)?;
            store.atomically(|| notes.try_for_each(|note| store.log(note).map(drop)))
        };
        let logged: Result<(), StoreError> = self.agent.home.as_deref().map_or(Ok(()), log);
        Traced { result: logged.map_err(Failure::from).and(result), steps: self.steps }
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
