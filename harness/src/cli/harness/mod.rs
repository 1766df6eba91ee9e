//! The developer's commands: scoring, searching, gating and deciding on proposals.

pub(super) mod cases;
mod ci_files;
pub(super) mod diff;
pub(super) mod eval;
pub(super) mod gate;
pub(super) mod import;
pub(super) mod judge;
pub(super) mod proposals;
pub(super) mod render;
pub(super) mod report;
pub(super) mod search;
mod selection;
