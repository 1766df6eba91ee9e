//! Approvals, memory and learning, from the terminal.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::home::Home;
use crate::shop::{Bill, gstin, ids, shop};

const CLEAR: Bill = (0, "KA/1", "03-07-2026", 1000);
const NO_GSTIN: Bill = (2, "VP/7", "05-07-2026", 200);
const LATE: Bill = (3, "PL/9", "28-07-2026", 30);

pub(crate) fn july() -> Home {
    let home = shop();
    let (portal, books) = ((1, "MG/55", "09-07-2026", 4), (1, "V-3", "09-07-2026", 4));
    home.month("2026-07", &[CLEAR, NO_GSTIN, portal], &[CLEAR, NO_GSTIN, books, LATE]);
    home
}

fn igst(total: &Value) -> &str {
    total["igst"].as_str().unwrap()
}

#[test]
fn two_months_end_to_end() {
    let home = july();
    let month = home.reconciled("2026-07");
    assert_eq!((igst(&month["claimable"]), &month["counts"]["review"]), ("1000.00", &json!(2)));
    let stale = home.waiting("2026-07");
    home.run(&format!("review same {} --by owner", ids(&month, "VP/7").join(" ")), 0).says("₹1,200.00");
    home.run(&format!("review different {} --by owner --reason 'two_orders", ids(&month, "V-3").join(" ")), 0);
    home.run(&format!("review approve {stale} --by owner"), 1).says("worked out again");
    assert_eq!(igst(&home.approved("2026-07")["total"]), "1200.00");
    home.run("review show 2026-07", 0).says("PL/9").says("30 Nov 2027");

    // The rejected judgment is a pinned training case, which the model still fails.
    let case: Value = serde_json::from_str(&home.read("cases/corrections/owner.jsonl")).unwrap();
    assert_eq!([&case["tier"], &case["split"], &case["expect"]["verdict"]], ["hard", "train", "different"]);
    assert!(case["pinned"] == true && case["source"].as_str().unwrap().contains("corrected by owner"));
    assert_eq!(home.json("eval", 0)["rows"][0]["outcome"], "fail");
    assert_eq!(home.read("cases/corrections/.gitignore"), "*\n");

    // August: the vendor is not asked about, the late bill arrives, and July's is reported again.
    let again = (2, "VP/8", "05-08-2026", 50_000);
    home.month("2026-08", &[again, LATE, CLEAR], &[again, CLEAR]);
    std::fs::remove_dir_all(home.path("data/invoices/2026-07")).unwrap();
    let month = home.reconciled("2026-08");
    assert_eq!((igst(&month["claimable"]), &month["counts"]["review"]), ("50030.00", &json!(0)));
    assert_eq!([igst(&month["apart"]["already_claimed"]), igst(&month["brought_forward"])], ["1000.00", "4.00"]);
    home.approved("2026-08");

    home.month("2026-09", &[LATE], &[LATE]);
    assert_eq!(igst(&home.reconciled("2026-09")["claimable"]), "0.00");
    assert_eq!(home.json("audit verify", 0)["claims"], 2);
    home.run("audit --search 'july_approved", 0)
        .says("owner approved ₹1,200.00 (IGST ₹1,200.00) as the claim for July 2026");
}

#[test]
fn an_approved_month_given_again_with_the_next_is_not_claimed_again() {
    let home = july();
    home.reconciled("2026-07");
    home.approved("2026-07");
    home.month("2026-08", &[LATE], &[(0, "KA/2", "01-08-2026", 7)]);
    let both = "reconcile --gstr2b data/gstr2b/2026-07 data/gstr2b/2026-08 --books data/invoices/2026-07 data/invoices/2026-08";
    let month = home.json(both, 0);
    assert_eq!([igst(&month["statement"]["available"]), igst(&month["claimable"])], ["1234.00", "30.00"]);
    assert_eq!(month["counts"]["review"], 2);
    assert_eq!(home.reconciled("2026-07")["action"]["decided"]["decision"], "approved");
}

