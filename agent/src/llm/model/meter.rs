//! Counts model calls, and holds a search to its budget.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::ModelError;
use super::cache::Key;

/// A budget is charged once for each distinct request, whether the server or an earlier run's
/// cache answers it. A warm cache therefore makes a search faster but never different, which is
/// what lets an interrupted one resume by replaying.
#[derive(Debug, Default)]
pub struct Meter {
    budget: Option<u64>,
    counts: Mutex<Counts>,
}

#[derive(Debug, Default)]
struct Counts {
    sent: u64,
    cached: u64,
    charged: u64,
    paid_for: HashSet<Key>,
}

impl Meter {
    pub fn with_budget(budget: u64) -> Self {
        Self { budget: Some(budget), ..Self::default() }
    }

    /// Requests that went to the server. Retries of one request count once.
    pub fn sent(&self) -> u64 {
        self.counts().sent
    }

    pub fn cached(&self) -> u64 {
        self.counts().cached
    }

    /// How much of the budget is gone.
    pub fn charged(&self) -> u64 {
        self.counts().charged
    }

    /// Charges the budget for a call that cannot be cached.
    pub fn spend(&self) -> Result<(), ModelError> {
        self.charge(None).map(|()| self.count_sent())
    }

    pub(super) fn charge(&self, key: Option<&Key>) -> Result<(), ModelError> {
        let Some(budget) = self.budget else {
            return Ok(());
        };
        let mut counts = self.counts();
        if key.is_some_and(|key| counts.paid_for.contains(key)) {
            return Ok(());
        }
        if counts.charged >= budget {
            return Err(ModelError::BudgetSpent);
        }
        counts.charged += 1;
        counts.paid_for.extend(key);
        Ok(())
    }

    /// Forgets that a request was charged. A failed request is not cached, so sending it again is a new call.
    pub(super) fn forget(&self, key: &Key) {
        self.counts().paid_for.remove(key);
    }

    pub(super) fn count_sent(&self) {
        self.counts().sent += 1;
    }

    pub(super) fn count_cached(&self) {
        self.counts().cached += 1;
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn charges_each_distinct_request_once_and_then_refuses() {
        let meter = Meter::with_budget(2);
        for key in [[1; 32], [1; 32], [2; 32], [1; 32]] {
            assert_eq!(meter.charge(Some(&key)), Ok(()));
        }
        assert_eq!(meter.charge(Some(&[3; 32])), Err(ModelError::BudgetSpent));
        meter.forget(&[1; 32]);
        assert_eq!(meter.charge(Some(&[1; 32])), Err(ModelError::BudgetSpent));
    }
}
