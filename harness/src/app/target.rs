//! Which target to run and how, from the flags and the settings.

use std::path::Path;
use std::sync::Arc;

use munshi_agent::FileError;
use munshi_agent::internal::import::{Limit, json_problem, read_text};
use serde_json::{Value, json};

use super::context::Context;
use super::flags::{self, HttpArgs, PromptArgs, RunArgs};
use crate::adapters::adapter_for;
use crate::adapters::http::{HttpAdapter, HttpSettings};
use crate::engine::adapter::Adapter;
use crate::engine::case::Case;
use crate::engine::error::Error;
use crate::engine::scorer::Schema;
use crate::engine::target::{PromptSettings, Target};

impl Context {
    /// The kind of target that was chosen, before its settings are read.
    pub(crate) fn chosen_target(&self, args: &RunArgs) -> Result<Target, Error> {
        let in_settings = || flags::target(self.settings.target.as_deref().unwrap_or("agent"));
        match args.target.clone().map_or_else(in_settings, Ok) {
            // A home may have come from anywhere, so only the command line may start a program.
            Ok(Target::Command(_)) if args.target.is_none() => {
                Err(Error::Usage("munshi.toml may not name a command to run; pass it as --target".into()))
            }
            target => target.map_err(|advice| Error::Usage(format!("the target in munshi.toml is unknown; {advice}"))),
        }
    }

    pub(super) fn target(&self, args: &RunArgs, cases: &[Case]) -> Result<Target, Error> {
        let target = self.chosen_target(args)?;
        let refusal = |problem: &str| Err(Error::Usage(problem.into()));
        match target {
            _ if args.http != HttpArgs::default() && !matches!(target, Target::Http { .. }) => {
                refusal("--http-request, --http-answer and --http-header go with --target http:URL")
            }
            Target::Prompt { .. } => {
                let mut target = if args.choices { Target::prompt_with_choices(cases)? } else { target };
                if let Target::Prompt { settings, .. } = &mut target {
                    *settings = args.prompt.recorded.clone().map_or_else(|| self.prompt_settings(&args.prompt), Ok)?;
                }
                Ok(target)
            }
            _ if args.choices => refusal("--choices goes with --target prompt"),
            _ if args.prompt != PromptArgs::default() => {
                refusal("--temperature, --max-tokens, --think, --schema and --tools go with --target prompt")
            }
            other => Ok(other),
        }
    }

    fn prompt_settings(&self, args: &PromptArgs) -> Result<PromptSettings, Error> {
        let (defaults, in_home) = (&self.settings, |path: &Path| self.home.join(path));
        let temperature = args.temperature.or(defaults.temperature).filter(|temperature| *temperature != 0.0);
        if let Some(temperature) = temperature.filter(|temperature| !(0.0..=2.0).contains(temperature)) {
            return Err(Error::Usage(format!("the temperature is {temperature}; give a number from 0 to 2")));
        }
        let schema = args.schema.as_deref().map(|path| self.locate(path)).or(defaults.schema.as_deref().map(in_home));
        let tools = args.tools.as_deref().map(|path| self.locate(path)).or(defaults.tools.as_deref().map(in_home));
        Ok(PromptSettings {
            temperature,
            max_tokens: args.max_tokens.or(defaults.max_tokens).map(u32::from),
            think: args.think || defaults.think,
            schema: schema.as_deref().map(read_schema).transpose()?,
            tools: tools.as_deref().map(read_tools).transpose()?.unwrap_or_default(),
        })
    }

    pub(super) fn adapter(&self, args: &RunArgs, target: &Target) -> Result<Arc<dyn Adapter>, Error> {
        let Target::Http { url, .. } = target else {
            return adapter_for(target, Default::default());
        };
        let (HttpArgs { http_request, http_answer, http_header }, mut settings) =
            (&args.http, self.settings.http.clone());
        for header in http_header {
            let (name, value) =
                header.split_once(':').ok_or_else(|| Error::Usage("write a header as 'Name: value'".into()))?;
            settings.headers.retain(|known, _| !known.eq_ignore_ascii_case(name.trim()));
            settings.headers.insert(name.trim().into(), value.trim().into());
        }
        let mut request = http_request.clone().or(settings.request);
        if let Some(file) = request.as_deref().and_then(|text| text.strip_prefix('@')) {
            request = Some(read_text(&self.locate(file.as_ref()), Limit::PAGE)?);
        }
        let settings = HttpSettings { request, answer: http_answer.clone().or(settings.answer), ..settings };
        Ok(Arc::new(HttpAdapter::new(url, &settings, self.flags.allow_remote, self.limits().deadline)?))
    }
}

fn read_json(path: &Path) -> Result<Value, FileError> {
    let parsed = serde_json::from_str(&read_text(path, Limit::PAGE)?);
    parsed.map_err(|error| FileError::new(path, format!("is not JSON ({})", json_problem(&error))))
}

fn read_schema(path: &Path) -> Result<Value, FileError> {
    let file = read_json(path)?;
    // OpenAI's `response_format` wraps the schema once or twice.
    let schema = file.pointer("/json_schema/schema").or(file.get("schema")).unwrap_or(&file);
    Schema::compile(schema).map(|_| schema.clone()).map_err(|problem| FileError::new(path, problem))
}

/// Takes tools as OpenAI, Anthropic or MCP lists them, and returns them in OpenAI's form.
fn read_tools(path: &Path) -> Result<Vec<Value>, FileError> {
    let file = read_json(path)?;
    let tool = |tool: &Value| {
        let tool = tool.get("function").unwrap_or(tool);
        let parameters = ["parameters", "input_schema", "inputSchema"].iter().find_map(|key| tool.get(key)).cloned();
        let parameters = parameters.unwrap_or(json!({"type": "object", "properties": {}}));
        let (name, description) = (tool["name"].as_str()?, tool["description"].as_str().unwrap_or(""));
        Some(
            json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}),
        )
    };
    let tools = file.get("tools").unwrap_or(&file).as_array().filter(|tools| !tools.is_empty());
    let problem = r#"is not a list of tools, each like {"name": …, "description": …, "parameters": SCHEMA}"#;
    tools.and_then(|tools| tools.iter().map(tool).collect()).ok_or_else(|| FileError::new(path, problem))
}
