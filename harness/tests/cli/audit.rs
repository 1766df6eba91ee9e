//! The log cannot be changed quietly, and a crash loses nothing that was acknowledged.

use std::process::Stdio;
use std::time::Instant;

use crate::desk::july;
use crate::gate::{gated, variant};
use crate::home::Home;

fn approved() -> Home {
    let home = july();
    home.reconciled("2026-07");
    home.approved("2026-07");
    home.run("tax 100 --rate 5", 0);
    home
}

#[test]
fn the_database_itself_refuses_a_change() {
    let home = approved();
    for change in [
        "UPDATE audit_log SET text = 'x'",
        "DELETE FROM audit_log",
        "REPLACE INTO audit_log (id, at, kind, actor, text, hash) VALUES (1, '', '', '', '', '')",
        "UPDATE claim_lines SET igst = 1",
        "DELETE FROM decisions",
    ] {
        assert!(home.store().execute_batch(change).unwrap_err().to_string().contains("append-only"), "{change}");
    }
    home.run("audit verify", 0);
}

#[test]
fn verify_catches_each_kind_of_tampering() {
    let again = "INSERT INTO actions SELECT 2, replace(request, '2026-07', '2026-08'), hash FROM actions;
        INSERT INTO decisions SELECT 3, 2, verdict, person, seen FROM decisions;
        INSERT INTO claim_lines SELECT document, 2, books, igst, cgst, sgst, cess, history FROM claim_lines";
    for (change, problem) in [
        ("UPDATE audit_log SET text = 'x' WHERE id = 2", "Entry 2 is not as it was written"),
        ("DELETE FROM audit_log WHERE id = 2", "between 1 and 3 are missing"),
        ("DELETE FROM audit_log WHERE id = 5", "after 4 are missing"),
        ("UPDATE claim_lines SET igst = igst + 1 WHERE igst > 0", "its lines come to ₹1,000.01"),
        ("UPDATE claim_lines SET document = '00' WHERE igst > 0", "not those that were approved"),
        ("UPDATE decisions SET person = 'another'", "the log does not bear out"),
        ("UPDATE actions SET request = replace(request, '1000.00', '9000.00')", "was changed"),
        ("DELETE FROM decisions", "without an approval"),
        (again, "claimed twice"),
    ] {
        let home = approved();
        let store = home.store();
        let mut select = store.prepare("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'").unwrap();
        let triggers: Vec<(String, String)> = select.query_map([], |row| row.try_into()).unwrap().flatten().collect();
        triggers.iter().for_each(|(name, _)| store.execute_batch(&format!("DROP TRIGGER {name}")).unwrap());
        home.run("audit verify", 1).says("has been removed");
        store.execute_batch(&format!("PRAGMA foreign_keys = OFF; {change}")).unwrap();
        triggers.iter().for_each(|(_, sql)| store.execute_batch(sql).unwrap());
        home.run("audit verify", 1).says(problem);
    }
}

#[test]
fn an_earlier_head_shows_a_log_that_was_begun_again() {
    let home = approved();
    let since = format!("audit verify --since {}", home.json("audit verify", 0)["head"].as_str().unwrap());
    home.run("tax 200 --rate 5", 0);
    home.run(&since, 0);
    home.write(".munshi/munshi.sqlite", "not a database, and long enough to be read as one").run("audit verify", 1);
    std::fs::remove_file(home.path(".munshi/munshi.sqlite")).unwrap();
    home.run("tax 200 --rate 5", 0);
    home.run(&since, 1).says("No entry has the hash");
}

#[test]
fn a_change_of_soul_with_no_approval_is_caught() {
    let home = gated();
    let id = crate::proposals::propose(&home, crate::proposals::BETTER, 0);
    home.run(&format!("proposals approve {id} --by owner"), 0);
    home.run("audit verify", 0);
    let ledger = rusqlite::Connection::open(home.path(".munshi/harness.sqlite")).unwrap();
    ledger.execute_batch("UPDATE versions SET after = CAST('other' AS BLOB)").unwrap();
    home.run("audit verify", 1).says("has no approval in the log");
}

#[test]
fn a_backup_is_a_whole_home_and_an_export_holds_no_formula() {
    let home = approved();
    home.run("memory supplier Kalpa 27AAPFU0939F1ZV --by =1+1", 0);
    home.run("backup copy", 0);
    home.run("backup copy", 2).says("already exists");
    home.run("backup data/copy", 2).says("cannot go inside");
    assert_eq!(home.json("audit verify --home copy", 0)["head"], home.json("audit verify", 0)["head"]);
    home.run("ask --home copy 'ITC_for_July_2026", 0).says("Your claim for July 2026");
    home.run("audit --out log.csv", 0);
    assert!(home.read("log.csv").contains(",'=1+1,") && !home.read("log.csv").contains(",=1+1"));
}

/// Runs the command, and kills it after a random share of `usual`. Says whether it had answered.
pub(crate) fn killed(home: &Home, words: &str, usual: std::time::Duration, random: &mut fastrand::Rng) -> bool {
    let mut child = home.command(words).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    std::thread::sleep(usual.mul_f64(random.f64() * 1.3));
    child.kill().unwrap();
    !child.wait_with_output().unwrap().stdout.is_empty()
}

pub(crate) fn timed(home: &Home, words: &str) -> std::time::Duration {
    let started = Instant::now();
    home.run(words, 0);
    started.elapsed()
}

#[test]
fn fifty_kills_during_approvals_lose_nothing() {
    let (home, mut random) = (july(), fastrand::Rng::with_seed(1));
    let prepare = || {
        home.json("reconcile --model none --out out.csv --gstr2b data/gstr2b/2026-07 --books data/invoices/2026-07", 0)
    };
    let id = prepare()["action"]["id"].as_str().unwrap().to_owned();
    let (approve, withdraw) =
        (format!("review approve {id} --by owner"), format!("review withdraw {id} --by owner --reason again"));
    let (usual, mut is_approved) = (timed(&home, &approve), true);
    for _ in 0..50 {
        if is_approved {
            home.run(&withdraw, 0);
            prepare();
        }
        let acknowledged = killed(&home, &approve, usual, &mut random);
        is_approved = home.json("audit verify", 0)["claims"] == 1;
        assert!(is_approved || !acknowledged);
    }
}

#[test]
fn fifty_kills_during_adoptions_leave_the_store_and_soul_in_agreement() {
    let (home, mut random) = (gated(), fastrand::Rng::with_seed(2));
    let (original, better) = (home.read("SOUL.md"), variant(crate::proposals::BETTER));
    let approval =
        || format!("proposals approve {} --by owner", crate::proposals::propose(&home, crate::proposals::BETTER, 0));
    let usual = timed(&home, &approval());
    for _ in 0..50 {
        let was_adopted = home.read("SOUL.md") == better;
        let words = if was_adopted { "rollback --by owner".into() } else { approval() };
        let acknowledged = killed(&home, &words, usual, &mut random);
        assert_eq!(home.json("audit verify", 0)["soul_edited"], false);
        let (soul, versions) = (home.read("SOUL.md"), home.json("history", 0)["versions"].as_array().unwrap().len());
        assert_eq!(soul, if versions % 2 == 1 { better.as_str() } else { original.as_str() });
        assert!((soul == better) != was_adopted || !acknowledged);
    }
}
