//! Ollama's wire format.
//!
//! Requests are built from ollama-rs's types. That crate cannot ask the server not to truncate,
//! nor see why a reply ended, a model's digest or an HTTP status, so the missing fields are added
//! here and the exchange runs on our own client.

use ollama_rs::generation::chat::ChatMessage;
use ollama_rs::generation::chat::request::ChatMessageRequest;
use ollama_rs::generation::parameters::{FormatType, JsonStructure, ThinkType};
use ollama_rs::models::ModelOptions;
use serde::Deserialize;
use serde_json::Value;

use super::http::Http;
use super::{Api, Identity, Message, ModelError, Reply, Request};

/// The first release that honours `truncate` and `shift`.
const OLDEST_SERVER: [u32; 3] = [0, 12, 6];

#[derive(Deserialize)]
struct Installed {
    name: String,
    digest: String,
    #[serde(default)]
    remote_host: String,
    #[serde(default)]
    remote_model: String,
}

#[derive(Deserialize)]
struct ChatReply {
    message: Said,
    done: bool,
    #[serde(default)]
    done_reason: String,
}

#[derive(Deserialize)]
struct Said {
    #[serde(default)]
    content: String,
}

async fn version(http: &Http) -> Result<String, ModelError> {
    #[derive(Deserialize)]
    struct Version {
        version: String,
    }
    let Version { version } = http.get("api/version").await.map_err(|error| match error {
        ModelError::Refused { status: 404, .. } => ModelError::NotOllama(http.endpoint.to_string()),
        error => error,
    })?;
    let numbers: Vec<u32> = version.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    // A server built from source calls itself 0.0.0.
    if numbers.as_slice() < OLDEST_SERVER.as_slice() && numbers != [0, 0, 0] {
        return Err(ModelError::OldServer(version));
    }
    Ok(version)
}

/// Whether the server says that its own calls to its cloud are off.
pub(super) async fn cloud_disabled(http: &Http) -> bool {
    http.get::<Value>("api/status").await.is_ok_and(|status| status["cloud"]["disabled"] == true)
}

pub(super) async fn identify(http: &Http, name: &str, context: u32) -> Result<Identity, ModelError> {
    #[derive(Deserialize)]
    struct Tags {
        models: Option<Vec<Installed>>,
    }
    let server_version = version(http).await?;
    let models = http.get::<Tags>("api/tags").await?.models.unwrap_or_default();
    let Some(model) = models.iter().find(|model| super::tag(&model.name) == super::tag(name)) else {
        let names: Vec<&str> = models.iter().map(|model| model.name.as_str()).collect();
        let installed = if names.is_empty() { "none".into() } else { names.join(", ") };
        return Err(ModelError::NotInstalled { name: name.into(), installed });
    };
    if !model.remote_host.is_empty() || !model.remote_model.is_empty() {
        return Err(ModelError::CloudModel(name.into()));
    }
    let (digest, url) = (model.digest.clone(), http.endpoint.to_string());
    Ok(Identity { name: name.into(), digest, url, server_version, context, api: Api::Ollama, revision: None })
}

pub(super) async fn chat(http: &Http, body: &str) -> Result<Reply, ModelError> {
    let reply: ChatReply = http.post("api/chat", body).await?;
    let cut_off = match (reply.done, reply.done_reason.as_str()) {
        (true, "stop") => false,
        // A model stuck on one token is stopped with `done: false` and no error.
        (true, "length") | (false, _) => true,
        (true, reason) => return Err(ModelError::Garbled(format!("it ended with the reason {reason:?}"))),
    };
    Ok(Reply { text: reply.message.content, cut_off })
}

pub(super) async fn embed(http: &Http, body: &str) -> Result<Vec<Vec<f32>>, ModelError> {
    #[derive(Deserialize)]
    struct Embedded {
        embeddings: Vec<Vec<f32>>,
    }
    Ok(http.post::<Embedded>("api/embed", body).await?.embeddings)
}

pub(super) fn chat_body(identity: &Identity, request: &Request, repeat: u32) -> Result<String, ModelError> {
    let unwritable = |error: serde_json::Error| ModelError::Garbled(format!("cannot write the request: {error}"));
    let messages = request.messages.iter().cloned().map(|message| match message {
        Message::System(text) => ChatMessage::system(text),
        Message::User(text) => ChatMessage::user(text),
        Message::Assistant(text) => ChatMessage::assistant(text),
    });
    // The repetition penalty is on by default. It is turned off because it pushes a model away from copying a figure
    // exactly.
    let options = ModelOptions::default()
        .num_ctx(identity.context.into())
        .num_predict(request.max_tokens.try_into().unwrap_or(i32::MAX))
        .temperature(request.temperature)
        .repeat_penalty(1.0)
        .seed(request.seed_for(repeat));
    let mut chat =
        ChatMessageRequest::new(identity.name.clone(), messages.collect()).options(options).think(ThinkType::False);
    if let Some(schema) = &request.schema {
        let schema = schemars::Schema::try_from(schema.clone()).map_err(unwritable)?;
        chat = chat.format(FormatType::StructuredJson(Box::new(JsonStructure::from(schema))));
    }
    let mut body = serde_json::to_value(chat).map_err(unwritable)?;
    // Without these two, an overlong request succeeds with its beginning silently dropped.
    body["truncate"] = false.into();
    body["shift"] = false.into();
    serde_json::to_string(&body).map_err(unwritable)
}
