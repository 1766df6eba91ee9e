//! What the agent was set up with, which the conversation, the tools and the specialists all read.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::civil::Date;

use crate::data::sales::{Marts, SalesError};
use crate::data::store::{Store, StoreError};
use crate::data::tariff::{Meaning, Tariff};
use crate::domain::reconcile::Rules;
use crate::llm::model::Model;
use crate::llm::soul::Soul;

#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) soul: Arc<Soul>,
    pub(crate) model: Option<Model>,
    /// The date that the agent takes to be today.
    pub(crate) as_of: Date,
    /// The folder that holds the owner's files and stores.
    pub(crate) home: Option<PathBuf>,
    pub(crate) rules: Rules,
    pub(crate) classifier: Classifier,
}

impl Context {
    pub(crate) fn marts(&self) -> Result<Option<Marts>, SalesError> {
        Ok(self.home.as_deref().map(Marts::open).transpose()?.flatten())
    }

    /// Opens the store if it exists. It is never created just to be read.
    pub(crate) fn store(&self) -> Result<Option<Store>, StoreError> {
        Ok(self.home.as_deref().map(Store::existing).transpose()?.flatten())
    }
}

/// What the agent can classify with, apart from its built-in catalogue.
#[derive(Clone)]
pub struct Classifier {
    pub tariff: Option<Arc<Tariff>>,
    pub meaning: Option<Arc<Meaning>>,
    /// Whether the model picks among the search results. If false, the first result is used.
    pub model_chooses: bool,
}

impl Default for Classifier {
    fn default() -> Self {
        Self { tariff: None, meaning: None, model_chooses: true }
    }
}
