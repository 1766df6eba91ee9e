//! `reconcile`, and the same month through `ask`, on the sample that the README uses.

use serde_json::json;

use crate::home::Home;
use crate::scripted::{Says, says};

const REGISTER: &str = include_str!("../../../docs/sample/data/invoices/2026-10/purchases.csv");
const BOOKS: &str = "data/invoices/2026-10/purchases.csv";
const RECONCILE: &str = "reconcile --as-of 2026-11-16 --gstr2b data/gstr2b/2026-10 --books data/invoices/2026-10";

fn october(reply: fn() -> Says) -> Home {
    let home = Home::new(move |_| reply());
    home.write("data/gstr2b/2026-10/2b.json", include_str!("../../../docs/sample/data/gstr2b/2026-10/gstr2b.json"))
        .write(BOOKS, REGISTER);
    home
}

fn sure() -> Says {
    says(json!({"verdict": "same", "confidence": "high", "reasoning": "Alike."}))
}

#[test]
fn only_doubtful_pairs_reach_the_model_and_its_advice_moves_no_total() {
    let home = october(sure);
    let month = home.json(&format!("{RECONCILE} --dry-run"), 0);
    assert_eq!(
        month["statement"]["available"],
        json!({"igst": "18492.00", "cgst": "8286.50", "sgst": "8286.50", "cess": "0.00"})
    );
    assert_eq!(month["claimable"], json!({"igst": "16650.00", "cgst": "7258.50", "sgst": "7258.50", "cess": "0.00"}));
    let first = &month["rows"][0];
    assert_eq!(
        [&first["status"], &first["books"]["number"], &first["portal"]["number"], &first["advice"]["verdict"]],
        ["review", "VP/2210", "VP-2210", "same"]
    );
    assert_eq!(home.server.chats().len(), 2);
    assert!(!home.path("reports").exists() && !home.path(".munshi").exists());
}

#[test]
fn a_failing_model_costs_only_its_advice() {
    let home = october(|| Says::Status(404, "gone"));
    home.run(RECONCILE, 0).says("no advice").says("31,167.00").says("4A(5)").says("Pallavin Looms");
    assert!(std::fs::read(home.path("reports/itc-2026-10.xlsx")).unwrap().starts_with(b"PK"));
}

#[test]
fn settings_resolve_a_name_and_move_a_threshold() {
    let home = october(sure);
    let gstin = home.json(&format!("{RECONCILE} --dry-run"), 0)["rows"][0]["portal"]["gstin"].clone();
    home.write("munshi.toml", format!("[matching]\ntax_rupees = 20\n[suppliers]\n\"Veltara Packaging\" = {gstin}"));
    assert_eq!(home.json(&format!("{RECONCILE} --dry-run"), 0)["counts"]["review"], 0);
    home.write("munshi.toml", "[matching]\nname_similarity = 85").run(RECONCILE, 2).says("from 0 to 1");
}

#[test]
fn an_unreadable_row_makes_the_total_incomplete_everywhere() {
    let home = october(sure);
    home.write(BOOKS, REGISTER.replace("8-Oct-2026", "38-Oct-2026"));
    home.run(&format!("{RECONCILE} --dry-run"), 3).says("purchases.csv, row 5").says("CLAIMABLE (incomplete)");
    home.run("ask --as-of 2026-11-16 'ITC_for_October", 0).says("This total is incomplete");
}

#[test]
fn the_accountants_csv_holds_no_formula_and_replaces_no_input() {
    let home = october(sure);
    home.write(BOOKS, REGISTER.replace("Pallavin Looms", "=1+1")).run(&format!("{RECONCILE} --out month.csv"), 0);
    assert!(home.read("month.csv").contains(",'=1+1,") && !home.read("month.csv").contains(",=1+1"));
    home.run(&format!("{RECONCILE} --out {BOOKS}"), 2).says("one of the files being read");
}

#[test]
fn ask_finds_the_month_or_says_where_to_put_it() {
    let home = october(sure);
    for (as_of, question, answer) in [
        (
            "2026-11-16",
            "How_much_ITC_can_I_claim_this_month?",
            "For October 2026, your matched documents support ITC of ₹31,167.00",
        ),
        ("2027-03-01", "ITC_for_2026-10", "₹31,167.00"),
        ("2027-03-01", "How_much_ITC_can_I_claim_this_month?", "data/gstr2b/2027-02/"),
        ("2026-11-16", "ITC_for_2025", "Which month?"),
        ("2026-11-16", "ITC_for_July", "I have no GSTR-2B for July 2026"),
    ] {
        home.run(&format!("ask --as-of {as_of} '{question}"), 0).says(answer);
    }
    std::fs::rename(home.path("data/gstr2b/2026-10"), home.path("data/gstr2b/2026-09")).unwrap();
    home.write("data/invoices/2026-09/b.csv", REGISTER)
        .run("ask --as-of 2026-11-16 'ITC_for_September", 0)
        .says("is for October 2026");
}
