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

mod agent;
mod conversation;
mod desk;
mod file_error;
mod fingerprint;
mod gst;
mod import;
#[doc(hidden)]
pub mod internal;
mod interval;
mod llm;
mod matching;
mod memory;
mod money;
mod narrate;
mod reconcile;
mod sales;
mod soul;
mod specialists;
mod sqlite;
mod store;
mod tariff;
mod tools;
mod trace;
mod trade;
mod words;

pub use agent::{Agent, Failure};
pub use conversation::{Answer, Ending};
pub use file_error::FileError;
pub use jiff::civil::Date;
pub use soul::{Section, Soul};
pub use specialists::{Classification, Confidence};
pub use trace::{Step, StepKind, Traced};

use fingerprint::fingerprint;
use specialists::{ChatReading, Classifier, Judgment, PairVerdict};

/// Access to a model server, with deadlines, retries and a cache of replies.
pub mod model {
    pub use crate::llm::model::{Api, Cache, Endpoint, Identity, Limits, Message, Model, ModelError, Reply, Request};
}
