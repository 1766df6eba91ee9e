//! Queries over the marts, which are the tables of cleaned and joined sales data that each import rebuilds.

use std::path::{Path, PathBuf};

use jiff::civil::Date;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params};
use serde::Serialize;

use super::{MARTS_MIGRATIONS, MIGRATIONS, SalesError, paths};
use crate::data::store::StoreError;
use crate::domain::gst::{Period, short_date};
use crate::domain::money::Money;
use crate::domain::sales::{Source, order_key};
use crate::support::sqlite;

/// Each kind of exception, with its name in words.
pub const KINDS: [(&str, &str); 5] = [
    ("returned_shown_fulfilled", "Came back, but shown as fulfilled"),
    ("prepaid_not_refunded", "Prepaid, came back, and not refunded"),
    ("cod_not_remitted", "COD delivered, and not remitted"),
    ("no_shopify_order", "Shipped or paid, with no Shopify order"),
    ("reshipped", "Shipped again"),
];
const STALE_AFTER_DAYS: i32 = 7;

pub struct Marts {
    pub(super) connection: Connection,
    raw: PathBuf,
}

#[derive(Debug, Serialize)]
pub struct Exception {
    pub order: String,
    pub kind: String,
    pub day: Option<String>,
    /// `None` when no export gives the order's value.
    pub amount: Option<Money>,
    pub reason: String,
    pub next_step: String,
}

#[derive(Debug, Serialize)]
pub struct Revenue {
    pub month: String,
    pub channel: String,
    pub orders: u32,
    pub revenue: Money,
}

#[derive(Debug, Serialize)]
pub(crate) struct Order {
    pub(crate) id: String,
    pub(crate) day: String,
    pub(crate) channel: String,
    pub(crate) status: String,
    pub(crate) total: Money,
    pub(crate) refunded: Money,
}

#[derive(Debug, Serialize)]
pub(crate) struct Price {
    pub(crate) party: i64,
    pub(crate) product: String,
    pub(crate) size: Option<String>,
    pub(crate) price: Money,
    pub(crate) valid_from: String,
    pub(crate) valid_to: Option<String>,
}

impl Exception {
    pub fn worth(&self) -> String {
        self.amount.map_or("value not known".into(), Money::rupees)
    }
}

fn money(row: &rusqlite::Row, column: usize) -> rusqlite::Result<Money> {
    Ok(Money::from_paise(row.get::<_, Option<i64>>(column)?.unwrap_or(0)))
}

