//! Decides which columns of a row hold its input, its expected answer, its id and its split.

use std::collections::BTreeSet;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::row::{Cell, Row, is_same_name};
use crate::engine::text::listed;

/// The columns that the user has named. This is the table `[cases]` of the settings, and a proposal stores one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Columns {
    /// Several make an object.
    #[serde(rename = "input_column", deserialize_with = "one_or_several")]
    pub(crate) input: Vec<String>,
    #[serde(rename = "expect_column")]
    pub(crate) expect: Option<String>,
    #[serde(rename = "id_column")]
    pub(crate) id: Option<String>,
    #[serde(rename = "split_column")]
    pub(crate) split: Option<String>,
}

/// Something that a column can be for.
struct Role {
    /// Munshi's own name for the column, which beats every other.
    name: &'static str,
    flag: &'static str,
    /// Of two of these, the earlier is used.
    ranked: &'static [&'static str],
    /// One of these is used only if no other column could be meant.
    unranked: &'static [&'static str],
}

const INPUT: Role = Role {
    name: "input",
    flag: "--input-column",
    ranked: &["question", "text", "prompt"],
    unranked: &["query", "messages", "conversation", "problem", "sentence", "inputs", "user_input"],
};
const EXPECT: Role = Role {
    name: "expect",
    flag: "--expect-column",
    ranked: &["answer", "label", "expected"],
    unranked: &["target", "ideal", "reference", "gold", "ground_truth", "expected_output", "expected_answer"],
};
/// It may as well hold the options of a question, so it is taken for `expect` only if nothing else says what is right.
const ANSWERS: &str = "answers";
const ID: Role = Role { name: "id", flag: "--id-column", ranked: &[], unranked: &[] };
const SPLIT: Role = Role { name: "split", flag: "--split-column", ranked: &[], unranked: &[] };

/// The cells that were taken from a row for each role.
pub(super) struct Chosen {
    /// Each with its column's name. Never empty.
    pub(super) input: Vec<(String, Cell)>,
    /// With its column's name.
    pub(super) expect: Option<(String, Cell)>,
    pub(super) id: Option<Cell>,
    pub(super) split: Option<Cell>,
}

/// What was learnt about the columns while rows were read.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) warnings: BTreeSet<String>,
    /// The names in `Columns` that some row had.
    pub(super) seen: BTreeSet<String>,
}

fn one_or_several<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(name) => Ok(vec![name]),
        names => serde_json::from_value(names).map_err(|_| D::Error::custom("give a name, or a list of names")),
    }
}

impl Columns {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Fills each role that is not named here from `others`.
    pub(crate) fn or(self, others: &Self) -> Self {
        Self {
            input: if self.input.is_empty() { others.input.clone() } else { self.input },
            expect: self.expect.or_else(|| others.expect.clone()),
            id: self.id.or_else(|| others.id.clone()),
            split: self.split.or_else(|| others.split.clone()),
        }
    }

    /// Each name, after the flag that gives it.
    pub(crate) fn flags(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let single = [(EXPECT.flag, &self.expect), (ID.flag, &self.id), (SPLIT.flag, &self.split)];
        let inputs = self.input.iter().map(|name| (INPUT.flag, name));
        inputs.chain(single.into_iter().filter_map(|(flag, name)| Some((flag, name.as_ref()?))))
    }

