//! Runs a search in a home, puts its finalist through the gate, and stores the proposal.

use std::path::PathBuf;
use std::pin::pin;
use std::time::Instant;

use munshi_agent::model::{Identity, Model};

use super::context::Context;
use super::flags::RunArgs;
use super::ledger::Ledger;
use super::looks::tell_of_looks;
use super::proposals::{self, Draft, Status};
use super::run_reports::Record;
use crate::engine::case::{Case, Selection, Split};
use crate::engine::error::Error;
use crate::engine::eval::Evaluator;
use crate::engine::gate::{Challenge, Evidence, Stopping, Verdict};
use crate::engine::optimize::{Search, SearchSettings};
use crate::engine::proposal::Proposal;
use crate::engine::search_record::{SearchRecord, StopReason};
use crate::engine::text::short;

pub(crate) struct SearchRequest<'a> {
    pub(crate) settings: SearchSettings,
    /// The cases to learn from. The gate judges by every case.
    pub(crate) selection: Selection,
    pub(crate) reflect_model: Option<&'a str>,
    pub(crate) run: &'a RunArgs,
    /// Whether to save the finalist as a variant, in place of gating it.
    pub(crate) no_gate: bool,
    pub(crate) stopping: Stopping,
}

/// What came of a search. Nothing of it is stored until `record` is concluded.
pub(crate) struct Searched<'a> {
    pub(crate) search: SearchRecord,
    pub(crate) model_calls: u64,
    pub(crate) seconds: f64,
    pub(crate) seed_hash: String,
    pub(crate) model: Option<Identity>,
    pub(crate) reflector: Identity,
    /// The gate on the finalist, with the looks that the holdout has now had. `None` if nothing beat the seed.
    pub(crate) gate: Option<(Evidence, Option<u32>)>,
    /// `None` if there was no finalist, or it regressed.
    pub(crate) proposal: Option<Proposal>,
    /// Where the finalist is saved, if it was not gated.
    pub(crate) variant: Option<PathBuf>,
    /// True if Ctrl-C ended the search or its gate.
    pub(crate) is_interrupted: bool,
    pub(crate) record: Record<'a>,
}

pub(crate) async fn run<'a>(
    context: &'a Context,
    ledger: &'a Ledger,
    request: SearchRequest<'_>,
) -> Result<Searched<'a>, Error> {
    let (current, suite) = (context.variant(None)?, context.load_suite(request.run)?);
    let cases = request.selection.apply(&suite.cases)?;
    let eval = context.evaluator(request.run, &suite).await?;
    eval.check(&suite.cases)?;
    if !eval.reads_the_prompt() {
        return Err(Error::Usage("rules do not read the prompt, so a search needs a model; pass --model".into()));
    }
    let Some(reflector) = reflector(context, request.reflect_model, request.run, &eval).await? else {
        return Err(Error::Usage("a search needs a model to reflect with; pass --reflect-model".into()));
    };
    let settings = SearchSettings { rejected: rejected_prompts(ledger)?, ..request.settings };
    let unseen: Vec<&Case> = suite.cases.iter().filter(|case| case.split != Split::Train).collect();
    let mut search = Search::new(&eval, &reflector, &current, &cases, &unseen, settings)?;
    let started = Instant::now();
    let mut ctrl_c = pin!(ctrl_c());
    let found = unless(&mut ctrl_c, search.run()).await.transpose()?.unwrap_or_else(|| search.interrupted());
    let (seconds, mut is_interrupted) = (started.elapsed().as_secs_f64(), found.stopped == StopReason::Interrupted);

    let mut played = None;
    if let Some(finalist) = found.finalist.as_ref().filter(|_| !request.no_gate && !is_interrupted) {
        let (variant, stopping, paid_for) = (&finalist.variant, request.stopping, Some(search.val_ids()));
        let challenge = Challenge { cases: &suite.cases, current: &current, variant, stopping, paid_for };
        played = unless(&mut ctrl_c, ledger.play(challenge, &eval)).await.transpose()?;
        is_interrupted = played.is_none();
    }
    let (mut record, mut gated, mut proposal) = (Record::begin(context, ledger)?, None, None);
    if let Some((finalist, played)) = found.finalist.as_ref().zip(played) {
        let (evidence, looks) = ledger.judge_and_count(&played)?;
        tell_of_looks(looks);
        if evidence.verdict != Verdict::Regressed {
            let draft = Draft {
                current: &current,
                variant: &finalist.variant,
                source: None,
                cases: &suite.paths,
                columns: &suite.columns,
                diagnosis: finalist.diagnosis.clone(),
                evidence: evidence.clone(),
            };
            proposal = Some(draft.store(&context.home, &mut record)?);
        }
        gated = Some((evidence, looks));
        record.traces.keep_runs(played.runs);
    }
    let mut variant = None;
    if let Some(finalist) = found.finalist.as_ref().filter(|_| gated.is_none()) {
        let path = context.home.join(format!("variants/search-{}.md", short(&finalist.variant.soul.hash())));
        record.files.write(&path, finalist.variant.soul.text())?;
        variant = Some(path);
    }
    record.traces.candidates = search.candidate_runs();
    Ok(Searched {
        search: found,
        model_calls: search.model_calls(),
        seconds,
        seed_hash: current.soul.hash(),
        model: eval.model.map(|model| model.identity().clone()),
        reflector: reflector.identity().clone(),
        gate: gated,
        proposal,
        variant,
        is_interrupted,
        record,
    })
}

/// Never ends if Ctrl-C cannot be caught.
async fn ctrl_c() {
    if tokio::signal::ctrl_c().await.is_err() {
        std::future::pending().await
    }
}

/// Does `work`, or drops it and returns `None` if `signal` comes first.
async fn unless<T>(signal: impl Future<Output = ()>, work: impl Future<Output = T>) -> Option<T> {
    tokio::select! {
        biased;
        () = signal => None,
        done = work => Some(done),
    }
}

/// The model that writes edits: the one named, else the one in the settings, else the one being scored.
pub(crate) async fn reflector(
    context: &Context,
    name: Option<&str>,
    run: &RunArgs,
    eval: &Evaluator,
) -> Result<Option<Model>, Error> {
    match name.or(context.settings.reflect_model.as_deref()) {
        Some(name) => context.with_cache(context.model_at(&[], name).await?, run.no_cache),
        None => Ok(eval.model.clone()),
    }
}

/// The hash of each prompt that the owner turned down, with her reason.
fn rejected_prompts(ledger: &Ledger) -> Result<Vec<(String, String)>, Error> {
    let rejected = proposals::all(ledger)?.into_iter().filter(|stored| stored.status == Status::Rejected);
    Ok(rejected.map(|stored| (stored.proposal.evidence.after.prompt_hash, stored.reason.unwrap_or_default())).collect())
}
