//! Makes a child from a parent: chooses the likeliest kind of edit, finds the failures that it needs, and applies it.

use munshi_agent::internal::examples::{Example, examples_in, with_examples, without_examples};
use munshi_agent::{Section, Soul};

use super::cluster::{Cluster, Failure, clusters, most_blamed};
use super::edit::{Draft, Editor, KINDS, LEADS_TO, TextEdit};
use super::examples::{ARRANGEMENTS, Arrangement, Materials};
use super::odds::Prospect;
use super::race::BATCH_SIZE;
use super::reflect::Background;
use super::runner::Halt;
use super::search::Search;
use super::worked::example_from;
use crate::engine::case::Case;
use crate::engine::examples::{ExampleForm, places_left_out};
use crate::engine::search_record::Refusal;
use crate::engine::trial::Trial;

pub(super) const FAILURES_WANTED: usize = 8;
/// A good prompt fails seldom, and a few failures are enough once this many cases have been tried.
const MOST_SURVEYED: usize = 20;
const MINIBATCH_PASSES: usize = 2;
const SWEEP_LINES: usize = 12;
/// With fewer spare calls than this, an edit that needs calls of its own could not be made.
pub(super) const FEWEST_SPARE_CALLS: usize = 3;

/// A child that has not been run yet.
pub(super) struct Mutation {
    pub(super) prospect: Prospect,
    /// The parent's own prompt, if the edit came to nothing.
    pub(super) soul: Soul,
    pub(super) draft: Draft,
    /// The training cases to screen it on.
    pub(super) minibatch: Vec<usize>,
}

enum Edit {
    Text(&'static TextEdit),
    /// The prompt is ready made.
    Examples(Soul),
    /// Examples of working, for this section.
    Working(usize),
    /// It may apply, but the parent's failures on train must be found first.
    AfterSurvey,
}

impl Search<'_> {
    /// `None` when no edit could mend any failure of the parent's.
    pub(super) async fn mutate(&mut self, parent: usize) -> Result<Option<Mutation>, Halt> {
        let mut likeliest = self.likeliest_edit(parent, false);
        if matches!(likeliest, Some((_, Edit::AfterSurvey))) {
            self.survey(parent).await?;
            likeliest = self.likeliest_edit(parent, true);
        }
        let old = self.pool[parent].variant.soul.clone();
        let mut mutation = match likeliest {
            None | Some((_, Edit::AfterSurvey)) => return Ok(None),
            Some((prospect, Edit::Text(kind))) => self.reword(parent, prospect, kind).await?,
            Some((prospect, Edit::Examples(soul))) => Mutation::of(prospect, soul),
            Some((prospect, Edit::Working(section))) => match self.with_working(parent, section).await? {
                Some(soul) => Mutation::of(prospect, soul),
                None => Mutation::of(prospect, (*old).clone()).refused(Refusal::NoExamples),
            },
        };
        if (mutation.soul != *old || mutation.draft.refusals.is_empty())
            && let Err(refusal) = self.guard.admit(&old, &mutation.soul)
        {
            mutation = Mutation { soul: (*old).clone(), ..mutation }.refused(refusal);
        }
        Ok(Some(mutation))
    }

    fn likeliest_edit(&self, parent: usize, is_surveyed: bool) -> Option<(Prospect, Edit)> {
        let (mut edits, may_spend) = (Vec::new(), self.spare() >= FEWEST_SPARE_CALLS);
        let unless_surveyed = |prospect| (!is_surveyed && may_spend).then_some((prospect, Edit::AfterSurvey));
        let section = self.section_for_examples(parent);
        let sections = self.pool[parent].variant.soul.sections();
        let needs_passes = section.is_none_or(|at| !self.stock.has_any_for(&sections[at]));
        for kind in &ARRANGEMENTS {
            let needs_survey = !is_surveyed && (kind.needs_failures || needs_passes);
            edits.extend(match section.filter(|_| !needs_survey) {
                Some(section) => self.arranged(parent, section, kind).map(|soul| (kind.prospect, Edit::Examples(soul))),
                None => unless_surveyed(kind.prospect),
            });
        }
        let has_cases_to_run = self.spare() >= BATCH_SIZE && self.asked_for_working.len() < self.train.len();
        let working =
            section.filter(|_| has_cases_to_run).and_then(|at| Some((self.prospect_of_working(parent, at)?, at)));
        edits.extend(working.map(|(prospect, section)| (prospect, Edit::Working(section))));

        let instructions = without_examples(&self.pool[parent].variant.soul);
        let urgent = self.urgent_clusters(parent, &instructions, &self.training_cases());
        let lines =
            urgent.first().and_then(|it| it.section).map(|at| instructions.sections()[at].body().lines().count());
        for kind in &KINDS {
            let prospect = Prospect { name: kind.name, family: "instructions", prior: kind.prior };
            let applies = urgent.len() >= kind.fewest_clusters && lines >= Some(kind.fewest_lines);
            edits.extend(if is_surveyed {
                applies.then_some((prospect, Edit::Text(kind)))
            } else {
                unless_surveyed(prospect)
            });
        }
        edits.into_iter().rev().max_by(|one, other| self.odds.of(&one.0).total_cmp(&self.odds.of(&other.0)))
    }

