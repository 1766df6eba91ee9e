//! What waits for the owner.

use std::collections::HashSet;

use munshi_agent::internal::desk::Desk;
use munshi_agent::internal::store::{Action, Decision};

use crate::app::context::Context;
use crate::app::proposals::{self, Freshness, History, Stale, StoredProposal};
use crate::engine::error::Error;

/// The months and proposals that wait for the owner's decision.
pub(crate) struct Inbox {
    pub(crate) months: Vec<Action>,
    /// Months whose claim she has withdrawn, and that no later claim has closed.
    pub(crate) withdrawn: Vec<Action>,
    pub(crate) proposals: Vec<StoredProposal>,
    /// Proposals that she cannot approve until they are tested again. They do not count as waiting.
    pub(crate) out_of_date: Vec<(StoredProposal, Stale)>,
}

impl Inbox {
    pub(crate) async fn of(context: &Context, desk: &Desk) -> Result<Self, Error> {
        let (all, mut freshness) = (proposals::all(&History::open(&context.home)?.ledger)?, Freshness::new(context));
        let mut withdrawn = desk.store.months()?;
        withdrawn.retain(|it| {
            it.is(Decision::Withdrawn) && matches!(desk.closing(it.request.period, it.request.registration), Ok(None))
        });
        let mut inbox = Self { months: desk.waiting()?, withdrawn, proposals: Vec::new(), out_of_date: Vec::new() };
        // There is no point in testing again a text that has been tested since.
        let mut tested_later = HashSet::new();
        for stored in all.into_iter().rev() {
            let is_latest = tested_later.insert(stored.proposal.evidence.after.prompt_hash.clone());
            match freshness.of(&stored).await? {
                Some(stale) if is_latest => inbox.out_of_date.insert(0, (stored, stale)),
                None if stored.waits_for_approval() => inbox.proposals.insert(0, stored),
                _ => {}
            }
        }
        Ok(inbox)
    }
}
