//! Reading and checking, on bills that are written as text.

use base64::Engine;
use jiff::civil::date;
use proptest::prelude::*;
use serde_json::json;

use super::read::{documents_in, read};
use super::*;
use crate::domain::gst::Gstin;

const HERS: &str = "08AAKFK4821M1ZY";
const BILL: &str = "\
                    TAX INVOICE
Dhavira Brass Works                     Invoice No.        Dated
Moradabad                               DB/451             3-Oct-26
GSTIN/UIN: 09ZZBFD4410R1Z5              Buyer's Order No.  Dated
Buyer (Bill to)                         PO-17              28-Sep-26
Kalakriti Handicrafts
GSTIN/UIN: 08AAKFK4821M1ZY              Transporter GSTIN: 27AAPFU0939F1ZV
Place of Supply: Rajasthan

Description of Goods      HSN      Quantity       Rate        Amount
Brass diya                8306       10 pcs     120.00      1,200.00
Brass bell                8306        5 pcs     161.00        805.00
                     IGST @ 5%                                100.25
                     Round Off                               (-)0.25
                     Total                                  2,105.00
INR Two Thousand One Hundred Five Only
                                              Authorised Signatory";

fn bill(text: &str) -> Bill {
    read(&Page::all_in_text(text), None, None)
}

fn changed(changes: &[(&str, &str)]) -> String {
    changes.iter().fold(BILL.to_owned(), |text, (from, to)| {
        assert!(text.contains(from), "{from}");
        text.replace(from, to)
    })
}

fn findings(bill: &Bill) -> Vec<Finding> {
    bill.findings(Gstin::parse(HERS), date(2026, 12, 1))
}

#[test]
fn reads_a_sound_bill_with_no_doubt() {
    let bill = bill(BILL);
    assert_eq!(
        Field::ALL.map(|field| bill.text(field).unwrap_or("-")).join("|"),
        "Dhavira Brass Works|09ZZBFD4410R1Z5|Kalakriti Handicrafts|08AAKFK4821M1ZY|DB/451|2026-10-03|08|PO-17|-|2005.00|100.25|-|-|-|2105.00"
    );
    assert_eq!((bill.lines[1].description.as_str(), bill.lines[1].quantity), ("Brass bell", Some(5.into())));
    assert_eq!(bill.values[&Field::Total].spot.unwrap().top, 14.0 * 12.0);
    assert_eq!((findings(&bill), bill.doubts(&[]).len()), (Vec::new(), 0));
}

#[test]
fn each_check_can_fail_and_the_value_stays_as_printed() {
    let irn = format!("IRN: {}\nINR", "ab".repeat(32));
    for (from, to, code, field, value) in [
        ("4410R1Z5", "4410R1Z6", "gstin_check", Field::SupplierGstin, Some("09ZZBFD4410R1Z6")),
        ("4410R1Z5", "4410R1Z", "gstin_check", Field::SupplierGstin, Some("09ZZBFD4410R1Z")),
        ("2,105.00", "2,205.00", "total", Field::Total, Some("2205.00")),
        ("@ 5%", "@ 12%", "rate", Field::Igst, Some("100.25")),
        ("Rajasthan", "Uttar Pradesh", "tax_head", Field::Igst, Some("100.25")),
        ("IGST @ 5%", "CGST     ", "halves", Field::Cgst, Some("100.25")),
        ("One Hundred", "Nine Hundred", "words", Field::Total, Some("2105.00")),
        ("3-Oct-26", "3-Oct-27", "date", Field::Date, Some("2027-10-03")),
        ("INR", &irn, "irn", Field::Number, Some("DB/451")),
        ("DB/451", "      ", "missing_particular", Field::Number, None),
        ("GSTIN/UIN: 08AAKFK4821M1ZY", "                          ", "missing_particular", Field::BuyerGstin, None),
        (HERS, "08ZZTFS7302M1ZF", "not_hers", Field::BuyerGstin, Some("08ZZTFS7302M1ZF")),
    ] {
        let bill = bill(&changed(&[(from, to)]));
        let found = findings(&bill);
        assert!(found.iter().any(|it| it.code == code), "{code}: {found:?}");
        assert_eq!((bill.text(field), bill.doubts(&found).contains_key(&field)), (value, true), "{code}");
    }
}

