//! A conversation, which lasts as long as the launch.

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
    /// With what it takes from the turn before.
    whole: String,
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
                (hidden("choice", "meant")) (hidden("text", &turn.whole))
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
            p.asked { (turn.typed) @if turn.whole != turn.typed { " " span.quiet { "(taken as: " (turn.whole) ")" } } }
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
    let whole = match locked(&app.turns).last() {
        Some(Turn { whole, answer: Some(answer), .. }) => follow_up(whole, answer.asks.as_deref(), &message),
        _ => message.trim().to_owned(),
    };
    let asked = app.work(async move |context| {
        if whole.is_empty() {
            return Err(Error::Usage("the question is blank".into()));
        }
        let Traced { result, steps, .. } = context.agent_or_rules().await?.ask(&whole).await;
        let (text, answer) = match result {
            Ok(answer) => (answer.text.clone(), Some(answer)),
            Err(failure) => (apology(failure)?, None),
        };
        Ok(Turn { typed: message.trim().into(), whole, text, answer, steps })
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
