//! Memory, kept as entries of the audit log.

use serde_json::json;

use super::{EntryKind, Note, Store, StoreError};
use crate::domain::memory::{Fact, Memory, Remembered, product_subject};

impl Store {
    /// Stores a fact. `text` states it as a sentence for the audit log.
    pub(crate) fn remember(&self, fact: &Fact, actor: &str, text: String) -> Result<i64, StoreError> {
        let kind = if matches!(fact, Fact::Advice { .. }) { EntryKind::Judgment } else { EntryKind::Memory };
        self.log(Note::new(kind, actor, text).about(fact.subject(), json!(fact)))
    }

    /// Forgets a fact by adding a new entry that leaves its subject with none. The log itself is never edited.
    pub(crate) fn forget(&self, remembered: &Remembered, person: &str) -> Result<i64, StoreError> {
        let text = format!("{person} took back entry {}, which said: {}", remembered.entry, remembered.text);
        self.log(Note { subject: Some(remembered.fact.subject()), ..Note::new(EntryKind::Memory, person, text) })
    }

    /// Puts the subject of an entry back as it was before that entry. Returns false, and changes nothing, if the entry is
    /// not the latest word of memory on its subject.
    pub(crate) fn undo(&self, id: i64, person: &str) -> Result<bool, StoreError> {
        let entry = self.entry(id)?.filter(|entry| entry.kind == EntryKind::Memory.name());
        let Some((entry, subject)) = entry.and_then(|entry| entry.subject.clone().map(|subject| (entry, subject)))
        else {
            return Ok(false);
        };
        if self.latest_on(&subject)?.is_none_or(|latest| latest.id != id) {
            return Ok(false);
        }
        let before = entry.corrects.map(|before| self.entry(before)).transpose()?.flatten();
        let (text, details) = match before.and_then(|before| Some((before.text, before.details?))) {
            Some((text, details)) => (text, Some(serde_json::from_str(&details)?)),
            None => (format!("{person} took back entry {id}, which said: {}", entry.text), None),
        };
        self.log(Note { subject: Some(subject), details, ..Note::new(EntryKind::Memory, person, text) })?;
        Ok(true)
    }

    pub fn memory(&self) -> Result<Memory, StoreError> {
        let mut select = self.connection.prepare("SELECT id, at, actor, text, details FROM memory")?;
        let read = |row: &rusqlite::Row| -> Result<Remembered, StoreError> {
            let (entry, at, by, text, details): (_, _, _, _, String) = row.try_into()?;
            Ok(Remembered { entry, at, by, text, fact: serde_json::from_str(&details)? })
        };
        select.query_and_then([], read)?.collect()
    }

    /// Looks up the current fact about one product, without loading all the others.
    pub(crate) fn on_product(&self, product: &str) -> Result<Option<Fact>, StoreError> {
        let details = self.latest_on(&product_subject(product))?.and_then(|entry| entry.details);
        Ok(details.as_deref().map(serde_json::from_str).transpose()?)
    }
}
