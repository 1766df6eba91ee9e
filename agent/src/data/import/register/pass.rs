//! One reading of a sheet, under one guess at how it writes dates and decimals.

use std::path::Path;

use super::cells::{Cells, Notation};
use super::survey::Survey;
use super::tables::{self, Table};
use super::titles::RowKind;
use crate::data::import::table::Sheet;
use crate::domain::columns::DateOrder;
use crate::domain::dates::parse_date;
use crate::domain::gst::{Document, Heads, Kind, Purchase};
use crate::domain::money::Money;
use crate::support::file_error::FileError;

/// With more unreadable rows than this, the file is surely the wrong one, so reading stops.
pub(super) const MAX_UNREADABLE: usize = 10_000;

pub(super) struct Pass<'a> {
    file: &'a Path,
    file_index: u32,
    pub(super) notation: Notation,
    /// One purchase for each row. The rows of one document are joined later.
    pub(super) rows: Vec<Purchase>,
    pub(super) unreadable: Vec<FileError>,
    pub(super) notes: Vec<String>,
    pub(super) surveys: Vec<Survey>,
    pub(super) bad_gstins: Vec<usize>,
    /// The first row whose credit the books show as not taken, and the heading that shows it.
    pub(super) unclaimed: Option<(usize, String)>,
    /// The first row that is blocked by a word that is neither yes nor no, and that word.
    pub(super) unclear_block: Option<(usize, String)>,
    pub(super) cancelled: Vec<Document>,
    pub(super) skipped_rows: usize,
    /// Three running totals of the tax as written: for the whole sheet, since the last total row, and since the last
    /// title or header.
    running: [Heads; 3],
    /// Whether a row with no supplier, number or date may be read as a continuation of the previous row.
    can_continue: bool,
    /// True if the second row only repeats the first row's amounts. It may then be a total, or the second half of the
    /// same bill.
    is_second_doubtful: bool,
    /// A total that stands above its rows, and its line.
    opening_total: Option<(usize, Heads)>,
    pub(super) needs_this_order: bool,
    pub(super) fits_other_order: bool,
    pub(super) reads_both_ways: bool,
}

impl<'a> Pass<'a> {
    pub(super) fn over(
        file: &'a Path,
        file_index: u32,
        sheet: &Sheet,
        tables: &[Table],
        notation: Notation,
    ) -> Result<Self, FileError> {
        let mut pass = Self {
            file,
            file_index,
            notation,
            rows: Vec::new(),
            unreadable: Vec::new(),
            notes: Vec::new(),
            surveys: Vec::new(),
            bad_gstins: Vec::new(),
            unclaimed: None,
            unclear_block: None,
            cancelled: Vec::new(),
            skipped_rows: 0,
            running: Default::default(),
            can_continue: false,
            is_second_doubtful: false,
            opening_total: None,
            needs_this_order: false,
            fits_other_order: false,
            reads_both_ways: false,
        };
        let mut began = 0;
        sheet.walk(file, |line, cells| {
            let Some(table) = tables::at(tables, line) else { return true };
            if std::mem::replace(&mut began, table.line) != table.line {
                (pass.can_continue, pass.running[2]) = (false, Heads::default());
                pass.surveys.extend(table.layout.as_ref().ok().map(Survey::of));
            }
            if let Err(problem) = pass.read_in(table, line, cells) {
                pass.can_continue = false;
                pass.unreadable.push(FileError::at(file, line, problem));
            }
            pass.unreadable.len() <= MAX_UNREADABLE
        })?;
        if pass.is_second_doubtful && pass.rows.len() == 2 {
            pass.rows.pop();
        }
        if let Some((line, stated)) = pass.opening_total.filter(|(_, stated)| !pass.adds_up_to(stated)) {
            let problem = format!(
                "it has tax of {} but no date, and is not the total of the rows; give it a date, or remove it",
                stated.total().rupees()
            );
            pass.unreadable.insert(0, FileError::at(file, line, problem));
        }
        Ok(pass)
    }

