//! The conversation loop and the specialists, with a model that misbehaves on cue.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::home::Home;
use crate::scripted::{Says, says};

/// Worded so that the rules leave it to the model.
const TAX: &str = "ask 'A_shop_ordered_goods_for_47,500._Add_18%_please";
const CALL: &str = r#"{"tool": "compute_tax", "amount": "47500", "rate": "18"}"#;

/// A model that gives these replies in turn, and then the last one for ever.
fn replying(replies: &'static [&'static str]) -> Home {
    let given = AtomicUsize::new(0);
    Home::new(move |_| says(replies[given.fetch_add(1, Ordering::SeqCst).min(replies.len() - 1)]))
}

fn kinds(result: &Value) -> String {
    result["steps"].as_array().unwrap().iter().map(|step| step["kind"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn rules_answer_plain_questions_without_the_model() {
    let home = replying(&["unused"]);
    for (question, answer) in [
        ("GST_on_47,500.00_at_18%?", "is ₹8,550.00"),
        ("IGST_on_1.2_lakh_at_5%", "₹1,20,000.00 at 5% is ₹6,000.00"),
        ("1180_including_18%_GST", "includes ₹180.00 of GST"),
        ("Remove_18%_GST_from_5900", "includes ₹900.00"),
        ("GST_on_-500_at_18%", "On what amount"),
        ("GST_on_5000", "At what GST rate?"),
        ("Convert_₹85,000_for_Germany", "EUR 930.75. This uses a sample rate"),
        ("$500_in_rupees", "USD 500.00 is ₹43,215.21"),
        ("Convert_₹85,000_for_Europe", "Which country?"),
        ("₹100_in_dollars_for_a_buyer_in_Germany", "USD 1.16"),
        ("Convert_$100_for_Germany", "not between two foreign ones"),
        ("Convert_₹100_for_Peru", "no PEN rate"),
        ("HSN_code_for_a_brass_figurine", "83062910"),
        ("HSN_of_a_decorative_wall_panel_with_mixed_materials", "What material"),
    ] {
        home.run(&format!("ask --as-of 2026-06-01 '{question}"), 0).says(answer);
    }
    assert!(home.server.chats().is_empty());
    for unclear in ["TDS_on_5000_at_10%", "Total_including_GST_on_500_at_5%", "GST_in_590_at_18%", "GST_is_900_at_18%"]
    {
        home.run(&format!("ask --model none '{unclear}"), 0).says("Without a model");
    }
}

#[test]
fn the_model_chooses_among_all_tools_and_then_gives_one_tools_arguments() {
    let home = replying(&[CALL]);
    home.run(TAX, 0);
    assert_eq!(kinds(&home.json(TAX, 0)), "model model tool");
    let chats = home.server.chats();
    let offered = |at: usize, key: &str| chats[at].0["format"]["properties"][key]["enum"].clone();
    assert_eq!(offered(0, "tool").as_array().unwrap().len(), 21);
    assert_eq!([offered(1, "tool"), offered(1, "amount")], [json!(["compute_tax"]), json!(["47500", ""])]);
    assert_eq!(chats[0].0["messages"], chats[1].0["messages"], "the server must be able to reuse what it has read");
    assert!(chats.len() == 4 && !home.path(".munshi/cache.sqlite").exists(), "her words are never cached");
    home.run("audit", 0).says("The model gave the tool “compute_tax”").says("Munshi used its tool");
}

#[test]
fn whichever_way_the_model_reads_a_price_she_is_shown_both() {
    let (included, added) = (
        "If ₹1,180.00 is the price including 18% GST, the tax is ₹180.00",
        "If 18% GST is added to ₹1,180.00, the tax is ₹212.40",
    );
    let scripts: [(&[&str], _); 2] = [
        (&[r#"{"tool": "compute_tax", "amount": "1180", "rate": "18", "includes_tax": true}"#], included),
        (&[r#"{"tool": "compute_tax", "amount": "1180", "rate": "18", "includes_tax": false}"#], added),
    ];
    for (script, first) in scripts {
        let ran = replying(script).run("ask 'She_handed_me_1180_for_3_lamps,_18%_and_all", 0);
        assert!(ran.says(included).says(added).says("Not used in this: 3.").stdout.starts_with(first));
    }
}

#[test]
fn a_conversion_goes_the_way_that_she_wrote_or_else_both_ways() {
    let home =
        replying(&[r#"{"tool": "convert_currency", "amount": "500", "country": "euros", "into_rupees": false}"#]);
    let answer = |question: &str| home.run(&format!("ask --as-of 2026-06-01 '{question}"), 0).stdout;
    let written = answer("She_wired_500_euros_today");
    assert!(written.starts_with("EUR 500.00 is ₹") && !written.contains("other way"), "{written}");
    let unwritten = answer("Selling_for_500,_she_thinks_in_euros");
    assert!(unwritten.starts_with("₹500.00 is EUR") && unwritten.contains("other way: EUR 500.00 is ₹"), "{unwritten}");
}

#[test]
fn she_is_answered_in_her_own_language() {
    let home = replying(&[CALL]);
    home.run("ask '47,500_ka_maal_hai,_18%_jodo", 0).says("par 18% GST alag se lagna hai, to tax ₹8,550.00 hai");
    home.run("ask '४७,५००_पर_१८%_जोड़ो", 0).says("तो टैक्स ₹8,550.00 है");
    home.run("ask '500_pe_GST_kitna_hai", 0).says("GST ka rate kya hai?");
}

#[test]
fn a_bad_call_is_sent_back_at_most_twice() {
    const INVENTED: &str = r#"{"tool": "compute_tax", "amount": "47500", "rate": "12"}"#;
    let mended = replying(&[r#"{"tool": "file_return"}"#, INVENTED, INVENTED, CALL]);
    assert_eq!(kinds(&mended.json(TAX, 0)), "model repair model model repair model tool");
    assert!(mended.server.chats()[3].last().starts_with("Error: rate \"12\" is not in the owner's message"));
    let stubborn = replying(&[INVENTED]);
    stubborn.run(TAX, 0).says("I will not guess");
    assert_eq!(stubborn.server.chats().len(), 4);
}

/// A model that gives `probability` to the name of `tool`, the rest to `reconcile`, and little to the punctuation.
fn choosing(tool: &'static str, probability: f64, arguments: &'static str) -> Home {
    let home = Home::new(move |chat| {
        if chat.0["format"]["properties"].get("then").is_some() {
            return says(arguments);
        }
        let tokens = [(r#"{"tool":""#, 0.1), (tool, probability), (r#""}"#, 0.1)];
        let text: String = tokens.iter().map(|(token, _)| *token).collect();
        let mut odds = tokens.map(|(token, chance)| json!({"token": token, "logprob": chance.ln()}));
        odds[1]["top_logprobs"] = json!([{"token": "recon", "logprob": (1.0 - probability).ln()}]);
        Says::Json(200, json!({"message": {"content": text}, "done": true, "done_reason": "stop", "logprobs": odds}))
    });
    // The built-in prompt has hints, which would change the odds.
    home.write("SOUL.md", "## Choosing tools\nPick one.\n");
    home
}

#[test]
fn a_tool_of_which_the_model_is_unsure_is_not_run() {
    choosing("compute_tax", 0.7, CALL).run(TAX, 0).says("₹8,550.00");
    choosing("decline", 0.3, CALL).run(TAX, 0).says("I have no tool for it");
    let answer = choosing("compute_tax", 0.6, CALL).json(TAX, 0);
    assert_eq!((kinds(&answer).as_str(), &answer["tool"]), ("model model guard tool", &json!("decline")));
    assert!(answer["answer"].as_str().unwrap().contains("If you want me to work out GST on an amount"), "{answer}");
}

#[test]
fn a_doubt_is_the_same_when_the_reply_comes_from_the_cache() {
    let home = choosing("compute_tax", 0.6, CALL);
    home.cases(&[("loan", 1, json!({"task": "ask", "split": "val", "expect": {"tool": "decline"}}))]);
    assert_eq!([(); 2].map(|()| home.json("eval", 0)["correct"].clone()), [1, 1]);
    assert_eq!(home.server.chats().len(), 2);
}

#[test]
fn with_nothing_to_drop_never_mind_is_a_decline() {
    replying(&[r#"{"tool": "never_mind"}"#]).run("ask 'Cancel_my_GST_registration", 0).says("I have no tool for it");
}

#[test]
fn an_amount_in_words_is_computed_on_and_said_back_in_digits() {
    replying(&["unused"]).run("ask 'GST_on_dedh_lakh_at_five_percent", 0).says("₹1,50,000.00 at 5% is ₹7,500.00");
}

#[test]
fn a_count_that_the_model_overlooks_is_worked_out_too() {
    const ONE: &str = r#"{"tool": "compute_tax", "amount": "6800", "rate": "5"}"#;
    const NINE: &str = r#"{"tool": "compute_tax", "amount": "6800", "rate": "5", "quantity": "9"}"#;
    const ASK: &str = "ask 'Nine_paintings,_6800_apiece,_5%_extra";
    replying(&[NINE]).run(ASK, 0).says("9 × ₹6,800.00 = ₹61,200.00");
    replying(&[ONE]).run(ASK, 0).says("meant 9 at that price: If 5% GST is added to ₹61,200.00, the tax is ₹3,060.00");
    assert!(!replying(&[ONE]).run("ask 'A_painting_of_2024,_6800,_5%_extra", 0).stdout.contains("In case"));
}

#[test]
fn a_choice_between_the_tools_for_two_requests_is_no_doubt() {
    const THEN_RECONCILE: &str = r#"{"tool": "compute_tax", "amount": "47500", "rate": "18", "then": "reconcile"}"#;
    const THEN_ANOTHER: &str = r#"{"tool": "compute_tax", "amount": "47500", "rate": "18", "then": "run_sql"}"#;
    choosing("compute_tax", 0.5, THEN_RECONCILE).run(TAX, 0).says("₹8,550.00");
    choosing("compute_tax", 0.5, THEN_ANOTHER).run(TAX, 0).says("I am not sure");
}

#[test]
fn a_second_request_may_use_the_result_of_the_first() {
    let home = replying(&[
        CALL,
        r#"{"tool": "compute_tax", "amount": "47500", "rate": "18", "then": "convert_currency"}"#,
        r#"{"tool": "convert_currency", "amount": "56050", "country": "spain"}"#,
    ]);
    home.run("ask --as-of 2026-06-01 'Add_18%_to_47,500,_then_quote_it_for_Spain", 0)
        .says("the tax is ₹8,550.00")
        .says("₹56,050.00 is EUR 613.75.")
        .says("sample rate");
}

#[test]
fn a_second_request_that_lacks_a_fact_is_mentioned_and_not_asked_about() {
    const FIRST: &str =
        r#"{"tool": "convert_currency", "amount": "500", "country": "united states", "then": "compute_tax"}"#;
    let home = replying(&[FIRST, FIRST, r#"{"tool": "compute_tax", "amount": "500", "rate": ""}"#]);
    let answer = home.json("ask --as-of 2026-06-01 'अमेरिका_वाले_को_₹500_का_दाम_बताना_है", 0);
    assert_eq!(json!([answer["tool"], answer["args"]["to"], answer["asks"]]), json!(["convert_currency", "USD", null]));
    assert!(answer["answer"].as_str().unwrap().ends_with("उसे अलग से पूछिए।"), "{answer}");
}

#[test]
fn the_model_cannot_supply_a_month() {
    replying(&[r#"{"tool": "reconcile", "month": "March"}"#])
        .run("ask 'June_ka_hisaab_milao", 0)
        .says("will not guess");
    replying(&[r#"{"tool": "reconcile", "month": "June"}"#])
        .run("ask 'जून_का_हिसाब", 0)
        .says("no GSTR-2B for June 2026");
}

#[test]
fn the_model_cannot_supply_a_country_or_a_material() {
    replying(&[r#"{"tool": "convert_currency", "amount": "900", "country": "Germany"}"#])
        .run("ask 'Selling_for_900_somewhere_in_Europe", 0)
        .says("Which country?");
    replying(&[r#"{"tool": "classify_hsn", "product": "brass vase"}"#])
        .run("ask 'Tariff_number_of_a_vase", 0)
        .says("What material");
}

#[test]
fn declining_offers_only_what_the_tools_do() {
    replying(&[r#"{"tool": "decline"}"#]).run("ask 'File_my_return", 0).says("I can't do that").says("work out GST");
}

#[test]
fn the_classifier_chooses_only_among_its_candidates() {
    let choose = |reply| replying(reply).json("hsn 'brass_and_marble_statue", 0)[0].clone();
    let chosen = choose(&[r#"{"goods": "Marble statuette"}"#]);
    assert_eq!([&chosen["hsn"], &chosen["confidence"]], ["68029100", "low"]);
    assert_eq!(choose(&[r#"{"goods": "99999999"}"#])["hsn"], Value::Null);
}

#[test]
fn the_judge_may_be_unsure_and_may_not_invent() {
    let home = replying(&[r#"{"verdict": "unsure", "confidence": "low", "reasoning": "They are ₹77 apart."}"#]);
    let document = |number| json!({"gstin": "27AAPFU0939F1ZV", "number": number, "date": "2026-05-01", "total": "118", "igst": "18"});
    let input = json!({"books": document("PV-1"), "portal": document("A/900")});
    home.cases(&[(
        "pair",
        1,
        json!({"task": "match", "split": "val", "input": input, "expect": {"verdict": "unsure"}}),
    )]);
    let row = home.json("eval", 0)["rows"][0].clone();
    assert_eq!(row["outcome"], "pass");
    assert!(row["answer"]["reasoning"].as_str().unwrap().contains("The numbers differ: PV-1 and A/900"));
    assert!(!home.server.chats()[0].system().contains("Choosing tools"));
}
