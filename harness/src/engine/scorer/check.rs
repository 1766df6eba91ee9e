//! The several things that a case may demand of an answer.

use futures_util::future::BoxFuture;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::{BuiltIn, Options, Scorer, Submission, flag, shown};
use crate::engine::text::{clipped, plain_text};
use crate::engine::trial::{CheckResult, Fault, Miss, MissKind, credit};

const KEYS: [&str; 4] = ["scorer", "expect", "not", "name"];

#[derive(Clone, Debug)]
pub(crate) struct Check {
    name: String,
    test: Test,
    is_negated: bool,
    /// As its case has it, which is what is hashed.
    written: Map<String, Value>,
}

#[derive(Clone, Debug)]
enum Test {
    Scorer(&'static BuiltIn, Box<Options>),
    AnyOf(Vec<Check>),
    AllOf(Vec<Check>),
}

impl Serialize for Check {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.written.serialize(serializer)
    }
}

impl Check {
    /// Reads a case's `checks`. What could never be scored, or could never fail, is refused.
    pub(crate) fn list(value: Value) -> Result<Vec<Self>, String> {
        let numbered = |(at, check)| Self::read(check).map_err(|problem| format!("check {}: {problem}", at + 1));
        match value {
            Value::Array(checks) if !checks.is_empty() => checks.into_iter().enumerate().map(numbered).collect(),
            one @ Value::Object(_) => Ok(vec![numbered((0, one))?]),
            other => Err(format!(
                r#"checks is {}; write a list like [{{"scorer": "contains", "expect": "…"}}]"#,
                shown(&other)
            )),
        }
    }

    fn read(check: Value) -> Result<Self, String> {
        let Value::Object(written) = check else {
            return Err(format!("{} is not an object with a scorer and what to expect", shown(&check)));
        };
        let scorer = written.get("scorer").map_or("exact".into(), |name| plain_text(name).trim().to_lowercase());
        let expect = written.get("expect").unwrap_or(&Value::Null);
        let (test, options): (_, &[&str]) = match scorer.as_str() {
            "any" => (Test::AnyOf(Self::list(expect.clone())?), &[]),
            "all" => (Test::AllOf(Self::list(expect.clone())?), &[]),
            _ if scorer.starts_with("cmd:") => {
                return Err("a case may not name a command to run; pass it as --scorer".into());
            }
            name => {
                let scorer = BuiltIn::named(name).map_err(|problem| format!("{problem}, any, all"))?;
                (Test::Scorer(scorer, Options::read(&written, scorer.options)?.into()), scorer.options)
            }
        };
        // A misspelt "not" would turn a check into its opposite.
        if let Some(key) = written.keys().find(|key| !KEYS.iter().chain(options).any(|known| known == key)) {
            return Err(format!("the key {key:?} is not one of {}", [&KEYS, options].concat().join(", ")));
        }
        if let Test::Scorer(built_in, _) = &test {
            if scorer != "json" && (expect.is_null() || expect.as_object().is_some_and(Map::is_empty)) {
                return Err("\"expect\" is missing or empty".into());
            }
            built_in.check(expect)?;
        }
        let is_negated = written.get("not").map(|not| flag("not", not)).transpose()?.unwrap_or(false);
        let name =
            written.get("name").map_or_else(|| format!("{}{scorer}", if is_negated { "not " } else { "" }), plain_text);
        Ok(Self { name, test, is_negated, written })
    }

    fn expect(&self) -> &Value {
        self.written.get("expect").unwrap_or(&Value::Null)
    }

    /// Every scorer that it uses at any depth, with what that one expects.
    pub(crate) fn scorers(&self) -> Vec<(&'static BuiltIn, &Value)> {
        match &self.test {
            Test::Scorer(scorer, _) => vec![(*scorer, self.expect())],
            Test::AnyOf(checks) | Test::AllOf(checks) => checks.iter().flat_map(Self::scorers).collect(),
        }
    }

