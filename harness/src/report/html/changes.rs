//! What a gate fixed and broke, from its evidence alone.

use maud::{Markup, html};
use serde_json::Value;

use crate::engine::gate::{Change, Evidence};
use crate::engine::text::{clipped, in_words};

/// A proposal's page must open quickly. The gate's own report has every case.
const CHANGES_SHOWN: usize = 2000;

/// The cases that were broken and fixed, each with its answer before and after.
pub(crate) fn changes(evidence: &Evidence) -> Markup {
    changes_up_to(CHANGES_SHOWN, evidence)
}

pub(super) fn changes_up_to(limit: usize, evidence: &Evidence) -> Markup {
    let lines =
        |value: &Value| in_words(value).lines().take(20).map(|line| clipped(line, 600)).collect::<Vec<_>>().join("\n");
    let shown = |answer: &Value| match ["text", "verdict"].iter().find_map(|field| answer.get(field)).unwrap_or(answer)
    {
        Value::Null => "No answer".into(),
        telling => lines(telling),
    };
    let list = |title: &str, ids: &[String], (before, after): (&str, &str)| {
        let moved: Vec<&Change> = evidence.changes_of(ids).collect();
        html! {
            h2 { (title) " (" (ids.len()) ")" }
            @if moved.len() > limit { p.quiet { "These are the first " (limit) "." } }
            @if moved.is_empty() { p.quiet { "None." } }
            @for change in moved.iter().take(limit) {
                div.card {
                    p.lines { strong { (lines(&change.input)) } " " span.quiet { (change.id) } }
                    div.sides {
                        div class=(before) { p.eyebrow { "Before" } p.lines { (shown(&change.before)) } }
                        div class=(after) { p.eyebrow { "After" } p.lines { (shown(&change.after)) } }
                    }
                }
            }
        }
    };
    html! {
        (list("Cases broken", &evidence.broken, ("right", "wrong")))
        (list("Cases fixed", &evidence.fixed, ("wrong", "right")))
    }
}
