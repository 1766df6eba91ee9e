//! Chasing a supplier, from the draft to the day that its bill appears.

use base64::Engine;
use serde_json::{Value, json};

use crate::bills::bill_text;
use crate::home::Home;
use crate::scripted::says;
use crate::shop::{Bill, ids};
use crate::web::Site;

const FILED: Bill = (0, "KA/1", "03-07-2026", 1000);
const LATE: Bill = (3, "PL/9", "28-07-2026", 300);

fn july() -> Home {
    let home =
        Home::new(|chat| says(json!({"intent": if chat.last().contains("file") { "promises" } else { "disputes" }})));
    home.month("2026-07", &[FILED, (1, "MG/1", "04-07-2026", 450)], &[FILED, (1, "MG/1", "04-07-2026", 500), LATE]);
    home
}

pub(crate) fn text_of_email(eml: &str) -> String {
    let body = eml.split_once("\r\n\r\n").unwrap().1.replace("\r\n", "");
    String::from_utf8(base64::prelude::BASE64_STANDARD.decode(body).unwrap()).unwrap().replace('\r', "")
}

fn reasons(draft: &Value) -> Vec<[&str; 3]> {
    draft["bills"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| ["number", "tax", "why"].map(|key| it[key].as_str().unwrap()))
        .collect()
}

#[test]
fn a_draft_lists_what_only_the_supplier_can_mend() {
    let home = july();
    let pair =
        ids(&home.json("reconcile --model none --gstr2b data/gstr2b/2026-07 --books data/invoices/2026-07", 0), "MG/1");
    assert_eq!(
        home.json("suppliers chase 2026-07", 0).as_array().unwrap().len(),
        1,
        "a pair in review is hers to settle"
    );
    home.run(&format!("review same {} --by owner", pair.join(" ")), 0);
    home.write("munshi.toml", "spot_check_percent = 0")
        .write("a.txt", bill_text(3, "PL/9", "28-07-2026", 300).replace("Authorised Signatory", ""));
    home.run("bills add a.txt --model none", 0);
    home.run("bills approve --clear --by owner", 0);

    let drafts = home.json("suppliers chase 2026-07", 0);
    assert_eq!(reasons(&drafts[0]), [["PL/9", "300.00", "not_on_portal"], ["PL/9", "300.00", "lacks_particular"]]);
    assert_eq!(reasons(&drafts[1]), [["MG/1", "50.00", "differs"]]);
    assert!(["credit of ₹300.00", "30 Nov 2027"].iter().all(|it| drafts[0]["text"].as_str().unwrap().contains(it)));
    home.run("suppliers chase 2026-07 --hindi", 0).says("बिल PL/9");
    home.run("ask 'suppliers_to_chase --model none", 0).says("Pallavin Looms: ₹300.00");
    home.run("suppliers chase 2026-09", 2).says("needs its GSTR-2B");
}

#[test]
fn a_letter_is_released_only_once_approved_and_closed_only_by_the_portal() {
    let home = july();
    home.run("reconcile --model none --gstr2b data/gstr2b/2026-07 --books data/invoices/2026-07", 0);
    let draft = home.json("suppliers chase 2026-07", 0)[0].clone();
    let (id, text) =
        (draft["id"].as_str().unwrap(), draft["text"].as_str().unwrap().replace("Thank you", "<b>Regards"));
    home.run(&format!("suppliers release {id}"), 1).says("no approved letter");
    assert!(!Site::of(&home).get(&format!("/letter/{id}/letter.eml")).contains("X-Unsent"));
    let approve = format!("suppliers approve 2026-07 {id} --text mine.txt --by owner");
    home.write("mine.txt", text.replace("300", "900")).run(&approve, 1).says("not in the draft (900");
    home.write("mine.txt", &text).run(&approve, 0);
    home.run(&format!("suppliers release {id} --eml a.eml --to 'a@b.example\nBcc:_c@d.example"), 2)
        .says("not one email address");
    home.run(&format!("suppliers release {id} --eml a.eml --to looms@example.com"), 0);
    assert_eq!(text_of_email(&home.read("a.eml")), text);
    home.run(&format!("suppliers release {id} --to 5500001111"), 0)
        .says("whatsapp://send?phone=915500001111&text=Dear%20Pallavin");
    assert!(Site::of(&home).get("/suppliers").contains("&lt;b&gt;Regards"));

    home.run(&format!("suppliers sent {id} --by owner --as-of 2026-08-15"), 0);
    let standing = |day: &str| home.json(&format!("suppliers letters --as-of {day}"), 0)[0].clone();
    assert_eq!([&standing("2026-08-21")["needs_her"], &standing("2026-08-22")["needs_her"]], [false, true]);
    home.run(&format!("suppliers reply {id} 'Pay_first --by owner --as-of 2026-08-23"), 0)
        .says("read this reply yourself");
    home.run(&format!("suppliers reply {id} 'Will_file --by owner --as-of 2026-08-24"), 0).says("They promise");
    assert_eq!([&standing("2026-09-01")["needs_her"], &standing("2026-11-01")["needs_her"]], [false, true]);

    home.approved("2026-07");
    home.month("2026-08", &[LATE], &[(0, "KA/2", "03-08-2026", 10)])
        .run("reconcile --model none --gstr2b data/gstr2b/2026-08 --books data/invoices/2026-08", 0);
    assert_eq!(standing("2026-12-01")["is_closed"], true);
    let looms = home
        .json("suppliers record", 0)
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == "Pallavin Looms")
        .unwrap()
        .clone();
    assert_eq!((&looms["late"], &looms["delayed"], &looms["cost"]), (&json!(1), &json!("300.00"), &json!("4.50")));
}

#[test]
fn a_quote_that_is_given_again_is_not_an_answer_to_her_offer() {
    let (home, quote) = (july(), "bargain quote cups Kalpa --price 120 --tax extra --by owner");
    home.run("bargain start cups --floor 100 --by owner", 0);
    for command in [quote, quote, "bargain offer cups Kalpa --by owner"] {
        home.run(command, 0);
    }
    home.run("bargain offer cups Kalpa --by owner", 1).says("not answered");
    home.run(quote, 0).says("₹114.00");
}

#[test]
fn a_statement_alone_shows_that_a_bill_is_not_hers() {
    let (home, bill) = (july(), bill_text(3, "PL/9", "28-07-2026", 300));
    home.write("a.txt", bill.replace("27AAPFU0939F1ZV", "27AAPFB1037F1ZV"));
    assert!(home.json("bills read a.txt --model none", 0)[0]["findings"].to_string().contains("not_hers"));
}