    /// An error stays an error under `not`, and in `any` unless another of its checks holds.
    pub(crate) fn score<'a>(
        &'a self,
        submission: &'a Submission<'a>,
    ) -> BoxFuture<'a, (Result<(), Fault>, CheckResult)> {
        Box::pin(async move {
            let (result, remark) = match &self.test {
                Test::Scorer(scorer, options) => {
                    // To forbid a call is to forbid it whatever else is called.
                    let options =
                        &Options { allow_others: options.allow_others || self.is_negated, ..*options.clone() };
                    let own = Submission { expect: self.expect(), options, ..*submission };
                    match submission.scorer.filter(|_| !self.written.contains_key("scorer")) {
                        Some(of_the_case) => (of_the_case.score(&own).await, None),
                        None => scorer.score_with_remark(&own).await,
                    }
                }
                Test::AnyOf(checks) | Test::AllOf(checks) => {
                    let mut results = Vec::new();
                    for check in checks {
                        results.push(check.score(submission).await.0);
                    }
                    (if matches!(self.test, Test::AnyOf(_)) { any_of(results) } else { all_of(results) }, None)
                }
            };
            let result = if self.is_negated { self.negated(result, submission.answer) } else { result };
            (result.clone(), CheckResult::of(&self.name, &result, remark))
        })
    }

    fn negated(&self, result: Result<(), Fault>, answer: &Value) -> Result<(), Fault> {
        match result {
            Ok(()) => {
                let scorer = self.written.get("scorer").map_or("exact".into(), plain_text);
                let reason = format!("it must not pass `{scorer}` for {}, got {}", shown(self.expect()), shown(answer));
                Err(Miss::new(MissKind::Forbidden, reason).into())
            }
            Err(Fault::Miss(miss)) if !miss.is_ambiguous => Ok(()),
            unclear => unclear,
        }
    }
}

impl CheckResult {
    pub(crate) fn of(name: &str, result: &Result<(), Fault>, remark: Option<String>) -> Self {
        Self { name: name.into(), pass: result.is_ok(), reason: remark.or(result.as_ref().err().map(Fault::to_string)) }
    }
}

/// The first of the misses, with the reasons of all; or the first error.
fn joined(results: Vec<Result<(), Fault>>, between: &str, credit: f64) -> Result<(), Fault> {
    let mut misses = Vec::new();
    for fault in results.into_iter().filter_map(Result::err) {
        let Fault::Miss(miss) = fault else {
            return Err(fault);
        };
        misses.push(miss);
    }
    let reason = clipped(&misses.iter().map(|miss| miss.reason.as_str()).collect::<Vec<_>>().join(between), 2000);
    misses.into_iter().next().map_or(Ok(()), |first| Err(Miss { reason, credit, ..first }.into()))
}

/// Credit is the mean of the parts'.
pub(crate) fn all_of(results: Vec<Result<(), Fault>>) -> Result<(), Fault> {
    let mean = results.iter().map(credit).sum::<f64>() / results.len().max(1) as f64;
    joined(results, "; ", mean)
}

fn any_of(results: Vec<Result<(), Fault>>) -> Result<(), Fault> {
    let best = results.iter().map(credit).fold(0.0, f64::max);
    if results.iter().any(Result::is_ok) { Ok(()) } else { joined(results, "; or ", best) }
}

#[cfg(test)]
mod tests {
    use munshi_agent::internal::Usage;
    use munshi_agent::{Step, StepKind};
    use serde_json::json;

    use super::*;

    /// The credit, or `None` for an error.
    async fn credit_of(check: &Value, answer: &str) -> Option<f64> {
        let call = |(tool, arguments): (&str, Value)| {
            let mut step = Step::new(StepKind::Reported, "");
            (step.tool, step.arguments) = (Some(tool.into()), Some(arguments));
            step
        };
        let steps = [("find", json!({"city": "Pune", "days": 2})), ("book", json!({}))].map(call);
        let (answer, usage) = (answer.into(), Usage { seconds: Some(2.0), ..Usage::default() });
        let submission = Submission { steps: &steps, usage, ..Submission::bare(&Value::Null, &answer) };
        let result = Check::read(check.clone()).unwrap().score(&submission).await.0;
        matches!(result, Ok(()) | Err(Fault::Miss(_))).then(|| credit(&result))
    }

