//! `doctor`: says what is missing, and how to fix it.

use munshi_agent::internal::bills::{Ocr, Shelf};
use munshi_agent::internal::import::{SAMPLE_DUTIES, read_duties, read_gst_rates, read_rates};
use munshi_agent::internal::tariff::Tariff;
use munshi_agent::internal::{ModelInternals, object_schema, one_of};
use munshi_agent::model::{Api, Message, Model, Request};
use serde::Serialize;
use serde_json::{Value, json};

use crate::adapters::load_with_warnings;
use crate::app::context::Context;
use crate::app::flags::ColumnArgs;
use crate::app::ledger::Ledger;
use crate::cli::exit::Exit;
use crate::engine::case::Split;
use crate::engine::error::Error;
use crate::engine::text::{clipped, model_name, short};
use crate::report::Page;

/// As few as the agent allows for a short reply, so that a model which thinks runs out here as it would in a run.
const PROBE_TOKENS: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Health {
    Ok,
    Warning,
    Problem,
}

#[derive(Serialize)]
struct Check {
    check: &'static str,
    status: Health,
    detail: String,
}

fn check(check: &'static str, finding: Result<(Health, String), Error>) -> Check {
    let (status, detail) = finding.unwrap_or_else(|error| (Health::Problem, error.to_string()));
    Check { check, status, detail }
}

pub(crate) async fn doctor(context: &Context, columns: &ColumnArgs) -> Result<Exit, Error> {
    let mut checks = vec![check("prompt", prompt(context)), check("cases", cases(context, columns))];
    let is_own_agent = context.settings.target.as_deref().is_none_or(|target| target == "agent");
    // Only Munshi's own agent reads these tables.
    if is_own_agent {
        checks.extend([
            check("rates", rates(context)),
            check("duties", duties(context)),
            check("tariff", tariff(context)),
            check("ocr", Ok(ocr().await)),
        ]);
    }
    checks.push(check("records", records(context)));
    match context.model_name() {
        Some(name) => match context.connect(name).await {
            Ok(model) => {
                let found = |moved: Option<String>| match moved {
                    Some(warning) => (Health::Warning, warning),
                    None => (Health::Ok, model_name(Some(model.identity()))),
                };
                checks.push(check("model", context.moved(&model).map(found)));
                checks.extend(too_weak(name).filter(|_| is_own_agent).map(|warning| check("agent", Ok(warning))));
                checks.push(check("server", Ok(server(&model).await)));
                checks.push(check("request", probe(&model).await));
            }
            Err(error) => checks.push(check("model", Err(error))),
        },
        None => checks.push(check("model", Ok((Health::Ok, model_name(None))))),
    }
    let lines = checks.iter().map(|Check { check, status, detail }| {
        format!("{:<8} {check}: {detail}", format!("{status:?}").to_lowercase())
    });
    let healthy = checks.iter().all(|check| check.status != Health::Problem);
    context.show(
        &json!({"ok": healthy, "checks": checks}),
        Page::default().verbatim(lines.collect::<Vec<_>>().join("\n")),
    )?;
    Ok(if healthy { Exit::Done } else { Exit::BadSetup })
}

/// SmolLM2 was the starter model of 0.1.0, so many homes still name it.
fn too_weak(model: &str) -> Option<(Health, String)> {
    let advice = "SmolLM2 is weak, and needs the hints in a new SOUL.md; scripts/quickstart installs SmolLM3-3B";
    model.to_lowercase().contains("smollm2").then(|| (Health::Warning, advice.into()))
}

fn prompt(context: &Context) -> Result<(Health, String), Error> {
    let soul = context.home.soul()?.soul;
    let has = |heading: &str| soul.sections().iter().any(|section| section.heading() == heading);
    Ok(match context.home.soul_path().exists() {
        true if has("Choosing tools") && has("Answering") && !has("Giving arguments") => (
            Health::Warning,
            "SOUL.md was written for 0.1.0. It works, but today's understands more: `munshi init --home FOLDER` writes \
             that, and `munshi propose FOLDER/SOUL.md` tests it against yours. Write your baselines again too"
                .into(),
        ),
        true => (Health::Ok, format!("SOUL.md (prompt {})", short(&soul.hash()))),
        false => (Health::Warning, "there is no SOUL.md, so the built-in one is used; `munshi init` writes it".into()),
    })
}

fn cases(context: &Context, columns: &ColumnArgs) -> Result<(Health, String), Error> {
    let folder = context.home.join("cases");
    if !folder.exists() {
        return Ok((Health::Warning, "there is no cases/ folder; `munshi init` writes one".into()));
    }
    let (cases, warnings) = load_with_warnings(&[folder], &columns.or(&context.settings.cases))?;
    let [train, val, holdout] =
        [Split::Train, Split::Val, Split::Holdout].map(|split| cases.iter().filter(|case| case.split == split).count());
    let counts = format!("{train} train, {val} val, {holdout} holdout");
    let small = (holdout < 30).then(|| "so small a holdout can prove only a very large gain".into());
    let remarks: Vec<String> = [counts].into_iter().chain(small).chain(warnings).collect();
    Ok((if remarks.len() > 1 { Health::Warning } else { Health::Ok }, remarks.join("; ")))
}

