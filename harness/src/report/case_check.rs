//! The page for `cases check`.

use munshi_agent::internal::words::counted;

use super::{Page, labels, warnings};
use crate::engine::case::Split;
use crate::engine::case_check::{CaseCheck, Strength};
use crate::engine::text::level_text;

pub(crate) fn case_check(check: &CaseCheck) -> Page {
    let mut page = Page::default();
    let sizes = check
        .splits
        .iter()
        .map(|(split, size)| [split.to_string(), size.cases.to_string(), size.pieces_of_evidence.to_string()]);
    page.heading(counted(check.total, "case")).table(["Split", "Cases", "Pieces of evidence"], sizes);

    let splits = [Split::Train, Split::Val, Split::Holdout].map(|split| &check.splits[&split].labels);
    let mut counts: Vec<_> = splits[0].keys().map(|label| (label, splits.map(|counts| counts[label]))).collect();
    counts.sort_by_key(|(_, counts)| counts.iter().sum::<usize>());
    let rows = counts
        .into_iter()
        .map(|(label, [train, val, holdout])| [label.clone(), train.to_string(), val.to_string(), holdout.to_string()]);
    page.append(labels::capped(["Label", "Train", "Val", "Holdout"], rows.collect(), "rarest"));

    let findings = [
        warnings::leaked(&check.leaked),
        warnings::copies(&check.copies),
        warnings::conflicts(&check.conflicts),
        warnings::split_groups(&check.groups_in_two_splits),
        warnings::near_copies(&check.near_copies),
    ];
    let quoted = check.quoted.iter().map(|(prompt, ids)| warnings::quoted(prompt, ids));
    let findings: Vec<String> = quoted.chain(findings).flatten().collect();
    if findings.is_empty() {
        page.text("Every case is separate evidence, or is in a group that says otherwise.");
    }
    findings.iter().for_each(|finding| _ = page.text(format!("Warning: {finding}.")));
    page.text(strength(&check.holdout));
    page
}

fn strength(holdout: &Strength) -> String {
    let Strength { pieces_of_evidence: pieces, fewest_fixes: fixes, .. } = holdout;
    let level = level_text(holdout.level);
    let turn = match holdout.variants_judged {
        0 => format!("The holdout has judged no variant, so the first will be tested at {level}."),
        judged => format!(
            "The holdout has judged {}, so the next will be tested at {level}; a holdout that is more than half new starts again at 0.05.",
            counted(judged, "variant")
        ),
    };
    match holdout.smallest_gain {
        Some(gain) => format!(
            "{turn} The smallest gain that it could prove is {:.1} points: {fixes} of its {pieces} pieces of evidence fixed, and none broken.",
            gain * 100.0
        ),
        None => format!(
            "{turn} It can prove no gain, since that takes {fixes} pieces of evidence and it has {pieces}; add holdout cases."
        ),
    }
}
