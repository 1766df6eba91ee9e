//! The tariff, codes and quotes, on a small made-up table.

use serde_json::{Value, json};

use crate::home::Home;
use crate::scripted::says;

pub(crate) const TARIFF: &str = "HS Code;Description
0901;Coffee
90121;Roasted coffee that still has its caffeine
6205;Shirts for men
620520;Of cotton
620530;Of man-made fibres
8471;Computers
847130;Portable computers that weigh up to 10 kg
84713010;Laptops
84713090;Other
847141;Other
8518;Loudspeakers and headphones
851830;Headphones and earphones
";

fn imported() -> Home {
    // It always picks the second choice.
    let home = Home::new(|chat| says(json!({"goods": chat.last().lines().nth(2)})));
    home.write("hs 2022.csv", TARIFF).run("tariff import 'hs_2022.csv", 0).says("2022");
    home
}

fn coded(home: &Home, product: &str) -> Value {
    home.json(&format!("hsn --model none '{}", product.replace(' ', "_")), 0)[0].clone()
}

#[test]
fn finds_a_code_asks_for_the_material_or_refuses() {
    let home = imported();
    for (product, hsn, asks) in [
        ("roasted coffee beans", json!("090121"), Value::Null),
        ("gaming laptop", json!("84713010"), Value::Null),
        ("polyester shirt for men", json!("620530"), Value::Null),
        ("brass figurine", json!("83062910"), Value::Null),
        ("shirt for men", Value::Null, json!("material")),
        ("cotton submarine", Value::Null, Value::Null),
        ("\" OR * NEAR(", Value::Null, Value::Null),
    ] {
        let found = coded(&home, product);
        assert_eq!([&found["hsn"], &found["asks"]], [&hsn, &asks], "{product}");
    }
    home.run("ask --model none 'HSN_code_for_a_portable_computer?", 0)
        .says("847130")
        .says("- 847141: Computers › Other")
        .says("84713090");
    Home::knowing_words().run("hsn --model none 'brass_figurine", 0).says("No tariff is imported");
}

