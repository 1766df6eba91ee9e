//! Closing a month, IMS, unpaid bills and the annual return.

use serde_json::{Value, json};

use crate::audit::{killed, timed};
use crate::home::Home;
use crate::shop::{Bill, gstin, shop};
use crate::web::Site;

const FILED: Bill = (0, "KA/1", "03-07-2026", 1000);
const SALES: &str = "Sales Register\nDate,Customer,Voucher Type,Taxable Value,Output IGST,Output CGST @ 9%,Output SGST @ 9%,Gross Total\n\
    05-07-2026,A,Sales,10000,,900,900,11800\n06-07-2026,B,Sales,2000,360,,,2360\n20-07-2026,A,Credit Note,1000,,90,90,1180\n\
    21-07-2026,Export,Sales,500,,,,500\n,Total,,11500,360,810,810,13480\n";

fn waiting(close: &Value) -> Vec<&str> {
    close["steps"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["state"] == "waiting")
        .map(|it| it["name"].as_str().unwrap())
        .collect()
}

fn ready_to_lock() -> Home {
    let home = shop();
    home.month("2026-07", &[FILED], &[FILED])
        .write("sales.csv", SALES)
        .run("close 2026-07 --sales sales.csv --opening 0 100 0 --by owner", 0);
    home.approved("2026-07");
    home
}

#[test]
fn the_checklist_waits_for_her_at_each_decision_and_a_lock_holds() {
    let home = shop();
    assert_eq!(waiting(&home.json("close 2026-07", 0)), ["files"]);
    let round = (3, "PL/9", "28-07-2026", 10_000);
    home.month("2026-07", &[FILED], &[FILED, round]).write("data/budget.csv", "name,amount\nKalpa Arts,8000\n");
    let close = home.json("close 2026-07", 0);
    assert_eq!((waiting(&close), &close["closed"]), (vec!["suppliers", "anomalies", "claim"], &json!(false)));
    assert_eq!(
        (&close["closing"]["worksheet"]["complete"], &close["closing"]["worksheet"]["cash"]),
        (&json!(false), &Value::Null)
    );
    home.run("close 2026-07", 0)
        .says("₹2,000.00 (25%) above the budget")
        .says("large, round sum")
        .says("no forecast of sales");
    home.run("close 2026-07 --lock --by owner", 1).says("“suppliers” is not done");

    let letter = home.json("suppliers chase 2026-07", 0)[0]["id"].as_str().unwrap().to_owned();
    home.run(&format!("suppliers reject 2026-07 {letter} --reason rang --by owner"), 0);
    let claim = home.approved("2026-07")["id"].as_str().unwrap().to_owned();
    home.write("sales.csv", SALES.replace("2360", "lots"))
        .run("close 2026-07 --sales sales.csv", 2)
        .says("sales.csv, row 4");
    let close =
        home.write("sales.csv", SALES).json("close 2026-07 --sales sales.csv --opening 0 100 0 --seen --by owner", 0);
    // IGST credit pays the IGST of 360, and its other 640 goes to CGST, which her own 100 then follows.
    let sheet = &close["closing"]["worksheet"];
    assert_eq!(
        (waiting(&close), &sheet["taxable_sales"], &sheet["untaxed_sales"]),
        (vec!["lock"], &json!("11000.00"), &json!("500.00"))
    );
    assert_eq!(sheet["cash"], json!({"igst": "0.00", "cgst": "70.00", "sgst": "810.00", "cess": "0.00"}));
    assert!(Site::of(&home).post("/closing/2026-07", "choice=lock&seen=stale").contains("changed since"));
    assert_eq!(home.json("close 2026-07 --lock --by owner", 0)["closed"], true);
    assert!(
        home.read("reports/close-2026-07.html").contains("₹880.00") && home.path("reports/close-2026-07.xlsx").exists()
    );

    home.write("data/sales-register/2026-07/sales.csv", SALES.replace("360", "720"));
    assert_eq!(&home.json("close 2026-07", 0)["closing"]["worksheet"], sheet);
    for change in [
        &format!("review withdraw {claim} --reason oops"),
        "close 2026-07 --opening 1 1 1",
        "close 2026-07 --sales sales.csv",
    ] {
        home.run(&format!("{change} --by owner"), 1).says("reopen it first");
    }
    assert_ne!(&home.json("close 2026-07 --reopen typo --by owner", 0)["closing"]["worksheet"], sheet);
    home.run("audit --search reopened", 0).says("typo");
}

