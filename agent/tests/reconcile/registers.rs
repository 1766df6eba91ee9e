//! Purchase registers in each of their shapes.

use munshi_agent::internal::gst::Books;
use serde_json::json;

use crate::files::{KALPA, books, workbook};

/// What every shape below holds.
const TWO_BILLS: [&str; 2] = ["412 2026-07-03 125000.00 Invoice 0/900/900", "A-7 2026-07-25 1180.00 Invoice 180/0/0"];

fn described(books: &Books) -> Vec<String> {
    let line = |munshi_agent::internal::gst::Purchase { document, .. }: &munshi_agent::internal::gst::Purchase| {
        let [igst, cgst, sgst, _] = document.tax.each().map(|amount| amount.decimal().normalize());
        format!(
            "{} {} {} {:?} {igst}/{cgst}/{sgst}",
            document.number.as_deref().unwrap_or("-"),
            document.date.unwrap(),
            document.total.unwrap_or_default(),
            document.kind
        )
    };
    books.purchases.iter().map(line).collect()
}

fn read(text: &str) -> Books {
    books(text.replace("$G", KALPA), json!({})).unwrap()
}

#[test]
fn every_shape_reads_like_the_clean_one() {
    let tally = "Kalpa Crafts\nPurchase Register\nDate|Particulars|Voucher Type|Vch No.|Sales Tax No.|Narration|Gross Total|Purchase IGST 18%|CGST Paid @ 2.5%|CGST Paid @ 9%|SGST Paid @ 2.5%|SGST Paid @ 9%|IGST Paid|Round Off\n\
        3-Jul-26|Total Packaging|Purchase|1|$G|e-way bill no 99, bill no. 412 dt 3.7.26|125000||400|500|400|500\n25-Jul-26|Mira|Purchase|2||Against Inv.No: A-7.|1180|1000|||||180\n|Grand Total|||||126180|1000|400|500|400|500|180";
    let shapes = [
        "GSTIN of Supplier,Invoice Number,Invoice date,Invoice Value,Rate,Taxable Value,Integrated Tax Paid,Central Tax Paid,State/UT Tax Paid,Availed ITC Central Tax\n\
         $G,412,03-Jul-2026,125000,5,61600,0,400,400,400\n$G,A-7,25-Jul-2026,1180,18,1000,180,0,0,0\n$G,412,03-Jul-2026,125000,18,61600,0,500,500,500",
        "Vendor Name,Bill Number,Bill Date,Bill Status,Item Total,Total,CGST Rate %,CGST,SGST,IGST\n,,,,(Rs),(Rs),,(Rs),(Rs),(Rs)\nK,412,2026-07-03,Open,61600,62400,9,400,400,\nK,412,2026-07-03,Open,61600,62600,9,500,500,\n\
         K,9,2026-07-04,Void,1,2,9,1,1,\nM,A-7,2026-07-25,Paid,1000,1180,,,,180",
        "Party Name;Bill No;GSTIN No;Date;Bill Amount;CGST;;SGST;;IGST;\n;;;;;Rate;Amount;Rate;Amount;Rate;Amount\nK;412;$G;03/07/2026;₹1,25,000.00 Cr;9;400;9;400;;\n;;;;;9;500;9;500;;\nM;A-7;;25/07/2026;1,180;;-;;-;18;180 Dr\n;;;;1,26,180;;900;;900;;180",
        "Supplier\tInvoice No\tDate\tTotal\tIGST\tCGST\tSGST\nK\t412\t7/3/2026\t125.000,00\t0\t900,00\t900,00\nSupplier\tInvoice No\tDate\tTotal\tIGST\tCGST\tSGST\nM\tA-7\t7/25/2026\t1 180,00\t180,00\t0\t0",
        r#"{"bills": [{"vendor": {"name": "K"}, "invoice_number": 412, "date": "2026-07-03", "total": 125000, "cgstAmount": 900, "sgstAmount": 900.00},
            {"vendor": {"name": "M"}, "invoice_number": "A-7", "date": "2026-07-25", "total": "1,180", "igstAmount": 180, "cgstAmount": null}]}"#,
        tally,
    ];
    let as_workbook =
        books(workbook(&[("Register", &tally.replace("$G", KALPA).replace("3-Jul-26", "46206"))]), json!({})).unwrap();
    for read in shapes.map(read).into_iter().chain([as_workbook]) {
        assert_eq!(described(&read), TWO_BILLS, "{:?}", read.unreadable);
        assert!(read.unreadable.is_empty() && read.notes.iter().all(|note| !note.contains("own total")), "{read:?}");
    }
}

