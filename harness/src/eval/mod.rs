//! Runs cases against a target, several at a time.

mod run;
mod score;

use std::time::Instant;

use futures_util::{StreamExt, stream};
use indicatif::ProgressBar;
use munshi_agent::model::Model;

pub use run::{Outcome, Row, Run, Score};
pub(crate) use score::{Confusion, Miss, score};

use crate::case::hash_of;
use crate::target::Trial;
use crate::{Case, Error, Target, Variant};

/// How cases are run.
#[derive(Clone)]
#[non_exhaustive]
pub struct Eval {
    pub target: Target,
    /// `None` for rules alone.
    pub model: Option<Model>,
    /// Trials in flight at once.
    pub jobs: usize,
    pub repeats: u32,
    pub(crate) progress: ProgressBar,
}

impl Eval {
    pub fn new(target: Target, model: Option<Model>) -> Self {
        Self { jobs: target.default_jobs(), target, model, repeats: 1, progress: ProgressBar::hidden() }
    }

    /// Every repeat of every case, in the order of `cases`.
    pub(crate) async fn trials(&self, variant: &Variant, cases: &[&Case]) -> Vec<Vec<Trial>> {
        // One task's requests share a long prefix, which the server computes once if they come together.
        let mut order: Vec<usize> = (0..cases.len()).collect();
        order.sort_by_key(|index| &cases[*index].task);
        let wanted = order.into_iter().flat_map(|index| (0..self.repeats).map(move |repeat| (index, repeat)));
        let mut running = stream::iter(wanted)
            .map(|(index, repeat)| async move {
                let model = self.model.as_ref().map(|model| model.for_repeat(repeat));
                (index, repeat, self.target.run(variant, model, cases[index]).await)
            })
            .buffer_unordered(self.jobs.max(1));
        let mut done: Vec<Vec<Option<Trial>>> = cases.iter().map(|_| vec![None; self.repeats as usize]).collect();
        while let Some((index, repeat, trial)) = running.next().await {
            done[index][repeat as usize] = Some(trial);
            self.progress.inc(1);
        }
        done.into_iter().map(|trials| trials.into_iter().flatten().collect()).collect()
    }

    /// Requests sent to the server, and replies taken from the cache, so far.
    pub(crate) fn calls(&self) -> (u64, u64) {
        self.model.as_ref().map_or((0, 0), |model| (model.meter().sent(), model.meter().cached()))
    }
}

/// Scores one variant on `cases`. A case that fails or errors is a row; only a set-up that could
/// score nothing is an `Err`.
pub async fn run_eval(eval: &Eval, variant: &Variant, cases: &[Case]) -> Result<Run, Error> {
    if cases.is_empty() || eval.repeats == 0 {
        return Err(Error::Usage("there is nothing to run: give at least one case and one repeat".into()));
    }
    eval.target.check(cases, eval.model.as_ref())?;
    eval.progress.reset();
    eval.progress.set_length(cases.len() as u64 * u64::from(eval.repeats));
    eval.progress.set_message(crate::report::printable(&variant.name));
    let (started, (sent_before, cached_before)) = (Instant::now(), eval.calls());
    let trials = eval.trials(variant, &cases.iter().collect::<Vec<_>>()).await;
    eval.progress.finish_and_clear();

    let rows: Vec<Row> = cases.iter().zip(trials).map(|(case, trials)| Row::of(case, trials)).collect();
    let is_flaky = |row: &&Row| row.outcome != Outcome::Error && row.passes > 0 && row.passes < eval.repeats;
    let (sent, cached) = eval.calls();
    Ok(Run {
        variant: variant.name.clone(),
        prompt_hash: variant.soul.hash(),
        cases_hash: hash_of(cases),
        model: eval.model.as_ref().map(|model| model.identity().clone()),
        target: eval.target.clone(),
        score: Score::of(&rows),
        repeats: eval.repeats,
        pass_k: rows.iter().filter(|row| row.passes == eval.repeats).count() as f64 / rows.len() as f64,
        flaky: rows.iter().filter(is_flaky).map(|row| row.id.clone()).collect(),
        seconds: started.elapsed().as_secs_f64(),
        model_calls: sent - sent_before,
        cached_calls: cached - cached_before,
        rows,
    })
}
