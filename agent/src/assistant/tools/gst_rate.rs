//! The rate of GST on a product, from the owner's dated table.

use serde::Deserialize;
use serde_json::{Value, json};

use super::classify_hsn::grounded_description;
use super::consignment::{code_named, is_product, sums, unrecognised_phrases};
use super::{CallError, Figure, Relevance, Signature, Tool, ToolFuture, ToolOutput, decode};
use crate::assistant::job::Job;
use crate::assistant::message::ParsedMessage;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::specialists::{classify, code_warning};
use crate::data::import::{code_in, read_gst_rates};
use crate::domain::trade::RateLookup;
use crate::support::words::month_named;

const MAX_PLAIN_NAME_WORDS: &str = "gst tax rate slab percent percentage applies apply applicable lagta lagega hsn hs code which priced price costing \
    piece each per sold selling under now today current";

pub(super) struct GstRate;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    /// What it is and what it is made of, or its HSN code.
    product: String,
    /// Of one piece, in rupees.
    price: Option<Figure>,
}

impl Tool for GstRate {
    fn name(&self) -> &'static str {
        "gst_rate"
    }

    fn purpose(&self) -> &'static str {
        "look up a product's GST rate"
    }

    fn relevance(&self, parsed: &ParsedMessage) -> Relevance {
        let wants_rate = parsed.words.has("rate|slab|percent|percentage")
            || sums(parsed).is_empty() && parsed.words.has("on|par|pe");
        let is_about_gst = parsed.words.has("gst|igst|slab|tax rate")
            && !parsed.words.has("income|tds|tcs|exchange|interest|late fee|penalty");
        match wants_rate && is_about_gst && parsed.figures.percents().is_empty() {
            true if parsed.words.has("gst rate|rate of gst|gst ka rate|gst slab|what rate|which rate") => {
                Relevance::Named
            }
            true => Relevance::Possible,
            false => Relevance::RuledOut,
        }
    }

    fn parameters(&self, parsed: &ParsedMessage) -> Vec<(&'static str, Value)> {
        Vec::from_iter(code_named(parsed).is_none().then(|| ("product", json!({"type": "string", "maxLength": 120}))))
    }

    fn by_rule(&self, parsed: &ParsedMessage) -> Option<Value> {
        let product = match (unrecognised_phrases(parsed, MAX_PLAIN_NAME_WORDS).as_slice(), code_named(parsed)) {
            ([], Some(code)) => code,
            ([product], None) if is_product(product) => product.clone(),
            _ => return None,
        };
        (self.relevance(parsed) != Relevance::RuledOut && sums(parsed).len() <= 1).then(|| json!({"product": product}))
    }

    fn run<'a>(&'a self, args: Value, parsed: &'a ParsedMessage, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            // Answering for today would look like an answer for the day that she named.
            if parsed.words.as_slice().iter().any(|word| word != "may" && month_named(word).is_some()) {
                return Ok(ToolOutput::refusal(
                    "I give today's rate. For another day, see the dates in data/gst-rates.csv.",
                ));
            }
            if parsed.words.has("machine made|machinemade|factory made|not handmade") && code_named(parsed).is_none() {
                return Ok(ToolOutput::refusal(
                    "The handicraft rates do not hold for machine-made goods. Put their rate in data/gst-rates.csv, and ask by HSN code.",
                ));
            }
            let product = code_named(parsed)
                .unwrap_or_else(|| grounded_description(args["product"].as_str().unwrap_or(""), parsed, job));
            let price = if let [price] = sums(parsed).as_slice() { Some(price.value.to_string()) } else { None };
            self.call(json!({"product": product, "price": price}), job).await
        })
    }

    fn signature(&self) -> Option<Signature> {
        Signature::of::<Args>("Looks up today's GST rate on a product or HSN code, in the owner's own table.")
    }

    fn call<'a>(&'a self, args: Value, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let Args { product, price } = decode(args)?;
            let (code, mut caveats) = match code_in(&product) {
                Some(code) => (code.clone(), Vec::from_iter(code_warning(&code, job.context)?)),
                None => match classify(&product, job).await? {
                    found @ crate::assistant::specialists::Classification { hsn: None, .. } => {
                        return Ok(super::classify_hsn::output_of(&product, found));
                    }
                    found => (
                        found.hsn.clone().unwrap_or_default(),
                        [vec![found.text.clone()], found.doubt().into_iter().collect()].concat(),
                    ),
                },
            };
            look_up(&code, price, job).map(|mut output| {
                output.caveats.append(&mut caveats);
                output
            })
        })
    }
}

fn look_up(code: &str, price: Option<Figure>, job: &Job<'_>) -> Result<ToolOutput, CallError> {
    let (rates, as_of) = (read_gst_rates(job.context.home.as_deref())?, job.context.as_of);
    let output = match rates.rate(code, as_of, price.map(|Figure(price)| price)) {
        RateLookup::At(row) => {
            let text = format!("GST on HSN {code} is {}%. {}", row.rate, row.terms());
            return Ok(ToolOutput::result(text, json!({"hsn": code, "rate": row.rate.to_string()}), Vec::new()));
        }
        RateLookup::NeedsPrice => {
            ToolOutput::question(MissingFact::Price, "What is the price of one piece? The rate depends on it.")
        }
        RateLookup::NeedsFullCode => ToolOutput::question(
            MissingFact::Hsn,
            format!("What is its full HSN code? The rate differs among those under {code}."),
        ),
        RateLookup::NotListed => ToolOutput::refusal(format!(
            "My table has no GST rate for HSN {code} on {}, and I will not guess. Add one to data/gst-rates.csv.",
            as_of.strftime("%-d %B %Y")
        )),
    };
    Ok(ToolOutput { args: json!({"hsn": code, "rate": null}), ..output })
}
