//! The default scorer: the answer must equal what is expected.

use std::borrow::Cow;

use munshi_agent::internal::money::parse_decimal;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::json::json_in;
use super::options::{NONE, Options};
use super::{Scored, Submission, shown};
use crate::engine::text::plain_text;
use crate::engine::trial::{Confusion, Miss, MissKind};

/// A field whose values are compared in a way of their own.
#[derive(Debug)]
pub(crate) struct FieldRule {
    /// The field's path, with a full stop between levels.
    pub(crate) field: &'static str,
    /// Takes the expected text and the given one.
    pub(crate) agrees: fn(&str, &str) -> bool,
}

/// Strings are compared trimmed and case-folded, and objects by the fields that `expect` names.
pub(crate) fn exact(expect: &Value, answer: &Value, rules: &[FieldRule]) -> Result<(), Miss> {
    compare("", expect, answer, (rules, &NONE))
}

/// The scorer `exact`. Where an object or a list is expected, an answer in words stands for the JSON in it.
pub(super) fn equals(Submission { expect, answer, field_rules, options, .. }: &Submission<'_>) -> Scored {
    let found = (expect.is_object() || expect.is_array()).then(|| json_in(answer, expect.is_array())).transpose();
    Ok(found.and_then(|found| compare("", expect, found.as_deref().unwrap_or(answer), (field_rules, options))))
}

/// The scorer `unordered`. An answer with no JSON list in it is split at its lines, or else at its commas.
pub(super) fn has_the_items(submission @ Submission { expect, answer, .. }: &Submission<'_>) -> Scored {
    let expected = expect.as_array().ok_or("the scorer `unordered` expects a list")?;
    let split = |text: &str| -> Value {
        let parts = text.trim().trim_end_matches('.').split(if text.trim().contains('\n') { '\n' } else { ',' });
        let item = |part: &str| {
            let is_bullet = |mark: &str| {
                ["-", "*", "•"].contains(&mark)
                    || mark.strip_suffix(['.', ')']).is_some_and(|it| it.parse::<u16>().is_ok())
            };
            part.trim()
                .split_once(' ')
                .filter(|(mark, _)| is_bullet(mark))
                .map_or(part, |(_, item)| item)
                .trim()
                .to_owned()
        };
        parts.map(item).filter(|item| !item.is_empty()).collect()
    };
    let given = json_in(answer, true).map_or_else(|_| split(&plain_text(answer)), Cow::into_owned);
    let options = Options { any_order: true, ..submission.options.clone() };
    let rules = (submission.field_rules, &options);
    Ok(compare("", expect, &given, rules).map_err(|miss| {
        let given = given.as_array().map_or(&[][..], Vec::as_slice);
        let paired = most_pairs(expected, given, |expect, answer| compare("", expect, answer, rules).is_ok());
        Miss { credit: paired as f64 / expected.len().max(given.len()).max(1) as f64, ..miss }
    }))
}

/// How many of `expected` can each be paired with a different one of `given`. Taking the first that fits
/// could use up the only partner of a later one, so an earlier pair gives way where it can.
pub(super) fn most_pairs<E, G>(expected: &[E], given: &[G], fits: impl Fn(&E, &G) -> bool) -> usize {
    fn place(at: usize, fitting: &[Vec<usize>], partners: &mut [Option<usize>], tried: &mut [bool]) -> bool {
        let free = fitting[at].iter().find(|other| partners[**other].is_none());
        let found = free.or_else(|| {
            fitting[at].iter().find(|other| {
                !std::mem::replace(&mut tried[**other], true)
                    && partners[**other].is_some_and(|earlier| place(earlier, fitting, partners, tried))
            })
        });
        found.inspect(|other| partners[**other] = Some(at)).is_some()
    }
    let fitting: Vec<Vec<usize>> =
        expected.iter().map(|one| (0..given.len()).filter(|other| fits(one, &given[*other])).collect()).collect();
    let mut partners = vec![None; given.len()];
    (0..expected.len()).filter(|at| place(*at, &fitting, &mut partners, &mut vec![false; given.len()])).count()
}

