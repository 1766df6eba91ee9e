//! Reads a list of acceptable answers, of which a reply needs to match only one.

use serde_json::{Value, json};

use super::Case;
use super::row::is_same_name;
use crate::engine::scorer::{Check, Scorer};

/// The names that Inspect, OpenAI's evals and SQuAD give to such a list.
const COLUMNS: [&str; 3] = ["target", "ideal", "answers"];
/// The scorers that can take one answer at a time. Each of the others has its own meaning for a list.
const SCORERS: [&str; 6] = ["exact", "contains", "substring", "regex", "decimal", "judge"];

/// If the case's `expect`, which came from `column`, lists alternatives, replaces it with a check for any of them.
pub(super) fn accept_any_listed(case: &mut Case, column: &str) -> Result<(), String> {
    if !COLUMNS.iter().any(|name| is_same_name(column, name)) {
        return Ok(());
    }
    // SQuAD keeps each answer's place in the passage beside its text.
    if case.expect.get("answer_start").is_some() && case.expect["text"].is_array() {
        case.expect = case.expect["text"].take();
    }
    let scorer = case.scorer.copied().unwrap_or_default();
    let listed = case.expect.as_array().filter(|items| items.iter().all(Value::is_string));
    let Some(listed) = listed.filter(|_| SCORERS.contains(&scorer.name().as_str())) else { return Ok(()) };
    let mut answers: Vec<&str> = listed.iter().filter_map(Value::as_str).filter(|it| !it.trim().is_empty()).collect();
    answers.dedup();
    let check_for = |answer: &&str| {
        let mut check = json!({"expect": answer});
        // With no scorer of its own, it takes the run's.
        if case.scorer.is_some() {
            check["scorer"] = scorer.name().into();
        }
        for (name, value) in case.vars.iter().filter(|(name, _)| scorer.options.contains(&name.as_str())) {
            check[name] = value.clone();
        }
        check
    };
    match answers.as_slice() {
        [] => return Err(format!("{column:?} lists no answer; add one, or to expect an empty list, name it expect")),
        [only] => case.expect = (*only).into(),
        several => {
            let each: Vec<Value> = several.iter().map(check_for).collect();
            case.checks.extend(Check::list(json!({"scorer": "any", "expect": each, "name": column}))?);
            case.expect = Value::Null;
        }
    }
    Ok(())
}
