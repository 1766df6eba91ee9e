//! Makes the messages of a chat from a prompt and a case.

use std::sync::LazyLock;

use munshi_agent::internal::examples::Example;
use munshi_agent::model::{Message, ToolCall};
use regex::Regex;
use serde_json::{Map, Value, json};

use super::case::Case;
use super::template::{Filled, Variables, placeholders};
use super::text::plain_text;

/// A line that starts a turn. A heading would not do, since prompts already have sections called "User".
#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?im)^[ \t]*<!--\s*(?:role:\s*)?(system|user|assistant)\s*-->[ \t]*$").unwrap());

/// The messages for one case. The user's earlier messages, and the replies to them, go between the two parts.
pub(crate) struct Chat {
    pub(crate) opening: Vec<Message>,
    pub(crate) question: Vec<Message>,
}

/// How a model gives its answer, and so how an example's reply is shown to it.
#[derive(Clone, Copy)]
pub(crate) enum ReplyForm {
    Text,
    /// As a label under [`CHOICE_FIELD`].
    Choice,
    /// By calling tools, or else as text.
    Calls,
}

/// A choice is asked for under this key. Made to write a bare string, a small model starts to
/// quote the message, and the constraint then picks whichever label shares its first letters.
pub(crate) const CHOICE_FIELD: &str = "label";

impl ReplyForm {
    pub(crate) fn of(has_choices: bool, has_tools: bool) -> Self {
        match (has_choices, has_tools) {
            (true, _) => Self::Choice,
            (_, true) => Self::Calls,
            _ => Self::Text,
        }
    }

    fn turns(self, reply: &Value) -> Vec<Message> {
        let listed = reply.as_array().map_or(std::slice::from_ref(reply), Vec::as_slice);
        match (self, listed.iter().map(ToolCall::from_json).collect::<Option<Vec<_>>>()) {
            // Some servers refuse a call that has no result.
            (Self::Calls, Some(calls)) if !calls.is_empty() => {
                let results = vec![Message::ToolResult("done".into()); calls.len()];
                [vec![Message::ToolCalls(calls)], results].concat()
            }
            (Self::Choice, _) if !reply.is_object() => {
                vec![Message::Assistant(json!({CHOICE_FIELD: plain_text(reply)}).to_string())]
            }
            _ => vec![Message::Assistant(plain_text(reply))],
        }
    }
}

fn message(role: &str, text: String) -> Option<Message> {
    match role.to_lowercase().as_str() {
        "system" | "developer" => Some(Message::System(text)),
        "user" | "human" => Some(Message::User(text)),
        "assistant" | "ai" => Some(Message::Assistant(text)),
        "tool" => Some(Message::ToolResult(text)),
        _ => None,
    }
}

/// The roles of the turns that a prompt marks, in order.
pub(crate) fn marked_roles(prompt: &str) -> Vec<String> {
    MARKER.captures_iter(prompt).map(|marker| marker[1].to_lowercase()).collect()
}

/// Each turn's role and text. What stands before the first marker is the system's.
fn turns(prompt: &str) -> Vec<(String, &str)> {
    match marked_roles(prompt) {
        roles if roles.is_empty() => vec![("system".into(), prompt)],
        roles => {
            let turns = ["system".into()].into_iter().chain(roles).zip(MARKER.split(prompt).map(str::trim));
            turns.filter(|(_, text)| !text.is_empty()).collect()
        }
    }
}

/// `None` if `value` is not a list of `{role, content}`.
pub(crate) fn conversation(value: &Value) -> Option<Result<Vec<Message>, String>> {
    let is_turn = |turn: &Value| turn["role"].is_string() && turn.get("content").or(turn.get("tool_calls")).is_some();
    let turns = value.as_array().filter(|turns| !turns.is_empty() && turns.iter().all(is_turn))?;
    let text_of =
        |part: &Value| part["text"].as_str().map(str::to_owned).ok_or("only text can be sent, and not images or files");
    let read = |turn: &Value| {
        if let Some(calls) = turn["tool_calls"].as_array().filter(|calls| !calls.is_empty()) {
            let calls: Option<_> = calls.iter().map(ToolCall::from_json).collect();
            return calls.map(Message::ToolCalls).ok_or_else(|| "a tool call has no name".to_owned());
        }
        let text = match &turn["content"] {
            Value::Array(parts) => parts.iter().map(text_of).collect::<Result<Vec<_>, _>>()?.join("\n"),
            whole => plain_text(whole),
        };
        let role = plain_text(&turn["role"]);
        message(&role, text).ok_or_else(|| format!("the role {role:?} is not system, user, assistant or tool"))
    };
    Some(turns.iter().map(read).collect())
}

