//! Parts a file's pages into documents, and sets aside copies and e-way bills.

use std::collections::BTreeSet;

use super::sheet::Sheet;
use super::title::{Title, is_agreement, title_of};
use super::{figures, read};
use crate::domain::bills::{Bill, Field, Page};
use crate::domain::money::Money;

struct Part {
    pages: Vec<Page>,
    first: Bill,
    /// The amounts on each page, by which a second copy is known.
    amounts: Vec<BTreeSet<Money>>,
}

/// The pages of each document in a file.
pub(crate) fn documents_in(pages: Vec<Page>) -> Vec<Vec<Page>> {
    if pages.len() <= 1 || is_agreement(&pages) {
        return vec![pages];
    }
    let mut parts: Vec<Part> = Vec::new();
    let mut is_in_a_copy = false;
    for page in pages.into_iter().filter(|page| !page.phrases.is_empty()) {
        let alone = std::slice::from_ref(&page);
        let (sheet, own) = (Sheet::of(alone), read(alone, None, None));
        let is_way_bill = title_of(&sheet) == Some(Title::WayBill);
        let amounts = figures::in_sheet(&sheet).iter().filter(|it| it.is_money()).map(|it| it.amount()).collect();
        let is_copy = |part: &Part| {
            let is_same = !is_another(&part.first, &own) && (is_in_a_copy || !own.evidence.is_untitled);
            is_same && part.amounts.iter().any(|other| are_alike(other, &amounts))
        };
        is_in_a_copy = parts.iter().any(is_copy);
        match parts.last_mut() {
            Some(_) if is_way_bill || is_in_a_copy => {}
            Some(last) if !is_another(&last.first, &own) => {
                last.pages.push(page);
                last.amounts.push(amounts);
            }
            _ => parts.push(Part { pages: vec![page], first: own, amounts: vec![amounts] }),
        }
    }
    parts.into_iter().map(|part| part.pages).collect()
}

fn is_another(first: &Bill, next: &Bill) -> bool {
    let sure = |bill: &Bill, field| bill.values.get(&field).filter(|it| it.unsure.is_none()).map(|it| it.text.clone());
    let differs = |field| sure(first, field).zip(sure(next, field)).is_some_and(|(a, b)| a != b);
    let is_titled = !next.evidence.is_untitled;
    // With no number to go by, a page that has its own title, parties and total is a bill by itself.
    let is_whole = |bill: &Bill| [Field::SupplierGstin, Field::Total].iter().all(|it| sure(bill, *it).is_some());
    let shares_a_number = first.text(Field::Number).is_some() && first.text(Field::Number) == next.text(Field::Number);
    differs(Field::Number)
        || is_titled && (next.kind != first.kind && !shares_a_number || differs(Field::SupplierGstin))
        || is_titled && !shares_a_number && is_whole(first) && is_whole(next) && differs(Field::Total)
}

/// OCR may read a figure or two differently on a second copy.
fn are_alike(a: &BTreeSet<Money>, b: &BTreeSet<Money>) -> bool {
    !a.is_empty() && a.intersection(b).count() * 10 >= a.union(b).count() * 8
}
