//! A circuit breaker. It stops calls to something that keeps failing, so that a long run ends in seconds and says why.

use std::sync::{Mutex, PoisonError};

const FAILURES_IN_A_ROW: usize = 5;

#[derive(Debug)]
pub struct Breaker<E> {
    streak: Mutex<Vec<E>>,
}

impl<E> Default for Breaker<E> {
    fn default() -> Self {
        Self { streak: Mutex::default() }
    }
}

impl<E: Clone> Breaker<E> {
    /// If there have been too many failures in a row, returns the one that tripped the breaker.
    pub fn tripped(&self) -> Option<E> {
        self.streak.lock().unwrap_or_else(PoisonError::into_inner).get(FAILURES_IN_A_ROW - 1).cloned()
    }

    /// Records the outcome of a call. `None` means that it succeeded.
    pub fn record(&self, failure: Option<E>) {
        let mut streak = self.streak.lock().unwrap_or_else(PoisonError::into_inner);
        match failure {
            None => streak.clear(),
            Some(failure) => streak.push(failure),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trips_only_on_an_unbroken_streak() {
        let breaker = Breaker::default();
        for ending in [None, None, Some("last")] {
            assert_eq!(breaker.tripped(), None);
            (1..FAILURES_IN_A_ROW).for_each(|_| breaker.record(Some("down")));
            breaker.record(ending);
        }
        assert_eq!(breaker.tripped(), Some("last"));
    }
}
