//! `eval`, `merge` and `compare`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};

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
use crate::engine::eval::{self, Evaluator, Run, Score, Shard};
use crate::engine::gate::Contest;
use crate::engine::stored::read_report;
use crate::engine::target::Target;
use crate::engine::template::{is_among, placeholders};
use crate::engine::text::listed;
use crate::engine::variant::Variant;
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
    /// Also show the score for each value of this extra column; may be repeated
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    group_by: Vec<String>,
    #[command(flatten)]
    ci: CiArgs,
}

#[derive(Args)]
pub(crate) struct CompareArgs {
    /// The prompts; the others are tested against the first [default: SOUL.md and variants/]
    #[arg(value_name = "FILE")]
    variants: Vec<PathBuf>,
    /// Score every prompt with each of these models, in place of --model
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    models: Vec<String>,
    #[command(flatten)]
    select: SelectArgs,
    #[command(flatten)]
    run: RunArgs,
}

/// A run's JSON, with the scores that `--group-by` asked for.
#[derive(Serialize)]
struct Grouped<'a> {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    groups: BTreeMap<&'a String, Value>,
    #[serde(flatten)]
    run: &'a Run,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("give a number from 0 to 1, such as 0.8")
}

pub(crate) async fn eval(context: &Context, mut args: EvalArgs) -> Result<Exit, Error> {
    args.result.ci.clear(None)?;
    let (variant, mut suite) = (context.variant(args.variant.as_deref())?, context.load_suite(&args.run)?);
    // The evaluator learns what it needs from the whole suite, which is then dropped to save memory.
    let (total, is_tag) = (suite.cases.len(), |tag: &&String| {
        suite.cases.iter().flat_map(|case| case.vars.keys()).any(|name| name.eq_ignore_ascii_case(tag))
    });
    if let Some(tag) = args.result.group_by.iter().find(|tag| !is_tag(tag)) {
        return Err(Error::Usage(format!("no case has the column {tag:?}; check --group-by")));
    }
    let mut eval = context.evaluator(&args.run, &suite).await?;
    let mut cases = args.select.keep(context, std::mem::take(&mut suite.cases))?;
    let unselected = total - cases.len();
    if let Some(shard) = &mut args.shard {
        cases = shard.take(cases)?;
    }
    let ledger = Ledger::open_to_record(&context.home)?;
    tell_of_variables(&eval, &variant, &cases);
    if args.shard.is_some() {
        eval = eval.distrusting_cache();
    }
    let current = if args.variant.is_some() && has_holdout(&cases) { context.home.soul()? } else { variant.clone() };
    let mut run = Run { shard: args.shard, unselected, ..eval.run(&variant, &cases).await? };
    ledger.look_up_check(&mut run.judge)?;
    // What took an hour to find out is worth reading even if it cannot be kept.
    let record = Record::begin(context, &ledger).inspect_err(|_| note(&report::run(&run).plain()))?;
    tell_of_looks(ledger.count_look(&cases)?);
    ledger.note_score(&cases, [&current, &variant], &run)?;
    drop(cases);
    conclude(record, "eval", &run, &args.result)
}

/// Points out braces that are sent as text, and long columns that are not sent at all. Either may be meant.
fn tell_of_variables(eval: &Evaluator, variant: &Variant, cases: &[Case]) {
    if !matches!(eval.description.target, Target::Prompt { .. }) {
        return;
    }
    let names = placeholders(&variant.soul.text());
    if !names.is_empty() && !eval.is_template(variant) {
        let names = listed(names.iter().map(|name| format!("{{{{{name}}}}}")));
        note(&format!("No case has a variable for {names}, so {} is sent with those braces as text.", variant.name));
    }
    let is_more_than_a_tag =
        |value: &Value| value.is_array() || value.as_str().is_some_and(|text| text.split(' ').count() > 3);
    let columns =
        cases.iter().flat_map(|case| &case.vars).filter(|(name, value)| *name != "tags" && is_more_than_a_tag(value));
    let mut unsent: BTreeSet<&String> = columns.map(|(name, _)| name).collect();
    unsent.retain(|name| !is_among(name, &names));
    if !unsent.is_empty() {
        note(&format!(
            "The model is not sent these columns, since the prompt has no {{{{variable}}}} for them: {}.",
            listed(unsent)
        ));
    }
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

fn conclude(mut record: Record<'_>, command: &str, run: &Run, args: &ResultArgs) -> Result<Exit, Error> {
    let (mut scores, mut shown) = (report::run(run), report::failures(run, FAILURES_SHOWN));
    args.group_by.iter().for_each(|tag| _ = scores.append(report::by_tag(run, tag)));
    let mut full = scores.clone();
    args.ci.write(|| report::junit::of_run(run), command, full.clone().append(shown.clone()))?;
    full.append(report::failures(run, FAILURES_IN_MARKDOWN));
    shown.append(scores);
    let summary = json!({"prompt_hash": run.prompt_hash, "model": run.model, "score": run.score});
    record.traces.keep_repeats(std::slice::from_ref(run));
    let group = |(value, score)| json!({"value": value, "score": score});
    let groups = args.group_by.iter().map(|tag| (tag, run.by_tag(tag).into_iter().map(group).collect())).collect();
    record
        .conclude((command, &summary), Grouped { groups, run }, [&full, &shown])
        .inspect_err(|_| args.ci.take_back())?;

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
    let (cases, mut evals) = (args.select.keep(context, suite.cases.clone())?, Vec::new());
    for name in &args.models {
        evals.push(context.evaluator_for(context.model_at(&[], name.trim()).await?, &args.run, &suite).await?);
    }
    if evals.is_empty() {
        evals.push(context.evaluator(&args.run, &suite).await?);
    }
    let ledger = Ledger::open_to_record(&context.home)?;
    let mut comparison = compare::compare(&evals, &variants, &cases).await?;
    comparison.runs.iter_mut().try_for_each(|run| ledger.look_up_check(&mut run.judge))?;
    let mut record = Record::begin(context, &ledger).inspect_err(|_| note(&report::comparison(&comparison).plain()))?;
    record.traces.keep_repeats(&comparison.runs);
    if has_holdout(&cases) {
        // Each variant is another chance to get lucky on the holdout.
        let mut looks = if comparison.runs.len() == 1 { ledger.count_look(&cases)? } else { None };
        for (variant, run) in variants.iter().cycle().zip(&comparison.runs).skip(1) {
            ledger.note_comparison(&Contest::adopting(&cases, [&variants[0], variant], [&comparison.runs[0], run]))?;
            looks = ledger.count_look(&cases)?;
        }
        tell_of_looks(looks);
    }

    let mut full = report::comparison(&comparison);
    for run in &comparison.runs {
        full.append(report::run(run)).append(report::failures(run, FAILURES_IN_MARKDOWN));
    }
    let (model, calls) = (&comparison.runs[0].model, comparison.runs.iter().map(|run| run.model_calls).sum::<u64>());
    let result =
        json!({"reference": comparison.reference, "ranking": comparison.ranking, "model": model, "model_calls": calls});
    let mut with_runs = result.clone();
    with_runs["runs"] = json!(comparison.runs);
    record.conclude(("compare", &result), &with_runs, [&full, &report::comparison(&comparison)])?;
    Ok(if comparison.runs.iter().any(|run| run.score.errors > 0) { Exit::Inconclusive } else { Exit::Done })
}
