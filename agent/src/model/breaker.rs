//! Stops calling a server that is down, so that a long run ends in seconds and says why.

use std::sync::{Mutex, PoisonError};

use super::ModelError;

const FAILURES_IN_A_ROW: usize = 5;

#[derive(Default)]
pub(super) struct Breaker {
    streak: Mutex<Vec<ModelError>>,
}

impl Breaker {
    pub(super) fn check(&self) -> Result<(), ModelError> {
        let streak = self.streak.lock().unwrap_or_else(PoisonError::into_inner);
        match streak.get(FAILURES_IN_A_ROW - 1) {
            Some(last) => Err(ModelError::BreakerOpen(Box::new(last.clone()))),
            None => Ok(()),
        }
    }

    /// An overflow is a healthy server's answer to one bad request, so it ends a streak.
    pub(super) fn record(&self, error: Option<&ModelError>) {
        let mut streak = self.streak.lock().unwrap_or_else(PoisonError::into_inner);
        match error {
            None | Some(ModelError::Overflow) => streak.clear(),
            Some(error) => streak.push(error.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opens_only_on_an_unbroken_streak() {
        let (breaker, down) = (Breaker::default(), ModelError::TimedOut(1));
        for ending in [None, Some(&ModelError::Overflow)] {
            (1..FAILURES_IN_A_ROW).for_each(|_| breaker.record(Some(&down)));
            breaker.record(ending);
            assert_eq!(breaker.check(), Ok(()));
        }
        (0..FAILURES_IN_A_ROW).for_each(|_| breaker.record(Some(&down)));
        assert_eq!(breaker.check(), Err(ModelError::BreakerOpen(Box::new(down))));
    }
}
