//! The search loop: draw a parent, find its failures, edit, screen on a minibatch, validate.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use indicatif::ProgressBar;
use munshi_agent::Soul;
use munshi_agent::internal::Meter;
use munshi_agent::internal::ModelInternals;
use munshi_agent::model::{Model, ModelError};

use super::cluster::{Cluster, Failure, clusters};
use super::edit::{Draft, Editor, Odds};
use super::guard::Guard;
use super::merge::{ancestry, merged};
use super::objections::objections;
use super::pool::{Candidate, best, draw, front};
use super::race::{LAP, is_lost, spread};
use super::reflect::Reflector;
use super::runner::{Runner, interleaved};
use super::{Attempt, Brief, Fate, Finalist, Findings, Plan, Stop};
use crate::{Case, Error, Eval, Split, Variant};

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
    brief: Brief,
    random: fastrand::Rng,
    train: Vec<usize>,
    val: Vec<usize>,
    must_hold: Vec<usize>,
    pool: Vec<Candidate>,
    odds: Odds,
    /// How often each kind of failure has been worked on.
    tried: BTreeMap<String, usize>,
    attempts: Vec<Attempt>,
    /// The calls that validating one candidate takes.
    reserve: u64,
}

impl<'a> Search<'a> {
    /// `model` and `reflector` must be cached, or a repeated request would be paid for again.
    /// `unseen` is every case that the reflector must not read.
    pub(crate) fn new(
        eval: &Eval,
        reflector: &Model,
        seed: &Variant,
        cases: &'a [Case],
        unseen: &[&Case],
        brief: Brief,
    ) -> Result<Self, Error> {
        eval.check(cases)?;
        let cases: Vec<&Case> = cases.iter().filter(|case| case.split != Split::Holdout).collect();
        let mut random = fastrand::Rng::with_seed(brief.seed);
        let [train, mut val] = [Split::Train, Split::Val].map(|split| interleaved(&cases, split, &mut random));
        if train.is_empty() {
            return Err(Error::Usage(
                "there is no training case to learn from; give some cases \"split\": \"train\"".into(),
            ));
        }
        if seed.soul.sections().iter().all(|section| section.is_locked()) {
            return Err(Error::Usage("every section of the prompt is locked, so there is nothing to edit".into()));
        }
        let most = usize::try_from(brief.budget / BUDGET_SHARE).unwrap_or(usize::MAX).max(FEWEST_VAL_CASES);
        let must_hold = train.iter().chain(&val).copied().filter(|case| cases[*case].must_hold()).take(most).collect();
        if val.is_empty() {
            val.clone_from(&train);
        }
        val.truncate(most);

        let meter = Arc::new(Meter::with_budget(brief.budget));
        let training: Vec<&Case> = train.iter().map(|case| cases[*case]).collect();
        let model = eval.model.as_ref().map(|model| model.metered(meter.clone()));
        Ok(Self {
            reflector: Reflector::new(reflector.metered(meter.clone()), objections(&brief, unseen)),
            guard: Guard::new(&seed.soul, &eval.target, &training, brief.rejected.iter().map(|(hash, _)| hash)),
            runner: Runner {
                eval: Eval { model, meter: meter.clone(), repeats: 1, progress: ProgressBar::hidden(), ..eval.clone() },
                meter,
                cases,
                errors: Vec::new(),
                progress: eval.progress.clone(),
            },
            pool: vec![Candidate::new(seed.clone(), Vec::new(), Vec::new())],
            odds: Odds::default(),
            tried: BTreeMap::new(),
            attempts: Vec::new(),
            reserve: 0,
            brief,
            random,
            train,
            val,
            must_hold,
        })
    }

    pub(crate) fn plan(&self) -> Plan {
        let (val, screening) = (self.val.len() as u64, self.train.len().min(2 * FAILURES_WANTED) as u64 + 1);
        let each = val + screening + self.must_hold.iter().filter(|case| !self.val.contains(case)).count() as u64;
        Plan {
            train_cases: self.train.len(),
            val_cases: self.val.len(),
            validations: self.brief.budget.saturating_sub(val) / each,
        }
    }

    /// Requests that went to the server.
    pub(crate) fn model_calls(&self) -> u64 {
        self.runner.meter.sent()
    }

