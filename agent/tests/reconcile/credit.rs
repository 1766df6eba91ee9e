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
    check(&periods, &["10,100", "20,200"], TODAY, "200 of 400, InReview 100, NotInBooks 100");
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
