//! The `http:` target: a running service, asked through a template.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use munshi_agent::internal::{Service, Usage, without_thinking};
use munshi_agent::model::Message;
use munshi_agent::{Step, StepKind};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;

use super::trace::steps_of;
use crate::engine::adapter::{Adapter, Description, TrialSetup};
use crate::engine::case::Case;
use crate::engine::error::Error;
use crate::engine::examples::{ExampleForm, filled_with};
use crate::engine::scorer::Scorer;
use crate::engine::target::Target;
use crate::engine::template::{Variables, placeholders};
use crate::engine::text::{clipped, listed, plain_text};
use crate::engine::trial::{Fault, Trial};
use crate::engine::turns::{Chat, ReplyForm, as_json, as_text, marked_roles};

const DEFAULT_REQUEST: &str = r#"{"id": "{{id}}", "input": "{{input}}", "prompt": "{{prompt}}", "messages": "{{messages}}", "session": "{{session}}"}"#;
const NO_PROMPT: &str = "the service's request uses neither {{prompt}} nor {{messages}}, so no prompt can change its answers; \
    to compare two versions of the service, use `munshi gate --baseline`";

#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static ENVIRONMENT_VARIABLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{(\w+)\}|\$([A-Za-z_]\w*)").unwrap());

/// How the service is asked: the table `[http]` of the settings.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HttpSettings {
    pub(crate) request: Option<String>,
    pub(crate) answer: Option<String>,
    pub(crate) method: Option<String>,
    pub(crate) headers: BTreeMap<String, String>,
}

pub(crate) struct HttpAdapter {
    service: Service,
    target: Target,
    template: String,
    is_a_form: bool,
    answer_path: Option<String>,
    has_answered: AtomicBool,
    first_failure: OnceLock<String>,
}

/// Reads `http:URL`, or an address that starts with its own scheme.
pub(crate) fn named_by(text: &str) -> Option<Target> {
    let url = match text.strip_prefix("http:") {
        Some(whole) if whole.starts_with("http://") || whole.starts_with("https://") => whole.into(),
        Some(rest) => format!("http://{}", rest.trim_start_matches('/')),
        None => text.starts_with("https://").then(|| text.into())?,
    };
    Some(Target::Http { url, request: None, answer: None })
}

/// Returns the header's value with each `${NAME}` taken from the environment, and adds those parts to `secrets`.
fn from_the_environment(value: &str, secrets: &mut Vec<String>) -> Result<String, Error> {
    let mut unset = None;
    let filled = ENVIRONMENT_VARIABLE.replace_all(value, |found: &Captures| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        let secret = std::env::var(name).unwrap_or_default().trim().to_owned();
        if secret.is_empty() {
            unset = Some(name.to_owned())
        } else {
            secrets.push(secret.clone())
        }
        secret
    });
    unset.map_or(Ok(filled.into()), |name| {
        Err(Error::Usage(format!("a header needs {name}; set it in the environment")))
    })
}

impl HttpAdapter {
    pub(crate) fn new(
        url: &str,
        settings: &HttpSettings,
        allow_remote: bool,
        deadline: Duration,
    ) -> Result<Self, Error> {
        let template = settings.request.clone().unwrap_or(DEFAULT_REQUEST.into());
        let kind = if is_json(&template) { "application/json" } else { "text/plain; charset=utf-8" };
        let (mut headers, mut secrets) = (BTreeMap::from([("content-type".to_owned(), kind.to_owned())]), Vec::new());
        for (name, value) in &settings.headers {
            headers.insert(name.to_lowercase(), from_the_environment(value, &mut secrets)?);
        }
        if !template.contains("{{") {
            return Err(Error::Usage(
                "the service's request has no {{variable}}, so every case would ask the same".into(),
            ));
        }
        let is_a_form = headers["content-type"].contains("x-www-form-urlencoded");
        let (method, headers) = (settings.method.as_deref().unwrap_or("POST"), Vec::from_iter(headers));
        Ok(Self {
            service: Service::new((method, url), (&headers, secrets), allow_remote, deadline).map_err(Error::Usage)?,
            target: Target::Http {
                url: url.split('?').next().unwrap_or(url).into(),
                request: settings.request.clone(),
                answer: settings.answer.clone(),
            },
            template,
            is_a_form,
            answer_path: settings.answer.clone(),
            has_answered: AtomicBool::new(false),
            first_failure: OnceLock::new(),
        })
    }

