//! The `cmd:` scorer: another program says whether an answer is right.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Scored, Scorer, Submission, as_fault};
use crate::engine::program::Program;
use crate::engine::trial::{Fault, Miss, MissKind};

pub(super) struct CommandScorer(pub(super) Program);

#[derive(Deserialize)]
struct Reply {
    pass: bool,
    reason: Option<String>,
    credit: Option<f64>,
    /// Any name for what went wrong. A search works on the failures of one kind together.
    #[serde(default)]
    kind: Value,
    #[serde(default)]
    section: Value,
}

#[async_trait]
impl Scorer for CommandScorer {
    fn name(&self) -> String {
        format!("{:?}", self.0)
    }

    async fn score(&self, submission: &Submission<'_>) -> Result<(), Fault> {
        let Submission { id, input, expect, answer, steps, deadline, .. } = submission;
        let request = json!({"id": id, "input": input, "expect": expect, "answer": answer, "trace": steps});
        as_fault(self.0.ask(&request, *deadline).await.and_then(Reply::into_scored))
    }

    fn start_failure(&self) -> Option<String> {
        self.0.cannot_start().cloned()
    }
}

impl Reply {
    fn into_scored(self) -> Scored {
        let credit = self.credit.unwrap_or(0.0);
        if !(0.0..=1.0).contains(&credit) {
            return Err(format!("it gave the credit {credit}, which must be from 0 to 1"));
        }
        let reason = self.reason.unwrap_or_else(|| "the scorer failed it, and gave no reason".into());
        let kind = self.kind.as_str().map_or(MissKind::WrongAnswer, |kind| MissKind::WrongField(kind.into()));
        let section = self.section.as_str().map(String::from);
        Ok(if self.pass { Ok(()) } else { Err(Miss { credit, section, ..Miss::new(kind, reason) }) })
    }
}