    #[tokio::test]
    async fn each_check_passes_and_fails() {
        let has = |word: &str| json!({"scorer": "contains", "expect": word});
        let adult = json!({"type": "object", "required": ["age"], "properties": {"age": {"minimum": 18}}});
        let find = |days: u8| json!({"name": "find", "arguments": {"city": "pune", "days": days}});
        for (check, passing, failing, earned) in [
            (json!({"scorer": "contains", "expect": "sorry", "not": true}), "Done.", "Sorry!", 0.0),
            (json!({"scorer": "any", "expect": [has("a"), has("b")]}), "b", "c", 0.0),
            (json!({"scorer": "all", "expect": [has("a"), has("b")]}), "b a", "b", 0.5),
            (json!({"expect": "Yes", "match_case": true}), " Yes", "yes", 0.0),
            (json!({"expect": {"a": 1}}), "Here: {\"a\": 1}", "Here: {\"a\": 2}", 0.0),
            (json!({"scorer": "substring", "expect": ["ell", "H"]}), "Hello", "hello", 0.5),
            (json!({"scorer": "json"}), "```json\n[1]\n```", "{oops}", 0.0),
            (json!({"scorer": "json", "not": true}), "42", "{\"a\": 1} and {\"b\": 2}", 0.0),
            (json!({"scorer": "decimal", "expect": 5, "not": true}), "none", "5 or 6", 0.0),
            (json!({"scorer": "unordered", "expect": ["a", "1.5 kg"]}), "1. 1.5 kg\n2) a", "5 kg, a", 0.5),
            (json!({"scorer": "json", "whole": true}), " {}", "It is {}", 0.0),
            (json!({"scorer": "json", "expect": adult}), "So {\"age\": 30}", "{\"age\": 3}", 0.0),
            (json!({"scorer": "unordered", "expect": ["a", "b"]}), "- B\n- a", "b, b", 0.5),
            (
                json!({"scorer": "fields", "expect": {"a": [1, 2]}, "any_order": true}),
                "{\"a\": [2, 1]}",
                "{\"a\": [2, 2]}",
                0.0,
            ),
            (
                json!({"scorer": "fields", "expect": {"a": 10}, "tolerance": "5%"}),
                "{\"a\": 10.5}",
                "{\"a\": 10.51}",
                0.0,
            ),
            (json!({"scorer": "decimal", "expect": "0.3", "tolerance": 0.1}), "It is 0.4", "It is 0.41", 0.0),
            (json!({"scorer": "f1", "expect": ["the old red fort", "x"], "threshold": 0.8}), "Red Fort.", "fort", 0.5),
        ] {
            assert_eq!(
                [credit_of(&check, passing).await, credit_of(&check, failing).await],
                [Some(1.0), Some(earned)],
                "{check}"
            );
        }
        for (check, earned) in [
            (json!({"scorer": "tools", "expect": [find(2), "book"]}), Some(1.0)),
            (json!({"scorer": "tools", "expect": [find(3), "book"]}), Some(0.75)),
            (json!({"scorer": "tools", "expect": ["book", find(2)]}), Some(0.0)),
            (json!({"scorer": "tools", "expect": ["book", find(2)], "any_order": true}), Some(1.0)),
            (json!({"scorer": "tools", "expect": ["book"], "allow_others": true}), Some(1.0)),
            (json!({"scorer": "tools", "expect": ["book"], "not": true}), Some(0.0)),
            (json!({"scorer": "tools", "expect": ["delete"], "not": true}), Some(1.0)),
            (json!({"scorer": "max_seconds", "expect": 2}), Some(1.0)),
            (json!({"scorer": "max_seconds", "expect": 1.9}), Some(0.0)),
            (json!({"scorer": "max_tokens", "expect": 9}), None),
            (json!({"scorer": "max_tokens", "expect": 9, "not": true}), None),
        ] {
            assert_eq!(credit_of(&check, "x").await, earned, "{check}");
        }
    }

    #[test]
    fn a_check_that_is_unclear_or_could_not_fail_is_refused() {
        for checks in [
            json!([]),
            json!([{"scorer": "contains"}]),
            json!([{"scorer": "contains", "expect": "a", "nto": true}]),
            json!([{"scorer": "contains", "expect": "a", "tolerance": 1}]),
            json!([{"scorer": "any", "expect": []}]),
            json!([{"scorer": "f1", "expect": "a b", "threshold": 0}]),
            json!([{"scorer": "decimal", "expect": 1, "tolerance": -1}]),
            json!([{"scorer": "json", "expect": {"type": "nothing"}}]),
            json!([{"scorer": "json", "expect": {"$ref": "other.json"}}]),
            json!([{"scorer": "json", "expect": {"name": "string"}}]),
            json!([{"scorer": "cmd:ls", "expect": "a"}]),
        ] {
            assert!(Check::list(checks.clone()).is_err(), "{checks}");
        }
    }
}
