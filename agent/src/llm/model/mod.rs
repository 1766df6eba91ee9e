//! Access to a model: deadlines, retries, a breaker, a reply cache and a call meter.

mod azure;
mod backoff;
mod breaker;
mod cache;
mod call;
mod completion;
mod dialect;
mod endpoint;
mod error;
mod fleet;
mod http;
mod meter;
mod odds;
mod ollama;
mod openai;
mod request;
mod server;
mod service;
mod watch;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::thinking::without_thinking;
pub use breaker::Breaker;
pub use cache::Cache;
use call::Call;
use completion::Completion;
use dialect::{Dialect, Thinking};
pub use endpoint::{Api, Endpoint};
pub use error::ModelError;
use fleet::Fleet;
pub use meter::Meter;
pub use odds::Odds;
use request::OddsUse;
pub use request::{Message, Reply, Request, ToolCall, Usage, object_schema, one_of};
pub use service::Service;

/// The limits that apply to every request to a model.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The context size in tokens. A request that does not fit is an error, never truncated.
    pub context: u32,
    /// The deadline for one request, including time spent in a queue and loading the model.
    pub deadline: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self { context: 4096, deadline: Duration::from_secs(300) }
    }
}

/// Identifies exactly which model answered. A name is not enough, since a tag can be pointed at new weights.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Identity {
    pub name: String,
    pub digest: String,
    pub url: String,
    pub server_version: String,
    pub context: u32,
    #[serde(default)]
    pub api: Api,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
}

impl Identity {
    /// Whether new weights are sure to change the digest.
    pub fn is_exact(&self) -> bool {
        self.api == Api::Ollama || self.revision.is_some()
    }
}

/// Normalises a model's name, so that two spellings of one name compare equal.
pub fn tag(name: &str) -> String {
    name.to_lowercase().trim_end_matches(":latest").to_owned()
}

/// A checked connection to one model. Clones share the connection, breaker, cache and meter.
#[derive(Clone)]
pub struct Model {
    fleet: Arc<Fleet>,
    cache: Option<Arc<Cache>>,
    meter: Arc<Meter>,
    repeat: u32,
    /// What its replies have cost since `for_trial` made it. `None` until there is one.
    usage: Arc<Mutex<Option<Usage>>>,
}

impl Model {
    /// Checks that the server is recent enough and that `name` is installed and runs locally.
    /// Nothing is cached until [`Model::cached`] is called.
    pub async fn connect(endpoint: &Endpoint, name: &str, limits: Limits) -> Result<Self, ModelError> {
        Self::connect_all(std::slice::from_ref(endpoint), name, limits).await
    }

    /// As [`Model::connect`], with requests spread over several servers. All must have the same
    /// model under `name`, and at least one must be up.
    pub async fn connect_all(endpoints: &[Endpoint], name: &str, limits: Limits) -> Result<Self, ModelError> {
        let fleet = Arc::new(Fleet::connect(endpoints, name, limits).await?);
        Ok(Self { fleet, cache: None, meter: Arc::default(), repeat: 0, usage: Arc::default() })
    }

    pub fn identity(&self) -> &Identity {
        &self.fleet.identity
    }

    /// The same model, with replies stored in and taken from `cache`.
    pub fn cached(&self, cache: impl Into<Arc<Cache>>) -> Self {
        Self { cache: Some(cache.into()), ..self.clone() }
    }

    /// Sends one request, or takes its reply from the cache. In a search, it counts against the budget.
    ///
    /// The reply never holds the model's thinking. A model that cannot stop thinking is allowed more tokens than the
    /// request asks for, and it is an error if it still reaches no answer.
    pub async fn chat(&self, request: &Request) -> Result<Reply, ModelError> {
        let reply = self.stored_or_sent(&Call { identity: self.identity(), request, repeat: self.repeat }).await?;
        let mut usage = self.usage.lock().unwrap_or_else(PoisonError::into_inner);
        *usage = Some(usage.map_or(reply.usage, |so_far| so_far.plus(reply.usage)));
        Ok(Reply { text: without_thinking(&reply.text).into_owned(), ..reply })
    }

