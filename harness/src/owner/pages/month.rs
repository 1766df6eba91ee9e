//! Pages for `reconcile`.

use munshi_agent::FileError;
use munshi_agent::internal::gst::{Document, Heads, short_date};
use munshi_agent::internal::reconcile::{AtRisk, Correction, Lapsing, Row, Status, Summary};
use munshi_agent::internal::words::counted;

use crate::engine::text::clipped;
use crate::report::Page;

/// The most entries shown of each list. The accountant's file has them all.
const SHOWN: usize = 15;
const LAPSING_SHOWN: usize = 200;
const HEADINGS: [&str; 6] = ["₹", "IGST", "CGST", "SGST", "Cess", "Total"];

fn line(label: impl Into<String>, tax: Option<Heads>) -> [String; 6] {
    let figure = |amount: munshi_agent::internal::money::Money| amount.rupees().replace('₹', "");
    let ([igst, cgst, sgst, cess], total) =
        tax.map_or((Default::default(), "not checked".into()), |tax| (tax.each().map(figure), figure(tax.total())));
    [label.into(), igst, cgst, sgst, cess, total]
}

/// The statement's credit, then each reason for which a part of it is not claimable.
pub(super) fn credit_lines(summary: &Summary) -> Vec<(String, Heads)> {
    let apart =
        |available: bool| summary.apart.iter().filter(move |(treatment, _)| treatment.is_available() == available);
    let mut lines = vec![("Available on the statement".to_owned(), summary.statement.available)];
    lines.extend(
        Some(summary.brought_forward)
            .filter(|tax| *tax != Heads::default())
            .map(|tax| ("plus: Brought forward".into(), tax)),
    );
    lines.extend(apart(true).map(|(treatment, tax)| (format!("less: {}", treatment.in_words()), *tax)));
    lines.push((if summary.complete { "CLAIMABLE" } else { "CLAIMABLE (incomplete)" }.into(), summary.claimable));
    lines.extend(
        Some(summary.credit_notes)
            .filter(|notes| *notes != Heads::default())
            .map(|notes| ("Credit notes, already deducted".into(), notes)),
    );
    lines.extend(apart(false).map(|(treatment, tax)| (treatment.in_words().into(), *tax)));
    lines
}

pub(super) fn title(summary: &Summary) -> String {
    let periods: Vec<String> = summary.statement.periods.iter().map(|period| period.in_words()).collect();
    let when = if periods.is_empty() { String::new() } else { format!(" for {}", periods.join(", ")) };
    format!("Input tax credit{when}, as of {}", summary.as_of)
}

/// A problem with its file named without the folders, which mean nothing to her accountant.
pub(crate) fn by_name(problem: &FileError) -> FileError {
    let mut named = problem.clone();
    named.file = problem.file.file_name().unwrap_or_default().into();
    named
}

/// What makes a month incomplete.
pub(crate) fn left_out(summary: &Summary) -> String {
    match summary.unreadable.len() {
        0 => "a column of the books that was not read".into(),
        rows => format!("{} of the books that could not be read", counted(rows, "row")),
    }
}

/// The caveats that must be shown wherever the totals are.
pub(super) fn qualifications(summary: &Summary) -> Vec<String> {
    let unreadable = summary.unreadable.iter().map(|problem| format!("Not read: {}", by_name(problem)));
    let incomplete = (!summary.complete).then(|| format!("INCOMPLETE: the totals leave out {}.", left_out(summary)));
    unreadable
        .chain(summary.notes.iter().cloned())
        .chain([format!("Not checked: {}.", summary.not_checked.join("; "))])
        .chain(incomplete)
        .collect()
}

pub(crate) fn month(summary: &Summary) -> Page {
    let (mut page, counts) = (Page::default(), &summary.counts);
    page.heading(title(summary));
    page.text(format!(
        "{} matched, {} to review, {} only in the books, {} only on the portal.",
        counts.matched, counts.review, counts.books_only, counts.portal_only
    ));
    page.append(lapsing(summary)).append(credit(summary)).verbatim(qualifications(summary).join("\n"));
    page
}

pub(crate) fn credit(summary: &Summary) -> Page {
    let mut page = Page::default();
    page.table(HEADINGS, credit_lines(summary).into_iter().map(|(label, tax)| line(label, Some(tax))));
    page
}

