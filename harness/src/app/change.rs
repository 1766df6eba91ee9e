//! Makes one change to the owner's store and to the files or other stores that go with it, or none.
//!
//! Separate files cannot be committed in one step. So everything that can fail is done first, in a form
//! that is undone when it is dropped: locks are taken, rows are written in open transactions, and files
//! are written under temporary names. Only then is each part made permanent. The owner's store goes last,
//! because by then it is locked and flushed, and its commit has nothing left to fail on but the hardware.
//!
//! A command that also locks another store must lock that one first, so that two commands cannot wait
//! for each other.

use munshi_agent::internal::sqlite::Pending;
use munshi_agent::internal::store::{EntryKind, MUNSHI, Note, Store, StoreError};

use super::home::Home;
use crate::engine::error::Error;
use crate::engine::files::StagedFiles;

/// While this lives, whatever is written to the store is part of the change. Dropping it undoes everything.
#[must_use]
pub(crate) struct Change<'a> {
    home: &'a Home,
    store: &'a Store,
    transaction: Pending<'a>,
    parts: Vec<Box<dyn FnOnce() -> Result<(), Error> + 'a>>,
}

impl<'a> Change<'a> {
    pub(crate) fn begin(home: &'a Home, store: &'a Store) -> Result<Self, Error> {
        Ok(Self { home, store, transaction: store.begin()?, parts: Vec::new() })
    }

    /// Describes the change in the audit log, as something that Munshi did.
    pub(crate) fn log(&self, text: String) -> Result<(), Error> {
        self.store.log(Note::new(EntryKind::Computation, MUNSHI, text))?;
        Ok(())
    }

    /// Adds a part that lies outside the store. `commit` must make it permanent, or else fail and change
    /// nothing. Add first the part that is most likely to fail.
    pub(crate) fn include(&mut self, commit: impl FnOnce() -> Result<(), Error> + 'a) {
        self.parts.push(Box::new(commit));
    }

    pub(crate) fn include_files(&mut self, files: StagedFiles) {
        if !files.is_empty() {
            self.include(|| files.commit());
        }
    }

    pub(crate) fn commit(self) -> Result<(), Error> {
        let Self { home, transaction, mut parts, .. } = self;
        transaction.flush().map_err(StoreError::from)?;
        parts.push(Box::new(|| Ok(transaction.commit().map_err(StoreError::from)?)));
        for (already_made, commit) in parts.into_iter().enumerate() {
            match commit() {
                Ok(()) => home.mark_changed(),
                Err(error) if already_made == 0 => return Err(error),
                Err(error) => return Err(Error::Unfinished(format!("only part of the change was made: {error}"))),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use munshi_agent::internal::store::Search;

    use super::*;

    #[test]
    fn only_a_failure_before_any_part_is_made_counts_as_no_change() {
        for parts_made in [0, 1] {
            let folder = tempfile::tempdir().unwrap();
            let (home, store) = (Home::at(folder.path()), Store::open(folder.path()).unwrap());
            let mut change = Change::begin(&home, &store).unwrap();
            change.log("Munshi did it.".into()).unwrap();
            (0..parts_made).for_each(|_| change.include(|| Ok(())));
            change.include(|| Err(Error::Usage("no".into())));
            let error = home.qualify(change.commit().unwrap_err());
            assert_eq!(matches!(error, Error::Unfinished(_)), parts_made > 0, "{error}");
            assert!(store.entries(&Search::default()).unwrap().is_empty());
        }
    }
}
