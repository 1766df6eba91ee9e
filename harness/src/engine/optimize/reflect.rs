//! What the reflecting model is asked. Every request has the reply `{diagnosis, text}`.

use munshi_agent::internal::ModelInternals;
use munshi_agent::internal::examples::Likeness;
use munshi_agent::internal::object_schema;
use munshi_agent::model::{Message, Model, ModelError, Request};
use serde::Deserialize;
use serde_json::json;

use super::account::account;
use super::cluster::{Failure, Label};
use crate::engine::case::Case;
use crate::engine::search_record::Refusal;
use crate::engine::text::clipped;
use crate::engine::trial::Trial;

const MAX_EXAMPLES: usize = 5;
const MAX_FIELD_CHARS: usize = 400;
/// A local model takes longer to read than to reflect, so failures after the first are shown only within this.
const ROOM_FOR_MORE_FAILURES: usize = 4000;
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

/// What the reflector is told besides the failures.
#[derive(Default)]
pub(super) struct Background<'a> {
    /// Training cases that the same prompt passed.
    pub(super) passes: Vec<(&'a Case, &'a Trial)>,
    /// The latest lines that were written for this section and did not help.
    pub(super) rejected: Vec<String>,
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
        background: &Background<'_>,
        seed: u32,
    ) -> Result<Result<Reflection, Refusal>, ModelError> {
        let context = self.model.identity().context;
        // The estimate of what fits can be wrong; the server's refusal is not.
        let mut reply = Err(ModelError::Overflow);
        for room in [context, context / 2] {
            if let (Err(ModelError::Overflow), Some(mut request)) =
                (&reply, request(question, background, &self.objections, room))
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
fn request(question: &Question, background: &Background, objections: &[String], context: u32) -> Option<Request> {
    let (opening, failures, closing) = match question {
        Question::Describe { label, failures } => {
            ("Messages:\n".to_owned(), failures, format!("Label: {}", label.name))
        }
        Question::NewLine { body, failures } => (
            format!("Instructions:\n{}\n\n", clipped(body, context as usize / 2)),
            failures,
            "Write one new line, under 25 words, that would prevent these mistakes.".into(),
        ),
        Question::BetterLine { line, failures } => (
            format!("One line of the instructions:\n{line}\n\n"),
            failures,
            "Write that one line again, so that it prevents these mistakes.".into(),
        ),
        Question::NewBody { body, failures } => (
            format!("Instructions:\n{body}\n\n"),
            failures,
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
    let room = (context.checked_sub(max_tokens)? as usize * CHARS_PER_TOKEN).checked_sub(fixed)?;
    let rejected = rejected_lines(question, &background.rejected, room / 6);
    let (evidence, contrast) = match question {
        Question::Describe { label, .. } => {
            let cases = failures.iter().map(|failure| failure.case).chain(label.examples.iter().copied());
            let inputs = cases.map(|case| format!("- {}\n", clipped(&case.input_text(), MAX_FIELD_CHARS)));
            (those_that_fit(inputs, room - rejected.len()), String::new())
        }
        _ => {
            let contrast = contrast(failures.first()?, &background.passes, room / 5).unwrap_or_default();
            let room = room - rejected.len() - contrast.len();
            let record = |it: &Failure| account(it.case, it.trial, Some(&it.miss.reason), room);
            (those_that_fit(failures.iter().filter_map(record), room), contrast)
        }
    };
    let mut messages = vec![Message::System(system)];
    messages.extend(
        shown
            .iter()
            .flat_map(|(asked, replied)| [Message::User((*asked).into()), Message::Assistant((*replied).into())]),
    );
    messages.push(Message::User(format!("{opening}{evidence}{contrast}{rejected}{closing}")));
    let schema = object_schema([
        ("diagnosis", json!({"type": "string", "maxLength": MAX_DIAGNOSIS_CHARS})),
        ("text", json!({"type": "string"})),
    ]);
    (!evidence.is_empty()).then(|| Request::new(messages, max_tokens).with_schema(schema))
}

fn those_that_fit(texts: impl Iterator<Item = String>, mut room: usize) -> String {
    let mut kept: Vec<String> = Vec::new();
    for text in texts {
        if kept.len() < MAX_EXAMPLES && text.len() <= room && !kept.contains(&text) {
            room = (room - text.len()).min(ROOM_FOR_MORE_FAILURES);
            kept.push(text);
        }
    }
    kept.concat()
}

/// The passing case that is most like the failure, since it differs from it in little but what went wrong.
fn contrast(failure: &Failure, passes: &[(&Case, &Trial)], room: usize) -> Option<String> {
    let likeness = Likeness::among(passes.iter().map(|(case, _)| case.input_text()));
    let (case, trial) = passes[*likeness.to(&failure.case.input_text()).first()?];
    Some(format!("For contrast, this one was right.\n{}", account(case, trial, None, room)?))
}

/// A label's describer is told only of the lines about that label.
fn rejected_lines(question: &Question, lines: &[String], room: usize) -> String {
    let bears_on_it = |line: &&String| match question {
        Question::Describe { label, .. } => line.ends_with(&label.reply),
        _ => true,
    };
    let lines = lines.iter().filter(bears_on_it).map(|line| format!("{}\n", clipped(line, MAX_FIELD_CHARS)));
    match those_that_fit(lines, room) {
        none if none.is_empty() => none,
        lines => format!("Already tried, and no help:\n{lines}\n"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::case::case;
    use crate::engine::trial::{Fault, Miss, MissKind};

    #[test]
    fn a_request_fits_the_context_or_is_not_made() {
        let cases: Vec<_> = (0..9)
            .map(|n| {
                case(json!({"id": n, "split": "train", "input": format!("{n} {}", "long ".repeat(80)), "expect": "x"}))
            })
            .collect();
        let trial = Trial::new("y".into(), Err(Fault::Miss(Miss::new(MissKind::WrongAnswer, "wrong"))), Vec::new());
        let failures: Vec<_> = cases.iter().flat_map(|case| Failure::of(0, case, &trial)).collect();
        let examples = |context| {
            let request = request(
                &Question::NewBody { body: "Be right.", failures: &failures },
                &Background::default(),
                &[],
                context,
            )?;
            Some(format!("{:?}", request.messages).matches("Input:").count())
        };
        assert_eq!([4096, 1000, 450].map(examples), [Some(5), Some(2), None]);
    }
}
