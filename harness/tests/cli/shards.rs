//! A run cut into shards, merged, and gated.

use serde_json::{Value, json};

use crate::home::Home;

const EVAL: &str = "eval --target prompt --split all";

fn sharded() -> Home {
    let home = Home::knowing_words();
    home.write("SOUL.md", "apple").cases(&[("apple", 7, json!({})), ("pear", 3, json!({}))]);
    (1..=3).for_each(|index| shard(&home, index));
    home
}

fn shard(home: &Home, index: usize) {
    home.write(&format!("{index}.json"), home.json(&format!("{EVAL} --shard {index}/3"), 0).to_string());
}

#[test]
fn merged_shards_are_the_run_that_one_machine_makes() {
    let home = sharded();
    assert_eq!(home.server.chats().len(), 10);
    let [merged, whole] = ["merge 3.json 1.json 2.json", EVAL].map(|words| home.json(words, 0));
    let kept = |run: &Value| ["total", "correct", "interval", "cases_hash", "rows"].map(|key| run[key].clone());
    assert_eq!(kept(&merged), kept(&whole));
    home.run("merge 1.json 2.json 3.json --min-accuracy 0.8", 1);
}

#[test]
fn a_missing_doubled_or_foreign_shard_is_refused() {
    let home = sharded();
    home.run("merge 1.json 3.json", 2).says("shard 2/3 is missing");
    home.run("merge 1.json 2.json 3.json 2.json", 2).says("given twice");
    home.run(&format!("{EVAL} --shard 0/3"), 2);
    home.run(&format!("{EVAL} --shard 1/11"), 2).says("cannot fill");
    home.server.set("digest", "d2");
    shard(&home, 2);
    home.run("merge 1.json 2.json 3.json", 2).says("the same model");
}

#[test]
fn a_merged_report_is_gated_with_no_model_unless_it_is_partial_or_stale() {
    let home = sharded();
    home.write("all.json", home.json("merge 1.json 2.json 3.json", 0).to_string());
    home.write("SOUL.md", "apple pear").run("gate --target prompt --write-baseline base.json", 0);
    let gate = |report: &str| format!("gate --baseline base.json --report {report}");
    home.server.set("is_down", true);
    home.run(&gate("all.json"), 2).says("another prompt");
    home.write("SOUL.md", "apple").run(&gate("1.json"), 2).says("covers only some");
    home.run(&gate("all.json --model old"), 2).says("is of the model scripted, not old");
    home.run(&gate("base.json"), 2).says("one file");
    assert_eq!(home.json(&gate("all.json"), 1)["broken"], json!(["pear-7", "pear-8", "pear-9"]));
}
