//! What the agent's cases add to the plain format: a memory, a tariff, and codes that match by prefix.

use std::collections::BTreeMap;

use munshi_agent::internal::sales::Reading;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::codes;
use crate::engine::case::{Case, Conventions, ExtraKey};
use crate::engine::scorer::FieldRule;

/// How the id of a case that is made from one of her corrections begins.
pub(crate) const CORRECTION: &str = "correction-";

pub(crate) static CONVENTIONS: Conventions = Conventions {
    extra_keys: &[ExtraKey { name: "memory", read: read_memory }, ExtraKey { name: "tariff", read: read_tariff }],
    field_rules: &[FieldRule { field: "hsn", agrees: is_under_heading }],
    measure_answer: codes::measure_answer,
    measure_run: codes::measure_run,
    is_the_owners: |case| case.id.starts_with(CORRECTION),
};

/// What the agent remembers during one case.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Memory {
    /// From a name in the books to its GSTIN.
    pub(super) suppliers: BTreeMap<String, String>,
    /// From a product to its HSN code.
    pub(super) products: BTreeMap<String, String>,
    /// From the text of a chat message to her reading of it.
    pub(super) readings: BTreeMap<String, Reading>,
}

pub(super) fn own_memory(case: &Case) -> Option<Memory> {
    Memory::deserialize(case.extra.get("memory")?).ok()
}

/// From code to description. `None` asks for the home's tariff, and an empty map for no tariff.
pub(super) fn own_tariff(case: &Case) -> Option<BTreeMap<String, String>> {
    BTreeMap::deserialize(case.extra.get("tariff")?).ok()
}

fn read_memory(value: Value) -> Result<Value, String> {
    let shape = r#"write it like {"suppliers": {"NAME": "GSTIN"}, "products": {"PRODUCT": "CODE"}}"#;
    let memory = Memory::deserialize(value).map_err(|error| format!("memory cannot be read ({error}); {shape}"))?;
    Ok(json!(memory))
}

fn read_tariff(value: Value) -> Result<Value, String> {
    let is_code = |code: &String| matches!(code.len(), 2 | 4 | 6 | 8) && code.bytes().all(|byte| byte.is_ascii_digit());
    match BTreeMap::<String, String>::deserialize(value) {
        Ok(lines) if lines.keys().all(is_code) => Ok(json!(lines)),
        _ => Err("tariff must be an object, from a code of 2, 4, 6 or 8 digits to its description".into()),
    }
}

/// An expected code of 4 or 6 digits matches as a prefix.
fn is_under_heading(expected: &str, given: &str) -> bool {
    let [expected, given] = [expected, given].map(|code| code.replace([' ', '.'], ""));
    given == expected || matches!(expected.len(), 4 | 6) && given.starts_with(&expected)
}

#[cfg(test)]
pub(super) fn case(fields: Value) -> Case {
    crate::engine::case::case_under(&CONVENTIONS, fields)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::scorer::exact;

    #[test]
    fn a_heading_or_subheading_matches_the_codes_under_it() {
        for (expect, answer, passes) in [
            (json!({"hsn": "4414"}), json!({"hsn": "44149000", "more": 1}), true),
            (json!({"hsn": "4414"}), json!({"hsn": "44199000"}), false),
            (json!({"hsn": "44"}), json!({"hsn": "44149000"}), false),
            (json!({"hsn": "83062910"}), json!({"hsn": "8306"}), false),
            (json!({"hsn": null}), json!({"hsn": "8306"}), false),
        ] {
            assert_eq!(exact(&expect, &answer, CONVENTIONS.field_rules).is_ok(), passes, "{expect} against {answer}");
        }
    }
}
