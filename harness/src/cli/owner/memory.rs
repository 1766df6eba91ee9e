//! `memory`.

use clap::Subcommand;
use serde_json::json;

use crate::app::context::Context;
use crate::cli::exit::Exit;
use crate::cli::person::By;
use crate::engine::error::Error;
use crate::owner::{desk, pages};
use crate::report;

#[derive(Subcommand)]
pub(crate) enum MemoryCommand {
    /// List what is remembered, and the approved claims
    #[command(after_help = "Example: munshi memory list --json")]
    List,
    /// Say which supplier a name in your books is
    #[command(after_help = "Example: munshi memory supplier \"Kalpa Arts\" 27AAPFU0939F1ZV --by NAME")]
    Supplier {
        name: String,
        gstin: String,
        #[command(flatten)]
        person: By,
    },
    /// Give a product's HSN code
    #[command(after_help = "Example: munshi memory product \"brass urli\" 74181021 --by NAME")]
    Product {
        product: String,
        code: String,
        #[command(flatten)]
        person: By,
    },
    /// Say which tool a misunderstood question was meant for
    #[command(after_help = "Example: munshi memory meant \"kitna credit bacha?\" reconcile --by NAME")]
    Meant {
        question: String,
        tool: String,
        #[command(flatten)]
        person: By,
    },
    /// Take an entry back, by a new one
    #[command(after_help = "Example: munshi memory forget 12 --by NAME")]
    Forget {
        entry: i64,
        #[command(flatten)]
        person: By,
    },
}

pub(crate) async fn memory(context: &Context, command: Option<MemoryCommand>) -> Result<Exit, Error> {
    let desk = context.desk()?;
    match command.unwrap_or(MemoryCommand::List) {
        MemoryCommand::List => {
            let (memory, mut claims) = (desk.store.memory()?, desk.store.months()?);
            claims.retain(|action| action.decided.is_some());
            let result = json!({"memory": memory.settled(), "claims": claims});
            return context.show(&result, &pages::memory(&memory, &claims)).map(|()| Exit::Done);
        }
        MemoryCommand::Supplier { name, gstin, person } => desk.resolve_supplier(&name, &gstin, &person.by)?,
        MemoryCommand::Product { product, code, person } => {
            let agent = context.agent_or_rules().await?;
            desk::set_code(&context.home, &desk, &agent, (&product, &code), &person.by).await?;
        }
        MemoryCommand::Meant { question, tool, person } => {
            desk::set_intended_tool(&context.home, &desk, (&[], &question), &tool, &person.by)?
        }
        MemoryCommand::Forget { entry, person } => {
            desk::forget(&context.home, &desk, || context.warehouse(), entry, &person.by)?
        }
    }
    context.home.mark_changed();
    context.show(&json!({"ok": true}), &report::Page::of("Noted."))?;
    Ok(Exit::Done)
}
