//! What each release stored still opens, whole. The homes under `tests/releases/` are never edited.
//!
//! To add today's: `KEEP_RELEASE=0.3.0 cargo test --test cli what_this_version_stores`.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::home::Home;
use crate::scripted::says;
use crate::shop::{Bill, gstin, ids};
use crate::{sales, trade};

const ANSWERS: &str = "answers.json";
const PROMPT: &str = "--target prompt --cases words.jsonl";
const SEED: &str = "\u{feff}apple\r\n";
const BY_MEANING: &str = "hsn espresso --model none --embedding-model scripted";
const CLAIMED: Bill = (0, "KA/1", "03-07-2026", 1000);
const LATE: Bill = (3, "PL/9", "28-07-2026", 30);

/// Each reads something that was stored. The last two add to the audit log, so they are checked last and recorded first.
const QUESTIONS: [&str; 17] = [
    "audit",
    "audit verify",
    "memory",
    "review list",
    "review show 2026-07",
    "review calibration",
    "bills list",
    "suppliers letters",
    "bargain show",
    "close 2026-07",
    "proposals list",
    "history",
    "tariff list",
    "tariff show 8471",
    "sales chats --all",
    "sales revenue",
    "sales exceptions",
];
/// Worded afresh by each version, or particular to one folder.
const UNSTORED: [&str; 8] = ["answer", "freshness", "path", "findings", "doubts", "detail", "draft", "standing"];

fn releases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases")
}

fn empty() -> Home {
    Home::new(|chat| match chat.last().split(' ').next().unwrap() {
        _ if chat.system().contains("Reading chats") => sales::reader(chat),
        "The" => says(json!({"verdict": "same", "confidence": "high", "reasoning": "Alike."})),
        word => says(if chat.system().contains(word) { "yes" } else { "no" }),
    })
}

/// Git ignores `.munshi`, so a kept home calls it `state`.
fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = match entry.file_name().to_str().unwrap() {
            ".munshi" => to.join("state"),
            "state" => to.join(".munshi"),
            name => to.join(name),
        };
        if entry.path().is_dir() {
            copy(&entry.path(), &target)
        } else {
            _ = std::fs::copy(entry.path(), target).unwrap()
        }
    }
}

pub(crate) fn of_release(version: &str) -> Home {
    let home = empty();
    copy(&releases().join(version), &home.path(""));
    home
}

fn store_sales_and_trade(home: &Home) {
    let exports = Path::new(env!("CARGO_MANIFEST_DIR")).join("starter/cases/shop");
    copy(&exports, &home.path(""));
    let chat = sales::CHAT.replace("@90", "@90 <This message was edited>");
    home.write("data/sales/whatsapp/WhatsApp Chat with Neem Studio.txt", chat).run("sales import", 0);
    let unclear = home.json("sales chats", 0)["messages"][0]["id"].as_str().unwrap().to_owned();
    home.run(&format!("sales settle {unclear} order --product lantern --quantity 10 --price 300 --by owner"), 0);
    home.write("codes.csv", trade::TARIFF).run("tariff import codes.csv --vintage 2022", 0);
    home.run(BY_MEANING, 0);
    home.write("euro.csv", "date,currency,rupees\n2026-11-30,EUR,100\n").run("rates import euro.csv", 0);
}

fn store_months(home: &Home) {
    let both = [CLAIMED, (2, "VP/7", "05-07-2026", 200), (1, "MG/1", "04-07-2026", 500), (1, "MG/2", "20-07-2026", 70)];
    let [portal, books] = [[(1, "MG/55", "09-07-2026", 4)].as_slice(), &[(1, "V-3", "09-07-2026", 4), LATE]];
    let july = home.month("2026-07", &[&both, portal].concat(), &[&both, books].concat()).reconciled("2026-07");
    for words in [
        format!("review same {}", ids(&july, "VP/7").join(" ")),
        format!("review different {} --reason unrelated", ids(&july, "V-3").join(" ")),
        format!("review hold {} --reason undelivered", ids(&july, "MG/1")[1]),
        format!("review block {} --reason gifts", ids(&july, "MG/2")[1]),
        "memory product 'brass_urli 74181021".into(),
        "memory meant 'kitna_bacha reconcile".into(),
        format!("memory supplier Looms {}", gstin(3)),
    ] {
        home.run(&format!("{words} --by owner"), 0);
    }
    home.approved("2026-07");
    let again = (2, "VP/8", "05-08-2026", 50_000);
    home.month("2026-08", &[again, LATE, CLAIMED], &[again, CLAIMED]).reconciled("2026-08");
}

