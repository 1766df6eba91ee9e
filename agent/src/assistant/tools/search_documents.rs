//! Answers from her agreements and bills, by quoting them with file and page.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, CallError, Parameter, Signature, Tool, ToolFuture, ToolOutput, decode};
use crate::assistant::job::Job;
use crate::assistant::said::Said;
use crate::data::bills::{Shelf, Standing};
use crate::domain::bills::Topic;
use crate::domain::bills::passages::{Question, Searched, search};
use crate::llm::model::one_of;
use crate::support::words::counted;

pub(super) struct SearchDocuments;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    /// A few English words that the passage would hold, such as "payment due".
    words: String,
    /// The supplier or buyer whose document it is.
    #[serde(default)]
    party: String,
    /// One of term, renewal, notice, exclusivity, minimum_purchase, penalty, liability and governing_law.
    topic: Option<String>,
}

impl Tool for SearchDocuments {
    fn name(&self) -> &'static str {
        "search_documents"
    }

    fn purpose(&self) -> &'static str {
        "quote your agreements and bills"
    }

    fn parameters(&self, _: &Said) -> Vec<Parameter> {
        let text = || json!({"type": "string", "maxLength": 50});
        let topics = one_of(Topic::SOUGHT.into_iter().chain([Topic::Other]).map(Topic::key));
        vec![
            Parameter::required("party", text()),
            Parameter::required("words", text()),
            Parameter::required("topic", topics),
        ]
    }

    fn by_rule(&self, said: &Said) -> Option<Value> {
        let words = said.now().words.as_slice().join(" ");
        let asked =
            ["search my documents for ", "search documents for "].iter().find_map(|start| words.strip_prefix(start))?;
        Some(json!({"words": asked}))
    }

    fn run<'a>(&'a self, call: &'a Call, said: &'a Said, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        // A name that she typed in another script cannot be checked, and at worst it finds nothing.
        let is_hers = |party: &String| said.has_all_words_of(party) || !said.now().text.is_ascii();
        let party = Some(call.text("party")).filter(is_hers).unwrap_or_default();
        self.call(json!({"words": call.text("words"), "party": party, "topic": call.args["topic"]}), job)
    }

    fn signature(&self) -> Option<Signature> {
        Signature::of::<Args>(
            "Quotes the passages of the owner's agreements and bills that answer a question, with file and page.",
        )
    }

    fn call<'a>(&'a self, args: Value, job: &'a mut Job<'_>) -> ToolFuture<'a> {
        Box::pin(async move { quote(&decode(args)?, job) })
    }
}

fn quote(Args { words, party, topic }: &Args, job: &Job<'_>) -> Result<ToolOutput, CallError> {
    let Some(shelf) = job.context.home.as_deref().map(Shelf::existing).transpose()?.flatten() else {
        return Ok(ToolOutput::refusal("You have added no agreements or bills. Add them on the Bills page."));
    };
    let mut documents = shelf.documents(job.context.store()?.as_ref())?;
    documents.retain(|it| !matches!(it.standing, Standing::SetAside));
    let pages = documents.iter().map(|it| shelf.pages(&it.id)).collect::<Result<Vec<_>, _>>()?;
    let searched = documents.iter().zip(&pages).rev().map(|(it, pages)| Searched {
        file: &it.file.name,
        bill: it.bill(),
        pages,
        terms: &it.terms,
    });
    let topic = Topic::SOUGHT.into_iter().find(|it| Some(it.key()) == *topic).unwrap_or(Topic::Other);
    let (found, more) = search(&searched.collect::<Vec<_>>(), &Question { party, topic, words });

    let of_party = if party.is_empty() { String::new() } else { format!(" of {party}") };
    let looked = format!("I looked for “{words}” in the documents{of_party}");
    if found.is_empty() {
        let opening = job.language.translation(["Aapke kaagzon mein yeh nahi mila.", "आपके काग़ज़ों में यह नहीं मिला।"]);
        return Ok(ToolOutput::refusal(format!("{looked}, and found nothing.")).opening_with(opening));
    }
    let quotes = found.iter().map(|(file, clause)| format!("\n{file}, page {}: “{}”", clause.page, clause.quote));
    let rest = if more > 0 {
        format!("\nAnd {}; name the supplier to narrow it.", counted(more, "other passage"))
    } else {
        String::new()
    };
    let sources: Vec<Value> =
        found.iter().map(|(file, it)| json!({"file": file, "page": it.page, "quote": it.quote})).collect();
    let text = format!("{looked}, and found:{}{rest}", quotes.collect::<String>());
    let opening = job.language.translation(["Aapke kaagzon mein yeh likha hai.", "आपके काग़ज़ों में यह लिखा है।"]);
    Ok(ToolOutput::result(text, json!({"words": words, "party": party, "sources": sources})).opening_with(opening))
}
