//! Her bills as she reviews them, and her decisions on them.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::{Desk, DeskError, Person, reason_sentence};
use crate::data::bills::{SUBJECT, Shelf, Shelved, Standing};
use crate::data::import::{INVOICES, STATEMENTS, data_files, periods_in, read_books, read_statement};
use crate::data::store::{Action, Decision, EntryKind, Note, StoreError};
use crate::domain::bills::{
    Bill, DocumentKind, Field, Finding, Origin, Severity, Value, against_register, findings_across,
};
use crate::domain::gst::{Document, Gstin, Key, Period};
use crate::support::fingerprint::fingerprint;

/// Bills are misread more often than pairs are mismatched, so this many times as many are spot-checked.
const SAMPLE_FACTOR: f64 = 5.0;

/// A document with all that the checks say of it today.
pub struct Reviewed {
    pub shelved: Shelved,
    pub findings: Vec<Finding>,
    pub doubts: BTreeMap<Field, String>,
    /// Whether it is one of the random few that she is shown although nothing about it is doubtful.
    pub is_sampled: bool,
}

impl Reviewed {
    pub fn bill(&self) -> &Bill {
        self.shelved.bill()
    }

    /// What she approved it in spite of, which a register or a voucher cannot show.
    pub fn cautions(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|it| it.severity == Severity::BlocksCredit || it.code == "total")
    }

    /// Whether it waits for a decision. Orders, agreements and the like are only kept for reference.
    pub fn is_waiting(&self) -> bool {
        let kind = self.bill().kind;
        matches!(self.shelved.standing, Standing::Waiting) && (kind.is_booked() || kind == DocumentKind::Unknown)
    }

    /// Whether she must see it by itself before it is approved.
    pub fn needs_a_look(&self) -> bool {
        self.is_sampled || self.is_questioned()
    }

    fn is_questioned(&self) -> bool {
        let is_grave = |finding: &Finding| finding.severity <= Severity::Check;
        !self.doubts.is_empty() || self.findings.iter().any(is_grave) || self.bill().kind == DocumentKind::Unknown
    }

    pub fn is_corrected(&self) -> bool {
        !self.corrected().is_empty() || self.bill().kind != self.shelved.as_read.kind
    }

    /// The fields that she changed.
    pub fn corrected(&self) -> Vec<Field> {
        Field::ALL.into_iter().filter(|field| self.bill().text(*field) != self.shelved.as_read.text(*field)).collect()
    }
}

/// Of the confident bills that she was shown at random, how many she looked at, and how many of those she corrected.
pub fn spot_checks(bills: &[Reviewed]) -> (usize, usize) {
    let seen = || bills.iter().filter(|it| matches!(it.shelved.standing, Standing::Approved { was_sampled: true, .. }));
    (seen().count(), seen().filter(|it| it.is_corrected()).count())
}

/// The approved bills that belong in her books, by date. With a `period`, only those dated in it.
pub fn approved_in(bills: &[Reviewed], period: Option<Period>) -> Vec<&Reviewed> {
    let is_wanted = |it: &&Reviewed| period.is_none() || it.bill().date().map(Period::of) == period;
    let mut approved: Vec<_> =
        bills.iter().filter(|it| it.shelved.is_approved() && it.bill().kind.is_booked()).filter(is_wanted).collect();
    approved.sort_by_key(|it| it.bill().date());
    approved
}

/// The hash of a list of bills as she sees them, to which her approval of them all is bound.
pub fn hash_of_bills(bills: &[&Reviewed]) -> String {
    fingerprint(bills.iter().map(|it| format!("{} {}", it.shelved.id, json!(it.bill()))).collect::<String>())
}

/// Her GSTIN, for a home in which no month is reconciled yet. A statement that cannot be read says so when it is
/// reconciled.
pub fn gstin_on_latest_statement(home: &Path) -> Option<Gstin> {
    let latest = periods_in(home, STATEMENTS).ok()?.into_iter().max()?;
    read_statement(&data_files(&home.join(format!("{STATEMENTS}/{latest}"))).ok()?).ok()?.gstin
}

impl Desk {
    /// Her GSTIN: from her settings, or else from her statements, if they are all of one registration.
    pub fn own_gstin(&self) -> Result<Option<Gstin>, StoreError> {
        let mut all: Vec<Gstin> = self.store.months()?.iter().filter_map(|it| it.request.registration).collect();
        if all.is_empty() && self.rules.own_gstin.is_none() {
            return Ok(gstin_on_latest_statement(&self.home));
        }
        all.sort();
        all.dedup();
        Ok(self.rules.own_gstin.or(all.pop().filter(|_| all.is_empty())))
    }

