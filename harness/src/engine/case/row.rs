//! One row of a file of cases, before its columns are given their meanings.

use std::collections::HashMap;

use munshi_agent::internal::import::{Limit, json_problem};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::json::{as_written, has_float};

#[derive(Clone)]
pub(super) enum Cell {
    /// From CSV or TSV. Whether it holds JSON depends on its column.
    Text(String),
    /// From JSON or YAML. `source` is kept when parsing respelt a number in it.
    Json { value: Value, source: Option<String> },
}

pub(super) struct Row {
    pub(super) cells: Vec<(String, Cell)>,
    /// Whether its file is of a kind that version 0.1.0 read.
    pub(super) is_in_first_format: bool,
}

impl Cell {
    pub(super) fn of(value: Value) -> Self {
        Self::Json { value, source: None }
    }

    fn of_source(source: &str, value: Value) -> Self {
        let is_respelt = has_float(&value) && as_written(source).is_ok_and(|written| written != value);
        Self::Json { value, source: is_respelt.then(|| source.into()) }
    }

    pub(super) fn is_blank(&self) -> bool {
        match self {
            Self::Text(text) | Self::Json { value: Value::String(text), .. } => text.trim().is_empty(),
            Self::Json { value, .. } => value.is_null(),
        }
    }

    /// Whether it holds a list or an object, or text that was meant as one.
    pub(super) fn is_structured(&self) -> bool {
        match self {
            Self::Text(text) => text.trim_start().starts_with(['[', '{']),
            Self::Json { value, .. } => value.is_array() || value.is_object(),
        }
    }

    /// Reads a text cell as JSON if it is such that `is_wanted`. Other cells are returned as they are.
    pub(super) fn parsed_if(self, is_wanted: impl Fn(&Value) -> bool) -> Self {
        let Self::Text(text) = &self else { return self };
        let parsed = self.is_structured().then(|| serde_json::from_str(text.trim()).ok()).flatten();
        match parsed.filter(is_wanted) {
            Some(value) => Self::of_source(text.trim(), value),
            None => self,
        }
    }

    /// For what Munshi itself reads: text is trimmed, and a number is a number.
    pub(super) fn into_value(self) -> Value {
        match self {
            Self::Text(text) => text.trim().into(),
            Self::Json { value, .. } => value,
        }
    }

    /// For what a model may be shown. Nothing is trimmed or respelt, and an empty cell is an empty string.
    pub(super) fn into_written(self) -> Value {
        match self {
            Self::Text(text) => text.into(),
            Self::Json { value: Value::Null, .. } => "".into(),
            Self::Json { value, source } => source.and_then(|source| as_written(&source).ok()).unwrap_or(value),
        }
    }
}

impl Row {
    pub(super) fn of_json(text: &str, is_in_first_format: bool) -> Result<Self, String> {
        if text.len() > Limit::ROW_MB << 20 {
            return Err(format!("is over the limit of {} MB a row; write one case on each line", Limit::ROW_MB));
        }
        let text = text.trim_start_matches('\u{feff}');
        let unreadable = |error| format!("not one JSON object on one line ({})", json_problem(&error));
        let fields: Map<String, Value> = serde_json::from_str(text).map_err(unreadable)?;
        // Most rows have no float, and are parsed only once.
        let sources: HashMap<String, &RawValue> = if fields.values().any(has_float) {
            serde_json::from_str(text).map_err(unreadable)?
        } else {
            HashMap::new()
        };
        let cell = |(name, value): (String, Value)| match sources.get(&name) {
            Some(source) => (name, Cell::of_source(source.get(), value)),
            None => (name, Cell::of(value)),
        };
        Ok(Self { cells: fields.into_iter().map(cell).collect(), is_in_first_format })
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().map(|(name, _)| name.as_str())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.names().any(|other| is_same_name(other, name))
    }

    /// Removes the column of this name, however it is capitalised, and returns it with its own spelling.
    pub(super) fn take(&mut self, name: &str) -> Result<Option<(String, Cell)>, String> {
        let is_exact_key = |(key, cell): &(String, Cell)| key == name && matches!(cell, Cell::Json { .. });
        if let Some(at) = self.cells.iter().position(is_exact_key) {
            return Ok(Some(self.cells.remove(at)));
        }
        let mut found: Vec<_> = self.cells.extract_if(.., |(other, _)| is_same_name(other, name)).collect();
        found.sort_by_key(|(_, cell)| cell.is_blank());
        if found.get(1).is_some_and(|(_, cell)| !cell.is_blank()) {
            return Err(format!("two columns are headed {name:?}; keep one"));
        }
        Ok(found.into_iter().next())
    }

    pub(super) fn take_filled(&mut self, name: &str) -> Result<Option<Cell>, String> {
        Ok(self.take(name)?.map(|(_, cell)| cell).filter(|cell| !cell.is_blank()))
    }

    /// Like `take`, but a name such as `fields.input` also reaches into an object, which stays in the row.
    pub(super) fn take_path(&mut self, path: &str) -> Result<Option<(String, Cell)>, String> {
        let nested = |row: &Self| {
            let (column, inside) = path.split_once('.')?;
            let (_, cell) = row.cells.iter().find(|(name, _)| is_same_name(name, column))?;
            let mut object = cell.clone().parsed_if(|_| true).into_written();
            let value = object.pointer_mut(&format!("/{}", inside.replace('.', "/")))?.take();
            Some((inside.rsplit('.').next()?.to_owned(), Cell::of(value)))
        };
        Ok(self.take(path)?.or_else(|| nested(self)))
    }
}

/// `Expected Output`, `expectedOutput` and `expected_output` are one name, but `_id` is not `id`.
pub(super) fn is_same_name(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        let counts = |(at, letter): &(usize, char)| *at == 0 || !matches!(letter, '_' | '-' | ' ');
        name.char_indices().filter(counts).flat_map(|(_, letter)| letter.to_lowercase())
    }
    letters(one).eq(letters(other))
}
