//! Models that think: their thinking is never the answer, and never silently takes its place.

use serde_json::{Value, json};

use crate::home::Home;
use crate::model::with_cases;
use crate::scripted::{Chat, Says, says};

const EVAL: &str = "eval --target prompt --scorer contains --jobs 1";
const APIS: [&str; 2] = ["ollama", "openai"];

/// A reply with this message, in whichever API `chat` was asked.
fn with_message(chat: &Chat, message: &Value, ending: &str) -> Says {
    let reply = match chat.0.get("options") {
        Some(_) => json!({"message": message, "done": true, "done_reason": ending}),
        None => json!({"choices": [{"message": message, "finish_reason": ending}]}),
    };
    Says::Json(200, reply)
}

fn token_limit(chat: &Chat) -> u64 {
    chat.0["options"]["num_predict"].as_u64().or(chat.0["max_tokens"].as_u64()).unwrap()
}

fn token_limits(home: &Home) -> Vec<u64> {
    home.server.chats().iter().map(token_limit).collect()
}

/// Makes the cache's replies what an earlier release would have stored.
fn overwrite_cache(home: &Home, text: &str, cut_off: bool) {
    let cache = rusqlite::Connection::open(home.path(".munshi/cache.sqlite")).unwrap();
    cache.execute("UPDATE replies SET text = ?, cut_off = ?", (text, cut_off)).unwrap();
}

#[test]
fn only_the_answer_is_scored_however_the_thinking_arrives() {
    for message in [
        json!({"content": "<think>yes?</think>no"}),
        json!({"content": "no", "thinking": "yes?"}),
        json!({"content": "no", "reasoning_content": "yes?", "reasoning": {"text": "yes?"}}),
        json!({"content": [{"type": "thinking", "thinking": [{"text": "yes?"}]}, {"type": "text", "text": "no"}]}),
        json!({"content": [{"type": "reasoning", "text": "yes?"}, {"type": "text", "text": "no"}]}),
    ] {
        let home = with_cases(Home::new(move |chat| with_message(chat, &message, "stop")), 1);
        for api in APIS {
            let row = &home.json(&format!("{EVAL} --api {api}"), 0)["rows"][0];
            assert_eq!([&row["outcome"], &row["answer"]], ["fail", "no"]);
        }
    }
}

#[test]
fn a_model_that_runs_out_while_thinking_gets_room_from_then_on() {
    let cut_short = [json!({"content": "<think>Hmm"}), json!({"reasoning": "Hmm"}), json!({"content": ""})];
    for (message, api) in cut_short.iter().flat_map(|message| APIS.map(|api| (message.clone(), api))) {
        let script = move |chat: &Chat| {
            if token_limit(chat) > 512 { says("yes") } else { with_message(chat, &message, "length") }
        };
        let (home, eval) = (with_cases(Home::new(script), 2), format!("{EVAL} --api {api} --min-accuracy 1"));
        home.run(&eval, 0);
        home.run(&eval, 0);
        assert_eq!(token_limits(&home), [512, 4608, 4608]);
    }
}

#[test]
fn untagged_thinking_gets_room_and_a_long_answer_does_not() {
    for (with_room, correct, limits) in [("Hmm, so.\n</think>yes", 2, [512, 4608, 4608]), ("yes", 0, [512, 4608, 512])]
    {
        let script = move |chat: &Chat| if token_limit(chat) > 512 { says(with_room) } else { Says::CutOff("Hmm") };
        let home = with_cases(Home::new(script), 2);
        home.server.set("/api/show", json!({"capabilities": ["thinking"]}));
        assert_eq!([&home.json(EVAL, 0)["correct"], &home.json(EVAL, 0)["correct"]], [correct; 2]);
        assert_eq!(token_limits(&home), limits);
    }
}

#[test]
fn one_reply_that_never_ends_does_not_cost_the_others_their_room() {
    let script = |chat: &Chat| match token_limit(chat) {
        513.. if chat.last().ends_with('1') => says("Hmm, so.\n</think>yes"),
        _ => Says::CutOff("Hmm"),
    };
    let home = with_cases(Home::new(script), 2);
    home.server.set("/api/show", json!({"capabilities": ["thinking"]}));
    assert_eq!(home.json(EVAL, 0)["correct"], 1);
}

#[test]
fn a_model_known_to_think_is_asked_for_the_least_and_has_room_at_once() {
    for shown in [json!({"details": {"family": "gptoss"}}), json!({"thinking": {"values": ["low", "high"]}})] {
        let home = with_cases(Home::knowing_words(), 1);
        home.server.set("/api/show", shown);
        home.run(EVAL, 0);
        assert_eq!((&home.server.chats()[0].0["think"], token_limits(&home)), (&json!("low"), vec![4608]));
        home.run("doctor", 0).says("cannot stop thinking");
    }
}

#[test]
fn the_room_fits_in_vllms_context() {
    let home = with_cases(Home::knowing_words(), 1);
    home.server.set("/v1/models", json!({"data": [{"id": "gpt-oss", "max_model_len": 2048}]}));
    home.run(&format!("{EVAL} --api openai --model gpt-oss"), 0);
    assert!((1500..2040).contains(&token_limits(&home)[0]));
}

#[test]
fn thinking_that_leaves_no_answer_is_an_error() {
    for ending in ["length", "stop"] {
        let home = with_cases(Home::new(move |chat| with_message(chat, &json!({"thinking": "yes"}), ending)), 1);
        home.run(EVAL, 3).says("cannot stop thinking").says("--context");
        home.run("doctor", 2).says("cannot stop thinking");
    }
}

#[test]
fn thinking_in_an_old_cache_is_dropped_or_asked_again() {
    let home = with_cases(Home::knowing_words(), 1);
    home.run(EVAL, 0);
    for (text, cut_off, correct_and_calls) in [
        ("yes?</think>no", false, [0, 0]),
        ("a long answer", true, [0, 0]),
        ("<think>Hmm", true, [1, 1]),
        ("", true, [1, 1]),
    ] {
        overwrite_cache(&home, text, cut_off);
        let run = home.json(EVAL, 0);
        assert_eq!([&run["correct"], &run["model_calls"]], correct_and_calls, "{text}");
    }
}
