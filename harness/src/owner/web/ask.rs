//! A conversation, which is kept until the server stops.

use axum::Form;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use munshi_agent::internal::{follow_up, purposes};
use munshi_agent::{Answer, Step, Traced};
use serde::Deserialize;

use super::layout::{self, Tab, field, hidden};
use super::{App, Done, locked};
use crate::engine::error::Error;
use crate::owner::apology;

const TURNS_KEPT: usize = 30;

pub(super) struct Turn {
    typed: String,
    /// The message, completed from the previous turn if it is a follow-up.
    full_question: String,
    text: String,
    answer: Option<Answer>,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
pub(super) struct Question {
    message: String,
}

fn corrections(turn: &Turn) -> Markup {
    let answer = turn.answer.as_ref();
    let product =
        answer.filter(|answer| answer.args["hsn"].is_string()).and_then(|answer| answer.args["product"].as_str());
    html! {
        @if let Some(product) = product {
            details { summary { "Confirm or correct this code" }
                form method="post" action="/memory" {
                    (hidden("choice", "product")) (hidden("text", product)) (field("The right HSN code", "value")) button { "Remember it" }
                }
            }
        }
        details { summary { "That is not what I asked" }
            form method="post" action="/memory" {
                (hidden("choice", "meant")) (hidden("text", &turn.full_question))
                label { "I wanted Munshi to" select name="value" required {
                    option value="" { "Choose…" }
                    @for (tool, purpose) in purposes().filter(|(tool, _)| answer.and_then(|it| it.tool.as_deref()) != Some(tool)) {
                        option value=(tool) { (purpose) }
                    }
                } }
                button { "Learn from this" }
            }
        }
    }
}

pub(super) async fn show(State(app): State<App>) -> Response {
    let turns = locked(&app.turns);
    let body = html! {
        h1 { "Ask" }
        @if turns.is_empty() { p.lead { "For example: “GST on 47,500 at 18%?”, “HSN code of a brass figurine” or “How much ITC can I claim this month?”" } }
        @for turn in turns.iter() {
            p.asked { (turn.typed) @if turn.full_question != turn.typed { " " span.quiet { "(taken as: " (turn.full_question) ")" } } }
            div.card {
                p.lines { (turn.text) }
                div.row {
                    details { summary { "How Munshi got there" } pre { @for step in &turn.steps { (step) "\n" } } }
                    (corrections(turn))
                }
            }
        }
        form.row #message method="post" {
            input type="text" name="message" aria-label="Your question" placeholder="Your question" required autofocus autocomplete="off" maxlength="4000";
            button.primary { "Ask" }
        }
    };
    layout::page(&app, Tab::Ask, "Ask", &body).into_response()
}

pub(super) async fn answer(State(app): State<App>, Form(Question { message }): Form<Question>) -> Response {
    let full_question = match locked(&app.turns).last() {
        Some(Turn { full_question, answer: Some(answer), .. }) => {
            follow_up(full_question, answer.asks.as_deref(), &message)
        }
        _ => message.trim().to_owned(),
    };
    let asked = app.work(async move |context| {
        if full_question.is_empty() {
            return Err(Error::Usage("the question is blank".into()));
        }
        let Traced { result, steps, .. } = context.agent_or_rules().await?.ask(&full_question).await;
        let (text, answer) = match result {
            Ok(answer) => (answer.text.clone(), Some(answer)),
            Err(failure) => (apology(failure)?, None),
        };
        Ok(Turn { typed: message.trim().into(), full_question, text, answer, steps })
    });
    let kept = asked.await.map(|turn| {
        let mut turns = locked(&app.turns);
        let excess = (turns.len() + 1).saturating_sub(TURNS_KEPT);
        turns.drain(..excess);
        turns.push(turn);
        Done("/ask".into(), String::new())
    });
    app.conclude("/ask", kept)
}
