//! Gathers the cases of files and folders, and reports every bad row.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use munshi_agent::FileError;

use super::columns::{Columns, Findings};
use super::fields::read_case;
use super::formats::{CASE_ENDINGS, SHARED_ENDINGS, read_rows};
use super::row::Row;
use super::split_names::{CaseFile, UnsplitRow, split_by_file_names};
use super::strays::is_meant_as_cases;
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
    /// It is passed over with a warning, unless it is plainly meant as cases.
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
    let (mut problems, mut case_files) = (Vec::new(), Vec::new());
    for (file, found) in &files {
        let before = loader.cases.len();
        let mut faults = loader.read_file(file);
        let is_empty = loader.cases.len() == before;
        // Nothing is lost by passing over a file that only repeats another's cases.
        let has_lost_rows = faults.len() > loader.repeated_rows;
        if !is_empty {
            case_files.push(CaseFile { path: file, unsplit: std::mem::take(&mut loader.unsplit) });
        } else if faults.is_empty() && *found != Found::AsCases {
            faults.push(FileError::new(file, "holds no cases; give each an input and what is expected"));
        }
        if let Some(first) = faults.first_mut().filter(|_| is_empty && *found == Found::AsPossibleCases) {
            if !(has_lost_rows && is_meant_as_cases(file, columns)) {
                let row = first.row.map(|row| format!("row {row}: ")).unwrap_or_default();
                passed_over.push(format!("{} is not read as cases ({row}{})", file.display(), first.problem));
                continue;
            }
            first.problem.push_str(". If the file holds no cases, move it out of the folder");
        }
        problems.append(&mut faults);
    }
    if !problems.is_empty() {
        return Err(Error::Input(problems));
    }
    let Loader { mut cases, findings: Findings { mut warnings, seen }, .. } = loader;
    if cases.is_empty() {
        let places: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
        passed_over.insert(0, format!("there are no cases in {}; add some, or run `munshi init`", places.join(", ")));
        return Err(Error::Usage(passed_over.join("\n")));
    }
    if let Some((flag, name)) = columns.flags().find(|(_, name)| !seen.contains(*name)) {
        return Err(Error::Usage(format!("no case has the column {name:?}; check {flag}, and [cases] in munshi.toml")));
    }
    warnings.extend(passed_over);
    warnings.extend(split_by_file_names(&mut cases, &case_files, paths));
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
    /// The file and row of each id, and its place in `cases`.
    places: HashMap<String, (&'a Path, usize, usize)>,
    /// How many rows each id that Munshi made has been made for.
    copies: HashMap<String, usize>,
    /// The rows of the latest file that name no split.
    unsplit: Vec<UnsplitRow>,
    /// How many rows of the latest file repeat an earlier case, id and all.
    repeated_rows: usize,
}

enum Fault {
    /// Likely to be the same in every row of a file, and so told once.
    Columns(String),
    Row(String),
}

impl<'a> Loader<'a> {
    fn new(columns: &'a Columns, conventions: &'static Conventions) -> Self {
        let (places, copies, unsplit, repeated_rows) = Default::default();
        Self {
            columns,
            conventions,
            cases: Vec::new(),
            findings: Findings::default(),
            places,
            copies,
            unsplit,
            repeated_rows,
        }
    }

    /// Keeps the file's good rows, and returns what is wrong with the others.
    fn read_file(&mut self, file: &'a Path) -> Vec<FileError> {
        self.repeated_rows = 0;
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
        let is_in_first_form = row.is_in_first_format && has_own_names;
        let was_readable_at_first = is_in_first_form && self.columns.is_empty();
        let chosen = self.columns.choose(&mut row, &mut self.findings).map_err(Fault::Columns)?;
        let (has_id, has_split) = (chosen.id.is_some(), chosen.split.is_some());
        let mut case = read_case((chosen, row), was_readable_at_first, file, self.conventions).map_err(Fault::Row)?;
        if !has_id {
            let copies = self.copies.entry(case.id.clone()).or_default();
            *copies += 1;
            if *copies > 1 {
                case.id = format!("{}-{copies}", case.id);
            }
        }
        if let Some((other, row, at)) = self.places.get(&case.id) {
            let substance = |case: &Case| (case.content_hash(), case.must_hold());
            self.repeated_rows += usize::from(substance(&self.cases[*at]) == substance(&case));
            let (id, other) = (&case.id, other.display());
            return Err(Fault::Row(format!(
                "the duplicate id {id:?} is also at {other}, row {row}; give each case its own"
            )));
        }
        self.places.insert(case.id.clone(), (file, number, self.cases.len()));
        if !has_split {
            self.unsplit.push(UnsplitRow { case: self.cases.len(), keeps_its_split: is_in_first_form && has_id });
        }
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
