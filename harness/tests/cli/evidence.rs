//! What does not count as evidence, and what a verdict warns of.

use serde_json::{Value, json};

use crate::home::Home;
use crate::scripted::says;

const GATE: &str = "gate --target prompt --variant v.md";
const THINGS: [&str; 6] = ["lamp", "carpet", "vase", "salad bowl", "tray", "doorbell"];

/// The variant, which says NEW, passes the cases whose input starts with `h`, and SOUL.md passes the rest.
fn with_cases(rows: impl IntoIterator<Item = (&'static str, String)>) -> Home {
    let home = Home::new(|chat| {
        says(if chat.system().contains("NEW") == chat.last().to_lowercase().starts_with('h') { "y" } else { "n" })
    });
    let case = |(id, (split, input))| json!({"id": format!("c{id}"), "split": split, "input": input, "expect": "y"});
    let lines: String = rows.into_iter().enumerate().map(|row: (usize, _)| format!("{}\n", case(row))).collect();
    home.write("cases/all.jsonl", lines).write("SOUL.md", "Answer.").write("v.md", "Answer. NEW");
    home
}

fn fixes(split: &'static str) -> Vec<(&'static str, String)> {
    THINGS.iter().map(|thing| (split, format!("has my {thing} left"))).collect()
}

#[test]
fn distinct_unseen_cases_prove_a_gain_with_no_warning() {
    let home = with_cases(fixes("holdout"));
    assert!(!home.run(GATE, 0).says("Verdict: better").says("tested at 0.05").stderr.contains("warning"));
    home.run("cases check --strict", 0).says("Every case is separate evidence");
}

#[test]
fn copies_of_one_input_count_once() {
    let copies =
        ["help me", "Help me!", "HELP  ME", "help, me", " help me?", "helpme"].map(|it| ("holdout", it.into()));
    let home = with_cases(copies.map(|(split, input): (_, String)| (split, input.trim_start().into())));
    home.run(GATE, 0).says("Verdict: unproven").says("warning: duplicate cases").says("c0, c1, c2, c3, c4, c5");
    let ranking = home.json("compare SOUL.md v.md --target prompt --split all", 0)["ranking"].clone();
    assert_eq!(ranking[0]["p_value"], 1.0);
}

#[test]
fn a_holdout_case_that_was_seen_proves_nothing() {
    let leaky = with_cases([fixes("holdout"), fixes("val")[..2].to_vec()].concat());
    leaky.run(GATE, 0).says("4 fixed and 0 broken of 4 unseen").says("also in train or val prove nothing (2): c0, c1");

    let quoting = with_cases(fixes("holdout"));
    quoting.write("v.md", "NEW\n- Has my lamp left? → y\n- \"has my VASE left\" → y");
    let result = quoting.json(GATE, 0);
    assert_eq!([&result["verdict"], &result["doubts"]["quoted"]], [&json!("unproven"), &json!(["c0", "c2"])]);
    quoting.run("cases check --variant v.md --strict", 1).says("quoted in v.md");
}

#[test]
fn a_gain_that_rests_on_near_copies_is_flagged() {
    let home = with_cases((0..6).map(|n| ("holdout", format!("how do I reset the PIN of my card, take {n}"))));
    home.run(GATE, 0).says("Verdict: better").says("warning: the gain is proven only because near copies");
}

#[test]
fn a_fall_on_train_and_val_regresses_once_it_is_more_than_luck() {
    for (broken, exit, said) in [(4, 0, "Verdict: better"), (5, 1, "train and val fell by more than luck")] {
        let falls = (0..broken).map(|n| (["train", "val"][n % 2], format!("t{n}")));
        with_cases(fixes("holdout").into_iter().chain(falls)).run(GATE, exit).says(said);
    }
}

#[test]
fn a_gain_bought_with_a_rare_label_is_flagged_in_the_verdict_and_on_the_proposal() {
    let home =
        Home::new(|chat| says(if chat.system() == "ok" || chat.last().starts_with("plain") { "ok" } else { "fraud" }));
    let ok = json!({"expect": "ok"});
    let kinds = [("plain", 20, ok.clone()), ("odd", 12, ok), ("theft", 2, json!({"expect": "fraud"}))];
    home.write("SOUL.md", "careful").write("v.md", "ok").cases(&kinds);
    let recall = home.json("eval --target prompt --split all", 0)["recall"].clone();
    assert_eq!(recall[1], json!({"label": "ok", "total": 32, "correct": 20, "recall": 0.625}));
    home.run("propose v.md --target prompt", 0).says("Verdict: better").says("“fraud” from 2/2 to 0/2");
    home.run("review list", 0).says("never gives");
}

#[test]
fn partial_credit_is_shown_beside_accuracy() {
    let home = Home::new(|chat| says(chat.system()));
    home.write("SOUL.md", "a").write("v.md", "a b");
    home.cases(&[("x", 2, json!({"split": "val", "scorer": "contains", "expect": ["a", "b", "c", "d"]}))]);
    home.run(GATE, 0).says("Mean partial credit: 25.0% before, and 50.0% after");
    home.run("compare SOUL.md v.md --target prompt", 0).says("mean credit 50.0%");
}

#[test]
fn the_check_reports_sizes_conflicts_and_the_smallest_provable_gain_and_stores_nothing() {
    let home = Home::knowing_words();
    let (yes, no) =
        (json!({"split": "train", "input": "same"}), json!({"split": "train", "input": "Same.", "expect": "no"}));
    home.cases(&[("a", 1, yes), ("b", 1, no), ("c", 20, json!({}))]);
    let check = home.json("cases check", 0);
    assert_eq!(check["conflicts"], json!([["a-0", "b-1"]]));
    assert_eq!(check["splits"]["train"], json!({"cases": 2, "pieces_of_evidence": 1, "labels": {"no": 1, "yes": 1}}));
    assert_eq!([&check["holdout"]["fewest_fixes"], &check["holdout"]["smallest_gain"]], [&json!(5), &json!(0.25)]);
    assert!(!home.path(".munshi").exists());
    assert_eq!(home.cases(&[("c", 4, json!({}))]).json("cases check", 0)["holdout"]["smallest_gain"], Value::Null);
}

#[test]
fn a_changed_section_that_no_case_sends_is_called_untested() {
    let home = Home::new(|_| says(json!({"tool": "decline"})));
    let soul = |words: &str| format!("## Choosing tools\n{words}\n## Writing SQL\n{words}\n");
    home.write("SOUL.md", soul("Old.")).write("v.md", soul("New."));
    home.cases(&[("a", 1, json!({"task": "ask", "input": "Tell me a joke", "expect": {"tool": "decline"}}))]);
    assert_eq!(home.json("gate --variant v.md", 0)["untested_sections"], json!(["Writing SQL"]));
}
