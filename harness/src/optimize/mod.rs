//! The search for a better prompt: GEPA, reshaped for small reflectors and few calls.
//!
//! A search is a pure function of its cases, seed and the model's replies. Replies are cached, so
//! an interrupted search resumes by running again, and ends as an unbroken one would.

mod cluster;
mod edit;
mod guard;
mod merge;
mod objections;
mod pool;
mod race;
mod reflect;
mod runner;
mod search;

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(crate) use cluster::{Diagnosis, diagnose};
pub(crate) use guard::Refusal;
pub(crate) use search::Search;

use crate::Variant;

/// What a search may spend, and what it has been told.
#[derive(Clone, Debug)]
pub(crate) struct Brief {
    pub(crate) budget: u64,
    pub(crate) seed: u64,
    pub(crate) time: Option<Duration>,
    pub(crate) merge: bool,
    /// The hash of each prompt that the owner turned down, with her reason.
    pub(crate) rejected: Vec<(String, String)>,
}

/// What a budget buys, known before any of it is spent.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) train_cases: usize,
    pub(crate) val_cases: usize,
    /// Candidates validated in full, at one call a case.
    pub(crate) validations: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stop {
    Budget,
    Time,
    /// No training failure is left that a prompt could mend.
    Saturated,
    /// Many attempts in a row came to nothing.
    Stalled,
}

/// What became of one attempt at a better prompt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "is")]
pub(crate) enum Fate {
    /// No usable text came of it; the refusals say why.
    Refused,
    NoBetterOnMinibatch,
    Broke {
        case: String,
    },
    FellBehind {
        after_cases: usize,
    },
    OutOfBudget,
    Pooled {
        candidate: usize,
        val_correct: usize,
    },
}

/// One step of the lineage.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub(crate) parents: Vec<usize>,
    /// The name of its kind of edit, or `merge`.
    pub(crate) edit: String,
    pub(crate) section: String,
    pub(crate) diagnosis: Vec<String>,
    /// The edited section's new text.
    pub(crate) text: String,
    pub(crate) refusals: Vec<Refusal>,
    pub(crate) fate: Fate,
    /// The budget gone when it ended.
    pub(crate) spent: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Findings {
    pub(crate) plan: Plan,
    pub(crate) stopped: Stop,
    pub(crate) spent: u64,
    pub(crate) seed_val_correct: usize,
    pub(crate) attempts: Vec<Attempt>,
    pub(crate) refused: BTreeMap<Refusal, usize>,
    /// Calls that the set-up failed. They counted neither for nor against any candidate.
    pub(crate) errors: usize,
    #[serde(skip)]
    pub(crate) finalist: Option<Finalist>,
}

/// The one candidate that may meet the holdout.
#[derive(Debug)]
pub(crate) struct Finalist {
    pub(crate) variant: Variant,
    pub(crate) val_correct: usize,
    /// Of every edit on the way from the seed.
    pub(crate) diagnosis: Vec<String>,
}
