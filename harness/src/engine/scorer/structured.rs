//! Scorers of an answer's parts: `fields` and `tools`.

use serde_json::Value;

use super::exact::{FieldRule, compare, unparseable};
use super::{Scored, Submission, shown};
use crate::engine::trial::{Miss, MissKind};

/// Each value in `expect` that is not itself an object, with its JSON pointer.
fn leaves(expect: &Value) -> Result<Vec<(String, &Value)>, String> {
    fn under(pointer: String, value: &Value) -> Vec<(String, &Value)> {
        let inside = |(key, value): (&String, _)| {
            under(format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")), value)
        };
        match value.as_object() {
            Some(fields) => fields.iter().flat_map(inside).collect(),
            None => vec![(pointer, value)],
        }
    }
    Some(under(String::new(), expect))
        .filter(|leaves| expect.is_object() && !leaves.is_empty())
        .ok_or_else(|| "the scorer `fields` expects an object with at least one value".into())
}

pub(super) fn fields(Submission { expect, answer, field_rules, .. }: &Submission<'_>) -> Scored {
    leaves(expect).map(|leaves| by_leaf(&leaves, answer, field_rules))
}

/// Credit is the share of the fields that are right, and the reason names every one that is not.
fn by_leaf(leaves: &[(String, &Value)], answer: &Value, rules: &[FieldRule]) -> Result<(), Miss> {
    let parsed = answer.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    let answer =
        Some(parsed.as_ref().unwrap_or(answer)).filter(|it| it.is_object()).ok_or_else(|| unparseable(answer))?;
    let check = |(pointer, expect): &(String, &Value)| {
        compare(pointer, expect, answer.pointer(pointer).unwrap_or(&Value::Null), rules).err()
    };
    let misses: Vec<Miss> = leaves.iter().filter_map(check).collect();
    let credit = 1.0 - misses.len() as f64 / leaves.len() as f64;
    let reason = misses.iter().map(|miss| miss.reason.as_str()).collect::<Vec<_>>().join("; ");
    misses.into_iter().next().map_or(Ok(()), |first| Err(Miss { reason, credit, ..first }))
}

/// A list, or names between commas, as a spreadsheet's cell would have them.
fn tool_names(expect: &Value) -> Result<Vec<&str>, String> {
    let names = match expect {
        Value::String(names) => Some(names.split(',').map(str::trim).collect()),
        Value::Array(names) => names.iter().map(Value::as_str).collect(),
        _ => None,
    };
    names.ok_or_else(|| "the scorer `tools` expects a list of tools' names".into())
}

pub(super) fn tools(Submission { expect, steps, .. }: &Submission<'_>) -> Scored {
    let expected = tool_names(expect)?;
    let called: Vec<&str> = steps.iter().filter_map(|step| step.tool.as_deref()).collect();
    if called == expected {
        return Ok(Ok(()));
    }
    let reason = format!("expected the tools {}, got {}", shown(&expected.into()), shown(&called.into()));
    Ok(Err(Miss::new(MissKind::WrongTools, reason)))
}
