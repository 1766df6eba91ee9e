//! One of the several things that a case may demand of an answer.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Check(Map<String, Value>);

/// How one check of a case came out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CheckResult {
    /// Its own name, or else its scorer's, after "not" if it is negated.
    pub(crate) name: String,
    pub(crate) pass: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
}

impl Check {
    /// Reads a case's `checks`.
    pub(crate) fn list(value: Value) -> Result<Vec<Self>, String> {
        let list: Vec<Map<String, Value>> = serde_json::from_value(value).map_err(|error| error.to_string())?;
        Ok(list.into_iter().map(Self).collect())
    }
}
