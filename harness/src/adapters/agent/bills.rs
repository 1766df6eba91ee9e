//! Scores the reading of a bill, field by field.

use munshi_agent::internal::bills::{Bill, Field, Reader};
use serde_json::{Map, Value, json};

use crate::engine::text::plain_text;
use crate::engine::trial::{Miss, MissKind};

pub(super) fn answer(bill: &Bill, reader: &Reader) -> Value {
    let findings = bill.findings(reader.own, reader.today);
    let mut answer = Value::from_iter(Field::ALL.map(|field| (field.key(), json!(bill.text(field)))));
    answer["kind"] = json!(bill.kind);
    answer["doubtful"] = json!(Vec::from_iter(bill.doubts(&findings).into_keys()));
    answer["findings"] = findings.iter().map(|finding| finding.code).collect();
    answer
}

/// A tax that is not printed and one that is printed as zero are the same.
fn agrees(key: &str, expected: &Value, given: &Value) -> bool {
    let Some(field) = Field::with_key(key) else {
        let is_found = |code: &Value| given.as_array().is_some_and(|all| all.contains(code));
        return expected.as_array().map_or(expected == given, |codes| codes.iter().all(is_found));
    };
    let tidy = |value: &Value| {
        let text = if value.is_null() { String::new() } else { plain_text(value) };
        let tidy = field.tidy(&text).unwrap_or(Some(text));
        tidy.filter(|it| !field.is_amount() || it != "0.00").map(|it| it.to_lowercase())
    };
    tidy(expected) == tidy(given)
}

/// A reading with some fields right earns that share of the credit, by which a search can climb.
pub(super) fn score(expected: &Map<String, Value>, answer: &Value) -> Result<(), Miss> {
    let wrong: Vec<_> = expected.iter().filter(|(key, value)| !agrees(key, value, &answer[key.as_str()])).collect();
    let Some((first, _)) = wrong.first() else { return Ok(()) };
    let reasons = wrong.iter().map(|(key, value)| {
        format!("{key}: expected {}, got {}", plain_text(value), plain_text(&answer[key.as_str()]))
    });
    let miss = Miss::new(MissKind::WrongField((*first).clone()), reasons.collect::<Vec<_>>().join("; "));
    Err(Miss { credit: 1.0 - wrong.len() as f64 / expected.len() as f64, ..miss })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_wrong_field_costs_its_share() {
        let answer =
            json!({"kind": "tax_invoice", "total": "1180.00", "igst": null, "number": "A/1", "findings": ["words"]});
        let score =
            |expected: Value| score(expected.as_object().unwrap(), &answer).map_err(|miss| (miss.credit, miss.reason));
        assert_eq!(score(json!({"total": "1,180", "igst": "0", "number": "a/1", "findings": ["words"]})), Ok(()));
        assert_eq!(
            score(json!({"total": "1181", "number": "A/1"})),
            Err((0.5, "total: expected 1181, got 1180.00".into()))
        );
        assert!(score(json!({"kind": "quotation"})).is_err() && score(json!({"findings": ["rate"]})).is_err());
    }
}
