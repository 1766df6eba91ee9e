//! `review` and its subcommands, each of which shows something or makes one decision.

use clap::{Args, Subcommand};
use munshi_agent::internal::desk::{Desk, Person, Prepared, Ruling};
use munshi_agent::internal::gst::Key;
use munshi_agent::internal::reconcile::Summary;
use munshi_agent::internal::store::{Action, Decision};
use serde_json::{Value, json};

use super::guided_review;
use crate::app::context::Context;
use crate::app::proposals::in_brief;
use crate::cli::exit::Exit;
use crate::cli::person::By;
use crate::engine::error::Error;
use crate::owner::desk;
use crate::owner::inbox::Inbox;
use crate::owner::pages;
use crate::report::Page;

#[derive(Args)]
pub(crate) struct ReviewArgs {
    #[command(subcommand)]
    command: Option<ReviewCommand>,
    /// Who decides [default: Munshi asks]
    #[arg(long, value_name = "NAME")]
    by: Option<Person>,
}

#[derive(Args)]
struct ByWithReason {
    #[command(flatten)]
    person: By,
    /// Why, for the record
    #[arg(long)]
    reason: String,
}

#[derive(Args)]
struct Pair {
    /// The id of the entry in the books
    #[arg(value_parser = key)]
    books: Key,
    /// The id of the entry on the portal
    #[arg(value_parser = key)]
    portal: Key,
}

#[derive(Subcommand)]
enum ReviewCommand {
    /// List what waits for you
    #[command(after_help = "Example: munshi review list --json")]
    List,
    /// Show a month's credit, with the ids of its documents
    #[command(after_help = "Example: munshi review show 2026-07")]
    Show {
        /// A month, or an id from `review list`
        month: String,
        /// List the clear matches too
        #[arg(long)]
        all: bool,
    },
    /// Accept a doubtful pair, or pair two documents yourself
    #[command(after_help = "Example: munshi review same BOOKS_ID PORTAL_ID --by NAME")]
    Same {
        #[command(flatten)]
        pair: Pair,
        #[command(flatten)]
        person: By,
        /// Do not remember which supplier the books' name is
        #[arg(long)]
        once: bool,
    },
    /// Reject a pair
    #[command(after_help = "Example: munshi review different BOOKS_ID PORTAL_ID --by NAME --reason \"two orders\"")]
    Different {
        #[command(flatten)]
        pair: Pair,
        #[command(flatten)]
        why: ByWithReason,
    },
    /// Mark a document's credit as blocked
    #[command(after_help = "Example: munshi review block ID --by NAME --reason \"staff lunch\"")]
    Block {
        #[arg(value_parser = key)]
        document: Key,
        #[command(flatten)]
        why: ByWithReason,
    },
    /// Leave a bill for next month
    #[command(after_help = "Example: munshi review hold ID --by NAME --reason \"goods not received\"")]
    Hold {
        #[arg(value_parser = key)]
        document: Key,
        #[command(flatten)]
        why: ByWithReason,
    },
    /// Make a month's credit your claim
    #[command(after_help = "Example: munshi review approve c-1a2b3c4d5e --by NAME")]
    Approve {
        /// As `review show` gave it; it changes whenever the month does
        id: String,
        #[command(flatten)]
        person: By,
    },
    /// Turn down a whole month's credit
    #[command(after_help = "Example: munshi review reject c-1a2b3c4d5e --by NAME --reason \"wrong register\"")]
    Reject {
        id: String,
        #[command(flatten)]
        why: ByWithReason,
    },
    /// Take back the latest approved claim
    #[command(after_help = "Example: munshi review withdraw c-1a2b3c4d5e --by NAME --reason \"not filed yet\"")]
    Withdraw {
        id: String,
        #[command(flatten)]
        why: ByWithReason,
    },
    /// Show how often each level of confidence was right
    #[command(after_help = "Example: munshi review calibration")]
    Calibration,
}

fn key(text: &str) -> Result<Key, String> {
    text.to_owned().try_into()
}

