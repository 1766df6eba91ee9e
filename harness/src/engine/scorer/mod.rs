//! Compares an answer with what a case expects, and says what was wrong in words.

mod built_in;
mod check;
mod command;
mod decimal;
mod exact;
mod json;
pub(crate) mod judge;
mod limits;
mod options;
mod structured;
mod text;
mod tools;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use munshi_agent::Step;
use munshi_agent::internal::Usage;
use serde_json::Value;

pub(crate) use built_in::BuiltIn;
pub(crate) use check::{Check, all_of};
pub(crate) use exact::{FieldRule, exact};
pub(crate) use json::Schema;
pub(crate) use options::{Options, flag};

use super::program::Program;
use super::text::{clipped, plain_text};
use super::trial::{Fault, Miss};

const SHOWN_CHARS: usize = 160;

/// Says whether an answer is right, and if not, why. Implement it under
/// [`#[async_trait]`](crate::async_trait), and pass it to [`Eval::with_scorer`](crate::Eval::with_scorer).
#[async_trait]
pub trait Scorer: Send + Sync {
    /// The name that a run records.
    fn name(&self) -> String;

    /// What it looks at, which tells a target what to supply.
    fn reads(&self) -> Reads {
        Reads::Words
    }

    /// Refuses an `expect` that it could not score, or that any answer would pass.
    fn check(&self, _expect: &Value) -> Result<(), String> {
        Ok(())
    }

    /// Returns a [`Fault::Miss`] for a wrong answer, and another fault if it could not tell.
    async fn score(&self, submission: &Submission<'_>) -> Result<(), Fault>;

    /// Says why it could not be started at all. It is asked after a run, which then counts as a bad
    /// set-up and not as a run full of errors.
    fn start_failure(&self) -> Option<String> {
        None
    }
}

/// An answer to be scored.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Submission<'a> {
    /// The case's id.
    pub id: &'a str,
    pub input: &'a Value,
    pub expect: &'a Value,
    pub answer: &'a Value,
    pub steps: &'a [Step],
    pub(crate) field_rules: &'a [FieldRule],
    /// The longest that one reply of another program may take.
    pub(crate) deadline: Duration,
    pub(crate) options: &'a Options,
    pub(crate) usage: Usage,
    /// The case's scorer, for a check that names none.
    pub(crate) scorer: Option<&'a dyn Scorer>,
    pub(crate) judge: Option<&'a judge::Judge>,
    /// All that the target was asked, for the judge.
    pub(crate) question: &'a (dyn Fn() -> String + Sync),
    /// Fills the `{{variables}}` of a rubric.
    pub(crate) fill: &'a (dyn Fn(&str) -> Result<String, String> + Sync),
}

/// What a scorer looks at.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reads {
    /// The whole answer, which should have the shape of `expect`.
    Whole,
    /// The fields of an answer that is a JSON object.
    Fields,
    /// The answer's words.
    Words,
    /// The steps that led to the answer.
    Trace,
}

/// Whether the answer is right; or, as the outer error, why it could not be scored.
type Scored = Result<Result<(), Miss>, String>;

impl<'a> Submission<'a> {
    /// An answer with no case and no trace behind it.
    fn bare(expect: &'a Value, answer: &'a Value) -> Self {
        Self {
            id: "",
            input: &Value::Null,
            expect,
            answer,
            steps: &[],
            field_rules: &[],
            deadline: Duration::ZERO,
            options: &options::NONE,
            usage: Usage { seconds: Some(0.0), prompt_tokens: Some(0), reply_tokens: Some(0) },
            scorer: None,
            judge: None,
            question: &String::new,
            fill: &|text| Ok(text.into()),
        }
    }
}

/// The scorer that `--scorer` names: a built-in one, or `cmd:COMMAND`.
pub(crate) fn named(name: &str) -> Result<Arc<dyn Scorer>, String> {
    Ok(match Program::named_by(name) {
        Some(program) => Arc::new(command::CommandScorer(program)),
        None => Arc::new(*BuiltIn::named(name)?),
    })
}

fn as_fault(scored: Scored) -> Result<(), Fault> {
    Ok(scored.map_err(|problem| Fault::Setup(format!("the scorer failed: {problem}")))??)
}

