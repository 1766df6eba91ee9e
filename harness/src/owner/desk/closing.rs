//! Takes in the files that only a close needs, and writes a locked month's report and workbook.

use std::path::{Path, PathBuf};

use munshi_agent::internal::desk::{Desk, Lock};
use munshi_agent::internal::gst::Period;
use munshi_agent::internal::import::data_files;

use crate::app::home::Home;
use crate::app::ledger::now;
use crate::engine::error::Error;
use crate::engine::files::{StagedFiles, write_atomically};
use crate::owner::pages;
use crate::report::html::document;

/// Makes a file the only one in a month's folder. The files that it replaces are moved into a folder beside it.
pub(crate) fn replace_month_file(
    home: &Home,
    (kind, month): (&str, Period),
    name: &str,
    bytes: &[u8],
    check: impl FnOnce(&Path) -> Result<(), Error>,
) -> Result<(), Error> {
    // It is read first, so that a wrong file never replaces a right one.
    let trial = tempfile::tempdir().map_err(Error::writing(&std::env::temp_dir()))?;
    write_atomically(&trial.path().join(name), bytes)?;
    let unknown = || Error::Usage(format!("{name} is not a JSON, zip, Excel or CSV file"));
    check(data_files(trial.path())?.first().ok_or_else(unknown)?).map_err(|error| match error {
        Error::Input(problems) => Error::Input(problems.iter().map(pages::by_name).collect()),
        other => other,
    })?;
    let folder = home.join(format!("{kind}/{month}"));
    let aside = folder.join(format!("replaced-{}", now().replace(':', "")));
    for old in data_files(&folder)? {
        let moved = std::fs::create_dir_all(&aside)
            .and_then(|()| std::fs::rename(&old, aside.join(old.file_name().unwrap_or_default())));
        moved.map_err(Error::writing(&aside))?;
    }
    write_atomically(&folder.join(name), bytes).map(|()| home.mark_changed())
}

/// The report as HTML, and the workbook. Both follow from the lock, so they can be made again at any time.
pub(crate) fn locked_files(desk: &Desk, lock: &Lock) -> Result<[(String, Vec<u8>); 2], Error> {
    let (month, mut workbook) = (lock.closing.month, Vec::new());
    let (record, title) = (desk.standing_of(month)?, format!("The close of {}", month.in_words()));
    let report =
        document(&title, &maud::html! { main { h1 { (title) } (pages::locked_report(lock, record.as_ref()).html()) } });
    pages::locked_workbook(&mut workbook, lock, record.as_ref()).map_err(Error::writing(Path::new("the workbook")))?;
    Ok([(format!("close-{month}.html"), report.into_string().into()), (format!("close-{month}.xlsx"), workbook)])
}

pub(crate) fn write_locked_files(home: &Home, desk: &Desk, lock: &Lock) -> Result<Vec<PathBuf>, Error> {
    let (mut files, mut paths) = (StagedFiles::default(), Vec::new());
    for (name, contents) in locked_files(desk, lock)? {
        paths.push(home.join("reports").join(&name));
        files.write(&home.join("reports").join(name), contents)?;
    }
    files.commit().map(|()| paths)
}
