//! The settings that loosen or tighten a scorer.

use serde_json::{Map, Value};

use super::decimal::Tolerance;
use crate::engine::text::plain_text;

pub(super) static NONE: Options =
    Options { match_case: None, any_order: false, tolerance: None, threshold: None, whole: false, allow_others: false };

#[derive(Clone, Debug)]
pub(crate) struct Options {
    /// `None` for the scorer's own habit.
    pub(super) match_case: Option<bool>,
    pub(super) any_order: bool,
    pub(super) tolerance: Option<Tolerance>,
    pub(super) threshold: Option<f64>,
    /// The JSON must be the whole answer, with no fence or prose.
    pub(super) whole: bool,
    /// Other tools may have been called too.
    pub(super) allow_others: bool,
}

/// A spreadsheet has only text, so the usual words for true and false are taken too.
pub(crate) fn flag(name: &str, value: &Value) -> Result<bool, String> {
    match plain_text(value).trim().to_lowercase().as_str() {
        "true" | "yes" | "1" | "pass" => Ok(true),
        "false" | "no" | "0" | "fail" => Ok(false),
        _ => Err(format!("{name} is {value}; write true or false")),
    }
}

impl Options {
    pub(crate) fn are_among(fields: &Map<String, Value>) -> bool {
        ["match_case", "any_order", "tolerance", "threshold", "whole", "allow_others"]
            .iter()
            .any(|name| fields.contains_key(*name))
    }

    /// Reads those of `fields` that are among `names`.
    pub(crate) fn read(fields: &Map<String, Value>, names: &[&str]) -> Result<Self, String> {
        let given =
            |name: &str| fields.get(name).filter(|value| names.contains(&name) && !value.is_null() && **value != "");
        let flag = |name| given(name).map(|value| flag(name, value)).transpose();
        let share = |value: &Value| {
            let share = plain_text(value).trim().parse().ok().filter(|share| 0.0 < *share && *share <= 1.0);
            share.ok_or_else(|| format!("threshold is {value}; give a number above 0, up to 1"))
        };
        Ok(Self {
            match_case: flag("match_case")?,
            any_order: flag("any_order")?.unwrap_or(false),
            tolerance: given("tolerance").map(Tolerance::read).transpose()?,
            threshold: given("threshold").map(share).transpose()?,
            allow_others: flag("allow_others")?.unwrap_or(false),
            whole: flag("whole")?.unwrap_or(false),
        })
    }
}
