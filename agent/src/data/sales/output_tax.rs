//! A month's Shopify orders as the sales of a GST return.

use jiff::ToSpan;
use rust_decimal::Decimal;

use super::{Marts, SalesError};
use crate::domain::bills::state_code_in;
use crate::domain::closing::{Amounts, Sales};
use crate::domain::gst::{Gstin, Period};
use crate::domain::money::Money;
use crate::support::words::counted;

const STANDING: &str = "month = ? AND status NOT IN ('cancelled', 'returned')";
/// Exports that end longer than this before the month does are taken to be incomplete.
const QUIET_DAYS: i32 = 7;

impl Marts {
    /// `None` if the month has no order. Tax is as Shopify charged it, and its head goes by where the parcel went.
    pub(crate) fn sales_in(&self, month: Period, own: Option<Gstin>) -> Result<Option<Sales>, SalesError> {
        let mut select = self
            .connection
            .prepare(&format!("SELECT total_paise, tax_paise, refunded_paise, state FROM orders WHERE {STANDING}"))?;
        let orders: Vec<(i64, i64, i64, Option<String>)> =
            select.query_map([month.to_string()], |row| row.try_into())?.collect::<Result<_, _>>()?;
        let (mut sales, mut unplaced) = (Sales::default(), 0);
        for (total, tax, refunded, state) in &orders {
            let kept = Money::from_paise(total - refunded);
            let tax = Money::round(
                Money::from_paise(*tax).decimal()
                    * Decimal::from(total - refunded).checked_div(Decimal::from(*total)).unwrap_or_default(),
            );
            *(if tax.is_zero() { &mut sales.untaxed } else { &mut sales.taxable }) += kept - tax;
            match state.as_deref().and_then(state_code_in).zip(own) {
                _ if tax.is_zero() => {}
                Some((state, own)) if own.as_str().starts_with(&state) => {
                    let half = Money::round(tax.decimal() / Decimal::TWO);
                    (sales.tax.cgst, sales.tax.sgst) = (sales.tax.cgst + half, sales.tax.sgst + tax - half);
                }
                Some(_) => sales.tax.igst += tax,
                None => unplaced += 1,
            }
        }
        let wholesale: u32 = self.connection.query_row(
            "SELECT count(*) FROM wholesale_orders WHERE day LIKE ? || '%'",
            [month.to_string()],
            |row| row.get(0),
        )?;
        let last: Option<String> = self.connection.query_row("SELECT max(day) FROM orders", [], |row| row.get(0))?;
        let missing = [
            (unplaced > 0).then(|| {
                format!(
                    "The tax on {} has no head, since its Indian state or your own is not known.",
                    counted(unplaced, "order")
                )
            }),
            (wholesale > 0).then(|| {
                format!(
                    "Your chats show {} whose tax Shopify does not have. Give a sales register.",
                    counted(wholesale as usize, "wholesale order")
                )
            }),
            (sales.taxable.is_zero() && !sales.untaxed.is_zero())
                .then(|| "Shopify shows no tax on any order. Give a sales register.".into()),
        ];
        sales.missing = missing.into_iter().flatten().collect();
        sales.notes.push("Sales are Shopify's, by the day of the order. A later return or refund lowers the order's own month, so declare one that comes after filing by hand.".into());
        if let Some(last) = last.filter(|last| *last < month.last_day().to_string()) {
            let is_cut_short = last < month.last_day().saturating_sub(QUIET_DAYS.days()).to_string();
            (if is_cut_short { &mut sales.missing } else { &mut sales.notes }).push(format!(
                "The last order in your exports is of {last}. Export again, so that they reach past the end of the month."
            ));
        }
        Ok(Some(sales).filter(|_| !orders.is_empty()))
    }

    /// At the listed prices, before discounts and refunds.
    pub(crate) fn sales_by_product(&self, month: Period) -> Result<Amounts, SalesError> {
        let select = format!(
            "SELECT product, coalesce(sum(quantity * price_paise), 0) FROM order_items JOIN orders USING (order_id) WHERE {STANDING} GROUP BY 1"
        );
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, Money::from_paise(row.get(1)?)));
        Ok(self.connection.prepare(&select)?.query_map([month.to_string()], read)?.collect::<Result<_, _>>()?)
    }
}
