//! Runs a gate in a home: a variant against SOUL.md, or today's prompt and model against an earlier run.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use munshi_agent::internal::tag;
use serde_json::{Value, json};

use super::context::Context;
use super::digests::note_passed;
use super::flags::RunArgs;
use super::ledger::Ledger;
use super::looks::tell_of_looks;
use super::run_reports::Record;
use super::run_setup::Suite;
use crate::engine::case::Case;
use crate::engine::error::Error;
use crate::engine::eval::Run;
use crate::engine::gate::{Baseline, Challenge, Contest, Evidence, Played, Rule, Stopping, Uncompared, Verdict};
use crate::engine::text::listed;
use crate::engine::variant::Variant;
use crate::report;
use crate::report::terminal::warn;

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
    /// When a gate against the prompt in force may stop. Any other runs every case.
    pub(crate) stopping: Stopping,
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

/// What came of a gate. Nothing of it is stored until `record` is concluded.
pub(crate) struct Gated<'a> {
    pub(crate) evidence: Evidence,
    pub(crate) today: Run,
    pub(crate) passed: bool,
    /// How many looks the holdout has now had, if this was one.
    pub(crate) looks: Option<u32>,
    pub(crate) uncompared: Uncompared,
    pub(crate) record: Record<'a>,
}

struct Gate<'a> {
    context: &'a Context,
    request: &'a GateRequest<'a>,
    suite: Suite,
    variant: Variant,
    /// Today's run, when a report gives it.
    report: Option<Baseline>,
    uncompared: Uncompared,
}

pub(crate) async fn run<'a>(
    context: &'a Context,
    ledger: &'a Ledger,
    request: &GateRequest<'_>,
) -> Result<Gated<'a>, Error> {
    let (variant, suite) = (context.variant(request.variant)?, context.load_suite(request.run)?);
    let has_current = matches!(request.against, Against::PromptInForce) || context.home.soul_path().exists();
    let current = if has_current { context.variant(None)? } else { variant.clone() };
    let report = request.report.map(|path| Baseline::read_whole(&context.locate(path))).transpose()?;
    let mut gate = Gate { context, request, suite, variant, report, uncompared: Uncompared::default() };
    let [before, today] = match &request.against {
        Against::Baseline(path) => gate.against_baseline(path).await?,
        Against::Model { name, urls } => gate.against_model(name, urls).await?,
        Against::Nothing => gate.today().await.map(|today| [Run { model_calls: 0, ..today.clone() }, today])?,
        Against::PromptInForce => {
            let eval = context.evaluator(request.run, &gate.suite).await?;
            // A baseline must hold every case.
            let stopping = if request.write_baseline.is_some() { Stopping::Never } else { request.stopping };
            let (cases, variant) = (&gate.suite.cases, &gate.variant);
            let challenge = Challenge { cases, current: &current, variant, stopping, paid_for: None };
            return conclude_challenge(context, ledger, request, ledger.play(challenge, &eval).await?);
        }
    };

    let Gate { suite, variant, mut uncompared, .. } = gate;
    let (cases, after): (Vec<Case>, Run) = uncompared.leave_out(&suite.cases, &today);
    let mut record = Record::begin(context, ledger)?;
    let rule = Rule::Upgrading { max_drop: request.max_drop };
    let contest = Contest::adopting(&cases, [&current, &variant], [&before, &after]).under(rule);
    let mut evidence = ledger.judge(&contest)?;
    evidence.include_errors_of(&today);
    if matches!(request.against, Against::Nothing) && evidence.verdict == Verdict::Unproven {
        evidence.reason = "this run was compared with nothing".into();
    }
    let passed = request.is_passed_by(evidence.verdict);
    request.stage_baseline(&mut record, &today, passed)?;
    // Only a comparison with an earlier run says anything about the model.
    if passed && matches!(request.against, Against::Baseline(_) | Against::Model { .. }) {
        today.model.as_ref().map(|model| note_passed(ledger, model)).transpose()?;
    }
    let looks = if request.report.is_none() { ledger.count_look(&suite.cases)? } else { None };
    // CI looks every day, but a worn holdout can mislead only about a gain.
    if evidence.verdict == Verdict::Better {
        tell_of_looks(looks);
    }
    let earlier = (!matches!(request.against, Against::Nothing)).then_some(before);
    record.traces.keep_runs(earlier.into_iter().chain([today.clone()]));
    Ok(Gated { evidence, today, passed, looks, uncompared, record })
}

