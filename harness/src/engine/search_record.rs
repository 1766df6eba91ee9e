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
    Interrupted,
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
    /// It mended none of the failures that it was tried on first.
    MadeNoDifference {
        after_cases: usize,
    },
    /// Some case no longer fitted in the model's context.
    Overflowed,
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
    /// The edited section's new instructions, or its new block of examples.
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
    /// It holds times, which differ from run to run, so a report keeps it beside the record and not in it.
    #[serde(skip)]
    pub(crate) worth: Worth,
}

/// What a search gained on val, beside what a developer could have had in a minute.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Worth {
    pub(crate) seed: Option<Standing>,
    /// Copying the answer of the most similar training case, with no model.
    pub(crate) nearest_case: Option<Standing>,
    /// The seed with a few training cases pasted in.
    pub(crate) fixed_examples: Option<Standing>,
    pub(crate) winner: Option<Standing>,
    /// The edits that lead from the seed to the winner, in order.
    pub(crate) edits: Vec<KeptEdit>,
}

/// One method's results on the val cases that it was run on.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Standing {
    pub(crate) correct: usize,
    pub(crate) total: usize,
    /// The mean partial credit.
    pub(crate) credit: f64,
    /// Those of the median case.
    pub(crate) tokens: Option<f64>,
    pub(crate) seconds: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct KeptEdit {
    pub(crate) edit: String,
    pub(crate) section: String,
    /// How many more val cases it passes than its parent does.
    pub(crate) gain: i64,
    /// The same in partial credit.
    pub(crate) credit_gain: f64,
    /// The lines of instructions that it added.
    pub(crate) lines: Vec<String>,
    /// Its part of the winner's whole gain, in passes and credit together. `None` if there is no such gain.
    pub(crate) share: Option<f64>,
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
    /// There were too few runs or cases to make new examples from.
    NoExamples,
}
