//! The search loop: choose a parent, make a child, race it, and keep it if it finishes.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use munshi_agent::Soul;
use munshi_agent::internal::examples::{Example, examples_in, instructions_in, without_examples};
use munshi_agent::internal::{Meter, ModelInternals};
use munshi_agent::model::{Cache, Model, ModelError};

use super::SearchSettings;
use super::examples::{Room, Stock};
use super::guard::Guard;
use super::merge::{ancestry, merged};
use super::mutate::{FAILURES_WANTED, FEWEST_SPARE_CALLS, Mutation};
use super::objections::objections;
use super::odds::{EditOdds, Prospect};
use super::pool::{Candidate, Ranking, draw, front};
use super::race::BATCH_SIZE;
use super::reflect::Reflector;
use super::runner::{Halt, Runner, interleaved};
use crate::engine::case::{Case, Split};
use crate::engine::error::Error;
use crate::engine::eval::Evaluator;
use crate::engine::event::{Event, Events};
use crate::engine::scorer::judge::Judge;
use crate::engine::search_record::{Attempt, AttemptOutcome, Finalist, Plan, SearchRecord, StopReason};
use crate::engine::traces::CandidateRun;
use crate::engine::trial::{MissKind, Trial};
use crate::engine::variant::Variant;

const FEWEST_VAL_CASES: usize = 6;
const STALLED_AFTER: usize = 20;
/// Building on a candidate that trails takes several steps to pay, so it waits for a budget with this many left.
const VALIDATIONS_TO_EXPLORE: u64 = 6;
const MERGE: Prospect = Prospect { name: "merge", family: "merges", prior: 0.0 };

/// The most calls that go on one pass over val, or on one over the EASY cases.
fn share_of(budget: u64) -> u64 {
    budget / 6
}

/// Cases are referred to by their position in the runner's, and candidates by theirs in the pool.
pub(crate) struct Search<'a> {
    pub(super) runner: Runner<'a>,
    pub(super) reflector: Reflector,
    pub(super) guard: Guard,
    settings: SearchSettings,
    pub(super) random: fastrand::Rng,
    pub(super) train: Vec<usize>,
    pub(super) val: Vec<usize>,
    pub(super) must_hold: Vec<usize>,
    pub(super) pool: Vec<Candidate>,
    /// The candidates that were run and not kept, each by the number of its attempt.
    dropped: BTreeMap<usize, Candidate>,
    pub(super) odds: EditOdds,
    /// How often each kind of failure has been worked on.
    pub(super) tried: BTreeMap<MissKind, usize>,
    /// The lines that were tried and gained nothing, each with its section.
    pub(super) rejected_lines: Vec<(usize, String)>,
    pub(super) attempts: Vec<Attempt>,
    /// The calls that validating one candidate takes.
    reserve: u64,
    pub(super) room: Room,
    pub(super) stock: Stock,
    /// The examples of working that runs have given so far, and the training cases that were run for them.
    pub(super) worked: Vec<Example>,
    pub(super) asked_for_working: BTreeSet<usize>,
    /// The results on val of copying the nearest training case's answer.
    pub(super) nearest_case: Vec<Trial>,
}

