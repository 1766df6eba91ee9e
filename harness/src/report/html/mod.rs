//! Reports as HTML, for the page and as one file. maud escapes every value that goes in.

mod cases;
mod changes;
mod charts;
mod confusion;
mod prompts;
mod runs;
mod script;

use std::path::PathBuf;

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub(crate) use changes::changes;
pub(crate) use prompts::diff;
pub(crate) use runs::{Report, report};
pub(crate) use script::VIEWER_POLICY;

use super::visible::{respelled, visible};

/// No script runs and nothing is fetched, whatever text has got into the page.
pub(crate) const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'";

pub(crate) fn document(title: &str, body: &Markup) -> Markup {
    framed(title, body, POLICY, None)
}

/// A document that holds reports, with the script that filters their cases.
pub(crate) fn viewer_document(title: &str, body: &Markup) -> Markup {
    framed(title, body, &VIEWER_POLICY, Some(&script::VIEWER))
}

fn framed(title: &str, body: &Markup, policy: &str, script: Option<&str>) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(policy);
                (with_nothing_hidden(&html! { title { (title) " · Munshi" } }))
                link rel="icon" href="data:,";
                style {
                    (PreEscaped(include_str!("style.css")))
                    @if script.is_some() { (PreEscaped(include_str!("viewer.css"))) }
                }
            }
            body {
                (with_nothing_hidden(body))
                @if let Some(script) = script { script type="module" { (PreEscaped(script)) } }
            }
        }
    }
}

/// Spells out the control characters in a page's text, which maud lets through. Inside a tag they become character
/// references, so that a form sends back the value that it was given.
fn with_nothing_hidden(page: &Markup) -> Markup {
    let mut out = String::with_capacity(page.0.len());
    // maud escapes every angle bracket in a value, so those that are left delimit tags.
    for piece in page.0.split_inclusive('>') {
        let (text, tag) = piece.split_at(piece.find('<').unwrap_or(piece.len()));
        out += &visible(&text.replace("\r\n", "\n"));
        out += &respelled(tag, |c| format!("&#{};", u32::from(c)));
    }
    PreEscaped(out)
}

/// A table that scrolls by itself on a narrow screen, by keyboard too.
pub(crate) fn table(headings: &[&str], rows: &Markup) -> Markup {
    html! {
        div.scroll tabindex="0" {
            table .of-figures[headings.iter().filter(|heading| is_figure_heading(heading)).count() > 2] {
                thead { tr { @for heading in headings { th scope="col" .figure[is_figure_heading(heading)] { (heading) } } } }
                tbody { (rows) }
            }
        }
    }
}

pub(crate) fn is_figure_heading(heading: &str) -> bool {
    ["IGST", "CGST", "SGST", "Cess", "Total", "Tax", "Credit", "Bills", "Errors", "Amount"].contains(&heading)
}

/// `left_out` says what is wrong with each report that could not be read.
pub(crate) fn export(reports: &[(PathBuf, Report)], left_out: &[String]) -> Markup {
    let name = |path: &PathBuf| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let body = html! {
        main {
            h1 { "Munshi report" }
            @for problem in left_out { p.note.warn { "A report is left out: " (problem) } }
            @if reports.len() > 1 {
                ul { @for (at, (path, report)) in reports.iter().enumerate() {
                    li { a href={ "#run-" (at) } { (report.title) } " " span.quiet { (name(path)) } }
                } }
            }
            @for (at, (path, report)) in reports.iter().enumerate() {
                section.report id={ "run-" (at) } {
                    p.eyebrow { (name(path)) }
                    h2.title { (report.title) }
                    (report.body)
                }
            }
        }
    };
    viewer_document("Report", &body)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_shows_hidden_characters_and_a_form_keeps_them() {
        let text = "<\u{1b}\u{202e}>\r\n";
        let page = document(text, &html! { p { (text) } input value=(text); }).into_string();
        assert!(
            page.contains("<p>&lt;\\u{1b}\\u{202e}&gt;\n</p><input value=\"&lt;&#27;&#8238;&gt;&#13;\n\">"),
            "{page}"
        );
        assert!(!page.contains(['\u{1b}', '\u{202e}']) && page.contains(include_str!("style.css")));
    }
}
