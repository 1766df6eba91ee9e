//! The agent's tasks, and what a case of each may expect.

use munshi_agent::internal::gst::Document;
use munshi_agent::internal::money::parse_decimal;
use munshi_agent::internal::{RightReply, right_call, right_intent, right_quote, right_reading, right_topic};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::engine::case::Case;
use crate::engine::scorer::{Reads, Scorer};
use crate::engine::text::plain_text;
use crate::engine::turns::conversation;

#[derive(Clone, Copy)]
pub(super) enum Task {
    Ask,
    Hsn,
    Match,
    Chat,
    Sql,
    Bill,
    Clause,
    Reply,
    Quote,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pair {
    pub(super) books: Document,
    pub(super) portal: Document,
}

impl Task {
    pub(super) fn of(case: &Case) -> Result<Self, String> {
        match case.task.as_deref() {
            Some("ask") => Ok(Self::Ask),
            Some("hsn") => Ok(Self::Hsn),
            Some("match") => Ok(Self::Match),
            Some("chat") => Ok(Self::Chat),
            Some("sql") => Ok(Self::Sql),
            Some("bill") => Ok(Self::Bill),
            Some("clause") => Ok(Self::Clause),
            Some("reply") => Ok(Self::Reply),
            Some("quote") => Ok(Self::Quote),
            other => Err(format!(
                "the agent's tasks are ask, hsn, match, chat, sql, bill, clause, reply and quote, not {}; set \"task\", or pass --target prompt to score a bare prompt",
                other.map_or("none".into(), |task| format!("{task:?}"))
            )),
        }
    }

    /// What `expect` may hold, in the order checked. A plain string stands for the first.
    pub(super) fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Ask => &["text", "tool", "asks", "args", "hsn", "figure"],
            Self::Hsn => &["hsn", "asks", "confidence"],
            Self::Match => &["verdict", "confidence"],
            Self::Chat => &["intent", "product", "size", "quantity", "price", "doubtful"],
            Self::Sql => &["sql"],
            Self::Bill => &[
                "total",
                "kind",
                "supplier_gstin",
                "buyer_gstin",
                "number",
                "date",
                "taxable",
                "igst",
                "cgst",
                "sgst",
                "cess",
                "supplier_name",
                "buyer_name",
                "place_of_supply",
                "order_number",
                "reverse_charge",
                "findings",
            ],
            Self::Clause => &["topic"],
            Self::Reply => &["intent", "goes_to_her"],
            Self::Quote => &["price", "tax", "covers", "goes_to_her"],
        }
    }

    pub(super) fn expected(self, case: &Case) -> Map<String, Value> {
        match &case.expect {
            Value::Object(given) => self
                .fields()
                .iter()
                .filter_map(|field| Some(((*field).to_owned(), given.get(*field)?.clone())))
                .collect(),
            plain => Map::from_iter([(self.fields()[0].to_owned(), plain.clone())]),
        }
    }
}

pub(super) fn pair(case: &Case) -> Result<Pair, String> {
    Pair::deserialize(&case.input)
        .map_err(|error| format!("a match case's input is {{\"books\": …, \"portal\": …}} ({error})"))
}

/// The other tasks' steps are shown more than the case's input, such as the codes that a search found.
pub(super) fn right_step(case: &Case) -> Option<RightReply> {
    match Task::of(case).ok()? {
        Task::Ask => right_call(&case.input_text(), case.as_of, case.expect["tool"].as_str()?, &case.expect["args"]),
        Task::Chat => right_reading(&case.input_text(), &case.expect),
        Task::Clause => Task::Clause.expected(case).get("topic").map(right_topic),
        Task::Reply => Task::Reply.expected(case).get("intent").map(right_intent),
        Task::Quote => right_quote(&case.expect),
        Task::Hsn | Task::Match | Task::Sql | Task::Bill => None,
    }
}

pub(super) fn check(case: &Case, scorer: &dyn Scorer) -> Result<(), String> {
    let task = Task::of(case)?;
    if conversation(&case.input).is_some() || !case.earlier.is_empty() && !matches!(task, Task::Ask) {
        return Err(
            "the agent takes a conversation only for the task ask, with the owner's messages under \"earlier\"".into(),
        );
    }
    if scorer.reads() == Reads::Whole && !case.expect.is_null() {
        check_expect(task, case)?;
    }
    if matches!(task, Task::Match) { pair(case).map(drop) } else { Ok(()) }
}

fn check_expect(task: Task, case: &Case) -> Result<(), String> {
    if let Some(key) =
        case.expect.as_object().and_then(|given| given.keys().find(|key| !task.fields().contains(&key.as_str())))
    {
        return Err(format!("expect has {key:?}; this task can check {}", task.fields().join(", ")));
    }
    if let Some(figure) = case.expect.get("figure").filter(|figure| parse_decimal(&plain_text(figure)).is_none()) {
        return Err(format!("the figure {figure} is not a number; write it like \"8550.00\""));
    }
    let is_code = |code: &str| matches!(code.len(), 4 | 6 | 8) && code.bytes().all(|byte| byte.is_ascii_digit());
    let is_spaced_code =
        |code: &Value| !plain_text(code).ends_with(".00") && is_code(&plain_text(code).replace([' ', '.'], ""));
    if let Some(code) = task.expected(case).get("hsn").filter(|code| !code.is_null() && !is_spaced_code(code)) {
        return Err(format!(
            "the code {code} is not 4, 6 or 8 plain digits; in a spreadsheet, format that column as text"
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::adapters::agent::conventions::case;
    use crate::engine::scorer::BuiltIn;

    #[test]
    fn a_code_that_a_spreadsheet_mangled_is_refused() {
        let checked = |code| {
            check(&case(json!({"id": "a", "task": "hsn", "input": "x", "expect": code})), &BuiltIn::default()).is_ok()
        };
        assert_eq!(
            ["8306", "8306.29", "8306.0", "8306.00", "8,306", "901"].map(checked),
            [true, true, false, false, false, false]
        );
    }
}
