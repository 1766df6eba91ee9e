//! Runs a gate in a home: a variant against SOUL.md, or today's prompt and model against an earlier run.

use std::path::{Path, PathBuf};

use munshi_agent::internal::tag;
use serde_json::{Value, json};

use super::context::Context;
use super::digests::note_passed;
use super::flags::RunArgs;
use super::ledger::Ledger;
use super::run_setup::{Suite, tell_of_looks};
use crate::engine::case::Case;
use crate::engine::error::Error;
use crate::engine::eval::Run;
use crate::engine::gate::{self, Baseline, Evidence, Rule, Uncompared, Verdict};
use crate::engine::text::clipped;
use crate::engine::variant::Variant;
use crate::report::terminal::{note, warn};

pub(crate) struct GateRequest<'a> {
    pub(crate) against: Against<'a>,
    /// The prompt to test. `None` is SOUL.md.
    pub(crate) variant: Option<&'a Path>,
    /// A report to take today's run from, in place of running it.
    pub(crate) report: Option<&'a Path>,
    /// Where to save today's run if the gate passes.
    pub(crate) write_baseline: Option<PathBuf>,
    pub(crate) max_drop: f64,
    /// Whether only `better` passes.
    pub(crate) requires_a_gain: bool,
    pub(crate) run: &'a RunArgs,
}

/// What today's run is compared with.
pub(crate) enum Against<'a> {
    PromptInForce,
    Baseline(PathBuf),
    Model {
        name: &'a str,
        urls: &'a [String],
    },
    /// The run is only to be saved as a baseline.
    Nothing,
}

/// What came of a gate.
pub(crate) struct Gated {
    pub(crate) evidence: Evidence,
    pub(crate) today: Run,
    pub(crate) passed: bool,
    /// How many looks the holdout has now had, if this was one.
    pub(crate) looks: Option<u32>,
    pub(crate) uncompared: Uncompared,
    pub(crate) ledger: Ledger,
}

struct Gate<'a> {
    context: &'a Context,
    request: &'a GateRequest<'a>,
    suite: Suite,
    variant: Variant,
    /// Today's run, when a report gives it.
    report: Option<Baseline>,
    ledger: Ledger,
    looks: Option<u32>,
    uncompared: Uncompared,
}

pub(crate) async fn run(context: &Context, request: &GateRequest<'_>) -> Result<Gated, Error> {
    let (variant, suite) = (context.variant(request.variant)?, context.load_suite(request.run)?);
    let (ledger, uncompared) = (Ledger::open(&context.home)?, Uncompared::default());
    let report = request.report.map(|path| Baseline::read_whole(&context.locate(path))).transpose()?;
    let mut gate = Gate { context, request, suite, variant, report, ledger, looks: None, uncompared };
    let (evidence, today) = match &request.against {
        Against::Baseline(path) => gate.against_baseline(path).await?,
        Against::Model { name, urls } => gate.against_model(name, urls).await?,
        Against::Nothing => gate.against_nothing().await?,
        Against::PromptInForce => gate.against_soul().await?,
    };
    let passed =
        evidence.verdict == Verdict::Better || evidence.verdict == Verdict::Unproven && !request.requires_a_gain;
    match &request.write_baseline {
        Some(path) if passed => save_baseline(&today, path)?,
        Some(_) => warn("the gate did not pass, so no baseline is written; --write-baseline alone accepts a fall"),
        None => {}
    }
    // Only a comparison with an earlier run says anything about the model.
    if matches!(request.against, Against::Baseline(_) | Against::Model { .. }) {
        if let Some(model) = today.model.as_ref().filter(|_| passed) {
            note_passed(&gate.ledger, model)?;
        }
        // CI looks every day, but a worn holdout can mislead only about a gain.
        if evidence.verdict == Verdict::Better {
            tell_of_looks(gate.looks);
        }
    }
    Ok(Gated { evidence, today, passed, looks: gate.looks, uncompared: gate.uncompared, ledger: gate.ledger })
}

impl Gate<'_> {
    async fn against_soul(&mut self) -> Result<(Evidence, Run), Error> {
        let eval = self.context.evaluator(self.request.run, &self.suite).await?;
        self.looks = self.context.count_look(&self.ledger, &eval, &self.suite.cases)?;
        gate::gate(&eval, &self.context.variant(None)?, &self.variant, &self.suite.cases).await
    }

    async fn against_nothing(&mut self) -> Result<(Evidence, Run), Error> {
        let today = self.today().await?;
        let mut evidence = self.weigh(&self.suite.cases, &Run { model_calls: 0, ..today.clone() }, &today)?;
        if evidence.verdict == Verdict::Unproven {
            evidence.reason = "this run was compared with nothing".into();
        }
        Ok((evidence, today))
    }

    async fn against_model(&mut self, name: &str, urls: &[String]) -> Result<(Evidence, Run), Error> {
        let old = self.context.model_at(urls, name).await?;
        let old = self.context.evaluator_for(old, self.request.run, &self.suite).await?.distrusting_cache();
        old.check(&self.suite.cases)?;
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
            false => old.run(&self.variant, &self.suite.cases).await?,
        };
        Ok((self.weigh(&self.suite.cases, &before, &today)?, today))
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
            None => baseline.check_kind(&self.suite.target, &self.request.run.scorer.name()),
        }?;
        let (before, mut uncompared) = baseline.on(&self.suite.cases);
        if before.rows.is_empty() {
            let advice = "start afresh with --write-baseline alone";
            return Err(Error::Usage(format!("{name} has none of these cases as they now stand; {advice}")));
        }
        // Otherwise deleting or rewording the cases that broke would be a way through the gate.
        let gone = [&uncompared.changed[..], &uncompared.removed].concat();
        if !gone.is_empty() && self.request.write_baseline.is_none() {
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
        let (cases, compared) = uncompared.leave_out(&self.suite.cases, &today);
        let mut evidence = self.weigh(&cases, &before, &compared)?;
        evidence.include_errors_of(&today);
        self.uncompared = uncompared;
        Ok((evidence, today))
    }

    async fn today(&mut self) -> Result<Run, Error> {
        let Some(report) = self.report.take() else {
            let eval = self.context.evaluator(self.request.run, &self.suite).await?.distrusting_cache();
            eval.check(&self.suite.cases)?;
            self.looks = self.ledger.count_look(&self.suite.cases)?;
            return eval.run(&self.variant, &self.suite.cases).await;
        };
        let (run, Uncompared { added, changed, .. }) = report.on(&self.suite.cases);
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
        Ok(gate::weigh(cases, before, after, Rule::Upgrading { max_drop: self.request.max_drop }, changed_lock))
    }
}

fn save_baseline(today: &Run, path: &Path) -> Result<(), Error> {
    Baseline::write(today, path)?;
    note(&format!("The baseline {} now holds this run. Commit it.", path.display()));
    if today.score.correct == 0 {
        warn("no case passes in it, so no later run could regress");
    }
    Ok(())
}

/// A gate's JSON report.
pub(crate) fn as_json(evidence: &Evidence, looks: Option<u32>) -> Value {
    let mut result = json!(evidence);
    result["holdout_looks"] = json!(looks);
    result
}

/// What the ledger keeps of a gate.
pub(crate) fn summary(evidence: &Evidence) -> Value {
    json!({"verdict": evidence.verdict, "before": evidence.before, "after": evidence.after, "model": evidence.model})
}
