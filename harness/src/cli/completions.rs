//! `completions`.

use clap::{Arg, Command, CommandFactory, ValueHint};

use super::commands::Cli;
use super::exit::Exit;
use crate::engine::error::Error;
use crate::report::terminal::print;

pub(crate) fn completions(shell: clap_complete::Shell) -> Result<Exit, Error> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut with_file_hints(Cli::command()), "munshi", &mut script);
    print(|out| out.write_all(&script)).map(|()| Exit::Done)
}

/// Without this hint, bash puts a space after a folder's name and not a slash.
fn with_file_hints(command: Command) -> Command {
    let hinted =
        |arg: Arg| if arg.get_value_hint() == ValueHint::AnyPath { arg.value_hint(ValueHint::FilePath) } else { arg };
    command.mut_args(hinted).mut_subcommands(with_file_hints)
}
