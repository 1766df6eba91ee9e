//! `import promptfoo`.

use std::path::PathBuf;

use clap::Subcommand;

use crate::app::context::Context;
use crate::app::promptfoo::{self, Omission};
use crate::cli::exit::Exit;
use crate::engine::error::Error;
use crate::report::Page;

#[derive(Subcommand)]
pub(crate) enum ImportCommand {
    /// Write a promptfoo config's prompts, tests and settings into the home, and list what is left; runs no code
    #[command(after_help = "Example: munshi import promptfoo promptfooconfig.yaml --home evals")]
    Promptfoo {
        /// The config, in YAML or JSON
        file: PathBuf,
    },
}

pub(crate) fn import(context: &Context, ImportCommand::Promptfoo { file }: ImportCommand) -> Result<Exit, Error> {
    let imported = promptfoo::import(context, &context.locate(&file))?;
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let mut page =
        Page::of(format!("Imported {} and {}.", counted(imported.prompts, "prompt"), counted(imported.cases, "case")));
    page.verbatim(imported.written.iter().map(|name| format!("wrote {name}\n")).collect::<String>());
    if !imported.not_imported.is_empty() {
        let lines: Vec<String> = imported.not_imported.iter().map(Omission::line).collect();
        page.heading("Not imported").verbatim(lines.join("\n"));
    }
    page.verbatim(imported.notes.join("\n"));
    match &imported.command {
        Some(command) => page.text(format!("Next: {command}")),
        None => page.heading("Needed before a run").verbatim(imported.missing.join("\n")),
    };
    context.show(&imported, &page)?;
    Ok(Exit::Done)
}
