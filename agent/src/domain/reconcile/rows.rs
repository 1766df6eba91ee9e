//! A reconciliation document by document, each with its reasons in plain English.

use serde::Serialize;

use super::{Reconciliation, Treatment};
use crate::domain::gst::{Document, Heads, Key, Kind, Period, Standing};
use crate::domain::judgment::Judgment;
use crate::domain::matching::{Assessment, Certainty, Closest, Doubt};
use crate::domain::memory::Level;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Review,
    BooksOnly,
    PortalOnly,
    Matched,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row<'a> {
    pub status: Status,
    pub books: Option<&'a Document>,
    pub portal: Option<&'a Document>,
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
    pub reasons: Vec<String>,
    /// The model's opinion of a pair in review. It never changes a total.
    pub advice: Option<Judgment>,
}

impl Row<'_> {
    /// For a pair, the keys of the entry in the books and of the one on the portal.
    pub fn ids(&self) -> Option<(Key, Key)> {
        self.books_id.zip(self.portal_id)
    }
}

impl Reconciliation {
    /// Pairs to review come first, then the unmatched, then the matched. Rows are made one at a
    /// time, since a million explanations would not fit in memory.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let entries = || 0..self.partners.len();
        let paired = move |automatic: bool| {
            entries().filter_map(move |index| {
                self.partners[index]
                    .filter(|(_, certainty)| certainty.is_match() == automatic)
                    .map(|(books, certainty)| self.pair_row(books as usize, index, certainty))
            })
        };
        // Built on first use, so that asking for the pairs in review alone stays cheap.
        let unmatched = std::iter::once(()).flat_map(move |()| {
            let books = self.books.purchases.iter().map(|purchase| &purchase.document).collect();
            let closest = Closest::new(
                books,
                self.statement.entries.iter().map(|entry| &entry.document).collect(),
                &self.thresholds,
            );
            let lone_books = (0..self.booked.len()).filter(|index| !self.booked[*index]).map(Ok);
            let lone_portal = entries().filter(|index| self.partners[*index].is_none()).map(Err);
            lone_books.chain(lone_portal).map(move |lone| match lone {
                Ok(books) => self.books_row(books, closest.for_books_entry(books)),
                Err(portal) => self.portal_row(portal, closest.for_portal_entry(portal)),
            })
        });
        paired(false).chain(unmatched).chain(paired(true))
    }

    fn origin(&self, books: usize) -> String {
        if let Some(since) = self.booked_since(books) {
            return format!("brought forward from {}", since.in_words());
        }
        let (file, row) = self.books.purchases[books].origin;
        format!("{}, row {row}", self.books.files.get(file as usize).map_or("the books", String::as_str))
    }

    fn signals(&self, books: usize, portal: usize) -> Vec<String> {
        let (books, portal) = (&self.books.purchases[books].document, &self.statement.entries[portal].document);
        Assessment::of(books, portal, &self.thresholds).explain(books, portal)
    }

    fn entry_row(&self, index: usize, status: Status, mut reasons: Vec<String>) -> Row<'_> {
        let (entry, shares) = (&self.statement.entries[index], self.shares(index));
        if let Some(original) = &entry.amends {
            reasons.push(format!("It amends {}.", original.number.as_deref().unwrap_or("an earlier document")));
        }
        if entry.document.kind == Kind::CreditNote && entry.standing == Standing::Available {
            reasons.push("A credit note lowers the claim, booked or not.".into());
        }
        let claimable = super::claim::claimable(&shares);
        let treatment = shares[0].0;
        Row {
            status,
            books: None,
            portal: Some(&entry.document),
            books_id: None,
            portal_id: Some(entry.key()),
            level: None,
            books_row: None,
            period: entry.period,
            treatment,
            claimable,
            reasons,
            advice: None,
        }
    }

    fn pair_row(&self, books: usize, portal: usize, certainty: Certainty) -> Row<'_> {
        let (purchase, theirs) = (&self.books.purchases[books], &self.statement.entries[portal].document);
        let pair = Assessment::of(&purchase.document, theirs, &self.thresholds);
        let mut reasons = pair.explain(&purchase.document, theirs);
        let remark = match certainty {
            Certainty::Rivalled => Some("Another document fits just as well, so one may be a duplicate."),
            Certainty::Questioned(Doubt::Unreliable) => {
                Some("Your checks have shown matches of this kind to be unreliable.")
            }
            Certainty::Questioned(Doubt::Repeated) => Some(
                "An earlier claim has a bill from this supplier with this date and tax. If it is that one, leave it.",
            ),
            Certainty::Questioned(Doubt::Withdrawn) => {
                Some("Your latest register covers that month, and no longer has this entry.")
            }
            Certainty::Confirmed => Some("You said that they are the same."),
            Certainty::Automatic | Certainty::Ambiguous => None,
        };
        reasons.extend(remark.map(str::to_owned));
        let status = if certainty.is_match() { Status::Matched } else { Status::Review };
        Row {
            books: Some(&purchase.document),
            books_id: Some(purchase.key()),
            level: matches!(certainty, Certainty::Automatic | Certainty::Questioned(Doubt::Unreliable))
                .then(|| pair.level()),
            books_row: Some(self.origin(books)),
            ..self.entry_row(portal, status, reasons)
        }
    }

    fn portal_row(&self, portal: usize, closest: Option<usize>) -> Row<'_> {
        let reasons = match (self.amendments.replaced.get(&portal), closest) {
            (Some(later), _) => vec![format!(
                "It was replaced by the amendment {}.",
                self.statement.entries[*later].document.described()
            )],
            (None, Some(books)) => {
                near_miss(&self.books.purchases[books].document, self.booked[books], self.signals(books, portal))
            }
            (None, None) => vec!["Nothing in the books is from this supplier, or has this tax near this date.".into()],
        };
        self.entry_row(portal, Status::PortalOnly, reasons)
    }

    fn books_row(&self, books: usize, closest: Option<usize>) -> Row<'_> {
        let purchase = &self.books.purchases[books];
        let is_claimed = self.rulings.claimed_books.contains(&books);
        let mut reasons = match closest {
            _ if is_claimed => vec!["It is in a claim that you approved for an earlier month.".into()],
            Some(portal) => near_miss(
                &self.statement.entries[portal].document,
                self.partners[portal].is_some(),
                self.signals(books, portal),
            ),
            None => vec!["Nothing on the portal is from this supplier, or has this tax near this date.".into()],
        };
        if purchase.document.gstin.is_some_and(|gstin| !gstin.is_valid()) {
            reasons.push("Its GSTIN fails the check character, so it is mistyped.".into());
        }
        Row {
            status: Status::BooksOnly,
            books: Some(&purchase.document),
            portal: None,
            books_id: Some(purchase.key()),
            portal_id: None,
            level: None,
            books_row: Some(self.origin(books)),
            period: None,
            treatment: match purchase.blocked.as_deref() {
                _ if is_claimed => Treatment::AlreadyClaimed,
                Some(blocked) if *blocked == purchase.document.tax => Treatment::Blocked,
                _ => Treatment::NotOnPortal,
            },
            claimable: Heads::default(),
            reasons,
            advice: None,
        }
    }
}

fn near_miss(closest: &Document, is_taken: bool, signals: Vec<String>) -> Vec<String> {
    let taken = if is_taken { ", which is paired with another" } else { "" };
    [format!("The closest is {}{taken}.", closest.described())].into_iter().chain(signals).collect()
}
