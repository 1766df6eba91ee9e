//! What the engine says while it works. It prints nothing itself.

use std::sync::Arc;
use std::time::Duration;

use super::search_record::{Attempt, Plan};

pub(crate) enum Event<'a> {
    RunStarted {
        variant: &'a str,
        trials: u64,
    },
    TrialEnded,
    RunEnded,
    SearchStarted {
        plan: Plan,
        budget: u64,
        has_val: bool,
    },
    /// The first few trials have shown about how long the whole budget will take.
    TimeEstimated(Duration),
    /// This much of a search's budget is now gone.
    BudgetUsed(u64),
    /// A search's record keeps each of these, which is what its JSON and its page show.
    AttemptEnded(&'a Attempt),
    SearchEnded,
}

type Listener = dyn Fn(Event<'_>) + Send + Sync;

/// Where events go. By default they are dropped.
#[derive(Clone, Default)]
pub(crate) struct Events(Option<Arc<Listener>>);

impl Events {
    pub(crate) fn to(listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    pub(crate) fn emit(&self, event: Event<'_>) {
        if let Some(listener) = &self.0 {
            listener(event);
        }
    }
}
