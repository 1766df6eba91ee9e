//! The one HTTP client: no proxy, no redirect, a deadline and a size limit on every exchange.

use std::error::Error;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Endpoint, ModelError};

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
const LOOKUP_DEADLINE: Duration = Duration::from_secs(20);
const MAX_REPLY_BYTES: usize = 16 << 20;
/// How Ollama, llama-server, vLLM and their imitators each say that a request is too large.
const OVERFLOW_SIGNS: [&str; 4] =
    ["exceeds the context length", "exceed_context_size_error", "maximum context length", "context_length_exceeded"];

pub(super) struct Http {
    client: reqwest::Client,
    pub(super) endpoint: Endpoint,
    deadline: Duration,
}

impl Http {
    pub(super) fn new(endpoint: &Endpoint, deadline: Duration) -> Result<Self, ModelError> {
        let loopback = [SocketAddr::from((Ipv4Addr::LOCALHOST, 0)), SocketAddr::from((Ipv6Addr::LOCALHOST, 0))];
        // reqwest would otherwise send even loopback traffic through HTTP_PROXY, and follow redirects.
        let client = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .resolve_to_addrs("localhost", &loopback)
            .connect_timeout(CONNECT_DEADLINE)
            // Reading the system's certificates takes longer than a small run.
            .tls_built_in_root_certs(endpoint.is_encrypted())
            .build()
            .map_err(|error| ModelError::Unreachable { url: endpoint.to_string(), reason: root_cause(&error) })?;
        Ok(Self { client, endpoint: endpoint.clone(), deadline })
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T, ModelError> {
        self.exchange(self.client.get(self.endpoint.route(route)), LOOKUP_DEADLINE.min(self.deadline)).await
    }

    pub(super) async fn post<T: DeserializeOwned>(&self, route: &str, body: &str) -> Result<T, ModelError> {
        let post = self.client.post(self.endpoint.route(route)).header("content-type", "application/json");
        self.exchange(post.body(body.to_owned()), self.deadline).await
    }

    async fn exchange<T: DeserializeOwned>(
        &self,
        mut request: reqwest::RequestBuilder,
        deadline: Duration,
    ) -> Result<T, ModelError> {
        let lost = |error: reqwest::Error| match error.is_timeout() && !error.is_connect() {
            true => ModelError::TimedOut(deadline.as_secs()),
            false => unreachable(&self.endpoint, &error),
        };
        if let Some(key) = self.endpoint.key() {
            request = request.bearer_auth(key);
        }
        let mut response = request.timeout(deadline).send().await.map_err(lost)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(ModelError::Garbled(format!("it is over {} MB", MAX_REPLY_BYTES >> 20)));
            }
        }
        // A server may quote the key in its complaint, and complaints go into reports.
        let text = || match self.endpoint.key() {
            Some(key) => String::from_utf8_lossy(&body).replace(key, "[the key]"),
            None => String::from_utf8_lossy(&body).into_owned(),
        };
        if !response.status().is_success() {
            return Err(refusal(response.status().as_u16(), &text()));
        }
        serde_json::from_slice(&body).map_err(|_| ModelError::Garbled(format!("it begins {:?}", opening(&text()))))
    }
}

fn unreachable(endpoint: &Endpoint, error: &reqwest::Error) -> ModelError {
    let (url, reason) = (endpoint.to_string(), root_cause(error));
    if reason.contains("certificate") {
        return ModelError::Untrusted { url, reason };
    }
    ModelError::Unreachable { url, reason }
}

fn refusal(status: u16, body: &str) -> ModelError {
    if OVERFLOW_SIGNS.iter().any(|sign| body.contains(sign)) {
        return ModelError::Overflow;
    }
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let stated = [&json["error"], &json["error"]["message"], &json["message"]].into_iter().find_map(Value::as_str);
    let message = opening(stated.unwrap_or(body));
    if status == 401 { ModelError::Unauthorised(message) } else { ModelError::Refused { status, message } }
}

fn opening(text: &str) -> String {
    text.chars().take(300).collect()
}

fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
