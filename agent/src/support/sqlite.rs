//! Opens a versioned SQLite file, bringing an older one up to date and refusing a newer one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior};

pub(crate) const WAIT_FOR_OTHER_COMMANDS: Duration = Duration::from_secs(30);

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
        Some(DiskFull) => "; free some space and try again. Nothing was changed",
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
        connection.busy_timeout(WAIT_FOR_OTHER_COMMANDS)?;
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
    connection.busy_timeout(WAIT_FOR_OTHER_COMMANDS).map_err(failed)?;
    let (found, known) = (migrate(&mut connection, migrations).map_err(failed)?, migrations.len() as u32);
    if found > known {
        return Err(OpenError::Newer { path: path.into(), found, known });
    }
    Ok(connection)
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
