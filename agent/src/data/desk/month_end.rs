//! Gathers a month's sales, purchases and history into what its close yields.

use super::{Desk, DeskError, Reviewed, approved_in};
use crate::data::import::{SALES_REGISTERS, data_files, read_budget, read_sales};
use crate::data::sales::{Marts, SalesError};
use crate::data::store::{Decision, Record};
use crate::domain::closing::{
    Amounts, Closing, Forecast, Sales, Table8, Worksheet, changes, purchases_by_supplier, unusual_entries,
};
use crate::domain::gst::{Heads, Period};
use crate::domain::money::Money;

/// How far back the forecast and the habits of suppliers look.
const MONTHS_OF_SALES: usize = 36;
const MONTHS_OF_PURCHASES: i32 = 6;
/// The findings on her bills that are about the purchase, and not about the paper.
const UNUSUAL: [&str; 6] = ["near_duplicate", "two_names", "two_gstins", "price_drift", "three_way", "round_amount"];

impl From<SalesError> for DeskError {
    fn from(error: SalesError) -> Self {
        Self::Mistaken(error.to_string())
    }
}

impl Desk {
    /// From her sales register if the month has one, since that holds all her sales, and otherwise from Shopify.
    fn sales(&self, month: Period, marts: Option<&Marts>) -> Result<Option<Sales>, DeskError> {
        match data_files(&self.home.join(format!("{SALES_REGISTERS}/{month}")))?.as_slice() {
            [] => Ok(marts.map(|marts| marts.sales_in(month, self.own_gstin().ok().flatten())).transpose()?.flatten()),
            registers => Ok(Some(read_sales(registers, month)?)),
        }
    }

    /// A claim that covers several months, as a quarter's does, is set against the sales of them all.
    fn sales_to_declare(&self, months: &[Period], marts: Option<&Marts>) -> Result<Option<Sales>, DeskError> {
        if let [only] = months {
            return self.sales(*only, marts);
        }
        let names = Vec::from_iter(months.iter().map(|it| it.in_words())).join(", ");
        let mut all = Sales { notes: vec![format!("These figures cover {names} together.")], ..Sales::default() };
        for month in months {
            match self.sales(*month, marts)? {
                Some(own) => all.add(own),
                None => all.missing.push(format!("The claim covers {}, whose sales are not known.", month.in_words())),
            }
        }
        Ok(Some(all))
    }

    pub(super) fn work_out_closing(
        &self,
        month: Period,
        record: &Record,
        bills: &[Reviewed],
        opening: Option<Heads>,
    ) -> Result<Closing, DeskError> {
        let (marts, rows) = (Marts::open(&self.home)?, Vec::from_iter(record.rows()));
        let mut sales: Vec<Sales> = Vec::new();
        for month in std::iter::successors(Some(month), |it| Some(it.previous())).take(MONTHS_OF_SALES) {
            let Some(own) = self.sales(month, marts.as_ref())? else { break };
            sales.push(own);
        }
        let history = self.history(|it| (1..=MONTHS_OF_PURCHASES).contains(&month.months_since(it)))?;
        let earlier = Vec::from_iter(history.iter().map(|(month, record)| (*month, record.rows().collect::<Vec<_>>())));

        let suppliers = purchases_by_supplier(&rows, month);
        let last_suppliers = earlier
            .last()
            .filter(|(own, _)| *own == month.previous())
            .map(|(own, rows)| purchases_by_supplier(rows, *own));
        let [products, last_products] =
            [month, month.previous()].map(|month| marts.as_ref().map(|it| it.sales_by_product(month)).transpose());
        let (products, last_products) = (products?.unwrap_or_default(), last_products?.filter(|it| !it.is_empty()));
        let whole = |name: &str, amount: Money| Amounts::from([(name.into(), amount)]);
        let [sold, last_sold] = [0, 1].map(|back| sales.get(back).map(|it| whole("Sales", it.taxable + it.untaxed)));
        let [bought, last_bought] = [Some(&suppliers), last_suppliers.as_ref()]
            .map(|it| it.map(|it| whole("Purchases", it.values().copied().sum())));
        let (sold, bought) = (sold.unwrap_or_default(), bought.unwrap_or_default());
        let kinds = [
            (&sold, last_sold.as_ref()),
            (&bought, last_bought.as_ref()),
            (&suppliers, last_suppliers.as_ref()),
            (&products, last_products.as_ref().filter(|_| !products.is_empty())),
        ];

        let of_bills = approved_in(bills, Some(month)).into_iter().flat_map(|it| {
            it.findings
                .iter()
                .filter(|it| UNUSUAL.contains(&it.code))
                .map(|finding| format!("{}: {}.", it.bill().document().described(), finding.evidence))
        });
        let forecast = |name, of: fn(&Sales) -> Money| Forecast::of(name, &Vec::from_iter(sales.iter().rev().map(of)));
        let declared = self.sales_to_declare(&record.summary.statement.periods, marts.as_ref())?;
        let earlier_claims = self.store.earlier(self.own_gstin()?, month)?;
        // Her books may only be out of date, so she sees each such reversal before the month is locked.
        let reversed = record.summary.unpaid.iter().filter(|it| it.is_reversed).map(ToString::to_string);
        Ok(Closing {
            month,
            worksheet: Worksheet::of(&record.summary, &rows, declared, opening, &earlier_claims.reverse_charge_paid()),
            changes: changes(&kinds, &read_budget(&self.home, month)?),
            unusual: unusual_entries(&rows, month, &earlier).into_iter().chain(of_bills).chain(reversed).collect(),
            forecasts: vec![
                forecast("sales before tax", |it| it.taxable + it.untaxed),
                forecast("tax on sales", |it| it.tax.total()),
            ],
        })
    }

    /// From the approved claims of the financial year that begins in `april`, and of the months after it.
    pub fn table8(&self, april: Period) -> Result<Table8, DeskError> {
        let mut records = Vec::new();
        for claim in self.own_months()?.into_iter().filter(|it| it.is(Decision::Approved) && it.request.period >= april)
        {
            records.extend(self.standing_of(claim.request.period)?.map(|record| (claim.request.periods, record)));
        }
        Ok(Table8::of(
            april,
            &Vec::from_iter(records.iter().map(|(periods, record)| (periods.clone(), record.rows().collect()))),
        ))
    }
}