#[test]
fn imports_add_up_repeat_safely_and_retire_what_a_current_list_lacks() {
    let home = imported();
    let before = home.json("tariff list", 0);
    assert_eq!(home.json("tariff import 'hs_2022.csv", 0), before);
    home.write("terms.json", r#"{"cans": "8518300090", "walkman": "8519810000"}"#).run("tariff import terms.json", 0);
    assert_eq!([coded(&home, "cans")["hsn"].clone(), coded(&home, "walkman")["hsn"].clone()], ["851830", "851981"]);

    home.run("memory product gizmo 851981 --by owner --model none", 0);
    assert_eq!(home.json("tariff import 'hs_2022.csv --current yes", 0)["retired"], 1);
    assert_eq!(coded(&home, "walkman")["hsn"], Value::Null);
    home.run("hsn --model none gizmo", 0).says("RETIRED");
    home.run("quote 100 --to DE --hsn 851981", 3).says("RETIRED");

    home.write("good.csv", "code,description\n0902,Tea").write("bad.csv", "code,description\n9.02E+07,Tea");
    home.run("tariff import good.csv bad.csv", 2).says("bad.csv, row 2");
    assert_eq!(home.json("tariff remove 2", 0)["codes"], before["codes"]);
}

#[test]
fn feedback_tells_a_retrieval_miss_from_a_wrong_choice() {
    let home = imported();
    let case = |id, hsn| json!({"id": id, "task": "hsn", "split": "train", "input": "portable computers", "expect": {"hsn": hsn}});
    let own = json!({"id": "own", "task": "hsn", "split": "train", "input": "portable computers", "expect": {"hsn": null}, "tariff": {}});
    let run = home
        .write(
            "cases/c.jsonl",
            format!("{}\n{}\n{own}", case("passed-over", "847130"), case("never-offered", "847150")),
        )
        .json("eval", 0);
    let reason =
        |row: usize| run["rows"][row]["reason"].as_str().unwrap_or("pass").split(':').next().unwrap().to_owned();
    assert_eq!([0, 1, 2].map(reason), ["wrong choice", "retrieval miss", "pass"]);
    assert_eq!(run["hsn"], json!({"by_digits": {"2": [2, 2], "4": [2, 2], "6": [0, 2]}, "recall_at_20": [1, 2]}));
    assert!(run["tables"][0].as_str().unwrap().starts_with("hs 2022.csv (2022, "));
    let kinds = home.json("reflect --reflect-model none", 0)["kinds"].clone();
    assert_eq!([&kinds[0]["section"], &kinds[1]["section"]], [&json!("Classifying goods"), &Value::Null]);
    assert_eq!(home.write("munshi.toml", "model_chooses_code = false").json("eval", 0)["rows"][0]["outcome"], "pass");
}

#[test]
fn vectors_are_made_once_and_find_what_words_miss() {
    let home = imported();
    assert_eq!(coded(&home, "hedphonez")["hsn"], Value::Null);
    home.write("munshi.toml", "embedding_model = \"scripted\"");
    assert_eq!(coded(&home, "hedphonez")["hsn"], "851830");
    coded(&home, "coffee");
    assert_eq!(home.server.get("embedded"), 6 + 2);
}

#[test]
fn a_quote_is_whole_marked_as_a_sample_or_visibly_incomplete() {
    let (home, question) = (Home::knowing_words(), "ask 'Landed_cost_to_Germany_for_an_₹85,000_order?");
    home.run(question, 0).says("INCOMPLETE").says("Goods: EUR 930.75 (₹85,000.00)").says("Duty: NOT KNOWN");
    assert_eq!(home.json("quote 85000 --to de", 3)["complete"], false);
    home.run("init", 0);
    home.run(question, 0).says("at SAMPLE rates: EUR 1,244.41");
    home.write("ecb.csv", "Date,USD,INR,\n2026-11-02,1.25,100,\n").run("rates import ecb.csv", 0);
    home.run("quote 85000 --to Germany --currency usd", 0).says("Goods: USD 1,062.50").says("29 days old");
    home.run("quote 1000 --to India --product 'brass_figurine", 0).says("₹1,050.00");
    home.run("quote 1000 --to Europe", 3).says("Which country?");
    home.run("quote 1000 --to Bhutan", 3).says("BTN or INR");
    home.run("quote 1000 --to Japan", 3).says("no JPY rate");
    home.run("quote 12,50 --to Japan", 2).says("not an amount");
    assert!(home.server.chats().is_empty());
}

#[test]
fn a_figure_that_could_mean_two_things_is_not_quoted() {
    let home = Home::knowing_words();
    for (order, answer) in [
        ("to Germany for 200 brass figurines", "What are the goods worth?"),
        ("to Germany for 200 pieces at ₹500", "for each piece, or the total?"),
        ("to Germany for 200 pieces at ₹500 each", "(₹1,00,000.00)"),
        ("to Germany for a €2.000 order", "thousands or decimals"),
        ("to Germany for ₹85,000 including shipping ₹6000", "is added to the goods"),
        ("of USD 2000 import, China", "from China"),
        ("from China for a ¥20000 order", "CNY"),
    ] {
        home.run(&format!("ask 'Landed_cost_{}", order.replace(' ', "_")), 0).says(answer);
    }
}

#[test]
fn a_gst_rate_comes_from_the_dated_table_or_not_at_all() {
    let home = Home::knowing_words();
    home.run("ask 'GST_rate_on_a_wooden_photo_frame?", 0).says("is 5%").says("from 22 Sep 2025");
    home.run("rates gst 8306 --as-of 2025-09-21", 3).says("no GST rate");
    assert_eq!(home.json("rates gst 71179090", 0)["rate"], "3");
}

#[test]
fn a_code_that_a_whole_tariff_never_had_is_flagged() {
    let home = imported();
    let flags =
        |code: &str| home.run(&format!("quote 100 --to DE --hsn {code}"), 3).stdout.contains("NOT IN YOUR TARIFF");
    assert!(!flags("830699"), "an extract says nothing of what it leaves out");
    home.run("tariff import 'hs_2022.csv --current yes", 0);
    assert_eq!(["830699", "85183011", "6205"].map(flags), [true, false, false]);
}

#[test]
fn machine_made_goods_do_not_get_the_handicraft_rate() {
    let home = Home::new(|_| says(json!({"tool": "gst_rate", "product": "brass statue", "machine_made": true})));
    home.run("ask 'What_is_the_GST_rate_on_a_machine_made_brass_statue?", 0).says("do not hold for machine-made");
}
