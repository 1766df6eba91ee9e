//! The home folder: where each thing lives, and whether this command has changed any of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::engine::error::Error;
use crate::engine::variant::Variant;

#[derive(Clone, Debug)]
pub(crate) struct Home {
    folder: PathBuf,
    is_changed: Arc<AtomicBool>,
}

impl Home {
    pub(crate) fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), is_changed: Arc::default() }
    }

    /// Records that this command has made a lasting change.
    pub(crate) fn mark_changed(&self) {
        self.is_changed.store(true, Ordering::Relaxed);
    }

    /// Most errors tell the user that nothing was changed. Once something has been, this turns such an
    /// error into one that says so, since trying again might make the change twice.
    pub(crate) fn qualify(&self, error: Error) -> Error {
        if self.is_changed.load(Ordering::Relaxed) && !matches!(error, Error::Inconclusive(_) | Error::Unfinished(_)) {
            Error::Unfinished(format!("the change was made, but what follows it failed: {error}"))
        } else {
            error
        }
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn join(&self, relative: impl AsRef<Path>) -> PathBuf {
        if self.folder == Path::new(".") { relative.as_ref().into() } else { self.folder.join(relative) }
    }

    pub(crate) fn soul_path(&self) -> PathBuf {
        self.join("SOUL.md")
    }

    pub(crate) fn state(&self, file: &str) -> PathBuf {
        self.join(".munshi").join(file)
    }

    /// Waits until no other command holds the lock of this name, and holds it while the file lives.
    pub(crate) fn lock(&self, name: &str) -> Result<std::fs::File, Error> {
        let path = self.state(&format!("{name}.lock"));
        // Opened for reading where it can be, so that a backup on a read-only disk can be checked.
        let made = |_| std::fs::create_dir_all(self.state("")).and_then(|()| std::fs::File::create(&path));
        let locked = std::fs::File::open(&path).or_else(made);
        locked.and_then(|file| file.lock().map(|()| file)).map_err(Error::writing(&path))
    }

    pub(crate) fn next_backup(&self) -> PathBuf {
        self.join(format!("backups/{}", jiff::ZonedDateTime::now().strftime("%F-%H%M%S%.3f")))
    }

    /// Files that will not be read, with the names that they were meant to have. Windows hides the
    /// ending that Notepad or Excel adds.
    pub(crate) fn misnamed(&self) -> impl Iterator<Item = (PathBuf, PathBuf)> {
        let names = ["SOUL.md", "munshi.toml", "data/rates.csv", "data/duties.csv", "data/gst-rates.csv"];
        names.map(|name| self.join(name)).into_iter().filter(|meant| !meant.exists()).filter_map(|meant| {
            let saved = ["txt", "csv", "xlsx"].map(|ending| PathBuf::from(format!("{}.{ending}", meant.display())));
            Some((saved.into_iter().find(|path| path.exists())?, meant))
        })
    }

    /// The prompt in force.
    pub(crate) fn soul(&self) -> Result<Variant, Error> {
        let path = self.soul_path();
        if path.exists() {
            Ok(Variant { name: "SOUL.md".into(), ..Variant::read(&path)? })
        } else {
            Ok(Variant::built_in())
        }
    }
}
