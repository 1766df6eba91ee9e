//! The only code that replaces SOUL.md. It keeps every version.
//!
//! A file and a database cannot change in one step. So a change is written down in the ledger first,
//! then made together with its entry in the audit log, then marked done. After a crash, SOUL.md itself
//! says whether it happened, and the remaining steps are taken.

use std::fs::File;

use munshi_agent::Soul;
use munshi_agent::internal::store::Store;

use super::{Approval, Status, StoredProposal};
use crate::app::change::Change;
use crate::app::home::Home;
use crate::app::ledger::{Ledger, now};
use crate::engine::error::Error;
use crate::engine::files::StagedFiles;

/// While this lives, no other command decides a proposal or replaces SOUL.md.
pub(crate) struct History<'a> {
    pub(super) home: &'a Home,
    pub(crate) ledger: Ledger,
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
    #[serde(skip)]
    pub(super) undoes: Option<i64>,
    pub(crate) reason: Option<String>,
    pub(crate) before: String,
    pub(crate) after: String,
}

#[derive(serde::Serialize)]
pub(crate) struct Decision {
    pub(crate) status: Status,
    pub(crate) by: String,
    /// `None` for a rejection, whose time only the audit log holds.
    pub(crate) at: Option<String>,
    pub(crate) reason: Option<String>,
}

impl std::fmt::Display for Decision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "It was {} by {}", self.status, self.by)?;
        self.at.iter().try_for_each(|at| write!(f, " on {}", at.get(..10).unwrap_or(at)))?;
        write!(f, ".")?;
        self.reason.iter().try_for_each(|reason| write!(f, " Reason: “{reason}”."))
    }
}

impl<'a> History<'a> {
    pub(crate) fn open(home: &'a Home) -> Result<Self, Error> {
        let history = Self { home, ledger: Ledger::open(home)?, _lock: home.lock("soul")? };
        history.settle()?;
        history.log_rejections()?;
        Ok(history)
    }

    pub(super) fn adopt(&self, approval: &Approval, text: &[u8]) -> Result<(), Error> {
        self.replace(approval.id, approval.person, approval.reason, None, text)
    }

    /// The latest adoption that has not been undone.
    pub(crate) fn standing(&self) -> Result<Option<Version>, Error> {
        let versions = self.versions()?;
        let undone: Vec<i64> = versions.iter().filter_map(|version| version.undoes).collect();
        Ok(versions.into_iter().rfind(|version| !version.rollback && !undone.contains(&version.number)))
    }

    /// Whether SOUL.md differs from what its last change left.
    pub(crate) fn is_edited(&self) -> Result<bool, Error> {
        let now = self.on_disk()?;
        Ok(self.versions()?.last().is_some_and(|version| version.after != String::from_utf8_lossy(&now)))
    }

    /// Undoes the standing adoption, and returns its proposal's id.
    pub(crate) fn roll_back(&self, person: &str) -> Result<String, Error> {
        let standing =
            self.standing()?.ok_or_else(|| Error::Refused("no adopted change is left to roll back".into()))?;
        let Version { number, proposal, after, .. } = standing;
        let before: Vec<u8> =
            self.ledger.connection.query_row("SELECT before FROM versions WHERE id = ?", [number], |row| row.get(0))?;
        if self.home.soul()?.soul.text() != after {
            return Err(Error::Refused(format!(
                "SOUL.md was edited after {proposal} was adopted, and a rollback would undo that edit too; \
                 `munshi history {number} --before` prints the earlier text"
            )));
        }
        self.replace(&proposal, person, None, Some(number), &before)?;
        Ok(proposal)
    }

    /// What people decided about a proposal, oldest first. A rollback does not hide the approval before it.
    pub(crate) fn decisions(&self, stored: &StoredProposal) -> Result<Vec<Decision>, Error> {
        if stored.status == Status::Rejected {
            let (by, reason) = (stored.decided_by.clone().unwrap_or_default(), stored.reason.clone());
            return Ok(vec![Decision { status: Status::Rejected, by, at: None, reason }]);
        }
        let own = self.versions()?.into_iter().filter(|version| version.proposal == stored.proposal.id);
        let decision = |Version { rollback, by, at, reason, .. }| Decision {
            status: if rollback { Status::RolledBack } else { Status::Approved },
            by,
            at: Some(at),
            reason,
        };
        Ok(own.map(decision).collect())
    }

    /// Oldest first.
    pub(crate) fn versions(&self) -> Result<Vec<Version>, Error> {
        let mut select = self
            .ledger
            .connection
            .prepare("SELECT id, at, person, proposal, undoes, before, after, reason FROM versions ORDER BY id")?;
        let versions = select.query_map([], |row| {
            let text = |column| row.get::<_, Vec<u8>>(column).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            Ok(Version {
                number: row.get(0)?,
                at: row.get(1)?,
                by: row.get(2)?,
                proposal: row.get(3)?,
                rollback: row.get::<_, Option<i64>>(4)?.is_some(),
                undoes: row.get(4)?,
                reason: row.get(7)?,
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
        let (ledger, before) = (&self.ledger.connection, self.on_disk()?);
        let version = Version {
            number: ledger.query_row("SELECT coalesce(max(id), 0) + 1 FROM versions", [], |row| row.get(0))?,
            at: now(),
            by: person.into(),
            proposal: proposal.into(),
            rollback: undoes.is_some(),
            undoes,
            reason: reason.map(Into::into),
            before: String::from_utf8_lossy(&before).into(),
            after: String::from_utf8_lossy(text).into(),
        };
        let mut file = StagedFiles::default();
        file.write(&self.home.soul_path(), text)?;
        let store = Store::open(self.home.folder())?;
        let mut change = Change::begin(self.home, &store)?;
        store.log(version.note())?;
        change.include(|| {
            ledger.execute(
                "INSERT INTO versions (id, at, person, reason, proposal, undoes, before, after) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (version.number, &version.at, person, reason, proposal, undoes, &before, text),
            )?;
            // If the row cannot be deleted either, the next command sees from SOUL.md that nothing happened.
            file.commit().inspect_err(|_| drop(ledger.execute("DELETE FROM versions WHERE id = ?", [version.number])))
        });
        change.commit()?;
        self.settle()
    }

    /// Completes or forgets a change that was written down but not marked done.
    fn settle(&self) -> Result<(), Error> {
        if !self.ledger.connection.prepare("SELECT 1 FROM versions WHERE NOT done")?.exists([])? {
            return Ok(());
        }
        let transaction = self.ledger.connection.unchecked_transaction()?;
        transaction.execute("DELETE FROM versions WHERE NOT done AND after != ?", [self.on_disk()?])?;
        if transaction.prepare("SELECT 1 FROM versions WHERE NOT done")?.exists([])? {
            self.versions()?.last().map(|version| self.log_once(version.note())).transpose()?;
        }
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
            assert_eq!(History::open(&home).unwrap().versions().unwrap().len(), versions);
            let store = Store::open(home.folder()).unwrap();
            let found = store.verify(None).unwrap();
            assert_eq!((found.entries, found.problems), (versions, Vec::<String>::new()));
            assert_eq!(History::open(&home).unwrap().disagreements(&store).unwrap(), Vec::<String>::new());
            assert_eq!(
                ledger.connection.query_row("SELECT status FROM proposals", [], |row| row.get::<_, String>(0)).unwrap(),
                status
            );
        }
    }
}
