//! The HSN code of a product that the owner describes.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::consignment::is_product;
use super::{Relevance, Signature, Tool, ToolFuture, ToolOutput, decode};
use crate::assistant::answer::Ending;
use crate::assistant::job::Job;
use crate::assistant::message::ParsedMessage;
use crate::assistant::specialists::{Classification, classify};
use crate::domain::trade::{Lookup, catalogue};
use crate::llm::trace::StepKind;
use crate::support::words::Words;

/// Signs that the code is only a step towards something else.
const OTHER_TOPICS: &str = "rate|duty|file|return|fta|tax|gst|send|email|convert|landed|slab";

#[expect(clippy::unwrap_used, reason = "a constant pattern, which every test here compiles")]
static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^(?:what(?: is|'s) |find |give me )?(?:the )?(?:hsn|hs code)(?: code| number)? (?:for|of) (?:an? |the |my )?([^?]+?)[?. ]*$").unwrap()
});

pub(super) struct ClassifyHsn;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    /// What it is, and what it is mainly made of.
    product: String,
}

impl Tool for ClassifyHsn {
    fn name(&self) -> &'static str {
        "classify_hsn"
    }

    fn purpose(&self) -> &'static str {
        "find a product's HSN code"
    }

    fn relevance(&self, parsed: &ParsedMessage) -> Relevance {
        Relevance::mentioned_if(parsed.words.has("hsn|code|tariff"))
    }

    fn parameters(&self, _: &ParsedMessage) -> Vec<(&'static str, Value)> {
        vec![("product", json!({"type": "string", "maxLength": 120}))]
    }

    fn by_rule(&self, parsed: &ParsedMessage) -> Option<Value> {
        let wants_code = parsed.words.has("hsn|hs code") && !parsed.words.has(OTHER_TOPICS);
        let named = PLAIN.captures(parsed.text.trim()).map(|found| found[1].to_owned());
        let product = named.or_else(|| is_product(&parsed.text).then(|| parsed.text.clone()));
        product.filter(|_| wants_code).map(|product| json!({"product": product}))
    }

    fn run<'a>(&'a self, args: Value, parsed: &'a ParsedMessage, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let Args { product } = decode(args)?;
            self.call(json!({"product": grounded_description(&product, parsed, job)}), job).await
        })
    }

    fn signature(&self) -> Option<Signature> {
        Signature::of::<Args>("Finds a product's HSN code, or says which fact is needed to find it.")
    }

    fn call<'a>(&'a self, args: Value, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let Args { product } = decode(args)?;
            Ok(output_of(&product, classify(&product, job).await?))
        })
    }
}

/// Returns the model's description of the product if it is faithful to the owner's message, and otherwise her whole
/// message. A material that the model added or dropped would change the code.
pub(super) fn grounded_description(product: &str, parsed: &ParsedMessage, job: &mut Job<'_>) -> String {
    let said = Words::of(&parsed.text);
    let is_grounded = Words::of(product).as_slice().iter().all(|word| said.has(word));
    let settles = |text: &str| matches!(catalogue().look_up(text), Lookup::Settled(_));
    if is_grounded && !product.trim().is_empty() && (settles(product) || !settles(&parsed.text)) {
        return product.into();
    }
    job.note(StepKind::Guard, format!("{product:?} is not the owner's description, so her own words are used"));
    parsed.text.clone()
}

pub(super) fn output_of(product: &str, found: Classification) -> ToolOutput {
    let ending = match (&found.hsn, found.missing_fact) {
        (Some(_), _) => Ending::Answered,
        (None, Some(_)) => Ending::Asked,
        (None, None) => Ending::Declined,
    };
    let args = json!({"product": product, "hsn": found.hsn, "confidence": found.confidence, "choices": found.choices});
    // The code and the tariff's own words are the whole answer, so the model is not asked to phrase them.
    ToolOutput {
        ending,
        caveats: found.caveats(),
        args,
        asks: found.missing_fact,
        ..ToolOutput::result(found.text, Value::Null, Vec::new())
    }
}
