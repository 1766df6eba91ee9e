//! Gates that stop early: the sequential test, and the exact one once its verdict is settled.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::home::Home;
use crate::scripted::says;

const GATE: &str = "gate --target prompt --no-cache --variant v.md";

/// SOUL.md knows `old` and `base`. The variant knows the words given.
fn home(variant: &str, kinds: &[(&str, usize, Value)]) -> Home {
    let home = Home::knowing_words();
    home.write("SOUL.md", "old base").write("v.md", variant).cases(kinds);
    home
}

fn train() -> Value {
    json!({"split": "train"})
}

fn large_gain() -> Vec<(&'static str, usize, Value)> {
    vec![("new", 48, json!({})), ("old", 48, json!({}))]
}

#[track_caller]
fn gate(home: &Home, flags: &str, exit: i32) -> Value {
    home.json(format!("{GATE} {flags}").trim(), exit)
}

#[test]
fn a_large_gain_is_proven_early_in_few_changes_of_prompt_and_every_report_says_so() {
    let home = home("old new", &[large_gain(), vec![("old", 3, json!({"split": "val", "tier": "easy"}))]].concat());
    let result = gate(&home, "--sequential --junit j.xml --summary s.md", 0);
    assert_eq!([&result["verdict"], &result["test"]], ["better", "sequential"]);
    let (run, mut prompts) = (result["after"]["all"]["total"].as_u64().unwrap(), home.server.chats());
    assert!(run <= 27 && result["model_calls"] == 2 * run && result["cases_not_run"] == 99 - run, "{result}");
    assert_eq!(result["after"]["holdout"]["total"], run - 3, "the EASY cases were all run");
    prompts.dedup_by(|one, other| one.system() == other.system());
    assert!(prompts.len() <= 4, "{} stretches", prompts.len());
    assert!(["j.xml", "s.md"].iter().all(|file| home.read(file).contains("The gate stopped early")));
    home.run(&format!("{GATE} --sequential"), 0).says("of 99 cases were not run").says("run, out of 96");
    assert_eq!(home.json("cases check", 0)["holdout"]["variants_judged"], 1, "it is known as the same holdout");
    let next = gate(home.write("v.md", "old new too"), "--sequential", 0);
    assert!(next["variant_number"] == 2 && next["level"].as_f64().unwrap() < 0.005, "{next}");
    assert_eq!(next["verdict"], "better", "it ran on until it passed at its own level");
}