fn store_bills_and_a_close(home: &Home) {
    home.write("bill.txt", crate::bills::bill_text(0, "KA/1", "03-07-2026", 1000));
    let bill = home.json("bills add bill.txt --model none", 0)["documents"][0]["id"].as_str().unwrap().to_owned();
    let drafts = home.json("suppliers chase 2026-07", 0);
    let letters =
        drafts.as_array().unwrap().iter().map(|it| format!("suppliers approve 2026-07 {}", it["id"].as_str().unwrap()));
    let first = drafts[0]["id"].as_str().unwrap();
    for words in letters.chain([
        format!("bills approve {bill} --set order_number=PO-1"),
        format!("suppliers sent {first}"),
        format!("suppliers reply {first} 'Will_file --model none"),
        "bargain start cups --floor 90".into(),
        "bargain quote cups Kalpa --price 120 --tax extra".into(),
        "bargain offer cups Kalpa".into(),
        "close 2026-07 --opening 0 0 0 --seen --lock".into(),
    ]) {
        home.run(&format!("{words} --by owner"), 0);
    }
}

fn store_proposals(home: &Home) {
    let case = |word: &str, id| json!({"id": id, "split": "holdout", "input": format!("{word} {id}"), "expect": "yes"});
    let cases: String = (0..6).map(|id| format!("{}\n", case(if id == 0 { "apple" } else { "pear" }, id))).collect();
    home.write("words.jsonl", cases).write("SOUL.md", SEED);
    let propose = |text: &str, flags: &str| {
        let result = home.write("mine.md", text).json(&format!("propose mine.md {flags}"), 0);
        result["proposal"]["id"].as_str().unwrap().to_owned()
    };
    home.run(&format!("proposals reject {} --by owner --reason curt", propose("apple pear fig", PROMPT)), 0);
    let second = propose("apple pear", PROMPT);
    home.run(&format!("proposals approve {second} --by owner --accept-unproven --reason shorter"), 0);
    home.run(&format!("gate {PROMPT} --write-baseline reports/baseline.json"), 0);
    // By rules alone, so that approving it later asks no server at a port of long ago.
    home.write("codes.jsonl", r#"{"id": 1, "task": "hsn", "input": "brass bell", "expect": "8306"}"#);
    propose("apple pear plum", "--model none --cases codes.jsonl");
}

fn without_unstored(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            let stored = fields.into_iter().filter(|(key, _)| !UNSTORED.contains(&key.as_str()));
            stored.map(|(key, value)| (key, without_unstored(value))).collect()
        }
        Value::Array(values) => values.into_iter().map(without_unstored).collect(),
        plain => plain,
    }
}

/// A later version may add keys.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => {
            then.iter().all(|(key, value)| now.get(key).is_some_and(|now| holds(now, value)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(a, b)| holds(a, b))
        }
        _ => now == then,
    }
}

fn check(home: &Home) {
    for (question, then) in serde_json::from_str::<Map<String, Value>>(&home.read(ANSWERS)).unwrap().into_iter().rev() {
        let now = home.json(&question, 0);
        assert!(holds(&now, &then), "{question}\nwas {then}\nis {now}");
    }
    // July's claim, its carried and held bills and the resolved supplier all bear on August.
    assert_eq!(home.approved("2026-08")["total"]["igst"], "50530.00");
    home.run("hsn brass urli --model none", 0).says("74181021");
    home.run("ask --model none 'Convert_5000_rupees_to_euros", 0).says("EUR 50.00");
    let revenue = home.json("sales revenue", 0)["total"].clone();
    home.run("sales import --model none", 0).says("imported before");
    home.write("WhatsApp Chat with Neem Studio.txt", sales::CHAT.replace("@90", "@80"));
    home.run(&format!("{} --model none", sales::IMPORT_CHAT), 0).says("shows them edited or deleted: 1");
    assert_eq!(home.json("sales revenue", 0)["total"], revenue);
    home.run(BY_MEANING, 0);
    assert_eq!(home.server.get("embedded"), 1, "the question alone");
    let gate = home.json(&format!("gate {PROMPT} --baseline reports/baseline.json"), 0);
    assert_eq!([&gate["after"]["all"]["correct"], &gate["model_calls"], &gate["holdout_looks"]], [6, 0, 4]);
    home.run("report", 0);
    let pending = home.json("review list", 0)["proposals"][0]["id"].as_str().unwrap().to_owned();
    home.run(&format!("proposals approve {pending} --by owner --accept-unproven --reason clearer"), 0);
    for earlier in ["apple pear", SEED] {
        home.run("rollback --by owner", 0);
        assert_eq!(home.read("SOUL.md"), earlier);
    }
    assert_eq!(home.json("audit verify", 0)["claims"], 2);
}

