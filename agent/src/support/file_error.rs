//! The error type for every problem in an input file.

use std::path::{Path, PathBuf};

/// What is wrong with a file, where, and what to do about it.
#[derive(Clone, Debug, PartialEq, thiserror::Error, serde::Serialize)]
#[error("{}{}: {problem}", file.display(), row.map(|row| format!(", row {row}")).unwrap_or_default())]
#[non_exhaustive]
pub struct FileError {
    pub file: PathBuf,
    /// The row of the problem, counted from 1.
    pub row: Option<usize>,
    pub problem: String,
}

impl FileError {
    /// A problem with the file as a whole.
    pub fn new(file: &Path, problem: impl ToString) -> Self {
        Self { file: file.into(), row: None, problem: problem.to_string() }
    }

    pub(crate) fn of(file: &Path) -> impl Fn(String) -> Self {
        move |problem| Self::new(file, problem)
    }

    /// A problem in one row, counted from 1.
    pub fn at(file: &Path, row: usize, problem: impl ToString) -> Self {
        Self { row: Some(row), ..Self::new(file, problem) }
    }
}
