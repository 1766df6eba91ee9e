//! Asks the model about the fields of a bill that rules could not settle.
//!
//! The model can only choose among values that are printed on the page, so no text in a bill can make it write
//! anything else. What it changes stays doubtful.

use serde_json::{Map, Value as Json};

use crate::assistant::job::Job;
use crate::data::bills::{ReadDocument, Reader};
use crate::domain::bills::read::choices;
use crate::domain::bills::{Bill, DocumentKind, Field, Origin, Page, Value};
use crate::llm::failure::Failure;
use crate::llm::model::{Message, object_schema, one_of};
use crate::llm::soul::Role;
use crate::llm::trace::StepKind;
use crate::support::words::plain_text;

const MAX_TOKENS: u32 = 200;
/// A small model on a small machine reads some tens of words a second, so it is shown only part of a long bill.
const MAX_CHARS: usize = 1100;
const NOT_PRINTED: &str = "none";
/// The checks that fail when an amount was taken from the wrong place.
const OF_AMOUNTS: [&str; 4] = ["total", "rate", "halves", "words"];

pub(crate) async fn repair_bill(
    document: &mut ReadDocument,
    reader: &Reader,
    job: &mut Job<'_>,
) -> Result<(), Failure> {
    let ReadDocument { bill, pages, .. } = document;
    let Some(model) = job.model().filter(|_| bill.kind.is_booked()) else {
        job.note(StepKind::Rule, "the bill was read by rules alone");
        return Ok(());
    };
    // One call for the parties, number and date, and one for the amounts, each only if it is needed.
    for of_amounts in [false, true] {
        let open = open_fields(bill, pages, reader, of_amounts);
        if open.is_empty() {
            continue;
        }
        let texts =
            |values: &[Value]| values.iter().map(|it| it.text.clone()).chain([NOT_PRINTED.into()]).collect::<Vec<_>>();
        let keys: Vec<String> = open.iter().map(|(field, _)| field.key()).collect();
        let schema =
            object_schema(keys.iter().zip(&open).map(|(key, (_, values))| (key.as_str(), one_of(texts(values)))));
        let request = format!("<bill>\n{}\n</bill>\nGive: {}", excerpt(pages, of_amounts), keys.join(", "));
        job.note(StepKind::Request, &request);
        let reply: Map<String, Json> =
            job.consult(model, Role::BillReading, &[Message::User(request)], schema, MAX_TOKENS).await?;
        let mut proposed = bill.clone();
        for (field, values) in &open {
            let said = reply.get(&field.key()).map(plain_text).unwrap_or_default();
            match values.iter().find(|value| value.text == said) {
                Some(value) if Some(said.as_str()) != bill.text(*field) => {
                    let unsure = Some("the model chose it, where rules could not".into());
                    proposed.set(*field, Some(Value { origin: Origin::Model, unsure, ..value.clone() }));
                }
                None if said == NOT_PRINTED
                    && field.is_amount()
                    && bill.amount(*field).is_some_and(|it| !it.is_zero()) =>
                {
                    proposed.set(*field, None)
                }
                None if said != NOT_PRINTED => {
                    job.note(StepKind::Guard, format!("{said:?} is not on the bill, so it was not taken"))
                }
                _ => {}
            }
        }
        match objection(bill, &proposed, reader, of_amounts) {
            Some(why) => job.note(StepKind::Guard, format!("the model's reading was not taken: {why}")),
            None => *bill = proposed,
        }
    }
    Ok(())
}

fn failing_amounts(bill: &Bill, reader: &Reader) -> usize {
    let failing = bill.findings(reader.own, reader.today).iter().filter(|it| OF_AMOUNTS.contains(&it.code)).count();
    let lacks_tax = bill.kind != DocumentKind::BillOfSupply && bill.tax().is_zero();
    let is_unsure = |field| bill.values.get(&field).is_none_or(|it| it.unsure.is_some() && it.origin != Origin::Model);
    failing + usize::from(lacks_tax) + [Field::Taxable, Field::Total].into_iter().filter(|it| is_unsure(*it)).count()
}

/// The fields on which a second opinion could help, each with what it could be. A GSTIN that is plainly printed with a
/// wrong check character is not among them.
fn open_fields(bill: &Bill, pages: &[Page], reader: &Reader, of_amounts: bool) -> Vec<(Field, Vec<Value>)> {
    let is_unsure = |field: &Field| bill.values.get(field).is_none_or(|value| value.unsure.is_some());
    let fields: Vec<Field> = match of_amounts {
        true if failing_amounts(bill, reader) == 0 => Vec::new(),
        true => vec![Field::Taxable, Field::Igst, Field::Cgst, Field::Sgst, Field::Total],
        false => [Field::SupplierGstin, Field::BuyerGstin, Field::Number, Field::Date]
            .into_iter()
            .filter(is_unsure)
            .collect(),
    };
    let with_choices = |field: Field| {
        let mut values = choices(pages, bill.kind, field);
        let is_settled_as =
            |other: Field, text: &str| other != field && !is_unsure(&other) && bill.text(other) == Some(text);
        values.retain(|it| {
            of_amounts || ![Field::SupplierGstin, Field::BuyerGstin].iter().any(|other| is_settled_as(*other, &it.text))
        });
        let has_another = values.iter().any(|it| Some(it.text.as_str()) != bill.text(field));
        // A sum of printed parts is not itself printed, and must stay on offer.
        values.extend(bill.values.get(&field).cloned());
        has_another.then_some((field, values))
    };
    fields.into_iter().filter_map(with_choices).collect()
}

fn objection(before: &Bill, after: &Bill, reader: &Reader, of_amounts: bool) -> Option<&'static str> {
    let parties = |bill: &Bill| [Field::SupplierGstin, Field::BuyerGstin].map(|it| bill.text(it).map(str::to_owned));
    let [supplier, buyer] = parties(after);
    if before == after {
        None
    } else if of_amounts {
        // Leaving out the tax makes any bill add up.
        let drops_the_tax = after.tax().is_zero() && !before.tax().is_zero();
        let adds_up = after.findings(reader.own, reader.today).iter().all(|it| it.code != "total");
        let is_better = adds_up && failing_amounts(after, reader) < failing_amounts(before, reader);
        (drops_the_tax || !is_better).then_some("its amounts pass no more checks")
    } else {
        (supplier.is_some() && supplier == buyer && parties(before) != parties(after))
            .then_some("it gives both parties one GSTIN")
    }
}

/// The top of the bill for its parties and number, or its last lines with amounts for its totals.
fn excerpt(pages: &[Page], of_amounts: bool) -> String {
    let mut lines: Vec<String> =
        pages.iter().flat_map(|page| page.lines(" | ")).map(|it| it.replace(['<', '>'], " ")).collect();
    if of_amounts {
        lines.retain(|line| line.trim_end_matches(['/', '-', ')']).ends_with(|c: char| c.is_ascii_digit()));
        lines.reverse();
    }
    let mut used = 0;
    lines.retain(|line| {
        used += line.len();
        used <= MAX_CHARS
    });
    if of_amounts {
        lines.reverse();
    }
    lines.join("\n")
}
