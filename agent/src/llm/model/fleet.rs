//! The servers that run one model. This checks that they have the same weights, spreads requests among them, and
//! carries on as long as one is still up.

use std::collections::BTreeSet;
use std::time::Duration;

use super::call::Call;
use super::dialect::Dialect;
use super::http::Http;
use super::server::Server;
use super::watch::Watch;
use super::{Api, Endpoint, Identity, Limits, ModelError, Reply, ollama, openai};

/// How long to pause before each round of attempts on the servers.
const PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_millis(200), Duration::from_millis(800)];

pub(super) struct Fleet {
    pub(super) identity: Identity,
    /// The dialect as it was known on connecting. Cache keys are made with it, so that they do not depend on how much a
    /// run has learned since.
    pub(super) first_dialect: Dialect,
    pub(super) servers: Vec<Server>,
    pub(super) watch: Watch,
    /// The servers that were already down when connecting.
    absent: Vec<(String, ModelError)>,
}

impl Fleet {
    pub(super) async fn connect(endpoints: &[Endpoint], name: &str, limits: Limits) -> Result<Self, ModelError> {
        // Ollama forwards such names to its cloud, so they must not appear in any request.
        if name.to_lowercase().split(':').skip(1).any(|tag| tag == "cloud" || tag.ends_with("-cloud")) {
            return Err(ModelError::CloudModel(name.into()));
        }
        let (mut servers, mut identities, mut absent) = (Vec::new(), Vec::new(), Vec::new());
        for endpoint in endpoints {
            let http = Http::new(endpoint, name, limits.deadline)?;
            let connected = match endpoint.api() {
                Api::Ollama => ollama::connect(&http, name, limits.context).await,
                Api::OpenAi => openai::connect(&http, name, limits.context).await,
            };
            match connected {
                Ok((identity, dialect)) => {
                    identities.push(identity);
                    servers.push(Server::new(http, dialect));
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
        let first_dialect = servers[0].dialect().clone();
        Ok(Self { identity, first_dialect, servers, watch: Watch::new(), absent })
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
        live.sort_by_key(|server| server.busyness());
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
pub(super) async fn send(servers: &[&Server], call: &Call<'_>) -> Result<Reply, ModelError> {
    let mut failures: Vec<Option<ModelError>> = vec![None; servers.len()];
    let mut is_worth_asking = vec![true; servers.len()];
    let mut result = Err(ModelError::Garbled("no server was asked".into()));
    'rounds: for pause in PAUSES {
        if !pause.is_zero() && is_worth_asking.contains(&true) {
            tokio::time::sleep(pause).await;
        }
        for (index, (server, failure)) in servers.iter().zip(&mut failures).enumerate() {
            if !is_worth_asking[index] {
                continue;
            }
            result = server.chat(call).await;
            *failure = result.as_ref().err().filter(|error| !error.is_about_the_request()).cloned();
            // A server that named its own wait has already been waited for, as long as the deadline allows.
            is_worth_asking[index] =
                failure.as_ref().is_some_and(ModelError::may_pass) && !server.http.is_backing_off();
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
