//! One request to the agent while it is being handled. This is the one place where the model is consulted.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::context::Context;
use super::language::Language;
use super::narrate;
use crate::data::store::{EntryKind, Store, StoreError};
use crate::llm::failure::Failure;
use crate::llm::model::{Message, Model, Odds, Reply, Request};
use crate::llm::soul::Role;
use crate::llm::trace::{Step, StepKind, Traced};
use crate::support::words::plain_text;

/// One request being handled, with the steps that it has taken so far.
pub(crate) struct Job<'a> {
    pub(crate) context: &'a Context,
    pub(crate) steps: Vec<Step>,
    /// The language to answer in.
    pub(crate) language: Language,
}

impl<'a> Job<'a> {
    pub(super) fn new(context: &'a Context) -> Self {
        Self { context, steps: Vec::new(), language: Language::default() }
    }

    /// Writes the job to the audit log and returns its result. If the log cannot be written, that failure is returned
    /// instead. `outcome` gives the sentence to log for a result that no tool step has already recorded.
    pub(super) fn finish<T>(
        self,
        description: &str,
        result: Result<T, Failure>,
        outcome: impl Fn(&T) -> Option<String>,
    ) -> Traced<T> {
        let log = |home: &std::path::Path| {
            let ending = match &result {
                Ok(value) => outcome(value).map(|text| format!("Munshi answered: {text}")),
                Err(failure) => Some(format!("Munshi gave no answer: {failure}.")),
            };
            let mut notes = ([narrate::note(EntryKind::Question, description)].into_iter())
                .chain(self.steps.iter().filter_map(narrate::of_step))
                .chain(ending.map(|text| narrate::note(EntryKind::Computation, &text)));
            let store = Store::open(home)?;
            store.atomically(|| notes.try_for_each(|note| store.log(note).map(drop)))
        };
        let logged: Result<(), StoreError> = self.context.home.as_deref().map_or(Ok(()), log);
        Traced { result: logged.map_err(Failure::from).and(result), steps: self.steps }
    }

    pub(crate) fn note(&mut self, kind: StepKind, text: impl Into<String>) {
        self.steps.push(Step::new(kind, text));
    }

    pub(crate) fn model(&self) -> Option<&'a Model> {
        self.context.model.as_ref()
    }

    /// Makes one schema-constrained call to the model, with the SOUL.md sections for `role` as its system message
    /// and their examples as earlier turns.
    /// Servers do not always honour a schema, so a reply that does not decode is reported as a failure.
    pub(crate) async fn consult<T: DeserializeOwned>(
        &mut self,
        model: &Model,
        role: Role,
        turns: &[Message],
        schema: Value,
        max_tokens: u32,
    ) -> Result<T, Failure> {
        let reply = model.chat(&self.request(role, turns, schema, max_tokens)).await?;
        self.decoded(role, &reply)
    }

    /// As [`Job::consult`], with the odds of the reply's tokens if the server gives them.
    pub(crate) async fn consult_with_odds<T: DeserializeOwned>(
        &mut self,
        model: &Model,
        role: Role,
        turns: &[Message],
        schema: Value,
        max_tokens: u32,
    ) -> Result<(T, Option<Odds>), Failure> {
        let (reply, odds) = model.chat_to_decide(self.request(role, turns, schema, max_tokens)).await?;
        Ok((self.decoded(role, &reply)?, odds))
    }

    fn request(&self, role: Role, turns: &[Message], schema: Value, max_tokens: u32) -> Request {
        let mut messages = vec![Message::System(self.context.soul.system_for(role))];
        if let Some(Message::User(input)) = turns.first() {
            for example in self.context.soul.examples_for(role).iter().flat_map(|all| all.shown_for(input)) {
                messages.extend([Message::User(example.question()), Message::Assistant(plain_text(&example.reply))]);
            }
        }
        messages.extend_from_slice(turns);
        Request::new(messages, max_tokens).with_schema(schema)
    }

    fn decoded<T: DeserializeOwned>(&mut self, role: Role, reply: &Reply) -> Result<T, Failure> {
        self.steps.push(Step { section: Some(role.heading().into()), ..Step::new(StepKind::Model, reply.text.trim()) });
        if reply.cut_off {
            return Err(Failure::CutOff);
        }
        serde_json::from_str(&reply.text).map_err(|error| Failure::Unparseable(error.to_string()))
    }
}
