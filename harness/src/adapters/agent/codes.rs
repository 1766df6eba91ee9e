//! How far a code was right, and whose fault it was if it was not.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::engine::case::{Case, Measures};
use crate::engine::eval::Run;
use crate::engine::text::plain_text;
use crate::engine::trial::{Miss, MissKind};

const RECALL_AT: usize = 20;
/// The keys under which a row and a run store these measures.
const ROW_KEY: &str = "digits";
const RUN_KEY: &str = "hsn";

/// How much of one case's code was right.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Digits {
    expected: usize,
    /// How many are right, counted in pairs from the left.
    right: usize,
    /// The place among the candidates of the expected subheading, from 1.
    rank: Option<usize>,
}

/// How well a whole run classified.
#[derive(Serialize, Deserialize)]
pub(crate) struct CodeScores {
    /// For each number of digits: how many codes were right that far, and how many cases expect that many.
    pub(crate) by_digits: BTreeMap<String, [usize; 2]>,
    pub(crate) recall_at_20: [usize; 2],
}

pub(super) fn wrong_code() -> MissKind {
    MissKind::WrongField("hsn".into())
}

fn expected_code(task: Option<&str>, expect: &Value) -> Option<String> {
    let code = if expect.is_object() { expect.get("hsn") } else { Some(expect).filter(|_| task == Some("hsn")) };
    Some(plain_text(code?).replace([' ', '.'], "")).filter(|code| code.bytes().all(|byte| byte.is_ascii_digit()))
}

pub(super) fn measure_answer(task: Option<&str>, expect: &Value, answer: &Value) -> Measures {
    Digits::of(task, expect, answer).map(|digits| (ROW_KEY.to_owned(), json!(digits))).into_iter().collect()
}

pub(super) fn measure_run(rows: &[&Measures]) -> Measures {
    let digits: Vec<Digits> = rows.iter().filter_map(|row| Digits::deserialize(row.get(ROW_KEY)?).ok()).collect();
    CodeScores::sum(&digits).map(|scores| (RUN_KEY.to_owned(), json!(scores))).into_iter().collect()
}

fn codes(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

impl Digits {
    fn of(task: Option<&str>, expect: &Value, answer: &Value) -> Option<Self> {
        if task != Some("hsn") {
            return None;
        }
        let expected = expected_code(task, expect)?;
        let given = answer["hsn"].as_str().or(answer.as_str()).unwrap_or("");
        let right = (2..=expected.len())
            .step_by(2)
            .take_while(|depth| given.starts_with(&expected[..*depth]))
            .last()
            .unwrap_or(0);
        let rank = codes(&answer["candidates"]).position(|code| code.starts_with(&expected[..expected.len().min(6)]));
        Some(Self { expected: expected.len(), right, rank: rank.map(|at| at + 1) })
    }
}

impl CodeScores {
    /// `None` if no case of the run expects a code.
    pub(crate) fn of(run: &Run) -> Option<Self> {
        Self::deserialize(run.measures.get(RUN_KEY)?).ok()
    }

    fn sum(all: &[Digits]) -> Option<Self> {
        let tally = |depth: usize| {
            [all.iter().filter(|it| it.right >= depth).count(), all.iter().filter(|it| it.expected >= depth).count()]
        };
        let by_digits = [2, 4, 6, 8]
            .map(|depth| (depth.to_string(), tally(depth)))
            .into_iter()
            .filter(|(_, [_, total])| *total > 0)
            .collect();
        let found = all.iter().filter(|it| it.rank.is_some_and(|rank| rank <= RECALL_AT)).count();
        (!all.is_empty()).then_some(Self { by_digits, recall_at_20: [found, all.len()] })
    }
}

/// Tells a code that the model was never offered from one that it passed over.
pub(super) fn explained(miss: Miss, case: &Case, choices: &Value) -> Miss {
    let expected = expected_code(case.task.as_deref(), &case.expect);
    let Some(expected) = expected.filter(|_| miss.kind == wrong_code() && codes(choices).next().is_some()) else {
        return miss;
    };
    let subheading = &expected[..expected.len().min(6)];
    let was_chosen = miss.reason.contains(&format!("got {subheading}"));
    match codes(choices).any(|code| code.starts_with(&expected) || code == subheading && !was_chosen) {
        true => Miss { reason: format!("wrong choice: {}, although it was offered", miss.reason), ..miss },
        false => Miss::new(
            MissKind::RetrievalMiss,
            format!("retrieval miss: {}, and it was not among the choices", miss.reason),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_digits_in_pairs_and_finds_the_rank() {
        let expect = json!({"hsn": "830629"});
        let digits = |hsn: Value| {
            Digits::of(Some("hsn"), &expect, &json!({"hsn": hsn, "candidates": ["830621", "83062910"]})).unwrap()
        };
        assert_eq!(
            [json!("83062910"), json!("830621"), json!("8307"), json!("93"), Value::Null].map(|hsn| digits(hsn).right),
            [6, 4, 2, 0, 0]
        );
        assert_eq!(digits(Value::Null).rank, Some(2));
    }
}
