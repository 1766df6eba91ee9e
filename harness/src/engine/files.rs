//! Lists files, and replaces them safely.

use std::io::Write;
use std::path::{Path, PathBuf};

use munshi_agent::FileError;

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
    // Writing through a link keeps it a link.
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let write = || {
        std::fs::create_dir_all(folder)?;
        // Made as an ordinary file is, since a temporary one could be read by its owner alone.
        let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        if let Ok(existing) = std::fs::metadata(&target) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        fill(&mut file)?;
        file.as_file().sync_all()?;
        file.persist(&target).map_err(|failure| failure.error)?;
        // The new name must reach the disk too. Not every system can open a folder to ask for that.
        let _ = std::fs::File::open(folder).and_then(|folder| folder.sync_all());
        Ok(())
    };
    write().map_err(Error::writing(path))
}
