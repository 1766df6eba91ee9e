//! Choosing cases, grouping them, what they cost, and several models at once.

use std::time::Duration;

use serde_json::{Value, json};

use crate::home::Home;
use crate::scripted::{Says, says};

const EVAL: &str = "eval --target prompt";

fn orchard() -> Home {
    let home = Home::knowing_words();
    home.write("SOUL.md", "apple").cases(&[
        ("apple", 2, json!({"split": "val", "colour": "red", "tags": ["crisp", "round"]})),
        ("pear", 1, json!({"split": "val", "colour": "green"})),
        ("plum", 1, json!({"colour": "red"})),
    ]);
    home
}

fn ids(home: &Home, flags: &str) -> Vec<Value> {
    home.json(&format!("{EVAL} {flags}"), 0)["rows"].as_array().unwrap().iter().map(|row| row["id"].clone()).collect()
}

#[test]
fn cases_are_chosen_by_id_tag_or_failure_and_never_from_the_holdout_unasked() {
    let home = orchard();
    home.run(&format!("{EVAL} --failed"), 2).says("needs an earlier");
    assert_eq!(ids(&home, "--id apple-1 pear-2"), ids(&home, "--id pear-2,apple-1"));
    assert_eq!([ids(&home, "--tag colour=RED"), ids(&home, "--tag round")], [["apple-0", "apple-1"]; 2]);
    home.run(&format!("{EVAL} --id fig"), 2).says("no case has the id");
    home.run(&format!("{EVAL} --id plum-3"), 2).says("counts as a look");
    home.run(&format!("{EVAL} --id plum-3 --split all"), 0).says("This is look 1");
    home.run(&format!("{EVAL} --split all"), 0);
    home.run(&format!("{EVAL} --id apple-0"), 0);
    assert_eq!(ids(&home, "--failed"), ["pear-2"]);
}

#[test]
fn scores_are_grouped_by_a_column() {
    let home = orchard();
    let green = home.json(&format!("{EVAL} --group-by colour"), 0)["groups"]["colour"][0].clone();
    assert_eq!(
        [&green["value"], &green["score"]["correct"], &green["score"]["total"]],
        [&json!("green"), &json!(0), &json!(1)]
    );
    home.run(&format!("{EVAL} --group-by color"), 2).says("no case has the column");
}

#[test]
fn a_cached_reply_keeps_what_it_first_cost() {
    let home = Home::new(|_| Says::After(Duration::from_millis(30), says("yes indeed").into()));
    home.write("SOUL.md", "x").cases(&[("a", 1, json!({"split": "val"}))]);
    let [first, again] = [(); 2].map(|()| home.json(EVAL, 0));
    assert_eq!([&again["rows"][0]["tokens"], &again["cached_calls"]], [11, 1]);
    assert!(first["case_seconds"] == again["case_seconds"] && again["rows"][0]["seconds"].as_f64() >= Some(0.03));
}

#[test]
fn prompts_are_compared_across_models() {
    let home = Home::new(|chat| says(if chat.model() == "scripted" && chat.system() == "good" { "yes" } else { "no" }));
    home.write("SOUL.md", "bad").write("variants/v.md", "good").cases(&[("a", 8, json!({"split": "val"}))]);
    let ranking = home.json("compare --target prompt --models old,scripted", 0)["ranking"].clone();
    assert_eq!(
        [&ranking[0]["variant"], &ranking[0]["model"], &ranking[1]["model"]],
        ["variants/v.md", "scripted", "old"]
    );
    assert_eq!((ranking.as_array().unwrap().len(), &ranking[0]["p_value"]), (4, &json!(3.0 * 2.0 / 256.0)));
}
