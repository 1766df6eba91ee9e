//! Reads a bill from its pages by rules. No rule knows a supplier or a layout. They rest on what all bills share: a
//! value stands beside or under its label, a column under its heading, and the parts add up to the total.

mod figures;
mod headings;
mod in_words;
mod labels;
mod parties;
mod references;
mod sheet;
mod split;
mod table;
mod title;
mod totals;

use self::figures::Figure;
use self::sheet::Sheet;
pub(crate) use self::split::documents_in;
use super::{Bill, DocumentKind, Field, Page, SignedQr, Value};
use crate::domain::gst::Gstin;
use crate::support::pattern::pattern;

const MOST_CHOICES: usize = 40;

pattern!(IRN = r"irn[^0-9a-z]{0,3}(?:no|number)?[^0-9a-z]{0,4}([0-9a-f]{64})");
pattern!(SIGNATURE = r"signat|signed|\bsign\b|proprietor|partner\b");
pattern!(CURRENCY = r"[€£$]|\b(?:usd|eur|gbp|aed|cny|jpy|aud|cad|sgd|chf)\b");

/// Reads one document. `own` is her GSTIN, if it is known.
pub(crate) fn read(pages: &[Page], qr: Option<SignedQr>, own: Option<Gstin>) -> Bill {
    if title::is_agreement(pages) {
        return Bill { kind: DocumentKind::Agreement, ..Bill::default() };
    }
    let sheet = Sheet::of(pages);
    let titled = title::kind_of(&sheet);
    let mut bill = Bill { kind: titled.unwrap_or(DocumentKind::TaxInvoice), ..Bill::default() };
    let figures = figures::in_sheet(&sheet);
    let tables = table::all_in(&sheet, &figures);
    bill.lines = table::lines_of(&tables);
    bill.evidence.in_words = in_words::amounts_in(&sheet);
    parties::read(&sheet, own, &mut bill);
    references::read(&sheet, &mut bill);
    totals::read(&sheet, &figures, &tables, &mut bill);
    note_evidence(&sheet, &tables, &mut bill);
    bill.evidence.is_untitled = titled.is_none();
    if let Some(qr) = qr {
        qr.add_to(&mut bill, sheet.may_have_slips);
    }
    let has = |field| bill.values.contains_key(&field);
    if bill.evidence.is_untitled && !(has(Field::Total) && (has(Field::SupplierGstin) || has(Field::Number))) {
        bill.kind = DocumentKind::Unknown;
    }
    bill
}

fn note_evidence(sheet: &Sheet, tables: &[table::Table], bill: &mut Bill) {
    let evidence = &mut bill.evidence;
    let lines: Vec<String> = sheet.rows.iter().map(|row| row.iter().map(|it| it.lower() + " ").collect()).collect();
    let text = lines.join("\n");
    evidence.irn = IRN.captures(&text.replace([' ', '\n', '-'], "")).map(|found| found[1].to_owned());
    evidence.has_signature = SIGNATURE.is_match(&text) || evidence.irn.is_some();
    evidence.has_hsn = tables.iter().any(table::Table::has_hsn) || text.contains("hsn") || text.contains("sac");
    let has_gst = Field::TAXES.iter().any(|field| bill.values.contains_key(field));
    let is_in_rupees = has_gst || ["₹", "inr", "rupee", "rs."].iter().any(|mark| text.contains(mark));
    evidence.foreign_currency = CURRENCY.find(&text).filter(|_| !is_in_rupees).map(|it| it.as_str().to_uppercase());
}

/// All that is printed on the pages and could be this field. The model may choose only among these.
pub(crate) fn choices(pages: &[Page], kind: DocumentKind, field: Field) -> Vec<Value> {
    let sheet = Sheet::of(pages);
    let all = match field {
        Field::SupplierGstin | Field::BuyerGstin => parties::all_gstins(&sheet),
        Field::Number => references::possible_numbers(&sheet, kind),
        Field::Date => references::possible_dates(&sheet, kind),
        // Totals come last on a bill, so the last figures are the ones to keep.
        _ if field.is_amount() => (figures::in_sheet(&sheet).iter().rev().filter(|it| it.is_money()))
            .map(|it| Value::printed(Figure::amount(it), it.spot))
            .collect(),
        _ => Vec::new(),
    };
    let mut distinct: Vec<Value> = Vec::new();
    for value in all {
        if distinct.len() < MOST_CHOICES && distinct.iter().all(|other| other.text != value.text) {
            distinct.push(value);
        }
    }
    distinct
}
