//! Her letters to suppliers: the drafts, her decisions on them, and the replies. Each change is an entry of the audit log.

use serde::Serialize;
use serde_json::json;

use super::{Desk, DeskError, Person, Reviewed, approved_in, reason_sentence};
use crate::data::store::{EntryKind, Note, Record, StoreError};
use crate::domain::gst::{Period, short_date};
use crate::domain::suppliers::{
    Chase, ChasedBill, Letter, LetterLanguage, LetterState, Purpose, Reply, SupplierRecord, Why, chases, check_edit,
    is_mended, supplier_records,
};
use crate::support::words::counted;

const SUBJECT: &str = "letter ";

/// A month's draft for one supplier.
#[derive(Serialize)]
pub struct Draft {
    #[serde(flatten)]
    pub chase: Chase,
    /// As she approved it, or else as Munshi words it.
    pub text: String,
    pub state: LetterState,
}

/// An approved letter, with where it stands today.
#[derive(Serialize)]
pub struct Tracked {
    #[serde(flatten)]
    pub letter: Letter,
    /// For a chase, its bills that are still not put right.
    pub open: Vec<ChasedBill>,
    pub is_closed: bool,
    pub needs_her: bool,
    pub standing: String,
}

/// Her decision on a draft.
pub enum Verdict<'a> {
    /// With her own wording, if she has edited it.
    Approve(Option<&'a str>),
    Reject(&'a str),
}

impl Desk {
    pub(super) fn letters(&self) -> Result<Vec<Letter>, StoreError> {
        Ok(self.store.latest_details(SUBJECT)?.into_values().collect())
    }

    pub fn letter(&self, id: &str) -> Result<Letter, DeskError> {
        let found = self.letters()?.into_iter().find(|letter| letter.id == id && letter.state == LetterState::Approved);
        found.ok_or_else(|| DeskError::Refused(format!("there is no approved letter {id:?}")))
    }

    pub(super) fn keep_letter(
        &self,
        letter: &Letter,
        kind: EntryKind,
        person: &Person,
        did: &str,
    ) -> Result<(), DeskError> {
        let note =
            Note::new(kind, person, format!("{person} {did}")).about(format!("{SUBJECT}{}", letter.id), json!(letter));
        Ok(self.store.log(note).map(drop)?)
    }

    fn chases_in(record: &Record, bills: &[Reviewed], month: Period) -> Vec<Chase> {
        let own =
            Vec::from_iter(approved_in(bills, Some(month)).into_iter().map(|it| (it.bill(), it.findings.as_slice())));
        chases(&Vec::from_iter(record.rows()), &own)
    }

    pub(super) fn drafts_from(
        &self,
        record: &Record,
        bills: &[Reviewed],
        month: Period,
        language: LetterLanguage,
    ) -> Result<Vec<Draft>, DeskError> {
        let (letters, own) = (self.letters()?, record.summary.statement.gstin);
        let draft = |chase: Chase| match letters.iter().find(|it| it.id == chase.id && it.state != LetterState::Draft) {
            Some(letter) => Draft { chase, text: letter.text.clone(), state: letter.state },
            None => Draft { text: chase.text(language, own), chase, state: LetterState::Draft },
        };
        Ok(Self::chases_in(record, bills, month).into_iter().map(draft).collect())
    }

    pub fn drafts(&self, month: Period, language: LetterLanguage) -> Result<Vec<Draft>, DeskError> {
        let record = self.standing_of(month)?.ok_or_else(|| Self::needs_files(month))?;
        self.drafts_from(&record, &self.bills()?, month, language)
    }

    pub fn decide_draft(
        &self,
        (month, id): (Period, &str),
        language: LetterLanguage,
        verdict: Verdict,
        person: &Person,
    ) -> Result<Letter, DeskError> {
        self.store.atomically(|| {
            let draft = self.drafts(month, language)?.into_iter().find(|it| it.chase.id == id);
            let gone = || {
                DeskError::Refused(format!(
                    "{} has no draft {id:?}; its bills may have changed, so look again",
                    month.in_words()
                ))
            };
            let Draft { chase: Chase { id, gstin, name, bills }, text, state } = draft.ok_or_else(gone)?;
            if state != LetterState::Draft {
                return Err(DeskError::Refused("you have already decided on that letter".into()));
            }
            let (text, state, kind, did) = match verdict {
                Verdict::Approve(edited) => {
                    let text = check_edit(&text, edited.unwrap_or(&text)).map_err(DeskError::Refused)?;
                    (
                        text,
                        LetterState::Approved,
                        EntryKind::Approval,
                        format!("approved a letter to {name} about {}.", counted(bills.len(), "bill")),
                    )
                }
                Verdict::Reject(reason) => (
                    text,
                    LetterState::Rejected,
                    EntryKind::Rejection,
                    format!("rejected a letter to {name}. {}", reason_sentence(reason)?),
                ),
            };
            let letter = Letter {
                id,
                name,
                gstin,
                purpose: Purpose::Chase { month, bills },
                text,
                state,
                sent: Vec::new(),
                replies: Vec::new(),
            };
            self.keep_letter(&letter, kind, person, &did).map(|()| letter)
        })
    }

    /// Makes a chase that has not been sent a draft again. An offer stays, since it may have left by any route.
    pub fn reopen_letter(&self, id: &str, person: &Person) -> Result<(), DeskError> {
        self.store.atomically(|| {
            let can_reopen =
                |it: &Letter| it.id == id && it.sent.is_empty() && matches!(it.purpose, Purpose::Chase { .. });
            let letter = self.letters()?.into_iter().find(can_reopen);
            let letter = letter
                .ok_or_else(|| DeskError::Refused("only a chase that you have not sent can be taken back".into()))?;
            let did = format!("took back the decision on a letter to {}.", letter.name);
            self.keep_letter(&Letter { state: LetterState::Draft, ..letter }, EntryKind::Withdrawal, person, &did)
        })
    }

    pub fn note_sent(&self, id: &str, person: &Person) -> Result<(), DeskError> {
        self.store.atomically(|| {
            let mut letter = self.letter(id)?;
            letter.sent.push(self.as_of);
            self.keep_letter(&letter, EntryKind::Tool, person, &format!("sent the letter to {}.", letter.name))
        })
    }

    pub fn note_reply(&self, id: &str, reply: &Reply, person: &Person) -> Result<(), DeskError> {
        self.store.atomically(|| {
            let mut letter = self.letter(id)?;
            letter.replies.push(reply.clone());
            self.keep_letter(
                &letter,
                EntryKind::Tool,
                person,
                &format!("gave a reply from {}. {}", letter.name, reply.in_words()),
            )
        })
    }

    /// Her approved chases. A bill is closed by what the portal or her own bills show, and never by a reply.
    pub fn tracked(&self) -> Result<Vec<Tracked>, DeskError> {
        let month_of =
            |letter: &Letter| if let Purpose::Chase { month, .. } = letter.purpose { Some(month) } else { None };
        let mut letters = self.letters()?;
        letters.retain(|letter| letter.state == LetterState::Approved && month_of(letter).is_some());
        let Some(first) = letters.iter().filter_map(month_of).min() else { return Ok(Vec::new()) };
        let (history, bills) = (self.history(|month| month >= first)?, self.bills()?);
        let rows: Vec<_> = history.iter().flat_map(|(_, record)| record.rows()).collect();
        let lacking: Vec<_> =
            approved_in(&bills, None).into_iter().map(|it| (it.bill(), it.findings.as_slice())).collect();
        let lacking = chases(&[], &lacking);
        let track = |letter: Letter| {
            let Purpose::Chase { bills, .. } = &letter.purpose else { return None };
            let is_open = |bill: &&ChasedBill| match bill.why {
                Why::LacksParticular => lacking.iter().any(|it| it.gstin == letter.gstin && it.bills.contains(bill)),
                _ => !is_mended(bill, (letter.gstin, &letter.name), &rows),
            };
            Some(self.track(bills.iter().filter(is_open).cloned().collect(), letter))
        };
        Ok(letters.into_iter().filter_map(track).collect())
    }

    fn track(&self, open: Vec<ChasedBill>, letter: Letter) -> Tracked {
        let (needs_her, standing) = match (letter.sent.last(), letter.last_reply()) {
            _ if open.is_empty() => (false, "Closed: every bill in it has been put right.".into()),
            (_, Some(reply)) if !letter.is_overdue(self.as_of) => (reply.problem.is_some(), reply.in_words()),
            (_, Some(reply)) => (
                true,
                format!("They replied on {}, and the portal still shows nothing. Send it again.", short_date(reply.on)),
            ),
            (Some(sent), None) if letter.is_overdue(self.as_of) => {
                (true, format!("No reply since {}. Send it again.", short_date(*sent)))
            }
            (Some(sent), None) => (false, format!("Sent on {}.", short_date(*sent))),
            (None, None) => (true, "Approved, and not yet sent.".into()),
        };
        Tracked { is_closed: open.is_empty(), open, needs_her, standing, letter }
    }

    pub fn supplier_records(&self) -> Result<Vec<SupplierRecord>, DeskError> {
        let history = self.history(|_| true)?;
        Ok(supplier_records(&Vec::from_iter(history.iter().map(|(_, record)| record.rows().collect()))))
    }
}
