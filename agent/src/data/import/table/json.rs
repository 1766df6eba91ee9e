//! JSON as a table: a list of records, one record a line, or an object that holds such a list.
//! Numbers keep their own text, and the keys become the header row.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Row, place};
use crate::data::import::Limit;
use crate::data::import::limit::{count, json_problem};

/// How many objects may be wrapped round the list.
const WRAPPERS: usize = 3;

type Record<'a> = BTreeMap<String, &'a RawValue>;

fn foreign(error: serde_json::Error) -> String {
    format!("is not a JSON list of records ({})", json_problem(&error))
}

fn parse<'a, T: Deserialize<'a>>(value: &'a RawValue) -> Result<T, String> {
    serde_json::from_str(value.get()).map_err(foreign)
}

pub(super) fn rows(text: &str, limit: Limit) -> Result<Vec<Row>, String> {
    let (mut columns, mut held) = (HashMap::<String, usize>::new(), 0);
    let mut rows = vec![Row { line: 0, cells: Vec::new() }];
    for (record, line) in records(text, limit)?.into_iter().zip(1..) {
        let mut cells = Vec::new();
        flatten("", record, 0, &mut |heading, cell| {
            let next = columns.len();
            place(&mut cells, *columns.entry(heading).or_insert(next), cell, &mut held)
        })?;
        rows.push(Row { line, cells });
    }
    columns.into_iter().try_for_each(|(heading, column)| place(&mut rows[0].cells, column, heading, &mut held))?;
    Ok(rows)
}

pub(super) fn records(text: &str, limit: Limit) -> Result<Vec<&RawValue>, String> {
    limit.check_objects(text)?;
    Limit::check_cells(count(b',', text))?;
    let values = serde_json::Deserializer::from_str(text).into_iter().take(limit.rows + 1);
    let mut values: Vec<&RawValue> = values.collect::<Result<_, _>>().map_err(foreign)?;
    limit.check_rows(values.len())?;
    for _ in 0..WRAPPERS {
        let [only] = values.as_slice() else { break };
        if only.get().starts_with('[') {
            let list: Vec<_> = parse(only)?;
            return limit.check_rows(list.len()).map(|()| list);
        }
        let fields: Record = parse(only)?;
        let is_record =
            fields.keys().map(|key| key.to_lowercase()).any(|key| key.contains("gst") && !key.contains("gstin"));
        let nested = fields.into_values().filter(|value| !is_record && value.get().starts_with(['[', '{']));
        match nested.max_by_key(|value| value.get().len()) {
            Some(inner) => values = vec![inner],
            None => break,
        }
    }
    Ok(values)
}

/// Collects a record's fields, and those of any object directly inside it. Anything nested deeper is ignored.
fn flatten(
    heading: &str,
    value: &RawValue,
    depth: usize,
    put: &mut dyn FnMut(String, String) -> Result<(), String>,
) -> Result<(), String> {
    match value.get() {
        text if depth == 0 || depth == 1 && text.starts_with('{') => parse::<Record>(value)?
            .into_iter()
            .try_for_each(|(key, inner)| flatten(format!("{heading} {key}").trim(), inner, depth + 1, put)),
        nested if nested.starts_with(['[', '{']) => Ok(()),
        "null" => put(heading.into(), String::new()),
        text if text.starts_with('"') => put(heading.into(), parse::<String>(value)?.trim().into()),
        plain => put(heading.into(), plain.into()),
    }
}
