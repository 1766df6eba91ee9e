//! What shows only when bills are laid side by side: duplicates, a supplier's two faces, drifting prices, round sums.

use std::collections::BTreeMap;

use rust_decimal::Decimal;

use super::{Bill, DocumentKind, Field, Finding, Severity, three_way};
use crate::domain::gst::financial_year;
use crate::domain::matching::Name;
use crate::domain::money::Money;
use crate::support::words::heading_key;

const SAME_NAME: f64 = 0.9;
const ANOTHER_NAME: f64 = 0.5;
const NEAR_DAYS: i32 = 3;
const DRIFT_PERCENT: i64 = 10;
/// A bill is round if its taxable value or total is a multiple of this many rupees, and at least `LEAST_ROUND`.
const ROUND: i128 = 5_000;
const LEAST_ROUND: i128 = 10_000;

/// A bill, with what is worked out once for comparing it.
pub(super) struct Filed<'a> {
    pub(super) bill: &'a Bill,
    pub(super) file: &'a str,
    name: Option<Name>,
    number: Option<String>,
}

impl Filed<'_> {
    pub(super) fn shares_a_supplier_with(&self, other: &Self) -> bool {
        match self.bill.text(Field::SupplierGstin).zip(other.bill.text(Field::SupplierGstin)) {
            Some((own, theirs)) => own == theirs,
            None => self.likeness_of_name(other).is_some_and(|likeness| likeness >= SAME_NAME),
        }
    }

    fn likeness_of_name(&self, other: &Self) -> Option<f64> {
        Some(self.name.as_ref()?.similarity(other.name.as_ref()?))
    }

    pub(super) fn cited(&self) -> String {
        format!("{} in {}", self.bill.described(), self.file)
    }
}

/// The findings on each bill, given with its file's name. Of two that clash, the later in the list is blamed.
pub fn findings_across(bills: &[(&Bill, &str)]) -> Vec<Vec<Finding>> {
    let filed = bills.iter().map(|(bill, file)| {
        let name = bill.text(Field::SupplierName).map(Name::new).filter(|name| !name.is_empty());
        let number = bill.text(Field::Number).map(|it| heading_key(it).trim_start_matches('0').to_owned());
        Filed { bill, file, name, number }
    });
    let filed: Vec<Filed> = filed.collect();
    // Names are costly to compare, so each bill is held against only one bill of each supplier.
    let mut suppliers: Vec<Vec<&Filed>> = Vec::new();
    let mut supplier_of = Vec::new();
    for own in &filed {
        let at = suppliers.iter().position(|bills| bills[0].shares_a_supplier_with(own)).unwrap_or(suppliers.len());
        suppliers.resize_with(suppliers.len().max(at + 1), Vec::new);
        supplier_of.push((at, suppliers[at].len()));
        suppliers[at].push(own);
    }
    let mut namesakes = BTreeMap::new();
    let findings = |(own, (supplier, place)): (&Filed, (usize, usize))| {
        if !own.bill.kind.is_booked() {
            return Vec::new();
        }
        let (all, earlier) = (&suppliers[supplier], &suppliers[supplier][..place]);
        let namesake = namesakes.entry(supplier).or_insert_with(|| two_gstins(all[0], &suppliers[..supplier])).clone();
        let single = [duplicate(own, earlier), two_names(own, earlier), namesake, round_sum(own.bill)];
        single.into_iter().flatten().chain(drifts(own, all)).chain(three_way::findings(own, all, earlier)).collect()
    };
    filed.iter().zip(supplier_of).map(findings).collect()
}

fn duplicate(own: &Filed, earlier: &[&Filed]) -> Option<Finding> {
    let (bill, alike) = (own.bill, || earlier.iter().filter(|it| it.bill.kind == own.bill.kind));
    let year = |bill: &Bill| bill.date().map(financial_year);
    let is_same =
        |other: &&&Filed| own.number.is_some() && own.number == other.number && year(bill) == year(other.bill);
    if let Some(first) = alike().find(is_same) {
        let differs =
            if first.bill.text(Field::Total) == bill.text(Field::Total) { "" } else { ", with another total" };
        let rule = "a supplier uses a number once in a financial year: CGST Rule 46(b)";
        return Some(Finding::new(
            Severity::BlocksCredit,
            "duplicate",
            rule,
            format!("it repeats {}{differs}", first.cited()),
        ));
    }
    let is_near = |other: &&&Filed| {
        let days = bill.date().zip(other.bill.date()).map(|(a, b)| (a - b).get_days().abs());
        bill.text(Field::Total).is_some()
            && bill.text(Field::Total) == other.bill.text(Field::Total)
            && days.is_some_and(|it| it <= NEAR_DAYS)
    };
    let evidence = format!("it has the same total as {}", alike().find(is_near)?.cited());
    Some(Finding::check("near_duplicate", "one supplier, one total, and dates within three days", evidence))
}

