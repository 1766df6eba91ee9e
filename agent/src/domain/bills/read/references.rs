//! Reads what stands beside or under a label: a bill's number and date, its order, and its place of supply.

use jiff::civil::Date;
use regex::Regex;

use super::headings;
use super::sheet::{Cell, Sheet, best, has_digit, without_lead};
use crate::domain::bills::{Bill, DocumentKind, Field, Spot, Value, states};
use crate::domain::columns::DateOrder;
use crate::domain::dates::{detect_order, parse_date};
use crate::support::pattern::pattern;

/// OCR reads clean print with more confidence than this, and nothing checks a number or a date.
const SURE_OCR: f32 = 0.9;
const LONGEST_NUMBER: usize = 30;

pattern!(
    NUMBER_LABEL = r"(?x)
    (?: n[o0]s?\b | \bnum(?:ber)?\b | \# | \bid\b | \bref(?:erence)?\b(?:\.?\ ?no\b)? ) \.? (?:\ ?(?:&|and|/)\ ?(?:date|dt)\b)?
    | (?:invoice|bill|note|order) (?:no|number|\ ?:|\ [-–]\ ) | ^(?:tax\ )?invoice\  | \border$"
);
pattern!(DATE_LABEL = r"(?:dated?|\bdt\b|issued(?: on)?)(?: of [a-z]+)?(?: ?(?:&|and|/)? ?time)?|दिनांक");
pattern!(
    DATE = r"(?:[0-9]{1,2}(?:st|nd|rd|th)?[ ./-]{0,2}[a-z]{3,9}[ ,./'-]{0,2}[0-9]{2}(?:[0-9]{2})?|[a-z]{3,9}\.? ?[0-9]{1,2}(?:st|nd|rd|th)?, ?[0-9]{4}|[0-9]{4}[./-][0-9]{1,2}[./-][0-9]{1,2}|[0-9]{1,2} ?[./-] ?[0-9]{1,2} ?[./-] ?(?:[0-9]{4}|[0-9]{2}))"
);
pattern!(LETTERS_MEET_DIGITS = r"([a-z]{3,})");
// The twelve digits are an e-way bill's number, which Tally prints in the same box as the bill's own.
pattern!(NEXT_LABEL = r"\s+[0-9]{12}$|\s+(?:dated?|dt)\b|\s+[a-z. ]{3,}:|\s*[|,(]");
pattern!(BARE_LABEL = r"^(?:no|number|date)\W*$");
pattern!(OF_ORDER = r"\border|\bp\.? ?o\b");
pattern!(OF_ANOTHER = r"way|\borig|against|\bagst|\bref|\bdue\b|\back\b|d[ie]spatch|\blr\b|shipping|prev");
// What a bill gives a number to, that is not a document at all.
pattern!(
    OF_A_THING = r"ph|mob|tel|fax|contact|gst|pan|tin|cin|a/c|acc|plot|shop|flat|door|road|sector|veh|lorry|truck|cust|lic|reg|challan"
);
pattern!(WORDS_OF_ANY_LABEL = r"number|n[o0]s?\b|\bnum\b|\bid\b|dated?|\bdt\b|time|\bof\b|\band\b|दिनांक");
pattern!(OF_INVOICE = r"[il1]nvoice|\binv\b|\bbill\b|\bmemo\b|supply");
pattern!(OF_ANY = r"voucher|\bvch\b|\bdoc(?:ument)?\b|issue|receipt|serial|\bs[lr]\b");
pattern!(OF_NOTE = r"note|memo|\b[cd]\.?/? ?n\b|return");
pattern!(OF_QUOTATION = r"quot|estimate|forma|\bp\.?i\b|offer");
pattern!(OF_DELIVERY = r"challan|delivery|\bd\.?c\b|note|\bgrn\b");
pattern!(PLACE_LABEL = r"place of(?: supply)?|\bp\.?o\.?s\b|state of supply");
pattern!(REVERSE_CHARGE = r"revers\w* ?charge[a-z ]*?\W*(?:\(y(?:es)?/no?\))?\W*\b(yes|no|y|n|not applicable)\b\W*$");

/// Whose number or date a label is for.
#[derive(Clone, Copy, PartialEq)]
enum Whose {
    Own,
    /// The label is just "No." or "Date".
    Unsaid,
    /// An invoice's, on a document of another kind. Some programs keep that label, and others cite an invoice by it.
    AnInvoices,
    AnOrders,
    Anothers,
    /// The label is in words that are not known here, or is just "Ref".
    Unknown,
}

impl Whose {
    fn of(label: &str, kind: DocumentKind) -> Self {
        let words = &*WORDS_OF_ANY_LABEL.replace_all(label, " ");
        let own = match kind {
            DocumentKind::CreditNote | DocumentKind::DebitNote => &OF_NOTE,
            DocumentKind::Quotation => &OF_QUOTATION,
            DocumentKind::PurchaseOrder => &OF_ORDER,
            DocumentKind::DeliveryNote => &OF_DELIVERY,
            _ => &OF_INVOICE,
        };
        let is_an_order = OF_ORDER.is_match(words) && kind != DocumentKind::PurchaseOrder;
        let is_a_delivery = words.contains("delivery") && kind != DocumentKind::DeliveryNote;
        match words.chars().filter(|c| c.is_alphabetic()).count() {
            0..=1 if !is_an_order => Self::Unsaid,
            _ if is_an_order => Self::AnOrders,
            _ if words.trim_matches(|c: char| !c.is_alphabetic()) == "ref" => Self::Unknown,
            _ if is_a_delivery || OF_ANOTHER.is_match(words) => Self::Anothers,
            _ if own.is_match(words) || OF_ANY.is_match(words) => Self::Own,
            _ if OF_INVOICE.is_match(words) => Self::AnInvoices,
            _ if OF_A_THING.is_match(words) => Self::Anothers,
            _ => Self::Unknown,
        }
    }
}

/// Text that may be a label's value: the rest of its phrase, the phrase on its right, or the one under it.
#[derive(Clone, Copy)]
struct Beside<'a> {
    cell: Cell<'a>,
    start: usize,
    /// What it loses for being further from the label.
    cost: f32,
}

