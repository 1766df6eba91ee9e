//! The files that she has added and what was read from them, with where each document stands.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::ReadDocument;
use crate::data::store::{Store, StoreError};
use crate::domain::bills::{Bill, Page, Term};
use crate::support::sqlite;

const MIGRATIONS: [&str; 1] = [include_str!("schema-1.sql")];
const FOLDER: &str = "data/bills";
const ID_CHARS: usize = 12;
/// How the subject of a decision on a bill begins, in the audit log.
pub(crate) const SUBJECT: &str = "bill ";

pub struct Shelf {
    connection: Connection,
    home: PathBuf,
}

#[derive(Clone, Debug, Serialize)]
pub struct ShelvedFile {
    pub hash: String,
    pub name: String,
    /// Why it could not be read. `None` while it waits.
    pub problem: Option<String>,
}

/// What she has decided about a document. It is stored as JSON, so a released name must never change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Standing {
    #[default]
    Waiting,
    Approved {
        /// The bill with her corrections.
        bill: Box<Bill>,
        /// Whether Munshi had no doubt about it, and showed it to her only as one of a random sample.
        was_sampled: bool,
    },
    SetAside,
}

#[derive(Clone, Debug)]
pub struct Shelved {
    pub id: String,
    pub file: ShelvedFile,
    pub as_read: Bill,
    pub terms: Vec<Term>,
    pub warnings: Vec<String>,
    pub standing: Standing,
}

impl Shelved {
    /// The bill as she approved it, or else as it was read.
    pub fn bill(&self) -> &Bill {
        if let Standing::Approved { bill, .. } = &self.standing { bill } else { &self.as_read }
    }

    pub fn is_approved(&self) -> bool {
        matches!(self.standing, Standing::Approved { .. })
    }
}

fn failed(error: rusqlite::Error) -> StoreError {
    StoreError::Bills(sqlite::explained(&error))
}

impl Shelf {
    /// The problem that a file has while it is being read.
    pub const BEING_READ: &str = "was being read when Munshi stopped; add it again";

    pub fn open(home: &Path) -> Result<Self, StoreError> {
        Ok(Self { connection: sqlite::open(&home.join(".munshi/bills.sqlite"), &MIGRATIONS)?, home: home.into() })
    }

    /// Opens it if it exists, and never creates one.
    pub fn existing(home: &Path) -> Result<Option<Self>, StoreError> {
        home.join(".munshi/bills.sqlite").exists().then(|| Self::open(home)).transpose()
    }

    /// Where the copy of a file is kept.
    pub fn path_of(&self, file: &ShelvedFile) -> PathBuf {
        self.home.join(FOLDER).join(format!("{}-{}", &file.hash[..ID_CHARS.min(file.hash.len())], file.name))
    }

    /// Returns true if these very bytes have been read before, under any name.
    pub fn has_read(&self, hash: &str) -> Result<bool, StoreError> {
        self.connection
            .prepare("SELECT 1 FROM documents WHERE file = ?")
            .and_then(|mut it| it.exists([hash]))
            .map_err(failed)
    }

    /// Puts a file among those that wait to be read. One that could not be read before gets another try.
    pub fn add(&self, file: &ShelvedFile) -> Result<(), StoreError> {
        let insert =
            "INSERT INTO files VALUES (?, ?, NULL) ON CONFLICT DO UPDATE SET name = excluded.name, problem = NULL";
        self.connection.execute(insert, (&file.hash, &file.name)).map(drop).map_err(failed)
    }

    /// The files that wait, or that could not be read.
    pub fn unread(&self) -> Result<Vec<ShelvedFile>, StoreError> {
        let select =
            "SELECT hash, name, problem FROM files WHERE hash NOT IN (SELECT file FROM documents) ORDER BY rowid";
        let read = |row: &rusqlite::Row| Ok(ShelvedFile { hash: row.get(0)?, name: row.get(1)?, problem: row.get(2)? });
        self.connection.prepare(select).and_then(|mut it| it.query_map([], read)?.collect()).map_err(failed)
    }

    /// Takes a file that was never read off the list. Its copy stays.
    pub fn dismiss(&self, hash: &str) -> Result<bool, StoreError> {
        let delete = "DELETE FROM files WHERE hash = ?1 AND NOT EXISTS (SELECT 1 FROM documents WHERE file = ?1)";
        self.connection.execute(delete, [hash]).map(|count| count > 0).map_err(failed)
    }

    /// Keeps all of a file's documents or none, or else why it could not be read.
    pub fn keep(&self, file: &ShelvedFile, read: Result<&[ReadDocument], &str>) -> Result<(), StoreError> {
        let transaction = sqlite::Pending::begin(&self.connection).map_err(failed)?;
        self.connection
            .execute("UPDATE files SET problem = ? WHERE hash = ?", (read.err(), &file.hash))
            .map_err(failed)?;
        for (ReadDocument { bill, pages, terms, warnings }, number) in read.unwrap_or_default().iter().zip(1..) {
            let id = format!("{}-{number}", &file.hash[..ID_CHARS]);
            let texts = [
                serde_json::to_string(bill)?,
                serde_json::to_string(terms)?,
                serde_json::to_string(warnings)?,
                serde_json::to_string(pages)?,
            ];
            let row = (id, &file.hash, &texts[0], &texts[1], &texts[2], &texts[3]);
            self.connection
                .execute("INSERT OR IGNORE INTO documents VALUES (?, ?, ?, ?, ?, ?)", row)
                .map_err(failed)?;
        }
        transaction.commit().map_err(failed)
    }

    /// Every document, in the order read.
    pub fn documents(&self, store: Option<&Store>) -> Result<Vec<Shelved>, StoreError> {
        let mut standings: BTreeMap<String, Standing> =
            store.map(|it| it.latest_details(SUBJECT)).transpose()?.unwrap_or_default();
        let select = "SELECT id, hash, name, bill, terms, warnings FROM documents JOIN files ON hash = file ORDER BY documents.rowid";
        let rows: Vec<(String, String, String, String, String, String)> = self
            .connection
            .prepare(select)
            .and_then(|mut it| it.query_map([], |row| row.try_into())?.collect())
            .map_err(failed)?;
        let shelved = rows.into_iter().map(|(id, hash, name, bill, terms, warnings)| {
            Ok(Shelved {
                standing: standings.remove(&id).unwrap_or_default(),
                id,
                file: ShelvedFile { hash, name, problem: None },
                as_read: serde_json::from_str(&bill)?,
                terms: serde_json::from_str(&terms)?,
                warnings: serde_json::from_str(&warnings)?,
            })
        });
        shelved.collect()
    }

    pub fn pages(&self, id: &str) -> Result<Vec<Page>, StoreError> {
        let pages: String = self
            .connection
            .query_row("SELECT pages FROM documents WHERE id = ?", [id], |row| row.get(0))
            .map_err(failed)?;
        Ok(serde_json::from_str(&pages)?)
    }
}
