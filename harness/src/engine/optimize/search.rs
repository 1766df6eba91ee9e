//! The search loop: draw a parent, find its failures, edit, screen on a minibatch, validate.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use munshi_agent::Soul;
use munshi_agent::internal::Meter;
use munshi_agent::internal::ModelInternals;
use munshi_agent::model::{Cache, Model, ModelError};

use super::SearchSettings;
use super::cluster::{Cluster, Failure, clusters};
use super::edit::{Draft, EditOdds, Editor};
use super::guard::Guard;
use super::merge::{ancestry, merged};
use super::objections::objections;
use super::pool::{Candidate, best, draw, front};
use super::race::{BATCH_SIZE, is_lost, spread};
use super::reflect::Reflector;
use super::runner::{Halt, Runner, interleaved};
use crate::engine::case::{Case, Split};
use crate::engine::error::Error;
use crate::engine::eval::Evaluator;
use crate::engine::event::{Event, Events};
use crate::engine::scorer::judge::Judge;
use crate::engine::search_record::{Attempt, AttemptOutcome, Finalist, Plan, SearchRecord, StopReason};
use crate::engine::traces::CandidateRun;
use crate::engine::trial::MissKind;
use crate::engine::variant::Variant;

/// A sixth of the budget at most goes on one pass over val, or one over the EASY cases.
const BUDGET_SHARE: u64 = 6;
const FEWEST_VAL_CASES: usize = 6;
const FAILURES_WANTED: usize = 8;
const MINIBATCH_PASSES: usize = 2;
const SWEEP_LINES: usize = 12;
const STALLED_AFTER: usize = 20;

