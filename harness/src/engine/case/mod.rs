//! Labelled cases, and choosing among them.

mod alternatives;
mod columns;
mod conventions;
mod fields;
mod formats;
mod identity;
mod input;
mod json;
mod load;
mod own_files;
mod row;
mod split_names;
mod strays;
#[cfg(test)]
mod tests;
mod yaml;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use jiff::civil::Date;
use munshi_agent::internal::fingerprint;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(crate) use columns::Columns;
pub(crate) use conventions::{Conventions, ExtraKey, ExtraValues, Measures};
pub(crate) use json::{as_written, is_flat, restore_text};
pub(crate) use load::load_with_warnings;
pub(crate) use yaml::yaml_as_json;

use super::error::Error;
use super::scorer::{BuiltIn, Check, Reads, Scorer, judge};
use super::text::plain_text;

/// A longer value is text for a prompt, and would only swell every report.
const TAG_BYTES: usize = 80;

/// How much a case matters to the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tier {
    /// Must never break.
    Easy,
    Hard,
}

/// What a case is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Split {
    /// The reflector may read these.
    Train,
    /// These rank a search's candidates.
    Val,
    /// These judge the finalist, and steer nothing.
    Holdout,
}

/// An input, with the answer that it should get.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Case {
    pub id: String,
    pub task: Option<String>,
    pub tier: Tier,
    pub split: Split,
    /// Shared by near-duplicates; the id when there is none.
    pub group: String,
    pub pinned: bool,
    pub input: Value,
    pub expect: Value,
    /// The date that the agent takes for today, so that a score never moves with the clock.
    pub(crate) as_of: Date,
    /// The contents of the agent's home for this case, by relative path.
    pub(crate) files: BTreeMap<String, String>,
    #[serde(flatten)]
    pub(crate) extra: ExtraValues,
    /// `None` for the scorer that the run was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) scorer: Option<&'static BuiltIn>,
    /// The user's previous messages, each of which is run in one session before `input`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<String>,
    /// What must hold besides `expect`, which is null if these stand in its place.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) checks: Vec<Check>,
    /// The columns that Munshi does not read, for a prompt's variables and as tags. They are in a case's hash
    /// only when a prompt uses them, so that editing a note outdates no baseline.
    #[serde(skip)]
    pub vars: Map<String, Value>,
    /// The column that held `input`, if it had another name. A prompt may call the input by that name too.
    #[serde(skip)]
    pub(crate) input_name: Option<String>,
    /// The JSON that `input` was parsed from, when printing `input` might not give it back.
    #[serde(skip)]
    input_source: Option<String>,
    /// What stands for `input` in hashes. Version 0.1.0 trimmed a CSV cell and took a conversation in one for text,
    /// and baselines and proposals hold the hashes of what it read.
    #[serde(skip)]
    hashed_input: Option<Value>,
    /// The conventions under which the case was read.
    #[serde(skip)]
    pub(crate) conventions: &'static Conventions,
}

impl Split {
    /// Takes the names that public data sets use too.
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name.trim().to_lowercase().as_str() {
            "train" | "training" => Some(Self::Train),
            "val" | "dev" | "valid" | "validation" => Some(Self::Val),
            "holdout" | "test" => Some(Self::Holdout),
            _ => None,
        }
    }

    /// Chooses by a stable hash, so that adding cases never moves others.
    fn of_group(group: &str) -> Self {
        match u32::from_str_radix(&fingerprint(group)[..8], 16).unwrap_or(0) % 100 {
            0..35 => Self::Train,
            35..60 => Self::Val,
            _ => Self::Holdout,
        }
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Easy { "EASY" } else { "HARD" })
    }
}

impl Case {
    /// A question that is in no file of cases, and has no right answer.
    pub(crate) fn asking(input: Value, vars: Map<String, Value>, conventions: &'static Conventions) -> Self {
        Self {
            id: String::new(),
            task: None,
            tier: Tier::Hard,
            split: Split::Train,
            group: String::new(),
            pinned: false,
            input,
            expect: Value::Null,
            as_of: Date::ZERO,
            files: BTreeMap::new(),
            extra: ExtraValues::default(),
            scorer: None,
            earlier: Vec::new(),
            checks: Vec::new(),
            vars,
            input_name: None,
            input_source: None,
            hashed_input: None,
            conventions,
        }
    }

    /// Whether breaking it is a regression, whatever else is gained.
    pub(crate) fn must_hold(&self) -> bool {
        self.tier == Tier::Easy || self.pinned
    }

    /// The whole input, as its file wrote it.
    pub(crate) fn input_text(&self) -> String {
        self.input_source.clone().unwrap_or_else(|| plain_text(&self.input))
    }

