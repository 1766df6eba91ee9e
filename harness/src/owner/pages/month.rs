//! Pages for `reconcile`.

use munshi_agent::internal::gst::{Document, Heads, short_date};
use munshi_agent::internal::reconcile::{Row, Status, Summary};
use munshi_agent::internal::words::counted;

use crate::engine::text::clipped;
use crate::report::Page;

/// The most entries shown of each list. The accountant's file has them all.
const SHOWN: usize = 15;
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

/// The caveats that must be shown wherever the totals are.
pub(super) fn qualifications(summary: &Summary) -> Vec<String> {
    let unreadable = summary.unreadable.iter().map(|problem| format!("Not read: {problem}"));
    let incomplete = (!summary.complete).then(|| {
        format!(
            "INCOMPLETE: the totals leave out {} of the books that could not be read.",
            counted(summary.unreadable.len(), "row")
        )
    });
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
    page.append(credit(summary)).verbatim(qualifications(summary).join("\n"));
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
    let more = |count: usize| if count > SHOWN { format!(" (the first {SHOWN} of {count})") } else { String::new() };
    if summary.counts.review > 0 {
        page.heading(format!("To review{}", more(summary.counts.review)));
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
    if !summary.at_risk.is_empty() {
        page.heading(format!(
            "Credit at risk: suppliers whose bills are not on the portal{}",
            more(summary.at_risk.len())
        ));
        let risks = summary.at_risk.iter().take(SHOWN);
        page.table(
            ["Supplier", "Bills", "Tax", "Claim by"],
            risks.map(|risk| {
                [
                    risk.supplier.clone(),
                    risk.documents.to_string(),
                    risk.tax.rupees(),
                    risk.deadline.map(|day| day.to_string()).unwrap_or_default(),
                ]
            }),
        );
    }
    page.append(table4(summary));
    page
}
