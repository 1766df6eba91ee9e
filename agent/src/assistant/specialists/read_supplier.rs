//! Reads a supplier's reply or quote. The model sees only the message, and only chooses among fixed answers.

use serde::Deserialize;

use crate::assistant::job::Job;
use crate::domain::figures::Figures;
use crate::domain::suppliers::{Covers, Intent, QuoteReading, TaxTerms};
use crate::llm::failure::Failure;
use crate::llm::model::{Message, object_schema, one_of};
use crate::llm::soul::Role;

const MAX_TOKENS: u32 = 60;
/// A longer message says several things, and is hers to read.
const MAX_CHARS: usize = 1200;

#[derive(Deserialize)]
struct ReplySaid {
    intent: Intent,
}

#[derive(Deserialize)]
struct QuoteSaid {
    price: String,
    tax: TaxTerms,
    covers: Covers,
}

/// `None` if there is no model, or the reply is too long.
pub(crate) async fn read_reply(text: &str, job: &mut Job<'_>) -> Result<Option<Intent>, Failure> {
    let Some(model) = job.model().filter(|_| text.chars().count() <= MAX_CHARS) else { return Ok(None) };
    let schema = object_schema([("intent", one_of(["promises", "done", "disputes", "asks", "other"]))]);
    let said: ReplySaid =
        job.consult(model, Role::ReplyReading, &[Message::User(text.into())], schema, MAX_TOKENS).await?;
    Ok(Some(said.intent))
}

pub(crate) async fn read_quote(text: &str, job: &mut Job<'_>) -> Result<QuoteReading, Failure> {
    let Some(model) = job.model().filter(|_| text.chars().count() <= MAX_CHARS) else {
        return Ok(QuoteReading::UNREAD);
    };
    let prices =
        Figures::in_text(text).amounts().into_iter().map(|it| it.normalize().to_string()).chain([String::new()]);
    let schema = object_schema([
        ("price", one_of(prices)),
        ("tax", one_of(["included", "extra", "unsaid"])),
        ("covers", one_of(["all", "part"])),
    ]);
    let QuoteSaid { price, tax, covers } =
        job.consult(model, Role::QuoteReading, &[Message::User(text.into())], schema, MAX_TOKENS).await?;
    Ok(QuoteReading { price: price.parse().ok(), tax, covers }.grounded_in(text))
}
