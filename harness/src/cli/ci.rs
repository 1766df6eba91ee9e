//! The files that a CI job asks for.

use std::path::{Path, PathBuf};

use clap::Args;
use quick_junit::Report;

use crate::Error;
use crate::report::Page;

#[derive(Args)]
pub(super) struct CiArgs {
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write a Markdown summary, for a pull request
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

const TITLE: &str = "Munshi: ";

impl CiArgs {
    /// Empties what an earlier run wrote, so that one that stops early leaves nothing green behind.
    /// Any other file is refused, before it can be lost.
    pub(super) fn clear(&self) -> Result<(), Error> {
        for (path, opening) in [(&self.junit, "<?xml".to_owned()), (&self.summary, format!("## {TITLE}"))] {
            let Some(path) = path.as_ref().filter(|path| path.is_file()) else { continue };
            let held = std::fs::read(path).map_err(Error::writing(path))?;
            if !held.is_empty() && !held.starts_with(opening.as_bytes()) {
                return Err(Error::Usage(format!("{} holds something else; name another file", path.display())));
            }
            write_in_place(path, "")?;
        }
        Ok(())
    }

    pub(super) fn write(&self, junit: impl FnOnce() -> Report, headline: &str, page: &Page) -> Result<(), Error> {
        if let Some(path) = &self.junit {
            let xml = junit().to_string().map_err(|error| Error::writing(path)(std::io::Error::other(error)))?;
            write_in_place(path, &xml)?;
        }
        let summary = || Page::default().heading(format!("{TITLE}{headline}")).append(page.clone()).markdown();
        self.summary.iter().try_for_each(|path| write_in_place(path, &summary()))
    }
}

/// Not atomically, since a CI system may hand over a pipe or a mounted file.
fn write_in_place(path: &Path, text: &str) -> Result<(), Error> {
    let folder = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder).and_then(|()| std::fs::write(path, text)).map_err(Error::writing(path))
}
