//! Reads cases from JSON Lines and CSV, reporting every bad row.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use jiff::civil::{Date, date};
use munshi_agent::FileError;
use munshi_agent::internal::import::{Limit, json_problem, read_csv, read_json_list, read_text};
use munshi_agent::internal::words::heading_key;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Case, Conventions, ExtraValues, Split, Tier};
use crate::engine::error::Error;
use crate::engine::files::files_under;
use crate::engine::program::Program;
use crate::engine::scorer::{BuiltIn, Check};
use crate::engine::text::plain_text;

/// Low enough that a report, which nests a case deeper still, can be read back.
const MAX_NESTING: usize = 32;
const KEYS: [&str; 12] =
    ["id", "task", "tier", "split", "group", "pinned", "source", "input", "expect", "as_of", "files", "scorer"];
/// The date of a case that gives none. Changing it would move scores.
const DEFAULT_AS_OF: Date = date(2026, 12, 1);

type Fields = Map<String, Value>;
/// Each row's line, with its fields or what is wrong with it. Lazy, since fields take several times
/// the memory of the case that they become.
type Rows<'a> = Box<dyn Iterator<Item = (usize, Result<Fields, String>)> + 'a>;

/// Reads the named files, and every `*.jsonl` and `*.csv` under the named folders. What is only
/// doubtful, such as an unknown key, comes back as a warning.
pub(crate) fn load_with_warnings(
    paths: &[PathBuf],
    conventions: &'static Conventions,
) -> Result<(Vec<Case>, BTreeSet<String>), Error> {
    let (mut files, mut cases, mut problems, mut warnings) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        files.extend(files_under(path, &["jsonl", "csv"])?);
        let unread = files_under(path, &["json", "ndjson", "tsv", "xlsx", "xls", "yaml", "yml"])?;
        let advice = "if it holds cases, save it as .jsonl or .csv";
        warnings.extend(unread.iter().map(|file| format!("{} is not read; {advice}", file.display())));
    }
    let mut first_seen: HashMap<String, (&Path, usize)> = HashMap::new();
    for file in &files {
        let text = read_text(file, Limit::CASES)?;
        let is_csv = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
        for (line, fields) in if is_csv { csv_rows(file, &text, conventions)? } else { json_rows(file, &text)? } {
            match fields
                .and_then(|fields| with_its_folder(fields, file))
                .and_then(|fields| from_fields(fields, conventions, &mut warnings))
            {
                Ok(case) => match first_seen.insert(case.id.clone(), (file, line)) {
                    Some((other, row)) => {
                        let problem = format!(
                            "the duplicate id {:?} is also at {}, row {row}; give each case its own",
                            case.id,
                            other.display()
                        );
                        problems.push(FileError::at(file, line, problem));
                    }
                    None => cases.push(case),
                },
                Err(problem) => problems.push(FileError::at(file, line, problem)),
            }
        }
    }
    if !problems.is_empty() {
        return Err(Error::Input(problems));
    }
    if cases.is_empty() {
        let places: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
        return Err(Error::Usage(format!(
            "there are no cases in {}; add some, or run `munshi init`",
            places.join(", ")
        )));
    }
    let mut splits = HashMap::new();
    if let Some(case) = cases.iter().find(|case| *splits.entry(&case.group).or_insert(case.split) != case.split) {
        warnings.push(format!("the group {:?} lies in two splits, which lets a search learn its own test", case.group));
    }
    Ok((cases, warnings.into_iter().collect()))
}

/// One case a line; or one list of them, whose rows are then counted by their place in it.
fn json_rows<'a>(file: &Path, text: &'a str) -> Result<Rows<'a>, FileError> {
    let parse = |row: &str| {
        if row.len() > Limit::ROW_MB << 20 {
            return Err(format!("is over the limit of {} MB a row; write one case on each line", Limit::ROW_MB));
        }
        serde_json::from_str(row.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("not one JSON object on one line ({})", json_problem(&error)))
    };
    if text.trim_start().starts_with('[') {
        let list = read_json_list(file, text, Limit::CASES)?;
        return Ok(Box::new(list.into_iter().zip(1..).map(move |(row, number)| (number, parse(row.get())))));
    }
    let lines = text.lines().flat_map(|line| line.split('\r')).zip(1..).filter(|(line, _)| !line.trim().is_empty());
    Ok(Box::new(lines.map(move |(line, number)| (number, parse(line)))))
}

fn known_keys(conventions: &Conventions) -> impl Iterator<Item = &'static str> {
    KEYS.into_iter().chain(conventions.extra_keys.iter().map(|key| key.name))
}

