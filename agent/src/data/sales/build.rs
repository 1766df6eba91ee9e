//! Rebuilds the marts from the `.sql` files, and keeps them only if they pass their tests.

use rusqlite::Connection;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::ToSql;

use super::{SalesError, Warehouse};
use crate::data::import::{day_of, paise_of};
use crate::domain::memory::Memory;
use crate::domain::sales::{goods_key, order_key};
use crate::support::sqlite::Pending;
use crate::support::words::{Words, heading_key};

/// In the order in which they depend on one another.
const STEPS: [&str; 5] = [
    include_str!("sql/staging.sql"),
    include_str!("sql/orders.sql"),
    include_str!("sql/exceptions.sql"),
    include_str!("sql/wholesale.sql"),
    include_str!("sql/totals.sql"),
];
const TESTS: &str = include_str!("sql/tests.sql");
const INPUTS: &str = "CREATE TEMP TABLE settings (remit_days);
    CREATE TEMP TABLE own_statuses (word PRIMARY KEY, meaning);
    CREATE TEMP TABLE rulings (id PRIMARY KEY, reading)";

fn add<T: ToSql + 'static>(
    connection: &Connection,
    name: &str,
    function: fn(&str, &Context) -> T,
) -> rusqlite::Result<()> {
    connection.create_scalar_function(
        name,
        -1,
        FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC,
        move |call| Ok(function(call.get_raw(0).as_str().unwrap_or(""), call)),
    )
}

/// Registers the parsers that checked each row on import as SQL functions, so that SQL reads the row in the same way.
/// They treat NULL as blank.
pub(super) fn add_functions(connection: &Connection) -> rusqlite::Result<()> {
    add(connection, "order_key", |id, _| order_key(id))?;
    add(connection, "day", |text, call| day_of(text, call.get(1).unwrap_or(false)).map(|day| day.to_string()))?;
    add(connection, "paise", |text, _| paise_of(text))?;
    add(connection, "phone", |text, _| phone(text))?;
    add(connection, "goods_key", |text, _| goods_key(text))?;
    add(connection, "channel", |method, _| channel(method))?;
    add(connection, "title", |text, _| {
        let word = |word: &str| {
            word.chars()
                .take(1)
                .flat_map(char::to_uppercase)
                .chain(word.chars().skip(1).flat_map(char::to_lowercase))
                .collect::<String>()
        };
        Some(text.split_whitespace().map(word).collect::<Vec<_>>().join(" ")).filter(|title| !title.is_empty())
    })
}

/// Whether a payment method is `cod` or `prepaid`. Shopify joins an order's methods with `+`, and each is matched whole,
/// with or without GoKwik's name before it. Returns `None` for any other that mentions cash on delivery, since "Partial COD"
/// may be that and "COD to prepaid" is not.
fn channel(methods: &str) -> Option<&'static str> {
    const ON_DELIVERY: [&str; 6] =
        ["cod", "cash", "cashondelivery", "cashondeliverycod", "codcashondelivery", "payondelivery"];
    if methods.split('+').any(|method| ON_DELIVERY.contains(&heading_key(method).trim_start_matches("gokwik"))) {
        Some("cod")
    } else {
        (!Words::of(methods).has("cod|on delivery")).then_some("prepaid")
    }
}

/// Returns the last ten digits of a phone number. A number that a spreadsheet has shortened to `9.19E+11` gives `None`.
pub(super) fn phone(text: &str) -> Option<String> {
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    (digits.len() >= 7 && !text.contains('E')).then(|| digits[digits.len().saturating_sub(10)..].into())
}

