//! The owner's actions that touch more than the agent's store, such as a correction that also becomes a case.
//! The page and the terminal both call these.

mod backup;
mod bills;
mod closing;
mod sales;
mod suppliers;

use munshi_agent::internal::AgentInternals;
use munshi_agent::internal::desk::{Desk, Month, Person, Prepared, Ruling};
use munshi_agent::internal::gst::Period;
use munshi_agent::internal::memory::{Fact, Level};
use munshi_agent::internal::sales::Warehouse;
use munshi_agent::internal::store::{Action, Entry, Record, Store, StoreError, Verification};
use munshi_agent::internal::{Judgment, reconcile};
use munshi_agent::{Agent, Failure};

pub(crate) use backup::back_up;
pub(crate) use bills::{
    BillReader, add_bill_file, books_are_bills, decide_bills, read_waiting_bills, use_bills_as_books,
    write_bills_register,
};
pub(crate) use closing::{locked_files, replace_month_file, write_locked_files};
pub(crate) use sales::{import_sales, read_chats, settle_message};
pub(crate) use suppliers::{read_quote, read_reply};

use crate::app::change::Change;
use crate::app::corrections::stage_corrections;
use crate::app::home::Home;
use crate::app::proposals::History;
use crate::engine::error::Error;

/// Reconciles a waiting month again. If its files or figures have changed, the returned action is a new one.
pub(crate) fn renew(home: &Home, desk: &Desk, action: &Action) -> Result<(Action, Month), Error> {
    let (renewed, month) = prepare_again(desk, action)?;
    if renewed.entry != action.entry {
        home.mark_changed();
    }
    Ok((renewed, month))
}