impl<'a> Beside<'a> {
    fn text(&self) -> &'a str {
        without_lead(&self.cell.phrase.text[self.start..])
    }

    fn value(&self, text: impl ToString) -> Value {
        let phrase = self.cell.phrase;
        let value = Value::printed(text, phrase.spot_of(self.start..phrase.text.len()));
        value.unsure_if(phrase.confidence < SURE_OCR, "the print there is unclear")
    }
}

/// Each label that `pattern` finds, with the words that lead up to it and the places where its value may be.
fn labels<'a>(sheet: &Sheet<'a>, pattern: &Regex) -> Vec<(String, Vec<Beside<'a>>)> {
    let (heading_rows, mut found) = (headings::all_in(sheet), Vec::new());
    for cell in sheet.cells().filter(|cell| heading_rows.iter().all(|(rows, _)| !rows.contains(&cell.row))) {
        let text = cell.phrase.lower();
        let mut used = 0;
        for label in pattern.find_iter(&text).filter(|label| !text[label.end()..].starts_with(" of ")) {
            let after_a_value = text[..label.start()].rfind(|c: char| c.is_ascii_digit() || ":|,".contains(c));
            let start = after_a_value.map_or(0, |at| at + 1).max(std::mem::replace(&mut used, label.end()));
            let mut words = text[start..label.end()].to_owned();
            let spot = cell.phrase.spot_of(start..label.end());
            // A label in a narrow box wraps, as "Invoice" over "No".
            let upper = sheet.above(cell.row, spot, 0.5).filter(|_| BARE_LABEL.is_match(&text));
            let is_unfinished = |it: &Cell| !it.phrase.text.contains([':', '.']) && !has_digit(&it.phrase.text);
            if let Some(upper) = upper.filter(is_unfinished).filter(|it| it.phrase.text.len() < 20) {
                words = format!("{} {words}", upper.phrase.lower());
            }
            let rest = Beside { cell, start: label.end(), cost: 0.0 };
            let beside = |cell: Option<Cell<'a>>, cost| cell.map(|cell| Beside { cell, start: 0, cost });
            let right = beside(sheet.right_of(cell), 0.1).filter(|_| rest.text().is_empty());
            let below = beside(sheet.below(cell.row, spot, 5.0), 0.3).filter(|_| !has_digit(rest.text()));
            found.push((words, [Some(rest), right, below].into_iter().flatten().collect()));
        }
    }
    found
}

struct Found {
    value: Value,
    whose: Whose,
    weight: f32,
    row: usize,
}