    /// `watch` is told of each attempt as it ends.
    pub(crate) async fn run(&mut self, watch: impl Fn(&Attempt)) -> Result<Findings, Error> {
        self.runner.progress.set_length(self.brief.budget);
        self.runner.progress.set_message("searching");
        let ended = self.explore(watch).await;
        self.runner.progress.finish_and_clear();
        let stopped = match ended {
            Ok(stop) => stop,
            Err(ModelError::BudgetSpent) => Stop::Budget,
            Err(error) => {
                return Err(Error::Inconclusive(format!(
                    "{error}. Run the same command again to resume; no reply is paid for twice"
                )));
            }
        };
        if let (Some(cause), Stop::Saturated) = (self.runner.errors.last(), stopped)
            && self.attempts.is_empty()
        {
            return Err(Error::Inconclusive(format!("no failure could be seen, because trials errored: {cause}")));
        }
        let mut refused = BTreeMap::new();
        self.attempts
            .iter()
            .flat_map(|attempt| &attempt.refusals)
            .for_each(|refusal| *refused.entry(*refusal).or_default() += 1);
        Ok(Findings {
            plan: self.plan(),
            stopped,
            spent: self.runner.meter.charged(),
            seed_val_correct: self.pool[0].correct(&self.val),
            attempts: self.attempts.clone(),
            refused,
            errors: self.runner.errors.len(),
            finalist: self.finalist(),
        })
    }

    async fn explore(&mut self, watch: impl Fn(&Attempt)) -> Result<Stop, ModelError> {
        let started = Instant::now();
        for lap in self.val.chunks(LAP * 4) {
            self.runner.run(&mut self.pool[0], lap).await?;
        }
        let extra = self.must_hold.iter().filter(|case| !self.val.contains(case)).count();
        self.reserve = self.runner.meter.charged() * (self.val.len() + extra) as u64 / self.val.len() as u64;
        let (mut last_gain, mut spotless) = (0, HashSet::new());
        loop {
            match () {
                () if self.spare() < 3 => return Ok(Stop::Budget),
                () if self.brief.time.is_some_and(|limit| started.elapsed() >= limit) => return Ok(Stop::Time),
                () if self.attempts.len() - last_gain >= STALLED_AFTER => return Ok(Stop::Stalled),
                () => {}
            }
            let mut front = front(&self.pool.iter().map(|candidate| candidate.wins(&self.val)).collect::<Vec<_>>());
            let best = self.best();
            let merge = self.merge(&front);
            front.retain(|(candidate, _)| !spotless.contains(candidate));
            let parent = if front.is_empty() { best } else { draw(&front, &mut self.random) };
            let attempt = match merge {
                Some((parents, soul)) => Some(self.attempt(parents, "merge", soul, Draft::default(), &[]).await?),
                None => self.mutate(parent).await?,
            };
            let Some(attempt) = attempt else {
                if parent == best {
                    return Ok(Stop::Saturated);
                }
                spotless.insert(parent);
                continue;
            };
            self.runner.progress.suspend(|| watch(&attempt));
            self.attempts.push(attempt);
            if self.best() != best {
                last_gain = self.attempts.len();
            }
        }
    }

    /// The calls that can go on finding a candidate and still leave enough to validate it.
    fn spare(&self) -> usize {
        usize::try_from(self.brief.budget.saturating_sub(self.runner.meter.charged() + self.reserve))
            .unwrap_or(usize::MAX)
    }

    fn merge(&mut self, front: &[(usize, usize)]) -> Option<(Vec<usize>, Soul)> {
        let mut pairs = front
            .iter()
            .rev()
            .flat_map(|(first, _)| front.iter().map(move |(second, _)| (*first, *second)))
            .filter(|_| self.brief.merge);
        pairs.find_map(|(first, second)| {
            let soul = merged(&self.pool, first, second)?;
            self.guard.admit(&self.pool[first].variant.soul, &soul).ok().map(|()| (vec![first, second], soul))
        })
    }

