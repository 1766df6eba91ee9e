//! `optimize` and `reflect`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::Args;
use munshi_agent::internal::words::counted;
use munshi_agent::model::{Cache, Model};
use serde_json::json;

use super::args::{RunArgs, of_tasks};
use super::decide::in_brief;
use super::output::{note, warn};
use super::{Context, Exit};
use crate::gate::{Verdict, gate};
use crate::ledger::Ledger;
use crate::optimize::{Brief, Search, diagnose};
use crate::proposal::{self, Draft, Status};
use crate::{Case, Error, Eval, Selection, Split, Target, report};

#[derive(Args)]
pub(super) struct OptimizeArgs {
    /// The most model calls that the search may make, reflections included; the gate's are extra
    #[arg(long, default_value_t = 300, value_name = "N")]
    budget: u64,
    /// The same seed gives the same search; rerun an interrupted one to resume it
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Start no new attempt after this long
    #[arg(long, value_name = "SECONDS")]
    max_seconds: Option<u64>,
    /// Also combine candidates that improved different sections
    #[arg(long)]
    merge: bool,
    #[command(flatten)]
    learn: LearnArgs,
}

#[derive(Args)]
pub(super) struct ReflectArgs {
    /// The prompt to explain [default: SOUL.md]
    #[arg(long, value_name = "FILE")]
    variant: Option<PathBuf>,
    #[command(flatten)]
    learn: LearnArgs,
}

#[derive(Args)]
struct LearnArgs {
    /// The model that reads failures and writes edits [default: --model]
    #[arg(long, value_name = "NAME")]
    reflect_model: Option<String>,
    /// Learn from this task only; may be repeated. The gate still runs every case
    #[arg(long, value_delimiter = ',')]
    task: Vec<String>,
    #[command(flatten)]
    run: RunArgs,
}

impl LearnArgs {
    async fn reflector(&self, context: &Context, eval: &Eval) -> Result<Option<Model>, Error> {
        match self.reflect_model.as_ref().or(context.settings.reflect_model.as_ref()) {
            Some(name) => context.model_at(&[], name).await,
            None => Ok(eval.model.clone()),
        }
    }

    /// A search always needs a cache, so `--no-cache` gives it one that ends with the process.
    fn cache(&self, context: &Context) -> Result<Arc<Cache>, Error> {
        Ok(Arc::new(if self.run.no_cache { Cache::in_memory()? } else { context.cache()? }))
    }
}