    /// `None` if the parent has no known failure that a prompt could mend.
    fn section_for_examples(&self, parent: usize) -> Option<usize> {
        let (candidate, evaluator) = (&self.pool[parent], &self.runner.evaluator);
        let (soul, trials) = (&candidate.variant.soul, candidate.trials.iter());
        let trials = trials.map(|(at, trial)| (self.runner.cases[*at], trial));
        let blamed = most_blamed(trials, &without_examples(soul), &*evaluator.adapter)?;
        let steps = || candidate.trials.values().flat_map(|trial| &trial.steps);
        if evaluator.description.example_form != ExampleForm::Turns && steps().any(|step| step.section.is_some()) {
            // Where several sections are sent together, the examples for all of them stand in one.
            let is_sent_with = evaluator.description.is_sent_with.unwrap_or(|_, _| false);
            let has_its_examples = |section: &Section| {
                !section.is_locked()
                    && is_sent_with(section, soul.sections()[blamed].heading())
                    && self.stock.has_any_for(section)
            };
            return Some(soul.sections().iter().position(has_its_examples).unwrap_or(blamed));
        }
        // With one step, one block of examples serves, and it reads best at the end.
        let unlocked = soul.sections().iter().enumerate().filter(|(_, section)| !section.is_locked());
        unlocked.max_by_key(|(_, section)| !examples_in(section).list.is_empty()).map(|(at, _)| at)
    }

    /// The first arrangement of this kind that has not been tried.
    fn arranged(&self, parent: usize, section: usize, kind: &Arrangement) -> Option<Soul> {
        let soul = &self.pool[parent].variant.soul;
        let current = examples_in(&soul.sections()[section]);
        let failed = self.train.iter().filter(|at| self.pool[parent].passed(**at) == Some(false));
        let failed: Vec<&str> = failed.map(|at| self.runner.cases[*at].id.as_str()).collect();
        let labelled: Vec<Example> = self.stock.for_section(&soul.sections()[section]).cloned().collect();
        let stock = match current.list.iter().any(|example| self.worked.contains(example)) {
            true => self.worked.clone(),
            false if labelled.is_empty() => self.examples_from_passes(parent, section),
            false => labelled,
        };
        let (for_hints, plain_count) = (self.stock.hints_for(&soul.sections()[section]), self.stock.plain_count);
        let materials = Materials { current: &current, stock: &stock, for_hints, plain_count, failed: &failed };
        let tries = kind.tries(&materials, &self.room).into_iter();
        tries.map(|examples| with_examples(soul, section, &examples)).find(|soul| !self.guard.has_seen(soul))
    }

    fn examples_from_passes(&self, parent: usize, section: usize) -> Vec<Example> {
        let instructions = without_examples(&self.pool[parent].variant.soul);
        let place = (&instructions, instructions.sections()[section].heading());
        let example = |at: &usize| {
            let trial = self.pool.iter().rev().find_map(|it| it.trials.get(at).filter(|trial| trial.result.is_ok()))?;
            example_from((self.runner.cases[*at], trial), place, &self.runner.evaluator.description)
        };
        self.train.iter().filter_map(example).filter(|example| self.room.admits(example)).collect()
    }

