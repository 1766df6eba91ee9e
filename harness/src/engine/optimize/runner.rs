//! Spends a search's budget on trials.

use std::collections::BTreeMap;
use std::sync::Arc;

use munshi_agent::internal::Meter;
use munshi_agent::model::{Model, ModelError};

use super::pool::Candidate;
use crate::engine::case::{Case, Split};
use crate::engine::eval::{Evaluator, Row};
use crate::engine::event::{Event, Events};
use crate::engine::text::plain_text;
use crate::engine::traces::CandidateRun;
use crate::engine::trial::Fault;

/// So many trials in a row cannot all have failed by chance.
const ERRORS_OF_A_DEAD_TARGET: usize = 6;

/// Why a search cannot go on.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum Halt {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("the search stopped, because the last {errors} trials errored: {cause}")]
    DeadTarget { errors: usize, cause: String },
}

pub(super) struct Runner<'a> {
    /// Its own events are dropped, since a search reports on itself as a whole.
    pub(super) evaluator: Evaluator,
    /// The reflector, if it is another model than the one being scored.
    pub(super) teacher: Option<Model>,
    pub(super) meter: Arc<Meter>,
    /// Train and val only. The holdout is never here, so nothing can be steered by it.
    pub(super) cases: Vec<&'a Case>,
    pub(super) errors: Vec<String>,
    /// How many of the latest trials the set-up has failed, one after another.
    pub(super) errors_in_a_row: usize,
    pub(super) events: Events,
}

impl Runner<'_> {
    /// Runs the candidate on those of `wanted` that it has not been run on yet.
    pub(super) async fn run(&mut self, candidate: &mut Candidate, wanted: &[usize]) -> Result<(), Halt> {
        self.run_with(&self.evaluator.clone(), candidate, wanted).await
    }

    /// Runs training cases for their traces, with the teacher if there is one. Such trials score no candidate.
    pub(super) async fn teach(
        &mut self,
        runs: &mut Candidate,
        wanted: &[usize],
        with_working: bool,
    ) -> Result<(), Halt> {
        let model = self.teacher.clone().or(self.evaluator.model.clone());
        self.run_with(&Evaluator { model, demands_working: with_working, ..self.evaluator.clone() }, runs, wanted).await
    }

    async fn run_with(
        &mut self,
        evaluator: &Evaluator,
        candidate: &mut Candidate,
        wanted: &[usize],
    ) -> Result<(), Halt> {
        let new: Vec<usize> = wanted.iter().copied().filter(|case| !candidate.trials.contains_key(case)).collect();
        let cases: Vec<&Case> = new.iter().map(|case| self.cases[*case]).collect();
        for (case, trial) in
            new.into_iter().zip(evaluator.trials(&candidate.variant, &cases).await.into_iter().flatten())
        {
            match &trial.result {
                Err(Fault::Server(error)) if error.is_final() => {
                    return Err(error.clone().into());
                }
                // One long case or candidate says nothing of whether the target still works.
                Err(fault @ Fault::Server(ModelError::Overflow)) => self.errors.push(fault.to_string()),
                Err(fault @ (Fault::Server(_) | Fault::Setup(_))) => {
                    self.errors.push(fault.to_string());
                    self.errors_in_a_row += 1;
                }
                Ok(()) | Err(Fault::Miss(_)) => self.errors_in_a_row = 0,
            }
            candidate.trials.insert(case, trial);
        }
        self.events.emit(Event::BudgetUsed(self.meter.charged()));
        self.check_alive(ERRORS_OF_A_DEAD_TARGET)
    }

    pub(super) fn trials_of(&self, attempt: usize, candidate: &Candidate) -> CandidateRun {
        let rows = candidate.trials.iter().map(|(case, trial)| Row::of(self.cases[*case], vec![trial.clone()]));
        CandidateRun { attempt, prompt: candidate.variant.soul.text(), rows: rows.collect() }
    }

    /// Fails if the last `errors` trials, or more, have all errored.
    pub(super) fn check_alive(&self, errors: usize) -> Result<(), Halt> {
        match self.errors.last().filter(|_| self.errors_in_a_row >= errors) {
            Some(cause) => Err(Halt::DeadTarget { errors: self.errors_in_a_row, cause: cause.clone() }),
            None => Ok(()),
        }
    }
}

/// One split in a random order that takes each expected answer in turn, so that any prefix of it
/// is a fair sample.
pub(super) fn interleaved(cases: &[&Case], split: Split, random: &mut fastrand::Rng) -> Vec<usize> {
    let mut order: Vec<usize> = (0..cases.len()).filter(|case| cases[*case].split == split).collect();
    random.shuffle(&mut order);
    let mut met: BTreeMap<String, usize> = BTreeMap::new();
    let mut ranked: Vec<(usize, usize)> = Vec::new();
    for case in order {
        let expect = &cases[case].expect;
        let count = met
            .entry(plain_text(expect.as_object().and_then(|fields| fields.values().next()).unwrap_or(expect)))
            .or_default();
        *count += 1;
        ranked.push((*count, case));
    }
    ranked.sort_by_key(|(count, _)| *count);
    ranked.into_iter().map(|(_, case)| case).collect()
}