    fn clusters_of<'s>(&'s self, parent: usize, train: &[&'s Case]) -> Vec<Cluster<'s>> {
        let Candidate { variant, trials, .. } = &self.pool[parent];
        let failures = trials.iter().filter_map(|(at, trial)| Failure::of(*at, self.runner.cases[*at], trial));
        let mut found = clusters(failures, &variant.soul, &self.runner.eval.target, train, self.attempts.len());
        found.retain(|cluster| cluster.section.is_some());
        found
    }

    /// Runs a parent on training cases until it has failed enough of them to learn from, starting
    /// with pinned ones and those that others failed. A minibatch is then never all passes.
    async fn survey(&mut self, parent: usize) -> Result<(), ModelError> {
        let mut order = self.train.clone();
        order.sort_by_key(|case| {
            (!self.runner.cases[*case].pinned, self.pool.iter().all(|other| other.passed(*case) != Some(false)))
        });
        order.retain(|case| !self.pool[parent].trials.contains_key(case));
        // The seed's first survey is wider, since it decides which kinds of failure are known at all.
        let wanted = if self.attempts.is_empty() { FAILURES_WANTED * 3 / 2 } else { FAILURES_WANTED };
        for lap in order.chunks(LAP) {
            let found: usize = self.clusters_of(parent, &[]).iter().map(|cluster| cluster.failures.len()).sum();
            if found >= wanted || found > 0 && self.spare() < 2 * (found + LAP) + MINIBATCH_PASSES {
                break;
            }
            self.runner.run(&mut self.pool[parent], lap).await?;
        }
        Ok(())
    }

    /// `None` when the parent has no training failure that an edit could mend.
    async fn mutate(&mut self, parent: usize) -> Result<Option<Attempt>, ModelError> {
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
            target: &self.runner.eval.target,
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
        let ranks = 0..if aimed_at.len() == 1 { LAP } else { 2 };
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
        let worked_on = chosen[0].kind.to_owned();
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
    ) -> Result<Attempt, ModelError> {
        let parent = &self.pool[parents[0]];
        let changed = soul.sections().iter().zip(parent.variant.soul.sections()).find(|(new, old)| new != old);
        let (section, text) =
            changed.map(|(new, _)| (new.heading().to_owned(), new.body().to_owned())).unwrap_or_default();
        let (is_new, to_beat) = (changed.is_some(), parent.correct(&self.val));
        let variant = Variant { name: "the finalist".into(), soul: Arc::new(soul) };
        let child = Candidate::new(variant, parents.clone(), draft.diagnosis.clone());
        let fate = match is_new {
            true => self
                .put_to_test(child, minibatch)
                .await
                .or_else(|error| if error == ModelError::BudgetSpent { Ok(Fate::OutOfBudget) } else { Err(error) })?,
            false => Fate::Refused,
        };
        self.odds.note(edit, matches!(fate, Fate::Pooled { val_correct, .. } if val_correct > to_beat));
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

    /// The cheapest test comes first: the minibatch, then val a lap at a time, then the EASY cases.
    async fn put_to_test(&mut self, mut child: Candidate, minibatch: &[usize]) -> Result<Fate, ModelError> {
        let parent = child.parents[0];
        self.runner.run(&mut child, minibatch).await?;
        let (fixed, broken) = child.against(&self.pool[parent], minibatch);
        if fixed <= broken && !minibatch.is_empty() {
            return Ok(Fate::NoBetterOnMinibatch);
        }
        let (passing, failing) = self.val.iter().partition(|case| self.pool[parent].passed(**case) == Some(true));
        let order = spread(passing, failing);
        for (laps, lap) in order.chunks(LAP).enumerate() {
            self.runner.run(&mut child, lap).await?;
            let (run, to_come) = order.split_at(laps * LAP + lap.len());
            if let Some(case) = self.first_broken(&child, lap).await? {
                return Ok(Fate::Broke { case });
            }
            let (fixed, broken) = child.against(&self.pool[parent], run);
            if !to_come.is_empty() && is_lost(fixed, broken, to_come.len() - self.pool[parent].correct(to_come)) {
                return Ok(Fate::FellBehind { after_cases: run.len() });
            }
        }
        for lap in self.must_hold.clone().chunks(LAP) {
            self.runner.run(&mut child, lap).await?;
            if let Some(case) = self.first_broken(&child, lap).await? {
                return Ok(Fate::Broke { case });
            }
        }
        let val_correct = child.correct(&self.val);
        self.pool.push(child);
        Ok(Fate::Pooled { candidate: self.pool.len() - 1, val_correct })
    }

    /// An EASY or pinned case that the seed passes and `child` fails. The gate would refuse such
    /// a candidate, so it is worth nothing however well it scores.
    async fn first_broken(&mut self, child: &Candidate, cases: &[usize]) -> Result<Option<String>, ModelError> {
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
