//! The documents that found no partner, and pairing two of them by hand.

use axum::extract::{Path, Query, State};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::internal::desk::Month;
use munshi_agent::internal::gst::{Document, Key};
use munshi_agent::internal::matching::Signal;
use munshi_agent::internal::reconcile::Row;
use munshi_agent::internal::store::Action;
use serde::Deserialize;

use super::layout::Tab;
use super::month::{ROWS_SHOWN, document_link};
use super::{App, pair};
use crate::engine::error::Error;
use crate::owner::pages::{self, GroupedRows};
use crate::report::html::table;

/// One side of a row.
struct Lone<'a> {
    key: Key,
    document: &'a Document,
    supplier: &'a str,
}

fn largest_first<'a>(
    rows: impl Iterator<Item = &'a Row<'a>>,
    side: fn(&'a Row) -> Option<(Key, &'a Document)>,
) -> Vec<Lone<'a>> {
    let lone = |row: &'a Row| side(row).map(|(key, document)| Lone { key, document, supplier: &row.supplier });
    let mut all: Vec<Lone> = rows.filter_map(lone).collect();
    all.sort_by_key(|it| (std::cmp::Reverse(it.document.tax.total()), it.key));
    all.dedup_by_key(|it| it.key);
    all.truncate(ROWS_SHOWN);
    all
}

fn list(action: &Action, title: &str, advice: &str, documents: &[Lone]) -> Markup {
    let cells = html! { @for Lone { key, document, supplier } in documents { tr {
        td { (supplier) }
        td { (document_link(Some(action), *key, document)) }
        td.figure { (document.signed_tax().total().rupees()) }
        td.tight { (pages::deadline(document)) }
    } } };
    html! { @if !documents.is_empty() {
        h2 { (title) " (" (documents.len()) ")" } p.quiet { (advice) } (table(&["Supplier", "Bill", "Tax", "Claim by"], &cells))
    } }
}

fn choice(label: &str, name: &str, documents: &[Lone]) -> Markup {
    html! {
        label { (label) select name=(name) required {
            option value="" { "Choose…" }
            @for Lone { key, document, supplier } in documents {
                option value=(key) {
                    (document.number.as_deref().unwrap_or("No number")) " (" (supplier) ", " (pair::date(document)) "), tax "
                    (document.signed_tax().total().rupees())
                }
            }
        } }
    }
}

pub(super) fn lists(action: &Action, groups: &GroupedRows) -> Markup {
    let books = largest_first(groups.unmatched.iter(), |row| row.books_id.zip(row.books));
    let portal = largest_first(groups.unmatched.iter(), |row| row.portal_id.zip(row.portal));
    // A row that holds more tax than its bill may cover another bill too.
    let has_more = |row: &&Row| {
        row.books
            .zip(row.portal)
            .is_some_and(|(ours, theirs)| ours.tax.total() > theirs.tax.total() && row.level.is_none())
    };
    let pairable = groups.unmatched.iter().chain(groups.counted.iter().chain(&groups.doubtful).filter(has_more));
    let pairable = largest_first(pairable, |row| row.books_id.zip(row.books));
    html! {
        (list(action, "In your books, not on the portal", "Ask these suppliers to file. Each bill waits here until its deadline.", &books))
        (list(action, "On the portal, not in your books", "If the purchase is yours, enter it in your books.", &portal))
        @if !pairable.is_empty() && !portal.is_empty() {
            details { summary { "Pair two of these yourself" }
                form method="get" action={ "/month/" (action.id) "/pair" } {
                    (choice("In your books", "books", &pairable)) (choice("On the portal", "portal", &portal))
                    button { "See them side by side" }
                }
            }
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Chosen {
    books: Key,
    portal: Key,
}

/// The row that two documents would make.
fn as_a_pair<'a>(month: &'a Month, Chosen { books, portal }: &Chosen) -> Result<Row<'a>, Error> {
    let (ours, theirs) = (month.row_of(*books)?, month.row_of(*portal)?);
    if ours.books_id != Some(*books) || theirs.portal_id != Some(*portal) {
        return Err(Error::Usage("a pair is one entry of the books and one of the portal".into()));
    }
    Ok(Row { books: ours.books, books_id: ours.books_id, ..theirs })
}

pub(super) async fn preview(State(app): State<App>, Path(id): Path<String>, Query(chosen): Query<Chosen>) -> Response {
    app.page(Tab::Months, async move |context| {
        let desk = context.desk()?;
        let action = desk.latest(&id)?;
        let month = desk.reopen(&action)?;
        let row = as_a_pair(&month, &chosen)?;
        let compared = row.books.zip(row.portal).map(|(ours, theirs)| month.reconciliation.compare(ours, theirs));
        let body = html! {
            h1 { "Are these the same document?" }
            p.lead { "Nothing is recorded yet." }
            @if let Some((signals, reasons)) = compared {
                @if signals.gstin == Signal::Differs || signals.gstin == Signal::Missing && signals.name == Signal::Differs {
                    p.note.bad { "These are from different suppliers. Pair them only if your books name the wrong one." }
                }
                div.card {
                    (pair::side_by_side(&row))
                    p { (reasons.join(" ")) }
                    p { "If they are, the lower of the two is claimed under each head of tax." }
                    (pair::form(&action, &row, &html! { button.primary name="choice" value="same" { "These are the same document" } }))
                }
            }
            p { a href={ "/month/" (action.id) } { "No, go back to " (action.request.period.in_words()) } }
        };
        Ok(("A pair".into(), body))
    })
    .await
}
