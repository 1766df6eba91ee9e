//! `munshi.toml`. Flags and the environment beat it.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};

use munshi_agent::import::{FileError, read_text};
use serde::Deserialize;

use crate::Error;
use crate::home::Home;

/// The kind of model server.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Api {
    Ollama,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    pub(crate) model: Option<String>,
    pub(crate) reflect_model: Option<String>,
    pub(crate) url: Option<String>,
    pub(crate) api: Option<Api>,
    pub(crate) context: Option<NonZeroU32>,
    pub(crate) timeout: Option<NonZeroU64>,
    pub(crate) jobs: Option<NonZeroUsize>,
}

impl Settings {
    pub(crate) fn read(home: &Home) -> Result<Self, Error> {
        let path = home.join("munshi.toml");
        if !path.exists() {
            return Ok(Self::default());
        }
        Ok(toml::from_str(&read_text(&path, 1)?)
            .map_err(|error| FileError::new(&path, error.to_string().trim_end()))?)
    }
}