#[test]
fn what_this_version_stores_opens_in_another_folder() {
    let home = empty();
    store_sales_and_trade(&home);
    store_months(&home);
    store_bills_and_a_close(&home);
    store_proposals(&home);
    let answers: Value =
        QUESTIONS.into_iter().rev().map(|words| (words, without_unstored(home.json(words, 0)))).collect();
    home.write(ANSWERS, format!("{answers:#}\n"));
    // These are made again from her memory, and tell git to ignore them.
    std::fs::remove_dir_all(home.path("cases")).unwrap();
    for report in std::fs::read_dir(home.path("reports")).unwrap().map(|entry| entry.unwrap().path()) {
        // A kept home names no folder of the machine that made it, and needs no workbook.
        match std::fs::read_to_string(&report) {
            Ok(text) => std::fs::write(report, text.replace(home.path("").to_str().unwrap(), "")),
            Err(_) => std::fs::remove_file(report),
        }
        .unwrap();
    }
    let (kept, moved) = (tempfile::tempdir().unwrap(), empty());
    copy(&home.path(""), kept.path());
    copy(kept.path(), &moved.path(""));
    check(&moved);
    if let Ok(version) = std::env::var("KEEP_RELEASE") {
        assert!(!releases().join(&version).exists(), "a kept home is never written again");
        copy(&home.path(""), &releases().join(version));
    }
}

#[test]
fn what_each_release_stored_opens_whole() {
    let versions: Vec<_> = std::fs::read_dir(releases()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(!versions.is_empty());
    versions.iter().for_each(|version| check(&of_release(version.to_str().unwrap())));
}

#[test]
fn a_sales_store_of_format_1_is_upgraded_with_its_rows() {
    let home = of_release("0.1.0");
    let revenue = home.json("sales revenue", 0)["total"].clone();
    let store = rusqlite::Connection::open(home.path(".munshi/sales.sqlite")).unwrap();
    store.execute_batch("DROP TABLE edits; PRAGMA user_version = 1").unwrap();
    home.run("sales import --model none", 0).says("imported before");
    assert_eq!(home.json("sales revenue", 0)["total"], revenue);
    assert_eq!(store.query_row("SELECT count(*) FROM edits", [], |row| row.get(0)), Ok(1), "found again in the chat");
}

#[test]
fn a_lost_or_changed_value_would_be_noticed() {
    let then = json!({"a": [{"b": null}]});
    assert!(holds(&json!({"a": [{"b": null, "new": 2}]}), &then));
    assert!([json!({"a": []}), json!({"a": [{}]}), json!({"a": [{"b": 1}]})].iter().all(|now| !holds(now, &then)));
}

#[test]
fn a_store_from_a_newer_version_is_refused_and_left_as_it_is() {
    let eval = format!("eval {PROMPT} --split all");
    for (store, words) in [
        ("munshi", "tax 100 --rate 5"),
        ("munshi", "audit verify"),
        ("harness", "rollback --by owner"),
        ("cache", &eval),
        ("tariff", "tariff import codes.csv"),
        ("vectors", BY_MEANING),
        ("sales", "sales import"),
        ("marts", "sales import"),
        ("marts", "sales revenue"),
    ] {
        let home = of_release("0.1.0");
        let path = home.path(&format!(".munshi/{store}.sqlite"));
        rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
        let before = std::fs::read(&path).unwrap();
        home.run(words, 2).says(&format!("{store}.sqlite has format 99")).says("upgrade Munshi");
        assert!(std::fs::read(&path).unwrap() == before && home.read("SOUL.md") == "apple pear", "{store}");
    }
}
