//! The command line: it parses flags, calls `app` or `owner`, and shows the result.

mod commands;
mod completions;
mod exit;
mod harness;
mod nightly;
mod owner;
mod person;
mod setup;

use std::process::ExitCode;

use clap::Parser;

use commands::{Cli, Command};
use completions::completions;
use exit::Exit;
use harness::{cases, diff, eval, gate, import, judge, proposals, render, report, search};
use owner::{ask, audit, bargain, bills, chat, close, memory, reconcile, review, sales, serve, suppliers, trade};

use crate::app::context::{Context, runtime};
use crate::engine::error::Error;
use crate::report::terminal;

pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        if error.use_stderr() && std::env::args_os().any(|word| word == "--json") {
            terminal::failure_as_json(error.to_string().trim_start_matches("error: ").trim());
        }
        error.exit()
    });
    let json = cli.global.json;
    let result = runtime().and_then(|runtime| runtime.block_on(run(cli)));
    let exit = result.unwrap_or_else(|error| {
        terminal::failure(&error, json);
        Exit::from(&error)
    });
    ExitCode::from(exit as u8)
}

async fn run(cli: Cli) -> Result<Exit, Error> {
    // A shell asks for these as it starts, in whatever folder, so no home is read.
    if let Command::Completions { shell } = cli.command {
        return completions(shell);
    }
    let context = Context::new(cli.global, matches!(cli.command, Command::Init { .. } | Command::Import(_)))?;
    for (saved, meant) in context.home.misnamed() {
        terminal::warn(&format!("{} is not read; rename it to {}", saved.display(), meant.display()));
    }
    let hears_ctrl_c = matches!(cli.command, Command::Optimize(_) | Command::Nightly(_));
    let result = tokio::select! {
        result = dispatch(&context, cli.command) => result,
        () = interrupted(&context, hears_ctrl_c) => Ok(Exit::Interrupted),
    };
    context.warn_of_servers();
    result.map_err(|error| context.home.qualify(error))
}

/// A `cmd:` program runs in a group of its own, which Ctrl-C does not reach. So once there is one
/// the signal is caught, and the command is dropped, which ends it. A command that `hears_ctrl_c` ends itself.
async fn interrupted(context: &Context, hears_ctrl_c: bool) {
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
        Ok(()) = tokio::signal::ctrl_c(), if !hears_ctrl_c => {}
        Some(()) = terminated => {}
        else => std::future::pending().await,
    }
}

async fn dispatch(context: &Context, command: Command) -> Result<Exit, Error> {
    match command {
        Command::Ask(args) => ask::ask(context, args).await,
        Command::Chat(args) => chat::chat(context, args).await,
        Command::Serve(args) => serve::serve(context, args).await,
        Command::Mcp => serve::mcp(context).await,
        Command::Review(args) => review::review(context, args).await,
        Command::Memory { command } => memory::memory(context, command).await,
        Command::Audit(args) => audit::audit(context, &args),
        Command::Backup(args) => audit::backup(context, args),
        Command::Tax(args) => ask::tax(context, &args),
        Command::Hsn(args) => ask::hsn(context, args).await,
        Command::Quote(args) => trade::quote(context, &args).await,
        Command::Tariff(command) => trade::tariff(context, command),
        Command::Rates(command) => trade::rates(context, command).await,
        Command::Sales(command) => sales::sales(context, command).await,
        Command::Bills(command) => bills::bills(context, command).await,
        Command::Suppliers(command) => suppliers::suppliers(context, command).await,
        Command::Bargain(command) => bargain::bargain(context, command).await,
        Command::Ims(args) => close::ims(context, args),
        Command::Close(args) => close::close(context, args),
        Command::Gstr9 { year } => close::gstr9(context, year),
        Command::Nightly(args) => nightly::nightly(context, args).await,
        Command::Reconcile(args) => reconcile::reconcile(context, args).await,
        Command::Cases(command) => cases::cases(context, command),
        Command::Import(command) => import::import(context, command),
        Command::Eval(args) => eval::eval(context, args).await,
        Command::Merge(args) => eval::merge(context, &args),
        Command::Compare(args) => eval::compare(context, args).await,
        Command::Judge(command) => judge::judge(context, command).await,
        Command::Diff(args) => diff::diff(context, &args),
        Command::Reflect(args) => search::reflect(context, args).await,
        Command::Optimize(args) => search::optimize(context, args).await,
        Command::Render(args) => render::render(context, &args),
        Command::Gate(args) => gate::gate(context, args).await,
        Command::Propose(args) => proposals::propose(context, args).await,
        Command::Proposals(command) => proposals::proposals(context, command).await,
        Command::Rollback(args) => proposals::rollback(context, &args),
        Command::History(args) => proposals::history(context, &args),
        Command::Report(args) => report::report(context, args),
        Command::Init { blank: true, .. } => setup::init_blank(context),
        Command::Init { launcher, .. } => setup::init(context, launcher),
        Command::Doctor(columns) => setup::doctor(context, &columns).await,
        Command::Completions { shell } => completions(shell),
    }
}
