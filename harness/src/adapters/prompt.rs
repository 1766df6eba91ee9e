//! The `prompt` target: one chat call for each of the user's messages.

use async_trait::async_trait;
use munshi_agent::internal::{ModelInternals, Odds, object_schema, one_of};
use munshi_agent::model::{Message, Reply, Request};
use munshi_agent::{Step, StepKind};
use serde_json::{Value, json};

use super::trace::step_of_call;
use crate::engine::adapter::{Adapter, Description, TrialSetup, WORKING_KEY, WithoutModel};
use crate::engine::case::Case;
use crate::engine::examples::ExampleForm;
use crate::engine::scorer::{Reads, Scorer};
use crate::engine::target::{PromptSettings, Target};
use crate::engine::text::plain_text;
use crate::engine::trial::{Fault, Miss, MissKind, Trial};
use crate::engine::turns::{CHOICE_FIELD, Chat, ReplyForm, as_text};

const NEEDS_MODEL: &str = "the prompt target has no rules of its own; pass a --model other than none";
const MAX_TOKENS: u32 = 512;
/// A longer answer has too many right wordings for the odds of one to mean much.
const LABEL_BYTES: usize = 80;
/// Every request shares one prefix, so several at once cost the server's prefix cache nothing.
const JOBS: usize = 4;

pub(super) struct PromptAdapter {
    /// Empty when the reply is free.
    pub(super) choices: Vec<String>,
    pub(super) settings: PromptSettings,
}

#[async_trait]
impl Adapter for PromptAdapter {
    fn describe(&self) -> Description {
        Description {
            jobs: JOBS,
            without_model: WithoutModel::Refuses(NEEDS_MODEL),
            choices: self.choices.clone(),
            label_key: (!self.choices.is_empty()).then_some(CHOICE_FIELD),
            fills_prompts: true,
            example_form: ExampleForm::Turns,
            ..Description::of(Target::Prompt { choices: self.choices.clone(), settings: self.settings.clone() })
        }
    }

    fn check(&self, case: &Case, scorer: &dyn Scorer) -> Result<(), String> {
        let reads_calls = scorer.reads() == Reads::Trace && !case.expect.is_null() || case.checks_the_trace();
        match reads_calls && self.settings.tools.is_empty() {
            true => {
                Err("a bare prompt calls no tools unless --tools gives it some; pass that, or choose another scorer"
                    .into())
            }
            false => Ok(()),
        }
    }

    async fn run(&self, setup: &TrialSetup<'_>) -> Result<Trial, Fault> {
        let case = setup.case;
        let model = setup.model.as_ref().ok_or_else(|| Fault::Setup(NEEDS_MODEL.into()))?;
        let text = setup.prompt.text();
        let chat = Chat::of(&text, setup.is_template, case).map_err(Fault::Setup)?;
        let form = ReplyForm::of(!self.choices.is_empty(), !self.settings.tools.is_empty());
        let chat = chat.with_examples((&text, setup.is_template, case), setup.examples, form);
        let (mut history, mut steps) = (Vec::new(), Vec::new());
        for message in &case.earlier {
            history.push(Message::User(message.clone()));
            // Only the last reply is scored, so only that one is held to a form.
            let reply = model.chat(&self.request([&chat.opening[..], &history].concat())).await?;
            steps.extend([Step::new(StepKind::Request, message), Step::new(StepKind::Model, reply.text.trim())]);
            if let Some(miss) = self.unusable(&reply) {
                return Ok(Trial::unanswered(miss.into(), steps));
            }
            history.push(Message::Assistant(reply.text));
        }

        // To the other scorers, a list or an object in `expect` says nothing of the answer's shape.
        let is_structured = matches!(setup.scorer.reads(), Reads::Whole | Reads::Fields);
        let mut request = self.request(chat.messages(&history));
        request.schema = self.schema(is_structured && case.expect.is_object());
        if let Some(fields) = case.expect.as_object().filter(|_| setup.demands_working) {
            let fields = fields.iter().map(|(key, value)| (key.as_str(), schema_of_type(value)));
            request.schema = Some(object_schema([(WORKING_KEY, json!({"type": "string"}))].into_iter().chain(fields)));
        }
        request.tools.clone_from(&self.settings.tools);
        let right = sole_value(&case.expect).filter(|_| is_structured);
        let (reply, odds) = match right {
            Some(_) => model.chat_with_odds(request).await?,
            None => (model.chat(&request).await?, None),
        };
        if setup.is_template {
            steps.push(Step::new(StepKind::Request, as_text(&chat.question)));
        }
        steps.push(Step::new(StepKind::Model, reply.text.trim()));
        steps.extend(reply.tool_calls.iter().map(step_of_call));
        let answer = self.answer(&reply, is_structured && (case.expect.is_object() || case.expect.is_array()));
        let trial = match self.unusable(&reply) {
            Some(miss) => Trial::new(answer, Err(miss.into()), steps),
            None => setup.score(answer, steps).await,
        };
        let chance_of_right = odds.zip(right).map(|(odds, right)| chance_of_right(&odds, right, &trial));
        Ok(Trial { chance_of_right, ..trial })
    }
}

