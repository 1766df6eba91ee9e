//! Other programs as the target and as the scorer.

use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::home::{Home, Ran};
use crate::scripted::says;

const EVAL: &str = "eval --target 'cmd:sh_agent.sh --model none --split all";
/// Logs each start and request, and acts on the word that a case's id begins with.
const AGENT: &str = r#"
echo started >> starts
while read -r line; do
  printf '%s\n' "$line" >> requests
  id=${line#*:}; id=${id%%,*}; answer=yes
  case $id in
    '"crash'*) echo "out of cheese" >&2; exit 7;;
    '"hang'*) sleep 100 & echo $! > sleeper; wait;;
    '"stray'*) echo '{"debug": true}';;
    '"sorry'*) echo "{\"id\": $id, \"error\": \"backend down\"}"; continue;;
    '"hard'*) case $line in *Persevere*) ;; *) answer=no;; esac;;
  esac
  echo "{\"id\": $id, \"answer\": \"$answer\", \"trace\": [\"thought\", {\"tool\": \"look\", \"section\": \"Two\"}]}"
  case $id in '"last'*) exit;; esac
done
echo ended >> starts
"#;

fn with_agent(home: Home, kinds: &[(&str, usize, Value)]) -> Home {
    home.write("agent.sh", AGENT).write("SOUL.md", "## One\nBe good.\n## Two\nBe brief.\n").cases(kinds);
    home
}

fn with_words(words: &[&str]) -> Home {
    with_agent(Home::knowing_words(), &words.iter().map(|word| (*word, 1, json!({}))).collect::<Vec<_>>())
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The sleeper alone holds this pipe open, so the pipe ends when the sleeper does.
fn watch_sleeper(home: &Home) -> std::thread::JoinHandle<String> {
    Ran::of(std::process::Command::new("mkfifo").arg(home.path("alive")), 0);
    home.write("agent.sh", AGENT.replace("sleep 100 & echo $! > sleeper;", "(echo > sleeper; sleep 100) > alive &"));
    let path = home.path("alive");
    std::thread::spawn(move || std::fs::read_to_string(path).unwrap())
}

#[test]
fn one_process_serves_every_case_and_never_sees_the_expected_answer() {
    let home = with_words(&["a", "b", "hard"]);
    let run = home.json(EVAL, 0);
    assert_eq!([&run["correct"], &run["model_calls"]], [2, 3]);
    assert_eq!(home.read("starts"), "started\nended\n");
    let requests = home.read("requests");
    assert!(requests.contains("Be brief.") && !requests.contains("yes") && !requests.contains("holdout"), "{requests}");
}

#[test]
fn a_crash_a_hang_or_a_stray_line_costs_only_its_own_case() {
    let home = with_words(&["a", "crash", "b", "hang", "c", "stray", "d", "sorry", "last", "e"]);
    let sleeper = watch_sleeper(&home);
    let run = home.json(&format!("{EVAL} --timeout 2"), 3);
    assert_eq!([&run["correct"], &run["errors"]], [6, 4]);
    for (row, reason) in [(1, "7): out of cheese"), (3, "timed out"), (5, "log to stderr"), (7, "backend down")] {
        assert!(run["rows"][row]["reason"].as_str().unwrap().contains(reason), "{}", run["rows"][row]);
    }
    eventually(|| sleeper.is_finished());
}

#[test]
fn an_interrupted_run_leaves_no_program_behind() {
    let home = with_words(&["hang"]);
    let sleeper = watch_sleeper(&home);
    let mut munshi = home.command(EVAL).stderr(Stdio::null()).spawn().unwrap();
    eventually(|| home.path("sleeper").exists());
    Ran::of(std::process::Command::new("sh").args(["-c", &format!("kill {}", munshi.id())]), 0);
    munshi.wait().unwrap();
    eventually(|| sleeper.is_finished());
}

#[test]
fn a_program_that_is_absent_or_always_fails_is_soon_given_up() {
    let home = with_words(&["crash"; 50]);
    assert_eq!(home.json(EVAL, 3)["errors"], 50);
    assert_eq!(home.read("starts").lines().count(), 5);
    home.run("eval --target cmd:./absent --model none --split all", 2).says("cannot be started");
}

#[test]
fn a_search_reads_its_trace_and_stays_in_budget() {
    let reflector = Home::new(|_| says(json!({"diagnosis": "it gives up", "text": "Persevere"})));
    let kind = |split, count| ("hard", count, json!({"split": split}));
    let home = with_agent(reflector, &[kind("train", 1), kind("val", 6), kind("holdout", 6)]);
    let result = home.json("optimize --target 'cmd:sh_agent.sh --model none --reflect-model scripted --budget 40", 0);
    assert_eq!([&result["proposal"]["verdict"], &result["search"]["attempts"][0]["section"]], ["better", "Two"]);
    assert!(home.server.chats()[0].last().contains("Step: thought"));
    let calls = home.read("requests").lines().count() + home.server.chats().len();
    assert_eq!(result["model_calls"].as_u64().unwrap() + result["gate_calls"].as_u64().unwrap(), calls as u64);
    home.run(&format!("proposals approve {} --by owner", result["proposal"]["id"].as_str().unwrap()), 0);
}

#[test]
fn an_external_scorer_passes_fails_and_can_itself_fail() {
    let scorer = r#"while read -r line; do id=${line#*:}; id=${id%%,*}; case $id in
        '"a'*) echo "{\"id\": $id, \"pass\": true}";;
        '"b'*) echo "{\"id\": $id, \"pass\": false, \"credit\": 0.5, \"reason\": \"too terse\"}";;
        *) echo "{\"id\": $id}";; esac; done"#;
    let own = ("tools", 1, json!({"scorer": "tools", "expect": ["look"]}));
    let home = with_agent(Home::knowing_words(), &[("a", 1, json!({})), ("b", 1, json!({})), ("c", 1, json!({})), own]);
    let run = home.write("scorer.sh", scorer).json(&format!("{EVAL} --scorer 'cmd:sh_scorer.sh"), 3);
    assert_eq!([0, 1, 2, 3].map(|row| &run["rows"][row]["outcome"]), ["pass", "fail", "error", "pass"]);
    assert_eq!((&run["rows"][1]["reason"], &run["credit"]), (&json!("too terse"), &json!(0.625)));
}

