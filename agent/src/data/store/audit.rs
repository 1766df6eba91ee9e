//! The audit log: sentences that the owner can read, in a chain of hashes.

use std::collections::BTreeMap;

use rusqlite::OptionalExtension;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Decision, Store, StoreError};
use crate::support::fingerprint::fingerprint;

/// The actor that is recorded for anything that no person did.
pub const MUNSHI: &str = "Munshi";
pub(super) const COLUMNS: &str = "id, at, kind, actor, text, subject, details, corrects, hash";

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    Question,
    Tool,
    Judgment,
    Computation,
    Memory,
    Request,
    Approval,
    Rejection,
    Withdrawal,
    Adoption,
    Rollback,
}

impl EntryKind {
    pub const ALL: [Self; 11] = [
        Self::Question,
        Self::Tool,
        Self::Judgment,
        Self::Computation,
        Self::Memory,
        Self::Request,
        Self::Approval,
        Self::Rejection,
        Self::Withdrawal,
        Self::Adoption,
        Self::Rollback,
    ];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// An entry that is yet to be written.
pub struct Note {
    pub kind: EntryKind,
    pub actor: String,
    pub text: String,
    /// An entry points back to the last one on its subject.
    pub subject: Option<String>,
    pub details: Option<Value>,
}

impl Note {
    pub fn new(kind: EntryKind, actor: &str, text: impl Into<String>) -> Self {
        Self { kind, actor: actor.into(), text: text.into(), subject: None, details: None }
    }

    pub fn about(self, subject: impl Into<String>, details: Value) -> Self {
        Self { subject: Some(subject.into()), details: Some(details), ..self }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    pub id: i64,
    pub at: String,
    pub kind: String,
    pub actor: String,
    pub text: String,
    pub subject: Option<String>,
    /// The details as JSON text, exactly as they were hashed.
    pub details: Option<String>,
    pub corrects: Option<i64>,
    pub hash: String,
}

#[derive(Default)]
pub struct Search<'a> {
    /// Every one of these must be in the entry's text, its kind or its actor's name.
    pub words: &'a str,
    pub kind: Option<&'a str>,
    pub before: Option<i64>,
    /// Return only this many of the newest entries.
    pub limit: Option<u32>,
}

impl Entry {
    pub(super) fn read(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        let (id, at, kind, actor, text, subject, details, corrects, hash) = row.try_into()?;
        Ok(Self { id, at, kind, actor, text, subject, details, corrects, hash })
    }

    /// Hashes this entry together with the previous entry's hash. Existing logs contain these hashes, so the
    /// computation must never change.
    pub(super) fn hash_after(&self, previous: &str) -> String {
        let Self { id, at, kind, actor, text, subject, details, corrects, .. } = self;
        fingerprint(json!([previous, id, at, kind, actor, text, subject, details, corrects]).to_string())
    }

    pub fn detail(&self, key: &str) -> Value {
        let details: Option<Value> = self.details.as_deref().and_then(|details| serde_json::from_str(details).ok());
        details.and_then(|details| details.get(key).cloned()).unwrap_or_default()
    }
}

impl Store {
    /// Returns the new entry's number.
    pub fn log(&self, note: Note) -> Result<i64, StoreError> {
        self.atomically(|| {
            let last = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'audit_log'), 0),
                coalesce((SELECT hash FROM audit_log ORDER BY id DESC LIMIT 1), '')";
            let (last, previous): (i64, String) = self.connection.query_row(last, [], |row| row.try_into())?;
            let earlier = note.subject.as_deref().map(|subject| self.latest_on(subject)).transpose()?.flatten();
            let entry = Entry {
                id: last + 1,
                at: jiff::Timestamp::now().strftime("%FT%TZ").to_string(),
                kind: note.kind.name(),
                actor: note.actor,
                text: note.text,
                subject: note.subject,
                details: note.details.map(|details| details.to_string()),
                corrects: earlier.map(|earlier| earlier.id),
                hash: String::new(),
            };
            let hash = entry.hash_after(&previous);
            let Entry { id, at, kind, actor, text, subject, details, corrects, .. } = entry;
            self.connection
                .prepare_cached(&format!("INSERT INTO audit_log ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"))?
                .execute((id, at, kind, actor, text, subject, details, corrects, hash))?;
            Ok(id)
        })
    }

    pub fn latest_on(&self, subject: &str) -> Result<Option<Entry>, StoreError> {
        let select = format!("SELECT {COLUMNS} FROM audit_log WHERE subject = ? ORDER BY id DESC LIMIT 1");
        Ok(self.connection.query_row(&select, [subject], Entry::read).optional()?)
    }

    /// The details of the latest entry on each subject that begins with `prefix`, by the rest of the subject.
    pub(crate) fn latest_details<T: DeserializeOwned>(&self, prefix: &str) -> Result<BTreeMap<String, T>, StoreError> {
        let select = "SELECT subject, details, max(id) FROM audit_log WHERE subject GLOB ? || '*' GROUP BY subject";
        let read = |row: &rusqlite::Row| -> Result<(String, T), StoreError> {
            let (subject, details): (String, String) = (row.get(0)?, row.get(1)?);
            Ok((subject[prefix.len()..].into(), serde_json::from_str(&details)?))
        };
        self.connection.prepare(select)?.query_and_then([prefix], read)?.collect()
    }

    pub(super) fn entry(&self, id: i64) -> Result<Option<Entry>, StoreError> {
        let select = format!("SELECT {COLUMNS} FROM audit_log WHERE id = ?");
        Ok(self.connection.query_row(&select, [id], Entry::read).optional()?)
    }

    /// The entries that match `search`, newest first.
    pub fn entries(&self, search: &Search) -> Result<Vec<Entry>, StoreError> {
        let select = format!(
            "SELECT {COLUMNS} FROM audit_log WHERE (?1 IS NULL OR kind = ?1) AND (?2 IS NULL OR id < ?2) ORDER BY id DESC"
        );
        let mut select = self.connection.prepare(&select)?;
        // Words are matched in Rust, since SQLite ignores case only for ASCII letters.
        // Commas are dropped, so that a figure is found however it is grouped.
        let plain = |text: &str| text.to_lowercase().replace(',', "");
        let words = plain(search.words);
        let is_wanted = |entry: &Entry| {
            let decisions = [Decision::Approved, Decision::Rejected, Decision::Withdrawn];
            let decision = decisions.into_iter().find(|it| it.entry_kind().name() == entry.kind).map(Decision::name);
            let Entry { at, actor, kind, text, .. } = entry;
            let text = plain(&format!("{at} {actor} {kind} {} {text}", decision.unwrap_or_default()));
            words.split_whitespace().all(|word| text.contains(word))
        };
        let found = select.query_map((search.kind, search.before), Entry::read)?;
        let found = found.filter(|entry| entry.as_ref().map_or(true, is_wanted));
        Ok(found.take(search.limit.map_or(usize::MAX, |limit| limit as usize)).collect::<Result<_, _>>()?)
    }

    /// The name of the last person who decided anything.
    pub fn last_person(&self) -> Result<Option<String>, StoreError> {
        let select = "SELECT actor FROM audit_log
            WHERE kind IN ('memory', 'approval', 'rejection', 'withdrawal', 'adoption', 'rollback') ORDER BY id DESC";
        Ok(self.connection.query_row(select, [], |row| row.get(0)).optional()?)
    }
}
