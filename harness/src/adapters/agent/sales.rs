//! Scores the reading of a chat message by field, and a query by its result.

use munshi_agent::internal::ChatReading;
use munshi_agent::internal::money::parse_decimal;
use munshi_agent::internal::sales::{Rows, goods_key};
use serde_json::{Map, Value, json};

use crate::engine::text::plain_text;
use crate::engine::trial::{Miss, MissKind};

/// A reading that goes to the owner is right only where that is expected, or for a cancellation, which always does.
pub(super) fn score_reading(expected: &Map<String, Value>, read: &ChatReading) -> (Result<(), Miss>, Value) {
    let mut answer = json!(read);
    answer["doubtful"] = json!(read.problem.is_some());
    let mut expected = expected.clone();
    expected.entry("doubtful").or_insert(json!(answer["intent"] == "cancel"));
    let same = |want: &Value, got: &Value| match (want, got) {
        (Value::Null, _) | (_, Value::Null) => want == got,
        _ => match [want, got].map(|value| parse_decimal(&plain_text(value))) {
            [Some(want), got] => Some(want) == got,
            _ => goods_key(&plain_text(want)) == goods_key(&plain_text(got)),
        },
    };
    let is_right = |(field, want): &(&String, &Value)| {
        want.as_array().map_or(same(want, &answer[*field]), |any| any.iter().any(|want| same(want, &answer[*field])))
    };
    let wrong: Vec<(&String, &Value)> = expected.iter().filter(|field| !is_right(field)).collect();
    let reasons: Vec<String> = wrong
        .iter()
        .map(|(field, want)| format!("{field}: expected {}, got {}", plain_text(want), plain_text(&answer[*field])))
        .collect();
    let credit = 1.0 - wrong.len() as f64 / expected.len() as f64;
    (
        wrong.first().map_or(Ok(()), |(field, _)| {
            Err(Miss { credit, ..Miss::new(MissKind::WrongField(field.to_string()), reasons.join("; ")) })
        }),
        answer,
    )
}

/// The same rows in any order. Columns may come in any order too, and the answer may have more.
pub(super) fn score_rows(expected: &Rows, given: &Rows) -> Result<(), Miss> {
    let cell = |value: &Value| {
        value.as_f64().map_or_else(|| plain_text(value).to_lowercase(), |figure| format!("{figure:.2}"))
    };
    let sorted = |rows: &Rows, columns: &[usize]| {
        let mut rows: Vec<Vec<String>> =
            rows.rows.iter().map(|row| columns.iter().map(|column| cell(&row[*column])).collect()).collect();
        rows.sort();
        rows
    };
    let wanted: Vec<usize> = (0..expected.columns.len()).collect();
    let like =
        |column: &usize| (0..given.columns.len()).find(|own| sorted(given, &[*own]) == sorted(expected, &[*column]));
    let columns: Option<Vec<usize>> = wanted.iter().map(like).collect();
    if columns.is_some_and(|columns| sorted(given, &columns) == sorted(expected, &wanted)) && !given.truncated {
        return Ok(());
    }
    let shown = |rows: &Rows| crate::engine::text::clipped(&json!(rows.rows).to_string(), 120);
    Err(Miss::new(
        MissKind::WrongResult,
        format!("wrong result: expected {}, got {} from {}", shown(expected), shown(given), given.sql),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use munshi_agent::internal::sales::{Intent, Reading};

    fn rows(rows: Value) -> Rows {
        let rows: Vec<Vec<Value>> = serde_json::from_value(rows).unwrap();
        Rows { sql: String::new(), columns: vec![String::new(); rows[0].len()], rows, truncated: false }
    }

    #[test]
    fn a_result_is_its_rows_and_not_their_order() {
        let passes = |given| score_rows(&rows(json!([["cod", 2], ["prepaid", 5]])), &rows(given)).is_ok();
        assert!(passes(json!([[5.0, "prepaid", "x"], [2, "cod", "y"]])));
        assert!(![json!([["cod", 5], ["prepaid", 2]]), json!([["cod", 2]]), json!([[2], [5]])].into_iter().any(passes));
    }

    #[test]
    fn a_reading_earns_credit_by_field() {
        let reading = Reading {
            intent: Intent::Order,
            product: Some("Diyas".into()),
            quantity: Some("40".into()),
            ..Reading::default()
        };
        let credit = |expect: Value, problem: Option<&str>| {
            let read = ChatReading { reading: reading.clone(), problem: problem.map(str::to_owned) };
            score_reading(expect.as_object().unwrap(), &read).0.err().map(|miss| miss.credit)
        };
        assert_eq!(credit(json!({"product": ["lamp", "diya"], "quantity": 40, "price": null}), None), None);
        assert_eq!(credit(json!({"product": "diya", "quantity": "4", "price": "85"}), None), Some(0.5));
        assert_eq!(
            [credit(json!({"intent": "order"}), Some("unsure")), credit(json!({"doubtful": true}), None)],
            [Some(0.5), Some(0.0)]
        );
    }
}
