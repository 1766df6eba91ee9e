//! The HSN code of a product that the owner describes.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::consignment::{is_product, unrecognised_phrases};
use super::{Call, Parameter, Signature, Tool, ToolFuture, ToolOutput, decode};
use crate::assistant::answer::Ending;
use crate::assistant::context::Context;
use crate::assistant::job::Job;
use crate::assistant::language::Language;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::said::Said;
use crate::assistant::specialists::{Classification, classify};
use crate::data::tariff::Query;
use crate::domain::trade::{Lookup, catalogue};
use crate::llm::trace::StepKind;

const KNOWN_WORDS: &str = "hsn hs code number no which";
/// Signs that she wants more than a code, which leave the message to the model.
const OTHER_TOPICS: &str = "rate|duty|file|return|fta|tax|gst|send|email|convert|landed|slab";
/// A longer reply may be a new question that happens to name a material.
const MOST_WORDS_OF_A_MATERIAL: usize = 3;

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

    fn parameters(&self, _: &Said) -> Vec<Parameter> {
        vec![product_parameter()]
    }

    fn by_rule(&self, said: &Said) -> Option<Value> {
        let parsed = said.now();
        let wants_code = parsed.words.has("hsn|hs code") && !parsed.words.has(OTHER_TOPICS);
        let product = match (PLAIN.captures(parsed.text.trim()), unrecognised_phrases(parsed, KNOWN_WORDS).as_slice()) {
            (Some(found), _) => found[1].to_owned(),
            (None, [product]) if is_product(product) && parsed.figures.amounts().is_empty() => product.clone(),
            _ => return None,
        };
        wants_code.then(|| json!({"product": product}))
    }

    fn amend(&self, last: &Call, said: &Said, _: &Context) -> Option<Value> {
        with_material(last, said)
    }

    fn run<'a>(&'a self, call: &'a Call, said: &'a Said, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let (product, taken_as) = grounded_description(&call.text("product"), said, job);
            Ok(self.call(json!({"product": product}), job).await?.with_caveats(taken_as))
        })
    }

    fn signature(&self) -> Option<Signature> {
        Signature::of::<Args>("Finds a product's HSN code, or says which fact is needed to find it.")
    }

    fn call<'a>(&'a self, args: Value, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let Args { product } = decode(args)?;
            Ok(output_of(&product, classify(&product, job).await?, job.language))
        })
    }
}

pub(super) fn product_parameter() -> Parameter {
    Parameter::required("product", json!({"type": "string", "maxLength": 120}))
}

/// The product with its material, if Munshi asked for that and her reply is only a material.
pub(super) fn with_material(last: &Call, said: &Said) -> Option<Value> {
    let [material] = <[String; 1]>::try_from(unrecognised_phrases(said.now(), "its made mostly mainly from")).ok()?;
    // The material goes first, since one that is named after "with" is read as a trim.
    let product = format!("{material} {}", last.text("product"));
    let names_one = Query::new(&material).names_material || is_settled(&product);
    let is_short = material.split(' ').count() <= MOST_WORDS_OF_A_MATERIAL && !is_product(&material);
    (matches!(last.asks, Some(MissingFact::Material | MissingFact::Choice)) && names_one && is_short)
        .then(|| json!({"product": product}))
}

fn is_settled(product: &str) -> bool {
    matches!(catalogue().look_up(product), Lookup::Settled(_))
}

/// Returns the description to classify and, if it is a translation, a sentence that shows it to her.
///
/// A material that the model added or dropped would change the code. So its description stands only if it is in her
/// words, or if hers are in another language and the catalogue does not know them.
pub(super) fn grounded_description(product: &str, said: &Said, job: &mut Job<'_>) -> (String, Option<String>) {
    let own = said.request();
    if said.has_all_words_of(product) && (is_settled(product) || !is_settled(&own)) {
        return (product.into(), None);
    }
    let taken_as = [format!("Maine ise “{product}” samjha hai."), format!("मैंने इसे “{product}” समझा है।")];
    if let Some(taken_as) = job.language.translation(taken_as).filter(|_| !is_product(&own) && is_product(product)) {
        return (product.into(), Some(taken_as));
    }
    job.note(StepKind::Guard, format!("{product:?} is not the owner's description, so her own words are used"));
    (own, None)
}

pub(super) fn output_of(product: &str, found: Classification, language: Language) -> ToolOutput {
    let ending = match (&found.hsn, found.missing_fact) {
        (Some(_), _) => Ending::Answered,
        (None, Some(_)) => Ending::Asked,
        (None, None) => Ending::Declined,
    };
    let args = json!({"product": product, "hsn": found.hsn, "confidence": found.confidence, "choices": found.choices});
    let opening = (found.hsn.as_ref()).and_then(|code| {
        language.translation([format!("Iska HSN code {code} hai."), format!("इसका HSN कोड {code} है।")])
    });
    let (caveats, asks) = (found.caveats(), found.missing_fact);
    ToolOutput { ending, caveats, asks, ..ToolOutput::result(found.text, args) }.opening_with(opening)
}
