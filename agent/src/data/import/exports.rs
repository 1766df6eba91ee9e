//! Reads the CSV exports of Shopify, GoKwik and NimbusPost, a row at a time.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::civil::Date;

use super::decimals::DecimalMark;
use super::table::{Sheet, check_one, sheets};
use super::text::read_bytes;
use super::{Limit, Row};
use crate::domain::columns::DateOrder;
use crate::domain::dates::parse_date;
use crate::domain::money::{Money, UNAMBIGUOUS_AMOUNT, may_mark_thousands};
use crate::domain::sales::{Source, order_key};
use crate::support::file_error::FileError;
use crate::support::fingerprint::fingerprint;
use crate::support::words::Words;

#[derive(Clone, Copy, PartialEq)]
enum FieldType {
    Text,
    Id,
    Money,
    Date,
    Count,
}

/// A field of an export: its name in raw rows and in the settings, its usual heading, its type, and whether it is
/// required.
type Field = (&'static str, &'static str, FieldType, bool);

const SHOPIFY: &[Field] = &[
    ("order", "Name", FieldType::Id, true),
    ("date", "Created at", FieldType::Date, true),
    ("amount", "Total", FieldType::Money, true),
    ("financial_status", "Financial Status", FieldType::Text, true),
    ("cancelled", "Cancelled at", FieldType::Date, true),
    ("refunded", "Refunded Amount", FieldType::Money, true),
    ("fulfillment_status", "Fulfillment Status", FieldType::Text, false),
    ("currency", "Currency", FieldType::Text, false),
    ("tax", "Taxes", FieldType::Money, false),
    ("method", "Payment Method", FieldType::Text, false),
    ("product", "Lineitem name", FieldType::Text, false),
    ("sku", "Lineitem sku", FieldType::Text, false),
    ("quantity", "Lineitem quantity", FieldType::Count, false),
    ("price", "Lineitem price", FieldType::Money, false),
    ("email", "Email", FieldType::Text, false),
    ("phone", "Phone", FieldType::Text, false),
    ("billing_name", "Billing Name", FieldType::Text, false),
    ("billing_phone", "Billing Phone", FieldType::Text, false),
    ("shipping_name", "Shipping Name", FieldType::Text, false),
    ("shipping_phone", "Shipping Phone", FieldType::Text, false),
    ("city", "Shipping City", FieldType::Text, false),
    ("state", "Shipping Province Name", FieldType::Text, false),
    ("state_code", "Shipping Province", FieldType::Text, false),
];
const GOKWIK: &[Field] = &[
    ("order", "Merchant Order ID", FieldType::Id, true),
    ("date", "Order Date", FieldType::Date, true),
    ("amount", "Amount", FieldType::Money, true),
    ("method", "Payment Method", FieldType::Text, true),
    ("status", "Payment Status", FieldType::Text, true),
    ("risk", "RTO Risk", FieldType::Text, false),
    ("id", "Payment ID", FieldType::Text, false),
];
const NIMBUSPOST: &[Field] = &[
    ("order", "Order ID", FieldType::Id, true),
    ("awb", "AWB", FieldType::Id, true),
    ("status", "Status", FieldType::Text, true),
    ("date", "Shipment Date", FieldType::Date, true),
    ("closed", "Delivery Date", FieldType::Date, true),
    ("cod", "COD Amount", FieldType::Money, true),
    ("remitted", "Remitted Amount", FieldType::Money, true),
    ("courier", "Courier", FieldType::Text, false),
];
/// What exports write in a cell that has nothing to say.
const BLANKS: [&str; 6] = ["", "-", "NA", "N/A", "null", "NULL"];

pub(crate) struct Export {
    path: PathBuf,
    source: Source,
    sheet: Sheet,
    header: Row,
    /// For each column, its field's name if it has one, and else its heading.
    keys: Vec<String>,
    fields: Vec<(usize, Field)>,
    mark: DecimalMark,
    pub(crate) sha256: String,
    pub(crate) is_month_first: bool,
    /// The newest date in it.
    pub(crate) latest: Option<Date>,
    pub(crate) notes: Vec<String>,
}

