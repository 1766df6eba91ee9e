//! How late each supplier files, and what that has cost her.

use std::collections::{BTreeMap, BTreeSet};

use rust_decimal::Decimal;
use serde::Serialize;

use crate::domain::gst::{Gstin, Kind, Period};
use crate::domain::money::Money;
use crate::domain::reconcile::{Row, Treatment};

/// The law's yearly rate of interest on tax that is paid late, which is used here as the cost of money.
const INTEREST_PERCENT: i64 = 18;

#[derive(Debug, Default, Serialize)]
pub struct SupplierRecord {
    pub name: String,
    pub gstin: Option<Gstin>,
    /// Its bills that have reached the portal.
    pub bills: usize,
    /// Those that reached it in a later month than their own.
    pub late: usize,
    pub most_months_late: i32,
    /// The credit on the late ones.
    pub delayed: Money,
    /// Interest on that credit for the months that it was late.
    pub cost: Money,
    /// The credit on its bills that the latest statement still does not show.
    pub at_risk: Money,
}

/// `months` are the rows of each month, oldest first. The costliest supplier comes first.
pub(crate) fn supplier_records(months: &[Vec<Row>]) -> Vec<SupplierRecord> {
    let (mut records, mut seen) = (BTreeMap::<String, SupplierRecord>::new(), BTreeSet::new());
    for (row, is_latest) in
        months.iter().enumerate().flat_map(|(at, rows)| rows.iter().map(move |row| (row, at + 1 == months.len())))
    {
        let Some(document) = row.portal.or(row.books).filter(|it| it.kind != Kind::CreditNote) else { continue };
        let key = document.gstin.map_or_else(|| row.supplier.to_lowercase(), |gstin| gstin.to_string());
        let record = records.entry(key).or_insert_with(|| SupplierRecord {
            name: row.supplier.clone(),
            gstin: document.gstin,
            ..Default::default()
        });
        let tax = document.tax.total();
        if let Some((filed, date)) = row.period.zip(document.date).filter(|_| seen.insert(row.portal_id)) {
            let months_late = filed.months_since(Period::of(date)).max(0);
            record.bills += 1;
            record.late += usize::from(months_late > 0);
            record.most_months_late = record.most_months_late.max(months_late);
            record.delayed += if months_late > 0 { tax } else { Money::ZERO };
            record.cost += Money::round(
                tax.decimal() * Decimal::from(i64::from(months_late) * INTEREST_PERCENT) / Decimal::from(1200),
            );
        } else if is_latest && row.treatment == Treatment::NotOnPortal {
            record.at_risk += row.at_risk.unwrap_or(tax);
        }
    }
    let mut all: Vec<SupplierRecord> = records.into_values().collect();
    all.sort_by_key(|record| -(record.cost + record.at_risk));
    all
}
