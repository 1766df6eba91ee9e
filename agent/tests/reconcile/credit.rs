//! The credit rules.

use munshi_agent::internal::gst::Heads;
use munshi_agent::internal::reconcile::{Reconciliation, Rules, Summary};
use serde_json::{Value, json};

use crate::files::{KALPA, books, bytes, from_kalpa, invoice, statement};

/// `rows` are `number,igst[,kind,eligibility]`, from the same supplier on the same day.
fn reconciled(periods: &[Value], rows: &[&str], as_of: &str) -> Reconciliation {
    let names = ["a", "b", "c"];
    let files: Vec<_> = periods.iter().zip(names).map(|(period, name)| (name, bytes(period))).collect();
    let register = rows.iter().fold("GSTIN,Date,Bill No,IGST,Type,Eligibility".to_owned(), |text, row| {
        format!("{text}\n{KALPA},2026-07-10,{row}")
    });
    Reconciliation::new(
        statement(&files).unwrap(),
        books(register, json!({})).unwrap(),
        &Rules::default(),
        as_of.parse().unwrap(),
    )
}

/// Also checks that every rupee of the statement is accounted for, and that Table 4 adds up.
#[track_caller]
fn check(periods: &[Value], rows: &[&str], as_of: &str, expected: &str) -> Summary {
    let summary = reconciled(periods, rows, as_of).summary();
    let plain = |tax: &Heads| tax.total().decimal().normalize();
    let apart: String =
        summary.apart.iter().map(|(treatment, tax)| format!(", {treatment:?} {}", plain(tax))).collect();
    assert_eq!(format!("{} of {}{apart}", plain(&summary.claimable), plain(&summary.statement.available)), expected);
    let held: Heads = summary.apart.iter().filter(|(treatment, _)| treatment.is_available()).map(|(_, tax)| *tax).sum();
    assert_eq!(summary.claimable + held, summary.statement.available);
    let part = |prefix: &str| {
        summary.table4.iter().filter(|row| row.row.starts_with(prefix)).filter_map(|row| row.amount).sum::<Heads>()
    };
    assert_eq!(part("4A") - part("4B"), part("4C"));
    summary
}

fn b2b(period: &str, invoices: Value) -> Value {
    json!({"rtnprd": period, "docdata": {"b2b": from_kalpa("inv", invoices)}})
}

fn plain(number: &str, igst: f64) -> Value {
    invoice(number, igst, json!({}))
}

/// August's statement, revising invoice 10 to `revised`, and with a summary if `change` is given.
fn amendment(revised: f64, change: Option<f64>) -> Value {
    let revised = invoice("10", revised, json!({"oinum": "10", "oidt": "10-07-2026"}));
    let summary = change.map(|change| json!({"itcavl": {"nonrevsup": {"b2ba": {"igst": change}}}}));
    json!({"rtnprd": "082026", "docdata": {"b2ba": from_kalpa("inv", json!([revised]))}, "itcsumm": summary})
}

const TODAY: &str = "2026-09-20";

#[test]
fn only_matched_credit_is_claimable_at_the_lower_amount() {
    let july = b2b("072026", json!([plain("10", 100.0), plain("20", 200.0), plain("30", 300.0), plain("40", 400.0)]));
    let summary = check(
        &[july],
        &["10,99.60", "20,200.90", "30,250", "90,900"],
        TODAY,
        "299.6 of 1000, InReview 300, NotInBooks 400, AboveBooks 0.4, NotOnPortal 900",
    );
    assert_eq!(
        (summary.at_risk[0].tax.to_string(), summary.at_risk[0].deadline.unwrap().to_string()),
        ("900.00".into(), "2027-11-30".into())
    );
}

#[test]
fn credit_that_cannot_be_claimed_is_shown_apart() {
    let mut july = b2b(
        "072026",
        json!([
            invoice("10", 1.0, json!({"rev": "Y"})),
            invoice("20", 20.0, json!({"itcavl": "N"})),
            plain("30", 300.0)
        ]),
    );
    july["docRejdata"] = json!({"b2b": from_kalpa("inv", json!([plain("40", 4000.0)]))});
    let rows = ["10,1", "20,20", "30,200,,Inputs", "30,100,,Ineligible", "40,4000"];
    check(&[july], &rows, TODAY, "200 of 301, ReverseCharge 1, Blocked 100, Ineligible 20, Rejected 4000");
}

#[test]
fn the_deadline_is_30_november_after_the_financial_year() {
    let july = [b2b("072026", json!([plain("10", 100.0)]))];
    check(&july, &["10,100"], "2027-11-30", "100 of 100");
    check(&july, &["10,100"], "2027-12-01", "0 of 100, TimeBarred 100");
}

#[test]
fn a_credit_note_is_deducted_booked_or_not_and_a_debit_note_added() {
    let mut july = b2b("072026", json!([plain("10", 100.0)]));
    july["docdata"]["cdnr"] =
        from_kalpa("nt", json!([invoice("C1", 30.0, json!({"typ": "C"})), invoice("D9", 5.0, json!({"typ": "D"}))]));
    let unfiled = check(&[july.clone()], &["10,100", "R77,9,Purchase Return"], TODAY, "70 of 75, NotInBooks 5");
    assert!(unfiled.notes.iter().any(|note| note.contains("₹9.00 of tax that match nothing")));
    check(&[july.clone()], &["10,100,,No", "C1,30,Credit Note,No", "D9,5"], TODAY, "5 of 75, Blocked 70");
    assert_eq!(check(&[july], &["10,100", "C1,30,Debit Note", "D9,5,Debit Note"], TODAY, "75 of 75").counts.matched, 3);
}

