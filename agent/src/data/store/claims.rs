//! What an approved claim stores: its lines, what it carries forward, and the record of its month.

use rayon::prelude::*;
use rusqlite::OptionalExtension;
use serde::Deserialize;

use super::{Action, Decision, Store, StoreError};
use crate::domain::gst::{Document, Gstin, Heads, Key, Period};
use crate::domain::money::Money;
use crate::domain::reconcile::{Carried, EarlierClaims, Line, Row, RowOf, Summary};
use crate::support::fingerprint::fingerprint;

/// A month as it stood when it was approved.
#[derive(Deserialize)]
pub struct Record {
    pub summary: Summary,
    rows: Vec<RowOf<Document>>,
}

impl Record {
    pub(crate) fn of<'a>(summary: &Summary, rows: impl Iterator<Item = Row<'a>>) -> serde_json::Result<Self> {
        serde_json::from_str(&Self::text_of(summary, rows)?)
    }

    pub(crate) fn text_of<'a>(summary: &Summary, rows: impl Iterator<Item = Row<'a>>) -> serde_json::Result<String> {
        let rows = rows.map(|row| serde_json::to_string(&row)).collect::<Result<Vec<_>, _>>()?.join(",");
        Ok(format!(r#"{{"summary":{},"rows":[{rows}]}}"#, serde_json::to_string(summary)?))
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows.iter().map(RowOf::borrowed)
    }
}

impl Line {
    /// Hashes lines that are sorted by key. Existing stores contain these hashes, so the computation must never change.
    pub(crate) fn hash_of(lines: &[Self]) -> String {
        let hashes: Vec<String> =
            lines.par_chunks(4096).map(|chunk| fingerprint(serde_json::to_vec(chunk).unwrap_or_default())).collect();
        fingerprint(hashes.concat())
    }
}

impl Store {
    pub(crate) fn add_claim(
        &self,
        action: &Action,
        lines: &[Line],
        carried: &str,
        record: &str,
    ) -> Result<(), StoreError> {
        let mut insert = self.connection.prepare("INSERT INTO claim_lines VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
        for line in lines {
            let [igst, cgst, sgst, cess] = line.tax.each().map(|amount| amount.paise() as i64);
            insert.execute((
                line.document.to_string(),
                action.entry,
                line.books.map(String::from),
                igst,
                cgst,
                sgst,
                cess,
                serde_json::to_string(&line.history)?,
            ))?;
        }
        self.connection.execute("INSERT INTO carried VALUES (?, ?)", (action.entry, carried))?;
        self.connection.execute("INSERT INTO records VALUES (?, ?)", (action.entry, record))?;
        Ok(())
    }

    pub(super) fn record_text(&self, action: &Action) -> Result<Option<String>, StoreError> {
        let select = "SELECT record FROM records WHERE action = ?";
        Ok(self.connection.query_row(select, [action.entry], |row| row.get(0)).optional()?)
    }

    /// `None` if the action was never approved, or was approved in format 1, which kept no record.
    pub fn record(&self, action: &Action) -> Result<Option<Record>, StoreError> {
        Ok(self.record_text(action)?.as_deref().map(serde_json::from_str).transpose()?)
    }

    /// The lines of an action's claim, sorted by key.
    pub(super) fn lines(&self, action: &Action) -> Result<Vec<Line>, StoreError> {
        let mut select = self.connection.prepare(
            "SELECT document, books, igst, cgst, sgst, cess, history FROM claim_lines WHERE action = ? ORDER BY document",
        )?;
        let read = |row: &rusqlite::Row| -> Result<Line, StoreError> {
            let (document, books, igst, cgst, sgst, cess, history): (String, Option<String>, _, _, _, _, String) =
                row.try_into()?;
            let key = |text: String| serde_json::from_value::<Key>(text.into());
            let [igst, cgst, sgst, cess] = [igst, cgst, sgst, cess].map(Money::from_paise);
            Ok(Line {
                document: key(document)?,
                books: books.map(key).transpose()?,
                tax: Heads { igst, cgst, sgst, cess },
                history: serde_json::from_str(&history)?,
            })
        };
        select.query_and_then([action.entry], read)?.collect()
    }

    pub(super) fn carried_text(&self, action: &Action) -> Result<Option<String>, StoreError> {
        let select = "SELECT documents FROM carried WHERE action = ?";
        Ok(self.connection.query_row(select, [action.entry], |row| row.get(0)).optional()?)
    }

    /// What an approved claim left open.
    pub fn carried(&self, action: &Action) -> Result<Vec<Carried>, StoreError> {
        Ok(serde_json::from_str(self.carried_text(action)?.as_deref().unwrap_or("[]"))?)
    }

    /// Collects what the approved claims for the months before `period` have settled.
    pub(crate) fn earlier(&self, registration: Option<Gstin>, period: Period) -> Result<EarlierClaims, StoreError> {
        let (mut earlier, months) = (EarlierClaims::default(), self.months()?);
        let (own, others): (Vec<Action>, Vec<Action>) =
            months.into_iter().partition(|it| it.request.is_of(registration));
        let (claims, unapproved): (Vec<&Action>, Vec<&Action>) =
            own.iter().filter(|it| it.request.period < period).partition(|it| it.is(Decision::Approved));
        let last_of_format_1 = claims.iter().rfind(|claim| claim.request.format.is_none()).map(|claim| claim.entry);
        for claim in &claims {
            earlier.periods.extend(&claim.request.periods);
            earlier.add(claim.request.period, self.lines(claim)?);
            if Some(claim.entry) == last_of_format_1 {
                earlier.add_open_in_format_1(&self.carried(claim)?);
            }
        }
        let is_since = |month: &Period| earlier.periods.last().is_none_or(|last| month > last);
        earlier.unapproved = unapproved.iter().map(|it| it.request.period).filter(is_since).collect();
        let other = others
            .iter()
            .find(|it| it.is(Decision::Approved))
            .filter(|_| own.iter().all(|it| !it.is(Decision::Approved)));
        earlier.other_registration = other.and_then(|it| it.request.registration);
        earlier.carried = claims.last().map(|claim| self.carried(claim)).transpose()?.unwrap_or_default();
        Ok(earlier)
    }
}
