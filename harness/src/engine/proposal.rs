//! A gated variant, put to a person for a decision.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::case::Columns;
use super::gate::Evidence;

/// Stored as JSON in the ledger, whose format number covers it. Paths are relative to the home
/// when they are inside it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Proposal {
    pub(crate) id: String,
    pub(crate) path: PathBuf,
    /// The person's own file, when `path` is a copy of it.
    pub(crate) source: Option<PathBuf>,
    /// The files and folders from which its cases were read.
    pub(crate) cases: Vec<PathBuf>,
    /// The columns that were named for reading them.
    #[serde(default, skip_serializing_if = "Columns::is_empty")]
    pub(crate) columns: Columns,
    pub(crate) diagnosis: Vec<String>,
    /// The headings of the sections that it adds or changes.
    #[serde(default)]
    pub(crate) sections: Vec<String>,
    /// The headings of the sections that it deletes.
    #[serde(default)]
    pub(crate) removed: Vec<String>,
    pub(crate) diff: String,
    pub(crate) evidence: Evidence,
}
