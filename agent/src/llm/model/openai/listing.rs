//! What an OpenAI-compatible server says about itself and its model. The kind of server is read from these answers, since
//! any of them may sit behind a proxy with another host name.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::llm::model::dialect::{Dialect, ServerKind, Thinking};
use crate::llm::model::http::Http;
use crate::llm::model::{Api, Identity, ModelError};
use crate::support::fingerprint::fingerprint;

/// A chat template that holds one of these belongs to a model that is able to think.
const THINKING_TEMPLATE_SIGNS: [&str; 4] = ["<think>", "[THINK]", "<|channel", "reasoning_content"];

pub(super) struct Listing {
    /// The model's entry in `/v1/models`.
    model: Value,
    /// The server is OpenAI, Azure or Groq.
    is_hosted: bool,
    /// The answers to llama-server's `/props` and to vLLM's `/version`, or null.
    props: Value,
    version: Value,
}

impl Listing {
    pub(super) async fn read(http: &Http, name: &str) -> Result<Self, ModelError> {
        let models = models(http).await?;
        // Ollama's own /v1 cuts a long prompt silently, and does not say which models are remote.
        if models.iter().any(|model| model["owned_by"] == "library") && http.get::<Value>("api/version").await.is_ok() {
            return Err(ModelError::OllamaAsOpenAi);
        }
        // Azure lists the models that could be deployed, and not the deployments, which are what a request names.
        if http.endpoint.is_azure() || models.iter().any(|model| model.get("lifecycle_status").is_some()) {
            let model = json!({"id": http.endpoint.deployment().unwrap_or(name)});
            return Ok(Self { model, is_hosted: true, props: Value::Null, version: Value::Null });
        }
        let is_named = |model: &&Value| {
            model["id"] == name || model["aliases"].as_array().is_some_and(|all| all.iter().any(|alias| alias == name))
        };
        let Some(model) = models.iter().find(is_named).cloned() else {
            let served: Vec<&str> = models.iter().filter_map(|model| model["id"].as_str()).collect();
            return Err(ModelError::NotServed { name: name.into(), served: served.join(", ") });
        };
        // The owner "openai" is not a sign of OpenAI, since proxies give it to local models too.
        let is_openai = models.iter().any(|model| model["owned_by"] == "system");
        let is_groq = model.get("context_window").is_some();
        if is_openai || is_groq {
            return Ok(Self { model, is_hosted: true, props: Value::Null, version: Value::Null });
        }
        let props: Value = http.get("props").await.unwrap_or_default();
        let version = if props.is_null() { http.get("version").await.unwrap_or_default() } else { Value::Null };
        Ok(Self { model, is_hosted: false, props, version })
    }

    /// These servers give no digest of the weights. The nearest thing is a hash of how the server describes its model,
    /// with the revision that a person names.
    pub(super) fn identity(&self, http: &Http, name: &str, context: u32) -> Identity {
        let Self { model, props, version, .. } = self;
        // Replicas may keep one file in different folders.
        let file = [&props["model_path"], &model["root"]].into_iter().find_map(Value::as_str);
        let file = file.and_then(|path| path.trim_end_matches('/').rsplit(['/', '\\']).next());
        // A router knows a model's size only while the model is loaded, and loading must not look like new weights.
        let meta = if self.is_router() { &Value::Null } else { &model["meta"] };
        let revision = http.endpoint.revision();
        let description = json!([model["id"], file, meta["n_params"], meta["size"], props["chat_template"], revision]);
        let server_version = [&props["build_info"], &version["version"]].into_iter().find_map(Value::as_str);
        Identity {
            name: name.into(),
            digest: fingerprint(description.to_string()),
            url: http.endpoint.to_string(),
            server_version: server_version.unwrap_or("").into(),
            context: self.context().unwrap_or(context),
            api: Api::OpenAi,
            revision: revision.map(str::to_owned),
        }
    }

    /// llama-server in router mode answers `/props` with placeholders, unless it is asked about one model.
    pub(super) async fn look_behind_router(&mut self, http: &Http, name: &str) {
        if self.is_router() {
            let query = url::form_urlencoded::Serializer::new(String::new()).append_pair("model", name).finish();
            if let Ok(props) = http.get(&format!("props?{query}")).await {
                self.props = props;
            }
        }
    }

    /// The context size that the server was launched with, if it says.
    pub(super) fn context(&self) -> Option<u32> {
        let sizes = [&self.props["default_generation_settings"]["n_ctx"], &self.model["max_model_len"]];
        sizes.into_iter().find_map(|size| size.as_u64().filter(|size| *size > 0)?.try_into().ok())
    }

    pub(super) fn dialect(&self, name: &str) -> Dialect {
        let mut dialect = if self.is_hosted { Dialect::hosted() } else { Dialect::default() };
        dialect.kind = self.kind();
        dialect.gives_odds = matches!(dialect.kind, ServerKind::LlamaServer | ServerKind::Vllm);
        let defaults = &self.props["default_generation_settings"]["params"];
        let is_set = |penalty: &&str| defaults[*penalty].as_f64().is_some_and(|value| value != 0.0);
        dialect.penalties = Dialect::PENALTIES.into_iter().filter(is_set).collect();
        let template = self.props["chat_template"].as_str().unwrap_or("");
        if self.is_hosted && is_openai_reasoning_model(name) {
            dialect.omitted_fields.push("temperature");
            dialect.thinking = Thinking::Always;
        } else if name.contains("gpt-oss") {
            dialect.thinking = Thinking::Always;
        } else if THINKING_TEMPLATE_SIGNS.iter().any(|sign| template.contains(sign)) {
            dialect.thinking = Thinking::Possible;
        }
        dialect
    }

    fn kind(&self) -> ServerKind {
        let owner = &self.model["owned_by"];
        if owner == "llamacpp" || self.props.get("default_generation_settings").is_some() {
            ServerKind::LlamaServer
        } else if owner == "vllm" || self.model.get("max_model_len").is_some() {
            ServerKind::Vllm
        } else if owner == "organization_owner" || self.props.get("error").is_some() {
            // LM Studio answers a route that it lacks with 200 and an error.
            ServerKind::LmStudio
        } else {
            ServerKind::Other
        }
    }

    fn is_router(&self) -> bool {
        self.props["role"] == "router" || self.props["default_generation_settings"]["n_ctx"] == 0
    }
}

async fn models(http: &Http) -> Result<Vec<Value>, ModelError> {
    #[derive(Deserialize)]
    struct Models {
        data: Vec<Value>,
    }
    match http.get::<Models>("v1/models").await {
        // A gateway in front of Azure may pass on the deployments' routes alone.
        Err(ModelError::Refused { status: 403 | 404, .. }) if http.endpoint.is_azure() => Ok(Vec::new()),
        Err(ModelError::Refused { status: 404, .. }) => {
            Err(ModelError::BadUrl { url: http.endpoint.to_string(), reason: "it has no /v1/models under it".into() })
        }
        listed => Ok(listed?.data),
    }
}

/// Knowing these by name saves two wasted requests. Any other such model is recognised by what it refuses and returns.
fn is_openai_reasoning_model(name: &str) -> bool {
    let family = name.split('-').next().unwrap_or(name);
    ["o1", "o3", "o4"].contains(&family) || ((name == "gpt-5" || name.starts_with("gpt-5-")) && !name.contains("chat"))
}
