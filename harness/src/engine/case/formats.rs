//! Splits a file of cases into rows, whichever format it is in.

use std::collections::BTreeMap;
use std::path::Path;

use munshi_agent::FileError;
use munshi_agent::internal::import::{self, Limit, json_problem, read_json_list, read_table_as_written, read_text};
use munshi_agent::internal::words::heading_key;
use serde_json::value::RawValue;

use super::columns::Columns;
use super::conventions::Conventions;
use super::fields::known_keys;
use super::row::{Cell, Row};
use super::yaml::yaml_as_json;

/// The endings of files that can only be cases, when they lie in a folder of cases.
pub(super) const CASE_ENDINGS: [&str; 2] = ["jsonl", "csv"];
/// The endings of files that may be cases, or may be a schema, a config or a note that is kept beside them.
pub(super) const SHARED_ENDINGS: [&str; 5] = ["json", "ndjson", "tsv", "yaml", "yml"];

/// Is given each row's number, with the row or what is wrong with it. Rows come one at a time, since each takes
/// several times the memory of the case that it becomes.
type Visit<'a> = &'a mut dyn FnMut(usize, Result<Row, String>);

pub(super) fn read_rows(
    file: &Path,
    columns: &Columns,
    conventions: &Conventions,
    visit: Visit,
) -> Result<(), FileError> {
    let text = read_text(file, Limit::CASES)?;
    match file.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        ending @ ("csv" | "tsv") => table_rows(file, &text, ending == "csv", columns, conventions, visit),
        "yaml" | "yml" => json_rows(file, &yaml_as_json(file, &text)?, false, columns, visit),
        _ => json_rows(file, &text, true, columns, visit),
    }
}

/// One case a line; or one list of them, whose rows are then counted by their place in it.
fn json_rows(file: &Path, text: &str, is_json: bool, columns: &Columns, visit: Visit) -> Result<(), FileError> {
    let mut visit = |number, row: &str| visit(number, Row::of_json(row, is_json));
    let list = match serde_json::from_str::<BTreeMap<String, &RawValue>>(text) {
        Ok(object) => match wrapped_list(&object, columns).map_err(|problem| FileError::new(file, problem))? {
            Some(list) => Some(list),
            None => {
                visit(1, text);
                return Ok(());
            }
        },
        // No line of JSON Lines is a lone brace, so this is one document, and its first fault is the one to tell.
        Err(error) if text.trim_start().lines().next().is_some_and(|line| line.trim() == "{") => {
            let problem = format!("is not valid JSON ({}); write a list of cases, or one a line", json_problem(&error));
            return Err(FileError::new(file, problem));
        }
        Err(_) => text.trim_start().starts_with('[').then_some(text),
    };
    if let Some(list) = list {
        read_json_list(file, list, Limit::CASES)?.into_iter().zip(1..).for_each(|(row, at)| visit(at, row.get()));
    } else {
        let lines = text.lines().flat_map(|line| line.split('\r')).zip(1..);
        lines.filter(|(line, _)| !line.trim().is_empty()).for_each(|(line, at)| visit(at, line));
    }
    Ok(())
}

/// The list of cases in an object such as `{"examples": […]}`, or `None` if the object is itself a row.
fn wrapped_list<'a>(object: &BTreeMap<String, &'a RawValue>, columns: &Columns) -> Result<Option<&'a str>, String> {
    if columns.could_be_case(object.keys().map(String::as_str)) {
        return Ok(None);
    }
    let holds_objects = |list: &str| list.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'));
    let is_part_of_a_case = |key: &str| ["input", "messages", "earlier", "checks"].contains(&key);
    let lists = object.iter().filter(|(key, value)| !is_part_of_a_case(key) && holds_objects(value.get()));
    match lists.collect::<Vec<_>>().as_slice() {
        [] => Ok(None),
        [(_, list)] => Ok(Some(list.get())),
        [(one, _), (other, _), ..] => {
            Err(format!("has lists under both {one:?} and {other:?}; give each list of cases a file of its own"))
        }
    }
}

fn table_rows(
    file: &Path,
    text: &str,
    is_csv: bool,
    columns: &Columns,
    conventions: &Conventions,
    visit: Visit,
) -> Result<(), FileError> {
    let rows = read_table_as_written(file, text, !is_csv)?;
    let Some(at) = header_position(&rows, columns) else {
        return Err(FileError::new(file, "needs a header row with columns such as input and expect"));
    };
    let header = rows[at].cells.clone();
    let named = |heading: &String| {
        let known = known_keys(conventions).find(|key| heading_key(key) == heading_key(heading));
        known.unwrap_or(heading.trim()).to_owned()
    };
    let names: Vec<String> = header.iter().map(named).collect();
    // In a file that is typed as `input, expect`, the spaces belong to the layout and not to the cells.
    let is_padded = header.iter().skip(1).all(|heading| heading.starts_with(' '));
    let is_header = |cells: &[String]| cells.iter().map(|cell| cell.trim()).eq(header.iter().map(|cell| cell.trim()));
    let read = |cells: Vec<String>| {
        if let Some(cell) = cells.iter().skip(names.len()).find(|cell| !cell.trim().is_empty()) {
            let advice = "put quotation marks round a cell that holds the separator";
            return Err(format!("{:?} is under no heading; {advice}", cell.trim()));
        }
        let cells = cells.into_iter().chain(std::iter::repeat(String::new()));
        let cells = cells.map(|cell| Cell::Text(if is_padded { cell.trim().into() } else { cell }));
        let cells = names.iter().cloned().zip(cells).filter(|(name, _)| !name.is_empty()).collect();
        Ok(Row { cells, is_in_first_format: is_csv })
    };
    rows.into_iter().skip(at + 1).filter(|row| !is_header(&row.cells)).for_each(|row| visit(row.line, read(row.cells)));
    Ok(())
}

/// Title rows may stand above the header. If no row has the names of a case, the first that is more than a title is
/// taken, so that the error can list its names.
fn header_position(rows: &[import::Row], columns: &Columns) -> Option<usize> {
    let has_own_names = |row: &import::Row| ["id", "input", "expect"].iter().all(|name| row.column(name).is_some());
    (rows.iter().position(has_own_names))
        .or_else(|| rows.iter().position(|row| columns.could_be_case(row.cells.iter().map(|cell| cell.trim()))))
        .or_else(|| rows.iter().position(|row| row.cells.iter().filter(|cell| !cell.trim().is_empty()).count() > 1))
}
