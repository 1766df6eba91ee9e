//! GSTR-2B as the portal's workbook, or as one sheet saved from it.
//!
//! Headers are merged over up to three rows and repeat their titles, so a column is known by its
//! whole stack of them.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::{Part, SummaryLine};
use crate::data::import::Row;
use crate::data::import::table::Sheet;
use crate::domain::columns::DateOrder;
use crate::domain::dates::{detect_order, parse_date};
use crate::domain::gst::{Document, Entry, Gstin, Heads, Kind, Original, Period, Source, Standing};
use crate::domain::money::{Money, UNAMBIGUOUS_AMOUNT, may_mark_thousands};
use crate::support::file_error::FileError;
use crate::support::words::{Words, heading_key, month_named};

const HEAD_TITLES: [&[&str]; 4] =
    [&["integratedtax", "igst"], &["centraltax", "cgst"], &["stateuttax", "statetax", "sgst"], &["cess"]];
const SECTIONS: [&str; 4] = ["b2b", "eco", "isd", "impg"];

pub(super) fn read(path: &Path, sheets: &[Sheet]) -> Result<Part, FileError> {
    let mut part = Part::default();
    for sheet in sheets {
        let (name, rows) = (heading_key(&sheet.name), sheet.rows(path)?);
        let file = sheet.within(path);
        let title = heading_key(&rows.iter().take(4).flat_map(|row| row.cells.clone()).collect::<String>());
        if title.contains("gstr2a") && !title.contains("gstr2b") {
            return Err(FileError::new(path, "is a GSTR-2A, not a GSTR-2B; download the GSTR-2B for that period"));
        }
        match (name.as_str(), Layout::find(&rows)) {
            ("readme", _) => (part.gstin, part.period) = read_me(&rows),
            ("itcavailable", _) => part.summary = summary(&file, &rows)?,
            (other, _) if other.starts_with("itc") => {}
            (_, Some(layout))
                if sheets.len() == 1
                    && layout.available.is_none()
                    && !SECTIONS.iter().any(|section| name.starts_with(section)) => {}
            (_, Some(layout)) => part.entries.get_or_insert_default().extend(layout.entries(&file, &name, &rows)?),
            (_, None) if SECTIONS.iter().any(|section| name.starts_with(section)) && rows.iter().any(has_date) => {
                return Err(FileError::new(
                    &file,
                    "has documents under headings that are not the portal's; download it again",
                ));
            }
            (_, None) => {}
        }
    }
    if part.entries.is_none() && part.summary.is_none() {
        return Err(FileError::new(
            path,
            "is not a GSTR-2B: no sheet has the portal's headings, such as \"GSTIN of supplier\" and \"ITC Availability\"",
        ));
    }
    Ok(part)
}

fn has_date(row: &Row) -> bool {
    row.cells.iter().any(|cell| {
        cell.len() >= 6 && cell.len() <= 20 && !cell.contains('.') && parse_date(cell, DateOrder::DayFirst).is_some()
    })
}

fn read_me(rows: &[Row]) -> (Option<Gstin>, Option<Period>) {
    let value = |label: &str| {
        rows.iter().find_map(|row| row.cells[row.column(label)? + 1..].iter().find(|cell| !cell.is_empty()))
    };
    let period = || {
        let year: i16 = value("Financial Year")?.get(..4)?.parse().ok()?;
        // A quarter is named by its months, and filed under the last.
        let month = Words::of(value("Tax Period")?).as_slice().iter().rev().find_map(|word| month_named(word))?;
        Period::new(year + i16::from(month < 4), month)
    };
    (value("GSTIN").and_then(|text| Gstin::parse(text)), period())
}

fn amount(file: &Path, row: &Row, column: Option<usize>) -> Result<Option<Money>, FileError> {
    let cell = column.map(|column| row.cell(column)).filter(|cell| !matches!(*cell, "" | "-"));
    if let Some(cell) = cell.filter(|cell| may_mark_thousands(cell)) {
        return Err(FileError::at(file, row.line, format!("{cell:?} is not {UNAMBIGUOUS_AMOUNT}")));
    }
    cell.map(|cell| cell.parse().map_err(|error| FileError::at(file, row.line, error))).transpose()
}

