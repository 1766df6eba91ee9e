//! Renders runs, verdicts and searches: for the terminal, as Markdown, as HTML and as JUnit.

pub(crate) mod html;
pub(crate) mod junit;
mod markdown;
mod page;
pub(crate) mod progress;
mod scores;
mod search;
pub(crate) mod terminal;
mod verdict;
mod visible;

use munshi_agent::model::Identity;

pub(crate) use page::Page;
pub(crate) use scores::{comparison, failures, run};
pub(crate) use search::{diagnoses, search};
pub(crate) use verdict::{evidence, in_a_sentence, proposal, sides, uncompared, verdict};

use crate::engine::eval::Score;
use crate::engine::target::Target;
use crate::engine::text::{clipped, model_name};

/// Nobody reads a longer list of ids, and the JSON report has them all.
const IDS_LISTED: usize = 20;
const ID_CHARS: usize = 120;

/// `17/20 = 85% (64–95%)`
pub(crate) fn scored(score: &Score) -> String {
    if score.total == 0 {
        return "no cases".into();
    }
    let ([low, high], accuracy) = (score.interval.map(|bound| bound * 100.0), score.accuracy * 100.0);
    format!("{}/{} = {accuracy:.0}% ({low:.0}–{high:.0}%)", score.correct, score.total)
}

/// `a, b, c and 40 more`, on one line.
fn listed(ids: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut ids = ids.into_iter();
    let first: Vec<String> = ids.by_ref().take(IDS_LISTED).map(|id| clipped(id.as_ref(), ID_CHARS)).collect();
    match ids.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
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
        (Target::Custom { name }, None) => name.clone(),
        _ => model_name(model),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_ends_with_a_count_of_the_rest() {
        assert_eq!(listed(["a\nb", "c"]), "a b, c");
        assert!(listed((0..1000).map(|id| id.to_string())).ends_with("18, 19 and 980 more"));
    }
}