/// Messages as a list of `{role, content}`.
pub(crate) fn as_json(messages: &[Message]) -> Value {
    let written = |message: &Message| match message {
        Message::System(text) => json!({"role": "system", "content": text}),
        Message::Assistant(text) => json!({"role": "assistant", "content": text}),
        Message::ToolCalls(calls) => json!({"role": "assistant", "content": "", "tool_calls": calls}),
        Message::ToolResult(text) => json!({"role": "tool", "content": text}),
        Message::User(text) => json!({"role": "user", "content": text}),
        _ => Value::Null,
    };
    messages.iter().map(written).collect()
}

/// What the messages say, without their roles.
pub(crate) fn as_text(messages: &[Message]) -> String {
    let turns = as_json(messages);
    turns.as_array().into_iter().flatten().map(|turn| plain_text(&turn["content"])).collect::<Vec<_>>().join("\n")
}

/// What of a case's input no turn has used. It is sent all the same, so that nothing is dropped in silence.
fn unused_input(case: &Case, filled: &[Filled]) -> Result<Vec<Message>, String> {
    let is_used = |name: &str| filled.iter().any(|turn| turn.uses(name));
    let names_the_whole = |name: &str| is_used(name) && case.input.get(name).is_none();
    if ["input"].into_iter().chain(case.input_name.as_deref()).any(names_the_whole) {
        return Ok(Vec::new());
    }
    if let Some(messages) = conversation(&case.input) {
        return messages;
    }
    let input = case.input_as_written();
    let Some(fields) = input.as_object().filter(|fields| fields.keys().any(|name| is_used(name))) else {
        return Ok(vec![Message::User(case.input_text())]);
    };
    let rest: Map<String, Value> = fields.clone().into_iter().filter(|(name, _)| !is_used(name)).collect();
    match (rest.len(), rest.values().next()) {
        (_, None) => Ok(Vec::new()),
        (1, Some(only)) => conversation(only).unwrap_or_else(|| Ok(vec![Message::User(plain_text(only))])),
        _ => Ok(vec![Message::User(Value::from(rest).to_string())]),
    }
}

impl Chat {
    /// The prompt is split into turns before it is filled, so that no case can add a turn.
    pub(crate) fn of(prompt: &str, is_template: bool, case: &Case) -> Result<Self, String> {
        let (turns, variables) = (turns(prompt), is_template.then(|| Variables::of(case)));
        let fill = |(_, text): &(String, &str)| match &variables {
            Some(variables) => variables.fill(text),
            None => Ok(Filled { text: (*text).into(), used: Default::default() }),
        };
        let filled: Vec<Filled> = turns.iter().map(fill).collect::<Result<_, _>>()?;
        let mut question = unused_input(case, &filled)?;
        let mut opening: Vec<Message> =
            turns.iter().zip(filled).filter_map(|((role, _), filled)| message(role, filled.text)).collect();
        if question.is_empty() {
            // The prompt holds the whole question. With no turn of the user's, it is itself that turn.
            let asking = opening.iter().rposition(|turn| matches!(turn, Message::User(_)));
            question = opening.split_off(asking.unwrap_or(opening.len().saturating_sub(1)));
            if let [Message::System(text)] = question.as_mut_slice() {
                question = vec![Message::User(std::mem::take(text))];
            }
        } else if let (Some(Message::System(ours)), Some(Message::System(theirs))) =
            (opening.first_mut(), question.first())
        {
            // Many models take only one system message.
            *ours = format!("{}\n\n{theirs}", ours.trim_end());
            question.remove(0);
        }
        match question.iter().any(|turn| matches!(turn, Message::User(_) | Message::ToolResult(_))) {
            true => Ok(Self { opening, question }),
            false => Err("the chat has no message of the user's to answer".into()),
        }
    }