#[test]
fn no_id_file_order_or_number_of_jobs_chooses_the_cases() {
    let [one, other] = [(); 2].map(|()| home("old new", &large_gain()));
    let renamed = other.read("cases/all.jsonl").replace(r#""id":""#, r#""id":"x"#);
    other.write("cases/all.jsonl", renamed.lines().rev().collect::<Vec<_>>().join("\n"));
    assert_eq!(gate(&one, "--sequential --jobs 1", 0)["p_value"], gate(&other, "--sequential --jobs 7", 0)["p_value"]);
    let asked = |home: &Home| HashSet::<String>::from_iter(home.server.chats().iter().map(|chat| chat.last().into()));
    assert_eq!(asked(&one), asked(&other));
}

#[test]
fn groups_and_leaked_cases_prove_no_more_than_in_the_exact_test() {
    let grouped = home("old new", &[("new", 30, json!({"group": "g"})), ("new", 4, json!({}))]);
    assert_eq!(gate(&grouped, "--sequential", 0)["verdict"], "unproven");
    let leaked = home("old new", &[("new", 20, json!({}))]);
    let cases = leaked.read("cases/all.jsonl");
    leaked.write("cases/train.jsonl", cases.replace("holdout", "train").replace(r#""id":""#, r#""id":"x"#));
    assert_eq!(gate(&leaked, "--sequential", 0)["verdict"], "unproven");
    let outweighed = home("new", &[("new", 15, json!({})), ("old", 30, json!({"group": "g"}))]);
    assert_eq!(gate(&outweighed, "--sequential", 1)["regression"], "holdout_fell");
}

#[test]
fn a_variant_that_failed_one_test_cannot_pass_by_the_other() {
    // Five clean fixes pass the exact test, and are one too few for the sequential one.
    let kinds = [("new", 5, json!({})), ("old", 20, json!({}))];
    assert_eq!(gate(&home("old new", &kinds), "", 0)["verdict"], "better");
    let home = home("old new", &kinds);
    assert_eq!(gate(&home, "--sequential", 0)["verdict"], "unproven");
    home.run(GATE, 0).says("Verdict: unproven").says("that result stands");
}

#[test]
fn a_lucky_start_cannot_undo_an_exact_gate_or_a_score_that_was_seen() {
    let probe = home("old new", &[("new", 60, json!({}))]);
    gate(&probe, "--sequential", 0);
    let first: HashSet<String> = probe.server.chats().iter().map(|chat| chat.last().into()).collect();
    let lucky = || {
        let first = first.clone();
        // The variant fixes the first batch, and breaks as many of the later cases.
        let later = (0..60).map(|n| format!("new new-{n}")).filter(|input| !first.contains(input));
        let broken: HashSet<String> = later.take(first.len()).collect();
        let home = Home::new(move |chat| {
            let passing = if chat.system() == "variant" { &first } else { &broken };
            says(if passing.contains(chat.last()) { "yes" } else { "no" })
        });
        home.write("SOUL.md", "old").write("v.md", "variant").cases(&[("new", 60, json!({}))]);
        home
    };
    assert_eq!(gate(&lucky(), "--sequential", 0)["verdict"], "better");
    for look in [GATE, "eval --target prompt --variant v.md --split holdout"] {
        let home = lucky();
        home.run(look, 0);
        let result = gate(&home, "--sequential", 0);
        assert_eq!([&result["verdict"], &result["cases_not_run"]], [&json!("unproven"), &json!(0)], "{look}");
    }
}

#[test]
fn a_sequential_gate_stops_when_it_can_neither_pass_nor_fall() {
    let home = home("old new", &[("new", 2, json!({})), ("old", 23, json!({}))]);
    let result = gate(&home, "--sequential", 0);
    assert_eq!([&result["verdict"], &result["cases_not_run"]], [&json!("unproven"), &json!(1)]);
}

#[test]
fn a_sequential_gate_still_finds_errors_and_a_fall_of_train_and_val() {
    let result = gate(&home("new crash-old", &large_gain()), "--sequential", 3);
    assert_eq!(result["cases_not_run"], 80);
    let home = home("old new", &[large_gain(), vec![("base", 40, train())]].concat());
    let result = gate(&home, "--sequential", 1);
    assert_eq!([&result["regression"], &result["model_calls"]], [&json!("train_and_val_fell"), &json!(48)]);
    assert_eq!(gate(&home, "--sequential", 1)["cases_not_run"], 0, "one that has regressed is never sampled again");
}

#[test]
fn a_sequential_proposal_can_be_approved_and_is_gated_again_by_the_same_test() {
    let home = home("old new", &large_gain());
    let result = home.json("propose v.md --target prompt --sequential", 0);
    let (id, cases) = (result["proposal"]["id"].as_str().unwrap(), home.read("cases/all.jsonl"));
    home.cases(&large_gain()[..1]).run(&format!("proposals show {id}"), 0).says("--sequential");
    home.write("cases/all.jsonl", cases).run(&format!("proposals approve {id} --by me"), 0);
    assert_eq!(home.read("SOUL.md").trim(), "old new");
}

#[test]
fn a_changed_lock_costs_no_call_turn_or_look() {
    let home = home("## Charter\nnew", &large_gain());
    home.write("SOUL.md", "## Charter\n<!-- locked -->\nold");
    for flags in ["", "--sequential"] {
        let result = gate(&home, flags, 1);
        assert_eq!([&result["regression"], &result["cases_not_run"]], [&json!("locked_section"), &json!(96)]);
        assert!(result["variant_number"].is_null() && result["holdout_looks"].is_null());
    }
    home.run("propose v.md --target prompt", 1).says("96 of 96 cases were not run");
    assert!(home.server.chats().is_empty());
}

#[test]
fn an_easy_break_stops_an_exact_gate_if_that_saves_twenty_trials() {
    let kinds = |hard, fields| [("new", hard, json!({})), ("base", 2, fields)];
    let easy = || json!({"split": "train", "tier": "easy"});
    for (hard, flags, not_run) in
        [(10, "", 10), (9, "", 0), (9, "--repeats 2", 9), (10, "--full", 0), (10, "--write-baseline b.json", 0)]
    {
        let result = gate(&home("old new", &kinds(hard, easy())), flags, 1);
        assert_eq!(result["cases_not_run"], not_run, "{hard} {flags}");
        assert_eq!(result["broken"].as_array().unwrap().len(), 2);
    }
    let home = home("old new", &kinds(10, easy()));
    gate(&home, "", 1);
    assert_eq!(gate(home.cases(&kinds(10, easy())[..1]), "", 0)["verdict"], "unproven", "its breaks are remembered");
    assert_eq!(gate(home.cases(&kinds(10, train())), "", 0)["verdict"], "better", "its holdout was never tested");
}

#[test]
fn an_exact_gate_stops_at_a_certain_fall_and_runs_everything_when_it_passes() {
    let kinds = [("new", 3, json!({})), ("base", 40, json!({})), ("old", 20, train())];
    let fallen = gate(&home("old new", &kinds), "", 1);
    assert_eq!(fallen["reason"], "the holdout score fell: 3 fixed and 8 broken of 11 holdout cases run, out of 43");
    let [staged, full] = ["", "--full"].map(|flags| gate(&home("old base new", &kinds), flags, 0));
    for key in ["verdict", "p_value", "fixed", "changes", "cases_hash", "model_calls", "cases_not_run", "test"] {
        assert_eq!(staged[key], full[key], "{key}");
    }
    assert_eq!(staged["after"]["all"], full["after"]["all"]);
}

#[test]
fn a_search_runs_train_cases_only_as_far_as_a_fall_is_possible() {
    let search = |flags: &str| {
        let home = Home::new(|chat| match chat.is_reflection() {
            true => says(json!({"diagnosis": "a fruit is unknown", "text": "Talks about apple"})),
            false => says(if chat.system().contains("about apple") { "basket" } else { "dunno" }),
        });
        let kinds = [("train", 40), ("val", 10), ("holdout", 30)];
        let kinds = kinds.map(|(split, count)| ("apple", count, json!({"split": split, "expect": "basket"})));
        home.write("SOUL.md", "## Sorting\nSort the message.\n").cases(&kinds);
        let result = home.json(format!("optimize --target prompt {flags}").trim(), 0);
        home.run(&format!("proposals approve {} --by me", result["proposal"]["id"].as_str().unwrap()), 0);
        ["holdout", "all"].map(|cases| result["gate"]["after"][cases]["total"].as_u64().unwrap())
    };
    assert_eq!(["--full", "", "--sequential"].map(search), [[30, 80], [30, 40], [16, 26]]);
}

#[test]
fn the_flags_are_refused_where_every_case_must_run() {
    let home = home("old new", &large_gain());
    for against in ["--baseline b.json", "--baseline-model other", "--write-baseline b.json"] {
        for flag in ["--sequential", "--full"] {
            home.run(&format!("gate --target prompt {against} {flag}"), 2).says("always runs every case");
        }
    }
    home.run(&format!("{GATE} --sequential --write-baseline b.json"), 2).says("cannot go with --sequential");
    for words in ["propose v.md --full", "optimize --full", "optimize --no-gate"] {
        home.run(&format!("{words} --sequential"), 2).says("cannot be used with");
    }
    assert!(home.server.chats().is_empty());
}
