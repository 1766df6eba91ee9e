//! Turns a config's prompts into the text of variants.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Captures;
use serde_json::{Value, json};

use super::omissions::Omissions;
use super::sources::{Sources, ending, is_data, items};
use super::templates::{is_template, pattern, translated, variables};

pub(super) struct Prompt {
    /// Where it stands in the config.
    pub(super) place: String,
    /// Its label or its file's name, or nothing.
    pub(super) name: String,
    pub(super) text: String,
    pub(super) variables: BTreeSet<String>,
}

pub(super) fn read_prompts(config: &Value, sources: &Sources, omissions: &mut Omissions) -> Vec<Prompt> {
    let entries = match &config["prompts"] {
        // This is promptfoo's own default.
        Value::Null => vec![json!("{{prompt}}")],
        Value::Object(labels) => labels.iter().map(|(id, label)| json!({"id": id, "label": label})).collect(),
        listed => items(listed).to_vec(),
    };
    let mut prompts = Vec::new();
    for (entry, number) in entries.iter().zip(1..) {
        let place = format!("prompt {number}");
        if entry.get("config").is_some() {
            omissions.add(&place, "a prompt's own config is not imported; set it with flags");
        }
        for text in texts(entry, sources) {
            let prompt = text.and_then(|(file, text)| {
                if text.trim().is_empty() {
                    return Err("it is empty".into());
                }
                let (name, text) = (entry["label"].as_str().map_or(file, str::to_owned), translated(&text));
                Ok(Prompt { place: place.clone(), variables: variables(&text)?, name, text })
            });
            prompts.extend(omissions.keep(&place, prompt));
        }
    }
    prompts
}

/// Each prompt that one entry stands for, with the name of its file.
fn texts(entry: &Value, sources: &Sources) -> Vec<Result<(String, String), String>> {
    let unnamed = |text: Result<String, String>| vec![text.map(|text| (String::new(), text))];
    if entry.is_array() {
        return unnamed(turns(entry));
    }
    let Some(text) = [entry, &entry["raw"], &entry["id"]].into_iter().find_map(Value::as_str) else {
        return unnamed(Err("it has no text, `raw` or `id`".into()));
    };
    if text.starts_with("exec:") {
        return unnamed(Err("it is a command, which is never run".into()));
    }
    if !pattern(r"^(\w+://.*|[^\s{]+\.(txt|md|j2|jsonl?|ya?ml|csv|[cm]?[jt]s|py|rb|sh)(:[\w.]+)?)$").is_match(text) {
        return unnamed(chat_or_text(text));
    }
    let in_file = |path: &Path| {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        match texts_in(path, sources) {
            Ok(texts) => texts.into_iter().map(|text| Ok((name.clone(), text))).collect(),
            Err(why) => vec![Err(why)],
        }
    };
    match sources.paths(text) {
        Ok(paths) => paths.iter().flat_map(|path| in_file(path)).collect(),
        Err(why) => unnamed(Err(why)),
    }
}

fn texts_in(path: &Path, sources: &Sources) -> Result<Vec<String>, String> {
    if is_data(path) {
        let chat = match (sources.data(path), sources.text(path)) {
            (Ok(messages), _) => turns(&messages),
            (Err(_), Ok(text)) if is_json_chat(&text) && is_template(&text) => chat_or_text(&text),
            (Err(error), _) => Err(error.to_string()),
        };
        return Ok(vec![chat?]);
    }
    let text = sources.text(path).map_err(|error| error.to_string())?.replace("\r\n", "\n");
    let parts: Vec<&str> = match ending(path).as_str() {
        "csv" => return Err("prompts in a CSV file are not imported; save each as a text file".into()),
        "txt" => pattern(r"(?m)^---[ \t]*$").split(&text).collect(),
        "jsonl" => text.lines().collect(),
        _ => vec![&text],
    };
    parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).map(chat_or_text).collect()
}

fn is_json_chat(text: &str) -> bool {
    pattern(r#"^\s*\[\s*\{\s*"(role|content)""#).is_match(text)
}

fn chat_or_text(text: &str) -> Result<String, String> {
    if !is_json_chat(text) {
        return Ok(text.into());
    }
    // Outside a string, `{{ q | dump }}` writes `q` as a JSON string, so the message is `{{ q }}`.
    let string_or_dump = pattern(r#""(?:[^"\\]|\\.)*"|\{\{\s*([^{}]+?)\s*\|\s*dump\s*(?:\|\s*safe\s*)?\}\}"#);
    let json = string_or_dump.replace_all(text, |found: &Captures| match found.get(1) {
        Some(value) => Value::from(format!("{{{{ {} }}}}", value.as_str())).to_string(),
        None => found[0].to_owned(),
    });
    turns(&serde_json::from_str(&json).map_err(|_| "its messages are JSON only once their template is filled")?)
}

fn turns(messages: &Value) -> Result<String, String> {
    let turn = |message: &Value| {
        let role = match message["role"].as_str()? {
            "developer" => "system",
            role @ ("system" | "user" | "assistant") => role,
            _ => return None,
        };
        let parts = items(&message["content"]).iter().map(|part| part.as_str().or(part["text"].as_str()));
        Some(format!("<!-- {role} -->\n{}", parts.collect::<Option<Vec<_>>>()?.join("\n").trim_end()))
    };
    let turns: Option<Vec<String>> = items(messages).iter().map(turn).collect();
    Ok(turns.ok_or("it is not a list of system, user and assistant messages that hold only text")?.join("\n\n"))
}
