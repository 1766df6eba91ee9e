//! Tells a broken file of cases from a stray file that is kept beside the cases. Passing over the first would drop
//! its cases from a gate, and refusing the second would stop every command.

use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use munshi_agent::internal::import::{Limit, read_text};
use regex::Regex;
use serde_json::{Map, Value};

use super::columns::Columns;
use super::row::is_same_name;
use super::{Split, yaml_as_json};

/// One of these is enough to mark a file that does not parse. A name such as `target` is as common in a config.
const TELLING_KEYS: [&str; 6] = ["input", "question", "expect", "expected", "answer", "label"];
/// The keys under which a data set keeps its list, besides the names of splits.
const LIST_KEYS: [&str; 7] = ["cases", "tests", "examples", "samples", "data", "items", "questions"];
/// A report repeats each case's input and expected answer, so it is known by its other keys.
const REPORT_KEYS: [&str; 5] = ["prompt_hash", "cases_hash", "ranking", "verdict", "results"];
/// How much is looked at of a file that is too large to read, or is not sound text.
const OPENING_BYTES: u64 = 1 << 16;

/// Matches a key of JSON or YAML, in text that need not be valid as either.
#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)(?:^|[{,])[ \t-]*["']?(\w[\w -]*)["']?\s*:"#).unwrap());

/// Returns true if `file`, from which no case could be read, was plainly written to hold some.
pub(super) fn is_meant_as_cases(file: &Path, columns: &Columns) -> bool {
    let text = read_text(file, Limit::CASES).unwrap_or_else(|_| opening_of(file).unwrap_or_default());
    let json = match file.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "tsv" => {
            let headings = || text.trim().lines().take(1).flat_map(|header| header.split('\t'));
            return columns.could_give_input(headings()) || columns.could_give_expect(headings());
        }
        "yaml" | "yml" => yaml_as_json(file, &text).ok(),
        _ => Some(text.clone()),
    };
    let parsed =
        |json: String| serde_json::Deserializer::from_str(&json).into_iter().collect::<Result<Vec<Value>, _>>();
    match json.and_then(|json| parsed(json).ok()).as_deref() {
        Some([Value::Object(document)]) => document_has_cases(document, columns),
        Some([Value::Array(records)]) => has_a_case_column(records, columns),
        Some(records) => has_a_case_column(records, columns),
        None => {
            let keys: Vec<&str> = KEY.captures_iter(&text).filter_map(|found| Some(found.get(1)?.as_str())).collect();
            columns.could_be_case(keys.iter().copied()) || keys.iter().any(|key| is_among(key, &TELLING_KEYS))
        }
    }
}

fn opening_of(file: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(file)?.take(OPENING_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// One object may be a single case, or may wrap a list of them.
fn document_has_cases(document: &Map<String, Value>, columns: &Columns) -> bool {
    if columns.could_be_case(document.keys().map(String::as_str)) || document.contains_key("expect") {
        return true;
    }
    let lists_cases = |(key, value): (&String, &Value)| {
        let records = value.as_array().map_or(&[][..], Vec::as_slice);
        if is_among(key, &LIST_KEYS) || Split::named(key).is_some() {
            has_a_case_column(records, columns)
        } else {
            columns.could_be_case(keys_of(records))
        }
    };
    !document.keys().any(|key| is_among(key, &REPORT_KEYS)) && document.iter().any(lists_cases)
}

fn has_a_case_column(records: &[Value], columns: &Columns) -> bool {
    columns.could_give_input(keys_of(records)) || columns.could_give_expect(keys_of(records))
}

fn keys_of(records: &[Value]) -> impl Iterator<Item = &str> + Clone {
    records.iter().filter_map(Value::as_object).flat_map(Map::keys).map(String::as_str)
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|other| is_same_name(name, other))
}
