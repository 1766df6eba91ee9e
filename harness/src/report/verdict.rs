//! Pages for the gate and for proposals.

use super::{Page, scored, subject};
use crate::engine::gate::{Evidence, Side, Uncompared, Verdict};
use crate::engine::proposal::Proposal;
use crate::engine::text::{clipped, gist, model_name, short};

const CHANGES_SHOWN: usize = 12;

/// The scores before and after.
pub(crate) fn sides(evidence: &Evidence) -> Page {
    let mut page = Page::default();
    page.heading(format!("Gate with {}", subject(&evidence.target, evidence.model.as_ref())));
    let digest = |side: &Side| side.model.as_ref().map(|model| model.digest.clone());
    let side = |side: &Side| {
        let name = match digest(&evidence.before) == digest(&evidence.after) {
            true => side.variant.clone(),
            false => format!("{} with {}", side.variant, model_name(side.model.as_ref())),
        };
        [name, short(&side.prompt_hash), scored(&side.holdout), scored(&side.all)]
    };
    page.table(
        ["Variant", "Prompt", "Holdout (95% interval)", "All cases"],
        [&evidence.before, &evidence.after].map(side),
    );
    page
}

pub(crate) fn evidence(evidence: &Evidence) -> Page {
    let mut page = sides(evidence);
    for (title, ids) in [("Broken", &evidence.broken), ("Fixed", &evidence.fixed)] {
        let changes = ids.iter().take(CHANGES_SHOWN).filter_map(|id| evidence.changes.iter().find(|it| it.id == *id));
        let lines: Vec<String> = changes
            .map(|change| {
                format!(
                    "  {}: {}\n    before: {}\n    after:  {}",
                    change.id,
                    gist(&change.input),
                    gist(&change.before),
                    gist(&change.after)
                )
            })
            .collect();
        if !ids.is_empty() {
            let rest = if ids.len() > lines.len() { format!(", the first {}", lines.len()) } else { String::new() };
            page.verbatim(format!("{title} ({}{rest}):\n{}", ids.len(), lines.join("\n")));
        }
    }
    page.append(verdict(evidence));
    page
}

pub(crate) fn verdict(evidence: &Evidence) -> Page {
    let mut page = Page::default();
    if !evidence.flaky.is_empty() {
        page.text(format!(
            "Flaky over {} repeats: {}.",
            evidence.repeats,
            Vec::from_iter(evidence.flaky.iter().cloned()).join(", ")
        ));
    }
    page.text(format!("Verdict: {}. In short, {}.", evidence.verdict, evidence.reason));
    if let Some(more) = evidence.more_cases_needed {
        page.text(format!("If the gain is real and of this size, about {more} more holdout cases would prove it."));
    }
    page
}

pub(crate) fn uncompared(Uncompared { added, changed, removed, failing }: &Uncompared) -> Page {
    let mut page = Page::default();
    for (how, ids) in [("added", added), ("changed", changed), ("removed", removed)] {
        if !ids.is_empty() {
            let listed = clipped(&ids.join(", "), 400);
            page.text(format!("Not compared, being {how} since the baseline ({}): {listed}", ids.len()));
        }
    }
    if !failing.is_empty() {
        let listed = clipped(&failing.join(", "), 400);
        page.text(format!("Of those, {} FAIL today, and the verdict does not count them: {listed}", failing.len()));
    }
    page
}

/// What changes and how sure we are, for the owner.
pub(crate) fn in_a_sentence(proposal: &Proposal) -> String {
    let (evidence, named) = (&proposal.evidence, proposal.sections.iter().filter(|heading| !heading.is_empty()));
    let part = match named.map(|heading| format!("“{heading}”")).collect::<Vec<_>>().join(" and ") {
        headings if headings.is_empty() => "the instructions".into(),
        headings => format!("the instructions on {headings}"),
    };
    let sureness = match evidence.verdict {
        Verdict::Better => {
            let odds = (1.0 / evidence.p_value.max(0.001)).floor();
            format!("luck alone would do as well on unseen cases at most 1 time in {odds}, so the gain is proven")
        }
        Verdict::Unproven => "nothing important broke, but no gain is proven".into(),
        Verdict::Regressed => "it makes Munshi worse, so it cannot be approved".into(),
        Verdict::Inconclusive => "its test did not finish, so it cannot be approved".into(),
    };
    let (fixed, broken, total) = (evidence.fixed.len(), evidence.broken.len(), evidence.after.all.total);
    format!("It rewords {part}, fixing {fixed} and breaking {broken} of {total} test cases; {sureness}.")
}

pub(crate) fn proposal(proposal: &Proposal) -> Page {
    let Proposal { id, path, diagnosis, diff, .. } = proposal;
    let mut page = Page::default();
    page.heading(format!("Proposal {id}: {}", path.display()));
    if !diagnosis.is_empty() {
        page.verbatim(format!("Diagnosis:\n  {}", diagnosis.join("\n  ")));
    }
    page.verbatim(diff).append(evidence(&proposal.evidence));
    page.text(match proposal.evidence.verdict {
        Verdict::Better => format!("To adopt it: munshi proposals approve {id} --by NAME"),
        Verdict::Unproven => {
            format!("To adopt it all the same: munshi proposals approve {id} --by NAME --accept-unproven --reason WHY")
        }
        Verdict::Regressed | Verdict::Inconclusive => "It cannot be approved.".into(),
    });
    page
}
