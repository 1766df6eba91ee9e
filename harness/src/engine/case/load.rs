//! Gathers the cases of files and folders, and reports every bad row.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use munshi_agent::FileError;

use super::columns::{Columns, Findings};
use super::fields::read_case;
use super::formats::{CASE_ENDINGS, SHARED_ENDINGS, read_rows};
use super::row::Row;
use super::{Case, Conventions};
use crate::engine::error::Error;
use crate::engine::files::files_under;

/// How a file came to be read, which decides what it means if it holds no cases.
#[derive(Clone, Copy, PartialEq)]
enum Found {
    /// It is an error.
    ByName,
    /// It may be empty, but a bad row is an error.
    AsCases,
    /// It is passed over with a warning.
    AsPossibleCases,
}

/// Reads the named files, and the files of cases under the named folders. What is only doubtful, such as a file
/// there that holds something else, comes back as a warning.
pub(crate) fn load_with_warnings(
    paths: &[PathBuf],
    columns: &Columns,
    conventions: &'static Conventions,
) -> Result<(Vec<Case>, BTreeSet<String>), Error> {
    let (mut files, mut passed_over) = (Vec::new(), Vec::new());
    for path in paths {
        if !path.is_dir() {
            files.push((path.clone(), Found::ByName));
            continue;
        }
        files.extend(files_under(path, &CASE_ENDINGS)?.into_iter().map(|file| (file, Found::AsCases)));
        files.extend(files_under(path, &SHARED_ENDINGS)?.into_iter().map(|file| (file, Found::AsPossibleCases)));
        let workbooks = files_under(path, &["xlsx", "xls"])?;
        let advice = "if it holds cases, save it as .csv";
        passed_over.extend(workbooks.iter().map(|file| format!("{} is not read; {advice}", file.display())));
    }
    // These go last, so that when one repeats the ids of a file of cases, it is the one passed over.
    files.sort_by_key(|(_, found)| *found == Found::AsPossibleCases);

    let mut loader = Loader::new(columns, conventions);
    let mut problems = Vec::new();
    for (file, found) in &files {
        let before = loader.cases.len();
        let mut faults = loader.read_file(file);
        let is_empty = loader.cases.len() == before;
        if is_empty && faults.is_empty() && *found != Found::AsCases {
            faults.push(FileError::new(file, "holds no cases; give each an input and what is expected"));
        }
        match faults.first() {
            Some(FileError { row, problem, .. }) if is_empty && *found == Found::AsPossibleCases => {
                let row = row.map(|row| format!("row {row}: ")).unwrap_or_default();
                passed_over.push(format!("{} is not read as cases ({row}{problem})", file.display()));
            }
            _ => problems.append(&mut faults),
        }
    }
    if !problems.is_empty() {
        return Err(Error::Input(problems));
    }
    let Loader { cases, findings: Findings { mut warnings, seen }, .. } = loader;
    if cases.is_empty() {
        let places: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
        passed_over.insert(0, format!("there are no cases in {}; add some, or run `munshi init`", places.join(", ")));
        return Err(Error::Usage(passed_over.join("\n")));
    }
    if let Some((flag, name)) = columns.flags().find(|(_, name)| !seen.contains(*name)) {
        return Err(Error::Usage(format!("no case has the column {name:?}; check {flag}, and [cases] in munshi.toml")));
    }
    warnings.extend(passed_over);
    let mut splits = HashMap::new();
    if let Some(case) = cases.iter().find(|case| *splits.entry(&case.group).or_insert(case.split) != case.split) {
        warnings
            .insert(format!("the group {:?} lies in two splits, which lets a search learn its own test", case.group));
    }
    Ok((cases, warnings))
}

struct Loader<'a> {
    columns: &'a Columns,
    conventions: &'static Conventions,
    cases: Vec<Case>,
    findings: Findings,
    /// The file and row of each id.
    places: HashMap<String, (&'a Path, usize)>,
    /// How many rows each id that Munshi made has been made for.
    copies: HashMap<String, usize>,
}

enum Fault {
    /// Likely to be the same in every row of a file, and so told once.
    Columns(String),
    Row(String),
}

impl<'a> Loader<'a> {
    fn new(columns: &'a Columns, conventions: &'static Conventions) -> Self {
        let (places, copies) = Default::default();
        Self { columns, conventions, cases: Vec::new(), findings: Findings::default(), places, copies }
    }

    /// Keeps the file's good rows, and returns what is wrong with the others.
    fn read_file(&mut self, file: &'a Path) -> Vec<FileError> {
        let (mut problems, mut told) = (Vec::new(), HashSet::new());
        let read = read_rows(file, self.columns, self.conventions, &mut |number, row| match row
            .map_err(Fault::Row)
            .and_then(|row| self.add(row, file, number))
        {
            Ok(()) => {}
            Err(Fault::Columns(problem)) if !told.insert(problem.clone()) => {}
            Err(Fault::Columns(problem) | Fault::Row(problem)) => problems.push(FileError::at(file, number, problem)),
        });
        problems.extend(read.err());
        problems
    }

    fn add(&mut self, mut row: Row, file: &'a Path, number: usize) -> Result<(), Fault> {
        let has_own_names = ["id", "input", "expect"].iter().all(|key| row.names().any(|name| name == *key));
        let was_readable_at_first = row.is_in_first_format && has_own_names && self.columns.is_empty();
        let chosen = self.columns.choose(&mut row, &mut self.findings).map_err(Fault::Columns)?;
        let has_id = chosen.id.is_some();
        let mut case = read_case((chosen, row), was_readable_at_first, file, self.conventions).map_err(Fault::Row)?;
        if !has_id {
            let copies = self.copies.entry(case.id.clone()).or_default();
            *copies += 1;
            if *copies > 1 {
                case.id = format!("{}-{copies}", case.id);
            }
        }
        if let Some((other, row)) = self.places.get(&case.id) {
            let (id, other) = (&case.id, other.display());
            return Err(Fault::Row(format!(
                "the duplicate id {id:?} is also at {other}, row {row}; give each case its own"
            )));
        }
        self.places.insert(case.id.clone(), (file, number));
        self.cases.push(case);
        Ok(())
    }
}

#[cfg(test)]
pub(super) fn case_of(fields: &serde_json::Value, conventions: &'static Conventions) -> Case {
    let columns = Columns::default();
    let mut loader = Loader::new(&columns, conventions);
    match loader.add(Row::of_json(&fields.to_string(), true).unwrap(), Path::new("test.jsonl"), 1) {
        Ok(()) => loader.cases.remove(0),
        Err(Fault::Columns(problem) | Fault::Row(problem)) => panic!("{problem}"),
    }
}
