//! Each verdict of the gate.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::home::Home;
use crate::scripted::says;

const CHARTER: &str = "## Charter\n<!-- locked -->\nBe true.\n## Words\n";

/// SOUL.md knows `easy`, `pin`, `old` and `kept`.
pub(crate) fn gated() -> Home {
    let home = Home::knowing_words();
    home.write("SOUL.md", format!("{CHARTER}easy pin old kept\n")).cases(&[
        ("easy", 1, json!({"split": "train", "tier": "easy"})),
        ("pin", 1, json!({"split": "val", "pinned": true})),
        ("kept", 1, json!({"split": "val"})),
        ("old", 1, json!({})),
        ("five", 5, json!({})),
        ("four", 4, json!({})),
        ("twins", 8, json!({"group": "twins"})),
        ("seen", 9, json!({"split": "train"})),
    ]);
    home
}

pub(crate) fn variant(words: &str) -> String {
    format!("{CHARTER}{words}\n")
}

#[track_caller]
fn check(variant: &str, flags: &str, verdict: &str, exit: i32) -> Value {
    let home = gated();
    let result = home.write("v.md", variant).json(&format!("gate --target prompt --variant v.md{flags}"), exit);
    assert_eq!(result["verdict"], verdict, "{result}");
    result
}

#[test]
fn five_clean_holdout_fixes_are_better() {
    let result = check(&variant("easy pin old kept five"), " --require better", "better", 0);
    assert_eq!(
        (result["fixed"].as_array().unwrap().len(), &result["broken"], &result["p_value"]),
        (5, &json!([]), &json!(0.03125))
    );
}

#[test]
fn luck_near_duplicates_and_training_gains_are_unproven() {
    assert!(check(&variant("easy pin old kept four"), "", "unproven", 0)["more_cases_needed"].as_u64() > Some(0));
    check(&variant("easy pin old kept twins"), "", "unproven", 0);
    check(&variant("easy pin old kept seen"), "", "unproven", 0);
    check(&variant("easy pin old"), "", "unproven", 0);
    check(&variant("easy pin old kept"), " --require better", "unproven", 1);
}

#[test]
fn noise_cannot_make_a_prompt_better_than_itself() {
    let calls = AtomicUsize::new(0);
    let home = Home::new(move |_| says(if calls.fetch_add(1, Ordering::SeqCst) < 9 { "no" } else { "yes" }));
    home.write("SOUL.md", "Same.\n").write("copy.md", "Same.\r\n").cases(&[("any", 9, json!({}))]);
    home.run("gate --target prompt --variant copy.md --no-cache", 0).says("the prompt already in force");
}

#[test]
fn no_gain_excuses_a_regression() {
    assert_eq!(check(&variant("pin old kept five four"), "", "regressed", 1)["broken"], json!(["easy-0"]));
    check(&variant("easy old kept five four"), "", "regressed", 1);
    check(&variant("easy pin kept"), "", "regressed", 1);
    check(&variant("easy pin old kept five").replace("true", "bold"), "", "regressed", 1);
}

#[test]
fn errors_are_inconclusive_unless_a_regression_is_certain() {
    check(&variant("easy pin old kept five crash-easy"), "", "inconclusive", 3);
    check(&variant("easy pin kept crash-four"), "", "inconclusive", 3);
    check(&variant("pin old kept crash-four"), "", "regressed", 1);
}

#[test]
fn an_easy_case_breaks_only_when_most_repeats_fail() {
    let home = Home::new(|chat| says(if chat.seed() < chat.system().trim().parse().unwrap() { "no" } else { "yes" }));
    home.write("SOUL.md", "0").write("once.md", "1").write("twice.md", "2").cases(&[(
        "easy",
        1,
        json!({"tier": "easy"}),
    )]);
    assert_eq!(home.json("gate --target prompt --repeats 3 --variant once.md", 0)["flaky"], json!(["easy-0"]));
    assert_eq!(home.json("gate --target prompt --repeats 3 --variant twice.md", 1)["verdict"], "regressed");
}
