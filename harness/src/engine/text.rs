//! Shortens values and text for messages.

pub(crate) use munshi_agent::internal::words::plain_text;
use munshi_agent::model::Identity;
use serde_json::Value;

/// Spells out the characters that could move a terminal's cursor or reorder its text.
pub(crate) fn printable(text: &str) -> String {
    let is_unsafe = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut out = String::with_capacity(text.len());
    text.chars().for_each(|c| if is_unsafe(c) { out.extend(c.escape_default()) } else { out.push(c) });
    out
}

/// On one line, and no longer than `limit` characters.
pub(crate) fn clipped(text: &str, limit: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// The telling part of an answer or an input, on one short line.
pub(crate) fn gist(answer: &Value) -> String {
    let telling = ["text", "verdict"].iter().find_map(|field| answer.get(field)).unwrap_or(answer);
    if telling.is_null() { "no answer".into() } else { clipped(&plain_text(telling), 100) }
}

pub(crate) fn chance(p_value: f64) -> String {
    if p_value < 0.001 { "p < 0.001".into() } else { format!("p = {p_value:.3}") }
}

/// Enough of a hash to tell it from others.
pub(crate) fn short(hash: &str) -> String {
    hash.trim_start_matches("sha256:").chars().take(12).collect()
}

pub(crate) fn model_name(model: Option<&Identity>) -> String {
    model.map_or("rules alone".into(), |model| format!("{} (digest {})", model.name, short(&model.digest)))
}