#[test]
fn approval_is_bound_to_the_files_and_the_figures() {
    type Change = fn(&Home);
    let changes: [(&str, Change); 4] = [
        ("books.csv has changed", |home| {
            _ = home.write("data/invoices/2026-07/books.csv", home.read("data/invoices/2026-07/books.csv") + "\n")
        }),
        ("cannot be read", |home| std::fs::remove_file(home.path("data/gstr2b/2026-07/2b.json")).unwrap()),
        ("no longer works out", |home| {
            _ = home.run(&format!("memory supplier 'Veltara_Packaging {} --by owner", gstin(2)), 0)
        }),
        ("no longer works out", |home| {
            _ = home.write("munshi.toml", "[matching]\nunnumbered_days = 0\namount_percent = 0\n[suppliers]\nVeltara-Packaging = \"27AAPFU0939F1ZV\"\n[columns]\nnumber = \"Total\"")
        }),
    ];
    for (why, change) in changes {
        let home = july();
        let id = home.reconciled("2026-07")["action"]["id"].as_str().unwrap().to_owned();
        change(&home);
        home.run(&format!("review approve {id} --by owner"), 1).says(why);
    }
}

#[test]
fn an_incomplete_month_or_one_out_of_turn_is_refused() {
    let home = july();
    home.reconciled("2026-07");
    home.month("2026-08", &[LATE], &[LATE, (0, "KA/2", "38-08-2026", 7)]);
    home.run("reconcile --gstr2b data/gstr2b/2026-08 --books data/invoices/2026-08", 3);
    home.run(&format!("review approve {} --by owner", home.waiting("2026-08")), 1).says("July 2026 is still waiting");
    home.approved("2026-07");
    home.run(&format!("review approve {} --by owner", home.waiting("2026-08")), 1).says("could not be read");
    home.run(&format!("review approve {} --by Munshi", home.waiting("2026-08")), 2).says("your own name");
}

