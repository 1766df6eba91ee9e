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

/// What she is told in a conversation when the model server fails. Its own error speaks of flags, which she has never seen.
pub(crate) const MODEL_FAILED: &str = "The model on this computer did not answer, and I have kept your question. Send it \
    again in a minute. If that fails too, close other programs or restart the computer. Plainly worded questions, such as \
    “GST on 47,500 at 18%?”, need no model.";
