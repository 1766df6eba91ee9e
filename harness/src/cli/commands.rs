//! The list of commands. Each command's own flags sit beside its code.

use clap::{Parser, Subcommand};
use munshi_agent::internal::gst::Period;

use super::harness::{cases, diff, eval, gate, import, judge, proposals, render, report, search};
use super::owner::{
    ask, audit, bargain, bills, chat, close, memory, reconcile, review, sales, serve, suppliers, trade,
};
use super::person::By;
use crate::app::flags::{ColumnArgs, Global};

/// A local-first GST agent, and the harness that improves its prompt and proves the gain.
#[derive(Parser)]
#[command(name = "munshi", version, after_help = "Example: munshi init && munshi doctor && munshi eval")]
pub(super) struct Cli {
    #[command(flatten)]
    pub(super) global: Global,
    #[command(subcommand)]
    pub(super) command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Open the owner's page in the browser
    #[command(after_help = "Example: munshi serve --home my-shop")]
    Serve(serve::ServeArgs),
    /// Ask the agent one question
    #[command(after_help = "Example: munshi ask \"GST on 47,500 at 18%?\"")]
    Ask(ask::AskArgs),
    /// Talk with the agent, a line a turn
    #[command(after_help = "Example: munshi chat --model none")]
    Chat(chat::ChatArgs),
    /// Work out GST on an amount, with no model
    #[command(after_help = "Example: munshi tax 47,500 --rate 18 --supply same-state")]
    Tax(ask::TaxArgs),
    /// Find the HSN code of a product
    #[command(after_help = "Example: munshi hsn \"brass figurine\"")]
    Hsn(ask::HsnArgs),
    /// Quote the landed cost of an export or an import, with no model
    #[command(after_help = "Example: munshi quote 85,000 --to Germany --product \"brass figurine\"")]
    Quote(trade::QuoteArgs),
    /// Import and read the tariff
    #[command(subcommand, after_help = "Example: munshi tariff import HSN_SAC.xlsx")]
    Tariff(trade::TariffCommand),
    /// Import exchange rates, or look up a GST rate
    #[command(subcommand, after_help = "Example: munshi rates import eurofxref.zip")]
    Rates(trade::RatesCommand),
    /// Read bills, scans, e-invoices and agreements, and approve them
    #[command(subcommand, after_help = "Example: munshi bills read july.pdf")]
    Bills(bills::BillsCommand),
    /// Match purchases with GSTR-2B, and total the credit
    #[command(after_help = "Example: munshi reconcile --gstr2b july.json --books purchases.xlsx")]
    Reconcile(reconcile::ReconcileArgs),
    /// Chase suppliers, and see how they file and what is unpaid
    #[command(subcommand, after_help = "Example: munshi suppliers chase 2026-10")]
    Suppliers(suppliers::SuppliersCommand),
    /// Rank suppliers' quotes, and draft counter-offers within your bounds
    #[command(subcommand, after_help = "Example: munshi bargain show")]
    Bargain(bargain::BargainCommand),
    /// Propose an action for each record in IMS, and write the file to upload
    #[command(after_help = "Example: munshi ims 2026-10 --file ims.json")]
    Ims(close::ImsArgs),
    /// Go through a month's close, up to its GSTR-3B worksheet and its lock
    #[command(after_help = "Example: munshi close 2026-10")]
    Close(close::CloseArgs),
    /// Work out Table 8 of GSTR-9 from a year's approved months
    #[command(after_help = "Example: munshi gstr9 2026-27")]
    Gstr9 {
        #[arg(value_parser = close::april_of)]
        year: Period,
    },
    /// For cron: check the records, and search for a better prompt if anything is new. It adopts nothing
    #[command(after_help = "Example: munshi nightly --budget 200 --max-seconds 7200")]
    Nightly(search::OptimizeArgs),
    /// Import Shopify, payment, courier and WhatsApp exports, and ask about them
    #[command(subcommand, after_help = "Example: munshi sales exceptions")]
    Sales(sales::SalesCommand),
    /// Go through what waits for the owner: months of credit, and changes to the prompt
    #[command(after_help = "Example: munshi review --by NAME")]
    Review(review::ReviewArgs),
    /// List or correct what the owner has settled
    #[command(after_help = "Example: munshi memory")]
    Memory {
        #[command(subcommand)]
        command: Option<memory::MemoryCommand>,
    },
    /// Read, export or verify the audit log
    #[command(after_help = "Example: munshi audit --search \"July 2026\"")]
    Audit(audit::AuditArgs),
    /// Write a consistent copy of the home
    #[command(after_help = "Example: munshi backup /media/usb/munshi-july")]
    Backup(audit::BackupArgs),
    /// Serve the agent's tools to an MCP host, on standard input and output
    #[command(after_help = "Example: munshi mcp --home my-shop")]
    Mcp,
    /// Check the cases themselves
    #[command(subcommand, after_help = "Example: munshi cases check")]
    Cases(cases::CasesCommand),
    /// Bring over the prompts and tests of another tool
    #[command(subcommand, after_help = "Example: munshi import promptfoo promptfooconfig.yaml")]
    Import(import::ImportCommand),
    /// Score a prompt on the cases
    #[command(after_help = "Example: munshi eval --task ask --min-accuracy 0.7")]
    Eval(eval::EvalArgs),
    /// Join the reports of `eval --shard` into one
    #[command(after_help = "Example: munshi merge shard-1.json shard-2.json --json > all.json")]
    Merge(eval::MergeArgs),
    /// Rank several prompts on the same cases
    #[command(after_help = "Example: munshi compare SOUL.md variants/terse.md --task ask")]
    Compare(eval::CompareArgs),
    /// Check the model that grades by a rubric
    #[command(subcommand, after_help = "Example: munshi judge check marked.jsonl --judge-model qwen3:8b")]
    Judge(judge::JudgeCommand),
    /// Show what differs between two earlier runs, and test the difference
    #[command(after_help = "Example: munshi diff previous latest")]
    Diff(diff::DiffArgs),
    /// Group a prompt's training failures by kind, and explain each kind
    #[command(after_help = "Example: munshi reflect --task ask")]
    Reflect(search::ReflectArgs),
    /// Search for a better prompt, and put the best one through the gate
    #[command(after_help = "Example: munshi optimize --task ask --budget 300")]
    Optimize(search::OptimizeArgs),
    /// Print the messages that a prompt makes for one input, with its examples chosen
    #[command(after_help = "Example: munshi render \"Where is my parcel?\" --json")]
    Render(render::RenderArgs),
    /// Test a variant against SOUL.md, or today's prompt and model against a baseline
    #[command(after_help = "Example: munshi gate --baseline reports/baseline.json --junit junit.xml")]
    Gate(gate::GateArgs),
    /// Put your own variant through the gate, and store it as a proposal
    #[command(after_help = "Example: munshi propose variants/terse.md")]
    Propose(proposals::ProposeArgs),
    /// List, read, approve or reject proposals
    #[command(subcommand, after_help = "Example: munshi proposals approve p-1a2b3c4d --by NAME")]
    Proposals(proposals::ProposalsCommand),
    /// Restore SOUL.md as it was before the last approval
    #[command(after_help = "Example: munshi rollback --by NAME")]
    Rollback(By),
    /// List the versions of SOUL.md, or print one
    #[command(after_help = "Example: munshi history 1 --before")]
    History(proposals::HistoryArgs),
    /// Save runs as one HTML file, with their grids, traces and charts
    #[command(after_help = "Example: munshi report --out report.html")]
    Report(report::ReportArgs),
    /// Write the starter files into the home, leaving any that exist
    #[command(after_help = "Example: munshi init --home my-shop")]
    Init {
        /// Also leave a file to double-click, which opens the page
        #[arg(long)]
        launcher: bool,
        /// Start a home for your own prompt, with nothing of GST
        #[arg(long, conflicts_with = "launcher")]
        blank: bool,
    },
    /// Say what is missing and how to fix it
    #[command(after_help = "Example: munshi doctor --model qwen3:8b")]
    Doctor(ColumnArgs),
    /// Print a shell's completion script
    #[command(after_help = "Example: munshi completions bash > ~/.local/share/bash-completion/completions/munshi")]
    Completions { shell: clap_complete::Shell },
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;
    use clap::error::ErrorKind;

    use super::*;

    #[test]
    fn every_help_has_an_example_that_parses() {
        let mut commands = vec![Cli::command()];
        while let Some(command) = commands.pop() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let example =
                help.strip_prefix("Example: ").unwrap_or_else(|| panic!("{} has no example", command.get_name()));
            for line in example.split(" && ").filter_map(|line| line.split(" > ").next()) {
                let is_quoted = [false, true].into_iter().cycle();
                let words = line.split('"').zip(is_quoted).flat_map(|(part, is_quoted)| {
                    if is_quoted { vec![part] } else { part.split_whitespace().collect() }
                });
                // A placeholder such as ID is no valid value.
                let error = Cli::try_parse_from(words).err().filter(|error| error.kind() != ErrorKind::ValueValidation);
                assert!(error.is_none(), "{line}: {error:?}");
            }
            commands.extend(command.get_subcommands().cloned());
        }
    }
}
