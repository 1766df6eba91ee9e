//! The `prompt` target: one chat call a case.

use async_trait::async_trait;
use munshi_agent::internal::{object_schema, one_of};
use munshi_agent::model::{Message, Request};
use munshi_agent::{Step, StepKind};
use serde_json::{Value, json};

use crate::engine::adapter::{Adapter, Description, TrialSetup, WithoutModel};
use crate::engine::case::Case;
use crate::engine::scorer::{Reads, Scorer};
use crate::engine::target::Target;
use crate::engine::trial::{Fault, Miss, MissKind, Trial};

const NEEDS_MODEL: &str = "the prompt target has no rules of its own; pass a --model other than none";
/// A choice is asked for under this key. Made to write a bare string, a small model starts to
/// quote the message, and the constraint then picks whichever label shares its first letters.
const CHOICE_FIELD: &str = "label";
const MAX_TOKENS: u32 = 512;
/// Every request shares one prefix, so several at once cost the server's prefix cache nothing.
const JOBS: usize = 4;

pub(super) struct PromptAdapter {
    /// Empty when the reply is free.
    pub(super) choices: Vec<String>,
}

#[async_trait]
impl Adapter for PromptAdapter {
    fn describe(&self) -> Description {
        Description {
            jobs: JOBS,
            without_model: WithoutModel::Refuses(NEEDS_MODEL),
            choices: self.choices.clone(),
            label_key: (!self.choices.is_empty()).then_some(CHOICE_FIELD),
            ..Description::of(Target::Prompt { choices: self.choices.clone() })
        }
    }

    fn check(&self, _: &Case, scorer: &dyn Scorer) -> Result<(), String> {
        match scorer.reads() {
            Reads::Trace => Err("a bare prompt calls no tools; choose another scorer".into()),
            _ => Ok(()),
        }
    }

    async fn run(&self, setup: &TrialSetup<'_>) -> Result<Trial, Fault> {
        let (case, choices) = (setup.case, &self.choices);
        let model = setup.model.as_ref().ok_or_else(|| Fault::Setup(NEEDS_MODEL.into()))?;
        // To the other scorers, a list or an object in `expect` says nothing of the answer's shape.
        let is_structured = matches!(setup.scorer.reads(), Reads::Whole | Reads::Fields);
        let mut request =
            Request::new(vec![Message::System(setup.prompt.text()), Message::User(case.input_text())], MAX_TOKENS);
        if !choices.is_empty() {
            request = request.with_schema(object_schema([(CHOICE_FIELD, one_of(choices))]));
        } else if is_structured && case.expect.is_object() {
            request = request.with_schema(json!({"type": "object"}));
        }
        let reply = model.chat(&request).await?;
        let text = reply.text.trim();
        let answer = match serde_json::from_str::<Value>(text) {
            Ok(Value::Object(reply)) if !choices.is_empty() && reply.len() == 1 => {
                reply.into_values().next().unwrap_or_default()
            }
            Ok(label @ Value::String(_)) if !choices.is_empty() => label,
            Ok(parsed) if is_structured && (case.expect.is_object() || case.expect.is_array()) => parsed,
            _ => text.into(),
        };
        let steps = vec![Step::new(StepKind::Model, text)];
        let miss = if reply.cut_off {
            Miss::new(MissKind::CutOff, "the model's reply was cut off")
        } else if text.is_empty() {
            Miss::new(MissKind::Blank, "the model's reply was blank")
        } else {
            return Ok(setup.score(answer, steps).await);
        };
        Ok(Trial { answer, result: Err(miss.into()), steps })
    }
}
