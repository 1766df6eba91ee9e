//! Turns an assertion into a check.

use serde_json::{Map, Value, json};

use super::sources::{Sources, is_data, items, parse_json};
use super::templates::{render, translated};
use crate::engine::scorer::Check;
use crate::engine::text::{clipped, plain_text};

type Vars = Map<String, Value>;

pub(super) fn check_for(assertion: &Value, vars: &Vars, sources: &Sources) -> Result<Value, String> {
    let kind = assertion["type"].as_str().ok_or("an assertion has no type, or its $ref leads nowhere")?;
    let converted = convert(kind.strip_prefix("not-").unwrap_or(kind), assertion, vars, sources);
    let checked = converted.and_then(|mut check| {
        if kind.starts_with("not-") {
            check["not"] = true.into();
        }
        if let Some(name) = assertion["metric"].as_str().filter(|name| !name.is_empty()) {
            check["name"] = name.into();
        }
        Check::list(json!([check])).map(|_| check)
    });
    checked.map_err(|why| format!("the assertion `{}` is left out: {why}", clipped(kind, 40)))
}

fn convert(kind: &str, assertion: &Value, vars: &Vars, sources: &Sources) -> Result<Value, String> {
    if assertion.get("transform").is_some() {
        return Err("its transform is code, which is never run".into());
    }
    if assertion["weight"].as_f64() == Some(0.0) {
        return Err("its weight is 0, so it never fails a test".into());
    }
    let written = || loaded(&assertion["value"], sources);
    let value = || rendered(written()?, vars);
    let substring =
        |expect: Value| json!({"scorer": "substring", "expect": expect, "match_case": !kind.starts_with('i')});
    let rubric = |opening: &str| {
        let lines: Vec<String> = items(&written()?).iter().map(text).collect::<Result<_, _>>()?;
        let rubric = text(&lines.join("\n").into())?;
        // The judge fills a rubric itself. This shows only that it will be able to.
        render(&rubric, vars)?;
        Ok::<_, String>(json!({"scorer": "judge", "expect": format!("{opening}{}", translated(&rubric))}))
    };
    Ok(match kind {
        "equals" => match value()? {
            // `exact` would let the answer have other fields too.
            data @ (Value::Object(_) | Value::Array(_)) => {
                json!({"scorer": "json", "expect": {"const": data}, "whole": true})
            }
            single => json!({"scorer": "exact", "expect": text(&single)?, "match_case": true}),
        },
        "contains" | "icontains" => substring(text(&value()?)?.into()),
        "contains-all" | "icontains-all" => substring(texts(&value()?)?.into()),
        "contains-any" | "icontains-any" => {
            let each: Vec<Value> = texts(&value()?)?.into_iter().map(|text| substring(text.into())).collect();
            json!({"scorer": "any", "expect": each})
        }
        "starts-with" => json!({"scorer": "regex", "expect": format!("^{}", regex::escape(&text(&value()?)?))}),
        "regex" => {
            let pattern = text(&value()?)?;
            regex::Regex::new(&pattern).map_err(|_| "its pattern is not a Rust regex, which has no look-around")?;
            json!({"scorer": "regex", "expect": pattern})
        }
        "is-json" | "contains-json" => {
            let mut check = json!({"scorer": "json", "whole": kind == "is-json"});
            match written()? {
                Value::Null => {}
                Value::String(schema) => {
                    check["expect"] = parse_json(&schema).map_err(|why| format!("its schema {why}"))?
                }
                schema => check["expect"] = schema,
            }
            check
        }
        "llm-rubric" | "g-eval" | "model-graded-closedqa" => rubric("")?,
        "factuality" | "model-graded-factuality" => {
            rubric("The answer agrees with these facts, and contradicts none: ")?
        }
        "latency" => {
            let milliseconds = assertion["threshold"].as_f64().ok_or("it has no threshold")?;
            json!({"scorer": "max_seconds", "expect": milliseconds / 1000.0})
        }
        "assert-set" => set(assertion, vars, sources)?,
        "javascript" | "python" | "ruby" => return Err("it is code, which is never run".into()),
        _ => return Err("Munshi has no such check".into()),
    })
}

/// A set is imported whole or not at all, since a part of one would mean something else.
fn set(assertion: &Value, vars: &Vars, sources: &Sources) -> Result<Value, String> {
    let members = items(&assertion["assert"]);
    let checks: Vec<Value> = members.iter().map(|member| check_for(member, vars, sources)).collect::<Result<_, _>>()?;
    let is_weighted = members.iter().any(|member| member.get("weight").is_some());
    let scorer = match assertion["threshold"].as_f64().unwrap_or(1.0) {
        _ if checks.is_empty() => return Err("it is empty".into()),
        1.0.. => "all",
        share if share > 0.0 && share * checks.len() as f64 <= 1.0 && !is_weighted => "any",
        _ => return Err("its threshold asks for neither one nor all of its members".into()),
    };
    Ok(json!({"scorer": scorer, "expect": checks}))
}

fn loaded(value: &Value, sources: &Sources) -> Result<Value, String> {
    match value {
        Value::Array(values) => values.iter().map(|value| loaded(value, sources)).collect(),
        Value::String(reference) if reference.starts_with("file://") => {
            let path = sources.path(reference);
            let read =
                if is_data(&path) { sources.data(&path) } else { sources.text(&path).map(|text| text.trim().into()) };
            read.map_err(|error| error.to_string())
        }
        Value::String(reference) if reference.starts_with("package:") => Err("it is code, which is never run".into()),
        other => Ok(other.clone()),
    }
}

fn rendered(value: Value, vars: &Vars) -> Result<Value, String> {
    match value {
        Value::String(text) => render(&text, vars).map(Value::from),
        Value::Array(values) => values.into_iter().map(|value| rendered(value, vars)).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, value)| Ok((key, rendered(value, vars)?))).collect(),
        other => Ok(other),
    }
}

/// Every answer contains the empty text, so a check for it could never fail.
fn text(value: &Value) -> Result<String, String> {
    let is_single = value.is_string() || value.is_number() || value.is_boolean();
    Some(plain_text(value))
        .filter(|text| is_single && !text.is_empty())
        .ok_or("its value is empty, or is not text".into())
}

/// A list, or one text with commas between its items.
fn texts(value: &Value) -> Result<Vec<String>, String> {
    match value {
        Value::Array(values) if !values.is_empty() => values.iter().map(text).collect(),
        single => text(single)?.split(',').map(|item| text(&item.trim().into())).collect(),
    }
}
