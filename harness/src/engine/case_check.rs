//! What a set of cases can prove, and what weakens it. No case is run, so this is no look at the holdout.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use super::case::{Case, Split};
use super::eval::labels::labels;
use super::gate::looks::{Claim, Judgment, Turn};
use super::overlap::{Overlap, Quoting};
use super::stats::fewest_fixes;
use super::variant::Variant;

#[derive(Serialize)]
pub(crate) struct CaseCheck {
    pub(crate) total: usize,
    pub(crate) splits: BTreeMap<Split, SplitSize>,
    /// Sets of cases with one input.
    pub(crate) copies: Vec<Vec<String>>,
    pub(crate) near_copies: Vec<Vec<String>>,
    /// Sets of cases with one input and more than one label.
    pub(crate) conflicts: Vec<Vec<String>>,
    /// Holdout cases that are also in train or val.
    pub(crate) leaked: Vec<String>,
    /// For each prompt that quotes any holdout case, those cases.
    pub(crate) quoted: BTreeMap<String, Vec<String>>,
    pub(crate) groups_in_two_splits: Vec<String>,
    pub(crate) holdout: Strength,
}

#[derive(Serialize)]
pub(crate) struct SplitSize {
    pub(crate) cases: usize,
    /// Cases that share a group or an input count once.
    pub(crate) pieces_of_evidence: usize,
    pub(crate) labels: BTreeMap<String, usize>,
}

/// What the holdout could prove of the next variant.
#[derive(Serialize)]
pub(crate) struct Strength {
    /// Leaving out the cases that are also in train or val, or are quoted in the prompt in force.
    pub(crate) pieces_of_evidence: usize,
    pub(crate) variants_judged: usize,
    pub(crate) level: f64,
    /// How many pieces a variant must fix, while breaking none.
    pub(crate) fewest_fixes: usize,
    /// Those fixes as a share of the pieces, from 0 to 1. `None` if no gain could be proven.
    pub(crate) smallest_gain: Option<f64>,
}

impl CaseCheck {
    pub(crate) fn of(cases: &[Case], current: &Variant, variants: &[Variant], history: &[Judgment]) -> Self {
        let current_text = current.soul.text();
        let overlap = Overlap::under(cases, &current_text);
        let quoted_in =
            |prompt: &Variant| overlap.quoted(Quoting { variant: &prompt.soul.text(), current: &current_text });
        let quoted =
            [current].into_iter().chain(variants).map(|prompt| (prompt.name.clone(), overlap.ids(&quoted_in(prompt))));
        let (leaked, labels) =
            (overlap.leaked(), labels(cases.iter().map(|case| (case.task.as_deref(), &case.expect))));
        let size = |split: Split| {
            let is_in = |case: &usize| cases[*case].split == split;
            let counts =
                labels.iter().map(|label| (label.name.clone(), label.cases.iter().copied().filter(is_in).count()));
            let (own, labels) = ((0..cases.len()).filter(is_in), counts.collect());
            (split, SplitSize { cases: own.clone().count(), pieces_of_evidence: overlap.count_pieces(own), labels })
        };
        let mut splits_of_groups: BTreeMap<&String, BTreeSet<Split>> = BTreeMap::new();
        cases.iter().for_each(|case| _ = splits_of_groups.entry(&case.group).or_default().insert(case.split));
        splits_of_groups.retain(|_, splits| splits.len() > 1);
        Self {
            total: cases.len(),
            splits: [Split::Train, Split::Val, Split::Holdout].map(size).into(),
            copies: overlap.ids_of_sets(&overlap.copies(0..cases.len())),
            near_copies: overlap.ids_of_sets(&overlap.near_copies()),
            conflicts: overlap.ids_of_sets(&overlap.conflicts()),
            quoted: quoted.filter(|(_, ids)| !ids.is_empty()).collect(),
            groups_in_two_splits: splits_of_groups.into_keys().cloned().collect(),
            leaked: overlap.ids(&leaked),
            holdout: Strength::of(
                &overlap,
                &leaked.into_iter().chain(quoted_in(current)).collect(),
                history,
                current.soul.hash(),
            ),
        }
    }

    /// Returns true if it found nothing that a person should mend. Near copies are left to their judgment.
    pub(crate) fn is_clean(&self) -> bool {
        self.copies.is_empty() && self.quoted.is_empty() && self.groups_in_two_splits.is_empty()
    }
}

impl Strength {
    fn of(overlap: &Overlap, seen: &HashSet<usize>, history: &[Judgment], in_force: String) -> Self {
        let unseen = || overlap.holdout().filter(|case| !seen.contains(case));
        let turn = Turn::of(
            &Claim { before: in_force, ..Claim::default() },
            &unseen().map(|case| overlap.input_hash(case)).collect(),
            history,
        );
        let (pieces, fixes) = (overlap.count_pieces(unseen()), fewest_fixes(turn.level));
        Self {
            pieces_of_evidence: pieces,
            variants_judged: turn.number - 1,
            level: turn.level,
            fewest_fixes: fixes,
            smallest_gain: (fixes <= pieces).then(|| fixes as f64 / pieces as f64),
        }
    }
}
