//! The HSN code of a product that the owner describes.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::consignment::is_product;
use super::{Bearing, Finding, Running, Signature, Tool, decode};
use crate::assistant::answer::Ending;
use crate::assistant::job::Work;
use crate::assistant::message::Heard;
use crate::assistant::specialists::{Classification, classify};
use crate::domain::trade::{Lookup, catalogue};
use crate::llm::trace::StepKind;
use crate::support::words::Words;

/// Signs that the code is only a step towards something else.
const OTHER_BUSINESS: &str = "rate|duty|file|return|fta|tax|gst|send|email|convert|landed|slab";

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

    fn bearing(&self, heard: &Heard) -> Bearing {
        Bearing::mentioned_if(heard.words.has("hsn|code|tariff"))
    }

    fn parameters(&self, _: &Heard) -> Vec<(&'static str, Value)> {
        vec![("product", json!({"type": "string", "maxLength": 120}))]
    }

    fn by_rule(&self, heard: &Heard) -> Option<Value> {
        let wants_code = heard.words.has("hsn|hs code") && !heard.words.has(OTHER_BUSINESS);
        let named = PLAIN.captures(heard.message.trim()).map(|found| found[1].to_owned());
        let product = named.or_else(|| is_product(&heard.message).then(|| heard.message.clone()));
        product.filter(|_| wants_code).map(|product| json!({"product": product}))
    }

    fn run<'a>(&'a self, args: Value, heard: &'a Heard, work: &'a mut Work<'_>) -> Running<'a> {
        Box::pin(async move {
            let Args { product } = decode(args)?;
            self.call(json!({"product": her_own(&product, heard, work)}), work).await
        })
    }

    fn signature(&self) -> Option<Signature> {
        Signature::of::<Args>("Finds a product's HSN code, or says which fact is needed to find it.")
    }

    fn call<'a>(&'a self, args: Value, work: &'a mut Work<'_>) -> Running<'a> {
        Box::pin(async move {
            let Args { product } = decode(args)?;
            Ok(finding(&product, classify(&product, work).await?))
        })
    }
}

/// The model's description of the product, unless it has added or dropped something. A material
/// would change the code.
pub(super) fn her_own(product: &str, heard: &Heard, work: &mut Work<'_>) -> String {
    let said = Words::of(&heard.message);
    let is_hers = Words::of(product).as_slice().iter().all(|word| said.has(word));
    let settles = |text: &str| matches!(catalogue().look_up(text), Lookup::Settled(_));
    if is_hers && !product.trim().is_empty() && (settles(product) || !settles(&heard.message)) {
        return product.into();
    }
    work.note(StepKind::Guard, format!("{product:?} is not the owner's description, so her own words are used"));
    heard.message.clone()
}

pub(super) fn finding(product: &str, found: Classification) -> Finding {
    let ending = match (&found.hsn, found.missing_fact) {
        (Some(_), _) => Ending::Answered,
        (None, Some(_)) => Ending::Asked,
        (None, None) => Ending::Declined,
    };
    let args = json!({"product": product, "hsn": found.hsn, "confidence": found.confidence, "choices": found.choices});
    // The code and the tariff's own words are the whole answer, so the model is not asked to phrase them.
    Finding {
        ending,
        caveats: found.caveats(),
        args,
        asks: found.missing_fact,
        ..Finding::result(found.text, Value::Null, Vec::new())
    }
}
