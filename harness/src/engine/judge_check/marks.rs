//! Reads the answers that a person has marked, against which a judge is checked.

use std::collections::HashSet;
use std::path::Path;

use munshi_agent::FileError;
use munshi_agent::internal::import::{Limit, json_problem, read_csv, read_json_list, read_text};
use serde_json::{Map, Value};

use crate::engine::error::Error;
use crate::engine::scorer::flag;
use crate::engine::text::plain_text;

pub(crate) struct Mark {
    pub(crate) id: String,
    pub(crate) input: String,
    pub(crate) answer: String,
    pub(crate) rubric: String,
    pub(crate) pass: bool,
}

type Fields = Map<String, Value>;

/// Reads JSON Lines, a JSON list or CSV. `rubric` serves the rows that have none.
pub(crate) fn read_marks(path: &Path, rubric: Option<&str>) -> Result<Vec<Mark>, Error> {
    let text = read_text(path, Limit::CASES)?;
    let rows: Vec<(usize, Result<Fields, String>)> = if text.trim_start().starts_with(['{', '[']) {
        let lines = match text.trim_start().starts_with('[') {
            true => read_json_list(path, &text, Limit::CASES)?.into_iter().map(|row| row.get()).collect(),
            false => text.lines().flat_map(|line| line.split('\r')).collect::<Vec<_>>(),
        };
        let parse = |line| {
            serde_json::from_str(line)
                .map_err(|error| format!("not one JSON object on one line ({})", json_problem(&error)))
        };
        (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty()).map(|(row, line)| (row, parse(line))).collect()
    } else {
        let mut rows = read_csv(path, &text)?.into_iter().skip_while(|row| row.column("pass").is_none());
        let header =
            rows.next().ok_or_else(|| FileError::new(path, "needs a header row with the columns answer and pass"))?;
        let fields =
            |cells: Vec<String>| header.cells.iter().cloned().zip(cells.into_iter().map(Value::from)).collect();
        rows.map(|row| (row.line, Ok(fields(row.cells)))).collect()
    };
    let (mut marks, mut problems) = (Vec::new(), Vec::new());
    for (row, fields) in rows {
        match fields.and_then(|fields| mark(row, &fields, rubric)) {
            Ok(mark) => marks.push(mark),
            Err(problem) => problems.push(FileError::at(path, row, problem)),
        }
    }
    // A pasted row would pass for more evidence.
    let mut seen = HashSet::new();
    marks.retain(|Mark { input, answer, rubric, pass, .. }| {
        seen.insert((format!("{input}\0{answer}\0{rubric}"), *pass))
    });
    problems.extend((marks.is_empty() && problems.is_empty()).then(|| FileError::new(path, "has no marked answer")));
    if problems.is_empty() { Ok(marks) } else { Err(Error::Input(problems)) }
}

fn mark(row: usize, fields: &Fields, rubric: Option<&str>) -> Result<Mark, String> {
    let field = |names: &[&str]| {
        let named =
            |name: &&str| fields.iter().find(|(key, value)| key.trim().eq_ignore_ascii_case(name) && **value != "");
        names.iter().find_map(named).map(|(_, value)| value).filter(|value| !value.is_null())
    };
    let text = |names: &[&str]| field(names).map(plain_text);
    Ok(Mark {
        id: text(&["id"]).unwrap_or_else(|| format!("row {row}")),
        input: text(&["input", "question"]).unwrap_or_default(),
        answer: text(&["answer", "output"]).ok_or("\"answer\" is missing; give the answer that was marked")?,
        rubric: text(&["rubric", "expect"])
            .or(rubric.map(Into::into))
            .ok_or("\"rubric\" is missing; give one, or pass --rubric")?,
        pass: flag("pass", field(&["pass"]).ok_or("\"pass\" is missing; give the person's mark, true or false")?)?,
    })
}
