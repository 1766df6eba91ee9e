//! What the model should have replied, worked out from what a case expects, so that the case can be an example.
//!
//! A search could otherwise make examples only of the cases that already pass, which have the least to teach.

use jiff::civil::Date;
use serde_json::{Map, Value};

use super::said::Said;
use super::tools::{self, Parameter};
use crate::domain::sales::{ChatClues, FIELDS};
use crate::llm::soul::Role;
use crate::support::words::plain_text;

/// A reply, with the heading of the section of SOUL.md that holds the examples of its kind.
pub type RightReply = (&'static str, Value);

/// The choice of `tool` for a message, with as many of its arguments as are settled by `args` or by the message itself.
pub fn right_call(message: &str, today: Date, tool: &str, args: &Value) -> Option<RightReply> {
    let tool = tools::named(tool)?;
    let mut reply = Map::from_iter([("tool".to_owned(), tool.name().into())]);
    for parameter in tool.parameters(&Said::new(message, &[], false, today)) {
        match settled(&parameter, &args[parameter.name]) {
            Some(value) => reply.insert(parameter.name.into(), value),
            None if parameter.is_required => break,
            None => continue,
        };
    }
    Some((Role::ToolChoice.heading(), reply.into()))
}

fn settled(parameter: &Parameter, expected: &Value) -> Option<Value> {
    match parameter.schema["enum"].as_array().map(Vec::as_slice) {
        Some([only]) if parameter.is_required => Some(only.clone()),
        Some(choices) => {
            choices.iter().find(|it| !expected.is_null() && plain_text(it) == plain_text(expected)).cloned()
        }
        None => Some(expected.clone()).filter(|value| !value.is_null()),
    }
}

/// The reading of a chat message. `None` if rules would not show the message to the model.
pub fn right_reading(message: &str, expected: &Value) -> Option<RightReply> {
    let field = |name: &str| match expected[name].get(0).unwrap_or(&expected[name]) {
        _ if name == "quote" => message.to_owned(),
        Value::Null => String::new(),
        value => plain_text(value),
    };
    // Nothing is known of the fields that a case leaves out, unless the message is of a kind that has none.
    let is_whole = ["cancel", "other"].contains(&field("intent").as_str())
        || ["intent", "product", "quantity", "price"].iter().all(|name| expected.get(name).is_some());
    let reply: Map<String, Value> = FIELDS.iter().map(|name| ((*name).into(), field(name).into())).collect();
    (is_whole && ChatClues::may_matter(message)).then(|| (Role::ChatReading.heading(), reply.into()))
}

pub fn right_topic(topic: &Value) -> RightReply {
    (Role::AgreementReading.heading(), serde_json::json!({"topic": topic}))
}

pub fn right_intent(intent: &Value) -> RightReply {
    (Role::ReplyReading.heading(), serde_json::json!({"intent": intent}))
}

/// `None` unless the case gives all of a quote's fields.
pub fn right_quote(expected: &Value) -> Option<RightReply> {
    let price = Some(expected.get("price")?).filter(|it| !it.is_null()).map(plain_text).unwrap_or_default();
    let reply = serde_json::json!({"price": price, "tax": expected.get("tax")?, "covers": expected.get("covers")?});
    Some((Role::QuoteReading.heading(), reply))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_has_only_the_arguments_that_the_model_could_have_given() {
        let reply =
            |message, tool, args| right_call(message, jiff::civil::date(2026, 12, 1), tool, &args).map(|it| it.1);
        assert_eq!(
            reply("1,180 me 18% tax hai", "compute_tax", json!({"amount": "1180", "rate": 18, "includes_tax": true})),
            Some(json!({"tool": "compute_tax", "amount": "1180", "rate": "18", "includes_tax": true}))
        );
        assert_eq!(
            reply("July ka credit", "reconcile", json!({"period": "2026-07"})),
            Some(json!({"tool": "reconcile", "month": "July"}))
        );
        assert_eq!(
            reply("1.2k me 18% tax", "compute_tax", json!({"amount": "999", "rate": "18"})),
            Some(json!({"tool": "compute_tax"}))
        );
        assert_eq!(reply("hello", "no_such_tool", Value::Null), None);
    }

    #[test]
    fn a_reading_is_made_only_from_a_case_that_gives_all_of_it() {
        let order = json!({"intent": "order", "product": ["clay cups", "cups"], "quantity": 30, "price": null});
        assert_eq!(
            right_reading("30 clay cups", &order).unwrap().1,
            json!({"quote": "30 clay cups", "intent": "order", "product": "clay cups", "size": "", "quantity": "30", "price": ""})
        );
        assert_eq!(right_reading("30 clay cups", &json!({"intent": "order"})), None);
    }
}
