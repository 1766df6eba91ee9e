//! The sales warehouse: raw rows in one file, and marts with no one's name in another.

mod build;
mod chats;
mod land;
mod marts;
mod reading;
mod reexport;
mod sql;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

pub use chats::Message;
pub use land::{Imported, files_in};
pub(crate) use marts::Price;
pub use marts::{Exception, KINDS, Marts, Revenue};
pub(crate) use reading::{Clues, FIELDS};
pub use reading::{Intent, Reading, goods_key};
pub use sql::Rows;

use crate::FileError;
use crate::sqlite;
use crate::store::StoreError;

const MIGRATIONS: [&str; 2] = [include_str!("sql/schema-1.sql"), include_str!("sql/schema-2.sql")];
/// The marts have no fixed tables: each build makes them anew. The number still tells a newer Munshi's apart.
const MARTS_MIGRATIONS: [&str; 1] = [""];

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Shopify,
    Gokwik,
    Nimbuspost,
    Whatsapp,
}

impl Source {
    pub const ALL: [Self; 4] = [Self::Shopify, Self::Gokwik, Self::Nimbuspost, Self::Whatsapp];

    pub fn brand(self) -> &'static str {
        ["Shopify", "GoKwik", "NimbusPost", "WhatsApp"][self as usize]
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.brand().to_lowercase())
    }
}

/// The `[sales]` settings. Each source's table goes from a field to its heading.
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

/// For changing the warehouse. [`Marts`] reads it.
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

/// `#14437`, `14437.0` and `#14437-Copy` are one order.
pub(crate) fn order_key(id: &str) -> String {
    let id: String =
        id.chars().filter(|c| !c.is_whitespace() && !matches!(c, '#' | '\'')).flat_map(char::to_lowercase).collect();
    let id = id.strip_suffix(".0").unwrap_or(&id);
    id.split("-copy").next().unwrap_or(id).into()
}