#[test]
fn a_column_map_covers_the_rest() {
    let text = "Who,Ref,When,Sum,Tax I,Tax A,Tax B\nK,412,03-07-2026,125000,,900,900\nM,A-7,25-07-2026,1180,180,,";
    assert!(books(text, json!({})).unwrap_err().contains("Its headings are: Who | Ref | When"));
    let mut map = json!({"name": "Who", "number": "Ref", "date": "When", "total": "Sum", "igst": ["Tax I"], "cgst": "Tax A", "sgst": "Tax B"});
    assert_eq!(described(&books(text, map.clone()).unwrap()), TWO_BILLS);
    map["number"] = "Reff".into();
    assert!(books(text, map).unwrap_err().contains("no column \"Reff\""));
}

#[test]
fn returns_and_negative_rows_are_credit_notes() {
    let read = read(
        "Party,Bill No,Date,Voucher Type,Total,IGST\nK,1,15-07-2026,Debit Note,118,18\nK,2,15-07-2026,Purchase,(118.00),-18\nK,,15-07-2026,Purchase,118,18\nK,,15-07-2026,Purchase,118,18",
    );
    let kinds = [
        "1 2026-07-15 118.00 CreditNote 18/0/0",
        "2 2026-07-15 118.00 CreditNote 18/0/0",
        "- 2026-07-15 118.00 Invoice 18/0/0",
        "- 2026-07-15 118.00 Invoice 18/0/0",
    ];
    assert_eq!(described(&read), kinds);
}

#[test]
fn only_tax_columns_and_purchase_rows_count() {
    let read = read(
        "Party,Bill No,Date,Voucher Type,IGST,IGST Amt,Freight IGST 18%\nK,1,15-07-2026,Purchase,18,180,1000\nC,2,15-07-2026,GST Sales,18,900,\nK,,16-07-2026,Payment,,,",
    );
    assert_eq!(described(&read), ["1 2026-07-15 0.00 Invoice 180/0/0"]);
    let sheet = "Party|Bill No|Date|IGST\nK|1|15-07-2026|18";
    let read = books(workbook(&[("Sales", sheet), ("Debit Notes", sheet)]), json!({})).unwrap();
    assert_eq!(described(&read), ["1 2026-07-15 0.00 CreditNote 18/0/0"]);
}

#[test]
fn credit_is_blocked_unless_plainly_eligible() {
    let read = read(
        "Party,Date,IGST,Eligible for ITC (Y/N),Availed ITC Integrated Tax\nA,15-07-2026,18,Input services,18\nB,15-07-2026,18,17(5),\nC,15-07-2026,18,Y,10\nD,15-07-2026,18,,0",
    );
    let blocked: Vec<i128> = read
        .purchases
        .iter()
        .map(|purchase| purchase.blocked.as_ref().map_or(0, |blocked| blocked.igst.paise()))
        .collect();
    assert_eq!(blocked, [0, 1800, 800, 0]);
}

#[test]
fn every_unreadable_row_is_reported_and_the_rest_are_read() {
    let read = read(
        "GSTIN,Bill No,Date,Total,IGST\n$G,1,15-07-2026,118,18\n$G,2,32-07-2026,118,18\n$G,3,15-07-2026,118,1O\n$G,4,15-07-2026,1,180,180\n$G,5,,118,18\n$G,1.2E+11,15-07-2026,118,18\n$G,7,15-07-2026\n27AAPFU0939F1ZA,8,15-07-2026,118,18",
    );
    let problems = [
        "\"32-07-2026\" is not a date",
        "\"1O\" under \"IGST\"",
        "may have shifted",
        "no date",
        "lost its digits",
        "cut short",
    ];
    for ((found, problem), row) in read.unreadable.iter().zip(problems).zip(3..) {
        assert!(found.row == Some(row) && found.problem.contains(problem), "{found}");
    }
    assert_eq!((read.unreadable.len(), read.purchases.len()), (6, 2));
    assert!(read.notes[0].contains("fails its check character in 1 row, the first being row 9"));
}

#[test]
fn doubts_about_a_whole_file_are_said() {
    assert!(
        read("Party,Date,IGST\nK,15-07-2026,18\nTotal,,36").notes[0]
            .contains("own total tax is ₹36.00, but its rows add up to ₹18.00")
    );
    assert!(read("Party,Date,IGST\nK,03/07/2026,18").notes[0].contains("could be read either way"));
    assert!(read("Party,Date,IGST\n").notes[0].contains("holds no purchase"));
    assert_eq!(read("Party,Date,IGST,Total\nK,15-07-2026,22.525,923.53").purchases[0].document.tax.igst.paise(), 2253);
    for (text, problem) in [
        ("Party;Date;IGST;Total\nK;15-07-2026;180;1.180", "row 2: \"1.180\" is not a clear amount"),
        ("", "is empty"),
        ("<html>", "web page"),
        ("Party,Date,IGST,IGST\nK,1,2,3", "two columns"),
        ("Party,Date,GST\nK,1,2", "no IGST, CGST or SGST"),
    ] {
        assert!(books(text, json!({})).unwrap_err().contains(problem), "{problem}");
    }
}