fn heads(file: &Path, row: &Row, columns: [Option<usize>; 4]) -> Result<Option<Heads>, FileError> {
    let [igst, cgst, sgst, cess] = columns.map(|column| amount(file, row, column));
    let amounts = [igst?, cgst?, sgst?, cess?];
    let [igst, cgst, sgst, cess] = amounts.map(Option::unwrap_or_default);
    Ok(amounts.iter().any(Option::is_some).then_some(Heads { igst, cgst, sgst, cess }))
}

/// Reads a summary sheet. Returns `None` if it is not laid out as expected, and the statement is then not
/// cross-checked.
fn summary(file: &Path, rows: &[Row]) -> Result<Option<Vec<SummaryLine>>, FileError> {
    // A quarter's sheet gives each month and then the total, so the last columns are wanted.
    let columns_in = |row: &Row| {
        HEAD_TITLES.map(|titles| {
            row.cells.iter().rposition(|cell| titles.iter().any(|title| heading_key(cell).starts_with(title)))
        })
    };
    let Some(columns) = rows.iter().map(columns_in).find(|columns| columns.iter().all(Option::is_some)) else {
        return Ok(None);
    };
    let (mut details, mut totals, mut source, mut in_part_b) = (Vec::new(), Vec::new(), Source::Other, false);
    for row in rows {
        let labels: Vec<String> =
            row.cells.iter().take(columns[0].unwrap_or(0)).map(|cell| heading_key(cell)).collect();
        let mentions = |text: &str| labels.iter().any(|label| label.contains(text));
        let line = |source, is_amendment| {
            Ok::<_, FileError>(SummaryLine {
                source,
                is_credit_note: in_part_b,
                is_amendment,
                tax: heads(file, row, columns)?.unwrap_or_default(),
            })
        };
        let named = if mentions("otherthanreversecharge") {
            Source::Other
        } else if mentions("reversecharge") {
            Source::ReverseCharge
        } else if mentions("isd") {
            Source::Distributor
        } else if mentions("imp") {
            Source::Import
        } else {
            Source::Other
        };
        if labels.iter().any(|label| SECTIONS.iter().any(|section| label.starts_with(section))) {
            details.push(line(if in_part_b { named } else { source }, Some(mentions("amendment")))?);
        } else if labels.iter().any(|label| ["i", "ii", "iii", "iv"].contains(&label.as_str())) {
            source = named;
            totals.push(line(source, None)?);
        } else if labels.iter().any(|label| label.starts_with("partb")) {
            in_part_b = true;
        }
    }
    Ok([details, totals].into_iter().find(|lines| !lines.is_empty()))
}

struct Layout {
    first_row: usize,
    gstin: Option<usize>,
    name: Option<usize>,
    number: usize,
    date: usize,
    original: Option<(usize, Option<usize>)>,
    kind: Option<usize>,
    total: Option<usize>,
    taxable: Option<usize>,
    tax: [Option<usize>; 4],
    declared: [Option<usize>; 4],
    to_be_reduced: Option<usize>,
    rate: Option<usize>,
    reverse_charge: Option<usize>,
    available: Option<usize>,
    amended: Option<usize>,
}

