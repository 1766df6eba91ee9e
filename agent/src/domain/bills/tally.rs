//! Writes bills as vouchers that Tally imports.

use quick_xml::escape::escape;

use super::{Bill, DocumentKind, Field};
use crate::domain::gst::Heads;
use crate::domain::money::Money;

/// Each ledger with its debit, which is negative for a credit. They always sum to zero.
fn postings(bill: &Bill) -> Vec<(String, Money)> {
    let (document, total) = (bill.document(), bill.amount(Field::Total).unwrap_or_default());
    let taxable = document.taxable.unwrap_or(total - document.tax.total());
    let mut all = vec![(document.supplier().to_owned(), -total), ("Purchases".into(), taxable)];
    // Under reverse charge she owes the tax to the government, and not to the supplier.
    let owes_the_tax = bill.is_reverse_charge() && (total - taxable).abs() < Money::RUPEE;
    for (head, tax) in Heads::NAMES.into_iter().zip(document.tax.each()) {
        all.push((format!("Input {head}"), tax));
        all.extend(owes_the_tax.then(|| (format!("Reverse Charge {head} Payable"), -tax)));
    }
    let rest = -all.iter().map(|(_, debit)| *debit).sum::<Money>();
    all.push((if rest.abs() <= Money::RUPEE { "Round Off" } else { "Other Charges" }.into(), rest));
    all.retain(|(_, debit)| !debit.is_zero());
    let is_returned = bill.kind == DocumentKind::CreditNote;
    all.into_iter().map(|(ledger, debit)| (ledger, if is_returned { -debit } else { debit })).collect()
}

fn element(name: &str, text: impl ToString) -> String {
    // XML can hold no control character, escaped or not.
    format!("<{name}>{}</{name}>", escape(text.to_string().replace(char::is_control, " ")))
}

fn voucher(bill: &Bill) -> String {
    // A supplier's credit note is a debit note in her books.
    let kind = if bill.kind == DocumentKind::CreditNote { "Debit Note" } else { "Purchase" };
    let date = bill.date().map(|date| date.strftime("%Y%m%d").to_string()).unwrap_or_default();
    let heading = [
        element("DATE", &date),
        element("VOUCHERTYPENAME", kind),
        element("REFERENCE", bill.text(Field::Number).unwrap_or_default()),
        element("REFERENCEDATE", &date),
        element("PARTYLEDGERNAME", bill.document().supplier()),
        element("PARTYGSTIN", bill.text(Field::SupplierGstin).unwrap_or_default()),
    ];
    // Tally writes a debit as a negative amount that is "deemed positive".
    let entries = postings(bill).into_iter().map(|(ledger, debit)| {
        let is_debit = if debit > Money::ZERO { "Yes" } else { "No" };
        let parts = [element("LEDGERNAME", ledger), element("ISDEEMEDPOSITIVE", is_debit), element("AMOUNT", -debit)];
        format!("<ALLLEDGERENTRIES.LIST>{}</ALLLEDGERENTRIES.LIST>", parts.concat())
    });
    let body = heading.into_iter().chain(entries).collect::<Vec<_>>().join("\n");
    format!("<TALLYMESSAGE><VOUCHER VCHTYPE=\"{kind}\" ACTION=\"Create\">\n{body}\n</VOUCHER></TALLYMESSAGE>\n")
}

pub fn tally_vouchers<'a>(bills: impl IntoIterator<Item = &'a Bill>) -> String {
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<ENVELOPE><HEADER><TALLYREQUEST>Import Data</TALLYREQUEST></HEADER><BODY><IMPORTDATA>\n\
         <REQUESTDESC><REPORTNAME>Vouchers</REPORTNAME></REQUESTDESC><REQUESTDATA>\n{}</REQUESTDATA></IMPORTDATA></BODY></ENVELOPE>\n",
        bills.into_iter().map(voucher).collect::<String>()
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::bills::{Origin, Value};

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn every_voucher_balances(paise in prop::array::uniform6(0..9_000_000i64), is_note: bool, is_reverse: bool) {
            let mut bill = Bill { kind: if is_note { DocumentKind::CreditNote } else { DocumentKind::TaxInvoice }, ..Bill::default() };
            for (field, paise) in Field::ALL.into_iter().filter(|it| it.is_amount()).zip(paise) {
                bill.set(field, Some(Value::from(Origin::Owner, Money::from_paise(paise))));
            }
            bill.set(Field::ReverseCharge, is_reverse.then(|| Value::from(Origin::Owner, "yes")));
            bill.set(Field::SupplierName, Some(Value::from(Origin::Owner, "A & <B>")));
            let xml = tally_vouchers([&bill]);
            let amounts = xml.split("<AMOUNT>").skip(1).map(|rest| rest.split('<').next().unwrap().parse::<Money>().unwrap());
            prop_assert_eq!(amounts.sum::<Money>(), Money::ZERO);
            let owed = Money::from_paise(if is_note { -paise[5] } else { paise[5] });
            let expected = format!("<AMOUNT>{owed}<");
            prop_assert!(xml.contains("A &amp; &lt;B&gt;") && xml.contains(&expected));
        }
    }
}
