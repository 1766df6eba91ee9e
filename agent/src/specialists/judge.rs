//! Says whether two entries are one document. The model's verdict is only ever advice.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Confidence;
use crate::agent::Work;
use crate::conversation::Figures;
use crate::gst::Document;
use crate::llm::model::{Message, Model, object_schema, one_of};
use crate::matching::{Assessment, Class};
use crate::reconcile::resolve_suppliers;
use crate::soul::Role;
use crate::{Failure, StepKind};

const MAX_REASONING_CHARS: u32 = 140;
const MAX_TOKENS: u32 = 120;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PairVerdict {
    Same,
    Different,
    Unsure,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Judgment {
    pub verdict: PairVerdict,
    pub confidence: Confidence,
    pub reasoning: String,
}

impl std::fmt::Display for Judgment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verdict = format!("{:?}, with {:?} confidence", self.verdict, self.confidence);
        write!(f, "{}. {}", verdict.to_lowercase(), self.reasoning)
    }
}

pub(crate) async fn judge(books: &Document, portal: &Document, work: &mut Work<'_>) -> Result<Judgment, Failure> {
    let (books, memory) = (&mut books.clone(), work.agent.store()?.map(|store| store.memory()).transpose()?);
    resolve_suppliers([&mut *books].into_iter(), [portal].into_iter(), &work.agent.rules, &memory.unwrap_or_default());
    let pair = Assessment::of(books, portal, &work.agent.rules.matching);
    let signals = pair.explain(books, portal).join(" ");
    let (verdict, confidence) = match (pair.class, work.model()) {
        (Class::Match, _) => (PairVerdict::Same, Confidence::High),
        (Class::None, _) => (PairVerdict::Different, Confidence::High),
        (Class::Ambiguous, None) => (PairVerdict::Unsure, Confidence::Low),
        (Class::Ambiguous, Some(model)) => return advise(&signals, model, work).await,
    };
    work.note(StepKind::Rule, &signals);
    Ok(Judgment { verdict, confidence, reasoning: signals })
}

/// The model's opinion of an ambiguous pair. It sees the signals in words, which is shorter than
/// the two documents and spares it the arithmetic.
pub(crate) async fn advise(signals: &str, model: &Model, work: &mut Work<'_>) -> Result<Judgment, Failure> {
    work.note(StepKind::Request, signals);
    let schema = object_schema([
        ("verdict", one_of(["same", "different", "unsure"])),
        ("confidence", one_of(["low", "medium", "high"])),
        ("reasoning", json!({"type": "string", "maxLength": MAX_REASONING_CHARS})),
    ]);
    let mut judgment: Judgment =
        work.consult(model, Role::Judging, &[Message::User(signals.into())], schema, MAX_TOKENS).await?;
    // The schema's limit stops a ramble in mid-sentence.
    if judgment.reasoning.chars().count() >= MAX_REASONING_CHARS as usize {
        judgment.reasoning.push('…');
    }
    if let Some(figure) = Figures::in_text(signals).first_invented(&judgment.reasoning) {
        work.note(StepKind::Guard, format!("the reasoning invented {figure}, so the signals are shown in its place"));
        judgment.reasoning = signals.into();
    }
    Ok(judgment)
}
