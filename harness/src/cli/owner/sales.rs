//! `sales`.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use munshi_agent::internal::sales::{Intent, KINDS, Reading, Source, files_in};
use serde_json::json;

use super::trade::call;
use crate::app::context::Context;
use crate::cli::exit::Exit;
use crate::cli::person::By;
use crate::engine::error::Error;
use crate::engine::text::clipped;
use crate::owner::desk;
use crate::report::Page;
use crate::report::terminal::{note, progress_bar, warn};

#[derive(Subcommand)]
pub(crate) enum SalesCommand {
    /// Take in exports and rebuild the figures, all or nothing [default: the files under data/sales/]
    #[command(after_help = "Example: munshi sales import --shopify orders.csv --nimbuspost shipments.csv")]
    Import(ImportArgs),
    /// Total the revenue: with tax, less refunds, without cancelled or returned orders
    #[command(after_help = "Example: munshi sales revenue --from 2026-04 --to 2026-06")]
    Revenue {
        #[arg(long, value_name = "YYYY-MM")]
        from: Option<String>,
        #[arg(long, value_name = "YYYY-MM")]
        to: Option<String>,
        #[arg(long, value_parser = ["prepaid", "cod", "wholesale"])]
        channel: Option<String>,
    },
    /// List the orders on which the systems disagree
    #[command(after_help = "Example: munshi sales exceptions --kind cod_not_remitted")]
    Exceptions {
        #[arg(long, value_parser = PossibleValuesParser::new(KINDS.map(|(kind, _)| kind)))]
        kind: Option<String>,
    },
    /// Count the exceptions by kind
    #[command(after_help = "Example: munshi sales summary")]
    Summary,
    /// Say where an order stands
    #[command(after_help = "Example: munshi sales status 14437")]
    Status { order: String },
    /// Give the price agreed in a chat, as it stood on --as-of
    #[command(after_help = "Example: munshi sales price \"6 inch brass diya\" --vendor \"Neem Studio\"")]
    Price {
        product: String,
        #[arg(long)]
        vendor: Option<String>,
    },
    /// Find a customer's orders, by name, email or phone
    #[command(after_help = "Example: munshi sales customer \"Lotus Home\"")]
    Customer { customer: String },
    /// Run one read-only SELECT over the marts
    #[command(after_help = "Example: munshi sales sql \"SELECT state, count(*) FROM orders GROUP BY 1\"")]
    Sql { sql: String },
    /// List the chat messages that wait for your reading
    #[command(after_help = "Example: munshi sales chats --all")]
    Chats {
        /// List those that were read, too
        #[arg(long)]
        all: bool,
    },
    /// Give your own reading of a chat message
    #[command(
        after_help = "Example: munshi sales settle 1a2b3c4d5e6f order --product diya --quantity 40 --price 85 --by NAME"
    )]
    Settle(SettleArgs),
}

#[derive(Args)]
pub(crate) struct ImportArgs {
    /// Shopify's export of orders
    #[arg(long, value_name = "FILE", num_args = 1..)]
    shopify: Vec<PathBuf>,
    /// GoKwik's export of payments
    #[arg(long, value_name = "FILE", num_args = 1..)]
    gokwik: Vec<PathBuf>,
    /// NimbusPost's export of shipments
    #[arg(long, value_name = "FILE", num_args = 1..)]
    nimbuspost: Vec<PathBuf>,
    /// An exported chat, as text or zip
    #[arg(long, value_name = "FILE", num_args = 1..)]
    whatsapp: Vec<PathBuf>,
}

#[derive(Args)]
pub(crate) struct SettleArgs {
    /// From `munshi sales chats`
    id: String,
    #[arg(value_parser = ["order", "price", "other"])]
    intent: String,
    #[arg(long)]
    product: Option<String>,
    #[arg(long)]
    size: Option<String>,
    /// In pieces
    #[arg(long)]
    quantity: Option<String>,
    /// Of one piece, in rupees
    #[arg(long)]
    price: Option<String>,
    #[command(flatten)]
    person: By,
}

