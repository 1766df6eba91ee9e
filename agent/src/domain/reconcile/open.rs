//! Decides which documents belong to the month. One of an earlier month does only while it is open, or when it changes.

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{EarlierClaims, Reconciliation, Treatment};
use crate::domain::gst::{Document, Gstin, Heads, Kind, Purchase};
use crate::domain::matching::entered_twice;

#[derive(Default)]
pub(super) struct Open {
    /// The entries that the month does not show.
    closed: FxHashSet<usize>,
    /// The purchases that the month shows by themselves.
    pub(super) lone_purchases: Vec<usize>,
    names: OnceLock<FxHashMap<Gstin, Arc<str>>>,
}

impl Reconciliation {
    pub(super) fn find_what_is_open(&mut self, earlier: &EarlierClaims) {
        let entries = &self.statement.entries;
        let was_approved = |at: &usize| entries[*at].period.is_some_and(|period| earlier.periods.contains(&period));
        let given_again = self.versions.repeats.keys().copied().filter(was_approved);
        let is_newly_paired = |at: usize| {
            self.pairs.partner(at).is_some() && self.versions.account(at).is_some_and(|it| it.paired.is_none())
        };
        let is_settled = |at: &usize| {
            let is_in_review = self.pairs.partner(*at).is_some() && self.pairs.matched(*at).is_none();
            !is_in_review && !is_newly_paired(*at) && self.waiting(*at).is_none() && !self.movement(*at).is_correction()
        };
        let settled = (self.versions.first_brought..entries.len()).filter(is_settled);
        self.open.closed = given_again.chain(settled).collect();

        let is_lone = |at: &usize| match (self.pairs.is_taken(*at), *at < self.brought.first) {
            (true, is_own) => is_own && self.pairs.entries_of(*at).all(|entry| !self.is_shown(entry)),
            // Reverse charge that is only in the books is reported once, and then only waits to be recognised.
            (false, is_own) => {
                is_own || !self.pairs.superseded.contains(at) && !self.books.purchases[*at].is_reverse_charge()
            }
        };
        self.open.lone_purchases = (0..self.books.purchases.len()).filter(is_lone).collect();
        let unpaired: Vec<usize> =
            self.open.lone_purchases.iter().copied().filter(|at| !self.pairs.is_taken(*at)).collect();
        let documents: Vec<&Document> = self.books.purchases.iter().map(|purchase| &purchase.document).collect();
        self.entered_twice = entered_twice(&documents, &unpaired, &self.thresholds);
    }

    pub(super) fn is_shown(&self, entry: usize) -> bool {
        !self.open.closed.contains(&entry)
    }

    /// The credit on an entry that waits, unless it is only a difference of rounding.
    pub(super) fn waiting(&self, entry: usize) -> Option<Heads> {
        let waiting = self.movement(entry).now.sum_where(Treatment::is_waiting);
        let is_rounding = self.pairs.matched(entry).is_some()
            && !self.rulings.held.contains(&entry)
            && waiting.within(&Heads::default(), self.thresholds.tax_tolerance());
        (!waiting.is_zero() && !is_rounding).then_some(waiting)
    }

    pub(super) fn blocked_part(&self, purchase: usize) -> Heads {
        let (own, is_ruled) = (&self.books.purchases[purchase], self.rulings.blocked_purchases.contains_key(&purchase));
        if is_ruled { own.document.tax } else { own.blocked_part() }
    }

    /// How a purchase that the month shows by itself is treated, with the amount that it adds to that total.
    pub(super) fn lone_share(&self, index: usize) -> (Treatment, Heads) {
        let purchase = &self.books.purchases[index];
        let document = &purchase.document;
        let was_reported = purchase.is_reverse_charge() && self.brought.listed_again.contains(&index);
        if self.pairs.is_taken(index) || was_reported {
            (Treatment::AlreadyClaimed, Heads::default())
        } else if self.entered_twice.contains_key(&index) {
            (Treatment::EnteredTwice, document.signed_tax())
        } else if purchase.is_reverse_charge() {
            (Treatment::ReverseChargeInBooks, document.signed_tax())
        } else if !document.tax.is_zero() && self.blocked_part(index) == document.tax {
            (Treatment::Blocked, Heads::default())
        } else if document.kind == Kind::CreditNote {
            (Treatment::NotOnPortal, Heads::default())
        } else {
            (Treatment::NotOnPortal, document.tax - self.blocked_part(index))
        }
    }

    /// The lone purchases that are treated in one way, each with its amount.
    pub(super) fn lone(&self, treatment: Treatment) -> impl Iterator<Item = (&Purchase, Heads)> {
        self.open.lone_purchases.iter().filter_map(move |at| {
            let (own, tax) = self.lone_share(*at);
            (own == treatment).then(|| (&self.books.purchases[*at], tax))
        })
    }

    /// A document's supplier by name, if any document with the same GSTIN gives one.
    pub(super) fn supplier_of<'a>(&'a self, document: &'a Document) -> &'a str {
        let known = || {
            let names = self.open.names.get_or_init(|| {
                let ours = self.books.purchases.iter().map(|purchase| &purchase.document);
                let all = ours.chain(self.statement.entries.iter().map(|entry| &entry.document));
                all.filter_map(|it| it.gstin.zip(it.name.clone())).collect()
            });
            names.get(&document.gstin?).map(|name| &**name)
        };
        document.name.as_deref().or_else(known).unwrap_or_else(|| document.supplier())
    }

    /// Like [`Document::described`], with the supplier named where it can be.
    pub(super) fn described(&self, document: &Document) -> String {
        Document { name: Some(self.supplier_of(document).into()), ..document.clone() }.described()
    }
}
