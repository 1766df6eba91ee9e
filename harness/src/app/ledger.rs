//! The harness's own records: runs, looks at the holdout, proposals, versions of SOUL.md, digests.

use munshi_agent::internal::sqlite::Pending;
use rusqlite::Connection;

use super::home::Home;
use crate::engine::error::Error;

const FILE: &str = "harness.sqlite";
const MIGRATIONS: [&str; 4] = [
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
    // Format 2 counted looks by case, and kept no note of which holdout had judged a variant. So its gates
    // become judgments with no holdout, and `earlier` remembers which cases they might have been made on.
    "
    CREATE TABLE holdouts (id INTEGER PRIMARY KEY, hash TEXT NOT NULL UNIQUE, inputs TEXT NOT NULL);
    CREATE TABLE judgments (
        id INTEGER PRIMARY KEY, at TEXT NOT NULL, holdout INTEGER REFERENCES holdouts, record TEXT NOT NULL);
    ALTER TABLE looks ADD earlier INTEGER NOT NULL DEFAULT 0;
    UPDATE looks SET earlier = count;
    WITH gates AS (
        SELECT at, id AS turn, summary AS gate FROM runs WHERE command = 'gate' AND json_valid(summary)
        UNION ALL
        SELECT at, 1e9 + rowid, record -> 'evidence' FROM proposals WHERE json_valid(record))
    INSERT INTO judgments (at, record)
    SELECT min(at), json_object('verdict', gate ->> 'verdict', 'claim', json_object(
        'before', gate ->> '$.before.prompt_hash', 'after', gate ->> '$.after.prompt_hash',
        'digest', gate ->> '$.model.digest')) AS judged
    FROM gates
    WHERE gate ->> '$.before.prompt_hash' != gate ->> '$.after.prompt_hash'
        AND gate ->> '$.after.holdout.total' > 0 AND gate ->> 'verdict' != 'inconclusive'
    GROUP BY judged ORDER BY min(at), min(turn);
",
    "CREATE TABLE judge_checks (id INTEGER PRIMARY KEY, at TEXT NOT NULL, judge TEXT NOT NULL, record TEXT NOT NULL)",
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

pub(crate) fn damaged(error: serde_json::Error) -> Error {
    Error::Ledger(error.to_string())
}

pub(crate) fn now() -> String {
    jiff::Timestamp::now().strftime("%FT%TZ").to_string()
}

impl Ledger {
    pub(crate) fn open(home: &Home) -> Result<Self, Error> {
        let opened = munshi_agent::internal::sqlite::open(&home.state(FILE), &MIGRATIONS);
        Ok(Self { connection: opened.map_err(|error| Error::Ledger(error.to_string()))? })
    }

    /// `None` in a home that has no ledger yet, and none is made.
    pub(crate) fn existing(home: &Home) -> Result<Option<Self>, Error> {
        home.state(FILE).exists().then(|| Self::open(home)).transpose()
    }

    /// Opens it for a command that will record a result, and fails now, before the work, if it could not.
    pub(crate) fn open_to_record(home: &Home) -> Result<Self, Error> {
        let ledger = Self::open(home)?;
        Pending::begin_exclusive(&ledger.connection)?.flush()?;
        Ok(ledger)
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
}
