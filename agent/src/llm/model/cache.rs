//! Stored replies, so that an unchanged or interrupted run costs nothing to repeat.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::{Connection, OptionalExtension};
use sha2::{Digest, Sha256};

use super::{Identity, ModelError, Reply, Usage};

const MIGRATIONS: [&str; 3] = [
    "CREATE TABLE replies (key BLOB PRIMARY KEY, text TEXT NOT NULL, cut_off INTEGER NOT NULL) WITHOUT ROWID",
    "ALTER TABLE replies ADD tool_calls TEXT;
     ALTER TABLE replies ADD seconds REAL;
     ALTER TABLE replies ADD prompt_tokens INTEGER;
     ALTER TABLE replies ADD reply_tokens INTEGER",
    "ALTER TABLE replies ADD odds TEXT",
];
const TURNSTILES: usize = 4096;

/// Values of the `cut_off` column besides 0. Munshi 0.1.0 wrote 1 without checking whether thinking had used up the
/// tokens.
const CUT_OFF_UNCHECKED: u8 = 1;
const CUT_OFF: u8 = 2;

pub(super) struct Stored {
    pub(super) reply: Reply,
    /// The reply was cut off, and it is not known whether thinking was the cause.
    pub(super) is_unchecked: bool,
}

pub(super) type Key = [u8; 32];

/// A cache of replies, keyed by the model's digest, the server's version, the whole request and the repeat number. The
/// requests themselves are not stored.
pub struct Cache {
    connection: Mutex<Connection>,
    turnstiles: Vec<tokio::sync::Mutex<()>>,
}

pub(super) fn key(identity: &Identity, body: &str, repeat: u32) -> Key {
    let mut hasher = Sha256::new();
    for part in [&identity.digest, &identity.server_version, body, &repeat.to_string()] {
        hasher.update(part);
        hasher.update([0]);
    }
    hasher.finalize().into()
}

fn failed(error: rusqlite::Error) -> ModelError {
    ModelError::Cache(crate::support::sqlite::explained(&error))
}

impl Cache {
    /// Opens the cache at `path`, making it if need be.
    pub fn open(path: &Path) -> Result<Self, ModelError> {
        let connection =
            crate::support::sqlite::open(path, &MIGRATIONS).map_err(|error| ModelError::Cache(error.to_string()))?;
        // With a write-ahead log, a killed process loses nothing and no reply waits for the disk. Switching to it fails
        // while another command is making the same switch, which is harmless.
        let _ = connection.pragma_update(None, "journal_mode", "WAL");
        connection.pragma_update(None, "synchronous", "NORMAL").map_err(failed)?;
        Ok(Self::over(connection))
    }

    /// A cache that lasts as long as the process.
    pub fn in_memory() -> Result<Self, ModelError> {
        let connection = Connection::open_in_memory().map_err(failed)?;
        connection.execute_batch(&MIGRATIONS.join(";")).map_err(failed)?;
        Ok(Self::over(connection))
    }

    fn over(connection: Connection) -> Self {
        let turnstiles = (0..TURNSTILES).map(|_| tokio::sync::Mutex::new(())).collect();
        Self { connection: Mutex::new(connection), turnstiles }
    }

    /// Makes identical requests wait for one another, so that only the first is sent.
    pub(super) async fn turn_for(&self, key: &Key) -> tokio::sync::MutexGuard<'_, ()> {
        self.turnstiles[usize::from(u16::from_le_bytes([key[0], key[1]])) % TURNSTILES].lock().await
    }

    pub(super) fn get(&self, key: &Key) -> Result<Option<Stored>, ModelError> {
        let connection = self.connection();
        let select =
            "SELECT text, cut_off, tool_calls, seconds, prompt_tokens, reply_tokens, odds FROM replies WHERE key = ?";
        let read = |row: &rusqlite::Row| {
            let (text, ending, calls, seconds, prompt_tokens, reply_tokens, odds): (
                _,
                u8,
                Option<String>,
                _,
                _,
                _,
                Option<String>,
            ) = row.try_into()?;
            let count = |tokens: Option<i64>| tokens.map(i64::cast_unsigned);
            let usage = Usage { seconds, prompt_tokens: count(prompt_tokens), reply_tokens: count(reply_tokens) };
            let tool_calls = calls.and_then(|calls| serde_json::from_str(&calls).ok()).unwrap_or_default();
            let odds = odds.and_then(|odds| serde_json::from_str(&odds).ok());
            Ok(Stored {
                reply: Reply { text, cut_off: ending != 0, tool_calls, usage, odds },
                is_unchecked: ending == CUT_OFF_UNCHECKED,
            })
        };
        connection
            .prepare_cached(select)
            .and_then(|mut select| select.query_row([key], read).optional())
            .map_err(failed)
    }

    pub(super) fn put(
        &self,
        key: &Key,
        Reply { text, cut_off, tool_calls, usage, odds }: &Reply,
    ) -> Result<(), ModelError> {
        let connection = self.connection();
        let mut insert = connection
            .prepare_cached("INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?)")
            .map_err(failed)?;
        let calls = (!tool_calls.is_empty()).then(|| serde_json::json!(tool_calls).to_string());
        let [read, written] = [usage.prompt_tokens, usage.reply_tokens].map(|tokens| tokens.map(u64::cast_signed));
        let ending = if *cut_off { CUT_OFF } else { 0 };
        let odds = odds.as_ref().and_then(|odds| serde_json::to_string(odds).ok());
        insert.execute((key, text, ending, calls, usage.seconds, read, written, odds)).map(drop).map_err(failed)
    }

    pub(super) fn remove(&self, key: &Key) -> Result<(), ModelError> {
        self.connection().execute("DELETE FROM replies WHERE key = ?", [key]).map(drop).map_err(failed)
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
