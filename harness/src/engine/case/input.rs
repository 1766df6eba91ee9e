//! Makes a case's input from its cells, so that it reaches the model as it was written.

use serde_json::Value;

use super::row::Cell;

#[derive(Default)]
pub(super) struct Input {
    pub(super) value: Value,
    /// Its column, unless that is `input`.
    pub(super) name: Option<String>,
    /// The JSON that `value` was parsed from, when printing `value` might not give it back.
    pub(super) source: Option<String>,
    /// What version 0.1.0 read from the same cell, if that differs.
    pub(super) first_reading: Option<Value>,
}

impl Input {
    pub(super) fn of(mut cells: Vec<(String, Cell)>, was_readable_at_first: bool) -> Result<Self, String> {
        if cells.iter().all(|(_, cell)| cell.is_blank()) {
            let names: Vec<String> = cells.iter().map(|(name, _)| format!("{name:?}")).collect();
            return Err(format!("{} is missing or empty; every case needs an input", names.join(" or ")));
        }
        if cells.len() > 1 {
            let value = cells.into_iter().map(|(name, cell)| (name, cell.into_written())).collect();
            return Ok(Self { value, ..Self::default() });
        }
        let (name, cell) = cells.remove(0);
        let name = Some(name).filter(|name| !name.eq_ignore_ascii_case("input"));
        Ok(match cell {
            Cell::Json { value: Value::Number(_), source: Some(digits) } if !was_readable_at_first => {
                Self { value: digits.into(), name, ..Self::default() }
            }
            Cell::Json { value, source } => Self { value, name, source, first_reading: None },
            Cell::Text(text) => {
                let read = |is_wanted: &dyn Fn(&Value) -> bool| Cell::Text(text.clone()).parsed_if(is_wanted);
                // Under another heading, such as `question`, JSON is something to show the model and not its variables.
                let (value, source) = match read(&|value| is_conversation(value) || name.is_none() && value.is_object())
                {
                    Cell::Json { value, .. } => (value, Some(text.clone())),
                    Cell::Text(text) => (text.into(), None),
                };
                let first_reading = was_readable_at_first.then(|| read(&Value::is_object).into_value());
                Self { first_reading: first_reading.filter(|first| *first != value), value, name, source }
            }
        })
    }
}

fn is_conversation(value: &Value) -> bool {
    let is_message = |item: &Value| item["role"].is_string() && item.get("content").is_some();
    value.as_array().is_some_and(|items| !items.is_empty() && items.iter().all(is_message))
}

/// Reads a case's `earlier`.
pub(super) fn earlier_messages(list: Value) -> Result<Vec<String>, String> {
    let Value::Array(messages) = list else {
        return Err(r#"earlier is not a list; write the user's messages like ["first", "second"]"#.into());
    };
    let text = |(message, number): (Value, usize)| {
        let text = if message["role"] == "user" { &message["content"] } else { &message };
        match text {
            Value::String(text) if !text.trim().is_empty() => Ok(text.clone()),
            Value::Number(_) | Value::Bool(_) => Ok(text.to_string()),
            _ => Err(format!(
                "item {number} of earlier is not a message from the user; to script replies too, make input a list of {{role, content}}"
            )),
        }
    };
    messages.into_iter().zip(1..).map(text).collect()
}
