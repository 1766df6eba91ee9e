//! `serve` and `mcp`: the owner's page in a browser, and the tools for another program.

use clap::Args;
use munshi_agent::internal::desk::Person;
use serde_json::json;

use crate::app::context::Context;
use crate::app::live_agent::LiveAgent;
use crate::cli::exit::Exit;
use crate::engine::error::Error;
use crate::owner::{mcp, web};
use crate::report::Page;
use crate::report::terminal::{note, warn};

#[derive(Args)]
pub(crate) struct ServeArgs {
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Print the address, and leave the browser alone
    #[arg(long, alias = "no-browser")]
    no_open: bool,
    /// Who decides [default: whoever last did, or else the page asks]
    #[arg(long, value_name = "NAME")]
    by: Option<Person>,
}

pub(crate) async fn serve(context: &Context, args: ServeArgs) -> Result<Exit, Error> {
    let person = args.by.or(context.desk()?.store.last_person()?.and_then(|name| name.parse().ok()));
    let site = web::Site::bind(args.port, context.flags.clone(), person).await?;
    let url = site.url();
    context.show(&json!({"url": url}), &Page::of(&url))?;
    note(
        "Munshi is open at that address, on this machine only. To stop it, press Ctrl-C or “Close Munshi” on the page.",
    );
    if !args.no_open && open::that_detached(&url).is_err() {
        warn("no browser could be opened; copy the address into one");
    }
    site.serve().await?;
    Ok(Exit::Done)
}

pub(crate) async fn mcp(context: &Context) -> Result<Exit, Error> {
    mcp::serve(LiveAgent::start(context).await?).await?;
    Ok(Exit::Done)
}