#[test]
fn only_some_gaps_block_credit() {
    let gravest = |from, to| findings(&bill(&changed(&[(from, to)]))).first().map(|it| it.severity);
    assert_eq!(gravest("Place of Supply: Rajasthan", ""), Some(Severity::BlocksCredit));
    assert_eq!(gravest("3-Oct-26", "3-Oct-24"), Some(Severity::BlocksCredit));
    assert_eq!(gravest("Authorised Signatory", ""), Some(Severity::AskSupplier));
    assert_eq!(gravest("DB/451           ", "DB/2026-27/000451"), Some(Severity::AskSupplier));
    assert_eq!(
        gravest(
            "      Round Off                               (-)0.25",
            "      Taxable value  2,005.00\nBrass tray                8306        1 pcs      50.00         50.00"
        ),
        None
    );
}

#[test]
fn a_title_tells_the_kind_and_a_label_does_not() {
    for (title, kind) in [
        ("CREDIT NOTE", DocumentKind::CreditNote),
        ("Debit Note", DocumentKind::DebitNote),
        ("Bill of Supply", DocumentKind::BillOfSupply),
        ("PROFORMA INVOICE", DocumentKind::Quotation),
        ("PURCHASE ORDER", DocumentKind::PurchaseOrder),
        ("Delivery Challan", DocumentKind::DeliveryNote),
        ("Delivery Challan cum Tax Invoice", DocumentKind::TaxInvoice),
        ("Tax Invoice/Bill of Supply/Cash Memo\nDelivery Note", DocumentKind::TaxInvoice),
    ] {
        assert_eq!(bill(&changed(&[("TAX INVOICE", title)])).kind, kind, "{title}");
    }
    assert_eq!(bill("Dear Asha,\nThe cups came today.").kind, DocumentKind::Unknown);
}

#[test]
fn a_file_parts_into_bills_and_a_second_copy_is_not_one() {
    let numbers = |pages: &[&str]| {
        let documents = documents_in(Page::all_in_text(&pages.join("\u{c}")));
        Vec::from_iter(
            documents.iter().map(|it| (read(it, None, None).text(Field::Number).unwrap().to_owned(), it.len())),
        )
    };
    let (next, copy) = (changed(&[("DB/451", "DB/452")]), changed(&[("TAX INVOICE", "TAX INVOICE (Duplicate)")]));
    assert_eq!(
        numbers(&[BILL, &copy, "e-Way Bill\nValue  2,105.00", &next]),
        [("DB/451".into(), 1), ("DB/452".into(), 1)]
    );
    let (top, rest) = BILL.split_at(BILL.find("Brass bell").unwrap());
    assert_eq!(numbers(&[top, rest]), [("DB/451".into(), 2)]);
}

#[test]
fn a_qr_code_supplies_what_is_missing_and_objects_to_what_differs() {
    let irn = einvoice::irn_of(&bill(BILL)).unwrap();
    let data = json!({"SellerGstin": "09ZZBFD4410R1Z5", "BuyerGstin": HERS, "DocNo": "DB/451", "DocTyp": "INV", "DocDt": "03/10/2026", "TotInvVal": 2105, "Irn": irn});
    let token = format!(
        "e30.{}.c2ln",
        base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(json!({"data": data.to_string()}).to_string())
    );
    let with_qr = |from, to| read(&Page::all_in_text(&changed(&[(from, to)])), SignedQr::parse(&token), None);
    let codes = |bill: &Bill| Vec::from_iter(findings(bill).iter().map(|it| it.code));
    let supplied = with_qr("DB/451", "      ");
    assert_eq!((supplied.text(Field::Number), codes(&supplied)), (Some("DB/451"), vec!["qr_unchecked"]));
    assert!(codes(&with_qr("3-Oct-26", "4-Oct-26")).contains(&"qr"));
    assert_eq!(bills_in_json(&json!({"SignedQRCode": token})).unwrap()[0].text(Field::Total), Some("2105.00"));
    assert_eq!(SignedQr::parse("upi://pay?pa=a.b@c.d"), None);
}

