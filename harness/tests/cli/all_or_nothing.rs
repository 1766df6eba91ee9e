//! A command that exits 2 has changed nothing, and one that has changed something does not exit 2.
//! `scripts/e2e/bad_disks.py` checks the same on a full disk and a read-only one, which need a mount.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use rusqlite::Connection;

use crate::home::{Home, Ran};
use crate::releases::of_release;
use crate::shop::{gstin, ids};
use crate::web::Site;

const WRITER: &str = "BEGIN IMMEDIATE";
/// A reader lets a write begin, and stops it only at its commit.
const READER: &str = "BEGIN; SELECT count(*) FROM sqlite_schema";
const RECONCILE: &str = "reconcile --gstr2b data/gstr2b/2026-08 --books data/invoices/2026-08";
const ORDERS: &str = "Name,Created at,Total,Financial Status,Cancelled at,Refunded Amount\n#9,2026-10-01,100,paid,,0";

/// A home with a claim, a waiting month, proposals, a tariff and sales, and with new files to import.
fn busy_shop() -> Home {
    let home = of_release("0.1.0");
    // An upgrade of the ledger outlasts a command that then fails, so it is made first.
    home.run("proposals list", 0);
    home.write("more.csv", "code,description\n4420,Wooden goods\n442010,Statuettes\n").write("orders.csv", ORDERS);
    home.write("yen.csv", "date,currency,rupees\n2026-11-30,JPY,0.6\n");
    home
}

/// Each command that writes, with the stores besides the owner's that it writes to.
fn commands() -> Vec<(String, &'static [&'static str])> {
    let home = busy_shop();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let inbox = home.json("review list", 0);
    let (month, proposal) = (text(&inbox["months"][0]["id"]), text(&inbox["proposals"][0]["id"]));
    let message = text(&home.json("sales chats --all", 0)["messages"][0]["id"]);
    let [_, document] = ids(&home.json(&format!("{RECONCILE} --dry-run --model none"), 0), "VP/8");
    let memory = home.json("memory", 0);
    let entry = |words: &str| {
        &memory["memory"].as_array().unwrap().iter().find(|fact| text(&fact["text"]).contains(words)).unwrap()["entry"]
    };
    let (ledger, sales) = (&["harness"], &["sales", "marts"]);
    vec![
        (format!("proposals approve {proposal} --by owner --accept-unproven --reason clearer"), ledger),
        (format!("proposals reject {proposal} --by owner --reason long"), ledger),
        ("rollback --by owner".into(), ledger),
        (format!("review approve {month} --by owner"), &[]),
        (format!("review reject {month} --by owner --reason wrong"), &[]),
        (format!("review block {document} --by owner --reason gifts"), &[]),
        (format!("memory supplier Glass {} --by owner", gstin(1)), &[]),
        ("memory product diya 830629 --by owner".into(), &[]),
        ("memory meant hello decline --by owner".into(), &[]),
        (format!("memory forget {} --by owner", entry("kitna")), &[]),
        (format!("memory forget {} --by owner", entry("chat message")), sales),
        (format!("{RECONCILE} --out new/itc.csv"), &[]),
        ("tariff import more.csv".into(), &["tariff"]),
        ("tariff remove 1".into(), &["tariff"]),
        ("rates import yen.csv".into(), &[]),
        ("sales import --shopify orders.csv".into(), sales),
        (format!("sales settle {message} other --by owner"), sales),
    ]
}

fn impatient(home: &Home, words: &str) -> Command {
    let mut command = home.command(words);
    command.env("MUNSHI_STORE_WAIT", "0").env("MUNSHI_MODEL", "none");
    command
}

/// Every file of the home with its bytes, and every folder.
fn contents(home: &Home) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![home.path("")]);
    while let Some(folder) = folders.pop() {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            folders.extend(path.is_dir().then(|| path.clone()));
            found.insert(path.clone(), std::fs::read(&path).ok());
        }
    }
    found
}

#[track_caller]
fn assert_changes_nothing(home: &Home, what: &str, act: impl FnOnce()) {
    let before = contents(home);
    act();
    let after = contents(home);
    let changed: Vec<_> = before.keys().chain(after.keys()).filter(|it| before.get(*it) != after.get(*it)).collect();
    assert!(changed.is_empty(), "{what} changed {changed:?}");
}

/// Holds a lock on a store until the connection is dropped.
fn locked(home: &Home, store: &str, how: &str) -> Connection {
    let connection = Connection::open(home.path(&format!(".munshi/{store}.sqlite"))).unwrap();
    connection.execute_batch(how).unwrap();
    connection
}

