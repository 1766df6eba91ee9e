//! `init`, `doctor`, settings, and the cases that ship.

use munshi::{Split, Tier, load_cases};

use crate::home::{Home, Ran};

#[test]
fn init_writes_a_working_home_and_keeps_what_is_there() {
    let home = Home::knowing_words();
    home.run("eval --model none", 2).says("munshi init").says("built-in");
    home.write("SOUL.md", "mine").run("init", 0).says("kept your SOUL.md");
    assert_eq!(home.read("SOUL.md"), "mine");
    assert_eq!(home.json("compare --model none --limit 5", 0)["ranking"].as_array().unwrap().len(), 4);
    assert_eq!(home.json("doctor", 0)["ok"], true);
}

#[test]
fn the_shipped_cases_and_variants_are_sound() {
    let home = Home::knowing_words();
    home.run("init", 0);
    let cases = load_cases(&[home.path("cases")]).unwrap();
    assert!(cases.len() >= 200 && cases.iter().filter(|case| case.tier == Tier::Hard).count() >= 120);
    assert!(cases.iter().filter(|case| case.split == Split::Holdout).count() >= 80);
    assert!(!home.run("cases check", 0).stderr.contains("warning"));
    // Rules read no prompt, so only a changed Charter could make this regress, and one file of cases shows that.
    for variant in ["terse", "checklist", "by-example"] {
        let gate = format!("gate --model none --cases cases/hsn.jsonl --variant variants/{variant}.md");
        assert!(!home.run(&gate, 0).stderr.contains("warning"));
    }
}

#[test]
fn doctor_names_each_problem_and_its_fix() {
    let home = Home::knowing_words();
    home.write("data/rates.csv", "date,currency,rupees\nsoon,EUR,90");
    home.run("doctor --model qwen3:8b", 2).says("ollama pull qwen3:8b").says("rates.csv, row 2").says("munshi init");
    home.write("SOUL.md", "## Choosing tools\nChoose.\n## Answering\nAnswer.");
    home.run("doctor --model none", 2).says("written for 0.1.0");
}

#[test]
fn flags_beat_the_environment_which_beats_the_settings() {
    let home = Home::knowing_words();
    home.write("munshi.toml", "model = \"from-file\"");
    home.run("doctor", 0).says("scripted");
    home.run("doctor --model from-flag", 2).says("no model from-flag");
    Ran::of(home.command("doctor").env_remove("MUNSHI_MODEL"), 2).says("no model from-file");
    home.write("munshi.toml", "# Saved on an old Mac\rjobs = 2\r").run("tax 100 --rate 5", 0);
    home.write("munshi.toml", "modle = \"x\"").run("doctor", 2).says("munshi.toml").says("modle");
    home.write("munshi.toml", "\nmodel = “x”").run("doctor", 2).says("row 2").says("type its quotation marks");
}

#[test]
fn tax_gives_money_as_strings() {
    let tax = Home::knowing_words().json("tax 47,500 --rate 18 --supply same-state", 0);
    assert_eq!([&tax["tax"], &tax["heads"]["cgst"], &tax["total"]], ["8550.00", "4275.00", "56050.00"]);
}
