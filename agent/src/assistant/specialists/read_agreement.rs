//! Finds what an agreement says on each topic. The model only names the topic of a sentence that code has cut from the
//! document, so it cannot misquote.

use serde::Deserialize;

use crate::assistant::job::Job;
use crate::data::bills::ReadDocument;
use crate::domain::bills::{Topic, clauses_in, terms_of};
use crate::llm::failure::Failure;
use crate::llm::model::{Message, object_schema, one_of};
use crate::llm::soul::Role;
use crate::llm::trace::StepKind;

const MAX_TOKENS: u32 = 30;
/// Each sentence takes a call. In a longer agreement, only those with a topic's usual wording are put to the model.
const MOST_SENTENCES: usize = 80;

#[derive(Deserialize)]
struct Reply {
    topic: Topic,
}

pub(crate) async fn topic_of(clause: &str, job: &mut Job<'_>) -> Result<Topic, Failure> {
    let Some(model) = job.model() else {
        job.note(StepKind::Rule, "the topic was told by its usual wording");
        return Ok(Topic::by_rule(clause));
    };
    let schema = object_schema([("topic", one_of(Topic::SOUGHT.into_iter().chain([Topic::Other]).map(Topic::key)))]);
    let reply: Reply =
        job.consult(model, Role::AgreementReading, &[Message::User(clause.into())], schema, MAX_TOKENS).await?;
    Ok(reply.topic)
}

pub(crate) async fn read_agreement(document: &mut ReadDocument, job: &mut Job<'_>) -> Result<(), Failure> {
    let mut clauses =
        Vec::from_iter(clauses_in(&document.pages).into_iter().map(|it| (it.clone(), Topic::by_rule(&it.quote))));
    // This stands if the model fails part of the way through.
    document.terms = terms_of(&clauses);
    let is_long = clauses.len() > MOST_SENTENCES;
    if is_long || job.model().is_none() {
        document
            .warnings
            .push("its clauses were found by their usual wording, so one that is worded otherwise was missed".into());
    }
    for (clause, topic) in
        clauses.iter_mut().filter(|(_, topic)| !is_long || *topic != Topic::Other).take(MOST_SENTENCES)
    {
        *topic = topic_of(&clause.quote, job).await?;
    }
    document.terms = terms_of(&clauses);
    Ok(())
}
