//! Scorers of an answer's words: `contains` and `regex`.

use regex::Regex;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::{Scored, Submission, shown};
use crate::engine::text::plain_text;
use crate::engine::trial::{Miss, MissKind};

/// What an answer says: its `text` if it has one, or else its values without their keys.
pub(super) fn words(answer: &Value) -> String {
    let joined = |values: &mut dyn Iterator<Item = &Value>| values.map(words).collect::<Vec<_>>().join("\n");
    match answer.get("text").unwrap_or(answer) {
        Value::Null => String::new(),
        Value::Array(values) => joined(&mut values.iter()),
        Value::Object(fields) => joined(&mut fields.values()),
        plain => plain_text(plain),
    }
}

fn folded(text: &str) -> String {
    let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ");
    spaced.to_lowercase().replace(['‘', '’'], "'").nfc().collect()
}

fn phrases(expect: &Value) -> Result<Vec<String>, String> {
    let listed = expect.as_array().map_or(std::slice::from_ref(expect), Vec::as_slice);
    let phrases: Vec<String> = listed.iter().map(|phrase| folded(&plain_text(phrase))).collect();
    if expect.is_object() || phrases.is_empty() || phrases.iter().any(String::is_empty) {
        return Err("the scorer `contains` expects a phrase or a list of them, none blank".into());
    }
    Ok(phrases)
}

/// A phrase must stand whole: "no" is not in "know", "can" in "can't", nor "18" in "18.5" or "-18".
pub(super) fn contains(Submission { expect, answer, .. }: &Submission<'_>) -> Scored {
    let (phrases, answer) = (phrases(expect)?, words(answer));
    let text = folded(&answer);
    let is_present = |phrase: &String| {
        text.char_indices().filter(|(at, _)| text[*at..].starts_with(phrase)).any(|(at, _)| {
            let (before, after) = (&text[..at], &text[at + phrase.len()..]);
            let signed =
                before.strip_suffix(['-', '−', '–']).is_some_and(|rest| !rest.ends_with(char::is_alphanumeric));
            let is_negated = after.starts_with("'t") || signed && phrase.starts_with(|c: char| c.is_ascii_digit());
            !is_negated
                && !runs_on(phrase.chars().next(), before.chars().rev())
                && !runs_on(phrase.chars().next_back(), after.chars())
        })
    };
    let missing: Vec<&String> = phrases.iter().filter(|phrase| !is_present(phrase)).collect();
    if missing.is_empty() {
        return Ok(Ok(()));
    }
    let reason = format!("expected it to say {missing:?}, got {}", shown(&answer.into()));
    let credit = 1.0 - missing.len() as f64 / phrases.len() as f64;
    Ok(Err(Miss { credit, ..Miss::new(MissKind::MissingPhrase, reason) }))
}

/// Whether the word or number with `edge` at its end goes on into what lies `beyond`. Scripts
/// that are written without spaces have no such edges.
fn runs_on(edge: Option<char>, mut beyond: impl Iterator<Item = char>) -> bool {
    let is_spaced = |c: char| c.is_alphanumeric() && c < '\u{0e00}';
    match (edge, beyond.next(), beyond.next()) {
        (Some('0'..='9'), Some('.' | ','), Some('0'..='9')) => true,
        (Some(edge), Some(next), _) => is_spaced(edge) && is_spaced(next),
        _ => false,
    }
}

fn pattern(expect: &Value) -> Result<Regex, String> {
    let text = expect.as_str().ok_or("the scorer `regex` expects a pattern, as a string")?;
    let pattern = Regex::new(text).map_err(|error| format!("the pattern {text:?} is not valid: {error}"))?;
    if pattern.is_match("") {
        return Err(format!("the pattern {text:?} matches even a blank answer; make it demand something"));
    }
    Ok(pattern)
}

pub(super) fn matches(Submission { expect, answer, .. }: &Submission<'_>) -> Scored {
    let (pattern, answer) = (pattern(expect)?, words(answer));
    let miss = || {
        Miss::new(MissKind::NoMatch, format!("expected a match for {pattern}, got {}", shown(&answer.as_str().into())))
    };
    Ok(pattern.is_match(answer.trim()).then_some(()).ok_or_else(miss))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rust_decimal::Decimal;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_figure_is_found_whatever_surrounds_it(hundredths in -10_i64.pow(12)..10_i64.pow(12), noise in "\\PC{0,30}") {
            let figure = Decimal::new(hundredths, 2).to_string();
            let said = format!("{noise} {figure} is {noise}");
            prop_assert!(contains(&Submission::bare(&figure.into(), &said.into())).unwrap().is_ok());
        }
    }
}
