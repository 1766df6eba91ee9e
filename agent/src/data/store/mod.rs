//! The owner's store: the audit log, her memory, and what she was asked to approve.

mod actions;
mod audit;
mod claims;
mod memory;
mod verify;

use std::path::{Path, PathBuf};

use rusqlite::{Connection, Transaction, TransactionBehavior};

pub use actions::{Action, Bound, Decided, Decision, Request};
pub use audit::{Entry, EntryKind, MUNSHI, Note, Search};
pub use claims::Record;
pub use verify::Verification;

use crate::llm::failure::Failure;
use crate::support::sqlite::{self, OpenError, Pending};

const MIGRATIONS: [&str; 2] = [include_str!("schema-1.sql"), include_str!("schema-2.sql")];

pub struct Store {
    connection: Connection,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error("the store .munshi/munshi.sqlite failed: {}", sqlite::explained(.0))]
    Sqlite(#[from] rusqlite::Error),
    #[error("the store .munshi/munshi.sqlite holds a damaged record ({0}); run `munshi audit verify`")]
    Damaged(#[from] serde_json::Error),
    #[error("the store .munshi/bills.sqlite failed: {0}")]
    Bills(String),
}

impl Store {
    pub fn path(home: &Path) -> PathBuf {
        home.join(".munshi/munshi.sqlite")
    }

    pub fn open(home: &Path) -> Result<Self, StoreError> {
        Ok(Self { connection: sqlite::open(&Self::path(home), &MIGRATIONS)? })
    }

    /// Opens the store if it exists, and never creates one.
    pub fn existing(home: &Path) -> Result<Option<Self>, StoreError> {
        Self::path(home).exists().then(|| Self::open(home)).transpose()
    }

    /// Locks the store against every other connection. Whatever is then written to it lasts only if the returned
    /// transaction is committed.
    pub fn begin(&self) -> Result<Pending<'_>, StoreError> {
        Ok(Pending::begin_exclusive(&self.connection)?)
    }

    /// Runs `work` in one transaction, while no other command can write. Its changes are on the disk when this returns,
    /// unless it joined a transaction that was already open.
    pub(crate) fn atomically<T, E: From<StoreError>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.within(TransactionBehavior::Immediate, work)
    }

    /// Runs `work` on a consistent snapshot of the store.
    pub(crate) fn at_one_moment<T, E: From<StoreError>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.within(TransactionBehavior::Deferred, work)
    }

    fn within<T, E: From<StoreError>>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if !self.connection.is_autocommit() {
            return work();
        }
        let transaction = Transaction::new_unchecked(&self.connection, behavior).map_err(StoreError::from)?;
        let value = work()?;
        transaction.commit().map_err(StoreError::from)?;
        Ok(value)
    }

    pub(crate) fn salt(&self) -> Result<String, StoreError> {
        Ok(self.connection.query_row("SELECT value FROM salt", [], |row| row.get(0))?)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Store(error.to_string())
    }
}
