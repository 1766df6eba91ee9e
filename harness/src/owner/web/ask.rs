//! A conversation, which is kept until the server stops.

use axum::Form;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use munshi_agent::internal::{AgentInternals, MISUNDERSTOOD, Session, purposes};
use munshi_agent::{Answer, Failure, Step, Traced};
use serde::Deserialize;

use super::layout::{self, Tab, field, hidden};
use super::{App, Done, locked};
use crate::app::context::Context;
use crate::engine::error::Error;
use crate::owner::{MODEL_FAILED, apology, desk};

const TURNS_KEPT: usize = 30;

pub(super) struct Turn {
    /// Turns are numbered from 0, so that a form can name one after older ones have been dropped.
    number: usize,
    message: String,
    text: String,
    answer: Option<Answer>,
    steps: Vec<Step>,
    /// Why the model server gave no answer, if it gave none.
    server_error: Option<String>,
    before: Session,
    after: Session,
}

#[derive(Deserialize)]
pub(super) struct Question {
    message: String,
}

#[derive(Deserialize)]
pub(super) struct Meaning {
    turn: usize,
    tool: String,
}

impl Turn {
    fn tool(&self) -> Option<&str> {
        self.answer.as_ref()?.tool.as_deref()
    }

    async fn take(context: &Context, before: Session, message: String, meant: Option<&str>) -> Result<Self, Error> {
        let mut after = before.clone();
        let Traced { result, steps, .. } = context.agent_or_rules().await?.reply(&mut after, &message, meant).await;
        let (text, answer, server_error) = match result {
            Ok(answer) => (answer.text.clone(), Some(answer), None),
            Err(Failure::Server(error)) => (MODEL_FAILED.into(), None, Some(error.to_string())),
            Err(failure) => (apology(failure)?, None, None),
        };
        Ok(Self { number: 0, message, text, answer, steps, server_error, before, after })
    }
}

fn code_form(turn: &Turn) -> Markup {
    let coded = turn.answer.as_ref().filter(|answer| answer.args["hsn"].is_string());
    html! {
        @if let Some(product) = coded.and_then(|answer| answer.args["product"].as_str()) {
            details { summary { "Confirm or correct this code" }
                form method="post" action="/memory" {
                    (hidden("choice", "product")) (hidden("text", product)) (field("The right HSN code", "value")) button { "Remember it" }
                }
            }
        }
    }
}

fn meaning_form(turn: &Turn) -> Markup {
    html! {
        form method="post" action="/ask/meant" {
            (hidden("turn", turn.number.to_string()))
            label { "I wanted Munshi to" select name="tool" required {
                option value="" { "Choose…" }
                @for (tool, purpose) in purposes().filter(|(tool, _)| turn.tool() != Some(tool)) {
                    option value=(tool) { (purpose) }
                }
            } }
            button { "Answer that, and learn from it" }
        }
        p.quiet { "If it did the right thing with a wrong figure or month, tell it the right one below." }
    }
}

pub(super) async fn show(State(app): State<App>) -> Response {
    let turns = locked(&app.turns);
    let unanswered = turns.last().filter(|turn| turn.server_error.is_some()).map(|turn| &turn.message);
    let body = html! {
        h1 { "Ask" }
        @if turns.is_empty() { p.lead { "For example: “GST on 47,500 at 18%?”, “HSN code of a brass figurine” or “How much ITC can I claim this month?”" } }
        @for (at, turn) in turns.iter().enumerate() {
            p.asked { (turn.message) }
            div.card {
                p.lines { (turn.text) }
                @if turn.tool() == Some(MISUNDERSTOOD) {
                    @if let Some(request) = turns[..at].iter().rfind(|it| it.tool() != Some(MISUNDERSTOOD)) { (meaning_form(request)) }
                } @else {
                    div.row {
                        details { summary { "How Munshi got there" }
                            pre { @for step in &turn.steps { (step) "\n" } (turn.server_error.as_deref().unwrap_or_default()) }
                        }
                        (code_form(turn))
                        @if turn.server_error.is_none() { details { summary { "That is not what I asked" } (meaning_form(turn)) } }
                    }
                }
            }
        }
        form.row #message method="post" {
            input type="text" name="message" value=[unanswered] aria-label="Your question" placeholder="Your question" required autofocus autocomplete="off" maxlength="4000";
            button.primary { "Ask" }
        }
    };
    layout::page(&app, Tab::Ask, "Ask", &body).into_response()
}

pub(super) async fn answer(State(app): State<App>, Form(Question { message }): Form<Question>) -> Response {
    let session = locked(&app.turns).last().map(|turn| turn.after.clone()).unwrap_or_default();
    let turn = app.work(async move |context| match message.trim() {
        "" => Err(Error::Usage("the question is blank".into())),
        message => Turn::take(context, session, message.into(), None).await,
    });
    let done = turn.await.map(|turn| keep(&app, turn, ""));
    app.conclude("/ask", done)
}

/// Makes a case of her correction, and answers the message again as she meant it.
pub(super) async fn answer_as_meant(State(app): State<App>, Form(Meaning { turn, tool }): Form<Meaning>) -> Response {
    let request =
        locked(&app.turns).iter().find(|it| it.number == turn).map(|it| (it.before.clone(), it.message.clone()));
    let shared = app.clone();
    app.act("/ask", async move |context, person| {
        let (before, message) = request.ok_or(Error::Usage("that question is no longer here; ask it again".into()))?;
        desk::set_intended_tool(&context.home, &context.desk()?, (before.messages(), &message), &tool, &person)?;
        let turn = Turn::take(context, before, message, Some(&tool)).await?;
        Ok(keep(&shared, turn, "Answered again. Munshi will practise on that question; Memory can undo this."))
    })
    .await
}

fn keep(app: &App, turn: Turn, notice: &str) -> Done {
    let mut turns = locked(&app.turns);
    let number = turns.last().map_or(0, |last| last.number + 1);
    let excess = (turns.len() + 1).saturating_sub(TURNS_KEPT);
    turns.drain(..excess);
    turns.push(Turn { number, ..turn });
    Done("/ask".into(), notice.into())
}
