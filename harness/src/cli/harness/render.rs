//! `render`: what a program of one's own should send to use a prompt as it was tested.

use std::path::PathBuf;

use clap::Args;
use munshi_agent::model::Message;
use serde_json::{Value, json};

use crate::adapters::agent::CONVENTIONS;
use crate::app::context::Context;
use crate::cli::exit::Exit;
use crate::engine::case::Case;
use crate::engine::error::Error;
use crate::engine::examples::{ExampleForm, Shown};
use crate::engine::template::Vocabulary;
use crate::engine::text::plain_text;
use crate::engine::turns::{Chat, as_json};
use crate::report::Page;

#[derive(Args)]
pub(crate) struct RenderArgs {
    /// The user's message, or a JSON object with the prompt's variables
    input: String,
    /// The prompt [default: SOUL.md]
    #[arg(long, value_name = "FILE")]
    variant: Option<PathBuf>,
}

pub(crate) fn render(context: &Context, args: &RenderArgs) -> Result<Exit, Error> {
    let variant = context.variant(args.variant.as_deref())?;
    let input = serde_json::from_str(&args.input).ok().filter(Value::is_object).unwrap_or(args.input.as_str().into());
    let case = Case::asking(input, Default::default(), &CONVENTIONS);
    let [in_text, in_turns] =
        [ExampleForm::Text, ExampleForm::Turns].map(|form| Shown::in_use(&case, &variant.soul, form));
    let instructions = in_turns.prompt.text();
    let is_template = Vocabulary::of(std::slice::from_ref(&case)).fills(&instructions);
    let chat = Chat::of(&instructions, is_template, &case).map_err(Error::Usage)?.with_examples(
        (&instructions, is_template, &case),
        &in_turns.examples,
        |example| vec![Message::Assistant(plain_text(&example.reply))],
    );
    let messages = as_json(&chat.messages(&[]));
    let mut page = Page::default();
    for message in messages.as_array().into_iter().flatten() {
        page.verbatim(format!("{}: {}", plain_text(&message["role"]), plain_text(&message["content"]).trim_end()));
    }
    context
        .show(&json!({"messages": messages, "prompt": in_text.prompt.text(), "examples": in_text.examples}), &page)?;
    Ok(Exit::Done)
}
