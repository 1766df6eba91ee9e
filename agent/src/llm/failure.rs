//! The ways in which a job of the agent can end without a result.

use super::model::ModelError;
use crate::support::file_error::FileError;

/// Why there is no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    #[error("the model's reply was cut off")]
    CutOff,
    #[error("the model's reply was not in the form asked for: {0}")]
    Unparseable(String),
    #[error("the model could not make a usable tool call: {0}")]
    BadCalls(String),
    /// The agent's own steps are fixed, so it does not end this way.
    #[error("the model took too many steps")]
    TooManySteps,
    /// Another program called a tool with arguments that it does not take.
    #[error("{0}")]
    BadArguments(String),
    /// A store in the home could not be read or written.
    #[error("{0}")]
    Store(String),
    #[error(transparent)]
    Server(#[from] ModelError),
    #[error(transparent)]
    File(#[from] FileError),
}

impl Failure {
    /// Returns true if the set-up (a server, a file or a store) is at fault, and false if the model is.
    pub fn is_setup(&self) -> bool {
        matches!(self, Self::Server(_) | Self::File(_) | Self::Store(_))
    }
}
