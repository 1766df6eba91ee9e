//! What the reflector is shown, and how a search climbs before any case passes.

use serde_json::{Value, json};

use crate::home::Home;
use crate::scripted::{Chat, Says, says};

const OTHER_AGENT: &str = "--target 'cmd:sh_agent.sh --model none --reflect-model scripted";
/// Passes the cases whose id begins with `fine`, in two steps. The first has a long result.
const AGENT: &str = r#"
padding=$(printf 'and so on %.0s' $(seq 60))
while read -r line; do
  id=${line#*:}; id=${id%%,*}; answer=no
  case $id in '"fine'*) answer=yes;; esac
  steps="{\"text\": \"$padding found it\", \"section\": \"Look\"}, {\"tool\": \"post\", \"arguments\": {\"to\": 1}, \"text\": \"no stamp\", \"section\": \"Send\"}"
  echo "{\"id\": $id, \"answer\": \"$answer\", \"trace\": [$steps]}"
done
"#;

fn thought(text: impl ToString) -> Says {
    says(json!({"diagnosis": "", "text": text.to_string()}))
}

fn in_each_split(word: &str, count: usize, expect: Value) -> Vec<(&str, usize, Value)> {
    ["train", "val", "holdout"].map(|split| (word, count, json!({"split": split, "expect": expect}))).to_vec()
}

fn with_two_steps() -> Home {
    let home = Home::new(|chat| thought(format!("Useless {}.", chat.seed())));
    home.write("agent.sh", AGENT).write("SOUL.md", "## Look\nLook it up.\n## Send\nSend it.\n");
    home.cases(&[in_each_split("fine", 2, json!("yes")), in_each_split("hard", 3, json!("yes"))].concat());
    home
}

#[test]
fn the_reflector_reads_the_whole_trace_a_pass_and_what_was_tried() {
    let home = with_two_steps();
    home.run(&format!("optimize {OTHER_AGENT}"), 0);
    let asked: Vec<Chat> = home.server.chats();
    for told in [
        "so on found it",
        r#"Step (Send): post: no stamp (called with {"to":1})"#,
        "Mistake: expected yes, got no",
        "right.\nInput: fine",
    ] {
        assert!(asked[0].last().contains(told), "no {told:?} in {}", asked[0].last());
    }
    assert!(!asked[0].last().contains("Already tried"));
    assert!(asked.iter().any(|chat| chat.last().contains("Already tried, and no help:\nUseless")));
}

