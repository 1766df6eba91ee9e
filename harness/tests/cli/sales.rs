//! Sales from the owner's side, on the shop that the cases use.

use serde_json::{Value, json};

use crate::home::Home;
use crate::scripted::{Chat, Says, says};
use crate::web::Site;

pub(crate) const CHAT: &str = "01/07/26, 9:00 am - Neem Studio: Namaste
15/07/26, 2:05 pm - My Shop: brass diya rate 85 final
20/07/26, 2:05 pm - Neem Studio: 2 dozen brass diyas bhejo
21/07/26, 2:05 pm - Neem Studio: 10 pcs lanterns please
15/08/26, 2:05 pm - Neem Studio: 40 pcs brass diya @90
";
pub(crate) const IMPORT_CHAT: &str = "sales import --whatsapp 'WhatsApp_Chat_with_Neem_Studio.txt";

pub(crate) fn shop(script: impl Fn(&Chat) -> Says + Send + Sync + 'static) -> Home {
    let home = Home::new(script);
    home.run("init", 0);
    let exports = "cases/shop/data/sales";
    home.run(&format!("sales import --shopify {exports}/shopify/orders.txt --gokwik {exports}/gokwik/payments.txt --nimbuspost {exports}/nimbuspost/shipments.txt"), 0);
    home
}

/// It gets the last message's price wrong once, and the lanterns' name wrong for good.
pub(crate) fn reader(chat: &Chat) -> Says {
    let read = |intent, product, quantity, price| {
        says(
            json!({"quote": chat.last(), "intent": intent, "product": product, "size": "", "quantity": quantity, "price": price}),
        )
    };
    match chat.last() {
        repair if repair.starts_with("Error: price") => says(json!({"price": "90", "quantity": "999"})),
        repair if repair.starts_with("Error") => says(json!({"product": "lamps"})),
        text if text.contains("final") => read("price", "brass diya", "", "85"),
        text if text.contains("dozen") => read("order", "brass diyas", "2", ""),
        text if text.contains("lanterns") => read("order", "lamps", "10", ""),
        _ => read("order", "brass diya", "40", "3600"),
    }
}

#[test]
fn plain_questions_need_no_model_and_say_how_fresh_they_are() {
    let home = shop(|_| Says::HangsUp);
    home.run("ask 'Which_orders_silently_came_back?", 0)
        .says("shown as fulfilled: 3.")
        .says("#14423")
        .says("Shopify to 25 Nov 2026")
        .says("Nothing from WhatsApp");
    home.run("ask 'Where_is_order_14434?", 0).says("Order #14434: delivered").says("shipped 2 times");
    home.run("sales status #99999", 3).says("no order");
    assert_eq!(home.json("sales sql 'SELECT_count(*)_FROM_orders", 0)["rows"], json!([[36]]));
    home.run("sales sql 'DROP_TABLE_orders", 2).says("not authorized");
    // Tried on the command, since using up the cap would starve any other test in the same process.
    let sort =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i, zeroblob(15000) FROM n ORDER BY -i";
    crate::home::Ran::of(home.command("sales sql").arg(sort), 2).says("more memory");
    home.run("audit --search select", 0).says("SELECT count(*) FROM orders");
    assert!(Site::of(&home).get("/sales").contains("Came back, but shown as fulfilled (3)"));
    Home::knowing_words().run("sales revenue", 2).says("no sales yet");
}

#[test]
fn a_customers_details_reach_her_and_not_the_log() {
    let home = shop(|_| Says::HangsUp);
    home.run("sales customer 'saffron_CAFE", 0).says("saffroncafe@example.com");
    assert!(!home.run("audit", 0).stdout.contains("example.com"));
}

