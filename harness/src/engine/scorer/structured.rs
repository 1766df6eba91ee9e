//! The scorer `fields`, which gives credit for each value that is right.

use serde_json::Value;

use super::exact::{FieldRule, compare, unparseable};
use super::json::json_in;
use super::{Options, Scored, Submission};
use crate::engine::trial::Miss;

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

pub(super) fn fields(Submission { expect, answer, field_rules, options, .. }: &Submission<'_>) -> Scored {
    leaves(expect).map(|leaves| by_leaf(&leaves, answer, (field_rules, options)))
}

/// Credit is the share of the fields that are right, and the reason names every one that is not.
fn by_leaf(leaves: &[(String, &Value)], answer: &Value, rules: (&[FieldRule], &Options)) -> Result<(), Miss> {
    let found = json_in(answer, false)?;
    let answer = Some(&*found).filter(|it| it.is_object()).ok_or_else(|| unparseable(answer))?;
    let check = |(pointer, expect): &(String, &Value)| {
        compare(pointer, expect, answer.pointer(pointer).unwrap_or(&Value::Null), rules).err()
    };
    let misses: Vec<Miss> = leaves.iter().filter_map(check).collect();
    let credit = 1.0 - misses.len() as f64 / leaves.len() as f64;
    let reason = misses.iter().map(|miss| miss.reason.as_str()).collect::<Vec<_>>().join("; ");
    misses.into_iter().next().map_or(Ok(()), |first| Err(Miss { reason, credit, ..first }))
}
