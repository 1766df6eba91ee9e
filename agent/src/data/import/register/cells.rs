//! Reads one row of a register.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

use super::columns::Layout;
use super::eligibility::EligibilityColumn;
use super::titles::RowKind;
use crate::data::import::decimals::DecimalMark;
use crate::domain::columns::DateOrder;
use crate::domain::dates::parse_date;
use crate::domain::gst::{Gstin, Heads, Kind};
use crate::domain::money::Money;
use crate::support::words::{Words, among, heading_key};

#[expect(clippy::unwrap_used, reason = "a constant pattern, which the tests compile")]
static NUMBER_IN_NARRATION: LazyLock<Regex> = LazyLock::new(|| {
    let label =
        r"(?<other>e-?\s?way\s*)?\b(?:bill|invoice|inv|note|cn|dn)\b\.?\s*(?:(?:number|num|no)\b|no|#)?[\s.:#-]*";
    Regex::new(&format!(r"(?i){label}(?<number>[a-z0-9/-]*[0-9][a-z0-9/-]*)")).unwrap()
});

/// Words that block a bill's credit in whatever column they stand, as in the ledger "Purchase - Ineligible ITC".
#[expect(clippy::unwrap_used, reason = "a constant pattern, which the tests compile")]
static SAYS_BLOCKED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^blocked$|\bineligible\b|\bblocked (itc|credit)|\bitc blocked|\b17 ?\(5\)").unwrap()
});

/// How a whole file writes its dates and decimals.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Notation {
    pub(super) dates: DateOrder,
    pub(super) mark: DecimalMark,
}

pub(super) struct Cells<'a> {
    pub(super) layout: &'a Layout,
    pub(super) holds: RowKind,
    pub(super) notation: Notation,
    pub(super) cells: &'a [&'a str],
}

fn is_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Digits may be grouped with spaces, but only where commas could stand.
fn read_amount(text: &str) -> Option<Money> {
    text.parse().or_else(|_| text.trim().replace([' ', '\u{a0}', '\u{202f}'], ",").parse()).ok()
}

