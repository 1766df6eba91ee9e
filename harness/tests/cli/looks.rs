//! Each variant that a holdout judges is tested more strictly, and none gets a second chance.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::home::Home;
use crate::releases::of_release;
use crate::scripted::{Says, says};

fn kinds() -> Vec<(&'static str, usize, Value)> {
    vec![("five", 5, json!({})), ("ten", 10, json!({})), ("one", 1, json!({}))]
}

fn fresh() -> Home {
    let home = Home::knowing_words();
    home.write("SOUL.md", "nothing").cases(&kinds());
    home
}

#[track_caller]
fn gate(home: &Home, variant: &str) -> Value {
    home.write("v.md", variant).json("gate --target prompt --variant v.md", 0)
}

#[test]
fn a_later_variant_needs_a_clearer_gain_until_the_cases_are_mostly_new() {
    let home = fresh();
    let first = gate(&home, "five");
    assert_eq!([&first["verdict"], &first["level"]], [&json!("better"), &json!(0.05)]);
    home.write("v.md", "five, reworded")
        .run("gate --target prompt --variant v.md", 0)
        .says("Verdict: unproven")
        .says("variant 2 on this holdout, so it is tested at 0.0044. New cases restore");
    assert_eq!(gate(&home, "ten")["verdict"], "better");
    assert_eq!(gate(&home, "five")["verdict"], "better", "the first keeps its level");
    assert_eq!(home.json("cases check", 0)["holdout"]["variants_judged"], 3);

    let renamed = home.read("cases/all.jsonl").replace(r#""id":""#, r#""id":"new-"#);
    assert_eq!(gate(home.write("cases/all.jsonl", renamed), "five again")["variant_number"], 4);
    assert_eq!(gate(home.cases(&[kinds(), vec![("new", 17, json!({}))]].concat()), "five again")["verdict"], "better");
}

#[test]
fn scores_on_the_holdout_count_as_turns_too() {
    for look in ["compare SOUL.md a.md --split all", "eval --variant a.md --split holdout"] {
        let home = fresh();
        home.write("a.md", "one").run(&format!("{look} --target prompt"), 0);
        assert_eq!([&gate(&home, "five")["variant_number"], &gate(&home, "one")["variant_number"]], [2, 1]);
    }
}

#[test]
fn what_judges_no_variant_uses_no_turn() {
    let home = fresh();
    for words in
        ["eval --split all", "gate --write-baseline b.json", "gate --baseline b.json", "gate --variant SOUL.md"]
    {
        home.run(&format!("{words} --target prompt"), 0);
    }
    home.write("v.md", "five crash-one").run("gate --target prompt --variant v.md", 3);
    home.run("gate --target cmd:./absent --variant v.md", 2);
    let result = gate(&home, "five");
    assert_eq!([&result["variant_number"], &result["holdout_looks"]], [1, 6]);
}

#[test]
fn luck_on_a_second_try_proves_nothing() {
    let is_lucky = Arc::new(AtomicBool::new(false));
    let luck = is_lucky.clone();
    let home = Home::new(move |chat| {
        says(if chat.system().contains("NEW") && luck.load(Ordering::SeqCst) { "yes" } else { "no" })
    });
    home.write("SOUL.md", "old").write("a.md", "a NEW way").write("b.md", "a  NEW way \n\n").cases(&kinds());
    home.run("propose a.md --target prompt --no-cache", 0).says("Verdict: unproven");
    is_lucky.store(true, Ordering::SeqCst);
    let again = |cases: &[_]| {
        home.cases(cases)
            .json("propose b.md --target prompt --no-cache --repeats 3 --max-tokens 513 --temperature 0.1", 0)
    };
    for cases in [kinds(), kinds()[..2].to_vec(), [kinds(), vec![("extra", 1, json!({}))]].concat()] {
        let result = again(&cases);
        assert_eq!([&result["verdict"], &result["earlier_verdicts"][0]], ["unproven", "unproven"], "{result}");
    }
    assert_eq!(again(&[kinds(), vec![("extra", 12, json!({}))]].concat())["verdict"], "better", "on the new cases");
}

#[test]
fn the_variants_that_the_first_release_gated_still_count() {
    let home = of_release("0.1.0");
    let judged =
        |cases: &str| home.json(&format!("cases check --cases {cases}"), 0)["holdout"]["variants_judged"].clone();
    assert_eq!(judged("words.jsonl"), 2, "its baseline was a third look, but judged no variant");
    home.cases(&kinds());
    assert_eq!(judged("cases"), 0);
}

#[test]
fn leaving_out_the_cases_that_a_variant_broke_mends_nothing() {
    let (home, easy) = (fresh(), ("nothing", 1, json!({"split": "train", "tier": "easy"})));
    home.cases(&[kinds(), vec![easy]].concat()).write("v.md", "ten").run("gate --target prompt --variant v.md", 1);
    let result = gate(home.cases(&kinds()[..2]), "ten");
    assert_eq!(result["reason"], "this variant has regressed before, on cases that this gate leaves out: nothing-16");
    assert!(result["warnings"][0].as_str().unwrap().contains("the holdout has lost 1 case"));
}

#[test]
fn a_longer_reply_is_a_new_test_if_replies_were_cut_off() {
    let home = Home::new(|chat| match (chat.system(), chat.0["options"]["num_predict"].as_u64()) {
        ("long", Some(512)) => Says::CutOff("y"),
        (prompt, _) => says(if prompt == "long" { "yes" } else { "no" }),
    });
    assert_eq!(gate(home.write("SOUL.md", "short").cases(&kinds()), "long")["verdict"], "unproven");
    home.run("gate --target prompt --variant v.md --max-tokens 900", 0)
        .says("Verdict: better")
        .says("up to 900 tokens");
}

#[test]
fn prompts_tried_by_editing_soul_take_their_turns() {
    let home = fresh();
    for prompt in ["first", "one", "five", "nothing", "nothing"] {
        home.write("SOUL.md", prompt).run("eval --target prompt --split holdout", 0);
    }
    assert_eq!([&gate(&home, "five")["variant_number"], &gate(&home, "ten")["variant_number"]], [2, 3]);
}
