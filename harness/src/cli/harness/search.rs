//! `optimize` and `reflect`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::json;

use super::selection::of_tasks;
use crate::app::context::Context;
use crate::app::flags::{RunArgs, StoppingArgs};
use crate::app::gate::warn_of;
use crate::app::ledger::Ledger;
use crate::app::proposals::in_brief;
use crate::app::search::{self, SearchRequest};
use crate::cli::exit::Exit;
use crate::engine::case::{Selection, Split};
use crate::engine::error::Error;
use crate::engine::gate::Stopping;
use crate::engine::optimize::{SearchSettings, diagnose};
use crate::report::terminal::{note, warn};
use crate::report::{self, Page};

#[derive(Args)]
pub(crate) struct OptimizeArgs {
    /// The most model calls that the search may make, reflections included; the gate's are extra [default: 300, or 100 with --sequential]
    #[arg(long, value_name = "N")]
    budget: Option<u64>,
    /// The same seed gives the same search; rerun an interrupted one to resume it
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Start no new attempt after this long
    #[arg(long, value_name = "SECONDS")]
    max_seconds: Option<u64>,
    /// Also combine candidates that improved different sections
    #[arg(long)]
    merge: bool,
    /// Save the best prompt under variants/ without gating it, which spends no look at the holdout
    #[arg(long, conflicts_with_all = ["sequential", "full"])]
    no_gate: bool,
    #[command(flatten)]
    stopping: StoppingArgs,
    #[command(flatten)]
    pub(crate) learn: LearnArgs,
}

#[derive(Args)]
pub(crate) struct ReflectArgs {
    /// The prompt to explain [default: SOUL.md]
    #[arg(long, value_name = "FILE")]
    variant: Option<PathBuf>,
    #[command(flatten)]
    learn: LearnArgs,
}

#[derive(Args)]
pub(crate) struct LearnArgs {
    /// The model that writes edits, and whose passing runs may become examples [default: --model]
    #[arg(long, value_name = "NAME")]
    reflect_model: Option<String>,
    /// Learn from this task only; may be repeated. The gate still judges by every task
    #[arg(long, value_delimiter = ',')]
    pub(crate) task: Vec<String>,
    #[command(flatten)]
    pub(crate) run: RunArgs,
}

pub(crate) async fn optimize(context: &Context, args: OptimizeArgs) -> Result<Exit, Error> {
    optimize_and_add(context, args, json!({})).await
}

/// The keys of `more` are added to the JSON that is printed.
pub(crate) async fn optimize_and_add(
    context: &Context,
    args: OptimizeArgs,
    more: serde_json::Value,
) -> Result<Exit, Error> {
    let stopping = args.stopping.chosen();
    let usual = SearchSettings::default().budget;
    // Whoever asks for the test that may stop early wants few calls, and a search spends more of them than its gate.
    let budget = args.budget.unwrap_or(if matches!(stopping, Stopping::WhenClear) { usual / 3 } else { usual });
    let request = SearchRequest {
        settings: SearchSettings {
            budget,
            seed: args.seed,
            time_limit: args.max_seconds.map(Duration::from_secs),
            merge: args.merge,
            ..SearchSettings::default()
        },
        selection: of_tasks(&args.learn.task),
        reflect_model: args.learn.reflect_model.as_deref(),
        run: &args.learn.run,
        no_gate: args.no_gate,
        stopping,
    };
    let ledger = Ledger::open_to_record(&context.home)?;
    let searched = search::run(context, &ledger, request).await?;
    let (record, proposal) = (&searched.search, searched.proposal.as_ref());
    let evidence = searched.gate.as_ref().map(|(evidence, _)| evidence);

    let mut page = report::search(record);
    if let Some(proposal) = proposal {
        page.append(report::proposal(proposal)).text(report::how_to_adopt(proposal));
    } else if let Some(evidence) = evidence {
        note(&format!("No proposal is stored, because the finalist regressed: {}.", evidence.reason));
        page.append(report::evidence(evidence)).text("The finalist regressed, so no proposal is stored.");
    } else if let Some(path) = &searched.variant {
        page.text(format!(
            "The finalist is saved as {}, and is unproven until `munshi propose` gates it.",
            path.display()
        ));
    }
    if searched.is_interrupted {
        page.text("Run the same command again to go on. Replies that are cached will not be asked for twice.");
    }
    let mut full = Page::default();
    let attempts: Vec<String> = record.attempts.iter().map(ToString::to_string).collect();
    full.heading("Attempts").verbatim(attempts.join("\n")).append(page.clone());

    let mut result = json!({
        "model_calls": searched.model_calls, "gate_calls": evidence.map_or(0, |evidence| evidence.model_calls),
        "proposal": proposal.map(|proposal| in_brief(&context.home, proposal)), "gate": evidence, "variant": searched.variant,
        "worth": record.worth, "budget": budget, "seed": args.seed, "seconds": searched.seconds,
        "prompt_hash": searched.seed_hash, "model": searched.model, "reflect_model": searched.reflector, "search": record,
    });
    more.as_object().into_iter().flatten().for_each(|(key, value)| result[key] = value.clone());
    if let Some((evidence, looks)) = &searched.gate {
        warn_of(context, evidence);
        result["warnings"] = json!(report::warnings(evidence));
        result["holdout_looks"] = json!(looks);
    }
    let summary = json!({"prompt_hash": searched.seed_hash, "model": searched.model, "spent": record.spent, "proposal": result["proposal"]});
    searched.record.conclude(("optimize", &summary), result, [&full, &page])?;
    let ungated = if searched.is_interrupted { Exit::Interrupted } else { Exit::Done };
    Ok(proposal.map_or(ungated, |proposal| proposal.evidence.verdict.into()))
}

pub(crate) async fn reflect(context: &Context, args: ReflectArgs) -> Result<Exit, Error> {
    let (variant, suite) = (context.variant(args.variant.as_deref())?, context.load_suite(&args.learn.run)?);
    let cases = Selection { splits: vec![Split::Train], ..of_tasks(&args.learn.task) }.apply(&suite.cases)?;
    let eval = context.evaluator(&args.learn.run, &suite).await?;
    eval.check(&cases)?;
    let reflector = search::reflector(context, args.learn.reflect_model.as_deref(), &args.learn.run, &eval).await?;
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