/// One row of an export, after it has been checked.
pub(crate) struct RawRow {
    pub(crate) line: usize,
    /// Identifies what a later export replaces as a whole: all of an order's rows, or one shipment.
    pub(crate) key: String,
    /// The row's amount, if it states one. The marts are later tested against these amounts.
    pub(crate) paise: Option<i64>,
    /// A number that grows with refunds, remittances and final statuses. Those are never undone, so of two versions of
    /// a row, the one with the higher number is the newer.
    pub(crate) progress: i64,
    pub(crate) json: String,
}

pub(crate) fn day_of(text: &str, is_month_first: bool) -> Option<Date> {
    parse_date(text, if is_month_first { DateOrder::MonthFirst } else { DateOrder::DayFirst })
}

pub(crate) fn paise_of(text: &str) -> Option<i64> {
    text.trim_start_matches('\'').parse::<Money>().ok()?.paise().try_into().ok()
}

fn fields_of(source: Source) -> &'static [Field] {
    match source {
        Source::Shopify => SHOPIFY,
        Source::Gokwik => GOKWIK,
        Source::Nimbuspost => NIMBUSPOST,
        Source::Whatsapp => &[],
    }
}

impl Export {
    /// Opens an export. `named` is the source's table in the settings, which maps fields to headings.
    pub(crate) fn open(path: &Path, source: Source, named: &BTreeMap<String, String>) -> Result<Self, FileError> {
        let settings = format!("[sales.{source}] in munshi.toml");
        if let Some(key) =
            named.keys().find(|key| *key != "date_order" && fields_of(source).iter().all(|(name, ..)| name != key))
        {
            let known: Vec<&str> = fields_of(source).iter().map(|(name, ..)| *name).collect();
            return Err(FileError::new(
                path,
                format!("{settings} has the key {key:?}; its keys are {}, date_order", known.join(", ")),
            ));
        }
        let heading = |(name, usual, ..): &Field| named.get(*name).map_or(*usual, String::as_str).to_owned();
        let is_needed = |field: &&Field| field.3 || named.contains_key(field.0);
        let missing = |row: &Row| {
            fields_of(source)
                .iter()
                .filter(is_needed)
                .map(heading)
                .filter(|it| row.column(it).is_none())
                .collect::<Vec<_>>()
        };
        let bytes = read_bytes(path, Limit::RECORDS)?;
        let (sha256, mut headers) = (fingerprint(&bytes), Vec::new());
        let mut sheets = sheets(path, bytes, Limit::RECORDS)?;
        let mut filled = Vec::new();
        for (at, sheet) in sheets.iter().enumerate() {
            let opening = sheet.first_rows(path, 20)?;
            // A sheet with nothing under its headings is a blank form.
            if opening.iter().rev().skip(1).any(|row| missing(row).is_empty()) {
                filled.push(at);
            }
            headers.extend(opening.into_iter().map(|row| (at, row)));
        }
        check_one(path, filled.iter().map(|at| &sheets[*at]))?;
        headers.retain(|(at, _)| filled.is_empty() || filled.contains(at));
        let headings = |row: &Row| row.cells.iter().filter(|cell| cell.contains(char::is_alphabetic)).count().min(4);
        let likeliest =
            headers.into_iter().min_by_key(|(_, row)| (missing(row).len(), std::cmp::Reverse(headings(row))));
        let (at, header) = likeliest.ok_or_else(|| FileError::new(path, "is empty"))?;
        if let lacking @ [_, ..] = missing(&header).as_slice() {
            let (lacking, found) = (lacking.join("\", \""), header.cells.join(" | "));
            return Err(FileError::new(
                path,
                format!(
                    "has no column \"{lacking}\". Its headings are: {found}. If it is a {source} export, name the right ones under {settings}"
                ),
            ));
        }
        let fields: Vec<(usize, Field)> =
            fields_of(source).iter().filter_map(|field| Some((header.column(&heading(field))?, *field))).collect();
        let is_repeated = |column: usize| {
            header.cells.iter().filter(|other| other.eq_ignore_ascii_case(&header.cells[column])).count() > 1
        };
        if let Some((column, _)) = fields.iter().find(|(column, _)| is_repeated(*column)) {
            return Err(FileError::at(
                path,
                header.line,
                format!("two columns are headed {:?}; keep one", header.cells[*column]),
            ));
        }
        // Other headings are put in brackets, so that none can be mistaken for the name of a field.
        let mut keys: Vec<String> = header.cells.iter().map(|heading| format!("[{heading}]")).collect();
        for (column, (name, ..)) in &fields {
            if !std::mem::replace(&mut keys[*column], (*name).into()).starts_with('[') {
                return Err(FileError::new(
                    path,
                    format!("{settings} gives the column {:?} two meanings", header.cells[*column]),
                ));
            }
        }
        let (sheet, notes) = (sheets.swap_remove(at), Vec::new());
        let mut export = Self {
            path: path.into(),
            source,
            sheet,
            header,
            keys,
            fields,
            mark: DecimalMark::default(),
            sha256,
            is_month_first: false,
            latest: None,
            notes,
        };
        let stated =
            named.get("date_order").map(|order| serde_json::from_value::<DateOrder>(order.as_str().into())).transpose();
        export.detect_date_order(stated.map_err(|_| {
            FileError::new(path, format!("date_order under {settings} must be day-first or month-first"))
        })?)?;
        export.detect_decimal_mark()?;
        Ok(export)
    }