impl Layout {
    fn find(rows: &[Row]) -> Option<Self> {
        let is_anchor =
            |cell: &String| ["gstinof", "portcode"].iter().any(|anchor| heading_key(cell).starts_with(anchor));
        let anchor = rows.iter().take(20).position(|row| row.cells.iter().any(is_anchor))?;
        let top = anchor - usize::from(anchor > 0 && rows[anchor - 1].column("Original Details").is_some());
        let is_header =
            |row: &Row| row.cells.iter().all(|cell| !cell.contains(|c: char| c.is_ascii_digit()) || cell.contains(' '));
        let first_row = anchor + 1 + usize::from(rows.get(anchor + 1).is_some_and(is_header));
        let stacks = stacks(&rows[top..first_row]);

        let find = |original: bool, wanted: &dyn Fn(&str, &str) -> bool| {
            stacks.iter().position(|(above, own)| {
                (above.contains("original") || own.contains("original")) == original && wanted(above, own)
            })
        };
        let of_document = |above: &str, own: &str, ending: &str| {
            let is_bare = own == ending && above.contains("billofentry");
            is_bare
                || own.ends_with(ending)
                    && ["invoice", "note", "document", "billofentry"].iter().any(|noun| own.contains(noun))
        };
        let number =
            |original| find(original, &|above, own| of_document(above, own, "number") || of_document(above, own, "no"));
        let date = |original| find(original, &|above, own| of_document(above, own, "date"));
        let titled = |titles: &[&str]| find(false, &|_, own| titles.iter().any(|title| own.starts_with(title)));
        let tax = |declared: bool| {
            HEAD_TITLES.map(|titles| {
                find(false, &|above, own| {
                    (above.contains("declared") || above.contains("reduc")) == declared
                        && titles.iter().any(|title| own.starts_with(title))
                })
            })
        };
        let layout = Self {
            first_row,
            gstin: titled(&["gstinof"]),
            name: titled(&["tradelegalname", "tradename"]),
            number: number(false)?,
            date: date(false)?,
            // In the ISD sheet, "original invoice" is what a credit note is against, not an amendment.
            original: number(true)
                .filter(|column| stacks[*column].0.contains("original"))
                .map(|column| (column, date(true))),
            kind: titled(&["notetype", "isddocumenttype"]),
            total: titled(&["invoicevalue", "notevalue", "documentvalue"]),
            taxable: titled(&["taxablevalue"]),
            tax: Some(tax(false)).filter(|tax| tax[0].is_some())?,
            declared: tax(true),
            to_be_reduced: titled(&["whetheritctobereduced"]),
            rate: titled(&["rate"]),
            reverse_charge: titled(&["supplyattractreversecharge"]),
            available: titled(&["itcavailability", "eligibilityofitc"]),
            amended: titled(&["amended"]),
        };
        Some(layout.aligned_with(&rows[first_row..]))
    }

    /// On the portal's B2B-DNRA sheet, the headings of the taxable value and the four taxes stand one column to the left of
    /// their figures. That shows as a taxable value under IGST: more than half of the document's value, which no tax is.
    fn aligned_with(self, rows: &[Row]) -> Self {
        let figure =
            |row: &Row, column: Option<usize>| row.cell(column?).parse::<Money>().ok().filter(|it| !it.is_zero());
        let is_shifted = |row: &Row| {
            let igst = figure(row, self.tax[0])?;
            Some(
                figure(row, self.total).is_none_or(|total| igst + igst > total)
                    && figure(row, self.taxable).is_none_or(|it| igst > it),
            )
        };
        let mut verdicts = rows.iter().filter_map(is_shifted).peekable();
        if self.original.is_none() || self.taxable.is_none() || verdicts.peek().is_none() || !verdicts.all(|it| it) {
            return self;
        }
        let next = |column: Option<usize>| column.map(|column| column + 1);
        Self { taxable: next(self.taxable), tax: self.tax.map(next), ..self }
    }

    fn entries(&self, file: &Path, sheet: &str, rows: &[Row]) -> Result<Vec<Entry>, FileError> {
        let (mut entries, mut seen) = (Vec::<Entry>::new(), FxHashMap::default());
        let order = detect_order(rows[self.first_row..].iter().map(|row| row.cell(self.date))).unwrap_or_default();
        let is_total = |row: &&Row| {
            row.cell(self.date).is_empty() && row.cells.iter().any(|cell| heading_key(cell).contains("total"))
        };
        for row in rows[self.first_row..].iter().filter(|row| !is_total(row)) {
            let entry = self.entry(file, sheet, row, order)?;
            // Older sheets give a row to each tax rate of a document.
            let key = (entry.document.gstin, entry.document.kind, entry.document.number.clone(), entry.document.date);
            let (at, rates) = seen.entry(key).or_insert_with(|| (entries.len(), Vec::new()));
            match (entries.get_mut(*at), self.rate.map(|column| row.cell(column))) {
                (Some(Entry { document, .. }), Some(rate)) if !rates.contains(&rate) => {
                    document.tax += entry.document.tax;
                    document.taxable = document.taxable.zip(entry.document.taxable).map(|(a, b)| a + b);
                }
                _ => entries.push(entry),
            }
            rates.extend(self.rate.map(|column| row.cell(column)));
        }
        Ok(entries)
    }