    /// As [`Model::chat`], for a caller that acts on the odds of the reply's tokens if the server gives them.
    pub(crate) async fn chat_to_decide(&self, request: Request) -> Result<(Reply, Option<Odds>), ModelError> {
        self.chat_using_odds(request, OddsUse::Deciding).await
    }

    async fn chat_using_odds(&self, request: Request, odds_use: OddsUse) -> Result<(Reply, Option<Odds>), ModelError> {
        let mut reply = self.chat(&Request { odds_use: Some(odds_use), ..request }).await?;
        let odds = reply.odds.take();
        Ok((reply, odds))
    }

    async fn stored_or_sent(&self, call: &Call<'_>) -> Result<Reply, ModelError> {
        let Some(cache) = &self.cache else {
            self.meter.charge(None)?;
            return self.send(call).await;
        };
        // Asking for odds does not change a reply, so it is part of the key only where they decide something.
        let gives_odds = call.request.odds_use == Some(OddsUse::Deciding);
        let keyed = Dialect { gives_odds, ..self.fleet.first_dialect.clone() };
        let key = cache::key(call.identity, &server::chat_body(call, &keyed)?, self.repeat);
        let _only_asker = cache.turn_for(&key).await;
        self.meter.charge(Some(&key))?;
        if let Some(stored) = cache.get(&key)? {
            if let Some(reply) = self.still_good(call, stored) {
                self.meter.count_cached();
                return Ok(reply);
            }
            cache.remove(&key)?;
        }
        let reply = self.send(call).await.inspect_err(|_| self.meter.forget(&key))?;
        let is_confirmed = self.confirm_if_due().await?;
        // If the cache cannot be written, as on a full disk, every later reply would be computed and then lost too, so
        // sending stops.
        cache.put(&key, &reply).inspect_err(|error| self.fleet.watch.halt(error))?;
        if !is_confirmed {
            self.fleet.watch.took_on_trust(cache, key);
        }
        Ok(reply)
    }

    /// Returns the stored reply, unless it may be a failure of the set-up that an earlier release took for an answer.
    fn still_good(&self, call: &Call, stored: cache::Stored) -> Option<Reply> {
        let (completion, dialect) = (Completion::from(stored.reply), &self.fleet.first_dialect);
        let can_think = dialect.thinking != Thinking::Unknown;
        let may_be_thinking = if stored.is_unchecked {
            can_think || completion.is_blank() || completion.shows_thinking()
        } else {
            // The server may have filed the whole reply as thinking.
            can_think && completion.is_empty()
        };
        (!may_be_thinking && !call.lost_its_schema(&completion, dialect)).then_some(completion.reply)
    }

    /// Returns true if the digest was checked again.
    async fn confirm_if_due(&self) -> Result<bool, ModelError> {
        let is_due = self.fleet.watch.is_due();
        if is_due {
            self.confirm().await?;
        }
        self.fleet.watch.halted().map(|()| is_due)
    }

    /// A vector for each text, of unit length. A text longer than the model reads is cut.
    pub(crate) async fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        let (servers, identity) = (self.fleet.live()?, self.identity());
        let body = serde_json::json!({"model": identity.name, "input": texts}).to_string();
        let mut vectors = match identity.api {
            Api::Ollama => ollama::embed(&servers[0].http, &body).await?,
            Api::OpenAi => openai::embed(&servers[0].http, &body).await?,
        };
        self.confirm_if_due().await?;
        for vector in &mut vectors {
            let length = vector.iter().map(|part| part * part).sum::<f32>().sqrt();
            vector.iter_mut().for_each(|part| *part /= length);
        }
        let is_sound = |vector: &Vec<f32>| {
            !vector.is_empty() && vector.len() == vectors[0].len() && vector.iter().all(|part| part.is_finite())
        };
        match vectors.len() == texts.len() && vectors.iter().all(is_sound) {
            true => Ok(vectors),
            false => Err(ModelError::Garbled("it does not hold one vector for each text".into())),
        }
    }

    async fn send(&self, call: &Call<'_>) -> Result<Reply, ModelError> {
        self.fleet.watch.halted()?;
        let servers = self.fleet.live()?;
        self.meter.count_sent();
        fleet::send(&servers, call).await
    }
}

