//! The reports that runs leave under `reports/`.

use std::path::PathBuf;

use munshi_agent::internal::sqlite::Pending;
use serde::Serialize;

use super::context::Context;
use super::home::Home;
use super::ledger::{Ledger, now};
use crate::engine::error::Error;
use crate::engine::files::{StagedFiles, files_under};
use crate::engine::stored::REPORT_FORMAT;
use crate::report::Page;
use crate::report::terminal::{note, write_json};

/// A report file: its format number, then the command's own JSON.
#[derive(Serialize)]
struct ReportFile<T> {
    format: u32,
    report: PathBuf,
    #[serde(flatten)]
    result: T,
}

impl Context {
    /// Notes a run in the ledger, writes its report as JSON and as the `full` page, and shows it.
    /// The run and its two files are kept together or not at all.
    pub(crate) fn conclude<T: Serialize>(
        &self,
        ledger: &Ledger,
        (command, summary): (&str, &serde_json::Value),
        result: T,
        [full, shown]: [&Page; 2],
    ) -> Result<(), Error> {
        let record = || {
            let (transaction, mut files) = (Pending::begin_exclusive(&ledger.connection)?, StagedFiles::default());
            let number = ledger.record_run(command, &summary.to_string())?;
            let report = self.home.join(format!("reports/{}-{number:04}-{command}.json", &now()[..10]));
            let file = ReportFile { format: REPORT_FORMAT, report, result };
            files.fill(&file.report, |out| write_json(out, &file))?;
            files.write(&file.report.with_extension("md"), full.markdown())?;
            transaction.flush()?;
            files.commit()?;
            self.home.mark_changed();
            transaction.commit()?;
            note(&format!("Report: {}", file.report.with_extension("md").display()));
            Ok(file)
        };
        // What took an hour to find out is worth reading even if it cannot be kept.
        self.show(&record().inspect_err(|_: &Error| note(&shown.plain()))?, shown)
    }
}

/// The reports that commands have left in the home, newest first, each with its number.
pub(crate) fn recorded(home: &Home) -> Result<Vec<(i64, PathBuf)>, Error> {
    let folder = home.join("reports");
    let files = if folder.exists() { files_under(&folder, &["json"])? } else { Vec::new() };
    let numbered = |path: PathBuf| Some((path.file_stem()?.to_str()?.split('-').nth(3)?.parse().ok()?, path));
    let mut found: Vec<(i64, PathBuf)> = files.into_iter().filter_map(numbered).collect();
    found.sort_by(|a, b| b.cmp(a));
    Ok(found)
}
