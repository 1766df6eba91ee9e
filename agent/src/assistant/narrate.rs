//! Puts the steps of a job into sentences for the audit log.

use serde_json::{Map, Value};

use crate::data::store::{EntryKind, MUNSHI, Note};
use crate::llm::trace::{Step, StepKind};
use crate::support::words::plain_text;

/// Longer texts are cut to this length, which is enough to tell what was asked.
const MAX_CHARS: usize = 2000;

pub(crate) fn note(kind: EntryKind, text: &str) -> Note {
    let end = text.char_indices().nth(MAX_CHARS).map_or(text.len(), |(end, _)| end);
    Note::new(kind, MUNSHI, format!("{}{}", &text[..end], if end < text.len() { "…" } else { "" }))
}

pub(crate) fn of_step(step: &Step) -> Option<Note> {
    let text = &step.text;
    let (kind, sentence) = match (step.kind, &step.tool) {
        (StepKind::Tool, Some(tool)) => {
            let result = text.strip_prefix(&format!("{tool}: ")).unwrap_or(text);
            let result = if step.is_private { result.lines().next().unwrap_or("") } else { result };
            (EntryKind::Tool, format!("Munshi used its tool “{}”: {result}", tool.replace('_', " ")))
        }
        (StepKind::Model, _) => (EntryKind::Judgment, format!("The model gave {}.", in_words(text))),
        (StepKind::Rule, _) => {
            (EntryKind::Computation, format!("Munshi needed no model: {}.", text.trim_end_matches('.')))
        }
        (StepKind::Repair, _) => (EntryKind::Computation, format!("Munshi sent the model's reply back: {text}.")),
        (StepKind::Guard, _) => (EntryKind::Computation, format!("Munshi overruled the model: {text}.")),
        (StepKind::Tool | StepKind::Request | StepKind::Reported, _) => return None,
    };
    Some(note(kind, &sentence))
}

/// `{"tool": "compute_tax", "rate": "18"}` is `the tool “compute_tax”, the rate “18”`.
fn in_words(reply: &str) -> String {
    let Ok(fields) = serde_json::from_str::<Map<String, Value>>(reply) else {
        return format!("the reply “{reply}”");
    };
    let field = |(name, value): (&String, &Value)| format!("the {} “{}”", name.replace('_', " "), plain_text(value));
    fields.iter().map(field).collect::<Vec<_>>().join(", ")
}