impl<'a> Search<'a> {
    /// The search learns from the train and val cases among `cases`. `unseen` is every case that the
    /// reflector must not read.
    pub(crate) fn new(
        evaluator: &Evaluator,
        reflector: &Model,
        seed: &Variant,
        cases: &'a [Case],
        unseen: &[&Case],
        settings: SearchSettings,
    ) -> Result<Self, Error> {
        evaluator.check(cases)?;
        evaluator.check_sees_prompts()?;
        evaluator.check_variant(seed, cases)?;
        let cases: Vec<&Case> = cases.iter().filter(|case| case.split != Split::Holdout).collect();
        let mut random = fastrand::Rng::with_seed(settings.seed);
        let [train, mut val] = [Split::Train, Split::Val].map(|split| interleaved(&cases, split, &mut random));
        if train.is_empty() {
            return Err(Error::Usage(
                "there is no training case to learn from; give some cases \"split\": \"train\"".into(),
            ));
        }
        if seed.soul.sections().iter().all(|section| section.is_locked()) {
            return Err(Error::Usage("every section of the prompt is locked, so there is nothing to edit".into()));
        }
        let most = usize::try_from(share_of(settings.budget)).unwrap_or(usize::MAX).max(FEWEST_VAL_CASES);
        let must_hold = train.iter().chain(&val).copied().filter(|case| cases[*case].must_hold()).take(most).collect();
        if val.is_empty() {
            val.clone_from(&train);
        }
        val.truncate(most);

        let meter = Arc::new(Meter::with_budget(settings.budget));
        let training: Vec<&Case> = train.iter().map(|case| cases[*case]).collect();
        // A budget charges a repeated request only once, so a model with no cache gets one for the search.
        let cache = Arc::new(Cache::in_memory()?);
        let model = evaluator.model.as_ref().map(|model| model.cached_by_default(&cache).metered(meter.clone()));
        let reflector = reflector.cached_by_default(&cache).metered(meter.clone());
        let is_another = model.as_ref().is_some_and(|student| student.identity().digest != reflector.identity().digest);
        Ok(Self {
            room: Room::beside(evaluator, &without_examples(&seed.soul), &cases),
            reflector: Reflector::new(reflector.clone(), objections(&settings, unseen)),
            guard: Guard::new(
                &seed.soul,
                evaluator.adapter.clone(),
                &training,
                settings.rejected.iter().map(|(hash, _)| hash),
            ),
            runner: Runner {
                evaluator: Evaluator {
                    model,
                    judge: evaluator
                        .judge
                        .as_ref()
                        .map(|judge| Judge(judge.0.cached_by_default(&cache).metered(meter.clone()))),
                    meter: meter.clone(),
                    repeats: 1,
                    events: Events::default(),
                    ..evaluator.clone()
                },
                teacher: is_another.then_some(reflector),
                meter,
                cases,
                errors: Vec::new(),
                errors_in_a_row: 0,
                events: evaluator.events.clone(),
            },
            pool: vec![Candidate::new(seed.clone(), Vec::new(), Vec::new())],
            dropped: BTreeMap::new(),
            odds: EditOdds::default(),
            tried: BTreeMap::new(),
            attempts: Vec::new(),
            rejected_lines: Vec::new(),
            reserve: 0,
            stock: Stock::default(),
            worked: Vec::new(),
            asked_for_working: BTreeSet::new(),
            nearest_case: Vec::new(),
            settings,
            random,
            train,
            val,
            must_hold,
        })
    }

    fn plan(&self) -> Plan {
        let (val, screening) = (self.val.len() as u64, self.train.len().min(FAILURES_WANTED) as u64);
        let each = val + screening + self.must_hold.iter().filter(|case| !self.val.contains(case)).count() as u64;
        Plan {
            train_cases: self.train.len(),
            val_cases: self.val.len(),
            validations: self.settings.budget.saturating_sub(val) / each,
        }
    }

    /// Requests that went to the server.
    pub(crate) fn model_calls(&self) -> u64 {
        self.runner.meter.sent()
    }

