//! From files as people have them to pairs and totals.
#![expect(clippy::unwrap_used, reason = "a failed unwrap is a failed test")]

mod credit;
mod files;
mod pairing;
mod registers;
mod statements;
#[path = "../../benches/matching/truth.rs"]
mod truth;
mod unread_columns;
#[path = "../../benches/matching/world.rs"]
mod world;
mod year;
