//! What a gate knows so far of each case, and what could still come of those that it has not run.

use crate::engine::compare::Paired;
use crate::engine::eval::{Outcome, Run};

/// The position of the prompt in force in a pair.
pub(super) const BEFORE: usize = 0;
/// The position of the variant in a pair.
pub(super) const AFTER: usize = 1;

/// For each case of the suite, its outcome under each prompt that has been run on it.
#[derive(Clone)]
pub(super) struct Outcomes(Vec<[Option<Outcome>; 2]>);

/// For each prompt, the cases to run it on next.
#[derive(Default)]
pub(super) struct Batch(pub(super) [Vec<usize>; 2]);

impl Outcomes {
    pub(super) fn unknown(cases: usize) -> Self {
        Self(vec![[None; 2]; cases])
    }

    /// Of two runs that each hold every case.
    pub(super) fn of([before, after]: [&Run; 2]) -> Self {
        Self(before.rows.iter().zip(&after.rows).map(|(one, other)| [Some(one.outcome), Some(other.outcome)]).collect())
    }

    pub(super) fn get(&self, side: usize, case: usize) -> Option<Outcome> {
        self.0[case][side]
    }

    pub(super) fn set(&mut self, side: usize, case: usize, outcome: Outcome) {
        self.0[case][side] = Some(outcome);
    }

    /// Returns true if both prompts have been run on the case.
    pub(super) fn is_run(&self, case: usize) -> bool {
        self.0[case].iter().all(Option::is_some)
    }

    pub(super) fn run_cases(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(|case| self.is_run(*case))
    }

    pub(super) fn errored(&self) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(|case| self.0[*case].contains(&Some(Outcome::Error)))
    }

    /// 1 for a fix, -1 for a break and 0 for anything else. `None` until both prompts have been run on the case.
    pub(super) fn gain(&self, case: usize) -> Option<i64> {
        Some(match (self.get(BEFORE, case)?, self.get(AFTER, case)?) {
            (Outcome::Fail, Outcome::Pass) => 1,
            (Outcome::Pass, Outcome::Fail) => -1,
            _ => 0,
        })
    }

    /// Leaves out the cases that have not been run.
    pub(super) fn so_far(&self, cases: impl IntoIterator<Item = usize>) -> Paired {
        self.at_best(cases.into_iter().filter(|case| self.is_run(*case)))
    }

    /// A trial that has not been run leaves its case open, just as an error does.
    pub(super) fn at_best(&self, cases: impl IntoIterator<Item = usize>) -> Paired {
        self.assuming([Outcome::Error; 2], cases)
    }

    /// Takes every case that could still break to have broken.
    pub(super) fn at_worst(&self, cases: impl IntoIterator<Item = usize>) -> Paired {
        self.assuming([Outcome::Pass, Outcome::Fail], cases)
    }

    fn assuming(&self, assumed: [Outcome; 2], cases: impl IntoIterator<Item = usize>) -> Paired {
        let outcomes = |case| [BEFORE, AFTER].map(|side| self.get(side, case).unwrap_or(assumed[side]));
        Paired::of_outcomes(cases.into_iter().map(|case| (case, outcomes(case))))
    }

    /// What is left to do before both prompts have been run on `cases`.
    pub(super) fn lacking(&self, cases: impl IntoIterator<Item = usize>) -> Batch {
        let cases = Vec::from_iter(cases);
        Batch([BEFORE, AFTER].map(|side| self.lacking_for(side, &cases).collect()))
    }

    pub(super) fn lacking_for(&self, side: usize, cases: &[usize]) -> impl Iterator<Item = usize> {
        cases.iter().copied().filter(move |case| self.get(side, *case).is_none())
    }
}

impl Batch {
    pub(super) fn for_one(side: usize, cases: impl IntoIterator<Item = usize>) -> Self {
        let mut batch = Self::default();
        batch.0[side].extend(cases);
        batch
    }

    /// How many trials it takes, with one repeat.
    pub(super) fn size(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    pub(super) fn if_any(self) -> Option<Self> {
        (self.size() > 0).then_some(self)
    }
}
