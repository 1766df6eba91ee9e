//! Scorers of an answer's words: `contains`, `substring`, `regex` and `f1`.

use std::collections::HashMap;

use regex::Regex;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::{Scored, Submission, shown};
use crate::engine::text::plain_text;
use crate::engine::trial::{Miss, MissKind};

const F1_THRESHOLD: f64 = 0.5;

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

/// The answer as it was written. Unlike [`words`], this keeps the keys and punctuation of JSON.
fn whole_text(answer: &Value) -> String {
    answer.get("text").filter(|text| text.is_string()).map_or_else(|| plain_text(answer), plain_text)
}

/// Each text must be somewhere in the answer, even inside a word.
pub(super) fn has_substrings(Submission { expect, answer, options, .. }: &Submission<'_>) -> Scored {
    let wanted: Vec<String> =
        expect.as_array().map_or(std::slice::from_ref(*expect), Vec::as_slice).iter().map(plain_text).collect();
    if expect.is_object() || expect.is_null() || wanted.is_empty() || wanted.iter().any(String::is_empty) {
        return Err("the scorer `substring` expects a text or a list of them, none empty".into());
    }
    let cased = |text: &str| if options.match_case == Some(false) { text.to_lowercase() } else { text.into() };
    let text = cased(&whole_text(answer));
    let missing: Vec<&String> = wanted.iter().filter(|part| !text.contains(&cased(part))).collect();
    let miss = || Miss {
        credit: 1.0 - missing.len() as f64 / wanted.len() as f64,
        ..Miss::new(MissKind::MissingPhrase, format!("expected it to hold {missing:?}, got {}", shown(answer)))
    };
    Ok(missing.is_empty().then_some(()).ok_or_else(miss))
}

/// How often each word comes, ignoring case, punctuation and English articles, as SQuAD's measure does.
fn bag_of_words(text: &str) -> HashMap<String, usize> {
    let (plain, mut bag) =
        (folded(text).replace(|c: char| c.is_ascii_punctuation() || "“”…।".contains(c), ""), HashMap::new());
    let words = plain.split_whitespace().filter(|word| !["a", "an", "the"].contains(word));
    words.for_each(|word| *bag.entry(word.to_owned()).or_default() += 1);
    bag
}

/// The best token F1 against any of the expected answers. It is the credit, and passes at the threshold.
pub(super) fn overlaps(Submission { expect, answer, options, .. }: &Submission<'_>) -> Scored {
    let references = expect.as_array().map_or(std::slice::from_ref(*expect), Vec::as_slice);
    let references: Vec<_> = references.iter().map(|reference| bag_of_words(&words(reference))).collect();
    if expect.is_object() || references.is_empty() || references.iter().any(HashMap::is_empty) {
        return Err("the scorer `f1` expects an answer in words, or a list of acceptable ones".into());
    }
    let given = bag_of_words(&words(answer));
    let f1 = |reference: &HashMap<String, usize>| {
        let shared: usize = reference.iter().map(|(word, count)| *count.min(given.get(word).unwrap_or(&0))).sum();
        2.0 * shared as f64 / (reference.values().sum::<usize>() + given.values().sum::<usize>()) as f64
    };
    let (best, least) = (references.iter().map(f1).fold(0.0, f64::max), options.threshold.unwrap_or(F1_THRESHOLD));
    let reason = || format!("its F1 is {best:.2}, under {least}: expected {}, got {}", shown(expect), shown(answer));
    Ok((best >= least).then_some(()).ok_or_else(|| Miss { credit: best, ..Miss::new(MissKind::WrongAnswer, reason()) }))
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
