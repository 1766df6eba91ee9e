//! The default scorer: the answer must equal what is expected.

use munshi_agent::internal::money::parse_decimal;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::{Confusion, Miss, shown};
use crate::case::plain_text;

/// Strings are compared trimmed and case-folded, and objects by the fields that `expect` names.
pub(crate) fn exact(expect: &Value, answer: &Value) -> Result<(), Miss> {
    compare("", expect, answer)
}

pub(super) fn compare(pointer: &str, expect: &Value, answer: &Value) -> Result<(), Miss> {
    let field = pointer.trim_start_matches('/').replace('/', ".");
    let agrees = match (expect, answer) {
        (Value::Object(fields), Value::Object(_)) => {
            return fields
                .iter()
                .try_for_each(|(key, value)| compare(&format!("{pointer}/{key}"), value, &answer[key]));
        }
        (Value::Object(_), _) if pointer.is_empty() => return Err(unparseable(answer)),
        (Value::Array(expected), Value::Array(given)) => {
            expected.len() == given.len()
                && expected.iter().zip(given).all(|(expect, answer)| compare(pointer, expect, answer).is_ok())
        }
        (Value::Null, _) | (_, Value::Null) => expect == answer,
        _ if field == "hsn" => is_under_heading(&plain_text(expect), &plain_text(answer)),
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
        return Err(Miss::of_kind(if field.is_empty() { "wrong answer" } else { &field }, reason));
    }
    let confusion = Confusion {
        field: pointer.into(),
        expected: plain_text(expect).trim().into(),
        given: plain_text(answer).trim().into(),
    };
    Err(Miss { kind: format!("{about}{}", confusion.expected), reason, confusion: Some(confusion.into()), credit: 0.0 })
}

pub(super) fn unparseable(answer: &Value) -> Miss {
    Miss::of_kind("unparseable", format!("unparseable: expected a JSON object, got {}", shown(answer)))
}

fn fold(value: &Value) -> String {
    plain_text(value).trim().replace("\r\n", "\n").to_lowercase().nfc().collect()
}

/// An expected code of 4 or 6 digits matches as a prefix.
fn is_under_heading(expected: &str, given: &str) -> bool {
    let [expected, given] = [expected, given].map(|code| code.replace([' ', '.'], ""));
    given == expected || matches!(expected.len(), 4 | 6) && given.starts_with(&expected)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn passes_and_fails_as_documented() {
        for (expect, answer, passes) in [
            (json!("Card_Arrival"), json!(" card_arrival\n"), true),
            (json!("Café"), json!("cafe\u{301}"), true),
            (json!("a\nb"), json!("a\r\nb"), true),
            (json!("card"), json!("not card"), false),
            (json!("007"), json!("7"), false),
            (json!(7), json!("7.0"), true),
            (json!({"hsn": "4414"}), json!({"hsn": "44149000", "more": 1}), true),
            (json!({"hsn": "4414"}), json!({"hsn": "44199000"}), false),
            (json!({"hsn": "44"}), json!({"hsn": "44149000"}), false),
            (json!({"hsn": "83062910"}), json!({"hsn": "8306"}), false),
            (json!({"hsn": null}), json!({"hsn": "8306"}), false),
            (json!({"a": {"b": [1, true]}}), json!({"a": {"b": [1, true]}}), true),
            (json!({"a": {"b": [1]}}), json!({"a": {"b": [1, 2]}}), false),
            (json!({"a": "null"}), json!({}), false),
        ] {
            assert_eq!(exact(&expect, &answer).is_ok(), passes, "{expect} against {answer}");
        }
    }

    #[test]
    fn unparseable_is_not_the_same_as_wrong() {
        assert_eq!(exact(&json!({"a": "x"}), &json!("prose")).unwrap_err().kind, "unparseable");
        assert_eq!(exact(&json!({"a": "x"}), &json!({"a": "y"})).unwrap_err().kind, "a: x");
    }
}