fn shown(value: &Value) -> String {
    if value.is_null() { "nothing".into() } else { clipped(&plain_text(value), SHOWN_CHARS) }
}

#[cfg(test)]
mod tests {
    use munshi_agent::StepKind;
    use serde_json::json;

    use super::*;

    /// The credit, which is 1 for a pass.
    async fn credit(scorer: &str, expect: &Value, answer: &Value) -> f64 {
        let step = |tool: &Value| {
            let mut step = Step::new(StepKind::Tool, "");
            step.tool = Some(plain_text(tool));
            step
        };
        let steps: Vec<Step> = answer.as_array().into_iter().flatten().map(step).collect();
        let submission =
            Submission { steps: &steps, field_rules: &[exact::tests::PREFIX], ..Submission::bare(expect, answer) };
        match named(scorer).unwrap().score(&submission).await {
            Ok(()) => 1.0,
            Err(Fault::Miss(miss)) => miss.credit,
            Err(fault) => panic!("{fault}"),
        }
    }

    #[tokio::test]
    async fn each_scorer_passes_and_fails() {
        let record = json!({"a": "x", "b": {"c": 1, "d": true}, "code": "4414"});
        for (scorer, expect, answer, earned) in [
            ("contains", json!("New  Delhi"), json!("It is new\ndelhi."), 1.0),
            ("contains", json!("no"), json!("I know"), 0.0),
            ("contains", json!("18"), json!("180 or 1.18 or 18.5"), 0.0),
            ("contains", json!("18%"), json!({"text": "at 18%."}), 1.0),
            ("contains", json!(["a", "b"]), json!("a c"), 0.5),
            ("contains", json!("18"), json!("-18"), 0.0),
            ("contains", json!("can"), json!("I can’t"), 0.0),
            ("contains", json!(["can't", "café"]), json!("can’t, cafe\u{301}"), 1.0),
            ("contains", json!(["refund", "a b"]), json!({"refund": false, "reply": "a\nb"}), 0.5),
            ("regex", json!(".+"), json!(null), 0.0),
            ("decimal", json!("5"), json!("5 lakh"), 0.0),
            ("decimal", json!("5"), json!("5k"), 0.0),
            ("decimal", json!("5"), json!("(5)"), 0.0),
            ("decimal", json!("5"), json!("5 kg (net)"), 1.0),
            ("regex", json!(r"^\d{4}$"), json!("8306\n"), 1.0),
            ("regex", json!(r"^\d{4}$"), json!("83062"), 0.0),
            ("decimal", json!("125000.50"), json!("It is Rs.1,25,000.5."), 1.0),
            ("decimal", json!(0.3), json!("0.30000000000000004"), 0.0),
            ("decimal", json!("-5"), json!("-₹5.00"), 1.0),
            ("decimal", json!("5"), json!("-5"), 0.0),
            ("decimal", json!("5"), json!(".5"), 0.0),
            ("decimal", json!("5"), json!("4 or 5"), 0.0),
            ("decimal", json!("1250"), json!("12,50"), 0.0),
            ("fields", record.clone(), json!({"a": "X", "b": {"c": 1, "d": true}, "code": "44149000"}), 1.0),
            ("fields", record.clone(), json!(r#"{"a": "x", "b": {"c": 2, "d": true}}"#), 0.5),
            ("fields", record, json!("prose"), 0.0),
            ("tools", json!(["find", "sum"]), json!(["find", "sum"]), 1.0),
            ("tools", json!("find, sum"), json!(["sum", "find"]), 0.0),
            ("tools", json!([]), json!(["find"]), 0.0),
        ] {
            assert_eq!(credit(scorer, &expect, &answer).await, earned, "{scorer}: {expect} against {answer}");
        }
    }

    #[test]
    fn refuses_what_it_cannot_score_or_could_never_fail() {
        for (scorer, expect) in [
            ("contains", json!([])),
            ("contains", json!(["a", " "])),
            ("regex", json!("(")),
            ("regex", json!("yes|")),
            ("decimal", json!("five")),
            ("fields", json!("a")),
            ("fields", json!({"a": {}})),
            ("tools", json!({"a": 1})),
        ] {
            assert!(named(scorer).unwrap().check(&expect).is_err(), "{scorer}: {expect}");
        }
    }
}
