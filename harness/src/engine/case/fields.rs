//! Makes a case from a row, and checks each of its fields.

use std::path::Path;

use jiff::civil::{Date, date};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::alternatives::accept_any_listed;
use super::columns::Chosen;
use super::input::{Input, earlier_messages};
use super::json::{is_flat, restore_text};
use super::own_files::own_files;
use super::row::{Cell, Row};
use super::{Case, Conventions, ExtraValues, Split, Tier, identity};
use crate::engine::program::Program;
use crate::engine::scorer::{BuiltIn, Check};
use crate::engine::text::plain_text;

/// Low enough that a report, which nests a case deeper still, can be read back.
const MAX_NESTING: usize = 32;
const KEYS: [&str; 14] = [
    "id", "task", "tier", "split", "group", "pinned", "source", "input", "expect", "as_of", "files", "scorer",
    "earlier", "checks",
];
/// Ordinary words that are one letter away from a key, and so are not taken for a slip.
const NOT_SLIPS: [&str; 14] = [
    "score", "scores", "scored", "file", "filed", "miles", "fines", "ask", "mask", "talk", "timer", "tie", "ties",
    "expert",
];
/// The date of a case that gives none. Changing it would move scores.
const DEFAULT_AS_OF: Date = date(2026, 12, 1);

pub(super) fn known_keys(conventions: &Conventions) -> impl Iterator<Item = &'static str> {
    KEYS.into_iter().chain(conventions.extra_keys.iter().map(|key| key.name))
}

/// `row` is what is left after `chosen` was taken from it. `was_readable_at_first` says that version 0.1.0 loaded
/// this row, whose hashes must then stay as they were.
pub(super) fn read_case(
    (chosen, mut row): (Chosen, Row),
    was_readable_at_first: bool,
    file: &Path,
    conventions: &'static Conventions,
) -> Result<Case, String> {
    refuse_slips(&row, &chosen, conventions)?;
    let input = Input::of(chosen.input, was_readable_at_first)?;
    let mut list = |key: &str| match row.take_filled(key)? {
        // Before these keys had a meaning, a file could use them for a remark.
        Some(remark) if was_readable_at_first && !remark.is_structured() => {
            row.cells.push((key.into(), remark));
            Ok(None)
        }
        cell => cell.map(|cell| json_in(key, cell)).transpose(),
    };
    let earlier = list("earlier")?.map(|cell| earlier_messages(cell.into_written())).transpose()?.unwrap_or_default();
    let checks = list("checks")?.map(checks).transpose()?.unwrap_or_default();
    let (expect_column, expect) = chosen.expect.unzip();
    let expect = match expect {
        Some(cell) => within_nesting("expect", expected(cell, was_readable_at_first)?)?,
        None if checks.is_empty() => {
            return Err("\"expect\" is missing or empty; every case needs it, or checks".into());
        }
        None => Value::Null,
    };

    let mut settings = Map::new();
    for key in
        known_keys(conventions).filter(|key| !["id", "input", "expect", "split", "earlier", "checks"].contains(key))
    {
        if let Some(cell) = row.take_filled(key)? {
            settings.insert(key.into(), within_nesting(key, cell.parsed_if(Value::is_object).into_value())?);
        }
    }
    let mut take = |key: &str| settings.shift_remove(key);
    let group = take("group").map(|group| plain_text(&group));
    let mut case = Case {
        id: String::new(),
        group: String::new(),
        split: Split::Train,
        task: take("task").map(|task| plain_text(&task).trim().to_lowercase()),
        tier: word("tier", take("tier"), "easy or hard").map_err(or_rename)?.unwrap_or(Tier::Hard),
        pinned: take("pinned").map_or(Ok(false), pinned).map_err(or_rename)?,
        as_of: word("as_of", take("as_of"), "a date like 2026-04-30").map_err(or_rename)?.unwrap_or(DEFAULT_AS_OF),
        files: take("files").map(|files| own_files(files, file)).transpose()?.unwrap_or_default(),
        extra: ExtraValues::read(conventions.extra_keys, &mut take)?,
        scorer: take("scorer").map(|name| scorer(&plain_text(&name))).transpose()?,
        input: within_nesting("input", input.value)?,
        input_name: input.name,
        input_source: input.source,
        hashed_input: input.first_reading,
        vars: variables(row)?,
        earlier,
        checks,
        expect,
        conventions,
    };

    if let Some(column) = expect_column {
        accept_any_listed(&mut case, &column)?;
    }
    let id = chosen.id.map(|cell| match cell {
        Cell::Json { .. } if !was_readable_at_first => plain_text(&cell.into_written()),
        _ => plain_text(&cell.parsed_if(Value::is_object).into_value()),
    });
    case.group = group.or_else(|| id.clone()).unwrap_or_else(|| identity::group_of(&case));
    case.id = id.unwrap_or_else(|| identity::id_of(&case));
    case.split = match chosen.split.map(|cell| plain_text(&cell.into_value())) {
        Some(name) => Split::named(&name).ok_or_else(|| format!("split is {name:?}; write train, val or holdout"))?,
        None => Split::of_group(&case.group),
    };
    Ok(case)
}

/// A data set may use one of Munshi's keys for something else, such as a customer's tier.
fn or_rename(problem: String) -> String {
    format!("{problem}. If the column means something else, rename it or put it under `metadata`")
}

