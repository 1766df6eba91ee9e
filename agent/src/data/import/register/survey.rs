//! Watches the columns that a layout leaves unread, for any that hold tax, GSTINs or bill numbers. It goes mainly by what
//! they hold, since their headings are the very ones that were not recognised.

use rustc_hash::FxHashSet;

use super::cells::Cells;
use super::columns::Layout;
use crate::domain::dates::parse_date;
use crate::domain::gst::{Document, Gstin, Purchase};
use crate::domain::header::{Header, Resemblance};
use crate::domain::money::Money;
use crate::support::words::{Words, counted};

/// The rates of GST and their halves, in hundredths of a percent.
const RATES: [i128; 13] = [25, 150, 250, 300, 500, 600, 900, 1200, 1400, 1800, 2000, 2800, 4000];
/// So many rows are enough to show what a column of text holds. Tax is looked for in every row, since it may be rare.
const OPENING_ROWS: usize = 200;
const RUPEE: i128 = 100;

pub(super) struct Survey {
    layout: Layout,
    opening_rows: Vec<Vec<String>>,
    columns: Vec<Unread>,
    /// The lines of the first row and the last.
    lines: std::ops::Range<usize>,
    /// The rows whose shortfall an unread column accounts for, as one of freight does.
    explained: FxHashSet<usize>,
    has_numbers: bool,
}

#[derive(Default)]
struct Unread {
    column: usize,
    is_named_as_tax: bool,
    /// The rows that lack some tax and have an amount here, and those of them where it could be that tax.
    lacking: usize,
    could_be_tax: Vec<(usize, Money)>,
    /// Among the opening rows that have tax, how many more have its total here than have not.
    lead_as_total_tax: i64,
}

fn is_at_a_rate(tax: i128, value: i128) -> bool {
    RATES.iter().any(|rate| (value * rate / 10_000 - tax).abs() <= RUPEE.min(tax / 50))
}

/// What a document's total has beyond its taxable value and tax, in paise.
fn shortfall(document: &Document) -> Option<i128> {
    Some(document.total?.abs().paise() - document.taxable?.abs().paise() - document.tax.total().abs().paise())
}

impl Survey {
    pub(super) fn of(layout: &Layout) -> Self {
        let unread = |column: usize| {
            let words = Words::of(&layout.headings[column]);
            let is_other =
                "rate|percent|taxable|value|purchase|tds|tcs|2a|2b|gstr2a|gstr2b|portal|diff|difference|id|no|number";
            let is_named_as_tax = words.has("tax|gst|igst|cgst|sgst|cess") && !words.has(is_other);
            Unread { column, is_named_as_tax, ..Unread::default() }
        };
        Self {
            columns: layout.unread.iter().copied().map(unread).collect(),
            layout: layout.clone(),
            opening_rows: Vec::new(),
            lines: layout.line..layout.line,
            explained: FxHashSet::default(),
            has_numbers: false,
        }
    }

    pub(super) fn see(&mut self, line: usize, row: &Cells, document: &Document) {
        let is_opening = self.opening_rows.len() < OPENING_ROWS;
        if is_opening {
            self.opening_rows.push(row.cells.iter().map(|cell| (*cell).to_owned()).collect());
        }
        (self.lines.end, self.has_numbers) = (line + 1, self.has_numbers || document.number.is_some());
        if self.columns.is_empty() {
            return;
        }
        let (tax, short) = (document.tax.total().abs().paise(), shortfall(document));
        let lacks_tax = short.map_or(tax == 0, |short| short > RUPEE);
        for unread in self.columns.iter_mut().filter(|_| lacks_tax || is_opening) {
            let cell = row.amount(&[unread.column], Money::abs).ok().flatten().unwrap_or_default().abs();
            let amount = cell.paise();
            if is_opening && tax > 0 {
                unread.lead_as_total_tax += if (amount - tax).abs() <= RUPEE { 1 } else { -1 };
            }
            if !lacks_tax || amount == 0 {
                continue;
            }
            // CGST and SGST are each half of what is missing.
            let fills = short.map(|short| [amount, 2 * amount].iter().any(|it| (it - short).abs() <= RUPEE));
            let before_tax = |times: i128| {
                document
                    .taxable
                    .map(|it| it.abs().paise())
                    .or(document.total.map(|it| it.abs().paise() - times * amount))
            };
            let has_a_rate = [1, 2].into_iter().filter_map(before_tax).any(|value| is_at_a_rate(amount, value));
            let could_be_tax = match fills {
                Some(fills) => fills && (has_a_rate || unread.is_named_as_tax || tax == 0),
                None => has_a_rate || unread.is_named_as_tax && !RATES.contains(&amount),
            };
            self.explained.extend(fills.filter(|fills| *fills).map(|_| line));
            unread.lacking += 1;
            unread.could_be_tax.extend(could_be_tax.then_some((line, cell)));
        }
    }