fn across(texts: &[String]) -> Vec<&'static str> {
    let bills: Vec<Bill> = texts.iter().map(|text| bill(text)).collect();
    let found = findings_across(&Vec::from_iter(bills.iter().map(|it| (it, "a.pdf")))).pop().unwrap();
    found.iter().map(|it| it.code).collect()
}

#[test]
fn each_finding_across_bills_can_be_made() {
    let later = [("DB/451", "DB/470"), ("3-Oct-26", "9-Nov-26")];
    let second = |changes: &[(&str, &str)]| across(&[BILL.into(), changed(changes)]);
    assert_eq!(second(&later), [""; 0]);
    assert_eq!(second(&[("DB/451", "db-451")]), ["duplicate"]);
    assert_eq!(second(&later[..1]), ["near_duplicate"]);
    assert_eq!(second(&[later[0], later[1], ("Dhavira Brass Works", "Omkal Metal Company")]), ["two_names"]);
    assert_eq!(second(&[("09ZZBFD4410R1Z5", "08ZZCFN9046E1Z5")]), ["two_gstins"]);
    assert_eq!(second(&[later[0], later[1], ("120.00", "140.00")]), ["price_drift"]);
    assert_eq!(across(&["Tax Invoice\nGrand Total  50,000.00".into()]), ["round_amount"]);
}

#[test]
fn a_bill_is_held_against_its_order_and_its_delivery() {
    let order = |price: &str| {
        format!(
            "PURCHASE ORDER\nPO No: PO-17\nVendor\nDhavira Brass Works\nGSTIN: 09ZZBFD4410R1Z5\n\nItem           Qty        Rate\nBrass diya      10      {price}\nBrass bell       5      161.00"
        )
    };
    let delivery = |count: &str| changed(&[("TAX INVOICE", "DELIVERY CHALLAN"), ("10 pcs", count)]);
    assert_eq!(across(&[order("120.00"), delivery("10 pcs"), BILL.into()]), [""; 0]);
    assert_eq!(across(&[order("120.00"), delivery(" 8 pcs"), BILL.into()]), ["three_way"]);
    assert_eq!(across(&[order("110.00"), BILL.into()]), ["three_way", "no_delivery_note"]);
}

#[test]
fn an_agreements_terms_are_its_own_sentences() {
    let text = "SUPPLY AGREEMENT\n1. Term\nThis Agreement shall remain in force for two years from the day on which it is\nsigned. The Supplier may terminate it by giving the Buyer 15 days' notice.\n\
        2. Neither party shall be liable to the other for any consequential loss at all.\n3. Prices are exclusive of GST, and the Buyer shall pay Rs. 500 a crate for packing and for the carriage of goods.";
    let pages = Page::all_in_text(text);
    assert_eq!(read(&pages, None, None).kind, DocumentKind::Agreement);
    let clauses = Vec::from_iter(clauses_in(&pages).into_iter().map(|it| (it.clone(), Topic::by_rule(&it.quote))));
    assert!(clauses.iter().all(|(it, _)| text.replace('\n', " ").contains(&it.quote)));
    let terms = terms_of(&clauses);
    let found =
        Vec::from_iter(terms.iter().filter(|it| !it.clauses.is_empty()).map(|it| (it.topic, it.one_sided.as_deref())));
    assert_eq!(found, [(Topic::Term, None), (Topic::Notice, Some("supplier")), (Topic::Liability, None)]);
}

proptest! {
    #![proptest_config(crate::support::testing::seeded())]

    #[test]
    fn no_damage_to_a_bill_stops_the_reader(cuts in prop::collection::vec((0..BILL.len(), "[₹é:%/=.,\n\u{c} 0-9a-z-]{0,4}|  |999999999999999"), 0..12)) {
        let mut text = BILL.to_owned();
        for (at, scrap) in cuts {
            text.insert_str(text.floor_char_boundary(at), &scrap);
        }
        for pages in documents_in(Page::all_in_text(&text)) {
            let bill = read(&pages, None, None);
            let is_doubted = bill.doubts(&findings(&bill)).contains_key(&Field::Total);
            prop_assert!(!bill.kind.is_booked() || bill.text(Field::Total).is_some() || is_doubted);
        }
    }
}
