//! Says whether two entries are one document. The model's verdict is only ever advice.

use serde_json::json;

use crate::assistant::job::Job;
use crate::domain::figures::Figures;
use crate::domain::gst::Document;
use crate::domain::judgment::{Confidence, Judgment, PairVerdict};
use crate::domain::matching::{Assessment, Class};
use crate::domain::reconcile::resolve_suppliers;
use crate::llm::failure::Failure;
use crate::llm::model::{Message, Model, object_schema, one_of};
use crate::llm::soul::Role;
use crate::llm::trace::StepKind;

const MAX_REASONING_CHARS: u32 = 140;
const MAX_TOKENS: u32 = 120;

pub(crate) async fn judge(books: &Document, portal: &Document, job: &mut Job<'_>) -> Result<Judgment, Failure> {
    let (books, memory) = (&mut books.clone(), job.context.store()?.map(|store| store.memory()).transpose()?);
    resolve_suppliers([&mut *books].into_iter(), [portal].into_iter(), &job.context.rules, &memory.unwrap_or_default());
    let pair = Assessment::of(books, portal, &job.context.rules.matching);
    let signals = pair.explain(books, portal).join(" ");
    let (verdict, confidence) = match (pair.class, job.model()) {
        (Class::Match, _) => (PairVerdict::Same, Confidence::High),
        (Class::None, _) => (PairVerdict::Different, Confidence::High),
        (Class::Ambiguous, None) => (PairVerdict::Unsure, Confidence::Low),
        (Class::Ambiguous, Some(model)) => return advise(&signals, model, job).await,
    };
    job.note(StepKind::Rule, &signals);
    Ok(Judgment { verdict, confidence, reasoning: signals })
}

/// The model's opinion of an ambiguous pair. It sees the signals in words, which is shorter than
/// the two documents and spares it the arithmetic.
pub(crate) async fn advise(signals: &str, model: &Model, job: &mut Job<'_>) -> Result<Judgment, Failure> {
    job.note(StepKind::Request, signals);
    let schema = object_schema([
        ("verdict", one_of(["same", "different", "unsure"])),
        ("confidence", one_of(["low", "medium", "high"])),
        ("reasoning", json!({"type": "string", "maxLength": MAX_REASONING_CHARS})),
    ]);
    let mut judgment: Judgment =
        job.consult(model, Role::PairJudgment, &[Message::User(signals.into())], schema, MAX_TOKENS).await?;
    // The schema's length limit cuts a long reply in mid-sentence, so the cut is marked.
    if judgment.reasoning.chars().count() >= MAX_REASONING_CHARS as usize {
        judgment.reasoning.push('…');
    }
    if let Some(figure) = Figures::in_text(signals).first_invented(&judgment.reasoning) {
        job.note(StepKind::Guard, format!("the reasoning invented {figure}, so the signals are shown in its place"));
        judgment.reasoning = signals.into();
    }
    Ok(judgment)
}
