//! What a family of cases adds to the plain case format. The engine applies these additions to every
//! target, without knowing what they mean.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::Case;
use crate::engine::scorer::FieldRule;

/// Figures beyond pass and fail. Each is a JSON object, stored under its name in a row or a run.
pub(crate) type Measures = Map<String, Value>;

#[derive(Debug)]
pub(crate) struct Conventions {
    /// The keys that a case may have beyond the engine's own. Baselines hash their values in this
    /// order, so the list must not change.
    pub(crate) extra_keys: &'static [ExtraKey],
    pub(crate) field_rules: &'static [FieldRule],
    /// Measures one answer, given the case's task, what it expects, and the answer.
    pub(crate) measure_answer: fn(Option<&str>, &Value, &Value) -> Measures,
    /// Sums up the measures of a run's answers.
    pub(crate) measure_run: fn(&[&Measures]) -> Measures,
    /// Whether a case holds the owner's own words.
    pub(crate) is_the_owners: fn(&Case) -> bool,
}

#[derive(Debug)]
pub(crate) struct ExtraKey {
    pub(crate) name: &'static str,
    /// Checks a value, and returns it in the one form that is hashed.
    pub(crate) read: fn(Value) -> Result<Value, String>,
}

/// A case's value for each extra key, in the order of the keys. It is empty if the case gives none.
#[derive(Clone, Debug, Default)]
pub(crate) struct ExtraValues(Vec<(&'static str, Option<Value>)>);

#[cfg(test)]
impl Conventions {
    pub(crate) const NONE: Self = Self {
        extra_keys: &[],
        field_rules: &[],
        measure_answer: |_, _, _| Measures::new(),
        measure_run: |_| Measures::new(),
        is_the_owners: |_| false,
    };
}

impl ExtraValues {
    pub(super) fn read(keys: &[ExtraKey], mut take: impl FnMut(&str) -> Option<Value>) -> Result<Self, String> {
        let read = |key: &ExtraKey| Ok((key.name, take(key.name).map(key.read).transpose()?));
        let values: Vec<_> = keys.iter().map(read).collect::<Result<_, String>>()?;
        Ok(if values.iter().any(|(_, value)| value.is_some()) { Self(values) } else { Self::default() })
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        self.0.iter().find(|(name, _)| *name == key)?.1.as_ref()
    }

    /// Nothing for a case with no extra key, so that its hash does not depend on which keys exist.
    pub(super) fn bytes_to_hash(&self) -> Vec<u8> {
        if self.0.is_empty() {
            return Vec::new();
        }
        serde_json::to_vec(&self.0.iter().map(|(_, value)| value).collect::<Vec<_>>()).unwrap_or_default()
    }
}

impl Serialize for ExtraValues {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))))
    }
}
