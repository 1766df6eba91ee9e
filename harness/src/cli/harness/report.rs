//! `report`: saves runs as one HTML file.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::app::context::Context;
use crate::app::run_reports::recorded;
use crate::cli::exit::Exit;
use crate::engine::error::Error;
use crate::engine::files::write_atomically;
use crate::report::terminal::warn;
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
    let (mut shown, mut damaged) = (Vec::new(), Vec::new());
    for path in paths {
        match html::report(&path) {
            Ok(report) => shown.push((path, report)),
            Err(problem) => damaged.push(problem),
        }
    }
    if shown.is_empty() {
        return Err(Error::Input(damaged));
    }
    let left_out: Vec<String> = damaged.iter().map(ToString::to_string).collect();
    left_out.iter().for_each(|problem| warn(&format!("a report is left out: {problem}")));
    write_atomically(&out, html::export(&shown, &left_out).into_string())?;
    context.home.mark_changed();
    let runs: Vec<&PathBuf> = shown.iter().map(|(path, _)| path).collect();
    context.show(
        &json!({"report": out, "runs": runs, "left_out": left_out}),
        &Page::of(format!("Wrote {}", out.display())),
    )?;
    Ok(Exit::Done)
}
