//! Stores exports as raw rows in the warehouse, merging exports that overlap.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use rusqlite::OptionalExtension;
use serde::Serialize;

use super::{SalesError, Warehouse};
use crate::data::import::{Export, RawRow, data_files};
use crate::domain::sales::Source;
use crate::support::file_error::FileError;

#[derive(Debug, Serialize)]
pub struct Imported {
    pub source: Source,
    pub file: PathBuf,
    /// Rows or messages that were taken in.
    pub rows: usize,
    pub notes: Vec<String>,
}

/// The exports under `home/data/sales`.
pub fn files_in(home: &Path) -> Result<Vec<(Source, PathBuf)>, FileError> {
    let mut files = Vec::new();
    for source in Source::ALL {
        files.extend(data_files(&home.join(format!("data/sales/{source}")))?.into_iter().map(|path| (source, path)));
    }
    Ok(files)
}

impl Warehouse {
    /// Imports every file and rebuilds the marts. If anything fails, nothing is changed.
    pub fn import(&self, files: &[(Source, PathBuf)]) -> Result<Vec<Imported>, SalesError> {
        self.rebuilding(|| {
            let land = |(source, path): &(Source, PathBuf)| match source {
                Source::Shopify => self.land(*source, path, Export::open(path, *source, &self.settings.shopify)?),
                Source::Gokwik => self.land(*source, path, Export::open(path, *source, &self.settings.gokwik)?),
                Source::Nimbuspost => self.land(*source, path, Export::open(path, *source, &self.settings.nimbuspost)?),
                Source::Whatsapp => self.land_chat(path),
            };
            files.iter().map(land).collect()
        })
    }

    /// Records a new import and returns its id. Returns `None` if this file was already imported and interpreted in the
    /// same way.
    pub(super) fn begin_import(
        &self,
        source: Source,
        path: &Path,
        sha256: &str,
        latest: Option<Date>,
        is_month_first: bool,
    ) -> Result<Option<i64>, SalesError> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if self
            .connection
            .prepare("SELECT 1 FROM imports WHERE source = ? AND sha256 = ?")?
            .exists((source.to_string(), sha256))?
        {
            return Ok(None);
        }
        let values = (
            source.to_string(),
            name,
            sha256,
            self.today.to_string(),
            latest.map(|day| day.to_string()),
            is_month_first,
        );
        self.connection.execute("INSERT INTO imports VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)?;
        Ok(Some(self.connection.last_insert_rowid()))
    }

    fn land(&self, source: Source, path: &Path, export: Export) -> Result<Imported, SalesError> {
        let mut imported = Imported { source, file: path.into(), rows: 0, notes: export.notes.clone() };
        // Importing the same file under different settings interprets it differently, and that replaces the first
        // import.
        let (content, latest) = (&export.sha256, export.latest.map(|day| day.to_string()));
        let reading = format!("{content} {}", export.reading());
        self.connection.execute(
            "UPDATE imports SET latest = NULL WHERE source = ? AND sha256 LIKE ? || '%' AND sha256 != ?",
            (source.to_string(), content, &reading),
        )?;
        let Some(import) = self.begin_import(source, path, &reading, export.latest, export.is_month_first)? else {
            imported.notes.push("It was imported before.".into());
            return Ok(imported);
        };
        let mut is_newer = self.connection.prepare(
            "SELECT latest IS NOT NULL AND (progress, latest) > (?, ?) FROM raw_rows r JOIN imports i ON i.id = import
            WHERE r.source = ? AND key = ? ORDER BY r.id LIMIT 1",
        )?;
        let mut total =
            self.connection.prepare("SELECT sum(paise) FROM raw_rows WHERE source = 'shopify' AND key = ?")?;
        let mut changed = Vec::new();
        let mut delete = self.connection.prepare("DELETE FROM raw_rows WHERE source = ? AND key = ?")?;
        let mut insert = self.connection.prepare("INSERT INTO raw_rows VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?;
        // `met` records, for each key seen so far, whether one of its rows had the amount. It holds `None` if the
        // stored rows for that key are newer than this export.
        let (mut met, mut previous, mut outdated, name) =
            (HashMap::<String, Option<bool>>::new(), String::new(), 0, source.to_string());
        export.walk(|RawRow { line, key, mut paise, progress, json }| {
            let state = met.get(&key).copied();
            let stored = state
                .is_none()
                .then(|| {
                    is_newer.query_row((progress, &latest, &name, &key), |row| row.get::<_, Option<bool>>(0)).optional()
                })
                .transpose()?
                .flatten();
            if state == Some(None) || stored == Some(Some(true)) {
                outdated += usize::from(met.insert(key, None).is_none());
                return Ok(());
            }
            // When two exports are pasted into one file an order appears twice, and the later one wins.
            let had_amount = state == Some(Some(true));
            let is_restated = had_amount
                && (source == Source::Nimbuspost || source == Source::Shopify && paise.is_some() && key != previous);
            if stored.is_some() || is_restated {
                if let (Source::Shopify, Some(now)) = (source, paise)
                    && let Some(earlier) = total.query_row([&key], |row| row.get::<_, Option<i64>>(0))?
                    && earlier != now
                {
                    changed.push(key.clone());
                }
                delete.execute((&name, &key))?;
            } else if had_amount && source == Source::Shopify {
                paise = None;
            }
            insert.execute((&name, &key, import, line as i64, paise, progress, json))?;
            met.insert(key.clone(), Some(had_amount || paise.is_some()));
            (previous, imported.rows) = (key, imported.rows + 1);
            Ok::<_, SalesError>(())
        })?;
        imported.notes.extend(
            (outdated > 0)
                .then(|| format!("An earlier import has later news of {outdated} of its orders, which stands.")),
        );
        imported.notes.extend(changed.first().map(|first| {
            let advice = "If it is the older export, export those orders again";
            format!("It changes the total of {} of the orders, the first being {first}. {advice}.", changed.len())
        }));
        Ok(imported)
    }
}