fn rates(context: &Context) -> Result<(Health, String), Error> {
    Ok(match read_rates(Some(context.home.folder()))?.are_samples() {
        true => (Health::Warning, "exchange rates are samples; see `munshi rates import --help`".into()),
        false => (Health::Ok, "exchange rates are your own".into()),
    })
}

fn duties(context: &Context) -> Result<(Health, String), Error> {
    let home = Some(context.home.folder());
    read_gst_rates(home)?;
    Ok(match (read_duties(home)?.has_samples(), context.home.join(SAMPLE_DUTIES.0).exists()) {
        (true, _) => (Health::Warning, "data/duties.csv holds made-up samples; replace them before you quote".into()),
        (_, false) => (Health::Warning, "there is no data/duties.csv, so quotes will be incomplete".into()),
        _ => (Health::Ok, SAMPLE_DUTIES.0.into()),
    })
}

fn tariff(context: &Context) -> Result<(Health, String), Error> {
    Ok(match Tariff::existing(context.home.folder())? {
        Some(tariff) => {
            (Health::Ok, tariff.sources.iter().map(|source| source.name.as_str()).collect::<Vec<_>>().join(", "))
        }
        None => (
            Health::Warning,
            "none is imported, so only handicrafts get a code; see `munshi tariff import --help`".into(),
        ),
    })
}

async fn ocr() -> (Health, String) {
    let Some(ocr) = Ocr::installed() else {
        return (
            Health::Warning,
            format!("it is not installed, so scans and photos cannot be read; {}", Ocr::HOW_TO_INSTALL),
        );
    };
    ocr.check().await.map_or_else(|why| (Health::Problem, why), |()| (Health::Ok, Ocr::folder().display().to_string()))
}

fn records(context: &Context) -> Result<(Health, String), Error> {
    let folder = context.home.state("");
    if !folder.exists() {
        return Ok((Health::Ok, "none yet".into()));
    }
    Ledger::open(&context.home)?;
    context.cache()?;
    Shelf::existing(context.home.folder())?;
    munshi_agent::internal::store::Store::existing(context.home.folder())?;
    Ok((Health::Ok, folder.display().to_string()))
}

/// Sends one request as a run would, with the agent's kind of schema. The messages do not ask for JSON, so a reply that
/// fits shows that the server applied the schema.
async fn probe(model: &Model) -> Result<(Health, String), Error> {
    let choices = [("tool", "greet"), ("answer", "hello")];
    let schemas = choices.map(|(field, value)| object_schema([(field, one_of([value]))]));
    let messages = vec![Message::System("Reply briefly.".into()), Message::User("Say hello.".into())];
    let reply = model.chat(&Request::new(messages, PROBE_TOKENS).with_schema(json!({"anyOf": schemas}))).await?;
    let parsed: Value = serde_json::from_str(&reply.text).unwrap_or_default();
    let fits = choices.iter().any(|(field, value)| parsed[field] == *value);
    let finding = match fits {
        true => "a test request was answered in the form asked for".to_owned(),
        false => format!(
            "the server did not apply a test request's schema (format), and replied {:?}; runs will count such replies as wrong, so upgrade the server or choose another model",
            clipped(&reply.text, 60)
        ),
    };
    let caveats = model.caveats();
    let health = if fits && caveats.is_empty() { Health::Ok } else { Health::Warning };
    Ok((health, caveats.into_iter().fold(finding, |text, caveat| format!("{text}; {caveat}"))))
}

async fn server(model: &Model) -> (Health, String) {
    let identity = model.identity();
    let others = if model.servers() > 1 { format!(" and {} more", model.servers() - 1) } else { String::new() };
    let kind = if identity.api == Api::Ollama { "Ollama" } else { "an OpenAI-compatible server" };
    let name = format!("{} at {}{others}", format!("{kind} {}", identity.server_version).trim(), identity.url);
    match identity.api {
        Api::Ollama if model.cloud_disabled().await => (Health::Ok, format!("{name}, with its cloud features off")),
        Api::Ollama => (Health::Warning, format!("{name} may make calls of its own; start it with OLLAMA_NO_CLOUD=1")),
        _ if identity.is_exact() => (Health::Ok, name),
        _ => (Health::Warning, format!("{name} gives no digest, so new weights may go unnoticed; pass --revision")),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn warns_of_the_old_starter_alone() {
        assert!(super::too_weak("SmolLM2-1.7B-Instruct").is_some() && super::too_weak("smollm3-starter:3b").is_none());
    }
}
