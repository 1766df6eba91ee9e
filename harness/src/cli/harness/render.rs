//! `render`: what a program of one's own should send to use a prompt as it was tested.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};

use crate::adapters::agent::CONVENTIONS;
use crate::app::context::Context;
use crate::cli::exit::Exit;
use crate::engine::case::Case;
use crate::engine::error::Error;
use crate::engine::examples::{ExampleForm, Shown, filled_with};
use crate::engine::template::Vocabulary;
use crate::engine::text::plain_text;
use crate::engine::turns::{Chat, ReplyForm, as_json};
use crate::report::Page;

#[derive(Args)]
pub(crate) struct RenderArgs {
    /// The user's message, or a JSON object with the prompt's variables
    input: String,
    /// The prompt [default: SOUL.md]
    #[arg(long, value_name = "FILE")]
    variant: Option<PathBuf>,
    /// The prompt is run with --choices, so each reply is a label in an object
    #[arg(long)]
    choices: bool,
    /// The prompt is run with these tools, so a reply may be a call
    #[arg(long, value_name = "FILE", conflicts_with = "choices")]
    tools: Option<PathBuf>,
}

pub(crate) fn render(context: &Context, args: &RenderArgs) -> Result<Exit, Error> {
    let variant = context.variant(args.variant.as_deref())?;
    let input = serde_json::from_str(&args.input).ok().filter(Value::is_object).unwrap_or(args.input.as_str().into());
    let case = Case::asking(input, Default::default(), &CONVENTIONS);
    let [in_text, in_turns] =
        [ExampleForm::Text, ExampleForm::Turns].map(|form| Shown::in_use(&case, &variant.soul, form));
    let instructions = in_turns.prompt.text();
    let is_template = Vocabulary::of(std::slice::from_ref(&case)).fills(&instructions);
    let form = ReplyForm::of(args.choices, args.tools.is_some() || context.settings.tools.is_some());
    let (source, examples) = ((instructions.as_str(), is_template, &case), &in_turns.examples);
    let chat = Chat::of(&instructions, is_template, &case).map_err(Error::Usage)?;
    let messages = as_json(&chat.with_examples(source, examples, form).messages(&[]));
    let filled = filled_with(examples, source).map_err(Error::Usage)?;
    let mut page = Page::default();
    for message in messages.as_array().into_iter().flatten() {
        page.verbatim(format!(
            "{}: {}",
            plain_text(&message["role"]),
            plain_text(message.get("tool_calls").unwrap_or(&message["content"])).trim_end()
        ));
    }
    context
        .show(&json!({"messages": messages, "prompt": in_text.prompt.text(), "filled_prompt": filled, "examples": in_text.examples}), &page)?;
    Ok(Exit::Done)
}
