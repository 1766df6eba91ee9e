//! A proposal, for a developer and for the owner.

use munshi_agent::internal::words::counted;

use super::{Page, changed_examples, evidence};
use crate::engine::gate::{Evidence, Regression, Verdict};
use crate::engine::proposal::{ExampleChanges, Proposal};
use crate::engine::target::Target;
use crate::engine::text::listed;

pub(crate) fn proposal(proposal: &Proposal) -> Page {
    let Proposal { id, path, diagnosis, diff, .. } = proposal;
    let mut page = Page::default();
    page.heading(format!("Proposal {id}: {}", path.display()));
    if !diagnosis.is_empty() {
        page.verbatim(format!("Diagnosis:\n  {}", diagnosis.join("\n  ")));
    }
    let diff = proposal.examples.as_ref().map_or(diff, |examples| &examples.instructions_diff);
    if !diff.is_empty() || proposal.examples.is_none() {
        page.verbatim(diff);
    }
    if let Some(examples) = &proposal.examples {
        page.append(changed_examples(examples));
        if proposal.evidence.target != Target::Agent {
            page.text(
                "Your own program must show the examples as they were tested. `munshi render` prints what to send.",
            );
        }
    }
    page.append(evidence(&proposal.evidence));
    page
}

pub(crate) fn how_to_adopt(Proposal { id, evidence, .. }: &Proposal) -> String {
    match evidence.verdict {
        Verdict::Better => format!("To adopt it: munshi proposals approve {id} --by NAME"),
        Verdict::Unproven => {
            format!("To adopt it all the same: munshi proposals approve {id} --by NAME --accept-unproven --reason WHY")
        }
        Verdict::Regressed | Verdict::Inconclusive => "It cannot be approved.".into(),
    }
}

/// Such as: It rewords the instructions on “Answering”
pub(crate) fn what_it_changes(proposal: &Proposal) -> String {
    let named = |headings: &[String]| {
        let quoted = headings.iter().filter(|heading| !heading.is_empty()).map(|heading| format!("“{heading}”"));
        Some(listed(quoted)).filter(|list| !list.is_empty())
    };
    let reworded = proposal.examples.as_ref().map_or(&proposal.sections, |examples| &examples.reworded);
    let instructions = match (named(reworded), named(&proposal.removed)) {
        (Some(reworded), Some(removed)) => {
            format!("rewords the instructions on {reworded} and deletes those on {removed}")
        }
        (Some(reworded), None) => format!("rewords the instructions on {reworded}"),
        (None, Some(removed)) => format!("deletes the instructions on {removed}"),
        (None, None) => "rewords the instructions".into(),
    };
    let Some(ExampleChanges { instructions_diff, blocks, .. }) = &proposal.examples else {
        return format!("It {instructions}");
    };
    let examples = match blocks.iter().map(|block| block.added.len()).sum() {
        0 => "changes which examples are shown".into(),
        added => format!("adds {}", counted(added, "example")),
    };
    if instructions_diff.is_empty() { format!("It {examples}") } else { format!("It {instructions}, and {examples}") }
}

/// What changes and how sure we are, for the owner.
pub(crate) fn in_a_sentence(proposal: &Proposal) -> String {
    let (change, evidence) = (what_it_changes(proposal), &proposal.evidence);
    // The first release recorded the cause of a regression in its reason alone.
    if evidence.regression == Some(Regression::LockedSection) || evidence.reason.starts_with("the locked section") {
        return format!("{change}. It changes a locked section, which no proposal may do, so it cannot be approved.");
    }
    if evidence.tested_no_prompt() {
        return format!("{change}. No model read the new instructions, so they are untested and could break anything.");
    }
    let (fixed, broken, total) = (evidence.fixed.len(), evidence.broken.len(), evidence.after.all.total);
    let sentence =
        format!("{change}, fixing {fixed} and breaking {broken} of {total} test cases; {}.", sureness(evidence));
    match evidence.lost_labels.as_slice() {
        [] => sentence,
        lost => {
            let labels = listed(lost.iter().map(|lost| format!("“{}”", lost.label)));
            format!("{sentence} But it seldom or never gives the answer {labels} where that is right.")
        }
    }
}

fn sureness(evidence: &Evidence) -> String {
    let cause = match (evidence.verdict, evidence.regression) {
        (Verdict::Better, _) => {
            let odds = (1.0 / evidence.p_value.max(0.001)).floor();
            return format!(
                "luck alone would do as well on unseen cases at most 1 time in {odds}, so the gain is proven"
            );
        }
        (Verdict::Unproven, _) => return "nothing important broke, but no gain is proven".into(),
        (Verdict::Inconclusive, _) => "its test did not finish",
        (_, Some(Regression::EasyOrPinnedCase)) => "it breaks a case that must never break",
        (_, Some(Regression::HoldoutFell)) => "it does worse on the cases that were kept back to judge it",
        (_, Some(Regression::TrainAndValFell)) => "it does clearly worse on the practice cases",
        _ => &evidence.reason,
    };
    format!("{cause}, so it cannot be approved")
}
