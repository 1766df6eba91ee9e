//! The tariff tables that the owner has imported, and the search over them.

mod meaning;
mod merge;
mod search;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};

pub use meaning::Meaning;
pub(crate) use search::Query;

use crate::data::import::TariffTable;
use crate::support::file_error::FileError;
use crate::support::sqlite;

const MIGRATIONS: [&str; 1] = [include_str!("schema-1.sql")];

pub struct Tariff {
    path: PathBuf,
    connection: Mutex<Connection>,
    pub sources: Vec<Source>,
    /// The codes that a search chooses among, in order. This module calls them units: the 6-digit subheadings, and any
    /// heading that has none.
    units: Vec<String>,
}

/// A tariff with a change that is not yet permanent. Dropping it closes the connection, which undoes the change.
#[must_use]
pub struct PendingTariff(Tariff);

impl PendingTariff {
    pub fn commit(self) -> Result<Tariff, FileError> {
        self.0.read(|connection| connection.execute_batch("COMMIT"))?;
        Ok(self.0)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    pub id: i64,
    pub name: String,
    pub sha256: String,
    pub vintage: Option<String>,
    pub imported: String,
    pub is_current: bool,
    pub codes: u32,
    pub terms: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Line {
    pub code: String,
    /// The line's own text in the tariff, which may be just "Other".
    #[serde(skip)]
    pub(crate) own: String,
    /// The line's text, preceded by as much of its parents' text as it needs to make sense.
    pub text: String,
    pub retired: bool,
}

impl Tariff {
    pub fn path(home: &Path) -> PathBuf {
        home.join(".munshi/tariff.sqlite")
    }

    pub fn open(home: &Path) -> Result<Self, FileError> {
        let path = Self::path(home);
        let connection = sqlite::open(&path, &MIGRATIONS).map_err(|error| FileError::new(&path, error))?;
        Self::over(path, connection)
    }

    /// `None` until something has been imported.
    pub fn existing(home: &Path) -> Result<Option<Self>, FileError> {
        Ok(Self::path(home).exists().then(|| Self::open(home)).transpose()?.filter(|tariff| !tariff.units.is_empty()))
    }

    /// Builds a tariff in memory from one table.
    pub fn of(table: &TariffTable) -> Result<Self, FileError> {
        let path = PathBuf::from(&table.name);
        let made = Connection::open_in_memory()
            .and_then(|connection| connection.execute_batch(&MIGRATIONS.join(";")).map(|()| connection));
        let connection = made.map_err(failed(&path))?;
        Self::over(path, connection)?.import(std::slice::from_ref(table), jiff::civil::Date::ZERO)?.commit()
    }

    fn over(path: PathBuf, connection: Connection) -> Result<Self, FileError> {
        let read = || {
            let mut select = connection.prepare(
                "SELECT id, name, sha256, vintage, imported, is_current, codes, terms FROM sources ORDER BY id",
            )?;
            let sources = select.query_map([], |row| {
                let (id, name, sha256, vintage, imported, is_current, codes, terms) = row.try_into()?;
                Ok(Source { id, name, sha256, vintage, imported, is_current, codes, terms })
            })?;
            let mut select = connection.prepare("SELECT code FROM units ORDER BY id")?;
            Ok((sources.collect::<Result<_, _>>()?, select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?))
        };
        let (sources, units) = read().map_err(failed(&path))?;
        Ok(Self { path, connection: Mutex::new(connection), sources, units })
    }

    /// Imports all of `tables`, or none if one fails. For a file that was imported before, only its vintage and whether
    /// it is current are updated.
    pub fn import(self, tables: &[TariffTable], today: jiff::civil::Date) -> Result<PendingTariff, FileError> {
        self.change(|connection| {
            for table in tables {
                let TariffTable { name, sha256, vintage, is_current, lines, terms, .. } = table;
                let renew = "UPDATE sources SET vintage = coalesce(?, vintage), is_current = ? WHERE sha256 = ?";
                if connection.execute(renew, (vintage, is_current, sha256))? > 0 {
                    continue;
                }
                let values =
                    (name, sha256, vintage, today.to_string(), is_current, lines.len() as u32, terms.len() as u32);
                connection.execute("INSERT INTO sources VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values)?;
                let id = connection.last_insert_rowid();
                let mut insert = connection.prepare("INSERT INTO lines VALUES (?, ?, ?, ?)")?;
                lines
                    .iter()
                    .try_for_each(|(code, text, is_valid)| insert.execute((id, code, text, is_valid)).map(drop))?;
                let mut insert = connection.prepare("INSERT INTO terms VALUES (?, ?, ?)")?;
                terms.iter().try_for_each(|(code, term)| insert.execute((id, code, term)).map(drop))?;
            }
            Ok(())
        })
    }

    pub fn remove(self, source: i64) -> Result<PendingTariff, FileError> {
        self.change(|connection| connection.execute("DELETE FROM sources WHERE id = ?", [source]).map(drop))
    }

    fn change(self, work: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> Result<PendingTariff, FileError> {
        let connection = self.connection.into_inner().unwrap_or_else(PoisonError::into_inner);
        let change = || {
            connection.execute_batch("BEGIN IMMEDIATE")?;
            work(&connection)?;
            search::index(&connection, &merge::Merged::read(&connection)?)
        };
        change().map_err(failed(&self.path))?;
        Self::over(self.path, connection).map(PendingTariff)
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, FileError> {
        let connection: MutexGuard<Connection> = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        work(&connection).map_err(failed(&self.path))
    }

    pub fn line(&self, code: &str) -> Result<Option<Line>, FileError> {
        self.read(|connection| {
            connection.prepare_cached("SELECT * FROM entries WHERE code = ?")?.query_row([code], line).optional()
        })
    }

    /// The line with this code and all those under it, in order.
    pub fn under(&self, code: &str) -> Result<Vec<Line>, FileError> {
        self.read(|connection| {
            connection
                .prepare_cached("SELECT * FROM entries WHERE code >= ?1 AND code < ?1 || ':'")?
                .query_map([code], line)?
                .collect()
        })
    }

    /// How many codes there are, and how many of them are retired.
    pub fn counts(&self) -> Result<(u32, u32), FileError> {
        self.read(|connection| {
            connection.query_row("SELECT count(*), coalesce(sum(retired), 0) FROM entries", [], |row| row.try_into())
        })
    }
}

fn line(row: &rusqlite::Row) -> rusqlite::Result<Line> {
    let (code, own, text, retired) = row.try_into()?;
    Ok(Line { code, own, text, retired })
}

fn failed(path: &Path) -> impl Fn(rusqlite::Error) -> FileError + use<> {
    let path = path.to_owned();
    move |error| FileError::new(&path, sqlite::explained(&error))
}