    fn read_in(&mut self, table: &Table, line: usize, cells: &[&str]) -> Result<(), String> {
        let is_date = |cell: &&str| {
            !cell.contains('.')
                && cell.len() >= 6
                && cell.parse::<u64>().is_err()
                && parse_date(cell, self.notation.dates).is_some()
        };
        match &table.layout {
            Ok(layout) if line <= layout.line => Ok(()),
            Ok(layout) => self.read(line, &Cells { layout, holds: table.holds, notation: self.notation, cells }),
            Err(_) if !(cells.iter().any(is_date) && cells.iter().any(|cell| cell.parse::<Money>().is_ok())) => Ok(()),
            Err(_) if table.holds == RowKind::NoPurchases => {
                self.skipped_rows += 1;
                Ok(())
            }
            Err(lack) => Err(format!(
                "it is in the table headed on row {}, which {lack}; mend its headings, or move it to a sheet of its own",
                table.line
            )),
        }
    }

    fn read(&mut self, line: usize, row: &Cells) -> Result<(), String> {
        let layout = row.layout;
        let date = row.date();
        self.weigh_date_order(row, date.as_ref().ok().copied().flatten());
        if !matches!(date, Ok(Some(_))) {
            if row.is_heading() {
                return Ok(());
            }
            if row.is_labelled_total() {
                self.check_total(line, row.tax().ok().flatten());
                return Ok(());
            }
        }
        let (tax, total, taxable) =
            (row.tax()?, row.amount(&layout.total, Money::abs)?, row.amount(&layout.taxable, Money::abs)?);
        let (gstin, name, number) = (row.gstin(), row.text(&layout.name), row.number()?);
        // A caption, a signature, or the narration that Tally puts on a row of its own.
        if tax.is_none()
            && total.is_none()
            && taxable.is_none()
            && !(matches!(date, Ok(Some(_))) && (gstin.is_some() || number.is_some()))
        {
            if let Some(last) = self.rows.last_mut().filter(|last| self.can_continue && last.document.number.is_none())
            {
                last.document.number = number.map(Into::into);
            }
            // With a date it may be a bill after all, whose only amount is in a column that is not read.
            if let Some(survey) =
                self.surveys.last_mut().filter(|_| matches!(date, Ok(Some(_))) && !row.is_no_purchase(false))
            {
                survey.see(line, row, &Document::default());
            }
            return Ok(());
        }
        row.check_width()?;
        if tax.is_none()
            && layout.tax.iter().flatten().any(|column| *column >= row.cells.len())
            && row.cells.len() + 1 < layout.headings.len()
        {
            return Err("the row stops before its tax columns; it may have been cut short".into());
        }
        if row.is_no_purchase(tax.is_some_and(|tax| tax != Heads::default())) {
            if row.is_cancelled() {
                let (name, number, (kind, _)) = (name.map(Into::into), number.map(Into::into), row.kind());
                let (date, tax) = (date.ok().flatten(), tax.unwrap_or_default());
                self.cancelled.push(Document { gstin, name, kind, number, date, tax, ..Document::default() });
            }
            self.skipped_rows += 1;
            self.can_continue = false;
            return Ok(());
        }
        let tax = tax.unwrap_or_default();
        let (mut document, origin) = match date? {
            Some(date) => {
                let document = Document {
                    gstin,
                    name: name.map(Into::into),
                    number: number.map(Into::into),
                    date: Some(date),
                    ..Document::default()
                };
                (document, (self.file_index, line as u32))
            }
            None if gstin.is_none() && name.is_none() && number.is_none() && self.is_bare_total(line, tax) => {
                return Ok(());
            }
            None => {
                let carries_on = |Purchase { document: last, .. }: &&Purchase| {
                    gstin.is_none_or(|gstin| last.gstin == Some(gstin))
                        && number.is_none_or(|number| last.number.as_deref() == Some(number))
                        && name.is_none_or(|name| last.name.as_deref() == Some(name))
                };
                let last = self
                    .rows
                    .last()
                    .filter(|_| self.can_continue)
                    .filter(carries_on)
                    .ok_or("it has amounts but no date; give it one")?;
                (last.document.clone(), last.origin)
            }
        };
        if row.text(&layout.gstin).is_some_and(|text| text.contains(|c: char| c.is_ascii_digit()))
            && !gstin.is_some_and(|gstin| gstin.is_valid())
        {
            self.bad_gstins.push(line);
        }
        let (kind, either_note) = row.kind();
        if kind == Kind::CreditNote || document.kind == Kind::CreditNote {
            document.kind = Kind::CreditNote;
        }
        self.running.iter_mut().for_each(|sum| *sum += tax);
        let is_negative = tax.total() < Money::ZERO;
        let signed = |amount: Money| if is_negative { -amount.abs() } else { amount };
        let document = Document { total: total.map(signed), taxable: taxable.map(signed), tax, ..document };
        if let Some(survey) = self.surveys.last_mut() {
            survey.see(line, row, &document);
        }
        let blocked = row.blocked(tax).map(Box::new);
        if self.unclaimed.is_none() && blocked.is_none() {
            self.unclaimed = row.unclaimed_under().map(|heading| (line, heading.into()));
        }
        if self.unclear_block.is_none() && blocked.is_some() {
            self.unclear_block = row.unclear_eligibility().map(|answer| (line, answer.into()));
        }
        self.rows.push(Purchase {
            has_eligibility: !layout.eligibility.is_empty(),
            balance: row.balance(document.total).map(Box::new),
            document,
            blocked,
            reverse_charge: row.reverse_charge(),
            either_note: either_note && !is_negative,
            origin,
        });
        self.can_continue = true;
        Ok(())
    }

