//! Access to a local model: deadlines, retries, a breaker, a reply cache and a call meter.

mod breaker;
mod cache;
mod endpoint;
mod error;
mod meter;
mod ollama;
mod request;

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use breaker::Breaker;
pub use cache::Cache;
pub use endpoint::Endpoint;
pub use error::ModelError;
#[doc(hidden)]
pub use meter::Meter;
#[doc(hidden)]
pub use ollama::Ollama;
#[doc(hidden)]
pub use request::{Message, Reply, Request, object_schema, one_of};

const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(800)];

/// What every request to a model is held to.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The context size in tokens. A request that does not fit is an error, never truncated.
    pub context: u32,
    /// For one request, queueing and loading included.
    pub deadline: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { context: 4096, deadline: Duration::from_secs(300) }
    }
}

/// Exactly which model answered. A name alone will not do, since tags move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Identity {
    pub name: String,
    pub digest: String,
    pub url: String,
    pub server_version: String,
    pub context: u32,
}

/// A checked connection to one model. Clones share the connection, breaker, cache and meter.
#[derive(Clone)]
pub struct Model {
    server: Arc<Server>,
    cache: Option<Arc<Cache>>,
    meter: Arc<Meter>,
    repeat: u32,
}

struct Server {
    ollama: Ollama,
    identity: Identity,
    breaker: Breaker,
}

impl Model {
    /// Checks that the server is recent enough and that `name` is installed and runs locally.
    /// Nothing is cached until [`Model::cached`] is called.
    pub async fn connect(endpoint: &Endpoint, name: &str, limits: Limits) -> Result<Self, ModelError> {
        let ollama = Ollama::new(endpoint, limits.deadline)?;
        let identity = ollama.identify(name, limits.context).await?;
        let server = Arc::new(Server { ollama, identity, breaker: Breaker::default() });
        Ok(Self { server, cache: None, meter: Arc::default(), repeat: 0 })
    }

    pub fn identity(&self) -> &Identity {
        &self.server.identity
    }

    /// The same model, with replies stored in and taken from `cache`.
    pub fn cached(&self, cache: impl Into<Arc<Cache>>) -> Self {
        Self { cache: Some(cache.into()), ..self.clone() }
    }

    /// The same model, with its calls counted by `meter`.
    #[doc(hidden)]
    pub fn metered(&self, meter: Arc<Meter>) -> Self {
        Self { meter, ..self.clone() }
    }

    #[doc(hidden)]
    pub fn meter(&self) -> &Meter {
        &self.meter
    }

    /// The same model for another repeat of a case, whose replies are cached apart.
    #[doc(hidden)]
    pub fn for_repeat(&self, repeat: u32) -> Self {
        Self { repeat, ..self.clone() }
    }

    #[doc(hidden)]
    pub async fn chat(&self, request: &Request) -> Result<Reply, ModelError> {
        let identity = self.identity();
        let body = ollama::chat_body(identity, request, self.repeat)?;
        let Some(cache) = &self.cache else {
            self.meter.charge(None)?;
            return self.send(body).await;
        };
        let key = cache::key(identity, &body, self.repeat);
        let _only_asker = cache.turn_for(&key).await;
        self.meter.charge(Some(&key))?;
        if let Some(reply) = cache.get(&key)? {
            self.meter.count_cached();
            return Ok(reply);
        }
        let reply = self.send(body).await.inspect_err(|_| self.meter.forget(&key))?;
        cache.put(&key, &reply)?;
        Ok(reply)
    }

    async fn send(&self, body: String) -> Result<Reply, ModelError> {
        let Server { ollama, breaker, .. } = &*self.server;
        breaker.check()?;
        self.meter.count_sent();
        let mut pauses = RETRY_PAUSES.iter();
        loop {
            let result = ollama.chat(body.clone()).await;
            match (&result, pauses.next()) {
                (Err(error), Some(pause)) if error.may_pass() => tokio::time::sleep(*pause).await,
                _ => {
                    breaker.record(result.as_ref().err());
                    return result;
                }
            }
        }
    }
}