#[test]
fn each_table_of_a_sheet_is_read_by_its_own_headings_and_title() {
    let local = "Mira Sales\nLocal purchases\nDate,Party,Bill No,CGST,SGST,Total\n03-07-2026,K,412,900,900,125000\n";
    for below in [
        "Interstate\nParty,Date,Bill No,IGST,Total\nM,25-07-2026,A-7,180,1180\n,,,180,1180",
        "Debit Notes\nNil\nExpenses\nDate,Party,Bill No,IGST,Total\n1,2,3,4,5\n25-07-2026,M,A-7,180,1180",
        "\nSales\n04-07-2026,C,9,5,5,110\nRajasthan\nDate,Party,Bill No,IGST,Total\n25-07-2026,M,A-7,180,1180",
        "Date,Party,Bill No,IGST,Total\n,Cheque,Date,Amount\n,7,04-07-2026,500\n25-07-2026,M,A-7,180,1180",
        "Party,Bill No,Date,IGST,,Total\n,,,Rate,Amount,\nM,A-7,25-07-2026,18,180,1180",
        "\nSALES\n04-07-2026,C,9,5,5,110\n\nPurchases for July 2026\nDate,Party,Bill No,IGST,Total\n25-07-2026,M,A-7,180,1180",
        "Sales\nDate,Party,Bill No,IGST,Total\n04-07-2026,C,9,5,105\nPurchases\nDate,Party,Bill No,IGST,Total\n25-07-2026,M,A-7,180,1180\nDate,Place,Signature\n31-07-2026,Jaipur,",
    ] {
        let read = read(&format!("{local}{below}"));
        assert!(described(&read) == TWO_BILLS && read.unreadable.is_empty(), "{below}: {read:?}");
    }
    let second = |between: &str| described(&read(&format!("{local}{between}\n25-07-2026,K,9,9,9,118"))).remove(1);
    assert!(second("\nPurchase Returns").contains("CreditNote") && second(",Purchase Returns").contains("Invoice"));
    assert!(second("\nCancelled").contains("Invoice"));
    assert!(second(",Purchase Return\nDate,Party,Bill No,CGST,SGST,Total").contains("Invoice"));
    let unknown = read(&format!("{local}Date,Party,Bill No,GST,Total\n25-07-2026,M,A-7,180,1180"));
    assert!(unknown.unreadable[0].problem.contains("headed on row 5, which has no IGST"));
    let endless = "Date,Party,IGST\n15-07-2026,K,1\nParty,Date,IGST\nK,15-07-2026,1\n".repeat(1001);
    assert!(books(endless, json!({})).unwrap_err().contains("2000 tables"));
}

#[test]
fn a_sheet_that_is_hidden_or_named_as_something_else_is_not_the_books() {
    let sheet = |number| format!("Party|Bill No|Date|IGST\nK|{number}|15-07-2026|18");
    let names = ["B2B", "hidden", "Cancelled", "GSTR-2B", "Blocked ITC"];
    let sheets: Vec<_> = names.iter().zip(1..).map(|(name, number)| (*name, sheet(number))).collect();
    let sheets: Vec<_> = sheets.iter().map(|(name, text)| (*name, text.as_str())).collect();
    let read = books(workbook(&sheets), json!({})).unwrap();
    let found: Vec<_> = read.purchases.iter().map(|it| (it.document.number.as_deref(), it.blocked.is_some())).collect();
    assert_eq!(found, [(Some("1"), false), (Some("5"), true)]);
    assert!(read.notes[0].contains("it is hidden") && read.notes[4].contains("\"B2B\", \"Blocked ITC\" were all read"));
    assert!(books(workbook(&[("Blank", ""), sheets[1]]), json!({})).unwrap_err().contains("hidden"));
}

#[test]
fn a_title_that_is_not_plain_enough_to_heed_gets_a_note() {
    let table = "Party|Bill No|Date|IGST\nK|1|15-07-2026|18";
    let is_noted = |name: &str, text: &str| {
        let read = books(workbook(&[(name, text)]), json!({})).unwrap();
        read.notes.iter().any(|note| note.contains("was read as ordinary purchases"))
    };
    assert!(is_noted("DebitNotes", table) && is_noted("Sheet1", &format!("Ineligible - vehicles\n{table}")));
    assert!(is_noted("Sheet1", &format!("{table}\n\nReturns to Kalpa\n{table}")));
    assert!(!is_noted("GST Return Oct", &format!("Mira Sales\nNote: in rupees\n{table}")));
}

