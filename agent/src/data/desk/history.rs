//! Each month as it stands: its record if its claim is approved, and otherwise its files reconciled afresh.

use super::{Desk, DeskError, Inputs, Person};
use crate::data::import::{INVOICES, STATEMENTS, data_files};
use crate::data::store::{Action, Decision, Record, StoreError};
use crate::domain::gst::Period;
use crate::domain::memory::Fact;

impl Desk {
    /// The latest request for each month of her registration, oldest first.
    pub(super) fn own_months(&self) -> Result<Vec<Action>, StoreError> {
        let (own, mut months) = (self.own_gstin()?, self.store.months()?);
        months.retain(|action| action.request.is_of(own));
        Ok(months)
    }

    pub fn action_for(&self, month: Period) -> Result<Option<Action>, StoreError> {
        Ok(self.own_months()?.into_iter().rfind(|action| action.request.period == month))
    }

    /// The files that a month was reconciled from, or else those in its folders. Either side may be empty.
    pub(super) fn files_for(&self, month: Period) -> Result<Inputs, DeskError> {
        let [statements, registers] =
            [STATEMENTS, INVOICES].map(|side| data_files(&self.home.join(format!("{side}/{month}"))));
        let in_folders = Inputs { statements: statements?, registers: registers? };
        let Some(action) = self.action_for(month)? else { return Ok(in_folders) };
        let used = self.inputs_of(&action);
        let paths = || used.statements.iter().chain(&used.registers);
        // Until the claim is approved, a file that she adds to the month's folders counts too.
        let follows_folders = !action.is(Decision::Approved)
            && paths().all(|path| in_folders.statements.contains(path) || in_folders.registers.contains(path));
        Ok(if follows_folders || !paths().all(|path| path.exists()) { in_folders } else { used })
    }

    /// `None` if the month has no approved claim and lacks one of its files.
    pub fn standing_of(&self, month: Period) -> Result<Option<Record>, DeskError> {
        if let Some(claim) = self.action_for(month)?.filter(|action| action.is(Decision::Approved)) {
            return Ok(self.store.record(&claim)?.or_else(|| self.rework(&claim).ok().flatten()));
        }
        let inputs = self.files_for(month)?;
        if inputs.statements.is_empty() || inputs.registers.is_empty() {
            return Ok(None);
        }
        let found = self.month(&inputs)?;
        if found.reconciliation.period != month {
            let (asked, held) = (month.in_words(), found.reconciliation.period.in_words());
            return Err(DeskError::Mistaken(format!(
                "the statement filed under {asked} is for {held}; move it to that month's folder"
            )));
        }
        Ok(Some(Record::of(&found.summary, found.rows()).map_err(StoreError::from)?))
    }

    pub fn needs_files(month: Period) -> DeskError {
        let month_in_words = month.in_words();
        DeskError::Mistaken(format!(
            "{month_in_words} needs its GSTR-2B and its books; choose them under Months, or put them in {STATEMENTS}/{month} and {INVOICES}/{month}"
        ))
    }

    /// Remembers that one of a month's unpaid bills is now paid.
    pub fn mark_paid(&self, month: Period, id: &str, person: &Person) -> Result<(), DeskError> {
        let unpaid = self.standing_of(month)?.ok_or_else(|| Self::needs_files(month))?.summary.unpaid;
        let unknown = || DeskError::Mistaken(format!("{} lists no unpaid bill {id:?}", month.in_words()));
        let bill = unpaid.into_iter().find(|it| it.id.to_string() == id).ok_or_else(unknown)?;
        Ok(self
            .store
            .remember(
                &Fact::Paid { document: bill.id },
                person,
                format!("{person} said that {} is paid.", bill.document),
            )
            .map(drop)?)
    }

    /// The months that have been reconciled and that `is_wanted` picks, oldest first. One whose files are gone is left out.
    pub(super) fn history(&self, is_wanted: impl Fn(Period) -> bool) -> Result<Vec<(Period, Record)>, DeskError> {
        let mut history = Vec::new();
        for month in self.own_months()?.iter().map(|action| action.request.period).filter(|month| is_wanted(*month)) {
            match self.standing_of(month) {
                Ok(record) => history.extend(record.map(|record| (month, record))),
                Err(DeskError::File(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(history)
    }
}
