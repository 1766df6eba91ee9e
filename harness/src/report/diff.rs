//! The page for `diff`.

use munshi_agent::internal::words::counted;
use serde_json::Value;

use super::names::short_names;
use super::{Page, scored, worded};
use crate::engine::diff::{Answered, ChangedAnswer, Diff, Side};
use crate::engine::eval::Outcome;
use crate::engine::stats::SIGNIFICANCE;
use crate::engine::text::{ID_CHARS, chance, clipped, gist, listed, plain_text, short};

const CHANGES_SHOWN: usize = 20;

pub(crate) fn diff(diff: &Diff) -> Page {
    let (mut page, Diff { before, after, .. }) = (Page::default(), diff);
    let names = short_names(&[&before.variant, &after.variant]);
    let side = |when: &str, name: &String, side: &Side| {
        [when.into(), name.clone(), short(&side.prompt_hash), scored(&side.score), side.score.errors.to_string()]
    };
    page.table(
        ["Run", "Variant", "Prompt", "Correct (95% interval)", "Errors"],
        [side("before", &names[0], before), side("after", &names[1], after)],
    );
    match &diff.prompt_diff {
        Some(text) => page.verbatim(text),
        None if before.prompt_hash == after.prompt_hash => page.text("The prompt is the same."),
        None => page.text("The prompts differ, but a baseline or a report of Munshi 0.1.0 does not keep the text."),
    };
    if !diff.settings.is_empty() {
        let shown = |value: &Value| if value.is_null() { "none".into() } else { clipped(&plain_text(value), 200) };
        let rows = diff.settings.iter().map(|it| [it.name.into(), shown(&it.before), shown(&it.after)]);
        page.table(["Setting", "Before", "After"], rows);
    }
    page.append(changes(&diff.changes));
    for (why, ids) in [
        ("only in the first run", &diff.only_before),
        ("only in the second run", &diff.only_after),
        ("changed since", &diff.changed_cases),
    ] {
        if !ids.is_empty() {
            page.text(format!("Not compared, being {why} ({}): {}", ids.len(), listed(ids)));
        }
    }
    if diff.holdout_left_out > 0 {
        let cases = counted(diff.holdout_left_out, "holdout case");
        page.text(format!("Left out: {cases}. --split all takes in the holdout, and counts as a look at it."));
    }
    if !diff.errored.is_empty() {
        page.text(format!("Errored ({}): {}", diff.errored.len(), listed(&diff.errored)));
    }
    page.text(test(diff));
    page
}

fn changes(changes: &[ChangedAnswer]) -> Page {
    let kind = |change: &ChangedAnswer| match (change.before.outcome, change.after.outcome) {
        (Outcome::Pass, Outcome::Fail) => "Broken",
        (Outcome::Fail, Outcome::Pass) => "Fixed",
        _ => "Other changed answers",
    };
    let answered = |it: &Answered| format!("{} ({})", gist(&it.answer), worded(it.outcome));
    let lines = |change: &&ChangedAnswer| {
        let (id, input) = (clipped(&change.id, ID_CHARS), gist(&change.input));
        format!("\n  {id}: {input}\n    before: {}\n    after:  {}", answered(&change.before), answered(&change.after))
    };
    let mut page = Page::default();
    for title in ["Broken", "Fixed", "Other changed answers"] {
        let moved: Vec<&ChangedAnswer> = changes.iter().filter(|change| kind(change) == title).collect();
        let rest = if moved.len() > CHANGES_SHOWN {
            format!(", the first {CHANGES_SHOWN}; --json has all")
        } else {
            String::new()
        };
        if !moved.is_empty() {
            let shown: String = moved.iter().take(CHANGES_SHOWN).map(lines).collect();
            page.verbatim(format!("{title} ({}{rest}):{shown}", moved.len()));
        }
    }
    page
}

fn test(diff: &Diff) -> String {
    let (fixed, broken) = (diff.fixed.len(), diff.broken.len());
    let reading = if !diff.errored.is_empty() {
        "Inconclusive"
    } else if diff.p_value > SIGNIFICANCE {
        "No proven difference"
    } else {
        "The difference is more than luck"
    };
    let cases = counted(diff.after.score.total, "case");
    format!("{reading}: {fixed} fixed and {broken} broken of {cases} ({}).", chance(diff.p_value))
}
