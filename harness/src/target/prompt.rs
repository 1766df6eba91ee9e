//! The `prompt` target: one chat call a case.

use munshi_agent::internal::{object_schema, one_of};
use munshi_agent::model::{Message, Model, Request};
use munshi_agent::{Step, StepKind};
use serde_json::{Value, json};

use super::{Fault, Trial};
use crate::scorer::{Miss, Reads};
use crate::{Case, Eval, Variant};

pub(super) const NEEDS_MODEL: &str = "the prompt target has no rules of its own; pass a --model other than none";
/// A choice is asked for under this key. Made to write a bare string, a small model starts to
/// quote the message, and the constraint then picks whichever label shares its first letters.
pub(crate) const CHOICE_FIELD: &str = "label";
const MAX_TOKENS: u32 = 512;

pub(super) async fn run(
    eval: &Eval,
    variant: &Variant,
    model: Option<Model>,
    choices: &[String],
    case: &Case,
) -> Trial {
    let Some(model) = model else {
        return Trial::unanswered(Fault::Setup(NEEDS_MODEL.into()), Vec::new());
    };
    // To the other scorers, a list or an object in `expect` says nothing of the answer's shape.
    let is_structured = matches!(eval.scorer_for(case).reads(), Reads::Whole | Reads::Fields);
    let mut request =
        Request::new(vec![Message::System(variant.soul.text()), Message::User(case.input_text())], MAX_TOKENS);
    if !choices.is_empty() {
        request = request.with_schema(object_schema([(CHOICE_FIELD, one_of(choices))]));
    } else if is_structured && case.expect.is_object() {
        request = request.with_schema(json!({"type": "object"}));
    }
    let reply = match model.chat(&request).await {
        Ok(reply) => reply,
        Err(error) => return Trial::unanswered(Fault::Server(error), Vec::new()),
    };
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
    let miss = match () {
        () if reply.cut_off => Miss::of_kind("cut off", "the model's reply was cut off"),
        () if text.is_empty() => Miss::of_kind("blank", "the model's reply was blank"),
        () => return Trial::scored(eval, case, answer, steps).await,
    };
    Trial { answer, result: Err(Fault::Miss(miss)), steps }
}
