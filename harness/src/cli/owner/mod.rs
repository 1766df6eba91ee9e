//! The owner's commands.

pub(super) mod ask;
pub(super) mod audit;
pub(super) mod bargain;
pub(super) mod bills;
pub(super) mod chat;
pub(super) mod close;
mod guided_review;
pub(super) mod memory;
pub(super) mod reconcile;
pub(super) mod review;
pub(super) mod sales;
pub(super) mod serve;
pub(super) mod suppliers;
pub(super) mod trade;
