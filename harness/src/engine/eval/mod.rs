//! Runs cases against a target, several at a time.

mod cost;
pub(crate) mod labels;
mod run;
mod shard;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use munshi_agent::Soul;
use munshi_agent::internal::examples::{has_examples, mistaken_examples, without_examples};
use munshi_agent::internal::{Meter, ModelInternals, Usage};
use munshi_agent::model::{Limits, Model, ModelError};
use serde_json::Value;

pub(crate) use cost::Spread;
pub use run::{Outcome, Row, Run, Score};
pub(crate) use shard::{Shard, merge};

use super::adapter::{Adapter, Description, TrialSetup, WithoutModel, filled_rubric, own_options};
use super::case::{Case, hash_of, vars_hash_of};
use super::error::Error;
use super::event::{Event, Events};
use super::examples::{ExampleForm, Shown, places_left_out};
use super::scorer::judge::{Judge, Trust};
use super::scorer::{BuiltIn, Options, Scorer};
use super::target::Target;
use super::template::Vocabulary;
use super::trial::{Fault, Trial};
use super::turns::Chat;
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
    pub(crate) judge: Option<Judge>,
    /// From every case of the suite, so that a selection cannot change whether a prompt is a template.
    pub(crate) vocabulary: Arc<Vocabulary>,
    /// Holds a reply to showing its working first. That tells the model the keys of `expect`, so it is never for a score.
    pub(crate) demands_working: bool,
}

