//! `gate`: a variant against SOUL.md, or today's prompt and model against an earlier one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueEnum};
use munshi_agent::internal::tag;
use serde_json::{Value, json};

use super::args::RunArgs;
use super::bench::{Bench, tell_of_looks};
use super::ci::CiArgs;
use super::output::{note, warn};
use super::{Context, Exit};
use crate::gate::{self, Baseline, Evidence, Rule, Uncompared, Verdict};
use crate::ledger::Ledger;
use crate::report::{self, clipped, junit};
use crate::{Case, Error, Eval, Outcome, Run, Target, Variant, run_eval};

#[derive(Args)]
#[command(group(ArgGroup::new("what").required(true).multiple(true)))]
pub(super) struct GateArgs {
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

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Inconclusive => Self::Inconclusive,
            Verdict::Regressed => Self::CheckFailed,
            Verdict::Unproven | Verdict::Better => Self::Done,
        }
    }
}

impl GateArgs {
    fn check(&self, context: &Context) -> Result<(), Error> {
        let whole = |path: &Option<PathBuf>| context.locate(path.as_ref()?).canonicalize().ok();
        let is_foreign = |path: PathBuf| path.extension().is_none_or(|extension| extension != "json");
        let problem = match () {
            () if self.report.is_some() && self.baseline.is_none() && self.write_baseline.is_none() => {
                "--report goes with --baseline or --write-baseline"
            }
            () if whole(&self.report).is_some() && whole(&self.report) == whole(&self.baseline) => {
                "--report and --baseline are one file, so nothing could fail"
            }
            () if whole(&self.write_baseline).is_some_and(is_foreign) => {
                "--write-baseline would replace a file that is not JSON; name another"
            }
            () if self.baseline_model.is_some()
                && matches!(self.run.target, Target::Command(_))
                && context.chosen_model().is_none() =>
            {
                "--baseline-model needs a --model to compare with"
            }
            () => return Ok(()),
        };
        Err(Error::Usage(problem.into()))
    }

    fn has_earlier_run(&self) -> bool {
        self.baseline.is_some() || self.baseline_model.is_some()
    }

    fn only_records(&self) -> bool {
        !self.has_earlier_run() && (self.variant.is_none() || self.report.is_some())
    }
}

struct Gate<'a> {
    context: &'a Context,
    args: &'a GateArgs,
    bench: Bench,
    variant: Variant,
    /// Today's run, when `--report` gives it.
    report: Option<Baseline>,
    ledger: Ledger,
    looks: Option<u32>,
    uncompared: Uncompared,
}

pub(super) async fn gate(context: &Context, args: GateArgs) -> Result<Exit, Error> {
    args.check(context)?;
    let baseline = args.write_baseline.as_ref().map(|path| baseline_path(context, path));
    args.ci.clear(baseline.as_deref())?;
    let (variant, bench) = (context.variant(args.variant.as_deref())?, context.bench(&args.run)?);
    let (ledger, uncompared) = (Ledger::open(&context.home)?, Uncompared::default());
    let report = args.report.as_ref().map(|path| Baseline::read_whole(&context.locate(path))).transpose()?;
    let mut gate = Gate { context, args: &args, bench, variant, report, ledger, looks: None, uncompared };
    let (evidence, today) = match (&args.baseline, &args.baseline_model) {
        (Some(path), _) => gate.against_baseline(&context.locate(path)).await?,
        (_, Some(name)) => gate.against_model(name).await?,
        _ if args.only_records() => gate.against_nothing().await?,
        _ => gate.against_soul().await?,
    };
    let exit = match (evidence.verdict, args.require) {
        (Verdict::Unproven, Some(Requirement::Better)) => Exit::CheckFailed,
        (verdict, _) => verdict.into(),
    };
    gate.conclude(&evidence, &today, exit == Exit::Done)?;
    Ok(exit)
}

