//! Prompts, whole and as what changed between two of them.

use maud::{Markup, html};

use crate::engine::diff::prompt_diff;

/// A unified diff, with words in place of its signs, which would run into the dashes of a list.
pub(crate) fn diff(text: &str) -> Markup {
    html! {
        pre.card { @for line in text.lines().skip(2) {
            @match line.split_at_checked(1).unwrap_or_default() {
                ("+", added) => ins { b { "Added " } (added) },
                ("-", removed) => del { b { "Removed " } (removed) },
                ("@", _) => span.same.quiet { "…" },
                (_, kept) => span.same { (kept) },
            }
        } }
    }
}

/// The first prompt whole, and each other as a diff against it. Takes each one's name, and its text if that was kept.
pub(super) fn against_the_first(prompts: &[(&str, Option<&str>)]) -> Markup {
    let mut known: Vec<(&str, &str)> = Vec::new();
    for (name, text) in prompts.iter().filter_map(|(name, text)| Some((*name, (*text)?))) {
        // One prompt may have been run on several models.
        if !known.contains(&(name, text)) {
            known.push((name, text));
        }
    }
    html! {
        @if let Some(((first_name, first), others)) = known.split_first() {
            h2 { @if others.is_empty() { "Prompt" } @else { "Prompts" } }
            details { summary { "The text of " (first_name) } pre.card { (first) } }
            @for (name, text) in others {
                @if text == first {
                    p.quiet { (name) " has the same text." }
                } @else {
                    details open[others.len() == 1] {
                        summary { (name) ", against " (first_name) }
                        (diff(&prompt_diff([first_name, name], [first, text])))
                    }
                }
            }
        }
    }
}
