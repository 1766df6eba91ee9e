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

// The layers, from the top: assistant, data, domain, llm, support. Each uses only those after it in that list.
mod assistant;
mod data;
mod domain;
#[doc(hidden)]
pub mod internal;
mod llm;
mod support;

pub use assistant::agent::Agent;
pub use assistant::answer::{Answer, Ending};
pub use assistant::specialists::Classification;
pub use domain::judgment::Confidence;
pub use jiff::civil::Date;
pub use llm::failure::Failure;
pub use llm::soul::{Section, Soul};
pub use llm::trace::{Step, StepKind, Traced};
pub use support::file_error::FileError;

/// Access to a model server, with deadlines, retries and a cache of replies.
pub mod model {
    pub use crate::llm::model::{
        Api, Cache, Endpoint, Identity, Limits, Message, Model, ModelError, Reply, Request, ToolCall,
    };
}