fn csv_rows(file: &Path, text: &str, conventions: &'static Conventions) -> Result<Rows<'static>, FileError> {
    let rows = read_csv(file, text)?;
    let Some(at) = rows.iter().position(|row| ["id", "input", "expect"].iter().all(|name| row.column(name).is_some()))
    else {
        return Err(FileError::new(file, "needs a header row with the columns id, input and expect"));
    };
    let named = |heading: &String| {
        known_keys(conventions)
            .find(|key| heading_key(key) == heading_key(heading))
            .map_or(heading.clone(), str::to_owned)
    };
    let keys: Vec<String> = rows[at].cells.iter().map(named).collect();
    let fields = move |cells: &[String]| {
        let mut fields = Fields::new();
        for (column, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            let key = keys.get(column).ok_or_else(|| {
                format!("{cell:?} is under no heading; put quotation marks round a cell that holds the separator")
            })?;
            let is_words = |list: &Vec<Value>| key == "expect" && list.iter().all(Value::is_string);
            let value = serde_json::from_str::<Value>(cell)
                .ok()
                .filter(|value| value.is_object() || value.as_array().is_some_and(is_words))
                .unwrap_or_else(|| cell.as_str().into());
            if fields.insert(key.clone(), value).is_some() && known_keys(conventions).any(|known| known == key) {
                return Err(format!("two columns are headed {key:?}; keep one"));
            }
        }
        Ok(fields)
    };
    let header = rows[at].cells.clone();
    let below = rows.into_iter().skip(at + 1).filter(move |row| row.cells != header);
    Ok(Box::new(below.map(move |row| (row.line, fields(&row.cells)))))
}

fn nesting(value: &Value) -> usize {
    match value {
        Value::Array(values) => 1 + values.iter().map(nesting).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}

pub(super) fn from_fields(
    mut fields: Fields,
    conventions: &'static Conventions,
    warnings: &mut Vec<String>,
) -> Result<Case, String> {
    if let Some((key, _)) = fields.iter().find(|(_, value)| nesting(value) > MAX_NESTING) {
        return Err(format!("{key:?} is over the limit of {MAX_NESTING} levels of nesting; flatten it"));
    }
    for key in fields.keys().filter(|key| known_keys(conventions).all(|known| known != *key)) {
        // A misspelt "tier" or "split" would silently move a case, so only a plainly foreign key passes.
        let near = |known: &&str| {
            !fields.contains_key(*known)
                && !key.eq_ignore_ascii_case("score")
                && strsim::osa_distance(known, &key.to_lowercase()) <= known.len() / 3
        };
        match known_keys(conventions).find(near) {
            Some(known) => return Err(format!("unknown key {key:?}; did you mean {known:?}?")),
            None => warnings.push(format!("the cases' key {key:?} is not one that Munshi reads")),
        }
    }
    let mut take = |key: &str| {
        fields
            .shift_remove(key)
            .filter(|value| !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty()))
    };
    let mut required = |key: &str| {
        take(key).ok_or_else(|| format!("{key:?} is missing or empty; every case needs id, input and expect"))
    };
    let (id, input, expect) = (plain_text(&required("id")?), required("input")?, required("expect")?);
    if expect.as_object().is_some_and(Map::is_empty) {
        return Err("\"expect\" is empty, so any answer would pass; say what is expected".into());
    }
    let group = take("group").map_or_else(|| id.clone(), |group| plain_text(&group));
    let pinned = match take("pinned").map(|value| plain_text(&value).to_lowercase()).as_deref() {
        Some("true" | "yes" | "1") => true,
        None | Some("false" | "no" | "0") => false,
        Some(other) => return Err(format!("pinned is {other:?}; write true or false")),
    };
    Ok(Case {
        task: take("task").map(|task| plain_text(&task).trim().to_lowercase()),
        tier: word("tier", take("tier"), "easy or hard")?.unwrap_or(Tier::Hard),
        split: word("split", take("split"), "train, val or holdout")?.unwrap_or_else(|| Split::of_group(&group)),
        as_of: word("as_of", take("as_of"), "a date like 2026-04-30")?.unwrap_or(DEFAULT_AS_OF),
        files: take("files").map_or(Ok(BTreeMap::new()), files)?,
        extra: ExtraValues::read(conventions.extra_keys, &mut take)?,
        scorer: take("scorer").map(|name| scorer(&plain_text(&name))).transpose()?,
        earlier: Vec::new(),
        checks: take("checks").map(Check::list).transpose()?.unwrap_or_default(),
        vars: Map::new(),
        input_name: None,
        id,
        group,
        pinned,
        input,
        expect,
        conventions,
    })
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

/// Many cases can share one home, by naming a folder beside their file. It is read now, so that a
/// case's hash covers what is in it.
fn with_its_folder(mut fields: Fields, file: &Path) -> Result<Fields, String> {
    let Some(name) = fields.get("files").and_then(Value::as_str).filter(|name| !name.trim().is_empty()) else {
        return Ok(fields);
    };
    let folder = file.with_file_name(name);
    if !is_inside(name) || !folder.is_dir() {
        return Err(format!("files is {name:?}, which is not a folder beside the cases; name one, or give an object"));
    }
    let read = |path: PathBuf| {
        let parts: Vec<_> =
            path.strip_prefix(&folder).unwrap_or(&path).iter().map(|part| part.to_string_lossy()).collect();
        Ok((parts.join("/"), read_text(&path, Limit::LIST)?.replace("\r\n", "\n").into()))
    };
    let files: Result<Fields, FileError> =
        files_under(&folder, &["txt"]).and_then(|paths| paths.into_iter().map(read).collect());
    fields["files"] = files.map_err(|error| error.to_string())?.into();
    Ok(fields)
}

fn is_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

fn files(value: Value) -> Result<BTreeMap<String, String>, String> {
    let Value::Object(files) = value else {
        return Err("files must be an object, from a path such as data/rates.csv to its contents".into());
    };
    match files.keys().find(|path| !is_inside(path)) {
        Some(path) => Err(format!("the file {path:?} is outside the case's home; give a relative path with no `..`")),
        None => Ok(files.iter().map(|(path, contents)| (path.clone(), plain_text(contents))).collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(name: &str, text: &str) -> Result<Vec<Case>, Error> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), text).unwrap();
        load_with_warnings(&[folder.path().into()], &Conventions::NONE).map(|(cases, _)| cases)
    }

    #[test]
    fn a_spreadsheet_reads_like_json_lines() {
        let json = load(
            "a.jsonl",
            r#"{"id": 7, "tier": "easy", "pinned": true, "input": "a; b", "expect": {"code": "0901"}}"#,
        )
        .unwrap();
        let csv = load("a.CSV", "\u{feff}My cases\r\nID;Tier;Pinned;Input;Expect;Notes\r\n7;EASY;TRUE;\"a; b\";\"{\"\"code\"\":\"\"0901\"\"}\";x\r\n").unwrap();
        let list = "[\n{\"id\": 7, \"tier\": \"easy\", \"pinned\": true,\n\"input\": \"a; b\", \"expect\": {\"code\": \"0901\"}}\n]";
        assert_eq!([csv[0].hash(), load("a.jsonl", list).unwrap()[0].hash()], [json[0].hash(), json[0].hash()]);
    }

    #[test]
    fn a_case_past_a_limit_is_refused() {
        let with = |input: String| load("a.jsonl", &format!(r#"{{"id": "a", "expect": "y", "input": {input}}}"#));
        let nested = |levels: usize| "[".repeat(levels) + &"]".repeat(levels);
        assert!(with(nested(MAX_NESTING)).is_ok());
        let long = format!("{:?}", "a".repeat(Limit::ROW_MB << 20));
        for (input, limit) in [(nested(MAX_NESTING + 1), "32 levels"), (nested(100_000), "127 levels"), (long, "5 MB")]
        {
            assert!(with(input).unwrap_err().to_string().contains(&format!("over the limit of {limit}")), "{limit}");
        }
    }

    #[test]
    fn reports_every_bad_row() {
        let rows = [
            (r#"{"id": "a", "input": "x", "expect": "y"}"#, ""),
            (r#"{"id": "a", "input": "x", "expect": "y"}"#, "row 2: the duplicate id \"a\""),
            (r#"{"id": "b", "input": "x"}"#, "row 3: \"expect\" is missing"),
            (
                r#"{"id": "c", "input": "x", "expect": "y", "tire": "easy"}"#,
                "row 4: unknown key \"tire\"; did you mean \"tier\"?",
            ),
            (
                r#"{"id": "d", "input": "x", "expect": "y", "split": "test"}"#,
                "row 5: split is \"test\"; write train, val or holdout",
            ),
            (
                r#"{"id": "e", "input": "x", "expect": "y", "files": {"../x": ""}}"#,
                "row 6: the file \"../x\" is outside",
            ),
            (r#"{"id": "f", "input": "x", "expect": {}}"#, "row 7: \"expect\" is empty"),
            ("{", "row 8: not one JSON object"),
            (r#"{"id": "g", "input": "x", "expect": "y", "scorer": "cmd:ls"}"#, "row 9: a case may not name a command"),
        ];
        let error = load("a.jsonl", &rows.map(|(row, _)| row).join("\n")).unwrap_err().to_string();
        rows.iter().for_each(|(_, problem)| assert!(error.contains(problem), "{error}"));
    }
}
