//! The only code that replaces SOUL.md. It keeps every version.
//!
//! A file and a database cannot change in one step. So a change is written down first, then made,
//! then marked done; after a crash, SOUL.md itself says whether it happened.

use std::fs::File;

use munshi_agent::Soul;
use rusqlite::OptionalExtension;

use super::Approval;
use crate::Error;
use crate::home::{Home, write_atomically};
use crate::ledger::{Ledger, now};

/// While this lives, no other command decides a proposal or replaces SOUL.md.
pub(crate) struct History<'a> {
    pub(super) home: &'a Home,
    pub(crate) ledger: &'a Ledger,
    _lock: File,
}

/// One replacement of SOUL.md.
#[derive(serde::Serialize)]
pub(crate) struct Version {
    pub(crate) number: i64,
    pub(crate) at: String,
    pub(crate) by: String,
    pub(crate) proposal: String,
    pub(crate) rollback: bool,
    pub(crate) before: String,
    pub(crate) after: String,
}

impl<'a> History<'a> {
    pub(crate) fn open(home: &'a Home, ledger: &'a Ledger) -> Result<Self, Error> {
        let path = home.state("soul.lock");
        let lock = File::create(&path).and_then(|file| file.lock().map(|()| file)).map_err(Error::writing(&path))?;
        let history = Self { home, ledger, _lock: lock };
        history.settle()?;
        Ok(history)
    }

    pub(super) fn adopt(&self, approval: &Approval, text: &[u8]) -> Result<(), Error> {
        self.replace(approval.id, approval.person, approval.reason, None, text)
    }

    /// Undoes the latest adoption that still stands, and returns its proposal's id.
    pub(crate) fn roll_back(&self, person: &str) -> Result<String, Error> {
        let latest = "SELECT id, proposal, before, after FROM versions
            WHERE undoes IS NULL AND id NOT IN (SELECT undoes FROM versions WHERE undoes IS NOT NULL) ORDER BY id DESC";
        let found = self
            .ledger
            .connection
            .query_row(latest, [], |row| <(i64, String, Vec<u8>, Vec<u8>)>::try_from(row))
            .optional()?;
        let (number, proposal, before, after) =
            found.ok_or_else(|| Error::Refused("no adopted change is left to roll back".into()))?;
        if self.home.soul()?.soul.text().as_bytes() != after {
            return Err(Error::Refused(format!(
                "SOUL.md was edited after {proposal} was adopted, and a rollback would undo that edit too; \
                 `munshi history {number} --before` prints the earlier text"
            )));
        }
        self.replace(&proposal, person, None, Some(number), &before)?;
        Ok(proposal)
    }

    /// Oldest first.
    pub(crate) fn versions(&self) -> Result<Vec<Version>, Error> {
        let mut select = self
            .ledger
            .connection
            .prepare("SELECT id, at, person, proposal, undoes IS NOT NULL, before, after FROM versions ORDER BY id")?;
        let versions = select.query_map([], |row| {
            let text = |column| row.get::<_, Vec<u8>>(column).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            Ok(Version {
                number: row.get(0)?,
                at: row.get(1)?,
                by: row.get(2)?,
                proposal: row.get(3)?,
                rollback: row.get(4)?,
                before: text(5)?,
                after: text(6)?,
            })
        })?;
        Ok(versions.collect::<Result<_, _>>()?)
    }

    fn replace(
        &self,
        proposal: &str,
        person: &str,
        reason: Option<&str>,
        undoes: Option<i64>,
        text: &[u8],
    ) -> Result<(), Error> {
        self.ledger.connection.execute(
            "INSERT INTO versions (at, person, reason, proposal, undoes, before, after) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (now(), person, reason, proposal, undoes, self.on_disk()?, text),
        )?;
        let written = write_atomically(&self.home.soul_path(), text);
        self.settle().and(written)
    }

    /// Completes or forgets a change that was written down but not marked done.
    fn settle(&self) -> Result<(), Error> {
        if !self.ledger.connection.prepare("SELECT 1 FROM versions WHERE NOT done")?.exists([])? {
            return Ok(());
        }
        let transaction = self.ledger.connection.unchecked_transaction()?;
        transaction.execute("DELETE FROM versions WHERE NOT done AND after != ?", [self.on_disk()?])?;
        transaction.execute_batch(
            "UPDATE proposals SET status = iif(v.undoes IS NULL, 'approved', 'rolled back'), decided_by = v.person, reason = v.reason
             FROM versions v WHERE NOT v.done AND v.proposal = proposals.id;
             UPDATE versions SET done = 1 WHERE NOT done",
        )?;
        Ok(transaction.commit()?)
    }

    /// Byte for byte, so that a rollback restores line endings and encoding too.
    fn on_disk(&self) -> Result<Vec<u8>, Error> {
        let path = self.home.soul_path();
        if path.exists() {
            std::fs::read(&path).map_err(Error::writing(&path))
        } else {
            Ok(Soul::built_in().text().into_bytes())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_crash_the_record_follows_the_file() {
        for (on_disk, status, versions) in [("old", "pending", 0), ("new", "approved", 1)] {
            let folder = tempfile::tempdir().unwrap();
            let home = Home::at(folder.path());
            let ledger = Ledger::open(&home).unwrap();
            let crash = "INSERT INTO proposals (id, at, record) VALUES ('p', '', '');
                INSERT INTO versions (at, person, proposal, before, after) VALUES ('', 'owner', 'p', CAST('old' AS BLOB), CAST('new' AS BLOB))";
            ledger.connection.execute_batch(crash).unwrap();
            std::fs::write(home.soul_path(), on_disk).unwrap();
            assert_eq!(History::open(&home, &ledger).unwrap().versions().unwrap().len(), versions);
            assert_eq!(
                ledger.connection.query_row("SELECT status FROM proposals", [], |row| row.get::<_, String>(0)).unwrap(),
                status
            );
        }
    }
}
