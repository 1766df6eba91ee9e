//! Reads an order or a price from one chat message. Code checks each field, and only those that
//! fail go back to the model.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::assistant::job::Job;
use crate::domain::sales::{ChatClues, FIELDS, Reading};
use crate::llm::failure::Failure;
use crate::llm::model::{Message, object_schema, one_of};
use crate::llm::soul::Role;
use crate::llm::trace::StepKind;

const MAX_REPAIRS: usize = 2;
const MAX_TOKENS: u32 = 260;
/// A longer message is a list or a forwarded notice, not a single order.
const MAX_CHARS: usize = 600;

#[derive(Clone, Debug, Serialize)]
pub struct ChatReading {
    #[serde(flatten)]
    pub reading: Reading,
    /// Why the owner must read it herself.
    pub problem: Option<String>,
}

fn schema(fields: &[&str], clues: &ChatClues) -> Value {
    object_schema(fields.iter().map(|field| match *field {
        "intent" => (*field, one_of(["order", "price", "cancel", "other"])),
        "quantity" | "price" => {
            let (numbers, is_marked) = clues.possible(field);
            (*field, one_of(numbers.iter().map(ToString::to_string).chain((!is_marked).then(String::new))))
        }
        _ => (*field, json!({"type": "string", "maxLength": if *field == "quote" { 100 } else { 50 }})),
    }))
}

pub(crate) async fn read_chat(text: &str, job: &mut Job<'_>) -> Result<ChatReading, Failure> {
    let clues = ChatClues::of(text);
    let unread =
        |problem: Option<&str>| ChatReading { reading: Reading::default(), problem: problem.map(str::to_owned) };
    let model = match job.model() {
        _ if !ChatClues::may_matter(text) => {
            job.note(StepKind::Rule, "the message holds no number");
            return Ok(unread(None));
        }
        _ if text.chars().count() > MAX_CHARS => {
            return Ok(unread(clues.has_number().then_some("it is too long to be one order")));
        }
        Some(model) => model,
        None => return Ok(unread(Some("there is no model to read it"))),
    };
    let (mut turns, mut fields, mut known, mut repairs) =
        (vec![Message::User(text.into())], FIELDS.to_vec(), Map::new(), 0);
    loop {
        let reply: Map<String, Value> =
            job.consult(model, Role::ChatReading, &turns, schema(&fields, &clues), MAX_TOKENS).await?;
        for field in &fields {
            let given = reply
                .get(*field)
                .map(|value| value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned()));
            known.insert((*field).into(), given.filter(|text| !text.is_empty() && text != "null").into());
        }
        let reading: Reading =
            serde_json::from_value(known.clone().into()).map_err(|error| Failure::Unparseable(error.to_string()))?;
        let (failed, reasons): (Vec<&str>, Vec<String>) = clues.failures(&reading).into_iter().unzip();
        if failed.is_empty() || repairs == MAX_REPAIRS {
            let problem = (!failed.is_empty()).then(|| format!("the model could not read its {}", failed.join(" or ")));
            let problem = problem.or(clues.doubt(&reading).map(str::to_owned));
            problem.iter().for_each(|problem| job.note(StepKind::Guard, format!("{problem}, so it goes to the owner")));
            return Ok(ChatReading { reading: clues.finished(reading), problem });
        }
        job.note(StepKind::Repair, reasons.join("; "));
        turns.extend([
            Message::Assistant(Value::from(reply).to_string()),
            Message::User(format!("Error: {}. The message is: {text}", reasons.join("; "))),
        ]);
        (fields, repairs) = (failed, repairs + 1);
    }
}
