//! The rate of GST on a product, from the owner's dated table.

use serde::Deserialize;
use serde_json::{Value, json};

use super::classify_hsn::her_own;
use super::consignment::{code_named, is_product, leftovers, sums};
use super::{Bearing, CallError, Figure, Finding, Running, Signature, Tool, decode};
use crate::assistant::job::Work;
use crate::assistant::message::Heard;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::specialists::{classify, code_warning};
use crate::data::import::{code_in, read_gst_rates};
use crate::domain::trade::Rated;
use crate::support::words::month_named;

const PLAIN_WORDS: &str = "gst tax rate slab percent percentage applies apply applicable lagta lagega hsn hs code which priced price costing \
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

    fn bearing(&self, heard: &Heard) -> Bearing {
        let wants_rate =
            heard.words.has("rate|slab|percent|percentage") || sums(heard).is_empty() && heard.words.has("on|par|pe");
        let is_about_gst = heard.words.has("gst|igst|slab|tax rate")
            && !heard.words.has("income|tds|tcs|exchange|interest|late fee|penalty");
        match wants_rate && is_about_gst && heard.figures.percents().is_empty() {
            true if heard.words.has("gst rate|rate of gst|gst ka rate|gst slab|what rate|which rate") => Bearing::Named,
            true => Bearing::Possible,
            false => Bearing::RuledOut,
        }
    }

    fn parameters(&self, heard: &Heard) -> Vec<(&'static str, Value)> {
        Vec::from_iter(code_named(heard).is_none().then(|| ("product", json!({"type": "string", "maxLength": 120}))))
    }

    fn by_rule(&self, heard: &Heard) -> Option<Value> {
        let product = match (leftovers(heard, PLAIN_WORDS).as_slice(), code_named(heard)) {
            ([], Some(code)) => code,
            ([product], None) if is_product(product) => product.clone(),
            _ => return None,
        };
        (self.bearing(heard) != Bearing::RuledOut && sums(heard).len() <= 1).then(|| json!({"product": product}))
    }

    fn run<'a>(&'a self, args: Value, heard: &'a Heard, work: &'a mut Work<'_>) -> Running<'a> {
        Box::pin(async move {
            // Answering for today would look like an answer for the day that she named.
            if heard.words.as_slice().iter().any(|word| word != "may" && month_named(word).is_some()) {
                return Ok(Finding::refusal(
                    "I give today's rate. For another day, see the dates in data/gst-rates.csv.",
                ));
            }
            if heard.words.has("machine made|machinemade|factory made|not handmade") && code_named(heard).is_none() {
                return Ok(Finding::refusal(
                    "The handicraft rates do not hold for machine-made goods. Put their rate in data/gst-rates.csv, and ask by HSN code.",
                ));
            }
            let product =
                code_named(heard).unwrap_or_else(|| her_own(args["product"].as_str().unwrap_or(""), heard, work));
            let price = if let [price] = sums(heard).as_slice() { Some(price.value.to_string()) } else { None };
            self.call(json!({"product": product, "price": price}), work).await
        })
    }

    fn signature(&self) -> Option<Signature> {
        Signature::of::<Args>("Looks up today's GST rate on a product or HSN code, in the owner's own table.")
    }

    fn call<'a>(&'a self, args: Value, work: &'a mut Work<'_>) -> Running<'a> {
        Box::pin(async move {
            let Args { product, price } = decode(args)?;
            let (code, mut caveats) = match code_in(&product) {
                Some(code) => (code.clone(), Vec::from_iter(code_warning(&code, work.context)?)),
                None => match classify(&product, work).await? {
                    found @ crate::assistant::specialists::Classification { hsn: None, .. } => {
                        return Ok(super::classify_hsn::finding(&product, found));
                    }
                    found => (
                        found.hsn.clone().unwrap_or_default(),
                        [vec![found.text.clone()], found.doubt().into_iter().collect()].concat(),
                    ),
                },
            };
            look_up(&code, price, work).map(|mut finding| {
                finding.caveats.append(&mut caveats);
                finding
            })
        })
    }
}

fn look_up(code: &str, price: Option<Figure>, work: &Work<'_>) -> Result<Finding, CallError> {
    let (rates, as_of) = (read_gst_rates(work.context.home.as_deref())?, work.context.as_of);
    let finding = match rates.rate(code, as_of, price.map(|Figure(price)| price)) {
        Rated::At(row) => {
            let text = format!("GST on HSN {code} is {}%. {}", row.rate, row.terms());
            return Ok(Finding::result(text, json!({"hsn": code, "rate": row.rate.to_string()}), Vec::new()));
        }
        Rated::NeedsPrice => {
            Finding::question(MissingFact::Price, "What is the price of one piece? The rate depends on it.")
        }
        Rated::NeedsFullCode => Finding::question(
            MissingFact::Hsn,
            format!("What is its full HSN code? The rate differs among those under {code}."),
        ),
        Rated::NotListed => Finding::refusal(format!(
            "My table has no GST rate for HSN {code} on {}, and I will not guess. Add one to data/gst-rates.csv.",
            as_of.strftime("%-d %B %Y")
        )),
    };
    Ok(Finding { args: json!({"hsn": code, "rate": null}), ..finding })
}
