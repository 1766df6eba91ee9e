//! `tariff`, `rates` and `quote`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use munshi_agent::internal::AgentInternals;
use munshi_agent::internal::import::{IMPORTED_RATES, rates_as_csv, read_rate_file, read_tariff};
use munshi_agent::internal::store::Store;
use munshi_agent::internal::tariff::{PendingTariff, Tariff};
use munshi_agent::{Ending, Failure};
use serde_json::{Value, json};

use crate::app::change::Change;
use crate::app::context::Context;
use crate::cli::exit::Exit;
use crate::engine::error::Error;
use crate::engine::files::StagedFiles;
use crate::owner::apology;
use crate::report::Page;
use crate::report::terminal::note;

#[derive(Subcommand)]
pub(crate) enum TariffCommand {
    /// Add the portal's HSN_SAC.xlsx, a table of codes and descriptions, or a JSON list of terms
    #[command(after_help = "Example: munshi tariff import HSN_SAC.xlsx")]
    Import {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Which edition it is [default: from the workbook's date or the file's name]
        #[arg(long, value_name = "TEXT")]
        vintage: Option<String>,
        /// Whether codes that it lacks are retired [default: yes for a whole tariff, except the portal's]
        #[arg(long, value_name = "yes|no", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
        current: Option<bool>,
    },
    /// List the imported tables
    #[command(after_help = "Example: munshi tariff list")]
    List,
    /// Print a code and those under it
    #[command(after_help = "Example: munshi tariff show 4420")]
    Show { code: String },
    /// Take out a table, by its number in the list
    #[command(after_help = "Example: munshi tariff remove 2")]
    Remove { number: i64 },
}

#[derive(Subcommand)]
pub(crate) enum RatesCommand {
    /// Add exchange rates: the RBI's or the ECB's file, or a table of date, currency and rupees
    #[command(after_help = "Example: munshi rates import eurofxref.zip")]
    Import { file: PathBuf },
    /// Look up the GST rate on a product or a code
    #[command(after_help = "Example: munshi rates gst \"wooden photo frame\"")]
    Gst {
        product: String,
        /// Of one piece, in rupees
        #[arg(long)]
        price: Option<String>,
    },
}

#[derive(Args, serde::Serialize)]
pub(crate) struct QuoteArgs {
    /// The value of all the goods: rupees, or with a currency, as in "USD 2000"
    amount: String,
    /// The buyer's country [default: India]
    #[arg(long, value_name = "COUNTRY", required_unless_present = "from")]
    to: Option<String>,
    /// Where the goods come from [default: India]
    #[arg(long, value_name = "COUNTRY")]
    from: Option<String>,
    /// Quote in this currency [default: the buyer's]
    #[arg(long)]
    currency: Option<String>,
    /// What the goods are
    #[arg(long, conflicts_with = "hsn")]
    product: Option<String>,
    /// Their HSN code
    #[arg(long, value_name = "CODE")]
    hsn: Option<String>,
    /// How many there are, for a rate that goes by the unit
    #[arg(long, value_name = "N")]
    quantity: Option<String>,
    /// In place of the table's: rupees, or with a currency
    #[arg(long, value_name = "AMOUNT")]
    shipping: Option<String>,
    /// In place of the table's: rupees, or with a currency
    #[arg(long, value_name = "AMOUNT")]
    insurance: Option<String>,
    /// VAT, IGST or GST, in place of the table's
    #[arg(long, value_name = "PERCENT")]
    tax_rate: Option<String>,
}

/// Commits a change to the tariff together with its entries in the audit log, and returns the tariff as it now is.
fn commit_logged(context: &Context, tariff: PendingTariff, entries: Vec<String>) -> Result<Tariff, Error> {
    let store = Store::open(context.home.folder())?;
    let mut change = Change::begin(&context.home, &store)?;
    entries.into_iter().try_for_each(|text| change.log(text))?;
    change.include(|| Ok(tariff.commit().map(drop)?));
    change.commit()?;
    Ok(Tariff::open(context.home.folder())?)
}

