//! Examples as an edit: how a search finds them, how each target is shown them, and how a person reads them.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::home::{Home, Ran};
use crate::scripted::{Chat, Says, says};

const OPTIMIZE: &str = "optimize --target prompt";
const FRUITS: [&str; 6] = ["apple", "pear", "plum", "fig", "lime", "date"];
const BLOCK: &str = r#"```munshi-examples
{"input": "apple one", "reply": "apple-basket", "case": "apple-0"}
{"input": "pear {{input}}", "reply": {"tool": "decline"}, "case": "correction-7", "own_words": true}
```
"#;

/// The examples of a chat, each as its question and its reply.
fn examples(chat: &Chat) -> Vec<(String, String)> {
    let turns = chat.turns();
    turns[1..turns.len() - 1].chunks(2).map(|pair| (pair[0][3..].into(), pair[1][3..].into())).collect()
}

/// Copies the reply of an example about the same fruit, if one is among the last `span`. It reflects uselessly.
fn imitator(span: usize) -> impl Fn(&Chat) -> Says + Send + Sync + 'static {
    move |chat| {
        if chat.is_reflection() {
            return says(json!({"diagnosis": "none", "text": format!("Rule {}", chat.seed())}));
        }
        let fruit = chat.last().split(' ').next().unwrap();
        let found = examples(chat).into_iter().rev().take(span).find(|(asked, _)| asked.starts_with(fruit));
        says(found.map_or("dunno".into(), |(_, reply)| reply))
    }
}

/// The ids of the 24 training cases end below 24, and those of val below 36.
fn orchard(script: impl Fn(&Chat) -> Says + Send + Sync + 'static) -> Home {
    let kinds = |split, count| FRUITS.map(|it| (it, count, json!({"split": split, "expect": format!("{it}-basket")})));
    let home = Home::new(script);
    home.write("SOUL.md", "Sort the message.\n")
        .cases(&[kinds("train", 4), kinds("val", 2), kinds("holdout", 3)].concat());
    home
}

fn kept_edits(result: &Value) -> Vec<&str> {
    result["worth"]["edits"].as_array().unwrap().iter().map(|edit| edit["edit"].as_str().unwrap()).collect()
}

#[test]
fn plain_examples_that_win_are_proposed_and_no_case_is_shown_its_own_answer() {
    let home = orchard(imitator(usize::MAX));
    let result = home.json(&format!("{OPTIMIZE} --full"), 0);
    assert_eq!((&result["proposal"]["verdict"], kept_edits(&result)), (&json!("better"), vec!["fixed_examples"]));
    let correct = ["seed", "nearest_case", "fixed_examples", "winner"].map(|it| &result["worth"][it]["correct"]);
    assert_eq!((json!(correct), &result["worth"]["edits"][0]["share"]), (json!([0, 12, 12, 12]), &json!(1.0)));

    for chat in home.server.chats().iter().filter(|chat| !chat.is_reflection()) {
        for (asked, _) in examples(chat) {
            assert!(
                asked != chat.last() && asked.rsplit('-').next().unwrap().parse::<usize>().unwrap() < 24,
                "{asked}"
            );
        }
    }
    let id = result["proposal"]["id"].as_str().unwrap();
    home.run(&format!("proposals show {id}"), 0).says("would hold 16 examples").says("munshi render");
    home.run(&format!("proposals approve {id} --by owner"), 0);
    assert_eq!(home.json("eval --target prompt --split val", 0)["correct"], 12);
}

#[test]
fn the_nearest_cases_are_used_where_they_prove_better() {
    let result = orchard(imitator(1)).json(OPTIMIZE, 0);
    assert_eq!((&result["proposal"]["verdict"], &result["worth"]["winner"]["correct"]), (&json!("better"), &json!(12)));
    assert!(kept_edits(&result).contains(&"nearest_examples") && result["worth"]["fixed_examples"]["correct"] == 2);
}

#[test]
fn examples_that_change_nothing_are_dropped_early_and_never_proposed() {
    let home = orchard(imitator(0));
    let result = home.json(OPTIMIZE, 0);
    assert_eq!(result["search"]["attempts"][0]["fate"], json!({"is": "made_no_difference", "after_cases": 8}));
    assert!(result["proposal"].is_null() && result["gate_calls"] == 0);
    home.run(OPTIMIZE, 0).says("0/8, then dropped").says("needs no model").says("likely to take");
}

#[test]
fn examples_that_overflow_the_context_are_dropped() {
    let home = orchard(|chat| match chat.is_reflection() || examples(chat).len() < 10 {
        true => imitator(usize::MAX)(chat),
        false => Says::Status(400, "the input length exceeds the context length"),
    });
    let result = home.json(OPTIMIZE, 0);
    assert_eq!(
        [&result["search"]["attempts"][0]["fate"]["is"], &result["proposal"]["verdict"]],
        ["overflowed", "better"]
    );
}

#[test]
fn working_is_learnt_from_the_teachers_runs_that_passed() {
    let home = Home::new(|chat| {
        let count = chat.last().matches('x').count();
        let working = format!("I count them one by one up to {count}");
        says(match chat.model() {
            _ if chat.is_reflection() => json!({}),
            "old" if chat.0["format"]["properties"]["count"]["type"] != "number" => {
                json!({"working": working, "count": {}})
            }
            "old" => json!({"working": working, "count": count + count % 2}),
            _ if examples(chat).iter().any(|(_, reply)| reply.contains("one by one")) => {
                json!({"working": working, "count": count})
            }
            _ => json!({"count": 0}),
        })
    });
    let case = |n: usize| {
        let split = ["train", "val", "holdout"][n % 3];
        format!(
            "{}\n",
            json!({"id": n, "split": split, "input": format!("tin {n} holds {}", "x".repeat(n)), "expect": {"count": n}})
        )
    };
    home.write("SOUL.md", "Count.\n").write("cases/all.jsonl", (1..37).map(case).collect::<String>());
    let result = home.json(&format!("{OPTIMIZE} --reflect-model old"), 0);
    assert_eq!((&result["proposal"]["verdict"], kept_edits(&result)), (&json!("better"), vec!["worked_examples"]));
    let shown = home.json(&format!("render x --variant {}", result["proposal"]["path"].as_str().unwrap()), 0);
    let counts: Vec<_> =
        shown["examples"].as_array().unwrap().iter().map(|it| it["reply"]["count"].as_u64().unwrap()).collect();
    assert!(!counts.is_empty() && counts.iter().all(|count| count % 6 == 0), "{counts:?}");
}

#[test]
fn each_target_is_shown_examples_in_its_own_form() {
    let home = Home::new(|_| says(r#"{"tool": "decline"}"#));
    home.write("SOUL.md", format!("## Choosing tools\nChoose.\n{BLOCK}")).cases(&[(
        "apple",
        1,
        json!({"split": "train", "task": "ask", "expect": {"tool": "decline"}}),
    )]);
    let pear = ("pear {{input}}".to_owned(), r#"{"tool":"decline"}"#.to_owned());
    for target in ["prompt", "agent"] {
        assert_eq!(home.json(&format!("eval --target {target}"), 0)["correct"], 1);
        let chat = home.server.chats().pop().unwrap();
        assert_eq!((chat.system().trim(), examples(&chat)), ("## Choosing tools\nChoose.", vec![pear.clone()]));
    }
    home.run("ask 'sweep_the_floor", 0);
    assert_eq!(examples(&home.server.chats().pop().unwrap()).len(), 2);

    home.write("agent.sh", r#"read -r line; printf '%s' "$line" > request; echo '{"id": "apple-0", "answer": 1}'"#);
    home.run("eval --target 'cmd:sh_agent.sh --model none", 0);
    let request: Value = serde_json::from_str(&home.read("request")).unwrap();
    assert_eq!(
        request["prompt"],
        format!("## Choosing tools\nChoose.\n\nExamples:\n\nInput: {}\nReply: {}\n", pear.0, pear.1)
    );
    assert_eq!(
        home.json("render 'apple_one", 0)["messages"][2],
        json!({"role": "assistant", "content": "apple-basket"})
    );
}

#[test]
fn a_proposal_marks_the_owners_words_and_a_broken_example_is_refused() {
    let home = orchard(imitator(usize::MAX));
    home.write("v.md", format!("Sort the message.\n\n{BLOCK}"));
    home.run("propose v.md --target prompt", 0)
        .says("The owner's own words are in 1 new example")
        .says("pear {{input}}");
    home.write("v.md", format!("Sort the message.\n\n{}", BLOCK.replace("\"reply\": {", "\"answer\": {")));
    home.run("propose v.md --target prompt", 2).says("v.md").says("unknown field `answer`");
}

#[test]
fn a_holdout_case_that_is_pasted_in_as_an_example_proves_nothing() {
    let home = Home::knowing_words();
    home.write("SOUL.md", "Sort.\n").cases(&[("a", 1, json!({"input": "parcel\nnumber nine is late"}))]);
    home.write(
        "v.md",
        "Sort.\n```munshi-examples\n{\"input\": \"parcel\\nnumber nine is late\", \"reply\": \"yes\"}\n```\n",
    );
    home.run("gate --target prompt --variant v.md", 0).says("quoted in");
}