pub(crate) fn table4(summary: &Summary) -> Page {
    let (mut page, rows) = (Page::default(), summary.table4.iter());
    page.heading("GSTR-3B Table 4")
        .table(HEADINGS, rows.map(|row| line(format!("{} {}", row.row, row.title), row.amount)));
    page
}

pub(super) fn described(document: Option<&Document>) -> String {
    document.map_or(String::new(), |document| {
        let date = document.date.map(short_date).unwrap_or_default();
        let number = document.number.as_deref().unwrap_or("no number");
        clipped(
            &format!("{}, {number}, {date}, tax {}", document.supplier(), document.signed_tax().total().rupees()),
            160,
        )
    })
}

/// The pairs to review, the credit at risk and the return's rows.
pub(crate) fn month_details<'a>(summary: &Summary, rows: impl Iterator<Item = Row<'a>>) -> Page {
    let mut page = Page::default();
    if summary.counts.review > 0 {
        page.heading(format!("To review{}", first_of(summary.counts.review, SHOWN)));
    }
    for row in rows.take(SHOWN.min(summary.counts.review)).filter(|row| row.status == Status::Review) {
        let advice = (row.advice.as_ref())
            .map(|advice| format!("\n  The model's advice, which may be wrong: {advice}"))
            .unwrap_or_default();
        page.verbatim(format!(
            "Books:  {}\nPortal: {}\n  {}{advice}",
            described(row.books),
            described(row.portal),
            row.reasons.join(" ")
        ));
    }
    page.append(at_risk(summary, SHOWN)).append(corrections(summary, SHOWN)).append(table4(summary));
    page
}

fn first_of(count: usize, most: usize) -> String {
    if count > most { format!(" (the first {most} of {count})") } else { String::new() }
}

/// The suppliers to chase.
pub(crate) fn at_risk(summary: &Summary, most: usize) -> Page {
    let (mut page, risks) = (Page::default(), &summary.at_risk);
    let row = |risk: &AtRisk| {
        [
            risk.supplier.clone(),
            risk.documents.to_string(),
            risk.tax.rupees(),
            risk.deadline.map(short_date).unwrap_or_default(),
        ]
    };
    if !risks.is_empty() {
        page.heading(format!(
            "Credit at risk: suppliers whose bills are not on the portal{}",
            first_of(risks.len(), most)
        ))
        .table(["Supplier", "Bills", "Tax", "Claim by"], risks.iter().take(most).map(row));
    }
    page
}

pub(crate) fn corrections(summary: &Summary, most: usize) -> Page {
    let (mut page, all) = (Page::default(), &summary.corrections);
    let row = |it: &Correction| [it.document.clone(), it.claimable.total().rupees(), it.reason.clone()];
    if !all.is_empty() {
        page.heading(format!("Changes to what earlier months reported{}", first_of(all.len(), most)))
            .table(["Document", "Credit", "Why"], all.iter().take(most).map(row));
    }
    page
}

/// The credit that time is running out on: by the yearly deadline, or by 180 days unpaid.
pub(crate) fn lapsing(summary: &Summary) -> Page {
    let (mut page, all) = (Page::default(), &summary.lapsing);
    let row = |it: &Lapsing| [it.document.clone(), it.tax.rupees(), it.obstacle.in_words().into()];
    if let Some(first) = all.first() {
        let deadline = short_date(first.deadline);
        page.heading(format!("Credit that may lapse on {deadline}{}", first_of(all.len(), LAPSING_SHOWN)))
            .table(["Document", "Tax", "In the way"], all.iter().take(LAPSING_SHOWN).map(row));
    }
    if !summary.unpaid.is_empty() {
        page.heading(format!("Unpaid bills{}", first_of(summary.unpaid.len(), LAPSING_SHOWN)));
        summary.unpaid.iter().take(LAPSING_SHOWN).for_each(|bill| _ = page.text(bill.to_string()));
    }
    page
}

/// What she needs of an approved month in order to file it, and to chase its suppliers.
pub(crate) fn record(summary: &Summary) -> Page {
    let mut page = table4(summary);
    page.append(at_risk(summary, usize::MAX)).append(lapsing(summary)).append(corrections(summary, usize::MAX));
    page
}
