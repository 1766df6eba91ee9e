//! Only a person's approval of unchanged evidence replaces SOUL.md.

use std::process::Stdio;

use crate::gate::{gated, variant};
use crate::home::Home;

pub(crate) const BETTER: &str = "easy pin old kept five";

pub(crate) fn propose(home: &Home, words: &str, exit: i32) -> String {
    let result = home.write("mine.md", variant(words)).json("propose mine.md --target prompt", exit);
    result["proposal"]["id"].as_str().unwrap().to_owned()
}

#[test]
fn approval_adopts_and_rollback_restores_each_version_in_turn() {
    let home = gated();
    let original = format!("\u{feff}{}", home.read("SOUL.md").replace('\n', "\r\n"));
    let first = propose(home.write("SOUL.md", &original), BETTER, 0);
    assert_eq!(home.read("SOUL.md"), original);
    assert!(home.read(&format!("variants/{first}.txt")).contains(&format!("+{BETTER}")));
    home.run(&format!("proposals approve {first} --by owner"), 0);
    assert_eq!(home.read("SOUL.md"), variant(BETTER));
    home.run(&format!("proposals approve {first} --by owner"), 1).says("already approved by owner");

    let second = propose(&home, &format!("{BETTER} four"), 0);
    home.run(&format!("proposals approve {second} --by owner"), 1).says("unproven");
    home.run(&format!("proposals approve {second} --by owner --accept-unproven"), 1);
    home.run(&format!("proposals approve {second} --by owner --accept-unproven --reason clearer"), 0);
    for expected in [variant(BETTER), original] {
        home.run("rollback --by owner", 0);
        assert_eq!(home.read("SOUL.md"), expected);
    }
    home.run("rollback --by owner", 1).says("no adopted change");
    home.run("history 2", 0).says("five four");
    assert_eq!(home.json("proposals list", 0)["proposals"][0]["status"], "rolled back");
}

#[test]
fn a_regressed_inconclusive_or_rejected_proposal_is_refused() {
    let home = gated();
    let rejected = propose(&home, BETTER, 0);
    home.run(&format!("proposals reject {rejected} --by owner --reason curt"), 0);
    for (id, why) in [
        (rejected, "rejected"),
        (propose(&home, "five", 1), "regressed"),
        (propose(&home, &format!("{BETTER} crash-old"), 3), "inconclusive"),
    ] {
        home.run(&format!("proposals approve {id} --by owner --accept-unproven --reason please"), 1).says(why);
    }
    home.run("proposals approve p-none --by owner", 2);
    assert!(!home.read("SOUL.md").contains("five"));
}

#[test]
fn proposing_a_rejected_text_again_keeps_and_shows_the_rejection() {
    let home = gated();
    let first = propose(&home, BETTER, 0);
    assert_eq!(propose(&home, BETTER, 0), first);
    home.run(&format!("proposals reject {first} --by owner --reason curt"), 0);
    home.run(&format!("proposals show {}", propose(&home, BETTER, 0)), 0)
        .says(&format!("rejected as {first} by owner: curt"));
    assert_eq!(home.json(&format!("proposals show {first}"), 0)["status"], "rejected");
}

#[test]
fn anything_changed_since_the_gate_is_refused() {
    type Change = fn(&Home, &str);
    let changes: [(&str, Change); 5] = [
        ("SOUL.md", |home, _| _ = home.write("SOUL.md", variant("easy"))),
        ("variants/", |home, id| _ = home.write(&format!("variants/{id}.md"), variant("five evil"))),
        ("mine.md", |home, _| _ = home.write("mine.md", variant("five evil"))),
        ("the cases", |home, _| _ = home.write("cases/more.jsonl", r#"{"id": "new", "input": "x", "expect": "y"}"#)),
        ("the model", |home, _| home.server.set("digest", "d2")),
    ];
    for (what, change) in changes {
        let home = gated();
        let id = propose(&home, BETTER, 0);
        change(&home, &id);
        home.run(&format!("proposals approve {id} --by owner"), 1).says(what).says("changed since the gate");
        assert!(!home.read("SOUL.md").contains("five"));
    }
}

#[test]
fn the_digest_goes_unchecked_only_when_the_server_is_down() {
    let home = gated();
    let id = propose(&home, BETTER, 0);
    home.server.set("key", "secret");
    home.run(&format!("proposals approve {id} --by owner"), 1).says("set MUNSHI_API_KEY");
    home.server.set("key", ());
    home.server.set("is_down", true);
    home.run(&format!("proposals approve {id} --by owner"), 0).says("was not checked");
}

#[test]
fn rollback_does_not_discard_a_later_hand_edit() {
    let home = gated();
    home.run(&format!("proposals approve {} --by owner", propose(&home, BETTER, 0)), 0);
    home.write("SOUL.md", "by hand").run("rollback --by owner", 1).says("history 1 --before");
    assert_eq!(home.read("SOUL.md"), "by hand");
}

#[test]
fn two_approvals_at_once_adopt_once() {
    let home = gated();
    let approve = format!("proposals approve {} --by owner", propose(&home, BETTER, 0));
    let racing = [(); 2].map(|()| home.command(&approve).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    let mut exits = racing.map(|mut child| child.wait().unwrap().code());
    exits.sort();
    assert_eq!(exits, [Some(0), Some(1)]);
    assert_eq!(home.json("history", 0)["versions"].as_array().unwrap().len(), 1);
}

#[test]
fn a_stale_proposal_says_so_and_leaves_the_inbox() {
    let home = gated();
    let [first, second] = [BETTER, &format!("{BETTER} four")].map(|words| {
        let file = format!("variants/{}.md", words.len());
        let result = home.write(&file, variant(words)).json(&format!("propose {file} --target prompt"), 0);
        result["proposal"]["id"].as_str().unwrap().to_owned()
    });
    home.run(&format!("proposals approve {first} --by owner"), 0);
    let inbox = home.json("review list", 0);
    assert_eq!(
        (inbox["proposals"].as_array().unwrap().len(), &inbox["out_of_date"][0]["id"]),
        (0, &second.as_str().into())
    );
    assert_eq!(home.json("proposals list", 0)["proposals"][1]["stale"], "SOUL.md changed since the gate");
    let shown = home.run(&format!("proposals show {second}"), 0);
    assert!(!shown.says("munshi propose variants/27.md --target prompt --model scripted").stdout.contains("To adopt"));
}

#[test]
fn a_refusal_gives_its_true_cause() {
    let home = gated();
    let id = propose(&home, BETTER, 0);
    home.write("cases/torn.jsonl", "{").run(&format!("proposals approve {id} --by owner"), 1).says("cases/torn.jsonl");
}

#[test]
fn a_rollback_keeps_who_approved_and_why() {
    let home = gated();
    let id = propose(&home, BETTER, 0);
    home.run(&format!("proposals approve {id} --by first --reason clearer"), 0);
    home.run("rollback --by second", 0);
    home.run(&format!("proposals show {id}"), 0)
        .says("approved by first")
        .says("“clearer”")
        .says("rolled back by second");
}
