//! What the reflecting model is asked. Every request has the reply `{diagnosis, text}`.

use munshi_agent::StepKind;
use munshi_agent::internal::ModelInternals;
use munshi_agent::internal::object_schema;
use munshi_agent::model::{Message, Model, ModelError, Request};
use serde::Deserialize;
use serde_json::json;

use super::cluster::{Failure, Label};
use crate::engine::search_record::Refusal;
use crate::engine::text::clipped;

const MAX_EXAMPLES: usize = 5;
const MAX_FIELD_CHARS: usize = 400;
const MAX_DIAGNOSIS_CHARS: u32 = 160;
const LINE_TOKENS: u32 = 140;
/// Cautious: English runs near four, Devanagari and JSON nearer two.
const CHARS_PER_TOKEN: usize = 2;
/// The first try at a request is the model's likeliest reply; later tries must differ from it.
const RETRY_TEMPERATURE: f32 = 0.7;

const DESCRIBE: &str = "You label groups of messages. Do not answer them. Reply in JSON. \"diagnosis\": their shared topic, in a few words. \
    \"text\": that topic again, then what their writers say or ask, in general words, under 15 words.";
/// A small model follows a worked example where it ignores an instruction. These are from a
/// domain of their own, so that copying one cannot help.
const DESCRIBED: [(&str, &str); 2] = [
    (
        "Messages:\n- the soup came cold\n- my fries were soggy and the bun was stale\n- this curry tastes off\nLabel: food_quality",
        r#"{"diagnosis":"bad food","text":"Bad food: says it was cold, stale or tasted wrong"}"#,
    ),
    (
        "Messages:\n- When do you close on Sunday?\n- are you open now\nLabel: hours",
        r#"{"diagnosis":"opening times","text":"Opening times: asks when the shop opens or closes"}"#,
    ),
];
const IMPROVE: &str = "You improve the instructions of a small assistant, from its mistakes. Reply in JSON. \"diagnosis\": what the mistakes \
    share, in a few words. \"text\": what is asked for at the end. Write general rules. Never quote an input or give away an answer.";

pub(super) enum Question<'a> {
    /// What marks a class of cases. Those that failed come first.
    Describe {
        label: &'a Label<'a>,
        failures: &'a [Failure<'a>],
    },
    NewLine {
        body: &'a str,
        failures: &'a [Failure<'a>],
    },
    BetterLine {
        line: &'a str,
        failures: &'a [Failure<'a>],
    },
    NewBody {
        body: &'a str,
        failures: &'a [Failure<'a>],
    },
}

#[derive(Debug, Deserialize)]
pub(super) struct Reflection {
    pub(super) diagnosis: String,
    pub(super) text: String,
}

pub(super) struct Reflector {
    model: Model,
    /// The owner's reasons for turning down earlier proposals.
    objections: Vec<String>,
}

impl Reflector {
    pub(super) fn new(model: Model, objections: Vec<String>) -> Self {
        Self { model, objections }
    }

    /// A `seed` of zero asks for the likeliest reply.
    pub(super) async fn reflect(
        &self,
        question: &Question<'_>,
        seed: u32,
    ) -> Result<Result<Reflection, Refusal>, ModelError> {
        let context = self.model.identity().context;
        // The estimate of what fits can be wrong; the server's refusal is not.
        let mut reply = Err(ModelError::Overflow);
        for room in [context, context / 2] {
            if let (Err(ModelError::Overflow), Some(mut request)) = (&reply, request(question, &self.objections, room))
            {
                request.temperature = if seed == 0 { 0.0 } else { RETRY_TEMPERATURE };
                request.seed = seed;
                reply = self.model.chat(&request).await;
            }
        }
        // Trials are confirmed together, but a reflection may be the last thing that a command asks for.
        self.model.confirm().await?;
        Ok(match reply {
            Err(ModelError::Overflow) => Err(Refusal::TooLong),
            Err(error) => return Err(error),
            Ok(reply) if reply.cut_off => Err(Refusal::CutOff),
            Ok(reply) => serde_json::from_str(&reply.text).map_err(|_| Refusal::Unparseable),
        })
    }
}

