//! Finds two earlier runs in a home and compares them, counting any look at the holdout.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use munshi_agent::FileError;
use munshi_agent::internal::sqlite::Pending;
use serde::Deserialize;
use serde_json::Value;

use super::context::Context;
use super::ledger::Ledger;
use super::looks::tell_of_looks;
use super::run_reports::recorded;
use crate::engine::case::{Case, Columns, Split};
use crate::engine::diff::{self, Diff, StoredRun};
use crate::engine::error::Error;
use crate::engine::eval::Run;
use crate::engine::gate::{Baseline, Contest};
use crate::engine::stored::read_report;
use crate::engine::text::listed;
use crate::engine::variant::Variant;

pub(crate) struct DiffRequest<'a> {
    /// Each is a run's number, `latest`, `previous` or a path, as the user wrote it.
    pub(crate) runs: [&'a str; 2],
    pub(crate) splits: Vec<Split>,
    /// Where the cases are. They are read only for a baseline, and to count a look at the holdout.
    pub(crate) cases: &'a [PathBuf],
    pub(crate) columns: Columns,
}

/// Also returns how many looks the holdout has now had, if this was one.
pub(crate) fn run(context: &Context, request: &DiffRequest<'_>) -> Result<(Diff, Option<u32>), Error> {
    let mut cases = LazyCases { context, paths: request.cases, columns: &request.columns, loaded: None };
    let stored = [read(context, request.runs[0], &mut cases)?, read(context, request.runs[1], &mut cases)?];
    let (diff, runs) = diff::diff(stored, &request.splits);
    if runs[1].rows.is_empty() {
        let advice = if diff.holdout_left_out > 0 { "; --split all takes in the holdout" } else { "" };
        return Err(Error::Usage(format!("the two runs have no unchanged case in common to compare{advice}")));
    }
    let has_holdout = runs.iter().flat_map(|run| &run.rows).any(|row| row.split == Split::Holdout);
    let looks = if has_holdout { count_look(context, runs, cases.get()?)? } else { None };
    tell_of_looks(looks);
    Ok((diff, looks))
}

/// Most diffs need no cases, and must work when those have moved.
struct LazyCases<'a> {
    context: &'a Context,
    paths: &'a [PathBuf],
    columns: &'a Columns,
    loaded: Option<Vec<Case>>,
}

impl LazyCases<'_> {
    fn get(&mut self) -> Result<&[Case], Error> {
        let cases =
            self.loaded.take().map_or_else(|| self.context.load_cases(self.paths, self.columns).map(|it| it.1), Ok)?;
        Ok(self.loaded.insert(cases))
    }
}

fn find(context: &Context, name: &str) -> Result<PathBuf, Error> {
    let is_an_eval =
        |path: &PathBuf| ["-eval.json", "-merge.json"].iter().any(|end| path.to_string_lossy().ends_with(end));
    let found = if let Some(back) = ["latest", "previous"].iter().position(|word| *word == name) {
        recorded(&context.home)?.into_iter().map(|(_, path)| path).filter(is_an_eval).nth(back)
    } else if let Ok(wanted) = name.parse::<i64>() {
        recorded(&context.home)?.into_iter().find(|(number, _)| *number == wanted).map(|(_, path)| path)
    } else {
        return Ok(context.locate(Path::new(name)));
    };
    found.ok_or_else(|| Error::Usage(format!("reports/ has no run `{name}`; give a run's number, or a report's path")))
}

/// `name` may end in `:K`, for the Kth of the runs in one report.
fn read(context: &Context, name: &str, cases: &mut LazyCases<'_>) -> Result<StoredRun, Error> {
    let numbered = name.rsplit_once(':').and_then(|(name, place)| Some((name, Some(place.parse::<usize>().ok()?))));
    let (name, place) = numbered.unwrap_or((name, None));
    let path = find(context, name)?;
    let json: Value = read_report(&path)?;
    let runs = match json["runs"].as_array() {
        Some(runs) => runs.as_slice(),
        None if json["rows"].is_array() => std::slice::from_ref(&json),
        None => return Err(FileError::new(
            &path,
            "holds no run's cases, as Munshi 0.1.0 kept none for a gate or a search; give a report of `munshi eval`",
        )
        .into()),
    };
    let chosen = match place {
        Some(place) => place.checked_sub(1).and_then(|at| runs.get(at)),
        None if json["ranking"].is_array() && runs.len() > 1 => None,
        None => runs.last(),
    };
    let count = runs.len();
    let chosen = chosen
        .ok_or_else(|| Error::Usage(format!("choose one of the runs in {name}, from {name}:1 to {name}:{count}")))?;
    if chosen["variant"].is_null() {
        let (run, uncompared) = Baseline::read(&path)?.on(cases.get()?);
        return Ok(StoredRun { run, is_baseline: true, outdated: [uncompared.changed, uncompared.removed].concat() });
    }
    let run = Run::deserialize(chosen).map_err(|error| FileError::new(&path, format!("is damaged ({error})")))?;
    Ok(StoredRun { run, is_baseline: false, outdated: Vec::new() })
}

/// Counts a look, and gives the second run's prompt its turn, as `compare` does.
fn count_look(context: &Context, [mut before, mut after]: [Run; 2], today: &[Case]) -> Result<Option<u32>, Error> {
    let by_id: HashMap<&str, &Case> = today.iter().map(|case| (case.id.as_str(), case)).collect();
    let (mut cases, mut unknown) = (Vec::new(), Vec::new());
    for (old, new) in std::mem::take(&mut before.rows).into_iter().zip(std::mem::take(&mut after.rows)) {
        match by_id.get(new.id.as_str()).filter(|case| case.content_hash() == new.case_hash) {
            Some(case) => {
                cases.push(Case::clone(case));
                before.rows.push(old);
                after.rows.push(new);
            }
            None if [old.split, new.split].contains(&Split::Holdout) => unknown.push(new.id),
            None => {}
        }
    }
    if !unknown.is_empty() {
        return Err(Error::Usage(format!(
            "a look at the holdout must be counted, and these of its cases have changed or are not in the home ({}); \
             pass their file with --cases, or leave out --split",
            listed(&unknown)
        )));
    }
    // Where a prompt's text was not kept, its hash stands in, so that no two such prompts pass for one variant.
    let variant = |run: &Run| Variant::new(&run.variant, run.prompt.as_ref().unwrap_or(&run.prompt_hash));
    let ledger = Ledger::open(&context.home)?;
    let transaction = Pending::begin_exclusive(&ledger.connection)?;
    ledger.note_comparison(&Contest::adopting(&cases, [&variant(&before), &variant(&after)], [&before, &after]))?;
    let looks = ledger.count_look(&cases)?;
    transaction.commit()?;
    context.home.mark_changed();
    Ok(looks)
}
