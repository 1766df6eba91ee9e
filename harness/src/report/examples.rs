//! The examples that a proposal adds or drops.

use munshi_agent::internal::examples::Example;
use munshi_agent::internal::words::counted;

use super::Page;
use crate::engine::proposal::{ChangedBlock, ExampleChanges};
use crate::engine::text::plain_text;

/// Hints come by the hundred, and a list of them all would bury the verdict.
const MOST_HINTS_LISTED: usize = 20;

pub(crate) fn changed_examples(changes: &ExampleChanges) -> Page {
    let mut page = Page::default();
    for block in &changes.blocks {
        let title =
            if block.section.is_empty() { "Examples".into() } else { format!("Examples for “{}”", block.section) };
        page.heading(title).text(how_shown(block));
        match block.added.iter().filter(|example| example.own_words).count() {
            0 => &mut page,
            own => page.text(format!(
                "The owner's own words are in {}, marked below. Whoever is given the prompt can read them.",
                counted(own, "new example")
            )),
        };
        // Those that the model is shown come first, so what is left out here is only ever a hint.
        let most = if block.hints && block.nearest == 0 { block.fixed.max(MOST_HINTS_LISTED) } else { usize::MAX };
        let listed: Vec<&Example> =
            block.added.iter().enumerate().filter(|(at, it)| *at < most || it.own_words).map(|(_, it)| it).collect();
        let rows = (listed.iter().map(|it| row("Added", it))).chain(block.dropped.iter().map(|it| row("Dropped", it)));
        // With no example left there is nothing to choose among, and the whole list would bury the verdict.
        if block.total > 0 && (!block.added.is_empty() || !block.dropped.is_empty()) {
            page.table(["Change", "Input", "Reply"], rows);
        }
        if listed.len() < block.added.len() {
            let others = counted(block.added.len() - listed.len(), "more hint");
            page.text(format!("It adds {others} from the training cases. The proposed prompt's file has them all."));
        }
    }
    page
}

fn how_shown(ChangedBlock { total, fixed, nearest, hints, added, dropped, .. }: &ChangedBlock) -> String {
    let which = match (*fixed, *nearest) {
        (0, 0) if *hints => "none of them".into(),
        (0, 0) => return format!("None is left: it drops {}.", counted(dropped.len(), "example")),
        (fixed, 0) if fixed == *total => "them all".into(),
        (fixed, 0) => format!("the first {fixed}"),
        (0, nearest) => format!("the {nearest} most like it"),
        (fixed, nearest) => format!("the first {fixed}, and then the {nearest} most like it"),
    };
    let only_moved = if added.is_empty() && dropped.is_empty() { " Only that, or their order, changes." } else { "" };
    let as_hints = if *hints { " All of them are hints, which can tip a choice when the model is unsure." } else { "" };
    format!(
        "The prompt would hold {}. With each question, the model is shown {which}.{as_hints}{only_moved}",
        counted(*total, "example")
    )
}

fn row(change: &str, example: &Example) -> [String; 3] {
    let change = if example.own_words { format!("{change}: the owner's own words") } else { change.into() };
    let reply: Vec<String> = example.steps.iter().cloned().chain([plain_text(&example.reply)]).collect();
    [change, example.question(), reply.join("\n")]
}