/// Brings the totals of the waiting months up to date. One that cannot be worked out says why when it is opened.
pub(crate) fn renew_waiting(desk: &Desk) -> Result<(), Error> {
    for action in desk.waiting()? {
        match prepare_again(desk, &action) {
            Ok(_) | Err(Error::Input(_) | Error::Refused(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// An approved month as it stood. A claim of format 1 kept no record, so its month is worked out again, and is `None` if
/// that no longer gives the approved total.
pub(crate) fn record_of(desk: &Desk, claim: &Action) -> Result<Option<Record>, Error> {
    Ok(match desk.store.record(claim)? {
        Some(record) => Some(record),
        None => desk.rework(claim).ok().flatten(),
    })
}

fn prepare_again(desk: &Desk, action: &Action) -> Result<(Action, Month), Error> {
    let month = desk.reopen(action)?;
    match desk.prepare(&month)? {
        Prepared::Waiting(action) => Ok((action, month)),
        closed @ Prepared::Closed(_) => {
            Err(Error::Refused(format!("this month can no longer be claimed by itself. {closed}")))
        }
    }
}

/// Lets `remember` change her memory, and brings the cases that are made from it up to date in the same change.
fn change_memory<T>(home: &Home, desk: &Desk, remember: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let mut change = Change::begin(home, &desk.store)?;
    let result = remember()?;
    change.include_files(stage_corrections(home, &desk.store)?);
    change.commit()?;
    Ok(result)
}

/// Stores her rulings on a month, turns them into cases, and reconciles the month again.
pub(crate) fn rule(
    home: &Home,
    desk: &Desk,
    action: &Action,
    rulings: &[Ruling],
    person: &Person,
) -> Result<Ruled, Error> {
    let month = desk.reopen(action)?;
    change_memory(home, desk, || {
        let entries = desk.rule(&month, rulings, person)?;
        let (action, month) = prepare_again(desk, action)?;
        Ok(Ruled { action, month, entries })
    })
}

/// A month after her rulings, with the entries of the audit log that hold them.
pub(crate) struct Ruled {
    pub(crate) action: Action,
    pub(crate) month: Month,
    pub(crate) entries: Vec<Entry>,
}

/// Puts her memory back as it was before these entries of the audit log. Returns false if there was nothing to undo.
pub(crate) fn undo(home: &Home, desk: &Desk, entries: &[i64], person: &Person) -> Result<bool, Error> {
    change_memory(home, desk, || {
        let is_undone = desk.undo(entries, person)?;
        renew_waiting(desk).map(|()| is_undone)
    })
}

pub(crate) fn mark_paid(home: &Home, desk: &Desk, month: Period, id: &str, person: &Person) -> Result<(), Error> {
    change_memory(home, desk, || {
        desk.mark_paid(month, id, person).map_err(Error::from).and_then(|()| renew_waiting(desk))
    })
}

/// Withdraws an entry of her memory, and updates the cases and sales figures that depended on it.
pub(crate) fn forget(
    home: &Home,
    desk: &Desk,
    warehouse: impl FnOnce() -> Result<Warehouse, Error>,
    entry: i64,
    person: &Person,
) -> Result<(), Error> {
    let was_a_reading =
        desk.store.memory()?.settled().iter().any(|it| it.entry == entry && matches!(it.fact, Fact::Reading { .. }));
    let forget = || Ok::<_, Error>(desk.forget(entry, person)?);
    if was_a_reading {
        sales::change_reading(home, desk, &warehouse()?, forget)
    } else {
        change_memory(home, desk, || forget().and_then(|()| renew_waiting(desk)))
    }
}

/// Stores her code for a product, with the code that `agent` gives, so that a difference can become a case.
pub(crate) async fn set_code(
    home: &Home,
    desk: &Desk,
    agent: &Agent,
    (product, code): (&str, &str),
    person: &Person,
) -> Result<(), Error> {
    let given = agent.classify_unlogged(product).await.ok();
    let said = given.and_then(|given| Some((Level::of_code(given.confidence?), given.hsn?)));
    change_memory(home, desk, || Ok(desk.set_code(product, code, said, person)?))
}

/// Remembers which tool a message of hers was meant for.
pub(crate) fn set_intended_tool(
    home: &Home,
    desk: &Desk,
    (earlier, message): (&[String], &str),
    tool: &str,
    person: &Person,
) -> Result<(), Error> {
    change_memory(home, desk, || Ok(desk.set_intended_tool((earlier, message), tool, person)?))
}

/// Asks the model about the first `limit` doubtful pairs, skipping those that it has already advised on, and passes
/// each opinion to `keep`. If the model server fails, it stops and returns that failure.
pub(crate) async fn advise(
    agent: &Agent,
    month: &Month,
    limit: usize,
    mut keep: impl FnMut(&reconcile::Row, Option<Judgment>) -> Result<(), Error>,
) -> Result<Option<Failure>, Error> {
    let adviser = agent.adviser();
    for row in
        month.rows().take(limit.min(month.summary.counts.review)).filter(|row| row.status == reconcile::Status::Review)
    {
        let known = row.ids().and_then(|(books, portal)| month.memory.advice(books, portal));
        if known.is_some_and(|(_, source)| source == adviser) {
            continue;
        }
        match agent.advise(&row.reasons).await {
            Some(Err(failure)) if failure.is_setup() => return Ok(Some(failure)),
            opinion => keep(&row, opinion.and_then(Result::ok))?,
        }
    }
    Ok(None)
}

/// Checks the store, and that it agrees with the history of SOUL.md. The second value says
/// whether SOUL.md has been edited by hand since its last change, which a person may do.
pub(crate) fn verify(home: &Home, anchor: Option<&str>) -> Result<(Verification, bool), Error> {
    if !Store::path(home.folder()).exists() && !home.state("harness.sqlite").exists() {
        return Ok((
            Verification {
                problems: anchor.map(|_| "There is no audit log.".into()).into_iter().collect(),
                ..Default::default()
            },
            false,
        ));
    }
    let store = match Store::open(home.folder()) {
        Err(StoreError::Open(error)) if error.is_damage() => {
            return Ok((Verification { problems: vec![error.to_string()], ..Default::default() }, false));
        }
        other => other?,
    };
    let mut found = store.verify(anchor)?;
    if !found.problems.is_empty() {
        return Ok((found, false));
    }
    let history = History::open(home)?;
    found.problems = history.disagreements(&store)?;
    Ok((found, history.is_edited()?))
}
