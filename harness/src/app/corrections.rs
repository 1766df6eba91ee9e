//! Turns the owner's corrections into cases. The file follows from her memory, so writing it again
//! after a crash loses and doubles nothing.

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
    let mut files = StagedFiles::default();
    let lines: String =
        store.memory()?.settled().into_iter().filter_map(case).map(|case| format!("{case}\n")).collect();
    let path = home.join(FOLDER).join("owner.jsonl");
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