#[test]
fn the_next_month_starts_from_the_lock_and_says_what_moved() {
    let home = ready_to_lock();
    home.run("close 2026-07 --lock --by owner", 0);
    let next = (0, "KA/2", "03-08-2026", 1500);
    home.month("2026-08", &[next], &[next]).write("data/sales-register/2026-08/s.csv", SALES.replace("-07-", "-08-"));
    home.run("close 2026-08", 0)
        .says("The cash to pay is ₹480.00")
        .says("Kalpa Arts: ₹15,000.00, which is ₹5,000.00 (50%) above");
    home.run("ask 'cash_to_pay --model none", 0).says("₹480.00");
}

fn worksheet(home: &Home, month: &str) -> Value {
    home.json(&format!("close {month} --opening 0 0 0 --by owner"), 0)["closing"]["worksheet"].clone()
}

#[test]
fn a_sale_counts_once_and_only_a_credit_note_lowers_it() {
    let home = shop();
    let sales = "Invoice Date,Invoice Number,GST Status,SubTotal,Item Total,IGST\n\
        05-07-2026,S1,Included in return,3000,1000,180\n05-07-2026,S1,Included in return,3000,2000,360\n";
    let notes = "Associated Invoice Date,Credit Note Date,Credit Note Number,Item Total,IGST\n05-06-2026,09-07-2026,C1,500,90\n";
    home.month("2026-07", &[FILED], &[FILED]).write("data/sales-register/2026-07/sales.csv", sales);
    let sheet = worksheet(home.write("data/sales-register/2026-07/notes.csv", notes), "2026-07");
    assert_eq!([&sheet["taxable_sales"], &sheet["output_tax"]["igst"]], ["2500.00", "450.00"]);
    home.run("close 2026-07 --sales data/invoices/2026-07/books.csv", 2).says("register of purchases");
    home.write("s.csv", sales.replace(",2000,", ",,")).run("close 2026-07 --sales s.csv", 2).says("tax and no value");
    home.run("nightly --home mistyped", 2).says("no home");
    home.write("s.csv", sales.replace("Item Total", "Other"))
        .run("close 2026-07 --sales s.csv", 2)
        .says("repeats the value");
}

#[test]
fn a_claim_for_two_months_is_set_against_the_sales_of_both() {
    let (home, next) = (shop(), (0, "KA/2", "03-08-2026", 100));
    home.month("2026-07", &[FILED], &[FILED]).month("2026-08", &[next], &[next]);
    home.run("reconcile --gstr2b data/gstr2b/2026-07 --gstr2b data/gstr2b/2026-08 --books data/invoices/2026-07 --books data/invoices/2026-08", 0);
    home.write("data/sales-register/2026-08/s.csv", SALES.replace("-07-", "-08-"));
    assert_eq!(worksheet(&home, "2026-08")["complete"], false);
    assert_eq!(
        worksheet(home.write("data/sales-register/2026-07/s.csv", SALES), "2026-08")["output_tax"]["igst"],
        "720.00"
    );
}

#[test]
fn reverse_charge_is_owed_once_and_a_file_added_later_counts() {
    let (home, lorry) = (shop(), (1, "MG/5", "09-07-2026", 90));
    home.month("2026-07", &[FILED], &[FILED]).run("close 2026-07", 0);
    let more = format!(
        "Supplier,GSTIN,Bill No,Date,Total,IGST,Reverse Charge\nMira Glass,{},MG/5,09-07-2026,990,90,Yes\n",
        gstin(1)
    );
    assert_eq!(
        worksheet(home.write("data/invoices/2026-07/more.csv", more), "2026-07")["reverse_charge"]["igst"],
        "90.00"
    );
    home.approved("2026-07");
    let next = (0, "KA/2", "03-08-2026", 100);
    let mut statement: Value =
        serde_json::from_str(&home.month("2026-08", &[lorry, next], &[next]).read("data/gstr2b/2026-08/2b.json"))
            .unwrap();
    statement["data"]["docdata"]["b2b"][0]["inv"][0]["rev"] = "Y".into();
    let sheet = worksheet(home.write("data/gstr2b/2026-08/2b.json", statement.to_string()), "2026-08");
    let credit = sheet["table4"].as_array().unwrap().iter().find(|it| it["row"] == "4A(3)").unwrap();
    assert_eq!([&credit["amount"]["igst"], &sheet["reverse_charge"]["igst"]], ["90.00", "0.00"]);
}

