//! What weakens a set of cases, or a verdict that rests on them.

use munshi_agent::internal::words::counted;

use crate::engine::eval::labels::LostLabel;
use crate::engine::gate::{Doubts, Evidence};
use crate::engine::text::listed;

const SETS_SHOWN: usize = 5;

fn with_ids(finding: &str, ids: &[String]) -> Option<String> {
    (!ids.is_empty()).then(|| format!("{finding} ({}): {}", ids.len(), listed(ids)))
}

fn sets(finding: &str, sets: &[Vec<String>]) -> Option<String> {
    let shown: Vec<String> = sets.iter().take(SETS_SHOWN).map(listed).collect();
    let rest = if sets.len() > shown.len() { "; and more" } else { "" };
    (!sets.is_empty()).then(|| format!("{finding} ({}): {}{rest}", counted(sets.len(), "set"), shown.join("; ")))
}

pub(super) fn copies(found: &[Vec<String>]) -> Option<String> {
    sets("duplicate cases have the same input, so each set is one piece of evidence", found)
}

pub(super) fn leaked(ids: &[String]) -> Option<String> {
    with_ids("holdout cases that are also in train or val prove nothing", ids)
}

pub(super) fn quoted(prompt: &str, ids: &[String]) -> Option<String> {
    with_ids(&format!("holdout cases that are quoted in {prompt} prove nothing about it"), ids)
}

pub(super) fn conflicts(found: &[Vec<String>]) -> Option<String> {
    sets("one input has conflicting labels, so no prompt can pass them all", found)
}

pub(super) fn near_copies(found: &[Vec<String>]) -> Option<String> {
    sets("near copies count as separate evidence until you give each set one `group` and one split", found)
}

pub(super) fn split_groups(groups: &[String]) -> Option<String> {
    with_ids("groups lie in two splits, which lets a search learn its own test", groups)
}

fn lost_labels(lost: &[LostLabel]) -> String {
    let recall = |LostLabel { label, total, before, after }: &LostLabel| {
        format!("“{label}” from {before}/{total} to {after}/{total}")
    };
    listed(lost.iter().map(recall))
}

fn earlier_verdicts(evidence: &Evidence) -> String {
    listed(evidence.earlier_verdicts.iter().map(ToString::to_string))
}

/// Each is a clause with no full stop.
pub(crate) fn warnings(evidence: &Evidence) -> Vec<String> {
    let (doubts, lost) = (&evidence.doubts, &evidence.lost_labels);
    let has_wavered = evidence.earlier_verdicts.iter().any(|earlier| *earlier != evidence.verdict);
    let found = [
        evidence.judge.as_ref().and_then(super::judge::doubt),
        with_ids("no case sent these changed sections to the model, so they are untested", &evidence.untested_sections),
        leaked(&doubts.leaked),
        quoted(&evidence.after.variant, &doubts.quoted),
        (doubts.left_out > 0).then(|| {
            format!(
                "the holdout has lost {} since it was last used; choosing cases by their results can prove anything",
                counted(doubts.left_out, "case")
            )
        }),
        copies(&doubts.copies),
        conflicts(&doubts.conflicts),
        near_copies(&doubts.near_copies).map(|finding| format!("the gain is proven only because {finding}")),
        (!lost.is_empty())
            .then(|| format!("a label is now seldom or never given; recall fell for {}", lost_labels(lost))),
        has_wavered
            .then(|| format!("this variant has met this holdout before, and was {}", earlier_verdicts(evidence))),
    ];
    found.into_iter().flatten().collect()
}

/// The same in whole sentences, with no ids.
pub(crate) fn warnings_for_the_owner(evidence: &Evidence) -> Vec<String> {
    let (Doubts { leaked, quoted, near_copies, .. }, lost) = (&evidence.doubts, &evidence.lost_labels);
    let has_wavered = evidence.earlier_verdicts.iter().any(|earlier| *earlier != evidence.verdict);
    let found = [
        (evidence.judge.as_ref().and_then(super::judge::doubt))
            .map(|_| "Another model marked the answers, and it has not been shown to mark as a person would.".into()),
        (!lost.is_empty()).then(|| format!("The cases that it gets right fell for {}.", lost_labels(lost))),
        (!evidence.untested_sections.is_empty()).then(|| {
            format!(
                "No test case used the instructions on {}, so that change is untested.",
                listed(&evidence.untested_sections)
            )
        }),
        (!leaked.is_empty() || !quoted.is_empty()).then(|| {
            "Some test cases were known to whoever wrote this change, so they were not counted as proof.".into()
        }),
        (!near_copies.is_empty())
            .then(|| "The proof rests on test cases that are nearly the same, so it is weaker than it looks.".into()),
        (evidence.cases_not_run > 0).then(|| {
            format!("The test stopped early, and left {} untried.", counted(evidence.cases_not_run, "test case"))
        }),
        has_wavered.then(|| format!("This same change was tested before, and found {}.", earlier_verdicts(evidence))),
    ];
    found.into_iter().flatten().collect()
}
