//! The record of a search: what it planned, each attempt that it made, and why it stopped.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::variant::Variant;

/// What a budget buys, known before any of it is spent.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) train_cases: usize,
    pub(crate) val_cases: usize,
    /// How many candidates could be validated in full, at one call a case.
    pub(crate) validations: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StopReason {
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
pub(crate) enum AttemptOutcome {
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

/// One attempt at a better prompt, made from one parent or two.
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
    pub(crate) fate: AttemptOutcome,
    /// How much of the budget was gone when it ended.
    pub(crate) spent: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SearchRecord {
    pub(crate) plan: Plan,
    pub(crate) stopped: StopReason,
    pub(crate) spent: u64,
    pub(crate) seed_val_correct: usize,
    pub(crate) attempts: Vec<Attempt>,
    pub(crate) refused: BTreeMap<Refusal, usize>,
    /// Calls that the set-up failed. They counted neither for nor against any candidate.
    pub(crate) errors: usize,
    pub(crate) last_error: Option<String>,
    #[serde(skip)]
    pub(crate) finalist: Option<Finalist>,
}

/// The one candidate that may meet the holdout.
#[derive(Debug)]
pub(crate) struct Finalist {
    pub(crate) variant: Variant,
    pub(crate) val_correct: usize,
    /// The diagnosis behind every edit on the way from the seed.
    pub(crate) diagnosis: Vec<String>,
}

/// Why a reflector's text was refused before any call was spent on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Refusal {
    CutOff,
    Unparseable,
    Thinking,
    /// The reflector would not do it.
    Declined,
    NoChange,
    Duplicate,
    /// It holds a heading, a lock mark, or anything else that would change the prompt's sections.
    NewHeading,
    /// It drops or adds a `{{variable}}` or a turn.
    ChangedTemplate,
    TooLong,
    UnknownCapability,
    CopiedText,
    CopiedAnswer,
}
