//! The real binary, in a scratch home, against a scripted model server.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod ask;
mod eval;
mod gate;
mod home;
mod optimize;
mod proposals;
mod reconcile;
mod scripted;
mod server;
mod setup;
