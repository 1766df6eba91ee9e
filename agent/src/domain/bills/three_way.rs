//! Holds a bill against the order that it cites and the delivery notes that cite the same order.

use rust_decimal::Decimal;

use super::across::Filed;
use super::{Bill, DocumentKind, Field, Finding, Line, Severity};
use crate::support::words::heading_key;

const RULE: &str = "what is billed was ordered at that price, and was delivered";
const SAME_GOODS: f64 = 0.85;

/// `all` are this supplier's documents, and `earlier` those that came before this bill.
pub(super) fn findings(own: &Filed, all: &[&Filed], earlier: &[&Filed]) -> Vec<Finding> {
    let Some(cited) = own.bill.text(Field::OrderNumber).filter(|_| own.bill.kind == DocumentKind::TaxInvoice) else {
        return Vec::new();
    };
    let of_the_order = |among: &[&'_ Filed<'_>], kind, field| -> Vec<Bill> {
        let cites = |bill: &&Bill| {
            bill.kind == kind && bill.text(field).is_some_and(|it| heading_key(it) == heading_key(cited))
        };
        let mut bills: Vec<Bill> = among.iter().map(|it| it.bill).filter(cites).cloned().collect();
        // A second copy of a document is not a second delivery or a second charge.
        bills.sort_by(|a, b| a.text(Field::Number).cmp(&b.text(Field::Number)));
        bills.dedup_by(|a, b| a.text(Field::Number).is_some() && a.text(Field::Number) == b.text(Field::Number));
        bills
    };
    let orders = of_the_order(all, DocumentKind::PurchaseOrder, Field::Number);
    let deliveries = of_the_order(all, DocumentKind::DeliveryNote, Field::OrderNumber);
    // An order may be billed in parts.
    let bills = of_the_order(&[earlier, &[own]].concat(), DocumentKind::TaxInvoice, Field::OrderNumber);

    let mut problems = Vec::new();
    for line in own.bill.lines.iter().filter(|line| line.quantity.is_some()) {
        let (goods, billed) = (&line.description, quantity_of(line, &bills));
        for (documents, verb) in [(&orders, "ordered"), (&deliveries, "delivered")] {
            let has_lines = documents.iter().any(|it| it.lines.iter().any(|line| line.quantity.is_some()));
            let quantity = quantity_of(line, documents);
            if has_lines && billed > quantity {
                problems
                    .push(format!("{billed} of {goods} are billed against order {cited}, and {quantity} were {verb}"));
            }
        }
        let agreed = same_goods(line, &orders).find_map(|ordered| ordered.price);
        if let Some((price, agreed)) = line.price.zip(agreed).filter(|(price, agreed)| price > agreed) {
            problems.push(format!(
                "{goods} is billed at {}, and order {cited} says {}",
                price.rupees(),
                agreed.rupees()
            ));
        }
    }
    let undelivered = (!orders.is_empty() && deliveries.is_empty()).then(|| {
        Finding::new(Severity::Note, "no_delivery_note", RULE, format!("no delivery note cites order {cited}"))
    });
    problems.into_iter().map(|evidence| Finding::check("three_way", RULE, evidence)).chain(undelivered).collect()
}

fn same_goods<'a>(line: &Line, documents: &'a [Bill]) -> impl Iterator<Item = &'a Line> {
    let own = heading_key(&line.description);
    let sizes = |key: &str| key.replace(|c: char| !c.is_ascii_digit(), "");
    documents.iter().flat_map(|it| &it.lines).filter(move |other| {
        let other = heading_key(&other.description);
        // A description that wraps is read only as far as its first line.
        let is_cut = own.len().min(other.len()) >= 10 && (own.starts_with(&other) || other.starts_with(&own));
        is_cut || sizes(&own) == sizes(&other) && strsim::normalized_levenshtein(&own, &other) >= SAME_GOODS
    })
}

fn quantity_of(line: &Line, documents: &[Bill]) -> Decimal {
    same_goods(line, documents).filter_map(|line| line.quantity).sum()
}
