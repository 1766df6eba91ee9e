//! The rate of GST on a product, from the owner's dated table.

use serde::Deserialize;
use serde_json::{Value, json};

use super::classify_hsn::{grounded_description, output_of, product_parameter, with_material};
use super::consignment::{code_named, code_replied, is_product, sums, unrecognised_phrases};
use super::when::names_a_month;
use super::{
    Call, CallError, Figure, Parameter, Signature, Tool, ToolFuture, ToolOutput, decode, figure_schema, grounded_figure,
};
use crate::assistant::context::Context;
use crate::assistant::job::Job;
use crate::assistant::missing_fact::MissingFact;
use crate::assistant::said::Said;
use crate::assistant::specialists::{Classification, classify, code_warning};
use crate::data::import::{code_in, read_gst_rates};
use crate::domain::trade::RateLookup;

const KNOWN_WORDS: &str = "gst tax rate slab percent percentage applies apply applicable lagta lagega hsn hs code which priced price costing \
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

    fn parameters(&self, said: &Said) -> Vec<Parameter> {
        let amounts = said.amounts();
        let price = (!amounts.is_empty()).then(|| Parameter::optional("price", figure_schema(&amounts)));
        let machine_made = Parameter::optional("machine_made", json!({"type": "boolean"}));
        [product_parameter()].into_iter().chain(price).chain([machine_made]).collect()
    }

    fn by_rule(&self, said: &Said) -> Option<Value> {
        let (parsed, prices) = (said.now(), sums(said.now()));
        let product = match (unrecognised_phrases(parsed, KNOWN_WORDS).as_slice(), code_named(parsed)) {
            ([], Some(code)) => code,
            ([product], None) if is_product(product) => product.clone(),
            _ => return None,
        };
        let wants_rate =
            parsed.words.has("rate|slab|percent|percentage") || prices.is_empty() && parsed.words.has("on|par|pe");
        // The product's name is not understood word for word, and may hide what would change its rate.
        let may_be_more = parsed.words.has("machine|machinemade|factory|not") || names_a_month(parsed);
        let is_plain = parsed.figures.percents().is_empty() && prices.len() <= 1 && !may_be_more;
        (wants_rate && parsed.words.has("gst|slab|tax rate") && is_plain)
            .then(|| json!({"product": product, "price": prices.first().map(|price| price.value.to_string())}))
    }

    fn amend(&self, last: &Call, said: &Said, _: &Context) -> Option<Value> {
        let reply = said.now();
        match (last.asks?, reply.figures.amounts().as_slice()) {
            (MissingFact::Hsn, _) => Some(json!({"product": code_replied(reply, true)?})),
            (MissingFact::Price, [price]) if reply.is_bare_reply(|at| reply.words.is_among(at, "each per piece")) => {
                Some(json!({"price": price.to_string()}))
            }
            _ => with_material(last, said),
        }
    }

    fn run<'a>(&'a self, call: &'a Call, said: &'a Said, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let code = code_named(said.now());
            if call.args["machine_made"] == true && code.is_none() {
                return Ok(ToolOutput::refusal(
                    "The handicraft rates do not hold for machine-made goods. Put their rate in data/gst-rates.csv, and ask by HSN code.",
                ));
            }
            let (product, taken_as) =
                code.map_or_else(|| grounded_description(&call.text("product"), said, job), |code| (code, None));
            let price = grounded_figure(call, "price", &said.amounts())?.map(|price| price.to_string());
            let is_for_today = names_a_month(said.now())
                .then(|| "That is today's rate. For another day, see the dates in data/gst-rates.csv.".to_owned());
            let output = self.call(json!({"product": product, "price": price}), job).await?;
            Ok(output.with_caveats(is_for_today).with_caveats(taken_as))
        })
    }

    fn signature(&self) -> Option<Signature> {
        Signature::of::<Args>("Looks up today's GST rate on a product or HSN code, in the owner's own table.")
    }

    fn call<'a>(&'a self, args: Value, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move {
            let Args { product, price } = decode(args)?;
            let (code, caveats) = match code_in(&product) {
                Some(code) => (code.clone(), Vec::from_iter(code_warning(&code, job.context)?)),
                None => match classify(&product, job).await? {
                    found @ Classification { hsn: None, .. } => {
                        return Ok(output_of(&product, found, job.language));
                    }
                    found => (
                        found.hsn.clone().unwrap_or_default(),
                        [vec![found.text.clone()], found.doubt().into_iter().collect()].concat(),
                    ),
                },
            };
            Ok(look_up(&code, price, job)?.with_caveats(caveats))
        })
    }
}

fn look_up(code: &str, price: Option<Figure>, job: &Job<'_>) -> Result<ToolOutput, CallError> {
    let (rates, as_of) = (read_gst_rates(job.context.home.as_deref())?, job.context.as_of);
    let output = match rates.rate(code, as_of, price.map(|Figure(price)| price)) {
        RateLookup::At(row) => {
            let text = format!("GST on HSN {code} is {}%. {}", row.rate, row.terms());
            let rate = row.rate.to_string();
            let opening = [format!("HSN {code} par GST {rate}% hai."), format!("HSN {code} पर GST {rate}% है।")];
            let output = ToolOutput::result(text, json!({"hsn": code, "rate": rate}));
            return Ok(output.opening_with(job.language.translation(opening)));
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
