//! A reconciliation document by document, each with its reasons in plain English.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::movement::{Movement, RETURN_ROWS};
use super::{Reconciliation, Treatment};
use crate::domain::gst::{Document, Heads, Key, Kind, Period, Source, Standing};
use crate::domain::judgment::Judgment;
use crate::domain::matching::{Assessment, Certainty, Closest, Doubt};
use crate::domain::memory::Level;
use crate::domain::money::Money;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Review,
    BooksOnly,
    PortalOnly,
    Matched,
}

pub type Row<'a> = RowOf<&'a Document>;

/// `D` is a document, or a reference to one. An approved month's rows are stored, so a new field needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RowOf<D> {
    pub status: Status,
    /// The supplier by name, if either side or any other document gives one.
    pub supplier: String,
    pub books: Option<D>,
    pub portal: Option<D>,
    pub books_id: Option<Key>,
    pub portal_id: Option<Key>,
    /// The kind of automatic match. `None` for any other row, and once the owner has confirmed it.
    pub level: Option<Level>,
    /// The file and row of the entry in the books.
    pub books_row: Option<String>,
    pub period: Option<Period>,
    pub treatment: Treatment,
    /// What this row adds to the claim.
    pub claimable: Heads,
    /// What it adds to each row of Table 4, where that is not zero.
    pub table4: BTreeMap<String, Heads>,
    /// For a bill that the portal does not show, its tax less any that is blocked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_risk: Option<Money>,
    pub reasons: Vec<String>,
    /// For a pair in review, the doubt in a few words, if other pairs with that doubt can be settled together with it.
    pub doubt: Option<String>,
    /// The model's opinion of a pair in review. It never changes a total.
    pub advice: Option<Judgment>,
}

impl Row<'_> {
    /// For a pair, the keys of the entry in the books and of the one on the portal.
    pub fn ids(&self) -> Option<(Key, Key)> {
        self.books_id.zip(self.portal_id)
    }

    /// A pair that she has blocked or held needs no verdict from her this month.
    pub fn is_undecided(&self) -> bool {
        self.status == Status::Review && !matches!(self.treatment, Treatment::Blocked | Treatment::Held)
    }
}

impl RowOf<Document> {
    pub fn borrowed(&self) -> Row<'_> {
        Row {
            books: self.books.as_ref(),
            portal: self.portal.as_ref(),
            status: self.status,
            supplier: self.supplier.clone(),
            books_id: self.books_id,
            portal_id: self.portal_id,
            level: self.level,
            books_row: self.books_row.clone(),
            period: self.period,
            treatment: self.treatment,
            claimable: self.claimable,
            table4: self.table4.clone(),
            at_risk: self.at_risk,
            reasons: self.reasons.clone(),
            doubt: self.doubt.clone(),
            advice: self.advice.clone(),
        }
    }
}

