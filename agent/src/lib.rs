//! Munshi's agent: the model decides and phrases, tools compute.
//!
//! [`Agent`] answers the owner's questions under a [`Soul`], with a [`model::Model`] or by rules
//! alone. This crate knows nothing of cases, scores or variants.
//!
//! ```
//! use munshi_agent::{Agent, Date, Soul};
//!
//! # #[tokio::main] async fn main() -> Result<(), munshi_agent::Failure> {
//! let agent = Agent::new(Soul::built_in(), None, Date::constant(2026, 12, 1));
//! let answer = agent.ask("GST on 47,500 at 18%?").await.result?;
//! assert!(answer.text.contains("₹8,550.00"));
//! # Ok(()) }
//! ```
//!
//! A model needs a Tokio runtime. Goods are classified by the built-in catalogue; only the `munshi`
//! command searches an imported tariff.
//!
//! Modules hidden from this documentation serve the `munshi` binary and the benchmarks. They are
//! not a stable interface.

mod agent;
mod conversation;
#[doc(hidden)]
pub mod desk;
mod file_error;
#[doc(hidden)]
pub mod gst;
#[doc(hidden)]
pub mod import;
#[doc(hidden)]
pub mod interval;
#[doc(hidden)]
pub mod matching;
#[doc(hidden)]
pub mod memory;
pub mod model;
#[doc(hidden)]
pub mod money;
mod narrate;
#[doc(hidden)]
pub mod reconcile;
#[doc(hidden)]
pub mod sales;
mod soul;
mod specialists;
#[doc(hidden)]
pub mod sqlite;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod tariff;
mod tools;
mod trace;
mod trade;
#[doc(hidden)]
pub mod words;

pub use agent::{Agent, Failure};
#[doc(hidden)]
pub use conversation::follow_up;
pub use conversation::{Answer, Ending};
pub use file_error::FileError;
pub use jiff::civil::Date;
pub use soul::{Section, Soul};
#[doc(hidden)]
pub use specialists::{ChatReading, Classifier, Judgment, PairVerdict};
pub use specialists::{Classification, Confidence};
#[doc(hidden)]
pub use tools::{Signature, purposes, signatures};
pub use trace::{Step, StepKind, Traced};

/// The SHA-256 of `bytes` in hex: the one fingerprint used for prompts, cases and files.
#[doc(hidden)]
pub fn fingerprint(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    format!("{:x}", sha2::Sha256::digest(bytes))
}
