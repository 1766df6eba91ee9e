//! Examples that are weighed with the model's choices and never shown to it.

use serde_json::{Value, json};

use crate::home::Home;
use crate::scripted::{Says, says};

const GOODS: [&str; 6] = ["lamp", "rug", "vase", "bell", "tray", "bowl"];
const LOAN: &str = "ask 'Get_me_a_bank_loan_of_4720_at_18%";
const PAID: &str = "ask 'She_paid_4720_with_everything,_18%";

/// A model that takes every message for tax to be added, and gives each part of that reply this `probability`.
fn adding_tax(probability: f64) -> Home {
    adding_tax_and("}", probability)
}

/// `ending` is the rest of the reply that gives the arguments.
fn adding_tax_and(ending: &'static str, probability: f64) -> Home {
    let home = Home::new(move |chat| {
        let token = |text: &str, chance: f64| json!({"token": text, "logprob": chance.ln()});
        let choice = |text, other| {
            let mut chosen = token(text, probability);
            chosen["top_logprobs"] = json!([token(other, (1.0 - probability).max(1e-9))]);
            chosen
        };
        let mut tokens = vec![token(r#"{"tool":""#, 1.0), choice("compute_tax", "decl")];
        if chat.0["format"]["properties"].get("amount").is_some() {
            tokens.extend([token(r#"","amount":"4720","rate":"18","includes_tax":"#, 1.0), choice("false", "true")]);
            tokens.push(token(ending, 1.0));
        } else {
            tokens.push(token(r#""}"#, 1.0));
        }
        let text: String = tokens.iter().filter_map(|it| it["token"].as_str()).collect();
        Says::Json(200, json!({"message": {"content": text}, "done": true, "done_reason": "stop", "logprobs": tokens}))
    });
    home.write("SOUL.md", "## Choosing tools\nPick one.\n");
    home
}

fn with_hints(home: Home) -> Home {
    let tax = |includes_tax| json!({"tool": "compute_tax", "includes_tax": includes_tax});
    let examples = GOODS.into_iter().flat_map(|good| {
        [
            (format!("get me a bank loan for a {good}"), json!({"tool": "decline"})),
            (format!("she paid 590 with everything for a {good}, 5%"), tax(true)),
            (format!("kaunse parcel wapas aaye, {good} wale"), json!({"tool": "list_exceptions"})),
            (format!("put 5% on top of a {good} of 200"), tax(false)),
        ]
    });
    let lines: String =
        examples.map(|(input, reply)| format!("{}\n", json!({"input": input, "reply": reply}))).collect();
    home.write("SOUL.md", format!("## Choosing tools\nPick one.\n\n```munshi-examples hints\n{lines}```\n"));
    home
}

#[test]
fn hints_tip_a_doubtful_choice_of_tool_and_are_never_sent() {
    adding_tax(0.8).run(LOAN, 0).says("the tax is ₹849.60");
    let home = with_hints(adding_tax(0.8));
    let answer = home.json(LOAN, 0);
    assert_eq!(
        [&answer["tool"], &answer["steps"][1]["text"]],
        ["decline", "the examples make decline likelier than compute_tax"]
    );
    assert!(home.server.chats().iter().all(|chat| !chat.0.to_string().contains("lamp")));
}

#[test]
fn she_is_told_of_a_tool_that_the_model_was_confident_of_and_that_was_not_run() {
    const PARCELS: &str = "ask 'kaunse_parcel_wapas_aaye_hain,_batao";
    let mentions_tax =
        |probability| with_hints(adding_tax(probability)).run(PARCELS, 0).stdout.contains("alag se poochiye");
    assert_eq!([0.7, 0.6].map(mentions_tax), [true, false]);
}

#[test]
fn hints_tip_a_doubtful_argument() {
    let includes_tax = |home: Home| home.json(PAID, 0)["args"]["includes_tax"].clone();
    assert_eq!([adding_tax(0.8), with_hints(adding_tax(0.8))].map(includes_tax), [false, true]);
}

#[test]
fn hints_do_not_overrule_a_model_that_is_certain_or_gives_no_odds() {
    const CALL: &str = r#"{"tool": "compute_tax", "amount": "4720", "rate": "18", "includes_tax": false}"#;
    for home in [with_hints(adding_tax(1.0)), with_hints(Home::new(|_| says(CALL)))] {
        for question in [LOAN, PAID] {
            assert_eq!(home.json(question, 0)["args"]["includes_tax"], false, "{question}");
        }
    }
}

#[test]
fn a_second_request_is_run_only_if_hints_find_some_sign_of_it() {
    let home = with_hints(adding_tax_and(r#","then":"list_exceptions"}"#, 1.0));
    home.run(PAID, 0).says("If you also wanted me to");
    assert_eq!(home.server.chats().len(), 2);
    home.run(&format!("{PAID},_aur_kaunse_parcel_wapas_aaye"), 0);
    assert!(home.server.chats().last().unwrap().last().ends_with("her second request."));
}

#[test]
fn hints_hold_nothing_against_a_follow_up() {
    let home = with_hints(adding_tax(0.8));
    let case = |id: &str, earlier: &str| {
        let (input, expect) = ("get me that for the bank, on 4720", json!({"tool": "compute_tax"}));
        json!({"id": id, "task": "ask", "split": "val", "earlier": [earlier], "input": input, "expect": expect})
    };
    home.write(
        "cases/a.jsonl",
        format!("{}\n{}\n", case("same", "GST on 500 at 18%"), case("other", "HSN of brass bell")),
    );
    assert_eq!(["same", "other"].map(|id| home.json(&format!("eval --id {id}"), 0)["correct"].clone()), [1, 0]);
}

#[test]
fn the_search_makes_hints_of_the_training_cases_and_of_no_others() {
    let home = adding_tax(0.8);
    let cases = (0..132).map(|number| {
        let (split, mark) = (["val", "holdout"].get(number / 12).unwrap_or(&"train"), "x".repeat(number + 1));
        let (words, tool) = [("a bank loan", "decline"), ("put tax on top", "compute_tax")][number % 2];
        let input = format!("{words} {split} {mark}, 4720 at 18%");
        format!("{}\n", json!({"id": number, "task": "ask", "split": split, "input": input, "expect": {"tool": tool}}))
    });
    home.write("cases/a.jsonl", cases.collect::<String>());
    home.write(
        "SOUL.md",
        "## Choosing tools\nPick one.\n```munshi-examples\n{\"input\": \"hi\", \"reply\": {}}\n```\n",
    );
    let result: Value = home.json("optimize --budget 200", 0);
    assert_eq!([&result["search"]["attempts"][0]["edit"], &result["proposal"]["verdict"]], ["hints", "better"]);
    let id = result["proposal"]["id"].as_str().unwrap();
    let prompt = home.read(&format!("variants/{id}.md"));
    assert_eq!([" train ", " val ", " holdout "].map(|it| prompt.matches(it).count()), [108, 0, 0]);
    home.run(&format!("proposals show {id}"), 0)
        .says("shown the first 1. All of them are hints")
        .says("adds 88 more hints");
}
