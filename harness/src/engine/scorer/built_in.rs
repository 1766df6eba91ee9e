//! The scorers that a case may name.

use async_trait::async_trait;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::{
    Reads, Scored, Scorer, Submission, as_fault, decimal, exact, json, judge, limits, structured, text, tools,
};
use crate::engine::trial::Fault;

/// To add a scorer, write its function and list it here. The first is the default.
static ALL: &[BuiltIn] = &[
    BuiltIn::new("exact", Reads::Whole, exact::equals, &["match_case", "any_order", "tolerance"]),
    BuiltIn::new("contains", Reads::Words, text::contains, &[]),
    BuiltIn::new("substring", Reads::Words, text::has_substrings, &["match_case"]),
    BuiltIn::new("regex", Reads::Words, text::matches, &[]),
    BuiltIn::new("f1", Reads::Words, text::overlaps, &["threshold"]),
    BuiltIn::new("decimal", Reads::Words, decimal::states, &["tolerance"]),
    BuiltIn::new("fields", Reads::Fields, structured::fields, &["match_case", "any_order", "tolerance"]),
    BuiltIn::new("unordered", Reads::Words, exact::has_the_items, &["match_case", "tolerance"]),
    BuiltIn::new("json", Reads::Words, json::is_valid, &["whole"]),
    BuiltIn::new("tools", Reads::Trace, tools::were_called, &["allow_others", "match_case", "any_order", "tolerance"]),
    BuiltIn::new("max_seconds", Reads::Words, limits::seconds, &[]),
    BuiltIn::new("max_tokens", Reads::Words, limits::tokens, &[]),
    BuiltIn::new(judge::NAME, Reads::Words, judge::check_rubric, &[]),
];

/// A scorer that is a plain function of the answer. The judge's function only checks its rubric.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BuiltIn {
    name: &'static str,
    reads: Reads,
    score: fn(&Submission<'_>) -> Scored,
    /// The names of the options that it takes.
    pub(crate) options: &'static [&'static str],
}

impl BuiltIn {
    const fn new(
        name: &'static str,
        reads: Reads,
        score: fn(&Submission<'_>) -> Scored,
        options: &'static [&'static str],
    ) -> Self {
        Self { name, reads, score, options }
    }

    /// Also returns the judge's reason, which is worth keeping for a pass too.
    pub(super) async fn score_with_remark(&self, submission: &Submission<'_>) -> (Result<(), Fault>, Option<String>) {
        match self.name {
            judge::NAME => judge::score(submission).await,
            _ => (as_fault((self.score)(submission)), None),
        }
    }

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
        self.score_with_remark(submission).await.0
    }
}