fn conclude_challenge<'a>(
    context: &'a Context,
    ledger: &'a Ledger,
    request: &GateRequest<'_>,
    played: Played<'_>,
) -> Result<Gated<'a>, Error> {
    let mut record = Record::begin(context, ledger)?;
    let (evidence, looks) = ledger.judge_and_count(&played)?;
    let ([before, today], passed) = (played.runs, request.is_passed_by(evidence.verdict));
    request.stage_baseline(&mut record, &today, passed)?;
    tell_of_looks(looks);
    record.traces.keep_runs([before, today.clone()]);
    Ok(Gated { evidence, today, passed, looks, uncompared: Uncompared::default(), record })
}

impl GateRequest<'_> {
    fn is_passed_by(&self, verdict: Verdict) -> bool {
        verdict == Verdict::Better || verdict == Verdict::Unproven && !self.requires_a_gain
    }

    fn stage_baseline(&self, record: &mut Record<'_>, today: &Run, passed: bool) -> Result<(), Error> {
        match &self.write_baseline {
            Some(path) if passed => _ = record.files.write(path, Baseline::text_of(today))?,
            Some(_) => warn("the gate did not pass, so no baseline is written; --write-baseline alone accepts a fall"),
            None => {}
        }
        Ok(())
    }
}

impl Gate<'_> {
    async fn against_model(&mut self, name: &str, urls: &[String]) -> Result<[Run; 2], Error> {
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
        Ok([before, today])
    }

    async fn against_baseline(&mut self, path: &Path) -> Result<[Run; 2], Error> {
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
        let (before, uncompared) = baseline.on(&self.suite.cases);
        if before.rows.is_empty() {
            let advice = "start afresh with --write-baseline alone";
            return Err(Error::Usage(format!("{name} has none of these cases as they now stand; {advice}")));
        }
        // Otherwise deleting or rewording the cases that broke would be a way through the gate.
        let gone = [&uncompared.changed[..], &uncompared.removed].concat();
        if !gone.is_empty() && self.request.write_baseline.is_none() {
            return Err(Error::Usage(format!(
                "cases have changed or gone since {name} was written ({}); add `--write-baseline {name}` to compare the rest and renew it",
                listed(&gone)
            )));
        }
        let today = self.today().await?;
        if before.judge_digest() != today.judge_digest() && before.judge.is_some() {
            let advice = "use that judge, or start afresh with --write-baseline alone";
            return Err(Error::Usage(format!(
                "{name} was graded by another judge, so its scores measure something else; {advice}"
            )));
        }
        if before.target.settings() != today.target.settings() {
            warn(&format!("{name} was run with another temperature, reply length, thinking, schema or tools"));
        }
        if before.tables != today.tables {
            let listed =
                |run: &Run| Some(run.tables.join(", ")).filter(|list| !list.is_empty()).unwrap_or("no tariff".into());
            warn(&format!(
                "{name} was run with {}, and this run with {}; codes may differ for that alone",
                listed(&before),
                listed(&today)
            ));
        }
        self.uncompared = uncompared;
        Ok([before, today])
    }

    async fn today(&mut self) -> Result<Run, Error> {
        let Some(report) = self.report.take() else {
            let eval = self.context.evaluator(self.request.run, &self.suite).await?.distrusting_cache();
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
}

/// Repeats the verdict's warnings on stderr, unless a person is about to read them beside the verdict.
pub(crate) fn warn_of(context: &Context, evidence: &Evidence) {
    if context.flags.json || !std::io::stdout().is_terminal() {
        report::warnings(evidence).iter().for_each(|warning| warn(warning));
    }
}

/// A gate's JSON report.
pub(crate) fn as_json(evidence: &Evidence, looks: Option<u32>) -> Value {
    let mut result = json!(evidence);
    result["holdout_looks"] = json!(looks);
    result["warnings"] = json!(report::warnings(evidence));
    result
}

/// What the ledger keeps of a gate.
pub(crate) fn summary(evidence: &Evidence) -> Value {
    json!({"verdict": evidence.verdict, "before": evidence.before, "after": evidence.after, "model": evidence.model})
}
