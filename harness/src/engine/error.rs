//! Every foreseeable reason for a command to stop.

use std::path::{Path, PathBuf};

use munshi_agent::FileError;
use munshi_agent::model::ModelError;

const PROBLEMS_SHOWN: usize = 20;

/// Why a run, a search or a command could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bad usage, an empty selection included.
    #[error("{0}")]
    Usage(String),
    /// Every bad row that was found.
    #[error("{}", listed(.0))]
    Input(Vec<FileError>),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("cannot write {}: {source}{}", path.display(), advice(source))]
    #[non_exhaustive]
    Write { path: PathBuf, source: std::io::Error },
    /// The record of runs and proposals could not be read or written.
    #[error("the record of runs and proposals failed: {0}")]
    Ledger(String),
    /// One of the agent's stores could not be read or written.
    #[error("{0}")]
    Store(String),
    /// A check said no to an approval or a rollback.
    #[error("refused: {0}")]
    Refused(String),
    /// The set-up failed part of the way through, which leaves the outcome open.
    #[error("inconclusive: {0}")]
    Inconclusive(String),
    /// Something failed after the command had made a change, which stands.
    #[error("{0}")]
    Unfinished(String),
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |source| Self::Write { path: path.into(), source }
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        Self::Input(vec![error])
    }
}

fn advice(failure: &std::io::Error) -> &'static str {
    use std::io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    match failure.kind() {
        StorageFull | QuotaExceeded => "; free some space and try again",
        PermissionDenied | ReadOnlyFilesystem => "; check the folder's permissions, or choose another",
        _ => "",
    }
}

fn listed(problems: &[FileError]) -> String {
    let mut lines: Vec<String> = problems.iter().take(PROBLEMS_SHOWN).map(FileError::to_string).collect();
    if problems.len() > PROBLEMS_SHOWN {
        lines.push(format!("and {} more", problems.len() - PROBLEMS_SHOWN));
    }
    lines.join("\n")
}
