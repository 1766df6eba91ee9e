//! Which model to use and where, from the flags, the environment and the settings.

use std::sync::PoisonError;
use std::time::Duration;

use munshi_agent::internal::ModelInternals;
use munshi_agent::model::{Endpoint, Limits, Model, ModelError};

use super::context::Context;
use super::digests;
use super::ledger::Ledger;
use crate::engine::error::Error;
use crate::report::terminal::warn;

const DEFAULT_MODEL: &str = "qwen3:8b";
/// Not OPENAI_API_KEY, which people set for another server altogether.
const KEY_VARIABLE: &str = "MUNSHI_API_KEY";

/// `None` for the name that asks for no model.
pub(crate) fn real_model(name: &str) -> Option<&str> {
    Some(name).filter(|name| !name.is_empty() && !name.eq_ignore_ascii_case("none"))
}

impl Context {
    pub(crate) fn chosen_model(&self) -> Option<&str> {
        self.flags.model.as_deref().filter(|name| !name.is_empty()).or(self.settings.model.as_deref())
    }

    /// `None` for rules alone.
    pub(crate) fn model_name(&self) -> Option<&str> {
        real_model(self.chosen_model().unwrap_or(DEFAULT_MODEL))
    }

    pub(crate) fn endpoint(&self, url: &str) -> Result<Endpoint, ModelError> {
        let endpoint = if self.flags.allow_remote { Endpoint::anywhere(url) } else { Endpoint::local(url) }?;
        match std::env::var(KEY_VARIABLE).unwrap_or_default().trim() {
            "" => Ok(endpoint),
            key => endpoint.with_key(key),
        }
    }

    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.context = self.flags.context.or(self.settings.context).map_or(limits.context, u32::from);
        limits.deadline = self
            .flags
            .timeout
            .or(self.settings.timeout)
            .map_or(limits.deadline, |seconds| Duration::from_secs(seconds.get().min(86_400)));
        limits
    }

    pub(crate) async fn model(&self) -> Result<Option<Model>, Error> {
        self.model_at(&[], self.chosen_model().unwrap_or(DEFAULT_MODEL)).await
    }

    pub(crate) async fn model_at(&self, urls: &[String], name: &str) -> Result<Option<Model>, Error> {
        match real_model(name) {
            Some(name) => Ok(Some(self.connect_at(urls, name).await?)),
            None => Ok(None),
        }
    }

    pub(crate) async fn connect(&self, name: &str) -> Result<Model, Error> {
        self.connect_at(&[], name).await
    }

    async fn connect_at(&self, urls: &[String], name: &str) -> Result<Model, Error> {
        let model = Model::connect_all(&self.endpoints(urls, name)?, name, self.limits()).await?;
        self.connected.lock().unwrap_or_else(PoisonError::into_inner).push(model.clone());
        Ok(model)
    }

    /// Where to ask for the model `name`: at `urls`, or else at the usual servers.
    pub(crate) fn endpoints(&self, urls: &[String], name: &str) -> Result<Vec<Endpoint>, ModelError> {
        let lists = [urls.join(","), self.flags.url.join(","), self.settings.url.clone().unwrap_or_default()];
        let given = lists.iter().map(|list| list.trim_matches([',', ' '])).find(|list| !list.is_empty()).unwrap_or("");
        let api = self.flags.api.or(self.settings.api).unwrap_or_default();
        let revision = self.flags.revision.as_deref().or(self.settings.revision.as_deref()).filter(|it| !it.is_empty());
        // The revision names today's weights, and not those that they are compared with.
        let revision = revision.filter(|_| urls.is_empty() && self.model_name() == Some(name));
        let endpoint = |url| Ok(self.endpoint(url)?.speaking(api).with_revision(revision));
        given.split(',').filter(|url| given.is_empty() || !url.trim().is_empty()).map(endpoint).collect()
    }

    /// Whether the model's name now points at weights that no gate has passed.
    pub(crate) fn moved(&self, model: &Model) -> Result<Option<String>, Error> {
        // A question asked in some other folder leaves nothing behind in it.
        let is_a_home = self.home.soul_path().exists() || self.home.state("").exists();
        let ledger = is_a_home.then(|| Ledger::open(&self.home)).transpose()?;
        digests::moved(&self.home, ledger.as_ref(), model.identity())
    }

    pub(crate) fn warn_if_moved(&self, model: &Model) {
        let unchecked = |error| Some(format!("cannot tell whether the model has changed: {error}"));
        self.moved(model).unwrap_or_else(unchecked).inspect(|warning| warn(warning));
    }

    /// What befell the servers while the command ran.
    pub(crate) fn warn_of_servers(&self) {
        for model in self.connected.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            model.lost_servers().iter().for_each(|(url, error)| warn(&format!("{url} was given up: {error}")));
            model.new_caveats().into_iter().for_each(warn);
            if !model.identity().is_exact() && model.meter().cached() > 0 {
                warn(
                    "replies came from the cache, and this server gives no digest; if its weights have changed, pass --revision or --no-cache",
                );
            }
        }
    }
}
