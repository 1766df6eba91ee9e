//! Scores an agent's prompt on labelled cases, and ranks variants of it.
//!
//! ```
//! use munshi::{Eval, Selection, Target, Variant, load_cases, run_eval};
//!
//! # #[tokio::main] async fn main() -> Result<(), munshi::Error> {
//! # let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../cases");
//! let cases = Selection::default().apply(&load_cases(&[folder])?)?;
//! let eval = Eval::new(Target::Agent, None); // No model: rules alone.
//! let run = run_eval(&eval, &Variant::built_in(), &cases).await?;
//! assert_eq!(run.score.total, cases.len());
//! # Ok(()) }
//! ```

mod case;
#[doc(hidden)]
pub mod cli;
mod compare;
mod desk;
mod error;
mod eval;
mod gate;
mod home;
mod ledger;
mod mcp;
mod optimize;
mod program;
mod proposal;
mod report;
mod scorer;
mod settings;
mod stats;
mod target;
mod variant;
mod web;

pub use case::{Case, Selection, Split, Tier, load_cases};
pub use compare::{Comparison, Ranked, score_variants};
pub use error::Error;
pub use eval::{Eval, Outcome, Row, Run, Score, run_eval};
pub use munshi_agent::{FileError, Section, Soul, Step, StepKind, model};
pub use program::Program;
pub use target::Target;
pub use variant::Variant;
