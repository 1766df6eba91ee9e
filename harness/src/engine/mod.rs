//! The loop itself: cases, scores, the search and the gate. It reaches what it improves only through
//! [`adapter::Adapter`], and knows nothing of any agent's subject.

pub(crate) mod adapter;
pub(crate) mod case;
pub(crate) mod case_check;
pub(crate) mod compare;
pub(crate) mod confusion;
pub(crate) mod diff;
pub(crate) mod error;
pub(crate) mod eval;
pub(crate) mod event;
pub(crate) mod examples;
pub(crate) mod files;
pub(crate) mod gate;
pub(crate) mod judge_check;
pub(crate) mod optimize;
pub(crate) mod other_trial;
pub(crate) mod overlap;
pub(crate) mod program;
pub(crate) mod proposal;
pub(crate) mod scorer;
pub(crate) mod search_record;
pub(crate) mod stats;
pub(crate) mod stored;
pub(crate) mod target;
pub(crate) mod template;
pub(crate) mod text;
pub(crate) mod traces;
pub(crate) mod trial;
pub(crate) mod turns;
pub(crate) mod variant;
mod wording;
