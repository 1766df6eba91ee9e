//! `propose`, `proposals`, `rollback` and `history`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use crate::app::context::Context;
use crate::app::flags::RunArgs;
use crate::app::gate;
use crate::app::ledger::Ledger;
use crate::app::proposals::{self, Approval, History, Status, StoredProposal, in_brief};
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
    let (proposal, looks) = proposals::propose(context, &args.variant, &args.run).await?;
    let (mut result, summary) = (gate::as_json(&proposal.evidence, looks), gate::summary(&proposal.evidence));
    result["proposal"] = in_brief(&context.home, &proposal);
    let page = report::proposal(&proposal);
    context.conclude(&Ledger::open(&context.home)?, ("gate", &summary), result, [&page, &page])?;
    Ok(proposal.evidence.verdict.into())
}

pub(crate) async fn proposals(context: &Context, command: ProposalsCommand) -> Result<Exit, Error> {
    let history = History::open(&context.home)?;
    let described = |stored: &StoredProposal| {
        let mut brief = in_brief(&context.home, &stored.proposal);
        for (key, value) in [
            ("status", json!(stored.status)),
            ("at", json!(stored.at)),
            ("by", json!(stored.decided_by)),
            ("reason", json!(stored.reason)),
        ] {
            brief[key] = value;
        }
        brief
    };
    match command {
        ProposalsCommand::List => {
            let all = proposals::all(&history.ledger)?;
            let row = |StoredProposal { proposal, at, status, .. }: &StoredProposal| {
                [
                    proposal.id.clone(),
                    at.clone(),
                    proposal.evidence.verdict.to_string(),
                    status.to_string(),
                    proposal.path.display().to_string(),
                ]
            };
            let mut page = Page::default();
            match all.is_empty() {
                true => page.text("There are no proposals. `munshi optimize` and `munshi propose` make them."),
                false => page.table(["Proposal", "Gated", "Verdict", "Status", "File"], all.iter().map(row)),
            };
            context.show(&json!({"proposals": all.iter().map(described).collect::<Vec<_>>()}), &page)
        }
        ProposalsCommand::Show { id } => {
            let stored = proposals::find(&history.ledger, &id)?;
            let Proposal { diagnosis, diff, evidence, .. } = &stored.proposal;
            let (mut result, mut page) = (described(&stored), report::proposal(&stored.proposal));
            (result["diagnosis"], result["diff"], result["evidence"]) =
                (json!(diagnosis), json!(diff), json!(evidence));
            if let Some(person) = stored.decided_by.as_ref().filter(|_| stored.status != Status::Pending) {
                page.text(format!("It was {} by {person}. {}", stored.status, stored.reason.as_deref().unwrap_or("")));
            }
            context.show(&result, &page)
        }
        ProposalsCommand::Approve { id, person, accept_unproven, reason } => {
            let approval = Approval {
                id: &id,
                person: &person.by,
                reason: reason.as_deref(),
                accept_unproven,
                reach: &|url| context.endpoint(url),
            };
            proposals::approve(&history, &approval).await?.inspect(|warning| warn(warning));
            let page = Page::of(format!(
                "SOUL.md is now {id}, approved by {}. To undo that: munshi rollback --by NAME",
                person.by
            ));
            context.show(&described(&proposals::find(&history.ledger, &id)?), &page)
        }
        ProposalsCommand::Reject { id, person, reason } => {
            proposals::reject(&history, &id, &person.by, &reason)?;
            context.show(
                &described(&proposals::find(&history.ledger, &id)?),
                &Page::of(format!("{id} is rejected. SOUL.md is unchanged.")),
            )
        }
    }?;
    Ok(Exit::Done)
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
            [version.number.to_string(), version.at.clone(), version.by.clone(), change]
        });
        context.show(&json!({"versions": versions}), page.table(["No.", "When", "By", "Change"], rows))?;
    }
    Ok(Exit::Done)
}