    /// Whether a row with these names could be a case, which tells a header from a title, and a case from a wrapper.
    pub(super) fn could_be_case<'a>(&self, names: impl Iterator<Item = &'a str> + Clone) -> bool {
        self.could_give_input(names.clone()) && self.could_give_expect(names)
    }

    pub(super) fn could_give_input<'a>(&self, mut names: impl Iterator<Item = &'a str>) -> bool {
        names.any(|name| INPUT.could_be(name, &self.input))
    }

    pub(super) fn could_give_expect<'a>(&self, mut names: impl Iterator<Item = &'a str>) -> bool {
        let stands_in = |name| ["checks", ANSWERS].iter().any(|other| is_same_name(name, other));
        names.any(|name| EXPECT.could_be(name, self.expect.as_slice()) || stands_in(name))
    }

    pub(super) fn choose(&self, row: &mut Row, findings: &mut Findings) -> Result<Chosen, String> {
        // Named columns go first, so that `--expect-column text` leaves no `text` to be taken for the input.
        let mut named = |name: &String| {
            let found = row.take_path(name)?;
            if found.is_some() && !findings.seen.contains(name) {
                findings.seen.insert(name.clone());
            }
            Ok::<_, String>(found)
        };
        let inputs: Vec<_> = self.input.iter().map(&mut named).collect::<Result<_, _>>()?;
        let [expect, id, split] = [&self.expect, &self.id, &self.split]
            .map(|name| name.as_ref().map(&mut named).transpose().map(Option::flatten));

        // A folder may mix files of named columns with files of Munshi's own, but nothing else stands in for a name.
        let input = match self.input.iter().zip(&inputs).find(|(_, found)| found.is_none()) {
            None if !inputs.is_empty() => inputs.into_iter().flatten().collect(),
            Some((name, _)) if inputs.iter().any(Option::is_some) || !row.has(INPUT.name) => {
                return Err(INPUT.absent(Some(name), row));
            }
            _ => vec![INPUT.take_usual(row, findings)?.ok_or_else(|| INPUT.absent(None, row))?],
        };
        let expect = match expect? {
            None if self.expect.is_some() => row.take(EXPECT.name)?,
            None => match EXPECT.take_usual(row, findings)? {
                None if !row.has("checks") => row.take(ANSWERS)?,
                found => found,
            },
            found => found,
        };
        if expect.is_none() && !row.has("checks") {
            return Err(EXPECT.absent(self.expect.as_ref(), row));
        }
        let filled = |found: Option<(String, Cell)>| found.map(|(_, cell)| cell).filter(|cell| !cell.is_blank());
        let mut or_own = |found, role: &Role| match found {
            None => row.take_filled(role.name),
            found => Ok(filled(found)),
        };
        let expect = expect.filter(|(_, cell)| !cell.is_blank());
        Ok(Chosen { input, expect, id: or_own(id?, &ID)?, split: or_own(split?, &SPLIT)? })
    }
}

impl Role {
    fn usual(&self) -> impl Iterator<Item = &'static str> {
        self.ranked.iter().chain(self.unranked).copied()
    }

    /// `named` are the columns that the user has named for this role.
    fn could_be(&self, column: &str, named: &[String]) -> bool {
        let is_named = |name: &String| {
            is_same_name(column, name) || name.split_once('.').is_some_and(|(outer, _)| is_same_name(column, outer))
        };
        self.usual().chain([self.name]).any(|name| is_same_name(column, name)) || named.iter().any(is_named)
    }

    fn take_usual(&self, row: &mut Row, findings: &mut Findings) -> Result<Option<(String, Cell)>, String> {
        if let Some(own) = row.take(self.name)? {
            return Ok(Some(own));
        }
        let (Self { name, flag, .. }, found) = (self, self.usual().filter(|name| row.has(name)).collect::<Vec<_>>());
        let Some(first) = found.first() else { return Ok(None) };
        if found.len() > 1 {
            let doubt = format!("each of the columns {} could be {name:?}", found.join(", "));
            if found.iter().any(|name| self.unranked.contains(name)) {
                return Err(format!("{doubt}; choose with {flag}"));
            }
            findings.warnings.insert(format!("{doubt}, and {first} is used; choose with {flag}"));
        }
        row.take(first)
    }

    fn absent(&self, named: Option<&String>, row: &Row) -> String {
        if row.has("assert") || row.has("__expected") {
            return "this is a promptfoo test; bring its config over with `munshi import promptfoo`".into();
        }
        let inner = |(name, cell): &(String, Cell)| match cell {
            Cell::Json { value: Value::Object(fields), .. } => {
                fields.keys().map(|key| format!("{name}.{key}")).collect()
            }
            _ => vec![name.clone()],
        };
        let others = match listed(row.cells.iter().flat_map(inner)) {
            none if none.is_empty() => none,
            names => format!(" (the other columns are {names})"),
        };
        let Self { name, flag, .. } = self;
        match named {
            Some(named) => format!("there is no column {named:?}{others}; check {flag}"),
            None => format!("{name:?} is missing{others}; add it, or name its column with {flag}"),
        }
    }
}
