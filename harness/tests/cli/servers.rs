//! Other kinds of server, and several at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;

use crate::home::{Home, Ran};
use crate::model::with_cases;
use crate::scripted::{Says, Scripted, says};

const EVAL: &str = "eval --target prompt";
const OPENAI: &str = "eval --target prompt --api openai";

#[test]
fn an_openai_server_gets_the_schema_and_its_faults_are_told_from_the_models() {
    type Script = fn() -> Says;
    let scripts: [(Script, &str, &str); 5] = [
        (|| says(r#"{"label": "yes"}"#), "pass", ""),
        (|| Says::CutOff("yes"), "fail", "cut off"),
        (|| Says::Raw(r#"{"choices": [{"message": {"content": null}, "finish_reason": "stop"}]}"#), "fail", "blank"),
        (|| Says::Status(400, "This model's maximum context length is 8"), "error", "too large"),
        (|| Says::Raw(r#"{"choices": [{"message": {}, "finish_reason": "abort"}]}"#), "error", "abort"),
    ];
    for (script, outcome, reason) in scripts {
        let home = with_cases(Home::new(move |_| script()), 1);
        let words = format!("{OPENAI} --choices --url {}/v1", home.server.url);
        let row = &home.json(&words, if outcome == "error" { 3 } else { 0 })["rows"][0];
        assert!(row["outcome"] == outcome && row["reason"].as_str().unwrap_or("").contains(reason), "{row}");
        let schema = &home.server.chats()[0].0["response_format"]["json_schema"]["schema"];
        assert_eq!(schema["properties"]["label"]["enum"], json!(["yes"]));
    }
}

#[test]
fn with_no_digest_the_cache_is_announced_and_kept_out_of_a_gate() {
    let home = with_cases(Home::knowing_words(), 2);
    let calls = |words: &str| home.json(words, 0)["model_calls"].clone();
    assert_eq!(calls(OPENAI), 2);
    home.run(OPENAI, 0).says("0 model calls").says("gives no digest");
    let gate = "gate --target prompt --api openai --write-baseline b.json";
    let pinned = format!("{gate} --revision r1");
    assert_eq!([calls(gate), calls(gate), calls(&pinned), calls(&pinned)], [2, 2, 2, 0]);
    home.server.set("size", 7);
    assert_eq!(calls(OPENAI), 2);
}

#[test]
fn refuses_an_unserved_name_and_ollamas_own_openai_routes() {
    let home = with_cases(Home::knowing_words(), 1);
    home.run(&format!("{OPENAI} --model other"), 2).says("one that it does: scripted");
    home.server.set("owner", "library");
    home.run(OPENAI, 2).says("--api ollama");
    assert!(home.server.chats().is_empty());
}

#[test]
fn tls_is_verified_and_the_key_is_sent_but_never_shown() {
    let (home, (server, certificate)) = (with_cases(Home::knowing_words(), 1), Scripted::encrypted(|_| says("yes")));
    home.write("ours.pem", certificate).write("other.pem", Scripted::encrypted(|_| says("")).1);
    server.set("key", "s3cret");
    let run = |authority: &str, key: &str, exit| {
        let mut command = home.command(&format!("{OPENAI} --url {} --json", server.url));
        let ran = Ran::of(command.env("SSL_CERT_FILE", home.path(authority)).env("MUNSHI_API_KEY", key), exit);
        assert!(!ran.stdout.contains("s3c") && !ran.stderr.contains("s3c"), "{}", ran.stderr);
        ran
    };
    run("other.pem", "s3cret", 2).says("not trusted");
    run("ours.pem", "s3c-wrong", 2).says("set MUNSHI_API_KEY");
    assert!(server.chats().is_empty());
    run("ours.pem", "s3cret", 0).says(r#""correct": 1"#);
}

#[test]
fn several_servers_share_the_work_and_the_loss_of_one_costs_no_case() {
    let home = with_cases(Home::new(|_| Says::After(Duration::from_millis(2), says("yes").into())), 80);
    let answered = AtomicUsize::new(0);
    let dying =
        Scripted::start(move |_| if answered.fetch_add(1, Ordering::SeqCst) < 3 { says("yes") } else { Says::HangsUp });
    let both = format!("{EVAL} --no-cache --min-accuracy 1 --url {} --url {}", dying.url, home.server.url);
    home.run(&both, 0).says(&format!("{} was given up", dying.url));
    assert_eq!(home.server.chats().len(), 77);
    dying.set("is_down", true);
    home.run(&both, 0).says(&format!("{} was given up", dying.url));
    home.server.set("is_down", true);
    home.run(&both, 2);
}

#[test]
fn servers_with_different_models_are_refused() {
    let (home, other) = (with_cases(Home::knowing_words(), 1), Scripted::start(|_| says("yes")));
    other.set("digest", "d2");
    home.run(&format!("{EVAL} --url {},{}", home.server.url, other.url), 2).says("different models");
}

#[test]
fn a_routers_placeholder_context_is_not_believed() {
    let home = with_cases(Home::knowing_words(), 1);
    let props = |size: u32| json!({"default_generation_settings": {"n_ctx": size}});
    let model = || home.json(OPENAI, 0)["model"].clone();
    home.server.set("/props", props(0));
    let unloaded = model();
    home.server.set("/props?model=scripted", props(8192));
    home.server.set("size", 7);
    let loaded = model();
    assert_eq!([&unloaded["context"], &loaded["context"]], [4096, 8192]);
    assert_eq!(unloaded["digest"], loaded["digest"]);
}

#[test]
fn lm_studios_errors_are_seen_through_their_status_of_200() {
    type Script = fn() -> Says;
    let scripts: [(Script, &str); 2] = [
        (|| says(""), "empty reply"),
        (|| Says::Raw(r#"{"error": "Context size has been exceeded."}"#), "too large for the model's context"),
    ];
    for (script, reason) in scripts {
        let home = with_cases(Home::new(move |_| script()), 1);
        for route in ["/api/version", "/props"] {
            home.server.set(route, json!({"error": format!("Unexpected endpoint or method. (GET {route})")}));
        }
        home.run(EVAL, 2).says("pass --api openai");
        home.run(OPENAI, 3).says(reason);
    }
}
