//! One turn of a conversation. Rules take a message that they understand word for word, and the model takes any other.
//! Either way a tool does the work, and code writes every word of the answer.

mod session;
mod understand;
mod weigh;

use serde_json::Value;

pub use session::Session;
use understand::Understanding;
use weigh::Hints;

use crate::assistant::answer::Answer;
use crate::assistant::job::Job;
use crate::assistant::language::Language;
use crate::assistant::said::Said;
use crate::assistant::tools::{self, Call, CallError, Effect, Tool, ToolOutput};
use crate::llm::failure::Failure;
use crate::llm::model::Model;
use crate::llm::trace::StepKind;

/// The rules' work and the schemas' size grow with the message, and no real question is longer than this.
const MAX_MESSAGE_CHARS: usize = 4000;

/// `meant` is the tool that she says the message is for, after Munshi has misunderstood it.
pub(crate) async fn converse(
    session: &mut Session,
    message: &str,
    meant: Option<&str>,
    job: &mut Job<'_>,
) -> Result<Answer, Failure> {
    if message.chars().count() > MAX_MESSAGE_CHARS {
        return Ok(Answer::not_understood("That message is too long for me. Please ask one short question.".into()));
    }
    let meant = meant.map(|name| tools::named(name).ok_or_else(|| no_such_tool(name))).transpose()?;
    let mut said = session.hearing(message, job.context.as_of);
    job.language = said.language();
    let by_rules = tools::word_for_word(&said, session.last_call(), job.context)
        .filter(|call| meant.is_none_or(|tool| tool.name() == call.tool.name()));
    let results = match (by_rules, job.model()) {
        (Some(call), _) => {
            let said = if call.is_amended { said } else { Session::default().hearing(message, said.today) };
            job.note(StepKind::Rule, format!("every word was understood as a request to {}", call.tool.purpose()));
            match call.tool.run(&call, &said, job).await {
                Ok(output) => vec![noted(call, output, job)],
                Err(CallError::Failed(failure)) => return Err(failure),
                Err(CallError::Bad(problem)) => {
                    return Ok(Answer::not_understood(format!("I cannot work that out: {problem}.")));
                }
            }
        }
        (None, Some(model)) => by_model(model, session, meant, &mut said, job).await?,
        (None, None) => Vec::new(),
    };
    Ok(conclude(session, message, results, job))
}

async fn by_model(
    model: &Model,
    session: &Session,
    meant: Option<&'static dyn Tool>,
    said: &mut Said,
    job: &mut Job<'_>,
) -> Result<Vec<(Call, ToolOutput)>, Failure> {
    let conversation = session.shown_with(&said.now().text);
    if conversation != said.now().text {
        job.note(StepKind::Request, &conversation);
    }
    let (hints, last_tool) = (Hints::new(&job.context.soul, &said.now().text), session.last_call().map(|it| it.tool));
    let mut understanding = Understanding::new(model, conversation, hints, last_tool);
    let tool = match meant {
        Some(tool) => tool,
        None => understanding.choose(job).await?,
    };
    // With nothing to drop, "cancel my registration" must not be answered with "I have dropped that".
    let tool =
        if tool.effect() == Effect::EndsTheMatter && session.messages().is_empty() { tools::DECLINE } else { tool };
    said.was_asked &= last_tool.is_some_and(|last| last.name() == tool.name());
    let (call, output) = understanding.run(tool, said, job).await?;
    let (call, output) = noted(call, output, job);
    let Some(then) = understanding.second_tool else {
        let passed_over = understanding.passed_over.filter(|_| call.tool.effect() == Effect::Answers);
        return Ok(vec![(call, output.with_caveats(passed_over.map(|tool| left_undone(tool, job.language))))]);
    };
    // One question is put at a time, or her reply could be taken for a reply to the other request.
    if output.asks.is_some() || understanding.may_have_imagined(then) {
        return Ok(vec![(call, output.with_caveats([left_undone(then, job.language)]))]);
    }
    understanding.turn_to_second_request(&call, output.first_line());
    said.add_result(output.first_line());
    let (second, second_output) = understanding.run(then, said, job).await?;
    Ok(if second.as_reply() == call.as_reply() {
        vec![(call, output)]
    } else if second_output.asks.is_some() {
        // The model may have imagined a request for which her words lack a fact, so she is told and not questioned.
        vec![(call, output.with_caveats([left_undone(then, job.language)]))]
    } else {
        vec![(call, output), noted(second, second_output, job)]
    })
}

fn left_undone(tool: &dyn Tool, language: Language) -> String {
    let translation = language.translation([
        "Agar aapne kuch aur bhi poocha tha, to use alag se poochiye.",
        "अगर आपने कुछ और भी पूछा था, तो उसे अलग से पूछिए।",
    ]);
    let in_english = || format!("If you also wanted me to {}, please ask that by itself.", tool.purpose());
    translation.map_or_else(in_english, str::to_owned)
}

/// Puts a tool's result into her language and into the trace.
fn noted(call: Call, output: ToolOutput, job: &mut Job<'_>) -> (Call, ToolOutput) {
    let output = output.asking_in(job.language);
    job.steps.push(output.step(call.tool));
    (Call { asks: output.asks, ..call }, output)
}

fn conclude(session: &mut Session, message: &str, mut results: Vec<(Call, ToolOutput)>, job: &Job<'_>) -> Answer {
    let text = results.iter().map(|(_, output)| output.in_full()).collect::<Vec<_>>().join("\n");
    let Some((call, output)) = results.pop() else {
        session.record(message, None);
        let limit = job.language.pick([
            "Without a model I understand only plainly worded questions.",
            "Model ke bina main sirf seedhe sawal samajhta hoon.",
            "मॉडल के बिना मैं सिर्फ़ सीधे सवाल समझता हूँ।",
        ]);
        return Answer::not_understood(format!("{limit} {}", tools::offer(job.language)));
    };
    let tool = call.tool;
    match tool.effect() {
        Effect::EndsTheMatter => *session = Session::default(),
        // A mistyped reply is often declined, and she must be able to type it again.
        Effect::Nothing if session.awaits_a_reply() && call.asks.is_none() => session.record(message, None),
        Effect::Nothing | Effect::Answers => session.record(message, Some(call)),
    }
    answer(tool, text, output)
}

/// Runs one tool on arguments that another program has already worked out.
pub(crate) async fn call(name: &str, args: Value, job: &mut Job<'_>) -> Result<Answer, Failure> {
    let tool = tools::named(name).filter(|tool| tool.signature().is_some()).ok_or_else(|| no_such_tool(name))?;
    let output = tool.call(args, job).await.map_err(|error| match error {
        CallError::Bad(problem) => Failure::BadArguments(problem),
        CallError::Failed(failure) => failure,
    })?;
    job.steps.push(output.step(tool));
    Ok(answer(tool, output.in_full(), output))
}

fn answer(tool: &dyn Tool, text: String, output: ToolOutput) -> Answer {
    let asks = output.asks.map(|fact| fact.name().into());
    Answer { text, ending: output.ending, tool: Some(tool.name().into()), args: output.args, asks }
}

fn no_such_tool(name: &str) -> Failure {
    Failure::BadArguments(format!("there is no tool {name:?}"))
}
