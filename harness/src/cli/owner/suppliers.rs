//! `suppliers`: chasing them, and their record.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use munshi_agent::internal::desk::{Desk, Verdict};
use munshi_agent::internal::gst::Period;
use munshi_agent::internal::import::{Limit, read_text};
use munshi_agent::internal::suppliers::{LetterLanguage, LetterState};
use serde_json::json;

use crate::app::context::Context;
use crate::cli::exit::Exit;
use crate::cli::person::By;
use crate::engine::error::Error;
use crate::engine::files::write_atomically;
use crate::owner::{desk, pages};
use crate::report::Page;

#[derive(Args)]
pub(crate) struct Wording {
    /// Write in Hindi
    #[arg(long)]
    hindi: bool,
}

impl Wording {
    pub(super) fn language(&self) -> LetterLanguage {
        if self.hindi { LetterLanguage::Hindi } else { LetterLanguage::English }
    }
}

#[derive(Subcommand)]
pub(crate) enum SuppliersCommand {
    /// Draft a letter to each supplier whose bills are missing from the portal, differ there, or lack a particular
    #[command(after_help = "Example: munshi suppliers chase 2026-10 --hindi")]
    Chase {
        month: Period,
        #[command(flatten)]
        wording: Wording,
    },
    /// Approve a draft, as it is or in your own words
    #[command(after_help = "Example: munshi suppliers approve 2026-10 l-1a2b3c4d5e --by NAME")]
    Approve {
        month: Period,
        id: String,
        /// A file with your own wording, which may have no figure that the draft lacks
        #[arg(long, value_name = "FILE")]
        text: Option<PathBuf>,
        #[command(flatten)]
        wording: Wording,
        #[command(flatten)]
        by: By,
    },
    /// Decide not to send a draft
    #[command(after_help = "Example: munshi suppliers reject 2026-10 l-1a2b3c4d5e --reason \"I rang them\" --by NAME")]
    Reject {
        month: Period,
        id: String,
        #[arg(long)]
        reason: String,
        #[command(flatten)]
        by: By,
    },
    /// Give an approved letter as a WhatsApp link, or as an email file
    #[command(after_help = "Example: munshi suppliers release l-1a2b3c4d5e --eml letter.eml")]
    Release {
        id: String,
        #[arg(long, value_name = "FILE")]
        eml: Option<PathBuf>,
        /// The supplier's email address with --eml, and otherwise its phone number
        #[arg(long, default_value = "", hide_default_value = true)]
        to: String,
    },
    /// Note that you have sent a letter, or sent it again
    #[command(after_help = "Example: munshi suppliers sent l-1a2b3c4d5e --by NAME")]
    Sent {
        id: String,
        #[command(flatten)]
        by: By,
    },
    /// Read a supplier's reply to a letter
    #[command(after_help = "Example: munshi suppliers reply l-1a2b3c4d5e \"Will file by the 11th\" --by NAME")]
    Reply {
        id: String,
        text: String,
        #[command(flatten)]
        by: By,
    },
    /// List your letters, with those that need a reminder
    #[command(after_help = "Example: munshi suppliers letters")]
    Letters,
    /// Show how late each supplier files, and what that has cost
    #[command(after_help = "Example: munshi suppliers record")]
    Record,
    /// Say that a bill is paid, though your books show a balance
    #[command(after_help = "Example: munshi suppliers paid 2026-10 1a2b3c4d5e6f7a8b --by NAME")]
    Paid {
        month: Period,
        id: String,
        #[command(flatten)]
        by: By,
    },
    /// List the bills that are near or past 180 days unpaid
    #[command(after_help = "Example: munshi suppliers unpaid 2026-10")]
    Unpaid { month: Period },
}

pub(super) fn edited(context: &Context, file: Option<PathBuf>) -> Result<Option<String>, Error> {
    Ok(file.map(|file| read_text(&context.locate(&file), Limit::PAGE)).transpose()?)
}

pub(crate) async fn suppliers(context: &Context, command: SuppliersCommand) -> Result<Exit, Error> {
    let (desk, mut page) = (context.desk()?, Page::default());
    let json = match command {
        SuppliersCommand::Chase { month, wording } => {
            let drafts = desk.drafts(month, wording.language())?;
            for draft in &drafts {
                let state = if draft.state == LetterState::Draft {
                    "a draft".into()
                } else {
                    format!("{:?}", draft.state).to_lowercase()
                };
                page.heading(format!("{}: {}, {state}", draft.chase.name, draft.chase.id)).verbatim(&draft.text);
            }
            drafts.is_empty().then(|| page.text("There is nobody to chase."));
            json!(drafts)
        }
        SuppliersCommand::Approve { month, id, text, wording, by } => {
            let letter = desk.decide_draft(
                (month, &id),
                wording.language(),
                Verdict::Approve(edited(context, text)?.as_deref()),
                &by.by,
            )?;
            context.home.mark_changed();
            page.text(format!("Approved. `munshi suppliers release {id}` gives it to you to send."));
            json!(letter)
        }
        SuppliersCommand::Reject { month, id, reason, by } => {
            page.text("Rejected.");
            json!(desk.decide_draft((month, &id), LetterLanguage::English, Verdict::Reject(&reason), &by.by)?)
        }
        SuppliersCommand::Release { id, eml: Some(file), to } => {
            write_atomically(&file, desk.letter(&id)?.eml(&to).map_err(Error::Usage)?)?;
            page.text(format!("Open {} in your mail program, and send it.", file.display()));
            json!({"eml": file})
        }
        SuppliersCommand::Release { id, eml: None, to } => {
            let link = desk.letter(&id)?.whatsapp_link(&to).map_err(Error::Usage)?;
            page.verbatim(&link);
            json!({"whatsapp": link})
        }
        SuppliersCommand::Sent { id, by } => {
            desk.note_sent(&id, &by.by)?;
            page.text("Noted.");
            json!({"sent": context.as_of()})
        }
        SuppliersCommand::Reply { id, text, by } => {
            desk.letter(&id)?;
            let reply = desk::read_reply(context, &text).await?;
            desk.note_reply(&id, &reply, &by.by)?;
            page.text(reply.in_words());
            json!(reply)
        }
        SuppliersCommand::Letters => {
            let tracked = desk.tracked()?;
            page.table(
                ["Id", "Supplier", "Bills open", "Standing"],
                tracked.iter().map(|it| {
                    [it.letter.id.clone(), it.letter.name.clone(), it.open.len().to_string(), it.standing.clone()]
                }),
            );
            json!(tracked)
        }
        SuppliersCommand::Record => {
            let records = desk.supplier_records()?;
            page.append(pages::supplier_records(&records));
            json!(records)
        }
        SuppliersCommand::Unpaid { month } => {
            let summary = desk.standing_of(month)?.ok_or_else(|| Desk::needs_files(month))?.summary;
            match summary.knows_balances() {
                true => page.table(["Id", "Bill"], summary.unpaid.iter().map(|it| [it.id.to_string(), it.to_string()])),
                false => {
                    page.text("Your register has no column for the balance or the amount paid, so this is not checked.")
                }
            };
            json!({"checked": summary.knows_balances(), "bills": summary.unpaid})
        }
        SuppliersCommand::Paid { month, id, by } => {
            desk::mark_paid(&context.home, &desk, month, &id, &by.by)?;
            page.text("Noted. Its credit counts in the month that is still open.");
            json!({"paid": id})
        }
    };
    context.show(&json, &page).map(|()| Exit::Done)
}