    /// A short hash of how the file is interpreted. It changes when the settings would turn the same file into
    /// different rows.
    pub(crate) fn reading(&self) -> String {
        fingerprint(format!("{} {}", self.keys.join("|"), self.is_month_first))[..8].into()
    }

    fn rows(&self, mut visit: impl FnMut(usize, &[&str]) -> bool) -> Result<(), FileError> {
        let is_header =
            |cells: &[&str]| cells.iter().map(|cell| cell.trim_start_matches('\u{feff}')).eq(&self.header.cells);
        self.sheet.walk(&self.path, |line, cells| line <= self.header.line || is_header(cells) || visit(line, cells))
    }

    fn columns_of(&self, field_type: FieldType) -> impl Iterator<Item = usize> {
        self.fields.iter().filter(move |(_, field)| field.2 == field_type).map(|(column, _)| *column)
    }

    fn detect_decimal_mark(&mut self) -> Result<(), FileError> {
        let mut mark = self.mark;
        self.rows(|_, cells| {
            let amounts = self.columns_of(FieldType::Money).filter_map(|column| cells.get(column).copied());
            mark = amounts.fold(mark, DecimalMark::after);
            mark != DecimalMark::Point
        })?;
        self.mark = mark;
        self.notes
            .extend((mark == DecimalMark::Comma).then(|| "It writes decimals with a comma, and was read so.".into()));
        Ok(())
    }

    /// Decides the date order. It is the source's usual order, unless all the unambiguous dates show the other one, as
    /// happens after a save in Excel.
    fn detect_date_order(&mut self, stated: Option<DateOrder>) -> Result<(), FileError> {
        let (mut needs, mut latest, mut is_ambiguous) = ([false; 2], [None; 2], false);
        self.rows(|_, cells| {
            for text in self.columns_of(FieldType::Date).filter_map(|column| cells.get(column)) {
                let days = [false, true].map(|is_month_first| day_of(text, is_month_first));
                is_ambiguous |= days[0].zip(days[1]).is_some_and(|(a, b)| a != b);
                for order in 0..2 {
                    needs[order] |= days[order].is_some() && days[1 - order].is_none();
                    latest[order] = latest[order].max(days[order]);
                }
            }
            true
        })?;
        let usual = (self.source != Source::Shopify).then_some(self.source == Source::Gokwik);
        let told = (needs[0] != needs[1]).then_some(needs[1]);
        if stated.is_none() && told.or(usual).is_none() && is_ambiguous {
            return Err(FileError::new(
                &self.path,
                "has dates that could be day first or month first, so a spreadsheet has rewritten them; import the file as Shopify gave it, or set date_order under [sales.shopify]",
            ));
        }
        self.is_month_first = stated.map(|order| order == DateOrder::MonthFirst).or(told).or(usual).unwrap_or(false);
        if stated.is_none() && usual.is_some_and(|usual| usual != self.is_month_first) {
            self.notes.push(format!(
                "Its dates can only be {} first, and were read so.",
                if self.is_month_first { "month" } else { "day" }
            ));
        }
        self.latest = latest[usize::from(self.is_month_first)];
        Ok(())
    }

    /// Passes each row to `land`. Stops at the first row that is invalid, or for which `land` fails.
    pub(crate) fn walk<E: From<FileError>>(&self, mut land: impl FnMut(RawRow) -> Result<(), E>) -> Result<(), E> {
        let mut result = Ok(());
        self.rows(|line, cells| {
            result = match self.checked(line, cells) {
                Ok(row) => row.map_or(Ok(()), &mut land),
                Err(problem) => Err(FileError::at(&self.path, line, problem).into()),
            };
            result.is_ok()
        })?;
        result
    }

