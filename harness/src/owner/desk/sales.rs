//! Importing sales, and reading their chats.

use std::collections::HashSet;
use std::path::PathBuf;

use munshi_agent::internal::AgentInternals;
use munshi_agent::internal::desk::Person;
use munshi_agent::internal::sales::{Imported, Reading, Source, Warehouse};
use munshi_agent::internal::store::{EntryKind, MUNSHI, Note, Store};
use munshi_agent::internal::words::counted;
use munshi_agent::{Agent, Failure};

use crate::app::home::Home;
use crate::engine::error::Error;

pub(crate) fn import_sales(
    home: &Home,
    warehouse: &Warehouse,
    files: &[(Source, PathBuf)],
) -> Result<Vec<Imported>, Error> {
    let (store, imported) = (Store::open(home.folder())?, warehouse.import(files)?);
    for Imported { source, rows, .. } in &imported {
        // A chat's file is named after a customer, so the name is left out.
        store.log(Note::new(
            EntryKind::Computation,
            MUNSHI,
            format!(
                "Munshi imported {} from {}, and rebuilt the sales figures.",
                counted(*rows, "row"),
                source.brand()
            ),
        ))?;
    }
    Ok(imported)
}

/// Has the model read each message that nobody has, and tells `progress` how many are done, of how
/// many. Returns the set-up's failure, if one stopped it.
pub(crate) async fn read_chats(
    agent: &Agent,
    warehouse: &Warehouse,
    progress: impl Fn(usize, usize),
) -> Result<Option<Failure>, Error> {
    let (mut unread, mut seen, mut stopped) = (warehouse.messages()?, HashSet::new(), None);
    unread.retain(|message| message.reading.is_none() && seen.insert(message.text.clone()));
    if unread.is_empty() || !agent.has_model() {
        return Ok(None);
    }
    for (done, message) in unread.iter().enumerate() {
        progress(done, unread.len());
        match agent.read_chat(&message.text).await.result {
            Ok(read) => warehouse.keep_reading(&message.text, &read.reading, read.problem.as_deref())?,
            Err(failure) if failure.is_setup() => {
                stopped = Some(failure);
                break;
            }
            Err(failure) => warehouse.keep_reading(&message.text, &Reading::default(), Some(&failure.to_string()))?,
        }
    }
    warehouse.rebuild()?;
    Ok(stopped)
}

/// Records the owner's own reading of a message.
pub(crate) fn settle_message(
    home: &Home,
    desk: &munshi_agent::internal::desk::Desk,
    warehouse: &Warehouse,
    (id, reading): (&str, Reading),
    person: &Person,
) -> Result<(), Error> {
    let found = warehouse.messages()?.into_iter().find(|message| message.id == id);
    let message =
        found.ok_or_else(|| Error::Usage(format!("there is no message {id:?}; see `munshi sales chats --all`")))?;
    desk.set_reading(&message.text, Some(&message.at), reading, person)?;
    crate::app::corrections::write_corrections(home)?;
    Ok(warehouse.rebuild()?)
}
