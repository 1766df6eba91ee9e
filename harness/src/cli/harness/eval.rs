//! `eval`, `merge` and `compare`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::ci_files::CiArgs;
use super::selection::SelectArgs;
use crate::adapters::agent::CONVENTIONS;
use crate::app::context::Context;
use crate::app::flags::RunArgs;
use crate::app::ledger::Ledger;
use crate::app::looks::tell_of_looks;
use crate::app::run_reports::Record;
use crate::cli::exit::Exit;
use crate::engine::case::{Case, Split};
use crate::engine::compare::{self};
use crate::engine::error::Error;
use crate::engine::eval::{self, Run, Score, Shard};
use crate::engine::gate::Contest;
use crate::engine::stored::read_report;
use crate::report;
use crate::report::terminal::note;

const FAILURES_SHOWN: usize = 30;
/// Nobody reads more, and the JSON report has them all.
const FAILURES_IN_MARKDOWN: usize = 1000;

#[derive(Args)]
pub(crate) struct EvalArgs {
    /// The prompt to score [default: SOUL.md]
    #[arg(long, value_name = "FILE")]
    variant: Option<PathBuf>,
    /// Run only the Ith of N even parts of the selection; `merge` joins their reports
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    result: ResultArgs,
    #[command(flatten)]
    select: SelectArgs,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(Args)]
pub(crate) struct MergeArgs {
    /// The JSON report of every shard
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    result: ResultArgs,
}

#[derive(Args)]
struct ResultArgs {
    /// Exit 1 when the share of correct cases is below this, from 0 to 1
    #[arg(long, value_name = "X", value_parser = share)]
    min_accuracy: Option<f64>,
    #[command(flatten)]
    ci: CiArgs,
}

#[derive(Args)]
pub(crate) struct CompareArgs {
    /// The prompts; the others are tested against the first [default: SOUL.md and variants/]
    #[arg(value_name = "FILE")]
    variants: Vec<PathBuf>,
    #[command(flatten)]
    select: SelectArgs,
    #[command(flatten)]
    run: RunArgs,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("give a number from 0 to 1, such as 0.8")
}

pub(crate) async fn eval(context: &Context, mut args: EvalArgs) -> Result<Exit, Error> {
    args.result.ci.clear(None)?;
    let (variant, mut suite) = (context.variant(args.variant.as_deref())?, context.load_suite(&args.run)?);
    let total = suite.cases.len();
    let mut cases = args.select.selection().keep(std::mem::take(&mut suite.cases))?;
    let unselected = total - cases.len();
    if let Some(shard) = &mut args.shard {
        cases = shard.take(cases)?;
    }
    let (mut eval, ledger) = (context.evaluator(&args.run, &suite).await?, Ledger::open_to_record(&context.home)?);
    if args.shard.is_some() {
        eval = eval.distrusting_cache();
    }
    let current = if args.variant.is_some() && has_holdout(&cases) { context.home.soul()? } else { variant.clone() };
    let run = Run { shard: args.shard, unselected, ..eval.run(&variant, &cases).await? };
    // What took an hour to find out is worth reading even if it cannot be kept.
    let record = Record::begin(context, &ledger).inspect_err(|_| note(&report::run(&run).plain()))?;
    tell_of_looks(ledger.count_look(&cases)?);
    ledger.note_score(&cases, [&current, &variant], &run)?;
    drop(cases);
    conclude(record, "eval", &run, &args.result)
}

fn has_holdout(cases: &[Case]) -> bool {
    cases.iter().any(|case| case.split == Split::Holdout)
}

pub(crate) fn merge(context: &Context, args: &MergeArgs) -> Result<Exit, Error> {
    args.result.ci.clear(None)?;
    let read = |path: &PathBuf| Ok((path.display().to_string(), read_report(&context.locate(path))?));
    let run = eval::merge(args.reports.iter().map(read).collect::<Result<_, Error>>()?)?.measured(&CONVENTIONS);
    conclude(Record::begin(context, &Ledger::open(&context.home)?)?, "merge", &run, &args.result)
}

fn conclude(record: Record<'_>, command: &str, run: &Run, args: &ResultArgs) -> Result<Exit, Error> {
    let (mut full, mut shown) = (report::run(run), report::failures(run, FAILURES_SHOWN));
    args.ci.write(|| report::junit::of_run(run), command, full.clone().append(shown.clone()))?;
    full.append(report::failures(run, FAILURES_IN_MARKDOWN));
    shown.append(report::run(run));
    let summary = json!({"prompt_hash": run.prompt_hash, "model": run.model, "score": run.score});
    record.conclude((command, &summary), run, [&full, &shown]).inspect_err(|_| args.ci.take_back())?;

    let Score { total, correct, errors, .. } = run.score;
    // Errors do not leave it open when even their all passing would fall short.
    if let Some(least) = args.min_accuracy.filter(|least| ((correct + errors) as f64 / total as f64) < *least) {
        note(&format!("The accuracy {:.3} is below --min-accuracy {least}.", run.score.accuracy));
        return Ok(Exit::CheckFailed);
    }
    Ok(if errors > 0 { Exit::Inconclusive } else { Exit::Done })
}

pub(crate) async fn compare(context: &Context, args: CompareArgs) -> Result<Exit, Error> {
    let variants = match args.variants.as_slice() {
        [] => [vec![context.variant(None)?], context.stored_variants()?].concat(),
        paths => paths.iter().map(|path| context.variant(Some(path))).collect::<Result<_, _>>()?,
    };
    let suite = context.load_suite(&args.run)?;
    let cases = args.select.selection().apply(&suite.cases)?;
    let (eval, ledger) = (context.evaluator(&args.run, &suite).await?, Ledger::open_to_record(&context.home)?);
    let comparison = compare::compare(&eval, &variants, &cases).await?;
    let record = Record::begin(context, &ledger).inspect_err(|_| note(&report::comparison(&comparison).plain()))?;
    if has_holdout(&cases) {
        // Each variant is another chance to get lucky on the holdout.
        let mut looks = if variants.len() == 1 { ledger.count_look(&cases)? } else { None };
        for (variant, run) in variants.iter().zip(&comparison.runs).skip(1) {
            ledger.note_comparison(&Contest::adopting(&cases, [&variants[0], variant], [&comparison.runs[0], run]))?;
            looks = ledger.count_look(&cases)?;
        }
        tell_of_looks(looks);
    }

    let mut full = report::comparison(&comparison);
    for run in &comparison.runs {
        full.append(report::run(run)).append(report::failures(run, FAILURES_IN_MARKDOWN));
    }
    let model = eval.model.as_ref().map(|model| model.identity());
    let result = json!({"reference": comparison.reference, "ranking": comparison.ranking, "model": model, "model_calls": eval.calls().0});
    let mut with_runs = result.clone();
    with_runs["runs"] = json!(comparison.runs);
    record.conclude(("compare", &result), &with_runs, [&full, &report::comparison(&comparison)])?;
    Ok(if comparison.runs.iter().any(|run| run.score.errors > 0) { Exit::Inconclusive } else { Exit::Done })
}
