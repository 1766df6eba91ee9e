//! The flags that choose among the cases.

use std::collections::HashSet;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use munshi_agent::internal::words::counted;

use crate::app::context::Context;
use crate::app::run_reports::recorded;
use crate::engine::case::{Case, Selection, Split, Tier};
use crate::engine::error::Error;
use crate::engine::eval::{Outcome, Run};
use crate::engine::stored::read_report;
use crate::engine::text::listed;
use crate::report::terminal::note;

/// How many of the latest evals `--failed` looks through.
const EVALS_SEARCHED: usize = 30;

#[derive(Args)]
pub(super) struct SelectArgs {
    /// Only this task; may be repeated
    #[arg(long, value_delimiter = ',')]
    task: Vec<String>,
    /// Only this tier
    #[arg(long, ignore_case = true)]
    tier: Option<TierChoice>,
    /// Only these splits; running the holdout counts as a look at it
    #[arg(long, value_delimiter = ',', ignore_case = true, default_value = "train,val")]
    split: Vec<SplitChoice>,
    /// Only the cases with these ids
    #[arg(long, value_name = "ID", num_args = 1..)]
    id: Vec<String>,
    /// Only the cases that failed or errored when an eval last ran them
    #[arg(long)]
    failed: bool,
    /// Only the cases with this value in an extra column; repeat it for any of several values, or all of several columns
    #[arg(long, value_name = "COLUMN=VALUE", value_parser = tag)]
    tag: Vec<(String, String)>,
    /// Only the first N of those selected
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum TierChoice {
    Easy,
    Hard,
}

#[derive(Clone, Copy, ValueEnum)]
enum SplitChoice {
    Train,
    Val,
    Holdout,
    All,
}

/// A value alone is looked for in the column `tags`.
fn tag(text: &str) -> Result<(String, String), std::convert::Infallible> {
    let (column, value) = text.split_once('=').unwrap_or(("tags", text));
    Ok((column.trim().into(), value.trim().into()))
}

impl SelectArgs {
    /// The cases that the flags choose. None of them reaches into the holdout unless `--split` does.
    pub(super) fn keep(&self, context: &Context, mut cases: Vec<Case>) -> Result<Vec<Case>, Error> {
        let selection = self.selection();
        if !self.id.is_empty() {
            let is_known = |id: &str| cases.iter().any(|case| case.id == id);
            let ids: HashSet<&str> = self
                .id
                .iter()
                .flat_map(|id| if is_known(id) { vec![id.as_str()] } else { id.split(',').collect() })
                .collect();
            if let Some(id) = ids.iter().find(|id| !is_known(id)) {
                return Err(Error::Usage(format!("no case has the id {id:?}")));
            }
            cases.retain(|case| ids.contains(case.id.as_str()));
            if let Some(Case { id, split, .. }) = cases.iter().find(|case| !selection.splits.contains(&case.split)) {
                let cost = if *split == Split::Holdout { ", which counts as a look at it" } else { "" };
                return Err(Error::Usage(format!(
                    "the case {id:?} is in the {split} split; add --split all to run it{cost}"
                )));
            }
        }
        if self.failed {
            let failed = last_failed(context, &cases, &selection.splits)?;
            cases.retain(|case| failed.contains(&case.id));
            if cases.is_empty() {
                return Err(Error::Usage(
                    "none of these cases failed when it was last run, so there is nothing to run".into(),
                ));
            }
        }
        for (column, _) in &self.tag {
            let wanted: Vec<&String> =
                self.tag.iter().filter(|(own, _)| own == column).map(|(_, value)| value).collect();
            let is_wanted = |value: &String| wanted.iter().any(|wanted| wanted.eq_ignore_ascii_case(value.trim()));
            cases.retain(|case| {
                case.tags()
                    .iter()
                    .any(|(name, values)| name.eq_ignore_ascii_case(column) && values.iter().any(is_wanted))
            });
            if cases.is_empty() {
                return Err(Error::Usage(format!("no case is left with {column} = {}; check --tag", listed(wanted))));
            }
        }
        let held_out = cases.iter().filter(|case| case.split == Split::Holdout).count();
        let kept = selection.keep(cases)?;
        if held_out > 0 && !selection.splits.contains(&Split::Holdout) && !self.failed {
            note(&format!("This leaves out the holdout of {}, which is kept for the gate.", counted(held_out, "case")));
        }
        Ok(kept)
    }

    fn selection(&self) -> Selection {
        let splits = self.split.iter().flat_map(|choice| match choice {
            SplitChoice::Train => vec![Split::Train],
            SplitChoice::Val => vec![Split::Val],
            SplitChoice::Holdout => vec![Split::Holdout],
            SplitChoice::All => vec![Split::Train, Split::Val, Split::Holdout],
        });
        let tier = self.tier.map(|choice| if matches!(choice, TierChoice::Easy) { Tier::Easy } else { Tier::Hard });
        Selection { tier, splits: splits.collect(), limit: self.limit, ..of_tasks(&self.task) }
    }
}

/// The ids of those of `cases` that did not pass when an eval last ran them, so that trying one case does not make
/// the other failures forgotten.
fn last_failed(context: &Context, cases: &[Case], splits: &[Split]) -> Result<HashSet<String>, Error> {
    let is_of_one_run =
        |path: &PathBuf| ["-eval.json", "-merge.json"].iter().any(|end| path.to_string_lossy().ends_with(end));
    let reports: Vec<PathBuf> =
        recorded(&context.home)?.into_iter().map(|(_, path)| path).filter(is_of_one_run).collect();
    if reports.is_empty() {
        return Err(Error::Usage("--failed needs an earlier `munshi eval`".into()));
    }
    let mut unseen: HashSet<&String> =
        cases.iter().filter(|case| splits.contains(&case.split)).map(|case| &case.id).collect();
    let mut failed = HashSet::new();
    for path in reports.iter().take(EVALS_SEARCHED) {
        let rows = read_report::<Run>(path)?.rows.into_iter();
        failed.extend(rows.filter(|row| unseen.remove(&row.id) && row.outcome != Outcome::Pass).map(|row| row.id));
        if unseen.is_empty() {
            break;
        }
    }
    Ok(failed)
}

pub(super) fn of_tasks(tasks: &[String]) -> Selection {
    Selection { tasks: tasks.iter().map(|task| task.to_lowercase()).collect(), ..Selection::default() }
}
