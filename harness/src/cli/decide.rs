//! `propose`, `proposals`, `rollback` and `history`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use munshi_agent::internal::desk::Person;
use serde_json::{Value, json};

use super::args::RunArgs;
use super::gate::{in_short, result};
use super::output::warn;
use super::{Context, Exit};
use crate::ledger::Ledger;
use crate::proposal::{self, Approval, Draft, Filed, History, Proposal, Status};
use crate::report::{self, Page};
use crate::{Error, gate};

#[derive(Args)]
pub(super) struct ProposeArgs {
    /// Your variant of SOUL.md
    #[arg(value_name = "FILE")]
    variant: PathBuf,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(Subcommand)]
pub(super) enum ProposalsCommand {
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
pub(super) struct By {
    /// Who decides
    #[arg(long, value_name = "NAME")]
    pub(super) by: Person,
}

#[derive(Args)]
pub(super) struct HistoryArgs {
    /// Print SOUL.md as this change left it
    number: Option<i64>,
    /// Print it as it was before that change
    #[arg(long, requires = "number")]
    before: bool,
}

fn not_blank(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty()).ok_or("it cannot be blank")
}

pub(super) fn in_brief(context: &Context, proposal: &Proposal) -> Value {
    let path = context.home.join(&proposal.path);
    json!({"id": proposal.id, "path": std::path::absolute(&path).unwrap_or(path), "verdict": proposal.evidence.verdict})
}

pub(super) async fn propose(context: &Context, args: ProposeArgs) -> Result<Exit, Error> {
    let (current, variant) = (context.variant(None)?, context.variant(Some(&args.variant))?);
    let bench = context.bench(&args.run)?;
    let (eval, ledger) = (context.eval(&args.run, &bench).await?, Ledger::open(&context.home)?);
    let looks = context.count_look(&ledger, &eval, &bench.cases)?;
    let (evidence, _) = gate::gate(&eval, &current, &variant, &bench.cases).await?;
    let (mut result, summary, source) = (result(&evidence, looks), in_short(&evidence), context.locate(&args.variant));
    let draft = Draft {
        current: &current,
        variant: &variant,
        source: Some(&source),
        cases: &bench.paths,
        diagnosis: Vec::new(),
        evidence,
    };
    let proposal = draft.file(&context.home, &ledger)?;
    result["proposal"] = in_brief(context, &proposal);
    let page = report::proposal(&proposal);
    context.conclude(&ledger, ("gate", &summary), result, [&page, &page])?;
    Ok(proposal.evidence.verdict.into())
}

pub(super) async fn proposals(context: &Context, command: ProposalsCommand) -> Result<Exit, Error> {
    let history = History::open(&context.home)?;
    let described = |filed: &Filed| {
        let mut brief = in_brief(context, &filed.proposal);
        for (key, value) in [
            ("status", json!(filed.status)),
            ("at", json!(filed.at)),
            ("by", json!(filed.decided_by)),
            ("reason", json!(filed.reason)),
        ] {
            brief[key] = value;
        }
        brief
    };
    match command {
        ProposalsCommand::List => {
            let all = proposal::all(&history.ledger)?;
            let row = |Filed { proposal, at, status, .. }: &Filed| {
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
            let filed = proposal::find(&history.ledger, &id)?;
            let Proposal { diagnosis, diff, evidence, .. } = &filed.proposal;
            let (mut result, mut page) = (described(&filed), report::proposal(&filed.proposal));
            (result["diagnosis"], result["diff"], result["evidence"]) =
                (json!(diagnosis), json!(diff), json!(evidence));
            if let Some(person) = filed.decided_by.as_ref().filter(|_| filed.status != Status::Pending) {
                page.text(format!("It was {} by {person}. {}", filed.status, filed.reason.as_deref().unwrap_or("")));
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
            proposal::approve(&history, &approval).await?.inspect(|warning| warn(warning));
            let page = Page::of(format!(
                "SOUL.md is now {id}, approved by {}. To undo that: munshi rollback --by NAME",
                person.by
            ));
            context.show(&described(&proposal::find(&history.ledger, &id)?), &page)
        }
        ProposalsCommand::Reject { id, person, reason } => {
            proposal::reject(&history, &id, &person.by, &reason)?;
            context.show(
                &described(&proposal::find(&history.ledger, &id)?),
                &Page::of(format!("{id} is rejected. SOUL.md is unchanged.")),
            )
        }
    }?;
    Ok(Exit::Done)
}

pub(super) fn rollback(context: &Context, person: &By) -> Result<Exit, Error> {
    let id = History::open(&context.home)?.roll_back(&person.by)?;
    let result = json!({"rolled_back": id, "prompt_hash": context.home.soul()?.soul.hash()});
    context.show(&result, &Page::of(format!("SOUL.md is as it was before {id}.")))?;
    Ok(Exit::Done)
}

pub(super) fn history(context: &Context, args: &HistoryArgs) -> Result<Exit, Error> {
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
