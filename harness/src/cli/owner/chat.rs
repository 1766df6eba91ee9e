//! `chat`: a conversation in the terminal.

use clap::Args;
use munshi_agent::Failure;
use munshi_agent::internal::desk::Person;
use munshi_agent::internal::{MISUNDERSTOOD, Session, purposes};
use serde_json::json;

use crate::app::context::Context;
use crate::app::live_agent::LiveAgent;
use crate::cli::exit::Exit;
use crate::engine::error::Error;
use crate::owner::{MODEL_FAILED, apology, desk};
use crate::report::Page;
use crate::report::terminal::{note, prompt, warn};

#[derive(Args)]
pub(crate) struct ChatArgs {
    /// Who is asking, for the record of a correction [default: ask when one is made]
    #[arg(long, value_name = "NAME")]
    by: Option<Person>,
}

/// What her next line can mean, besides a message.
#[derive(PartialEq)]
enum Awaiting {
    Nothing,
    /// An empty line sends the last message again.
    Retry,
    /// A number says which tool the last message was for.
    Meaning,
}

struct Chat<'a> {
    context: &'a Context,
    agent: LiveAgent,
    person: Option<Person>,
    session: Session,
    /// Her last request, and the session as it was before it.
    last: Option<(String, Session)>,
    awaiting: Awaiting,
}

pub(crate) async fn chat(context: &Context, args: ChatArgs) -> Result<Exit, Error> {
    let (agent, session) = (LiveAgent::start(context).await?, Session::default());
    let mut chat = Chat { context, agent, person: args.by, session, last: None, awaiting: Awaiting::Nothing };
    let mut turns = Vec::new();
    note("Ask a question. To stop, type quit.");
    while let Some(typed) =
        prompt(">").filter(|typed| !["quit", "exit", "bye"].contains(&typed.to_lowercase().as_str()))
    {
        let (message, meant) = chat.request_in(&typed);
        if message.is_empty() {
            continue;
        }
        // One bad file or one lost reply should not end the conversation.
        let text = chat.answer(&message, meant).await.unwrap_or_else(|error| {
            warn(&error.to_string());
            "I could not answer that.".into()
        });
        if !context.flags.json {
            context.show(&(), &Page::of(&text))?;
        }
        turns.push(json!({"message": typed, "taken_as": message, "answer": text}));
    }
    context.flags.json.then(|| context.show(&json!({"turns": turns}), &Page::default())).transpose()?;
    Ok(Exit::Done)
}

impl Chat<'_> {
    /// The message that a typed line stands for, with the tool that she says it is for.
    fn request_in(&self, typed: &str) -> (String, Option<&'static str>) {
        let chosen = typed.parse::<usize>().ok().and_then(|number| purposes().nth(number.checked_sub(1)?));
        match (&self.awaiting, &self.last, chosen) {
            (Awaiting::Retry, Some((last, _)), _) if typed.is_empty() => (last.clone(), None),
            (Awaiting::Meaning, Some((last, _)), Some((tool, _))) => (last.clone(), Some(tool)),
            _ => (typed.into(), None),
        }
    }

    async fn answer(&mut self, message: &str, meant: Option<&str>) -> Result<String, Error> {
        self.awaiting = Awaiting::Nothing;
        if let (Some(tool), Some((_, before))) = (meant, &self.last) {
            self.session = before.clone();
            self.learn(message, tool)?;
        }
        let before = self.session.clone();
        let result = self.agent.reply(&mut self.session, message, meant).await?;
        if let Ok(answer) = &result
            && answer.tool.as_deref() == Some(MISUNDERSTOOD)
            && self.last.is_some()
        {
            self.awaiting = Awaiting::Meaning;
            let choices = purposes().zip(1..).map(|((_, purpose), number)| format!("\n{number:>2}. {purpose}"));
            return Ok(format!(
                "{} Type its number, or ask in other words.{}",
                answer.text,
                choices.collect::<String>()
            ));
        }
        self.last = Some((message.into(), before));
        match result {
            Ok(answer) => Ok(answer.text),
            Err(Failure::Server(error)) => {
                warn(&error.to_string());
                self.awaiting = Awaiting::Retry;
                Ok(format!("{MODEL_FAILED} To send it again, press Enter."))
            }
            Err(failure) => apology(failure),
        }
    }

    /// Makes a case of her correction. The record needs her name, so without one the message is only answered again.
    fn learn(&mut self, message: &str, tool: &str) -> Result<(), Error> {
        if self.person.is_none() {
            self.person = prompt("Your name, so that I can learn from this:").and_then(|name| name.parse().ok());
        }
        let Some(person) = &self.person else {
            return Ok(());
        };
        let conversation = (self.session.messages(), message);
        desk::set_intended_tool(&self.context.home, &self.context.desk()?, conversation, tool, person)
    }
}
