//! The commands, and the flags that several of them share. A command's own flags sit beside it.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use munshi_agent::model::Api;

use super::{audit, decide, gate, measure, memory, owner, reconcile, review, sales, search, serve, trade};
use crate::scorer::Scorer;
use crate::{Program, Selection, Split, Target, Tier};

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
    Ask(owner::AskArgs),
    /// Talk with the agent, a line a turn
    #[command(after_help = "Example: munshi chat --model none")]
    Chat,
    /// Work out GST on an amount, with no model
    #[command(after_help = "Example: munshi tax 47,500 --rate 18 --supply same-state")]
    Tax(owner::TaxArgs),
    /// Find the HSN code of a product
    #[command(after_help = "Example: munshi hsn \"brass figurine\"")]
    Hsn(owner::HsnArgs),
    /// Quote the landed cost of an export or an import, with no model
    #[command(after_help = "Example: munshi quote 85,000 --to Germany --product \"brass figurine\"")]
    Quote(trade::QuoteArgs),
    /// Import and read the tariff
    #[command(subcommand, after_help = "Example: munshi tariff import HSN_SAC.xlsx")]
    Tariff(trade::TariffCommand),
    /// Import exchange rates, or look up a GST rate
    #[command(subcommand, after_help = "Example: munshi rates import eurofxref.zip")]
    Rates(trade::RatesCommand),
    /// Match purchases with GSTR-2B, and total the credit
    #[command(after_help = "Example: munshi reconcile --gstr2b july.json --books purchases.xlsx")]
    Reconcile(reconcile::ReconcileArgs),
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
    /// Score a prompt on the cases
    #[command(after_help = "Example: munshi eval --task ask --min-accuracy 0.7")]
    Eval(measure::EvalArgs),
    /// Join the reports of `eval --shard` into one
    #[command(after_help = "Example: munshi merge shard-1.json shard-2.json --json > all.json")]
    Merge(measure::MergeArgs),
    /// Rank several prompts on the same cases
    #[command(after_help = "Example: munshi compare SOUL.md variants/terse.md --task ask")]
    Compare(measure::CompareArgs),
    /// Group a prompt's training failures by kind, and explain each kind
    #[command(after_help = "Example: munshi reflect --task ask")]
    Reflect(search::ReflectArgs),
    /// Search for a better prompt, and put the best one through the gate
    #[command(after_help = "Example: munshi optimize --task ask --budget 300")]
    Optimize(search::OptimizeArgs),
    /// Test a variant against SOUL.md, or today's prompt and model against a baseline
    #[command(after_help = "Example: munshi gate --baseline reports/baseline.json --junit junit.xml")]
    Gate(gate::GateArgs),
    /// Put your own variant through the gate, and store it as a proposal
    #[command(after_help = "Example: munshi propose variants/terse.md")]
    Propose(decide::ProposeArgs),
    /// List, read, approve or reject proposals
    #[command(subcommand, after_help = "Example: munshi proposals approve p-1a2b3c4d --by NAME")]
    Proposals(decide::ProposalsCommand),
    /// Restore SOUL.md as it was before the last approval
    #[command(after_help = "Example: munshi rollback --by NAME")]
    Rollback(decide::By),
    /// List the versions of SOUL.md, or print one
    #[command(after_help = "Example: munshi history 1 --before")]
    History(decide::HistoryArgs),
    /// Save runs as one HTML file, with their grids, traces and charts
    #[command(after_help = "Example: munshi report --out report.html")]
    Report(serve::ReportArgs),
    /// Write the starter files into the home, leaving any that exist
    #[command(after_help = "Example: munshi init --home my-shop")]
    Init {
        /// Also leave a file to double-click, which opens the page
        #[arg(long)]
        launcher: bool,
    },
    /// Say what is missing and how to fix it
    #[command(after_help = "Example: munshi doctor --model qwen3:8b")]
    Doctor,
    /// Print a shell's completion script
    #[command(after_help = "Example: munshi completions bash > ~/.local/share/bash-completion/completions/munshi")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Options for every command")]
