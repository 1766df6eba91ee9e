//! Turns the owner's corrections into cases. The file follows from her memory, so writing it again
//! after a crash loses and doubles nothing.

use munshi_agent::internal::bills::{Field, Page, Shelf};
use munshi_agent::internal::desk::Reviewed;
use munshi_agent::internal::memory::{Fact, Remembered};
use munshi_agent::internal::sales::Reading;
use munshi_agent::internal::store::Store;
use serde_json::{Value, json};

use super::home::Home;
use crate::adapters::agent::CORRECTION;
use crate::engine::error::Error;
use crate::engine::files::StagedFiles;

const FOLDER: &str = "cases/corrections";

pub(crate) fn write_corrections(home: &Home) -> Result<(), Error> {
    let Some(store) = Store::existing(home.folder())? else {
        return Ok(());
    };
    stage_corrections(home, &store)?.commit()
}

/// Stages nothing if the file is up to date.
pub(crate) fn stage_corrections(home: &Home, store: &Store) -> Result<StagedFiles, Error> {
    stage_cases(home, "owner.jsonl", store.memory()?.settled().into_iter().filter_map(case))
}

/// A bill that she corrected becomes a case of all its main fields, since she has then looked at them all.
pub(crate) fn stage_bill_corrections(home: &Home, bills: &[Reviewed]) -> Result<StagedFiles, Error> {
    let Some(shelf) = Shelf::existing(home.folder())? else { return Ok(StagedFiles::default()) };
    let mut cases = Vec::new();
    for reviewed in bills.iter().filter(|it| it.is_corrected()) {
        let (id, bill) = (&reviewed.shelved.id, reviewed.bill());
        let mut expect = Value::from_iter(
            Field::MAIN.into_iter().chain(reviewed.corrected()).map(|it| (it.key(), json!(bill.text(it)))),
        );
        expect["kind"] = json!(bill.kind);
        // An e-invoice has no pages, and nothing in reading one can be learnt.
        let text = Some(Page::as_text(&shelf.pages(id)?)).filter(|text| !text.is_empty());
        cases.extend(text.map(|text| json!({
            "id": format!("{CORRECTION}bill-{id}"), "task": "bill", "tier": "hard", "pinned": true, "split": "train",
            "source": format!("corrected by the owner, from {}", reviewed.shelved.file.name), "input": text, "expect": expect,
        })));
    }
    stage_cases(home, "bills.jsonl", cases.into_iter())
}

fn stage_cases(home: &Home, name: &str, cases: impl Iterator<Item = Value>) -> Result<StagedFiles, Error> {
    let (mut files, path) = (StagedFiles::default(), home.join(FOLDER).join(name));
    let lines: String = cases.map(|case| format!("{case}\n")).collect();
    if std::fs::read_to_string(&path).unwrap_or_default() != lines {
        // Her home may be a checkout, and her suppliers must never reach a repository.
        files.write(&home.join(FOLDER).join(".gitignore"), "*\n")?;
        files.write(&path, lines)?;
    }
    Ok(files)
}

fn case(remembered: &Remembered) -> Option<Value> {
    let (task, input, expect) = match &remembered.fact {
        Fact::Pair { same, lesson: Some(pair), .. } => (
            "match",
            json!({"books": pair[0], "portal": pair[1]}),
            json!({"verdict": if *same { "same" } else { "different" }}),
        ),
        Fact::Product { product, hsn, said: Some((_, given)) }
            if !hsn.starts_with(given) && !given.starts_with(hsn) =>
        {
            ("hsn", json!(product), json!({"hsn": hsn}))
        }
        Fact::Meant { message, tool, .. } => ("ask", json!(message), json!({"tool": tool})),
        Fact::Reading { message, reading, .. } => {
            let Reading { intent, product, size, quantity, price, .. } = reading;
            (
                "chat",
                json!(message),
                json!({"intent": intent, "product": product, "size": size, "quantity": quantity, "price": price}),
            )
        }
        _ => return None,
    };
    let Remembered { entry, at, by, .. } = remembered;
    let mut case = json!({
        "id": format!("{CORRECTION}{entry}"), "task": task, "tier": "hard", "pinned": true, "split": "train",
        "source": format!("corrected by {by} on {}, audit entry {entry}", at.get(..10).unwrap_or(at)),
        "input": input, "expect": expect,
    });
    if let Fact::Meant { earlier, .. } = &remembered.fact
        && !earlier.is_empty()
    {
        case["earlier"] = json!(earlier);
    }
    Some(case)
}
