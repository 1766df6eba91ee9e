//! Finds the JSON in an answer, and is the scorer `json`.

use std::borrow::Cow;

use serde_json::Value;

use super::{Scored, Submission, shown};
use crate::engine::text::clipped;
use crate::engine::trial::{Miss, MissKind};

fn unparseable(problem: &str, answer: &Value) -> Miss {
    Miss::new(MissKind::Unparseable, format!("unparseable: {problem}, got {}", shown(answer)))
}

/// The answer's JSON: all of it, or what is in its code fence, or the one object (or list) in its prose. An answer with
/// two different ones has none, or a list of guesses would pass.
pub(super) fn json_in(answer: &Value, wants_a_list: bool) -> Result<Cow<'_, Value>, Miss> {
    let Some(text) = answer.as_str() else {
        return Ok(Cow::Borrowed(answer));
    };
    if let Ok(whole) = serde_json::from_str(text) {
        return Ok(Cow::Owned(whole));
    }
    let fenced = text.split("```").skip(1).step_by(2).map(|block| block.trim_start_matches(char::is_alphabetic));
    let mut found: Vec<Value> = fenced.filter_map(|block| serde_json::from_str(block).ok()).collect();
    if found.is_empty() {
        found = in_prose(text);
        found.retain(|value| value.is_array() == wants_a_list);
    }
    found.dedup();
    match (found.pop(), found.is_empty()) {
        (Some(only), true) => Ok(Cow::Owned(only)),
        (Some(_), false) => {
            Err(Miss { is_ambiguous: true, ..unparseable("expected one JSON value and not several", answer) })
        }
        (None, _) => {
            Err(unparseable(if wants_a_list { "expected a JSON list" } else { "expected a JSON object" }, answer))
        }
    }
}

/// The objects and lists in `text` that are inside no other brackets. A sound part of broken JSON is not one.
fn in_prose(mut text: &str) -> Vec<Value> {
    let mut found = Vec::new();
    while let Some(start) = text.find(['{', '[']) {
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>();
        let length = match values.next() {
            Some(Ok(value)) => (found.push(value), values.byte_offset()).1,
            _ => bracketed_length(&text[start..]),
        };
        text = &text[start + length..];
    }
    found
}

/// How far it is to the end of the bracket that `text` opens with, or to the end of the text.
fn bracketed_length(text: &str) -> usize {
    let mut depth = 0;
    let closes = |byte: u8| {
        depth += i64::from(matches!(byte, b'{' | b'[')) - i64::from(matches!(byte, b'}' | b']'));
        depth == 0
    };
    text.bytes().position(closes).map_or(text.len(), |at| at + 1)
}

/// Any useful schema has one of these at its top.
const KEYWORDS: [&str; 12] =
    ["type", "properties", "required", "items", "enum", "const", "anyOf", "oneOf", "allOf", "not", "if", "$ref"];

/// A JSON schema, ready to check values.
pub(crate) struct Schema(boon::Schemas, boon::SchemaIndex);

impl Schema {
    pub(crate) fn compile(schema: &Value) -> Result<Self, String> {
        const NAME: &str = "munshi:///schema.json";
        // Any object is a valid schema, so a sample of the answer would pass for one that allows everything.
        if !KEYWORDS.iter().any(|keyword| schema.get(keyword).is_some()) {
            return Err(
                r#"that is not a JSON schema, or demands nothing; one starts like {"type": "object", "properties": …}"#
                    .into(),
            );
        }
        let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
        // With no loader, a `$ref` to a file or an address is an error and is never followed.
        compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
        compiler.enable_format_assertions();
        let invalid = |error| format!("the JSON schema is not valid: {}", clipped(&format!("{error:#}"), 300));
        compiler.add_resource(NAME, schema.clone()).map_err(invalid)?;
        let index = compiler.compile(NAME, &mut schemas).map_err(invalid)?;
        Ok(Self(schemas, index))
    }

    fn check(&self, value: &Value) -> Result<(), Miss> {
        self.0.validate(value, self.1).map_err(|error| {
            let problems: Vec<String> =
                error.causes.iter().take(3).map(|cause| clipped(&cause.to_string(), 200)).collect();
            Miss::new(MissKind::WrongShape, format!("the JSON does not fit its schema: {}", problems.join("; ")))
        })
    }
}

pub(super) fn is_valid(Submission { expect, answer, options, .. }: &Submission<'_>) -> Scored {
    let schema = (!expect.is_null()).then(|| Schema::compile(expect)).transpose()?;
    let found = match answer.as_str().filter(|_| options.whole) {
        Some(text) => {
            serde_json::from_str(text).map(Cow::Owned).map_err(|_| unparseable("expected JSON alone", answer))
        }
        // With no schema, the question is only whether the answer holds an object or a list.
        None if schema.is_none() => match json_in(answer, false) {
            Err(miss) if miss.is_ambiguous => return Ok(Ok(())),
            Ok(found) if !found.is_object() && !found.is_array() => {
                Err(unparseable("expected a JSON object or list", answer))
            }
            other => other,
        },
        None => json_in(answer, expect["type"] == "array"),
    };
    Ok(found.and_then(|found| match expect.get("const") {
        // The schema's own complaint would name neither value.
        Some(only) if *only != *found && schema.iter().any(|schema| schema.check(&found).is_err()) => {
            Err(Miss::new(MissKind::WrongAnswer, format!("expected {}, got {}", shown(only), shown(&found))))
        }
        _ => schema.iter().try_for_each(|schema| schema.check(&found)),
    }))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn found(text: &str) -> Option<Value> {
        json_in(&text.into(), false).ok().map(Cow::into_owned)
    }

    #[test]
    fn one_object_is_found_wherever_it_stands() {
        for text in [
            "```json\n{\"a\": 1}\n```",
            "Like {this}: ```{\"a\": 1}``` and not {\"b\": 2}",
            "As in [1], it is {\"a\": 1}. Again: {\"a\":1}",
        ] {
            assert_eq!(found(text), Some(json!({"a": 1})), "{text}");
        }
    }

    #[test]
    fn guesses_and_parts_of_broken_json_are_not() {
        for text in ["{\"a\": 1} or {\"a\": 2}", "{\"x\": {\"a\": 1}, oops}", "{\"x\": [{\"a\": 1}", "see [1]", ""] {
            assert_eq!(found(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn an_object_survives_any_prose_and_any_text_of_its_own(prose in "[a-zé ₹.\n]{0,9}", inside in "[{}\\[\\]\"é a]{0,9}") {
            let object = json!({"a": inside});
            prop_assert_eq!(found(&format!("{prose}{object}{prose}")), Some(object));
            let _ = found(&format!("{inside}{prose}{inside}"));
        }
    }
}