pub(crate) struct Global {
    /// The folder that holds SOUL.md, cases/, variants/ and reports/ [default: the current one]
    #[arg(long, global = true, env = "MUNSHI_HOME", value_name = "DIR")]
    pub(super) home: Option<PathBuf>,
    /// The model's name, or `none` for rules alone [default: qwen3:8b]
    #[arg(long, global = true, env = "MUNSHI_MODEL", value_name = "NAME")]
    pub(super) model: Option<String>,
    /// A model with which to search the tariff by meaning too [default: none]
    #[arg(long, global = true, env = "MUNSHI_EMBEDDING_MODEL", value_name = "NAME")]
    pub(super) embedding_model: Option<String>,
    /// The model server; repeat it to share the work among several [default: http://127.0.0.1:11434]
    #[arg(long, global = true, env = "OLLAMA_HOST", value_delimiter = ',')]
    pub(super) url: Vec<String>,
    /// The kind of server: ollama, or openai for llama-server and vLLM; a key goes in MUNSHI_API_KEY [default: ollama]
    #[arg(long, global = true, env = "MUNSHI_API", value_parser = api)]
    pub(super) api: Option<Api>,
    /// With --api openai, your name for the weights, which such a server cannot identify itself
    #[arg(long, global = true, env = "MUNSHI_REVISION", value_name = "TEXT")]
    pub(super) revision: Option<String>,
    /// Let data go to a server on another machine
    #[arg(long, global = true)]
    pub(super) allow_remote: bool,
    /// The model's context size [default: 4096]
    #[arg(long, global = true, value_name = "TOKENS")]
    pub(super) context: Option<NonZeroU32>,
    /// The deadline for one model call, or one reply of a cmd: program [default: 300]
    #[arg(long, global = true, value_name = "SECONDS")]
    pub(super) timeout: Option<NonZeroU64>,
    /// The date for deadlines and stale rates; cases carry their own [default: today]
    #[arg(long, global = true, value_name = "YYYY-MM-DD")]
    pub(super) as_of: Option<jiff::civil::Date>,
    /// Print one JSON document
    #[arg(long, global = true)]
    pub(super) json: bool,
}

/// What to run, and how.
#[derive(Args)]
pub(super) struct RunArgs {
    /// A file or folder of cases; may be repeated [default: cases/]
    #[arg(long, value_name = "PATH")]
    pub(super) cases: Vec<PathBuf>,
    /// What is scored: agent (Munshi's own), prompt (one chat call a case) or cmd:COMMAND (your agent)
    #[arg(long, default_value = "agent", value_parser = target)]
    pub(super) target: Target,
    #[arg(long, default_value_t, help = format!("For cases that name none: {} or cmd:COMMAND", Scorer::names()))]
    pub(super) scorer: Scorer,
    /// With --target prompt, constrain the reply to the expected labels
    #[arg(long)]
    pub(super) choices: bool,
    /// Run each case this often; it passes when most repeats do
    #[arg(long, default_value_t = 1, value_name = "K", value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub(super) repeats: u32,
    /// Trials in flight at once [default, for each server: 4 for a prompt, 1 for an agent]
    #[arg(long, value_name = "N")]
    pub(super) jobs: Option<NonZeroUsize>,
    /// Neither read nor write stored replies
    #[arg(long)]
    pub(super) no_cache: bool,
}

fn api(text: &str) -> Result<Api, &'static str> {
    serde_json::from_value(text.to_lowercase().into()).map_err(|_| "give ollama or openai")
}

fn target(text: &str) -> Result<Target, &'static str> {
    match text {
        "agent" => Ok(Target::Agent),
        "prompt" => Ok(Target::prompt()),
        _ => Program::named_by(text).map(Target::Command).ok_or("give agent, prompt or cmd:COMMAND"),
    }
}

#[derive(Args)]
pub(super) struct SelectArgs {
    /// Only this task; may be repeated
    #[arg(long, value_delimiter = ',')]
    task: Vec<String>,
    /// Only this tier
    #[arg(long, ignore_case = true)]
    tier: Option<TierChoice>,
    /// Only these splits; running the holdout counts as a look at it
    #[arg(long, value_delimiter = ',', ignore_case = true, default_value = "train,val")]
    split: Vec<SplitChoice>,
    /// Only the first N of those selected
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum TierChoice {
    Easy,
    Hard,
}

#[derive(Clone, Copy, ValueEnum)]
enum SplitChoice {
    Train,
    Val,
    Holdout,
    All,
}

impl SelectArgs {
    pub(super) fn selection(&self) -> Selection {
        let splits = self.split.iter().flat_map(|choice| match choice {
            SplitChoice::Train => vec![Split::Train],
            SplitChoice::Val => vec![Split::Val],
            SplitChoice::Holdout => vec![Split::Holdout],
            SplitChoice::All => vec![Split::Train, Split::Val, Split::Holdout],
        });
        let tier = self.tier.map(|choice| if matches!(choice, TierChoice::Easy) { Tier::Easy } else { Tier::Hard });
        Selection { tier, splits: splits.collect(), limit: self.limit, ..of_tasks(&self.task) }
    }
}

pub(super) fn of_tasks(tasks: &[String]) -> Selection {
    Selection { tasks: tasks.iter().map(|task| task.to_lowercase()).collect(), ..Selection::default() }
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
