//! `bargain`.

use std::path::PathBuf;

use clap::Subcommand;
use munshi_agent::internal::desk::BargainView;
use munshi_agent::internal::money::Money;
use munshi_agent::internal::suppliers::{Covers, LetterLanguage, QuoteReading, TaxTerms};
use rust_decimal::Decimal;
use serde_json::json;

use super::suppliers::{Wording, edited};
use crate::app::context::Context;
use crate::cli::exit::Exit;
use crate::cli::person::By;
use crate::engine::error::Error;
use crate::owner::{desk, pages};
use crate::report::Page;

#[derive(Subcommand)]
pub(crate) enum BargainCommand {
    /// Begin to gather quotes for a product
    #[command(after_help = "Example: munshi bargain start \"brass diya\" --floor 100 --rate 5 --by NAME")]
    Start {
        product: String,
        /// The least that you will offer for one piece, before tax
        #[arg(long, value_name = "RUPEES")]
        floor: Money,
        /// Its rate of GST, which a quote that includes tax needs
        #[arg(long, value_name = "PERCENT")]
        rate: Option<Decimal>,
        #[command(flatten)]
        by: By,
    },
    /// Give a supplier's quote, or its answer to your offer
    #[command(
        after_help = "Example: munshi bargain quote \"brass diya\" \"Kalpa Arts\" \"120 each plus GST\" --by NAME"
    )]
    Quote {
        product: String,
        supplier: String,
        /// The supplier's message, for the model to read
        #[arg(required_unless_present = "price")]
        text: Option<String>,
        /// Your own reading of it: the price of one piece, for all that you asked
        #[arg(long, value_name = "RUPEES", requires = "tax")]
        price: Option<Money>,
        #[arg(long, value_parser = ["included", "extra"], requires = "price")]
        tax: Option<String>,
        #[command(flatten)]
        by: By,
    },
    /// Rank the quotes beside what you have paid, and draft counter-offers
    #[command(after_help = "Example: munshi bargain show \"brass diya\"")]
    Show {
        /// [default: every open bargain]
        product: Option<String>,
        #[command(flatten)]
        wording: Wording,
    },
    /// Approve a counter-offer, which `munshi suppliers release` then gives you to send
    #[command(after_help = "Example: munshi bargain offer \"brass diya\" \"Kalpa Arts\" --price 110 --by NAME")]
    Offer {
        product: String,
        supplier: String,
        /// Your own price, in place of the draft's
        #[arg(long, value_name = "RUPEES")]
        price: Option<Money>,
        /// A file with your own wording
        #[arg(long, value_name = "FILE")]
        text: Option<PathBuf>,
        #[command(flatten)]
        wording: Wording,
        #[command(flatten)]
        by: By,
    },
    /// Stop bargaining for a product
    #[command(after_help = "Example: munshi bargain end \"brass diya\" --by NAME")]
    End {
        product: String,
        #[command(flatten)]
        by: By,
    },
}

pub(crate) async fn bargain(context: &Context, command: BargainCommand) -> Result<Exit, Error> {
    let desk = context.desk()?;
    let (json, page) = match command {
        BargainCommand::Start { product, floor, rate, by } => (
            json!({"id": desk.start_bargain(&product, floor, rate, &by.by)?}),
            Page::of("Begun. Give each quote with `munshi bargain quote`."),
        ),
        BargainCommand::Quote { product, supplier, text, price, tax, by } => {
            desk.view_of_bargain(&product, LetterLanguage::English)?;
            let tax = if tax.as_deref() == Some("included") { TaxTerms::Included } else { TaxTerms::Extra };
            let hers = price.map(|price| QuoteReading { price: Some(price), tax, covers: Covers::All });
            desk.add_quote(
                &product,
                desk::read_quote(context, &supplier, &text.unwrap_or_default(), hers).await?,
                &by.by,
            )?;
            context.home.mark_changed();
            let view = desk.view_of_bargain(&product, LetterLanguage::English)?;
            (json!(view), shown(&[view]))
        }
        BargainCommand::Show { product, wording } => {
            let one = product.map(|product| desk.view_of_bargain(&product, wording.language())).transpose()?;
            let views = one.map_or_else(|| desk.open_bargains(wording.language()), |view| Ok(vec![view]))?;
            (json!(views), shown(&views))
        }
        BargainCommand::Offer { product, supplier, price, text, wording, by } => {
            let letter = desk.approve_offer(
                (&product, &supplier),
                wording.language(),
                price,
                edited(context, text)?.as_deref(),
                &by.by,
            )?;
            let mut page = Page::default();
            page.verbatim(&letter.text)
                .text(format!("Approved. `munshi suppliers release {}` gives it to you to send.", letter.id));
            (json!(letter), page)
        }
        BargainCommand::End { product, by } => {
            desk.end_bargain(&product, &by.by)?;
            (json!({"ended": product}), Page::of("Ended."))
        }
    };
    context.show(&json, &page).map(|()| Exit::Done)
}

fn shown(views: &[BargainView]) -> Page {
    let mut page = if views.is_empty() { Page::of("No bargain is open.") } else { Page::default() };
    for view in views {
        page.append(pages::quotes(view));
        view.quotes.iter().for_each(|it| _ = page.heading(&it.quote.supplier).verbatim(&it.draft));
    }
    page
}