/// Admits any value of the same type. Left free, a model that has just worked out its answer often gives `{}` for it.
fn schema_of_type(value: &Value) -> Value {
    match value {
        Value::Bool(_) => json!({"type": "boolean"}),
        Value::Number(_) => json!({"type": "number"}),
        Value::String(_) => json!({"type": "string"}),
        Value::Array(_) | Value::Object(_) | Value::Null => json!({}),
    }
}

/// The one label, word or figure that a case expects, with its JSON pointer.
fn sole_value(expect: &Value) -> Option<(String, String)> {
    match expect {
        Value::Object(fields) if fields.len() == 1 => {
            fields.iter().find_map(|(key, it)| sole_value(it).map(|(rest, value)| (format!("/{key}{rest}"), value)))
        }
        Value::Object(_) | Value::Array(_) | Value::Null => None,
        plain => Some((String::new(), plain_text(plain).trim().to_owned())).filter(|(_, it)| it.len() <= LABEL_BYTES),
    }
}

fn chance_of_right(odds: &Odds, (pointer, right): (String, String), trial: &Trial) -> f64 {
    let given = trial.answer.pointer(&pointer).map(plain_text).unwrap_or_default();
    // A right answer may be spelt otherwise than the case spells it.
    let right = if trial.result.is_ok() { &given } else { &right };
    odds.of(right, &given).unwrap_or(trial.credit())
}

impl PromptAdapter {
    fn max_tokens(&self) -> u32 {
        self.settings.max_tokens.unwrap_or(MAX_TOKENS)
    }

    fn request(&self, messages: Vec<Message>) -> Request {
        let mut request = Request::new(messages, self.max_tokens());
        (request.temperature, request.think) = (self.settings.temperature.unwrap_or(0.0), self.settings.think);
        request
    }

    fn schema(&self, expects_an_object: bool) -> Option<Value> {
        if !self.choices.is_empty() {
            return Some(object_schema([(CHOICE_FIELD, one_of(&self.choices))]));
        }
        // A schema would keep the model from calling a tool.
        let any_object = (expects_an_object && self.settings.tools.is_empty()).then(|| json!({"type": "object"}));
        self.settings.schema.clone().or(any_object)
    }

    fn answer(&self, reply: &Reply, expects_json: bool) -> Value {
        let (text, has_choices) = (reply.text.trim(), !self.choices.is_empty());
        match (serde_json::from_str::<Value>(text), reply.tool_calls.as_slice()) {
            (_, [call]) if text.is_empty() => json!(call),
            (_, calls @ [_, ..]) if text.is_empty() => json!(calls),
            (Ok(Value::Object(reply)), _) if has_choices && reply.len() == 1 => {
                reply.into_values().next().unwrap_or_default()
            }
            (Ok(label @ Value::String(_)), _) if has_choices => label,
            (Ok(parsed), _) if expects_json => parsed,
            _ => text.into(),
        }
    }

    fn unusable(&self, reply: &Reply) -> Option<Miss> {
        if reply.cut_off {
            let reason =
                format!("the model's reply was cut off at {} tokens; --max-tokens allows more", self.max_tokens());
            Some(Miss::new(MissKind::CutOff, reason))
        } else if reply.text.trim().is_empty() && reply.tool_calls.is_empty() {
            Some(Miss::new(MissKind::Blank, "the model's reply was blank"))
        } else {
            None
        }
    }
}
