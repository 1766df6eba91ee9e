//! Two documents side by side, and the owner's ruling on them.

use std::collections::HashSet;

use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::internal::desk::{Month, Ruling};
use munshi_agent::internal::gst::{Document, Key, Kind, short_date};
use munshi_agent::internal::memory::{Fact, Remembered};
use munshi_agent::internal::money::Money;
use munshi_agent::internal::reconcile::{Row, Status};
use munshi_agent::internal::store::Action;
use munshi_agent::internal::words::counted;
use serde::Deserialize;

use super::layout::{Tab, field, hidden, no_default_button};
use super::month::listed;
use super::undo::Undo;
use super::{App, Done};
use crate::engine::error::Error;
use crate::owner::desk::{self, Ruled};
use crate::owner::pages;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Choice {
    Same,
    AllSame,
    Different,
    Block,
    Hold,
}

#[derive(Deserialize)]
pub(super) struct RulingForm {
    choice: Choice,
    books: Option<Key>,
    portal: Option<Key>,
    /// For `AllSame`, the ids of each pair in turn, with that in the books first, separated by spaces.
    #[serde(default)]
    pairs: String,
    #[serde(default)]
    reason: String,
    always: Option<String>,
}

impl RulingForm {
    fn rulings(&self) -> Option<Vec<Ruling<'_>>> {
        let (reason, document) = (&self.reason, self.portal.or(self.books));
        Some(vec![match self.choice {
            Choice::Same => Ruling::Same { books: self.books?, portal: self.portal?, always: self.always.is_some() },
            Choice::Different => Ruling::Different { books: self.books?, portal: self.portal?, reason },
            Choice::Block => Ruling::Blocked { document: document?, reason },
            Choice::Hold => Ruling::Held { document: document?, reason },
            Choice::AllSame => {
                let keys: Vec<Key> =
                    self.pairs.split_whitespace().map(|key| key.to_owned().try_into().ok()).collect::<Option<_>>()?;
                return Some(
                    keys.chunks_exact(2)
                        .map(|it| Ruling::Same { books: it[0], portal: it[1], always: false })
                        .collect(),
                );
            }
        }])
    }
}

pub(super) async fn rule(
    State(app): State<App>,
    Path(id): Path<String>,
    Form(ruling_form): Form<RulingForm>,
) -> Response {
    app.act_with_undo(&format!("/month/{id}"), async move |context, person| {
        let (desk, rulings) = (context.desk()?, ruling_form.rulings());
        let rulings = rulings.ok_or_else(|| Error::Usage("please choose both documents".into()))?;
        let Ruled { action, entries, .. } = desk::rule(&context.home, &desk, &desk.latest(&id)?, &rulings, &person)?;
        let what = match rulings.len() {
            1 => Vec::from_iter(entries.iter().map(|entry| entry.text.as_str())).join(" "),
            pairs => format!("{person} accepted {pairs} pairs."),
        };
        let said = format!("{what} The credit supported is now {}.", action.request.total.total().rupees());
        let undo = Undo::Entries(entries.iter().map(|entry| entry.id).collect(), Some(action.id.clone()));
        Ok((Done(format!("/month/{}", action.id), said), Some(undo)))
    })
    .await
}

pub(super) async fn show(State(app): State<App>, Path((id, key)): Path<(String, Key)>) -> Response {
    app.page(Tab::Months, async move |context| {
        let desk = context.desk()?;
        let action = desk.latest(&id)?;
        let month = desk.reopen(&action)?;
        let row = month.row_of(key)?;
        let body = html! {
            h1 { (row.portal.or(row.books).and_then(|it| it.number.as_deref()).unwrap_or("No number")) ", from " (row.supplier) }
            p.lead { (row.treatment.in_words()) }
            (card(&action, &month, &row))
            (rulings_on(&action, &month, &row))
            p { a href={ "/month/" (action.id) } { "Back to " (action.request.period.in_words()) } }
        };
        Ok(("A document".into(), body))
    })
    .await
}

/// What she has decided about a row's documents, each with the button that takes it back.
fn rulings_on(action: &Action, month: &Month, row: &Row) -> Markup {
    let is_its = |key: &Key| [row.books_id, row.portal_id].contains(&Some(*key));
    let is_about_it = |remembered: &&Remembered| match &remembered.fact {
        Fact::Pair { books, portal, .. } => is_its(books) || is_its(portal),
        Fact::Blocked { document, also } => is_its(document) || also.iter().any(is_its),
        Fact::Held { document, period } => is_its(document) && *period == action.request.period,
        _ => false,
    };
    html! { @for ruling in month.memory.settled().into_iter().filter(is_about_it) {
        div.note.good { p { (ruling.text) } (Undo::Entries(vec![ruling.entry], Some(action.id.clone())).form()) }
    } }
}

