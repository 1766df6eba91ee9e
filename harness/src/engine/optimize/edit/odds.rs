//! Draws the next kind of edit, favouring those that have paid.

use std::collections::BTreeMap;

use super::kinds::{EditKind, KINDS};
use crate::engine::optimize::pool::weighted;

/// How often each kind of edit has been tried, and has beaten its parent.
#[derive(Default)]
pub(in crate::engine::optimize) struct EditOdds(BTreeMap<&'static str, (u32, u32)>);

impl EditOdds {
    pub(in crate::engine::optimize) fn choose(
        &self,
        clusters: usize,
        lines: usize,
        random: &mut fastrand::Rng,
    ) -> &'static EditKind {
        let applies = |kind: &EditKind| clusters >= kind.fewest_clusters && lines >= kind.fewest_lines;
        if let Some(opening) = KINDS.iter().find(|kind| self.0.is_empty() && applies(kind)) {
            return opening;
        }
        let weight = |kind: &EditKind| {
            let (tried, paid) = self.0.get(kind.name).copied().unwrap_or_default();
            if applies(kind) { (kind.prior + f64::from(paid)) / f64::from(1 + tried) } else { 0.0 }
        };
        &KINDS[weighted(&KINDS.each_ref().map(weight), random)]
    }

    pub(in crate::engine::optimize) fn note(&mut self, kind: &'static str, paid: bool) {
        let counts = self.0.entry(kind).or_default();
        *counts = (counts.0 + 1, counts.1 + u32::from(paid));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spends_on_the_kind_of_edit_that_pays() {
        let (mut record, mut random) = (EditOdds::default(), fastrand::Rng::with_seed(1));
        let mut rewrites = 0;
        for _ in 0..200 {
            let kind = record.choose(3, 5, &mut random).name;
            record.note(kind, kind == "rewrite");
            rewrites += usize::from(kind == "rewrite");
        }
        assert!(rewrites > 150, "{rewrites}");
    }

    #[test]
    fn draws_only_a_kind_that_applies() {
        let (mut record, mut random) = (EditOdds::default(), fastrand::Rng::with_seed(1));
        assert_eq!([2, 1].map(|clusters| record.choose(clusters, 1, &mut random).name), ["sweep", "add_line"]);
        record.note("sweep", true);
        assert!((0..200).all(|_| ["add_line", "rewrite"].contains(&record.choose(1, 1, &mut random).name)));
    }
}
