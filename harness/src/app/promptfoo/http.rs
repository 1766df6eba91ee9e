//! Turns an HTTP provider into a target and the table `[http]`, leaving any secret behind.

use std::collections::BTreeSet;

use serde_json::Value;
use toml::Table;

use super::omissions::Omissions;
use super::templates::{is_template, pattern, translated, variables};
use crate::engine::text::plain_text;

/// Headers whose values are never secret. Any other might be.
const PLAIN_HEADERS: [&str; 4] = ["content-type", "accept", "accept-language", "user-agent"];
const IMPORTED_KEYS: [&str; 7] =
    ["url", "method", "headers", "body", "queryParams", "transformResponse", "responseParser"];
/// Without one of these, the request would not be the one that the service expects.
const VITAL_KEYS: [&str; 4] = ["request", "transformRequest", "auth", "signatureAuth"];

pub(super) struct Service {
    pub(super) url: String,
    pub(super) table: Table,
    /// The environment variables that its headers name.
    pub(super) environment: Vec<String>,
    /// The variables that its request uses.
    pub(super) variables: BTreeSet<String>,
}

impl Service {
    /// Munshi's default request sends the prompt too.
    pub(super) fn sends_the_prompt(&self) -> bool {
        !self.table.contains_key("request") || ["prompt", "messages"].iter().any(|name| self.variables.contains(*name))
    }
}

pub(super) fn service(id: &str, config: &Value, (place, omissions): (&str, &mut Omissions)) -> Result<Service, String> {
    let url = config["url"].as_str().unwrap_or(id);
    if is_template(url) || !url.contains("://") {
        return Err("its URL is missing or is a template; pass --target http:URL".into());
    }
    if pattern(r"^[^/]*//[^/]*@|\?").is_match(url) || looks_like_a_key(url) {
        return Err("its URL has a password, a key or a query, which may be secret; pass --target http:URL".into());
    }
    if let Some(key) = VITAL_KEYS.iter().find(|key| config.get(key).is_some()) {
        return Err(format!("its `{key}` cannot be imported; write [http] in munshi.toml yourself"));
    }
    let mut table = Table::new();
    let (mut method, mut fields) = (config["method"].as_str().map(str::to_uppercase), &config["body"]);
    if let Some(query) = config.get("queryParams") {
        if !query.is_object() || !fields.is_null() || method.get_or_insert("GET".into()) != "GET" {
            return Err(
                "its `queryParams` can be imported only for a GET with no body; write [http] in munshi.toml yourself"
                    .into(),
            );
        }
        fields = query;
    }
    table.extend(method.map(|method| ("method".into(), method.into())));
    let template = (!fields.is_null()).then(|| request(fields)).transpose()?;
    let variables = template.as_deref().map(variables).transpose()?.unwrap_or_default();
    table.extend(template.map(|template| ("request".into(), template.into())));
    if variables.contains("messages") {
        omissions.add(place, "in its request, {{messages}} becomes the whole chat; rename any variable of that name");
    }
    if let Some(expression) = config.get("transformResponse").or(config.get("responseParser")) {
        let path = answer_path(&plain_text(expression));
        let path = path.ok_or("its transformResponse is code, which is never run; set `answer` under [http]".into());
        table.extend(omissions.keep(place, path).map(|path| ("answer".into(), path.into())));
    }
    let (mut headers, mut environment) = (Table::new(), Vec::new());
    for (name, value) in config["headers"].as_object().into_iter().flatten() {
        let value = header(name, &plain_text(value), (place, omissions));
        environment.extend(pattern(r"\$\{(\w+)\}").captures_iter(&value).map(|found| found[1].to_owned()));
        headers.insert(name.clone(), value.into());
    }
    if !headers.is_empty() {
        table.insert("headers".into(), headers.into());
    }
    for (key, _) in config.as_object().into_iter().flatten().filter(|(key, _)| !IMPORTED_KEYS.contains(&key.as_str())) {
        omissions.add(place, format!("`config.{key}` is not imported"));
    }
    Ok(Service { url: url.into(), table, environment, variables })
}

fn header(name: &str, value: &str, (place, omissions): (&str, &mut Omissions)) -> String {
    if PLAIN_HEADERS.contains(&name.to_lowercase().as_str()) {
        return value.into();
    }
    let scheme = pattern(r"(?i)^(bearer|basic|token) ").find(value).map_or("", |found| found.as_str());
    let from_environment = pattern(r"^(?:\{\{\s*env\.(\w+)\s*\}\}|\$\{(\w+)\})$");
    let variable = match from_environment.captures(value[scheme.len()..].trim()) {
        Some(found) => found.extract::<1>().1[0].to_owned(),
        None => {
            let variable = format!("HTTP_{}", name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
            omissions
                .add(place, format!("the header {name} may be a secret, so it is not copied; put it in {variable}"));
            variable
        }
    };
    format!("{scheme}${{{variable}}}")
}

fn request(body: &Value) -> Result<String, String> {
    let template = match body {
        Value::String(text) => match serde_json::from_str::<Value>(text) {
            Ok(body) if body.is_object() || body.is_array() => json_template(&body),
            _ => translated(text),
        },
        body => json_template(body),
    };
    let secret_field =
        pattern(r#"(?i)(key|token|secret|passw(or)?d|auth|authorization|credentials?)["']?\s*[:=]\s*["']?[^\s{"']"#);
    if secret_field.is_match(&template) || looks_like_a_key(&template) {
        return Err(
            "its request seems to hold a secret, which is never copied; write [http] in munshi.toml yourself".into()
        );
    }
    Ok(template)
}

fn looks_like_a_key(text: &str) -> bool {
    pattern(r"\b(sk|pk|ghp|hf|xox[bp])[-_][\w-]{12,}|[A-Za-z0-9]{32,}").is_match(text)
}

/// Promptfoo fills each string of a body and then writes JSON. Munshi fills the JSON's text, so each value is escaped.
fn json_template(value: &Value) -> String {
    match value {
        Value::Object(fields) => {
            let field =
                |(key, value): (&String, &Value)| format!("{}: {}", Value::from(key.as_str()), json_template(value));
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        Value::Array(values) => format!("[{}]", values.iter().map(json_template).collect::<Vec<_>>().join(", ")),
        Value::String(text) if is_template(text) => {
            match pattern(r"^\{\{\s*([\w.]+)\s*(?:\|\s*dump\s*)?\}\}$").captures(text) {
                Some(found) => format!("{{{{ {} | tojson }}}}", &found[1]),
                None => format!("{{% filter tojson %}}{}{{% endfilter %}}", translated(text)),
            }
        }
        other => other.to_string(),
    }
}

/// `json.choices[0].text` is only a path, although promptfoo runs it as code.
fn answer_path(expression: &str) -> Option<String> {
    let expression = expression.trim().trim_end_matches(';').replace("?.[", "[").replace("?.", ".");
    if expression == "json" {
        return Some(".".into());
    }
    let found = pattern(r#"^json((?:\.\w+|\[\d+\]|\[["']\w+["']\])+)$"#).captures(&expression)?;
    Some(pattern(r"\w+").find_iter(&found[1]).map(|step| step.as_str()).collect::<Vec<_>>().join("."))
}
