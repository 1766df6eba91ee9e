//! OpenAI, Azure and Groq, imitated on loopback with the refusals that their users have reported.

use serde_json::{Value, json};

use crate::home::{Home, Ran};
use crate::model::with_cases;
use crate::scripted::{Chat, Says, says};

const EVAL: &str = "eval --target prompt --api openai --min-accuracy 1";
const DOCTOR: &str = "doctor --api openai";
const HEALTHY: &str = "answered in the form asked for";

fn openai(chat: &Chat) -> Says {
    let schema = &chat.0["response_format"]["json_schema"]["schema"];
    if chat.0.get("chat_template_kwargs").is_some() {
        Says::Status(400, "Unrecognized request argument supplied: chat_template_kwargs")
    } else if schema.is_null() {
        says("yes")
    } else if schema["type"] != "object" {
        Says::Status(
            400,
            r#"Invalid schema for response_format 'reply': schema must be a JSON Schema of 'type: "object"'"#,
        )
    } else if schema.get("properties").is_none() {
        Says::Status(400, "Invalid schema for response_format 'reply': object schema missing properties")
    } else if schema["properties"].get("reply").is_some() {
        says(json!({"reply": {"tool": "greet"}}))
    } else {
        says(json!({"label": "yes"}))
    }
}

fn reasoning_model(chat: &Chat) -> Says {
    match chat.0["max_completion_tokens"].as_u64() {
        None => Says::Status(
            400,
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        ),
        _ if chat.0.get("temperature").is_some() => {
            Says::Status(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        }
        Some(limit @ ..1000) => {
            let choice = json!({"message": {"content": ""}, "finish_reason": "length"});
            let usage = json!({"completion_tokens_details": {"reasoning_tokens": limit}});
            Says::Json(200, json!({"choices": [choice], "usage": usage}))
        }
        Some(_) => openai(chat),
    }
}

fn listing(home: &Home, model: &Value) {
    home.server.set("/v1/models", json!({"data": [model]}));
}

#[test]
fn openai_is_known_by_its_listing_and_refuses_nothing() {
    for (name, script) in [("gpt-4o", openai as fn(&Chat) -> Says), ("o4-mini", reasoning_model)] {
        let home = Home::new(script);
        listing(&home, &json!({"id": name, "owned_by": "system"}));
        home.cases(&[("a", 1, json!({"split": "train", "expect": {"label": "yes"}}))]);
        home.run(&format!("{EVAL} --model {name}"), 0);
        home.run(&format!("{DOCTOR} --model {name}"), 0).says(HEALTHY);
        assert_eq!(home.server.chats().len(), 2);
    }
}

#[test]
fn an_unknown_service_is_learned_from_its_refusals_and_its_replies_are_cached() {
    let home = with_cases(Home::new(reasoning_model), 30);
    let eval = format!("{EVAL} --choices --jobs 8");
    assert_eq!([&home.json(&eval, 0)["model_calls"], &home.json(&eval, 0)["model_calls"]], [30, 0]);
    home.run(DOCTOR, 0).says(HEALTHY).says("takes no temperature").says("cannot stop thinking");
}

#[test]
fn doctor_fails_where_a_run_would() {
    let home = Home::new(|_| Says::Status(400, "Unsupported parameter: 'max_tokens' or 'max_completion_tokens'"));
    home.run(DOCTOR, 2).says("Unsupported parameter");
    assert!(home.server.chats().len() < 10);
}

#[test]
fn azure_gets_its_deployment_version_and_key() {
    let old_api_version = |chat: &Chat| match chat.0.get("max_completion_tokens") {
        Some(_) => Says::Status(400, "Unrecognized request argument supplied: max_completion_tokens"),
        None => openai(chat),
    };
    let home = with_cases(Home::new(old_api_version), 1);
    home.server.set("chat_route", "/openai/deployments/ours/chat/completions?api-version=2024-06-01");
    home.server.set("key_header", "api-key: ");
    home.server.set("key", "s3cret");
    for (path, model) in [("", "ours"), ("/openai/deployments/ours/chat/completions", "gpt-4o")] {
        let words = format!("{EVAL} --model {model} --url {}{path}?api-version=2024-06-01", home.server.url);
        Ran::of(home.command(&words).env("MUNSHI_API_KEY", "s3cret"), 0);
        Ran::of(home.command(&words).env("MUNSHI_API_KEY", "wrong"), 2).says("refused the key");
    }
}

#[test]
fn a_groq_model_that_takes_no_schema_is_shown_it_and_a_misfit_is_its_own_failure() {
    let groq = |chat: &Chat| match chat.0["response_format"]["type"].as_str() {
        _ if chat.0.get("chat_template_kwargs").is_some() => Says::HangsUp,
        Some("json_schema") => Says::Status(400, "This model does not support response format `json_schema`."),
        _ if chat.last().ends_with('0') && chat.system().contains(r#""enum":["yes"]"#) => says(json!({"label": "yes"})),
        _ => Says::Json(400, json!({"error": {"code": "json_validate_failed", "failed_generation": "Sure!"}})),
    };
    let home = with_cases(Home::new(groq), 2);
    listing(&home, &json!({"id": "scripted", "owned_by": "Meta", "context_window": 131_072}));
    let run = home.json("eval --target prompt --api openai --choices", 0);
    assert_eq!([&run["rows"][0]["outcome"], &run["rows"][1]["answer"]], ["pass", "Sure!"]);
    home.run("eval --target prompt --api openai --choices --no-cache", 0).says("the server takes no schema");
}

#[test]
fn a_schema_that_llama_server_refuses_is_not_loosened() {
    let home = with_cases(Home::new(|_| Says::Status(400, "JSON schema conversion failed")), 1);
    home.server.set("owner", "llamacpp");
    home.run(&format!("{EVAL} --choices"), 3).says("conversion failed");
    assert_eq!(home.server.chats().len(), 1);
}

#[test]
fn running_out_of_tokens_is_seen_through_a_status_of_400() {
    let ran_out = "Could not finish the message because max_tokens or model output limit was reached.";
    let script = move |chat: &Chat| match chat.0["max_completion_tokens"].as_u64() {
        Some(1000..) if chat.last().ends_with('0') => says("yes"),
        _ => Says::Status(400, ran_out),
    };
    let home = with_cases(Home::new(script), 2);
    listing(&home, &json!({"id": "scripted", "owned_by": "system"}));
    let run = home.json("eval --target prompt --api openai --jobs 1", 3);
    assert_eq!([&run["rows"][0]["outcome"], &run["rows"][1]["outcome"]], ["pass", "error"]);
    assert!(run["rows"][1]["reason"].as_str().unwrap().contains("cannot stop thinking"), "{run}");
}
