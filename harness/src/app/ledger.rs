//! The harness's own records: runs, looks at the holdout, proposals, versions of SOUL.md, digests.

use rusqlite::Connection;

use super::home::Home;
use crate::engine::case::{Case, Split};
use crate::engine::error::Error;

const MIGRATIONS: [&str; 2] = [
    "
    CREATE TABLE runs (id INTEGER PRIMARY KEY, at TEXT NOT NULL, command TEXT NOT NULL, summary TEXT NOT NULL);
    CREATE TABLE looks (case_hash TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE proposals (
        id TEXT PRIMARY KEY, at TEXT NOT NULL, record TEXT NOT NULL,
        status TEXT NOT NULL DEFAULT 'pending', decided_by TEXT, reason TEXT);
    CREATE TABLE versions (
        id INTEGER PRIMARY KEY, at TEXT NOT NULL, person TEXT NOT NULL, reason TEXT,
        proposal TEXT NOT NULL REFERENCES proposals, undoes INTEGER REFERENCES versions,
        before BLOB NOT NULL, after BLOB NOT NULL, done INTEGER NOT NULL DEFAULT 0);
",
    "
    CREATE TABLE digests (
        tag TEXT NOT NULL, digest TEXT NOT NULL, at TEXT NOT NULL, passed INTEGER NOT NULL DEFAULT 0,
        UNIQUE (tag, digest));
",
];

pub(crate) struct Ledger {
    pub(crate) connection: Connection,
}

/// A command that left a report.
pub(crate) struct Recorded {
    pub(crate) number: i64,
    pub(crate) at: String,
    pub(crate) command: String,
    pub(crate) summary: serde_json::Value,
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Ledger(munshi_agent::internal::sqlite::explained(&error))
    }
}

pub(crate) fn now() -> String {
    jiff::Timestamp::now().strftime("%FT%TZ").to_string()
}

impl Ledger {
    pub(crate) fn open(home: &Home) -> Result<Self, Error> {
        let opened = munshi_agent::internal::sqlite::open(&home.state("harness.sqlite"), &MIGRATIONS);
        Ok(Self { connection: opened.map_err(|error| Error::Ledger(error.to_string()))? })
    }

    /// Returns the run's number.
    pub(crate) fn record_run(&self, command: &str, summary: &str) -> Result<i64, Error> {
        self.connection
            .execute("INSERT INTO runs (at, command, summary) VALUES (?, ?, ?)", (now(), command, summary))?;
        Ok(self.connection.last_insert_rowid())
    }

    /// Newest first.
    pub(crate) fn runs(&self) -> Result<Vec<Recorded>, Error> {
        let mut select = self.connection.prepare("SELECT id, at, command, summary FROM runs ORDER BY id DESC")?;
        let runs = select.query_map([], |row| {
            let (number, at, command, summary): (_, _, _, String) = row.try_into()?;
            Ok(Recorded { number, at, command, summary: serde_json::from_str(&summary).unwrap_or_default() })
        })?;
        Ok(runs.collect::<Result<_, _>>()?)
    }

    /// Counts a look at the holdout cases among `cases`, and returns how many their median one
    /// has now had. Counting by case means that adding one case does not make a worn set new.
    pub(crate) fn count_look(&self, cases: &[Case]) -> Result<Option<u32>, Error> {
        let transaction = self.connection.unchecked_transaction()?;
        let mut counts = Vec::new();
        for case in cases.iter().filter(|case| case.split == Split::Holdout) {
            let mut bump = transaction.prepare_cached(
                "INSERT INTO looks VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count",
            )?;
            counts.push(bump.query_row([case.hash()], |row| row.get::<_, u32>(0))?);
        }
        transaction.commit()?;
        counts.sort_unstable();
        Ok(counts.get(counts.len() / 2).copied())
    }
}
