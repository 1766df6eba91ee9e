//! Model access: what is sent, what is kept, and whose fault a failure is.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;

use crate::home::{Home, Ran};
use crate::scripted::{Says, Scripted, says};

const EVAL: &str = "eval --target prompt";

pub(crate) fn with_cases(home: Home, count: usize) -> Home {
    home.write("SOUL.md", "apple").cases(&[("apple", count, json!({"split": "train"}))]);
    home
}

#[test]
fn asks_for_no_truncation_and_an_explicit_context() {
    let home = with_cases(Home::knowing_words(), 1);
    home.run(&format!("{EVAL} --context 2048"), 0);
    let sent = &home.server.chats()[0].0;
    assert_eq!([&sent["truncate"], &sent["shift"], &sent["stream"], &sent["think"]], [false; 4]);
    assert_eq!(sent["options"]["num_ctx"], 2048);
}

#[test]
fn the_models_faults_fail_and_the_servers_error() {
    type Script = fn() -> Says;
    let scripts: [(Script, &str, &str); 8] = [
        (|| Says::CutOff("yes"), "fail", "cut off"),
        (|| Says::Raw(r#"{"message": {"content": "yes"}, "done": false}"#), "fail", "cut off"),
        (|| says(""), "fail", "blank"),
        (
            || Says::Status(400, "the input length exceeds the context length"),
            "error",
            "too large for the model's context",
        ),
        (|| Says::Status(500, "runner died"), "error", "runner died"),
        (|| Says::Status(307, "moved"), "error", "307"),
        (|| Says::Raw("<html>"), "error", "not one that its API gives"),
        (|| Says::After(Duration::from_secs(30), says("yes").into()), "error", "timed out"),
    ];
    for (script, outcome, reason) in scripts {
        let home = with_cases(Home::new(move |_| script()), 1);
        let run = home.json(&format!("{EVAL} --timeout 2"), if outcome == "error" { 3 } else { 0 });
        assert_eq!(
            (&run["total"], &run["correct"], &run["rows"][0]["outcome"]),
            (&json!(1), &json!(0), &json!(outcome))
        );
        assert!(run["rows"][0]["reason"].as_str().unwrap().contains(reason), "{run}");
    }
}

#[test]
fn retries_are_bounded_and_a_failure_is_never_cached() {
    let calls = AtomicUsize::new(0);
    let home = with_cases(
        Home::new(
            move |_| if calls.fetch_add(1, Ordering::SeqCst) < 4 { Says::Status(503, "busy") } else { says("yes") },
        ),
        1,
    );
    home.run(EVAL, 3);
    assert_eq!(home.server.chats().len(), 3);
    assert_eq!(home.json(EVAL, 0)["correct"], 1);
}

#[test]
fn the_breaker_ends_a_run_early_with_every_case_still_counted() {
    let home = with_cases(Home::new(|_| Says::Status(404, "model gone")), 200);
    let run = home.json(EVAL, 3);
    assert_eq!([&run["total"], &run["errors"]], [200, 200]);
    assert!(home.server.chats().len() < 10);
}

#[test]
fn replies_are_kept_by_digest_version_request_and_repeat() {
    let home = with_cases(Home::knowing_words(), 3);
    let calls = |flags: &str| home.json(&format!("{EVAL}{flags}"), 0)["model_calls"].clone();
    assert_eq!(
        [calls(""), calls(""), calls(" --repeats 2"), calls(" --no-cache"), calls(" --context 999")],
        [3, 0, 3, 3, 3]
    );
    for (key, value) in [("digest", "d2"), ("version", "0.25.0")] {
        home.server.set(key, value);
        assert_eq!(calls(""), 3);
    }
    assert_eq!(home.server.chats().len(), 18);
}

#[test]
fn a_reply_follows_a_cases_content_and_not_its_id_or_place() {
    let home = with_cases(Home::knowing_words(), 1);
    let scored = |fields| {
        let run = home.cases(&[("apple", 1, fields)]).json(&format!("{EVAL} --split all"), 0);
        [run["correct"].clone(), run["model_calls"].clone()]
    };
    assert_eq!(scored(json!({})), [1, 1]);
    assert_eq!(scored(json!({"input": "pear"})), [0, 1]);
    assert_eq!(scored(json!({"expect": "no"})), [0, 0]);
}

#[test]
fn refuses_a_cloud_model_an_old_server_and_a_missing_model() {
    let home = with_cases(Home::knowing_words(), 1);
    home.run(&format!("{EVAL} --model gpt-oss:120b-CLOUD"), 2).says("cloud");
    home.run(&format!("{EVAL} --model other"), 2).says("ollama pull other").says("scripted:latest");
    home.server.set("remote_host", "elsewhere");
    home.run(EVAL, 2).says("cloud");
    home.server.set("version", "0.11.0");
    home.run(EVAL, 2).says("upgrade");
    assert!(home.server.chats().is_empty());
}

#[test]
fn ignores_proxy_settings() {
    let (home, proxy) = (with_cases(Home::knowing_words(), 1), Scripted::start(|_| says("no")));
    let mut command = home.command(&format!("{EVAL} --min-accuracy 1"));
    Ran::of(
        command
            .envs(["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, &proxy.url)))
            .env("NO_PROXY", "")
            .env("no_proxy", ""),
        0,
    );
    assert_eq!(home.server.chats().len(), 1);
}

#[test]
fn an_ordinary_models_requests_never_change_since_caches_are_keyed_by_them() {
    let home = with_cases(Home::knowing_words(), 1);
    home.server.set("/api/show", json!({"capabilities": ["thinking"], "parameters": "presence_penalty 0\ntop_k 20"}));
    home.run(EVAL, 0);
    home.run(&format!("{EVAL} --api openai"), 0);
    let messages = r#""messages":[{"role":"system","content":"apple"},{"role":"user","content":"apple apple-0"}]"#;
    let limits = r#""stream":false,"max_tokens":512,"temperature":0.0,"seed":0"#;
    let chats = home.server.chats();
    assert_eq!(
        chats[1].0.to_string(),
        format!(r#"{{"model":"scripted",{messages},{limits},"chat_template_kwargs":{{"enable_thinking":false}}}}"#)
    );
    assert_eq!(
        chats[0].0["options"].to_string(),
        r#"{"num_ctx":4096,"repeat_penalty":1.0,"temperature":0.0,"seed":0,"num_predict":512}"#
    );
}

#[test]
fn a_models_own_penalty_is_switched_off() {
    let home = with_cases(Home::knowing_words(), 1);
    home.server.set("/api/show", json!({"parameters": "top_k    20\npresence_penalty    1.5"}));
    home.server.set("/props", json!({"default_generation_settings": {"params": {"presence_penalty": 1.5}}}));
    home.run(EVAL, 0);
    home.run(&format!("{EVAL} --api openai"), 0);
    let chats = home.server.chats();
    assert_eq!([&chats[0].0["options"]["presence_penalty"], &chats[1].0["presence_penalty"]], [0, 0]);
}

#[test]
fn a_dropped_schema_is_the_servers_fault_where_that_is_known() {
    let home = with_cases(Home::new(|_| says("I would say no.")), 1);
    let eval = format!("{EVAL} --choices");
    assert_eq!(home.json(&eval, 0)["rows"][0]["outcome"], "fail");
    home.run("doctor", 0).says("did not apply a test request's schema");
    for shown in [json!({"details": {"format": "safetensors"}}), json!({"capabilities": ["thinking"]})] {
        home.server.set("/api/show", shown);
        home.run(&eval, 3).says("ignored the reply's schema");
        home.run("doctor", 2).says("ignored the reply's schema");
    }
    home.server.set("version", "0.31.2");
    home.run(&eval, 0);
}

#[test]
fn a_wait_that_the_server_asks_for_costs_no_case() {
    let calls = AtomicUsize::new(0);
    let script = move |_: &_| if calls.fetch_add(1, Ordering::SeqCst) % 7 < 6 { Says::Wait("0") } else { says("yes") };
    let home = with_cases(Home::new(script), 3);
    let run = home.json(&format!("{EVAL} --jobs 1"), 0);
    assert_eq!([&run["correct"], &run["model_calls"]], [3, 3]);
}

#[test]
fn a_wait_past_the_deadline_holds_back_every_request_and_ends_the_run() {
    for wait in ["3600", "Fri, 31 Dec 9999 23:59:59 GMT"] {
        let home = with_cases(Home::new(move |_| Says::Wait(wait)), 50);
        home.run(&format!("{EVAL} --jobs 1"), 3).says("past --timeout");
        assert_eq!(home.server.chats().len(), 1);
    }
}

#[test]
fn a_server_that_only_ever_asks_for_waits_is_given_up() {
    let home = with_cases(Home::new(|_| Says::Wait("0")), 50);
    home.run(EVAL, 3).says("still refuses after 10 waits");
}
