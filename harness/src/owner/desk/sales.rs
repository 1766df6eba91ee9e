//! Importing sales, and reading their chats.

use std::collections::HashSet;
use std::path::PathBuf;

use munshi_agent::internal::AgentInternals;
use munshi_agent::internal::desk::{Desk, Person};
use munshi_agent::internal::sales::{Imported, Reading, SalesError, Source, Warehouse};
use munshi_agent::internal::store::Store;
use munshi_agent::internal::words::counted;
use munshi_agent::{Agent, Failure};

use crate::app::change::Change;
use crate::app::corrections::stage_corrections;
use crate::app::home::Home;
use crate::engine::error::Error;

pub(crate) fn import_sales(
    home: &Home,
    warehouse: &Warehouse,
    files: &[(Source, PathBuf)],
) -> Result<Vec<Imported>, Error> {
    let (store, figures) = (Store::open(home.folder())?, warehouse.begin()?);
    let imported = warehouse.import(files)?;
    let mut change = Change::begin(home, &store)?;
    for Imported { source, rows, .. } in &imported {
        // A chat's file is named after a customer, so the name is left out.
        let (rows, brand) = (counted(*rows, "row"), source.brand());
        change.log(format!("Munshi imported {rows} from {brand}, and rebuilt the sales figures."))?;
    }
    change.include(|| Ok(figures.commit().map_err(SalesError::from)?));
    change.commit()?;
    Ok(imported)
}

/// Asks the model to read each unread message, and calls `progress` with the number done and the total. If the
/// model server fails, it stops and returns that failure.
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
    desk: &Desk,
    warehouse: &Warehouse,
    (id, reading): (&str, Reading),
    person: &Person,
) -> Result<(), Error> {
    let found = warehouse.messages()?.into_iter().find(|message| message.id == id);
    let message =
        found.ok_or_else(|| Error::Usage(format!("there is no message {id:?}; see `munshi sales chats --all`")))?;
    change_reading(home, desk, warehouse, || Ok(desk.set_reading(&message.text, Some(&message.at), reading, person)?))
}

/// Lets `remember` change her reading of a message. The sales figures and the cases both rest on her
/// readings, so they are brought up to date in the same change.
pub(super) fn change_reading(
    home: &Home,
    desk: &Desk,
    warehouse: &Warehouse,
    remember: impl FnOnce() -> Result<(), Error>,
) -> Result<(), Error> {
    let figures = warehouse.begin()?;
    let mut change = Change::begin(home, &desk.store)?;
    remember()?;
    warehouse.rebuild_from(&desk.store.memory()?)?;
    change.include(|| Ok(figures.commit().map_err(SalesError::from)?));
    change.include_files(stage_corrections(home, &desk.store)?);
    change.commit()
}
