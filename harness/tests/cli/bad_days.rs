//! A server that changes or dies in the middle of a run, and commands that run at once.
//! `scripts/e2e/bad_disks.py` has the full disk and the read-only home, which need a mount.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::json;

use crate::home::Home;
use crate::model::with_cases;
use crate::releases::of_release;
use crate::scripted::{Says, Scripted, says};

const EVAL: &str = "eval --target prompt --jobs 1";

/// A server whose `key` becomes `value` at its third request. Other weights answer wrongly.
fn changing(key: &'static str, value: serde_json::Value, pause: Duration) -> Home {
    let (own, calls) = (Arc::new(OnceLock::<Scripted>::new()), AtomicUsize::new(0));
    let server = own.clone();
    let home = Home::new(move |_| {
        let server = server.get().unwrap();
        if calls.fetch_add(1, Ordering::SeqCst) == 2 {
            server.set(key, value.clone());
        }
        Says::After(pause, says(if server.get("digest") == "d1" { "yes" } else { "no" }).into())
    });
    own.get_or_init(|| home.server.clone());
    with_cases(home, 6)
}

#[test]
fn replies_of_new_weights_are_neither_scored_nor_kept_under_the_old_digest() {
    for pause in [0, 300].map(Duration::from_millis) {
        let home = changing("digest", json!("d2"), pause);
        let run = home.json(EVAL, 3);
        let rows = run["rows"].as_array().unwrap();
        assert!(rows.len() == 6 && rows.iter().all(|row| row["outcome"] != "fail"), "{run}");
        assert!(rows[2]["reason"].as_str().unwrap().contains("changed while this ran"));
        // A slow model is checked at each reply, so what came well before stands, and no more are asked for.
        assert!(pause.is_zero() || rows[0]["outcome"] == "pass" && home.server.chats().len() == 3, "{run}");
        home.server.set("digest", "d1");
        assert_eq!(home.json(EVAL, 0)["correct"], 6);
    }
}

#[test]
fn a_changed_digest_gives_no_verdict_baseline_or_proposal() {
    for words in [
        "gate --write-baseline b.json",
        "gate --no-cache --write-baseline b.json",
        "optimize",
        "reflect",
        "compare SOUL.md SOUL.md",
    ] {
        let home = changing("digest", json!("d2"), Duration::ZERO);
        home.run(&format!("{words} --target prompt"), 3).says("changed while this ran");
        assert!(!home.path("b.json").exists() && !home.path("variants").exists());
    }
}

#[test]
fn a_reflection_by_new_weights_is_neither_shown_nor_kept() {
    let own = Arc::new(OnceLock::<Scripted>::new());
    let server = own.clone();
    let home = with_cases(
        Home::new(move |chat| {
            if chat.is_reflection() {
                server.get().unwrap().set("digest", "d2");
            }
            says("no")
        }),
        6,
    );
    own.get_or_init(|| home.server.clone());
    for _ in 0..2 {
        home.server.set("digest", "d1");
        home.run("reflect --target prompt", 3).says("changed while this ran");
    }
}

#[test]
fn a_run_whose_server_dies_resumes_with_what_it_had() {
    let home = changing("is_down", json!(true), Duration::ZERO);
    let run = home.json(EVAL, 3);
    assert_eq!([&run["total"], &run["correct"], &run["errors"]], [6, 3, 3]);
    home.server.set("is_down", false);
    let run = home.json(EVAL, 0);
    assert_eq!([&run["correct"], &run["model_calls"]], [6, 3]);
}

#[test]
fn a_missing_embedding_model_stops_only_what_needs_it() {
    let home = of_release("0.1.0");
    let flags = "--model none --embedding-model gone";
    home.run(&format!("sales revenue {flags}"), 0);
    home.run(&format!("ask {flags} 'GST_on_100_at_5%"), 0).says("₹5.00");
    home.run(&format!("hsn espresso {flags}"), 3).says("ollama pull gone");
    home.run(&format!("eval --cases codes.jsonl --split all {flags}"), 2).says("ollama pull gone");
}

#[test]
fn commands_at_once_in_a_new_home_all_end_well() {
    let home = with_cases(Home::knowing_words(), 20);
    home.month("2026-07", &[(0, "KA/1", "03-07-2026", 9)], &[(0, "KA/1", "03-07-2026", 9)]);
    home.write("codes.csv", crate::trade::TARIFF).write("chat.txt", crate::sales::CHAT);
    home.write("euro.csv", "date,currency,rupees\n2026-11-30,EUR,100\n");
    let each = [
        EVAL,
        "tax 100 --rate 5",
        "reconcile --gstr2b data/gstr2b/2026-07 --books data/invoices/2026-07",
        "tariff import codes.csv",
        "rates import euro.csv",
        "sales import --model none --whatsapp chat.txt",
    ];
    let start = |words: &&str| home.command(words).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    for child in each.repeat(2).iter().map(start).collect::<Vec<_>>() {
        let ended = child.wait_with_output().unwrap();
        assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
    }
    home.run("audit verify", 0);
    let count = |words: &str, list: &str| home.json(words, 0)[list].as_array().unwrap().len();
    assert_eq!(
        [count("review list", "months"), count("tariff list", "tables"), count("sales chats", "messages")],
        [1, 1, 4]
    );
    assert_eq!(count("report", "runs"), 2);
}

/// Starts `command` while the server is down, and takes the server up and down under it. `question` makes the line that
/// needs the model, and `is_answer` recognises the line of output that ends an answer.
fn outlives_its_server(command: &str, greeting: &str, question: fn(usize) -> String, is_answer: fn(&str) -> bool) {
    let home = Home::new(|_| says("{}"));
    home.write("SOUL.md", "Help.").server.set("is_down", true);
    let mut command = home.command(command);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut lines) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    write!(stdin, "{greeting}").unwrap();
    for (turn, is_down) in [true, false, true, true, true, true, true, true, false, false].into_iter().enumerate() {
        home.server.set("is_down", is_down);
        home.server.set("digest", if turn < 9 { "d1" } else { "d2" });
        let chats_before = home.server.chats().len();
        writeln!(stdin, "{}", question(turn + 1)).unwrap();
        lines.find(|line| is_answer(line.as_ref().unwrap())).unwrap().unwrap();
        assert_eq!(home.server.chats().len() > chats_before, !is_down, "turn {turn}");
    }
    drop(stdin);
    let warnings = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert!(warnings.contains("by rules alone") && warnings.contains("its digest was d1 and is now d2"), "{warnings}");
}

#[test]
fn chat_returns_to_a_server_that_is_back() {
    outlives_its_server("chat", "", |_| "Anything I should know about my shop?".into(), |line| !line.is_empty());
}

#[test]
fn mcp_returns_to_a_server_that_is_back() {
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
    let greeting = format!(
        "{}\n{}\n",
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"})
    );
    let call = |id| {
        let params = json!({"name": "classify_hsn", "arguments": {"product": "brass hanging thing for the door"}});
        json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).to_string()
    };
    outlives_its_server("mcp", &greeting, call, |line| !line.contains("serverInfo"));
}
