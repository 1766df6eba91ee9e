//! The scorers that a case may name.

use async_trait::async_trait;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{Reads, Scored, Scorer, Submission, as_fault, decimal, exact, structured, text};
use crate::engine::trial::Fault;

/// To add a scorer, write its function and list it here. The first is the default.
static ALL: &[BuiltIn] = &[
    BuiltIn { name: "exact", reads: Reads::Whole, score: |it| Ok(exact(it.expect, it.answer, it.field_rules)) },
    BuiltIn { name: "contains", reads: Reads::Words, score: text::contains },
    BuiltIn { name: "regex", reads: Reads::Words, score: text::matches },
    BuiltIn { name: "fields", reads: Reads::Fields, score: structured::fields },
    BuiltIn { name: "decimal", reads: Reads::Words, score: decimal::states },
    BuiltIn { name: "tools", reads: Reads::Trace, score: structured::tools },
];

/// A scorer that is a plain function of the answer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BuiltIn {
    name: &'static str,
    reads: Reads,
    score: fn(&Submission<'_>) -> Scored,
}

impl BuiltIn {
    pub(crate) fn named(name: &str) -> Result<&'static Self, String> {
        let found = ALL.iter().find(|scorer| scorer.name.eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| format!("there is no scorer {name:?}; choose from {}", Self::names()))
    }

    pub(crate) fn names() -> String {
        ALL.iter().map(|scorer| scorer.name).collect::<Vec<_>>().join(", ")
    }
}

impl Default for BuiltIn {
    fn default() -> Self {
        ALL[0]
    }
}

impl Serialize for BuiltIn {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

#[async_trait]
impl Scorer for BuiltIn {
    fn name(&self) -> String {
        self.name.into()
    }

    fn reads(&self) -> Reads {
        self.reads
    }

    /// Scores `expect` against itself, since each function refuses a bad `expect` whatever the answer.
    fn check(&self, expect: &Value) -> Result<(), String> {
        (self.score)(&Submission::bare(expect, expect)).map(drop)
    }

    async fn score(&self, submission: &Submission<'_>) -> Result<(), Fault> {
        as_fault((self.score)(submission))
    }
}
