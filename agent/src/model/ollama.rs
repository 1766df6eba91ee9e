//! Ollama's wire format.
//!
//! Requests are built from ollama-rs's types. That crate cannot ask the server not to truncate,
//! nor see why a reply ended, a model's digest or an HTTP status, so the missing fields are added
//! here and the exchange runs on our own client.

use std::error::Error;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use ollama_rs::generation::chat::ChatMessage;
use ollama_rs::generation::chat::request::ChatMessageRequest;
use ollama_rs::generation::parameters::{FormatType, JsonStructure, ThinkType};
use ollama_rs::models::ModelOptions;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Endpoint, Identity, Message, ModelError, Reply, Request};

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
const LOOKUP_DEADLINE: Duration = Duration::from_secs(20);
/// The first release that honours `truncate` and `shift`.
const OLDEST_SERVER: [u32; 3] = [0, 12, 6];
const MAX_REPLY_BYTES: usize = 16 << 20;

pub struct Ollama {
    client: reqwest::Client,
    url: String,
    deadline: Duration,
}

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

impl Ollama {
    pub fn new(endpoint: &Endpoint, deadline: Duration) -> Result<Self, ModelError> {
        let loopback = [SocketAddr::from((Ipv4Addr::LOCALHOST, 0)), SocketAddr::from((Ipv6Addr::LOCALHOST, 0))];
        // reqwest would otherwise send even loopback traffic through HTTP_PROXY, and follow redirects.
        let client = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .resolve_to_addrs("localhost", &loopback)
            .connect_timeout(CONNECT_DEADLINE)
            .build()
            .map_err(|error| ModelError::Unreachable { url: endpoint.to_string(), reason: root_cause(&error) })?;
        Ok(Self { client, url: endpoint.to_string(), deadline })
    }

    pub async fn version(&self) -> Result<String, ModelError> {
        #[derive(Deserialize)]
        struct Version {
            version: String,
        }
        let Version { version } = self.get("version").await?;
        let numbers: Vec<u32> = version.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
        // A server built from source calls itself 0.0.0.
        if numbers.as_slice() < OLDEST_SERVER.as_slice() && numbers != [0, 0, 0] {
            return Err(ModelError::OldServer(version));
        }
        Ok(version)
    }

    /// Whether the server's own calls to its cloud are off. `None` when it does not say.
    pub async fn cloud_disabled(&self) -> Option<bool> {
        self.get::<Value>("status").await.ok()?["cloud"]["disabled"].as_bool()
    }

    pub(super) async fn identify(&self, name: &str, context: u32) -> Result<Identity, ModelError> {
        #[derive(Deserialize)]
        struct Tags {
            models: Option<Vec<Installed>>,
        }
        // Ollama forwards such names to its cloud, so they must not appear in any request.
        let lower = name.to_lowercase();
        if lower.split(':').skip(1).any(|tag| tag == "cloud" || tag.ends_with("-cloud")) {
            return Err(ModelError::CloudModel(name.into()));
        }
        let server_version = self.version().await?;
        let models = self.get::<Tags>("tags").await?.models.unwrap_or_default();
        let untagged = |name: &str| name.to_lowercase().trim_end_matches(":latest").to_owned();
        let Some(model) = models.iter().find(|model| untagged(&model.name) == untagged(name)) else {
            let names: Vec<&str> = models.iter().map(|model| model.name.as_str()).collect();
            let installed = if names.is_empty() { "none".into() } else { names.join(", ") };
            return Err(ModelError::NotInstalled { name: name.into(), installed });
        };
        if !model.remote_host.is_empty() || !model.remote_model.is_empty() {
            return Err(ModelError::CloudModel(name.into()));
        }
        Ok(Identity { name: name.into(), digest: model.digest.clone(), url: self.url.clone(), server_version, context })
    }

    pub(super) async fn chat(&self, body: String) -> Result<Reply, ModelError> {
        let post = self.client.post(format!("{}/api/chat", self.url)).header("content-type", "application/json");
        let reply: ChatReply = self.exchange(post.body(body), self.deadline).await?;
        let cut_off = match (reply.done, reply.done_reason.as_str()) {
            (true, "stop") => false,
            // A model stuck on one token is stopped with `done: false` and no error.
            (true, "length") | (false, _) => true,
            (true, reason) => return Err(ModelError::Garbled(format!("it ended with the reason {reason:?}"))),
        };
        Ok(Reply { text: reply.message.content, cut_off })
    }

    async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T, ModelError> {
        self.exchange(self.client.get(format!("{}/api/{route}", self.url)), LOOKUP_DEADLINE.min(self.deadline)).await
    }

    async fn exchange<T: DeserializeOwned>(
        &self,
        request: reqwest::RequestBuilder,
        deadline: Duration,
    ) -> Result<T, ModelError> {
        let lost = |error: reqwest::Error| match error.is_timeout() && !error.is_connect() {
            true => ModelError::TimedOut(deadline.as_secs()),
            false => ModelError::Unreachable { url: self.url.clone(), reason: root_cause(&error) },
        };
        let mut response = request.timeout(deadline).send().await.map_err(lost)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(ModelError::Garbled(format!("it is over {} MB", MAX_REPLY_BYTES >> 20)));
            }
        }
        if !response.status().is_success() {
            return Err(refusal(response.status().as_u16(), &body));
        }
        serde_json::from_slice(&body).map_err(|error| ModelError::Garbled(format!("{error}, in {:?}", opening(&body))))
    }
}

pub(super) fn chat_body(identity: &Identity, request: &Request, repeat: u32) -> Result<String, ModelError> {
    let unwritable = |error: serde_json::Error| ModelError::Garbled(format!("cannot write the request: {error}"));
    let messages = request.messages.iter().cloned().map(|message| match message {
        Message::System(text) => ChatMessage::system(text),
        Message::User(text) => ChatMessage::user(text),
        Message::Assistant(text) => ChatMessage::assistant(text),
    });
    // The penalty is on by default, and pushes a model away from copying a figure exactly.
    let options = ModelOptions::default()
        .num_ctx(identity.context.into())
        .num_predict(request.max_tokens.try_into().unwrap_or(i32::MAX))
        .temperature(request.temperature)
        .repeat_penalty(1.0)
        .seed((request.seed.wrapping_add(repeat) & i32::MAX as u32) as i32);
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

fn refusal(status: u16, body: &[u8]) -> ModelError {
    let stated = serde_json::from_slice::<Value>(body).ok().and_then(|body| Some(body["error"].as_str()?.to_owned()));
    let message = stated.unwrap_or_else(|| opening(body));
    if ["exceeds the context length", "exceed_context_size_error"].iter().any(|sign| message.contains(sign)) {
        return ModelError::Overflow;
    }
    ModelError::Refused { status, message }
}

fn opening(body: &[u8]) -> String {
    String::from_utf8_lossy(body).chars().take(200).collect()
}

fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
