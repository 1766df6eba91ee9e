//! Gated variants waiting for a person's decision.

mod approve;
mod audit_trail;
mod history;
mod propose;
mod staleness;

use std::path::{Path, PathBuf};

use munshi_agent::Section;
use munshi_agent::internal::desk::portable;
use munshi_agent::internal::fingerprint;
use serde::{Deserialize, Serialize};

pub(crate) use approve::{Approval, approve};
pub(crate) use history::History;
pub(crate) use propose::{Proposed, can_be_gated_again, command_to_gate_again, gate_again, propose};
pub(crate) use staleness::{Freshness, Stale};

use super::home::Home;
use super::ledger::{Ledger, damaged, now};
use super::run_reports::Record;
use crate::engine::case::Columns;
use crate::engine::diff::prompt_diff;
use crate::engine::error::Error;
use crate::engine::gate::Evidence;
use crate::engine::proposal::{ExampleChanges, Proposal};
use crate::engine::variant::Variant;
use crate::report;

/// A proposal, and what has become of it.
pub(crate) struct StoredProposal {
    pub(crate) proposal: Proposal,
    pub(crate) at: String,
    pub(crate) status: Status,
    pub(crate) decided_by: Option<String>,
    pub(crate) reason: Option<String>,
}

impl StoredProposal {
    pub(crate) fn waits_for_approval(&self) -> bool {
        self.status == Status::Pending && self.proposal.evidence.verdict.may_be_approved()
    }
}

/// Stored by these names.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Pending,
    Approved,
    Rejected,
    #[serde(rename = "rolled back")]
    RolledBack,
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// What a proposal is made from.
pub(crate) struct Draft<'a> {
    pub(crate) current: &'a Variant,
    pub(crate) variant: &'a Variant,
    pub(crate) source: Option<&'a Path>,
    pub(crate) cases: &'a [PathBuf],
    pub(crate) columns: &'a Columns,
    pub(crate) diagnosis: Vec<String>,
    pub(crate) evidence: Evidence,
}

impl Draft<'_> {
    /// Stages the variant and its evidence for `variants/`. The id follows from what was gated, so
    /// proposing the same thing again renews a pending proposal. A decided one is never reopened.
    pub(crate) fn store(self, home: &Home, record: &mut Record<'_>) -> Result<Proposal, Error> {
        let Record { ledger, files, .. } = record;
        let Evidence { before, after, cases_hash, model, target, .. } = &self.evidence;
        let digest = model.as_ref().map(|model| &model.digest);
        let gated = serde_json::json!([before.prompt_hash, after.prompt_hash, cases_hash, digest, target]);
        let is_decided = |stored: &StoredProposal| {
            stored.status != Status::Pending && stored.proposal.evidence.after.prompt_hash == after.prompt_hash
        };
        let decided: Vec<StoredProposal> = all(ledger)?.into_iter().filter(is_decided).collect();
        let id = format!("p-{}", &fingerprint(gated.to_string() + &"+".repeat(decided.len()))[..8]);
        let history = decided.iter().map(|StoredProposal { proposal, status, decided_by, reason, .. }| {
            let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            format!(
                "This same text was {status} as {} by {}{reason}",
                proposal.id,
                decided_by.as_deref().unwrap_or("someone")
            )
        });
        let mut diagnosis: Vec<String> = history.filter(|line| !self.diagnosis.contains(line)).collect();
        diagnosis.extend(self.diagnosis);
        let (old, new) = (self.current.soul.text(), self.variant.soul.text());
        let (path, source) = match self.source.map(|source| portable(home.folder(), source)) {
            Some(own) if own.starts_with("variants") => (own, None),
            source => {
                let path = PathBuf::from(format!("variants/{id}.md"));
                files.write(&home.join(&path), &new)?;
                (path, source)
            }
        };
        let diff = prompt_diff(["SOUL.md", &path.to_string_lossy()], [&old, &new]);
        let examples =
            ExampleChanges::between(["SOUL.md", &path.to_string_lossy()], [&self.current.soul, &self.variant.soul]);
        let cases = self.cases.iter().map(|path| portable(home.folder(), path)).collect();
        let is_new = |section: &&Section| !self.current.soul.sections().contains(section);
        let sections = self.variant.soul.sections().iter().filter(is_new).map(|it| it.heading().into()).collect();
        let headings = |variant: &Variant| variant.soul.sections().iter().map(|it| it.heading().to_owned()).collect();
        let (mut removed, kept): (Vec<String>, Vec<String>) = (headings(self.current), headings(self.variant));
        removed.retain(|heading| !kept.contains(heading));
        let proposal = Proposal {
            id,
            path,
            source,
            cases,
            columns: self.columns.clone(),
            diagnosis,
            sections,
            removed,
            diff,
            examples,
            evidence: self.evidence,
        };
        files.write(
            &home.join(format!("variants/{}.txt", proposal.id)),
            report::proposal(&proposal).text(report::how_to_adopt(&proposal)).plain(),
        )?;
        let record = serde_json::to_string(&proposal).map_err(damaged)?;
        ledger.connection.execute(
            "INSERT INTO proposals (id, at, record) VALUES (?, ?, ?)
             ON CONFLICT DO UPDATE SET at = excluded.at, record = excluded.record WHERE status = 'pending'",
            (&proposal.id, now(), record),
        )?;
        Ok(proposal)
    }
}

/// How a command's JSON refers to a proposal.
pub(crate) fn in_brief(home: &Home, proposal: &Proposal) -> serde_json::Value {
    let path = home.join(&proposal.path);
    serde_json::json!({"id": proposal.id, "path": std::path::absolute(&path).unwrap_or(path), "verdict": proposal.evidence.verdict})
}

/// Oldest first.
pub(crate) fn all(ledger: &Ledger) -> Result<Vec<StoredProposal>, Error> {
    let mut select =
        ledger.connection.prepare("SELECT record, at, status, decided_by, reason FROM proposals ORDER BY at, rowid")?;
    let read = |row: &rusqlite::Row| -> Result<StoredProposal, Error> {
        let (record, at, status, decided_by, reason): (String, _, String, _, _) = row.try_into()?;
        let (proposal, status) = (serde_json::from_str(&record), serde_json::from_value(status.into()));
        Ok(StoredProposal {
            proposal: proposal.map_err(damaged)?,
            at,
            status: status.map_err(damaged)?,
            decided_by,
            reason,
        })
    };
    select.query_and_then([], read)?.collect()
}

pub(crate) fn find(ledger: &Ledger, id: &str) -> Result<StoredProposal, Error> {
    let found = all(ledger)?.into_iter().find(|stored| stored.proposal.id == id);
    found.ok_or_else(|| Error::Usage(format!("there is no proposal {id:?}; see `munshi proposals list`")))
}

pub(crate) fn pending(ledger: &Ledger, id: &str) -> Result<Proposal, Error> {
    match find(ledger, id)? {
        StoredProposal { proposal, status: Status::Pending, .. } => Ok(proposal),
        StoredProposal { status, decided_by, .. } => {
            Err(Error::Refused(format!("{id} was already {status} by {}", decided_by.unwrap_or_default())))
        }
    }
}

pub(crate) fn reject(history: &History, id: &str, person: &str, reason: &str) -> Result<(), Error> {
    pending(&history.ledger, id)?;
    history.record_rejection(id, person, reason)
}
