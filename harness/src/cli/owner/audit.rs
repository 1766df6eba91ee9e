//! `audit` and `backup`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use munshi_agent::internal::store::{EntryKind, Search, Store};
use serde_json::json;

use crate::app::context::Context;
use crate::app::home::Home;
use crate::cli::exit::Exit;
use crate::engine::error::Error;
use crate::engine::files::fill_atomically;
use crate::owner::{desk, pages};
use crate::report::Page;
use crate::report::terminal::note;

const ENTRIES_SHOWN: u32 = 50;

#[derive(Args)]
pub(crate) struct AuditArgs {
    #[command(subcommand)]
    command: Option<AuditCommand>,
    /// Only entries that hold all of these words
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
    /// Only entries of this kind
    #[arg(long, value_parser = PossibleValuesParser::new(EntryKind::ALL.map(EntryKind::name)))]
    kind: Option<String>,
    /// Only the newest N [default: 50, or all with --json or --out]
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// Write them to this CSV file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Subcommand)]
enum AuditCommand {
    /// Check the chain of hashes and every claim; exit 1 if anything is wrong
    #[command(after_help = "Example: munshi audit verify --json")]
    Verify {
        /// A `head` from an earlier check, which must still be in the chain
        #[arg(long, value_name = "HASH")]
        since: Option<String>,
    },
}

#[derive(Args)]
pub(crate) struct BackupArgs {
    /// A new folder [default: backups/DATE-TIME in the home]
    folder: Option<PathBuf>,
}

pub(crate) fn audit(context: &Context, args: &AuditArgs) -> Result<Exit, Error> {
    if !context.home.folder().exists() {
        return Err(Error::Usage(format!("there is no home at {}", context.home.folder().display())));
    }
    if let Some(AuditCommand::Verify { since }) = &args.command {
        return verify(context, &context.home, since.as_deref());
    }
    let limit = args.limit.or((!context.flags.json && args.out.is_none()).then_some(ENTRIES_SHOWN));
    let search =
        Search { words: args.search.as_deref().unwrap_or(""), kind: args.kind.as_deref(), before: None, limit };
    let store = Store::existing(context.home.folder())?;
    let mut entries = store.map(|store| store.entries(&search)).transpose()?.unwrap_or_default();
    entries.reverse();
    let page = match &args.out {
        Some(out) if out.extension().is_none_or(|ending| !ending.eq_ignore_ascii_case("csv")) || out.exists() => {
            return Err(Error::Usage(format!("{} must be a new file that ends in .csv", out.display())));
        }
        Some(out) => {
            fill_atomically(out, |file| pages::audit_csv(file, &entries))?;
            context.home.mark_changed();
            Page::of(format!("Wrote {}. Entries: {}.", out.display(), entries.len()))
        }
        None => pages::audit(&entries),
    };
    context.show(&json!({"entries": entries}), &page)?;
    Ok(Exit::Done)
}

fn verify(context: &Context, home: &Home, anchor: Option<&str>) -> Result<Exit, Error> {
    let (found, is_edited) = desk::verify(home, anchor)?;
    if is_edited {
        note("SOUL.md has been edited by hand since its last recorded change.");
    }
    let mut result = json!(found);
    (result["ok"], result["soul_edited"]) = (json!(found.problems.is_empty()), json!(is_edited));
    context.show(&result, &pages::verification(&found))?;
    Ok(if found.problems.is_empty() { Exit::Done } else { Exit::CheckFailed })
}

pub(crate) fn backup(context: &Context, args: BackupArgs) -> Result<Exit, Error> {
    if !context.home.state("").exists() && !context.home.soul_path().exists() {
        return Err(Error::Usage(format!(
            "{} holds nothing of Munshi's; pass --home",
            context.home.folder().display()
        )));
    }
    let folder = args.folder.unwrap_or_else(|| context.home.next_backup());
    desk::back_up(&context.home, &folder)?;
    let (found, _) = desk::verify(&Home::at(&folder), None)?;
    let mut page =
        Page::of(format!("The backup is in {}. To restore it, use that folder as the home.", folder.display()));
    let result = json!({"backup": folder, "ok": found.problems.is_empty(), "problems": found.problems});
    context.show(&result, page.append(pages::verification(&found)))?;
    Ok(if found.problems.is_empty() { Exit::Done } else { Exit::CheckFailed })
}
