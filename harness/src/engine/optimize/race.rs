//! Races a child against its parent, and drops it as soon as it is hopeless. Most of GEPA's calls go on finishing
//! a loser's pass.
//!
//! One child runs at a time, against results that its parent already has. Taking several in turn would have a local
//! server read each one's long prompt again at every turn.

use munshi_agent::model::ModelError;

use super::pool::Candidate;
use super::runner::Halt;
use super::search::Search;
use crate::engine::search_record::AttemptOutcome;
use crate::engine::trial::{Fault, Trial};

/// How many cases are run before each check on a candidate. Fixed, so that `--jobs` cannot change a search.
pub(super) const BATCH_SIZE: usize = 4;

/// A child that has come no nearer on so many of its parent's failures is unlikely to on the rest.
const FAILURES_TO_SHOW_A_DIFFERENCE: usize = 8;
/// The least lead in merit, for each case, that is more than a model's wavering.
const TELLING_LEAD: f64 = 0.01;

impl Search<'_> {
    /// The cheapest test comes first: the minibatch, then val a batch at a time, then the EASY cases.
    pub(super) async fn race(&mut self, child: &mut Candidate, minibatch: &[usize]) -> Result<AttemptOutcome, Halt> {
        let parent = child.parents[0];
        self.runner.run(child, minibatch).await?;
        if !minibatch.is_empty() && !leads(child, &self.pool[parent], minibatch) {
            return Ok(AttemptOutcome::NoBetterOnMinibatch);
        }
        let (passing, failing): (Vec<usize>, Vec<usize>) =
            self.val.iter().partition(|case| self.pool[parent].passed(**case) == Some(true));
        // If the first batch can show that nothing is mended, the passes need not be run at all.
        let order = if failing.len() <= BATCH_SIZE { [failing, passing].concat() } else { spread(passing, failing) };
        // A shorter child need only tie, and one that has mended a minibatch has shown a difference already.
        let must_differ = minibatch.is_empty() && child.length() >= self.pool[parent].length();
        for (batches, batch) in order.chunks(BATCH_SIZE).enumerate() {
            self.runner.run(child, batch).await?;
            if let Some(fate) = self.disqualification(child, batch).await? {
                return Ok(fate);
            }
            let (run, to_come) = order.split_at(batches * BATCH_SIZE + batch.len());
            if let Some(fate) = hopeless(child, &self.pool[parent], (run, to_come), must_differ) {
                return Ok(fate);
            }
        }
        for batch in self.must_hold.clone().chunks(BATCH_SIZE) {
            self.runner.run(child, batch).await?;
            if let Some(fate) = self.disqualification(child, batch).await? {
                return Ok(fate);
            }
        }
        Ok(AttemptOutcome::Pooled { candidate: self.pool.len(), val_correct: child.correct(&self.val) })
    }

    /// Finds a case that the seed can do, and for which the gate would refuse `child` however well it scores: one
    /// that overflows the context, or an EASY or pinned one that fails.
    async fn disqualification(&mut self, child: &Candidate, cases: &[usize]) -> Result<Option<AttemptOutcome>, Halt> {
        let overflows = |candidate: &Candidate, case: &usize| {
            matches!(candidate.trials.get(case), Some(Trial { result: Err(Fault::Server(ModelError::Overflow)), .. }))
        };
        let fails = |case: &usize| self.runner.cases[*case].must_hold() && child.passed(*case) == Some(false);
        let doubtful: Vec<usize> = cases.iter().copied().filter(|case| fails(case) || overflows(child, case)).collect();
        self.runner.run(&mut self.pool[0], &doubtful).await?;
        let seed = &self.pool[0];
        Ok(doubtful.iter().find_map(|case| match overflows(child, case) {
            true => (!overflows(seed, case)).then_some(AttemptOutcome::Overflowed),
            false => (seed.passed(*case)?).then(|| AttemptOutcome::Broke { case: self.runner.cases[*case].id.clone() }),
        }))
    }
}

pub(super) fn leads(child: &Candidate, parent: &Candidate, cases: &[usize]) -> bool {
    child.lead_over(parent, cases) > TELLING_LEAD * cases.len().min(FAILURES_TO_SHOW_A_DIFFERENCE) as f64
}

fn hopeless(
    child: &Candidate,
    parent: &Candidate,
    (run, to_come): (&[usize], &[usize]),
    must_differ: bool,
) -> Option<AttemptOutcome> {
    if to_come.is_empty() || leads(child, parent, run) {
        return None;
    }
    let ((fixed, broken), after_cases) = (child.against(parent, run), run.len());
    let (failures_tried, fixable) = (after_cases - parent.correct(run), to_come.len() - parent.correct(to_come));
    if is_lost(fixed, broken, fixable) {
        return Some(AttemptOutcome::FellBehind { after_cases });
    }
    let has_had_its_chance = failures_tried >= FAILURES_TO_SHOW_A_DIFFERENCE || failures_tried > 0 && fixable == 0;
    (must_differ && fixed == 0 && has_had_its_chance).then_some(AttemptOutcome::MadeNoDifference { after_cases })
}

/// Whether a child that has so far `fixed` and `broken` these many of its parent's cases should be
/// dropped, when `fixable` cases that the parent fails are still to come.
///
/// This decides only where to spend calls, so it can be far bolder than the gate.
fn is_lost(fixed: usize, broken: usize, fixable: usize) -> bool {
    let behind = broken.saturating_sub(fixed);
    behind > fixable || behind >= 2 && (behind * behind) as f64 >= 1.5 * (fixed + broken) as f64
}

/// The order in which to validate: cases that the parent fails, spread evenly among those that it
/// passes, so that a lead after a few batches is a fair estimate of the final one.
fn spread(passing: Vec<usize>, failing: Vec<usize>) -> Vec<usize> {
    let placed = |cases: Vec<usize>, offset: f64| {
        let count = cases.len() as f64;
        cases.into_iter().enumerate().map(move |(rank, case)| ((rank as f64 + offset) / count, case))
    };
    let mut all: Vec<(f64, usize)> = placed(failing, 0.25).chain(placed(passing, 0.5)).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    all.into_iter().map(|(_, case)| case).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_a_clear_loser_and_keeps_a_close_race() {
        assert!(is_lost(0, 2, 10) && is_lost(1, 4, 10) && is_lost(3, 4, 0));
        assert!(!is_lost(0, 1, 10) && !is_lost(2, 4, 10) && !is_lost(3, 3, 0));
    }

    #[test]
    fn spreads_the_failures_evenly() {
        assert_eq!(spread(vec![1, 2, 3, 4, 5, 6], vec![8, 9]), [1, 8, 2, 3, 4, 9, 5, 6]);
    }
}
