//! `cases check`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use crate::app::context::Context;
use crate::app::flags::ColumnArgs;
use crate::app::ledger::Ledger;
use crate::cli::exit::Exit;
use crate::engine::case_check::CaseCheck;
use crate::engine::error::Error;
use crate::report;

#[derive(Subcommand)]
pub(crate) enum CasesCommand {
    /// Find copies, leaks and conflicting labels, and say what the holdout could prove; calls no model
    #[command(after_help = "Example: munshi cases check --strict")]
    Check(CheckArgs),
}

#[derive(Args)]
pub(crate) struct CheckArgs {
    /// A file or folder of cases; may be repeated [default: cases/]
    #[arg(long, value_name = "PATH")]
    cases: Vec<PathBuf>,
    /// A prompt to search for quoted holdout cases, besides SOUL.md; may be repeated [default: variants/]
    #[arg(long, value_name = "FILE")]
    variant: Vec<PathBuf>,
    /// Exit 1 if it finds anything worse than near copies
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    columns: ColumnArgs,
}

pub(crate) fn cases(context: &Context, CasesCommand::Check(args): CasesCommand) -> Result<Exit, Error> {
    let (_, cases) = context.load_cases(&args.cases, &args.columns.or(&context.settings.cases))?;
    let variants = match args.variant.as_slice() {
        [] => context.stored_variants()?,
        paths => paths.iter().map(|path| context.variant(Some(path))).collect::<Result<_, _>>()?,
    };
    let history = Ledger::existing(&context.home)?.map(|ledger| ledger.judgments(&cases)).transpose()?;
    let check = CaseCheck::of(&cases, &context.home.soul()?, &variants, &history.unwrap_or_default());
    context.show(&check, &report::case_check(&check))?;
    Ok(if args.strict && !check.is_clean() { Exit::CheckFailed } else { Exit::Done })
}