#[test]
fn two_processes_approve_once() {
    let home = july();
    home.reconciled("2026-07");
    let approve = format!("review approve {} --by owner", home.waiting("2026-07"));
    let racing = [(); 4].map(|()| home.command(&approve).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    let mut exits = racing.map(|mut child| child.wait().unwrap().code().unwrap());
    exits.sort();
    assert_eq!(exits, [0, 1, 1, 1]);
}

#[test]
fn each_ruling_moves_the_total_and_can_be_taken_back() {
    let home = july();
    let stray = (3, "X/1", "01-06-2026", 25);
    home.month(
        "2026-07",
        &[CLEAR, stray, (1, "MG/1", "04-07-2026", 500)],
        &[CLEAR, LATE, (1, "MG/1", "04-07-2026", 500)],
    );
    let month = home.reconciled("2026-07");
    let total = |words: String| home.json(&format!("review {words} --by owner"), 0)["total"]["igst"].clone();
    assert_eq!(total(format!("same {} {}", ids(&month, "PL/9")[0], ids(&month, "X/1")[1])), "1525.00");
    assert_eq!(total(format!("block {} --reason gifts", ids(&month, "KA/1")[1])), "525.00");
    assert_eq!(total(format!("hold {} --reason undelivered", ids(&month, "MG/1")[1])), "25.00");
    home.run(&format!("review block {} --by owner --reason '_", ids(&month, "KA/1")[1]), 2).says("give a reason");

    let blocked = home.json("memory", 0)["memory"][1]["entry"].clone();
    home.run(&format!("memory forget {blocked} --by owner"), 0);
    assert_eq!(home.json("audit --kind memory --limit 1", 0)["entries"][0]["corrects"], blocked);
    assert_eq!(igst(&home.approved("2026-07")["total"]), "1025.00");

    home.month("2026-08", &[], &[]);
    let august = home.reconciled("2026-08");
    assert_eq!([igst(&august["claimable"]), igst(&august["table4"][8]["amount"])], ["500.00", "500.00"]);
}

#[test]
fn only_the_latest_claim_can_be_withdrawn_and_then_its_documents_are_free() {
    let home = july();
    home.reconciled("2026-07");
    let july = home.approved("2026-07")["id"].as_str().unwrap().to_owned();
    home.month("2026-08", &[CLEAR], &[CLEAR]).reconciled("2026-08");
    let august = home.approved("2026-08")["id"].as_str().unwrap().to_owned();
    home.run(&format!("review withdraw {july} --by owner --reason wrong"), 1).says("withdraw that first");
    for id in [august, july] {
        home.run(&format!("review withdraw {id} --by owner --reason wrong"), 0);
    }
    assert_eq!(igst(&home.reconciled("2026-08")["claimable"]), "1000.00");
    home.run("audit verify", 0);
}

#[test]
fn a_kind_of_match_that_fails_its_spot_checks_leaves_the_batch() {
    let home = shop();
    let bills = [CLEAR, (1, "MG/1", "04-07-2026", 500), (3, "PL/1", "04-07-2026", 20)];
    home.write("munshi.toml", "spot_check_percent = 100").month("2026-07", &bills, &bills);
    let month = home.reconciled("2026-07");
    assert_eq!(home.json("review show 2026-07", 0)["spot_checks"].as_array().unwrap().len(), 3);
    home.run(&format!("review same {} --by owner", ids(&month, "KA/1").join(" ")), 0).says("₹1,520.00");
    home.run(&format!("review different {} --by owner --reason no", ids(&month, "MG/1").join(" ")), 0)
        .says("credit of ₹1,000.00");
    home.run("review calibration", 0).says("checked 2 clear matches").says("UNRELIABLE");
    home.run("review show 2026-07", 0).says("Doubtful pairs (1)").says("to be unreliable");
}

#[test]
fn the_agent_prepares_and_stops() {
    let home = july();
    home.run("ask 'ITC_for_July_2026", 0).says("not your claim until you approve");
    assert_eq!(home.json("review", 0)["months"], json!([]));
    for question in ["Prepare_my_July_2026_claim", "Approve_my_July_2026_claim"] {
        home.run(&format!("ask '{question}"), 0).says("only you can approve it");
    }
    let waiting = home.json("review", 0)["months"].clone();
    assert_eq!((waiting.as_array().unwrap().len(), &waiting[0]["decided"]), (1, &Value::Null));
    home.approved("2026-07");
    home.run("ask 'ITC_for_July_2026", 0).says("Your claim for July 2026 is ₹1,000.00");
}

#[test]
fn her_code_is_used_for_her_and_never_by_a_case() {
    let home = shop();
    home.run("memory product 'Brass_figurine 7419 --by owner", 0);
    assert_eq!(home.json("hsn 'brass_Figurine", 0)[0]["hsn"], "7419");
    let case = |id, memory| json!({"id": id, "task": "hsn", "split": "val", "input": "brass figurine", "expect": "7419", "memory": memory});
    home.write(
        "cases/own.jsonl",
        format!("{}\n{}", case("bare", Value::Null), case("own", json!({"products": {"brass figurine": "7419"}}))),
    );
    let outcomes: Vec<Value> =
        home.json("eval", 0)["rows"].as_array().unwrap().iter().map(|row| row["outcome"].clone()).collect();
    assert_eq!(outcomes, ["fail", "fail", "pass"]);
    home.run("memory product 'Brass_figurine 83062910 --by owner", 0);
    assert_eq!(home.read("cases/corrections/owner.jsonl"), "");
}

pub(crate) fn typed(home: &Home, words: &str, lines: &str) -> String {
    let mut child =
        home.command(words).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(lines.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn review_asks_one_thing_at_a_time_and_silence_decides_nothing() {
    let home = july();
    home.write("munshi.toml", "spot_check_percent = 0").reconciled("2026-07");
    assert!(!typed(&home, "review --by owner", "").contains("Your claim"));
    let said = typed(&home, "review", "owner\ny\ny\nn\ntwo orders\napprove\n");
    assert!(said.contains("Your claim for July 2026 is ₹1,200.00"), "{said}");
}

#[test]
fn mcp_serves_typed_tools_and_none_approves() {
    let home = july();
    let mut child =
        home.command("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), std::io::BufRead::lines(std::io::BufReader::new(child.stdout.take().unwrap())));
    let mut call = |method: &str, params: Value| -> Value {
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})).unwrap();
        let reply: Value = serde_json::from_str(&output.next().unwrap().unwrap()).unwrap();
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).unwrap();
        reply["result"].clone()
    };
    call(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}),
    );
    assert_eq!(call("tools/list", json!({}))["tools"][0]["inputSchema"]["required"], json!(["amount", "rate"]));
    let mut tool = |name: &str, arguments: Value| call("tools/call", json!({"name": name, "arguments": arguments}));
    assert!(tool("compute_tax", json!({"amount": 47500, "rate": "18"})).to_string().contains("8,550.00"));
    assert!(tool("request_approval", json!({"period": "2026-07"})).to_string().contains("only you can approve"));
    for (name, arguments) in [
        ("approve", json!({})),
        ("request_approval", json!({"by": "owner"})),
        ("compute_tax", json!({"amount": "x", "rate": 5})),
    ] {
        assert_eq!(tool(name, arguments)["isError"], true);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
    assert_eq!(home.json("review", 0)["months"][0]["decided"], Value::Null);
}