    /// Returns how the table was read, and the rows that give their tax only as a total, each with that problem.
    pub(super) fn conclude(self, file: String, purchases: &[Purchase]) -> (Header, Vec<(usize, String)>) {
        let mut header = Header { file, ..self.layout.header(self.opening_rows.iter().map(Vec::as_slice)) };
        let mut only_totals = Vec::new();
        for unread in &self.columns {
            let column = &mut header.columns[unread.column];
            let cells = self.opening_rows.iter().filter_map(|row| row.get(unread.column));
            let cells: Vec<&str> = cells.map(String::as_str).filter(|cell| !cell.is_empty()).collect();
            if unread.lead_as_total_tax > 0 {
                let problem = |tax: &Money| {
                    format!(
                        "its tax of {} is only under {:?}; enter it as IGST, or as CGST and SGST",
                        tax.rupees(),
                        column.heading
                    )
                };
                only_totals.extend(unread.could_be_tax.iter().map(|(line, tax)| (*line, problem(tax))));
            } else if 2 * unread.could_be_tax.len() > unread.lacking {
                column.resembles = Some(Resemblance::Tax);
                column.samples = unread.could_be_tax.iter().take(3).map(|(_, tax)| tax.to_string()).collect();
            } else if self.layout.gstin.is_empty() && are_gstins(&cells) {
                column.resembles = Some(Resemblance::Gstins);
            } else if !self.has_numbers && are_bill_numbers(&column.heading, &cells) {
                column.resembles = Some(Resemblance::BillNumbers);
            }
        }
        // An unread head of tax would account for those rows.
        if header.unread().any(|(_, resemblance)| resemblance == Resemblance::Tax) {
            only_totals.clear();
        }
        self.note_short_bills(&mut header, purchases);
        (header, only_totals)
    }

    fn note_short_bills(&self, header: &mut Header, purchases: &[Purchase]) {
        let first = purchases.partition_point(|it| (it.origin.1 as usize) < self.lines.start);
        let own = purchases[first..].iter().take_while(|it| self.lines.contains(&(it.origin.1 as usize)));
        // Rounding off and tax collected at source come to less than a hundredth of a bill.
        let short = own.clone().filter(|it| !self.explained.contains(&(it.origin.1 as usize))).filter_map(|it| {
            let by = shortfall(&it.document)
                .filter(|by| *by > RUPEE && Some(100 * by) > it.document.total.map(Money::paise))?;
            Some((it, Money::from_paise(by.try_into().ok()?)))
        });
        let short: Vec<(&Purchase, Money)> = short.collect();
        header.is_shortfall_telling =
            10 * short.len() > own.count() || short.iter().any(|(it, _)| it.document.tax.is_zero());
        header.shortfall = short.first().map(|(first, by)| {
            format!(
                "the taxable value and tax fall short of the total on {}, first on row {}, by {}. Check that no tax is missing.",
                counted(short.len(), "bill"),
                first.origin.1,
                by.rupees()
            )
        });
    }
}

fn are_gstins(cells: &[&str]) -> bool {
    let are_valid = cells.iter().filter(|cell| Gstin::parse(cell).is_some_and(Gstin::is_valid));
    // Unregistered suppliers are often marked with a word.
    2 * are_valid.count() > cells.iter().filter(|cell| cell.contains(char::is_numeric)).count()
}

/// Bill numbers hold digits, seldom repeat, and are not dates or amounts. Bare digits could as well be quantities or
/// codes, so for those the heading must speak of a number too.
fn are_bill_numbers(heading: &str, cells: &[&str]) -> bool {
    let words = Words::of(&heading.replace('#', " no"));
    if words.has("vch|voucher|sr|sl|s no|serial|hsn|sac|phone|mobile|order|po|cheque|vehicle|pan|irn|eway|e way") {
        return false;
    }
    let is_named = words.has("no|num|number|ref|reference|bill|inv|invoice|doc|document|id");
    let is_number = |cell: &&&str| {
        let is_bare = cell.bytes().all(|byte| byte.is_ascii_digit());
        let is_other = || {
            cell.parse::<Money>().is_ok()
                || parse_date(cell, Default::default()).is_some()
                || Gstin::parse(cell).is_some()
        };
        cell.contains(char::is_numeric)
            && if is_bare { is_named } else { (is_named || !cell.contains(' ')) && !is_other() }
    };
    let distinct: FxHashSet<&&str> = cells.iter().filter(is_number).collect();
    2 * cells.iter().filter(is_number).count() > cells.len() && 3 * distinct.len() > cells.len()
}
