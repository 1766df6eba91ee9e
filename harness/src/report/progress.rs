//! Shows the engine's events on the terminal: a progress bar, and a line for each attempt of a search.

use std::time::Duration;

use munshi_agent::internal::words::counted;

use super::terminal::{note, progress_bar, warn};
use super::visible::visible;
use crate::engine::event::{Event, Events};
use crate::engine::search_record::Plan;

pub(crate) fn on_the_terminal() -> Events {
    let bar = progress_bar();
    Events::to(move |event| match event {
        Event::RunStarted { variant, trials } => {
            bar.reset();
            bar.set_length(trials);
            bar.set_message(visible(variant));
        }
        Event::TrialEnded => bar.inc(1),
        Event::SearchStarted { plan, budget, has_val } => {
            announce(plan, budget, has_val);
            bar.set_length(budget);
            bar.set_message("searching");
        }
        Event::TimeEstimated(time) => bar.suspend(|| note(&estimate(time))),
        Event::BudgetUsed(calls) => bar.set_position(calls),
        Event::AttemptEnded(attempt) => bar.suspend(|| note(&attempt.to_string())),
        Event::RunEnded | Event::SearchEnded => bar.finish_and_clear(),
    })
}

/// `least` is at the seed's pace. Examples and working make a call up to three times as slow.
fn estimate(least: Duration) -> String {
    let minutes = least.as_secs().div_ceil(60);
    let time = match least.as_secs() {
        0..20 => "under a minute".into(),
        _ => format!("about {minutes} to {} minutes, less any replies that are cached", 3 * minutes),
    };
    format!("The search is likely to take {time}. Ctrl-C saves the best prompt so far.")
}

fn announce(plan: Plan, budget: u64, has_val: bool) {
    note(&format!(
        "A budget of {budget} calls buys about {}, each validated on {} cases, if a case takes one call. Losers cost less.",
        counted(plan.validations as usize, "candidate"),
        plan.val_cases
    ));
    if plan.validations == 0 {
        warn("this budget may not reach a single proposal; raise --budget");
    }
    if !has_val {
        warn("there is no val case, so candidates are ranked on the cases that they learned from");
    }
}