#[test]
fn a_scorer_groups_failures_and_says_which_step_was_at_fault() {
    let home = with_two_steps();
    for (said, kind, section) in [
        (r#"\"reason\": \"post failed\""#, "wrong answer", "Send"),
        (r#"\"kind\": \"late\", \"section\": \"Send\""#, "late", "Send"),
        (r#"\"reason\": \"bad\""#, "wrong answer", "Look"),
    ] {
        let reply = format!(r#"echo "{{\"id\": $id, \"pass\": false, {said}}}""#);
        home.write("scorer.sh", format!("while read -r line; do id=${{line#*:}}; id=${{id%%,*}}; {reply}; done"));
        let kinds = home.json(&format!("reflect {OTHER_AGENT} --scorer 'cmd:sh_scorer.sh"), 0)["kinds"].clone();
        assert_eq!([&kinds[0]["kind"], &kinds[0]["section"], &kinds[1]], [&json!(kind), &json!(section), &Value::Null]);
    }
}

#[test]
fn a_value_that_is_copied_from_the_input_is_no_label() {
    let home = Home::new(|chat| if chat.is_reflection() { thought("Copy it.") } else { says(json!({"city": "none"})) });
    let kind = |city| (city, 2, json!({"split": "train", "expect": {"city": city}}));
    home.write("SOUL.md", "Extract.\n").cases(&["Pune", "Agra"].map(kind));
    let kinds = home.json("reflect --target prompt", 0)["kinds"].clone();
    assert_eq!([&kinds[0]["kind"], &kinds[1]], [&json!("city"), &Value::Null]);
}

/// The next of three hints, which a case needs all of.
fn next_hint(chat: &Chat) -> Says {
    thought(
        ["one", "two", "three"]
            .iter()
            .find(|hint| !chat.last().contains(&format!("Hint {hint}")))
            .map_or("".into(), |it| format!("Hint {it}")),
    )
}

#[test]
fn partial_credit_keeps_an_edit_that_flips_no_case() {
    let home = Home::new(|chat| {
        let field = |hint: &str| (hint.to_owned(), json!(chat.system().contains(&format!("Hint {hint}"))));
        if chat.is_reflection() { next_hint(chat) } else { says(Value::from_iter(["one", "two", "three"].map(field))) }
    });
    home.write("SOUL.md", "Fill it in.\n").cases(&in_each_split(
        "form",
        6,
        json!({"one": true, "two": true, "three": true}),
    ));
    let result = home.json("optimize --target prompt --scorer fields", 0);
    let gains: Vec<&Value> = result["worth"]["edits"].as_array().unwrap().iter().map(|edit| &edit["gain"]).collect();
    assert_eq!((json!(gains), &result["proposal"]["verdict"]), (json!([0, 0, 6]), &json!("better")));
}

#[test]
fn a_search_is_timed_by_what_its_cached_replies_first_cost() {
    let home = Home::new(|_| {
        let (message, ten_seconds) = (json!({"content": "yes"}), 10e9);
        let mut reply = json!({"message": message, "done": true, "done_reason": "stop"});
        (reply["prompt_eval_duration"], reply["eval_duration"]) = (json!(0), json!(ten_seconds));
        Says::Json(200, reply)
    });
    home.write("SOUL.md", "Answer.\n").cases(&in_each_split("ask", 8, json!("yes")));
    home.run("eval --target prompt", 0);
    home.run("optimize --target prompt --jobs 1 --budget 60", 0).says("about 10 to 30 minutes");
}

#[test]
fn log_probabilities_keep_an_edit_that_flips_no_case() {
    let verdict = |gives_odds: bool| {
        let home = Home::new(move |chat| {
            if chat.is_reflection() {
                return thought(format!("Hint {}", chat.seed()));
            }
            let chance = 0.05 + 0.2 * chat.system().matches("Hint").count().min(3) as f64;
            let mut tokens = [("yes", chance), ("no", 1.0 - chance)];
            tokens.sort_by(|one, other| other.1.total_cmp(&one.1));
            let listed = tokens.map(|(token, chance)| json!({"token": token, "logprob": chance.ln()}));
            let mut reply = json!({"message": {"content": tokens[0].0}, "done": true, "done_reason": "stop"});
            if gives_odds && chat.0["logprobs"] == true {
                reply["logprobs"] =
                    json!([{"token": tokens[0].0, "logprob": listed[0]["logprob"], "top_logprobs": listed}]);
            }
            Says::Json(200, reply)
        });
        home.write("SOUL.md", "Answer.\n").cases(&in_each_split("ask", 6, json!("yes")));
        let [cold, warm] = [(); 2].map(|()| home.json("optimize --target prompt", 0));
        assert_eq!(cold["search"], warm["search"]);
        cold["proposal"]["verdict"].clone()
    };
    assert_eq!([verdict(true), verdict(false)], [json!("better"), Value::Null]);
}

#[test]
fn a_general_rule_is_found_on_a_small_budget_and_goes_before_the_question() {
    let home = Home::new(|chat| match chat.is_reflection() {
        true => thought(if chat.last().contains("Mistake:") { "Name its topic." } else { "A topic" }),
        false => says(chat.last().split(' ').nth(1).filter(|_| chat.system().contains("its topic")).unwrap_or("none")),
    });
    let kinds = ["tax", "post", "stock"].map(|topic| in_each_split(topic, 4, json!(topic))).concat();
    home.write("SOUL.md", "Sort.\n<!-- user -->\nQ: {{input}}\n").cases(&kinds);
    assert_eq!(home.json("optimize --target prompt --budget 70", 0)["proposal"]["verdict"], "better");
}

#[test]
fn val_is_sampled_by_its_calls_and_not_by_its_cases() {
    let home = Home::new(|chat| if chat.is_reflection() { thought("Try.") } else { says("no") });
    let talk = |n: usize| {
        let (split, earlier) = (["train", "val"][n % 2], [format!("hello {n}"), format!("well {n}")]);
        format!("{}\n", json!({"split": split, "earlier": earlier, "input": format!("ask {n}"), "expect": "yes"}))
    };
    home.write("SOUL.md", "Talk.\n").write("cases/all.jsonl", (0..60).map(talk).collect::<String>());
    assert_eq!(home.json("optimize --target prompt --budget 120", 0)["search"]["plan"]["val_cases"], 8);
}
