//! `propose`, `proposals`, `rollback` and `history`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use crate::app::context::Context;
use crate::app::flags::{RunArgs, StoppingArgs};
use crate::app::gate;
use crate::app::ledger::Ledger;
use crate::app::proposals::{self, Approval, Freshness, History, Proposed, Stale, Status, StoredProposal, in_brief};
use crate::cli::exit::Exit;
use crate::cli::person::By;
use crate::engine::error::Error;
use crate::engine::proposal::Proposal;
use crate::report::terminal::warn;
use crate::report::{self, Page};

#[derive(Args)]
pub(crate) struct ProposeArgs {
    /// Your variant of SOUL.md
    #[arg(value_name = "FILE")]
    variant: PathBuf,
    #[command(flatten)]
    stopping: StoppingArgs,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(Subcommand)]
pub(crate) enum ProposalsCommand {
    /// List every proposal with its verdict and status
    #[command(after_help = "Example: munshi proposals list")]
    List,
    /// Show a proposal's diagnosis, diff and evidence
    #[command(after_help = "Example: munshi proposals show p-1a2b3c4d")]
    Show { id: String },
    /// Replace SOUL.md with a proposal
    #[command(after_help = "Example: munshi proposals approve p-1a2b3c4d --by NAME")]
    Approve {
        id: String,
        #[command(flatten)]
        person: By,
        /// Adopt it although the gain could be luck; needs --reason
        #[arg(long)]
        accept_unproven: bool,
        /// Why, for the record
        #[arg(long, value_parser = not_blank)]
        reason: Option<String>,
    },
    /// Turn a proposal down; the reason guides later searches
    #[command(after_help = "Example: munshi proposals reject p-1a2b3c4d --by NAME --reason \"Too long\"")]
    Reject {
        id: String,
        #[command(flatten)]
        person: By,
        /// Why
        #[arg(long, value_parser = not_blank)]
        reason: String,
    },
}

#[derive(Args)]
pub(crate) struct HistoryArgs {
    /// Print SOUL.md as this change left it
    number: Option<i64>,
    /// Print it as it was before that change
    #[arg(long, requires = "number")]
    before: bool,
}

fn not_blank(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty()).ok_or("it cannot be blank")
}

pub(crate) async fn propose(context: &Context, args: ProposeArgs) -> Result<Exit, Error> {
    let ledger = Ledger::open_to_record(&context.home)?;
    let Proposed { proposal, result, record } =
        proposals::propose(context, &ledger, (&args.variant, Vec::new()), &args.run, args.stopping.chosen()).await?;
    gate::warn_of(context, &proposal.evidence);
    let mut page = report::proposal(&proposal);
    page.text(report::how_to_adopt(&proposal));
    record.conclude(("gate", &gate::summary(&proposal.evidence)), result, [&page, &page])?;
    Ok(proposal.evidence.verdict.into())
}

pub(crate) async fn proposals(context: &Context, command: ProposalsCommand) -> Result<Exit, Error> {
    let history = History::open(&context.home)?;
    match command {
        ProposalsCommand::List => list(context, &history).await,
        ProposalsCommand::Show { id } => show(context, &history, &id).await,
        ProposalsCommand::Approve { id, person, accept_unproven, reason } => {
            let approval = Approval { id: &id, person: &person.by, reason: reason.as_deref(), accept_unproven };
            proposals::approve(context, &history, &approval).await?.inspect(|warning| warn(warning));
            let page = Page::of(format!(
                "SOUL.md is now {id}, approved by {}. To undo that: munshi rollback --by NAME",
                person.by
            ));
            context.show(&described(context, &proposals::find(&history.ledger, &id)?), &page)
        }
        ProposalsCommand::Reject { id, person, reason } => {
            proposals::reject(&history, &id, &person.by, &reason)?;
            context.show(
                &described(context, &proposals::find(&history.ledger, &id)?),
                &Page::of(format!("{id} is rejected. SOUL.md is unchanged.")),
            )
        }
    }?;
    Ok(Exit::Done)
}

