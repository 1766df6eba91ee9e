//! Totals a month of her sales register, and reads her budget.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::decimals::DecimalMark;
use super::records::Records;
use super::register::tax_columns;
use super::table::{check_one, read_sheets};
use super::{Limit, Row};
use crate::domain::closing::{Amounts, Sales};
use crate::domain::dates::{detect_order, parse_date};
use crate::domain::gst::{Heads, Period};
use crate::domain::money::{Money, UNAMBIGUOUS_AMOUNT, may_mark_thousands};
use crate::support::file_error::FileError;
use crate::support::words::{Words, counted};

pub const SALES_REGISTERS: &str = "data/sales-register";
const BUDGET: &str = "data/budget.csv";

struct Layout {
    date: usize,
    taxable: Option<usize>,
    total: Option<usize>,
    tax: [Vec<usize>; 4],
    /// Whether the value is for one line of a bill. Otherwise a bill with several rows may repeat its whole value on each.
    is_by_line: bool,
    number: Option<usize>,
    /// The columns for a credit note's own date and number. A row that fills one is a credit note.
    note_date: Option<usize>,
    note_number: Option<usize>,
    /// The columns that may call a row a credit note, and those that may call it cancelled.
    kinds: Vec<usize>,
    states: Vec<usize>,
}

impl Layout {
    fn under(header: &Row) -> Option<Self> {
        let with = |phrases: &str| {
            Vec::from_iter((0..header.cells.len()).filter(|at| Words::of(header.cell(*at)).has(phrases)))
        };
        let first = |choices: &[&str]| choices.iter().find_map(|phrases| with(phrases).first().copied());
        // A purchase register's "Output" columns are not its own tax, but here they are.
        let headings: Vec<String> = header
            .cells
            .iter()
            .map(|it| it.to_lowercase().replace("output", "input").replace("sales", "purchase"))
            .collect();
        let of_notes =
            |phrases| with(phrases).into_iter().find(|at| !Words::of(header.cell(*at)).has("invoice|bill|debit"));
        let of_line = first(&["taxable|assessable", "item total|line total"]);
        let layout = Self {
            date: first(&["invoice date|bill date", "date"])?,
            taxable: of_line.or(first(&["sub total|subtotal"])),
            is_by_line: of_line.is_some(),
            number: first(&["invoice no|invoice number|bill no|bill number|voucher no|vch no"]),
            note_date: of_notes("credit note date"),
            note_number: of_notes("credit note no|credit note number"),
            total: first(&["invoice value|gross total|grand total|invoice amount|bill amount|total amount", "total"]),
            tax: std::array::from_fn(|head| tax_columns(&headings, head)),
            kinds: with("type|kind"),
            states: with("type|kind|status"),
        };
        (layout.tax.iter().any(|it| !it.is_empty()) && layout.taxable.or(layout.total).is_some()).then_some(layout)
    }
}

/// Goes by a register's titles and headings.
fn is_of_purchases(top: &[Row]) -> bool {
    let has = |phrases| top.iter().flat_map(|row| &row.cells).any(|cell| Words::of(cell).has(phrases));
    has("purchase|supplier|vendor|itc|input") && !has("sale|output|outward|customer|buyer|recipient")
}

pub(crate) fn read_sales(paths: &[PathBuf], month: Period) -> Result<Sales, FileError> {
    let (mut sales, mut read) = (Sales::default(), Vec::new());
    for path in paths {
        let sheets = read_sheets(path, Limit::RECORDS)?;
        let mut fitting = Vec::new();
        for sheet in &sheets {
            let mut rows = sheet.rows(path)?;
            let found = rows.iter().take(50).enumerate().find_map(|(at, row)| Some((at, Layout::under(row)?)));
            if found.as_ref().is_some_and(|(at, _)| is_of_purchases(&rows[..=*at])) {
                if sheets.len() > 1 {
                    continue;
                }
                return Err(FileError::new(path, "seems to be a register of purchases; give your sales register"));
            }
            fitting.extend(found.map(|(at, layout)| (sheet, layout, rows.split_off(at + 1))));
        }
        check_one(path, fitting.iter().map(|(sheet, ..)| *sheet))?;
        let needs = "needs columns for the date, the taxable value or total, and IGST or CGST and SGST";
        let (_, layout, rows) = fitting.pop().ok_or_else(|| FileError::new(path, needs))?;
        if read.contains(&rows) {
            return Err(FileError::new(
                path,
                "holds the same sales as another file of the month; keep only one of them",
            ));
        }
        add_rows(&mut sales, path, &layout, &rows, month)?;
        read.push(rows);
    }
    Ok(sales)
}

/// Reads a sales register only to see that it can be read.
pub fn check_sales(path: &Path, month: Period) -> Result<(), FileError> {
    read_sales(&[path.into()], month).map(drop)
}

fn names_a_credit_note(kind: &str) -> bool {
    let words = Words::of(kind);
    words.has("credit note|sales return|sale return")
        || words.as_slice().len() == 1 && words.has("return|cn|refund|crn")
}

