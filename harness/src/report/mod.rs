//! Renders runs, verdicts and searches: for the terminal, as Markdown, as HTML and as JUnit.

mod case_check;
mod diff;
mod examples;
pub(crate) mod html;
mod judge;
pub(crate) mod junit;
mod labels;
mod markdown;
pub(crate) mod names;
mod page;
pub(crate) mod progress;
mod proposal;
mod scores;
mod search;
pub(crate) mod terminal;
mod verdict;
mod visible;
mod warnings;

use munshi_agent::model::Identity;

pub(crate) use case_check::case_check;
pub(crate) use diff::diff;
pub(crate) use examples::changed_examples;
pub(crate) use judge::judge_check;
pub(crate) use page::Page;
pub(crate) use proposal::{how_to_adopt, in_a_sentence, proposal, what_it_changes};
pub(crate) use scores::{by_tag, comparison, failures, run};
pub(crate) use search::{diagnoses, search};
pub(crate) use verdict::{evidence, sides, uncompared, verdict};
pub(crate) use warnings::{warnings, warnings_for_the_owner};

use crate::engine::eval::Score;
use crate::engine::target::Target;
use crate::engine::text::model_name;

/// `17/20 = 85% (64–95%)`
pub(crate) fn scored(score: &Score) -> String {
    if score.total == 0 {
        return "no cases".into();
    }
    let ([low, high], accuracy) = (score.interval.map(|bound| bound * 100.0), score.accuracy * 100.0);
    format!("{}/{} = {accuracy:.0}% ({low:.0}–{high:.0}%)", score.correct, score.total)
}

/// An enum's JSON name, with spaces.
pub(crate) fn worded(value: impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().replace('_', " ")
}

/// What gave the answers.
fn subject(target: &Target, model: Option<&Identity>) -> String {
    match (target, model) {
        (Target::Command(program), None) => format!("{program:?}"),
        (Target::Command(program), _) => format!("{program:?} on {}", model_name(model)),
        (Target::Http { url, .. }, _) => url.clone(),
        (Target::Custom { name }, None) => name.clone(),
        _ => model_name(model),
    }
}