#[test]
fn a_busy_store_stops_a_command_before_it_changes_anything() {
    for (words, other_stores) in commands() {
        let home = busy_shop();
        for store in ["munshi"].iter().chain(other_stores) {
            for how in [WRITER, READER] {
                assert_changes_nothing(&home, &format!("`{words}`, with {how} on {store},"), || {
                    let _lock = locked(&home, store, how);
                    Ran::of(&mut impatient(&home, &words), 2).says("try again");
                });
            }
        }
        Ran::of(&mut impatient(&home, &words), 0);
        home.run("audit verify", 0);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_failure_after_the_change_is_not_reported_as_no_change() {
    let others = ["init", "backup", "report", "audit --out audit.csv", "eval --cases codes.jsonl --split all"];
    for words in commands().into_iter().map(|(words, _)| words).chain(others.map(String::from)) {
        let (home, full) = (busy_shop(), std::fs::File::create("/dev/full").unwrap());
        Ran::of(impatient(&home, &words).stdout(full), 3).says("the change was made").says("free some space");
    }
}

#[test]
fn a_file_that_cannot_be_written_leaves_the_stores_and_the_other_files_alone() {
    let settle = commands().pop().unwrap().0;
    let another_month = "reconcile --gstr2b data/gstr2b/2026-08 --books data/invoices/2026-07 --out taken.csv";
    for (words, folder_in_the_way) in [
        ("memory meant hello decline --by owner", "cases/corrections/owner.jsonl"),
        (&settle, "cases/corrections/owner.jsonl"),
        (another_month, "taken.csv"),
    ] {
        let home = busy_shop();
        let _ = std::fs::remove_file(home.path(folder_in_the_way));
        std::fs::create_dir_all(home.path(folder_in_the_way)).unwrap();
        assert_changes_nothing(&home, words, || _ = Ran::of(&mut impatient(&home, words), 2).says("cannot write"));
    }
    let home = Home::knowing_words();
    home.write("sample", "a file where the last starters need a folder");
    assert_changes_nothing(&home, "init", || _ = home.run("init", 2));
}

#[test]
fn a_run_that_is_not_kept_leaves_no_result_for_ci() {
    let home = busy_shop();
    home.write("j.xml", "").write("s.md", "");
    let eval = "eval --cases codes.jsonl --split train --junit j.xml --summary";
    assert_changes_nothing(&home, "eval, with a summary that cannot be written,", || {
        Ran::of(&mut impatient(&home, &format!("{eval} SOUL.md/s.md")), 2).says("cannot write");
    });
    assert_changes_nothing(&home, "eval, with a busy ledger,", || {
        let _lock = locked(&home, "harness", WRITER);
        Ran::of(&mut impatient(&home, &format!("{eval} s.md")), 2).says("try again");
    });
}

#[test]
fn every_check_comes_before_the_first_change() {
    let home = busy_shop();
    home.write("chat.txt", crate::sales::CHAT.replace("diya", "lamp"));
    home.month("2026-09", &[(1, "MG/56", "09-09-2026", 4)], &[(1, "V-4", "09-09-2026", 4)]);
    for words in [
        "memory product diya 83 --by owner --model none",
        "sales import --whatsapp chat.txt --url ftp://localhost",
        "reconcile --gstr2b data/gstr2b/2026-09 --books data/invoices/2026-09 --url ftp://localhost",
        "backup data/copies/today",
    ] {
        assert_changes_nothing(&home, words, || _ = home.run(words, 2));
    }
}

#[test]
fn an_upload_that_fails_leaves_the_months_earlier_files_in_place() {
    let home = busy_shop();
    std::fs::create_dir(home.path(".munshi/incoming")).unwrap();
    let [statement, register] =
        ["gstr2b/2026-08/2b.json", "invoices/2026-08/books.csv"].map(|it| home.read(&format!("data/{it}")));
    let files =
        [("statement", "new.json", statement.as_str()), ("register", "books.csv", &register.replace("VP/8", "VP/9"))];
    let site = Site::started_by(impatient(&home, "serve --no-open --by owner"));
    assert_changes_nothing(&home, "an upload to a busy store", || {
        let _lock = locked(&home, "munshi", WRITER);
        assert!(site.upload("/months", &files).contains("try again"));
        assert!(site.upload("/sales", &[("shopify", "orders.csv", ORDERS)]).contains("try again"));
    });
    // The request is stored after the files have been moved, so this failure comes last of all.
    let refusal = "CREATE TRIGGER refuse BEFORE INSERT ON actions BEGIN SELECT RAISE(ABORT, 'no room'); END";
    home.store().execute_batch(refusal).unwrap();
    assert_changes_nothing(&home, "an upload", || assert!(site.upload("/months", &files).contains("no room")));
    home.store().execute_batch("DROP TRIGGER refuse").unwrap();
    site.upload("/months", &files);
    assert!(home.read("data/invoices/2026-08/books.csv").contains("VP/9"));
}
