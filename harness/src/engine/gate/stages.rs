//! Runs a variant and the prompt in force batch by batch, for as long as the verdict needs.

use std::collections::HashSet;

use super::holdout::Holdout;
use super::looks::{Claim, Judgment, Turn};
use super::outcomes::{AFTER, BEFORE, Batch, Outcomes};
use super::partial_run::PartialRun;
use super::sequential::Sequential;
use super::settle::{Exact, Parts};
use super::{Contest, Test, changed_lock, run_both};
use crate::engine::case::Case;
use crate::engine::error::Error;
use crate::engine::eval::{Evaluator, Run};
use crate::engine::overlap::{Overlap, Quoting};
use crate::engine::variant::Variant;

/// When a gate may stop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stopping {
    /// The exact test, on every case.
    Never,
    /// The exact test, until no further trial could change the verdict.
    WhenSettled,
    /// The sequential test.
    WhenClear,
}

/// A variant that is to be tested against the prompt in force.
pub(crate) struct Challenge<'a> {
    /// The whole suite.
    pub(crate) cases: &'a [Case],
    pub(crate) current: &'a Variant,
    pub(crate) variant: &'a Variant,
    pub(crate) stopping: Stopping,
    /// For a search's finalist, the ids of the cases that both prompts have already been run on. They count towards
    /// a fall of train and val, and the other train and val cases are run only as far as that rule needs.
    pub(crate) paid_for: Option<Vec<String>>,
}

/// A challenge that has been run as far as it needed to be.
pub(crate) struct Played<'a> {
    challenge: Challenge<'a>,
    /// Those of the prompt in force and of the variant. They hold only the cases that both were run on.
    pub(crate) runs: [Run; 2],
    outcomes: Outcomes,
}

impl<'a> Challenge<'a> {
    /// `history` is what holdouts have judged so far, which sets the level at which a sequential test may stop.
    pub(crate) async fn play(self, evaluator: &Evaluator, history: &[Judgment]) -> Result<Played<'a>, Error> {
        let Self { cases, current, variant, stopping, ref paid_for } = self;
        if stopping == Stopping::Never || current.soul == variant.soul || cases.is_empty() {
            let runs = run_both(evaluator, current, variant, cases).await?;
            return Ok(Played { challenge: self, outcomes: Outcomes::of(runs.each_ref()), runs });
        }
        // A bad set-up is refused before any call, even if it lies in a case that would never be reached.
        evaluator.check_sees_prompts()?;
        evaluator.check(cases)?;
        [variant, current].into_iter().try_for_each(|prompt| evaluator.check_variant(prompt, cases))?;

        let mut sides = [current, variant].map(|prompt| PartialRun::new(evaluator, prompt, cases));
        let [current_text, variant_text] = [current, variant].map(|prompt| prompt.soul.text());
        let overlap = Overlap::under(cases, &current_text);
        let paid: HashSet<&str> = paid_for.iter().flatten().map(String::as_str).collect();
        let parts = Parts::of(&overlap, |id| paid.contains(id));
        let changes_a_lock = changed_lock(&current.soul, &variant.soul).is_some();
        let outcomes = if stopping == Stopping::WhenClear && changes_a_lock {
            Outcomes::unknown(cases.len())
        } else {
            let holdout = Holdout::of(&overlap, Quoting { variant: &variant_text, current: &current_text });
            let claim = Claim::of(&current.soul.hash(), sides[AFTER].heading(), &variant_text);
            let turn = Turn::of(&claim, &holdout.inputs, history);
            if stopping == Stopping::WhenClear && turn.may_be_sampled() {
                let gate = Sequential {
                    parts: &parts,
                    holdout: &holdout,
                    turn: &turn,
                    samples_train_and_val: paid.is_empty(),
                };
                run_batches(&mut sides, cases.len(), |seen| gate.next(seen)).await?
            } else {
                let (repeats, may_skip_train_and_val) = (evaluator.repeats as usize, paid_for.is_some());
                let gate = Exact { parts: &parts, repeats, changes_a_lock, may_skip_train_and_val };
                run_batches(&mut sides, cases.len(), |seen| gate.next(seen)).await?
            }
        };
        let kept = Vec::from_iter(outcomes.run_cases());
        Ok(Played { challenge: self, runs: sides.map(|side| side.finish(&kept)), outcomes })
    }
}

/// A local server keeps one prompt in its cache, so each batch begins with the prompt that ended the one before.
async fn run_batches(
    sides: &mut [PartialRun<'_>; 2],
    cases: usize,
    next: impl Fn(&Outcomes) -> Option<Batch>,
) -> Result<Outcomes, Error> {
    let (mut seen, mut latest) = (Outcomes::unknown(cases), BEFORE);
    while let Some(Batch(mut wanted)) = next(&seen) {
        for side in if latest == BEFORE { [BEFORE, AFTER] } else { [AFTER, BEFORE] } {
            if !wanted[side].is_empty() {
                wanted[side].sort_unstable();
                let outcomes = sides[side].run(&wanted[side]).await?;
                wanted[side].iter().zip(outcomes).for_each(|(case, outcome)| seen.set(side, *case, outcome));
                latest = side;
            }
        }
    }
    Ok(seen)
}

impl Played<'_> {
    pub(crate) fn contest(&self) -> Contest<'_> {
        let Challenge { cases, current, variant, stopping, .. } = self.challenge;
        let test = if stopping == Stopping::WhenClear { Test::Sequential } else { Test::Exact };
        Contest::adopting(cases, [current, variant], self.runs.each_ref()).stopped_at(&self.outcomes, test)
    }
}