    pub(super) fn training_cases(&self) -> Vec<&'a Case> {
        self.train.iter().map(|case| self.runner.cases[*case]).collect()
    }

    /// The ids of the val cases on which the seed and any finalist have both been run.
    pub(crate) fn val_ids(&self) -> Vec<String> {
        let cases = self.val.iter().map(|case| self.runner.cases[*case]);
        cases.filter(|case| case.split == Split::Val).map(|case| case.id.clone()).collect()
    }

    /// The candidate that an attempt made, if it was run. Attempts are numbered from 1.
    pub(super) fn candidate_of(&self, attempt: usize) -> Option<&Candidate> {
        match self.attempts.get(attempt.checked_sub(1)?)?.fate {
            AttemptOutcome::Pooled { candidate, .. } => self.pool.get(candidate),
            _ => self.dropped.get(&attempt),
        }
    }

    /// The trials of the seed and of every attempt that was run, in order.
    pub(crate) fn candidate_runs(&self) -> Vec<CandidateRun> {
        let attempts = (1..=self.attempts.len()).filter_map(|number| Some((number, self.candidate_of(number)?)));
        let all = [(0, &self.pool[0])].into_iter().chain(attempts);
        all.map(|(attempt, candidate)| self.runner.trials_of(attempt, candidate)).collect()
    }

    pub(crate) async fn run(&mut self) -> Result<SearchRecord, Error> {
        let has_val = self.runner.cases.iter().any(|case| case.split == Split::Val);
        self.runner.events.emit(Event::SearchStarted { plan: self.plan(), budget: self.settings.budget, has_val });
        let ended = match self.explore().await {
            Err(Halt::Model(ModelError::BudgetSpent)) => Ok(StopReason::Budget),
            ended => ended,
        };
        self.runner.events.emit(Event::SearchEnded);
        // A target that died near the end has had no time to fail often, but the search is just as incomplete.
        let stopped = ended.and_then(|stopped| self.runner.check_alive(2).map(|()| stopped)).map_err(|halt| {
            Error::Inconclusive(format!("{halt}. Run the same command again to resume; no reply is paid for twice"))
        })?;
        if let (Some(cause), StopReason::Saturated) = (self.runner.errors.last(), stopped)
            && self.attempts.is_empty()
        {
            return Err(Error::Inconclusive(format!("no failure could be seen, because trials errored: {cause}")));
        }
        Ok(self.record(stopped))
    }

    /// The record so far, once a call of [`run`](Self::run) has been dropped. Only a candidate that was validated in
    /// full is in the pool, so the finalist is sound whenever that happens.
    pub(crate) fn interrupted(&self) -> SearchRecord {
        self.runner.events.emit(Event::SearchEnded);
        self.record(StopReason::Interrupted)
    }

    fn record(&self, stopped: StopReason) -> SearchRecord {
        let (mut refused, winner) = (BTreeMap::new(), self.ranking().finalist());
        self.attempts
            .iter()
            .flat_map(|attempt| &attempt.refusals)
            .for_each(|refusal| *refused.entry(*refusal).or_default() += 1);
        SearchRecord {
            plan: self.plan(),
            stopped,
            spent: self.runner.meter.charged(),
            seed_val_correct: self.pool[0].correct(&self.val),
            attempts: self.attempts.clone(),
            refused,
            errors: self.runner.errors.len(),
            last_error: self.runner.errors.last().cloned(),
            finalist: winner.map(|winner| self.finalist(winner)),
            worth: self.worth(winner),
        }
    }

    /// Runs the seed on as much of val as its share of the budget pays for, and says how long the search will take.
    async fn score_the_seed(&mut self) -> Result<(), Halt> {
        let mut is_estimated = false;
        for batch in self.val.chunks(BATCH_SIZE) {
            let (started, before) = (Instant::now(), self.runner.meter.charged());
            if self.pool[0].trials.len() >= FEWEST_VAL_CASES && before >= share_of(self.settings.budget) {
                break;
            }
            self.runner.run(&mut self.pool[0], batch).await?;
            // The first calls wait for the model to load and to read the prompt, so they say little of its pace.
            let calls = self.runner.meter.charged() - before;
            let shows_the_pace = calls > 0 && (before > 0 || batch.last() == self.val.last());
            if shows_the_pace && !std::mem::replace(&mut is_estimated, true) {
                let seconds = self.seconds_for(batch, started) * self.settings.budget as f64 / calls as f64;
                let time = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
                self.runner.events.emit(Event::TimeEstimated(self.settings.time_limit.map_or(time, |it| it.min(time))));
            }
        }
        Ok(())
    }

    /// How long the seed took over `batch`. A reply from the cache counts as it first cost, since a new prompt's will.
    fn seconds_for(&self, batch: &[usize], started: Instant) -> f64 {
        let first_cost: f64 = batch.iter().filter_map(|case| self.pool[0].trials.get(case)?.usage.seconds).sum();
        let side_by_side = self.runner.evaluator.jobs.min(batch.len()).max(1);
        started.elapsed().as_secs_f64().max(first_cost / side_by_side as f64)
    }

    /// Scores the seed and the baseline that needs no model, and finds what examples there are to be had.
    async fn prepare(&mut self) -> Result<(), Halt> {
        self.score_the_seed().await?;
        self.val.truncate(self.pool[0].trials.len());
        // Where a case takes several calls, fewer cases fit in the same share of the budget.
        let (calls, cases) = (self.runner.meter.charged(), self.val.len() as u64);
        let (in_val, mut others): (Vec<usize>, Vec<usize>) =
            self.must_hold.iter().partition(|it| self.val.contains(it));
        others.truncate((share_of(self.settings.budget) * cases / calls.max(1)).max(cases) as usize);
        self.must_hold.retain(|case| in_val.contains(case) || others.contains(case));
        self.reserve = calls * (cases + others.len() as u64) / cases;
        let instructions = without_examples(&self.pool[0].variant.soul);
        self.stock = Stock::gather(&self.runner.evaluator, &instructions, &self.training_cases(), &self.room).await;
        self.nearest_case = self.copy_the_nearest_case().await;
        Ok(())
    }

    async fn explore(&mut self) -> Result<StopReason, Halt> {
        let started = Instant::now();
        self.prepare().await?;
        let (mut last_gain, mut exhausted) = (0, HashSet::new());
        loop {
            let left = self.settings.budget.saturating_sub(self.runner.meter.charged());
            if left < self.reserve {
                return Ok(StopReason::Budget);
            } else if self.settings.time_limit.is_some_and(|limit| started.elapsed() >= limit) {
                return Ok(StopReason::Time);
            } else if self.attempts.len() - last_gain >= STALLED_AFTER {
                return Ok(StopReason::Stalled);
            }
            let mut front = front(&self.pool.iter().map(|candidate| candidate.wins(&self.val)).collect::<Vec<_>>());
            let (leader, merge) = (self.ranking().leader(), self.merge(&front));
            front.retain(|(candidate, wins)| *wins > 0 && !exhausted.contains(candidate));
            let explores = front.len() > 1 && left >= VALIDATIONS_TO_EXPLORE * self.reserve && self.random.bool();
            let parent = if explores { draw(&front, &mut self.random) } else { leader };
            let mutation = match merge {
                Some((parents, soul)) => Some((parents, Mutation::of(MERGE, soul))),
                None => self.mutate(parent).await?.map(|mutation| (vec![parent], mutation)),
            };
            let Some((parents, mutation)) = mutation else {
                if parent == leader {
                    return Ok(if self.spare() < FEWEST_SPARE_CALLS {
                        StopReason::Budget
                    } else {
                        StopReason::Saturated
                    });
                }
                exhausted.insert(parent);
                continue;
            };
            let attempt = self.attempt(parents, mutation).await?;
            self.runner.events.emit(Event::AttemptEnded(&attempt));
            self.attempts.push(attempt);
            if self.ranking().leader() != leader {
                last_gain = self.attempts.len();
            }
        }
    }

    /// The calls that can go on finding a candidate and still leave enough to validate it.
    pub(super) fn spare(&self) -> usize {
        usize::try_from(self.settings.budget.saturating_sub(self.runner.meter.charged() + self.reserve))
            .unwrap_or(usize::MAX)
    }

    fn merge(&mut self, front: &[(usize, usize)]) -> Option<(Vec<usize>, Soul)> {
        let mut pairs = front
            .iter()
            .rev()
            .flat_map(|(first, _)| front.iter().map(move |(second, _)| (*first, *second)))
            .filter(|_| self.settings.merge);
        pairs.find_map(|(first, second)| {
            let soul = merged(&self.pool, first, second)?;
            self.guard.admit(&self.pool[first].variant.soul, &soul).ok().map(|()| (vec![first, second], soul))
        })
    }

    async fn attempt(&mut self, parents: Vec<usize>, mutation: Mutation) -> Result<Attempt, Halt> {
        let Mutation { prospect, soul, draft, minibatch } = mutation;
        let old = self.pool[parents[0]].variant.soul.clone();
        let changed = (0..old.sections().len()).find(|at| soul.sections()[*at] != old.sections()[*at]);
        let variant = Variant { name: "the finalist".into(), soul: Arc::new(soul) };
        let mut child = Candidate::new(variant.clone(), parents.clone(), draft.diagnosis.clone());
        let fate = match changed {
            Some(_) => self.race(&mut child, &minibatch).await.or_else(|error| {
                if error == ModelError::BudgetSpent.into() { Ok(AttemptOutcome::OutOfBudget) } else { Err(error) }
            })?,
            None => AttemptOutcome::Refused,
        };
        let is_kept = matches!(fate, AttemptOutcome::Pooled { .. });
        let paid = is_kept && self.ranking().has_paid(&child, &self.pool[parents[0]]);
        self.odds.note(&prospect, paid);
        let answers_alike = |(case, trial): (&usize, &Trial)| {
            self.pool[parents[0]].trials.get(case).is_none_or(|earlier| earlier.answer == trial.answer)
        };
        if matches!(fate, AttemptOutcome::MadeNoDifference { .. }) && child.trials.iter().all(answers_alike) {
            self.odds.note_ignored(&prospect);
        }
        if is_kept {
            self.pool.push(child);
        } else if !child.trials.is_empty() {
            self.dropped.insert(self.attempts.len() + 1, child);
        }

        let (mut section, mut text) = (String::new(), String::new());
        if let Some(at) = changed {
            let [before, after] = [&old, &variant.soul].map(|soul| instructions_in(&soul.sections()[at]));
            let unhelpful = after.lines().filter(|line| !paid && !minibatch.is_empty() && !before.contains(line));
            self.rejected_lines.extend(unhelpful.map(|line| (at, line.to_owned())));
            section = old.sections()[at].heading().into();
            text = if before == after { examples_in(&variant.soul.sections()[at]).to_string() } else { after.into() };
        }
        Ok(Attempt {
            parents,
            edit: prospect.name.into(),
            section,
            diagnosis: draft.diagnosis,
            text,
            refusals: draft.refusals,
            fate,
            spent: self.runner.meter.charged(),
        })
    }

    fn ranking(&self) -> Ranking<'_> {
        Ranking { pool: &self.pool, val: &self.val, must_hold: &self.must_hold, train: &self.train }
    }

    fn finalist(&self, winner: usize) -> Finalist {
        let mut diagnosis: Vec<String> =
            ancestry(&self.pool, winner).into_iter().flat_map(|index| self.pool[index].diagnosis.clone()).collect();
        let mut seen = HashSet::new();
        diagnosis.retain(|line| seen.insert(line.clone()));
        let Candidate { variant, .. } = &self.pool[winner];
        Finalist { variant: variant.clone(), val_correct: self.pool[winner].correct(&self.val), diagnosis }
    }
}
