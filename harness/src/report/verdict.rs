//! Pages for the gate.

use super::warnings::warnings;
use super::{Page, labels, scored, subject};
use crate::engine::gate::{Evidence, Side, Test, Uncompared};
use crate::engine::target::PromptSettings;
use crate::engine::text::{ID_CHARS, clipped, gist, level_text, listed, model_name, short};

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
    let all = if evidence.cases_not_run > 0 { "All cases run" } else { "All cases" };
    page.table(["Variant", "Prompt", "Holdout (95% interval)", all], [&evidence.before, &evidence.after].map(side));
    if let Some(PromptSettings { temperature, max_tokens, think, schema, tools }) = evidence.target.settings() {
        let settings = [
            temperature.map(|temperature| format!("a temperature of {temperature}")),
            max_tokens.map(|tokens| format!("replies of up to {tokens} tokens")),
            think.then(|| "thinking".into()),
            schema.as_ref().map(|schema| format!("the schema {}", clipped(&schema.to_string(), 80))),
            (!tools.is_empty()).then(|| {
                format!("the tools {}", listed(tools.iter().filter_map(|tool| tool["function"]["name"].as_str())))
            }),
        ];
        page.text(format!("Tested with {}.", settings.into_iter().flatten().collect::<Vec<_>>().join("; ")));
    }
    let sides = [&evidence.before, &evidence.after];
    if let [Some(before), Some(after)] = sides.map(|side| side.credit)
        && sides.iter().any(|side| side.credit.is_some_and(|credit| (credit - side.all.accuracy).abs() > 1e-9))
    {
        page.text(format!("Mean partial credit: {:.1}% before, and {:.1}% after.", before * 100.0, after * 100.0));
    }
    page.append(labels::before_and_after(&evidence.before.recall, &evidence.after.recall));
    page
}

pub(crate) fn evidence(evidence: &Evidence) -> Page {
    let mut page = sides(evidence);
    for (title, ids) in [("Broken", &evidence.broken), ("Fixed", &evidence.fixed)] {
        let changes = evidence.changes_of(ids).take(CHANGES_SHOWN);
        let lines: Vec<String> = changes
            .map(|change| {
                format!(
                    "  {}: {}\n    before: {}\n    after:  {}",
                    clipped(&change.id, ID_CHARS),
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
        page.text(format!("Flaky over {} repeats: {}.", evidence.repeats, listed(&evidence.flaky)));
    }
    let level = level_text(evidence.level);
    match evidence.variant_number {
        Some(1) => page.text(format!("This is the first variant that the holdout has judged, so it is tested at {level}.")),
        Some(number) => page.text(format!(
            "This is variant {number} on this holdout, so it is tested at {level}. New cases restore the level of 0.05, \
             once they are more than half of the holdout."
        )),
        None => &mut page,
    };
    if evidence.test == Test::Sequential {
        page.text("The test is the sequential one, which may stop as soon as the gain is clear.");
    }
    if let Some(note) = stopped_early(evidence) {
        page.text(note);
    }
    warnings(evidence).iter().for_each(|warning| _ = page.text(format!("Warning: {warning}.")));
    page.text(format!("Verdict: {}. In short, {}.", evidence.verdict, evidence.reason));
    if let Some(more) = evidence.more_cases_needed {
        page.text(format!("If the gain is real and of this size, about {more} more holdout cases would prove it."));
    }
    page
}

/// `None` if the gate ran every case.
pub(super) fn stopped_early(evidence: &Evidence) -> Option<String> {
    let (run, not_run) = (evidence.after.all.total, evidence.cases_not_run);
    (not_run > 0).then(|| {
        format!(
            "The gate stopped early: {not_run} of {} cases were not run. Its scores are of the other {run}, and are no \
             fair estimate for the whole set. To run every case, use --full.",
            run + not_run
        )
    })
}

pub(crate) fn uncompared(Uncompared { added, changed, removed, failing }: &Uncompared) -> Page {
    let mut page = Page::default();
    for (how, ids) in [("added", added), ("changed", changed), ("removed", removed)] {
        if !ids.is_empty() {
            let listed = listed(ids);
            page.text(format!("Not compared, being {how} since the baseline ({}): {listed}", ids.len()));
        }
    }
    if !failing.is_empty() {
        let listed = listed(failing);
        page.text(format!("Of those, {} FAIL today, and the verdict does not count them: {listed}", failing.len()));
    }
    page
}
