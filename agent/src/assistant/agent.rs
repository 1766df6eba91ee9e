//! The agent's entry points. Each one starts a job, and returns its result with the steps that led to it.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::civil::Date;
use serde_json::Value;

use super::answer::Answer;
use super::context::{Classifier, Context};
use super::conversation::{self, Session};
use super::job::Job;
use super::specialists::{self, ChatReading, Classification};
use crate::data::bills::{ReadDocument, Reader};
use crate::data::sales::Rows;
use crate::domain::bills::{DocumentKind, Topic};
use crate::domain::gst::Document;
use crate::domain::judgment::Judgment;
use crate::domain::reconcile::Rules;
use crate::domain::suppliers::{Intent, QuoteReading};
use crate::llm::failure::Failure;
use crate::llm::model::Model;
use crate::llm::soul::{Role, Soul};
use crate::llm::trace::Traced;
use crate::support::fingerprint::fingerprint;

/// The assistant. Evaluation cases and the owner's own questions both run through this same code.
#[derive(Clone)]
pub struct Agent {
    context: Context,
}

impl Agent {
    /// With no model, rules answer what they can and the rest goes to the owner. `as_of` is the
    /// date for deadlines and stale rates; the agent never reads the clock.
    pub fn new(soul: impl Into<Arc<Soul>>, model: Option<Model>, as_of: Date) -> Self {
        let (rules, classifier) = (Rules::default(), Classifier::default());
        Self { context: Context { soul: soul.into(), model, as_of, home: None, rules, classifier } }
    }

    /// Lets tools read the owner's files under `home/data`, and keeps memory and the audit log
    /// under `home/.munshi`.
    pub fn at_home(self, home: impl Into<PathBuf>) -> Self {
        Self { context: Context { home: Some(home.into()), ..self.context } }
    }

    /// Answers one message from the owner.
    pub async fn ask(&self, message: &str) -> Traced<Answer> {
        self.reply(&mut Session::default(), message, None).await
    }

    /// Finds the HSN code of a product, or the fact that is needed to find it.
    pub async fn classify(&self, product: &str) -> Traced<Classification> {
        let mut job = Job::new(&self.context);
        let result = specialists::classify(product, &mut job).await;
        job.finish(&format!("Munshi was asked for the HSN code of “{product}”."), result, |found| {
            Some(found.text.clone())
        })
    }
}

/// What the `munshi` binary needs of the agent, beyond its stable interface.
#[expect(async_fn_in_trait, reason = "it has one implementation, whose futures are Send")]
pub trait AgentInternals {
    /// Classifies against a whole tariff.
    fn with_classifier(self, classifier: Classifier) -> Self;

    /// Returns the same agent with another date as today.
    fn on(self, as_of: Date) -> Self;

    /// Reads and matches the owner's books by her own settings.
    fn with_rules(self, rules: Rules) -> Self;

    /// Answers a message in the light of those before it. `meant` is the tool that she says it is for, if she has said.
    async fn reply(&self, session: &mut Session, message: &str, meant: Option<&str>) -> Traced<Answer>;

    /// Runs one of the tools in `signatures` for another program.
    async fn call(&self, tool: &str, args: Value) -> Traced<Answer>;

    /// Finds a product's HSN code without writing to the audit log, to compare it with the code that the owner gives.
    async fn classify_unlogged(&self, product: &str) -> Result<Classification, Failure>;

    /// Says whether an entry in the books and one on the portal are the same document.
    async fn judge(&self, books: &Document, portal: &Document) -> Traced<Judgment>;

    /// Reads an order or an agreed price from one chat message.
    async fn read_chat(&self, message: &str) -> Traced<ChatReading>;

    /// Answers a question from the sales marts, by a query that the model writes. `None` with no model or no sales.
    async fn query(&self, question: &str, most_rows: usize) -> Traced<Option<Rows>>;

    /// Finishes a document that rules have read: asks the model about a bill's failing fields, or finds an agreement's
    /// terms. On a failure, the document keeps what was read until then. Nothing is written to the audit log.
    async fn finish_reading(&self, document: &mut ReadDocument, reader: &Reader) -> Traced<()>;

    /// Says what one clause of an agreement is about.
    async fn topic_of(&self, clause: &str) -> Traced<Topic>;

    /// Says what a supplier's reply to a chase comes to. `None` if it was not read.
    async fn read_reply(&self, message: &str) -> Traced<Option<Intent>>;

