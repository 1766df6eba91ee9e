//! Runs cases against a target, several at a time.

pub(crate) mod labels;
mod run;
mod shard;

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use munshi_agent::internal::{Meter, ModelInternals};
use munshi_agent::model::{Limits, Model};

pub use run::{Outcome, Row, Run, Score};
pub(crate) use shard::{Shard, merge};

use super::adapter::{Adapter, Description, TrialSetup, WithoutModel};
use super::case::{Case, hash_of};
use super::error::Error;
use super::event::{Event, Events};
use super::scorer::{BuiltIn, Scorer};
use super::trial::Trial;
use super::variant::Variant;

/// An adapter, with the model and settings under which its cases are run.
#[derive(Clone)]
pub(crate) struct Evaluator {
    pub(crate) adapter: Arc<dyn Adapter>,
    pub(crate) description: Description,
    pub(crate) model: Option<Model>,
    /// Trials in flight at once.
    pub(crate) jobs: usize,
    pub(crate) repeats: u32,
    /// The scorer of the cases that name none.
    pub(crate) scorer: Arc<dyn Scorer>,
    /// The longest that one reply of another program may take.
    pub(crate) deadline: Duration,
    /// Counts the calls that an adapter makes without `model`.
    pub(crate) meter: Arc<Meter>,
    pub(crate) events: Events,
}

impl Evaluator {
    pub(crate) fn new(adapter: Arc<dyn Adapter>, model: Option<Model>) -> Self {
        let description = adapter.describe();
        Self {
            jobs: description.jobs * model.as_ref().map_or(1, Model::servers),
            adapter,
            description,
            model,
            repeats: 1,
            scorer: Arc::new(BuiltIn::default()),
            deadline: Limits::default().deadline,
            meter: Arc::default(),
            events: Events::default(),
        }
    }

    /// Refuses, before any model is called, what could never be scored.
    pub(crate) fn check(&self, cases: &[Case]) -> Result<(), Error> {
        if let (None, WithoutModel::Refuses(why)) = (&self.model, self.description.without_model) {
            return Err(Error::Usage(why.into()));
        }
        cases.iter().try_for_each(|case| {
            let scorer = self.scorer_for(case);
            let checked = scorer.check(&case.expect).and_then(|()| self.adapter.check(case, scorer));
            checked.map_err(|problem| Error::Usage(format!("case {:?}: {problem}", case.id)))
        })
    }

    /// Returns false when rules give every answer, so that no prompt could change one.
    pub(crate) fn reads_the_prompt(&self) -> bool {
        self.model.is_some() || self.description.without_model != WithoutModel::IgnoresPrompt
    }

    fn scorer_for<'a>(&'a self, case: &'a Case) -> &'a dyn Scorer {
        case.scorer.map_or(&*self.scorer, |own| own)
    }

    /// Switches the cache off if the model's server gives no digest. A gate on the model itself needs
    /// this, because stored replies would hide the very change of weights that it is testing.
    pub(crate) fn distrusting_cache(self) -> Self {
        let model = self.model.map(|model| if model.identity().is_exact() { model } else { model.uncached() });
        Self { model, ..self }
    }

    /// Scores one variant on `cases`. A case that fails or errors is a row; only a set-up that could
    /// score nothing is an `Err`.
    pub(crate) async fn run(&self, variant: &Variant, cases: &[Case]) -> Result<Run, Error> {
        if cases.is_empty() || self.repeats == 0 {
            return Err(Error::Usage("there is nothing to run: give at least one case and one repeat".into()));
        }
        self.check(cases)?;
        let (started, (sent_before, cached_before)) = (Instant::now(), self.calls());
        let trials = self.trials(variant, &cases.iter().collect::<Vec<_>>()).await;
        if let Some(problem) = self.adapter.start_failure().or_else(|| self.scorer.start_failure()) {
            return Err(Error::Usage(problem));
        }

        let (sent, cached) = self.calls();
        let run = Run {
            variant: variant.name.clone(),
            prompt_hash: variant.soul.hash(),
            prompt: Some(variant.soul.text()),
            cases_hash: hash_of(cases),
            model: self.model.as_ref().map(|model| model.identity().clone()),
            scorer: self.scorer.name(),
            tables: self.description.tables.clone(),
            repeats: self.repeats,
            seconds: started.elapsed().as_secs_f64(),
            model_calls: sent - sent_before,
            cached_calls: cached - cached_before,
            ..Run::empty(self.description.target.clone())
        };
        let rows = cases.iter().zip(trials).map(|(case, trials)| Row::of(case, trials)).collect();
        Ok(run.with_rows(rows).measured(cases[0].conventions))
    }

    /// Runs every repeat of every case, and returns them in the order of `cases`.
    pub(crate) async fn trials(&self, variant: &Variant, cases: &[&Case]) -> Vec<Vec<Trial>> {
        let trials = cases.len() as u64 * u64::from(self.repeats);
        self.events.emit(Event::RunStarted { variant: &variant.name, trials });
        // One task's requests share a long prefix, which the server computes once if they come together.
        let mut order: Vec<usize> = (0..cases.len()).collect();
        order.sort_by_key(|index| &cases[*index].task);
        let wanted = order.into_iter().flat_map(|index| (0..self.repeats).map(move |repeat| (index, repeat)));
        let mut running = stream::iter(wanted)
            .map(|(index, repeat)| async move { (index, repeat, self.trial(variant, cases[index], repeat).await) })
            .buffer_unordered(self.jobs.max(1));
        let mut done: Vec<Vec<Option<(Instant, Trial)>>> =
            cases.iter().map(|_| vec![None; self.repeats as usize]).collect();
        while let Some((index, repeat, trial)) = running.next().await {
            done[index][repeat as usize] = Some((Instant::now(), trial));
            self.events.emit(Event::TrialEnded);
        }
        self.events.emit(Event::RunEnded);

        // If the weights changed meanwhile, no trial that ended after the last good check can be trusted.
        let change_of_weights = match &self.model {
            Some(model) => model.confirm().await.err().map(|error| (model.confirmed_at(), error)),
            None => None,
        };
        let trusted = |(ended, trial): (Instant, Trial)| match &change_of_weights {
            Some((confirmed, error)) if ended > *confirmed => trial.discredited(error),
            _ => trial,
        };
        done.into_iter().map(|trials| trials.into_iter().flatten().map(trusted).collect()).collect()
    }

    async fn trial(&self, variant: &Variant, case: &Case, repeat: u32) -> Trial {
        let setup = TrialSetup {
            case,
            prompt: &variant.soul,
            model: self.model.as_ref().map(|model| model.for_repeat(repeat)),
            repeat,
            deadline: self.deadline,
            scorer: self.scorer_for(case),
            meter: &self.meter,
        };
        self.adapter.run(&setup).await.unwrap_or_else(|fault| Trial::unanswered(fault, Vec::new()))
    }

    /// Returns how many requests have been sent so far, and how many replies came from the cache.
    pub(crate) fn calls(&self) -> (u64, u64) {
        let model = self.model.as_ref().map(Model::meter);
        (model.map_or(0, Meter::sent) + self.meter.sent(), model.map_or(0, Meter::cached))
    }
}
