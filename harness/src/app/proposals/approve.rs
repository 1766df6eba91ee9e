//! Adopts a proposal, if its evidence still describes what would be adopted.

use munshi_agent::model::{Identity, ModelError};

use super::{Freshness, History, Stale, command_to_gate_again, pending};
use crate::app::context::Context;
use crate::engine::error::Error;
use crate::engine::gate::Verdict;

pub(crate) struct Approval<'a> {
    pub(crate) id: &'a str,
    pub(crate) person: &'a str,
    pub(crate) reason: Option<&'a str>,
    pub(crate) accept_unproven: bool,
}

/// Returns a warning when the model's server is down.
pub(crate) async fn approve(
    context: &Context,
    history: &History<'_>,
    approval: &Approval<'_>,
) -> Result<Option<String>, Error> {
    let (proposal, mut freshness) = (pending(&history.ledger, approval.id)?, Freshness::new(context));
    let (evidence, mut warning) = (&proposal.evidence, None);
    if !evidence.verdict.may_be_approved() {
        return Err(Error::Refused(format!("the verdict is {}: {}", evidence.verdict, evidence.reason)));
    }
    let refusal = |stale: Stale| {
        let command = command_to_gate_again(context, &proposal);
        Error::Refused(format!("{stale}, so the evidence no longer holds; gate it again with `{command}`"))
    };
    // The server comes first, so that no wait lies between checking the files and replacing one.
    for recorded @ Identity { name, url, .. } in evidence.models() {
        match freshness.of_model(recorded).await {
            Ok(None) => {}
            Ok(Some(stale)) => return Err(refusal(stale)),
            Err(error) if is_down(&error) => {
                warning =
                    Some(format!("the server at {url} is down, so the digest of {name} was not checked ({error})"));
            }
            Err(error) => return Err(Error::Refused(format!("the digest of {name} could not be checked: {error}"))),
        }
    }
    let variant = freshness.of_files(&proposal)?.map_err(refusal)?;
    if evidence.verdict == Verdict::Unproven && !(approval.accept_unproven && approval.reason.is_some()) {
        let advice = "to adopt it all the same, pass --accept-unproven and --reason";
        return Err(Error::Refused(format!("the verdict is unproven: {}; {advice}", evidence.reason)));
    }
    history.adopt(approval, variant.soul.text().as_bytes())?;
    Ok(warning)
}

fn is_down(error: &ModelError) -> bool {
    matches!(
        error,
        ModelError::Unreachable { .. } | ModelError::TimedOut(_) | ModelError::Refused { status: 500.., .. }
    )
}
