//! `reconcile`.

use std::path::{Path, PathBuf};

use clap::Args;
use munshi_agent::Judgment;
use munshi_agent::import::{FileError, data_files, read_both};
use munshi_agent::model::ModelError;
use munshi_agent::reconcile::{Reconciliation, Row, Status, Summary};
use serde::{Serialize, Serializer};

use super::output::{note, progress_bar, warn};
use super::{Context, Exit};
use crate::home::fill_atomically;
use crate::{Error, report};

#[derive(Args)]
pub(super) struct ReconcileArgs {
    /// GSTR-2B as JSON, zip or Excel: files or folders, for one period or several
    #[arg(long, required = true, num_args = 1.., value_name = "FILE")]
    gstr2b: Vec<PathBuf>,
    /// The purchase register as CSV, Excel or JSON: files or folders
    #[arg(long, required = true, num_args = 1.., value_name = "FILE")]
    books: Vec<PathBuf>,
    /// Print the summary and write nothing
    #[arg(long)]
    dry_run: bool,
    /// The accountant's file, .xlsx or .csv [default: reports/itc-PERIOD.xlsx]
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run")]
    out: Option<PathBuf>,
    /// Ask the model about at most this many of the pairs in review
    #[arg(long, default_value_t = 50, value_name = "N")]
    advice: usize,
}

/// A reconciliation with the model's advice on its first rows.
struct Advised {
    reconciliation: Reconciliation,
    advice: Vec<Option<Judgment>>,
}

#[derive(Serialize)]
struct Output<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    report: Option<&'a PathBuf>,
    rows: &'a Advised,
}

impl Advised {
    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let advice = self.advice.iter().cloned().chain(std::iter::repeat(None));
        self.reconciliation.rows().zip(advice).map(|(row, advice)| Row { advice, ..row })
    }
}

impl Serialize for Advised {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows())
    }
}

fn files(context: &Context, given: &[PathBuf]) -> Result<Vec<PathBuf>, FileError> {
    let mut files = Vec::new();
    for path in given.iter().map(|path| context.locate(path)) {
        match if path.is_dir() { data_files(&path)? } else { vec![path.clone()] } {
            found if found.is_empty() => return Err(FileError::new(&path, "holds no JSON, zip, Excel or CSV file")),
            found => files.extend(found),
        }
    }
    Ok(files)
}

pub(super) async fn reconcile(context: &Context, args: ReconcileArgs) -> Result<Exit, Error> {
    let (statements, registers, rules) =
        (files(context, &args.gstr2b)?, files(context, &args.books)?, context.settings.rules());
    if let Some(out) = &args.out {
        check_destination(out, statements.iter().chain(&registers))?;
    }
    let (statement, books) = read_both(&statements, &registers, &rules.columns)?;
    let reconciliation = Reconciliation::new(statement, books, &rules, context.as_of());
    let summary = reconciliation.summary();
    let shows_rows = context.flags.json || !args.dry_run;
    let advice =
        advise(context, &reconciliation, if shows_rows { args.advice.min(summary.counts.review) } else { 0 }).await?;
    let advised = Advised { reconciliation, advice };

    let mut page = report::Page::default();
    let out = (!args.dry_run).then(|| args.out.unwrap_or_else(|| default_destination(context, &summary)));
    if let Some(out) = &out {
        let is_csv = out.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv"));
        let export = if is_csv { report::to_csv } else { report::to_xlsx };
        fill_atomically(out, |file| export(file, &summary, advised.rows()))?;
        note(&format!("For the accountant: {}", out.display()));
        page = report::month_details(&summary, advised.rows().take_while(|row| row.status != Status::Matched));
    }
    context.show(
        &Output { summary: &summary, report: out.as_ref(), rows: &advised },
        page.append(report::month(&summary)),
    )?;
    if !summary.complete {
        warn(&format!("{} rows could not be read, so the totals are incomplete", summary.unreadable.len()));
    }
    // The process is about to end, and freeing two million documents one by one is a tenth of its time.
    std::mem::forget(advised);
    Ok(if summary.complete { Exit::Done } else { Exit::Inconclusive })
}

fn check_destination<'a>(out: &Path, mut inputs: impl Iterator<Item = &'a PathBuf>) -> Result<(), FileError> {
    if !out.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("csv") || ending.eq_ignore_ascii_case("xlsx"))
    {
        return Err(FileError::new(out, "must end in .xlsx or .csv"));
    }
    match out.canonicalize() {
        Ok(existing) if inputs.any(|input| input.canonicalize().is_ok_and(|input| input == existing)) => {
            Err(FileError::new(out, "is one of the files being read; give --out another name"))
        }
        _ => Ok(()),
    }
}

fn default_destination(context: &Context, summary: &Summary) -> PathBuf {
    let name = match summary.statement.periods.as_slice() {
        [] => summary.as_of.to_string(),
        [only] => only.to_string(),
        [first, .., last] => format!("{first}-to-{last}"),
    };
    let counts = &summary.counts;
    let is_large = counts.matched + counts.review + counts.books_only + counts.portal_only > report::XLSX_ROWS;
    context.home.join(format!("reports/itc-{name}.{}", if is_large { "csv" } else { "xlsx" }))
}

/// Advice changes no total, so a missing model costs a warning and not the reconciliation.
async fn advise(
    context: &Context,
    reconciliation: &Reconciliation,
    pairs: usize,
) -> Result<Vec<Option<Judgment>>, Error> {
    if pairs == 0 || context.model_name().is_none() {
        return Ok(Vec::new());
    }
    let without =
        |why: &dyn std::fmt::Display| warn(&format!("some pairs in review have no advice from the model: {why}"));
    let agent = match context.agent().await {
        Err(Error::Model(error))
            if !matches!(error, ModelError::NotLoopback(_) | ModelError::CloudModel(_) | ModelError::BadUrl { .. }) =>
        {
            without(&error);
            return Ok(Vec::new());
        }
        other => other?,
    };
    let (mut advice, progress) = (Vec::new(), progress_bar().with_message("asking the model"));
    progress.set_length(pairs as u64);
    for row in reconciliation.rows().take(pairs) {
        match agent.advise(&row.reasons).await {
            Some(Err(failure)) if failure.is_setup() => {
                progress.suspend(|| without(&failure));
                break;
            }
            other => advice.push(other.and_then(Result::ok)),
        }
        progress.inc(1);
    }
    progress.finish_and_clear();
    Ok(advice)
}
