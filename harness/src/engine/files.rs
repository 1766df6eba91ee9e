//! Lists files, and replaces them safely.

use std::io::Write;
use std::path::{Path, PathBuf};

use munshi_agent::FileError;
use tempfile::TempPath;

use super::error::Error;

/// The files under `folder` with one of `extensions`, in a stable order. Hidden files and the
/// lock files of office programs are left out.
pub(crate) fn files_under(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, FileError> {
    let unreadable = |error: std::io::Error| FileError::new(folder, format!("cannot be read: {error}"));
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let path = entry.path();
        if entry.file_name().to_string_lossy().starts_with(['.', '~']) {
            continue;
        }
        if entry.file_type().map_err(unreadable)?.is_dir() {
            found.extend(files_under(&path, extensions)?);
        } else if path
            .extension()
            .is_some_and(|extension| extensions.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted)))
        {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

pub(crate) fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    fill_atomically(path, |file| file.write_all(contents.as_ref()))
}

/// Replaces a file so that a crash leaves the old contents or the new, never a part.
pub(crate) fn fill_atomically(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> Result<(), Error> {
    let mut staged = StagedFiles::default();
    staged.fill(path, fill)?;
    staged.commit()
}

/// Files that are written in full beside their destinations, and take their names only on `commit`.
/// Dropping this leaves the disk as it was.
#[derive(Default)]
pub(crate) struct StagedFiles {
    // The files are declared first so that they are dropped first, which empties the folders.
    files: Vec<StagedFile>,
    folders: NewFolders,
}

struct StagedFile {
    temporary: TempPath,
    /// Where it goes, with any link followed.
    target: PathBuf,
    /// Where it goes as the user named it, for messages.
    path: PathBuf,
}

impl StagedFiles {
    pub(crate) fn write(&mut self, path: &Path, contents: impl AsRef<[u8]>) -> Result<&Path, Error> {
        self.fill(path, |file| file.write_all(contents.as_ref()))
    }

    /// Returns the temporary file, whose permissions the finished one will have.
    pub(crate) fn fill(
        &mut self,
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
    ) -> Result<&Path, Error> {
        // Writing through a link keeps it a link.
        let target = path.canonicalize().unwrap_or_else(|_| path.into());
        let write = || {
            if target.is_dir() {
                return Err(std::io::ErrorKind::IsADirectory.into());
            }
            let folder = folder_of(&target);
            self.folders.create(folder)?;
            // It is made as an ordinary file is, since a temporary one could be read by its owner alone.
            let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
            if let Ok(existing) = std::fs::metadata(&target) {
                file.as_file().set_permissions(existing.permissions())?;
            }
            fill(file.as_file_mut())?;
            file.as_file().sync_all()?;
            Ok(file.into_temp_path())
        };
        let temporary = write().map_err(Error::writing(path))?;
        let position = self.files.len();
        self.files.push(StagedFile { temporary, target, path: path.into() });
        Ok(&self.files[position].temporary)
    }

    pub(crate) fn append(&mut self, mut other: Self) {
        self.files.append(&mut other.files);
        // Folders are removed last to first, and those that `other` made are the older.
        other.folders.0.append(&mut self.folders.0);
        self.folders = other.folders;
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Renames the files in order. If one fails, the new files before it are removed again. A file that
    /// was replaced cannot be brought back, so one that replaces another should be staged last.
    pub(crate) fn commit(mut self) -> Result<(), Error> {
        let mut created = Vec::new();
        for StagedFile { temporary, target, path } in std::mem::take(&mut self.files) {
            let is_new = !target.exists();
            if let Err(failure) = temporary.persist(&target) {
                created.iter().for_each(|file| drop(std::fs::remove_file(file)));
                return Err(Error::writing(&path)(failure.error));
            }
            // The new name must reach the disk too. Not every system can open a folder to ask for that.
            let _ = std::fs::File::open(folder_of(&target)).and_then(|folder| folder.sync_all());
            created.extend(is_new.then_some(target));
        }
        Ok(())
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Folders that were made for a change. Those that are still empty when this is dropped are removed.
#[derive(Default)]
pub(crate) struct NewFolders(Vec<PathBuf>);

impl NewFolders {
    pub(crate) fn create(&mut self, folder: &Path) -> std::io::Result<()> {
        let missing: Vec<&Path> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
        self.0.extend(missing.into_iter().rev().map(PathBuf::from));
        std::fs::create_dir_all(folder)
    }
}

impl Drop for NewFolders {
    fn drop(&mut self) {
        self.0.iter().rev().for_each(|folder| drop(std::fs::remove_dir(folder)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_in(folder: &Path) -> Vec<std::ffi::OsString> {
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect()
    }

    #[test]
    fn files_that_are_not_committed_leave_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        let mut staged = StagedFiles::default();
        staged.write(&folder.path().join("a/b/one"), "1").unwrap();
        staged.write(&folder.path().join("a/c/two"), "2").unwrap();
        assert!(staged.write(&folder.path().join("a/b"), "a folder is in the way").is_err());
        drop(staged);
        assert!(names_in(folder.path()).is_empty());
    }

    #[test]
    fn a_commit_that_fails_takes_back_the_files_that_it_had_made() {
        let folder = tempfile::tempdir().unwrap();
        let mut staged = StagedFiles::default();
        staged.write(&folder.path().join("a/one"), "1").unwrap();
        staged.write(&folder.path().join("two"), "2").unwrap();
        std::fs::create_dir(folder.path().join("two")).unwrap();
        assert!(staged.commit().is_err());
        assert_eq!(names_in(folder.path()), ["two"]);
    }
}