pub(super) async fn optimize(context: &Context, args: OptimizeArgs) -> Result<Exit, Error> {
    let (current, bench) = (context.variant(None)?, context.bench(&args.learn.run)?);
    let cases = of_tasks(&args.learn.task).apply(&bench.cases)?;
    let eval = context.eval(&args.learn.run, &bench).await?;
    eval.check(&bench.cases)?;
    if eval.target == Target::Agent && eval.model.is_none() {
        return Err(Error::Usage("rules do not read the prompt, so a search needs a model; pass --model".into()));
    }
    let Some(reflector) = args.learn.reflector(context, &eval).await? else {
        return Err(Error::Usage("a search needs a model to reflect with; pass --reflect-model".into()));
    };
    let model = eval.model.as_ref();
    let (ledger, cache) = (Ledger::open(&context.home)?, args.learn.cache(context)?);
    let rejected = proposal::all(&ledger)?.into_iter().filter(|filed| filed.status == Status::Rejected);
    let brief = Brief {
        budget: args.budget,
        seed: args.seed,
        time: args.max_seconds.map(Duration::from_secs),
        merge: args.merge,
        rejected: rejected
            .map(|filed| (filed.proposal.evidence.after.prompt_hash, filed.reason.unwrap_or_default()))
            .collect(),
    };
    let unseen: Vec<&Case> = bench.cases.iter().filter(|case| case.split != Split::Train).collect();
    let searching = Eval { model: model.map(|model| model.cached(cache.clone())), ..eval.clone() };
    let mut search = Search::new(&searching, &reflector.cached(cache), &current, &cases, &unseen, brief)?;
    announce(&search, &cases, args.budget);
    let started = Instant::now();
    let findings = search.run(|attempt| note(&attempt.to_string())).await?;

    let (mut page, mut exit) = (report::search(&findings), Exit::Done);
    let mut result = json!({
        "model_calls": search.model_calls(), "gate_calls": 0, "proposal": null, "gate": null,
        "budget": args.budget, "seed": args.seed, "seconds": started.elapsed().as_secs_f64(),
        "prompt_hash": current.soul.hash(), "model": model.map(Model::identity), "reflect_model": reflector.identity(), "search": findings,
    });
    if let Some(finalist) = &findings.finalist {
        result["holdout_looks"] = json!(context.count_look(&ledger, &eval, &bench.cases)?);
        let (evidence, _) = gate(&eval, &current, &finalist.variant, &bench.cases).await?;
        (result["gate_calls"], result["gate"]) = (json!(evidence.model_calls), json!(evidence));
        if evidence.verdict == Verdict::Regressed {
            note(&format!("No proposal is stored, because the finalist regressed: {}.", evidence.reason));
            page.append(report::evidence(&evidence)).text("The finalist regressed, so no proposal is stored.");
        } else {
            exit = evidence.verdict.into();
            let diagnosis = finalist.diagnosis.clone();
            let proposal = Draft {
                current: &current,
                variant: &finalist.variant,
                source: None,
                cases: &bench.paths,
                diagnosis,
                evidence,
            }
            .file(&context.home, &ledger)?;
            result["proposal"] = in_brief(context, &proposal);
            page.append(report::proposal(&proposal));
        }
    }
    let mut lineage = report::Page::default();
    lineage
        .heading("Attempts")
        .verbatim(findings.attempts.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
    let summary = json!({"prompt_hash": result["prompt_hash"], "model": result["model"], "spent": findings.spent, "proposal": result["proposal"]});
    context.conclude(&ledger, ("optimize", &summary), result, [lineage.append(page.clone()), &page])?;
    Ok(exit)
}

fn announce(search: &Search, cases: &[Case], budget: u64) {
    let plan = search.plan();
    note(&format!(
        "A budget of {budget} calls buys about {}, each validated on {} cases, if a case takes one call. Losers cost less.",
        counted(plan.validations as usize, "candidate"),
        plan.val_cases
    ));
    if plan.validations == 0 {
        warn("this budget may not reach a single proposal; raise --budget");
    }
    if cases.iter().all(|case| case.split != Split::Val) {
        warn("there is no val case, so candidates are ranked on the cases that they learned from");
    }
}

pub(super) async fn reflect(context: &Context, args: ReflectArgs) -> Result<Exit, Error> {
    let (variant, bench) = (context.variant(args.variant.as_deref())?, context.bench(&args.learn.run)?);
    let cases = Selection { splits: vec![Split::Train], ..of_tasks(&args.learn.task) }.apply(&bench.cases)?;
    let eval = context.eval(&args.learn.run, &bench).await?;
    eval.check(&cases)?;
    let cache = args.learn.cache(context)?;
    let reflector = args.learn.reflector(context, &eval).await?.map(|model| model.cached(cache));
    let found = diagnose(&eval, reflector, &variant, &cases.iter().collect::<Vec<_>>()).await;
    let (diagnoses, causes) = found.map_err(|error| Error::Inconclusive(error.to_string()))?;
    let errors = causes.len();
    match causes.last() {
        Some(cause) if diagnoses.is_empty() => {
            return Err(Error::Inconclusive(format!("no failure could be seen, and {errors} trials errored: {cause}")));
        }
        Some(cause) => warn(&format!("{errors} trials errored, and are not explained: {cause}")),
        None => {}
    }
    context.show(
        &json!({"total": cases.len(), "errors": errors, "kinds": diagnoses}),
        &report::diagnoses(&diagnoses, cases.len()),
    )?;
    Ok(if errors > 0 { Exit::Inconclusive } else { Exit::Done })
}