    fn uses(&self, name: &str) -> bool {
        placeholders(&self.template).contains(name)
    }

    /// The request for one turn of a case. `messages` ends with the message to be answered.
    fn body(
        &self,
        case: &Case,
        input: &Value,
        (prompt, messages): (Option<&str>, &[Message]),
        session: &str,
    ) -> Result<String, String> {
        let mut variables = Variables::of(case);
        case.input_name.iter().for_each(|name| variables.set(name, input.clone()));
        for (name, value) in [("id", case.id.as_str()), ("session", session)] {
            if variables.get(name).is_none() {
                variables.set(name, value);
            }
        }
        let prompt = prompt.map_or_else(|| as_json(messages), Value::from);
        for (name, value) in [("input", input.clone()), ("prompt", prompt), ("messages", as_json(messages))] {
            variables.set(name, value);
        }
        if self.is_a_form {
            variables.escape(|text| form_urlencoded::byte_serialize(text.as_bytes()).collect());
        }
        match serde_json::from_str::<Value>(&self.template) {
            Ok(shape) => Ok(filled(shape, &variables)?.to_string()),
            Err(_) if !is_json(&self.template) => Ok(variables.fill(&self.template)?.text),
            Err(_) => {
                let text = variables.fill_json(&self.template)?.text;
                let advice = "either quote every {{variable}} in it or quote none";
                serde_json::from_str::<Value>(&text)
                    .map_err(|error| format!("the request is not JSON ({error}); {advice}"))?;
                Ok(text)
            }
        }
    }

    /// Returns the answer, and the whole reply if that is JSON.
    async fn ask(&self, setup: &TrialSetup<'_>, body: Result<String, String>) -> Result<(Value, Value), Fault> {
        setup.count_call()?;
        let replied = self.service.ask(&body.map_err(Fault::Setup)?).await;
        match &replied {
            Err(failure) if failure.contains("cannot be reached") => _ = self.first_failure.set(failure.clone()),
            _ => self.has_answered.store(true, Ordering::Relaxed),
        }
        let text = replied.map_err(Fault::Setup)?;
        let reply: Value = serde_json::from_str(&text).unwrap_or_default();
        setup.report_usage(Usage::from_json(&reply["usage"]));
        let answer = match (&self.answer_path, &reply) {
            (Some(path), _) => at_path(&reply, path).cloned(),
            (None, Value::Object(fields)) => fields.get("answer").cloned(),
            (None, Value::String(_) | Value::Array(_)) => Some(reply.clone()),
            (None, _) => Some(text.trim().into()),
        };
        let is_blank = |value: &Value| value.is_null() || *value == false || *value == "";
        if !is_blank(&reply["error"]) && answer.as_ref().is_none_or(is_blank) {
            return Err(Fault::Setup(format!(
                "the service reported an error: {}",
                clipped(&plain_text(&reply["error"]), 300)
            )));
        }
        let answer = answer.ok_or_else(|| {
            let keys = reply.as_object().map(|fields| format!("its keys are {}", listed(fields.keys())));
            let (path, found) = (
                self.answer_path.as_deref().unwrap_or("answer"),
                keys.unwrap_or_else(|| format!("it is {:?}", clipped(&text, 100))),
            );
            Fault::Setup(format!(
                "the service's reply has nothing at {path:?}: {found}; say where the answer is with --http-answer"
            ))
        })?;
        Ok((answer.as_str().map(|text| without_thinking(text).into()).unwrap_or(answer), reply))
    }
}

fn is_json(template: &str) -> bool {
    let text = template.trim_start();
    text.starts_with(['{', '[']) && !text.starts_with("{{") && !text.starts_with("{%")
}

/// Fills each string of a request that is JSON already, so that no value can change its shape. A string that is one
/// variable alone becomes that variable's value, of whatever type.
fn filled(shape: Value, variables: &Variables) -> Result<Value, String> {
    Ok(match shape {
        Value::String(text) => {
            let alone = text.strip_prefix("{{").and_then(|rest| variables.get(rest.strip_suffix("}}")?));
            alone.map_or_else(|| variables.fill(&text).map(|it| it.text.into()), |value| Ok(value.clone()))?
        }
        Value::Array(items) => items.into_iter().map(|item| filled(item, variables)).collect::<Result<_, _>>()?,
        Value::Object(fields) => {
            let fields = fields.into_iter().map(|(name, value)| Ok((name, filled(value, variables)?)));
            fields.collect::<Result<Value, String>>()?
        }
        plain => plain,
    })
}

