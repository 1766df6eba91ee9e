//! What the owner is told when the agent has no answer.

use munshi_agent::Failure;

use crate::engine::error::Error;

/// Returns an apology if the model failed, and an error that stops the command if the set-up did.
pub(crate) fn apology(failure: Failure) -> Result<String, Error> {
    match failure {
        Failure::File(error) => Err(error.into()),
        Failure::Store(problem) => Err(Error::Store(problem)),
        failure if failure.is_setup() => Err(Error::Inconclusive(failure.to_string())),
        _ => Ok("I could not work that out, and I will not guess. Please say it another way.".into()),
    }
}
