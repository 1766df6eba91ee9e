//! Tells what kind of document a page is.

use super::sheet::{Cell, Sheet, best};
use crate::domain::bills::{DocumentKind, Page};
use crate::support::pattern::pattern;

const LONGEST_TITLE: usize = 70;
const ROWS_THAT_MAY_HOLD_THE_TITLE: usize = 22;
const FEWEST_WORDS_IN_AN_AGREEMENT: usize = 60;

pattern!(
    TITLE = r"(?x)
    (?<quotation>pro[\ -]?forma(?:\ ?invoice)?|quotation|\bquote\b|\bestimate\b)
    | (?<credit>credit\ ?(?:note|memo)|sales?\ return) | (?<debit>debit\ ?(?:note|memo)|supplementary\ invoice)
    | (?<supply>bill\ ?of\ ?supply) | (?<order>(?:purchase|work)\ ?order)
    | (?<delivery>(?:delivery|d[ie]spatch|goods\ receipt)\ ?(?:note|challan|slip)|\bchallan\b|packing\ (?:slip|list))
    | (?<way>e[\ -]?way\ ?bill) | (?<invoice>[il1]nvoice|(?:cash|credit)\ ?memo|\bbill\b)"
);
// What follows the name of a kind when it is a label, as in "Delivery Note Date", and what comes before it in a sentence.
pattern!(LABEL_ENDING = r"^\W*(?:no\b|num|date|dt\b|to\b|from\b|value|amount|total|details|ref|type|period)|^ ?[:#]");
pattern!(OF_ANOTHER = r"\b(?:this|against|generated|of|on|the|per|ref|your|our)\b");
pattern!(AGREEMENT = r"agreement|contract|memorandum of understanding|terms of (?:supply|business)");
pattern!(BINDING = r"\b(?:shall|hereby|party|parties|agrees?d?|terminat\w+|will)\b");

/// What a page calls itself.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Title {
    Of(DocumentKind),
    WayBill,
}

pub(super) fn title_of(sheet: &Sheet) -> Option<Title> {
    let mut heights: Vec<f32> = sheet.cells().map(|cell| cell.phrase.spot.height()).collect();
    heights.sort_by(f32::total_cmp);
    let usual = *heights.get(heights.len() / 2)?;
    let scored = |cell: Cell| {
        let (title, is_label) = named_in(&cell.phrase.lower())?;
        let size = (cell.phrase.spot.height() / usual).min(2.0);
        let is_capitals = !cell.phrase.text.contains(|c: char| c.is_ascii_lowercase());
        let standing = 2.0 * size + f32::from(is_capitals) - 0.25 * cell.row as f32;
        // Invoices cite orders, challans and e-way bills, so such a label says nothing of the document's own kind.
        match (is_label, title) {
            (false, _) => Some((title, standing)),
            (true, Title::WayBill) => None,
            (true, Title::Of(DocumentKind::PurchaseOrder | DocumentKind::DeliveryNote)) => Some((title, -30.0)),
            (true, Title::Of(_)) => Some((title, standing - 10.0)),
        }
    };
    let cells = sheet.cells().take_while(|cell| cell.row < ROWS_THAT_MAY_HOLD_THE_TITLE);
    best(cells.filter_map(scored), |(_, score)| *score).map(|(title, _)| title)
}

pub(super) fn kind_of(sheet: &Sheet) -> Option<DocumentKind> {
    let is_of_composition = || sheet.cells().any(|cell| cell.phrase.lower().contains("composition taxable person"));
    match title_of(sheet)? {
        Title::Of(DocumentKind::TaxInvoice) if is_of_composition() => Some(DocumentKind::BillOfSupply),
        Title::Of(kind) => Some(kind),
        Title::WayBill => Some(DocumentKind::DeliveryNote),
    }
}

pub(super) fn is_title(text: &str) -> bool {
    named_in(text).is_some()
}

/// The kind that a phrase names, and whether it does so as a label.
fn named_in(text: &str) -> Option<(Title, bool)> {
    let found = TITLE.captures(text).filter(|_| text.len() <= LONGEST_TITLE)?;
    let whole = found.get(0)?;
    let (before, after) = (&text[..whole.start()], &text[whole.end()..]);
    if OF_ANOTHER.is_match(before) || after.trim_start().starts_with("to") {
        return None;
    }
    let is_also_an_invoice = after.contains("cum") && after.contains("invoice");
    let kinds = [
        ("quotation", DocumentKind::Quotation),
        ("credit", DocumentKind::CreditNote),
        ("debit", DocumentKind::DebitNote),
        ("supply", DocumentKind::BillOfSupply),
        ("order", DocumentKind::PurchaseOrder),
        ("delivery", DocumentKind::DeliveryNote),
        ("invoice", DocumentKind::TaxInvoice),
    ];
    let title = match kinds.into_iter().find(|(group, _)| found.name(group).is_some()) {
        _ if is_also_an_invoice => Title::Of(DocumentKind::TaxInvoice),
        Some((_, kind)) => Title::Of(kind),
        None => Title::WayBill,
    };
    // "e-Invoice" captions a QR code, on a credit note too.
    Some((title, LABEL_ENDING.is_match(after) || before == "e-"))
}

/// An agreement is mostly sentences that bind, where a bill is mostly short cells.
pub(super) fn is_agreement(pages: &[Page]) -> bool {
    let lines: Vec<String> = pages.iter().take(2).flat_map(|page| page.lines("\t")).collect();
    let words = |line: &String| line.split_whitespace().count();
    let is_prose = |line: &&String| words(line) >= 8 && line.matches('\t').count() <= 1;
    let (all, in_prose): (usize, usize) =
        (lines.iter().map(words).sum(), lines.iter().filter(is_prose).map(words).sum());
    let text = lines.join(" ").to_lowercase();
    let binds = BINDING.find_iter(&text).count() >= if AGREEMENT.is_match(&text) { 3 } else { 8 };
    let is_titled_a_bill = || {
        let is_title = |line: &String| words(line) <= 4 && !AGREEMENT.is_match(&line.to_lowercase());
        lines.iter().take(6).filter(|line| is_title(line)).any(|line| named_in(&line.to_lowercase()).is_some())
    };
    all >= FEWEST_WORDS_IN_AN_AGREEMENT && in_prose * 10 >= all * 6 && binds && !is_titled_a_bill()
}
