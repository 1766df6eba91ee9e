//! The trials behind a verdict or a search, which a report's file keeps for the viewer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::eval::{Row, Run};
use super::other_trial::OtherTrial;

/// Its keys sit beside those of the command's own JSON. A report of the first release has none of them.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Traces {
    /// A gate's runs: the one that it tested comes last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) runs: Vec<Run>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) candidates: Vec<CandidateRun>,
    /// For each of the report's runs in order, the repeats that its rows do not show, by case.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    other_trials: Vec<BTreeMap<String, Vec<OtherTrial>>>,
}

/// The trials of one prompt in a search, which runs each on only as many cases as it takes to judge it.
#[derive(Serialize, Deserialize)]
pub(crate) struct CandidateRun {
    /// The number of the attempt that made it, from 1. The seed has 0.
    pub(crate) attempt: usize,
    pub(crate) prompt: String,
    pub(crate) rows: Vec<Row>,
}

impl Traces {
    /// For a command whose JSON does not hold its runs.
    pub(crate) fn keep_runs(&mut self, runs: impl IntoIterator<Item = Run>) {
        let runs = Vec::from_iter(runs);
        self.keep_repeats(&runs);
        self.runs = runs;
    }

    /// For a command whose JSON holds its runs, and so lacks only their other repeats.
    pub(crate) fn keep_repeats(&mut self, runs: &[Run]) {
        let of_run = |run: &Run| {
            let varied = run.rows.iter().filter(|row| !row.other_trials.is_empty());
            varied.map(|row| (row.id.clone(), row.other_trials.clone())).collect()
        };
        if runs.iter().any(|run| run.repeats > 1) {
            self.other_trials = runs.iter().map(of_run).collect();
        }
    }

    /// Gives the rows of `runs` back their other repeats, once a report has been read.
    pub(crate) fn restore_repeats(&mut self) {
        for (run, by_case) in self.runs.iter_mut().zip(&mut self.other_trials) {
            run.rows.iter_mut().for_each(|row| row.other_trials = by_case.remove(&row.id).unwrap_or_default());
        }
    }
}
