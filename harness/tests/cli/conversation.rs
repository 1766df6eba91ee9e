//! Follow-ups, corrections and failures, in `chat` and on the owner's page.

use serde_json::{Value, json};

use crate::desk::typed;
use crate::home::Home;
use crate::sales::shop;
use crate::scripted::{Says, says};
use crate::web::Site;

fn last_answer(home: &Home, command: &str, lines: &str) -> String {
    let chat: Value = serde_json::from_str(&typed(home, &format!("{command} --json"), lines)).unwrap();
    chat["turns"].as_array().unwrap().last().unwrap()["answer"].as_str().unwrap().into()
}

#[test]
fn rules_follow_a_conversation_that_they_understand_word_for_word() {
    let home = shop(|_| Says::HangsUp);
    for (lines, expected) in [
        ("GST on 500\n18\nand at 5%?", "GST on ₹500.00 at 5% is ₹25.00"),
        ("GST on ₹1,500 at 18%\nwhat about 2000?", "GST on ₹2,000.00 at 18%"),
        ("GST on 1180?\n18%, GST is included in that", "₹1,180.00 includes ₹180.00"),
        ("1180 including 18% GST\nGST on 900", "At what GST rate?"),
        ("GST on 500?\nHow much do 12 diyas cost?", "Without a model"),
        ("GST on 500?\n₹900 in euros", "₹900.00 is EUR"),
        ("GST on 500 at 18%\nTDS at 5%?", "Without a model"),
        ("HSN code of a statue\nnever mind", "dropped"),
        ("HSN code of a statue\nnever mind\nbrass", "Without a model"),
        ("HSN code of a statue\nBrass.", "HSN 83062910"),
        ("GST rate on a photo frame?\nwood", "GST on HSN 4414 is 5%"),
        ("Landed cost to Europe\nGermany, 60000", "Landed cost to Germany"),
        ("Landed cost of 900 to Germany\n83062910", "For HSN 83062910"),
        ("Landed cost of 900 to Germany\nand France?", "Landed cost to France"),
        ("₹47,500 for Europe\nGermany\nwhat about Brazil?", "₹47,500.00 is BRL"),
        ("₹47,500 for Europe\nGermny\nGermany", "₹47,500.00 is EUR"),
        ("$500 in rupees\nand 600?", "USD 600.00 is ₹"),
        ("Revenue for October?\nwhat about September?", "Revenue for September 2026"),
        ("Where is order 14434?\nsorry, 14437", "Order #14437"),
    ] {
        let answer = last_answer(&home, "chat --model none", lines);
        assert!(answer.contains(expected), "{lines}\n{answer}");
    }
}

#[test]
fn the_model_sees_the_session_and_may_use_its_figures() {
    let home = Home::new(|_| says(json!({"tool": "compute_tax", "amount": "500", "rate": "5"})));
    let answer = last_answer(&home, "chat", "GST on 500?\nthe usual 5 one");
    assert!(answer.starts_with("If 5% GST is added to ₹500.00"), "{answer}");
    let shown = home.server.chats()[0].last().to_owned();
    assert!(shown.starts_with("Earlier: GST on 500?\nYou chose: {\"tool\":\"compute_tax\""), "{shown}");
    assert!(shown.ends_with("You asked for: rate\nNow: the usual 5 one"), "{shown}");
    let forgotten = last_answer(&home, "chat", "GST on 500?\nnever mind\nthe usual 5 one");
    assert!(forgotten.contains("I will not guess"), "{forgotten}");
}

#[test]
fn a_new_rate_that_the_model_passes_over_is_worked_out_too() {
    let home = Home::new(|_| says(json!({"tool": "compute_tax", "amount": "500", "rate": "18"})));
    let answer = last_answer(&home, "chat", "GST on 500 at 18%?\nsuppose it were 5%");
    assert!(answer.ends_with("If 5% GST is added to ₹500.00, the tax is ₹25.00 and the total is ₹525.00."), "{answer}");
    assert!(!last_answer(&home, "chat", "Add 18% to 500, it had 5% off").contains("If 5%"));
}

/// It declines everything, but gives good arguments once it is told the tool.
fn declining() -> Home {
    Home::new(|_| says(json!({"tool": "decline", "amount": "500", "rate": "5"})))
}

#[test]
fn her_correction_in_a_chat_is_answered_and_becomes_a_case() {
    let home = declining();
    let lines = "HSN of a brass bell\nlevy of 5% on 500\nThat is not what I asked\n1";
    assert!(last_answer(&home, "chat --by owner", lines).contains("the tax is ₹25.00"));
    let case: Value = serde_json::from_str(&home.read("cases/corrections/owner.jsonl")).unwrap();
    assert_eq!(
        [&case["earlier"], &case["input"], &case["expect"]],
        [&json!(["HSN of a brass bell"]), &json!("levy of 5% on 500"), &json!({"tool": "compute_tax"})]
    );
}

#[test]
fn her_correction_on_the_page_is_answered_and_becomes_a_case() {
    let home = declining();
    let site = Site::of(&home);
    site.post("/ask", "message=levy+of+5%25+on+500");
    assert!(!site.get("/ask").contains("₹25.00"));
    site.post("/ask/meant", "turn=0&tool=compute_tax");
    assert!(site.get("/ask").contains("the tax is ₹25.00"));
    assert!(home.read("cases/corrections/owner.jsonl").contains("levy of 5% on 500"));
}

#[test]
fn a_failing_model_keeps_her_question() {
    let home = Home::new(|_| Says::Status(400, "scripted failure"));
    let site = Site::of(&home);
    site.post("/ask", "message=levy+on+500");
    let page = site.get("/ask");
    assert!(page.contains("I have kept your question") && page.contains(r#"value="levy on 500""#), "{page}");
    let sent = home.server.chats().len();
    assert!(last_answer(&home, "chat", "levy on 500\n\n").contains("press Enter"));
    assert_eq!(home.server.chats().len(), 3 * sent);
}
