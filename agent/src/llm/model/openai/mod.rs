//! The wire format of OpenAI-compatible servers: llama-server, vLLM, LM Studio, OpenAI, Azure and Groq.

mod listing;

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::call::Call;
use super::completion::Completion;
use super::dialect::{Dialect, SchemaForm, ServerKind};
use super::http::Http;
use super::{Identity, Message, ModelError, Odds, Reply, Usage, object_schema};
use crate::llm::thinking::without_thinking;
use listing::Listing;

/// The field that holds the reply when its schema has to be put inside an object.
const WRAPPER_FIELD: &str = "reply";
/// A rough figure, for comparing a count of hidden tokens with the length of an answer.
const BYTES_PER_TOKEN: usize = 4;

#[derive(Deserialize)]
struct ChatReply {
    choices: Vec<Choice>,
    #[serde(default)]
    usage: Value,
}

#[derive(Deserialize)]
struct Choice {
    message: Map<String, Value>,
    finish_reason: String,
    #[serde(default)]
    logprobs: Value,
}

pub(super) async fn identify(http: &Http, name: &str, context: u32) -> Result<Identity, ModelError> {
    Ok(Listing::read(http, name).await?.identity(http, name, context))
}

pub(super) async fn connect(http: &Http, name: &str, context: u32) -> Result<(Identity, Dialect), ModelError> {
    let mut listing = Listing::read(http, name).await?;
    let identity = listing.identity(http, name, context);
    listing.look_behind_router(http, name).await;
    Ok((Identity { context: listing.context().unwrap_or(context), ..identity }, listing.dialect(name)))
}

pub(super) fn chat_body(call: &Call, dialect: &Dialect) -> String {
    let Call { identity, request, repeat } = *call;
    let mut messages = request.messages.clone();
    let response_format = request.schema.as_ref().and_then(|schema| ask_for(schema, dialect, &mut messages));
    // A result names its call, and results come in the order of the calls.
    let (mut call_ids, mut result_ids) = ((0..).map(|n| format!("call{n:05}")), (0..).map(|n| format!("call{n:05}")));
    let turn = |message: &Message| match message {
        Message::ToolCalls(calls) => {
            let written = calls.iter().zip(&mut call_ids).map(|(call, id)| {
                json!({"id": id, "type": "function", "function": {"name": call.name, "arguments": call.arguments.to_string()}})
            });
            json!({"role": "assistant", "content": "", "tool_calls": Value::from_iter(written)})
        }
        Message::ToolResult(text) => json!({"role": "tool", "tool_call_id": result_ids.next(), "content": text}),
        Message::System(text) => json!({"role": "system", "content": text}),
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Assistant(text) => json!({"role": "assistant", "content": text}),
    };
    // The order of the fields is part of the cache's key.
    let fields = [
        ("model", json!(identity.name)),
        ("messages", messages.iter().map(turn).collect()),
        ("stream", json!(false)),
        (dialect.token_limit_field(), json!(dialect.token_limit(identity, request))),
        ("temperature", json!(request.temperature)),
        ("seed", json!(request.seed_for(repeat))),
        ("chat_template_kwargs", json!({"enable_thinking": request.think})),
    ];
    let fields = (fields.into_iter().filter(|(field, _)| !dialect.omitted_fields.contains(field)))
        .chain(response_format.map(|format| ("response_format", format)))
        .chain((!request.tools.is_empty()).then(|| ("tools", json!(request.tools))))
        .chain(dialect.penalties.iter().map(|penalty| (*penalty, json!(0))))
        .chain(dialect.fields_for_odds(request));
    Value::from_iter(fields).to_string()
}

/// Returns the `response_format` that asks for `schema`. If the server takes no schema, it is added to `messages`.
fn ask_for(schema: &Value, dialect: &Dialect, messages: &mut Vec<Message>) -> Option<Value> {
    let mut schema = schema.clone();
    if is_wrapped(&schema, dialect) {
        schema = object_schema([(WRAPPER_FIELD, schema)]);
    }
    match dialect.schema_form {
        SchemaForm::AsGiven => {}
        // OpenAI refuses an object's schema that lists no properties.
        SchemaForm::ObjectAtRoot if schema.get("properties").is_none() => {
            (schema["properties"], schema["additionalProperties"]) = (json!({}), json!(true));
        }
        SchemaForm::ObjectAtRoot => {}
        SchemaForm::JsonMode | SchemaForm::PromptOnly => {
            // JSON mode is refused unless a message has the word "JSON" in it.
            let instruction = format!("Reply with only a JSON object that fits this schema: {schema}");
            match messages.first_mut() {
                Some(Message::System(text)) => *text = format!("{text}\n\n{instruction}"),
                _ => messages.insert(0, Message::System(instruction)),
            }
            return (dialect.schema_form == SchemaForm::JsonMode).then(|| json!({"type": "json_object"}));
        }
    }
    Some(json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}))
}

