//! The command line: a thin way in to the library.

mod args;
mod audit;
mod bench;
mod ci;
mod context;
mod decide;
mod gate;
mod launcher;
mod measure;
mod memory;
mod output;
mod owner;
mod reconcile;
mod review;
mod sales;
mod search;
mod serve;
mod servers;
mod setup;
mod trade;
mod walk;

use std::process::ExitCode;

use clap::Parser;

pub(crate) use args::Global;
use args::{Cli, Command};
pub(crate) use context::Context;
pub(crate) use owner::apology;

use crate::Error;

/// The exit codes that scripts rely on.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Exit {
    Done = 0,
    CheckFailed = 1,
    BadSetup = 2,
    Inconclusive = 3,
    Interrupted = 130,
}

impl From<&Error> for Exit {
    fn from(error: &Error) -> Self {
        match error {
            Error::Refused(_) => Self::CheckFailed,
            Error::Inconclusive(_) => Self::Inconclusive,
            Error::Usage(_)
            | Error::Input(_)
            | Error::Model(_)
            | Error::Write { .. }
            | Error::Ledger(_)
            | Error::Store(_) => Self::BadSetup,
        }
    }
}

pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        if error.use_stderr() && std::env::args_os().any(|word| word == "--json") {
            output::failure_as_json(error.to_string().trim_start_matches("error: ").trim());
        }
        error.exit()
    });
    let json = cli.global.json;
    let result = runtime().and_then(|runtime| runtime.block_on(run(cli)));
    let exit = result.unwrap_or_else(|error| {
        output::failure(&error, json);
        Exit::from(&error)
    });
    ExitCode::from(exit as u8)
}

/// Trials wait on the server, so one thread serves any number of them.
pub(crate) fn runtime() -> Result<tokio::runtime::Runtime, Error> {
    let built = tokio::runtime::Builder::new_current_thread().enable_all().build();
    built.map_err(|error| Error::Usage(format!("cannot start: {error}")))
}

async fn run(cli: Cli) -> Result<Exit, Error> {
    // A shell asks for these as it starts, in whatever folder, so no home is read.
    if let Command::Completions { shell } = cli.command {
        return setup::completions(shell);
    }
    let context = Context::new(cli.global, matches!(cli.command, Command::Init { .. }))?;
    for (saved, meant) in context.home.misnamed() {
        output::warn(&format!("{} is not read; rename it to {}", saved.display(), meant.display()));
    }
    let result = tokio::select! {
        result = dispatch(&context, cli.command) => result,
        () = interrupted(&context) => Ok(Exit::Interrupted),
    };
    context.warn_of_servers();
    result
}

/// A `cmd:` program runs in a group of its own, which Ctrl-C does not reach. So once there is one
/// the signal is caught, and the command is dropped, which ends it.
async fn interrupted(context: &Context) {
    context.runs_programs.notified().await;
    #[cfg(unix)]
    let terminated = async {
        use std::io::IsTerminal;

        use tokio::signal::unix::{SignalKind, signal};
        let mut ended = signal(SignalKind::terminate()).ok()?;
        // Catching a hang-up would undo `nohup`, under which this is no terminal.
        let hung_up =
            async { std::io::stderr().is_terminal().then(|| signal(SignalKind::hangup()))?.ok()?.recv().await };
        tokio::select! {
            ended = ended.recv() => ended,
            Some(()) = hung_up => Some(()),
        }
    };
    #[cfg(not(unix))]
    let terminated = std::future::pending::<Option<()>>();
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        Some(()) = terminated => {}
        else => std::future::pending().await,
    }
}

async fn dispatch(context: &Context, command: Command) -> Result<Exit, Error> {
    match command {
        Command::Ask(args) => owner::ask(context, args).await,
        Command::Chat => owner::chat(context).await,
        Command::Serve(args) => serve::serve(context, args).await,
        Command::Mcp => serve::mcp(context).await,
        Command::Review(args) => review::review(context, args).await,
        Command::Memory { command } => memory::memory(context, command).await,
        Command::Audit(args) => audit::audit(context, &args),
        Command::Backup(args) => audit::backup(context, args),
        Command::Tax(args) => owner::tax(context, &args),
        Command::Hsn(args) => owner::hsn(context, args).await,
        Command::Quote(args) => trade::quote(context, &args).await,
        Command::Tariff(command) => trade::tariff(context, command),
        Command::Rates(command) => trade::rates(context, command).await,
        Command::Sales(command) => sales::sales(context, command).await,
        Command::Reconcile(args) => reconcile::reconcile(context, args).await,
        Command::Eval(args) => measure::eval(context, args).await,
        Command::Merge(args) => measure::merge(context, &args),
        Command::Compare(args) => measure::compare(context, args).await,
        Command::Reflect(args) => search::reflect(context, args).await,
        Command::Optimize(args) => search::optimize(context, args).await,
        Command::Gate(args) => gate::gate(context, args).await,
        Command::Propose(args) => decide::propose(context, args).await,
        Command::Proposals(command) => decide::proposals(context, command).await,
        Command::Rollback(args) => decide::rollback(context, &args),
        Command::History(args) => decide::history(context, &args),
        Command::Report(args) => serve::report(context, args),
        Command::Init { launcher } => setup::init(context, launcher),
        Command::Doctor => setup::doctor(context).await,
        Command::Completions { shell } => setup::completions(shell),
    }
}
