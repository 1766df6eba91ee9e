//! `report`: saves runs as one HTML file.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::app::context::Context;
use crate::app::run_reports::recorded;
use crate::cli::exit::Exit;
use crate::engine::error::Error;
use crate::engine::files::write_atomically;
use crate::report::{Page, html};

const REPORTS_EXPORTED: usize = 10;

#[derive(Args)]
pub(crate) struct ReportArgs {
    /// JSON reports of eval, compare, gate or optimize [default: the newest ten in reports/]
    #[arg(value_name = "REPORT")]
    reports: Vec<PathBuf>,
    /// [default: reports/report.html]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(crate) fn report(context: &Context, args: ReportArgs) -> Result<Exit, Error> {
    let mut paths: Vec<PathBuf> = args.reports.iter().map(|path| context.locate(path)).collect();
    if paths.is_empty() {
        paths = recorded(&context.home)?.into_iter().take(REPORTS_EXPORTED).map(|(_, path)| path).collect();
    }
    if paths.is_empty() {
        return Err(Error::Usage("there is no report yet; run `munshi eval` first".into()));
    }
    let out = args.out.unwrap_or_else(|| context.home.join("reports/report.html"));
    if out.extension().is_none_or(|ending| ending != "html" && ending != "htm") {
        return Err(Error::Usage(format!("{} must end in .html", out.display())));
    }
    write_atomically(&out, html::export(&paths)?.into_string())?;
    context.home.mark_changed();
    context.show(&json!({"report": out, "runs": paths}), &Page::of(format!("Wrote {}", out.display())))?;
    Ok(Exit::Done)
}
