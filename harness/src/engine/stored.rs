//! Reads a report back, refusing one from a newer Munshi.

use std::path::Path;

use munshi_agent::FileError;
use munshi_agent::internal::import::{Limit, json_problem, read_text};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The format number of reports and baselines alike.
pub(crate) const REPORT_FORMAT: u32 = 1;

pub(crate) fn read_report<T: DeserializeOwned>(path: &Path) -> Result<T, FileError> {
    #[derive(Deserialize)]
    struct Versioned {
        format: Option<u32>,
        error: Option<String>,
    }
    let text = read_text(path, Limit::REPORT)?;
    let foreign = |error| {
        let error = json_problem(&error);
        FileError::new(path, format!("is not a report of `munshi eval`, nor a baseline ({error}); write it again"))
    };
    match serde_json::from_str(&text).map_err(foreign)? {
        Versioned { error: Some(error), .. } => {
            Err(FileError::new(path, format!("is of a run that stopped with an error: {error}")))
        }
        Versioned { format: Some(format), .. } if format > REPORT_FORMAT => Err(FileError::new(
            path,
            format!("has format {format}, and this Munshi reads up to {REPORT_FORMAT}; upgrade Munshi"),
        )),
        Versioned { .. } => serde_json::from_str(&text).map_err(foreign),
    }
}