/// Follows a path such as `choices.0.message.content`, `$.choices[0].text` or `/a/b`. A lone `.` is the whole reply.
fn at_path<'a>(reply: &'a Value, path: &str) -> Option<&'a Value> {
    let mut steps = path.trim_start_matches('$').split(['.', '/', '[', ']']).filter(|step| !step.is_empty());
    steps.try_fold(reply, |value, step| value.get(step).or_else(|| value.get(step.parse::<usize>().ok()?)))
}

#[async_trait]
impl Adapter for HttpAdapter {
    fn describe(&self) -> Description {
        let sees_the_prompt = self.uses("prompt") || self.uses("messages");
        Description {
            fills_prompts: sees_the_prompt,
            example_form: ExampleForm::Turns,
            never_sees_the_prompt: (!sees_the_prompt).then_some(NO_PROMPT),
            ..Description::of(self.target.clone())
        }
    }

    fn check(&self, case: &Case, _: &dyn Scorer) -> Result<(), String> {
        if !case.earlier.is_empty() && !self.uses("messages") && !self.uses("session") {
            return Err("it has earlier messages, so the service's request must use {{messages}} or {{session}}".into());
        }
        self.body(case, &case.input, (None, &[]), "")
            .map(drop)
            .map_err(|problem| format!("in the service's request, {problem}"))
    }

    async fn run(&self, setup: &TrialSetup<'_>) -> Result<Trial, Fault> {
        let (case, text) = (setup.case, setup.prompt.text());
        let chat = Chat::of(&text, setup.is_template, case).map_err(Fault::Setup)?;
        let chat = chat.with_examples((&text, setup.is_template, case), setup.examples, ReplyForm::Text);
        // A prompt of several turns has no form as one text that a service would understand.
        let prompt = match marked_roles(&text).is_empty() {
            true => Some(filled_with(setup.examples, (&text, setup.is_template, case)).map_err(Fault::Setup)?),
            false => None,
        };
        // A service may remember a session for good, so no name is used twice.
        let (session, mut history, mut steps) = (format!("munshi-{:032x}", fastrand::u128(..)), Vec::new(), Vec::new());
        for message in &case.earlier {
            history.push(Message::User(message.clone()));
            let messages = [&chat.opening[..], &history].concat();
            let (answer, _) = self
                .ask(setup, self.body(case, &message.as_str().into(), (prompt.as_deref(), &messages), &session))
                .await?;
            steps.extend([Step::new(StepKind::Request, message), Step::new(StepKind::Model, plain_text(&answer))]);
            history.push(Message::Assistant(plain_text(&answer)));
        }
        let (answer, reply) = self
            .ask(setup, self.body(case, &case.input, (prompt.as_deref(), &chat.messages(&history)), &session))
            .await?;
        steps.extend(setup.is_template.then(|| Step::new(StepKind::Request, as_text(&chat.question))));
        let trace = ["trace", "tool_calls", "choices.0.message.tool_calls"]
            .iter()
            .find_map(|path| at_path(&reply, path)?.as_array());
        steps.extend(steps_of(trace, setup)?);
        steps.push(Step::new(StepKind::Model, plain_text(&answer)));
        Ok(setup.score(answer, steps).await)
    }

    fn start_failure(&self) -> Option<String> {
        self.first_failure
            .get()
            .filter(|_| !self.has_answered.load(Ordering::Relaxed))
            .map(|failure| format!("{failure}; start it first"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::case::case;

    #[test]
    fn a_value_cannot_add_a_field_to_a_form() {
        let headers = BTreeMap::from([("Content-Type".into(), "application/x-www-form-urlencoded".into())]);
        let settings = HttpSettings { request: Some("q={{input}}".into()), headers, ..HttpSettings::default() };
        let adapter = HttpAdapter::new("http://127.0.0.1/ask", &settings, false, Duration::ZERO).unwrap();
        let case = case(serde_json::json!({"id": 1, "input": "a&c=1", "expect": "y"}));
        assert_eq!(adapter.body(&case, &case.input, (None, &[]), "").unwrap(), "q=a%26c%3D1");
    }
}