pub(crate) struct Search<'a> {
    runner: Runner<'a>,
    reflector: Reflector,
    guard: Guard,
    settings: SearchSettings,
    random: fastrand::Rng,
    train: Vec<usize>,
    val: Vec<usize>,
    must_hold: Vec<usize>,
    pool: Vec<Candidate>,
    /// The candidates that were run and not kept, each by the number of its attempt.
    dropped: BTreeMap<usize, Candidate>,
    odds: EditOdds,
    /// How often each kind of failure has been worked on.
    tried: BTreeMap<MissKind, usize>,
    attempts: Vec<Attempt>,
    /// The calls that validating one candidate takes.
    reserve: u64,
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
        let most = usize::try_from(settings.budget / BUDGET_SHARE).unwrap_or(usize::MAX).max(FEWEST_VAL_CASES);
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
        Ok(Self {
            reflector: Reflector::new(
                reflector.cached_by_default(&cache).metered(meter.clone()),
                objections(&settings, unseen),
            ),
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
            reserve: 0,
            settings,
            random,
            train,
            val,
            must_hold,
        })
    }

    fn plan(&self) -> Plan {
        let (val, screening) = (self.val.len() as u64, self.train.len().min(2 * FAILURES_WANTED) as u64 + 1);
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

    /// The trials of the seed and of every attempt that was run, in order.
    pub(crate) fn candidate_runs(&self) -> Vec<CandidateRun> {
        let attempts = self.attempts.iter().zip(1..).filter_map(|(attempt, number)| match attempt.fate {
            AttemptOutcome::Pooled { candidate, .. } => Some((number, &self.pool[candidate])),
            _ => Some((number, self.dropped.get(&number)?)),
        });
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
        let mut refused = BTreeMap::new();
        self.attempts
            .iter()
            .flat_map(|attempt| &attempt.refusals)
            .for_each(|refusal| *refused.entry(*refusal).or_default() += 1);
        Ok(SearchRecord {
            plan: self.plan(),
            stopped,
            spent: self.runner.meter.charged(),
            seed_val_correct: self.pool[0].correct(&self.val),
            attempts: self.attempts.clone(),
            refused,
            errors: self.runner.errors.len(),
            last_error: self.runner.errors.last().cloned(),
            finalist: self.finalist(),
        })
    }

    async fn explore(&mut self) -> Result<StopReason, Halt> {
        let started = Instant::now();
        for batch in self.val.chunks(BATCH_SIZE * 4) {
            self.runner.run(&mut self.pool[0], batch).await?;
        }
        let extra = self.must_hold.iter().filter(|case| !self.val.contains(case)).count();
        self.reserve = self.runner.meter.charged() * (self.val.len() + extra) as u64 / self.val.len() as u64;
        let (mut last_gain, mut without_failures) = (0, HashSet::new());
        loop {
            if self.spare() < 3 {
                return Ok(StopReason::Budget);
            } else if self.settings.time_limit.is_some_and(|limit| started.elapsed() >= limit) {
                return Ok(StopReason::Time);
            } else if self.attempts.len() - last_gain >= STALLED_AFTER {
                return Ok(StopReason::Stalled);
            }
            let mut front = front(&self.pool.iter().map(|candidate| candidate.wins(&self.val)).collect::<Vec<_>>());
            let best = self.best();
            let merge = self.merge(&front);
            front.retain(|(candidate, _)| !without_failures.contains(candidate));
            let parent = if front.is_empty() { best } else { draw(&front, &mut self.random) };
            let attempt = match merge {
                Some((parents, soul)) => Some(self.attempt(parents, "merge", soul, Draft::default(), &[]).await?),
                None => self.mutate(parent).await?,
            };
            let Some(attempt) = attempt else {
                if parent == best {
                    return Ok(StopReason::Saturated);
                }
                without_failures.insert(parent);
                continue;
            };
            self.runner.events.emit(Event::AttemptEnded(&attempt));
            self.attempts.push(attempt);
            if self.best() != best {
                last_gain = self.attempts.len();
            }
        }
    }

    /// The calls that can go on finding a candidate and still leave enough to validate it.
    fn spare(&self) -> usize {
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

    fn clusters_of<'s>(&'s self, parent: usize, train: &[&'s Case]) -> Vec<Cluster<'s>> {
        let Candidate { variant, trials, .. } = &self.pool[parent];
        let failures = trials.iter().filter_map(|(at, trial)| Failure::of(*at, self.runner.cases[*at], trial));
        let mut found = clusters(failures, &variant.soul, &self.runner.evaluator, train, self.attempts.len());
        found.retain(|cluster| cluster.section.is_some());
        found
    }

    /// Runs a parent on training cases until it has failed enough of them to learn from, starting
    /// with pinned ones and those that others failed. A minibatch is then never all passes.
    async fn survey(&mut self, parent: usize) -> Result<(), Halt> {
        let mut order = self.train.clone();
        order.sort_by_key(|case| {
            (!self.runner.cases[*case].pinned, self.pool.iter().all(|other| other.passed(*case) != Some(false)))
        });
        order.retain(|case| !self.pool[parent].trials.contains_key(case));
        // The seed's first survey is wider, since it decides which kinds of failure are known at all.
        let wanted = if self.attempts.is_empty() { FAILURES_WANTED * 3 / 2 } else { FAILURES_WANTED };
        for batch in order.chunks(BATCH_SIZE) {
            let found: usize = self.clusters_of(parent, &[]).iter().map(|cluster| cluster.failures.len()).sum();
            if found >= wanted || found > 0 && self.spare() < 2 * (found + BATCH_SIZE) + MINIBATCH_PASSES {
                break;
            }
            self.runner.run(&mut self.pool[parent], batch).await?;
        }
        Ok(())
    }

    /// `None` when the parent has no training failure that an edit could mend.
    async fn mutate(&mut self, parent: usize) -> Result<Option<Attempt>, Halt> {
        self.survey(parent).await?;
        let mut random = self.random.fork();
        let train: Vec<&Case> = self.train.iter().map(|case| self.runner.cases[*case]).collect();
        let mut found = self.clusters_of(parent, &train);
        let urgency = |cluster: &Cluster| {
            let weight: usize =
                cluster.failures.iter().map(|failure| if failure.case.must_hold() { 3 } else { 1 }).sum();
            weight as f64 / (1 + self.tried.get(cluster.kind).unwrap_or(&0)) as f64
        };
        found.sort_by(|a, b| urgency(b).total_cmp(&urgency(a)));
        let Some(section) = found.first().and_then(|cluster| cluster.section) else {
            return Ok(None);
        };
        let chosen: Vec<&Cluster> = found.iter().filter(|cluster| cluster.section == Some(section)).collect();
        let soul = self.pool[parent].variant.soul.clone();
        let kind = self.odds.choose(chosen.len(), soul.sections()[section].body().lines().count(), &mut random);
        let editor = Editor {
            reflector: &self.reflector,
            guard: &self.guard,
            target: &self.runner.evaluator.description,
            train: &train,
            parent: &soul,
            section,
            original: self.pool[0].variant.soul.sections()[section].body(),
            seed: if self.attempts.is_empty() { 0 } else { random.u32(1..1 << 30) },
            max_calls: SWEEP_LINES.min(self.spare() / 2).max(1),
            draft: Draft::default(),
        };
        let mut draft = editor.edit(kind, &chosen).await?;

        let aimed_at = if kind.is_broad { chosen.as_slice() } else { &chosen[..1] };
        let ranks = 0..if aimed_at.len() == 1 { BATCH_SIZE } else { 2 };
        let failed = ranks
            .flat_map(|rank| aimed_at.iter().filter_map(move |cluster| cluster.failures.get(rank)))
            .map(|failure| failure.at);
        let mut passed: Vec<usize> =
            self.train.iter().copied().filter(|case| self.pool[parent].passed(*case) == Some(true)).collect();
        random.shuffle(&mut passed);
        let minibatch: Vec<usize> = failed
            .take(FAILURES_WANTED)
            .chain(passed.into_iter().take(MINIBATCH_PASSES))
            .take(self.spare().max(1))
            .collect();
        let worked_on = chosen[0].kind.clone();
        *self.tried.entry(worked_on).or_default() += 1;

        let mut child = soul.with_body(section, &draft.lines.join("\n"));
        if (child != *soul || draft.refusals.is_empty())
            && let Err(refusal) = self.guard.admit(&soul, &child)
        {
            draft.refusals.push(refusal);
            child = (*soul).clone();
        }
        Ok(Some(self.attempt(vec![parent], kind.name, child, draft, &minibatch).await?))
    }

    async fn attempt(
        &mut self,
        parents: Vec<usize>,
        edit: &'static str,
        soul: Soul,
        draft: Draft,
        minibatch: &[usize],
    ) -> Result<Attempt, Halt> {
        let parent = &self.pool[parents[0]];
        let changed = soul.sections().iter().zip(parent.variant.soul.sections()).find(|(new, old)| new != old);
        let (section, text) =
            changed.map(|(new, _)| (new.heading().to_owned(), new.body().to_owned())).unwrap_or_default();
        let (is_new, to_beat) = (changed.is_some(), parent.correct(&self.val));
        let variant = Variant { name: "the finalist".into(), soul: Arc::new(soul) };
        let mut child = Candidate::new(variant, parents.clone(), draft.diagnosis.clone());
        let fate = match is_new {
            true => self.put_to_test(&mut child, minibatch).await.or_else(|error| {
                if error == ModelError::BudgetSpent.into() { Ok(AttemptOutcome::OutOfBudget) } else { Err(error) }
            })?,
            false => AttemptOutcome::Refused,
        };
        match fate {
            AttemptOutcome::Pooled { .. } => self.pool.push(child),
            _ if child.trials.is_empty() => {}
            _ => _ = self.dropped.insert(self.attempts.len() + 1, child),
        }
        self.odds.note(edit, matches!(fate, AttemptOutcome::Pooled { val_correct, .. } if val_correct > to_beat));
        Ok(Attempt {
            parents,
            edit: edit.into(),
            section,
            diagnosis: draft.diagnosis,
            text,
            refusals: draft.refusals,
            fate,
            spent: self.runner.meter.charged(),
        })
    }

    /// The cheapest test comes first: the minibatch, then val a batch at a time, then the EASY cases.
    async fn put_to_test(&mut self, child: &mut Candidate, minibatch: &[usize]) -> Result<AttemptOutcome, Halt> {
        let parent = child.parents[0];
        self.runner.run(child, minibatch).await?;
        let (fixed, broken) = child.against(&self.pool[parent], minibatch);
        if fixed <= broken && !minibatch.is_empty() {
            return Ok(AttemptOutcome::NoBetterOnMinibatch);
        }
        let (passing, failing) = self.val.iter().partition(|case| self.pool[parent].passed(**case) == Some(true));
        let order = spread(passing, failing);
        for (batches, batch) in order.chunks(BATCH_SIZE).enumerate() {
            self.runner.run(child, batch).await?;
            let (run, to_come) = order.split_at(batches * BATCH_SIZE + batch.len());
            if let Some(case) = self.first_broken(child, batch).await? {
                return Ok(AttemptOutcome::Broke { case });
            }
            let (fixed, broken) = child.against(&self.pool[parent], run);
            if !to_come.is_empty() && is_lost(fixed, broken, to_come.len() - self.pool[parent].correct(to_come)) {
                return Ok(AttemptOutcome::FellBehind { after_cases: run.len() });
            }
        }
        for batch in self.must_hold.clone().chunks(BATCH_SIZE) {
            self.runner.run(child, batch).await?;
            if let Some(case) = self.first_broken(child, batch).await? {
                return Ok(AttemptOutcome::Broke { case });
            }
        }
        Ok(AttemptOutcome::Pooled { candidate: self.pool.len(), val_correct: child.correct(&self.val) })
    }

    /// An EASY or pinned case that the seed passes and `child` fails. The gate would refuse such
    /// a candidate, so it is worth nothing however well it scores.
    async fn first_broken(&mut self, child: &Candidate, cases: &[usize]) -> Result<Option<String>, Halt> {
        let failed: Vec<usize> = cases
            .iter()
            .copied()
            .filter(|case| self.runner.cases[*case].must_hold() && child.passed(*case) == Some(false))
            .collect();
        self.runner.run(&mut self.pool[0], &failed).await?;
        Ok(failed
            .into_iter()
            .find(|case| self.pool[0].passed(*case) == Some(true))
            .map(|case| self.runner.cases[case].id.clone()))
    }

    fn best(&self) -> usize {
        best(&self.pool, &self.val, &self.must_hold, &self.train)
    }

    fn finalist(&self) -> Option<Finalist> {
        let best = Some(self.best()).filter(|best| *best > 0)?;
        let mut diagnosis: Vec<String> =
            ancestry(&self.pool, best).into_iter().flat_map(|index| self.pool[index].diagnosis.clone()).collect();
        let mut seen = HashSet::new();
        diagnosis.retain(|line| seen.insert(line.clone()));
        Some(Finalist {
            variant: self.pool[best].variant.clone(),
            val_correct: self.pool[best].correct(&self.val),
            diagnosis,
        })
    }
}
