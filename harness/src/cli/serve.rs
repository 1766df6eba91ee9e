//! `serve`, `mcp` and `report`: the ways in that are not a terminal.

use std::path::PathBuf;

use clap::Args;
use munshi_agent::internal::AgentInternals;
use munshi_agent::internal::desk::Person;
use serde_json::json;

use super::output::{note, warn};
use super::{Context, Exit};
use crate::home::write_atomically;
use crate::report::{Page, html};
use crate::{Error, mcp, web};

const REPORTS_EXPORTED: usize = 10;

#[derive(Args)]
pub(super) struct ServeArgs {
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

#[derive(Args)]
pub(super) struct ReportArgs {
    /// JSON reports of eval, compare, gate or optimize [default: the newest ten in reports/]
    #[arg(value_name = "REPORT")]
    reports: Vec<PathBuf>,
    /// [default: reports/report.html]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(super) async fn serve(context: &Context, args: ServeArgs) -> Result<Exit, Error> {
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

pub(super) async fn mcp(context: &Context) -> Result<Exit, Error> {
    let (agent, fixed) = (context.agent_or_rules().await?, context.flags.as_of);
    mcp::serve(move || agent.clone().on(fixed.unwrap_or_else(super::context::today))).await?;
    Ok(Exit::Done)
}

pub(super) fn report(context: &Context, args: ReportArgs) -> Result<Exit, Error> {
    let mut paths: Vec<PathBuf> = args.reports.iter().map(|path| context.locate(path)).collect();
    if paths.is_empty() {
        paths = html::recorded(&context.home)?.into_iter().take(REPORTS_EXPORTED).map(|(_, path)| path).collect();
    }
    if paths.is_empty() {
        return Err(Error::Usage("there is no report yet; run `munshi eval` first".into()));
    }
    let out = args.out.unwrap_or_else(|| context.home.join("reports/report.html"));
    if out.extension().is_none_or(|ending| ending != "html" && ending != "htm") {
        return Err(Error::Usage(format!("{} must end in .html", out.display())));
    }
    write_atomically(&out, html::export(&paths)?.into_string())?;
    context.show(&json!({"report": out, "runs": paths}), &Page::of(format!("Wrote {}", out.display())))?;
    Ok(Exit::Done)
}
