//! What the agent asks approval for, and what became of it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{EntryKind, MUNSHI, Note, Store, StoreError};
use crate::domain::gst::{Gstin, Heads, Period};
use crate::domain::reconcile::Side;
use crate::support::fingerprint::fingerprint;

/// A request that the owner approve a month's credit. Its hash covers everything that approving it would record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub registration: Option<Gstin>,
    /// The month whose return it is for: the last of `periods`.
    pub period: Period,
    pub periods: Vec<Period>,
    pub total: Heads,
    pub summary: String,
    pub reasoning: Vec<String>,
    pub doubtful: usize,
    pub complete: bool,
    pub files: Vec<Bound>,
    pub(crate) lines_hash: String,
    pub(crate) carried_hash: String,
    /// The format of the store whose lines it hashes. `None` stands for format 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) format: Option<u32>,
}

/// An input file, as it was when the request was made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    pub side: Side,
    /// Relative to the home when it is inside it.
    pub path: PathBuf,
    pub sha256: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Approved,
    Rejected,
    /// Approved, and later taken back.
    Withdrawn,
}

#[derive(Clone, Debug, Serialize)]
pub struct Decided {
    pub decision: Decision,
    pub by: String,
    pub at: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Action {
    /// Derived from the request's hash, so that approving an id approves exactly what was shown.
    pub id: String,
    /// Its entry in the audit log.
    pub entry: i64,
    pub at: String,
    pub hash: String,
    #[serde(flatten)]
    pub request: Request,
    pub decided: Option<Decided>,
}

impl Decision {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(super) fn entry_kind(self) -> EntryKind {
        match self {
            Self::Approved => EntryKind::Approval,
            Self::Rejected => EntryKind::Rejection,
            Self::Withdrawn => EntryKind::Withdrawal,
        }
    }
}

impl Request {
    /// Returns true if the request is for this registration. A statement that names no registration matches any.
    pub(crate) fn is_of(&self, registration: Option<Gstin>) -> bool {
        self.registration.zip(registration).is_none_or(|(own, other)| own == other)
    }

    fn subject(&self) -> String {
        format!("claim {} {}", self.period, self.registration.as_ref().map_or("", Gstin::as_str)).trim().into()
    }
}

impl Action {
    pub fn is(&self, decision: Decision) -> bool {
        self.decided.as_ref().is_some_and(|decided| decided.decision == decision)
    }
}

impl Store {
    /// Every action, replaced ones included, oldest first.
    pub fn actions(&self) -> Result<Vec<Action>, StoreError> {
        let mut select = self.connection.prepare(
            "SELECT a.id, asked.at, a.hash, a.request, d.verdict, d.person, said.at
             FROM actions a JOIN audit_log asked USING (id)
             LEFT JOIN decisions d ON d.id = (SELECT max(id) FROM decisions WHERE action = a.id)
             LEFT JOIN audit_log said ON said.id = d.id ORDER BY a.id",
        )?;
        let read = |row: &rusqlite::Row| -> Result<Action, StoreError> {
            type Maybe = Option<String>;
            let (entry, at, hash, request, decision, by, when): (_, _, String, String, Maybe, Maybe, Maybe) =
                row.try_into()?;
            let decision = decision.map(|decision| serde_json::from_value(decision.into())).transpose()?;
            let decided =
                decision.map(|decision| Decided { decision, by: by.unwrap_or_default(), at: when.unwrap_or_default() });
            let id = format!("c-{}", hash.get(..10).unwrap_or(&hash));
            Ok(Action { id, entry, at, hash, request: serde_json::from_str(&request)?, decided })
        };
        select.query_and_then([], read)?.collect()
    }

    /// The latest action of each month, oldest month first.
    pub fn months(&self) -> Result<Vec<Action>, StoreError> {
        let mut latest: Vec<Action> = Vec::new();
        for action in self.actions()?.into_iter().rev() {
            let Request { period, registration, .. } = action.request;
            if !latest.iter().any(|later| later.request.period == period && later.request.is_of(registration)) {
                latest.push(action);
            }
        }
        latest.sort_by_key(|action| (action.request.period, action.entry));
        Ok(latest)
    }

    pub(crate) fn add_action(&self, request: &Request) -> Result<(), StoreError> {
        let record = serde_json::to_string(request)?;
        let hash = fingerprint(&record);
        let text = format!("Munshi asked for approval. {}", request.summary);
        self.atomically(|| {
            let id =
                self.log(Note::new(EntryKind::Request, MUNSHI, text).about(request.subject(), json!({"hash": hash})))?;
            self.connection.execute("INSERT INTO actions VALUES (?, ?, ?)", (id, record, &hash))?;
            Ok(())
        })
    }

    /// `record` is the month's record, if the decision is an approval.
    pub(crate) fn add_decision(
        &self,
        action: &Action,
        decision: Decision,
        person: &str,
        text: String,
        record: Option<&str>,
    ) -> Result<(), StoreError> {
        let Action { entry, hash, request, .. } = action;
        let details = json!({"action": entry, "hash": hash, "files": request.files, "record": record.map(fingerprint)});
        self.atomically(|| {
            let id =
                self.log(Note::new(decision.entry_kind(), person, text).about(action.request.subject(), details))?;
            let values = (id, action.entry, decision.name(), person, &action.hash);
            self.connection.execute("INSERT INTO decisions VALUES (?, ?, ?, ?, ?)", values)?;
            Ok(())
        })
    }
}
