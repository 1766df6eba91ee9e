//! Columns of a register that were not recognised, and that matter.

use munshi_agent::internal::gst::Books;
use serde_json::{Value, json};

use crate::files::{KALPA, books};

fn read(text: &str, map: Value) -> Books {
    books(text.replace("$G", KALPA), map).unwrap()
}

fn unread(books: &Books) -> String {
    let all = books.headers.iter().flat_map(|header| header.unread());
    Vec::from_iter(all.map(|(column, like)| format!("{}: {}", column.heading, like.in_words()))).join(", ")
}

#[test]
fn a_column_that_matters_is_known_by_what_it_holds() {
    for (text, expected) in [
        (
            "Date,Party,Taxable,Outside,CGST,SGST,Total\n14-07-2026,K,1000,,90,90,1180\n15-07-2026,M,2000,360,,,2360",
            "Outside: tax",
        ),
        ("Date,Party,Levy,CGST,SGST,Total\n15-07-2026,M,360,0,0,2360", "Levy: tax"),
        ("Date,Party,Taxable,IGST,Centre,Province\n15-07-2026,M,2000,0,180,180", "Centre: tax, Province: tax"),
        ("Date,Party,Other Tax,CGST,SGST\n15-07-2026,M,360,0,0", "Other Tax: tax"),
        ("Date,Party,Reg,IGST\n15-07-2026,K,$G,18\n15-07-2026,M,URD,0", "Reg: GSTINs"),
        (
            "Date,Party,Their Ref,Paper,IGST\n15-07-2026,K,412,A/7,18\n16-07-2026,M,97,B/9,18",
            "Their Ref: bill numbers, Paper: bill numbers",
        ),
        (
            "Date,Party,Vch No,Qty,Due,Weight,IGST\n15-07-2026,K,1,12,20-07-2026,1.5,18\n16-07-2026,M,2,7,21-07-2026,2.5,18",
            "",
        ),
        ("Date,Party,Taxable,Freight,IGST,Total\n15-07-2026,K,1000,73,180,1253", ""),
        ("Date,Party,Taxable,GST Rate,IGST,Total\n15-07-2026,K,100,5,0,100", ""),
    ] {
        let read = read(text, json!({}));
        assert_eq!((unread(&read).as_str(), read.is_complete()), (expected, expected.is_empty()), "{text}");
    }
}

#[test]
fn naming_or_ignoring_a_column_completes_the_books() {
    let text = "Date,Party,Levy,CGST,SGST,Total\n15-07-2026,M,360,0,0,2360";
    for (map, igst) in [(json!({"igst": "Levy"}), 36000), (json!({"ignore": "Levy"}), 0)] {
        let read = read(text, map);
        assert!(read.is_complete() && read.purchases[0].document.tax.igst.paise() == igst);
    }
}

#[test]
fn a_row_with_only_a_total_tax_is_not_a_row_with_no_tax() {
    let read = read("Date,Party,IGST,Total Tax\n14-07-2026,K,180,180\n15-07-2026,M,,360\n16-07-2026,P,,0", json!({}));
    assert!(
        read.unreadable.len() == 1
            && read.unreadable[0].to_string().contains("row 3: its tax of ₹360.00 is only under")
    );
}

#[test]
fn parts_that_do_not_reach_their_total_are_pointed_out() {
    let short = |total: u32| {
        let read = read(&format!("Date,Party,Taxable,IGST,Total\n14-07-2026,K,10000,0,{total}"), json!({}));
        read.headers[0].needs_a_look().then(|| read.headers[0].shortfall.clone().unwrap())
    };
    assert!(short(11800).unwrap().contains("1 bill, first on row 2, by ₹1,800.00") && short(10010).is_none());
}

#[test]
fn a_register_of_credit_notes_is_read_by_the_notes_own_number_and_date() {
    for (text, kind) in [
        ("Vendor Credit Date,Vendor Credit#,Vendor Name,IGST\n2026-07-20,CN2,K,360", "CreditNote"),
        (
            "GSTIN,Note/Refund Voucher Number,Note/Refund Voucher date,Invoice No,Invoice Date,IGST\n$G,CN2,20-Jul-2026,41,01-06-2026,360",
            "CreditNote",
        ),
        ("Party,Bill No,Date,IGST,Debit Note No,Debit Note Date\nK,CN2,20-07-2026,360,DN1,25-07-2026", "Invoice"),
    ] {
        let document = read(text, json!({})).purchases.remove(0).document;
        assert_eq!(
            format!("{} {} {:?}", document.number.unwrap(), document.date.unwrap(), document.kind),
            format!("CN2 2026-07-20 {kind}")
        );
    }
}
