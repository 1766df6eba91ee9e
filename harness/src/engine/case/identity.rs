//! Names a case that has no id, by what it holds and never by its place in a file.

use std::collections::BTreeMap;

use munshi_agent::internal::fingerprint;
use unicode_normalization::UnicodeNormalization;

use super::row::is_same_name;
use super::{Case, TAG_BYTES};
use crate::engine::text::plain_text;

/// Columns that change while the case stays the same: row numbers, and remarks.
const INCIDENTAL: [&str; 9] = ["index", "idx", "row", "#", "Unnamed: 0", "note", "notes", "comment", "comments"];
/// Columns that are part of the question, however short they are.
const CONTEXTS: [&str; 7] =
    ["context", "contexts", "retrieved_contexts", "passage", "passages", "document", "documents"];
/// Columns that belong with the label, however long they are.
const EXPLANATIONS: [&str; 4] = ["explanation", "rationale", "reason", "reasoning"];
/// Enough that a million cases are unlikely to share an id. Two that do are told apart like duplicate rows.
const DIGITS: usize = 12;

/// Other columns count, since one question may be asked of several contexts. Baselines hold these ids, so the recipe
/// must not change.
pub(super) fn id_of(case: &Case) -> String {
    let vars = case.vars.iter().filter(|(name, _)| !INCIDENTAL.iter().any(|other| is_same_name(name, other)));
    let vars: BTreeMap<_, _> = vars
        .map(|(name, value)| (name.to_lowercase(), plain_text(value)))
        .filter(|(_, text)| !text.is_empty())
        .collect();
    let content = (&case.task, case.input_text(), plain_text(&case.expect), &case.earlier, &case.checks, vars);
    format!("case-{}", &fingerprint(serde_json::to_vec(&content).unwrap_or_default())[..DIGITS])
}

/// Copies of one input share a group, and so a split, whatever their labels, capitals and spacing. A context,
/// or any column that is too long to be a tag, counts as part of the input.
pub(super) fn group_of(case: &Case) -> String {
    let is_context = |(name, text): &(String, String)| {
        let is_among = |names: &[&str]| names.iter().any(|other| is_same_name(name, other));
        is_among(&CONTEXTS) || text.len() > TAG_BYTES && !is_among(&INCIDENTAL) && !is_among(&EXPLANATIONS)
    };
    let columns = case.vars.iter().map(|(name, value)| (name.to_lowercase(), plain_text(value)));
    let contexts: BTreeMap<_, _> = columns.filter(is_context).collect();
    let parts = case.earlier.iter().cloned().chain([case.input_text()]).chain(contexts.into_values());
    let text = parts.collect::<Vec<_>>().join(" ").to_lowercase();
    let text: String = text.nfc().collect();
    format!("input-{}", &fingerprint(text.split_whitespace().collect::<Vec<_>>().join(" "))[..DIGITS])
}
