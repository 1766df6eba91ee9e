//! Opens a versioned SQLite file, bringing an older one up to date and refusing a newer one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior};

const WAIT_FOR_OTHER_COMMANDS: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot make the folder for {}: {source}", path.display())]
    Folder { path: PathBuf, source: std::io::Error },
    #[error("cannot open {}: {source}", path.display())]
    Sqlite { path: PathBuf, source: rusqlite::Error },
    #[error("{} has format {found}, and this Munshi reads up to {known}; upgrade Munshi", path.display())]
    Newer { path: PathBuf, found: u32, known: u32 },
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