pub(crate) async fn review(context: &Context, args: ReviewArgs) -> Result<Exit, Error> {
    let desk = context.desk()?;
    let decided = |action: Action| {
        context.home.mark_changed();
        let text = match action.is(Decision::Approved) {
            true => Prepared::Closed(action.clone()).to_string(),
            false => format!("There is now no claim for {}.", action.request.period.in_words()),
        };
        context.show(&action, &Page::of(text))
    };
    match args.command {
        None if !context.flags.json => guided_review::review_inbox(context, &desk, args.by).await,
        None | Some(ReviewCommand::List) => {
            let inbox = Inbox::of(context, &desk).await?;
            let proposals: Vec<_> =
                inbox.proposals.iter().map(|stored| in_brief(&context.home, &stored.proposal)).collect();
            let out_of_date: Vec<_> =
                inbox.out_of_date.iter().map(|(stored, _)| in_brief(&context.home, &stored.proposal)).collect();
            let result = json!({"months": inbox.months, "withdrawn": inbox.withdrawn, "proposals": proposals, "out_of_date": out_of_date});
            context.show(&result, &pages::inbox(&inbox))
        }
        Some(ReviewCommand::Show { month, all }) => show(context, &desk, &month, all),
        Some(ReviewCommand::Same { pair: Pair { books, portal }, person, once }) => {
            rule(context, &desk, portal, Ruling::Same { books, portal, always: !once }, &person.by)
        }
        Some(ReviewCommand::Different { pair: Pair { books, portal }, why }) => {
            rule(context, &desk, portal, Ruling::Different { books, portal, reason: &why.reason }, &why.person.by)
        }
        Some(ReviewCommand::Block { document, why }) => {
            rule(context, &desk, document, Ruling::Blocked { document, reason: &why.reason }, &why.person.by)
        }
        Some(ReviewCommand::Hold { document, why }) => {
            rule(context, &desk, document, Ruling::Held { document, reason: &why.reason }, &why.person.by)
        }
        Some(ReviewCommand::Approve { id, person }) => decided(desk.approve(&id, &person.by)?),
        Some(ReviewCommand::Reject { id, why }) => decided(desk.reject(&id, &why.person.by, &why.reason)?),
        Some(ReviewCommand::Withdraw { id, why }) => decided(desk.withdraw(&id, &why.person.by, &why.reason)?),
        Some(ReviewCommand::Calibration) => {
            let calibration = desk.store.memory()?.calibration();
            context.show(&calibration, &pages::calibration(&calibration))
        }
    }?;
    Ok(Exit::Done)
}

fn show(context: &Context, desk: &Desk, name: &str, all: bool) -> Result<(), Error> {
    let by_month = desk.store.months()?.into_iter().rfind(|action| action.request.period.to_string() == name);
    let action = by_month.map_or_else(|| desk.latest(name), Ok)?;
    if action.decided.is_some() {
        let (mut result, carried) = (json!(action), desk.store.carried(&action)?);
        result["carried"] = json!(carried);
        let (mut page, is_approved) = (pages::action(&action), action.is(Decision::Approved));
        if let Some(record) = is_approved.then(|| desk::record_of(desk, &action)).transpose()?.flatten() {
            add_figures(&mut result, &record.summary);
            result["rows"] = json!(record.rows().collect::<Vec<_>>());
            page.append(pages::record(&record.summary));
        }
        return context.show(&result, page.append(pages::carried(&carried)));
    }
    let (action, month) = desk::renew(&context.home, desk, &action)?;
    let mut result = json!(action);
    if context.flags.json {
        let checks: Vec<_> = month.rows().filter(|row| month.is_spot_check(row)).map(|row| row.portal_id).collect();
        (result["rows"], result["spot_checks"]) = (json!(month.rows().collect::<Vec<_>>()), json!(checks));
        add_figures(&mut result, &month.summary);
    }
    let mut page = pages::documents(&month, all);
    page.append(pages::corrections(&month.summary, usize::MAX)).append(pages::lapsing(&month.summary));
    context.show(&result, page.append(pages::action(&action)))
}

fn add_figures(result: &mut Value, summary: &Summary) {
    let Summary { table4, at_risk, lapsing, corrections, .. } = summary;
    [result["table4"], result["at_risk"]] = [json!(table4), json!(at_risk)];
    [result["lapsing"], result["corrections"]] = [json!(lapsing), json!(corrections)];
    result["unpaid"] = json!(summary.unpaid);
}

/// Applies a ruling to the earliest waiting month that holds `document`.
fn rule(context: &Context, desk: &Desk, document: Key, ruling: Ruling, person: &Person) -> Result<(), Error> {
    for action in desk.waiting()? {
        if desk.reopen(&action)?.row_of(document).is_ok() {
            let action = desk::rule(&context.home, desk, &action, &[ruling], person)?.action;
            return context.show(&action, &pages::action(&action));
        }
    }
    Err(Error::Usage(format!("no waiting month holds the document {document}; see `munshi review show MONTH`")))
}
