//! The home, its settings and its records, and the jobs that the command line and the owner's page share.

pub(crate) mod change;
pub(crate) mod context;
pub(crate) mod corrections;
pub(crate) mod diff;
pub(crate) mod digests;
pub(crate) mod flags;
pub(crate) mod gate;
pub(crate) mod home;
pub(crate) mod judges;
pub(crate) mod ledger;
pub(crate) mod live_agent;
pub(crate) mod looks;
pub(crate) mod promptfoo;
pub(crate) mod proposals;
pub(crate) mod run_reports;
pub(crate) mod run_setup;
pub(crate) mod search;
mod servers;
pub(crate) mod settings;
mod target;
