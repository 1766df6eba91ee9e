//! Turns a question into a query over the sales marts.

use serde::Deserialize;
use serde_json::json;

use crate::assistant::job::Job;
use crate::data::sales::{Marts, Rows};
use crate::llm::failure::Failure;
use crate::llm::model::{Message, object_schema};
use crate::llm::soul::Role;
use crate::llm::trace::StepKind;
use crate::support::words::{Words, month_named};

const MAX_REPAIRS: usize = 2;
const MAX_TOKENS: u32 = 220;

/// The words that make each table relevant. A small model takes the first table that sounds right, so apart from
/// `orders` it is shown only the tables that the question mentions.
const TABLE_WORDS: [(&str, &str); 6] = [
    ("order_items", "product|item|sku|piece|quantity|unit|selling|bestseller|maal|saman"),
    ("shipments", "courier|shipment|parcel|awb|remit|remitted|remittance|collected"),
    ("exceptions", "exception|problem"),
    ("wholesale_orders", "wholesale|whatsapp|party"),
    ("price_history", "agreed|contract"),
    ("calendar", "weekday|day of the week|financial year|fy"),
];
const WHEN: &str = "today|yesterday|last|this|past|recent|since|ago|week|aaj|kal|pichle|pichhle|is mahine|is saal";
/// Stored values that the owner has other words for.
const OTHER_WORDS: [(&str, &str); 4] = [
    ("returned", "back|rto|wapas|wapis|vapas"),
    ("cod", "cash"),
    ("prepaid", "online|advance|upi"),
    ("in_transit", "way|transit|raste"),
];

/// The model's reply. serde puts this type's name into the message for a reply that does not decode.
#[derive(Deserialize)]
struct Written {
    sql: String,
}

/// Takes the table's name from a description such as `orders(order_id, …)`.
fn name_of(table: &str) -> &str {
    table.split('(').next().unwrap_or(table)
}

fn is_relevant(table: &str, question: &Words) -> bool {
    let name = name_of(table);
    name == "orders" || TABLE_WORDS.iter().any(|(own, words)| *own == name && question.has(words))
}

/// Finds a quoted value in the query that does not come from the question. Such a condition would silently narrow the
/// result, which would still look like an answer.
fn invented<'a>(sql: &'a str, question: &str) -> Option<&'a str> {
    let (words, lower) = (Words::of(question), question.to_lowercase());
    let names_a_time = words.has(WHEN)
        || lower.contains(|c: char| c.is_ascii_digit())
        || words.as_slice().iter().any(|word| month_named(word).is_some());
    sql.split('\'').skip(1).step_by(2).find(|value| {
        let stem: String = value.trim_matches('%').to_lowercase().chars().take(5).collect();
        let is_time = value.starts_with(|c: char| c.is_ascii_digit() || c == '-') || *value == "now";
        let is_format = value.starts_with('%') && !value.ends_with('%');
        let is_reworded = OTHER_WORDS.iter().any(|(own, others)| own == value && words.has(others));
        !(lower.contains(&stem) || is_time && names_a_time || is_format || is_reworded)
    })
}

/// Returns true if the query has an unquoted month. SQLite reads `2026-10` as a subtraction, and finds nothing.
fn has_bare_month(sql: &str) -> bool {
    let is_month = |word: &str| matches!(word.as_bytes(), [b'2', b'0', _, _, b'-', b'0'..=b'1', ..]);
    sql.split('\'').step_by(2).flat_map(|code| code.split([' ', '=', '(', '<', '>'])).any(is_month)
}

/// `None` when there is no model, or no sales to ask about.
pub(crate) async fn write_sql(question: &str, most_rows: usize, job: &mut Job<'_>) -> Result<Option<Rows>, Failure> {
    let (Some(model), Some(marts)) = (job.model(), job.context.marts()?) else {
        return Ok(None);
    };
    let (described, words) = (marts.described()?, Words::of(question));
    let tables = described.lines().filter(|table| is_relevant(table, &words)).collect::<Vec<_>>().join("\n");
    let today = if words.has(WHEN) { format!("Today: {}\n", job.context.as_of) } else { String::new() };
    let mut turns = vec![Message::User(format!("Tables:\n{tables}\n{today}Question: {question}"))];
    let mut repairs = 0;
    loop {
        let schema = object_schema([("sql", json!({"type": "string", "maxLength": 600}))]);
        let Written { sql } = job.consult(model, Role::SqlWriting, &turns, schema, MAX_TOKENS).await?;
        // A query that reads no table would pass an invented figure off as the database's.
        let written = Words::of(&sql);
        let reads_a_mart = described.lines().any(|table| written.has(&format!("from {}", name_of(table))));
        let problem = match job.context.marts()?.map(|marts: Marts| marts.run_sql(&sql, most_rows)).transpose()? {
            Some(Ok(_)) if !reads_a_mart => "the query must read one of the tables".into(),
            Some(Ok(_)) if let Some(value) = invented(&sql, question) => {
                format!("the question does not say '{value}'; leave that condition out")
            }
            Some(Ok(_)) if has_bare_month(&sql) => "a month must be quoted, like '2026-03'".into(),
            Some(Err(problem)) => problem,
            rows => return Ok(rows.and_then(Result::ok)),
        };
        if repairs == MAX_REPAIRS {
            return Err(Failure::BadCalls(problem));
        }
        job.note(StepKind::Repair, &problem);
        turns.extend([Message::Assistant(json!({"sql": sql}).to_string()), Message::User(format!("Error: {problem}"))]);
        repairs += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_must_be_quoted() {
        assert_eq!(["month=2026-10", "month = '2026-10' AND total_paise > 2000000"].map(has_bare_month), [true, false]);
    }

    #[test]
    fn a_condition_must_come_from_the_question() {
        for (question, condition, expected) in [
            ("Orders from goa that came back?", "state = 'Goa' AND status = 'returned'", None),
            ("Orders in March?", "month = '2026-03' AND channel = 'cod'", Some("cod")),
            ("Total refunds?", "month = '2026-12'", Some("2026-12")),
        ] {
            assert_eq!(invented(&format!("SELECT 1 FROM orders WHERE {condition}"), question), expected);
        }
    }
}
