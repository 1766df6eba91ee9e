//! `nightly`: the upkeep that cron runs. It may leave a proposal, and never adopts one.

use munshi_agent::internal::fingerprint;
use munshi_agent::internal::store::Store;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::exit::Exit;
use super::harness::search::{self, OptimizeArgs};
use crate::adapters::agent::CORRECTION;
use crate::app::context::Context;
use crate::app::corrections::{stage_bill_corrections, write_corrections};
use crate::engine::case::{Case, Split, hash_of};
use crate::engine::error::Error;
use crate::engine::files::write_atomically;
use crate::owner::desk;
use crate::report::Page;

const FORMAT: u32 = 1;

/// What the last search that finished began from.
#[derive(Serialize, Deserialize)]
struct LastSearch {
    format: u32,
    /// The hash of the cases and the model.
    inputs: String,
}

fn last_search(context: &Context) -> Result<Option<String>, Error> {
    let path = context.home.state("nightly.json");
    match std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<LastSearch>(&bytes).ok()) {
        Some(last) if last.format > FORMAT => {
            Err(Error::Usage(format!("{} is from a newer Munshi; upgrade Munshi", path.display())))
        }
        last => Ok(last.map(|last| last.inputs)),
    }
}

/// The tasks that she has corrected Munshi on.
fn corrected_tasks(cases: &[Case]) -> Vec<String> {
    let tasks = cases.iter().filter(|case| case.id.starts_with(CORRECTION)).filter_map(|case| case.task.clone());
    tasks.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

pub(super) async fn nightly(context: &Context, mut args: OptimizeArgs) -> Result<Exit, Error> {
    // Under cron, a mistyped home would otherwise pass every night.
    if !context.home.folder().exists() {
        return Err(Error::Usage(format!("there is no home at {}; check --home", context.home.folder().display())));
    }
    let _one_at_a_time = context.home.lock("nightly")?;
    let without_a_search = |why: &str, problems: &[String], exit| {
        let checked = if problems.is_empty() { "The records passed their check. " } else { "" };
        let json = json!({"problems": problems, "searched": false, "why": why, "proposal": null, "model_calls": 0});
        context
            .show(&json, &Page::of([problems, &[format!("{checked}There was no search: {why}.")]].concat().join("\n")))
            .map(|()| exit)
    };
    let (found, _) = desk::verify(&context.home, None)?;
    if !found.problems.is_empty() {
        return without_a_search("the records failed their check", &found.problems, Exit::CheckFailed);
    }
    write_corrections(&context.home)?;
    if Store::path(context.home.folder()).exists() {
        stage_bill_corrections(&context.home, &context.desk()?.bills()?)?.commit()?;
    }
    if args.learn.run.cases.is_empty() && !context.home.join("cases").exists() {
        return without_a_search("there are no cases", &[], Exit::Done);
    }
    let cases = context.load_suite(&args.learn.run)?.cases;
    let Some(model) = context.model().await? else { return without_a_search("there is no model", &[], Exit::Done) };
    // The prompt is left out. Adopting last night's proposal is no reason to look at the holdout again.
    let inputs = fingerprint(format!("{} {}", hash_of(&cases), model.identity().digest));
    if last_search(context)?.as_ref() == Some(&inputs) {
        return without_a_search("no case and no model is new since the last one", &[], Exit::Done);
    }
    if args.learn.task.is_empty() {
        args.learn.task = corrected_tasks(&cases).into_iter().filter(|task| can_be_searched(task, &cases)).collect();
    }
    let exit = search::optimize_and_add(context, args, json!({"problems": [], "searched": true})).await?;
    if exit == Exit::Done {
        write_atomically(
            &context.home.state("nightly.json"),
            json!(LastSearch { format: FORMAT, inputs }).to_string(),
        )?;
    }
    Ok(exit)
}

/// A search chooses among its candidates on val, and her corrections are all in train.
fn can_be_searched(task: &str, cases: &[Case]) -> bool {
    cases.iter().any(|case| case.task.as_deref() == Some(task) && case.split == Split::Val)
}
