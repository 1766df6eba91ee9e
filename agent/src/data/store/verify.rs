//! Checks the audit log's chain of hashes, and the invariants of the stored rows. It does not assume that the
//! database's triggers were respected.

use std::collections::{BTreeSet, HashMap};

use rusqlite::{Connection, OptionalExtension};
use serde::Serialize;

use super::audit::COLUMNS;
use super::{Action, Decision, Entry, MIGRATIONS, Store, StoreError};
use crate::domain::gst::Heads;
use crate::domain::reconcile::Line;
use crate::support::fingerprint::fingerprint;

#[derive(Debug, Default, Serialize)]
pub struct Verification {
    pub entries: usize,
    pub claims: usize,
    /// The last entry's hash. If it is written down elsewhere, it can later reveal that the whole log was rewritten.
    pub head: String,
    pub problems: Vec<String>,
}

impl Store {
    /// Verifies the store. `anchor` is a `head` from an earlier verification, which must still be in the chain.
    pub fn verify(&self, anchor: Option<&str>) -> Result<Verification, StoreError> {
        let mut found = Verification::default();
        let checked = self.at_one_moment(|| {
            self.check_file(&mut found.problems)?;
            self.check_chain(anchor, &mut found)?;
            self.check_decisions(&mut found.problems)?;
            self.check_claims(&mut found)
        });
        match checked {
            Err(StoreError::Sqlite(error)) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy) => {
                return Err(error.into());
            }
            Err(error) => found.problems.push(format!("The store could not be read to its end: {error}.")),
            Ok(()) => {}
        }
        Ok(found)
    }

    fn check_file(&self, problems: &mut Vec<String>) -> Result<(), StoreError> {
        let health: String = self.connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        problems.extend((health != "ok").then(|| format!("The file is damaged: {health}.")));
        let fresh = Connection::open_in_memory()?;
        fresh.execute_batch(&MIGRATIONS.join(";"))?;
        let parts = |connection: &Connection| -> rusqlite::Result<BTreeSet<(String, String, String)>> {
            let mut select = connection.prepare("SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL")?;
            select.query_map([], |row| row.try_into())?.collect()
        };
        for (kind, name, _) in parts(&fresh)?.difference(&parts(&self.connection)?) {
            problems.push(format!("The {kind} {name} has been removed or changed."));
        }
        Ok(())
    }

    fn check_chain(&self, anchor: Option<&str>, found: &mut Verification) -> Result<(), StoreError> {
        let (mut last, mut is_anchored) = (0, anchor.is_none());
        let mut select = self.connection.prepare(&format!("SELECT {COLUMNS} FROM audit_log ORDER BY id"))?;
        for entry in select.query_map([], Entry::read)? {
            let entry = entry?;
            if entry.id != last + 1 {
                found.problems.push(format!("Entries between {last} and {} are missing.", entry.id));
            } else if entry.hash != entry.hash_after(&found.head) {
                found.problems.push(format!("Entry {} is not as it was written: its hash does not fit.", entry.id));
            }
            is_anchored |= anchor == Some(&entry.hash);
            (last, found.head, found.entries) = (entry.id, entry.hash, found.entries + 1);
        }
        let highest = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'audit_log'";
        if self.connection.query_row(highest, [], |row| row.get::<_, i64>(0))? != last {
            found.problems.push(format!("Entries after {last} are missing."));
        }
        found.problems.extend((!is_anchored).then(|| "No entry has the hash that was given.".to_owned()));
        Ok(())
    }

    /// The tables must say what the log says, and no more or less.
    fn check_decisions(&self, problems: &mut Vec<String>) -> Result<(), StoreError> {
        let checks = [
            (
                "SELECT a.id FROM actions a LEFT JOIN audit_log e USING (id) WHERE e.details ->> 'hash' IS NOT a.hash",
                "is an action that the log does not bear out",
            ),
            (
                "SELECT d.id FROM decisions d LEFT JOIN actions a ON a.id = d.action WHERE a.hash IS NOT d.seen",
                "decides something other than what was seen",
            ),
            (
                "SELECT id FROM audit_log WHERE subject LIKE 'claim %'
                 EXCEPT SELECT id FROM actions EXCEPT SELECT id FROM decisions",
                "has lost its record",
            ),
            (
                "SELECT action FROM claim_lines UNION SELECT action FROM carried UNION SELECT action FROM records
                 EXCEPT SELECT action FROM decisions WHERE verdict = 'approved'",
                "was carried out without an approval",
            ),
        ];
        for (select, problem) in checks {
            for id in self.connection.prepare(select)?.query_map([], |row| row.get::<_, i64>(0))? {
                problems.push(format!("Entry {} {problem}.", id?));
            }
        }
        let mut select = self.connection.prepare("SELECT id, action, verdict, person FROM decisions")?;
        for decision in select.query_map([], |row| <(i64, i64, String, String)>::try_from(row))? {
            let (id, action, verdict, person) = decision?;
            let kind = serde_json::from_value::<Decision>(verdict.into())?.entry_kind().name();
            if !self.entry(id)?.is_some_and(|it| it.kind == kind && it.actor == person && it.detail("action") == action)
            {
                problems.push(format!("Entry {id} is a decision that the log does not bear out."));
            }
        }
        let mut select = self.connection.prepare("SELECT id, request, hash FROM actions")?;
        for action in select.query_map([], |row| <(i64, String, String)>::try_from(row))? {
            let (id, request, hash) = action?;
            problems.extend((fingerprint(request) != hash).then(|| format!("The action of entry {id} was changed.")));
        }
        Ok(())
    }

    fn check_claims(&self, found: &mut Verification) -> Result<(), StoreError> {
        let actions = self.actions()?;
        let mut claimed: HashMap<_, Vec<&Action>> = HashMap::new();
        for claim in actions.iter().filter(|it| it.is(Decision::Approved) || it.is(Decision::Withdrawn)) {
            let (lines, request, month) = (self.lines(claim)?, &claim.request, claim.request.period.in_words());
            let sum: Heads = lines.iter().map(|line| line.tax).sum();
            if sum != request.total {
                let (total, sum) = (request.total.total().rupees(), sum.total().rupees());
                found.problems.push(format!("The claim for {month} is {total}, and its lines come to {sum}."));
            } else if Line::hash_of(&lines) != request.lines_hash
                || self.carried_text(claim)?.map(fingerprint).as_ref() != Some(&request.carried_hash)
            {
                found
                    .problems
                    .push(format!("The documents of the claim for {month} are not those that were approved."));
            }
            let approval = "SELECT e.details ->> 'record' FROM decisions d JOIN audit_log e USING (id)
                WHERE d.action = ? AND d.verdict = 'approved'";
            let approved = self.connection.query_row(approval, [claim.entry], |row| row.get::<_, Option<String>>(0));
            if approved.optional()?.flatten() != self.record_text(claim)?.map(fingerprint) {
                found.problems.push(format!("The record of {month} is not the one that was approved."));
            }
            if claim.is(Decision::Approved) {
                found.claims += 1;
                for line in lines {
                    let others = claimed.entry(line.document).or_default();
                    if let Some(other) = others.iter().find(|other| other.request.is_of(request.registration)) {
                        let first = other.request.period.in_words();
                        found
                            .problems
                            .push(format!("Document {} is claimed twice: in {first} and {month}.", line.document));
                    }
                    others.push(claim);
                }
            }
        }
        Ok(())
    }
}
