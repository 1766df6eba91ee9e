//! Flags, environment and settings, resolved once into what the commands need.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jiff::civil::Date;
use munshi_agent::Agent;
use munshi_agent::internal::AgentInternals;
use munshi_agent::internal::Classifier;
use munshi_agent::internal::desk::Desk;
use munshi_agent::internal::sales::Warehouse;
use munshi_agent::internal::tariff::{Meaning, Tariff};
use munshi_agent::model::{Model, ModelError};
use serde::Serialize;
use tokio::sync::Notify;

use super::flags::Global;
use super::home::Home;
use super::settings::Settings;
use crate::engine::error::Error;
use crate::engine::variant::Variant;
use crate::report::Page;
use crate::report::terminal::{embedding_progress, note, print, print_json, warn};

/// What a command or a request to the page starts its work from.
pub(crate) struct Context {
    pub(crate) home: Home,
    pub(crate) settings: Settings,
    pub(crate) flags: Global,
    /// Every model connected so far, so that what befell their servers can be reported at the end.
    pub(super) connected: Mutex<Vec<Model>>,
    /// Notified when a command is about to start other programs, which Ctrl-C must then end too.
    pub(crate) runs_programs: Notify,
}

impl Context {
    pub(crate) fn new(flags: Global, may_be_new: bool) -> Result<Self, Error> {
        let home = Home::at(flags.home.clone().unwrap_or_else(|| ".".into()));
        if home.folder().is_file() {
            return Err(Error::Usage(format!("the home {} is a file; give a folder", home.folder().display())));
        }
        if !may_be_new && !home.folder().exists() {
            warn(&format!("the home {} does not exist yet", home.folder().display()));
        }
        Ok(Self {
            settings: Settings::read(&home)?,
            home,
            flags,
            connected: Mutex::default(),
            runs_programs: Notify::new(),
        })
    }

    pub(crate) fn as_of(&self) -> Date {
        self.flags.as_of.unwrap_or_else(today)
    }

    /// The variant at `path`, or else the prompt in force.
    pub(crate) fn variant(&self, path: Option<&Path>) -> Result<Variant, Error> {
        if let Some(path) = path {
            return Variant::read(&self.locate(path));
        }
        if !self.home.soul_path().exists() {
            note("There is no SOUL.md in the home, so the built-in one is used.");
        }
        self.home.soul()
    }

    /// Finds a file that the user named: from the current folder, or else inside the home.
    pub(crate) fn locate(&self, path: &Path) -> PathBuf {
        Some(self.home.join(path)).filter(|inside| !path.exists() && inside.exists()).unwrap_or_else(|| path.into())
    }

    /// The agent as the owner meets it. Her conversations are never cached.
    pub(crate) async fn agent(&self) -> Result<Agent, Error> {
        self.agent_on(self.model().await?)
    }

    /// For work that is worth doing without the model, should it be down. A set-up that would send
    /// her data away is still refused.
    pub(crate) async fn agent_or_rules(&self) -> Result<Agent, Error> {
        self.agent_on(self.model_or_rules().await?)
    }

    /// The model, or `None` with a warning if it cannot be used.
    pub(super) async fn model_or_rules(&self) -> Result<Option<Model>, Error> {
        match self.model().await {
            Err(Error::Model(error))
                if !matches!(
                    error,
                    ModelError::NotLoopback(_) | ModelError::CloudModel(_) | ModelError::BadUrl { .. }
                ) =>
            {
                warn(&format!("going on by rules alone, with no advice from the model: {error}"));
                Ok(None)
            }
            model => model,
        }
    }

    pub(crate) fn agent_on(&self, model: Option<Model>) -> Result<Agent, Error> {
        // Rules do not read the prompt, so with no model there is nothing to say about it.
        let soul = if model.is_some() { self.variant(None)? } else { self.home.soul()? }.soul;
        model.iter().for_each(|model| self.warn_if_moved(model));
        let agent = Agent::new(soul, model, self.as_of()).at_home(self.home.folder());
        Ok(agent.with_rules(self.settings.rules()).with_classifier(self.classifier()?))
    }

    pub(crate) fn classifier(&self) -> Result<Classifier, Error> {
        let tariff = Tariff::existing(self.home.folder())?.map(Arc::new);
        let name = self.flags.embedding_model.as_deref().or(self.settings.embedding_model.as_deref());
        let meaning = match name.and_then(super::servers::real_model).filter(|_| tariff.is_some()) {
            Some(name) => Some(Arc::new(Meaning::new(
                (self.endpoints(&[], name)?, name.into(), self.limits()),
                self.home.state("vectors.sqlite"),
                embedding_progress(),
            ))),
            None => None,
        };
        Ok(Classifier { tariff, meaning, model_chooses: self.settings.model_chooses_code.unwrap_or(true) })
    }

    pub(crate) fn desk(&self) -> Result<Desk, Error> {
        Ok(Desk::open(self.home.folder(), self.settings.rules(), self.as_of())?)
    }

    pub(crate) fn warehouse(&self) -> Result<Warehouse, Error> {
        Ok(Warehouse::open(self.home.folder(), self.settings.sales.clone(), today())?)
    }

    pub(crate) fn show(&self, json: &impl Serialize, page: &Page) -> Result<(), Error> {
        if self.flags.json { print_json(json) } else { print(|out| out.write_all(page.plain().as_bytes())) }
    }
}

pub(crate) fn today() -> Date {
    jiff::ZonedDateTime::now().date()
}

/// Trials wait on the server, so one thread serves any number of them.
pub(crate) fn runtime() -> Result<tokio::runtime::Runtime, Error> {
    let built = tokio::runtime::Builder::new_current_thread().enable_all().build();
    built.map_err(|error| Error::Usage(format!("cannot start: {error}")))
}