#[test]
fn ctrl_c_saves_the_best_so_far_and_the_search_resumes_to_the_same_end() {
    let unbroken = orchard(imitator(3)).json(OPTIMIZE, 0);
    let (reached, wait) = mpsc::sync_channel(0);
    // The first attempt shows 16 examples, so a longer chat is of a later one.
    let home = orchard(move |chat| match chat.turns().len() > 34 && reached.try_send(()).is_ok() {
        true => Says::After(Duration::from_secs(30), says("").into()),
        false => imitator(3)(chat),
    });
    let child =
        home.command(&format!("{OPTIMIZE} --json")).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    wait.recv_timeout(Duration::from_secs(60)).unwrap();
    Ran::of(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]), 0);
    let output = child.wait_with_output().unwrap();
    let stopped: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &stopped["search"]["stopped"]), (Some(130), &json!("interrupted")));
    assert!(stopped["proposal"].is_null() && home.read(stopped["variant"].as_str().unwrap()).contains("apple-basket"));

    let resumed = home.json(OPTIMIZE, 0);
    assert_eq!([&resumed["search"], &resumed["proposal"]["id"]], [&unbroken["search"], &unbroken["proposal"]["id"]]);
    assert_eq!(resumed["holdout_looks"], 1);
}

#[test]
fn render_prints_the_calls_that_a_trial_is_shown() {
    let home = Home::new(|_| says("yes"));
    let block = r#"{"input": "Rain in Pune?", "reply": {"name": "weather", "arguments": {"city": "Pune"}}}"#;
    home.write("SOUL.md", format!("Help.\n```munshi-examples\n{block}\n```\n"))
        .write("tools.json", r#"[{"name": "weather"}]"#);
    home.cases(&[("sun", 1, json!({"split": "val"}))]).run("eval --target prompt --tools tools.json", 0);
    let (sent, rendered) = (home.server.chats().remove(0), home.json("render 'sun_sun-0 --tools tools.json", 0));
    assert_eq!(sent.turns(), ["s: Help.", "u: Rain in Pune?", "a: ", "t: done", "u: sun sun-0"]);
    assert_eq!(Chat(rendered.clone()).turns(), sent.turns());
    assert_eq!(rendered["messages"][2]["tool_calls"][0], sent.0["messages"][2]["tool_calls"][0]["function"]);
}

#[test]
fn a_case_that_the_agent_fails_becomes_an_example_of_the_right_choice() {
    // It declines whatever it is asked, unless it has been shown a question about the same fruit.
    let home = Home::new(|chat| match imitator(usize::MAX)(chat) {
        Says::Text(text) if text == "dunno" => says(json!({"tool": "decline"})),
        reply => reply,
    });
    let case = |(number, split)| {
        let input = format!("plum matter {}", "x".repeat(number));
        json!({"id": number, "task": "ask", "split": split, "input": input, "expect": {"tool": "misunderstood"}})
    };
    let cases = (1..=12).map(|number| case((number, if number <= 6 { "train" } else { "val" })).to_string() + "\n");
    home.write("cases/plums.jsonl", cases.collect::<String>());
    let result = home.json("optimize --no-gate --budget 60", 0);
    let worth = &result["worth"];
    assert_eq!(json!([worth["seed"]["correct"], worth["winner"]["correct"]]), json!([0, 6]));
    assert_eq!(worth["edits"][0]["section"], "Choosing tools");
}
