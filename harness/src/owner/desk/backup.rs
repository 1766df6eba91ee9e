//! A consistent copy of the home, which is itself a home.

use std::path::Path;

use crate::app::home::Home;
use crate::app::proposals::History;
use crate::engine::error::Error;
use crate::engine::files::NewFolders;

const FILES: [&str; 6] = ["SOUL.md", "munshi.toml", "cases", "variants", "data", "reports/baseline.json"];
/// The caches are left out, as they can be made again.
const STORES: [&str; 6] =
    ["munshi.sqlite", "bills.sqlite", "harness.sqlite", "tariff.sqlite", "sales.sqlite", "marts.sqlite"];

/// Copies the home to a temporary folder and then renames it, so that a failure leaves no partial backup.
pub(crate) fn back_up(home: &Home, to: &Path) -> Result<(), Error> {
    let whole = |path: &Path| std::path::absolute(path).map_err(Error::writing(path));
    let to = whole(to)?;
    if to.exists() && std::fs::read_dir(&to).map_or(true, |mut entries| entries.next().is_some()) {
        return Err(Error::Usage(format!("{} already exists; name a new or empty folder", to.display())));
    }
    let parent = to.parent().unwrap_or(&to);
    let mut folders = NewFolders::default();
    folders.create(parent).map_err(Error::writing(parent))?;
    let real = parent.canonicalize().map_err(Error::writing(parent))?.join(to.file_name().unwrap_or_default());
    if let Some(inside) = FILES.iter().find(|name| home.join(name).canonicalize().is_ok_and(|it| real.starts_with(it)))
    {
        return Err(Error::Usage(format!("{inside}/ is among what is copied, so the backup cannot go inside it")));
    }
    let draft = tempfile::Builder::new().prefix(".backup-").tempdir_in(parent).map_err(Error::writing(&to))?;
    let copy = Home::at(draft.path());
    std::fs::create_dir(copy.state("")).map_err(Error::writing(&to))?;

    // This lock stops an approval or a rollback from changing SOUL.md between the copying of one store and the next.
    let _history = History::open(home)?;
    for store in STORES.iter().filter(|store| home.state(store).exists()) {
        munshi_agent::internal::sqlite::copy(&home.state(store), &copy.state(store))
            .map_err(|error| Error::Store(error.to_string()))?;
        std::fs::File::open(copy.state(store)).and_then(|file| file.sync_all()).map_err(Error::writing(&to))?;
    }
    for name in FILES.iter().filter(|name| home.join(name).exists()) {
        copy_all(&home.join(name), &copy.join(name)).map_err(Error::writing(&to.join(name)))?;
    }
    std::fs::rename(draft.path(), &to).map_err(Error::writing(&to))?;
    home.mark_changed();
    Ok(())
}

fn copy_all(from: &Path, to: &Path) -> std::io::Result<()> {
    if from.is_dir() {
        return std::fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            copy_all(&from.join(&name), &to.join(&name))
        });
    }
    std::fs::create_dir_all(to.parent().unwrap_or(to))?;
    let mut copy = std::fs::File::create(to)?;
    std::io::copy(&mut std::fs::File::open(from)?, &mut copy)?;
    copy.sync_all()
}
