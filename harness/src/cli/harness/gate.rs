//! `gate`: a variant against SOUL.md, or today's prompt and model against an earlier one.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueEnum};
use serde_json::json;

use super::ci_files::CiArgs;
use crate::app::context::Context;
use crate::app::flags::{RunArgs, StoppingArgs};
use crate::app::gate::{self, Against, GateRequest, Gated};
use crate::app::ledger::Ledger;
use crate::cli::exit::Exit;
use crate::engine::error::Error;
use crate::report::terminal::{note, warn};
use crate::report::{self, junit};

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true).multiple(true)))]
pub(crate) struct GateArgs {
    /// The prompt to test against SOUL.md; with a baseline, the prompt to use in its place
    #[arg(long, value_name = "FILE", group = "what")]
    variant: Option<PathBuf>,
    /// Test today's prompt and model against this earlier run
    #[arg(long, value_name = "REPORT", group = "what", conflicts_with = "baseline_model")]
    baseline: Option<PathBuf>,
    /// Test --model against this model
    #[arg(long, value_name = "NAME", group = "what")]
    baseline_model: Option<String>,
    /// The server of --baseline-model [default: --url]
    #[arg(long, value_name = "URL", value_delimiter = ',', requires = "baseline_model")]
    baseline_url: Vec<String>,
    /// Save today's run as a baseline if the gate passes; alone, save it with no comparison
    #[arg(long, value_name = "REPORT", group = "what")]
    write_baseline: Option<PathBuf>,
    /// Take today's run from this report of `eval` or `merge`, and call no model
    #[arg(long, value_name = "REPORT", conflicts_with = "baseline_model")]
    report: Option<PathBuf>,
    /// Against a baseline, a fall of more points than this regresses even if it could be luck
    #[arg(long, value_name = "POINTS", default_value_t = 5.0, value_parser = points)]
    max_drop: f64,
    /// Exit 1 unless the gain is proven
    #[arg(long)]
    require: Option<Requirement>,
    #[command(flatten)]
    stopping: StoppingArgs,
    #[command(flatten)]
    ci: CiArgs,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Requirement {
    Better,
}

fn points(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|points| (0.0..=100.0).contains(points)).ok_or("give points from 0 to 100, such as 5")
}

impl GateArgs {
    fn check(&self, context: &Context) -> Result<(), Error> {
        let whole = |path: &Option<PathBuf>| context.locate(path.as_ref()?).canonicalize().ok();
        let is_not_json = |path: PathBuf| path.extension().is_none_or(|extension| extension != "json");
        let has_no_model = context.chosen_target(&self.run)?.is_another_program() && context.chosen_model().is_none();
        let StoppingArgs { sequential, full } = self.stopping;
        let problem = if self.report.is_some() && self.baseline.is_none() && self.write_baseline.is_none() {
            "--report goes with --baseline or --write-baseline"
        } else if whole(&self.report).is_some() && whole(&self.report) == whole(&self.baseline) {
            "--report and --baseline are one file, so nothing could fail"
        } else if whole(&self.write_baseline).is_some_and(is_not_json) {
            "--write-baseline would replace a file that is not JSON; name another"
        } else if self.baseline_model.is_some() && has_no_model {
            "--baseline-model needs a --model to compare with"
        } else if (sequential || full) && !matches!(self.against(context), Against::PromptInForce) {
            "--sequential and --full are for a --variant against SOUL.md; a gate on a baseline or a model always runs every case"
        } else if sequential && self.write_baseline.is_some() {
            "--write-baseline needs every case to be run, so it cannot go with --sequential"
        } else {
            return Ok(());
        };
        Err(Error::Usage(problem.into()))
    }

    fn against(&self, context: &Context) -> Against<'_> {
        match (&self.baseline, &self.baseline_model) {
            (Some(path), _) => Against::Baseline(context.locate(path)),
            (_, Some(name)) => Against::Model { name, urls: &self.baseline_url },
            _ if self.variant.is_none() || self.report.is_some() => Against::Nothing,
            _ => Against::PromptInForce,
        }
    }
}

pub(crate) async fn gate(context: &Context, args: GateArgs) -> Result<Exit, Error> {
    args.check(context)?;
    let request = GateRequest {
        against: args.against(context),
        variant: args.variant.as_deref(),
        report: args.report.as_deref(),
        write_baseline: args.write_baseline.as_ref().map(|path| baseline_path(context, path)),
        max_drop: args.max_drop,
        requires_a_gain: matches!(args.require, Some(Requirement::Better)),
        stopping: args.stopping.chosen(),
        run: &args.run,
    };
    args.ci.clear(request.write_baseline.as_deref())?;
    let ledger = Ledger::open_to_record(&context.home)?;
    let Gated { evidence, today, passed, looks, uncompared, record } = gate::run(context, &ledger, &request).await?;

    let only_recorded = passed && matches!(request.against, Against::Nothing);
    let mut page = if only_recorded { report::run(&today) } else { report::evidence(&evidence) };
    page.append(report::uncompared(&uncompared));
    if !only_recorded {
        gate::warn_of(context, &evidence);
    }
    let headline = format!("{} ({})", if passed { "passed" } else { "not passed" }, evidence.verdict);
    args.ci.write(|| junit::of_gate(&evidence, passed, &today), &headline, &page)?;

    let mut result = gate::as_json(&evidence, looks);
    result["uncompared"] = json!(uncompared);
    let written = request.write_baseline.filter(|_| passed);
    result["baseline_written"] = json!(written);
    record
        .conclude(("gate", &gate::summary(&evidence)), result, [&page, &page])
        .inspect_err(|_| args.ci.take_back())?;
    if let Some(path) = written {
        note(&format!("The baseline {} now holds this run. Commit it.", path.display()));
        if today.score.correct == 0 {
            warn("no case passes in it, so no later run could regress");
        }
    }
    Ok(match Exit::from(evidence.verdict) {
        Exit::Done if !passed => Exit::CheckFailed,
        exit => exit,
    })
}

/// Where `--baseline` would find the file: from the current folder, or else inside the home.
fn baseline_path(context: &Context, path: &Path) -> PathBuf {
    if path.exists() { path.into() } else { context.home.join(path) }
}