pub(crate) fn tariff(context: &Context, command: TariffCommand) -> Result<Exit, Error> {
    let home = context.home.folder();
    let existing = || {
        Tariff::existing(home)?
            .ok_or_else(|| Error::Usage("no tariff is imported; see `munshi tariff import --help`".into()))
    };
    let tariff = match command {
        TariffCommand::Import { files, vintage, current } => {
            let mut tables: Vec<_> =
                files.iter().map(|file| read_tariff(&context.locate(file))).collect::<Result<_, _>>()?;
            for table in &mut tables {
                (table.vintage, table.is_current) =
                    (vintage.clone().or(table.vintage.take()), current.unwrap_or(table.is_current));
                table.notes.iter().for_each(|remark| note(&format!("{}: {remark}", table.name)));
            }
            let tariff = Tariff::open(home)?.import(&tables, crate::app::context::today())?;
            let entries = tables.iter().map(|table| format!("Munshi imported the tariff table {}.", table.name));
            Some(commit_logged(context, tariff, entries.collect())?)
        }
        TariffCommand::Remove { number } => {
            let tariff = existing()?;
            let name = tariff.sources.iter().find(|source| source.id == number).map(|source| source.name.clone());
            let name =
                name.ok_or_else(|| Error::Usage(format!("there is no table {number}; see `munshi tariff list`")))?;
            let entry = format!("Munshi removed the tariff table {name}.");
            Some(commit_logged(context, tariff.remove(number)?, vec![entry])?)
        }
        TariffCommand::List => Tariff::existing(home)?,
        TariffCommand::Show { code } => {
            let lines = Some(existing()?.under(&code.replace([' ', '.'], ""))?).filter(|lines| !lines.is_empty());
            let lines = lines.ok_or_else(|| Error::Usage(format!("the tariff has no code that begins {code}")))?;
            let rows = lines.iter().map(|line| {
                [line.code.clone(), format!("{}{}", if line.retired { "RETIRED. " } else { "" }, line.text)]
            });
            return context
                .show(&json!({"lines": lines}), Page::default().table(["Code", "Goods"], rows))
                .map(|()| Exit::Done);
        }
    };
    let (codes, retired) = tariff.as_ref().map(Tariff::counts).transpose()?.unwrap_or_default();
    let (mut page, sources) = (Page::default(), tariff.map(|tariff| tariff.sources).unwrap_or_default());
    let rows = sources.iter().map(|it| {
        let (vintage, current) =
            (it.vintage.clone().unwrap_or("not stated".into()), if it.is_current { "yes" } else { "no" });
        [
            it.id.to_string(),
            it.name.clone(),
            vintage,
            it.imported.clone(),
            it.codes.to_string(),
            it.terms.to_string(),
            current.into(),
        ]
    });
    if sources.is_empty() {
        page.text("No tariff is imported, so the built-in catalogue serves.");
    } else {
        page.table(["No.", "Table", "Vintage", "Imported", "Codes", "Terms", "Current list"], rows);
        page.text(if sources.iter().any(|source| source.is_current) {
            format!("{codes} codes in all, of which {retired} are retired.")
        } else {
            format!(
                "{codes} codes in all. With no current list among them, retired codes cannot be told from live ones."
            )
        });
    }
    context.show(&json!({"tables": sources, "codes": codes, "retired": retired}), &page)?;
    Ok(Exit::Done)
}

pub(crate) async fn rates(context: &Context, command: RatesCommand) -> Result<Exit, Error> {
    let file = match command {
        RatesCommand::Gst { product, price } => {
            return call(context, "gst_rate", json!({"product": product, "price": price})).await;
        }
        RatesCommand::Import { file } => context.locate(&file),
    };
    let (new, path) = (read_rate_file(&file)?, context.home.join(IMPORTED_RATES));
    let latest = new
        .iter()
        .map(|rate| rate.date)
        .max()
        .ok_or_else(|| Error::Usage(format!("{} holds no rate", file.display())))?;
    let _lock = context.home.lock("rates")?;
    let (old, count) = (path.exists().then(|| read_rate_file(&path)).transpose()?.unwrap_or_default(), new.len());
    let (store, mut files) = (Store::open(context.home.folder())?, StagedFiles::default());
    files.write(&path, rates_as_csv(old.into_iter().chain(new)))?;
    let text = format!("Munshi imported {count} exchange rates from {}, the latest dated {latest}.", file.display());
    let mut change = Change::begin(&context.home, &store)?;
    change.log(text.clone())?;
    change.include_files(files);
    change.commit()?;
    context.show(&json!({"rates": count, "latest": latest, "file": path}), &Page::of(text))?;
    Ok(Exit::Done)
}

pub(crate) async fn quote(context: &Context, args: &QuoteArgs) -> Result<Exit, Error> {
    call(context, "landed_cost", json!(args)).await
}

/// Runs one of the agent's tools, which needs no model. The exit code is 3 unless the answer is complete.
pub(crate) async fn call(context: &Context, tool: &str, args: Value) -> Result<Exit, Error> {
    let answer = match context.agent_on(None)?.call(tool, args).await.result {
        Ok(answer) => answer,
        Err(Failure::BadArguments(problem)) => return Err(Error::Usage(problem)),
        Err(failure) => return Err(Error::Usage(apology(failure)?)),
    };
    let mut result = answer.args.clone();
    (result["answer"], result["ending"], result["asks"]) =
        (json!(answer.text), json!(answer.ending), json!(answer.asks));
    context.show(&result, Page::default().verbatim(&answer.text))?;
    Ok(if answer.ending == Ending::Answered && result["complete"] != false { Exit::Done } else { Exit::Inconclusive })
}