#[test]
fn eligibility_may_be_asked_either_way_round_or_said_in_a_remark() {
    for (heading, allows, blocks) in [
        ("ITC (Y/N)", "Y", "No"),
        ("Claim ITC?", "", "N"),
        ("ITC", "18.00 Dr", "0"),
        ("ITC Claim", "Oct-26", "Not allowed"),
        ("ITC Eligible/Not Eligible", "Yes", "No"),
        ("Remarks", "Not blocked", "Not eligible"),
        ("Blocked", "No", "Yes"),
        ("GST Credit", "Yes", "No"),
        ("ITC Status", "Not in 2B", "Do not claim"),
        ("Remarks", "No", "No ITC"),
        ("Not Eligible", "N", "Y"),
        ("Ineligible ITC", "0.00", "18"),
        ("Remarks", "blocked drain", "ITC blocked u/s 17(5)"),
    ] {
        let read = read(&format!("Party,Date,IGST,{heading}\nA,15-07-2026,18,{allows}\nB,15-07-2026,18,{blocks}"));
        assert!(read.purchases.iter().map(|it| it.blocked.is_some()).eq([false, true]), "{heading}");
    }
    let read =
        read("Party,Date,IGST,ITC Claimed,Remarks\nA,15-07-2026,18,No,for cancelled order\nB,15-07-2026,18,,CANCELLED");
    assert!(read.purchases.len() == 1 && read.purchases[0].blocked.is_none());
    assert!(read.notes[0].contains("under \"ITC Claimed\", first on row 2, was read as not claimed yet"));
}

#[test]
fn the_portals_figure_is_not_her_tax_and_a_doubtful_sum_is_said() {
    let read = |headings: &str| read(&format!("Party,Entry Date,Bill Dt,{headings}\nA,20-07-2026,15-07-2026,18,17,1"));
    let sheet = read("IGST as per Books,IGST as per GSTR2B,IGST Diff");
    assert!(described(&sheet) == ["- 2026-07-15 0.00 Invoice 18/0/0"] && sheet.notes.is_empty(), "{sheet:?}");
    assert!(read("IGST on goods,IGST on freight,Qty").notes[0].contains("were added up"));
    assert!(read("IGST 18%,IGST 5%,Qty").notes.is_empty());
}

#[test]
fn totals_and_excels_accounting_format_read_like_the_clean_one() {
    let header = "Party,Bill No,Date,Total,IGST,CGST,SGST";
    let rows =
        "K,412,03-07-2026,\" ₹ 1,25,000.00 \", ₹ -   ,₹ 900,₹ 900\nM,A-7,25-07-2026,₹ 1180,₹ 180, ₹ -   , ₹ -   ";
    for text in [
        format!("{header}\n{}", rows.replace('₹', "?")),
        format!("{header}\n,,,126180,180,900,900\n{rows}"),
        format!("{header}\n{}\n,,,1180,180,0,0\n,,,126180,180,900,900", rows.replace('\n', "\n,,,125000,0,900,900\n")),
        format!("{header}\nTotal,,,126180,180,900,900\n{rows}\nकुल,,,126180,180,900,900"),
    ] {
        let read = read(&text);
        assert!(described(&read) == TWO_BILLS && read.unreadable.is_empty() && read.notes.is_empty(), "{read:?}");
    }
    assert!(read(&format!("{header}\n,,,118,18,0,0\n{rows}")).unreadable[0].problem.contains("is not the total"));
}

#[test]
fn a_rate_table_on_two_sheets_is_refused_unless_one_is_blank() {
    let read = |second: &str| {
        let file = workbook(&[("hidden", second), ("Oct", "date|currency|rupees\n2026-10-01|USD|88")]);
        crate::files::with_files(&[("rates", file)], |paths| munshi_agent::internal::import::read_rate_file(&paths[0]))
    };
    assert_eq!(read("date|currency|rupees").unwrap().len(), 1);
    let refusal = read("date|currency|rupees\n2026-11-01|USD|95").unwrap_err();
    assert!(refusal.problem.contains("\"hidden\" (hidden), \"Oct\""), "{refusal}");
}

#[test]
fn an_amount_under_an_eligibility_heading_blocks_only_its_part() {
    for (heading, amount) in [("Ineligible ITC", 40), ("Eligible ITC", 60)] {
        let read = read(&format!("Party,Date,CGST,SGST,{heading}\nA,15-07-2026,50,50,{amount}"));
        assert_eq!(read.purchases[0].blocked.as_ref().unwrap().each().map(|part| part.paise()), [0, 2000, 2000, 0]);
    }
}

#[test]
fn a_table_that_is_zipped_by_itself_is_read() {
    let table = ("a.csv", b"Party,Date,IGST\nK,15-07-2026,18".to_vec());
    assert_eq!(books(crate::files::zipped(std::slice::from_ref(&table)), json!({})).unwrap().purchases.len(), 1);
    let two = crate::files::zipped(&[("b.csv", table.1.clone()), table]);
    assert!(books(two, json!({})).unwrap_err().contains("must hold one"));
}
