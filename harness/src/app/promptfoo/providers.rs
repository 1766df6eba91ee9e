//! Turns a config's providers into settings. A hosted model is only listed, since sending data to one is the user's
//! choice to make.

use serde_json::Value;
use toml::Table;

use super::http::{Service, service};
use super::omissions::Omissions;
use super::sources::{Sources, items};
use crate::engine::text::clipped;

#[derive(Default)]
pub(super) struct Providers {
    /// The models on Ollama.
    pub(super) models: Vec<String>,
    pub(super) service: Option<Service>,
    pub(super) judge: Option<String>,
    /// Whether the config names any provider, imported or not.
    are_named: bool,
    /// The temperature and the reply's length.
    sampling: Table,
}

impl Providers {
    pub(super) fn read(config: &Value, sources: &Sources, omissions: &mut Omissions) -> Self {
        let mut providers = Self::default();
        for (entry, number) in items(config.get("providers").unwrap_or(&config["targets"])).iter().zip(1..) {
            providers.are_named = true;
            let place = format!("provider {number}");
            for entry in items(&omissions.keep(&place, sources.data_or_inline(entry)).unwrap_or_default()) {
                let added = providers.add(entry, (&place, omissions));
                omissions.keep(&place, added);
            }
        }
        let defaults = sources.data_or_inline(&config["defaultTest"]).unwrap_or_default();
        if let Some(grader) = defaults["options"].get("provider") {
            let judge =
                ollama_model(id_and_config(grader).0).ok_or("its grader is not on Ollama; pass --judge-model".into());
            providers.judge = omissions.keep("defaultTest", judge);
        }
        providers
    }

    fn add(&mut self, entry: &Value, (place, omissions): (&str, &mut Omissions)) -> Result<(), String> {
        let (id, config) = id_and_config(entry);
        let is_service = ["http", "https"].contains(&id.split(':').next().unwrap_or(id));
        let model = ollama_model(id);
        if self.service.is_some() && (is_service || model.is_some()) || is_service && !self.models.is_empty() {
            return Err("a home has one target, and an earlier provider is it".into());
        }
        if entry.get("transform").is_some() {
            omissions.add(place, "a transform is never run, so checks see the whole reply");
        }
        if is_service {
            self.service = Some(service(id, config, (place, omissions))?);
            return Ok(());
        }
        let Some(model) = model else {
            let kind = id.split(':').next().unwrap_or(id);
            if ["file", "exec", "python", "golang", "ruby", "package"].contains(&kind) || id.ends_with(".js") {
                return Err("it is code, which is never run; `--target cmd:COMMAND` scores a program".into());
            }
            if self.models.is_empty() && self.sampling.is_empty() {
                self.sampling = sampling(config);
            }
            // What follows `//` is an address, which may hold a secret.
            let name = clipped(id.split("//").next().unwrap_or(id), 60);
            return Err(format!(
                "{name} is not on Ollama; for a server with OpenAI's API, pass --api openai, --url and --model"
            ));
        };
        if self.models.is_empty() {
            self.sampling = sampling(config);
        } else if self.sampling != sampling(config) {
            omissions.add(place, "every model runs with the first one's temperature and max_tokens");
        }
        for (key, _) in config.as_object().into_iter().flatten().filter(|(key, _)| setting_for(key).is_none()) {
            omissions.add(place, format!("`config.{key}` is not imported"));
        }
        if !self.models.contains(&model) {
            self.models.push(model);
        }
        Ok(())
    }

    pub(super) fn are_all_left_out(&self) -> bool {
        self.are_named && self.models.is_empty() && self.service.is_none()
    }

    pub(super) fn target(&self) -> String {
        self.service.as_ref().map_or("prompt".into(), |service| format!("http:{}", service.url))
    }

    pub(super) fn settings(&self) -> Table {
        let mut settings = Table::from_iter([("target".to_owned(), self.target().into())]);
        settings.extend(self.models.first().map(|model| ("model".into(), model.as_str().into())));
        settings.extend(self.judge.as_deref().map(|judge| ("judge_model".into(), judge.into())));
        match &self.service {
            Some(service) => drop(settings.insert("http".into(), service.table.clone().into())),
            None => settings.extend(self.sampling.clone()),
        }
        settings
    }
}

/// A provider is an id, an object with an id, or an object whose one key is the id.
fn id_and_config(entry: &Value) -> (&str, &Value) {
    let keyed = entry.as_object().and_then(|fields| fields.iter().next());
    match (entry.as_str().or(entry["id"].as_str()), keyed) {
        (None, Some((id, options))) => (id, &options["config"]),
        (id, _) => (id.unwrap_or("a provider with no id"), &entry["config"]),
    }
}

fn ollama_model(id: &str) -> Option<String> {
    let rest = id.strip_prefix("ollama:")?;
    Some(["chat:", "completion:"].iter().find_map(|kind| rest.strip_prefix(kind)).unwrap_or(rest).into())
}

fn setting_for(key: &str) -> Option<&'static str> {
    match key {
        "temperature" => Some("temperature"),
        "max_tokens" | "num_predict" | "max_completion_tokens" => Some("max_tokens"),
        _ => None,
    }
}

fn sampling(config: &Value) -> Table {
    let setting = |(key, value): (&String, &Value)| {
        let name = setting_for(key)?;
        let value =
            if name == "temperature" { value.as_f64()?.into() } else { value.as_i64().filter(|n| *n > 0)?.into() };
        Some((name.to_owned(), value))
    };
    config
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(setting)
        .collect::<Vec<(String, toml::Value)>>()
        .into_iter()
        .collect()
}
