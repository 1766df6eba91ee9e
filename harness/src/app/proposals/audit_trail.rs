//! Enters each decision on a proposal in the owner's audit log, once, however often it is asked to.

use munshi_agent::internal::fingerprint;
use munshi_agent::internal::store::{EntryKind, Note, Search, Store};
use serde_json::json;

use super::History;
use super::history::Version;
use crate::engine::error::Error;

impl Version {
    /// With its time, since a new ledger numbers its versions from 1 again.
    fn subject(&self) -> String {
        format!("version {} at {}", self.number, self.at)
    }
}

fn because(reason: Option<&str>) -> String {
    reason.map(|reason| format!(" Reason: “{reason}”.")).unwrap_or_default()
}

impl History<'_> {
    fn log_once(&self, note: Note) -> Result<(), Error> {
        let store = Store::open(self.home.folder())?;
        if store.latest_on(note.subject.as_deref().unwrap_or(""))?.is_none() {
            store.log(note)?;
        }
        Ok(())
    }

    pub(super) fn log_change(&self, version: &Version) -> Result<(), Error> {
        let Version { by, proposal, before, after, .. } = version;
        let (kind, verb) =
            if version.rollback { (EntryKind::Rollback, "rolled back") } else { (EntryKind::Adoption, "approved") };
        let text = format!(
            "{by} {verb} the change {proposal} to Munshi's instructions.{}",
            because(version.reason.as_deref())
        );
        let details = json!({"proposal": proposal, "before": fingerprint(before), "after": fingerprint(after)});
        self.log_once(Note::new(kind, by, text).about(version.subject(), details))
    }

    pub(super) fn log_rejections(&self) -> Result<(), Error> {
        let mut select = self
            .ledger
            .connection
            .prepare("SELECT id, at, decided_by, reason FROM proposals WHERE status = 'rejected'")?;
        for rejected in select.query_map([], |row| <(String, String, String, Option<String>)>::try_from(row))? {
            let (id, at, by, reason) = rejected?;
            let text = format!("{by} rejected the change {id} to Munshi's instructions.{}", because(reason.as_deref()));
            self.log_once(
                Note::new(EntryKind::Rejection, &by, text)
                    .about(format!("proposal {id} at {at}"), json!({"proposal": id})),
            )?;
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
        for kind in [EntryKind::Adoption, EntryKind::Rollback].map(EntryKind::name) {
            let mut logged = store.entries(&Search { kind: Some(&kind), ..Search::default() })?;
            logged.retain(|entry| versions.iter().all(|version| entry.subject != Some(version.subject())));
            problems.extend(
                logged
                    .iter()
                    .map(|entry| format!("Entry {} tells of a change that the history of SOUL.md has lost.", entry.id)),
            );
        }
        Ok(problems)
    }
}
