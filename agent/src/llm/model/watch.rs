//! Notices when a model's weights are replaced while a command runs. A reply does not say which weights produced it, so
//! the server is asked for its digest again, and a reply is trusted once a later check finds the digest unchanged.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::cache::Key;
use super::{Cache, ModelError};

/// The least time between checks. A real model takes longer than this to reply, so each of its replies is checked
/// before it is stored.
const BETWEEN_CHECKS: Duration = Duration::from_millis(250);

pub(super) struct Watch(Mutex<State>);

struct State {
    /// `asked` is when the latest check began, and `confirmed` is when the latest successful one began.
    asked: Instant,
    confirmed: Instant,
    /// The replies that have been cached since the last successful check.
    on_trust: Vec<(Instant, Arc<Cache>, Key)>,
    halted: Option<ModelError>,
}

impl Watch {
    pub(super) fn new() -> Self {
        let now = Instant::now();
        Self(Mutex::new(State { asked: now, confirmed: now, on_trust: Vec::new(), halted: None }))
    }

    pub(super) fn is_due(&self) -> bool {
        self.state().asked.elapsed() >= BETWEEN_CHECKS
    }

    pub(super) fn confirmed_at(&self) -> Instant {
        self.state().confirmed
    }

    pub(super) fn took_on_trust(&self, cache: &Arc<Cache>, key: Key) {
        self.state().on_trust.push((Instant::now(), cache.clone(), key));
    }

    /// Returns an error, with the reason, if nothing more may be sent.
    pub(super) fn halted(&self) -> Result<(), ModelError> {
        self.state().halted.clone().map_or(Ok(()), Err)
    }

    pub(super) fn halt(&self, why: &ModelError) {
        self.state().halted.get_or_insert_with(|| why.clone());
    }

    /// Runs `check`. If it fails, the replies that were taken on trust are removed from their caches.
    pub(super) async fn confirm(&self, check: impl Future<Output = Result<(), ModelError>>) -> Result<(), ModelError> {
        if let Err(moved @ ModelError::Moved { .. }) = self.halted() {
            return Err(moved);
        }
        let asked = Instant::now();
        self.state().asked = asked;
        let (result, mut state) = (check.await, self.state());
        if let Err(moved) = &result {
            state.halted = Some(moved.clone());
            state.on_trust.drain(..).try_for_each(|(_, cache, key)| cache.remove(&key))?;
        } else {
            state.confirmed = state.confirmed.max(asked);
            state.on_trust.retain(|(stored, ..)| *stored > asked);
        }
        result
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
