//! Requests and replies, in terms that no particular server dictates.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Odds;

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Message {
    System(String),
    User(String),
    Assistant(String),
    /// An earlier turn in which the model called tools.
    ToolCalls(Vec<ToolCall>),
    /// What one of those calls returned. Results come in the order of the calls.
    ToolResult(String),
}

/// A call that a model makes with its server's own support for tools.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    pub name: String,
    pub arguments: Value,
}

impl ToolCall {
    /// Reads a call as Ollama or OpenAI writes it, or as a plain `{"name", "arguments"}`. Arguments that are
    /// written as a string of JSON are parsed, and any that cannot be are kept as they are.
    pub fn from_json(call: &Value) -> Option<Self> {
        let call = call.get("function").unwrap_or(call);
        let name = call.get("name").or(call.get("tool"))?.as_str()?.into();
        let arguments = call.get("arguments").or(call.get("args")).unwrap_or(&Value::Null);
        let parsed = arguments.as_str().and_then(|text| serde_json::from_str(text).ok());
        Some(Self { name, arguments: parsed.unwrap_or_else(|| arguments.clone()) })
    }
}

/// What one or more calls cost. A figure is `None` if it is unknown for any of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub seconds: Option<f64>,
    pub prompt_tokens: Option<u64>,
    pub reply_tokens: Option<u64>,
}

impl Usage {
    /// Reads the counts in an OpenAI-style `usage` object.
    pub fn from_json(usage: &Value) -> Self {
        let count = |names: [&str; 2]| names.iter().find_map(|name| usage[name].as_u64());
        let prompt_tokens = count(["prompt_tokens", "input_tokens"]);
        Self { seconds: None, prompt_tokens, reply_tokens: count(["completion_tokens", "output_tokens"]) }
    }

    pub fn plus(self, other: Self) -> Self {
        let sum = |one: Option<u64>, other: Option<u64>| Some(one?.saturating_add(other?));
        Self {
            seconds: self.seconds.zip(other.seconds).map(|(one, other)| one + other),
            prompt_tokens: sum(self.prompt_tokens, other.prompt_tokens),
            reply_tokens: sum(self.reply_tokens, other.reply_tokens),
        }
    }
}

/// What is sent to a model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    pub messages: Vec<Message>,
    pub schema: Option<Value>,
    pub max_tokens: u32,
    pub temperature: f32,
    pub seed: u32,
    /// Lets the model think first. It is then allowed tokens for that beyond `max_tokens`.
    pub think: bool,
    /// Tools that the model may call, each in OpenAI's form: `{"type": "function", "function": {…}}`.
    pub tools: Vec<Value>,
    pub(super) odds_use: Option<OddsUse>,
}

/// Why a request asks for the odds of its reply's tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum OddsUse {
    /// They help to rank prompts, so a stored reply that lacks them will do.
    Ranking,
    /// They decide what is done with the reply, so a reply that was stored without asking for them will not do.
    Deciding,
}

impl Request {
    /// Makes a request whose reply is as repeatable as the server allows.
    pub fn new(messages: Vec<Message>, max_tokens: u32) -> Self {
        Self {
            messages,
            schema: None,
            max_tokens,
            temperature: 0.0,
            seed: 0,
            think: false,
            tools: Vec::new(),
            odds_use: None,
        }
    }

    /// Asks for a reply that fits this JSON schema. Some servers ignore it, so check the reply.
    pub fn with_schema(self, schema: Value) -> Self {
        Self { schema: Some(schema), ..self }
    }

    /// The seed for a repeat. It is never negative, because servers take a negative seed to mean a random one.
    pub(super) fn seed_for(&self, repeat: u32) -> i32 {
        (self.seed.wrapping_add(repeat) & i32::MAX as u32) as i32
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    /// The answer, without any thinking that came with it.
    pub text: String,
    /// The model ran out of tokens, or was stopped for repeating itself.
    pub cut_off: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    #[serde(skip)]
    pub(crate) usage: Usage,
    #[serde(skip)]
    pub(super) odds: Option<Odds>,
}

impl Reply {
    pub(super) fn new(text: String, cut_off: bool) -> Self {
        Self { text, cut_off, tool_calls: Vec::new(), usage: Usage::default(), odds: None }
    }
}

/// The schema of an object with exactly these fields, which the model writes in this order.
pub fn object_schema<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let properties: Map<String, Value> = fields.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    let required: Vec<&String> = properties.keys().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// The schema of a string that must be one of `choices`.
pub fn one_of<T: ToString>(choices: impl IntoIterator<Item = T>) -> Value {
    let mut distinct: Vec<String> = Vec::new();
    for choice in choices.into_iter().map(|choice| choice.to_string()) {
        if !distinct.contains(&choice) {
            distinct.push(choice);
        }
    }
    json!({"type": "string", "enum": distinct})
}