#[test]
fn chats_are_checked_repaired_by_field_multiplied_by_code_and_read_once() {
    let home = shop(reader);
    let imported = home.write("WhatsApp Chat with Neem Studio.txt", CHAT).json(IMPORT_CHAT, 0);
    assert_eq!([&imported["unread"], &imported["doubtful"]], [0, 1]);
    let asked_for = |chat: &Chat| chat.0["format"]["required"].as_array().unwrap().len();
    assert_eq!(home.server.chats().iter().map(asked_for).collect::<Vec<_>>(), [6, 6, 6, 1, 1, 6, 1]);
    let wholesale = || home.json("sales revenue --channel wholesale", 0)["total"].clone();
    assert_eq!(wholesale(), "5640.00");
    home.run("sales revenue", 0).says("not in it: 1");
    for (day, price) in [("2026-08-14", json!("85.00")), ("2026-08-15", json!("90.00")), ("2026-07-14", Value::Null)] {
        assert_eq!(
            home.json(&format!("sales price diyas --vendor neem --as-of {day}"), if price.is_null() { 3 } else { 0 })["price"],
            price
        );
    }

    home.write("WhatsApp Chat with Neem Studio.txt", format!("{CHAT}16/08/26, 9:00 am - Neem Studio: thanks"))
        .run(IMPORT_CHAT, 0);
    assert_eq!(home.server.chats().len(), 7);
    let id = home.json("sales chats", 0)["messages"][0]["id"].as_str().unwrap().to_owned();
    home.run(&format!("sales settle {id} order --product lanterns --by owner"), 2).says("whole number of pieces");
    home.run(&format!("sales settle {id} order --product lanterns --quantity 10 --price 300 --by owner"), 0);
    assert_eq!(wholesale(), "8640.00");
    assert!(home.read("cases/corrections/owner.jsonl").contains(r#""task":"chat""#));
    home.run(&format!("memory forget {} --by owner", home.json("memory", 0)["memory"][0]["entry"]), 0);
    assert_eq!(wholesale(), "5640.00");
}

#[test]
fn her_reading_is_of_one_message_and_not_of_its_words() {
    let home = shop(reader);
    home.write("c.txt", "13/10/26, 2:05 pm - Neem: send 40 more\n20/10/26, 2:05 pm - Neem: send 40 more");
    assert_eq!(home.json("sales import --model none --whatsapp c.txt", 0)["unread"], 2);
    let id = home.json("sales chats --all", 0)["messages"][0]["id"].as_str().unwrap().to_owned();
    home.run(&format!("sales settle {id} order --product diya --quantity 40 --price 85 --by owner"), 0);
    assert_eq!(home.json("sales revenue --channel wholesale", 0)["total"], "3400.00");
}

#[test]
fn a_bad_query_goes_back_at_most_twice() {
    let writing = |second: &'static str| {
        shop(move |chat| match chat.last() {
            _ if !chat.system().contains("## Writing SQL") => says(json!({"tool": "run_sql"})),
            error if error.starts_with("Error") => says(json!({"sql": second})),
            _ => says(json!({"sql": "SELECT count(*) FROM sales"})),
        })
    };
    let question = "ask 'Which_state_has_the_most_orders?";
    writing("SELECT max(total_paise) FROM orders").run(question, 0).says("₹").says("The model wrote this query");
    let home = writing("SELECT 42");
    home.run(question, 0).says("I will not guess");
    assert_eq!(home.server.chats().len(), 2 + 3);
    assert!(!home.server.chats()[2].system().contains("compute_tax"));
}

#[test]
fn a_tool_with_no_arguments_does_not_hide_a_second_request() {
    let home = shop(|chat| match chat.last().starts_with("Result") {
        false => says(json!({"tool": "exceptions_summary", "then": "compute_tax"})),
        true => says(json!({"tool": "compute_tax", "amount": "47500", "rate": "18"})),
    });
    home.run("ask 'How_many_orders_went_wrong?_And_add_18%_to_47,500", 0)
        .says("Orders affected: 7.")
        .says("the tax is ₹8,550.00");
}

#[test]
fn a_query_is_scored_by_its_result_on_the_cases_own_shop() {
    let home = Home::new(|_| says(json!({"sql": "SELECT count(DISTINCT order_id) AS n FROM order_items"})));
    home.run("init", 0);
    let case = |id, sql| json!({"id": id, "task": "sql", "split": "val", "files": "shop", "input": id, "expect": {"sql": sql}});
    let cases = [
        case("same", "SELECT count(*) FROM orders"),
        case("other", "SELECT count(*) FROM exceptions"),
        case("broken", "SELECT x"),
    ];
    let run = home
        .write("cases/own.jsonl", cases.map(|case| case.to_string()).join("\n"))
        .json("eval --cases cases/own.jsonl", 3);
    assert_eq!([0, 1, 2].map(|row| run["rows"][row]["outcome"].clone()), ["pass", "fail", "error"]);
}

#[test]
fn what_the_exports_cannot_say_is_not_given_as_zero() {
    let home = shop(reader);
    home.run("sales revenue --from 2020-01 --to 2020-01", 0).says("NO SALE IN YOUR EXPORTS");
    let courier = "Order ID,AWB,Status,Shipment Date,Delivery Date,COD Amount,Remitted Amount";
    home.write("stray.csv", format!("{courier}\n#9,A9,delivered,13-10-2026,15-10-2026,0,0"));
    home.run("sales import --nimbuspost stray.csv", 0);
    home.run("sales exceptions --kind no_shopify_order", 0).says("#9, value not known");
    home.run("sales summary", 0).says("no Shopify order: 2, value not known");
    let halved = home.command("sales sql").arg("SELECT 500 / 2 AS half_paise FROM orders LIMIT 1").output().unwrap();
    assert!(String::from_utf8(halved.stdout).unwrap().contains("250\nThe tables hold money in PAISE"));

    let home = Home::new(reader);
    home.write("blank.csv", courier).run("sales import --nimbuspost blank.csv", 0);
    home.run("sales summary", 0).says("this is incomplete");
}