fn two_names(own: &Filed, earlier: &[&Filed]) -> Option<Finding> {
    let first = earlier.iter().find(|it| it.name.is_some() && it.bill.kind.is_booked())?;
    own.likeness_of_name(first).filter(|likeness| *likeness < ANOTHER_NAME)?;
    let evidence = format!("its GSTIN is also on {}, under that other name", first.cited());
    Some(Finding::check("two_names", "one GSTIN belongs to one business", evidence))
}

fn two_gstins(own: &Filed, others: &[Vec<&Filed>]) -> Option<Finding> {
    let is_namesake = |other: &&Filed| own.likeness_of_name(other).is_some_and(|likeness| likeness >= SAME_NAME);
    let other = others.iter().map(|bills| bills[0]).find(is_namesake)?;
    let (gstin, theirs) = (own.bill.gstin(Field::SupplierGstin)?, other.bill.gstin(Field::SupplierGstin)?);
    let (severity, remark) = match gstin.pan().is_some() && gstin.pan() == theirs.pan() {
        true => (Severity::Note, "The PAN is the same, so it may be another branch"),
        false => (Severity::Check, "The PAN differs too"),
    };
    let evidence = format!("this supplier has the GSTIN {gstin} here, and {theirs} on {}. {remark}", other.cited());
    Some(Finding::new(severity, "two_gstins", "a supplier keeps its GSTIN", evidence))
}

/// Holds each line's price against the middle of what she paid this supplier for the same goods before.
fn drifts(own: &Filed, all: &[&Filed]) -> Vec<Finding> {
    let is_before = |other: &&&Filed| other.bill.date().zip(own.bill.date()).is_some_and(|(other, own)| other < own);
    let before: Vec<_> = all.iter().filter(|it| it.bill.kind == DocumentKind::TaxInvoice).filter(is_before).collect();
    let drift = |line: &super::Line| {
        let price = line.price.filter(|_| own.bill.kind == DocumentKind::TaxInvoice && !line.description.is_empty())?;
        let same = before
            .iter()
            .flat_map(|it| &it.bill.lines)
            .filter(|it| it.description.eq_ignore_ascii_case(&line.description));
        let mut prices: Vec<Money> = same.filter_map(|it| it.price).filter(|it| !it.is_zero()).collect();
        prices.sort();
        let usual = *prices.get(prices.len() / 2)?;
        let percent = ((price - usual).decimal() * Decimal::ONE_HUNDRED / usual.decimal()).round();
        let evidence =
            format!("{} costs {}, against a usual {} ({percent:+}%)", line.description, price.rupees(), usual.rupees());
        (percent.abs() > DRIFT_PERCENT.into())
            .then(|| Finding::check("price_drift", "a price moves by at most 10%", evidence))
    };
    own.bill.lines.iter().filter_map(drift).collect()
}

fn round_sum(bill: &Bill) -> Option<Finding> {
    let is_round = |amount: &Money| amount.paise() >= LEAST_ROUND * 100 && amount.paise() % (ROUND * 100) == 0;
    // Ten pieces at ₹1,000 are round for a plain reason.
    let is_counted = bill.lines.iter().any(|line| line.quantity.is_some_and(|it| it > Decimal::ONE));
    let amount = bill
        .amount(Field::Total)
        .filter(is_round)
        .or(bill.amount(Field::Taxable).filter(|it| is_round(it) && !is_counted))?;
    let rule = "a made-up bill is often for a multiple of ₹5,000";
    Some(Finding::new(Severity::Note, "round_amount", rule, format!("it is for exactly {}", amount.rupees())))
}
