//! `eval` and `compare`.

use std::sync::Barrier;

use serde_json::json;

use crate::home::Home;
use crate::scripted::says;

fn orchard() -> Home {
    let home = Home::knowing_words();
    home.write("SOUL.md", "apple").cases(&[
        ("apple", 9, json!({"split": "train", "tier": "easy", "task": "fruit"})),
        ("pear", 7, json!({"split": "val", "task": "fruit"})),
        ("plum", 4, json!({})),
    ]);
    home
}

#[test]
fn scores_with_an_interval_and_writes_both_reports() {
    let home = orchard();
    let run = home.json("eval --target prompt", 0);
    assert_eq!([&run["total"], &run["correct"], &run["errors"]], [16, 9, 0]);
    assert_eq!(
        [&run["model"]["digest"], &run["rows"][9]["answer"], &run["rows"][9]["reason"]],
        ["d1", "no", "expected yes, got no"]
    );
    let report = run["report"].as_str().unwrap();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&home.read(report)).unwrap(), run);
    assert!(home.read(&report.replace(".json", ".md")).contains("| fruit | EASY | 9/9 = 100% (70–100%) | 0 |"));
}

#[test]
fn exit_codes_tell_a_low_score_from_a_bad_set_up() {
    let home = orchard();
    home.run("eval --target prompt --min-accuracy 0.5", 0);
    home.run("eval --target prompt --min-accuracy 0.6", 1);
    for (flags, message) in [
        ("--target prompt --min-accuracy 60", "from 0 to 1"),
        ("--target prompt --task veg", "no case has the task"),
        ("--target prompt --limit 0", "no case is selected"),
        ("--target prompt --model none", "no rules of its own"),
        ("--target agent", "--target prompt"),
    ] {
        home.run(&format!("eval {flags}"), 2).says(message);
    }
}

#[test]
fn the_holdout_runs_only_when_asked_and_wears_out() {
    let home = orchard();
    home.run("eval --target prompt", 0);
    assert!(home.server.chats().iter().all(|chat| !chat.last().contains("plum")));
    for look in 1..10 {
        home.run("eval --target prompt --split all", 0).says(&format!("This is look {look} at"));
    }
    home.run("eval --target prompt --split holdout", 0).says("the holdout is worn");
}

#[test]
fn trials_run_at_the_same_time() {
    let all_arrive = Barrier::new(4);
    let home = Home::new(move |_| says(if all_arrive.wait().is_leader() { "no" } else { "yes" }));
    home.cases(&[("a", 4, json!({"split": "val"}))]);
    assert_eq!(home.json("eval --target prompt --jobs 4 --timeout 20", 0)["correct"], 3);
}

#[test]
fn repeats_give_pass_k_and_list_flaky_cases() {
    let home = Home::new(|chat| says(if chat.last().starts_with("steady") || chat.seed() != 1 { "yes" } else { "no" }));
    home.cases(&[("steady", 1, json!({"split": "val"})), ("flaky", 1, json!({"split": "val"}))]);
    let run = home.json("eval --target prompt --repeats 3", 0);
    assert_eq!(
        [&run["total"], &run["correct"], &run["pass_k"], &run["flaky"]],
        [&json!(2), &json!(2), &json!(0.5), &json!(["flaky-1"])]
    );
}

#[test]
fn choices_come_from_every_split() {
    let home = Home::new(|_| says(r#"{"label": "b"}"#));
    home.cases(&[("x", 1, json!({"split": "val", "expect": "b"})), ("y", 1, json!({"expect": "a"}))]);
    assert_eq!(home.json("eval --target prompt --choices", 0)["rows"][0]["answer"], "b");
    assert_eq!(home.server.chats()[0].0["format"]["properties"]["label"]["enum"], json!(["a", "b"]));
}

#[test]
fn compare_ranks_and_corrects_for_many_variants() {
    let home = orchard();
    home.write("variants/both.md", "apple pear");
    let ranking = home.json("compare --target prompt", 0)["ranking"].clone();
    assert_eq!([&ranking[0]["variant"], &ranking[1]["variant"]], ["variants/both.md", "SOUL.md"]);
    assert_eq!(ranking[0]["p_value"], 2.0 / 128.0);
    for name in ["a", "b", "c"] {
        home.write(&format!("variants/{name}.md"), format!("apple {name}"));
    }
    home.run("compare --target prompt", 0).says("no proven difference: +7 −0, p = 0.06");
}

#[test]
fn a_models_text_cannot_drive_the_terminal() {
    let home = Home::new(|_| says("\u{1b}[2Jno"));
    home.cases(&[("a", 1, json!({"split": "val"}))]);
    assert!(!home.run("eval --target prompt", 0).says("[2Jno").stdout.contains('\u{1b}'));
}
