//! Gates a person's variant, or a proposal whose evidence is out of date, and stores it whatever the verdict.

use std::path::Path;

use serde_json::Value;

use super::{Draft, in_brief};
use crate::app::context::Context;
use crate::app::flags::{ColumnArgs, HttpArgs, PromptArgs, RunArgs};
use crate::app::gate::{as_json, summary};
use crate::app::ledger::Ledger;
use crate::app::looks::tell_of_looks;
use crate::app::run_reports::Record;
use crate::engine::error::Error;
use crate::engine::gate::{Challenge, Evidence, Stopping, Test};
use crate::engine::proposal::Proposal;
use crate::engine::scorer::{self, BuiltIn};
use crate::engine::target::Target;
use crate::report;

/// A new proposal. Nothing of it is stored until `record` is concluded.
pub(crate) struct Proposed<'a> {
    pub(crate) proposal: Proposal,
    /// The JSON of its report.
    pub(crate) result: Value,
    pub(crate) record: Record<'a>,
}

pub(crate) async fn propose<'a>(
    context: &'a Context,
    ledger: &'a Ledger,
    (file, diagnosis): (&Path, Vec<String>),
    run: &RunArgs,
    stopping: Stopping,
) -> Result<Proposed<'a>, Error> {
    let (current, variant) = (context.variant(None)?, context.variant(Some(file))?);
    let suite = context.load_suite(run)?;
    let challenge = Challenge { cases: &suite.cases, current: &current, variant: &variant, stopping, paid_for: None };
    let played = ledger.play(challenge, &context.evaluator(run, &suite).await?).await?;

    let mut record = Record::begin(context, ledger)?;
    let ((evidence, looks), source) = (ledger.judge_and_count(&played)?, context.locate(file));
    tell_of_looks(looks);
    let draft = Draft {
        current: &current,
        variant: &variant,
        source: Some(&source),
        cases: &suite.paths,
        columns: &suite.columns,
        diagnosis,
        evidence,
    };
    let proposal = draft.store(&context.home, &mut record)?;
    record.traces.keep_runs(played.runs);
    let mut result = as_json(&proposal.evidence, looks);
    result["proposal"] = in_brief(&context.home, &proposal);
    Ok(Proposed { proposal, result, record })
}

/// The first release did not record a gate's scorer.
fn scorer_of(evidence: &Evidence) -> &str {
    evidence.scorer.as_deref().unwrap_or("exact")
}

/// The person's own file if it is still there, since they may have worked on it since.
fn file_of<'a>(context: &Context, proposal: &'a Proposal) -> &'a Path {
    proposal.source.as_deref().filter(|source| context.home.join(source).exists()).unwrap_or(&proposal.path)
}

/// Returns false if its gate ran another program. A home may have come from anywhere, so a command that is
/// stored in it is shown to a person and never run.
pub(crate) fn can_be_gated_again(proposal: &Proposal) -> bool {
    let evidence = &proposal.evidence;
    matches!(evidence.target, Target::Agent | Target::Prompt { .. }) && BuiltIn::named(scorer_of(evidence)).is_ok()
}

/// Gates a proposal as it was gated before, but against today's SOUL.md, cases and model.
pub(crate) async fn gate_again(context: &Context, proposal: &Proposal) -> Result<Proposal, Error> {
    let evidence = &proposal.evidence;
    if !can_be_gated_again(proposal) {
        let command = command_to_gate_again(context, proposal);
        return Err(Error::Refused(format!("its test runs another program, so a developer must start it: {command}")));
    }
    let has_choices = matches!(&evidence.target, Target::Prompt { choices, .. } if !choices.is_empty());
    let is_prompt = matches!(evidence.target, Target::Prompt { .. });
    let recorded = is_prompt.then(|| evidence.target.settings().cloned().unwrap_or_default());
    let run = RunArgs {
        cases: proposal.cases.iter().map(|path| context.home.join(path)).collect(),
        target: Some(if is_prompt { Target::prompt() } else { evidence.target.clone() }),
        scorer: scorer::named(scorer_of(evidence)).map_err(Error::Usage)?,
        choices: has_choices,
        repeats: evidence.repeats,
        jobs: None,
        no_cache: false,
        judge_model: evidence.judge.as_ref().map(|judge| judge.model.name.clone()),
        prompt: PromptArgs { recorded, ..PromptArgs::default() },
        http: HttpArgs::default(),
        columns: ColumnArgs::exactly(proposal.columns.clone()),
    };
    let stopping = if evidence.test == Test::Sequential { Stopping::WhenClear } else { Stopping::WhenSettled };
    let (ledger, file) = (Ledger::open_to_record(&context.home)?, context.home.join(file_of(context, proposal)));
    let Proposed { proposal, result, record } =
        propose(context, &ledger, (&file, proposal.diagnosis.clone()), &run, stopping).await?;
    record.keep(("gate", &summary(&proposal.evidence)), result, &report::proposal(&proposal))?;
    Ok(proposal)
}

/// The command that gates a proposal as it was gated before, to be run in the home.
pub(crate) fn command_to_gate_again(context: &Context, proposal: &Proposal) -> String {
    let evidence = &proposal.evidence;
    let mut words = vec!["munshi".into(), "propose".into(), file_of(context, proposal).display().to_string()];
    match &evidence.target {
        Target::Agent if context.settings.target.is_none() => {}
        Target::Command(program) => words.extend(["--target".into(), format!("{program:?}")]),
        Target::Http { url, request, answer } => {
            let flags = [
                ("--target", Some(&format!("http:{url}"))),
                ("--http-request", request.as_ref()),
                ("--http-answer", answer.as_ref()),
            ]
            .map(|(flag, value)| value.map(|value| [flag.to_owned(), value.clone()]));
            words.extend(flags.into_iter().flatten().flatten());
        }
        other => words.extend(other.flags().split(' ').map(String::from)),
    }
    let settings = evidence.target.settings().cloned().unwrap_or_default();
    words.extend(settings.think.then(|| "--think".into()));
    words.extend((evidence.test == Test::Sequential).then(|| "--sequential".into()));
    let cases = proposal.cases.iter().filter(|_| proposal.cases != [Path::new("cases")]);
    let flags = (cases.map(|path| ("--cases", path.display().to_string())))
        .chain(proposal.columns.flags().map(|(flag, name)| (flag, name.clone())))
        .chain(Some(("--scorer", scorer_of(evidence).into())).filter(|(_, scorer)| scorer != "exact"))
        .chain((evidence.repeats > 1).then(|| ("--repeats", evidence.repeats.to_string())))
        .chain(settings.temperature.map(|temperature| ("--temperature", temperature.to_string())))
        .chain(settings.max_tokens.map(|tokens| ("--max-tokens", tokens.to_string())))
        .chain(settings.schema.map(|_| ("--schema", "FILE".into())))
        .chain(settings.tools.first().map(|_| ("--tools", "FILE".into())))
        .chain(evidence.judge.as_ref().map(|judge| ("--judge-model", judge.model.name.clone())))
        .chain(evidence.model.as_ref().map(|model| ("--model", model.name.clone())));
    words.extend(flags.flat_map(|(flag, value)| [flag.into(), value]));
    shell_words::join(words)
}