#[test]
fn an_amendment_is_a_difference_and_never_fresh_credit() {
    let july = b2b("072026", json!([plain("10", 100.0)]));
    check(&[july.clone(), amendment(120.0, Some(20.0))], &["10,120"], TODAY, "120 of 120");
    check(&[amendment(120.0, None), july], &["10,100"], TODAY, "0 of 120, InReview 120");
    check(&[amendment(120.0, Some(20.0))], &["10,120"], TODAY, "20 of 20");
    check(&[amendment(120.0, Some(20.0))], &[], TODAY, "0 of 20, AmendedUp 20");
    check(&[amendment(80.0, Some(-20.0))], &[], TODAY, "-20 of -20");
    assert!(check(&[amendment(120.0, None)], &["10,120"], TODAY, "0 of 0").not_checked[0].contains("1 amendments"));
}

#[test]
fn a_late_invoice_is_found_in_a_later_period_and_a_repeated_one_is_not_claimed_twice() {
    let periods =
        [b2b("072026", json!([plain("10", 100.0)])), b2b("082026", json!([plain("20", 200.0), plain("10", 100.0)]))];
    check(&periods, &["10,100", "20,200"], TODAY, "300 of 400, AlreadyClaimed 100");
}

#[test]
fn an_unmatched_document_names_what_came_closest() {
    let month = reconciled(&[b2b("072026", json!([plain("452", 100.0), plain("900", 7.0)]))], &["451,100"], TODAY);
    let reasons = month.rows().next().unwrap().reasons.join(" ");
    assert!(
        reasons.starts_with("The closest is 452 (KALPA ARTS, 10 Jul 2026).")
            && reasons.contains("The numbers differ: 451 and 452."),
        "{reasons}"
    );
}

#[test]
fn reverse_charge_can_be_blocked_and_is_totalled_when_only_in_the_books() {
    let july = [b2b("072026", json!([invoice("10", 500.0, json!({"rev": "Y"})), plain("20", 70.0)]))];
    let with_rows = |rows: &str| {
        let register = format!(
            "GSTIN,Date,Bill No,IGST,Eligibility,Reverse Charge\n{}",
            rows.replace('$', &format!("{KALPA},2026-07-10,"))
        );
        let statement = statement(&[("a", bytes(&july[0]))]).unwrap();
        Reconciliation::new(statement, books(register, json!({})).unwrap(), &Rules::default(), TODAY.parse().unwrap())
            .summary()
    };
    let summary = with_rows("$10,500,Blocked,Y\n$20,70,,Y\n$90,900,,Y");
    let figures = ["4A(3)", "4B(1)", "4B(2)", "4C"]
        .map(|row| summary.table4.iter().find(|it| it.row == row).unwrap().amount.unwrap().total().to_string());
    assert_eq!(figures, ["500.00", "500.00", "70.00", "0.00"]);
    let notes = summary.notes.join(" ");
    assert!(
        notes.contains("reverse charge of ₹900.00") && notes.contains("disagree on reverse charge for 20 "),
        "{notes}"
    );
}

#[test]
fn what_an_accountant_would_pair_is_offered() {
    let mut july = b2b("072026", json!([plain("2368", 100.0), plain("2369", 250.0), plain("7", 33.0)]));
    july["docdata"]["cdnr"] = from_kalpa("nt", json!([invoice("CN-2", 36.0, json!({"typ": "C"}))]));
    for row in ["2368/2369,350", "2368,350", "PV-900,350"] {
        let rows = [row, "DN-1,36,Debit Note"];
        let counts = check(&[july.clone()], &rows, TODAY, "-36 of 347, InReview 350, NotInBooks 33").counts;
        assert_eq!((counts.review, counts.books_only), (3, 0), "{row}");
    }
}

#[test]
fn a_bill_entered_twice_is_flagged_and_not_chased() {
    let july = [b2b("072026", json!([plain("598", 100.0)]))];
    for (rows, totals) in [
        (["598,100", "0598,100.5"], "0 of 100, InReview 100, EnteredTwice 100"),
        (["598,100"; 2], "0 of 100, InReview 100"),
    ] {
        let summary = check(&july, &rows, TODAY, totals);
        assert!(summary.at_risk.is_empty() && summary.notes.iter().any(|note| note.contains("entered twice")));
    }
}

#[test]
fn she_is_warned_two_months_before_credit_lapses() {
    let july = [b2b("072026", json!([plain("10", 100.0), plain("20", 200.0)]))];
    let lapsing = |as_of| reconciled(&july, &["20,200", "90,900"], as_of).summary().lapsing;
    assert!(lapsing("2027-09-29").is_empty() && lapsing("2027-12-01").is_empty());
    let found =
        Vec::from_iter(lapsing("2027-09-30").iter().map(|it| format!("{} {} {:?}", it.document, it.tax, it.obstacle)));
    assert_eq!(
        found,
        ["90 (KALPA ARTS, 10 Jul 2026) 900.00 NotOnPortal", "10 (KALPA ARTS, 10 Jul 2026) 100.00 NotInBooks"]
    );
}

#[test]
fn an_amended_notice_of_reversal_replaces_its_original() {
    let amended = invoice("10", 60.0, json!({"oinum": "10", "oidt": "10-07-2026"}));
    let itcrev =
        json!({"b2b": from_kalpa("inv", json!([plain("10", 100.0)])), "b2ba": from_kalpa("inv", json!([amended]))});
    let itcsumm = json!({"itcrev": {"nonrevsup": {"b2b": {"igst": 90}}}});
    let month = json!({"rtnprd": "092026", "docdata": {"itcrev": itcrev}, "itcsumm": itcsumm});
    let notes = check(&[month], &[], TODAY, "0 of 0, ToReverse 60").notes.join(" ");
    assert!(notes.contains("add up to ₹100.00 (IGST ₹100.00), but its summary says ₹90.00"), "{notes}");
}