impl Gate<'_> {
    async fn against_soul(&mut self) -> Result<(Evidence, Run), Error> {
        let eval = self.context.eval(&self.args.run, &self.bench).await?;
        self.looks = self.context.count_look(&self.ledger, &eval, &self.bench.cases)?;
        gate::gate(&eval, &self.context.variant(None)?, &self.variant, &self.bench.cases).await
    }

    async fn against_nothing(&mut self) -> Result<(Evidence, Run), Error> {
        let today = self.today().await?;
        let mut evidence = self.weigh(&self.bench.cases, &Run { model_calls: 0, ..today.clone() }, &today)?;
        if evidence.verdict == Verdict::Unproven {
            evidence.reason = "this run was compared with nothing".into();
        }
        Ok((evidence, today))
    }

    async fn against_model(&mut self, name: &str) -> Result<(Evidence, Run), Error> {
        let old = self.context.model_at(&self.args.baseline_url, name).await?;
        let old = self.context.eval_of(old, &self.args.run, &self.bench).await?.distrusting_cache();
        old.check(&self.bench.cases)?;
        let today = self.today().await?;
        let digest = old.model.as_ref().map(|model| model.identity()).filter(|model| model.is_exact());
        // A model against itself differs by noise alone, which must never read as a gain or a loss.
        let before = match digest.zip(today.model.as_ref()).is_some_and(|(old, new)| old.digest == new.digest) {
            true => {
                // After a pull the old weights are gone, and passing would vouch for new ones that nothing tested.
                if let Some(moved) = old.model.as_ref().map(|model| self.context.moved(model)).transpose()?.flatten() {
                    return Err(Error::Usage(format!("--baseline-model has the same weights as --model. {moved}")));
                }
                warn("both sides have the same digest, so there is nothing to compare");
                Run { model_calls: 0, ..today.clone() }
            }
            false => run_eval(&old, &self.variant, &self.bench.cases).await?,
        };
        Ok((self.weigh(&self.bench.cases, &before, &today)?, today))
    }

    async fn against_baseline(&mut self, path: &Path) -> Result<(Evidence, Run), Error> {
        let name = path.display();
        if !path.exists() {
            return Err(Error::Usage(format!(
                "there is no {name}; make it with `munshi gate --write-baseline {name}`"
            )));
        }
        let baseline = Baseline::read_whole(path)?;
        match &self.report {
            Some(report) => baseline.check_kind(&report.target, &report.scorer),
            None => baseline.check_kind(&self.bench.target, &self.args.run.scorer.to_string()),
        }?;
        let (before, uncompared) = baseline.on(&self.bench.cases);
        if before.rows.is_empty() {
            let advice = "start afresh with --write-baseline alone";
            return Err(Error::Usage(format!("{name} has none of these cases as they now stand; {advice}")));
        }
        // Otherwise deleting or rewording the cases that broke would be a way through the gate.
        let gone = [&uncompared.changed[..], &uncompared.removed].concat();
        if !gone.is_empty() && self.args.write_baseline.is_none() {
            return Err(Error::Usage(format!(
                "cases have changed or gone since {name} was written ({}); add `--write-baseline {name}` to compare the rest and renew it",
                clipped(&gone.join(", "), 200)
            )));
        }
        let today = self.today().await?;
        if before.tables != today.tables {
            let listed =
                |run: &Run| Some(run.tables.join(", ")).filter(|list| !list.is_empty()).unwrap_or("no tariff".into());
            warn(&format!(
                "{name} was run with {}, and this run with {}; codes may differ for that alone",
                listed(&before),
                listed(&today)
            ));
        }
        let compared: HashSet<&String> = before.rows.iter().map(|row| &row.id).collect();
        let cases: Vec<Case> = self.bench.cases.iter().filter(|case| compared.contains(&case.id)).cloned().collect();
        let rows = today.rows.iter().filter(|row| compared.contains(&row.id)).cloned().collect();
        let mut evidence = self.weigh(&cases, &before, &today.clone().with_rows(rows))?;
        evidence.heed_errors(&today);
        let failing = today.rows.iter().filter(|row| row.outcome == Outcome::Fail && !compared.contains(&row.id));
        self.uncompared = Uncompared { failing: failing.map(|row| row.id.clone()).collect(), ..uncompared };
        Ok((evidence, today))
    }

    async fn today(&mut self) -> Result<Run, Error> {
        let Some(report) = self.report.take() else {
            let eval: Eval = self.context.eval(&self.args.run, &self.bench).await?.distrusting_cache();
            eval.check(&self.bench.cases)?;
            self.looks = self.ledger.count_look(&self.bench.cases)?;
            return run_eval(&eval, &self.variant, &self.bench.cases).await;
        };
        let (run, Uncompared { added, changed, .. }) = report.on(&self.bench.cases);
        let model = run.model.as_ref().map_or("none", |model| &model.name);
        let problem = match (added.len() + changed.len(), self.context.chosen_model()) {
            (lacking @ 1.., _) => format!("lacks {lacking} of today's cases"),
            _ if run.prompt_hash != self.variant.soul.hash() => {
                format!("is of another prompt than {}", self.variant.name)
            }
            (_, Some(chosen)) if tag(chosen) != tag(model) => format!("is of the model {model}, not {chosen}"),
            _ => return Ok(run),
        };
        Err(Error::Usage(format!("{} {problem}; run `munshi eval --split all`, and merge any shards", run.variant)))
    }

    fn weigh(&self, cases: &[Case], before: &Run, after: &Run) -> Result<Evidence, Error> {
        // What SOUL.md itself says is a person's doing, locked or not.
        let in_force = self.context.home.soul_path().exists().then(|| self.context.home.soul()).transpose()?;
        let changed_lock = in_force.and_then(|current| gate::changed_lock(&current.soul, &self.variant.soul));
        Ok(gate::weigh(cases, before, after, Rule::Upgrading { max_drop: self.args.max_drop }, changed_lock))
    }

    fn conclude(&self, evidence: &Evidence, today: &Run, passed: bool) -> Result<(), Error> {
        let (args, mut written) = (self.args, None);
        match &args.write_baseline {
            Some(path) if passed => written = Some(self.save(today, path)?),
            Some(_) => warn("the gate did not pass, so no baseline is written; --write-baseline alone accepts a fall"),
            None => {}
        }
        // Only a comparison with an earlier run says anything of the model.
        if let Some(model) = today.model.as_ref().filter(|_| passed && args.has_earlier_run()) {
            gate::note_passed(&self.ledger, model)?;
        }
        // CI looks every day, but a worn holdout can mislead only about a gain.
        if args.has_earlier_run() && evidence.verdict == Verdict::Better {
            tell_of_looks(self.looks);
        }
        let mut page = if args.only_records() && passed { report::run(today) } else { report::evidence(evidence) };
        page.append(report::uncompared(&self.uncompared));
        let headline = format!("{} ({})", if passed { "passed" } else { "not passed" }, evidence.verdict);
        args.ci.write(|| junit::of_gate(evidence, passed, today), &headline, &page)?;

        let mut result = result(evidence, self.looks);
        (result["uncompared"], result["baseline_written"]) = (json!(self.uncompared), json!(written));
        self.context.conclude(&self.ledger, ("gate", &in_short(evidence)), result, [&page, &page])
    }

    fn save(&self, today: &Run, path: &Path) -> Result<PathBuf, Error> {
        let path = baseline_path(self.context, path);
        Baseline::write(today, &path)?;
        note(&format!("The baseline {} now holds this run. Commit it.", path.display()));
        if today.score.correct == 0 {
            warn("no case passes in it, so no later run could regress");
        }
        Ok(path)
    }
}

/// Where `--baseline` would find it: as the shell means the path, or else inside the home.
fn baseline_path(context: &Context, path: &Path) -> PathBuf {
    if path.exists() { path.into() } else { context.home.join(path) }
}

pub(super) fn result(evidence: &Evidence, looks: Option<u32>) -> Value {
    let mut result = json!(evidence);
    result["holdout_looks"] = json!(looks);
    result
}

/// What the ledger keeps of a gate.
pub(super) fn in_short(evidence: &Evidence) -> Value {
    json!({"verdict": evidence.verdict, "before": evidence.before, "after": evidence.after, "model": evidence.model})
}
