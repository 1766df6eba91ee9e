//! What the rules cannot settle, and the owner must therefore be told.

use rustc_hash::FxHashSet;

use super::{EarlierClaims, Reconciliation, Treatment};
use crate::domain::gst::{Document, Gstin, Heads, Key, Kind, Period, Source, Standing, short_date};
use crate::domain::money::Money;
use crate::support::words::counted;

const NAMED: usize = 5;

impl Reconciliation {
    pub(super) fn find_cautions(&self, earlier: &EarlierClaims) -> Vec<String> {
        let found = [
            self.register_of_another_month(),
            self.other_business(earlier),
            self.skipped(earlier),
            self.near_deadline(),
            self.reused_numbers(),
            self.second_entries(),
            self.dropped_from_the_books(),
            self.booked_under_two_suppliers(),
            self.notes_on_unclaimed(earlier),
            self.reverse_charge_in_books(),
            self.reverse_charge_disputed(),
            self.reversed_for_an_unfiled_return(),
            self.unfiled_returns(),
            self.swapped_columns(),
        ];
        found.into_iter().flatten().collect()
    }

    /// Names the first few of `documents`, whatever order they come in. `None` if there are none.
    fn listed<'a>(&self, documents: impl Iterator<Item = &'a Document>) -> Option<String> {
        let mut documents = Vec::from_iter(documents);
        documents.sort();
        let others = (documents.len() > NAMED).then(|| format!("and {}", counted(documents.len() - NAMED, "other")));
        let names: Vec<String> = documents.iter().take(NAMED).map(|it| self.described(it)).chain(others).collect();
        Some(names.join(", ")).filter(|names| !names.is_empty())
    }

    fn listed_entries(&self, keep: impl Fn(usize) -> bool) -> Option<String> {
        self.listed(self.statement.entries.iter().enumerate().filter(|(at, _)| keep(*at)).map(|(_, it)| &it.document))
    }

    fn register_of_another_month(&self) -> Option<String> {
        let own = &self.books.purchases[..self.brought.first];
        let months = || own.iter().filter_map(|purchase| purchase.document.date).map(Period::of);
        // A quarterly statement names only its last month.
        let first = self.statement.periods.first()?;
        let first = if first.ends_a_quarter() { first.previous().previous() } else { *first };
        let is_of_this_month = 10 * months().filter(|month| (first..=self.period).contains(month)).count() > own.len();
        let bears_on_it = |at: &usize| self.pairs.entries_of(*at).any(|entry| self.is_shown(entry));
        let is_matched = || 2 * (0..own.len()).filter(bears_on_it).count() >= own.len();
        let (from, to) = months().min().zip(months().max()).filter(|_| !is_of_this_month && !is_matched())?;
        let when = if from == to { from.in_words() } else { format!("{} to {}", from.in_words(), to.in_words()) };
        Some(format!(
            "This may be another month's register: its bills are of {when}, and the statement is for {}.",
            self.period.in_words()
        ))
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

    fn near_deadline(&self) -> Option<String> {
        let lapsing = self.lapsing();
        let (deadline, tax) = (lapsing.first()?.deadline, lapsing.iter().map(|it| it.tax).sum::<Money>());
        let (bills, deadline) = (counted(lapsing.len(), "bill"), short_date(deadline));
        Some(format!(
            "Credit of {} on {bills} may lapse on {deadline}. Settle it in a return filed by then.",
            tax.rupees()
        ))
    }

    fn reused_numbers(&self) -> Option<String> {
        let entries = &self.statement.entries;
        let differs = |(again, first): &(&usize, &usize)| {
            let (again, first) = (&entries[**again], &entries[**first]);
            again.amends.is_none() && again.period > first.period && !again.says_the_same_as(first)
        };
        let names = self.listed(self.versions.repeats.iter().filter(differs).map(|(at, _)| &entries[*at].document))?;
        Some(format!(
            "Left out, since an earlier statement has the same number with another date or amount: {names}. Ask the supplier to correct it."
        ))
    }

    fn second_entries(&self) -> Option<String> {
        let doubled =
            self.statement.entries.iter().enumerate().filter(|(at, _)| self.is_doubled(*at) && self.is_shown(*at));
        let repeated = self.entered_twice.keys().map(|at| &self.books.purchases[*at].document);
        let names = self.listed(repeated.chain(doubled.map(|(_, entry)| &entry.document)))?;
        Some(format!("These seem to be entered twice in your books: {names}. Each is claimed once at most."))
    }

    fn dropped_from_the_books(&self) -> Option<String> {
        let is_dropped = |(purchase, entry): &&(usize, usize)| {
            self.brought.is_dropped(*purchase)
                && self.pairs.matched(*entry) == Some(*purchase)
                && !self.is_shown(*entry)
        };
        let dropped = self.brought.pairs.iter().filter(is_dropped).map(|(at, _)| &self.books.purchases[*at].document);
        Some(format!(
            "This register covers earlier months, but lacks bills that were matched then: {}. Their credit stands. If one was not yours, mark it as blocked.",
            self.listed(dropped)?
        ))
    }

    fn booked_under_two_suppliers(&self) -> Option<String> {
        let earlier = self.moved_to_another_supplier().into_values().map(|at| &self.books.purchases[at].document);
        Some(format!(
            "Your books now have these claimed bills under another supplier: {}. If the first supplier was wrong, mark that bill as blocked.",
            self.listed(earlier)?
        ))
    }

    /// A credit note does not name its bill, so only she can tell whether that bill was claimed.
    fn notes_on_unclaimed(&self, earlier: &EarlierClaims) -> Option<String> {
        let entries = || self.statement.entries.iter().map(|entry| &entry.document).enumerate();
        let is_deducted = |(at, document): &(usize, &Document)| {
            document.kind == Kind::CreditNote
                && self.block_of(*at).is_none()
                && !self.movement(*at).claimable().is_zero()
        };
        let notes: Vec<&Document> = entries().filter(is_deducted).map(|(_, note)| note).collect();
        let issuers: FxHashSet<Option<Gstin>> = notes.iter().map(|note| note.gstin).collect();
        let is_short = |at: usize| {
            let is_unclaimed = |it| matches!(it, Treatment::Blocked | Treatment::TimeBarred);
            let waits =
                self.waiting(at).is_some() && (self.pairs.partner(at).is_none() || self.pairs.matched(at).is_some());
            waits || !self.movement(at).now.sum_where(is_unclaimed).is_zero()
        };
        let bills = entries().filter(|(_, bill)| bill.kind != Kind::CreditNote && issuers.contains(&bill.gstin));
        let now = bills.filter(|(at, _)| is_short(*at)).map(|(_, bill)| bill.supplier_key());
        let short: FxHashSet<Key> = now.chain(earlier.hashed.short_suppliers()).collect();
        let names = self.listed(notes.into_iter().filter(|note| short.contains(&note.supplier_key())))?;
        Some(format!(
            "Credit notes are deducted from suppliers whose bills were not all claimed: {names}. If one is against such a bill, mark it as blocked, and it is not deducted until that bill is claimed."
        ))
    }

    fn reverse_charge_in_books(&self) -> Option<String> {
        let purchases = || self.lone(Treatment::ReverseChargeInBooks).filter(|(_, tax)| !tax.is_zero());
        let names = self.listed(purchases().map(|(purchase, _)| &purchase.document))?;
        Some(format!(
            "Your books show reverse charge of {} that is not on the portal: {names}. You must pay it. It is not in Table 4 here: a registered supplier's enters when it reaches the portal, and any other must be added to 4A(3), or to 4A(2) for an imported service.",
            purchases().map(|(_, tax)| tax).sum::<Heads>().in_words()
        ))
    }

    fn reverse_charge_disputed(&self) -> Option<String> {
        let names = self.listed_entries(|at| {
            let source = self.statement.entries[at].source;
            let marked = self.pairs.partner(at).and_then(|(books, _)| self.books.purchases[books].reverse_charge);
            let before = self.versions.account(at).and_then(|it| it.paired.as_ref()?.purchase.reverse_charge);
            marked.is_some_and(|it| it != (source == Source::ReverseCharge))
                && source != Source::Import
                && (self.is_shown(at) || marked != before)
        })?;
        Some(format!(
            "Your books and the portal disagree on reverse charge for {names}. The portal is followed. Check each bill, so that its tax is paid once."
        ))
    }

    fn reversed_for_an_unfiled_return(&self) -> Option<String> {
        let is_reversed = |at: usize| {
            self.statement.entries[at].standing == Standing::Reversal && self.movement(at).now.iter().next().is_some()
        };
        Some(format!(
            "Credit stands reversed under Rule 37A on {}. It can be reclaimed once the supplier files, which no statement shows, so ask your accountant to check.",
            self.listed_entries(is_reversed)?
        ))
    }

    fn unfiled(&self) -> impl Iterator<Item = &Document> {
        self.lone(Treatment::NotOnPortal).map(|(purchase, _)| &purchase.document)
    }

    fn unfiled_returns(&self) -> Option<String> {
        let notes = self.unfiled().filter(|document| document.kind == Kind::CreditNote);
        let tax: Money = notes.map(|document| document.tax.total()).sum();
        (!tax.is_zero()).then(|| {
            format!("Your books hold returns or credit notes with {} of tax that match nothing on the portal. Only the portal's credit notes are deducted.", tax.rupees())
        })
    }

    fn swapped_columns(&self) -> Option<String> {
        let is_odd =
            |document: &&Document| document.total.is_some_and(|total| !total.is_zero() && document.tax.total() > total);
        let names = self.listed(self.unfiled().filter(is_odd))?;
        Some(format!("In your books the tax is more than the total on {names}. Check which column is which."))
    }
}
