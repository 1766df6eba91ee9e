//! Bills and agreements as she reads them in the terminal, and as a register.

use std::collections::BTreeMap;
use std::io;

use munshi_agent::internal::bills::{Bill, DocumentKind, Field, Finding, Severity, Standing, Term};
use munshi_agent::internal::desk::{Reviewed, spot_checks};
use munshi_agent::internal::gst::short_date;
use munshi_agent::internal::interval::wilson;

use super::sheets::{Cell, text, titles, write_csv};
use crate::report::Page;

/// A value as a person writes it.
pub(crate) fn shown(bill: &Bill, field: Field) -> Option<String> {
    match field {
        Field::Date => bill.date().map(short_date),
        _ if field.is_amount() => bill.amount(field).map(|amount| amount.rupees()),
        _ => bill.text(field).map(Into::into),
    }
}

pub(crate) fn bill(
    title: &str,
    bill: &Bill,
    doubts: &BTreeMap<Field, String>,
    findings: &[Finding],
    terms: &[Term],
) -> Page {
    let mut page = Page::default();
    page.heading(format!("{title}: {}", bill.kind.in_words()));
    if bill.kind == DocumentKind::Agreement {
        page.append(agreement(terms));
        return page;
    }
    let row = |field: Field| {
        let (value, doubt) = (shown(bill, field), doubts.get(&field));
        (value.is_some() || doubt.is_some())
            .then(|| [field.in_words().into(), value.unwrap_or_default(), doubt.cloned().unwrap_or_default()])
    };
    page.table(["Field", "Value", "Doubtful because"], Field::ALL.into_iter().filter_map(row));
    if !findings.is_empty() {
        page.text(Vec::from_iter(findings.iter().map(ToString::to_string)).join("\n"));
    }
    page
}

pub(crate) fn agreement(terms: &[Term]) -> Page {
    let mut page = Page::default();
    let said = |term: &Term| {
        let quotes = term.clauses.iter().map(|it| format!("“{}” (page {})", it.quote, it.page));
        let one_sided =
            term.one_sided.iter().map(|party| format!("One-sided: it speaks only for or against the {party}."));
        let missing = term.clauses.is_empty().then(|| "Missing: no such clause was found.".to_owned());
        [term.topic.in_words(), quotes.chain(one_sided).chain(missing).collect::<Vec<_>>().join("\n")]
    };
    page.table(["Topic", "What it says"], terms.iter().map(said));
    page.text("This points you to clauses, and may miss or misplace one, above all if it was read with no model. It is not legal advice.");
    page
}

pub(crate) fn standing_of_bill(reviewed: &Reviewed) -> &'static str {
    match reviewed.shelved.standing {
        Standing::Approved { .. } => "Approved",
        Standing::SetAside => "Set aside",
        Standing::Waiting if !reviewed.is_waiting() => "Kept for reference",
        Standing::Waiting if reviewed.is_sampled => "A spot check",
        Standing::Waiting if reviewed.needs_a_look() => "Needs a look",
        Standing::Waiting => "Clear",
    }
}

/// What her spot checks say of the bills that she does not see.
pub(crate) fn unseen_errors(bills: &[Reviewed]) -> Option<String> {
    let (seen, wrong) = Some(spot_checks(bills)).filter(|(seen, _)| *seen > 0)?;
    let most = (wilson(wrong, seen)[1] * 100.0).ceil();
    Some(format!(
        "You corrected {wrong} of the {seen} clear bills that you checked at random. So up to {most}% of clear bills may hold a mistake."
    ))
}

/// A purchase register, which `munshi reconcile` reads.
pub(crate) fn register_csv(out: &mut dyn io::Write, bills: &[&Bill]) -> io::Result<()> {
    let header = [
        "Supplier GSTIN",
        "Supplier name",
        "Document type",
        "Invoice number",
        "Invoice date",
        "Reverse charge",
        "Taxable value",
        "IGST",
        "CGST",
        "SGST",
        "Cess",
        "Invoice value",
    ];
    let line = |bill: &&Bill| {
        let kind = match bill.kind {
            DocumentKind::CreditNote => "Credit Note",
            DocumentKind::DebitNote => "Debit Note",
            _ => "Invoice",
        };
        let of = |field| text(bill.text(field));
        let texts = [
            text(bill.gstin(Field::SupplierGstin)),
            of(Field::SupplierName),
            text(Some(kind)),
            of(Field::Number),
            of(Field::Date),
            of(Field::ReverseCharge),
        ];
        let taxes = bill.tax().each().map(Cell::Amount);
        texts.into_iter().chain([of(Field::Taxable)]).chain(taxes).chain([of(Field::Total)]).collect()
    };
    write_csv(out, [titles(header)].into_iter().chain(bills.iter().map(line)))
}

/// What the checks still object to in a bill that she has just approved.
pub(crate) fn still_wrong(reviewed: &Reviewed) -> Option<String> {
    let grave = reviewed.findings.iter().filter(|it| it.severity <= Severity::Check).map(|it| it.evidence.as_str());
    Some(grave.collect::<Vec<_>>().join("; ")).filter(|all| !all.is_empty()).map(|all| format!("As approved, {all}."))
}
