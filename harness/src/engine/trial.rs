//! What came of running one case once, and what went wrong if anything did.

use std::fmt;

use munshi_agent::internal::Usage;
use munshi_agent::model::ModelError;
use munshi_agent::{Step, StepKind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One run of one case, with its score.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    pub answer: Value,
    /// `Ok` if the answer was right.
    pub result: Result<(), Fault>,
    pub steps: Vec<Step>,
    pub(crate) checks: Vec<CheckResult>,
    pub(crate) usage: Usage,
    /// How likely the model was to give the right answer, if its server said.
    pub(crate) chance_of_right: Option<f64>,
}

/// How one check of a case came out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CheckResult {
    /// Its own name, or else its scorer's, after "not" if it is negated.
    pub(crate) name: String,
    pub(crate) pass: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
}

/// Why a trial did not pass. Only a [`Fault::Miss`] counts as a wrong answer; the others are errors.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The target got it wrong.
    #[error("{}", .0.reason)]
    Miss(Miss),
    /// The model server failed.
    #[error(transparent)]
    Server(#[from] ModelError),
    /// Some other part of the set-up failed.
    #[error("{0}")]
    Setup(String),
}

/// Why an answer is wrong.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Miss {
    pub kind: MissKind,
    /// What was wrong, for people and for the reflector.
    pub reason: String,
    /// How much of the answer was right, from 0 to 1.
    pub credit: f64,
    /// The two labels, when one was given for the other.
    pub(crate) confusion: Option<Box<Confusion>>,
    /// The heading of the section that the scorer puts it down to.
    pub(crate) section: Option<String>,
    /// True if the answer could be read in several ways, one of which might be right. It then fails under `not` too.
    pub(crate) is_ambiguous: bool,
}

/// The kinds of wrong answer. A search works on the failures of one kind together, since one edit
/// might mend them all.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum MissKind {
    /// Nothing more exact can be said of it.
    WrongAnswer,
    /// This field of the answer is wrong.
    WrongField(String),
    /// Another label was given in place of `expected`. `field` is empty when the label is the whole answer.
    #[non_exhaustive]
    WrongLabel {
        field: String,
        expected: String,
    },
    CutOff,
    Blank,
    Unparseable,
    MissingPhrase,
    NoMatch,
    WrongFigure,
    /// The answer gives no figure, or several.
    NotOneFigure,
    /// The answer gives a figure that comes from nowhere.
    InventedFigure,
    WrongTools,
    /// The target made calls that could not be used, or too many.
    BadSteps,
    NotUnderstood,
    /// The rows that a query returned are wrong.
    WrongResult,
    /// The right answer was not among those that the model was offered.
    RetrievalMiss,
    /// The answer does what a check forbids.
    Forbidden,
    /// The answer is JSON, but does not fit its schema.
    WrongShape,
    /// A judge found that the answer does not meet its rubric.
    FailsRubric,
    /// The answer took too much time or too many tokens.
    OverLimit,
}

/// One label given in place of another.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Confusion {
    /// A JSON pointer into `expect`; empty for a plain label.
    pub(crate) field: String,
    pub(crate) expected: String,
    pub(crate) given: String,
}

impl Trial {
    /// A trial that ended before there was an answer to score.
    pub fn unanswered(fault: Fault, steps: Vec<Step>) -> Self {
        Self::new(Value::Null, Err(fault), steps)
    }

    pub(crate) fn new(answer: Value, result: Result<(), Fault>, steps: Vec<Step>) -> Self {
        Self { answer, result, steps, checks: Vec::new(), usage: Usage::default(), chance_of_right: None }
    }

    /// `None` when the set-up failed, which is neither right nor wrong.
    pub(crate) fn passed(&self) -> Option<bool> {
        match &self.result {
            Ok(()) => Some(true),
            Err(Fault::Miss(_)) => Some(false),
            Err(_) => None,
        }
    }

    pub(crate) fn credit(&self) -> f64 {
        credit(&self.result)
    }

    /// Turns the trial into an error if the model had a part in it, because it is no longer certain
    /// which weights replied.
    pub(crate) fn discredited(self, why: &ModelError) -> Self {
        let used_the_model = self.steps.iter().any(|step| step.kind == StepKind::Model);
        if used_the_model { Self::unanswered(Fault::Server(why.clone()), self.steps) } else { self }
    }
}

pub(crate) fn credit(result: &Result<(), Fault>) -> f64 {
    match result {
        Ok(()) => 1.0,
        Err(Fault::Miss(miss)) => miss.credit,
        Err(_) => 0.0,
    }
}

impl Miss {
    /// A wrong answer that earns no partial credit.
    pub fn new(kind: MissKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into(), credit: 0.0, confusion: None, section: None, is_ambiguous: false }
    }
}

impl From<Miss> for Fault {
    fn from(miss: Miss) -> Self {
        Self::Miss(miss)
    }
}

impl fmt::Display for MissKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WrongAnswer => "wrong answer",
            Self::WrongField(field) => field,
            Self::WrongLabel { field, expected } if field.is_empty() => expected,
            Self::WrongLabel { field, expected } => return write!(f, "{field}: {expected}"),
            Self::CutOff => "cut off",
            Self::Blank => "blank",
            Self::Unparseable => "unparseable",
            Self::MissingPhrase => "missing phrase",
            Self::NoMatch => "no match",
            Self::WrongFigure => "wrong figure",
            Self::NotOneFigure => "not one figure",
            Self::InventedFigure => "invented figure",
            Self::WrongTools => "wrong tools",
            Self::BadSteps => "bad steps",
            Self::NotUnderstood => "not understood",
            Self::WrongResult => "wrong result",
            Self::RetrievalMiss => "retrieval miss",
            Self::Forbidden => "forbidden",
            Self::WrongShape => "wrong shape",
            Self::FailsRubric => "fails the rubric",
            Self::OverLimit => "over a limit",
        })
    }
}
