//! The checklist that closes a month. It keeps no place of its own: each step is read from what she has decided, so it
//! resumes wherever it stopped.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Desk, DeskError, Person, reason_sentence};
use crate::data::bills::Shelf;
use crate::data::store::{Action, Decision, EntryKind, Note, StoreError};
use crate::domain::closing::Closing;
use crate::domain::gst::{Heads, Period};
use crate::domain::suppliers::{LetterLanguage, LetterState};
use crate::support::fingerprint::fingerprint;
use crate::support::words::counted;

const STEPS: [&str; 7] = ["files", "bills", "pairs", "suppliers", "anomalies", "claim", "lock"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    Done,
    /// She is needed.
    Waiting,
    /// It cannot be done until an earlier step is.
    Later,
}

#[derive(Debug, Serialize)]
pub struct CloseStep {
    pub name: &'static str,
    pub state: StepState,
    pub detail: String,
}

/// It is stored as JSON, so a released name must never change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lock {
    pub by: String,
    pub on: jiff::civil::Date,
    /// The id of the claim that it rests on.
    pub claim: String,
    pub closing: Closing,
}

pub struct Checklist {
    pub steps: Vec<CloseStep>,
    /// `None` until the month has its files.
    pub closing: Option<Closing>,
    pub action: Option<Action>,
    pub lock: Option<Lock>,
}

impl Checklist {
    /// The hash of all that she is shown, to which marking it seen or locking it is bound.
    pub fn id(&self) -> String {
        fingerprint(json!([self.closing, self.action.as_ref().map(|it| &it.id)]).to_string())[..12].into()
    }

    pub fn step(&self, name: &str) -> StepState {
        self.steps.iter().find(|step| step.name == name).map_or(StepState::Later, |step| step.state)
    }
}

/// A step that is done if nothing is `left`.
fn step(name: &'static str, left: Option<String>, done: &str) -> CloseStep {
    let state = if left.is_some() { StepState::Waiting } else { StepState::Done };
    CloseStep { name, state, detail: left.unwrap_or_else(|| done.into()) }
}

fn some(count: usize, noun: &str, what: &str) -> Option<String> {
    (count > 0).then(|| format!("{} {what}.", counted(count, noun)))
}

impl Desk {
    pub fn lock_on(&self, month: Period) -> Result<Option<Lock>, StoreError> {
        Ok(self
            .store
            .latest_on(&format!("close {month}"))?
            .map(|it| serde_json::from_value(it.detail("lock")))
            .transpose()?
            .flatten())
    }

    pub fn refuse_if_locked(&self, month: Period) -> Result<(), DeskError> {
        let refusal = |lock: Lock| {
            DeskError::Refused(format!(
                "{} was locked by {}; reopen it first, with a reason",
                month.in_words(),
                lock.by
            ))
        };
        self.lock_on(month)?.map(refusal).map_or(Ok(()), Err)
    }

    /// The balance that she gave, or else what was carried forward by the lock before `first`, the claim's first month.
    fn opening_credit(&self, month: Period, first: Period) -> Result<Option<Heads>, StoreError> {
        let given = self
            .store
            .latest_on(&format!("opening {month}"))?
            .map(|it| serde_json::from_value(it.detail("credit")))
            .transpose()?;
        Ok(given.or(self.lock_on(first.previous())?.and_then(|it| Some(it.closing.worksheet.set_off?.credit_left))))
    }

    /// Puts the month's credit in her inbox, if it has its files and she has not decided on it.
    pub fn prepare_for_closing(&self, month: Period) -> Result<(), DeskError> {
        let (inputs, is_decided) =
            (self.files_for(month)?, self.action_for(month)?.is_some_and(|it| it.is(Decision::Approved)));
        if !is_decided && self.standing_of(month)?.is_some() {
            self.prepare(&self.month(&inputs)?)?;
        }
        Ok(())
    }

