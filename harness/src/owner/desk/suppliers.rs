//! Has the model read what a supplier wrote. Whatever it cannot read goes to her.

use munshi_agent::internal::AgentInternals;
use munshi_agent::internal::suppliers::{Quote, QuoteReading, Reply};

use crate::app::context::Context;
use crate::engine::error::Error;

const LONGEST_MESSAGE: usize = 20_000;

fn pasted(text: &str) -> Result<&str, Error> {
    let is_usable = |text: &&str| (1..=LONGEST_MESSAGE).contains(&text.len());
    Some(text.trim())
        .filter(is_usable)
        .ok_or_else(|| Error::Usage("paste the supplier's message, or the main part of a long one".into()))
}

pub(crate) async fn read_reply(context: &Context, text: &str) -> Result<Reply, Error> {
    let text = pasted(text)?;
    Ok(Reply::new(text, context.agent_or_rules().await?.read_reply(text).await.result.ok().flatten(), context.as_of()))
}

/// `hers` is her own reading, which spares the model.
pub(crate) async fn read_quote(
    context: &Context,
    supplier: &str,
    text: &str,
    hers: Option<QuoteReading>,
) -> Result<Quote, Error> {
    let reading = match hers {
        Some(reading) => reading,
        None => context.agent_or_rules().await?.read_quote(pasted(text)?).await.result.unwrap_or(QuoteReading::UNREAD),
    };
    Ok(Quote { supplier: supplier.into(), text: text.trim().into(), reading })
}