#[test]
fn a_crash_is_noticed_though_a_child_holds_the_pipes() {
    let home = with_words(&["a"]);
    // The child leaves the agent's process group where it can, so that only its own end would close the pipes.
    let child = "$(command -v setsid) sh -c 'while [ -e agent.sh ]; do sleep 0.1; done' &";
    home.write("agent.sh", format!("{child}\nread -r line; echo boom >&2; exit 7"));
    let run = home.json(&format!("{EVAL} --timeout 60"), 3);
    assert!(run["rows"][0]["reason"].as_str().unwrap().contains("7): boom"), "{run}");
}

#[test]
fn garbage_before_an_exit_is_reported_however_soon_the_exit_comes() {
    let home = with_words(&["a"]);
    // A request that is larger than a pipe holds cannot be written before the exit.
    home.write("SOUL.md", "Be good. ".repeat(10_000));
    for agent in ["echo Loading", "read -r line; echo Loading", "exec 3<&0; sleep 100 & printf Loading"] {
        let run = home.write("agent.sh", agent).json(&format!("{EVAL} --timeout 60"), 3);
        assert!(run["rows"][0]["reason"].as_str().unwrap().contains(r#"wrote "Loading""#), "{agent}: {run}");
    }
}

#[test]
fn an_agents_thinking_is_not_scored() {
    let home = with_words(&["a", "hard"]);
    home.write("agent.sh", AGENT.replace(r#"\"$answer\""#, r#"{\"texts\": [\"<think>yes?</think>$answer\"]}"#));
    assert_eq!(home.json(EVAL, 0)["rows"][1]["answer"], json!({"texts": ["no"]}));
    home.write("agent.sh", AGENT.replace(r#"\"$answer\""#, r#"\"<think>yes?</think>$answer\""#));
    let run = home.json(&format!("{EVAL} --scorer contains"), 0);
    assert_eq!([&run["rows"][0]["answer"], &run["rows"][1]["outcome"]], ["yes", "fail"]);
}

#[test]
fn a_lock_with_a_remark_holds_and_a_mistyped_one_is_refused() {
    let home = with_words(&["a"]);
    let gate = "gate --variant v.md --target 'cmd:sh_agent.sh --model none";
    let prompt = |mark: &str, rule: &str| format!("## One\n{mark}\n{rule}\n## Two\nBe brief.\n");
    let mark = "<!-- locked: do not edit -->";
    home.write("SOUL.md", prompt(mark, "Be good.")).write("v.md", prompt(mark, "Be bad."));
    home.run(gate, 1).says("locked section");
    home.write("SOUL.md", prompt("<!-- lock -->", "Be good."));
    home.run(gate, 2).says("SOUL.md, row 2").says("write <!-- locked -->");
}

#[test]
fn a_search_whose_agent_dies_stops_with_the_cause() {
    let home = Home::new(|chat| says(json!({"diagnosis": "vague", "text": format!("Try way {}.", chat.seed())})));
    let home = with_agent(home, &[("hard", 6, json!({"split": "train"})), ("hard", 6, json!({"split": "val"}))]);
    let dying = AGENT.replace(
        "  id=${line",
        "  if [ $(wc -l < requests) -gt 12 ]; then echo no database >&2; exit 1; fi\n  id=${line",
    );
    let optimize = "optimize --target 'cmd:sh_agent.sh --model none --reflect-model scripted";
    home.write("agent.sh", dying).run(optimize, 3).says("the search stopped").says("no database");
}
