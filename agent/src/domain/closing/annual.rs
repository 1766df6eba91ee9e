//! Table 8 of GSTR-9, as the form stands from 2024-25: the year's credit in GSTR-2B against the credit that was taken.

use serde::Serialize;

use crate::domain::gst::{Heads, Period, financial_year};
use crate::domain::reconcile::{Row, Treatment};

/// A bill may still be claimed in the returns up to October of the next financial year.
const LAST_MONTH: i32 = 18;

#[derive(Debug, Serialize)]
pub struct Table8 {
    pub year: String,
    /// The year's months that have no approved claim.
    pub missing: Vec<Period>,
    /// Each row's number, title and amount.
    pub rows: Vec<(&'static str, &'static str, Heads)>,
}

impl Table8 {
    /// `april` begins the year. Each of `claims` gives the months that it covers, its own last, and its rows.
    pub(crate) fn of(april: Period, claims: &[(Vec<Period>, Vec<Row>)]) -> Self {
        let year = financial_year(april.last_day());
        let sum = |months: std::ops::Range<i32>, amount: &dyn Fn(&Row) -> Option<Heads>| -> Heads {
            let claims = claims
                .iter()
                .filter(|(periods, _)| periods.last().is_some_and(|it| months.contains(&it.months_since(april))));
            let is_of_the_year = |row: &&Row| row.portal.and_then(|it| it.date).map(financial_year) == Some(year);
            claims.flat_map(|(_, rows)| rows).filter(is_of_the_year).filter_map(amount).sum()
        };
        // Credit that is reclaimed passes through 4A a second time, and belongs in Table 6H, not here.
        let first_taken = |number: &'static str| {
            move |row: &Row| Some(*row.table4.get(number)? - row.table4.get("4D(1)").copied().unwrap_or_default())
        };
        let (own, next) = (0..12, 12..LAST_MONTH + 1);
        let [taken, taken_next, imports, imports_next] =
            [("4A(5)", &own), ("4A(5)", &next), ("4A(1)", &own), ("4A(1)", &next)]
                .map(|(row, months)| sum(months.clone(), &first_taken(row)));
        let barred = sum(0..LAST_MONTH + 1, &|row| {
            row.table4.get("4D(2)").copied().filter(|_| row.treatment == Treatment::TimeBarred)
        });
        let nothing = Heads::default();
        let rows = vec![
            ("8A", "Credit in GSTR-2B", taken + taken_next + barred),
            ("8B", "Credit taken in the year, as in 6B", taken),
            ("8C", "Taken in the next year, up to the deadline", taken_next),
            ("8D", "Difference", barred),
            ("8E", "Available but not taken", barred),
            ("8F", "Available but ineligible", nothing),
            ("8G", "IGST paid on imports", imports + imports_next),
            ("8H", "Credit taken on imports", imports),
            ("8H1", "Credit on imports, taken in the next year", imports_next),
            ("8I", "Difference", nothing),
            ("8J", "On imports, available but not taken", nothing),
            ("8K", "Credit that lapses", barred),
        ];
        let months = std::iter::successors(Some(april), |it| Some(it.next())).take(12);
        let missing = months.filter(|month| claims.iter().all(|(periods, _)| !periods.contains(month))).collect();
        Self { year: format!("{year}-{:02}", (year + 1) % 100), missing, rows }
    }
}