/// As many examples as fit in `context` tokens beside the reply. `None` when not even one does.
fn request(question: &Question, objections: &[String], context: u32) -> Option<Request> {
    let (opening, examples, closing) = match question {
        Question::Describe { label, failures } => {
            let failed = failures.iter().map(|failure| failure.case);
            let inputs = failed
                .chain(label.examples.iter().copied())
                .map(|case| format!("- {}\n", clipped(&case.input_text(), MAX_FIELD_CHARS)));
            ("Messages:\n".to_owned(), inputs.collect(), format!("Label: {}", label.name))
        }
        Question::NewLine { body, failures } => {
            let opening = format!("Instructions:\n{}\n\n", clipped(body, context as usize / 2));
            (
                opening,
                records(failures),
                "Write one new line, under 25 words, that would prevent these mistakes.".into(),
            )
        }
        Question::BetterLine { line, failures } => (
            format!("One line of the instructions:\n{line}\n\n"),
            records(failures),
            "Write that one line again, so that it prevents these mistakes.".into(),
        ),
        Question::NewBody { body, failures } => (
            format!("Instructions:\n{body}\n\n"),
            records(failures),
            "Rewrite the whole of the instructions, keeping what works, so that they prevent these mistakes.".into(),
        ),
    };
    let max_tokens = match question {
        Question::NewBody { body, .. } => LINE_TOKENS * 2 + (body.len() / 3) as u32,
        _ => LINE_TOKENS,
    };
    let is_describing = matches!(question, Question::Describe { .. });
    let system =
        objections.iter().fold(String::from(if is_describing { DESCRIBE } else { IMPROVE }), |system, objection| {
            format!(
                "{system}\nThe owner turned down an earlier change, saying: {}",
                clipped(objection, MAX_FIELD_CHARS)
            )
        });
    let shown = if is_describing { DESCRIBED.as_slice() } else { &[] };
    let fixed = system.len()
        + opening.len()
        + closing.len()
        + shown.iter().map(|(asked, replied)| asked.len() + replied.len()).sum::<usize>();
    let mut room = (context.checked_sub(max_tokens)? as usize * CHARS_PER_TOKEN).checked_sub(fixed)?;
    let mut kept: Vec<String> = Vec::new();
    for example in examples {
        if kept.len() < MAX_EXAMPLES && example.len() <= room && !kept.contains(&example) {
            room -= example.len();
            kept.push(example);
        }
    }
    let mut messages = vec![Message::System(system)];
    messages.extend(
        shown
            .iter()
            .flat_map(|(asked, replied)| [Message::User((*asked).into()), Message::Assistant((*replied).into())]),
    );
    messages.push(Message::User(format!("{opening}{}{closing}", kept.concat())));
    let schema = object_schema([
        ("diagnosis", json!({"type": "string", "maxLength": MAX_DIAGNOSIS_CHARS})),
        ("text", json!({"type": "string"})),
    ]);
    (!kept.is_empty()).then(|| Request::new(messages, max_tokens).with_schema(schema))
}

/// Each failure's input, the model's part in its trace, and the scorer's feedback.
fn records(failures: &[Failure]) -> Vec<String> {
    let record = |Failure { case, trial, miss, .. }: &Failure| {
        let said = |kind| trial.steps.iter().find(|step| step.kind == kind).map(|step| step.text.clone());
        let input = said(StepKind::Request).filter(|_| case.input.is_object()).unwrap_or_else(|| case.input_text());
        let [input, reply, feedback] = [input, said(StepKind::Model).unwrap_or_default(), miss.reason.clone()]
            .map(|text| clipped(&text, MAX_FIELD_CHARS));
        let reported = trial.steps.iter().filter(|step| step.kind == StepKind::Reported);
        let trace = clipped(&reported.map(|step| step.text.as_str()).collect::<Vec<_>>().join("; "), MAX_FIELD_CHARS);
        let trace = if trace.is_empty() { trace } else { format!("Steps: {trace}\n") };
        format!("Input: {input}\n{trace}Reply: {reply}\nMistake: {feedback}\n\n")
    };
    failures.iter().map(record).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::case::case;
    use crate::engine::trial::{Fault, Miss, MissKind, Trial};

    #[test]
    fn a_request_fits_the_context_or_is_not_made() {
        let cases: Vec<_> = (0..9)
            .map(|n| {
                case(
                    json!({"id": n, "split": "train", "input": format!("{n} {}", "long ".repeat(2000)), "expect": "x"}),
                )
            })
            .collect();
        let trial = Trial::new("y".into(), Err(Fault::Miss(Miss::new(MissKind::WrongAnswer, "wrong"))), Vec::new());
        let failures: Vec<_> = cases.iter().flat_map(|case| Failure::of(0, case, &trial)).collect();
        let examples = |context| {
            let request = request(&Question::NewBody { body: "Be right.", failures: &failures }, &[], context)?;
            Some(format!("{:?}", request.messages).matches("Input:").count())
        };
        assert_eq!([4096, 1000, 500].map(examples), [Some(5), Some(2), None]);
    }
}
