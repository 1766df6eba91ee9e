//! Opens a versioned SQLite file, bringing an older one up to date and refusing a newer one, and holds a
//! transaction open until the rest of a change is ready.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::backup::Backup;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

const DEFAULT_WAIT: Duration = Duration::from_secs(30);
/// SQLite counts the wait in milliseconds, in 32 bits.
const LONGEST_WAIT: Duration = Duration::from_millis(i32::MAX as u64);

/// How long to wait for another command to finish with a store.
pub(crate) fn busy_timeout() -> Duration {
    wait_of(&std::env::var("MUNSHI_STORE_WAIT").unwrap_or_default())
}

fn wait_of(seconds: &str) -> Duration {
    let chosen = seconds.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    chosen.unwrap_or(DEFAULT_WAIT).min(LONGEST_WAIT)
}

/// A transaction that is one part of a larger change. Dropping it rolls it back.
#[must_use]
pub struct Pending<'a>(Transaction<'a>);

impl<'a> Pending<'a> {
    /// Shuts out other writers. The commit must still wait for readers and may fail, so nothing else may be made
    /// permanent before it.
    pub(crate) fn begin(connection: &'a Connection) -> rusqlite::Result<Self> {
        Transaction::new_unchecked(connection, TransactionBehavior::Immediate).map(Self)
    }

    /// Shuts out readers too, so that the commit has nobody to wait for.
    pub fn begin_exclusive(connection: &'a Connection) -> rusqlite::Result<Self> {
        Transaction::new_unchecked(connection, TransactionBehavior::Exclusive).map(Self)
    }

    /// Writes the changes to the disk without committing them, so that a full or read-only disk is found now and
    /// not at the commit.
    pub fn flush(&self) -> rusqlite::Result<()> {
        // Every commit changes the file's header. Rewriting a field of it now makes room for it in the journal.
        let format: u32 = self.0.pragma_query_value(None, "user_version", |row| row.get(0))?;
        self.0.pragma_update(None, "user_version", format)?;
        self.0.cache_flush()
    }

    pub fn commit(self) -> rusqlite::Result<()> {
        self.0.commit()
    }
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot make the folder for {}: {source}; pass --home with a folder that Munshi can write in", path.display())]
    Folder { path: PathBuf, source: std::io::Error },
    #[error("cannot open {}: {}", path.display(), explained(source))]
    Sqlite { path: PathBuf, source: rusqlite::Error },
    #[error("{} has format {found}, and this Munshi reads up to {known}; upgrade Munshi", path.display())]
    Newer { path: PathBuf, found: u32, known: u32 },
}

impl OpenError {
    pub fn is_damage(&self) -> bool {
        use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
        matches!(self, Self::Sqlite { source, .. } if matches!(source.sqlite_error_code(), Some(DatabaseCorrupt | NotADatabase)))
    }
}

/// SQLite's error message, with advice on what to do about it.
pub fn explained(error: &rusqlite::Error) -> String {
    use rusqlite::ErrorCode::{CannotOpen, DatabaseBusy, DatabaseCorrupt, DiskFull, NotADatabase, ReadOnly};
    let advice = match error.sqlite_error_code() {
        Some(DiskFull) => "; free some space and try again",
        Some(ReadOnly | CannotOpen) => "; Munshi needs to write in its home, so check the folder's permissions",
        Some(DatabaseBusy) => "; another Munshi command is still using it, so try again when that ends",
        Some(DatabaseCorrupt | NotADatabase) => "; the file is damaged, so restore it from a backup",
        _ => "",
    };
    format!("{error}{advice}")
}

/// Writes a consistent copy of a store, of whatever format, even while it is in use.
pub fn copy(path: &Path, to: &Path) -> Result<(), OpenError> {
    let copied = Connection::open(path).and_then(|connection| {
        connection.busy_timeout(busy_timeout())?;
        connection.execute("VACUUM INTO ?", [to.to_string_lossy()])
    });
    copied.map(drop).map_err(|source| OpenError::Sqlite { path: path.into(), source })
}

/// `migrations[n]` takes the file from format `n` to `n + 1`. Released entries never change.
pub fn open(path: &Path, migrations: &[&str]) -> Result<Connection, OpenError> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(|source| OpenError::Folder { path: path.into(), source })?;
    }
    let failed = |source| OpenError::Sqlite { path: path.into(), source };
    let mut connection = Connection::open(path).map_err(failed)?;
    connection.busy_timeout(busy_timeout()).map_err(failed)?;
    let (found, known) = match migrate(&mut connection, migrations) {
        Err(error) if matches!(error.sqlite_error_code(), Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen)) => {
            return upgraded_copy(&connection, migrations).map_err(failed);
        }
        migrated => (migrated.map_err(failed)?, migrations.len() as u32),
    };
    if found > known {
        return Err(OpenError::Newer { path: path.into(), found, known });
    }
    Ok(connection)
}

/// An older store on a read-only disk, such as a backup, is read through a copy in memory that refuses writes as it does.
fn upgraded_copy(store: &Connection, migrations: &[&str]) -> rusqlite::Result<Connection> {
    let mut copy = Connection::open_in_memory()?;
    Backup::new(store, &mut copy)?.run_to_completion(i32::MAX, Duration::ZERO, None)?;
    migrate(&mut copy, migrations)?;
    copy.pragma_update(None, "query_only", true)?;
    Ok(copy)
}

/// Returns the format that the file had.
fn migrate(connection: &mut Connection, migrations: &[&str]) -> rusqlite::Result<u32> {
    let format =
        |connection: &Connection| connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0));
    let found = format(connection)?;
    if found as usize >= migrations.len() {
        return Ok(found);
    }
    // Another command may be migrating too, so the format is read again under the write lock.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let found = format(&transaction)?;
    for (migration, reached) in migrations.iter().zip(1u32..).skip(found as usize) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", reached)?;
    }
    transaction.commit()?;
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_is_thirty_seconds_unless_a_usable_one_is_chosen() {
        assert_eq!(["", "soon", "-1", "NaN"].map(wait_of), [DEFAULT_WAIT; 4]);
        assert_eq!(["0", "1.5", "1e12"].map(wait_of), [Duration::ZERO, Duration::from_millis(1500), LONGEST_WAIT]);
    }

    #[test]
    fn a_flush_finds_a_store_that_cannot_be_written_and_commits_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let connection = open(&folder.path().join("store.sqlite"), &["CREATE TABLE t (a)"]).unwrap();
        let pending = Pending::begin_exclusive(&connection).unwrap();
        connection.execute("INSERT INTO t VALUES (1)", []).unwrap();
        pending.flush().unwrap();
        connection.pragma_update(None, "query_only", true).unwrap();
        assert!(pending.flush().is_err());
        drop(pending);
        assert!(!connection.prepare("SELECT 1 FROM t").unwrap().exists([]).unwrap());
    }

    #[test]
    fn upgrades_an_older_file_and_refuses_a_newer_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state/store.sqlite");
        let migrations = ["CREATE TABLE t (a); INSERT INTO t VALUES (7)", "ALTER TABLE t ADD b DEFAULT 1"];
        open(&path, &migrations[..1]).unwrap();
        let sum: i64 =
            open(&path, &migrations).unwrap().query_row("SELECT a + b FROM t", [], |row| row.get(0)).unwrap();
        assert_eq!(sum, 8);
        assert!(matches!(open(&path, &migrations[..1]), Err(OpenError::Newer { found: 2, known: 1, .. })));
    }
}
