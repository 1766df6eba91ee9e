//! The one HTTP client: no proxy, no redirect, a deadline and a size limit on every exchange.

use std::error::Error;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::Instant;

use super::backoff::{self, Backoff};
use super::{Endpoint, ModelError};

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
const LOOKUP_DEADLINE: Duration = Duration::from_secs(20);
const MAX_REPLY_BYTES: usize = 16 << 20;
/// How Ollama, llama-server, vLLM, OpenAI, Groq and LM Studio each say that a request is too large.
const OVERFLOW_SIGNS: [&str; 9] = [
    "exceeds the context length",
    "exceed_context_size_error",
    "exceeds the available context size",
    "maximum context length",
    "context_length_exceeded",
    "reduce the length of the messages",
    "context the overflows",
    "greater than the context length",
    "Context size has been exceeded",
];

pub(super) struct Http {
    client: reqwest::Client,
    pub(super) endpoint: Endpoint,
    /// The model's name, which Azure wants in the path.
    model: String,
    deadline: Duration,
    backoff: Backoff,
}

/// A server's whole answer, whatever its status.
pub(super) struct Response<'a> {
    pub(super) status: StatusCode,
    pub(super) body: Vec<u8>,
    wait_asked_for: Option<Duration>,
    key: Option<&'a str>,
}

impl Http {
    pub(super) fn new(endpoint: &Endpoint, model: &str, deadline: Duration) -> Result<Self, ModelError> {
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
        Ok(Self { client, endpoint: endpoint.clone(), model: model.into(), deadline, backoff: Backoff::default() })
    }

    /// Returns true while a wait that the server asked for is not over.
    pub(super) fn is_backing_off(&self) -> bool {
        self.backoff.is_waiting()
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T, ModelError> {
        self.exchange(|| self.client.get(self.endpoint.route(route, &self.model)), LOOKUP_DEADLINE).await?.json()
    }

    /// A POST that only reads facts, and so gets the short deadline of a GET.
    pub(super) async fn look_up<T: DeserializeOwned>(&self, route: &str, body: &str) -> Result<T, ModelError> {
        self.exchange(|| self.posting(route, body), LOOKUP_DEADLINE).await?.json()
    }

    pub(super) async fn post<T: DeserializeOwned>(&self, route: &str, body: &str) -> Result<T, ModelError> {
        self.post_unread(route, body).await?.json()
    }

    /// As [`Http::post`], for a caller that needs the body of a refusal.
    pub(super) async fn post_unread(&self, route: &str, body: &str) -> Result<Response<'_>, ModelError> {
        let response = self.exchange(|| self.posting(route, body), self.deadline).await?;
        if response.status.is_success() {
            self.backoff.note_served();
        }
        Ok(response)
    }

    /// Sends a request to an address of the caller's, which must be on this client's endpoint.
    pub(super) async fn send(
        &self,
        method: &Method,
        url: &Url,
        headers: &HeaderMap,
        body: &str,
    ) -> Result<Response<'_>, ModelError> {
        let request =
            || self.client.request(method.clone(), url.clone()).headers(headers.clone()).body(body.to_owned());
        let response = self.exchange(request, self.deadline).await?;
        if response.status.is_success() {
            self.backoff.note_served();
        }
        Ok(response)
    }

    fn posting(&self, route: &str, body: &str) -> RequestBuilder {
        let post = self.client.post(self.endpoint.route(route, &self.model));
        post.header("content-type", "application/json").body(body.to_owned())
    }

    /// Sends a request, and again after each wait that the server asks for. One attempt may take `attempt_limit`, and
    /// all the attempts and waits together may take the deadline.
    async fn exchange(
        &self,
        request: impl Fn() -> RequestBuilder,
        attempt_limit: Duration,
    ) -> Result<Response<'_>, ModelError> {
        // A library's caller may give `Duration::MAX`, which no clock can add.
        let deadline = Instant::now() + self.deadline.min(Duration::from_secs(u32::MAX.into()));
        loop {
            self.backoff.wait(deadline).await?;
            let request = request().timeout(attempt_limit.min(deadline - Instant::now()));
            let response = self.attempt(request, attempt_limit.min(self.deadline)).await?;
            match response.wait_asked_for.map(|wait| (wait, response.refusal())) {
                Some((wait, refusal)) if refusal.may_pass() => self.backoff.begin(wait, refusal),
                _ => return Ok(response),
            }
        }
    }

    async fn attempt(&self, request: RequestBuilder, deadline: Duration) -> Result<Response<'_>, ModelError> {
        let lost = |error: reqwest::Error| match error.is_timeout() && !error.is_connect() {
            true => ModelError::TimedOut(deadline.as_secs()),
            false => unreachable(&self.endpoint, &error),
        };
        let mut response = self.endpoint.authorise(request).send().await.map_err(lost)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(ModelError::Garbled(format!("it is over {} MB", MAX_REPLY_BYTES >> 20)));
            }
        }
        let wait_asked_for = backoff::wait_asked_for(response.headers());
        Ok(Response { status: response.status(), body, wait_asked_for, key: self.endpoint.key() })
    }
}

impl Response<'_> {
    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T, ModelError> {
        if !self.status.is_success() {
            return Err(self.refusal());
        }
        serde_json::from_slice(&self.body).map_err(|_| {
            // LM Studio reports some errors with the status 200.
            match serde_json::from_slice::<Value>(&self.body).is_ok_and(|body| !body["error"].is_null()) {
                true => self.refusal(),
                false => ModelError::Garbled(format!("it begins {:?}", opening(&self.text()))),
            }
        })
    }

    fn refusal(&self) -> ModelError {
        refusal(self.status.as_u16(), &self.text())
    }

    /// A server may quote the key in its complaint, and complaints go into reports.
    fn text(&self) -> String {
        let text = String::from_utf8_lossy(&self.body);
        self.key.map_or_else(|| text.to_string(), |key| text.replace(key, "[the key]"))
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
    // A rate limit on tokens also advises a shorter request.
    if status != 429 && OVERFLOW_SIGNS.iter().any(|sign| body.contains(sign)) {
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