    /// Checks one row. Returns `None` for a row of totals that someone has added.
    fn checked(&self, line: usize, cells: &[&str]) -> Result<Option<RawRow>, String> {
        let cell = |column: usize| cells.get(column).copied().filter(|cell| !BLANKS.contains(cell));
        let field =
            |name: &str| self.fields.iter().find(|(_, field)| field.0 == name).and_then(|(column, _)| cell(*column));
        let paise = |text: &str| paise_of(&self.mark.with_point(text));
        if field("date").is_none()
            && cells.iter().any(|cell| ["total", "grand total"].contains(&cell.to_lowercase().trim_end_matches(':')))
        {
            return Ok(None);
        }
        if let Some(extra) = cells.iter().skip(self.keys.len()).find(|cell| !cell.is_empty()) {
            return Err(format!(
                "{extra:?} is under no heading, so the row's columns have slipped; export the file again"
            ));
        }
        if self.fields.iter().any(|(column, field)| field.3 && *column >= cells.len())
            && field("amount").or(field("awb")).is_some()
        {
            return Err("the row stops short; the file may have been cut, so export it again".into());
        }
        for (column, (.., field_type, _)) in &self.fields {
            let Some(text) = cell(*column) else { continue };
            let wanted = match field_type {
                FieldType::Money if paise(text).is_none_or(|paise| paise < 0) => "an amount like 1250.50",
                FieldType::Money if may_mark_thousands(&self.mark.with_point(text)) => UNAMBIGUOUS_AMOUNT,
                FieldType::Date if day_of(text, self.is_month_first).is_none() => {
                    "a date, in the order that the rest of the file has"
                }
                FieldType::Count if text.strip_suffix(".0").unwrap_or(text).parse::<u32>().is_err() => "a whole number",
                FieldType::Id if text.contains("E+") => {
                    "an id: a spreadsheet has shortened it, so import the file as it was exported"
                }
                _ => continue,
            };
            return Err(format!("{text:?} under {:?} is not {wanted}", self.header.cells[*column]));
        }
        if let Some(other) = field("currency").filter(|code| !code.eq_ignore_ascii_case("INR")) {
            return Err(format!("the order is in {other}, and Munshi adds up only rupees; export those orders apart"));
        }
        let order = field("order").ok_or("the row has no order id; fill it in, or remove the row")?;
        let (key, amount) = match self.source {
            Source::Nimbuspost => (
                format!(
                    "{} {}",
                    order.to_lowercase().replace(['#', ' '], ""),
                    // A spreadsheet drops leading zeros.
                    field("awb").unwrap_or("").trim_start_matches(['\'', '0']).to_lowercase()
                ),
                Some(field("cod").and_then(paise).unwrap_or(0)),
            ),
            _ => (order_key(order), field("amount").and_then(paise)),
        };
        let says = |name, words| field(name).is_some_and(|status| Words::of(status).has(words));
        let steps = [
            field("cancelled").is_some(),
            says("financial_status", "paid|refunded|voided|expired"),
            says("financial_status", "refunded"),
            says("fulfillment_status", "fulfilled|restocked"),
            self.source == Source::Nimbuspost && says("status", "delivered|rto|returned|lost|cancelled"),
        ];
        let settled = field("refunded").or(field("remitted")).and_then(paise).unwrap_or(0);
        let progress = settled.saturating_add(steps.into_iter().map(i64::from).sum());
        // The marts read every amount with a point.
        let stored = |column: usize| match self.mark == DecimalMark::Comma
            && self.columns_of(FieldType::Money).any(|it| it == column)
        {
            true => cell(column).map(|text| self.mark.with_point(text)),
            false => cell(column).map(Cow::from),
        };
        let (filled, mut json) =
            ((0..self.keys.len()).filter_map(|column| Some((&self.keys[column], stored(column)?))), Vec::new());
        serde::Serializer::collect_map(&mut serde_json::Serializer::new(&mut json), filled)
            .map_err(|error| error.to_string())?;
        Ok(Some(RawRow {
            line,
            key,
            paise: amount,
            progress,
            json: String::from_utf8(json).map_err(|error| error.to_string())?,
        }))
    }
}