pub(super) fn compare(
    pointer: &str,
    expect: &Value,
    answer: &Value,
    rules @ (field_rules, options): (&[FieldRule], &Options),
) -> Result<(), Miss> {
    let field = pointer.trim_start_matches('/').replace('/', ".");
    let agrees = match (expect, answer) {
        (Value::Object(fields), Value::Object(_)) => {
            return fields
                .iter()
                .try_for_each(|(key, value)| compare(&format!("{pointer}/{key}"), value, &answer[key], rules));
        }
        (Value::Object(_), _) if pointer.is_empty() => return Err(unparseable(answer)),
        (Value::Array(expected), Value::Array(given)) => {
            let fits = |expect: &Value, answer: &Value| compare(pointer, expect, answer, rules).is_ok();
            expected.len() == given.len()
                && (expected.iter().zip(given).all(|(expect, answer)| fits(expect, answer))
                    || options.any_order && most_pairs(expected, given, fits) == expected.len())
        }
        (Value::Null, _) | (_, Value::Null) => expect == answer,
        _ if let Some(rule) = field_rules.iter().find(|rule| rule.field == field) => {
            (rule.agrees)(&plain_text(expect), &plain_text(answer))
        }
        (Value::Number(_), _) if let Some(tolerance) = &options.tolerance => {
            tolerance.allows_text(&plain_text(expect), &plain_text(answer)) == Some(true)
        }
        (Value::String(_), _) if options.match_case == Some(true) => {
            plain_text(expect).trim() == plain_text(answer).trim()
        }
        // As strings, `007` and `7` may be different labels; only a number is compared as one.
        (Value::Number(_), _) => {
            parse_decimal(&fold(expect)).is_some_and(|number| Some(number) == parse_decimal(&fold(answer)))
                || fold(expect) == fold(answer)
        }
        _ => fold(expect) == fold(answer),
    };
    if agrees {
        return Ok(());
    }
    let about = if field.is_empty() { String::new() } else { format!("{field}: ") };
    let reason = format!("{about}expected {}, got {}", shown(expect), shown(answer));
    let is_word = expect.as_str().is_some_and(|text| text.contains(char::is_alphabetic));
    if !is_word {
        return Err(Miss::new(
            if field.is_empty() { MissKind::WrongAnswer } else { MissKind::WrongField(field) },
            reason,
        ));
    }
    let confusion = Confusion {
        field: pointer.into(),
        expected: plain_text(expect).trim().into(),
        given: plain_text(answer).trim().into(),
    };
    let kind = MissKind::WrongLabel { field, expected: confusion.expected.clone() };
    Err(Miss { confusion: Some(confusion.into()), ..Miss::new(kind, reason) })
}

pub(super) fn unparseable(answer: &Value) -> Miss {
    Miss::new(MissKind::Unparseable, format!("unparseable: expected a JSON object, got {}", shown(answer)))
}

fn fold(value: &Value) -> String {
    plain_text(value).trim().replace("\r\n", "\n").to_lowercase().nfc().collect()
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use serde_json::json;

    pub(crate) const PREFIX: FieldRule =
        FieldRule { field: "code", agrees: |expected, given| given.starts_with(expected) };

    #[test]
    fn passes_and_fails_as_documented() {
        for (expect, answer, passes) in [
            (json!("Card_Arrival"), json!(" card_arrival\n"), true),
            (json!("Café"), json!("cafe\u{301}"), true),
            (json!("a\nb"), json!("a\r\nb"), true),
            (json!("card"), json!("not card"), false),
            (json!("007"), json!("7"), false),
            (json!(7), json!("7.0"), true),
            (json!({"code": "44"}), json!({"code": "4414", "more": 1}), true),
            (json!({"code": "45"}), json!({"code": "4414"}), false),
            (json!({"other": "44"}), json!({"other": "4414"}), false),
            (json!({"code": null}), json!({"code": "4414"}), false),
            (json!({"a": {"b": [1, true]}}), json!({"a": {"b": [1, true]}}), true),
            (json!({"a": {"b": [1]}}), json!({"a": {"b": [1, 2]}}), false),
            (json!({"a": "null"}), json!({}), false),
        ] {
            assert_eq!(exact(&expect, &answer, &[PREFIX]).is_ok(), passes, "{expect} against {answer}");
        }
    }

    #[test]
    fn an_earlier_pair_gives_way() {
        let within_one = |one: &i32, other: &i32| (one - other).abs() <= 1;
        assert_eq!([most_pairs(&[2, 1], &[1, 3], within_one), most_pairs(&[1, 1], &[1, 3], within_one)], [2, 1]);
    }

    #[test]
    fn unparseable_is_not_the_same_as_wrong() {
        assert_eq!(exact(&json!({"a": "x"}), &json!("prose"), &[]).unwrap_err().kind, MissKind::Unparseable);
        assert_eq!(exact(&json!({"a": "x"}), &json!({"a": "y"}), &[]).unwrap_err().kind.to_string(), "a: x");
    }
}
