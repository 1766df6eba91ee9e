//! What a server sent back for one chat request, and whether thinking took the place of the answer.

use serde_json::Value;

use super::{Reply, ToolCall};
use crate::llm::thinking;

/// The fields in which Ollama, llama-server, vLLM and Groq put a model's thinking.
const THINKING_FIELDS: [&str; 3] = ["thinking", "reasoning_content", "reasoning"];

pub(super) struct Completion {
    /// The content as it arrived, which may still hold thinking. This is what the cache stores.
    pub(super) reply: Reply,
    /// The size of the thinking that the server kept apart from the content, or hid.
    pub(super) separate_thinking_bytes: usize,
}

impl From<Reply> for Completion {
    fn from(reply: Reply) -> Self {
        Self { reply, separate_thinking_bytes: 0 }
    }
}

impl Completion {
    /// Reads a chat message of either API. Its content is a string, or a list of parts of which some are thinking.
    pub(super) fn of(message: &serde_json::Map<String, Value>, cut_off: bool) -> Self {
        let fields = THINKING_FIELDS.iter().filter_map(|field| message.get(*field)?.as_str());
        let mut separate_thinking_bytes = fields.map(|thinking| thinking.trim().len()).max().unwrap_or(0);
        let mut text = String::new();
        let parts = match message.get("content") {
            Some(Value::Array(parts)) => parts.as_slice(),
            Some(whole) => std::slice::from_ref(whole),
            None => &[],
        };
        for part in parts {
            let kind = part["type"].as_str().unwrap_or("text");
            if kind.contains("think") || kind.contains("reason") || part["thought"] == true {
                separate_thinking_bytes += part.to_string().len();
            } else {
                text.push_str(part.as_str().or(part["text"].as_str()).unwrap_or(""));
            }
        }
        let calls = message.get("tool_calls").and_then(Value::as_array).into_iter().flatten();
        let tool_calls = calls.filter_map(ToolCall::from_json).collect();
        Self { reply: Reply { tool_calls, ..Reply::new(text, cut_off) }, separate_thinking_bytes }
    }

    pub(super) fn shows_thinking(&self) -> bool {
        self.thinking_bytes() > 0
    }

    pub(super) fn is_empty(&self) -> bool {
        self.reply.tool_calls.is_empty() && self.reply.text.is_empty()
    }

    /// Returns true if it has nothing but thinking and spaces.
    pub(super) fn is_blank(&self) -> bool {
        self.reply.tool_calls.is_empty() && thinking::without_thinking(&self.reply.text).trim().is_empty()
    }

    /// Returns true if the answer is missing or unfinished, and thinking is why.
    pub(super) fn is_mostly_thinking(&self) -> bool {
        let answer = thinking::without_thinking(&self.reply.text);
        // A server that mistakes where thinking ends files the whole reply as thinking, and reports a normal stop.
        let is_misfiled = self.is_blank() && self.separate_thinking_bytes > 0;
        is_misfiled || (self.reply.cut_off && self.thinking_bytes() > answer.len())
    }

    /// Returns true if the answer is JSON, or the beginning of some. Any answer that a schema constrained is.
    pub(super) fn is_json_so_far(&self) -> bool {
        thinking::is_json_so_far(&thinking::without_thinking(&self.reply.text))
    }

    fn thinking_bytes(&self) -> usize {
        self.separate_thinking_bytes + thinking::split(&self.reply.text).thinking_bytes
    }
}
