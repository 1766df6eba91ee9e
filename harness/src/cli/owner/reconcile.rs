//! `reconcile`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use clap::Args;
use munshi_agent::FileError;
use munshi_agent::internal::AgentInternals;
use munshi_agent::internal::Judgment;
use munshi_agent::internal::desk::{Desk, Inputs, Month, Prepared};
use munshi_agent::internal::gst::Key;
use munshi_agent::internal::import::data_files;
use munshi_agent::internal::reconcile::{Row, Status, Summary};
use munshi_agent::internal::store::{Action, Store};
use serde::{Serialize, Serializer};

use crate::app::change::Change;
use crate::app::context::Context;
use crate::cli::exit::Exit;
use crate::engine::error::Error;
use crate::engine::files::StagedFiles;
use crate::owner::{desk, pages};
use crate::report;
use crate::report::terminal::{note, progress_bar, warn};

#[derive(Args)]
pub(crate) struct ReconcileArgs {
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

type Advice = HashMap<Option<(Key, Key)>, Judgment>;

/// A month, with the advice that the model has just given on it.
struct Advised {
    month: Month,
    advice: Advice,
    /// Identifies the model and the prompt that gave the advice.
    adviser: String,
}

#[derive(Serialize)]
struct Output<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    report: Option<&'a PathBuf>,
    /// What waits for the owner, or the approved claim that closes this month.
    action: Option<&'a Action>,
    rows: &'a Advised,
}

impl Advised {
    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.month.rows().map(|row| Row { advice: self.advice.get(&row.ids()).cloned().or(row.advice), ..row })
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

pub(crate) async fn reconcile(context: &Context, args: ReconcileArgs) -> Result<Exit, Error> {
    let inputs = Inputs { statements: files(context, &args.gstr2b)?, registers: files(context, &args.books)? };
    let paths = || inputs.statements.iter().chain(&inputs.registers);
    if let Some(out) = &args.out {
        check_destination(out, paths())?;
    }
    let is_piped = paths().any(|path| path.exists() && !path.is_file());
    if is_piped && !args.dry_run {
        warn("an approval is bound to files, and a pipe is none, so nothing is put to the owner");
    }
    let desk = (!args.dry_run && !is_piped).then(|| context.desk()).transpose()?;
    let month = match &desk {
        Some(desk) => desk.month(&inputs)?,
        None => {
            let store = Store::existing(context.home.folder())?;
            munshi_agent::internal::desk::reconcile(
                store.as_ref(),
                &inputs,
                &context.settings.rules(),
                context.as_of(),
            )?
        }
    };
    let shows_rows = context.flags.json || !args.dry_run;
    let advised = advise(context, month, if shows_rows { args.advice } else { 0 }).await?;
    let summary = &advised.month.summary;

    let mut page = report::Page::default();
    let out = (!args.dry_run).then(|| args.out.unwrap_or_else(|| default_destination(context, summary)));
    let prepared = out.as_deref().map(|out| save(context, desk.as_ref(), &advised, out)).transpose()?.flatten();
    if let Some(out) = &out {
        note(&format!("For the accountant: {}", out.display()));
        page = pages::month_details(summary, advised.rows().take_while(|row| row.status != Status::Matched));
    }
    page.append(pages::month(summary));
    let action = prepared.as_ref().map(|prepared| match prepared {
        Prepared::Waiting(action) => {
            page.text("This is not a claim until the owner approves it, with `munshi review` or `munshi serve`.");
            action
        }
        Prepared::Closed(claim) => {
            page.text(format!("{prepared} So nothing new is put to the owner, and that month's file for the accountant stays as it was approved."));
            advised.month.departs_from(claim).inspect(|warning| warn(warning));
            claim
        }
    });
    context.show(&Output { summary, report: out.as_ref(), action, rows: &advised }, &page)?;
    let exit = if summary.complete { Exit::Done } else { Exit::Inconclusive };
    if !summary.complete {
        warn(&format!("the totals are incomplete: they leave out {}", pages::left_out(summary)));
    }
    // The process is about to end, and freeing two million documents one by one is a tenth of its time.
    std::mem::forget(advised);
    Ok(exit)
}

/// Writes the accountant's file. Given a desk, it also adds the month to the owner's inbox and stores the model's
/// advice, all in one change.
fn save(context: &Context, desk: Option<&Desk>, advised: &Advised, out: &Path) -> Result<Option<Prepared>, Error> {
    let (month, mut files) = (&advised.month, StagedFiles::default());
    let (period, registration) = (month.reconciliation.period, month.summary.statement.gstin);
    let claim = desk.map(|desk| desk.closing(period, registration)).transpose()?.flatten();
    let own_claim = desk.zip(claim).filter(|(_, claim)| claim.request.period == period);
    // An approved month's file never changes, whatever its inputs give now.
    match own_claim.map(|(desk, claim)| desk.store.record(&claim)).transpose()?.flatten() {
        Some(record) => files.fill(out, |file| pages::export_for(out, file, &record.summary, record.rows()))?,
        None => files.fill(out, |file| pages::export_for(out, file, &month.summary, advised.rows()))?,
    };
    let Some(desk) = desk else {
        files.commit()?;
        context.home.mark_changed();
        return Ok(None);
    };
    let mut change = Change::begin(&context.home, &desk.store)?;
    let prepared = desk.prepare(&advised.month)?;
    for row in advised.month.rows().take_while(|row| row.status == Status::Review) {
        if let Some(opinion) = advised.advice.get(&row.ids()) {
            desk.keep_advice(&row, opinion, &advised.adviser)?;
        }
    }
    change.include_files(files);
    change.commit()?;
    Ok(Some(prepared))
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
    let is_large = counts.matched + counts.review + counts.books_only + counts.portal_only > pages::XLSX_ROWS;
    context.home.join(format!("reports/itc-{name}.{}", if is_large { "csv" } else { "xlsx" }))
}

/// Asks the model about the doubtful pairs. Its advice changes no total, so if it is missing the reconciliation
/// goes on with a warning.
async fn advise(context: &Context, month: Month, limit: usize) -> Result<Advised, Error> {
    let (mut advice, pairs) = (Advice::new(), limit.min(month.summary.counts.review));
    if pairs == 0 || context.model_name().is_none() {
        return Ok(Advised { month, advice, adviser: String::new() });
    }
    let (agent, progress) = (context.agent_or_rules().await?, progress_bar().with_message("asking the model"));
    progress.set_length(pairs as u64);
    let keep = |row: &Row, opinion: Option<Judgment>| {
        progress.inc(1);
        if let Some(opinion) = opinion {
            advice.insert(row.ids(), opinion);
        }
        Ok(())
    };
    let stopped = desk::advise(&agent, &month, pairs, keep).await?;
    progress.finish_and_clear();
    stopped.inspect(|failure| warn(&format!("some pairs in review have no advice from the model: {failure}")));
    Ok(Advised { month, advice, adviser: agent.adviser() })
}
