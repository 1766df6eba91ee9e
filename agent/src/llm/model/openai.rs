//! The wire format of OpenAI-compatible servers, such as llama-server and vLLM.

use serde::Deserialize;
use serde_json::{Value, json};

use super::http::Http;
use super::{Api, Identity, Message, ModelError, Reply, Request};
use crate::support::fingerprint::fingerprint;

#[derive(Deserialize)]
struct Listing {
    data: Vec<Value>,
}

#[derive(Deserialize)]
struct Completion {
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    message: Said,
    finish_reason: String,
}

#[derive(Deserialize)]
struct Said {
    content: Option<String>,
}

/// These servers give no digest of the weights. The nearest thing is a hash of how the server
/// describes its model, with the revision that a person names.
pub(super) async fn identify(http: &Http, name: &str, context: u32) -> Result<Identity, ModelError> {
    let Listing { data: models } = http.get("v1/models").await.map_err(|error| match error {
        ModelError::Refused { status: 404, .. } => {
            ModelError::BadUrl { url: http.endpoint.to_string(), reason: "it has no /v1/models under it".into() }
        }
        error => error,
    })?;
    let is_named = |model: &&Value| {
        model["id"] == name || model["aliases"].as_array().is_some_and(|all| all.iter().any(|alias| alias == name))
    };
    // Ollama's own /v1 cuts a long prompt silently, and does not say which models are remote.
    if models.iter().any(|model| model["owned_by"] == "library") && http.get::<Value>("api/version").await.is_ok() {
        return Err(ModelError::OllamaAsOpenAi);
    }
    let Some(model) = models.iter().find(is_named) else {
        let served: Vec<&str> = models.iter().filter_map(|model| model["id"].as_str()).collect();
        return Err(ModelError::NotServed { name: name.into(), served: served.join(", ") });
    };
    let llama: Value = http.get("props").await.unwrap_or_default();
    let vllm: Value = if llama.is_null() { http.get("version").await.unwrap_or_default() } else { Value::Null };
    // Replicas may keep one file in different folders.
    let file = [&llama["model_path"], &model["root"]].into_iter().find_map(Value::as_str);
    let file = file.and_then(|path| path.trim_end_matches('/').rsplit(['/', '\\']).next());
    let revision = http.endpoint.revision();
    let description =
        json!([model["id"], file, model["meta"]["n_params"], model["meta"]["size"], llama["chat_template"], revision]);
    let launched = [&llama["default_generation_settings"]["n_ctx"], &model["max_model_len"]];
    Ok(Identity {
        name: name.into(),
        digest: fingerprint(description.to_string()),
        url: http.endpoint.to_string(),
        server_version: [&llama["build_info"], &vllm["version"]]
            .into_iter()
            .find_map(Value::as_str)
            .unwrap_or("")
            .into(),
        context: launched.into_iter().find_map(|size| size.as_u64()?.try_into().ok()).unwrap_or(context),
        api: Api::OpenAi,
        revision: revision.map(str::to_owned),
    })
}

pub(super) fn chat_body(identity: &Identity, request: &Request, repeat: u32) -> String {
    let turn = |message: &Message| match message {
        Message::System(text) => json!({"role": "system", "content": text}),
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Assistant(text) => json!({"role": "assistant", "content": text}),
    };
    let mut body = json!({
        "model": identity.name, "messages": Value::from_iter(request.messages.iter().map(turn)), "stream": false,
        "max_tokens": request.max_tokens, "temperature": request.temperature, "seed": request.seed_for(repeat),
        "chat_template_kwargs": {"enable_thinking": false},
    });
    if let Some(schema) = &request.schema {
        body["response_format"] = json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}});
    }
    body.to_string()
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

pub(super) async fn chat(http: &Http, body: &str) -> Result<Reply, ModelError> {
    let Completion { choices } = http.post("v1/chat/completions", body).await?;
    let choice = choices.into_iter().next().ok_or_else(|| ModelError::Garbled("it has no choices".into()))?;
    let cut_off = match choice.finish_reason.as_str() {
        "stop" => false,
        "length" => true,
        reason => return Err(ModelError::Garbled(format!("it ended with the reason {reason:?}"))),
    };
    Ok(Reply { text: choice.message.content.unwrap_or_default(), cut_off })
}
