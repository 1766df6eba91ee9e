//! What the rules cannot settle, and the owner must therefore be told.

use rustc_hash::FxHashSet;

use super::{EarlierClaims, Reconciliation, Treatment};
use crate::domain::gst::{Document, Gstin, Key, Kind};
use crate::domain::money::Money;

const NAMED: usize = 5;

fn listed<'a>(documents: impl Iterator<Item = &'a Document>) -> Option<String> {
    let mut names: Vec<String> = documents.take(NAMED + 1).map(Document::described).collect();
    names.iter_mut().skip(NAMED).for_each(|name| *name = "others".into());
    Some(names.join(", ")).filter(|names| !names.is_empty())
}

impl Reconciliation {
    pub(super) fn find_cautions(&self, earlier: &EarlierClaims) -> Vec<String> {
        let found = [
            self.other_business(earlier),
            self.skipped(earlier),
            self.reused_numbers(earlier),
            self.notes_on_unclaimed(earlier),
            self.unfiled_returns(),
            self.swapped_columns(),
        ];
        found.into_iter().flatten().collect()
    }

    fn other_business(&self, earlier: &EarlierClaims) -> Option<String> {
        let (own, other) = self.statement.gstin.zip(earlier.other_registration)?;
        Some(format!(
            "This statement is of {own}, and your earlier claims are of {other}. Each registration has claims of its own."
        ))
    }

    fn skipped(&self, earlier: &EarlierClaims) -> Option<String> {
        let first = self.statement.periods.first().copied().unwrap_or(self.period);
        let previous = earlier.periods.last().copied().filter(|last| *last < first);
        // A quarterly statement names only its last month.
        let is_quarterly = previous == Some(first.previous().previous().previous()) && first.ends_a_quarter();
        let between = std::iter::successors(Some(first.previous()), |period| Some(period.previous()));
        let between = between.take_while(|period| previous.is_some_and(|last| *period > last) && !is_quarterly);
        let mut skipped: Vec<_> = between
            .chain(earlier.unapproved.iter().copied())
            .filter(|it| !self.statement.periods.contains(it))
            .collect();
        skipped.sort();
        skipped.dedup();
        let months: Vec<String> = skipped.iter().map(|period| period.in_words()).collect();
        (!months.is_empty()).then(|| {
            format!("No claim is approved for {}, so that credit and any credit notes are in no total. To count them, give those files with this month's.", months.join(", "))
        })
    }

    fn reused_numbers(&self, earlier: &EarlierClaims) -> Option<String> {
        let mut repeats: Vec<&Document> = (self.rulings.repeats.iter().map(|index| &self.statement.entries[*index]))
            .filter(|entry| {
                entry.amends.is_none()
                    && earlier.settled.get(&entry.key()).is_some_and(|it| it.twin != entry.document.twin_key())
            })
            .map(|entry| &entry.document)
            .collect();
        repeats.sort();
        let names = listed(repeats.into_iter())?;
        Some(format!(
            "Left out, since an earlier claim has the same number with another date or amount: {names}. Ask the supplier to correct it."
        ))
    }

    /// A credit note does not name its bill, so only she can tell whether that bill was claimed.
    fn notes_on_unclaimed(&self, earlier: &EarlierClaims) -> Option<String> {
        let entries = || self.statement.entries.iter().map(|entry| &entry.document).enumerate();
        let is_deducted = |(index, document): &(usize, &Document)| {
            document.kind == Kind::CreditNote && self.shares(*index)[0].0 == Treatment::Claimable
        };
        let notes: Vec<(usize, &Document)> = entries().filter(is_deducted).collect();
        let issuers: FxHashSet<Option<Gstin>> = notes.iter().map(|(_, note)| note.gstin).collect();
        let is_short = |index: usize| {
            self.shares(index)
                .iter()
                .any(|(it, _)| matches!(it, Treatment::Blocked | Treatment::AboveBooks | Treatment::NotInBooks))
        };
        let now =
            entries().filter(|(index, bill)| !notes.is_empty() && issuers.contains(&bill.gstin) && is_short(*index));
        let before = earlier.settled.values().filter(|history| history.claimed != history.reported);
        let short: FxHashSet<Key> =
            now.map(|(_, bill)| bill.supplier_key()).chain(before.map(|history| history.supplier)).collect();
        let names = listed(notes.iter().map(|(_, note)| *note).filter(|note| short.contains(&note.supplier_key())))?;
        Some(format!(
            "Credit notes are deducted from suppliers whose bills were not all claimed: {names}. If one is against such a bill, mark it as blocked, and it is not deducted."
        ))
    }

    fn unfiled_returns(&self) -> Option<String> {
        let notes =
            self.unpaired().map(|purchase| &purchase.document).filter(|document| document.kind == Kind::CreditNote);
        let tax: Money = notes.map(|document| document.tax.total()).sum();
        (!tax.is_zero()).then(|| {
            format!("Your books hold returns or credit notes with {} of tax that match nothing on this statement. They are not deducted here, though an earlier month may have deducted them.", tax.rupees())
        })
    }

    fn swapped_columns(&self) -> Option<String> {
        let is_odd =
            |document: &&Document| document.total.is_some_and(|total| !total.is_zero() && document.tax.total() > total);
        let names = listed(self.unpaired().map(|purchase| &purchase.document).filter(is_odd))?;
        Some(format!("In your books the tax is more than the total on {names}. Check which column is which."))
    }
}
