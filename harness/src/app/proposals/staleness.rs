//! Says whether a proposal's evidence still describes what would be adopted.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use munshi_agent::model::{Identity, Limits, Model, ModelError};

use super::StoredProposal;
use crate::adapters::load_with_warnings;
use crate::app::context::Context;
use crate::engine::case::{Columns, hash_of, vars_hash_of};
use crate::engine::error::Error;
use crate::engine::proposal::Proposal;
use crate::engine::variant::Variant;

/// A list of proposals does not wait longer than this for a model's server. An approval does.
const PATIENCE: Duration = Duration::from_secs(3);

/// What has happened since a proposal was gated.
#[derive(Clone)]
pub(crate) enum Stale {
    SoulChanged,
    CasesChanged,
    CasesUnreadable(String),
    VariantChanged(PathBuf),
    VariantUnreadable(String),
    ModelChanged(String),
    ModelGone(String),
}

type CaseSource = (Vec<PathBuf>, Columns);

/// Checks proposals, and reads each set of cases and asks each server only once.
pub(crate) struct Freshness<'a> {
    context: &'a Context,
    /// The hashes of the cases and of their extra columns, or why they cannot be read.
    case_hashes: HashMap<CaseSource, Result<[String; 2], String>>,
    models: Vec<(Identity, Option<Stale>)>,
}

impl<'a> Freshness<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context, case_hashes: HashMap::new(), models: Vec::new() }
    }

    /// For showing a proposal. Only one that waits for approval can be stale, and a model that cannot be
    /// checked quickly is taken to be unchanged.
    pub(crate) async fn of(&mut self, stored: &StoredProposal) -> Result<Option<Stale>, Error> {
        let proposal = &stored.proposal;
        if !stored.waits_for_approval() {
            return Ok(None);
        }
        let mut stale = self.of_files(proposal)?.err();
        for recorded in proposal.evidence.models() {
            if stale.is_none() && self.models.iter().all(|(known, _)| known != recorded) {
                let checked = tokio::time::timeout(PATIENCE, self.of_model(recorded)).await;
                self.models.push((recorded.clone(), checked.ok().and_then(Result::ok).flatten()));
            }
            stale = stale.or_else(|| self.models.iter().find(|(known, _)| known == recorded)?.1.clone());
        }
        Ok(stale)
    }

    /// Returns the variant as it was gated, if every file is as it was then.
    pub(super) fn of_files(&mut self, proposal: &Proposal) -> Result<Result<Variant, Stale>, Error> {
        let (home, evidence) = (&self.context.home, &proposal.evidence);
        if home.soul()?.soul.hash() != evidence.before.prompt_hash {
            return Ok(Err(Stale::SoulChanged));
        }
        let cases_hash =
            self.case_hashes.entry((proposal.cases.clone(), proposal.columns.clone())).or_insert_with(|| {
                let paths: Vec<PathBuf> = proposal.cases.iter().map(|path| home.join(path)).collect();
                load_with_warnings(&paths, &proposal.columns)
                    .map(|(cases, _)| [hash_of(&cases), vars_hash_of(&cases)])
                    .map_err(|error| error.to_string())
            });
        match cases_hash {
            Ok([hash, of_vars])
                if *hash == evidence.cases_hash && evidence.vars_hash.as_ref().is_none_or(|then| then == of_vars) => {}
            Ok(_) => return Ok(Err(Stale::CasesChanged)),
            Err(problem) => return Ok(Err(Stale::CasesUnreadable(problem.clone()))),
        }
        let as_gated = |path: &PathBuf| match Variant::read(&home.join(path)) {
            Ok(variant) if variant.soul.hash() == evidence.after.prompt_hash => Ok(variant),
            Ok(_) => Err(Stale::VariantChanged(path.clone())),
            Err(error) => Err(Stale::VariantUnreadable(error.to_string())),
        };
        let source = proposal.source.as_ref().filter(|source| home.join(source).exists());
        Ok(source.map(as_gated).transpose().and_then(|_| as_gated(&proposal.path)))
    }

    /// Asks the server at the recorded address, by today's flags and key.
    pub(super) async fn of_model(&self, recorded: &Identity) -> Result<Option<Stale>, ModelError> {
        let endpoint = self.context.endpoint(&recorded.url)?.speaking(recorded.api);
        let (endpoint, name) = (endpoint.with_revision(recorded.revision.as_deref()), recorded.name.clone());
        match Model::connect(&endpoint, &name, Limits::default()).await {
            Ok(model) => Ok((model.identity().digest != recorded.digest).then_some(Stale::ModelChanged(name))),
            Err(ModelError::CloudModel(_)) => Ok(Some(Stale::ModelChanged(name))),
            Err(ModelError::NotInstalled { .. } | ModelError::NotServed { .. }) => Ok(Some(Stale::ModelGone(name))),
            Err(error) => Err(error),
        }
    }
}

impl Stale {
    /// The same as its `Display`, for someone who knows no file's name.
    pub(crate) fn for_the_owner(&self) -> &'static str {
        match self {
            Self::SoulChanged => "Munshi's instructions have changed since it was tested",
            Self::CasesChanged => "the test cases have changed since it was tested, as they do when you correct Munshi",
            Self::CasesUnreadable(_) => "its test cases can no longer be read",
            Self::VariantChanged(_) => "its own wording has changed since it was tested",
            Self::VariantUnreadable(_) => "its file can no longer be read",
            Self::ModelChanged(_) => "the model has changed since it was tested",
            Self::ModelGone(_) => "the model that it was tested with is no longer installed",
        }
    }
}

impl fmt::Display for Stale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SoulChanged => write!(f, "SOUL.md changed since the gate"),
            Self::CasesChanged => write!(f, "the cases changed since the gate"),
            Self::CasesUnreadable(problem) => write!(f, "its cases can no longer be read ({problem})"),
            Self::VariantChanged(path) => write!(f, "the variant {} changed since the gate", path.display()),
            Self::VariantUnreadable(problem) => write!(f, "the variant can no longer be read ({problem})"),
            Self::ModelChanged(name) => write!(f, "the model {name} (its digest) changed since the gate"),
            Self::ModelGone(name) => write!(f, "the model {name} is no longer on its server"),
        }
    }
}