fn is_wrapped(schema: &Value, dialect: &Dialect) -> bool {
    let is_a_plain_object = schema["type"] == "object" && schema.get("anyOf").is_none();
    dialect.schema_form != SchemaForm::AsGiven && !is_a_plain_object
}

/// The reply inside the wrapper, copied as text so that its numbers keep their digits.
fn unwrapped(text: &str) -> Option<String> {
    let answer = without_thinking(text);
    let fields: HashMap<String, &RawValue> = serde_json::from_str(&answer).ok()?;
    fields.get(WRAPPER_FIELD).filter(|_| fields.len() == 1).map(|inner| inner.get().to_owned())
}

pub(super) async fn chat(http: &Http, call: &Call<'_>, dialect: &Dialect) -> Result<Completion, ModelError> {
    let response = http.post_unread("v1/chat/completions", &chat_body(call, dialect)).await?;
    let mut completion = match response.json() {
        Ok(reply) => read(reply, dialect)?,
        Err(error) => reply_reported_as_an_error(&response.body).ok_or(error)?,
    };
    if call.request.schema.as_ref().is_some_and(|schema| is_wrapped(schema, dialect))
        && let Some(inner) = unwrapped(&completion.reply.text)
    {
        completion.reply.text = inner;
    }
    Ok(completion)
}

fn read(ChatReply { choices, usage }: ChatReply, dialect: &Dialect) -> Result<Completion, ModelError> {
    let choice = choices.into_iter().next().ok_or_else(|| ModelError::Garbled("it has no choices".into()))?;
    let cut_off = match choice.finish_reason.as_str() {
        "stop" | "tool_calls" => false,
        "length" => true,
        reason => return Err(ModelError::Garbled(format!("it ended with the reason {reason:?}"))),
    };
    let mut completion = Completion::of(&choice.message, cut_off);
    completion.reply.usage = Usage::from_json(&usage);
    completion.reply.odds = Odds::from_json(&choice.logprobs["content"]);
    // OpenAI hides a model's thinking, and reports only how many tokens it took.
    let hidden_tokens = usage["completion_tokens_details"]["reasoning_tokens"].as_u64().filter(|_| cut_off);
    let hidden_bytes = usize::from(hidden_tokens.map_or(0, |tokens| tokens.try_into().unwrap_or(u16::MAX)))
        .saturating_mul(BYTES_PER_TOKEN);
    completion.separate_thinking_bytes = completion.separate_thinking_bytes.max(hidden_bytes);
    if dialect.kind == ServerKind::LmStudio && completion.is_empty() && !completion.shows_thinking() {
        return Err(ModelError::EmptyReply);
    }
    Ok(completion)
}

/// Some services answer 400 when the fault is in the model's reply and not in the request. OpenAI does so when the
/// tokens run out before the answer begins, and Groq when a reply does not fit its schema.
fn reply_reported_as_an_error(body: &[u8]) -> Option<Completion> {
    let error = &serde_json::from_slice::<Value>(body).ok()?["error"];
    let ran_out = error["message"].as_str().is_some_and(|text| text.contains("model output limit was reached"));
    if !ran_out && error["code"] != "json_validate_failed" {
        return None;
    }
    let text = error["failed_generation"].as_str().unwrap_or("");
    let cut_off = text.is_empty() || text.starts_with("max completion tokens reached");
    Some(Reply::new(if cut_off { String::new() } else { text.into() }, cut_off).into())
}

pub(super) async fn embed(http: &Http, body: &str) -> Result<Vec<Vec<f32>>, ModelError> {
    #[derive(Deserialize)]
    struct Embedded {
        data: Vec<Embedding>,
    }
    #[derive(Deserialize)]
    struct Embedding {
        index: usize,
        embedding: Vec<f32>,
    }
    let Embedded { mut data } = http.post("v1/embeddings", body).await?;
    data.sort_by_key(|one| one.index);
    Ok(data.into_iter().map(|one| one.embedding).collect())
}