fn add_rows(sales: &mut Sales, path: &Path, layout: &Layout, rows: &[Row], month: Period) -> Result<(), FileError> {
    let order = detect_order(rows.iter().map(|row| row.cell(layout.date))).unwrap_or_default();
    let columns = || layout.tax.iter().flatten().chain(&layout.taxable).chain(&layout.total);
    let mark =
        rows.iter().flat_map(|row| columns().map(|at| row.cell(*at))).fold(DecimalMark::default(), DecimalMark::after);
    let (mut own, mut elsewhere, mut seen) = (0, 0, BTreeSet::new());
    for row in rows {
        let problem = |problem: String| FileError::at(path, row.line, problem);
        let amount = |column: usize| match mark.with_point(row.cell(column).trim_end_matches(" Cr")) {
            text if ["", "-"].contains(&&*text) => Ok(Money::ZERO),
            text if may_mark_thousands(&text) => Err(problem(format!("{text:?} is not {UNAMBIGUOUS_AMOUNT}"))),
            text => {
                text.parse::<Money>().map_err(|_| problem(format!("{text:?} is not an amount; write it like 1,250.50")))
            }
        };
        let filled = |column: Option<usize>| column.map(|at| row.cell(at)).filter(|it| !["", "-"].contains(it));
        let is_a_note = filled(layout.note_date).or(filled(layout.note_number)).is_some()
            || layout.kinds.iter().any(|at| names_a_credit_note(row.cell(*at)));
        let is_cancelled = layout.states.iter().any(|at| Words::of(row.cell(*at)).has("cancelled|canceled|void|draft"));
        let date = match parse_date(filled(layout.note_date).unwrap_or(row.cell(layout.date)), order) {
            Some(date) => date,
            None if row.cells.iter().any(|cell| Words::of(cell).has("total"))
                || columns().all(|at| !row.cell(*at).contains(|c: char| c.is_ascii_digit())) =>
            {
                continue;
            }
            None => {
                return Err(problem(format!(
                    "{:?} is not a date; give each row one, like 31-07-2026",
                    row.cell(layout.date)
                )));
            }
        };
        if Period::of(date) != month || is_cancelled {
            elsewhere += usize::from(Period::of(date) != month);
            continue;
        }
        let [igst, cgst, sgst, cess] =
            layout.tax.each_ref().map(|columns| columns.iter().map(|at| amount(*at)).sum::<Result<Money, _>>());
        let tax = Heads { igst: igst?, cgst: cgst?, sgst: sgst?, cess: cess? };
        let [taxable, total] = [layout.taxable, layout.total].map(|column| column.map(amount).transpose());
        let (taxable, total) = (taxable?, total?);
        let value = taxable.unwrap_or(total.unwrap_or_default() - tax.total());
        if tax.is_zero() && total.is_some_and(|total| (total - value).abs() > Money::RUPEE) {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            sales
                .missing
                .push(format!("Row {} of {file} has no tax, yet its total is not its taxable value.", row.line));
        }
        if !tax.is_zero() && filled(layout.taxable.or(layout.total)).is_none() {
            return Err(problem("has tax and no value; fill the value in".into()));
        }
        if let Some(number) = filled(layout.number).filter(|_| !layout.is_by_line && !is_a_note)
            && !seen.insert((number, taxable, total))
        {
            return Err(problem(format!(
                "repeats the value of bill {number:?}; export one row for each bill, or a column with each line's taxable value"
            )));
        }
        let signed = |amount: Money| if is_a_note { -amount.abs() } else { amount };
        *(if tax.is_zero() { &mut sales.untaxed } else { &mut sales.taxable }) += signed(value);
        sales.tax += tax.map(signed);
        own += 1;
    }
    if own == 0 && elsewhere > 0 {
        return Err(FileError::new(path, format!("has no sale in {}; give that month's register", month.in_words())));
    }
    sales.notes.extend((own == 0).then(|| "A sales register that you gave has no sale in it.".into()));
    sales.notes.extend(
        (elsewhere > 0).then(|| {
            format!("The sales register has {} of other months, which are left out.", counted(elsewhere, "row"))
        }),
    );
    Ok(())
}

/// Her budget for a month, by name. A row with no month holds for every month that has no row of its own.
pub(crate) fn read_budget(home: &Path, month: Period) -> Result<Amounts, FileError> {
    let (path, mut budget) = (home.join(BUDGET), Amounts::new());
    if path.exists() {
        for record in Records::under(&path, &read_sheets(&path, Limit::LIST)?, &["name", "amount"], &["month"])?.iter()
        {
            let own = record.read("month", "a month; write it like 2026-10", |text| {
                Period::parse(text).or_else(|| parse_date(text, Default::default()).map(Period::of))
            })?;
            let (name, amount) =
                (record.text("name").to_owned(), Money::round(record.need("amount", record.amount("amount")?)?));
            match own {
                Some(own) if own == month => _ = budget.insert(name, amount),
                Some(_) => {}
                None => _ = budget.entry(name).or_insert(amount),
            }
        }
    }
    Ok(budget)
}
