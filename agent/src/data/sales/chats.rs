//! Chat messages in the warehouse, and what they were read as.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde::Serialize;

use super::{Imported, SalesError, Warehouse};
use crate::data::import::read_chat;
use crate::data::store::{Store, StoreError};
use crate::domain::memory::{Fact, Memory};
use crate::domain::sales::{Reading, Source};
use crate::support::fingerprint::fingerprint;

#[derive(Debug, Serialize)]
pub struct Message {
    pub id: String,
    pub at: String,
    pub party: String,
    pub text: String,
    /// `None` until it has been read.
    pub reading: Option<Reading>,
    /// Why the owner must read it herself.
    pub problem: Option<String>,
    pub(crate) is_hers: bool,
}

impl Message {
    /// Returns true if the message has not been read yet, or if the owner must read it herself.
    pub fn is_waiting(&self) -> bool {
        self.problem.is_some() || self.reading.is_none()
    }

    pub fn standing(&self) -> String {
        match (&self.reading, &self.problem) {
            (_, Some(problem)) => format!("For you to read: {problem}."),
            (Some(reading), _) => {
                format!("{} it as {reading}.", if self.is_hers { "You read" } else { "The model read" })
            }
            (None, _) => "Not read yet.".into(),
        }
    }
}

impl Warehouse {
    pub(super) fn land_chat(&self, path: &Path) -> Result<Imported, SalesError> {
        let chat = read_chat(path)?;
        let doubt =
            (!chat.is_order_certain).then(|| "Its dates could be read either way, and were read day first.".into());
        let mut imported =
            Imported { source: Source::Whatsapp, file: path.into(), rows: 0, notes: Vec::from_iter(doubt) };
        self.begin_import(
            Source::Whatsapp,
            path,
            &chat.sha256,
            chat.messages.iter().map(|it| it.at.date()).max(),
            false,
        )?;
        let is_own = |name: &str| self.settings.own_names.iter().any(|own| own.eq_ignore_ascii_case(name));
        let senders = chat.senders();
        let others: Vec<&str> = senders.iter().copied().filter(|name| !is_own(name)).collect();
        // In a chat between two people, every message is filed under the one who is not the owner.
        let named =
            chat.with.as_deref().filter(|name| senders.len() == 1 || senders.len() == 2 && senders.contains(name));
        let party = named.or(others.first().copied().filter(|_| others.len() == 1));
        if party.is_none() && senders.len() == others.len() {
            imported.notes.push("Each message is put down to its sender. If one of them is you, add that name to own_names under [sales].".into());
        }
        let (messages, readings) = self.drop_earlier_forms(&chat, party, &mut imported.notes)?;
        let mut upsert = self.connection.prepare("INSERT INTO messages VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET party = ?4 WHERE party != ?4 AND party = sender")?;
        let mut repeats: HashMap<String, u32> = HashMap::new();
        for message in messages {
            let at = message.minute();
            // The owner may send the same message to two buyers in one minute, so the party is part of its identity.
            let whole = format!(
                "{at} {} {} {}",
                message.sender,
                message.text,
                named.filter(|name| *name != message.sender).unwrap_or("")
            );
            let repeat = repeats.entry(whole.clone()).and_modify(|count| *count += 1).or_default();
            let id = &fingerprint(format!("{whole} {repeat}"))[..12];
            let (reading, problem) = readings.get(&message.text).cloned().unwrap_or_default();
            let party = party.unwrap_or(&message.sender);
            imported.rows += upsert.execute((id, &at, &message.sender, party, &message.text, reading, problem))?;
        }
        Ok(imported)
    }

    /// Oldest first.
    pub fn messages(&self) -> Result<Vec<Message>, SalesError> {
        self.messages_given(&self.memory()?)
    }

    pub(super) fn memory(&self) -> Result<Memory, StoreError> {
        Ok(Store::existing(&self.home)?.map(|store| store.memory()).transpose()?.unwrap_or_default())
    }

    pub(super) fn messages_given(&self, memory: &Memory) -> Result<Vec<Message>, SalesError> {
        let (rulings, mut select) = (
            rulings(memory),
            self.connection.prepare("SELECT id, at, party, text, reading, problem FROM messages ORDER BY at, rowid")?,
        );
        let read = |row: &rusqlite::Row| {
            let (id, at, party, text, reading, problem): (_, String, _, String, Option<String>, Option<String>) =
                row.try_into()?;
            let (hers, models) = (
                [Some(at.clone()), None].into_iter().find_map(|at| rulings.get(&(text.clone(), at))).cloned(),
                reading.as_deref().map(serde_json::from_str).transpose().map_err(StoreError::from)?,
            );
            Ok(Message {
                id,
                at,
                party,
                text,
                is_hers: hers.is_some(),
                problem: problem.filter(|_| hers.is_none()),
                reading: hers.or(models),
            })
        };
        select.query_and_then([], read)?.collect()
    }

    /// Saves a reading immediately, for every message with this text, so that an interrupted import does not read
    /// anything twice.
    pub fn keep_reading(&self, text: &str, reading: &Reading, problem: Option<&str>) -> Result<(), SalesError> {
        let update = "UPDATE messages SET reading = ?, problem = ? WHERE text = ? AND reading IS NULL";
        self.connection.execute(update, (serde_json::json!(reading).to_string(), problem, text))?;
        Ok(())
    }
}

/// The owner's own readings, by the message's text and time.
fn rulings(memory: &Memory) -> BTreeMap<(String, Option<String>), Reading> {
    let ruling = |fact: &Fact| {
        if let Fact::Reading { message, at, reading } = fact {
            Some(((message.clone(), at.clone()), reading.clone()))
        } else {
            None
        }
    };
    memory.facts().filter_map(ruling).collect()
}
