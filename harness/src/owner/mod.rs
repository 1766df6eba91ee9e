//! The owner's side: her inbox, her page, the MCP server and her monthly reports.

mod apology;
pub(crate) mod desk;
pub(crate) mod inbox;
pub(crate) mod mcp;
pub(crate) mod pages;
pub(crate) mod web;

pub(crate) use apology::{MODEL_FAILED, apology};