pub(crate) async fn sales(context: &Context, command: SalesCommand) -> Result<Exit, Error> {
    let (tool, args) = match command {
        SalesCommand::Import(args) => return import(context, args).await,
        SalesCommand::Chats { all } => return chats(context, all),
        SalesCommand::Settle(args) => return settle(context, args),
        SalesCommand::Revenue { from, to, channel } => {
            ("revenue_summary", json!({"from": from, "to": to, "channel": channel}))
        }
        SalesCommand::Exceptions { kind } => ("list_exceptions", json!({"kind": kind})),
        SalesCommand::Summary => ("exceptions_summary", json!({})),
        SalesCommand::Status { order } => ("order_status", json!({"order": order})),
        SalesCommand::Price { product, vendor } => {
            ("vendor_contract_price", json!({"product": product, "vendor": vendor}))
        }
        SalesCommand::Customer { customer } => ("find_customer_orders", json!({"customer": customer})),
        SalesCommand::Sql { sql } => ("run_sql", json!({"sql": sql})),
    };
    if munshi_agent::internal::sales::Marts::open(context.home.folder())?.is_none() {
        return Err(Error::Usage("there are no sales yet; see `munshi sales import --help`".into()));
    }
    call(context, tool, args).await
}

async fn import(context: &Context, args: ImportArgs) -> Result<Exit, Error> {
    let named = Source::ALL.into_iter().zip([args.shopify, args.gokwik, args.nimbuspost, args.whatsapp]);
    let mut files: Vec<_> =
        named.flat_map(|(source, paths)| paths.into_iter().map(move |path| (source, context.locate(&path)))).collect();
    if files.is_empty() {
        files = files_in(context.home.folder())?;
    }
    if files.is_empty() && munshi_agent::internal::sales::Marts::open(context.home.folder())?.is_none() {
        return Err(Error::Usage("name an export with --shopify, --gokwik, --nimbuspost or --whatsapp".into()));
    }
    let warehouse = context.warehouse()?;
    let is_unread = |message: &&munshi_agent::internal::sales::Message| message.reading.is_none();
    let may_read_chats = files.iter().any(|(source, _)| matches!(source, Source::Whatsapp))
        || warehouse.messages()?.iter().any(|message| is_unread(&message));
    // The model is reached before the import, so that a set-up that is refused changes nothing.
    let agent = if may_read_chats { Some(context.agent_or_rules().await?) } else { None };
    let (imported, mut page) = (desk::import_sales(&context.home, &warehouse, &files)?, Page::default());
    imported.iter().for_each(|it| it.notes.iter().for_each(|remark| note(&format!("{}: {remark}", it.file.display()))));
    let mut stopped = None;
    if let Some(agent) = agent {
        let bar = progress_bar().with_message("reading chats");
        stopped = desk::read_chats(&agent, &warehouse, |done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        })
        .await?;
        bar.finish_and_clear();
    }
    stopped.as_ref().inspect(|failure| warn(&format!("the reading of chats stopped: {failure}")));
    let messages = warehouse.messages()?;
    let (unread, doubtful) =
        (messages.iter().filter(is_unread).count(), messages.iter().filter(|it| it.problem.is_some()).count());
    page.table(
        ["Source", "File", "Rows taken"],
        imported.iter().map(|it| [it.source.brand().into(), it.file.display().to_string(), it.rows.to_string()]),
    );
    page.text("The figures are rebuilt, and passed their tests. Next: munshi sales summary");
    if unread + doubtful > 0 {
        page.text(format!("Chat messages in no total yet: {unread} wait for a model (run this again with one), and {doubtful} for you (`munshi sales chats`)."));
    }
    context.show(&json!({"imported": imported, "unread": unread, "doubtful": doubtful}), &page)?;
    Ok(if stopped.is_some() { Exit::Inconclusive } else { Exit::Done })
}

fn chats(context: &Context, all: bool) -> Result<Exit, Error> {
    let mut messages = context.warehouse()?.messages()?;
    messages.retain(|message| all || message.is_waiting());
    let rows = messages.iter().map(|message| {
        [
            message.id.clone(),
            format!("{}\n{}", message.at, message.party),
            clipped(&message.text, 300),
            message.standing(),
        ]
    });
    let mut page = Page::default();
    if messages.is_empty() {
        page.text("No message waits for you.")
    } else {
        page.table(["Id", "From", "Message", "Read as"], rows)
    };
    context.show(&json!({"messages": messages}), &page)?;
    Ok(Exit::Done)
}

fn settle(context: &Context, args: SettleArgs) -> Result<Exit, Error> {
    let SettleArgs { id, intent, product, size, quantity, price, person } = args;
    let intent: Intent = serde_json::from_value(intent.into()).unwrap_or_default();
    let reading = Reading { intent, product, size, quantity, price, quote: None };
    desk::settle_message(&context.home, &context.desk()?, &context.warehouse()?, (&id, reading.clone()), &person.by)?;
    context.show(&reading, &Page::of(format!("Noted, as {reading}.")))?;
    Ok(Exit::Done)
}