/// What the harness needs of a model, beyond its stable interface.
#[expect(async_fn_in_trait, reason = "it has one implementation, whose futures are Send")]
pub trait ModelInternals {
    /// How many servers answered when it connected.
    fn servers(&self) -> usize;

    /// The servers that are no longer used, each with its last failure.
    fn lost_servers(&self) -> Vec<(String, ModelError)>;

    /// Whether every Ollama server says that its own calls to its cloud are off.
    async fn cloud_disabled(&self) -> bool;

    /// What is known so far of how the model differs from an ordinary one, in ways that bear on a score.
    fn caveats(&self) -> Vec<&'static str>;

    /// The caveats that were found while requests were being sent, and were not known on connecting.
    fn new_caveats(&self) -> Vec<&'static str>;

    fn uncached(self) -> Self;

    /// The same model, using `cache` only if it has none already.
    fn cached_by_default(&self, cache: &Arc<Cache>) -> Self;

    /// The same model, with its calls counted by `meter`.
    fn metered(&self, meter: Arc<Meter>) -> Self;

    fn meter(&self) -> &Meter;

    /// Returns the same model for one trial, which is this repeat of its case. Each repeat's replies are cached separately.
    fn for_trial(&self, repeat: u32) -> Self;

    /// What the trial's replies have cost so far, counting one from the cache as it first cost. `None` if there is none.
    fn usage(&self) -> Option<Usage>;

    /// Checks that the servers still have the weights that they had at first. If not, no reply since
    /// [`Model::confirmed_at`] can be trusted, and nothing more is sent.
    async fn confirm(&self) -> Result<(), ModelError>;

    fn confirmed_at(&self) -> Instant;

    /// As [`Model::chat`], with the odds of the reply's tokens if the server gives them.
    async fn chat_with_odds(&self, request: Request) -> Result<(Reply, Option<Odds>), ModelError>;
}

impl ModelInternals for Model {
    fn servers(&self) -> usize {
        self.fleet.servers.len()
    }

    fn lost_servers(&self) -> Vec<(String, ModelError)> {
        self.fleet.lost()
    }

    async fn cloud_disabled(&self) -> bool {
        for server in &self.fleet.servers {
            if !ollama::cloud_disabled(&server.http).await {
                return false;
            }
        }
        true
    }

    fn caveats(&self) -> Vec<&'static str> {
        let caveats = self.fleet.servers.iter().flat_map(|server| server.dialect().caveats());
        BTreeSet::from_iter(caveats).into_iter().collect()
    }

    fn new_caveats(&self) -> Vec<&'static str> {
        let known = self.fleet.first_dialect.caveats();
        self.caveats().into_iter().filter(|caveat| !known.contains(caveat)).collect()
    }

    fn cached_by_default(&self, cache: &Arc<Cache>) -> Self {
        self.cached(self.cache.as_ref().unwrap_or(cache).clone())
    }

    fn uncached(self) -> Self {
        Self { cache: None, ..self }
    }

    fn metered(&self, meter: Arc<Meter>) -> Self {
        Self { meter, ..self.clone() }
    }

    fn meter(&self) -> &Meter {
        &self.meter
    }

    fn usage(&self) -> Option<Usage> {
        *self.usage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn for_trial(&self, repeat: u32) -> Self {
        Self { repeat, usage: Arc::default(), ..self.clone() }
    }

    async fn confirm(&self) -> Result<(), ModelError> {
        self.fleet.watch.confirm(self.fleet.check_digest()).await
    }

    fn confirmed_at(&self) -> Instant {
        self.fleet.watch.confirmed_at()
    }

    async fn chat_with_odds(&self, request: Request) -> Result<(Reply, Option<Odds>), ModelError> {
        self.chat_using_odds(request, OddsUse::Ranking).await
    }
}
