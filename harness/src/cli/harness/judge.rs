//! `judge check`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use crate::app::context::Context;
use crate::app::ledger::Ledger;
use crate::cli::exit::Exit;
use crate::engine::error::Error;
use crate::engine::judge_check::read_marks;
use crate::report::{self, progress};

#[derive(Subcommand)]
pub(crate) enum JudgeCommand {
    /// Measure how far the judge agrees with answers that a person has marked; exits 1 if it has not earned trust
    #[command(after_help = "Example: munshi judge check marked.jsonl --judge-model qwen3:8b")]
    Check(CheckArgs),
}

#[derive(Args)]
pub(crate) struct CheckArgs {
    /// JSON Lines or CSV, with input, answer, rubric and pass
    #[arg(value_name = "FILE")]
    marks: PathBuf,
    /// The model to check
    #[arg(long, value_name = "NAME")]
    judge_model: Option<String>,
    /// The rubric of the rows that have none
    #[arg(long, value_name = "TEXT")]
    rubric: Option<String>,
    /// Neither read nor write stored replies
    #[arg(long)]
    no_cache: bool,
}

pub(crate) async fn judge(context: &Context, JudgeCommand::Check(args): JudgeCommand) -> Result<Exit, Error> {
    let marks = read_marks(&context.locate(&args.marks), args.rubric.as_deref())?;
    let judge = context.judge(args.judge_model.as_deref(), args.no_cache).await?;
    let judge = judge.ok_or_else(|| Error::Usage("there is no judge to check; pass --judge-model".into()))?;
    let ledger = Ledger::open_to_record(&context.home)?;
    let (check, disagreements) = judge.check(&marks, &progress::on_the_terminal()).await;
    // A server that was down says nothing of the judge.
    if check.errors < check.total {
        ledger.record_check(&judge, &check)?;
        context.home.mark_changed();
    }
    let (mut result, doubt) = (json!(check), check.doubt());
    (result["judge"], result["trusted"]) = (json!(judge.0.identity()), doubt.is_none().into());
    result["disagreements"] = json!(disagreements);
    context.show(&result, &report::judge_check(judge.0.identity(), &check, &disagreements))?;
    Ok(match doubt {
        _ if check.errors > 0 => Exit::Inconclusive,
        Some(_) => Exit::CheckFailed,
        None => Exit::Done,
    })
}
