//! The default scorer: the answer must equal what is expected.

use munshi_agent::internal::money::parse_decimal;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::shown;
use crate::engine::text::plain_text;
use crate::engine::trial::{Confusion, Miss, MissKind};

/// A field whose values are compared in a way of their own.
#[derive(Debug)]
pub(crate) struct FieldRule {
    /// The field's path, with a full stop between levels.
    pub(crate) field: &'static str,
    /// Takes the expected text and the given one.
    pub(crate) agrees: fn(&str, &str) -> bool,
}

/// Strings are compared trimmed and case-folded, and objects by the fields that `expect` names.
pub(crate) fn exact(expect: &Value, answer: &Value, rules: &[FieldRule]) -> Result<(), Miss> {
    compare("", expect, answer, rules)
}

pub(super) fn compare(pointer: &str, expect: &Value, answer: &Value, rules: &[FieldRule]) -> Result<(), Miss> {
    let field = pointer.trim_start_matches('/').replace('/', ".");
    let agrees = match (expect, answer) {
        (Value::Object(fields), Value::Object(_)) => {
            return fields
                .iter()
                .try_for_each(|(key, value)| compare(&format!("{pointer}/{key}"), value, &answer[key], rules));
        }
        (Value::Object(_), _) if pointer.is_empty() => return Err(unparseable(answer)),
        (Value::Array(expected), Value::Array(given)) => {
            expected.len() == given.len()
                && expected.iter().zip(given).all(|(expect, answer)| compare(pointer, expect, answer, rules).is_ok())
        }
        (Value::Null, _) | (_, Value::Null) => expect == answer,
        _ if let Some(rule) = rules.iter().find(|rule| rule.field == field) => {
            (rule.agrees)(&plain_text(expect), &plain_text(answer))
        }
        // As strings, `007` and `7` may be different labels; only a number is compared as one.
        (Value::Number(_), _) => {
            parse_decimal(&fold(expect)).is_some_and(|number| Some(number) == parse_decimal(&fold(answer)))
                || fold(expect) == fold(answer)
        }
        _ => fold(expect) == fold(answer),
    };
    if agrees {
        return Ok(());
    }
    let about = if field.is_empty() { String::new() } else { format!("{field}: ") };
    let reason = format!("{about}expected {}, got {}", shown(expect), shown(answer));
    let is_word = expect.as_str().is_some_and(|text| text.contains(char::is_alphabetic));
    if !is_word {
        return Err(Miss::new(
            if field.is_empty() { MissKind::WrongAnswer } else { MissKind::WrongField(field) },
            reason,
        ));
    }
    let confusion = Confusion {
        field: pointer.into(),
        expected: plain_text(expect).trim().into(),
        given: plain_text(answer).trim().into(),
    };
    let kind = MissKind::WrongLabel { field, expected: confusion.expected.clone() };
    Err(Miss { kind, reason, confusion: Some(confusion.into()), credit: 0.0 })
}

pub(super) fn unparseable(answer: &Value) -> Miss {
    Miss::new(MissKind::Unparseable, format!("unparseable: expected a JSON object, got {}", shown(answer)))
}

fn fold(value: &Value) -> String {
    plain_text(value).trim().replace("\r\n", "\n").to_lowercase().nfc().collect()
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use serde_json::json;

    pub(crate) const PREFIX: FieldRule =
        FieldRule { field: "code", agrees: |expected, given| given.starts_with(expected) };

    #[test]
    fn passes_and_fails_as_documented() {
        for (expect, answer, passes) in [
            (json!("Card_Arrival"), json!(" card_arrival\n"), true),
            (json!("Café"), json!("cafe\u{301}"), true),
            (json!("a\nb"), json!("a\r\nb"), true),
            (json!("card"), json!("not card"), false),
            (json!("007"), json!("7"), false),
            (json!(7), json!("7.0"), true),
            (json!({"code": "44"}), json!({"code": "4414", "more": 1}), true),
            (json!({"code": "45"}), json!({"code": "4414"}), false),
            (json!({"other": "44"}), json!({"other": "4414"}), false),
            (json!({"code": null}), json!({"code": "4414"}), false),
            (json!({"a": {"b": [1, true]}}), json!({"a": {"b": [1, true]}}), true),
            (json!({"a": {"b": [1]}}), json!({"a": {"b": [1, 2]}}), false),
            (json!({"a": "null"}), json!({}), false),
        ] {
            assert_eq!(exact(&expect, &answer, &[PREFIX]).is_ok(), passes, "{expect} against {answer}");
        }
    }

    #[test]
    fn unparseable_is_not_the_same_as_wrong() {
        assert_eq!(exact(&json!({"a": "x"}), &json!("prose"), &[]).unwrap_err().kind, MissKind::Unparseable);
        assert_eq!(exact(&json!({"a": "x"}), &json!({"a": "y"}), &[]).unwrap_err().kind.to_string(), "a: x");
    }
}
