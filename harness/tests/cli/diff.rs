//! `diff` compares two earlier runs, and is no free look at the holdout.

use serde_json::{Value, json};

use crate::home::Home;

const EVAL: &str = "eval --target prompt --split all";

fn train(word: &str, count: usize) -> (&str, usize, Value) {
    (word, count, json!({"split": "train"}))
}

#[test]
fn shows_what_moved_and_compares_only_the_cases_that_are_the_same() {
    let home = Home::knowing_words();
    let cases = |edited, last| [train("six", 6), train("one", 1), train("same", 1), edited, train(last, 1)];
    home.cases(&cases(train("edited", 1), "gone")).write("SOUL.md", "Know\none\n").run(EVAL, 0);
    home.cases(&cases(("edited", 1, json!({"split": "train", "expect": "no"})), "new"));
    let second = home.write("SOUL.md", "Know\nsix\n").json(&format!("{EVAL} --repeats 3"), 0);

    let diff = home.json("diff 1 2", 0);
    assert_eq!((diff["fixed"].as_array().unwrap().len(), &diff["broken"]), (6, &json!(["one-6"])));
    assert_eq!([&diff["p_value"], &diff["after"]["total"]], [&json!(0.125), &json!(8)]);
    let uncompared = json!([diff["only_before"], diff["only_after"], diff["changed_cases"]]);
    assert_eq!(uncompared, json!([["gone-9"], ["new-9"], ["edited-8"]]));
    assert_eq!(diff["settings"], json!([{"name": "repeats", "before": 1, "after": 3}]));
    assert_eq!(diff, home.json("diff previous latest", 0));
    assert_eq!(diff, home.json(&format!("diff 1 {}", second["report"].as_str().unwrap()), 0));
    home.run("diff 1 2", 0).says("-one\n+six").says("before: yes (pass)\n    after:  no (fail)").says("No proven");
}

#[test]
fn copies_and_groups_count_once() {
    for (fields, p_value) in [(json!({}), 0.03125), (json!({"group": "g"}), 1.0), (json!({"input": "six"}), 1.0)] {
        let (home, mut fields) = (Home::knowing_words(), fields);
        fields["split"] = json!("val");
        home.cases(&[("six", 6, fields)]).write("SOUL.md", "nothing").run(EVAL, 0);
        home.write("SOUL.md", "six").run(EVAL, 0);
        assert_eq!(home.json("diff 1 2", 0)["p_value"], p_value);
    }
}

#[test]
fn the_holdout_is_left_out_unless_asked_for_and_then_costs_a_look_and_a_turn() {
    let home = Home::knowing_words();
    home.cases(&[train("seen", 1), ("five", 5, json!({}))]).write("SOUL.md", "nothing").run(EVAL, 0);
    home.write("SOUL.md", "five").run(EVAL, 0);
    let judged = || home.json("cases check", 0)["holdout"]["variants_judged"].clone();

    let ran = home.run("diff 1 2 --json", 0);
    assert!(!ran.stdout.contains("five-") && ran.stdout.contains(r#""holdout_left_out": 5"#), "{}", ran.stdout);
    assert_eq!(judged(), 0);
    let diff = home.json("diff 1 2 --split all", 0);
    assert_eq!((diff["fixed"].as_array().unwrap().len(), &diff["holdout_looks"], judged()), (5, &json!(3), json!(1)));

    std::fs::rename(home.path("cases/all.jsonl"), home.path("moved.jsonl")).unwrap();
    home.cases(&[train("seen", 1)]).run("diff 1 2 --split holdout", 2).says("pass their file with --cases");
    assert_eq!(home.json("diff 1 2 --split holdout --cases moved.jsonl", 0)["holdout_looks"], 4);
}

#[test]
fn a_baseline_a_gate_and_one_variant_of_a_comparison_are_runs_too() {
    let home = Home::knowing_words();
    home.cases(&[train("one", 1), ("held", 1, json!({}))]).write("SOUL.md", "nothing").write("a.md", "one held");
    for words in ["gate --write-baseline b.json", "gate --variant a.md", "compare SOUL.md a.md"] {
        home.run(&format!("{words} --target prompt"), 0);
    }
    for runs in ["b.json 2", "1 2", "2:1 2:2", "3:1 3:2"] {
        let diff = home.json(&format!("diff {runs}"), 0);
        assert_eq!((&diff["fixed"], diff["changes"].as_array().unwrap().len()), (&json!(["one-0"]), 1), "{runs}");
    }
    home.run("diff b.json 2", 0).says("does not keep the text");
    for runs in ["1 3", "1 3:0", "1 3:3"] {
        home.run(&format!("diff {runs}"), 2).says("from 3:1 to 3:2");
    }
}

#[test]
fn errors_leave_it_open_and_what_is_no_run_is_refused() {
    let home = Home::knowing_words();
    home.cases(&[train("one", 1)]).write("SOUL.md", "one").run(EVAL, 0);
    home.run("diff previous latest", 2).says("no run `previous`");
    home.write("SOUL.md", "crash-one").run(EVAL, 3);
    home.run("diff 1 2", 3).says("Errored (1): one-0").says("Inconclusive: 0 fixed and 0 broken");
    home.run("diff 1 9", 2).says("no run `9`");
    home.write("x.json", "{}").run("diff 1 x.json", 2).says("holds no run's cases");
    home.cases(&[train("other", 1)]).run(EVAL, 0);
    home.run("diff 1 3", 2).says("no unchanged case in common");
}

#[test]
fn a_case_that_either_run_had_in_the_holdout_stays_hidden() {
    let home = Home::knowing_words();
    home.cases(&[train("seen", 1), ("moved", 1, json!({}))]).write("SOUL.md", "nothing").run(EVAL, 0);
    home.cases(&[train("seen", 1), train("moved", 1)]).write("SOUL.md", "moved").run(EVAL, 0);
    for runs in ["1 2", "2 1"] {
        let diff = home.json(&format!("diff {runs}"), 0);
        assert_eq!([&diff["changes"], &diff["holdout_left_out"]], [&json!([]), &json!(1)]);
    }
}
