//! Runs one untrusted SQL statement. SQLite's authorizer limits what it may do.

use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use serde::Serialize;
use serde_json::Value;

use super::{Marts, SalesError};

const DEADLINE: Duration = Duration::from_secs(5);
/// SQLite has one heap limit for the whole process. If a runaway query uses it up, a write at the same time fails and
/// is rolled back.
const HEAP_BYTES: i64 = 256 << 20;
/// The deadline is checked between steps, and one step's work grows with the size of its values.
const LIMITS: [(Limit, i32); 4] = [
    (Limit::SQLITE_LIMIT_LENGTH, 20_000),
    (Limit::SQLITE_LIMIT_SQL_LENGTH, 20_000),
    (Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 200),
    (Limit::SQLITE_LIMIT_COLUMN, 100),
];
const RESULT_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, Serialize)]
pub struct Rows {
    pub sql: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
    /// True if the query had more rows than were returned.
    pub truncated: bool,
}

impl Marts {
    /// Lists each mart with its columns, for whoever writes a query. Masked columns are left out, since a query cannot
    /// use them.
    pub fn described(&self) -> Result<String, SalesError> {
        let select = "SELECT t.name || '(' || group_concat(c.name, ', ') || ')' FROM sqlite_schema t, pragma_table_info(t.name) c
            WHERE t.type = 'table' AND c.name NOT LIKE 'customer\\_%' ESCAPE '\\' AND t.name NOT IN ('freshness', 'order_identity') GROUP BY t.name";
        Ok(self
            .connection
            .prepare(select)?
            .query_map([], |row| row.get(0))?
            .collect::<Result<Vec<String>, _>>()?
            .join("\n"))
    }

    /// Runs a query. The inner error means that the query itself is at fault, and is worded for whoever wrote it.
    pub fn run_sql(mut self, sql: &str, most_rows: usize) -> Result<Result<Rows, String>, SalesError> {
        let (connection, started) = (&mut self.connection, Instant::now());
        LIMITS.into_iter().try_for_each(|(limit, most)| connection.set_limit(limit, most).map(drop))?;
        connection.pragma_update(None, "hard_heap_limit", HEAP_BYTES)?;
        // With temporary data kept in memory, a huge sort hits the heap limit and does not fill the disk.
        connection.pragma_update(None, "temp_store", "MEMORY")?;
        // Otherwise a misspelt "column" is silently a string.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        connection.progress_handler(100, Some(move || started.elapsed() > DEADLINE))?;
        connection.authorizer(Some(|asked: AuthContext| match asked.action {
            AuthAction::Read { table_name, .. } if table_name.starts_with("pragma_") => Authorization::Deny,
            AuthAction::Function { function_name: "load_extension" } => Authorization::Deny,
            AuthAction::Select | AuthAction::Recursive | AuthAction::Read { .. } | AuthAction::Function { .. } => {
                Authorization::Allow
            }
            _ => Authorization::Deny,
        }))?;
        Ok(self.rows(sql, most_rows).map_err(|error| {
            use rusqlite::ErrorCode::{AuthorizationForStatementDenied, OperationInterrupted, OutOfMemory, TooBig};
            match (error.sqlite_error_code(), error) {
                (Some(OperationInterrupted), _) => format!("it ran past the limit of {} seconds", DEADLINE.as_secs()),
                (Some(OutOfMemory | TooBig), _) => "it needs more memory than the limit allows".into(),
                (Some(AuthorizationForStatementDenied), _) | (_, rusqlite::Error::InvalidQuery) => {
                    "it is not authorized: only a SELECT over the marts may be run".into()
                }
                (_, rusqlite::Error::MultipleStatement) => "only one statement may be run".into(),
                (_, rusqlite::Error::SqlInputError { msg, .. }) => msg,
                (_, other) => other.to_string(),
            }
        }))
    }

    fn rows(&self, sql: &str, most_rows: usize) -> rusqlite::Result<Rows> {
        let mut select = self.connection.prepare(sql)?;
        if !select.readonly() || select.column_count() == 0 {
            return Err(rusqlite::Error::InvalidQuery);
        }
        let columns: Vec<String> = select.column_names().map(str::to_owned).collect();
        let (mut found, mut rows, mut bytes) = (select.query([])?, Vec::new(), 0);
        while let Some(row) = found.next()? {
            if rows.len() == most_rows || bytes > RESULT_BYTES {
                return Ok(Rows { sql: sql.into(), columns, rows, truncated: true });
            }
            let cell = |column| {
                Ok(match row.get_ref(column)? {
                    ValueRef::Null => Value::Null,
                    ValueRef::Integer(whole) => whole.into(),
                    ValueRef::Real(real) => real.into(),
                    ValueRef::Text(text) | ValueRef::Blob(text) => String::from_utf8_lossy(text).into(),
                })
            };
            let cells: Vec<Value> = (0..columns.len()).map(cell).collect::<rusqlite::Result<_>>()?;
            bytes += cells.iter().filter_map(Value::as_str).map(str::len).sum::<usize>();
            rows.push(cells);
        }
        Ok(Rows { sql: sql.into(), columns, rows, truncated: false })
    }
}
