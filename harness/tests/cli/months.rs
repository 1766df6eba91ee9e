//! Stories over several months, in which a document could be claimed twice or credit be lost.

use serde_json::{Value, json};

use crate::home::Home;
use crate::releases::of_release;
use crate::shop::{Bill, gstin, ids, shop};

const OTHER: Bill = (1, "MG/1", "01-07-2026", 100);

fn bill(igst: u32) -> Bill<'static> {
    (0, "11", "05-07-2026", igst)
}

/// An approved July, in which she has said `ruling` of bill 11.
fn july(portal: &[Bill], books: &[Bill], ruling: &str) -> Home {
    let home = shop();
    let month = home.month("2026-07", &[&[OTHER], portal].concat(), &[&[OTHER], books].concat()).reconciled("2026-07");
    if !ruling.is_empty() {
        let [books, portal] = ids(&month, "11");
        home.run(&format!("review {} --by owner", ruling.replace("BOOKS", &books).replace("PORTAL", &portal)), 0);
    }
    home.approved("2026-07");
    home
}

fn august_with(home: &Home, section: &str, list: &str, document: Value) -> Value {
    let docdata = json!({section: [{"ctin": gstin(0), list: [document]}]});
    let statement = json!({"data": {"gstin": "27AAPFU0939F1ZV", "rtnprd": "082026", "docdata": docdata}});
    home.month("2026-08", &[], &[]).write("data/gstr2b/2026-08/2b.json", statement.to_string()).reconciled("2026-08")
}

fn amended(home: &Home, number: &str, igst: u32) -> Value {
    let day = "05-07-2026";
    let invoice = json!({"oinum": "11", "oidt": day, "inum": number, "dt": day, "txval": igst * 10, "igst": igst, "itcavl": "Y", "rev": "N"});
    august_with(home, "b2ba", "inv", invoice)["claimable"]["igst"].clone()
}

#[test]
fn an_amendment_moves_the_claim_to_what_it_should_have_been() {
    for (portal, books, ruling, revised, moved) in [
        (1000, 1000, "", 600, "-400.00"),
        (1000, 1000, "", 1500, "0.00"),
        (1000, 600, "same BOOKS PORTAL", 600, "0.00"),
        (1000, 1500, "same BOOKS PORTAL", 1500, "500.00"),
        (1000, 1000, "block PORTAL --reason gifts", 600, "0.00"),
    ] {
        assert_eq!(
            amended(&july(&[bill(portal)], &[bill(books)], ruling), "11", revised),
            moved,
            "{portal} {books} {revised}"
        );
    }
}

#[test]
fn a_bill_that_comes_back_under_another_number_is_not_claimed_unasked() {
    let home = july(&[bill(1000)], &[bill(1000)], "");
    assert_eq!(amended(&home, "77", 1000), "0.00");
    home.approved("2026-08");
    let (renumbered, respelt) = ((0, "77", "05-07-2026", 1000), (0, "KA/26-27/11", "05-07-2026", 1000));
    let month = home
        .month("2026-09", &[renumbered, respelt], &[renumbered, (0, "11", "06-07-2026", 1000)])
        .reconciled("2026-09");
    assert_eq!([&month["claimable"]["igst"], &month["counts"]["review"]], [&json!("0.00"), &json!(1)]);
    home.approved("2026-09");
    home.run("audit verify", 0);
}

#[test]
fn a_block_outlives_a_correction_of_the_books() {
    let home = july(&[], &[bill(900)], "block BOOKS --reason gifts");
    let month = home.month("2026-08", &[bill(1000)], &[(0, "11", "06-07-2026", 1000)]).reconciled("2026-08");
    assert_eq!([&month["claimable"]["igst"], &month["apart"]["blocked"]["igst"]], ["0.00", "1000.00"]);
}

#[test]
fn a_purchase_that_the_years_register_has_dropped_is_put_to_her() {
    let month = july(&[], &[bill(1000)], "").month("2026-08", &[bill(1000)], &[OTHER]).reconciled("2026-08");
    assert_eq!([&month["claimable"]["igst"], &month["rows"][0]["status"]], ["0.00", "review"]);
}

#[test]
fn what_a_later_download_adds_to_an_approved_month_is_counted() {
    let home = july(&[], &[bill(1000)], "");
    home.month("2026-07", &[OTHER, bill(1000)], &[OTHER, bill(1000)]).month("2026-08", &[], &[]);
    home.run("reconcile --gstr2b data/gstr2b/2026-07 --books data/invoices/2026-07", 0).says("not what you approved");
    let month =
        home.json("reconcile --gstr2b data/gstr2b/2026-07 data/gstr2b/2026-08 --books data/invoices/2026-08", 0);
    assert_eq!(month["claimable"]["igst"], "1000.00");
}