    fn weigh_date_order(&mut self, row: &Cells, read: Option<jiff::civil::Date>) {
        if let Some(text) = row.date_text().filter(|_| !self.needs_this_order) {
            match (read, parse_date(text, DateOrder::MonthFirst)) {
                (Some(_), None) => self.needs_this_order = true,
                (None, Some(_)) => self.fits_other_order = true,
                (one, other) => self.reads_both_ways |= one != other,
            }
        }
    }

    /// Decides whether a row that has amounts and nothing else is a total. It is one if it equals the sum of the rows
    /// above, or if it comes before them all.
    fn is_bare_total(&mut self, line: usize, tax: Heads) -> bool {
        if self.rows.is_empty() && self.opening_total.is_none() {
            self.opening_total = Some((line, tax));
            return true;
        }
        self.resolve_second_row(tax);
        let is_sum = self.running.contains(&tax) && tax != Heads::default();
        if is_sum && self.rows.len() == 1 {
            self.is_second_doubtful = true;
            return false;
        }
        if is_sum {
            self.running[1] = Heads::default();
        }
        is_sum
    }

    /// Uses the next total to decide about a doubtful second row. If `stated` adds up only without that row, the row
    /// was itself a total and is removed.
    fn resolve_second_row(&mut self, stated: Heads) {
        let is_doubtful = std::mem::take(&mut self.is_second_doubtful) && !self.running.contains(&stated);
        let Some(second) = self.rows.get(1).filter(|_| is_doubtful).map(|row| row.document.tax) else { return };
        let (all, since) = (self.running[0] - second, self.running[0] - second - second);
        if stated == all || stated == since {
            self.rows.remove(1);
            self.running = [all, since, all];
        }
    }

    fn adds_up_to(&self, stated: &Heads) -> bool {
        let netted = |Purchase { document, .. }: &Purchase| {
            if document.tax.total() < Money::ZERO { document.tax } else { document.signed_tax() }
        };
        let mut sums = self.running.into_iter().chain(std::iter::once_with(|| self.rows.iter().map(netted).sum()));
        sums.any(|sum| sum.within(stated, Money::from_paise(100)))
    }

    /// Compares the register's own total with the sum of its rows, which is the only way to notice rows that were
    /// deleted or misread.
    fn check_total(&mut self, line: usize, stated: Option<Heads>) {
        stated.into_iter().for_each(|stated| self.resolve_second_row(stated));
        let can_tell =
            !self.rows.is_empty() && self.notes.is_empty() && self.unreadable.is_empty() && self.skipped_rows == 0;
        if let Some(stated) = stated.filter(|stated| can_tell && !self.adds_up_to(stated)) {
            let (file, stated, found) =
                (self.file.display(), stated.total().rupees(), self.running[0].total().rupees());
            self.notes.push(format!(
                "{file}, row {line}: the register's own total tax is {stated}, but its rows add up to {found}."
            ));
        }
        self.running[1] = Heads::default();
        self.can_continue = false;
    }
}