    pub fn checklist(&self, month: Period) -> Result<Checklist, DeskError> {
        let action = self.action_for(month)?;
        if let Some(lock) = self.lock_on(month)? {
            let steps = STEPS.map(|name| {
                step(name, None, &if name == "lock" { format!("Locked by {}.", lock.by) } else { String::new() })
            });
            return Ok(Checklist {
                steps: steps.into(),
                closing: Some(lock.closing.clone()),
                action,
                lock: Some(lock),
            });
        }
        let bills = self.bills()?;
        let unread = Shelf::existing(&self.home)?.map(|shelf| shelf.unread()).transpose()?.unwrap_or_default().len();
        let undecided = bills
            .iter()
            .filter(|it| it.is_waiting() && it.bill().date().is_none_or(|date| Period::of(date) <= month))
            .count();
        let of_bills = step(
            "bills",
            some(unread, "file", "not read").or(some(undecided, "bill", "to approve or set aside")),
            "No bill waits.",
        );
        let later = |name| CloseStep { name, state: StepState::Later, detail: String::new() };
        let Some(record) = self.standing_of(month)? else {
            let steps = [step("files", Some(format!("{}.", Self::needs_files(month))), ""), of_bills]
                .into_iter()
                .chain(STEPS[2..].iter().copied().map(later));
            return Ok(Checklist { steps: steps.collect(), closing: None, action, lock: None });
        };
        let first = record.summary.statement.periods.iter().copied().min().unwrap_or(month);
        let closing = self.work_out_closing(month, &record, &bills, self.opening_credit(month, first)?)?;
        let drafts = self
            .drafts_from(&record, &bills, month, LetterLanguage::English)?
            .iter()
            .filter(|it| it.state == LetterState::Draft)
            .count();
        let seen: Vec<String> = self
            .store
            .latest_on(&format!("seen {month}"))?
            .and_then(|it| serde_json::from_value(it.detail("unusual")).ok())
            .unwrap_or_default();
        let unseen = closing.unusual.iter().filter(|it| !seen.contains(it)).count();
        let is_approved = action.as_ref().is_some_and(|it| it.is(Decision::Approved));
        // Once the claim is approved, its doubtful pairs have moved on to the next month.
        let doubtful = if is_approved { 0 } else { record.summary.counts.undecided };
        let claim = record.summary.claimable.total().rupees();
        let mut steps = vec![
            step(
                "files",
                (!record.summary.complete).then(|| "Part of your purchase register could not be read.".into()),
                "The statement and the books are here.",
            ),
            of_bills,
            step("pairs", some(doubtful, "doubtful pair", "to settle"), "No pair waits."),
            step("suppliers", some(drafts, "letter", "to approve or reject"), "No draft waits."),
            step("anomalies", some(unseen, "unusual item", "to look at"), "Nothing unusual is unseen."),
            step(
                "claim",
                (!is_approved).then(|| format!("The claim of {claim} is not approved.")),
                &format!("The claim of {claim} is approved."),
            ),
        ];
        let is_ready = steps.iter().all(|step| step.state == StepState::Done);
        steps.push(if is_ready { step("lock", Some("All else is done.".into()), "") } else { later("lock") });
        Ok(Checklist { steps, closing: Some(closing), action, lock: None })
    }

    /// The checklist, if it is still the one with the id `seen`, and is not locked.
    fn open_checklist(&self, month: Period, seen: Option<&str>) -> Result<(Checklist, Closing), DeskError> {
        self.refuse_if_locked(month)?;
        let list = self.checklist(month)?;
        if seen.is_some_and(|seen| seen != list.id()) {
            return Err(DeskError::Refused("the month's figures have changed since you saw them; look again".into()));
        }
        list.closing.clone().map(|closing| (list, closing)).ok_or_else(|| Self::needs_files(month))
    }

    pub fn mark_unusual_seen(&self, month: Period, seen: Option<&str>, person: &Person) -> Result<(), DeskError> {
        let unusual = self.open_checklist(month, seen)?.1.unusual;
        let text = format!("{person} has seen the {} of {}.", counted(unusual.len(), "unusual item"), month.in_words());
        Ok(self
            .store
            .log(
                Note::new(EntryKind::Approval, person, text)
                    .about(format!("seen {month}"), json!({"unusual": unusual})),
            )
            .map(drop)?)
    }

    pub fn set_opening_credit(&self, month: Period, credit: Heads, person: &Person) -> Result<(), DeskError> {
        self.refuse_if_locked(month)?;
        if credit.at_least(Heads::default()) != credit {
            return Err(DeskError::Mistaken("the credit ledger cannot hold less than nothing".into()));
        }
        let text =
            format!("{person} said that the credit ledger held {} before {}.", credit.in_words(), month.in_words());
        Ok(self
            .store
            .log(Note::new(EntryKind::Tool, person, text).about(format!("opening {month}"), json!({"credit": credit})))
            .map(drop)?)
    }

    pub fn lock(&self, month: Period, seen: Option<&str>, person: &Person) -> Result<(), DeskError> {
        self.store.atomically(|| {
            let (list, closing) = self.open_checklist(month, seen)?;
            if let Some(first) = list.steps.iter().find(|step| step.state != StepState::Done && step.name != "lock") {
                return Err(DeskError::Refused(format!(
                    "the step “{}” is not done: {}",
                    first.name,
                    first.detail.trim_end_matches('.')
                )));
            }
            let text = format!("{person} locked {}. {}", month.in_words(), closing.worksheet.in_a_sentence());
            let lock = Lock {
                by: person.to_string(),
                on: self.as_of,
                claim: list.action.map(|it| it.id).unwrap_or_default(),
                closing,
            };
            Ok(self
                .store
                .log(
                    Note::new(EntryKind::Approval, person, text).about(format!("close {month}"), json!({"lock": lock})),
                )
                .map(drop)?)
        })
    }

    pub fn reopen_locked(&self, month: Period, reason: &str, person: &Person) -> Result<(), DeskError> {
        let text = format!("{person} reopened {}. {}", month.in_words(), reason_sentence(reason)?);
        self.store.atomically(|| {
            // The next month's opening credit came from this one.
            self.refuse_if_locked(month.next())?;
            self.lock_on(month)?.ok_or_else(|| DeskError::Refused(format!("{} is not locked", month.in_words())))?;
            Ok(self
                .store
                .log(
                    Note::new(EntryKind::Withdrawal, person, text)
                        .about(format!("close {month}"), json!({"lock": null})),
                )
                .map(drop)?)
        })
    }
}
