//! Runs cases against a target, several at a time.

mod run;
mod shard;

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use indicatif::ProgressBar;
use munshi_agent::internal::Classifier;
use munshi_agent::internal::Meter;
use munshi_agent::internal::ModelInternals;
use munshi_agent::model::{Limits, Model};

pub use run::{Outcome, Row, Run, Score};
pub(crate) use shard::{Shard, merge};

use crate::case::hash_of;
use crate::report::{model_name, short};
use crate::scorer::Scorer;
use crate::target::Trial;
use crate::{Case, Error, Target, Variant};

/// How cases are run. A case names its own scorer, and the agent has its built-in catalogue of goods.
#[derive(Clone)]
#[non_exhaustive]
pub struct Eval {
    pub target: Target,
    /// `None` for rules alone.
    pub model: Option<Model>,
    /// Trials in flight at once.
    pub jobs: usize,
    pub repeats: u32,
    /// For the cases that name none.
    pub(crate) scorer: Scorer,
    /// For the cases that bring no tariff of their own.
    pub(crate) classifier: Classifier,
    /// For one reply of another program.
    pub deadline: Duration,
    /// Counts the requests to a `cmd:` target, whose own model calls cannot be seen.
    pub(crate) meter: Arc<Meter>,
    pub(crate) progress: ProgressBar,
}

impl Eval {
    pub fn new(target: Target, model: Option<Model>) -> Self {
        Self {
            jobs: target.default_jobs() * model.as_ref().map_or(1, Model::servers),
            target,
            model,
            repeats: 1,
            scorer: Scorer::default(),
            classifier: Classifier::default(),
            deadline: Limits::default().deadline,
            meter: Arc::default(),
            progress: ProgressBar::hidden(),
        }
    }

    /// Refuses, before any model is called, what could never be scored.
    pub(crate) fn check(&self, cases: &[Case]) -> Result<(), Error> {
        self.target.check_model(self.model.as_ref())?;
        cases.iter().try_for_each(|case| {
            let scorer = self.scorer_for(case);
            let checked = scorer.check(&case.expect).and_then(|()| self.target.check(case, scorer));
            checked.map_err(|problem| Error::Usage(format!("case {:?}: {problem}", case.id)))
        })
    }

    pub(crate) fn scorer_for<'a>(&'a self, case: &'a Case) -> &'a Scorer {
        case.scorer.as_ref().unwrap_or(&self.scorer)
    }

    /// For a gate on the model itself. Where new weights can keep the old digest, stored replies
    /// would hide the very change that is being tested.
    pub(crate) fn distrusting_cache(self) -> Self {
        let model = self.model.map(|model| if model.identity().is_exact() { model } else { model.uncached() });
        Self { model, ..self }
    }

    /// A command that is not there is a bad set-up, and not a run of errors.
    fn check_programs_started(&self) -> Result<(), Error> {
        let target = if let Target::Command(program) = &self.target { program.cannot_start() } else { None };
        let scorer = if let Scorer::Command(program) = &self.scorer { program.cannot_start() } else { None };
        target.or(scorer).map_or(Ok(()), |problem| Err(Error::Usage(problem.clone())))
    }

    /// Every repeat of every case, in the order of `cases`.
    pub(crate) async fn trials(&self, variant: &Variant, cases: &[&Case]) -> Vec<Vec<Trial>> {
        // One task's requests share a long prefix, which the server computes once if they come together.
        let mut order: Vec<usize> = (0..cases.len()).collect();
        order.sort_by_key(|index| &cases[*index].task);
        let wanted = order.into_iter().flat_map(|index| (0..self.repeats).map(move |repeat| (index, repeat)));
        let mut running = stream::iter(wanted)
            .map(
                |(index, repeat)| async move { (index, repeat, Trial::run(self, variant, cases[index], repeat).await) },
            )
            .buffer_unordered(self.jobs.max(1));
        let mut done: Vec<Vec<Option<(Instant, Trial)>>> =
            cases.iter().map(|_| vec![None; self.repeats as usize]).collect();
        while let Some((index, repeat, trial)) = running.next().await {
            done[index][repeat as usize] = Some((Instant::now(), trial));
            self.progress.inc(1);
        }
        let moved = match &self.model {
            Some(model) => model.confirm().await.err().map(|error| (model.confirmed_at(), error)),
            None => None,
        };
        let trusted = |(ended, trial): (Instant, Trial)| match &moved {
            Some((confirmed, error)) if ended > *confirmed => trial.discredited(error),
            _ => trial,
        };
        done.into_iter().map(|trials| trials.into_iter().flatten().map(trusted).collect()).collect()
    }

    /// What a code depends on, besides the prompt and the model.
    fn tables(&self) -> Vec<String> {
        let Classifier { tariff, meaning, model_chooses } = &self.classifier;
        let sources = tariff.iter().flat_map(|tariff| &tariff.sources).map(|source| {
            format!(
                "{} ({}, {})",
                source.name,
                source.vintage.as_deref().unwrap_or("no vintage"),
                short(&source.sha256)
            )
        });
        let embedder = meaning.iter().map(|meaning| format!("embeddings by {}", model_name(meaning.identity())));
        sources.chain(embedder).chain((!model_chooses).then(|| "no choice by the model".into())).collect()
    }

    /// Requests sent to the server, and replies taken from the cache, so far.
    pub(crate) fn calls(&self) -> (u64, u64) {
        let model = self.model.as_ref().map(Model::meter);
        (model.map_or(0, Meter::sent) + self.meter.sent(), model.map_or(0, Meter::cached))
    }
}

/// Scores one variant on `cases`. A case that fails or errors is a row; only a set-up that could
/// score nothing is an `Err`.
pub async fn run_eval(eval: &Eval, variant: &Variant, cases: &[Case]) -> Result<Run, Error> {
    if cases.is_empty() || eval.repeats == 0 {
        return Err(Error::Usage("there is nothing to run: give at least one case and one repeat".into()));
    }
    eval.check(cases)?;
    eval.progress.reset();
    eval.progress.set_length(cases.len() as u64 * u64::from(eval.repeats));
    eval.progress.set_message(crate::report::printable(&variant.name));
    let (started, (sent_before, cached_before)) = (Instant::now(), eval.calls());
    let trials = eval.trials(variant, &cases.iter().collect::<Vec<_>>()).await;
    eval.progress.finish_and_clear();
    eval.check_programs_started()?;

    let (sent, cached) = eval.calls();
    let run = Run {
        variant: variant.name.clone(),
        prompt_hash: variant.soul.hash(),
        cases_hash: hash_of(cases),
        model: eval.model.as_ref().map(|model| model.identity().clone()),
        target: eval.target.clone(),
        scorer: eval.scorer.to_string(),
        tables: eval.tables(),
        repeats: eval.repeats,
        seconds: started.elapsed().as_secs_f64(),
        model_calls: sent - sent_before,
        cached_calls: cached - cached_before,
        ..Run::blank()
    };
    Ok(run.with_rows(cases.iter().zip(trials).map(|(case, trials)| Row::of(case, trials)).collect()))
}
