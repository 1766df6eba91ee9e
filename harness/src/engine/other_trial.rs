//! The repeats of a case that its row does not show.

use std::collections::HashSet;

use munshi_agent::Step;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::trial::Trial;

/// One repeat of a case, besides the one that its row shows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OtherTrial {
    /// `None` if the set-up failed.
    pub(crate) passed: Option<bool>,
    pub(crate) answer: Value,
    pub(crate) reason: Option<String>,
    pub(crate) trace: Vec<Step>,
}

impl OtherTrial {
    /// Each distinct one of `trials`, except the first whose result is `shown`.
    pub(crate) fn besides(shown: Option<bool>, trials: &[Trial]) -> Vec<Self> {
        if trials.len() < 2 {
            return Vec::new();
        }
        let of = |trial: &Trial| Self {
            passed: trial.passed(),
            answer: trial.answer.clone(),
            reason: trial.result.as_ref().err().map(ToString::to_string),
            trace: trial.steps.clone(),
        };
        let (shown, mut seen) = (trials.iter().find(|trial| trial.passed() == shown), HashSet::new());
        let distinct = shown.into_iter().chain(trials).map(of).filter(|it| seen.insert(serde_json::to_vec(it).ok()));
        distinct.skip(1).collect()
    }
}
