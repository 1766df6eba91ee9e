//! Gated variants waiting for a person's decision.

mod approve;
mod history;
mod trail;

use std::path::{Path, PathBuf};

use munshi_agent::Section;
use munshi_agent::internal::desk::portable;
use munshi_agent::internal::fingerprint;
use serde::{Deserialize, Serialize};

pub(crate) use approve::{Approval, approve};
pub(crate) use history::History;

use crate::gate::Evidence;
use crate::home::{Home, write_atomically};
use crate::ledger::{Ledger, now};
use crate::{Error, Variant};

/// Stored as JSON in the ledger, whose format number covers it. Paths are relative to the home
/// when they are inside it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Proposal {
    pub(crate) id: String,
    pub(crate) path: PathBuf,
    /// The person's own file, when `path` is a copy of it.
    pub(crate) source: Option<PathBuf>,
    pub(crate) cases: Vec<PathBuf>,
    pub(crate) diagnosis: Vec<String>,
    /// The headings of the sections that differ.
    #[serde(default)]
    pub(crate) sections: Vec<String>,
    pub(crate) diff: String,
    pub(crate) evidence: Evidence,
}

/// A proposal, and what has become of it.
pub(crate) struct Filed {
    pub(crate) proposal: Proposal,
    pub(crate) at: String,
    pub(crate) status: Status,
    pub(crate) decided_by: Option<String>,
    pub(crate) reason: Option<String>,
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
    pub(crate) diagnosis: Vec<String>,
    pub(crate) evidence: Evidence,
}

impl Draft<'_> {
    /// Writes the variant and its evidence to `variants/`. The id follows from what was gated, so
    /// proposing the same thing again renews a pending proposal. A decided one is never reopened.
    pub(crate) fn file(self, home: &Home, ledger: &Ledger) -> Result<Proposal, Error> {
        let Evidence { before, after, cases_hash, model, target, .. } = &self.evidence;
        let digest = model.as_ref().map(|model| &model.digest);
        let gated = serde_json::json!([before.prompt_hash, after.prompt_hash, cases_hash, digest, target]);
        let is_decided = |filed: &Filed| {
            filed.status != Status::Pending && filed.proposal.evidence.after.prompt_hash == after.prompt_hash
        };
        let decided: Vec<Filed> = all(ledger)?.into_iter().filter(is_decided).collect();
        let id = format!("p-{}", &fingerprint(gated.to_string() + &"+".repeat(decided.len()))[..8]);
        let history = decided.iter().map(|Filed { proposal, status, decided_by, reason, .. }| {
            let reason = reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            format!(
                "This same text was {status} as {} by {}{reason}",
                proposal.id,
                decided_by.as_deref().unwrap_or("someone")
            )
        });
        let diagnosis = history.chain(self.diagnosis).collect();
        let (old, new) = (self.current.soul.text(), self.variant.soul.text());
        let (path, source) = match self.source.map(|source| portable(home.folder(), source)) {
            Some(own) if own.starts_with("variants") => (own, None),
            source => {
                let path = PathBuf::from(format!("variants/{id}.md"));
                write_atomically(&home.join(&path), &new)?;
                (path, source)
            }
        };
        let diff = similar::TextDiff::from_lines(&old, &new)
            .unified_diff()
            .missing_newline_hint(false)
            .header("SOUL.md", &path.to_string_lossy())
            .to_string();
        let cases = self.cases.iter().map(|path| portable(home.folder(), path)).collect();
        let is_new = |section: &&Section| !self.current.soul.sections().contains(section);
        let sections = self.variant.soul.sections().iter().filter(is_new).map(|it| it.heading().into()).collect();
        let proposal = Proposal { id, path, source, cases, diagnosis, sections, diff, evidence: self.evidence };
        write_atomically(
            &home.join(format!("variants/{}.txt", proposal.id)),
            crate::report::proposal(&proposal).plain(),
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

fn damaged(error: serde_json::Error) -> Error {
    Error::Ledger(error.to_string())
}

/// Oldest first.
pub(crate) fn all(ledger: &Ledger) -> Result<Vec<Filed>, Error> {
    let mut select =
        ledger.connection.prepare("SELECT record, at, status, decided_by, reason FROM proposals ORDER BY at, rowid")?;
    let read = |row: &rusqlite::Row| -> Result<Filed, Error> {
        let (record, at, status, decided_by, reason): (String, _, String, _, _) = row.try_into()?;
        let (proposal, status) = (serde_json::from_str(&record), serde_json::from_value(status.into()));
        Ok(Filed { proposal: proposal.map_err(damaged)?, at, status: status.map_err(damaged)?, decided_by, reason })
    };
    select.query_and_then([], read)?.collect()
}

pub(crate) fn find(ledger: &Ledger, id: &str) -> Result<Filed, Error> {
    let found = all(ledger)?.into_iter().find(|filed| filed.proposal.id == id);
    found.ok_or_else(|| Error::Usage(format!("there is no proposal {id:?}; see `munshi proposals list`")))
}

fn pending(ledger: &Ledger, id: &str) -> Result<Proposal, Error> {
    match find(ledger, id)? {
        Filed { proposal, status: Status::Pending, .. } => Ok(proposal),
        Filed { status, decided_by, .. } => {
            Err(Error::Refused(format!("{id} was already {status} by {}", decided_by.unwrap_or_default())))
        }
    }
}

pub(crate) fn reject(history: &History, id: &str, person: &str, reason: &str) -> Result<(), Error> {
    pending(&history.ledger, id)?;
    let update = "UPDATE proposals SET status = 'rejected', decided_by = ?, reason = ? WHERE id = ?";
    history.ledger.connection.execute(update, (person, reason, id))?;
    history.log_rejections()
}
