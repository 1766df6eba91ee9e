//! Entries in her books that deserve a second look, each with its reason.

use std::collections::BTreeMap;

use rust_decimal::Decimal;

use super::changes::{entries_of, value_of};
use crate::domain::gst::{Kind, Period};
use crate::domain::money::Money;
use crate::domain::reconcile::{Row, Treatment};

const TIMES_THE_USUAL: i64 = 5;
const BILLS_THAT_MAKE_A_HABIT: usize = 3;
const HIGHEST_RATE: i64 = 40;
/// A sum of at least `LARGE` rupees is round if it is a multiple of `ROUND`.
const LARGE: i128 = 50_000;
const ROUND: i128 = 10_000;

/// `earlier` holds the rows of each earlier month.
pub(crate) fn unusual_entries(rows: &[Row], month: Period, earlier: &[(Period, Vec<Row>)]) -> Vec<String> {
    let mut habits: BTreeMap<String, Vec<Money>> = BTreeMap::new();
    for (name, document) in earlier.iter().flat_map(|(month, rows)| entries_of(rows, *month)) {
        habits.entry(name.to_lowercase()).or_default().push(value_of(document).abs());
    }
    habits.values_mut().for_each(|values| values.sort());
    let entries = entries_of(rows, month);
    let all: Money = entries.iter().map(|(_, document)| value_of(document)).sum();

    let twice = rows.iter().filter(|row| row.treatment == Treatment::EnteredTwice);
    let mut found: Vec<String> =
        twice.filter_map(|row| Some(format!("{} seems to be entered twice.", row.books?.described()))).collect();
    for (name, document) in entries.into_iter().filter(|(_, document)| document.kind != Kind::CreditNote) {
        let (value, habit) = (value_of(document), habits.get(&name.to_lowercase()));
        let usual = habit.filter(|it| it.len() >= BILLS_THAT_MAKE_A_HABIT).map(|it| it[it.len() / 2]);
        let gst = document.tax.total() - document.tax.cess;
        let total = document.total.unwrap_or_default().paise();
        let reasons = [
            usual.filter(|it| value.decimal() >= it.decimal() * Decimal::from(TIMES_THE_USUAL) && !it.is_zero()).map(
                |usual| {
                    format!(
                        "it is for {} before tax, and this supplier's usual bill is for {}",
                        value.rupees(),
                        usual.rupees()
                    )
                },
            ),
            (habit.is_none() && !habits.is_empty() && value.paise() * 4 > all.paise())
                .then(|| "the supplier is new, and it is over a quarter of the month's purchases".into()),
            (!value.is_zero() && (gst - Money::RUPEE).paise() * 100 > value.paise() * i128::from(HIGHEST_RATE))
                .then(|| "its tax is more than any rate of GST gives".into()),
            (total >= LARGE * 100 && total % (ROUND * 100) == 0).then(|| "its total is a large, round sum".into()),
            (!document.tax.igst.is_zero() && !document.tax.cgst.is_zero()).then(|| "it has both IGST and CGST".into()),
            document.gstin.filter(|it| !it.is_valid()).map(|_| "its GSTIN fails the check character".into()),
        ];
        let reasons: Vec<String> = reasons.into_iter().flatten().collect();
        found.extend((!reasons.is_empty()).then(|| format!("{}: {}.", document.described(), reasons.join("; "))));
    }
    found
}