impl Evaluator {
    pub(crate) fn new(adapter: Arc<dyn Adapter>, model: Option<Model>, suite: &[Case]) -> Self {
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
            judge: None,
            vocabulary: Arc::new(Vocabulary::of(suite)),
            demands_working: false,
        }
    }

    /// Refuses, before any model is called, what could never be scored.
    pub(crate) fn check(&self, cases: &[Case]) -> Result<(), Error> {
        if let (None, WithoutModel::Refuses(why)) = (&self.model, self.description.without_model) {
            return Err(Error::Usage(why.into()));
        }
        for case in cases {
            self.check_case(case).map_err(|problem| Error::Usage(format!("case {:?}: {problem}", case.id)))?;
        }
        Ok(())
    }

    fn check_case(&self, case: &Case) -> Result<(), String> {
        let scorer = self.scorer_for(case);
        if !case.expect.is_null() {
            scorer.check(&case.expect)?;
        }
        own_options(case, scorer)?;
        self.adapter.check(case, scorer)?;
        for rubric in case.rubrics(&*self.scorer) {
            self.judge.as_ref().ok_or("it is graded by a rubric; pass --judge-model")?;
            filled_rubric(rubric, case)?;
        }
        Ok(())
    }

    /// Refuses, before any model is called, a variant from which some case could not make a chat.
    pub(crate) fn check_variant(&self, variant: &Variant, cases: &[Case]) -> Result<(), Error> {
        if let Some((line, problem)) = mistaken_examples(&variant.soul) {
            return Err(Error::Usage(format!("{}, line {line}: {problem}", variant.name)));
        }
        let (text, is_template) = (without_examples(&variant.soul).text(), self.is_template(variant));
        let may_fail = |case: &&Case| self.description.fills_prompts && (is_template || case.input.is_array());
        for case in cases.iter().filter(may_fail) {
            let refusal = |problem| Error::Usage(format!("{} with case {:?}: {problem}", variant.name, case.id));
            Chat::of(&text, is_template, case).map_err(refusal)?;
        }
        Ok(())
    }

    /// Refuses to tell prompts apart when the target never sees them, since any difference would be noise.
    pub(crate) fn check_sees_prompts(&self) -> Result<(), Error> {
        self.description.never_sees_the_prompt.map_or(Ok(()), |why| Err(Error::Usage(why.into())))
    }

    pub(crate) fn is_template(&self, variant: &Variant) -> bool {
        self.description.fills_prompts && self.vocabulary.fills(&without_examples(&variant.soul).text())
    }

    /// Returns false when rules give every answer, so that no prompt could change one.
    pub(crate) fn reads_the_prompt(&self) -> bool {
        self.model.is_some() || self.description.without_model != WithoutModel::IgnoresPrompt
    }

    pub(crate) fn scorer_for<'a>(&'a self, case: &'a Case) -> &'a dyn Scorer {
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
        self.check_variant(variant, cases)?;
        let (started, (sent_before, cached_before)) = (Instant::now(), self.calls());
        let trials = self.trials(variant, &cases.iter().collect::<Vec<_>>()).await;
        if let Some(problem) = self.adapter.start_failure().or_else(|| self.scorer.start_failure()) {
            return Err(Error::Usage(problem));
        }

        let (sent, cached) = self.calls();
        let uses_vars = cases.iter().any(|case| !case.vars.is_empty())
            && (self.is_template(variant)
                || self.judge.is_some()
                || matches!(self.description.target, Target::Http { .. })
                || cases.iter().any(|case| Options::are_among(&case.vars)));
        let run = Run {
            unsent_sections: self.unsent_sections(variant, &trials),
            variant: variant.name.clone(),
            prompt_hash: variant.soul.hash(),
            prompt: Some(variant.soul.text()),
            cases_hash: hash_of(cases),
            model: self.model.as_ref().map(|model| model.identity().clone()),
            scorer: self.scorer.name(),
            judge: self.judge.as_ref().map(|judge| Trust { model: judge.0.identity().clone(), check: None }),
            vars_hash: uses_vars.then(|| vars_hash_of(cases)),
            tables: self.description.tables.clone(),
            repeats: self.repeats,
            seconds: started.elapsed().as_secs_f64(),
            model_calls: sent - sent_before,
            cached_calls: cached - cached_before,
            ..Run::empty(self.description.target.clone())
        };
        let with_its_cause = |mut row: Row| {
            if row.reason == Some(ModelError::Overflow.to_string()) && has_examples(&variant.soul) {
                row.reason = row
                    .reason
                    .map(|it| format!("{it}. The prompt's examples take a part of it, so deleting some may do"));
            }
            row
        };
        let rows = cases
            .iter()
            .zip(trials)
            .map(|(case, trials)| Row { vars_hash: uses_vars.then(|| case.vars_hash()), ..Row::of(case, trials) })
            .map(with_its_cause)
            .collect();
        Ok(run.with_rows(rows).measured(cases[0].conventions))
    }

    /// The headings of the sections that no trial sent to the model.
    fn unsent_sections(&self, variant: &Variant, trials: &[Vec<Trial>]) -> Vec<String> {
        let Some(is_sent_with) = self.description.is_sent_with else {
            return Vec::new();
        };
        let guiding: BTreeSet<&str> =
            trials.iter().flatten().flat_map(|it| &it.steps).filter_map(|it| it.section.as_deref()).collect();
        let unsent =
            variant.soul.sections().iter().filter(|section| !guiding.iter().any(|it| is_sent_with(section, it)));
        unsent.map(|section| section.heading().into()).collect()
    }

    /// Runs every repeat of every case, and returns them in the order of `cases`.
    pub(crate) async fn trials(&self, variant: &Variant, cases: &[&Case]) -> Vec<Vec<Trial>> {
        let trials = cases.len() as u64 * u64::from(self.repeats);
        self.events.emit(Event::RunStarted { variant: &variant.name, trials });
        // One task's requests share a long prefix, which the server computes once if they come together.
        let mut order: Vec<usize> = (0..cases.len()).collect();
        let left_out = places_left_out(&variant.soul, cases);
        order.sort_by_key(|index| (&cases[*index].task, left_out[*index].map(Reverse)));
        let wanted = order.into_iter().flat_map(|index| (0..self.repeats).map(move |repeat| (index, repeat)));
        let is_template = self.is_template(variant);
        let mut running = stream::iter(wanted)
            .map(|(index, repeat)| async move {
                (index, repeat, self.trial((variant, is_template), cases[index], repeat).await)
            })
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
        let change_of_judge = match &self.judge {
            Some(Judge(model)) => model.confirm().await.err(),
            None => None,
        };
        let trusted = |(ended, trial): (Instant, Trial)| match &change_of_weights {
            _ if let Some(error) = &change_of_judge => Trial::unanswered(Fault::Server(error.clone()), trial.steps),
            Some((confirmed, error)) if ended > *confirmed => trial.discredited(error),
            _ => trial,
        };
        done.into_iter().map(|trials| trials.into_iter().flatten().map(trusted).collect()).collect()
    }

    fn setup<'a>(&'a self, case: &'a Case, shown: &'a Shown, repeat: u32) -> TrialSetup<'a> {
        TrialSetup {
            case,
            prompt: &shown.prompt,
            examples: &shown.examples,
            model: self.model.as_ref().map(|model| model.for_trial(repeat)),
            repeat,
            deadline: self.deadline,
            scorer: self.scorer_for(case),
            meter: &self.meter,
            judge: self.judge.as_ref(),
            is_template: false,
            demands_working: self.demands_working,
            started: Instant::now(),
            reported_usage: Mutex::default(),
        }
    }

    /// Scores an answer that no target gave. `None` if that would take a judge's call.
    pub(crate) async fn score_without_a_model(&self, case: &Case, answer: &Value) -> Option<Trial> {
        let shown = Shown { prompt: Arc::new(Soul::parse("")), examples: Vec::new() };
        match case.rubrics(&*self.scorer).is_empty() {
            true => Some(self.setup(case, &shown, 0).score(answer.clone(), Vec::new()).await),
            false => None,
        }
    }

    async fn trial(&self, (variant, is_template): (&Variant, bool), case: &Case, repeat: u32) -> Trial {
        let shown = match (self.description.example_form, &self.model) {
            // With no model the agent reads no example, and sifting a long list would be most of a trial's work.
            (ExampleForm::Blocks, None) => Shown { prompt: variant.soul.clone(), examples: Vec::new() },
            (form, _) => Shown::to(case, &variant.soul, form),
        };
        let setup = TrialSetup { is_template, ..self.setup(case, &shown, repeat) };
        let mut trial = self.adapter.run(&setup).await.unwrap_or_else(|fault| Trial::unanswered(fault, Vec::new()));
        // A scored trial has its cost already, without the time that scoring took.
        if trial.usage == Usage::default() {
            trial.usage = setup.usage();
        }
        trial
    }

    /// Returns how many requests have been sent so far, and how many replies came from the cache.
    pub(crate) fn calls(&self) -> (u64, u64) {
        let meters = || self.model.iter().chain(self.judge.iter().map(|judge| &judge.0)).map(Model::meter);
        (meters().map(Meter::sent).sum::<u64>() + self.meter.sent(), meters().map(Meter::cached).sum())
    }
}