#[test]
fn she_is_told_what_the_rules_cannot_settle() {
    let home = july(&[bill(1000)], &[bill(600)], "same BOOKS PORTAL");
    let note =
        json!({"ntnum": "CN/1", "dt": "05-08-2026", "typ": "C", "txval": 4000, "igst": 400, "itcavl": "Y", "rev": "N"});
    let month = august_with(&home, "cdnr", "nt", note);
    assert!(month["notes"].to_string().contains("bills were not all claimed: CN/1"));
    assert_eq!(
        home.json(&format!("review block {} --by owner --reason excess", ids(&month, "CN/1")[1]), 0)["total"]["igst"],
        "0.00"
    );

    let notes = home.month("2026-09", &[(0, "11", "20-09-2026", 4000)], &[]).reconciled("2026-09")["notes"].to_string();
    assert!(
        notes.contains("No claim is approved for August 2026") && notes.contains("the same number with another date"),
        "{notes}"
    );
    let statement = "data/gstr2b/2026-09/2b.json";
    let notes = home.write(statement, home.read(statement).replace("27AAPFU0939F1ZV", &gstin(3))).reconciled("2026-09")
        ["notes"]
        .to_string();
    assert!(notes.contains("your earlier claims are of 27AAPFU0939F1ZV"), "{notes}");
}

fn table4(month: &Value, rows: &[&str]) -> Vec<Value> {
    let amount = |name: &&str| {
        month["table4"].as_array().unwrap().iter().find(|row| row["row"] == *name).unwrap()["amount"]["igst"].clone()
    };
    rows.iter().map(amount).collect()
}

#[test]
fn a_blocked_credit_note_is_deducted_once_its_bill_is_claimed() {
    let note = json!({"ntnum": "CN/1", "dt": "05-08-2026", "typ": "C", "igst": 400, "itcavl": "Y", "rev": "N"});
    // The second supplier has no bill that Munshi knows to be unclaimed, so her ruling is all that there is to go by.
    for (in_july, in_september, claimed) in [(&[][..], &[bill(1000)][..], "600.00"), (&[bill(1000)], &[], "0.00")] {
        let home = july(&[bill(1000)], in_july, "");
        let august = august_with(&home, "cdnr", "nt", note.clone());
        home.run(&format!("review block {} --by owner --reason unclaimed", ids(&august, "CN/1")[1]), 0);
        home.approved("2026-08");
        assert_eq!(home.month("2026-09", &[], in_september).reconciled("2026-09")["claimable"]["igst"], claimed);
        home.approved("2026-09");
        assert_eq!(home.month("2026-10", &[], &[]).reconciled("2026-10")["claimable"]["igst"], "0.00");
    }
}

#[test]
fn only_credit_that_was_reported_in_time_outlives_the_deadline() {
    let home = july(&[bill(1000)], &[], "");
    let late = (0, "95", "06-07-2026", 70);
    home.month("2027-12", &[late], &[bill(1000), late]);
    let month = home.json("reconcile --gstr2b data/gstr2b/2027-12 --books data/invoices/2027-12 --as-of 2028-01-15", 0);
    assert_eq!(table4(&month, &["4C", "4D(1)", "4D(2)"]), ["1000.00", "1000.00", "70.00"]);
}

#[test]
fn the_rest_of_a_bill_that_was_booked_short_is_added_to_it() {
    let home = july(&[bill(1000)], &[bill(600)], "same BOOKS PORTAL");
    let (more, the_rest) = ((0, "11", "03-08-2026", 300), (0, "11", "03-09-2026", 100));
    let month = home.month("2026-08", &[], &[more]).reconciled("2026-08");
    assert_eq!(month["claimable"]["igst"], "300.00");
    assert!(month["corrections"][0]["reason"].as_str().unwrap().starts_with("Your books have changed."));
    home.approved("2026-08");
    let month = home.month("2026-09", &[], &[bill(600), more, the_rest]).reconciled("2026-09");
    assert_eq!(json!([month["claimable"]["igst"], month["at_risk"]]), json!(["100.00", []]));
}

#[test]
fn one_row_for_two_bills_is_claimed_once() {
    let (first, second) = ((0, "2368", "05-07-2026", 300), (0, "2369", "06-07-2026", 500));
    let home = shop();
    let month = home.month("2026-07", &[first, second], &[(0, "2368/2369", "06-07-2026", 800)]).reconciled("2026-07");
    for number in ["2368", "2369"] {
        home.run(&format!("review same {} --by owner", ids(&month, number).join(" ")), 0);
    }
    assert_eq!(home.approved("2026-07")["total"]["igst"], "800.00");
    let august = home.month("2026-08", &[], &[(0, "2368/2369", "06-07-2026", 700)]).reconciled("2026-08");
    assert_eq!(table4(&august, &["4B(2)", "4C"]), ["100.00", "-100.00"]);
}

