//! Requests and replies, in terms that no particular server dictates.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Message {
    System(String),
    User(String),
    Assistant(String),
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
}

impl Request {
    /// Makes a request whose reply is as repeatable as the server allows.
    pub fn new(messages: Vec<Message>, max_tokens: u32) -> Self {
        Self { messages, schema: None, max_tokens, temperature: 0.0, seed: 0 }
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
