//! The files that a CI job asks for.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::Args;
use quick_junit::Report;

use crate::engine::error::Error;
use crate::report::Page;

#[derive(Args)]
pub(crate) struct CiArgs {
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write a Markdown summary, for a pull request
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

const TITLE: &str = "Munshi: ";
const OPENING_BYTES: u64 = 1 << 20;
/// GitHub refuses a comment of over 65,536 characters, and a step's summary of over 1 MiB.
const SUMMARY_BYTES: usize = 60_000;

/// Tells from a file's opening whether Munshi wrote it.
type IsOurs = fn(&str) -> bool;

impl CiArgs {
    /// Empties what an earlier run wrote, so that one that stops early leaves nothing green behind.
    /// Any other file is refused before it can be lost, there or where `baseline` is to go.
    pub(crate) fn clear(&self, baseline: Option<&Path>) -> Result<(), Error> {
        let outputs: [(Option<&Path>, IsOurs); 3] = [
            (self.junit.as_deref(), |text| text.starts_with("<?xml") && text.contains(r#"<testsuites name="munshi""#)),
            (self.summary.as_deref(), |text| text.starts_with(&format!("## {TITLE}"))),
            // Not parsed, since one that a merge has broken is mended by writing it again. PowerShell's `>` writes UTF-16.
            (baseline, |text| text.replace('\0', "").contains(r#""case_hash""#)),
        ];
        let mut seen = Vec::new();
        for (path, is_ours) in outputs {
            let Some(path) = path.filter(|path| path.is_file() || !path.exists()) else { continue };
            let whole = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(Error::writing(path))?;
            let problem = if seen.contains(&whole) {
                Some("is named for two outputs")
            } else if path.exists() && !may_replace(path, is_ours)? {
                Some("holds something else")
            } else {
                None
            };
            if let Some(problem) = problem {
                return Err(Error::Usage(format!("{} {problem}; name another file", path.display())));
            }
            seen.push(whole);
        }
        self.empty()
    }

    /// Writes both files, or leaves both empty.
    pub(crate) fn write(&self, junit: impl FnOnce() -> Report, headline: &str, page: &Page) -> Result<(), Error> {
        let write = || {
            if let Some(path) = &self.junit {
                let xml = junit().to_string().map_err(|error| Error::writing(path)(std::io::Error::other(error)))?;
                write_in_place(path, &xml)?;
            }
            let Some(path) = &self.summary else { return Ok(()) };
            let mut summary = Page::default();
            summary.heading(format!("{TITLE}{headline}")).append(page.clone());
            write_in_place(path, &summary.markdown_within(SUMMARY_BYTES))
        };
        write().inspect_err(|_| self.take_back())
    }

    /// Empties the files again when the command fails after writing them, so that they report no result that was
    /// not kept. That failure is the one to report, so a second one here is ignored.
    pub(crate) fn take_back(&self) {
        let _ = self.empty();
    }

    fn empty(&self) -> Result<(), Error> {
        let mut written = self.junit.iter().chain(&self.summary).filter(|path| path.is_file());
        written.try_for_each(|path| write_in_place(path, ""))
    }
}

/// Whether a file is empty, or Munshi wrote it.
fn may_replace(path: &Path, is_ours: IsOurs) -> Result<bool, Error> {
    let mut opening = Vec::new();
    File::open(path)
        .and_then(|file| file.take(OPENING_BYTES).read_to_end(&mut opening))
        .map_err(Error::writing(path))?;
    Ok(opening.is_empty() || is_ours(&String::from_utf8_lossy(&opening)))
}

/// Not atomically, since a CI system may hand over a pipe or a mounted file.
fn write_in_place(path: &Path, text: &str) -> Result<(), Error> {
    let folder = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(folder).and_then(|()| std::fs::write(path, text)).map_err(Error::writing(path))
}