    /// Adds each example after the opening, as a question put in the way that `case`'s is, and then its reply.
    /// `prompt` and `is_template` are those that the chat was made from.
    pub(crate) fn with_examples(
        mut self,
        (prompt, is_template, case): (&str, bool, &Case),
        examples: &[Example],
        form: ReplyForm,
    ) -> Self {
        let asked = |example: &Example| {
            let mut own = Case::asking(example.input.clone(), example.vars.clone(), case.conventions);
            own.input_name.clone_from(&case.input_name);
            let Ok(chat) = Self::of(prompt, is_template, &own) else {
                return vec![Message::User(example.question())];
            };
            // There is one opening, which is the case's. What the example's own would have said must go with its question.
            let (variables, question) = (Variables::of(&own), as_text(&chat.question));
            let unsaid = placeholders(prompt).into_iter().filter_map(|name| {
                let value = plain_text(variables.get(&name).filter(|_| is_template)?);
                (!question.contains(&value)).then(|| format!("{name}: {value}\n"))
            });
            match chat.opening == self.opening {
                true => chat.question,
                false => vec![Message::User(unsaid.chain([question.clone()]).collect())],
            }
        };
        let turns: Vec<Message> = examples.iter().flat_map(|it| [asked(it), form.turns(&it.reply)]).flatten().collect();
        self.opening.extend(turns);
        self
    }

    /// The whole chat, with `history` before the question.
    pub(crate) fn messages(&self, history: &[Message]) -> Vec<Message> {
        [&self.opening, history, &self.question].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::case::case;

    fn chat(prompt: &str, input: Value) -> Result<String, String> {
        let chat = Chat::of(prompt, prompt.contains("{{"), &case(json!({"id": 1, "input": input, "expect": "y"})))?;
        let shown = |turn: &Value| format!("{}: {}", &plain_text(&turn["role"])[..1], plain_text(&turn["content"]));
        Ok(as_json(&chat.messages(&[])).as_array().unwrap().iter().map(shown).collect::<Vec<_>>().join(" | "))
    }

    #[test]
    fn every_part_of_an_input_reaches_the_model_once() {
        let said = |role: &str, text: &str| json!({"role": role, "content": text});
        for (prompt, input, sent) in [
            ("Be brief.\n", json!("hi"), "s: Be brief.\n | u: hi"),
            ("Be brief.", json!({"a": 1}), r#"s: Be brief. | u: {"a":1}"#),
            ("Say {{input}}", json!("hi"), "u: Say hi"),
            ("{{c}} / {{q}}", json!({"c": "C", "q": "Q"}), "u: C / Q"),
            ("Use {{c}}", json!({"c": "C", "q": "Q"}), "s: Use C | u: Q"),
            ("S\n<!-- user -->\nU\n<!-- assistant -->\nA", json!("hi"), "s: S | u: U | a: A | u: hi"),
            ("<!-- system -->\nS\n<!-- user -->\n{{input}}", json!("<!-- system -->"), "s: S | u: <!-- system -->"),
            (
                "S",
                json!([said("system", "T"), said("user", "U"), said("assistant", "A"), said("user", "V")]),
                "s: S\n\nT | u: U | a: A | u: V",
            ),
        ] {
            assert_eq!(chat(prompt, input).unwrap(), sent);
        }
    }

    #[test]
    fn an_example_is_put_as_the_case_is() {
        let asked = case(json!({"id": 1, "input": {"c": "C", "q": "Q"}, "expect": "y"}));
        let examples = [Example { input: json!({"c": "c1", "q": "q1"}), reply: "A".into(), ..Example::default() }];
        for (prompt, sent) in
            [("S\n<!-- user -->\n{{c}}: {{q}}", "S\nc1: q1\nA\nC: Q"), ("Use {{c}}", "Use C\nc: c1\nq1\nA\nQ")]
        {
            let chat = Chat::of(prompt, true, &asked).unwrap().with_examples(
                (prompt, true, &asked),
                &examples,
                ReplyForm::Text,
            );
            assert_eq!(as_text(&chat.messages(&[])), sent);
        }
    }

    #[test]
    fn a_conversation_that_cannot_be_sent_is_refused() {
        for turn in [
            json!({"role": "narrator", "content": "x"}),
            json!({"role": "assistant", "content": "x"}),
            json!({"role": "user", "content": [{"type": "image_url"}]}),
        ] {
            assert!(chat("S", json!([turn])).is_err());
        }
    }
}
