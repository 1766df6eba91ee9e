//! Weighs what the model chose against what the examples in SOUL.md suggest, where their block is marked `hints`.
//!
//! A hint can tip a choice of which the model was unsure. It removes no choice, and cannot outweigh a model that is certain.

use serde_json::{Map, Value};

use crate::assistant::tools::Parameter;
use crate::llm::examples::{Example, Hint};
use crate::llm::model::Odds;
use crate::llm::soul::{Role, Soul};
use crate::support::words::plain_text;

/// A server lists only the likeliest few tokens, so every choice is taken to have at least this share of the model's doubt.
const LEAST_SHARE_OF_DOUBT: f64 = 0.03;
/// No hint counts as lower than this, so that none rules a choice out.
const LEAST_BY_HINT: f64 = 0.001;
/// A field that was never written has no odds. A small model often forgets one, so that counts as no surer than this.
const MEANT_TO_LEAVE_OUT: f64 = 2.0 / 3.0;
/// The label of an optional argument that is left out.
const LEFT_OUT: &str = "";

/// The examples that give hints, and the message that they are asked about.
pub(super) struct Hints {
    examples: Vec<Example>,
    message: String,
}

/// The probability of each choice.
pub(super) struct Chances(Vec<(String, f64)>);

impl Hints {
    pub(super) fn new(soul: &Soul, message: &str) -> Self {
        let blocks = soul.examples_for(Role::ToolChoice).into_iter().filter(|block| block.hints);
        Self { examples: blocks.flat_map(|block| block.list).collect(), message: message.into() }
    }

    pub(super) fn for_tool(&self) -> Hint {
        self.learnt(|reply| reply["tool"].as_str().map(String::from))
    }

    /// The value of `parameter` that is likelier than the one in the model's `reply`, if there is one.
    pub(super) fn likelier_value(
        &self,
        parameter: &Parameter,
        reply: &Map<String, Value>,
        odds: &Odds,
    ) -> Option<Value> {
        let label_of = |value: Option<&Value>| {
            let value = value.filter(|value| parameter.hinted.contains(value));
            value.map(plain_text).or((!parameter.is_required).then(|| LEFT_OUT.into()))
        };
        let is_same_tool = |example: &Value| example.get("tool") == reply.get("tool");
        let hint = self.learnt(|example| label_of(example.get(parameter.name)).filter(|_| is_same_tool(example)));
        let given = label_of(reply.get(parameter.name))?;
        let choices = parameter.hinted.iter().map(plain_text).chain(label_of(None));
        let by_model = match given.as_str() {
            LEFT_OUT => Chances(
                choices
                    .map(|it| (it.clone(), if it == given { MEANT_TO_LEAVE_OUT } else { 1.0 - MEANT_TO_LEAVE_OUT }))
                    .collect(),
            ),
            given => Chances::by_model(odds, parameter.name, given, choices)?,
        };
        let likeliest = by_model.with(&hint, &given)?.likeliest().filter(|it| *it != given)?.to_owned();
        Some(parameter.hinted.iter().find(|value| plain_text(value) == likeliest).cloned().unwrap_or_default())
    }

    fn learnt(&self, label_of: impl Fn(&Value) -> Option<String>) -> Hint {
        let labelled = self.examples.iter().filter_map(|it| Some((it.question(), label_of(&it.reply)?)));
        Hint::learnt_from(labelled.collect(), &self.message)
    }
}

impl Chances {
    /// For the field `key` of a reply that has `given` there. `None` if the odds are not of such a reply.
    pub(super) fn by_model(odds: &Odds, key: &str, given: &str, choices: impl Iterator<Item = String>) -> Option<Self> {
        choices.map(|it| odds.of_choice(key, &it, given).map(|chance| (it, chance))).collect::<Option<_>>().map(Self)
    }

    /// These chances, multiplied by the hint's. `None` if the hint knows nothing of what the model has `given`.
    pub(super) fn with(&self, hint: &Hint, given: &str) -> Option<Self> {
        hint.of(given)?;
        let least = LEAST_SHARE_OF_DOUBT * (1.0 - self.of(given));
        // A small model is far surer than it is right, which the square root makes up for.
        let product = |(choice, by_model): &(String, f64)| {
            Some((choice.clone(), by_model.max(least).sqrt() * hint.of(choice)?.max(LEAST_BY_HINT)))
        };
        let products: Vec<(String, f64)> = self.0.iter().filter_map(product).collect();
        let sum: f64 = products.iter().map(|(_, it)| it).sum();
        Some(Self(products.into_iter().map(|(choice, it)| (choice, it / sum)).collect()))
    }

    pub(super) fn of(&self, choice: &str) -> f64 {
        self.0.iter().find(|(it, _)| it == choice).map_or(0.0, |(_, chance)| *chance)
    }

    pub(super) fn likeliest(&self) -> Option<&str> {
        self.0.iter().max_by(|one, other| one.1.total_cmp(&other.1)).map(|(choice, _)| choice.as_str())
    }
}
