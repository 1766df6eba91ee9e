//! Ids and replies reach every kind of report as text, and no number of them overfills a summary.

use serde_json::json;

use crate::home::Home;
use crate::scripted::says;

const HIDDEN: [char; 6] = ['\0', '\u{1b}', '\u{9b}', '\u{202e}', '\u{200f}', '\u{ffff}'];
const CI_FILES: &str = "--target prompt --junit j.xml --summary s.md";

#[test]
fn no_report_holds_a_hidden_character_and_junit_is_well_formed() {
    let odd = format!("a{}]]><b>&", String::from_iter(HIDDEN));
    let reply = odd.clone();
    let home = Home::new(move |chat| says(if chat.system().contains("good") { "yes" } else { &reply }));
    home.cases(&[("one", 1, json!({"id": odd, "task": odd, "tier": "easy", "split": "train"})), ("two", 1, json!({}))]);
    home.write("SOUL.md", "good").write("bad.md", "bad");
    for (command, exit) in [("eval", 0), ("gate", 1)] {
        let ran = home.run(&format!("{command} --variant bad.md {CI_FILES}"), exit);
        home.run("report --out r.html", 0);
        let [junit, summary, html] = ["j.xml", "s.md", "r.html"].map(|name| home.read(name));
        roxmltree::Document::parse(&junit).unwrap();
        for text in [&ran.stdout, &junit, &summary, &html] {
            assert!(!text.contains(HIDDEN) && text.contains(r"\u{202e}"), "{text}");
        }
        assert!(!ran.stderr.contains(HIDDEN) && !html.contains("<b>&"));
    }
}

#[test]
fn a_summary_fits_in_a_comment_however_much_fails() {
    let home = Home::knowing_words();
    let case = |at| {
        format!("{}\n", json!({"id": format!("c{at}"), "task": format!("{at:0>900}"), "input": "x", "expect": "yes"}))
    };
    home.write("cases/all.jsonl", (0..100).map(case).collect::<String>()).write("SOUL.md", "bad");
    home.run(&format!("eval --split all {CI_FILES}"), 0);
    let summary = home.read("s.md");
    assert!(summary.len() < 65_536 && summary.contains("| all |") && summary.contains("70 more failures"), "{summary}");
}