#[test]
fn an_amendment_of_a_claimed_bill_is_found_by_its_old_number() {
    let (home, next) = (shop(), (0, "KA/2", "03-08-2026", 100));
    home.month("2026-07", &[FILED], &[FILED]).run("close 2026-07", 0);
    home.approved("2026-07");
    let amended = json!({"stin": gstin(0), "inum": "X-77", "idt": "03-07-2026", "oinum": "KA/1", "oidt": "03-07-2026", "val": 11000, "iamt": 1000});
    home.month("2026-08", &[next], &[next]).write("ims.json", json!({"b2ba": [amended]}).to_string());
    assert_eq!(home.json("ims 2026-08 --file ims.json", 0)["records"][0]["reason"], "It matches your books.");
}

#[test]
fn shopify_gives_the_sales_by_state_and_says_what_it_cannot_know() {
    let home = shop();
    let header = "Name,Financial Status,Fulfillment Status,Currency,Taxes,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,Shipping Province Name,Refunded Amount,Cancelled at";
    let orders = |state| {
        format!(
            "{header}\n#1,paid,fulfilled,INR,50,1050,2026-07-02,1,Cup,1050,Maharashtra,0,\n#2,partially_refunded,fulfilled,INR,100,2100,2026-07-03,2,Cup,1050,{state},1050,\n"
        )
    };
    home.month("2026-07", &[FILED], &[FILED]).write("o.csv", orders("Goa")).run("sales import --shopify o.csv", 0);
    let sheet = |home: &Home| home.json("close 2026-07 --opening 0 0 0 --by owner", 0)["closing"]["worksheet"].clone();
    assert_eq!(sheet(&home)["output_tax"], json!({"igst": "50.00", "cgst": "25.00", "sgst": "25.00", "cess": "0.00"}));
    assert!(sheet(&home)["missing"].to_string().contains("Export again"));
    home.write("o.csv", orders("Bavaria")).run("sales import --shopify o.csv", 0);
    assert!(sheet(&home)["missing"].to_string().contains("has no head"));
}

#[test]
fn a_kill_at_any_moment_loses_nothing_that_was_reported() {
    let (home, mut random) = (ready_to_lock(), fastrand::Rng::with_seed(3));
    let (lock, reopen) =
        ("close 2026-07 --opening 0 100 0 --seen --lock --by owner", "close 2026-07 --reopen again --by owner");
    let (usual, mut is_closed) = (timed(&home, lock), true);
    for _ in 0..30 {
        let acknowledged = killed(&home, if is_closed { reopen } else { lock }, usual, &mut random);
        let now = home.json("close 2026-07", 0);
        assert!(!acknowledged || now["closed"] != is_closed);
        assert_eq!(now["closing"]["worksheet"]["cash"]["cgst"], "70.00");
        is_closed = now["closed"] == true;
    }
    home.run("audit verify", 0);
}

#[test]
fn unpaid_credit_is_warned_of_reversed_in_proportion_and_restored() {
    let home = shop();
    let month = |period: &str, day: &str, balance: Option<u32>| {
        let own = (1, &*format!("MG/{period}"), &*format!("02-{}-{}", &period[5..], &period[..4]), 10);
        let books = home
            .month(period, &if period == "2026-07" { vec![FILED, own] } else { vec![own] }, &[own])
            .read(&format!("data/invoices/{period}/books.csv"));
        let old = balance
            .map(|balance| format!("Kalpa Arts,{},KA/1,03-07-2026,11000,1000,{balance}\n", gstin(0)))
            .unwrap_or_default();
        home.write(&format!("data/invoices/{period}/books.csv"), books.replace("IGST\n", "IGST,Balance\n") + &old);
        let found = home
            .json(&format!("reconcile --gstr2b data/gstr2b/{period} --books data/invoices/{period} --as-of {day}"), 0);
        let row = |number: &str| {
            found["table4"].as_array().unwrap().iter().find(|it| it["row"] == number).unwrap()["amount"]["igst"].clone()
        };
        (json!([found["claimable"]["igst"], row("4B(2)"), row("4D(1)"), found["unpaid"][0]["is_reversed"]]), found)
    };
    let approve = |found: &Value, day: &str| {
        _ = home.run(&format!("review approve {} --by owner --as-of {day}", found["action"]["id"].as_str().unwrap()), 0)
    };
    for (period, day, balance, expected) in [
        ("2026-07", "2026-08-14", Some(5500), json!(["1010.00", "0.00", null, null])),
        // The 180th day, 30 December, has just passed, but it falls after November.
        ("2026-11", "2026-12-31", None, json!(["10.00", "0.00", "0.00", false])),
        ("2026-12", "2026-12-31", None, json!(["-490.00", "500.00", "0.00", true])),
        // A payment restores the credit even after the yearly deadline.
        ("2027-12", "2028-01-14", Some(1100), json!(["410.00", "0.00", "400.00", true])),
    ] {
        let (figures, found) = month(period, day, balance);
        assert_eq!(figures, expected, "{period}");
        approve(&found, day);
    }
    let id = month("2028-01", "2028-02-14", None).1["unpaid"][0]["id"].as_str().unwrap().to_owned();
    home.run(&format!("suppliers paid 2028-01 {id} --by owner --as-of 2028-02-14"), 0);
    assert_eq!(month("2028-01", "2028-02-14", None).0, json!(["110.00", "0.00", "100.00", null]));

    // What was reversed and reclaimed was taken once.
    let table = home.json("gstr9 2026-27", 0);
    assert_eq!((&table["table8"]["8B"]["igst"], &table["complete"]), (&json!("1030.00"), &json!(false)));
}

