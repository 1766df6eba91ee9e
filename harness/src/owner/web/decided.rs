//! A month that she has decided. An approved one is shown from its record, so nothing that she settles later changes it.

use axum::extract::{Path, State};
use axum::response::Response;
use maud::{Markup, html};
use munshi_agent::internal::desk::Desk;
use munshi_agent::internal::reconcile::Row;
use munshi_agent::internal::store::{Action, Decision};

use super::App;
use super::layout::{Tab, hidden};
use super::month::{amount, by_head, links, listed, with_reason};
use crate::engine::error::Error;
use crate::owner::{desk, pages};

const NO_RECORD: &str =
    "it was approved before Munshi kept a record of each month, and its files no longer give its total";

pub(super) fn page(desk: &Desk, action: &Action) -> Result<Markup, Error> {
    let request = &action.request;
    if !action.is(Decision::Approved) {
        return Ok(html! {
            p.lead { (pages::standing(action)) }
            form method="post" action={ "/month/" (action.id) } { (hidden("choice", "reopen")) button.primary { "Work it out again" } }
        });
    }
    let (record, mut waiting) = (desk::record_of(desk, action)?, desk.waiting()?);
    waiting.retain(|it| it.request.period > request.period && it.request.registration == request.registration);
    Ok(html! {
        p.lead { (pages::standing(action)) }
        div.figures { (amount("Your claim", request.total, &by_head(request.total))) }
        p { "Munshi files nothing. Give this figure and the workbook to whoever files your return." }
        (links(action))
        @match &record {
            Some(record) => {
                (pages::record(&record.summary).html())
                @let rows: Vec<Row> = record.rows().filter(|row| !row.table4.is_empty()).collect();
                details { summary { "The documents in its Table 4 (" (rows.len()) ")" }
                    @if let Some(next) = waiting.first() {
                        p.quiet { "Open one to change it. The difference goes into " (next.request.period.in_words()) "." }
                    }
                    (listed(waiting.first(), &rows, "Credit", |row| row.claimable.total().rupees()))
                }
            },
            None => p.note.warn { "This month's Table 4 cannot be shown: " (NO_RECORD) "." },
        }
        (pages::carried(&desk.store.carried(action)?).html())
        details { summary { "What you saw when you approved it" } ul { @for line in &request.reasoning { li { (line) } } } }
        (with_reason(action, "Withdraw this claim", "withdraw", "Withdraw the claim"))
    })
}

pub(super) async fn for_accountant(State(app): State<App>, Path(id): Path<String>) -> Response {
    app.download(Tab::Months, async move |context| {
        let (desk, mut bytes) = (context.desk()?, Vec::new());
        let action = desk.latest(&id)?;
        let name = format!("itc-{}.xlsx", action.request.period);
        let written = if action.is(Decision::Approved) {
            let record = desk::record_of(&desk, &action)?.ok_or_else(|| Error::Refused(NO_RECORD.into()))?;
            pages::to_xlsx(&mut bytes, &record.summary, record.rows())
        } else {
            let month = desk.reopen(&action)?;
            pages::to_xlsx(&mut bytes, &month.summary, month.rows())
        };
        written.map_err(Error::writing(name.as_ref()))?;
        Ok((name, bytes))
    })
    .await
}