    /// The input for filling a prompt's variables, in which a number such as `1.10` is a string and keeps its spelling.
    pub(crate) fn input_as_written(&self) -> Cow<'_, Value> {
        let written = self.input_source.as_ref().and_then(|source| as_written(source.trim()).ok());
        written.map_or(Cow::Borrowed(&self.input), Cow::Owned)
    }

    /// The columns that are short enough to filter and group by.
    pub(crate) fn tags(&self) -> BTreeMap<String, Vec<String>> {
        let short =
            |value: &Value| Some(plain_text(value)).filter(|text| !value.is_object() && text.len() <= TAG_BYTES);
        let tag = |(name, value): (&String, &Value)| {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            Some((name.clone(), values.iter().map(short).collect::<Option<_>>()?))
        };
        self.vars.iter().filter_map(tag).collect()
    }

    /// A hash of everything that bears on a score or a verdict.
    pub(crate) fn hash(&self) -> String {
        let as_first_read = self.hashed_input.clone().map(|input| Self { input, ..self.clone() });
        fingerprint(serde_json::to_vec(as_first_read.as_ref().unwrap_or(self)).unwrap_or_default())
    }

    pub(crate) fn vars_hash(&self) -> String {
        fingerprint(serde_json::to_vec(&BTreeMap::from_iter(&self.vars)).unwrap_or_default())[..16].to_owned()
    }

    /// What a judge must grade it by. `default` is the scorer of the cases that name none.
    pub(crate) fn rubrics(&self, default: &dyn Scorer) -> Vec<&str> {
        let own = (self.scorer.map_or_else(|| default.name(), Scorer::name), &self.expect);
        let checks = self.checks.iter().flat_map(Check::scorers).map(|(scorer, expect)| (scorer.name(), expect));
        let judged = [own].into_iter().chain(checks).filter(|(scorer, _)| scorer == judge::NAME);
        judged.filter_map(|(_, rubric)| rubric.as_str()).collect()
    }

    /// Returns true if any of its checks looks at the tools that were called.
    pub(crate) fn checks_the_trace(&self) -> bool {
        self.checks.iter().flat_map(Check::scorers).any(|(scorer, _)| scorer.reads() == Reads::Trace)
    }

    /// A hash of all but the input that bears on the right answer.
    pub(crate) fn setting_hash(&self) -> String {
        let setting = (&self.task, self.as_of, &self.files, &self.scorer, &self.extra);
        fingerprint(serde_json::to_vec(&setting).unwrap_or_default())
    }

    /// A hash of only what bears on its outcome. Baselines hold these, so the recipe must not change.
    pub(crate) fn content_hash(&self) -> String {
        let input = self.hashed_input.as_ref().unwrap_or(&self.input);
        let content = (&self.task, input, &self.expect, self.as_of, &self.files, &self.scorer);
        let mut bytes = serde_json::to_vec(&content).unwrap_or_default();
        bytes.extend(self.extra.bytes_to_hash());
        if !self.earlier.is_empty() || !self.checks.is_empty() {
            bytes.extend(serde_json::to_vec(&(&self.earlier, &self.checks)).unwrap_or_default());
        }
        fingerprint(bytes)[..16].to_owned()
    }
}

/// A hash of a whole set of cases, whatever their order.
pub(crate) fn hash_of(cases: &[Case]) -> String {
    let mut hashes: Vec<String> = cases.iter().map(Case::hash).collect();
    hashes.sort();
    fingerprint(hashes.concat())
}

/// A hash of the extra columns of a whole set of cases, whatever their order.
pub(crate) fn vars_hash_of(cases: &[Case]) -> String {
    let mut hashes: Vec<String> = cases.iter().map(|case| case.vars_hash() + &case.id).collect();
    hashes.sort();
    fingerprint(hashes.concat())
}

/// Which cases to run. The default is all but the holdout.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Selection {
    /// Empty for every task.
    pub tasks: Vec<String>,
    pub tier: Option<Tier>,
    pub splits: Vec<Split>,
    pub limit: Option<usize>,
}

impl Default for Selection {
    fn default() -> Self {
        Self { tasks: Vec::new(), tier: None, splits: vec![Split::Train, Split::Val], limit: None }
    }
}

impl Selection {
    /// Selecting nothing is an error: running zero cases is not success.
    pub fn apply(&self, cases: &[Case]) -> Result<Vec<Case>, Error> {
        self.keep(cases.to_vec())
    }

    pub(crate) fn keep(&self, mut cases: Vec<Case>) -> Result<Vec<Case>, Error> {
        if let Some(task) = self.tasks.iter().find(|task| cases.iter().all(|case| case.task.as_ref() != Some(task))) {
            return Err(Error::Usage(format!("no case has the task {task:?}; check --task")));
        }
        let wanted = |case: &Case| {
            self.splits.contains(&case.split)
                && self.tier.is_none_or(|tier| tier == case.tier)
                && (self.tasks.is_empty() || case.task.as_ref().is_some_and(|task| self.tasks.contains(task)))
        };
        let total = cases.len();
        cases.retain(wanted);
        cases.truncate(self.limit.unwrap_or(usize::MAX));
        if cases.is_empty() {
            return Err(Error::Usage(format!(
                "no case is selected, of {total}; check --task, --tier, --split and --limit (the holdout runs only when asked for)"
            )));
        }
        Ok(cases)
    }
}

#[cfg(test)]
pub(crate) fn case(fields: Value) -> Case {
    case_under(&Conventions::NONE, fields)
}

#[cfg(test)]
pub(crate) fn case_under(conventions: &'static Conventions, fields: Value) -> Case {
    load::case_of(&fields, conventions)
}