    fn entry(&self, file: &Path, sheet: &str, row: &Row, order: DateOrder) -> Result<Entry, FileError> {
        let text = |column: Option<usize>| column.map(|column| row.cell(column)).filter(|cell| !cell.is_empty());
        let begins = |column: Option<usize>, letter: char| {
            text(column).is_some_and(|cell| cell.to_lowercase().starts_with(letter))
        };
        let bad = |cell: &str, what: &str| {
            FileError::at(file, row.line, format!("{cell:?} is not {what}; download the statement again"))
        };
        let date = |column: usize| parse_date(row.cell(column), order).ok_or_else(|| bad(row.cell(column), "a date"));
        let kind = match text(self.kind).map(str::to_lowercase).as_deref() {
            Some(kind) if kind == "c" || kind == "isdc" || kind.contains("credit") => Kind::CreditNote,
            Some(kind) if kind == "d" || kind.contains("debit") => Kind::DebitNote,
            other if sheet.contains("cdnr") => return Err(bad(other.unwrap_or(""), "a credit note or a debit note")),
            _ => Kind::Invoice,
        };
        let document = Document {
            gstin: text(self.gstin).map(|cell| Gstin::parse(cell).ok_or_else(|| bad(cell, "a GSTIN"))).transpose()?,
            name: text(self.name).map(Into::into),
            kind,
            number: text(Some(self.number)).map(Into::into),
            date: Some(date(self.date)?),
            taxable: amount(file, row, self.taxable)?,
            total: amount(file, row, self.total)?,
            tax: heads(file, row, self.tax)?.unwrap_or_default(),
        };
        let amends = match self.original {
            Some((number, day)) => {
                Some(Original { number: text(Some(number)).map(Into::into), date: day.map(date).transpose()? })
            }
            None if begins(self.amended, 'y') || sheet.starts_with("impga") || sheet.starts_with("impgseza") => {
                Some(Original { number: document.number.clone(), date: document.date })
            }
            None => None,
        };
        Ok(Entry {
            source: if sheet.starts_with("isd") {
                Source::Distributor
            } else if sheet.starts_with("impg") {
                Source::Import
            } else if begins(self.reverse_charge, 'y') {
                Source::ReverseCharge
            } else {
                Source::Other
            },
            standing: if sheet.contains("rejected") {
                Standing::Rejected
            } else if sheet.contains("reversal") || sheet.starts_with("b2bdnr") {
                Standing::Reversal
            } else if begins(self.available, 'n') || begins(self.available, 'i') {
                Standing::Ineligible
            } else {
                Standing::Available
            },
            period: None,
            amends: amends.map(Box::new),
            declared: (begins(self.to_be_reduced, 'n').then(Heads::default).or(heads(file, row, self.declared)?))
                .filter(|declared| kind == Kind::CreditNote && *declared != document.tax)
                .map(Box::new),
            document,
        })
    }
}

/// For each column, returns the titles above its own, joined together, and its own title. A merged title is stored only
/// in its first cell, so it is copied to the right over the columns that have a title below it.
fn stacks(header: &[Row]) -> Vec<(String, String)> {
    let width = header.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let stack = |column: usize| {
        let own = header.iter().rposition(|row| !row.cell(column).is_empty()).unwrap_or(0);
        let spanning = |row: &Row| {
            heading_key((0..=column).rev().map(|column| row.cell(column)).find(|cell| !cell.is_empty()).unwrap_or(""))
        };
        (header[..own].iter().map(spanning).collect(), heading_key(header[own].cell(column)))
    };
    (0..width).map(stack).collect()
}