fn number_in(sheet: &Sheet, beside: &Beside) -> Option<Value> {
    let text = beside.text();
    let end = NEXT_LABEL.find(&text.to_ascii_lowercase()).map_or(text.len(), |next| next.start());
    let number = text[..end].trim().trim_end_matches('.');
    let is_a_word = |part: &str| part.len() > 3 && part.chars().all(char::is_alphabetic) && part != part.to_uppercase();
    let is_plain = |c: char| c.is_alphanumeric() || " /-_.\\".contains(c);
    let is_in_an_address = text[end..].trim_start().starts_with(',');
    let is_a_number = number.len() <= LONGEST_NUMBER && number.chars().all(is_plain) && number.split(' ').count() <= 3;
    if !is_a_number || is_in_an_address || number.split(' ').any(is_a_word) {
        return None;
    }
    let value = beside.value(number.replace(" /", "/").replace("/ ", "/"));
    let is_its_end = |next: &Cell| {
        let (own, spot) = (&next.phrase.text, value.spot.unwrap_or_default());
        let is_aligned =
            (next.phrase.spot.left - spot.left).abs().min((next.phrase.spot.centre() - spot.centre()).abs());
        let is_a_scrap = has_digit(own) && !own.contains([' ', ':']) && date_in(own, DateOrder::DayFirst).is_none();
        let has_a_label = sheet.left_of(*next).zip(sheet.left_of(beside.cell)).is_some_and(|(it, label)| {
            beside.cost == 0.1 && (it.phrase.spot.left - label.phrase.spot.left).abs() < spot.height()
        });
        is_a_scrap && (number.ends_with(['/', '-']) || number.len() >= 8 && is_aligned < spot.height() && !has_a_label)
    };
    match value.spot.and_then(|spot| sheet.below(beside.cell.row, spot, 0.7)).filter(is_its_end) {
        Some(next) => {
            let (text, spot) = (value.text + &next.phrase.text, value.spot.map(|it| it.joined(next.phrase.spot)));
            Some(
                Value { text, spot, ..value }
                    .unsure_if(!number.ends_with(['/', '-']), "it seems to run over two lines"),
            )
        }
        None => Some(value.unsure_if(number.ends_with(['/', '-']), "it seems to be cut short"))
            .filter(|_| has_digit(number)),
    }
}

fn numbers(sheet: &Sheet, kind: DocumentKind) -> Vec<Found> {
    let found = |(words, places): (String, Vec<Beside>)| {
        let whose = Whose::of(&words, kind);
        let weight = match whose {
            Whose::Own => 4.0,
            Whose::Unsaid => 2.5,
            Whose::AnInvoices => 1.5,
            Whose::AnOrders | Whose::Anothers | Whose::Unknown => 0.0,
        };
        let read = places.iter().filter_map(|place| {
            let value = number_in(sheet, place)?;
            let looks_like_a_date =
                date_in(&value.text, DateOrder::DayFirst).is_some_and(|(_, at)| at == (0..value.text.len()));
            let weight = weight - place.cost - 2.5 * f32::from(looks_like_a_date);
            Some(Found { value, whose, weight, row: place.cell.row })
        });
        best(read, |it| it.weight)
    };
    labels(sheet, &NUMBER_LABEL).into_iter().filter_map(found).collect()
}

/// The first date in `text`, and its bytes.
fn date_in(text: &str, order: DateOrder) -> Option<(Date, std::ops::Range<usize>)> {
    let text = text.to_ascii_lowercase();
    let is_in_a_code = |at: usize| text[..at].ends_with(|c: char| c.is_ascii_digit() || c == '/');
    let mut written = DATE.find_iter(&text).filter(|found| !is_in_a_code(found.start()));
    written.find_map(|found| {
        Some((parse_date(&LETTERS_MEET_DIGITS.replace_all(found.as_str(), " $1 "), order)?, found.range()))
    })
}

fn dates(sheet: &Sheet, kind: DocumentKind, number: Option<(usize, Spot)>) -> Vec<Found> {
    let texts: Vec<String> = sheet.cells().map(|cell| cell.phrase.lower()).collect();
    let order = detect_order(texts.iter().flat_map(|text| DATE.find_iter(text)).map(|it| it.as_str()));
    let order = order.unwrap_or(DateOrder::DayFirst);
    // Of several bare "Dated" labels, the bill's own stands nearest to its number.
    let nearness = |row: usize| number.map_or(0.0, |(own, _)| 1.2 / (1.0 + own.abs_diff(row) as f32));
    let mut found: Vec<Found> = Vec::new();
    for (words, places) in labels(sheet, &DATE_LABEL) {
        let whose = Whose::of(&words, kind);
        let weight = match whose {
            Whose::Own => 5.0,
            Whose::Unsaid => 3.0,
            Whose::AnInvoices => 1.5,
            Whose::Unknown => 0.2,
            Whose::AnOrders | Whose::Anothers => -2.0,
        };
        found.extend(places.iter().find_map(|place| {
            let (date, at) = date_in(place.text(), order)?;
            let is_its_own = !DATE_LABEL.is_match(&place.text()[..at.start].to_ascii_lowercase())
                && !place.text()[..at.start].contains(':');
            let (value, row) = (place.value(date), place.cell.row);
            is_its_own.then(|| Found { value, whose, weight: weight - place.cost + nearness(row), row })
        }));
    }
    for cell in sheet.cells() {
        let is_taken =
            |it: &Found| it.row == cell.row && it.value.spot.is_some_and(|it| it.overlap(cell.phrase.spot) > 0.0);
        if let Some((date, at)) = date_in(&cell.phrase.text, order).filter(|_| !found.iter().any(is_taken)) {
            let value = Beside { cell, start: at.start, cost: 0.0 }.value(date);
            found.push(Found { value, whose: Whose::Unsaid, weight: 0.3 + nearness(cell.row), row: cell.row });
        }
    }
    found
}

