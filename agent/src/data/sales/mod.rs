//! The sales warehouse. One SQLite file holds the raw rows. Another holds the marts, which are tables built from those
//! rows with nobody's name in them.

mod build;
mod chats;
mod land;
mod marts;
mod output_tax;
mod reexport;
mod sql;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use rusqlite::Connection;
use serde::Deserialize;

pub use chats::Message;
pub use land::{Imported, files_in};
pub(crate) use marts::Price;
pub use marts::{Exception, KINDS, Marts, Revenue};
pub use sql::Rows;

use crate::data::store::StoreError;
use crate::llm::failure::Failure;
use crate::support::file_error::FileError;
use crate::support::sqlite;

const MIGRATIONS: [&str; 2] = [include_str!("sql/schema-1.sql"), include_str!("sql/schema-2.sql")];
/// The marts have no fixed schema, since each build recreates them. The format number is still kept, so that a file
/// from a newer Munshi is recognised.
const MARTS_MIGRATIONS: [&str; 1] = [""];

/// The `[sales]` settings. Each source has a table that maps a field to its column heading.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    remit_days: u16,
    own_names: Vec<String>,
    shopify: BTreeMap<String, String>,
    gokwik: BTreeMap<String, String>,
    nimbuspost: BTreeMap<String, String>,
    statuses: BTreeMap<String, String>,
}

impl Default for Settings {
    fn default() -> Self {
        let (own_names, [shopify, gokwik, nimbuspost, statuses]) = Default::default();
        Self { remit_days: 10, own_names, shopify, gokwik, nimbuspost, statuses }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SalesError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the sales warehouse failed: {}", sqlite::explained(.0))]
    Sqlite(#[from] rusqlite::Error),
    #[error("the data failed its tests, so nothing was changed and the last good figures stand:\n{}", .0.join("\n"))]
    Tests(Vec<String>),
}

/// The warehouse, opened for writing. Use [`Marts`] to read it.
pub struct Warehouse {
    connection: Connection,
    home: PathBuf,
    settings: Settings,
    today: Date,
}

pub(crate) fn paths(home: &Path) -> [PathBuf; 2] {
    ["sales", "marts"].map(|name| home.join(format!(".munshi/{name}.sqlite")))
}

impl Warehouse {
    pub fn open(home: &Path, settings: Settings, today: Date) -> Result<Self, SalesError> {
        let [raw, marts] = paths(home);
        let connection = sqlite::open(&raw, &MIGRATIONS).map_err(StoreError::from)?;
        sqlite::open(&marts, &MARTS_MIGRATIONS).map_err(StoreError::from)?;
        // Attached, so that one transaction covers both files.
        connection.execute("ATTACH ? AS marts", [marts.to_string_lossy()])?;
        connection.pragma_update(None, "cache_size", -32_000)?;
        build::add_functions(&connection)?;
        Ok(Self { connection, home: home.into(), settings, today })
    }
}

impl From<SalesError> for Failure {
    fn from(error: SalesError) -> Self {
        if let SalesError::File(error) = error { error.into() } else { Self::Store(error.to_string()) }
    }
}
