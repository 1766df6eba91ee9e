//! What the law requires a bill to show. Rule 46 of the CGST Rules lists the particulars, and Rule 36(2) says which of
//! them credit cannot do without.

use super::{Bill, Field, Finding, Severity};
use crate::domain::gst::Gstin;

const LONGEST_NUMBER: usize = 16;

pub(super) fn findings(bill: &Bill, own: Option<Gstin>) -> Vec<Finding> {
    let mut all = if bill.kind.bears_on_credit() { missing_for_credit(bill) } else { vec![no_credit(bill)] };
    let lacks = |field| !bill.values.contains_key(&field);
    if bill.kind.is_booked() {
        let ask = |code, what: &str| {
            Finding::new(Severity::AskSupplier, code, "CGST Rule 46", format!("no {what} was found"))
        };
        let essential = [Field::Number, Field::Date, Field::Taxable].into_iter().filter(|it| lacks(*it));
        all.extend(essential.map(|field| ask("missing_particular", field.in_words()).doubting([field])));
        let others = [
            (lacks(Field::SupplierName), "supplier's name"),
            (lacks(Field::BuyerName), "buyer's name"),
            (!bill.evidence.has_hsn, "HSN code"),
            (!bill.evidence.has_signature, "place for a signature"),
        ];
        all.extend(
            others.into_iter().filter(|(is_missing, _)| *is_missing).map(|(_, what)| ask("missing_particular", what)),
        );
        all.extend(number_format(bill));
        all.extend(not_hers(bill, own));
    }
    all
}

fn no_credit(bill: &Bill) -> Finding {
    let evidence = format!("it is a {}, which gives no credit", bill.kind.in_words());
    let needed = [Field::Number, Field::Date].into_iter().chain(bill.kind.is_booked().then_some(Field::Total));
    Finding::new(Severity::Note, "not_an_invoice", "CGST Rule 36(1)", evidence)
        .doubting(needed.filter(|field| !bill.values.contains_key(field)))
}

fn missing_for_credit(bill: &Bill) -> Vec<Finding> {
    let lacks = |field| !bill.values.contains_key(&field);
    let blocks = |what: &str| {
        Finding::new(Severity::BlocksCredit, "missing_particular", "CGST Rule 36(2)", format!("no {what} was found"))
    };
    let essential = [Field::SupplierGstin, Field::BuyerGstin, Field::Total].into_iter().filter(|it| lacks(*it));
    let mut all: Vec<Finding> = essential.map(|field| blocks(field.in_words()).doubting([field])).collect();
    if bill.tax().is_zero() && !bill.is_reverse_charge() {
        all.push(blocks("amount of IGST, CGST or SGST").doubting(Field::TAXES[..3].to_vec()));
    }
    if !bill.tax().igst.is_zero() && lacks(Field::PlaceOfSupply) {
        all.push(blocks("place of supply"));
    }
    if bill.lines.is_empty() {
        all.push(Finding::check(
            "no_lines",
            "CGST Rule 36(2)",
            "no table of goods was found, so see that it describes them".into(),
        ));
    } else if bill.lines.iter().all(|line| line.description.is_empty()) {
        all.push(blocks("description of the goods or services"));
    }
    all
}

fn number_format(bill: &Bill) -> Option<Finding> {
    let number = bill.text(Field::Number)?;
    let problem = match number.chars().find(|c| !c.is_ascii_alphanumeric() && !"/-".contains(*c)) {
        _ if number.chars().count() > LONGEST_NUMBER => format!("has more than {LONGEST_NUMBER} characters"),
        Some(other) => format!("has {other:?}, where only letters, digits, - and / are allowed"),
        None => return None,
    };
    Some(Finding::new(
        Severity::AskSupplier,
        "number_format",
        "CGST Rule 46(b)",
        format!("the number {number} {problem}"),
    ))
}

fn not_hers(bill: &Bill, own: Option<Gstin>) -> Option<Finding> {
    let (own, buyer) = (own?, bill.text(Field::BuyerGstin)?);
    (buyer != own.as_str()).then(|| {
        let evidence = format!("it is addressed to {buyer}, and your GSTIN is {own}");
        Finding::new(Severity::BlocksCredit, "not_hers", "CGST Act, section 16(2)", evidence)
            .doubting([Field::BuyerGstin])
    })
}
