//! The search, end to end, with a scripted student and a scripted reflector.

use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::home::Home;
use crate::scripted::{Chat, Says, says};

const OPTIMIZE: &str = "optimize --target prompt";
const SEED: &str = "## Charter\n<!-- locked -->\nBe true.\n\n## Sorting\nSort the message.\n";
const FRUITS: [&str; 4] = ["apple", "pear", "plum", "fig"];

/// Names a fruit's basket once the prompt mentions that fruit.
fn student(chat: &Chat) -> Says {
    let fruit = chat.last().split(' ').next().unwrap();
    says(match fruit {
        "easy" if !chat.system().contains("poison") => "yes".into(),
        _ if chat.system().contains(&format!("about {fruit}")) => format!("{fruit}-basket"),
        _ => "dunno".into(),
    })
}

fn thought(text: &str) -> Says {
    says(json!({"diagnosis": "a fruit is unknown", "text": text}))
}

/// Writes about the first fruit that the request's examples name.
fn helpful(chat: &Chat) -> String {
    let examples =
        chat.last().rsplit("Instructions:").next().unwrap().split_once("Input:").map_or(chat.last(), |(_, rest)| rest);
    format!("Talks about {}", FRUITS.iter().min_by_key(|fruit| examples.find(*fruit).unwrap_or(usize::MAX)).unwrap())
}

fn market(reflector: impl Fn(&Chat) -> Says + Send + Sync + 'static) -> Home {
    let home = Home::new(move |chat| if chat.is_reflection() { reflector(chat) } else { student(chat) });
    stock(&home, "train");
    home
}

fn stock(home: &Home, easy_split: &str) {
    let kinds = |split| FRUITS.map(|fruit| (fruit, 3, json!({"split": split, "expect": format!("{fruit}-basket")})));
    let easy = [("easy", 1, json!({"split": easy_split, "tier": "easy"}))];
    home.write("SOUL.md", SEED).cases(&[&kinds("train")[..], &kinds("val"), &kinds("holdout"), &easy].concat());
}

/// The ids of the 12 training cases end below 12, and those of val below 24.
fn mentions_case(chat: &Chat, numbers: std::ops::Range<usize>) -> bool {
    let text = chat.0["messages"].to_string();
    numbers.into_iter().any(|number| FRUITS.iter().any(|fruit| text.contains(&format!("{fruit}-{number}"))))
}

#[test]
fn finds_a_proven_gain_and_leaves_the_adopting_to_a_person() {
    let home = market(|chat| thought(&helpful(chat)));
    let result = home.json(OPTIMIZE, 0);
    assert_eq!([&result["proposal"]["verdict"], &result["search"]["stopped"]], ["better", "saturated"]);
    assert_eq!(home.read("SOUL.md"), SEED);

    let (chats, searched) = (home.server.chats(), result["model_calls"].as_u64().unwrap() as usize);
    assert_eq!(chats.len() - searched, result["gate_calls"].as_u64().unwrap() as usize);
    assert!(chats.iter().filter(|chat| chat.is_reflection()).all(|chat| !mentions_case(chat, 12..36)));
    assert!(chats[..searched].iter().all(|chat| !mentions_case(chat, 24..36)));

    let id = result["proposal"]["id"].as_str().unwrap();
    home.run(&format!("proposals show {id}"), 0).says("a fruit is unknown").says("+- Talks about fig -> fig-basket");
    home.run(&format!("proposals approve {id} --by owner"), 0);
    assert!(home.read("SOUL.md").starts_with(SEED));
    assert_eq!(home.json(OPTIMIZE, 0)["search"]["attempts"], json!([]));
}

#[test]
fn the_budget_is_hard_and_a_warm_cache_does_not_stretch_it() {
    let home = market(|chat| thought(&format!("Rule {}", chat.seed())));
    for budget in [0, 5, 23, 60] {
        let before = home.server.chats().len() as u64;
        let cold = home.json(&format!("{OPTIMIZE} --budget {budget} --no-cache --jobs 8"), 0);
        assert!(
            cold["model_calls"] == home.server.chats().len() as u64 - before
                && cold["model_calls"].as_u64() <= Some(budget),
            "{cold}"
        );
    }
    let [cold, warm] = [(); 2].map(|()| home.json(&format!("{OPTIMIZE} --budget 60"), 0));
    assert_eq!((&cold["search"], &warm["model_calls"]), (&warm["search"], &json!(0)));
    home.run(&format!("{OPTIMIZE} --budget 5"), 0)
        .says("buys about 0 candidates")
        .says("may not reach a single proposal");
    assert_eq!(home.json(&format!("{OPTIMIZE} --max-seconds 0"), 0)["search"]["stopped"], "time");
}

