//! The loop as a Rust program uses it. Unlike the command line, it reads no settings, stores nothing
//! and counts no looks at the holdout.

use std::sync::Arc;
use std::time::Duration;

use munshi_agent::internal::{Classifier, ModelInternals};
use munshi_agent::model::{Limits, Model};

use crate::adapters::adapter_for;
use crate::engine::adapter::Adapter;
use crate::engine::case::{Case, Split};
use crate::engine::compare::{self, Comparison};
use crate::engine::error::Error;
use crate::engine::eval::{Evaluator, Run};
use crate::engine::gate::{Contest, Evidence, run_both};
use crate::engine::optimize::{Search, SearchSettings};
use crate::engine::scorer::judge::Judge;
use crate::engine::scorer::{BuiltIn, Scorer};
use crate::engine::target::Target;
use crate::engine::variant::Variant;

/// How cases are run. Munshi's own agent classifies goods by its built-in catalogue.
#[derive(Clone)]
#[non_exhaustive]
pub struct Eval {
    pub target: Target,
    /// `None` for rules alone, or for an agent that has a model of its own.
    pub model: Option<Model>,
    /// The model that grades the cases that have a rubric.
    pub judge: Option<Model>,
    /// Trials in flight at once.
    pub jobs: usize,
    pub repeats: u32,
    /// The longest that one reply of another program may take.
    pub deadline: Duration,
    /// What runs a [`Target::Custom`].
    adapter: Option<Arc<dyn Adapter>>,
    scorer: Arc<dyn Scorer>,
}

/// What a [`search`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SearchResult {
    /// The best prompt on the val cases, if one beat the seed. Only a [`gate`] can prove that it is better.
    pub finalist: Option<Variant>,
    /// The requests sent to a model, reflections included.
    pub model_calls: u64,
}

impl Eval {
    /// Runs one of the built-in targets.
    pub fn new(target: Target, model: Option<Model>) -> Self {
        let jobs = adapter_for(&target, Classifier::default()).map_or(1, |adapter| adapter.describe().jobs);
        Self::running(target, jobs, model)
    }

    /// Runs an agent of your own.
    pub fn with_adapter(adapter: impl Adapter + 'static, model: Option<Model>) -> Self {
        let description = adapter.describe();
        Self { adapter: Some(Arc::new(adapter)), ..Self::running(description.target, description.jobs, model) }
    }

    /// Uses `scorer` in place of `exact` for the cases that name none.
    pub fn with_scorer(self, scorer: impl Scorer + 'static) -> Self {
        Self { scorer: Arc::new(scorer), ..self }
    }

    fn running(target: Target, jobs_for_each_server: usize, model: Option<Model>) -> Self {
        Self {
            jobs: jobs_for_each_server * model.as_ref().map_or(1, Model::servers),
            target,
            model,
            judge: None,
            repeats: 1,
            deadline: Limits::default().deadline,
            adapter: None,
            scorer: Arc::new(BuiltIn::default()),
        }
    }

    fn evaluator(&self, cases: &[Case]) -> Result<Evaluator, Error> {
        let adapter = match (&self.target, &self.adapter) {
            (Target::Custom { .. }, Some(own)) => own.clone(),
            (target, _) => adapter_for(target, Classifier::default())?,
        };
        Ok(Evaluator {
            jobs: self.jobs,
            repeats: self.repeats,
            deadline: self.deadline,
            scorer: self.scorer.clone(),
            judge: self.judge.clone().map(Judge),
            ..Evaluator::new(adapter, self.model.clone(), cases)
        })
    }
}

/// Scores one variant on `cases`. A case that fails or errors is a row; only a set-up that could
/// score nothing is an `Err`.
pub async fn run_eval(eval: &Eval, variant: &Variant, cases: &[Case]) -> Result<Run, Error> {
    eval.evaluator(cases)?.run(variant, cases).await
}

/// Scores each variant on `cases`, and tests each against the first.
pub async fn score_variants(eval: &Eval, variants: &[Variant], cases: &[Case]) -> Result<Comparison, Error> {
    compare::compare(&[eval.evaluator(cases)?], variants, cases).await
}

/// Searches for a better prompt than `seed`, with `reflector` writing the edits. It learns from the
/// train cases, ranks on the val cases, and never runs the holdout.
///
/// Give both models a [`Cache`](crate::model::Cache) on disk, and an interrupted search resumes when it is run again.
pub async fn search(
    eval: &Eval,
    reflector: &Model,
    seed: &Variant,
    cases: &[Case],
    settings: SearchSettings,
) -> Result<SearchResult, Error> {
    let unseen: Vec<&Case> = cases.iter().filter(|case| case.split != Split::Train).collect();
    let mut search = Search::new(&eval.evaluator(cases)?, reflector, seed, cases, &unseen, settings)?;
    let finalist = search.run().await?.finalist.map(|finalist| finalist.variant);
    Ok(SearchResult { finalist, model_calls: search.model_calls() })
}

/// Runs both prompts on every case, and says whether `variant` may replace `current`.
///
/// Each call gives luck another chance on the holdout, and is tested as if it were the first. So gate one
/// finalist and not many.
pub async fn gate(eval: &Eval, current: &Variant, variant: &Variant, cases: &[Case]) -> Result<Evidence, Error> {
    let runs = run_both(&eval.evaluator(cases)?, current, variant, cases).await?;
    Ok(Contest::adopting(cases, [current, variant], runs.each_ref()).weigh(&[]).0)
}
