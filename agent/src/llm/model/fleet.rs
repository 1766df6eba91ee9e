//! The servers that run one model. This checks that they have the same weights, spreads requests among them, and
//! carries on as long as one is still up.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::http::Http;
use super::watch::Watch;
use super::{Api, Breaker, Endpoint, Identity, Limits, ModelError, Reply, ollama, openai};

/// How long to pause before each round of attempts on the servers.
const PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_millis(200), Duration::from_millis(800)];

pub(super) struct Fleet {
    pub(super) identity: Identity,
    pub(super) servers: Vec<Server>,
    pub(super) watch: Watch,
    /// The servers that were already down when connecting.
    absent: Vec<(String, ModelError)>,
}

pub(super) struct Server {
    pub(super) http: Http,
    breaker: Breaker<ModelError>,
    in_flight: AtomicUsize,
}

impl Fleet {
    pub(super) async fn connect(endpoints: &[Endpoint], name: &str, limits: Limits) -> Result<Self, ModelError> {
        // Ollama forwards such names to its cloud, so they must not appear in any request.
        if name.to_lowercase().split(':').skip(1).any(|tag| tag == "cloud" || tag.ends_with("-cloud")) {
            return Err(ModelError::CloudModel(name.into()));
        }
        let (mut servers, mut identities, mut absent) = (Vec::new(), Vec::new(), Vec::new());
        for endpoint in endpoints {
            let http = Http::new(endpoint, limits.deadline)?;
            match identify(&http, name, limits.context).await {
                Ok(identity) => {
                    identities.push(identity);
                    servers.push(Server { http, breaker: Breaker::default(), in_flight: AtomicUsize::new(0) });
                }
                Err(error) if error.may_pass() || matches!(error, ModelError::TimedOut(_)) => {
                    absent.push((endpoint.to_string(), error));
                }
                Err(error) => return Err(error),
            }
        }
        let Some(first) = identities.first() else {
            let none_given = || ModelError::BadUrl { url: String::new(), reason: "none was given".into() };
            return Err(absent.into_iter().next().map_or_else(none_given, |(_, error)| error));
        };
        if let Some(other) = identities.iter().find(|other| other.digest != first.digest) {
            return Err(ModelError::Mismatched { name: name.into(), urls: [first.url.clone(), other.url.clone()] });
        }
        let versions: BTreeSet<&str> = identities.iter().map(|identity| identity.server_version.as_str()).collect();
        let context = identities.iter().map(|identity| identity.context).min().unwrap_or(first.context);
        let identity = Identity { server_version: Vec::from_iter(versions).join("+"), context, ..first.clone() };
        Ok(Self { identity, servers, watch: Watch::new(), absent })
    }

    /// Checks that the servers still have the same weights. A server that cannot be reached passes, since it gives no
    /// evidence of a change.
    pub(super) async fn check_digest(&self) -> Result<(), ModelError> {
        let Identity { name, digest, context, .. } = &self.identity;
        for server in self.live().unwrap_or_default() {
            let has_moved = match identify(&server.http, name, *context).await {
                Ok(now) => now.digest != *digest,
                Err(error) => matches!(
                    error,
                    ModelError::NotInstalled { .. } | ModelError::NotServed { .. } | ModelError::CloudModel(_)
                ),
            };
            if has_moved {
                return Err(ModelError::Moved { name: name.clone(), url: server.http.endpoint.to_string() });
            }
        }
        Ok(())
    }

    /// The servers that are no longer used, each with its last failure.
    pub(super) fn lost(&self) -> Vec<(String, ModelError)> {
        let given_up = |server: &Server| Some((server.http.endpoint.to_string(), server.breaker.tripped()?));
        self.absent.iter().cloned().chain(self.servers.iter().filter_map(given_up)).collect()
    }

    /// The servers still in use, least busy first.
    pub(super) fn live(&self) -> Result<Vec<&Server>, ModelError> {
        let mut live: Vec<&Server> = self.servers.iter().filter(|server| server.breaker.tripped().is_none()).collect();
        live.sort_by_key(|server| server.in_flight.load(Ordering::Relaxed));
        match self.servers.iter().find_map(|server| server.breaker.tripped()) {
            Some(last) if live.is_empty() => Err(ModelError::BreakerOpen(Box::new(last))),
            _ => Ok(live),
        }
    }
}

async fn identify(http: &Http, name: &str, context: u32) -> Result<Identity, ModelError> {
    match http.endpoint.api() {
        Api::Ollama => ollama::identify(http, name, context).await,
        Api::OpenAi => openai::identify(http, name, context).await,
    }
}

/// Tries each server in turn and then, after a pause, retries those whose failure may be temporary. However often a
/// request is retried, it counts as one failure against a server.
pub(super) async fn send(servers: &[&Server], body: &str) -> Result<Reply, ModelError> {
    let mut failures: Vec<Option<ModelError>> = vec![None; servers.len()];
    let mut result = Err(ModelError::Garbled("no server was asked".into()));
    'rounds: for pause in PAUSES {
        let is_hopeful = |failure: &Option<ModelError>| failure.as_ref().is_none_or(ModelError::may_pass);
        if !pause.is_zero() && failures.iter().any(is_hopeful) {
            tokio::time::sleep(pause).await;
        }
        for (server, failure) in servers.iter().zip(&mut failures).filter(|(_, failure)| is_hopeful(failure)) {
            result = server.chat(body).await;
            // A context overflow is the request's fault and not the server's, so it does not count against the server.
            *failure = result.as_ref().err().filter(|error| **error != ModelError::Overflow).cloned();
            if failure.is_none() {
                server.breaker.record(None);
                break 'rounds;
            }
        }
    }
    for (server, failure) in servers.iter().zip(failures).filter(|(_, failure)| failure.is_some()) {
        server.breaker.record(failure);
    }
    result
}

impl Server {
    async fn chat(&self, body: &str) -> Result<Reply, ModelError> {
        self.in_flight.fetch_add(1, Ordering::Relaxed);
        let result = match self.http.endpoint.api() {
            Api::Ollama => ollama::chat(&self.http, body).await,
            Api::OpenAi => openai::chat(&self.http, body).await,
        };
        self.in_flight.fetch_sub(1, Ordering::Relaxed);
        result
    }
}