    fn clusters_of<'s>(&'s self, parent: usize, instructions: &Soul, train: &[&'s Case]) -> Vec<Cluster<'s>> {
        let trials = self.pool[parent].trials.iter();
        let failures = trials.filter_map(|(at, trial)| Failure::of(*at, self.runner.cases[*at], trial));
        let mut found = clusters(failures, instructions, &self.runner.evaluator, train, self.attempts.len());
        found.retain(|cluster| cluster.section.is_some());
        found
    }

    /// The clusters of the section that has the most urgent one, which comes first.
    fn urgent_clusters<'s>(&'s self, parent: usize, instructions: &Soul, train: &[&'s Case]) -> Vec<Cluster<'s>> {
        let mut found = self.clusters_of(parent, instructions, train);
        let urgency = |cluster: &Cluster| {
            let weight: usize = cluster.failures.iter().map(|it| if it.case.must_hold() { 3 } else { 1 }).sum();
            weight as f64 / (1 + self.tried.get(&cluster.kind).unwrap_or(&0)) as f64
        };
        found.sort_by(|a, b| urgency(b).total_cmp(&urgency(a)));
        let section = found.first().and_then(|cluster| cluster.section);
        found.retain(|cluster| cluster.section == section);
        found
    }

    /// Runs a parent on training cases until it has failed enough of them to learn from, starting
    /// with pinned ones and those that others failed. A minibatch is then never all passes.
    async fn survey(&mut self, parent: usize) -> Result<(), Halt> {
        let soul = self.pool[parent].variant.soul.clone();
        let (instructions, left_out) = (without_examples(&soul), places_left_out(&soul, &self.runner.cases));
        let mut order = self.train.clone();
        // A case that is among the fixed examples is shown another prompt, which the server must read anew.
        order.sort_by_key(|case| {
            let none_failed = self.pool.iter().all(|other| other.passed(*case) != Some(false));
            (!self.runner.cases[*case].pinned, left_out[*case].map(std::cmp::Reverse), none_failed)
        });
        order.retain(|case| !self.pool[parent].trials.contains_key(case));
        // The first survey is wider, since it decides which kinds of failure are known at all.
        let wanted = if self.tried.is_empty() { FAILURES_WANTED * 3 / 2 } else { FAILURES_WANTED };
        for batch in order.chunks(BATCH_SIZE) {
            let found: usize = self.clusters_of(parent, &instructions, &[]).iter().map(|it| it.failures.len()).sum();
            let surveyed = self.pool[parent].trials_on(&self.train).count();
            let is_short_of_calls = self.spare() < 2 * (found + BATCH_SIZE) + MINIBATCH_PASSES;
            if found >= wanted || found > 0 && (is_short_of_calls || surveyed >= MOST_SURVEYED) {
                break;
            }
            self.runner.run(&mut self.pool[parent], batch).await?;
        }
        Ok(())
    }

    /// Has the reflector edit the instructions of the section that guided the most urgent failures.
    async fn reword(&mut self, parent: usize, prospect: Prospect, kind: &TextEdit) -> Result<Mutation, Halt> {
        let (mut random, soul) = (self.random.fork(), self.pool[parent].variant.soul.clone());
        let (train, instructions) = (self.training_cases(), without_examples(&soul));
        let mut urgent = self.urgent_clusters(parent, &instructions, &train);
        let Some((section, worked_on)) = urgent.first().and_then(|it| Some((it.section?, it.kind.clone()))) else {
            return Ok(Mutation::of(prospect, (*soul).clone()));
        };
        // If describing labels was the last thing not to help, the reflector is shown the mistakes themselves.
        if self.rejected_lines.last().is_some_and(|(_, line)| line.contains(LEADS_TO)) {
            urgent.iter_mut().for_each(|cluster| cluster.label = None);
        }
        let mut passed: Vec<usize> =
            self.train.iter().copied().filter(|case| self.pool[parent].passed(*case) == Some(true)).collect();
        let pass = |at: &usize| -> (&Case, &Trial) { (self.runner.cases[*at], &self.pool[parent].trials[at]) };
        let rejected = self.rejected_lines.iter().rev().filter(|(at, _)| *at == section).map(|(_, line)| line.clone());
        let original = without_examples(&self.pool[0].variant.soul);
        let editor = Editor {
            reflector: &self.reflector,
            guard: &self.guard,
            target: &self.runner.evaluator.description,
            train: &train,
            parent: &instructions,
            background: Background { passes: passed.iter().map(pass).collect(), rejected: rejected.collect() },
            section,
            original: original.sections()[section].body(),
            seed: if self.tried.is_empty() { 0 } else { random.u32(1..1 << 30) },
            max_calls: SWEEP_LINES.min(self.spare() / 2).max(1),
            draft: Draft::default(),
        };
        let draft = editor.edit(kind, &urgent.iter().collect::<Vec<_>>()).await?;

        let aimed_at = if kind.is_broad { urgent.as_slice() } else { &urgent[..1] };
        let ranks = 0..if aimed_at.len() == 1 { BATCH_SIZE } else { 2 };
        let failed = ranks.flat_map(|rank| aimed_at.iter().filter_map(move |cluster| cluster.failures.get(rank)));
        random.shuffle(&mut passed);
        let minibatch = (failed.map(|failure| failure.at).take(FAILURES_WANTED))
            .chain(passed.into_iter().take(MINIBATCH_PASSES))
            .take(self.spare().max(1))
            .collect();
        *self.tried.entry(worked_on).or_default() += 1;
        let examples = examples_in(&soul.sections()[section]);
        let soul = match draft.lines.join("\n") {
            body if body == instructions.sections()[section].body() => (*soul).clone(),
            body => with_examples(&soul.with_body(section, &body), section, &examples),
        };
        Ok(Mutation { prospect, soul, draft, minibatch })
    }
}

impl Mutation {
    pub(super) fn of(prospect: Prospect, soul: Soul) -> Self {
        Self { prospect, soul, draft: Draft::default(), minibatch: Vec::new() }
    }

    fn refused(mut self, refusal: Refusal) -> Self {
        self.draft.refusals.push(refusal);
        self
    }
}
