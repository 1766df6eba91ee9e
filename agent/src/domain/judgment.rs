//! An opinion on whether two documents are the same, and how confident an opinion is.

use serde::{Deserialize, Serialize};

/// How confident an answer is. No levels will be added, so it is safe to match on all three.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PairVerdict {
    Same,
    Different,
    Unsure,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Judgment {
    pub verdict: PairVerdict,
    pub confidence: Confidence,
    pub reasoning: String,
}

impl std::fmt::Display for Judgment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verdict = format!("{:?}, with {:?} confidence", self.verdict, self.confidence);
        write!(f, "{}. {}", verdict.to_lowercase(), self.reasoning)
    }
}