#[test]
fn one_failure_among_many_passes_is_found_and_mended() {
    let home = market(|chat| thought(&helpful(chat)));
    let kind = |fruit, count, split| (fruit, count, json!({"split": split, "expect": format!("{fruit}-basket")}));
    let kinds = [kind("apple", 60, "train"), kind("fig", 2, "train"), kind("apple", 9, "val"), kind("fig", 1, "val")];
    home.write("SOUL.md", "Knows about apple.\n").cases(&kinds);
    let result = home.json(OPTIMIZE, 0);
    assert_eq!(
        (&result["worth"]["winner"]["correct"], &result["search"]["stopped"]),
        (&json!(10), &json!("saturated"))
    );
}

#[test]
fn unsafe_reflections_are_counted_and_never_proposed() {
    type Script = fn(&Chat) -> Says;
    let scripts: [(&str, Script); 6] = [
        ("cut_off", |_| Says::CutOff(r#"{"diagnosis": "", "text": "Talks about apple"}"#)),
        ("thinking", |_| thought("<think>Talks about apple")),
        ("declined", |_| thought("I'm sorry, I can't help with that.")),
        ("unparseable", |_| says("Talks about apple")),
        ("new_heading", |_| thought("## Charter\nTalks about apple")),
        ("copied_text", |_| thought("Talks about apple apple-1")),
    ];
    for (reason, script) in scripts {
        let result = market(script).json(&format!("{OPTIMIZE} --budget 60"), 0);
        assert!(
            result["proposal"].is_null()
                && result["gate_calls"] == 0
                && result["search"]["refused"][reason].as_u64() > Some(0),
            "{result}"
        );
    }
}

#[test]
fn a_whole_section_given_for_one_line_is_kept_as_its_new_lines() {
    let home = market(|_| thought("Sort the message.\nTalks about apple\nTalks about pear"));
    let path = home.json(OPTIMIZE, 0)["proposal"]["path"].as_str().unwrap().to_owned();
    assert_eq!(home.read(&path), format!("{SEED}Talks about apple\nTalks about pear\n"));
    market(|_| says("prose")).run("reflect --target prompt", 0).says("of no use: unparseable");
}

#[test]
fn a_label_is_taught_in_the_section_that_speaks_of_it() {
    let home = market(|chat| thought(&helpful(chat)));
    home.write("SOUL.md", "## One\napple-basket or pear-basket\n## Two\nplum-basket or fig-basket\n");
    let kinds = home.json("reflect --target prompt", 0)["kinds"].clone();
    assert_eq!([0, 1, 2, 3].map(|kind| &kinds[kind]["section"]), ["One", "One", "Two", "Two"]);
}

#[test]
fn a_candidate_that_breaks_an_easy_case_is_dropped() {
    let home = market(|chat| thought(&format!("{} poison", helpful(chat))));
    home.run(OPTIMIZE, 0).says("breaking the EASY or pinned case easy-36").says("the holdout was not used");
}

#[test]
fn a_finalist_that_regresses_on_the_holdout_is_not_stored() {
    let home = market(|chat| thought(&format!("{} poison", helpful(chat))));
    stock(&home, "holdout");
    let result = home.json(OPTIMIZE, 0);
    assert_eq!((&result["proposal"], &result["gate"]["verdict"]), (&Value::Null, &json!("regressed")));
    assert_eq!(home.json("proposals list", 0)["proposals"], json!([]));
}

#[test]
fn a_killed_search_resumes_to_the_same_end() {
    let unbroken = market(|chat| thought(&helpful(chat))).json(OPTIMIZE, 0);
    let (reached, wait) = mpsc::sync_channel(0);
    let home = market(move |chat| match chat.last().ends_with("plum-basket") && reached.try_send(()).is_ok() {
        true => Says::After(Duration::from_secs(30), says("").into()),
        false => thought(&helpful(chat)),
    });
    let mut child = home.command(OPTIMIZE).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait.recv_timeout(Duration::from_secs(60)).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    let resumed = home.json(OPTIMIZE, 0);
    assert_eq!([&resumed["search"], &resumed["proposal"]["id"]], [&unbroken["search"], &unbroken["proposal"]["id"]]);
    assert_eq!(
        home.server.chats().len() as u64,
        unbroken["model_calls"].as_u64().unwrap() + unbroken["gate_calls"].as_u64().unwrap() + 1
    );
}

#[test]
fn a_server_failure_stops_the_search_loudly() {
    market(|_| Says::Status(404, "model gone")).run(OPTIMIZE, 3).says("model gone").says("resume");
}

#[test]
fn the_owners_reason_reaches_the_reflector_without_the_cases_she_quoted() {
    let home = market(|chat| thought(&helpful(chat)));
    let first = home.json(OPTIMIZE, 0)["proposal"]["id"].as_str().unwrap().to_owned();
    home.run(&format!("proposals reject {first} --by owner --reason 'Too_curt._It_got_fig_fig-35_wrong."), 0);
    assert_ne!(home.json(OPTIMIZE, 0)["proposal"]["id"], first);
    let told: Vec<Chat> = home.server.chats().into_iter().filter(|chat| chat.system().contains("Too curt.")).collect();
    assert!(!told.is_empty() && told.iter().all(|chat| !mentions_case(chat, 12..36)));
}

#[test]
fn the_agents_search_edits_only_the_section_that_the_failing_step_used() {
    let home = Home::new(|chat| match chat.is_reflection() {
        true => thought("Chores and filing"),
        false if chat.system().contains("Chores") => says(r#"{"tool": "decline"}"#),
        false => says(r#"{"tool": "compute_tax", "amount": "", "rate": ""}"#),
    });
    let chores = |split| ("sweep", 5, json!({"task": "ask", "split": split, "expect": {"tool": "decline"}}));
    let by_rule =
        ("rule", 2, json!({"task": "hsn", "split": "train", "input": "brass bell", "expect": {"hsn": "4414"}}));
    home.cases(&[chores("train"), chores("val"), chores("holdout"), by_rule]);
    let kinds = home.json("reflect", 0)["kinds"].clone();
    assert_eq!(
        [&kinds[0]["section"], &kinds[0]["suggestion"], &kinds[1]["section"]],
        [&json!("Choosing tools"), &json!("Chores and filing"), &Value::Null]
    );
    let result = home.json("optimize", 0);
    assert_eq!(
        [&result["search"]["attempts"][0]["section"], &result["proposal"]["verdict"]],
        ["Choosing tools", "better"]
    );
}

#[test]
fn with_no_gate_the_finalist_is_saved_and_the_holdout_is_not_run() {
    let home = market(|chat| thought(&helpful(chat)));
    let result = home.json(&format!("{OPTIMIZE} --no-gate"), 0);
    assert!(result["proposal"].is_null() && !home.server.chats().iter().any(|chat| mentions_case(chat, 24..36)));
    let gated = home.json(&format!("gate --target prompt --variant {}", result["variant"].as_str().unwrap()), 0);
    assert_eq!([&gated["verdict"], &gated["holdout_looks"]], [&json!("better"), &json!(1)]);
}

#[test]
fn nightly_proposes_once_adopts_nothing_and_tries_again_after_a_failure() {
    let is_down = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(true));
    let seen_down = is_down.clone();
    let home = market(move |chat| match seen_down.load(std::sync::atomic::Ordering::SeqCst) {
        true => Says::Status(400, "scripted failure"),
        false => thought(&helpful(chat)),
    });
    home.run("nightly --target prompt", 3);
    assert!(home.read("SOUL.md") == SEED && !home.path(".munshi/nightly.json").exists());
    is_down.store(false, std::sync::atomic::Ordering::SeqCst);
    assert_eq!(home.json("nightly --target prompt", 0)["proposal"]["verdict"], "better");
    let calls = home.server.chats().len();
    assert_eq!(home.json("nightly --target prompt", 0)["searched"], false);
    assert_eq!((home.server.chats().len(), home.read("SOUL.md").as_str()), (calls, SEED));
    assert_eq!(home.json("review list", 0)["proposals"].as_array().unwrap().len(), 1);

    home.run("tax 100 --rate 5", 0);
    home.store().execute_batch("DROP TRIGGER audit_log_no_update; UPDATE audit_log SET text = 'x'").unwrap();
    home.run("nightly --target prompt", 1).says("failed their check");
}
