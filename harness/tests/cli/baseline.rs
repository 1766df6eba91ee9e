//! Gating a model or a prompt against an earlier run.

use serde_json::{Value, json};

use crate::home::{Home, Ran};
use crate::scripted::says;

const GATE: &str = "gate --target prompt";
const AGAINST: &str = "gate --target prompt --baseline reports/baseline.json";
const WRITE: &str = "gate --target prompt --write-baseline reports/baseline.json";
const KNOWN: &str = "easy one five six bulk";

/// 200 cases, of which the baseline passes those that `KNOWN` names.
fn kinds() -> Vec<(&'static str, usize, Value)> {
    let hard = [("one", 1), ("five", 5), ("six", 6), ("nine", 9), ("bulk", 166)];
    let rest = [("easy", 1, json!({"tier": "easy", "split": "train"})), ("twins", 12, json!({"group": "twins"}))];
    rest.into_iter().chain(hard.map(|(word, count)| (word, count, json!({})))).collect()
}

fn baselined() -> Home {
    let home = Home::knowing_words();
    home.write("SOUL.md", format!("{KNOWN} twins")).cases(&kinds()).run(WRITE, 0).says("now holds this run");
    home
}

#[test]
fn a_fall_regresses_only_when_it_is_more_than_luck_or_past_the_limit() {
    let home = baselined();
    for (prompt, flags, exit, reason) in [
        ("easy one five six bulk twins", "", 0, "no case changed"),
        ("easy five six bulk twins", "", 0, "no fall is proven"),
        ("easy five six bulk twins", " --max-drop 0", 1, "more than --max-drop 0"),
        ("easy five six bulk twins", " --require better", 1, "Verdict: unproven"),
        ("easy one six bulk twins", "", 1, "fell 2.5 points, which is more than luck"),
        ("easy one five six bulk", "", 1, "fell 6.0 points, which is more than --max-drop 5"),
        ("easy one five six bulk", " --max-drop 6", 0, "no fall is proven"),
        ("one five six bulk twins nine", "", 1, "EASY or pinned cases that passed now fail: easy-0"),
        ("easy one five six bulk twins nine", " --require better", 0, "Verdict: better"),
        ("easy one five six bulk twins crash-easy", "", 3, "1 case errored"),
    ] {
        home.write("SOUL.md", prompt).run(&format!("{AGAINST}{flags}"), exit).says(reason);
    }
}

#[test]
fn one_model_is_gated_against_another() {
    let home =
        Home::new(|chat| says(if chat.model() == "old" && chat.last().starts_with("six") { "no" } else { "yes" }));
    home.write("SOUL.md", "Say yes.").cases(&kinds());
    let up = home.json(&format!("{GATE} --baseline-model old"), 0);
    assert_eq!(
        [&up["verdict"], &up["before"]["model"]["digest"], &up["after"]["model"]["digest"]],
        ["better", "d0", "d1"]
    );
    assert_eq!(home.json(&format!("{GATE} --model old --baseline-model scripted"), 1)["broken"], up["fixed"]);
    assert_eq!(home.json(&format!("{GATE} --baseline-model scripted --no-cache"), 0)["model_calls"], 200);
}

#[test]
fn a_baseline_is_renewed_only_by_a_pass_or_on_purpose() {
    let home = baselined();
    let first = home.read("reports/baseline.json");
    home.run(WRITE, 0);
    assert_eq!(home.read("reports/baseline.json"), first);
    home.write("SOUL.md", "bulk").run(&format!("{AGAINST} --write-baseline reports/baseline.json"), 1);
    home.write("SOUL.md", "crash-easy").run(WRITE, 3).says("no baseline is written");
    assert_eq!(home.read("reports/baseline.json"), first);
    home.write("SOUL.md", "bulk").run(WRITE, 0);
    home.run(AGAINST, 0);
}

#[test]
fn cases_may_be_added_but_not_quietly_changed_or_dropped() {
    let (home, mut kinds) = (baselined(), kinds());
    kinds.push(("new", 1, json!({})));
    home.cases(&kinds).run(AGAINST, 0).says("added since the baseline (1): new-200").says("Of those, 1 FAIL today");
    home.write("SOUL.md", format!("{KNOWN} twins crash-new")).run(AGAINST, 3);
    kinds[0].2["expect"] = "no".into();
    home.write("SOUL.md", format!("{KNOWN} twins")).cases(&kinds).run(AGAINST, 2).says("easy-0");
    home.run(&format!("{AGAINST} --write-baseline reports/baseline.json"), 0).says("changed since the baseline (1)");
    home.cases(&kinds[..2]).run(AGAINST, 2).says("changed or gone");
}