#[test]
fn a_ledgers_running_balance_is_not_an_amount_unpaid() {
    let home = shop();
    let rows = format!(
        "Supplier,GSTIN,Bill No,Date,Total,IGST,Balance\nKalpa Arts,{},KA/1,03-07-2026,11000,1000,52000\n",
        gstin(0)
    );
    home.month("2026-07", &[FILED], &[]).write("data/invoices/2026-07/books.csv", rows);
    home.run("reconcile --dry-run --gstr2b data/gstr2b/2026-07 --books data/invoices/2026-07 --as-of 2027-03-01", 0)
        .says("exceed their bills");
}

#[test]
fn march_bills_that_are_claimed_in_april_are_in_8c() {
    let (home, march) = (shop(), (0, "KA/9", "30-03-2026", 70));
    home.month("2026-04", &[march, (0, "KA/1", "03-04-2026", 5)], &[march]);
    let id = home.json("reconcile --gstr2b data/gstr2b/2026-04 --books data/invoices/2026-04 --as-of 2026-05-14", 0)["action"]["id"].clone();
    home.run(&format!("review approve {} --by owner --as-of 2026-05-14", id.as_str().unwrap()), 0);
    let table = &home.json("gstr9 2025-26", 0)["table8"];
    assert_eq!(
        ["8A", "8B", "8C", "8D"].map(|row| table[row]["igst"].as_str().unwrap()),
        ["70.00", "0.00", "70.00", "0.00"]
    );
}

#[test]
fn ims_is_proposed_with_reasons_and_written_only_once_approved() {
    let home = shop();
    let record = |supplier, number: &str, igst: f64, more: Value| {
        let mut row = json!({"stin": gstin(supplier), "inum": number, "idt": "03-07-2026", "val": igst * 11.0, "txval": igst * 10.0, "iamt": igst, "action": "N", "hash": "x"});
        more.as_object().unwrap().iter().for_each(|(key, value)| row[key] = value.clone());
        row
    };
    let bills = [
        record(0, "KA/1", 1000.0, json!({})),
        record(1, "MG/7", 20.5, json!({})),
        record(1, "MG/8", 30.0, json!({"ispendactblocked": "Y"})),
    ];
    let download = json!({"imsDetails": {"b2b": bills, "b2bcn": [record(3, "CN/1", 5.0, json!({"action": "P"}))]}, "rtin": "27AAPFU0939F1ZV"});
    home.month("2026-07", &[FILED], &[FILED]).write("ims.json", download.to_string());
    home.run("ims 2026-07 --file data/gstr2b/2026-07/2b.json", 2).says("is from a GSTR-2B");
    let list = home.json("ims 2026-07 --file ims.json", 0);
    let (id, records) = (list["id"].as_str().unwrap(), list["records"].as_array().unwrap());
    assert_eq!(
        Vec::from_iter(records.iter().map(|it| it["action"].as_str().unwrap())),
        ["accept", "pending", "reject", "accept"]
    );
    assert!(!home.path("reports/ims-upload-2026-07.json").exists());

    home.run("ims 2026-07 --approve 0123 --by owner", 1).says("look at it again");
    let approve = |at: usize, action: &str| {
        format!("ims 2026-07 --approve {id} --by owner --set {}={action}", records[at]["id"].as_str().unwrap())
    };
    home.run(&approve(2, "pending"), 1).says("does not let");
    home.run(&approve(2, "accept"), 0).says("not tried on the portal");
    let upload: Value = serde_json::from_str(&home.read("reports/ims-upload-2026-07.json")).unwrap();
    let second = json!({"stin": gstin(1), "inum": "MG/7", "idt": "03-07-2026", "val": 225.5, "txval": 205.0, "iamt": 20.5, "action": "P", "prev_status": "N"});
    assert_eq!(
        (&upload["reqtyp"], &upload["invdata"]["b2b"][1], &upload["invdata"]["b2b"][2]["action"]),
        (&json!("SAVE"), &second, &json!("A"))
    );
}