impl Reconciliation {
    /// Pairs to review come first, then the unmatched, then the matched. Rows are made one at a
    /// time, since a million explanations would not fit in memory.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let entries = || (0..self.statement.entries.len()).filter(|index| self.is_shown(*index));
        let paired = move |is_match: bool| {
            entries().filter_map(move |index| {
                let (books, certainty) = self.pairs.partner(index).filter(|(_, it)| it.is_match() == is_match)?;
                Some(self.pair_row(books, index, certainty))
            })
        };
        // Built on first use, so that asking for the pairs in review alone stays cheap.
        let unmatched = std::iter::once(()).flat_map(move |()| {
            let books = self.books.purchases.iter().map(|purchase| &purchase.document).collect();
            let portal = self.statement.entries.iter().map(|entry| &entry.document).collect();
            let closest = Closest::new(books, portal, &self.thresholds);
            let lone_books = self.open.lone_purchases.iter().copied().map(Ok);
            let lone_portal = entries().filter(|index| self.pairs.partner(*index).is_none()).map(Err);
            lone_books.chain(lone_portal).map(move |lone| match lone {
                Ok(books) => self.books_row(books, closest.for_books_entry(books)),
                Err(portal) => self.portal_row(portal, closest.for_portal_entry(portal)),
            })
        });
        paired(false).chain(unmatched).chain(paired(true))
    }

    /// The documents that earlier claims have settled, and that this month leaves as they are.
    pub fn settled_rows(&self) -> impl Iterator<Item = Row<'_>> {
        let entries = self.versions.first_brought..self.statement.entries.len();
        entries.filter(|at| !self.is_shown(*at) && self.versions.is_current(*at)).map(|at| {
            match self.pairs.partner(at) {
                Some((books, certainty)) => self.pair_row(books, at, certainty),
                None => self.entry_row(at, Status::PortalOnly, Vec::new()),
            }
        })
    }

    /// Says how two documents compare, whether or not they are paired.
    pub fn compare(&self, books: &Document, portal: &Document) -> (Assessment, Vec<String>) {
        let pair = Assessment::of(books, portal, &self.thresholds);
        (pair, pair.explain(books, portal))
    }

    /// Returns true if the purchase with this key has tax left over, after its own pairs, to cover `other` too.
    pub fn can_also_cover(&self, books: Key, other: &Document) -> bool {
        let mut purchases = self.books.purchases.iter().enumerate();
        purchases.any(|(at, purchase)| self.has_room_for(at, other.tax) && purchase.key() == books)
    }

    fn origin(&self, books: usize) -> String {
        if let Some(since) = self.brought.since(books) {
            return format!("brought forward from {}", since.in_words());
        }
        let (file, row) = self.books.purchases[books].origin;
        format!("{}, row {row}", self.books.files.get(file as usize).map_or("the books", String::as_str))
    }

    fn signals(&self, books: usize, portal: usize) -> Vec<String> {
        self.compare(&self.books.purchases[books].document, &self.statement.entries[portal].document).1
    }

    fn treatment(&self, index: usize, movement: &Movement) -> Treatment {
        let is_rounding =
            |it: Treatment| it.is_waiting() && !movement.before.is_empty() && self.waiting(index).is_none();
        let this_month = movement.shares().iter().map(|(it, _)| it).find(|it| !is_rounding(*it));
        match this_month.or(movement.now.main()) {
            _ if self.versions.replaced.contains_key(&index) => Treatment::Amended,
            None if self.versions.repeats.contains_key(&index) => Treatment::AlreadyClaimed,
            None => Treatment::TimeBarred,
            Some(it) if it.is_credit() && this_month.is_none() && !movement.before.is_empty() => {
                if self.statement.entries[index].amends.is_some() {
                    Treatment::Amended
                } else {
                    Treatment::AlreadyClaimed
                }
            }
            Some(it) => it,
        }
    }

    fn entry_row(&self, index: usize, status: Status, mut reasons: Vec<String>) -> Row<'_> {
        let (entry, movement) = (&self.statement.entries[index], self.movement(index));
        if let Some(original) = &entry.amends {
            reasons.push(format!("It amends {}.", original.number.as_deref().unwrap_or("an earlier document")));
        }
        if entry.standing == Standing::Available && entry.source == Source::ReverseCharge {
            reasons.push("The portal shows it as reverse charge, so you pay this tax yourself.".into());
        } else if entry.standing == Standing::Available && entry.document.kind == Kind::CreditNote {
            reasons.push("A credit note lowers the claim, booked or not.".into());
        }
        reasons.extend(self.why_corrected(index, &movement));
        let table4 = RETURN_ROWS.iter().zip(movement.table4()).filter(|(_, tax)| !tax.is_zero());
        Row {
            status,
            supplier: self.supplier_of(&entry.document).into(),
            books: None,
            portal: Some(&entry.document),
            books_id: None,
            portal_id: Some(entry.key()),
            level: None,
            books_row: None,
            period: entry.period,
            treatment: self.treatment(index, &movement),
            claimable: movement.claimable(),
            table4: table4.map(|((_, number, _), tax)| ((*number).into(), tax)).collect(),
            at_risk: None,
            reasons,
            doubt: None,
            advice: None,
        }
    }

    fn pair_row(&self, books: usize, portal: usize, certainty: Certainty) -> Row<'_> {
        let (purchase, theirs) = (&self.books.purchases[books], &self.statement.entries[portal].document);
        let (pair, mut reasons) = self.compare(&purchase.document, theirs);
        reasons.extend(remark_on(certainty).map(str::to_owned));
        let is_shared = self.pairs.is_shared(books);
        if is_shared {
            let number =
                |at: usize| self.statement.entries[at].document.number.as_deref().unwrap_or("one with no number");
            let numbers: Vec<&str> = self.pairs.entries_of(books).map(number).collect();
            reasons.push(format!("This one row of your books is set against several bills: {}.", numbers.join(", ")));
        } else if self.is_doubled(portal) {
            reasons.push("Your books have exactly twice the tax, so it may have been entered twice.".into());
        }
        let doubt = if is_shared { "One row for several bills" } else { pair.doubt_in_words() };
        // An import names no supplier on the portal.
        let named = if theirs.gstin.is_none() && theirs.name.is_none() { &purchase.document } else { theirs };
        Row {
            supplier: self.supplier_of(named).into(),
            books: Some(&purchase.document),
            books_id: Some(purchase.key()),
            level: matches!(certainty, Certainty::Automatic | Certainty::Questioned(Doubt::Unreliable))
                .then(|| pair.level()),
            books_row: Some(self.origin(books)),
            doubt: (certainty == Certainty::Ambiguous).then(|| doubt.into()),
            ..self.entry_row(portal, if certainty.is_match() { Status::Matched } else { Status::Review }, reasons)
        }
    }

    /// Rows of one number are added up, so a bill that is entered twice under its own number shows as twice the tax.
    pub(super) fn is_doubled(&self, entry: usize) -> bool {
        let is_unsure = |(_, certainty): &(usize, Certainty)| *certainty != Certainty::Automatic;
        self.pairs.partner(entry).filter(is_unsure).is_some_and(|(books, _)| {
            let tax = self.statement.entries[entry].document.tax;
            !self.pairs.is_shared(books) && !tax.is_zero() && self.books.purchases[books].document.tax == tax + tax
        })
    }

    fn portal_row(&self, portal: usize, closest: Option<usize>) -> Row<'_> {
        let described = |at: &usize| self.described(&self.statement.entries[*at].document);
        let reasons = if let Some(later) = self.versions.replaced.get(&portal) {
            vec![format!("It was replaced by the amendment {}.", described(later))]
        } else if let Some(first) = self.versions.repeats.get(&portal) {
            vec![format!("An earlier statement has it, as {}.", described(first))]
        } else if let Some(books) = closest {
            let ours = self.described(&self.books.purchases[books].document);
            near_miss(&ours, self.pairs.is_taken(books), self.signals(books, portal))
        } else {
            vec!["Nothing in the books is from this supplier, or has this tax near this date.".into()]
        };
        self.entry_row(portal, Status::PortalOnly, reasons)
    }

    fn books_row(&self, books: usize, closest: Option<usize>) -> Row<'_> {
        let (purchase, (treatment, share)) = (&self.books.purchases[books], self.lone_share(books));
        let mut reasons = if treatment == Treatment::AlreadyClaimed {
            vec!["It is in a claim that you approved for an earlier month.".into()]
        } else if let Some(first) = self.entered_twice.get(&books) {
            let other = self.described(&self.books.purchases[*first].document);
            vec![format!("It looks like a second entry of {other}, from {}.", self.origin(*first))]
        } else if let Some(portal) = closest {
            let theirs = self.described(&self.statement.entries[portal].document);
            near_miss(&theirs, self.pairs.partner(portal).is_some(), self.signals(books, portal))
        } else {
            vec!["Nothing on the portal is from this supplier, or has this tax near this date.".into()]
        };
        if purchase.document.gstin.is_some_and(|gstin| !gstin.is_valid()) {
            reasons.push("Its GSTIN fails the check character, so it is mistyped.".into());
        }
        Row {
            status: Status::BooksOnly,
            supplier: self.supplier_of(&purchase.document).into(),
            books: Some(&purchase.document),
            portal: None,
            books_id: Some(purchase.key()),
            portal_id: None,
            level: None,
            books_row: Some(self.origin(books)),
            period: None,
            treatment,
            claimable: Heads::default(),
            table4: BTreeMap::new(),
            at_risk: (treatment == Treatment::NotOnPortal).then(|| share.total()),
            reasons,
            doubt: None,
            advice: None,
        }
    }
}