    async fn read_quote(&self, message: &str) -> Traced<QuoteReading>;

    fn has_model(&self) -> bool;

    /// A short hash of the model and the judging prompt. It is stored with each piece of advice, so that advice from
    /// different models or prompts can be told apart.
    fn adviser(&self) -> String;

    /// Asks the model for its opinion of a pair that is in review, given the pair's signals as sentences. Returns
    /// `None` if there is no model.
    async fn advise(&self, signals: &[String]) -> Option<Result<Judgment, Failure>>;
}

impl AgentInternals for Agent {
    fn with_classifier(self, classifier: Classifier) -> Self {
        Self { context: Context { classifier, ..self.context } }
    }

    fn on(self, as_of: Date) -> Self {
        Self { context: Context { as_of, ..self.context } }
    }

    fn with_rules(self, rules: Rules) -> Self {
        Self { context: Context { rules, ..self.context } }
    }

    async fn reply(&self, session: &mut Session, message: &str, meant: Option<&str>) -> Traced<Answer> {
        let mut job = Job::new(&self.context);
        let result = conversation::converse(session, message, meant, &mut job).await;
        job.finish(&format!("Munshi was asked: “{message}”"), result, |_| None)
    }

    async fn call(&self, tool: &str, args: Value) -> Traced<Answer> {
        let (mut job, description) =
            (Job::new(&self.context), format!("The tool “{tool}” was called directly, with {args}."));
        let result = conversation::call(tool, args, &mut job).await;
        job.finish(&description, result, |_| None)
    }

    async fn classify_unlogged(&self, product: &str) -> Result<Classification, Failure> {
        specialists::classify(product, &mut Job::new(&self.context)).await
    }

    async fn judge(&self, books: &Document, portal: &Document) -> Traced<Judgment> {
        let mut job = Job::new(&self.context);
        let result = specialists::judge(books, portal, &mut job).await;
        let description = format!("Munshi was asked whether {} is {}.", books.described(), portal.described());
        job.finish(&description, result, |judgment| Some(judgment.to_string()))
    }

    async fn read_chat(&self, message: &str) -> Traced<ChatReading> {
        let mut job = Job::new(&self.context);
        let result = specialists::read_chat(message, &mut job).await;
        job.finish("Munshi was given a chat message to read.", result, |read| Some(format!("it is {}.", read.reading)))
    }

    async fn query(&self, question: &str, most_rows: usize) -> Traced<Option<Rows>> {
        let mut job = Job::new(&self.context);
        let result = specialists::write_sql(question, most_rows, &mut job).await;
        job.finish(&format!("Munshi was asked: “{question}”"), result, |_| None)
    }

    async fn finish_reading(&self, document: &mut ReadDocument, reader: &Reader) -> Traced<()> {
        let mut job = Job::new(&self.context);
        let result = match document.bill.kind {
            DocumentKind::Agreement => specialists::read_agreement(document, &mut job).await,
            _ => specialists::repair_bill(document, reader, &mut job).await,
        };
        Traced { result, steps: job.steps }
    }

    async fn topic_of(&self, clause: &str) -> Traced<Topic> {
        let mut job = Job::new(&self.context);
        Traced { result: specialists::topic_of(clause, &mut job).await, steps: job.steps }
    }

    async fn read_reply(&self, message: &str) -> Traced<Option<Intent>> {
        let mut job = Job::new(&self.context);
        Traced { result: specialists::read_reply(message, &mut job).await, steps: job.steps }
    }

    async fn read_quote(&self, message: &str) -> Traced<QuoteReading> {
        let mut job = Job::new(&self.context);
        Traced { result: specialists::read_quote(message, &mut job).await, steps: job.steps }
    }

    fn has_model(&self) -> bool {
        self.context.model.is_some()
    }

    fn adviser(&self) -> String {
        let digest = self.context.model.as_ref().map_or("", |model| &model.identity().digest);
        let (soul, role) = (&self.context.soul, Role::PairJudgment);
        let examples: String = soul.examples_for(role).iter().map(ToString::to_string).collect();
        fingerprint(format!("{digest} {}{examples}", soul.system_for(role)))[..16].into()
    }

    async fn advise(&self, signals: &[String]) -> Option<Result<Judgment, Failure>> {
        Some(specialists::advise(&signals.join(" "), self.context.model.as_ref()?, &mut Job::new(&self.context)).await)
    }
}
