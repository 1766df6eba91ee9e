//! The scorer `tools`: which tools were called, and with what.

use munshi_agent::Step;
use munshi_agent::model::ToolCall;
use serde_json::{Map, Value, json};

use super::exact::{compare, most_pairs};
use super::{Scored, Submission, shown};
use crate::engine::trial::{Miss, MissKind};

/// A list of names or calls, one call, or names between commas as a spreadsheet's cell would have them.
fn expected_calls(expect: &Value) -> Result<Vec<ToolCall>, String> {
    let named = |name: &str| ToolCall::from_json(&json!({"name": name.trim()}));
    let calls = match expect {
        Value::String(names) => names.split(',').map(named).collect(),
        Value::Array(calls) => {
            calls.iter().map(|it| it.as_str().map_or_else(|| ToolCall::from_json(it), named)).collect()
        }
        call => ToolCall::from_json(call).map(|call| vec![call]),
    };
    let is_sound =
        |calls: &Vec<ToolCall>| calls.iter().all(|call| call.arguments.is_null() || call.arguments.is_object());
    calls
        .filter(is_sound)
        .ok_or_else(|| r#"the scorer `tools` expects a list of names, or of {"name": …, "arguments": {…}}"#.into())
}

/// A call's arguments are compared on the fields that its expectation names. Credit is half for the names, and
/// half for the share of the calls whose arguments are right too.
pub(super) fn were_called(Submission { expect, steps, field_rules, options, .. }: &Submission<'_>) -> Scored {
    let expected = expected_calls(expect)?;
    let called: Vec<&Step> = steps.iter().filter(|step| step.tool.is_some()).collect();
    let is_named = |call: &ToolCall, step: &&Step| step.tool.as_ref() == Some(&call.name);
    let arguments_of = |call: &ToolCall, step: &Step| match (&call.arguments, &step.arguments) {
        (wanted, _) if wanted.as_object().is_none_or(Map::is_empty) => Ok(()),
        (wanted, given) => {
            compare(&format!("/{}", call.name), wanted, given.as_ref().unwrap_or(&Value::Null), (field_rules, options))
        }
    };
    let (allows_others, any_order) =
        (options.allow_others && !expected.is_empty(), options.any_order || options.allow_others);
    let count = |fits: &dyn Fn(&ToolCall, &&Step) -> bool| match any_order {
        true => most_pairs(&expected, &called, fits),
        false => expected.iter().zip(&called).filter(|(call, step)| fits(call, step)).count(),
    };
    if called.len() != expected.len() && !allows_others || count(&is_named) < expected.len() {
        let wanted = Value::from_iter(expected.iter().map(|call| call.name.as_str()));
        let got = Value::from_iter(called.iter().filter_map(|step| step.tool.as_deref()));
        let reason = format!("expected the tools {}, got {}", shown(&wanted), shown(&got));
        return Ok(Err(Miss::new(MissKind::WrongTools, reason)));
    }
    let lacks_arguments = |call: &ToolCall| {
        call.arguments.as_object().is_some_and(|wanted| !wanted.is_empty())
            && called.iter().all(|step| step.arguments.is_none())
    };
    if expected.iter().any(lacks_arguments) {
        return Err("the target's trace gives no tool's arguments, so they cannot be checked".into());
    }
    let right = count(&|call, step| is_named(call, step) && arguments_of(call, step).is_ok());
    if right == expected.len() {
        return Ok(Ok(()));
    }
    let pairs = expected.iter().enumerate().flat_map(|(at, call)| {
        let partners =
            called.iter().enumerate().filter(move |(place, step)| is_named(call, step) && (any_order || *place == at));
        partners.map(move |(_, step)| (call, *step))
    });
    let miss = pairs.into_iter().find_map(|(call, step)| arguments_of(call, step).err());
    let miss = miss.unwrap_or_else(|| Miss::new(MissKind::WrongTools, "the arguments are wrong"));
    Ok(Err(Miss { credit: 0.5 + 0.5 * right as f64 / expected.len() as f64, ..miss }))
}
