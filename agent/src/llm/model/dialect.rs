//! How one server and its model must be asked. Some of this is read from what the server says of itself, and the rest is
//! learned from what it refuses. The default is the request that an ordinary local model gets.

use serde_json::Value;

use super::odds::ALTERNATIVES;
use super::{Identity, Message, ModelError, Request};

/// Bounds the room for thinking on a server whose context is very large.
const MAX_THINKING_TOKENS: u32 = 32_768;
/// Fields that a request can do without, if the server refuses them.
const OPTIONAL_FIELDS: [&str; 3] = ["chat_template_kwargs", "temperature", "seed"];
/// How OpenAI, Azure, Groq and their imitators say that they do not take a field.
const REFUSAL_SIGNS: [&str; 8] =
    ["unsupported", "not support", "unrecognized", "unknown", "not permitted", "not allowed", "deprecated", "extra_"];

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Dialect {
    pub(super) kind: ServerKind,
    pub(super) thinking: Thinking,
    /// What Ollama is sent as `think`, for a model that does not take `false`.
    pub(super) least_thinking: Option<Value>,
    /// The penalties that the model sets for itself. They are sent as zero, because they push a model away from copying
    /// a figure exactly.
    pub(super) penalties: Vec<&'static str>,
    pub(super) omitted_fields: Vec<&'static str>,
    pub(super) uses_max_completion_tokens: bool,
    pub(super) schema_form: SchemaForm,
    /// The server is known to drop the schema for some such models, without an error.
    pub(super) may_drop_schema: bool,
    /// The server is known to give the log-probabilities of a reply when it is asked.
    pub(super) gives_odds: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum ServerKind {
    LlamaServer,
    Vllm,
    LmStudio,
    #[default]
    Other,
}

/// Whether the model thinks even when it is asked not to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Thinking {
    #[default]
    Unknown,
    /// The server says that the model is able to think.
    Possible,
    Always,
    /// A reply that might have been thinking was given more room, and was not.
    RuledOut,
}

/// The ways of asking an OpenAI-compatible server for a schema, from the strictest to the loosest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum SchemaForm {
    #[default]
    AsGiven,
    /// OpenAI takes only an object at the root, so any other schema becomes the one field of an object.
    ObjectAtRoot,
    /// The server is asked for any JSON object, and the model reads the schema in its system message.
    JsonMode,
    PromptOnly,
}

impl Dialect {
    pub(super) const PENALTIES: [&str; 2] = ["presence_penalty", "frequency_penalty"];

    /// What OpenAI, Azure and Groq all accept.
    pub(super) fn hosted() -> Self {
        Self {
            omitted_fields: vec!["chat_template_kwargs"],
            uses_max_completion_tokens: true,
            schema_form: SchemaForm::ObjectAtRoot,
            ..Self::default()
        }
    }

    /// The fields that ask for a reply's odds, which both APIs spell alike. A long reply's would only fill the cache.
    pub(super) fn fields_for_odds(&self, request: &Request) -> Vec<(&'static str, Value)> {
        let is_short = self.thinking != Thinking::Always && !request.think && request.tools.is_empty();
        match self.gives_odds && request.odds_use.is_some() && is_short {
            true => vec![("logprobs", true.into()), ("top_logprobs", ALTERNATIVES.into())],
            false => Vec::new(),
        }
    }

    pub(super) fn token_limit_field(&self) -> &'static str {
        if self.uses_max_completion_tokens { "max_completion_tokens" } else { "max_tokens" }
    }

    /// The most tokens that a reply may use. Thinking counts against the limit, so a model that thinks gets more.
    pub(super) fn token_limit(&self, identity: &Identity, request: &Request) -> u32 {
        if self.thinking != Thinking::Always && !request.think {
            return request.max_tokens;
        }
        let with_room = request.max_tokens.saturating_add(identity.context.min(MAX_THINKING_TOKENS));
        if self.kind != ServerKind::Vllm {
            return with_room;
        }
        // vLLM refuses a limit that does not fit beside the prompt, so the prompt's size is estimated on the high side.
        let bytes = |message: &Message| match message {
            Message::System(text) | Message::User(text) | Message::Assistant(text) | Message::ToolResult(text) => {
                text.len()
            }
            Message::ToolCalls(calls) => {
                calls.iter().map(|call| call.name.len() + call.arguments.to_string().len()).sum()
            }
        };
        let sizes = request.messages.iter().map(bytes).chain(request.tools.iter().map(|tool| tool.to_string().len()));
        let prompt_tokens = sizes.map(|bytes| bytes / 2 + 32).sum::<usize>().try_into().unwrap_or(u32::MAX);
        identity.context.saturating_sub(prompt_tokens).clamp(request.max_tokens, with_room)
    }

    /// The dialect to try next, if `error` says that the server does not take some part of this one.
    pub(super) fn after_refusal(&self, error: &ModelError, request: &Request) -> Option<Self> {
        let ModelError::Refused { status: 400 | 422, message } = error else {
            return None;
        };
        let message = message.to_lowercase();
        let refuses = |field: &str| message.contains(field) && REFUSAL_SIGNS.iter().any(|sign| message.contains(sign));
        let mut next = self.clone();
        let newly_refused = |field: &&str| refuses(field) && !self.omitted_fields.contains(field);
        next.omitted_fields.extend(OPTIONAL_FIELDS.into_iter().filter(newly_refused));
        next.gives_odds &= !message.contains("logprobs");
        next.uses_max_completion_tokens ^= refuses(self.token_limit_field());
        // These two take every form of schema, so a complaint from them is about one schema and says nothing of others.
        let takes_any_schema = matches!(self.kind, ServerKind::LlamaServer | ServerKind::Vllm);
        let is_about_schema = ["response_format", "response format", "schema"].iter().any(|it| message.contains(it));
        if is_about_schema && request.schema.is_some() && !takes_any_schema {
            next.schema_form = match self.schema_form {
                SchemaForm::AsGiven => SchemaForm::ObjectAtRoot,
                SchemaForm::ObjectAtRoot => SchemaForm::JsonMode,
                SchemaForm::JsonMode | SchemaForm::PromptOnly => SchemaForm::PromptOnly,
            };
        }
        (next != *self).then_some(next)
    }

    /// The differences from an ordinary model that bear on a score, in words.
    pub(super) fn caveats(&self) -> Vec<&'static str> {
        let caveats = [
            (self.thinking == Thinking::Always, "the model cannot stop thinking, so each reply is allowed more tokens"),
            (self.omitted_fields.contains(&"temperature"), "the model takes no temperature, so its replies will vary"),
            (
                matches!(self.schema_form, SchemaForm::JsonMode | SchemaForm::PromptOnly),
                "the server takes no schema, so the model is only shown it",
            ),
        ];
        caveats.into_iter().filter_map(|(applies, caveat)| applies.then_some(caveat)).collect()
    }
}
