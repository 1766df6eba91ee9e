//! Scores an agent's prompt on labelled cases, searches for a better one, and proves the gain.
//!
//! ```
//! use munshi::{Eval, Selection, Target, Variant, load_cases, run_eval};
//!
//! # #[tokio::main] async fn main() -> Result<(), munshi::Error> {
//! # let file = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../cases/hsn.jsonl");
//! let cases = Selection::default().apply(&load_cases(&[file])?)?;
//! let eval = Eval::new(Target::Agent, None); // No model: rules alone.
//! let run = run_eval(&eval, &Variant::built_in(), &cases).await?;
//! assert_eq!(run.score.total, cases.len());
//! # Ok(()) }
//! ```
//!
//! [`run_eval`] scores one prompt and [`score_variants`] ranks several. [`search`] looks for a better
//! one, and [`gate`] says whether it really is. To do all this for an agent of your own, implement
//! [`Adapter`]:
//!
//! ```no_run
#![doc = include_str!("../examples/own_agent.rs")]
//! ```

mod adapters;
mod app;
mod cli;
mod engine;
mod library;
mod owner;
mod report;

/// What the `munshi` binary needs. Nothing here is stable.
#[doc(hidden)]
pub mod internal {
    pub use crate::cli::main;
}

pub use adapters::load_cases;
pub use async_trait::async_trait;
pub use engine::adapter::{Adapter, Blame, Description, ProposedLine, TrialSetup};
pub use engine::case::{Case, Selection, Split, Tier};
pub use engine::compare::{Comparison, Ranked};
pub use engine::error::Error;
pub use engine::eval::{Outcome, Row, Run, Score};
pub use engine::gate::{Evidence, Verdict};
pub use engine::optimize::SearchSettings;
pub use engine::program::Program;
pub use engine::scorer::{Reads, Scorer, Submission};
pub use engine::target::{PromptSettings, Target};
pub use engine::trial::{Fault, Miss, MissKind, Trial};
pub use engine::variant::Variant;
pub use library::{Eval, SearchResult, gate, run_eval, score_variants, search};
pub use munshi_agent::{FileError, Section, Soul, Step, StepKind, model};
