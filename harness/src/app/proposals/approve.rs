//! Adopts a proposal, if its evidence still describes what would be adopted.

use std::path::PathBuf;

use munshi_agent::model::{Endpoint, Identity, Limits, Model, ModelError};

use super::{History, pending};
use crate::adapters::load_cases;
use crate::engine::case::hash_of;
use crate::engine::error::Error;
use crate::engine::gate::Verdict;
use crate::engine::variant::Variant;

pub(crate) struct Approval<'a> {
    pub(crate) id: &'a str,
    pub(crate) person: &'a str,
    pub(crate) reason: Option<&'a str>,
    pub(crate) accept_unproven: bool,
    /// Turns the recorded address into one that may be used, by today's flags and key.
    pub(crate) reach: &'a dyn Fn(&str) -> Result<Endpoint, ModelError>,
}

/// Returns a warning when the model's server is down.
pub(crate) async fn approve(history: &History<'_>, approval: &Approval<'_>) -> Result<Option<String>, Error> {
    let (home, proposal) = (history.home, pending(&history.ledger, approval.id)?);
    let evidence = &proposal.evidence;
    match evidence.verdict {
        Verdict::Better => {}
        Verdict::Unproven if approval.accept_unproven && approval.reason.is_some() => {}
        Verdict::Unproven => {
            let advice = "to adopt it all the same, pass --accept-unproven and --reason";
            return Err(Error::Refused(format!("the verdict is unproven: {}; {advice}", evidence.reason)));
        }
        verdict => return Err(Error::Refused(format!("the verdict is {verdict}: {}", evidence.reason))),
    }
    // The server comes first, so that no wait lies between checking the files and replacing one.
    let warning = match &evidence.model {
        Some(recorded) => check_model(recorded, approval).await?,
        None => None,
    };
    if home.soul()?.soul.hash() != evidence.before.prompt_hash {
        return Err(stale("SOUL.md"));
    }
    let cases: Vec<PathBuf> = proposal.cases.iter().map(|path| home.join(path)).collect();
    if !load_cases(&cases).is_ok_and(|cases| hash_of(&cases) == evidence.cases_hash) {
        return Err(stale("the cases"));
    }
    let as_gated = |path: &PathBuf| {
        let variant =
            Variant::read(&home.join(path)).ok().filter(|variant| variant.soul.hash() == evidence.after.prompt_hash);
        variant.ok_or_else(|| stale(&format!("the variant {}", path.display())))
    };
    proposal.source.as_ref().filter(|source| home.join(source).exists()).map(as_gated).transpose()?;
    history.adopt(approval, as_gated(&proposal.path)?.soul.text().as_bytes())?;
    Ok(warning)
}

async fn check_model(recorded: &Identity, approval: &Approval<'_>) -> Result<Option<String>, Error> {
    let endpoint = (approval.reach)(&recorded.url)?.speaking(recorded.api).with_revision(recorded.revision.as_deref());
    match Model::connect(&endpoint, &recorded.name, Limits::default()).await {
        Ok(model) if model.identity().digest == recorded.digest => Ok(None),
        Ok(_) | Err(ModelError::NotInstalled { .. } | ModelError::NotServed { .. } | ModelError::CloudModel(_)) => {
            Err(stale(&format!("the model {} (its digest)", recorded.name)))
        }
        Err(
            error @ (ModelError::Unreachable { .. }
            | ModelError::TimedOut(_)
            | ModelError::Refused { status: 500.., .. }),
        ) => Ok(Some(format!(
            "the server at {} is down, so the digest of {} was not checked ({error})",
            recorded.url, recorded.name
        ))),
        Err(error) => Err(Error::Refused(format!("the digest of {} could not be checked: {error}", recorded.name))),
    }
}

fn stale(what: &str) -> Error {
    Error::Refused(format!(
        "{what} changed since the gate, so the evidence no longer holds; gate it again with `munshi propose`"
    ))
}
