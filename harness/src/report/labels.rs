//! Tables of recall for each label.

use super::Page;
use crate::engine::eval::labels::Recall;
use crate::engine::text::clipped;

const LABELS_SHOWN: usize = 24;

fn share(recall: &Recall) -> String {
    format!("{}/{} = {:.0}%", recall.correct, recall.total, recall.recall * 100.0)
}

/// A table of at most the first few of `rows`. `first` says which those are.
pub(super) fn capped<const N: usize>(header: [&str; N], rows: Vec<[String; N]>, first: &str) -> Page {
    let (mut page, count) = (Page::default(), rows.len());
    if count > 0 {
        page.table(header, rows.into_iter().take(LABELS_SHOWN).map(|row| row.map(|cell| clipped(&cell, 60))));
    }
    if count > LABELS_SHOWN {
        page.text(format!("Those are the {LABELS_SHOWN} {first} of {count} labels. The JSON has them all."));
    }
    page
}

pub(super) fn of_a_run(recall: &[Recall]) -> Page {
    let mut worst_first: Vec<&Recall> = recall.iter().collect();
    worst_first.sort_by(|a, b| a.recall.total_cmp(&b.recall));
    capped(["Label", "Recall"], worst_first.into_iter().map(|it| [it.label.clone(), share(it)]).collect(), "weakest")
}

/// Both sides ran the same cases, so they have the same labels in the same order.
pub(super) fn before_and_after(before: &[Recall], after: &[Recall]) -> Page {
    let mut pairs: Vec<(&Recall, &Recall)> = before.iter().zip(after).collect();
    let rank = |(before, after): &(&Recall, &Recall)| (before.correct == after.correct, after.recall - before.recall);
    pairs.sort_by(|a, b| rank(a).0.cmp(&rank(b).0).then(rank(a).1.total_cmp(&rank(b).1)));
    let rows = pairs.into_iter().map(|(before, after)| [after.label.clone(), share(before), share(after)]);
    capped(["Label", "Recall before", "Recall after"], rows.collect(), "most affected")
}
