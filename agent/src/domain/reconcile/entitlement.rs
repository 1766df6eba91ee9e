//! The credit rules: what the owner is entitled to today on each document, from all that is known of it.
//!
//! Nothing here asks which month a fact arrived in. Earlier claims matter only where the law makes them matter: credit
//! that was reported before its deadline does not lapse.

use super::account::Block;
use super::treatment::Shares;
use super::{Reconciliation, Treatment};
use crate::domain::gst::{Heads, Kind, Source, Standing};

impl Reconciliation {
    /// How the whole of a document's tax should stand. `index` is that of its latest version.
    pub(super) fn entitlement(&self, index: usize) -> Shares {
        let entry = &self.statement.entries[index];
        let tax = entry.signed_tax();
        match entry.standing {
            Standing::Ineligible => Shares::whole(Treatment::Ineligible, tax),
            Standing::Rejected => Shares::whole(Treatment::Rejected, tax),
            Standing::Reversal => {
                // Credit that she never took cannot be given back.
                let taken = |bill: &usize| self.entitlement(*bill).sum_where(Treatment::is_credit);
                let most = self.versions.reversed_bills.get(&index).map_or(tax, taken);
                Shares::whole(Treatment::ToReverse, tax.at_most(most))
            }
            Standing::Available if entry.document.kind != Kind::CreditNote && entry.document.is_late(self.as_of) => {
                self.less_unpaid(index, past_the_deadline(&self.split(index, tax), &self.reported(index)))
            }
            Standing::Available => self.less_unpaid(index, self.split(index, tax)),
        }
    }

    /// Splits `tax`, as the tax of the document at `index`, by what the books and her rulings say.
    pub(super) fn split(&self, index: usize, tax: Heads) -> Shares {
        let entry = &self.statement.entries[index];
        let is_reverse_charge = entry.source == Source::ReverseCharge;
        let credit = if is_reverse_charge { Treatment::ReverseCharge } else { Treatment::Claimable };
        let is_blocked = self.block_of(index).is_some();
        // A credit note lowers the claim whether or not it was booked, and whatever its date.
        if entry.document.kind == Kind::CreditNote {
            let deducted = if is_blocked { self.deducted_notes.get(&index).copied().unwrap_or_default() } else { tax };
            return Shares::from_iter([(credit, deducted), (Treatment::Blocked, tax - deducted)]);
        } else if is_blocked {
            return Shares::whole(Treatment::Blocked, tax);
        } else if self.rulings.held.contains(&index) {
            return Shares::whole(Treatment::Held, tax);
        }
        let (booked, blocked) = self.booked(index);
        if booked == tax && blocked.is_zero() && !tax.is_zero() {
            return Shares::whole(credit, tax);
        }
        // She owes reverse charge on the portal's figure, whatever her books say, and has the credit of what she pays.
        let supported = if is_reverse_charge { tax } else { tax.at_most(booked.at_least(self.presumed(index))) };
        let blocked = supported.at_most(blocked);
        let rest = self.reason_to_wait(index);
        let mut shares =
            Shares::whole(if self.pairs.matched(index).is_some() { credit } else { rest }, Heads::default());
        shares.extend([(credit, supported - blocked), (Treatment::Blocked, blocked), (rest, tax - supported)]);
        shares
    }

    /// What blocks the whole of a document's credit, if anything does.
    pub(super) fn block_of(&self, index: usize) -> Option<Block> {
        let purchase = self.pairs.matched(index);
        let ruled = self.rulings.blocked_entries.get(&index).or_else(|| self.rulings.blocked_purchases.get(&purchase?));
        let in_books = || match purchase {
            Some(purchase) => self.books.purchases[purchase].is_wholly_blocked().then_some(Block::InBooks),
            None => self.versions.account(index)?.block.filter(|block| *block == Block::Unrecorded),
        };
        ruled.map(|entry| Block::Ruled(*entry)).or_else(in_books)
    }

    /// The tax that the books hold for an entry, and the part of that which they block. A purchase that covers several
    /// entries is spent on each in turn, its eligible part first.
    fn booked(&self, index: usize) -> (Heads, Heads) {
        let Some(at) = self.pairs.matched(index) else {
            return Default::default();
        };
        let purchase = &self.books.purchases[at];
        if !self.pairs.is_shared(at) {
            return (purchase.document.tax, purchase.blocked_part());
        }
        let tax_of = |entry: usize| self.statement.entries[entry].document.tax;
        let spent = self.pairs.entries_of(at).take_while(|entry| *entry != index).map(tax_of).sum();
        let left = |whole: Heads| (whole - spent).at_least(Heads::default()).at_most(tax_of(index));
        let booked = left(purchase.document.tax);
        (booked, booked - left(purchase.document.tax - purchase.blocked_part()))
    }

    fn reason_to_wait(&self, index: usize) -> Treatment {
        let was_amended = || {
            let is_amendment = self.statement.entries[index].amends.is_some();
            let reported = self.reported(index);
            is_amendment && !reported.of(Treatment::Claimable).is_zero() || !reported.of(Treatment::AmendedUp).is_zero()
        };
        match self.pairs.partner(index) {
            Some((_, certainty)) if !certainty.is_match() => Treatment::InReview,
            _ if self.versions.account(index).is_none() && self.presumed_taxes.contains_key(&index) => {
                Treatment::AmendedUp
            }
            _ if self.versions.account(index).is_some() && was_amended() => Treatment::AmendedUp,
            Some(_) => Treatment::AboveBooks,
            None if self.presumed(index).is_zero() => Treatment::NotInBooks,
            None => Treatment::AboveBooks,
        }
    }
}

/// Section 16(4) bars new credit after the deadline. Rule 37(4) exempts credit that was reported in time and then
/// reversed for now, but not credit that was reversed for good.
fn past_the_deadline(timely: &Shares, reported: &Shares) -> Shares {
    let mut in_time = reported.sum_where(|it| it.is_credit() || it.is_waiting());
    let (mut shares, mut barred) = (Shares::default(), Heads::default());
    for (treatment, tax) in timely.iter() {
        let kept = if treatment == Treatment::Blocked { Heads::default() } else { tax.at_most(in_time) };
        (in_time, barred) = (in_time - kept, barred + tax - kept);
        shares.add(treatment, kept);
    }
    let newly_blocked = timely.of(Treatment::Blocked).at_most(in_time);
    let blocked = barred.at_most(reported.of(Treatment::Blocked) + newly_blocked);
    shares.extend([(Treatment::Blocked, blocked), (Treatment::TimeBarred, barred - blocked)]);
    shares
}
