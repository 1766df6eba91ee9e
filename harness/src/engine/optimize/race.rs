//! When to stop validating a candidate. Most of GEPA's calls go on finishing a loser's pass.

/// How many cases are run before each check on a candidate. Fixed, so that `--jobs` cannot change a search.
pub(super) const BATCH_SIZE: usize = 4;

/// Whether a child that has so far `fixed` and `broken` these many of its parent's cases should be
/// dropped, when `fixable` cases that the parent fails are still to come.
///
/// This decides only where to spend calls, so it can be far bolder than the gate.
pub(super) fn is_lost(fixed: usize, broken: usize, fixable: usize) -> bool {
    let behind = broken.saturating_sub(fixed);
    behind > fixable || behind >= 2 && (behind * behind) as f64 >= 1.5 * (fixed + broken) as f64
}

/// The order in which to validate: cases that the parent fails, spread evenly among those that it
/// passes, so that a lead after a few batches is a fair estimate of the final one.
pub(super) fn spread(passing: Vec<usize>, failing: Vec<usize>) -> Vec<usize> {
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
