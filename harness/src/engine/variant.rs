//! A prompt under test, with the name that reports call it by.

use std::path::Path;
use std::sync::Arc;

use munshi_agent::FileError;
use munshi_agent::Soul;
use munshi_agent::internal::examples::mistaken_examples;
use munshi_agent::internal::import::{Limit, read_text};
use munshi_agent::internal::mistaken_lock;
use munshi_agent::model::Message;
use serde_json::Value;

use super::case::yaml_as_json;
use super::error::Error;
use super::turns::conversation;

/// A prompt under test.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variant {
    pub name: String,
    pub soul: Arc<Soul>,
}

impl Variant {
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        Self { name: name.into(), soul: Arc::new(Soul::parse(text)) }
    }

    /// Refuses an empty file, one that is plainly no prompt, an example that cannot be read, and a lock mark that is
    /// nearly right, which would leave its section open to the optimiser.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let refusal = |what| FileError::new(path, format!("is {what}, and not a prompt; name the file that holds one"));
        if let Some(what) = kind_by_name(path) {
            return Err(refusal(what).into());
        }
        let mut text = read_text(path, Limit::PAGE)?;
        if let Some(what) = kind_by_contents(&text) {
            return Err(refusal(what).into());
        }
        let is_yaml = path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
        let as_json = is_yaml.then(|| yaml_as_json(path, &text).ok()).flatten();
        if let Some(turns) =
            serde_json::from_str(as_json.as_ref().unwrap_or(&text)).ok().and_then(|json| conversation(&json))
        {
            text = turns.and_then(|turns| with_markers(&turns)).map_err(|problem| FileError::new(path, problem))?;
        }
        if text.trim().is_empty() {
            return Err(FileError::new(path, "is empty; write a prompt in it, or delete it").into());
        }
        let variant = Self::new(path.display().to_string(), &text);
        match mistaken_examples(&variant.soul).or_else(|| mistaken_lock(&variant.soul)) {
            Some((line, problem)) => Err(FileError::at(path, line, problem).into()),
            None => Ok(variant),
        }
    }

    /// The SOUL.md that ships with Munshi.
    pub fn built_in() -> Self {
        Self { name: "built-in SOUL.md".into(), soul: Arc::new(Soul::built_in()) }
    }
}

/// A list of messages in the form that a prompt has everywhere else, so that it can be edited and adopted.
fn with_markers(turns: &[Message]) -> Result<String, String> {
    let marked = |turn: &Message| match turn {
        Message::System(text) => Ok(format!("<!-- system -->\n{text}\n")),
        Message::User(text) => Ok(format!("<!-- user -->\n{text}\n")),
        Message::Assistant(text) => Ok(format!("<!-- assistant -->\n{text}\n")),
        _ => Err("has a tool's call or result, which only a case's input may have".into()),
    };
    turns.iter().map(marked).collect()
}

fn kind_by_name(path: &Path) -> Option<&'static str> {
    match path.extension()?.to_str()?.to_lowercase().as_str() {
        "csv" | "tsv" | "jsonl" | "ndjson" | "xls" | "xlsx" | "sqlite" => Some("a table of data"),
        "pdf" | "docx" | "png" | "jpg" | "jpeg" | "zip" | "gguf" => Some("not plain text"),
        "py" | "js" | "ts" | "sh" | "rs" => Some("a program"),
        _ => None,
    }
}

/// A prompt may well be JSON or YAML, so only the files that lie beside prompts are recognised.
fn kind_by_contents(text: &str) -> Option<&'static str> {
    let first =
        serde_json::Deserializer::from_str(text).into_iter::<Value>().next().and_then(Result::ok).unwrap_or_default();
    let has = |json: &Value, keys: &[&str]| keys.iter().any(|key| json.get(key).is_some());
    let is_case = |json: &Value| {
        has(json, &["input", "question", "text"]) && has(json, &["expect", "expected", "answer", "label"])
    };
    let is_all_json = || serde_json::Deserializer::from_str(text).into_iter::<Value>().all(|value| value.is_ok());
    let starts_a_line = |start: &str| text.lines().any(|line| line.starts_with(start));
    if has(&first, &["prompt_hash", "ranking", "cases_hash"])
        || starts_a_line("| Task | Tier | Correct (")
        || starts_a_line("| Variant | Prompt | ")
    {
        Some("a report")
    } else if (is_case(&first) || is_case(&first[0])) && is_all_json() {
        Some("a file of cases")
    } else if starts_a_line("prompts:") && starts_a_line("providers:") {
        Some("a promptfoo config, which `munshi import promptfoo` reads")
    } else {
        None
    }
}