/// A misspelt `tier` or `split` would silently move a case, so it must not pass for a variable.
fn refuse_slips(row: &Row, chosen: &Chosen, conventions: &Conventions) -> Result<(), String> {
    let is_absent = |key: &str| match key {
        "id" | "input" | "source" => false,
        "expect" => chosen.expect.is_none(),
        "split" => chosen.split.is_none(),
        _ => !row.has(key),
    };
    for (name, cell) in row.cells.iter().filter(|(name, _)| !KEYS.contains(&name.as_str())) {
        let lower = name.to_lowercase();
        let is_meant = |key: &&str| {
            key.len().abs_diff(lower.len()) <= 1
                && strsim::osa_distance(key, &lower) == 1
                && (cell.is_structured() || !["earlier", "checks"].contains(key))
                && is_absent(key)
        };
        if let Some(key) = known_keys(conventions).find(is_meant).filter(|_| !NOT_SLIPS.contains(&lower.as_str())) {
            return Err(format!("unknown key {name:?}; did you mean {key:?}? If not, give it another name"));
        }
    }
    Ok(())
}

fn json_in(key: &str, cell: Cell) -> Result<Cell, String> {
    match cell.parsed_if(|_| true) {
        Cell::Text(text) => {
            let fault = serde_json::from_str::<Vec<Value>>(&text).err().map(|error| format!(" ({error})"));
            Err(format!("{key} is not a JSON list{}; write one inside the cell", fault.unwrap_or_default()))
        }
        parsed => Ok(parsed),
    }
}

fn checks(cell: Cell) -> Result<Vec<Check>, String> {
    let is_text = |check: &Map<String, Value>, key: &str| {
        let compares_text = |scorer: &str| ["exact", "contains", "substring", "regex", "f1"].contains(&scorer);
        key == "expect"
            && is_flat(&check[key])
            && check.get("scorer").and_then(Value::as_str).is_some_and(compares_text)
    };
    let mut list = within_nesting("checks", cell.clone().into_value())?;
    restore_text(&mut list, &cell.into_written(), is_text);
    // An exported table has an empty list where a case has no checks.
    if list.as_array().is_some_and(Vec::is_empty) { Ok(Vec::new()) } else { Check::list(list) }
}

fn expected(cell: Cell, was_readable_at_first: bool) -> Result<Value, String> {
    let is_words = |value: &Value| value.as_array().is_some_and(|items| items.iter().all(Value::is_string));
    let expect = match cell {
        _ if was_readable_at_first => cell.parsed_if(|value| value.is_object() || is_words(value)).into_value(),
        Cell::Text(_) => cell.parsed_if(|value| value.is_object() || is_words(value)).into_value(),
        // Data sets often hold an object as a string, and a reply would never match its spacing.
        Cell::Json { value: Value::String(text), .. } => match Cell::Text(text.clone()).parsed_if(Value::is_object) {
            Cell::Json { value, .. } => value,
            Cell::Text(_) => text.into(),
        },
        // As a number, a long integer would be rounded, and `1.10` would be shown as `1.1`.
        Cell::Json { value: Value::Number(_), source: Some(digits) } => digits.into(),
        Cell::Json { value, .. } => value,
    };
    if expect.as_object().is_some_and(Map::is_empty) {
        return Err("\"expect\" is empty, so any answer would pass; say what is expected".into());
    }
    Ok(expect)
}

/// The columns that are left, and the fields of `metadata`, which may have any name.
fn variables(mut row: Row) -> Result<Map<String, Value>, String> {
    let is_metadata = |name: &str| name.eq_ignore_ascii_case("metadata");
    // It goes first, so that a column replaces a field of the same name.
    row.cells.sort_by_key(|(name, _)| !is_metadata(name));
    let mut vars = Map::new();
    for (name, cell) in row.cells {
        let cell = cell.parsed_if(|value| is_metadata(&name) && value.is_object());
        match within_nesting(&name, cell.into_written())? {
            Value::Object(fields) if is_metadata(&name) => vars.extend(fields),
            value => drop(vars.insert(name, value)),
        }
    }
    Ok(vars)
}

fn within_nesting(key: &str, value: Value) -> Result<Value, String> {
    if nesting(&value) > MAX_NESTING {
        return Err(format!("{key:?} is over the limit of {MAX_NESTING} levels of nesting; flatten it"));
    }
    Ok(value)
}

fn nesting(value: &Value) -> usize {
    match value {
        Value::Array(values) => 1 + values.iter().map(nesting).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}

fn pinned(value: Value) -> Result<bool, String> {
    match plain_text(&value).to_lowercase().as_str() {
        "true" | "yes" | "1" => Ok(true),
        "false" | "no" | "0" => Ok(false),
        other => Err(format!("pinned is {other:?}; write true or false")),
    }
}

fn word<T: DeserializeOwned>(key: &str, value: Option<Value>, allowed: &str) -> Result<Option<T>, String> {
    let read = |value: Value| {
        serde_json::from_value(plain_text(&value).trim().to_lowercase().into())
            .map_err(|_| format!("{key} is {value}; write {allowed}"))
    };
    value.map(read).transpose()
}

/// Cases are shared and downloaded, so reading one must never run anything.
fn scorer(name: &str) -> Result<&'static BuiltIn, String> {
    match Program::named_by(name) {
        Some(_) => Err("a case may not name a command to run; pass it as --scorer".into()),
        None => BuiltIn::named(name),
    }
}
