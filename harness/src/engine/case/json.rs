//! Reads JSON without losing how its numbers were written. A parser turns `1.10` into `1.1`, and rounds a long
//! account number, yet a model must be shown what the file says.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Number, Value};

static STRING_OR_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    #[expect(clippy::unwrap_used, reason = "the pattern is fixed")]
    Regex::new(r#""(?:[^"\\]|\\.)*"|(-?[0-9][0-9.eE+-]*)"#).unwrap()
});

/// Parses `json`, but makes a string of each number that would otherwise be spelt differently.
pub(crate) fn as_written(json: &str) -> serde_json::Result<Value> {
    let is_respelt = |number: &str| !number.parse::<Number>().is_ok_and(|parsed| parsed.to_string() == number);
    let quoted = |found: &Captures| match found.get(1) {
        Some(number) if is_respelt(number.as_str()) => format!("\"{}\"", number.as_str()),
        _ => found[0].to_owned(),
    };
    serde_json::from_str(&STRING_OR_NUMBER.replace_all(json, quoted))
}

/// Only a float can have lost its spelling. An integer that is too long is parsed as one.
pub(super) fn has_float(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_float),
        Value::Object(fields) => fields.values().any(has_float),
        other => other.is_f64(),
    }
}

/// Takes from `written` each field, at any depth, for which `is_text` holds. It is given the field's object and key.
/// Other fields keep their numbers, as a threshold or a schema must.
pub(crate) fn restore_text(parsed: &mut Value, written: &Value, is_text: fn(&Map<String, Value>, &str) -> bool) {
    match (parsed, written) {
        (Value::Array(items), Value::Array(written)) => {
            items.iter_mut().zip(written).for_each(|(item, written)| restore_text(item, written, is_text));
        }
        (Value::Object(fields), Value::Object(object)) => {
            for ((key, field), written) in fields.iter_mut().zip(object.values()) {
                if is_text(object, key) {
                    field.clone_from(written);
                } else {
                    restore_text(field, written, is_text);
                }
            }
        }
        _ => {}
    }
}

/// Whether `value` is a single value, or a list of them.
pub(crate) fn is_flat(value: &Value) -> bool {
    let is_single = |value: &Value| !value.is_object() && !value.is_array();
    is_single(value) || value.as_array().is_some_and(|items| items.iter().all(is_single))
}