#[test]
fn a_baseline_that_measured_something_else_is_refused() {
    let home = baselined();
    home.run(&format!("{AGAINST} --choices"), 2).says("pass the same flags");
    home.run(&format!("{AGAINST} --scorer contains"), 2).says("pass the same flags");
    home.write("part.json", home.json("eval --target prompt", 0).to_string());
    home.run(&format!("{GATE} --baseline part.json"), 2).says("covers only some");
    home.run(&format!("{GATE} --baseline absent.json"), 2).says("--write-baseline absent.json");
    let newer = home.read("reports/baseline.json").replace(r#""format": 1"#, r#""format": 99"#);
    home.write("reports/baseline.json", newer).run(AGAINST, 2).says("upgrade Munshi");
    home.write("reports/baseline.json", "<<<<<<< HEAD").run(AGAINST, 2).says("nor a baseline");
}

#[test]
fn the_committed_baseline_covers_the_committed_cases_of_its_files() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let home = Home::knowing_words();
    let mut gate = home.command("gate --model none --json --baseline");
    gate.arg(root.join("reports/baseline.json"));
    // The cases on documents and suppliers, and the later sets of questions, are not in it, as docs/developer/ci.md says.
    let is_left_out = |name: &str| {
        ["bills", "clauses", "documents", "suppliers", "questions-"].iter().any(|it| name.starts_with(it))
            && name != "questions-holdout.jsonl"
    };
    for file in std::fs::read_dir(root.join("cases")).unwrap().map(Result::unwrap) {
        if file.path().is_file() && !is_left_out(&file.file_name().to_string_lossy()) {
            gate.arg("--cases").arg(file.path());
        }
    }
    let result: Value = serde_json::from_str(&Ran::of(&mut gate, 1).stdout).unwrap();
    assert_eq!(result["uncompared"]["added"], json!([]));
}

#[test]
fn junit_is_red_exactly_when_the_gate_is() {
    let home = baselined();
    let check = |prompt: &str, exit| {
        home.write("SOUL.md", prompt).run(&format!("{AGAINST} --junit out/junit.xml --summary pr.md"), exit);
        (home.read("out/junit.xml").matches("<failure").count(), home.read("pr.md"))
    };
    let (failures, summary) = check("easy five six bulk twins", 0);
    assert!(failures == 0 && summary.starts_with("## Munshi: passed (unproven)"), "{summary}");
    let (failures, summary) = check("easy one six bulk twins", 1);
    assert!(failures == 6 && summary.contains("five-14"), "{summary}");

    let hostile = Home::new(|_| says("]]><b>\u{1}\u{ffff}"));
    hostile
        .write("SOUL.md", "x")
        .cases(&[("a", 1, json!({"split": "val"}))])
        .run("eval --target prompt --junit j.xml", 0);
    let xml = hostile.read("j.xml");
    assert!(xml.contains("&lt;b&gt;") && !xml.contains(['\u{1}', '\u{ffff}']), "{xml}");
}

#[test]
fn an_output_never_replaces_another_kind_of_file_nor_outlives_its_run() {
    let home = baselined();
    let before = ["SOUL.md", "reports/baseline.json"].map(|name| home.read(name));
    for flags in ["--write-baseline SOUL.md", "--summary SOUL.md", "--junit reports/baseline.json"] {
        home.run(&format!("{AGAINST} {flags}"), 2);
    }
    assert_eq!(["SOUL.md", "reports/baseline.json"].map(|name| home.read(name)), before);
    home.run(&format!("{AGAINST} --junit j.xml"), 0);
    home.run(&format!("{AGAINST} --junit j.xml --model absent"), 2);
    assert_eq!(home.read("j.xml"), "");
}

#[test]
fn a_moved_tag_is_warned_of_until_a_gate_passes_on_it() {
    let home = baselined();
    let warns =
        || ["doctor", "ask 'GST_on_100_at_5%"].map(|words| home.run(words, 0)).map(|ran| ran.stdout + &ran.stderr);
    let warns = || warns().map(|said| said.contains("its digest was d1 and is now d2"));
    assert_eq!(warns(), [false; 2]);
    home.server.set("digest", "d2");
    assert_eq!(warns(), [true; 2]);
    std::fs::remove_dir_all(home.path(".munshi")).unwrap();
    home.run(&format!("{GATE} --variant SOUL.md --write-baseline elsewhere.json"), 0);
    home.run(&format!("{AGAINST} --require better"), 1);
    assert_eq!(warns(), [true; 2]);
    home.run(AGAINST, 0);
    assert_eq!(warns(), [false; 2]);

    let ungated = Home::knowing_words();
    ungated.write("SOUL.md", "x").run("doctor", 0);
    ungated.server.set("digest", "d2");
    ungated.run("doctor", 0).says("is now d2").says("--write-baseline");
}

#[test]
fn new_weights_are_not_trusted_for_matching_themselves() {
    let home = baselined();
    home.server.set("digest", "d2");
    home.run(&format!("{GATE} --baseline-model scripted"), 2).says("the same weights");
    home.run("doctor", 0).says("No gate has passed on it");
}

#[test]
fn no_output_replaces_a_file_of_another_kind() {
    let home = baselined();
    for (flag, held) in [
        ("--write-baseline", r#"[{"id": "q", "input": "a", "expect": "b"}]"#),
        ("--write-baseline b.json --junit", r#"<?xml version="1.0"?><testsuites name="pytest"/>"#),
        ("--write-baseline b.json --summary", "## Lint: passed\n## Munshi: passed"),
    ] {
        home.write("other.json", held).run(&format!("{GATE} {flag} other.json"), 2).says("holds something else");
        assert_eq!(home.read("other.json"), held);
    }
    for flags in ["--write-baseline x --junit x", "--write-baseline b.json --junit x --summary ./x"] {
        home.run(&format!("{GATE} {flags}"), 2).says("two outputs");
    }
    home.write("check.sh", r#"grep '"case_hash"'"#)
        .run(&format!("{GATE} --write-baseline check.sh"), 2)
        .says("not JSON");
    let conflicted = format!("<<<<<<< ours\n{}", home.read("reports/baseline.json"));
    home.write("reports/baseline.json", conflicted).run(WRITE, 0);
}
