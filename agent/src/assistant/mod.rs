//! The assistant that the owner talks to.
//!
//! `agent` is the way in. It starts a `job`, and hands it either to the `conversation` loop or straight to one of the
//! `specialists`. The loop calls `tools`, and a tool may call a specialist. Nothing calls back up that chain.

pub(crate) mod agent;
pub(crate) mod answer;
pub(crate) mod context;
pub(crate) mod conversation;
mod correction;
mod job;
mod language;
mod message;
mod missing_fact;
mod narrate;
pub(crate) mod right_reply;
mod said;
pub(crate) mod specialists;
pub(crate) mod tools;
