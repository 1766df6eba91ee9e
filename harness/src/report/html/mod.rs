//! Reports as HTML, for the page and as one file. maud escapes every value that goes in.

mod charts;
mod runs;

use std::path::PathBuf;

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub(crate) use runs::{changes, report};

use crate::engine::error::Error;

/// No script runs and nothing is fetched, whatever text has got into the page.
pub(crate) const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'";

pub(crate) fn document(title: &str, body: &Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (title) " · Munshi" }
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { (body) }
        }
    }
}

/// A table that scrolls by itself on a narrow screen, by keyboard too.
pub(crate) fn table(headings: &[&str], rows: &Markup) -> Markup {
    html! {
        div.scroll tabindex="0" {
            table {
                thead { tr { @for heading in headings { th scope="col" .figure[is_figure_heading(heading)] { (heading) } } } }
                tbody { (rows) }
            }
        }
    }
}

pub(crate) fn is_figure_heading(heading: &str) -> bool {
    ["IGST", "CGST", "SGST", "Cess", "Total", "Tax", "Credit", "Bills", "Errors", "Amount"].contains(&heading)
}

pub(crate) fn export(paths: &[PathBuf]) -> Result<Markup, Error> {
    let reports: Vec<Markup> = paths.iter().map(|path| report(path)).collect::<Result<_, _>>()?;
    let name = |path: &PathBuf| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let body = html! {
        main {
            h1 { "Munshi report" }
            @if paths.len() > 1 {
                ul { @for (at, path) in paths.iter().enumerate() { li { a href={ "#run-" (at) } { (name(path)) } } } }
            }
            @for (at, (path, report)) in paths.iter().zip(&reports).enumerate() {
                section id={ "run-" (at) } { p.eyebrow { (name(path)) } (report) }
            }
        }
    };
    Ok(document("Report", &body))
}