    /// Every document that she has added, in the order read.
    pub fn bills(&self) -> Result<Vec<Reviewed>, StoreError> {
        let Some(shelf) = Shelf::existing(&self.home)? else { return Ok(Vec::new()) };
        let (all, own, salt) = (shelf.documents(Some(&self.store))?, self.own_gstin()?, self.store.salt()?);
        // Approved bills come first, so that of two copies the one that still waits is called the duplicate.
        let mut in_play: Vec<&Shelved> = all.iter().filter(|it| !matches!(it.standing, Standing::SetAside)).collect();
        in_play.sort_by_key(|it| !it.is_approved());
        let across = findings_across(&Vec::from_iter(in_play.iter().map(|it| (it.bill(), it.file.name.as_str()))));
        let mut across: BTreeMap<String, _> = in_play.iter().map(|it| it.id.clone()).zip(across).collect();
        let review = |shelved: Shelved| {
            let mut findings = shelved.bill().findings(own, self.as_of);
            findings.extend(across.remove(&shelved.id).unwrap_or_default());
            findings.sort_by_key(|finding| finding.severity);
            let is_drawn = Key::of(&shelved.id).is_sampled(&salt, self.rules.spot_check_percent * SAMPLE_FACTOR);
            let reviewed = Reviewed { doubts: shelved.bill().doubts(&findings), findings, shelved, is_sampled: false };
            Reviewed { is_sampled: is_drawn && reviewed.is_waiting() && !reviewed.is_questioned(), ..reviewed }
        };
        Ok(all.into_iter().map(review).collect())
    }

