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
use serde_json::{Map, Value, json};

use super::call::Call;
use super::completion::Completion;
use super::dialect::{Dialect, Thinking};
use super::http::Http;
use super::{Api, Identity, Message, ModelError, Odds, Usage};

/// The first release that honours `truncate` and `shift`.
const OLDEST_SERVER: [u32; 3] = [0, 12, 6];
/// The first release that keeps `format` for every thinking model when `think` is false.
const KEEPS_FORMAT: [u32; 3] = [0, 31, 2];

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
    message: Map<String, Value>,
    done: bool,
    #[serde(default)]
    done_reason: String,
    prompt_eval_count: Option<u64>,
    eval_count: Option<u64>,
    /// In nanoseconds, as is `eval_duration`.
    prompt_eval_duration: Option<f64>,
    eval_duration: Option<f64>,
    #[serde(default)]
    logprobs: Value,
}

async fn version(http: &Http) -> Result<String, ModelError> {
    #[derive(Deserialize)]
    struct Version {
        version: String,
    }
    let Version { version } = http.get("api/version").await.map_err(|error| match error {
        // LM Studio answers a route that it lacks with 200.
        ModelError::Refused { status: 200 | 404, .. } => ModelError::NotOllama(http.endpoint.to_string()),
        error => error,
    })?;
    if is_older(&version, OLDEST_SERVER) {
        return Err(ModelError::OldServer(version));
    }
    Ok(version)
}

fn is_older(version: &str, release: [u32; 3]) -> bool {
    let numbers: Vec<u32> = version.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    // A server built from source calls itself 0.0.0.
    numbers.as_slice() < release.as_slice() && numbers != [0, 0, 0]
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

pub(super) async fn connect(http: &Http, name: &str, context: u32) -> Result<(Identity, Dialect), ModelError> {
    // This comes first because it refuses a remote model, for which `/api/show` would call the cloud.
    let identity = identify(http, name, context).await?;
    // An imitation of Ollama may lack the route. Its model is then taken to be an ordinary one.
    let shown: Value = http.look_up("api/show", &json!({"model": name}).to_string()).await.unwrap_or_default();
    let dialect = dialect(&identity, &shown);
    Ok((identity, dialect))
}

fn dialect(identity: &Identity, shown: &Value) -> Dialect {
    let can_think = shown["capabilities"].as_array().is_some_and(|all| all.contains(&json!("thinking")));
    let is_gpt_oss = shown["details"]["family"] == "gptoss" || identity.name.contains("gpt-oss");
    // Recent servers list the values of `think` that a model takes, from the least thinking to the most.
    let least_thinking = match shown["thinking"]["values"].as_array() {
        Some(values) => values.first().filter(|_| !values.contains(&json!(false))).cloned(),
        None => is_gpt_oss.then(|| json!("low")),
    };
    let thinking = match (&least_thinking, can_think) {
        (Some(_), _) => Thinking::Always,
        (None, true) => Thinking::Possible,
        (None, false) => Thinking::Unknown,
    };
    let parameters = shown["parameters"].as_str().unwrap_or("");
    let is_set = |penalty: &&str| {
        let value = parameters.lines().find_map(|line| line.trim().strip_prefix(*penalty)?.trim().parse::<f64>().ok());
        value.is_some_and(|value| value != 0.0)
    };
    let runs_on_mlx = shown["details"]["format"] == "safetensors" || identity.name.ends_with("-mlx");
    Dialect {
        thinking,
        least_thinking,
        penalties: Dialect::PENALTIES.into_iter().filter(is_set).collect(),
        may_drop_schema: runs_on_mlx
            || (thinking == Thinking::Possible && is_older(&identity.server_version, KEEPS_FORMAT)),
        gives_odds: !runs_on_mlx,
        ..Dialect::default()
    }
}

pub(super) async fn chat(http: &Http, call: &Call<'_>, dialect: &Dialect) -> Result<Completion, ModelError> {
    let reply: ChatReply = http.post("api/chat", &chat_body(call, dialect)?).await?;
    let cut_off = match (reply.done, reply.done_reason.as_str()) {
        (true, "stop") => false,
        // A model stuck on one token is stopped with `done: false` and no error.
        (true, "length") | (false, _) => true,
        (true, reason) => return Err(ModelError::Garbled(format!("it ended with the reason {reason:?}"))),
    };
    let mut completion = Completion::of(&reply.message, cut_off);
    completion.reply.odds = Odds::from_json(&reply.logprobs);
    // These leave out the time spent in a queue or loading the model, which says nothing of this request.
    let nanoseconds = reply.prompt_eval_duration.zip(reply.eval_duration).map(|(reading, writing)| reading + writing);
    completion.reply.usage = Usage {
        seconds: nanoseconds.map(|total| total / 1e9),
        prompt_tokens: reply.prompt_eval_count,
        reply_tokens: reply.eval_count,
    };
    Ok(completion)
}

pub(super) async fn embed(http: &Http, body: &str) -> Result<Vec<Vec<f32>>, ModelError> {
    #[derive(Deserialize)]
    struct Embedded {
        embeddings: Vec<Vec<f32>>,
    }
    Ok(http.post::<Embedded>("api/embed", body).await?.embeddings)
}

pub(super) fn chat_body(call: &Call, dialect: &Dialect) -> Result<String, ModelError> {
    let Call { identity, request, repeat } = *call;
    let unwritable = |error: serde_json::Error| ModelError::Garbled(format!("cannot write the request: {error}"));
    let messages = request.messages.iter().cloned().map(|message| match message {
        Message::System(text) => ChatMessage::system(text),
        Message::User(text) => ChatMessage::user(text),
        Message::Assistant(text) => ChatMessage::assistant(text),
        Message::ToolCalls(_) => ChatMessage::assistant(String::new()),
        Message::ToolResult(text) => ChatMessage::tool(text),
    });
    // The repetition penalty is on by default. It is turned off because it pushes a model away from copying a figure
    // exactly.
    let options = ModelOptions::default()
        .num_ctx(identity.context.into())
        .num_predict(dialect.token_limit(identity, request).try_into().unwrap_or(i32::MAX))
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
    for (at, message) in request.messages.iter().enumerate() {
        if let Message::ToolCalls(calls) = message {
            body["messages"][at]["tool_calls"] = calls.iter().map(|call| json!({"function": call})).collect();
        }
    }
    if !request.tools.is_empty() {
        body["tools"] = request.tools.clone().into();
    }
    if request.think {
        body["think"] = true.into();
    } else if let Some(level) = &dialect.least_thinking {
        body["think"] = level.clone();
    }
    for penalty in &dialect.penalties {
        body["options"][*penalty] = 0.into();
    }
    for (field, value) in dialect.fields_for_odds(request) {
        body[field] = value;
    }
    // Without these two, an overlong request succeeds with its beginning silently dropped.
    body["truncate"] = false.into();
    body["shift"] = false.into();
    serde_json::to_string(&body).map_err(unwritable)
}