#[test]
fn an_approved_month_never_changes() {
    let home = july(&[bill(1000)], &[bill(600)], "same BOOKS PORTAL");
    let shown = || {
        home.reconciled("2026-07");
        (home.json("review show 2026-07", 0), std::fs::read(home.path("reports/itc-2026-07.xlsx")).unwrap())
    };
    let before = shown();
    assert_eq!(table4(&before.0, &["4B(2)", "4C"]), ["400.00", "700.00"]);
    home.run(&format!("memory forget {} --by owner", home.json("memory", 0)["memory"][0]["entry"]), 0);
    assert!(before == shown());
    // The pair is doubtful again, so the next month gives its credit back until she decides.
    assert_eq!(home.month("2026-08", &[], &[]).reconciled("2026-08")["claimable"]["igst"], "-600.00");

    home.store().execute_batch("DROP TRIGGER records_no_update; UPDATE records SET record = record || ' '").unwrap();
    home.run("audit verify", 1).says("The record of July 2026 is not the one that was approved");
}

#[test]
fn a_claim_of_the_first_release_is_corrected_like_any_other() {
    let home = of_release("0.1.0");
    let waiting = home.json("review list", 0)["months"][0]["id"].as_str().unwrap().to_owned();
    assert_eq!(table4(&home.json("review show 2026-07", 0), &["4B(1)", "4C"]), ["70.00", "1200.00"]);
    assert_eq!(home.json(&format!("review approve {waiting} --by owner"), 0)["total"]["igst"], "50530.00");
    let corrected = [(0, "KA/1", "03-07-2026", 600), (1, "MG/2", "20-07-2026", 70)];
    assert_eq!(home.month("2026-09", &[], &corrected).reconciled("2026-09")["claimable"]["igst"], "-400.00");
    home.approved("2026-09");
    assert_eq!(home.json("audit verify", 0)["claims"], 3);
}

#[test]
fn a_wrong_or_swapped_file_is_named_as_such() {
    let home = july(&[], &[], "");
    home.month("2026-11", &[(0, "70", "05-11-2026", 10)], &[bill(1000)]);
    for (statement, books, exit, said) in [
        ("invoices", "gstr2b", 2, "seem to be swapped"),
        ("gstr2b", "gstr2b", 2, "is a GSTR-2B, not a purchase register"),
        ("invoices", "invoices", 2, "looks like a purchase register"),
        ("gstr2b", "invoices", 0, "another month's register: its bills are of July 2026"),
    ] {
        home.run(&format!("reconcile --gstr2b data/{statement}/2026-11 --books data/{books}/2026-11"), exit).says(said);
    }
}

#[test]
fn a_later_register_can_cancel_a_bill_but_lifts_no_block_by_silence() {
    let (home, books) = (shop(), |month: &str| format!("data/invoices/{month}/books.csv"));
    home.month("2026-07", &[OTHER, bill(1000)], &[OTHER, bill(1000)]);
    let marked = |month: &str, heading: &str, [first, second]: [&str; 2]| {
        let text = home.read(&books(month)).replace("IGST\n", &format!("IGST,{heading}\n"));
        home.write(
            &books(month),
            text.replace(",100\n", &format!(",100,{first}\n")).replace(",1000\n", &format!(",1000,{second}\n")),
        );
        home.reconciled(month)["claimable"]["igst"].clone()
    };
    assert_eq!(marked("2026-07", "Eligible", ["No", "ITC Available"]), "1000.00");
    home.approved("2026-07");
    home.month("2026-08", &[], &[OTHER, bill(1000)]);
    assert_eq!(marked("2026-08", "Cancelled", ["No", "Yes"]), "-1000.00");
    home.month("2026-08", &[], &[OTHER, bill(1000)]);
    assert_eq!(marked("2026-08", "Ledger", ["Purchases", "Purchase - Ineligible ITC"]), "-1000.00");
}

#[test]
fn a_claimed_bill_that_her_books_rewrite_is_put_to_her() {
    let home = july(&[bill(1000)], &[bill(1000)], "");
    let moved = (3, "11", "05-07-2026", 1000);
    let month = home.month("2026-08", &[moved], &[moved]).reconciled("2026-08");
    assert!(month["claimable"]["igst"] == "0.00" && month["notes"].to_string().contains("under another supplier: 11"));
    let month = home.month("2026-08", &[], &[(0, "INV/11", "06-07-2026", 600)]).reconciled("2026-08");
    home.run(&format!("review same {} --by owner", ids(&month, "11").join(" ")), 0);
    let month = home.reconciled("2026-08");
    assert_eq!(json!([month["claimable"]["igst"], month["at_risk"]]), json!(["-400.00", []]));
}

#[test]
fn of_two_registers_that_have_a_bill_the_later_counts() {
    let home = shop();
    home.month("2026-07", &[OTHER, bill(1000)], &[OTHER, bill(600)]).month("2026-08", &[], &[OTHER, bill(1000)]);
    let both = "reconcile --gstr2b data/gstr2b/2026-07 data/gstr2b/2026-08 --books data/invoices/2026-07 data/invoices/2026-08";
    assert_eq!(home.json(both, 0)["claimable"]["igst"], "1100.00");
}
