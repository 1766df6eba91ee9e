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
use crate::engine::traces::Traces;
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

/// What goes on disk. The traces are left out of what is printed, which scripts and CI logs must take in whole.
#[derive(Serialize)]
struct WithTraces<'a, T> {
    #[serde(flatten)]
    file: &'a ReportFile<T>,
    #[serde(flatten)]
    traces: Traces,
}

/// All that one command leaves in the ledger and in files, which is kept together or not at all. It locks
/// the ledger, so begin it only when the slow work is done.
#[must_use]
pub(crate) struct Record<'a> {
    context: &'a Context,
    pub(crate) ledger: &'a Ledger,
    pub(crate) files: StagedFiles,
    pub(crate) traces: Traces,
    transaction: Pending<'a>,
}

impl<'a> Record<'a> {
    pub(crate) fn begin(context: &'a Context, ledger: &'a Ledger) -> Result<Self, Error> {
        let transaction = Pending::begin_exclusive(&ledger.connection)?;
        Ok(Self { context, ledger, files: StagedFiles::default(), traces: Traces::default(), transaction })
    }

    /// Keeps the run, and shows it.
    pub(crate) fn conclude<T: Serialize>(
        self,
        run: (&str, &serde_json::Value),
        result: T,
        [full, shown]: [&Page; 2],
    ) -> Result<(), Error> {
        let context = self.context;
        // What took an hour to find out is worth reading even if it cannot be kept.
        context.show(&self.keep(run, result, full).inspect_err(|_| note(&shown.plain()))?, shown)
    }

    /// Notes a run in the ledger, writes its report as JSON and as `page`, and makes the whole record permanent.
    pub(crate) fn keep<T: Serialize>(
        self,
        (command, summary): (&str, &serde_json::Value),
        result: T,
        page: &Page,
    ) -> Result<impl Serialize + use<T>, Error> {
        let Self { context, ledger, files: others, traces, transaction } = self;
        let number = ledger.record_run(command, &summary.to_string())?;
        let report = context.home.join(format!("reports/{}-{number:04}-{command}.json", &now()[..10]));
        let (file, mut files) = (ReportFile { format: REPORT_FORMAT, report, result }, StagedFiles::default());
        files.fill(&file.report, |out| write_json(out, &WithTraces { file: &file, traces }))?;
        files.write(&file.report.with_extension("md"), page.markdown())?;
        // The others may replace files, which cannot be undone, so they go last.
        files.append(others);
        transaction.flush()?;
        files.commit()?;
        context.home.mark_changed();
        transaction.commit()?;
        note(&format!("Report: {}", file.report.with_extension("md").display()));
        Ok(file)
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