fn all<T>(
    connection: &Connection,
    select: &str,
    values: impl Params,
    read: impl Fn(&rusqlite::Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>, SalesError> {
    Ok(connection.prepare_cached(select)?.query_map(values, read)?.collect::<Result<_, _>>()?)
}

impl Marts {
    /// Opens the marts for reading. Returns `None` until an import has passed its tests.
    pub fn open(home: &Path) -> Result<Option<Self>, SalesError> {
        let [raw, marts] = paths(home);
        // The file is first opened for writing, which rolls back a build that was killed and refuses a newer format.
        let writable =
            marts.exists().then(|| sqlite::open(&marts, &MARTS_MIGRATIONS)).transpose().map_err(StoreError::from)?;
        if writable.map(|it| it.table_exists(None, "orders")).transpose()? != Some(true) {
            return Ok(None);
        }
        let connection = Connection::open_with_flags(&marts, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.busy_timeout(sqlite::busy_timeout())?;
        Ok(Some(Self { connection, raw }))
    }

    /// Opens the file that holds people's names. Queries written by the model never run on it.
    fn private(&self) -> Result<Connection, SalesError> {
        Ok(sqlite::open(&self.raw, &MIGRATIONS).map_err(StoreError::from)?)
    }

    /// Says how recent each source's data is, and which sources have none.
    pub fn freshness(&self, today: Date) -> Result<String, SalesError> {
        let latest: Vec<(String, Option<String>)> =
            all(&self.connection, "SELECT source, latest_day FROM freshness", [], |row| row.try_into())?;
        let (mut known, mut missing) = (Vec::new(), Vec::new());
        for source in Source::ALL {
            match latest
                .iter()
                .find(|(name, _)| *name == source.to_string())
                .and_then(|(_, day)| day.as_deref()?.parse::<Date>().ok())
            {
                Some(day) => {
                    let age = Some((today - day).get_days())
                        .filter(|days| *days > STALE_AFTER_DAYS)
                        .map(|days| format!(" ({days} days ago)"));
                    known.push(format!("{} to {}{}", source.brand(), short_date(day), age.unwrap_or_default()));
                }
                None => missing.push(source.brand()),
            }
        }
        let parts = [("Data: ", known.join(", ")), ("Nothing from ", missing.join(" or "))];
        Ok(parts
            .iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(opening, list)| format!("{opening}{list}."))
            .collect::<Vec<_>>()
            .join(" "))
    }

    pub fn has(&self, source: Source) -> Result<bool, SalesError> {
        Ok(self
            .connection
            .prepare("SELECT 1 FROM freshness WHERE source = ? AND latest_day IS NOT NULL")?
            .exists([source.to_string()])?)
    }

    /// Lists the exceptions, largest first.
    pub fn exceptions(&self, kind: Option<&str>, order: Option<&str>) -> Result<Vec<Exception>, SalesError> {
        let select = "SELECT order_id, kind, day, amount_paise, reason, next_step FROM exceptions
            WHERE kind = coalesce(?, kind) AND order_id = coalesce(?, order_id) ORDER BY amount_paise DESC, order_id, kind";
        all(&self.connection, select, (kind, order), |row| {
            Ok(Exception {
                order: row.get(0)?,
                kind: row.get(1)?,
                day: row.get(2)?,
                amount: row.get::<_, Option<i64>>(3)?.map(Money::from_paise),
                reason: row.get(4)?,
                next_step: row.get(5)?,
            })
        })
    }

    pub fn revenue(&self, [from, to]: [Option<Period>; 2], channel: Option<&str>) -> Result<Vec<Revenue>, SalesError> {
        let select = "SELECT month, channel, orders, revenue_paise FROM revenue
            WHERE month BETWEEN coalesce(?, month) AND coalesce(?, month) AND channel = coalesce(?, channel) ORDER BY month, channel";
        let [from, to] = [from, to].map(|period| period.map(|period| period.to_string()));
        all(&self.connection, select, (from, to, channel), |row| {
            Ok(Revenue { month: row.get(0)?, channel: row.get(1)?, orders: row.get(2)?, revenue: money(row, 3)? })
        })
    }

    /// Chat messages that are in no total: unread, waiting for the owner, or an order with no price.
    pub(crate) fn uncounted_messages(&self) -> Result<u32, SalesError> {
        Ok(self.connection.query_row("SELECT coalesce(sum(uncounted), 0) FROM freshness", [], |row| row.get(0))?)
    }

    /// The order with this id, or the only one that ends in these digits after a prefix.
    pub(crate) fn identify(&self, id: &str) -> Result<Option<String>, SalesError> {
        let select = "SELECT order_id FROM order_identity WHERE substr(order_id, -length(?1)) = ?1
            AND substr(order_id, 1, length(order_id) - length(?1)) NOT GLOB '*[0-9]' ORDER BY length(order_id) LIMIT 2";
        let key = order_key(id);
        let mut found = all(&self.connection, select, [&key], |row| row.get::<_, String>(0))?;
        found.truncate(if found.first() == Some(&key) { 1 } else { 2 });
        Ok(found.pop().filter(|_| found.is_empty()))
    }

    pub(crate) fn order(&self, key: &str) -> Result<Option<Order>, SalesError> {
        let mut select = self.connection.prepare_cached(
            "SELECT order_id, day, channel, status, total_paise, refunded_paise FROM orders WHERE order_id = ?",
        )?;
        let read = |row: &rusqlite::Row| {
            Ok(Order {
                id: row.get(0)?,
                day: row.get(1)?,
                channel: row.get(2)?,
                status: row.get(3)?,
                total: money(row, 4)?,
                refunded: money(row, 5)?,
            })
        };
        Ok(select.query_row([key], read).optional()?)
    }

    /// Lists an order's shipments, each as its air waybill number, its status and its last date.
    pub(crate) fn shipments(&self, key: &str) -> Result<Vec<(String, String, String)>, SalesError> {
        let select = "SELECT coalesce(awb, 'none yet'), status, coalesce(closed_day, day, '') FROM shipments WHERE order_id = ? ORDER BY day";
        all(&self.connection, select, [key], |row| row.try_into())
    }

    pub(crate) fn prices(&self) -> Result<Vec<Price>, SalesError> {
        all(
            &self.connection,
            "SELECT party, product, size, price_paise, valid_from, valid_to FROM price_history",
            [],
            |row| {
                Ok(Price {
                    party: row.get(0)?,
                    product: row.get(1)?,
                    size: row.get(2)?,
                    price: money(row, 3)?,
                    valid_from: row.get(4)?,
                    valid_to: row.get(5)?,
                })
            },
        )
    }

    /// Finds the parties whose names share the most with `words`. Only their ids are returned, never their names.
    pub(crate) fn parties_named(&self, words: &[String]) -> Result<Vec<i64>, SalesError> {
        let names: Vec<(i64, String)> =
            all(&self.private()?, "SELECT party, name FROM parties", [], |row| row.try_into())?;
        let shared = |name: &str| {
            crate::support::words::Words::of(name)
                .as_slice()
                .iter()
                .filter(|word| word.len() > 2 && words.contains(word))
                .count()
        };
        let most = names.iter().map(|(_, name)| shared(name)).max().filter(|most| *most > 0);
        Ok(names.into_iter().filter(|(_, name)| Some(shared(name)) == most).map(|(party, _)| party).collect())
    }

    /// Each order of the customers with this name, email or phone: its id, and who it was for.
    pub(crate) fn orders_of(&self, customer: &str) -> Result<Vec<(String, String)>, SalesError> {
        let (wanted, phone) = (crate::support::words::Words::of(customer), super::build::phone(customer));
        let select = "SELECT order_id, coalesce(name, ''), coalesce(email, ''), coalesce(phone, '') FROM contacts";
        let mut contacts: Vec<(String, String, String, String)> =
            all(&self.private()?, select, [], |row| row.try_into())?;
        contacts.retain(|(_, name, email, own)| match &phone {
            _ if customer.contains('@') => email.eq_ignore_ascii_case(customer.trim()),
            Some(phone) => own == phone,
            None => {
                !wanted.as_slice().is_empty()
                    && wanted
                        .as_slice()
                        .iter()
                        .all(|word| name.to_lowercase().split(|c: char| !c.is_alphanumeric()).any(|own| own == word))
            }
        });
        let who = |parts: [String; 3]| parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ");
        Ok(contacts.into_iter().map(|(order, name, email, phone)| (order, who([name, email, phone]))).collect())
    }
}