/// The likeliest value, marked as unsure if its label is vague or another value is about as likely.
fn likeliest(found: &[Found]) -> Option<(Value, usize)> {
    let first = best(found.iter().filter(|it| it.weight > 0.0), |it| it.weight)?;
    let rival = found.iter().find(|it| it.value.text != first.value.text && it.weight > first.weight - 0.4);
    let value = first.value.clone().unsure_if(first.weight < 2.0, "no label says plainly that this is it");
    Some((
        value.unsure_if(rival.is_some(), format!("it could also be {}", rival.map_or("", |it| &it.value.text))),
        first.row,
    ))
}

pub(super) fn read(sheet: &Sheet, bill: &mut Bill) {
    let mut numbers = numbers(sheet, bill.kind);
    // A bill's number stands beside its date, so a label that is not known is a last resort if it stands there.
    if let Some((_, row)) = likeliest(&dates(sheet, bill.kind, None)) {
        numbers
            .iter_mut()
            .filter(|it| it.whose == Whose::Unknown && it.row.abs_diff(row) <= 1)
            .for_each(|it| it.weight += 0.8);
    }
    let number = likeliest(&numbers);
    let dates = dates(sheet, bill.kind, number.as_ref().and_then(|(value, row)| Some((*row, value.spot?))));
    bill.set(Field::Number, number.map(|(value, _)| value));
    bill.set(Field::Date, likeliest(&dates).map(|(value, _)| value));
    let order = numbers.into_iter().find(|it| it.whose == Whose::AnOrders);
    bill.set(Field::OrderNumber, order.map(|it| Value { unsure: None, ..it.value }));

    let mut places =
        labels(sheet, &PLACE_LABEL).into_iter().filter(|(words, _)| !words.contains("deliver")).flat_map(|(_, it)| it);
    bill.set(
        Field::PlaceOfSupply,
        places.find_map(|it| Some(Value::printed(states::code_in(it.text())?, it.cell.phrase.spot))),
    );
    bill.set(
        Field::ReverseCharge,
        sheet.cells().find_map(|cell| {
            let own = Some(cell.phrase.lower()).filter(|text| text.contains("revers"))?;
            let with_next = format!("{own} {}", sheet.right_of(cell).map(|it| it.phrase.lower()).unwrap_or_default());
            let is_yes =
                [own, with_next].iter().find_map(|text| Some(REVERSE_CHARGE.captures(text)?[1].starts_with('y')))?;
            Some(Value::printed(if is_yes { "yes" } else { "no" }, cell.phrase.spot))
        }),
    );
}

/// The codes near the top of the bill, less those that are labelled as an order's or another document's.
pub(super) fn possible_numbers(sheet: &Sheet, kind: DocumentKind) -> Vec<Value> {
    let (taken, own): (Vec<Found>, Vec<Found>) =
        numbers(sheet, kind).into_iter().partition(|it| matches!(it.whose, Whose::AnOrders | Whose::Anothers));
    let end = headings::all_in(sheet).first().map_or(sheet.rows.len(), |(rows, _)| rows.start);
    let loose = sheet.cells().take_while(|cell| cell.row < end).filter_map(|cell| {
        let text = &cell.phrase.text;
        let code = without_lead(text.rsplit([' ', ':']).next()?);
        let is_a_code = code.len() <= 20 && has_digit(code) && (code.contains(['/', '-']) || code.len() == text.len());
        let is_other =
            date_in(code, DateOrder::DayFirst).is_some() || taken.iter().any(|it| it.value.text.contains(code));
        (is_a_code && !is_other && code.len() != 15).then(|| Value::printed(code, cell.phrase.spot))
    });
    own.into_iter().map(|it| it.value).chain(loose).collect()
}

pub(super) fn possible_dates(sheet: &Sheet, kind: DocumentKind) -> Vec<Value> {
    dates(sheet, kind, None).into_iter().map(|it| it.value).collect()
}
