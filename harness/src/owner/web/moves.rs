//! Moves files in a way that can be taken back.

use std::path::{Path, PathBuf};

use crate::engine::error::Error;
use crate::engine::files::NewFolders;

/// Files that have been moved. They are moved back when this is dropped, unless `keep` was called.
#[derive(Default)]
pub(super) struct Moves {
    /// Each file's old path and its new one.
    moved: Vec<(PathBuf, PathBuf)>,
    folders: NewFolders,
}

impl Moves {
    pub(super) fn move_into(&mut self, file: PathBuf, folder: &Path) -> Result<(), Error> {
        let to = folder.join(file.file_name().unwrap_or_default());
        self.folders.create(folder).and_then(|()| std::fs::rename(&file, &to)).map_err(Error::writing(folder))?;
        self.moved.push((file, to));
        Ok(())
    }

    pub(super) fn keep(mut self) {
        self.moved.clear();
    }
}

impl Drop for Moves {
    fn drop(&mut self) {
        // The last move is undone first, since it may have taken the place of an earlier file.
        self.moved.iter().rev().for_each(|(from, to)| drop(std::fs::rename(to, from)));
    }
}
