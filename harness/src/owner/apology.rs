//! What the owner is told when the agent has no answer.

use munshi_agent::Failure;

use crate::engine::error::Error;

/// The model's own failure gets an apology; the set-up's stops the command.
pub(crate) fn apology(failure: Failure) -> Result<String, Error> {
    match failure {
        Failure::File(error) => Err(error.into()),
        Failure::Store(problem) => Err(Error::Store(problem)),
        failure if failure.is_setup() => Err(Error::Inconclusive(failure.to_string())),
        _ => Ok("I could not work that out, and I will not guess. Please say it another way.".into()),
    }
}
