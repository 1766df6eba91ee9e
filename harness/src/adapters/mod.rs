//! The things that can be tested, each behind the engine's [`Adapter`] trait.

pub(crate) mod agent;
mod command;
pub(crate) mod http;
mod prompt;
mod trace;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use munshi_agent::internal::Classifier;

use crate::engine::adapter::Adapter;
use crate::engine::case::{self, Case, Columns};
use crate::engine::error::Error;
use crate::engine::target::Target;

/// The adapter that runs `target`. Only Munshi's own agent uses `classifier`.
pub(crate) fn adapter_for(target: &Target, classifier: Classifier) -> Result<Arc<dyn Adapter>, Error> {
    Ok(match target {
        Target::Agent => Arc::new(agent::AgentAdapter { classifier }),
        Target::Prompt { choices, settings } => {
            Arc::new(prompt::PromptAdapter { choices: choices.clone(), settings: settings.clone() })
        }
        Target::Http { url, .. } => {
            return Err(Error::Usage(format!("the service at {url} is run from the command line")));
        }
        Target::Command(program) => Arc::new(command::CommandAdapter { program: program.clone() }),
        Target::Custom { name } => {
            return Err(Error::Usage(format!("{name} is an adapter in Rust; run it through `Eval::with_adapter`")));
        }
    })
}

/// Reads the named files, and the JSON, CSV, TSV and YAML files of cases under the named folders. What is only
/// doubtful, such as a file there that holds something else, is passed over; `munshi doctor` tells of it.
pub fn load_cases(paths: &[PathBuf]) -> Result<Vec<Case>, Error> {
    load_with_warnings(paths, &Columns::default()).map(|(cases, _)| cases)
}

/// The agent's conventions hold for every target, so that one set of cases can compare Munshi's agent
/// with a bare prompt or another agent.
pub(crate) fn load_with_warnings(paths: &[PathBuf], columns: &Columns) -> Result<(Vec<Case>, BTreeSet<String>), Error> {
    case::load_with_warnings(paths, columns, &agent::CONVENTIONS)
}
