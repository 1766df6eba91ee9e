//! The search for a better prompt: GEPA, reshaped for small models and few calls, and with examples as an edit.
//!
//! A search is a pure function of its cases, seed and the model's replies. Replies are cached, so
//! an interrupted search resumes by running again, and ends as an unbroken one would.

mod account;
mod cluster;
mod diagnose;
mod edit;
mod examples;
mod guard;
mod merge;
mod mutate;
mod objections;
mod odds;
mod pool;
mod race;
mod reflect;
mod runner;
mod search;
mod worked;
mod worth;

use std::time::Duration;

pub(crate) use diagnose::{Diagnosis, diagnose};
pub(crate) use search::Search;

/// What a search may spend, and how it should go about it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SearchSettings {
    /// The most model calls that it may make, reflections included. The default is 300.
    pub budget: u64,
    /// The same seed gives the same search.
    pub seed: u64,
    /// No new attempt starts after this long.
    pub time_limit: Option<Duration>,
    /// Whether to combine candidates that improved different sections.
    pub(crate) merge: bool,
    /// The hash of each prompt that the owner turned down, with her reason.
    pub(crate) rejected: Vec<(String, String)>,
}

impl Default for SearchSettings {
    fn default() -> Self {
        Self { budget: 300, seed: 0, time_limit: None, merge: false, rejected: Vec::new() }
    }
}
