//! What one month reports of a document: the difference between what she is entitled to now, and what earlier returns
//! have reported. The rows are those of GSTR-3B Table 4, as Circular 170/02/2022-GST lays them out.

use super::treatment::Shares;
use super::{Reconciliation, Treatment};
use crate::domain::gst::{Heads, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ReturnRow {
    ImportOfGoods,
    ImportOfServices,
    ReverseCharge,
    Distributor,
    OtherCredit,
    ReversedForGood,
    ReversedForNow,
    Net,
    Reclaimed,
    Ineligible,
}

/// Each row with its number and its title, in the order of the form.
pub(super) const RETURN_ROWS: [(ReturnRow, &str, &str); 10] = [
    (ReturnRow::ImportOfGoods, "4A(1)", "Import of goods"),
    (ReturnRow::ImportOfServices, "4A(2)", "Import of services"),
    (ReturnRow::ReverseCharge, "4A(3)", "Reverse charge"),
    (ReturnRow::Distributor, "4A(4)", "From an input service distributor"),
    (ReturnRow::OtherCredit, "4A(5)", "All other credit"),
    (ReturnRow::ReversedForGood, "4B(1)", "Reversed for good"),
    (ReturnRow::ReversedForNow, "4B(2)", "Reversed for now"),
    (ReturnRow::Net, "4C", "Net credit"),
    (ReturnRow::Reclaimed, "4D(1)", "Reclaimed"),
    (ReturnRow::Ineligible, "4D(2)", "Ineligible or time-barred"),
];

/// An amount for each of [`RETURN_ROWS`].
pub(super) type Table4 = [Heads; RETURN_ROWS.len()];

impl From<Source> for ReturnRow {
    fn from(source: Source) -> Self {
        match source {
            Source::Import => Self::ImportOfGoods,
            Source::ReverseCharge => Self::ReverseCharge,
            Source::Distributor => Self::Distributor,
            Source::Other => Self::OtherCredit,
        }
    }
}

#[derive(Default)]
pub(super) struct Movement {
    pub(super) before: Shares,
    pub(super) now: Shares,
    /// The row of 4A that it was reported under, and the one that it belongs under now.
    pub(super) sources: (Source, Source),
}

impl Reconciliation {
    pub(super) fn movement(&self, index: usize) -> Movement {
        if !self.versions.is_current(index) {
            return Movement::default();
        }
        let (now, before) = (self.statement.entries[index].source, self.reported(index));
        let was_reverse_charge = !before.of(Treatment::ReverseCharge).is_zero();
        let stored = self.versions.account(index).map_or(now, |account| account.entry.source);
        let then = if was_reverse_charge { Source::ReverseCharge } else { stored };
        Movement { before, now: self.entitlement(index), sources: (then, now) }
    }
}

impl Movement {
    /// The month's shares. Credit that waits is counted in full each month, since it is brought forward, and every other
    /// share by its change.
    pub(super) fn shares(&self) -> Shares {
        let mut shares = self.now.clone();
        shares.extend(self.before.iter().filter(|(it, _)| !it.is_waiting()).map(|(it, tax)| (it, -tax)));
        shares
    }

    pub(super) fn claimable(&self) -> Heads {
        self.now.of(Treatment::Claimable) - self.before.of(Treatment::Claimable)
    }

    /// Credit that cannot be claimed yet is shown in 4A and reversed in 4B(2), so that 4A agrees with the portal's own
    /// draft. Whatever later leaves 4B(2) comes back through 4A and 4D(1), even if it is then blocked or amended away. So
    /// 4B(2) less 4D(1), over all months, is always the credit that still waits.
    pub(super) fn table4(&self) -> Table4 {
        let change = |keep: fn(Treatment) -> bool| self.now.sum_where(keep) - self.before.sum_where(keep);
        let in_4a = |it: Treatment| it.is_credit() || it.is_waiting() || it == Treatment::Blocked;
        let waits_more = change(|it| it.is_waiting() || it == Treatment::ToReverse);
        let reclaimed = (-waits_more).at_least(Heads::default());
        let mut table = Table4::default();
        for (row, tax) in [
            (self.sources.0.into(), reclaimed - self.before.sum_where(in_4a)),
            (self.sources.1.into(), self.now.sum_where(in_4a)),
            (ReturnRow::ReversedForGood, change(|it| it == Treatment::Blocked)),
            (ReturnRow::ReversedForNow, waits_more + reclaimed),
            (ReturnRow::Net, change(Treatment::is_credit) - change(|it| it == Treatment::ToReverse)),
            (ReturnRow::Reclaimed, reclaimed),
            (ReturnRow::Ineligible, change(|it| matches!(it, Treatment::Ineligible | Treatment::TimeBarred))),
        ] {
            table[row as usize] += tax;
        }
        table
    }

    /// Returns true if it changes what an earlier return reported.
    pub(super) fn is_correction(&self) -> bool {
        !self.before.is_empty() && self.table4() != Table4::default()
    }
}