impl<'a> Cells<'a> {
    /// Returns the first of `columns` that is not empty, without the leading apostrophe by which Excel marks text.
    pub(super) fn text(&self, columns: &[usize]) -> Option<&'a str> {
        let is_filled = |cell: &&str| {
            cell.len() > 4 || !is_any(cell, &["", "-", "--", "–", "na", "n/a", "n.a.", "nil", "null", "none"])
        };
        columns
            .iter()
            .filter_map(|column| self.cells.get(*column).copied())
            .map(|cell| cell.trim_start_matches('\''))
            .find(is_filled)
    }

    /// Returns true if the row is labelled as a total. Call it only for a row with no date, since a supplier may be
    /// called "Total Packaging".
    pub(super) fn is_labelled_total(&self) -> bool {
        let is_total = |cell: &&str| {
            let key = heading_key(cell);
            key.ends_with("total")
                || key.ends_with("totals")
                || !cell.is_ascii() && Words::of(cell).has("कुल|योग|जोड़")
                || ["total", "carriedover", "broughtforward", "openingbalance", "closingbalance"]
                    .iter()
                    .any(|label| key.starts_with(label))
        };
        self.gstin().is_none() && self.cells.iter().any(is_total)
    }

    /// Returns true if the row repeats the header on a new page, or is a row of units or column numbers under the
    /// header.
    pub(super) fn is_heading(&self) -> bool {
        let numbers = || self.cells.iter().filter(|cell| !cell.is_empty()).zip(1..);
        !self.cells.iter().any(|cell| cell.contains(char::is_numeric))
            || numbers().count() > 3
                && numbers().all(|(cell, number)| cell.trim_matches(['(', ')']).parse() == Ok(number))
            || self
                .layout
                .date
                .iter()
                .any(|column| self.cells.get(*column) == Some(&self.layout.headings[*column].as_str()))
    }

    /// Returns true if the row is not a purchase, since a day book also holds sales and orders. A payment counts as a
    /// purchase only if it bears tax, as bank charges do.
    pub(super) fn is_no_purchase(&self, has_tax: bool) -> bool {
        let is_other = |kind: &str| {
            let words = Words::of(kind);
            words.has("sale|order|receipt|contra|quotation") || !has_tax && words.has("payment|journal")
        };
        self.holds == RowKind::NoPurchases
            || self
                .text(&self.layout.kind)
                .is_some_and(|kind| !is_any(kind, &["purchase", "regular"]) && is_other(kind))
            || self.text(&self.layout.status).is_some_and(|status| is_any(status, &["draft"]))
            || self.is_cancelled()
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.text(&self.layout.status)
            .is_some_and(|status| is_any(status, &["void", "cancelled", "canceled", "deleted"]))
            || self
                .text(&self.layout.cancelled)
                .is_some_and(|flag| is_any(flag, &["y", "yes", "true", "1", "cancelled"]))
            || self.is_remarked("cancelled|canceled|void")
    }

    /// Returns true if a remark is exactly one of `phrases`. A longer remark does not count: "against cancelled order
    /// 12" cancels nothing.
    fn is_remarked(&self, phrases: &str) -> bool {
        let says_only = |text: &str| {
            let words = Words::of(text);
            let said: Vec<&str> = words
                .as_slice()
                .iter()
                .map(String::as_str)
                .filter(|word| !among(word, "bill invoice itc credit u s sec section"))
                .collect();
            phrases.split('|').any(|phrase| phrase == said.join(" ") || phrase == words.as_slice().join(" "))
        };
        self.layout
            .narration
            .iter()
            .filter_map(|column| self.text(&[*column]))
            .any(|text| text.len() < 30 && says_only(text))
    }

    /// Anything beyond the last heading means that a separator split a cell and shifted the rest.
    pub(super) fn check_width(&self) -> Result<(), String> {
        match self.cells.iter().skip(self.layout.headings.len()).find(|cell| !cell.is_empty()) {
            Some(cell) => Err(format!(
                "{cell:?} is under no heading, so the cells may have shifted; put quotation marks round any that hold a comma"
            )),
            None => Ok(()),
        }
    }

    pub(super) fn gstin(&self) -> Option<Gstin> {
        self.layout.gstin.iter().find_map(|column| Gstin::parse(self.text(&[*column])?))
    }

    /// The row's number as a credit note. A bill's row may also cite a note against it, in a later column.
    fn note_number(&self) -> Option<&'a str> {
        let Layout { note_number, number, .. } = self.layout;
        let is_its_own =
            || self.text(number).is_none() || note_number.first() < number.first() || self.stated_kind().is_some();
        self.text(note_number).filter(|_| is_its_own())
    }

    pub(super) fn date_text(&self) -> Option<&'a str> {
        let (of_bill, of_note) = (self.text(&self.layout.date), self.text(&self.layout.note_date));
        if of_note.is_some() && self.note_number().is_some() { of_note } else { of_bill.or(of_note) }
    }

    pub(super) fn number(&self) -> Result<Option<&'a str>, String> {
        let in_narration = || {
            let mut found = NUMBER_IN_NARRATION
                .captures_iter(self.text(&self.layout.narration)?)
                .filter(|found| found.name("other").is_none());
            found.next()?.name("number").map(|number| number.as_str().trim_matches(['/', '-']))
        };
        match self.note_number().or_else(|| self.text(&self.layout.number)) {
            Some(mangled) if mangled.contains("E+") && mangled.parse::<f64>().is_ok() => {
                Err(format!("the bill number {mangled:?} lost its digits in a spreadsheet; format that column as text"))
            }
            Some(number) => Ok(Some(number.strip_suffix(".0").unwrap_or(number))),
            None => Ok(in_narration()),
        }
    }

    pub(super) fn date(&self) -> Result<Option<Date>, String> {
        let read = |text: &str| {
            parse_date(text, self.notation.dates)
                .ok_or_else(|| format!("{text:?} is not a date; write it like 31-07-2026"))
        };
        self.date_text().map(read).transpose()
    }

    /// Adds up `columns`, or returns `None` if all are blank. An amount followed by `Cr` is passed through `on_credit`.
    pub(super) fn amount(&self, columns: &[usize], on_credit: fn(Money) -> Money) -> Result<Option<Money>, String> {
        let mut sum = None;
        if let ([only], DecimalMark::Point) = (columns, self.notation.mark)
            && let Some(simple) = self.cells.get(*only).and_then(|cell| Money::parse_simple(cell))
        {
            return Ok(Some(simple));
        }
        for (column, text) in columns.iter().filter_map(|column| Some((*column, self.text(&[*column])?))) {
            let (figure, side) = text
                .trim_end_matches('.')
                .split_at_checked(text.trim_end_matches('.').len().saturating_sub(2))
                .filter(|(_, side)| is_any(side, &["dr", "cr"]))
                .unwrap_or((text, ""));
            let amount = read_amount(&self.notation.mark.with_point(figure)).ok_or_else(|| {
                format!("{text:?} under {:?} is not an amount; write it like 1,250.50", self.layout.headings[column])
            })?;
            let amount = if side.eq_ignore_ascii_case("cr") { on_credit(amount) } else { amount };
            sum = Some(sum.map_or(amount, |sum| sum + amount));
        }
        Ok(sum)
    }

    /// Tax is a debit, so a credit to a tax ledger reverses it, unless the row says what it is.
    pub(super) fn tax(&self) -> Result<Option<Heads>, String> {
        let on_credit: fn(Money) -> Money =
            if self.text(&self.layout.kind).is_some() { Money::abs } else { |amount| -amount };
        let [igst, cgst, sgst, cess] = self.layout.tax.each_ref().map(|columns| self.amount(columns, on_credit));
        let amounts = [igst?, cgst?, sgst?, cess?];
        let [igst, cgst, sgst, cess] = amounts.map(Option::unwrap_or_default);
        Ok(amounts.iter().any(Option::is_some).then_some(Heads { igst, cgst, sgst, cess }))
    }

    /// Returns the kind of document, and whether it was called a debit note, a name that is used for either side's
    /// note.
    pub(super) fn kind(&self) -> (Kind, bool) {
        let is_purchase = || self.text(&self.layout.kind).is_some_and(|kind| is_any(kind, &["purchase"]));
        let is_note = || self.holds == RowKind::Notes || self.note_number().is_some();
        let implied = || if is_note() && !is_purchase() { (Kind::CreditNote, true) } else { (Kind::Invoice, false) };
        self.stated_kind().unwrap_or_else(implied)
    }

    /// `None` unless a column for the kind calls the row a note.
    fn stated_kind(&self) -> Option<(Kind, bool)> {
        for text in self
            .layout
            .kind
            .iter()
            .filter_map(|column| self.text(&[*column]))
            .filter(|text| !is_any(text, &["purchase", "regular", "invoice"]))
        {
            let key = heading_key(text);
            if key.contains("debitnote") || is_any(&key, &["d", "dn", "drnote", "debit"]) {
                return Some((Kind::CreditNote, true));
            }
            if ["creditnote", "return", "vendorcredit"].iter().any(|word| key.contains(word))
                || is_any(&key, &["c", "cn", "crnote"])
            {
                return Some((Kind::CreditNote, false));
            }
        }
        None
    }

    /// What is still owed on the bill. A cell that holds no amount, such as a yes under "Paid", says nothing.
    pub(super) fn balance(&self, total: Option<Money>) -> Option<Money> {
        let amount = |columns: &[usize]| self.amount(columns, Money::abs).ok().flatten();
        amount(&self.layout.balance).or_else(|| Some((total? - amount(&self.layout.paid)?).max(Money::ZERO)))
    }

    /// `None` if the row does not say.
    pub(super) fn reverse_charge(&self) -> Option<bool> {
        self.text(&self.layout.reverse_charge).map(|flag| is_any(flag, &["y", "yes", "true", "1", "rcm", "applicable"]))
    }

    /// If the row says that its credit was not taken, but not that it is blocked, returns the heading of the column
    /// that says so.
    pub(super) fn unclaimed_under(&self) -> Option<&'a str> {
        let says_no = |(column, question): &&(usize, EligibilityColumn)| {
            self.text(&[*column]).is_some_and(|answer| question.may_mean_not_yet(answer))
        };
        self.layout.eligibility.iter().find(says_no).map(|(column, _)| self.layout.headings[*column].as_str())
    }

    /// A cell that blocks the row's credit only because it is not a plain yes.
    pub(super) fn unclear_eligibility(&self) -> Option<&'a str> {
        let unclear = |(column, question): &(usize, EligibilityColumn)| {
            self.text(&[*column]).filter(|it| question.is_unclear(it))
        };
        self.layout.eligibility.iter().find_map(unclear)
    }

    /// The part of `tax` that the books do not take as credit.
    pub(super) fn blocked(&self, tax: Heads) -> Option<Heads> {
        if self.holds == RowKind::Blocked
            || self
                .layout
                .unread
                .iter()
                .filter_map(|column| self.cells.get(*column))
                .any(|cell| SAYS_BLOCKED.is_match(cell))
            || self.is_remarked("blocked|blocked 17 5|ineligible|not eligible|no itc|not to be claimed|do not claim")
        {
            return Some(tax);
        }
        let marked = self.layout.eligibility.iter().find_map(|(column, question)| {
            question.blocks(self.text(&[*column])?, self.amount(&[*column], Money::abs).ok().flatten(), tax)
        });
        if marked.is_some() {
            return marked;
        }
        // An availed amount of zero usually means "not yet", so credit is treated as blocked only when some of it was
        // availed.
        let [igst, cgst, sgst, cess] = self
            .layout
            .availed
            .each_ref()
            .map(|columns| self.amount(columns, Money::abs).ok().flatten().unwrap_or_default());
        let availed = Heads { igst, cgst, sgst, cess };
        (availed.total() > Money::ZERO && availed.total() < tax.total()).then(|| tax - tax.zip(availed, Money::min))
    }
}