fn remark_on(certainty: Certainty) -> Option<&'static str> {
    Some(match certainty {
        Certainty::Rivalled => "Another document fits just as well, so one may be a duplicate.",
        Certainty::Questioned(Doubt::Unreliable) => "Your checks have shown matches of this kind to be unreliable.",
        Certainty::Questioned(Doubt::Repeated) => {
            "An earlier claim has a bill from this supplier with this date and tax. If it is that one, leave it."
        }
        Certainty::Questioned(Doubt::Withdrawn) => {
            "Your latest register covers that month, and no longer has this entry."
        }
        Certainty::Questioned(Doubt::ReverseCharge) => {
            "Your books and the portal disagree on whether it is reverse charge. If you accept it, the portal is followed."
        }
        Certainty::Questioned(Doubt::Rewritten) => {
            "An earlier claim matched this bill with another row of your books. If this row replaces that one, accept it."
        }
        Certainty::Questioned(Doubt::OtherSupplier) => {
            "An earlier claim has this number, date and tax under another supplier. If that was wrong, block that bill."
        }
        Certainty::Confirmed => "You said that they are the same.",
        Certainty::Earlier => "They were matched in an earlier claim.",
        Certainty::Automatic | Certainty::Ambiguous => return None,
    })
}

fn near_miss(closest: &str, is_taken: bool, signals: Vec<String>) -> Vec<String> {
    let taken = if is_taken { ", which is paired with another" } else { "" };
    [format!("The closest is {closest}{taken}.")].into_iter().chain(signals).collect()
}
