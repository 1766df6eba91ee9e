//! `munshi.toml`. Flags and the environment beat it.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use munshi_agent::FileError;
use munshi_agent::internal::gst::Gstin;
use munshi_agent::internal::import::{Columns, Limit, read_text};
use munshi_agent::internal::matching::Thresholds;
use munshi_agent::internal::reconcile::Rules;
use munshi_agent::model::Api;
use serde::Deserialize;

use super::home::Home;
use crate::adapters::http::HttpSettings;
use crate::engine::case;
use crate::engine::error::Error;
use crate::engine::text::clipped;

/// About five pairs in a month of 500 invoices.
const SPOT_CHECK_PERCENT: f64 = 1.0;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    pub(crate) model: Option<String>,
    pub(crate) reflect_model: Option<String>,
    pub(crate) judge_model: Option<String>,
    pub(crate) temperature: Option<f32>,
    pub(crate) max_tokens: Option<NonZeroU32>,
    #[serde(default)]
    pub(crate) think: bool,
    pub(crate) schema: Option<PathBuf>,
    pub(crate) tools: Option<PathBuf>,
    #[serde(default)]
    pub(crate) http: HttpSettings,
    pub(crate) embedding_model: Option<String>,
    pub(crate) model_chooses_code: Option<bool>,
    pub(crate) url: Option<String>,
    pub(crate) api: Option<Api>,
    pub(crate) revision: Option<String>,
    pub(crate) context: Option<NonZeroU32>,
    pub(crate) timeout: Option<NonZeroU64>,
    pub(crate) jobs: Option<NonZeroUsize>,
    spot_check_percent: Option<f64>,
    pub(crate) gstin: Option<Gstin>,
    pub(crate) target: Option<String>,
    #[serde(default)]
    pub(crate) cases: case::Columns,
    #[serde(default)]
    pub(crate) sales: munshi_agent::internal::sales::Settings,
    #[serde(default)]
    matching: Thresholds,
    #[serde(default)]
    columns: Columns,
    #[serde(default)]
    suppliers: BTreeMap<String, Gstin>,
}

fn misread(path: &Path, text: &str, error: &toml::de::Error) -> FileError {
    let row = text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count();
    let line = text.lines().nth(row).unwrap_or("");
    let above: Vec<&str> = text.lines().take(row).collect();
    let table = above.iter().rfind(|line| line.trim_start_matches(['#', ' ']).starts_with('['));
    let advice = match table.filter(|table| table.starts_with('#') && error.message().starts_with("unknown field")) {
        // A word processor puts these in, and they look just like the plain ones.
        _ if line.contains(['“', '”', '‘', '’', '\u{a0}']) => {
            "; type its quotation marks and spaces again".into()
        }
        Some(table) => format!("; if it belongs under `{}`, remove that line's #", clipped(table, 40)),
        None => String::new(),
    };
    FileError::at(path, row + 1, format!("{}, in `{}`{advice}", error.message(), clipped(line, 120)))
}

impl Settings {
    pub(crate) fn read(home: &Home) -> Result<Self, Error> {
        let path = home.join("munshi.toml");
        if !path.exists() {
            return Ok(Self::default());
        }
        let text = read_text(&path, Limit::PAGE)?.replace("\r\n", "\n").replace('\r', "\n");
        let settings: Self = toml::from_str(&text).map_err(|error| misread(&path, &text, &error))?;
        settings.matching.check().map_err(|problem| FileError::new(&path, problem))?;
        if let Some(share) = settings.spot_check_percent.filter(|share| !(0.0..=100.0).contains(share)) {
            return Err(
                FileError::new(&path, format!("spot_check_percent is {share}; give a number from 0 to 100")).into()
            );
        }
        let suppliers = settings.suppliers.iter().map(|(name, gstin)| (name.as_str(), gstin));
        match suppliers.chain(settings.gstin.iter().map(|own| ("your business", own))).find(|(_, it)| !it.is_valid()) {
            Some((name, gstin)) => Err(FileError::new(
                &path,
                format!("the GSTIN {gstin} of {name:?} fails its check character; copy it from the portal"),
            )
            .into()),
            None => Ok(settings),
        }
    }

    pub(crate) fn rules(&self) -> Rules {
        Rules {
            matching: self.matching,
            columns: self.columns.clone(),
            suppliers: self.suppliers.clone(),
            spot_check_percent: self.spot_check_percent.unwrap_or(SPOT_CHECK_PERCENT),
            own_gstin: self.gstin,
        }
    }
}
