//! Finds a period's files in the owner's home, and reads both sides at once.

use std::path::{Path, PathBuf};

use super::register::IS_A_STATEMENT;
use super::table::ENDINGS;
use super::{Limit, read_books, read_statement};
use crate::domain::columns::Columns;
use crate::domain::gst::{Books, Period, Statement};
use crate::support::file_error::FileError;

pub const STATEMENTS: &str = "data/gstr2b";
pub const INVOICES: &str = "data/invoices";

fn listed(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let entries = std::fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, std::io::Error>>());
    let mut paths = entries.map_err(|error| FileError::new(folder, format!("cannot be read: {error}")))?;
    paths.retain(|path| path.file_name().is_some_and(|name| !name.to_string_lossy().starts_with(['.', '~'])));
    paths.sort();
    Ok(paths)
}

/// The data files in a folder. Scans of the invoices themselves may lie there too.
pub fn data_files(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let is_data = |path: &PathBuf| {
        path.is_file()
            && path.extension().is_some_and(|own| ENDINGS.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
    };
    Ok(listed(folder)?.into_iter().filter(is_data).collect())
}

/// The periods that have files under `home/side`, oldest first.
pub fn periods_in(home: &Path, side: &str) -> Result<Vec<Period>, FileError> {
    let named = listed(&home.join(side))?
        .into_iter()
        .filter_map(|folder| Some((Period::parse(folder.file_name()?.to_str()?)?, folder)));
    Ok(named
        .filter(|(period, folder)| {
            folder.ends_with(period.to_string()) && data_files(folder).is_ok_and(|files| !files.is_empty())
        })
        .map(|(period, _)| period)
        .collect())
}

/// Opens a statement or register for hashing. It must be an ordinary file and not a pipe, because approving it means
/// reading it again.
pub(crate) fn open_data(path: &Path) -> Result<std::fs::File, FileError> {
    if path.exists() && !path.is_file() {
        return Err(FileError::new(
            path,
            "is not an ordinary file, so no approval could be bound to it; save it as one, or pass --dry-run",
        ));
    }
    super::text::open_within(path, Limit::RECORDS).map(|(file, _)| file)
}

pub fn read_both(
    statements: &[PathBuf],
    registers: &[PathBuf],
    map: &Columns,
) -> Result<(Statement, Books), FileError> {
    let (statement, books) = rayon::join(|| read_statement(statements), || read_books(registers, map));
    match (statement, books) {
        (Ok(statement), Ok(books)) => Ok((statement, books)),
        (Err(error), _) | (_, Err(error)) => Err(misplaced(statements, registers, map).unwrap_or(error)),
    }
}

/// Says so if a file could not be read because it was given as the wrong side.
pub fn misplaced(statements: &[PathBuf], registers: &[PathBuf], map: &Columns) -> Option<FileError> {
    let statement_of = |path: &PathBuf| read_statement(std::slice::from_ref(path)).ok();
    let stray_statement = registers.iter().find(|path| statement_of(path).is_some_and(|it| !it.periods.is_empty()));
    let is_register =
        |path: &&PathBuf| statement_of(path).is_none() && read_books(std::slice::from_ref(path), map).is_ok();
    let is_swapped = stray_statement.is_some() && statements.iter().all(|path| statement_of(path).is_none());
    match (stray_statement, statements.iter().find(is_register)) {
        (Some(path), _) if is_swapped => {
            Some(FileError::new(path, "is a GSTR-2B, and was given as the register; the two files seem to be swapped"))
        }
        (Some(path), _) => Some(FileError::new(path, IS_A_STATEMENT)),
        (None, path) => path.map(|path| {
            FileError::new(
                path,
                "is not a GSTR-2B, but looks like a purchase register; download the GSTR-2B from the portal",
            )
        }),
    }
}
