//! Chooses what an exact gate runs next. It leaves out only trials that could not change its verdict.

use super::outcomes::{AFTER, BEFORE, Batch, Outcomes};
use super::sequence::{SMALLEST_BATCH, Sequence};
use crate::engine::case::Split;
use crate::engine::eval::Outcome;
use crate::engine::overlap::Overlap;
use crate::engine::stats::SIGNIFICANCE;

/// A small gate is worth seeing whole, so a gate stops early only to save at least this many trials.
const TRIALS_WORTH_SAVING: usize = 20;

/// A suite's cases, sorted by the rule that they bear on.
pub(super) struct Parts<'a> {
    pub(super) overlap: &'a Overlap<'a>,
    /// The cases that must hold, and those that are already paid for.
    pub(super) first: Vec<usize>,
    pub(super) holdout: Vec<usize>,
    pub(super) train_and_val: Vec<usize>,
    /// The train and val cases that are not among `first`.
    pub(super) optional: Sequence,
}

impl<'a> Parts<'a> {
    pub(super) fn of(overlap: &'a Overlap<'a>, is_paid_for: impl Fn(&str) -> bool) -> Self {
        let cases = overlap.cases;
        let is_first = |case: &usize| cases[*case].must_hold() || is_paid_for(&cases[*case].id);
        let train_and_val = Vec::from_iter((0..cases.len()).filter(|case| cases[*case].split != Split::Holdout));
        Self {
            overlap,
            first: (0..cases.len()).filter(is_first).collect(),
            holdout: Sequence::of(overlap, overlap.holdout()).cases().collect(),
            optional: Sequence::of(overlap, train_and_val.iter().copied().filter(|case| !is_first(case))),
            train_and_val,
        }
    }

    /// Returns true if a case that must hold has broken, or the holdout has fallen further than the rest of it
    /// could make good.
    pub(super) fn has_regressed(&self, seen: &Outcomes) -> bool {
        let broke = |case: &usize| self.overlap.cases[*case].must_hold() && seen.gain(*case) == Some(-1);
        self.first.iter().any(broke) || seen.at_best(self.holdout.iter().copied()).sure_loss() > 0
    }
}

pub(super) struct Exact<'a> {
    pub(super) parts: &'a Parts<'a>,
    pub(super) repeats: usize,
    pub(super) changes_a_lock: bool,
    /// Whether a gate that passes may leave out train and val cases too.
    pub(super) may_skip_train_and_val: bool,
}

impl Exact<'_> {
    /// `None` once the verdict is settled.
    pub(super) fn next(&self, seen: &Outcomes) -> Option<Batch> {
        let parts = self.parts;
        let everything = seen.lacking(0..parts.overlap.cases.len());
        let has_begun_to_skip = parts.optional.cases().any(|case| seen.get(BEFORE, case).is_some());
        if everything.size() * self.repeats < TRIALS_WORTH_SAVING && !has_begun_to_skip {
            return everything.if_any();
        }
        if self.changes_a_lock {
            return None;
        }
        // A case is reported only once both prompts have been run on it, and an error must never go unreported.
        if let Some(batch) = seen.lacking(seen.errored()).if_any() {
            return Some(batch);
        }
        if parts.has_regressed(seen) {
            return None;
        }
        (seen.lacking(parts.first.iter().copied()).if_any())
            .or_else(|| self.of_the_holdout(seen))
            .or_else(|| if self.may_skip_train_and_val { self.of_train_and_val(seen) } else { everything.if_any() })
    }

    /// The variant meets the cases that it could fix first. After those, a fall is certain as soon as the breaks
    /// outnumber the fixes.
    fn of_the_holdout(&self, seen: &Outcomes) -> Option<Batch> {
        let holdout = &self.parts.holdout;
        let moves = seen.at_best(holdout.iter().copied());
        let breaks_to_fall = (moves.fixed.len() + moves.open.len() + 1).saturating_sub(moves.broken.len());
        let could_be_fixed = |case: &usize| seen.get(BEFORE, *case) == Some(Outcome::Fail);
        let size = batch_size(seen, AFTER, holdout).max(breaks_to_fall);
        (Batch::for_one(BEFORE, seen.lacking_for(BEFORE, holdout)).if_any())
            .or_else(|| Batch::for_one(AFTER, seen.lacking_for(AFTER, holdout).filter(could_be_fixed)).if_any())
            .or_else(|| Batch::for_one(AFTER, seen.lacking_for(AFTER, holdout).take(size)).if_any())
    }

    /// The prompt in force goes first, because it is often the cheaper, and a case that it fails cannot break. The
    /// variant meets those cases only if it needs their fixes to outweigh its breaks.
    fn of_train_and_val(&self, seen: &Outcomes) -> Option<Batch> {
        let Parts { overlap, train_and_val, optional, .. } = self.parts;
        if seen.at_worst(train_and_val.iter().copied()).p_of_loss(overlap) > SIGNIFICANCE {
            return None;
        }
        let cases = Vec::from_iter(optional.cases());
        let some_of = |side, is_wanted: &dyn Fn(&usize) -> bool| {
            let wanted = seen.lacking_for(side, &cases).filter(is_wanted);
            Batch::for_one(side, wanted.take(batch_size(seen, side, &cases))).if_any()
        };
        some_of(BEFORE, &|_| true)
            .or_else(|| some_of(AFTER, &|case| seen.get(BEFORE, *case) == Some(Outcome::Pass)))
            .or_else(|| some_of(AFTER, &|_| true))
    }
}

/// Batches grow with what has been run, so that a large suite takes few of them and keeps its servers busy.
fn batch_size(seen: &Outcomes, side: usize, cases: &[usize]) -> usize {
    let done = cases.len() - seen.lacking_for(side, cases).count();
    (done / 4).max(SMALLEST_BATCH)
}
