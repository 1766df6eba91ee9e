//! Compares an answer with what a case expects, and says what was wrong in words.

mod exact;
mod structured;
mod text;

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use munshi_agent::Step;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use exact::exact;

use crate::case::plain_text;
use crate::target::Fault;
use crate::{Case, Program};

const SHOWN_CHARS: usize = 160;

/// Every built-in scorer. To add one, write its function and list it here. The first is the default.
static BUILT_IN: &[BuiltIn] = &[
    BuiltIn { name: "exact", reads: Reads::Whole, score: |expect, answer, _| Ok(exact(expect, answer)) },
    BuiltIn { name: "contains", reads: Reads::Words, score: text::contains },
    BuiltIn { name: "regex", reads: Reads::Words, score: text::matches },
    BuiltIn { name: "fields", reads: Reads::Fields, score: structured::fields },
    BuiltIn { name: "decimal", reads: Reads::Words, score: text::states },
    BuiltIn { name: "tools", reads: Reads::Trace, score: structured::tools },
];

#[derive(Clone, Debug, Serialize)]
#[serde(into = "String")]
pub(crate) enum Scorer {
    BuiltIn(&'static BuiltIn),
    Command(Program),
}

#[derive(Debug)]
pub(crate) struct BuiltIn {
    name: &'static str,
    reads: Reads,
    /// Takes what is expected, the answer and its trace.
    score: fn(&Value, &Value, &[Step]) -> Scored,
}

/// Whether the answer is right; or, as the outer error, why no answer could be scored.
type Scored = Result<Result<(), Miss>, String>;

/// What a scorer looks at, which tells a target what to supply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reads {
    /// The answer against `expect`, as the target's own task understands it.
    Whole,
    Fields,
    Words,
    Trace,
}

/// Why an answer is wrong.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Miss {
    /// Shared by failures that one change might mend.
    pub(crate) kind: String,
    pub(crate) reason: String,
    /// When one word was given for another: which.
    pub(crate) confusion: Option<Box<Confusion>>,
    /// How much of it was right, from 0 to 1.
    pub(crate) credit: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Confusion {
    /// A JSON pointer into `expect`; empty for a plain label.
    pub(crate) field: String,
    pub(crate) expected: String,
    pub(crate) given: String,
}

/// An external scorer's reply.
#[derive(Deserialize)]
struct Reply {
    pass: bool,
    reason: Option<String>,
    credit: Option<f64>,
}

impl Miss {
    pub(crate) fn of_kind(kind: &str, reason: impl Into<String>) -> Self {
        Self { kind: kind.into(), reason: reason.into(), confusion: None, credit: 0.0 }
    }
}

impl Default for Scorer {
    fn default() -> Self {
        Self::BuiltIn(&BUILT_IN[0])
    }
}

impl Scorer {
    pub(crate) fn names() -> String {
        BUILT_IN.iter().map(|scorer| scorer.name).collect::<Vec<_>>().join(", ")
    }

    pub(crate) fn reads(&self) -> Reads {
        if let Self::BuiltIn(scorer) = self { scorer.reads } else { Reads::Words }
    }

    /// Refuses an `expect` that this could not score, or that any answer would pass.
    pub(crate) fn check(&self, expect: &Value) -> Result<(), String> {
        match self {
            Self::BuiltIn(scorer) => (scorer.score)(expect, expect, &[]).map(drop),
            Self::Command(_) => Ok(()),
        }
    }

    pub(crate) async fn score(&self, case: &Case, answer: &Value, steps: &[Step], wait: Duration) -> Result<(), Fault> {
        let scored = match self {
            Self::BuiltIn(scorer) => (scorer.score)(&case.expect, answer, steps),
            Self::Command(program) => {
                let request = json!({"id": case.id, "input": case.input, "expect": case.expect, "answer": answer, "trace": steps});
                program.ask(&request, wait).await.and_then(Reply::into_scored)
            }
        };
        scored.map_err(|problem| Fault::Setup(format!("the scorer failed: {problem}")))?.map_err(Fault::Miss)
    }
}

impl Reply {
    fn into_scored(self) -> Scored {
        let credit = self.credit.unwrap_or(0.0);
        if !(0.0..=1.0).contains(&credit) {
            return Err(format!("it gave the credit {credit}, which must be from 0 to 1"));
        }
        let reason = self.reason.unwrap_or_else(|| "the scorer failed it, and gave no reason".into());
        Ok(if self.pass { Ok(()) } else { Err(Miss { credit, ..Miss::of_kind("wrong answer", reason) }) })
    }
}

impl FromStr for Scorer {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let built_in = BUILT_IN.iter().find(|scorer| scorer.name.eq_ignore_ascii_case(text.trim()));
        let found = built_in.map(Self::BuiltIn).or_else(|| Program::named_by(text).map(Self::Command));
        found.ok_or_else(|| format!("there is no scorer {text:?}; choose from {}", Self::names()))
    }
}

impl fmt::Display for Scorer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(program) => write!(f, "{program:?}"),
            Self::BuiltIn(scorer) => f.write_str(scorer.name),
        }
    }
}

impl From<Scorer> for String {
    fn from(scorer: Scorer) -> Self {
        scorer.to_string()
    }
}

fn shown(value: &Value) -> String {
    if value.is_null() { "nothing".into() } else { crate::report::clipped(&plain_text(value), SHOWN_CHARS) }
}

#[cfg(test)]
mod tests {
    use munshi_agent::StepKind;

    use super::*;
    use crate::case::case;

    /// The credit, which is 1 for a pass.
    async fn credit(scorer: &str, expect: &Value, answer: &Value) -> f64 {
        let step = |tool: &Value| {
            let mut step = Step::new(StepKind::Tool, "");
            step.tool = Some(plain_text(tool));
            step
        };
        let steps: Vec<Step> = answer.as_array().into_iter().flatten().map(step).collect();
        let case = case(json!({"id": "a", "input": "x", "expect": expect}));
        match scorer.parse::<Scorer>().unwrap().score(&case, answer, &steps, Duration::ZERO).await {
            Ok(()) => 1.0,
            Err(Fault::Miss(miss)) => miss.credit,
            Err(fault) => panic!("{fault}"),
        }
    }

    #[tokio::test]
    async fn each_scorer_passes_and_fails() {
        let record = json!({"a": "x", "b": {"c": 1, "d": true}, "hsn": "4414"});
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
            ("fields", record.clone(), json!({"a": "X", "b": {"c": 1, "d": true}, "hsn": "44149000"}), 1.0),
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
            assert!(scorer.parse::<Scorer>().unwrap().check(&expect).is_err(), "{scorer}: {expect}");
        }
    }
}