fn described(context: &Context, stored: &StoredProposal) -> Value {
    let mut brief = in_brief(&context.home, &stored.proposal);
    (brief["status"], brief["at"]) = (json!(stored.status), json!(stored.at));
    (brief["by"], brief["reason"]) = (json!(stored.decided_by), json!(stored.reason));
    brief
}

async fn list(context: &Context, history: &History<'_>) -> Result<(), Error> {
    let (mut freshness, mut results, mut rows) = (Freshness::new(context), Vec::new(), Vec::new());
    for stored in proposals::all(&history.ledger)? {
        let (stale, mut result) = (freshness.of(&stored).await?, described(context, &stored));
        result["stale"] = json!(stale.as_ref().map(Stale::to_string));
        results.push(result);
        let status = stale.map_or(stored.status.to_string(), |stale| format!("out of date: {stale}"));
        let Proposal { id, evidence, path, .. } = stored.proposal;
        rows.push([id, stored.at, evidence.verdict.to_string(), status, path.display().to_string()]);
    }
    let mut page = Page::default();
    match rows.is_empty() {
        true => page.text("There are no proposals. `munshi optimize` and `munshi propose` make them."),
        false => page.table(["Proposal", "Gated", "Verdict", "Status", "File"], rows),
    };
    context.show(&json!({"proposals": results}), &page)
}

async fn show(context: &Context, history: &History<'_>, id: &str) -> Result<(), Error> {
    let stored = proposals::find(&history.ledger, id)?;
    let (stale, decisions) = (Freshness::new(context).of(&stored).await?, history.decisions(&stored)?);
    let proposal @ Proposal { diagnosis, diff, evidence, .. } = &stored.proposal;
    let (mut result, mut page) = (described(context, &stored), report::proposal(proposal));
    (result["diagnosis"], result["diff"], result["evidence"]) = (json!(diagnosis), json!(diff), json!(evidence));
    result["examples"] = json!(proposal.examples.as_ref().map(|examples| &examples.blocks));
    (result["stale"], result["decisions"]) = (json!(stale.as_ref().map(Stale::to_string)), json!(decisions));
    result["warnings"] = json!(report::warnings(evidence));
    if let Some(stale) = stale {
        let command = proposals::command_to_gate_again(context, proposal);
        page.text(format!("That evidence is out of date: {stale}. To gate it again: {command}"));
    } else if stored.status == Status::Pending {
        page.text(report::how_to_adopt(proposal));
    }
    decisions.iter().for_each(|decision| _ = page.text(decision.to_string()));
    context.show(&result, &page)
}

pub(crate) fn rollback(context: &Context, person: &By) -> Result<Exit, Error> {
    let id = History::open(&context.home)?.roll_back(&person.by)?;
    let result = json!({"rolled_back": id, "prompt_hash": context.home.soul()?.soul.hash()});
    context.show(&result, &Page::of(format!("SOUL.md is as it was before {id}.")))?;
    Ok(Exit::Done)
}

pub(crate) fn history(context: &Context, args: &HistoryArgs) -> Result<Exit, Error> {
    let versions = History::open(&context.home)?.versions()?;
    let mut page = Page::default();
    if let Some(number) = args.number {
        let version = versions.iter().find(|version| version.number == number);
        let version =
            version.ok_or_else(|| Error::Usage(format!("there is no change {number}; see `munshi history`")))?;
        context.show(version, page.verbatim(if args.before { &version.before } else { &version.after }))?;
    } else {
        let rows = versions.iter().map(|version| {
            let change = format!("{} {}", if version.rollback { "rolled back" } else { "adopted" }, version.proposal);
            [
                version.number.to_string(),
                version.at.clone(),
                version.by.clone(),
                change,
                version.reason.clone().unwrap_or_default(),
            ]
        });
        context.show(&json!({"versions": versions}), page.table(["No.", "When", "By", "Change", "Why"], rows))?;
    }
    Ok(Exit::Done)
}
