//! Templates, conversations, and the settings of a bare prompt.

use serde_json::{Value, json};

use crate::home::Home;
use crate::scripted::{Says, says};

const EVAL: &str = "eval --target prompt";

fn with_case(prompt: &str, fields: Value) -> Home {
    let home = Home::new(|chat| says(if chat.last().contains("name is") { "Hello" } else { "yes" }));
    home.write("SOUL.md", prompt).cases(&[("a", 1, json!({"split": "val"})), ("b", 1, val(fields))]);
    home
}

fn val(mut fields: Value) -> Value {
    fields["split"] = "val".into();
    fields
}

#[test]
fn an_unfilled_variable_names_its_case_before_any_call() {
    let home = with_case("Notes: {{context}}", json!({"context": "Five days."}));
    home.run(EVAL, 2).says(r#"case "a-0": nothing fills {{context}}"#);
    assert!(home.server.chats().is_empty());
    home.run(&format!("{EVAL} --id a-0"), 2);
    home.run(&format!("{EVAL} --id b-1"), 0);
    assert_eq!(home.server.chats()[0].turns(), ["s: Notes: Five days.", "u: b b-1"]);
}

#[test]
fn braces_that_no_case_could_fill_are_text() {
    let home = with_case("Greet {{name}} as {{\"a\": 1}}.", json!({"notes": "some words of context"}));
    home.run(EVAL, 0).says("sent with those braces as text").says("not sent these columns");
    assert_eq!(home.server.chats()[0].system(), "Greet {{name}} as {{\"a\": 1}}.");
}

#[test]
fn a_column_outdates_a_baseline_only_if_a_prompt_uses_it() {
    for (prompt, exit) in [("Be brief.", 0), ("{% if notes %}{{notes}}{% endif %}", 2)] {
        let home = with_case(prompt, json!({"notes": "old"}));
        home.run("gate --target prompt --write-baseline b.json", 0);
        home.write("cases/all.jsonl", home.read("cases/all.jsonl").replace("old", "new"));
        home.run("gate --target prompt --baseline b.json", exit);
    }
}

#[test]
fn earlier_messages_are_really_run_between_the_prompts_turns_and_the_input() {
    let turns = json!([{"role": "system", "content": "S"}, {"role": "user", "content": "U"}, {"role": "assistant", "content": "A"}]);
    let home = with_case("unused", json!({"earlier": ["My name is Ann"]}));
    home.write("chat.json", turns.to_string()).run(&format!("{EVAL} --variant chat.json --id b-1"), 0);
    assert_eq!(home.server.chats()[1].turns(), ["s: S", "u: U", "a: A", "u: My name is Ann", "a: Hello", "u: b b-1"]);
    home.write("chat.yaml", "- role: system\n  content: Y").run(&format!("{EVAL} --variant chat.yaml --id a-0"), 0);
    assert_eq!(home.server.chats()[2].turns(), ["s: Y", "u: a a-0"]);
}

#[test]
fn the_agent_follows_up_an_earlier_question() {
    let home = Home::knowing_words();
    let case = |earlier: &[&str]| {
        val(json!({"task": "ask", "earlier": earlier, "input": "18%", "expect": {"figure": "90.00"}}))
    };
    home.cases(&[("a", 1, case(&["GST on 500?"])), ("b", 1, case(&["GST on 600?"]))]);
    let rows = home.json("eval --model none", 0)["rows"].clone();
    assert_eq!([&rows[0]["outcome"], &rows[1]["outcome"]], ["pass", "fail"]);
}

#[test]
fn settings_are_sent_recorded_and_part_of_the_cache_key() {
    let home = with_case("x", json!({}));
    home.write("s.json", r#"{"type": "string"}"#).run(EVAL, 0);
    for (flags, pointer, sent, recorded) in [
        ("--temperature 0.5", "/options/temperature", json!(0.5), "temperature"),
        ("--max-tokens 900", "/options/num_predict", json!(900), "max_tokens"),
        ("--think", "/think", json!(true), "think"),
        ("--schema s.json", "/format", json!({"type": "string"}), "schema"),
    ] {
        let run = home.json(&format!("{EVAL} {flags}"), 0);
        assert_eq!([&run["model_calls"], &run["target"]["prompt"]["settings"][recorded]], [&json!(2), &sent]);
        assert_eq!(home.server.chats().pop().unwrap().0.pointer(pointer), Some(&sent));
        home.run(&format!("eval --target cmd:true {flags}"), 2).says("go with --target prompt");
    }
    home.write("munshi.toml", "target = 'prompt'\nmax_tokens = 900");
    assert_eq!(home.json("eval", 0)["cached_calls"], 2);
    home.write("munshi.toml", "target = 'cmd:true'").run("eval", 2).says("may not name a command");
}

#[test]
fn a_cut_off_reply_names_the_flag_that_allows_more() {
    let home = Home::new(|_| Says::CutOff("and so"));
    home.write("SOUL.md", "x").cases(&[("a", 1, val(json!({})))]).run(EVAL, 0).says("at 512 tokens; --max-tokens");
}

#[test]
fn native_tool_calls_are_scored_with_their_arguments_on_either_api_and_from_the_cache() {
    let home = Home::new(|chat| {
        let name = &chat.0["tools"][0]["function"]["name"];
        let message =
            json!({"content": "", "tool_calls": [{"function": {"name": name, "arguments": "{\"city\": \"Pune\"}"}}]});
        let choice = json!({"message": message, "finish_reason": "tool_calls"});
        Says::Json(200, json!({"message": message, "done": true, "done_reason": "stop", "choices": [choice]}))
    });
    let case = |city| val(json!({"scorer": "tools", "expect": [{"name": "weather", "arguments": {"city": city}}]}));
    home.write("SOUL.md", "x")
        .write("tools.json", r#"[{"name": "weather"}]"#)
        .cases(&[("a", 1, case("Pune")), ("b", 1, case("Agra"))]);
    home.run(EVAL, 2).says("--tools");
    for flags in ["--api ollama", "--api ollama", "--api openai"] {
        home.run(&format!("{EVAL} --tools tools.json {flags}"), 0)
            .says("weather.city: expected Agra, got Pune")
            .says("1/2");
    }
    assert_eq!(home.server.chats().len(), 4);
}

#[test]
fn each_check_has_its_own_result() {
    let checks = json!([{"scorer": "contains", "expect": "yes", "not": true}, {"scorer": "max_tokens", "expect": 1}]);
    let home = with_case("x", json!({"checks": checks}));
    let row = home.json(EVAL, 0)["rows"][1].clone();
    let results: Vec<_> =
        row["checks"].as_array().unwrap().iter().map(|check| format!("{} {}", check["name"], check["pass"])).collect();
    assert_eq!(results, [r#""exact" true"#, r#""not contains" false"#, r#""max_tokens" true"#]);
    assert_eq!(row["outcome"], "fail");
}

#[test]
fn a_file_that_is_plainly_no_prompt_is_refused() {
    let home = with_case(r#"{"role": "analyst", "task": "Answer."}"#, json!({}));
    let report = home.json(EVAL, 0)["report"].as_str().unwrap().to_owned();
    home.write("rows.txt", home.read("cases/all.jsonl"));
    for file in [&report, &report.replace(".json", ".md"), "cases/all.jsonl", "rows.txt"] {
        home.run(&format!("{EVAL} --variant {file}"), 2).says("and not a prompt");
    }
}

#[test]
fn a_search_keeps_every_variable() {
    let home = Home::new(|chat| match chat.is_reflection() {
        true => says(json!({"diagnosis": "vague", "text": "Say yes to {{nothing}}."})),
        false => says("no"),
    });
    home.write("SOUL.md", "Answer {{input}}").cases(&[("a", 3, json!({"split": "train"})), ("b", 3, val(json!({})))]);
    let search = home.json("optimize --target prompt --budget 40", 0)["search"].clone();
    assert!(search["errors"] == 0 && search["refused"]["changed_template"].as_u64() > Some(0), "{search}");
}

#[test]
fn acceptable_answers_are_scored_by_the_runs_scorer() {
    let home = Home::new(|_| says("It is fine."));
    home.write("SOUL.md", "x").write("cases/a.jsonl", r#"{"input": "q", "split": "val", "target": ["ok", "fine"]}"#);
    assert_eq!(
        ["exact", "contains"].map(|it| home.json(&format!("{EVAL} --scorer {it}"), 0)["correct"].clone()),
        [0, 1]
    );
}
