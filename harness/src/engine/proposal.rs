//! A gated variant, put to a person for a decision.

use std::path::PathBuf;

use munshi_agent::Soul;
use munshi_agent::internal::examples::{Example, Examples, examples_in, without_examples};
use serde::{Deserialize, Serialize};

use super::case::Columns;
use super::diff::prompt_diff;
use super::gate::Evidence;

/// Stored as JSON in the ledger, whose format number covers it. Paths are relative to the home
/// when they are inside it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Proposal {
    pub(crate) id: String,
    pub(crate) path: PathBuf,
    /// The person's own file, when `path` is a copy of it.
    pub(crate) source: Option<PathBuf>,
    /// The files and folders from which its cases were read.
    pub(crate) cases: Vec<PathBuf>,
    /// The columns that were named for reading them.
    #[serde(default, skip_serializing_if = "Columns::is_empty")]
    pub(crate) columns: Columns,
    pub(crate) diagnosis: Vec<String>,
    /// The headings of the sections that it adds or changes.
    #[serde(default)]
    pub(crate) sections: Vec<String>,
    /// The headings of the sections that it deletes.
    #[serde(default)]
    pub(crate) removed: Vec<String>,
    pub(crate) diff: String,
    /// `None` if it changes no example.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) examples: Option<ExampleChanges>,
    pub(crate) evidence: Evidence,
}

/// A change with its examples set apart from its instructions, since a person reads the two differently.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ExampleChanges {
    /// The diff of all but the examples, which is empty if nothing else changes.
    pub(crate) instructions_diff: String,
    /// The headings of the sections whose instructions change.
    pub(crate) reworded: Vec<String>,
    pub(crate) blocks: Vec<ChangedBlock>,
}

/// One section's examples, as they would be.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ChangedBlock {
    pub(crate) section: String,
    pub(crate) total: usize,
    pub(crate) fixed: usize,
    pub(crate) nearest: usize,
    #[serde(default)]
    pub(crate) hints: bool,
    pub(crate) added: Vec<Example>,
    pub(crate) dropped: Vec<Example>,
}

impl ExampleChanges {
    /// `names` are those of the two prompts' files.
    pub(crate) fn between(names: [&str; 2], prompts: [&Soul; 2]) -> Option<Self> {
        let blocks = |soul: &Soul| -> Vec<(String, Examples)> {
            let all = soul.sections().iter().map(|section| (section.heading().to_owned(), examples_in(section)));
            all.filter(|(_, examples)| !examples.list.is_empty()).collect()
        };
        let (mut old, mut changed) = (blocks(prompts[0]), Vec::new());
        for (section, after) in blocks(prompts[1]) {
            let before = old.iter().position(|(heading, _)| *heading == section).map(|at| old.remove(at).1);
            changed.push((section, before.unwrap_or_default(), after));
        }
        changed.extend(old.into_iter().map(|(section, before)| (section, before, Examples::default())));
        changed.retain(|(_, before, after)| before != after);
        let only_in = |one: &Examples, other: &Examples| {
            one.list.iter().filter(|example| !other.list.contains(example)).cloned().collect()
        };
        let block = |(section, before, after): (String, Examples, Examples)| ChangedBlock {
            section,
            total: after.list.len(),
            fixed: after.fixed,
            nearest: after.nearest,
            hints: after.hints,
            added: only_in(&after, &before),
            dropped: only_in(&before, &after),
        };
        let [old, new] = prompts.map(without_examples);
        let reworded = new.sections().iter().filter(|section| !old.sections().contains(section));
        (!changed.is_empty()).then(|| Self {
            instructions_diff: prompt_diff(names, [&old.text(), &new.text()]),
            reworded: reworded.map(|section| section.heading().into()).collect(),
            blocks: changed.into_iter().map(block).collect(),
        })
    }
}
