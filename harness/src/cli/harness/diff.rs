//! `diff`: what differs between two earlier runs.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::json;

use crate::app::context::Context;
use crate::app::diff::{self, DiffRequest};
use crate::app::flags::ColumnArgs;
use crate::cli::exit::Exit;
use crate::engine::case::Split;
use crate::engine::error::Error;
use crate::report;

#[derive(Args)]
pub(crate) struct DiffArgs {
    /// A run's number, `latest` or `previous` among the evals, or a report or baseline; add :2 for a comparison's second variant
    #[arg(value_name = "RUN")]
    before: String,
    /// The run to test against the first
    #[arg(value_name = "RUN")]
    after: String,
    /// Only these splits; comparing the holdout counts as a look at it
    #[arg(long, value_delimiter = ',', ignore_case = true, default_value = "train,val")]
    split: Vec<Splits>,
    /// The runs' cases, which a baseline and a look at the holdout need; may be repeated [default: cases/]
    #[arg(long, value_name = "PATH")]
    cases: Vec<PathBuf>,
    #[command(flatten)]
    columns: ColumnArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Splits {
    Train,
    Val,
    Holdout,
    All,
}

pub(crate) fn diff(context: &Context, args: &DiffArgs) -> Result<Exit, Error> {
    let splits = args.split.iter().flat_map(|choice| match choice {
        Splits::Train => vec![Split::Train],
        Splits::Val => vec![Split::Val],
        Splits::Holdout => vec![Split::Holdout],
        Splits::All => vec![Split::Train, Split::Val, Split::Holdout],
    });
    let request = DiffRequest {
        runs: [&args.before, &args.after],
        splits: splits.collect(),
        cases: &args.cases,
        columns: args.columns.or(&context.settings.cases),
    };
    let (diff, looks) = diff::run(context, &request)?;
    let mut result = json!(diff);
    result["holdout_looks"] = json!(looks);
    context.show(&result, &report::diff(&diff))?;
    Ok(if diff.errored.is_empty() { Exit::Done } else { Exit::Inconclusive })
}
