//! Enters each decision on a proposal in the owner's audit log, once, however often it is asked to.

use std::collections::HashSet;

use munshi_agent::internal::fingerprint;
use munshi_agent::internal::store::{EntryKind, Note, Search, Store};
use serde_json::json;

use super::History;
use super::history::Version;
use crate::app::change::Change;
use crate::engine::error::Error;

impl Version {
    /// With its time, since a new ledger numbers its versions from 1 again.
    fn subject(&self) -> String {
        format!("version {} at {}", self.number, self.at)
    }

    pub(super) fn note(&self) -> Note {
        let Self { by, proposal, before, after, .. } = self;
        let (kind, verb) =
            if self.rollback { (EntryKind::Rollback, "rolled back") } else { (EntryKind::Adoption, "approved") };
        let text =
            format!("{by} {verb} the change {proposal} to Munshi's instructions.{}", because(self.reason.as_deref()));
        let details = json!({"proposal": proposal, "before": fingerprint(before), "after": fingerprint(after)});
        Note::new(kind, by, text).about(self.subject(), details)
    }
}

fn rejection_note(id: &str, proposed_at: &str, person: &str, reason: Option<&str>) -> Note {
    let text = format!("{person} rejected the change {id} to Munshi's instructions.{}", because(reason));
    Note::new(EntryKind::Rejection, person, text)
        .about(format!("proposal {id} at {proposed_at}"), json!({"proposal": id}))
}

fn because(reason: Option<&str>) -> String {
    reason.map(|reason| format!(" Reason: “{reason}”.")).unwrap_or_default()
}

impl History<'_> {
    pub(super) fn log_once(&self, note: Note) -> Result<(), Error> {
        let store = Store::open(self.home.folder())?;
        if store.latest_on(note.subject.as_deref().unwrap_or(""))?.is_none() {
            store.log(note)?;
        }
        Ok(())
    }

    /// Marks a pending proposal as rejected and logs that, or does neither.
    pub(super) fn record_rejection(&self, id: &str, person: &str, reason: &str) -> Result<(), Error> {
        let (ledger, store) = (&self.ledger.connection, Store::open(self.home.folder())?);
        let proposed_at: String = ledger.query_row("SELECT at FROM proposals WHERE id = ?", [id], |row| row.get(0))?;
        let mut change = Change::begin(self.home, &store)?;
        store.log(rejection_note(id, &proposed_at, person, Some(reason)))?;
        change.include(|| {
            let update = "UPDATE proposals SET status = 'rejected', decided_by = ?, reason = ? WHERE id = ?";
            ledger.execute(update, (person, reason, id))?;
            Ok(())
        });
        change.commit()
    }

    /// Logs any rejection that a crash kept out of the log.
    pub(super) fn log_rejections(&self) -> Result<(), Error> {
        let mut select = self
            .ledger
            .connection
            .prepare("SELECT id, at, decided_by, reason FROM proposals WHERE status = 'rejected'")?;
        for rejected in select.query_map([], |row| <(String, String, String, Option<String>)>::try_from(row))? {
            let (id, at, by, reason) = rejected?;
            self.log_once(rejection_note(&id, &at, &by, reason.as_deref()))?;
        }
        Ok(())
    }

    /// Where the history of SOUL.md and the audit log tell different stories.
    pub(crate) fn disagreements(&self, store: &Store) -> Result<Vec<String>, Error> {
        let (versions, mut problems) = (self.versions()?, Vec::new());
        for version in &versions {
            let entry = store.latest_on(&version.subject())?;
            let is_borne_out = entry.is_some_and(|entry| {
                entry.actor == version.by
                    && entry.detail("before") == fingerprint(&version.before)
                    && entry.detail("after") == fingerprint(&version.after)
            });
            problems.extend(
                (!is_borne_out).then(|| format!("Change {} of SOUL.md has no approval in the log.", version.number)),
            );
        }
        let subjects: HashSet<String> = versions.iter().map(Version::subject).collect();
        for kind in [EntryKind::Adoption, EntryKind::Rollback].map(EntryKind::name) {
            let mut logged = store.entries(&Search { kind: Some(&kind), ..Search::default() })?;
            logged.retain(|entry| entry.subject.as_ref().is_none_or(|subject| !subjects.contains(subject)));
            problems.extend(
                logged
                    .iter()
                    .map(|entry| format!("Entry {} tells of a change that the history of SOUL.md has lost.", entry.id)),
            );
        }
        Ok(problems)
    }
}