impl Warehouse {
    /// Locks the warehouse against other writers. An import or a rebuild then lasts only if the returned transaction is
    /// committed.
    pub fn begin(&self) -> Result<Pending<'_>, SalesError> {
        Ok(Pending::begin(&self.connection)?)
    }

    pub fn rebuild(&self) -> Result<(), SalesError> {
        self.rebuilding(|| Ok(()))
    }

    /// Rebuilds the marts with the owner's readings as `memory` has them, which may not be committed yet.
    pub fn rebuild_from(&self, memory: &Memory) -> Result<(), SalesError> {
        self.atomically(|| self.build(&STEPS, memory))
    }

    /// Runs `work` and then rebuilds the marts, all in one transaction.
    pub(super) fn rebuilding<T>(&self, work: impl FnOnce() -> Result<T, SalesError>) -> Result<T, SalesError> {
        self.atomically(|| {
            let done = work()?;
            self.build(&STEPS, &self.memory()?)?;
            Ok(done)
        })
    }

    /// Joins the transaction that is open, or else runs `work` in one of its own.
    fn atomically<T>(&self, work: impl FnOnce() -> Result<T, SalesError>) -> Result<T, SalesError> {
        let own = self.connection.is_autocommit().then(|| self.begin()).transpose()?;
        let done = work()?;
        own.map(Pending::commit).transpose()?;
        Ok(done)
    }

    fn build(&self, steps: &[&str], memory: &Memory) -> Result<(), SalesError> {
        let connection = &self.connection;
        for schema in ["temp", "marts"] {
            let mut select = connection
                .prepare(&format!("SELECT type, name FROM {schema}.sqlite_schema WHERE type IN ('table', 'view')"))?;
            let old: Vec<(String, String)> = select.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
            old.iter().try_for_each(|(kind, name)| {
                connection.execute_batch(&format!("DROP {kind} {schema}.\"{}\"", name.replace('"', "\"\"")))
            })?;
        }
        connection.execute_batch(INPUTS)?;
        connection.execute("INSERT INTO settings VALUES (?)", [self.settings.remit_days])?;
        for (word, meaning) in &self.settings.statuses {
            connection.execute(
                "REPLACE INTO own_statuses VALUES (?, ?)",
                (word.to_lowercase().replace(['_', '-'], " "), meaning),
            )?;
        }
        for message in self.messages_given(memory)?.into_iter().filter(|message| message.is_hers) {
            let reading = serde_json::json!(message.reading).to_string();
            connection.execute("INSERT INTO rulings VALUES (?, ?)", (message.id, reading))?;
        }
        steps.iter().try_for_each(|step| connection.execute_batch(step))?;
        let mut tests = connection.prepare(TESTS)?;
        let failures =
            tests.query_map([], |row| Ok(format!("{}: {}", row.get::<_, String>(0)?, row.get::<_, String>(1)?)))?;
        Some(failures.collect::<Result<Vec<_>, _>>()?)
            .filter(|failures| !failures.is_empty())
            .map_or(Ok(()), |failures| Err(SalesError::Tests(failures)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::sales::Source;

    #[test]
    fn a_mart_that_does_not_tie_to_its_source_fails_its_test() {
        let home = tempfile::tempdir().unwrap();
        let export = home.path().join("orders.csv");
        std::fs::write(
            &export,
            "Name,Created at,Total,Financial Status,Cancelled at,Refunded Amount\n#1,2026-10-01,100,paid,,0",
        )
        .unwrap();
        let warehouse = Warehouse::open(home.path(), Default::default(), jiff::civil::Date::ZERO).unwrap();
        warehouse.import(&[(Source::Shopify, export)]).unwrap();
        for (slip, failure) in [
            ("UPDATE marts.orders SET total_paise = total_paise + 1", "do not tie to the Shopify rows"),
            ("INSERT INTO marts.orders SELECT * FROM marts.orders", "an order appears twice"),
            ("DELETE FROM marts.revenue", "revenue does not tie"),
            ("UPDATE shopify SET day = NULL", "has no date"),
            ("INSERT INTO marts.shipments (order_id) VALUES ('1')", "do not tie to the courier"),
        ] {
            let error = warehouse.build(&[&STEPS[..], &[slip]].concat(), &Memory::default()).unwrap_err().to_string();
            assert!(error.contains(failure), "{error}");
        }
    }
}