/// The pairs of this month that she has accepted.
pub(super) fn accepted(action: &Action, month: &Month) -> Markup {
    let pairs = month.memory.settled().into_iter().filter_map(|remembered| match remembered.fact {
        Fact::Pair { books, portal, same: true, .. } => Some((books, portal)),
        _ => None,
    });
    let pairs: HashSet<(Key, Key)> = pairs.collect();
    let is_accepted = |row: &Row| row.status == Status::Matched && row.ids().is_some_and(|ids| pairs.contains(&ids));
    let rows: Vec<Row> = month.rows().take_while(|_| !pairs.is_empty()).filter(is_accepted).collect();
    html! { @if !rows.is_empty() {
        details { summary { "Pairs that you have accepted (" (rows.len()) ")" }
            (listed(Some(action), &rows, "Credit", |row| row.claimable.total().rupees()))
        }
    } }
}

pub(super) fn date(document: &Document) -> String {
    document.date.map(short_date).unwrap_or_default()
}

pub(super) fn side_by_side(row: &Row) -> Markup {
    type Cell = fn(&Document) -> Option<String>;
    let lines: [(&str, Cell); 7] = [
        ("Supplier", |it| it.name.as_deref().map(str::to_owned)),
        ("GSTIN", |it| it.gstin.map(|gstin| gstin.to_string())),
        ("Number", |it| {
            it.number.as_deref().map(|number| {
                if it.kind == Kind::CreditNote { format!("{number} (credit note)") } else { number.into() }
            })
        }),
        ("Date", |it| it.date.map(|_| date(it))),
        ("Before tax", |it| it.taxable.map(Money::rupees)),
        ("Total", |it| it.total.map(Money::rupees)),
        ("Tax", |it| Some(super::month::by_head(it.tax)).filter(|heads| !heads.is_empty())),
    ];
    html! {
        table.pair {
            thead { tr { th {} th scope="col" { "Your books" } th scope="col" { "The portal" } } }
            tbody { @for (label, cell) in lines {
                @let sides = [row.books, row.portal].map(|document| document.and_then(cell));
                @let folded = sides.clone().map(|text| text.map(|text| text.to_lowercase()));
                tr .differs[row.ids().is_some() && folded[0] != folded[1] && (label != "Before tax" || sides.iter().all(Option::is_some))] {
                    th scope="row" { (label) }
                    @for side in sides { td { @match side { Some(text) => (text), None => span.quiet { "None" } } } }
                }
            } }
        }
    }
}

pub(super) fn form(action: &Action, row: &Row, inside: &Markup) -> Markup {
    html! {
        form method="post" action={ "/month/" (action.id) "/rule" } {
            (no_default_button())
            @if let Some(key) = row.books_id { (hidden("books", key)) }
            @if let Some(key) = row.portal_id { (hidden("portal", key)) }
            (inside)
        }
    }
}

fn objections(action: &Action, row: &Row) -> Markup {
    let can_wait = row.portal.is_some_and(|document| document.kind != Kind::CreditNote);
    let inside = html! {
        (field("If something is wrong with it, why?", "reason"))
        div.row {
            @if row.ids().is_some() { button name="choice" value="different" { "Not the same document" } }
            @if can_wait { button name="choice" value="hold" { "Leave it for next month" } }
            button name="choice" value="block" { "Its credit is blocked" }
        }
    };
    form(action, row, &inside)
}

pub(super) fn card(action: &Action, month: &Month, row: &Row) -> Markup {
    let accept = html! {
        @if let Some((name, gstin)) = row.unresolved_supplier() {
            label { input type="checkbox" name="always" checked; " “" (name) "” in my books is always this supplier (" (gstin) ")" }
        }
        button.primary name="choice" value="same" { "Same document" }
    };
    html! {
        div.card {
            p.eyebrow { (row.supplier) }
            (side_by_side(row))
            p { (row.reasons.join(" ")) @if let Some(origin) = &row.books_row { " " span.quiet { "(" (origin) ")" } } }
            @if let Some(opinion) = pages::opinion(row, month) { p.quiet { (opinion) } }
            @if row.is_undecided() {
                (form(action, row, &accept))
                details { summary { "No, or something else" } (objections(action, row)) }
            } @else {
                (objections(action, row))
            }
        }
    }
}

/// One button that accepts all of `rows`, which must be shown above it.
pub(super) fn all_same(action: &Action, rows: &[&Row], label: &str) -> Markup {
    let pairs =
        Vec::from_iter(rows.iter().filter_map(|row| row.ids()).map(|(books, portal)| format!("{books} {portal}")));
    html! {
        form method="post" action={ "/month/" (action.id) "/rule" } {
            (hidden("choice", "all_same")) (hidden("pairs", pairs.join(" ")))
            button.primary { (label) }
        }
    }
}

/// The spot checks, with one button that confirms them all.
pub(super) fn spot_checks(action: &Action, rows: &[Row]) -> Markup {
    html! {
        @if !rows.is_empty() {
            h2 { "Spot checks (" (rows.len()) ")" }
            p.quiet { "Munshi is sure of these, and picked them at random. Your answer shows how far to trust the rest." }
            @for row in rows {
                div.card { (side_by_side(row)) details { summary { "This one is wrong" } (objections(action, row)) } }
            }
            (all_same(action, &Vec::from_iter(rows), &format!("I checked {}: all right", counted(rows.len(), "pair"))))
        }
    }
}
