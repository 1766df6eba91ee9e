//! `ask`, `tax` and `hsn`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use munshi_agent::Traced;
use munshi_agent::internal::gst::{Supply, TaxOrder};
use munshi_agent::internal::import::{Limit, read_text};
use munshi_agent::internal::money::{Money, parse_decimal};
use munshi_agent::internal::store::{EntryKind, MUNSHI, Note};
use rust_decimal::Decimal;
use serde_json::json;

use crate::app::context::Context;
use crate::cli::exit::Exit;
use crate::engine::error::Error;
use crate::owner::apology;
use crate::report::Page;
use crate::report::terminal::progress_bar;

#[derive(Args)]
pub(crate) struct AskArgs {
    /// The question, in English, Hinglish or Hindi
    #[arg(required = true)]
    question: Vec<String>,
    /// Show the steps taken
    #[arg(long)]
    trace: bool,
}

#[derive(Args)]
pub(crate) struct TaxArgs {
    /// In rupees
    #[arg(allow_negative_numbers = true)]
    amount: Money,
    /// The GST rate, as a percentage
    #[arg(long, value_parser = percent)]
    rate: Decimal,
    /// The cess rate, as a percentage
    #[arg(long, value_parser = percent, default_value = "0")]
    cess: Decimal,
    /// The amount already includes the tax
    #[arg(long)]
    inclusive: bool,
    /// Where the goods go [default: show both]
    #[arg(long)]
    supply: Option<Destination>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Destination {
    SameState,
    OtherState,
}

#[derive(Args)]
pub(crate) struct HsnArgs {
    /// The product, with its material
    #[arg(required_unless_present = "from", conflicts_with = "from")]
    product: Vec<String>,
    /// A file with a product on each line
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// List at most this many of the codes considered
    #[arg(long, value_name = "N", default_value_t = 6)]
    candidates: usize,
}

fn percent(text: &str) -> Result<Decimal, &'static str> {
    parse_decimal(text.trim_end_matches('%')).ok_or("give a percentage, such as 18")
}

fn joined_nonblank(words: &[String], what: &str) -> Result<String, Error> {
    Some(words.join(" "))
        .filter(|text| !text.trim().is_empty())
        .ok_or_else(|| Error::Usage(format!("the {what} is blank")))
}

pub(crate) async fn ask(context: &Context, args: AskArgs) -> Result<Exit, Error> {
    let question = joined_nonblank(&args.question, "question")?;
    let Traced { result, steps, .. } = context.agent().await?.ask(&question).await;
    let (text, json) = match result {
        Ok(answer) => (
            answer.text.clone(),
            json!({"answer": answer.text, "ending": answer.ending, "tool": answer.tool, "args": answer.args, "steps": steps}),
        ),
        Err(failure) => {
            let (reason, text) = (failure.to_string(), apology(failure)?);
            (text.clone(), json!({"answer": text, "ending": "failed", "reason": reason, "steps": steps}))
        }
    };
    let mut page = Page::of(text);
    if args.trace {
        page.verbatim(steps.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
    }
    context.show(&json, &page)?;
    Ok(Exit::Done)
}

pub(crate) fn tax(context: &Context, args: &TaxArgs) -> Result<Exit, Error> {
    let supply = match args.supply {
        Some(Destination::SameState) => Supply::SameState,
        Some(Destination::OtherState) => Supply::OtherState,
        None => Supply::NotSaid,
    };
    let order =
        TaxOrder { amount: args.amount, rate: args.rate, cess_rate: args.cess, includes_tax: args.inclusive, supply };
    let (tax, text) =
        order.compute().and_then(|tax| Ok((tax, order.explain()?))).map_err(|error| Error::Usage(error.to_string()))?;
    context.desk()?.store.log(Note::new(EntryKind::Computation, MUNSHI, format!("Munshi worked out: {text}")))?;
    context.show(&tax, &Page::of(text))?;
    Ok(Exit::Done)
}

pub(crate) async fn hsn(context: &Context, args: HsnArgs) -> Result<Exit, Error> {
    let products: Vec<String> = match &args.from {
        Some(path) => read_text(path, Limit::LIST)?
            .split(['\n', '\r'])
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect(),
        None => vec![joined_nonblank(&args.product, "product")?],
    };
    if products.is_empty() {
        return Err(Error::Usage("the file lists no product; write one on each line".into()));
    }
    let (agent, progress) = (context.agent().await?, progress_bar());
    progress.set_length(products.len() as u64);
    let (mut results, mut page) = (Vec::new(), Page::default());
    for product in progress.wrap_iter(products.iter()) {
        let (text, mut result) = match agent.classify(product).await.result {
            Ok(mut found) => {
                found.candidates.truncate(args.candidates);
                (found.in_full(), json!(found))
            }
            Err(failure) => (apology(failure)?, json!({"hsn": null, "candidates": []})),
        };
        page.text(if args.from.is_some() {
            format!("{product}\n  {}", text.replace('\n', "\n  "))
        } else {
            text.clone()
        });
        (result["input"], result["text"]) = (json!(product), json!(text));
        results.push(result);
    }
    progress.finish_and_clear();
    context.show(&results, &page)?;
    Ok(Exit::Done)
}