    /// The approved bills that make up a month's books: its own, and those of an earlier month that she approved too
    /// late for that month's claim.
    pub fn books_of<'a>(&self, bills: &'a [Reviewed], period: Period) -> Result<Vec<&'a Bill>, StoreError> {
        let (own, claims) = (self.own_gstin()?, self.store.months()?);
        let last =
            claims.iter().rfind(|it| it.is(Decision::Approved) && it.request.is_of(own) && it.request.period < period);
        let mut books = Vec::new();
        for reviewed in approved_in(bills, None) {
            let month = reviewed.bill().date().map_or(period, Period::of);
            let is_left_over = |claim: &Action| -> Result<bool, StoreError> {
                let approval = self.store.latest_on(&format!("{SUBJECT}{}", reviewed.shelved.id))?;
                Ok(month <= claim.request.period && approval.is_some_and(|approval| approval.id > claim.entry))
            };
            if month == period || last.map(is_left_over).transpose()? == Some(true) {
                books.push(reviewed.bill());
            }
        }
        Ok(books)
    }

    /// Holds a month's approved bills against her register for it, and says where they differ. `None` if the month
    /// has no register.
    pub fn bills_against_register(&self, period: Period) -> Result<Option<Vec<String>>, DeskError> {
        let registers = data_files(&self.home.join(format!("{INVOICES}/{period}")))?;
        if registers.is_empty() {
            return Ok(None);
        }
        let (books, all) = (read_books(&registers, &self.columns()?)?, self.bills()?);
        let entries: Vec<Document> = books.purchases.into_iter().map(|purchase| purchase.document).collect();
        let bills: Vec<Document> = approved_in(&all, None).into_iter().map(|it| it.bill().document()).collect();
        let unread = books.unreadable.iter().map(|row| format!("{row}."));
        Ok(Some(unread.chain(against_register(&bills, &entries, period, &self.rules.matching)).collect()))
    }

    pub fn bill(&self, id: &str) -> Result<Reviewed, DeskError> {
        let found = self.bills()?.into_iter().find(|it| it.shelved.id == id);
        found.ok_or_else(|| DeskError::Mistaken(format!("there is no bill {id:?}; `munshi bills list` shows them")))
    }

    /// Approves a bill with her corrections, each as she typed it. A blank takes a value away.
    pub fn approve_bill(
        &self,
        id: &str,
        kind: Option<DocumentKind>,
        typed: &[(Field, String)],
        person: &Person,
    ) -> Result<Bill, DeskError> {
        self.store.atomically(|| {
            let reviewed = self.bill(id)?;
            if reviewed.shelved.is_approved() {
                return Err(DeskError::Refused("it is already approved; take that back first if it is wrong".into()));
            }
            let bill = corrected(reviewed.bill(), kind, typed)?;
            let all = self.bills()?;
            let mut others: Vec<_> = all
                .iter()
                .filter(|it| it.shelved.is_approved())
                .map(|it| (it.bill(), it.shelved.file.name.as_str()))
                .collect();
            others.push((&bill, ""));
            if let Some(twice) = findings_across(&others).pop().into_iter().flatten().find(|it| it.code == "duplicate")
            {
                return Err(DeskError::Refused(format!(
                    "{}, which is approved; set one of the two aside",
                    twice.evidence
                )));
            }
            self.log_approval(&reviewed, bill.clone(), person).map(|()| bill)
        })
    }

    /// The bills that wait, and in which no check found anything to look at.
    pub fn clear_bills(bills: &[Reviewed]) -> Vec<&Reviewed> {
        bills.iter().filter(|it| it.is_waiting() && !it.needs_a_look()).collect()
    }

    /// Approves all the clear bills, if they are still those that hash to `seen`. Returns their ids.
    pub fn approve_clear_bills(&self, seen: Option<&str>, person: &Person) -> Result<Vec<String>, DeskError> {
        self.store.atomically(|| {
            let all = self.bills()?;
            let clear = Self::clear_bills(&all);
            if seen.is_some_and(|seen| seen != hash_of_bills(&clear)) {
                return Err(DeskError::Refused("the list has changed since you saw it; please look again".into()));
            }
            clear
                .into_iter()
                .map(|it| self.log_approval(it, it.bill().clone(), person).map(|()| it.shelved.id.clone()))
                .collect()
        })
    }

    fn log_approval(&self, reviewed: &Reviewed, bill: Bill, person: &Person) -> Result<(), DeskError> {
        let changed = Field::ALL.into_iter().filter(|field| bill.text(*field) != reviewed.shelved.as_read.text(*field));
        let changes: String =
            changed.map(|it| format!(" The {} is {}.", it.in_words(), bill.text(it).unwrap_or("not on it"))).collect();
        let text = format!("{person} approved {}, from {}.{changes}", bill.described(), reviewed.shelved.file.name);
        let standing = Standing::Approved { bill: bill.into(), was_sampled: reviewed.is_sampled };
        self.decide_bill(&reviewed.shelved.id, &standing, Note::new(EntryKind::Approval, person, text))
    }

    pub fn set_bill_aside(&self, id: &str, reason: &str, person: &Person) -> Result<(), DeskError> {
        let text = format!("{person} set aside {}. {}", self.bill(id)?.bill().described(), reason_sentence(reason)?);
        self.decide_bill(id, &Standing::SetAside, Note::new(EntryKind::Rejection, person, text))
    }

    /// Takes back her decisions on these bills, so that they wait again.
    pub fn reopen_bills(&self, ids: &[String], person: &Person) -> Result<usize, DeskError> {
        self.store.atomically(|| {
            let is_decided =
                |it: &Reviewed| ids.contains(&it.shelved.id) && !matches!(it.shelved.standing, Standing::Waiting);
            let decided: Vec<Reviewed> = self.bills()?.into_iter().filter(is_decided).collect();
            for reviewed in &decided {
                let text = format!("{person} took back the decision on {}.", reviewed.bill().described());
                self.decide_bill(
                    &reviewed.shelved.id,
                    &Standing::Waiting,
                    Note::new(EntryKind::Withdrawal, person, text),
                )?;
            }
            Ok(decided.len())
        })
    }

    fn decide_bill(&self, id: &str, standing: &Standing, note: Note) -> Result<(), DeskError> {
        Ok(self.store.log(note.about(format!("{SUBJECT}{id}"), json!(standing))).map(drop)?)
    }
}

fn corrected(read: &Bill, kind: Option<DocumentKind>, typed: &[(Field, String)]) -> Result<Bill, DeskError> {
    let mut bill = Bill { kind: kind.unwrap_or(read.kind), ..read.clone() };
    for (field, typed) in typed {
        let text = field.tidy(typed).map_err(DeskError::Mistaken)?;
        if text.as_deref() != read.text(*field) {
            let spot = read.values.get(field).and_then(|value| value.spot);
            bill.set(*field, text.map(|text| Value { spot, ..Value::from(Origin::Owner, text) }));
        }
    }
    // She has now looked at whatever was unsure.
    bill.values.values_mut().for_each(|value| value.unsure = None);
    bill.evidence.is_untitled = false;
    let lacks = |field| bill.text(field).is_none();
    let needed = [Field::Date, Field::Total, Field::SupplierName]
        .into_iter()
        .find(|it| lacks(*it) && (*it != Field::SupplierName || lacks(Field::SupplierGstin)));
    match needed {
        _ if bill.kind == DocumentKind::Unknown => {
            Err(DeskError::Mistaken("please say what kind of document it is, or set it aside".into()))
        }
        Some(field) if bill.kind.is_booked() => {
            Err(DeskError::Mistaken(format!("it cannot go into your books without its {}", field.in_words())))
        }
        _ => Ok(bill),
    }
}
