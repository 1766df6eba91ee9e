//! A report's content, rendered for the terminal, as Markdown and as HTML. Every rendering
//! treats everything in it as text, since much of it comes from files and models.

use comfy_table::{ColumnConstraint, ContentArrangement, Table, Width, presets};
use maud::{Markup, html};

use super::html::{is_figure_heading, table};
use crate::engine::text::printable;

/// Longer than any figure. A path or an address may be split.
const LONGEST_UNSPLIT: usize = 24;

#[derive(Clone, Default)]
pub(crate) struct Page(Vec<Block>);

#[derive(Clone)]
enum Block {
    Heading(String),
    Text(String),
    /// The first row is the header.
    Table(Vec<Vec<String>>),
    Verbatim(String),
}

impl Page {
    pub(crate) fn of(text: impl Into<String>) -> Self {
        Self(vec![Block::Text(text.into())])
    }

    pub(crate) fn heading(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Heading(text.into()))
    }

    pub(crate) fn text(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Text(text.into()))
    }

    pub(crate) fn verbatim(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Verbatim(text.into()))
    }

    pub(crate) fn table<const N: usize>(
        &mut self,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> &mut Self {
        self.push(Block::Table([header.map(str::to_owned)].into_iter().chain(rows).map(Vec::from).collect()))
    }

    pub(crate) fn append(&mut self, other: Self) -> &mut Self {
        self.0.extend(other.0);
        self
    }

    fn push(&mut self, block: Block) -> &mut Self {
        self.0.push(block);
        self
    }

    pub(crate) fn plain(&self) -> String {
        self.render(|block| match block {
            Block::Heading(text) => format!("== {} ==", printable(text)),
            Block::Text(text) | Block::Verbatim(text) => printable(text.trim_end()),
            Block::Table(rows) => tabulated(rows, Table::new().width()),
        })
    }

    pub(crate) fn markdown(&self) -> String {
        self.render(|block| match block {
            Block::Heading(text) => format!("## {}", escaped(text)),
            Block::Text(text) => escaped(text),
            // Indented, since the text might hold any fence that could be put round it.
            Block::Verbatim(text) => {
                printable(text).lines().map(|line| format!("    {line}")).collect::<Vec<_>>().join("\n")
            }
            Block::Table(rows) => {
                let mut lines: Vec<String> = rows
                    .iter()
                    .map(|row| format!("| {} |", row.iter().map(|cell| escaped(cell)).collect::<Vec<_>>().join(" | ")))
                    .collect();
                lines.insert(1, format!("{}|", "|---".repeat(rows[0].len())));
                lines.join("\n")
            }
        })
    }

    pub(crate) fn html(&self) -> Markup {
        let cells = |rows: &[Vec<String>]| {
            html! {
                @for row in &rows[1..] { tr { @for (cell, heading) in row.iter().zip(&rows[0]) { td .figure[is_figure_heading(heading)] { (cell) } } } }
            }
        };
        html! {
            @for block in &self.0 {
                @match block {
                    Block::Heading(text) => h2 { (text) },
                    Block::Text(text) => p { (text) },
                    Block::Verbatim(text) => pre { (text) },
                    Block::Table(rows) => (table(&rows[0].iter().map(String::as_str).collect::<Vec<_>>(), &cells(rows))),
                }
            }
        }
    }

    fn render(&self, block: impl Fn(&Block) -> String) -> String {
        self.0.iter().map(block).collect::<Vec<_>>().join("\n\n") + "\n"
    }
}

/// A figure is never split over lines. Where `width` leaves no room for that, each row becomes a list.
fn tabulated(rows: &[Vec<String>], width: Option<u16>) -> String {
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let least = |column: usize| {
        let words = rows.iter().flat_map(|row| row[column].split_whitespace());
        words.map(|word| word.chars().count().min(LONGEST_UNSPLIT)).max().unwrap_or(0) as u16 + 2
    };
    let least: Vec<u16> = (0..rows[0].len()).map(least).collect();
    if width.is_some_and(|width| width <= least.iter().map(|column| column + 1).sum()) {
        let listed = |row: &Vec<String>| {
            let filled = rows[0].iter().zip(row).skip(1).filter(|(_, cell)| !cell.is_empty());
            filled.fold(row[0].clone(), |list, (heading, cell)| format!("{list}\n  {heading}: {cell}"))
        };
        return rows[1..].iter().map(listed).collect::<Vec<_>>().join("\n");
    }
    let mut table = Table::new();
    table.load_style(presets::UTF8_FULL_CONDENSED).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(&rows[0]).add_rows(&rows[1..]);
    if let Some(width) = width {
        let bounds = least.into_iter().map(|least| ColumnConstraint::LowerBoundary(Width::Fixed(least)));
        table.set_width(width).set_constraints(bounds);
    }
    table.to_string()
}

fn escaped(text: &str) -> String {
    let mut out = String::new();
    for c in printable(text).replace('\n', " ").chars() {
        match c {
            '<' => out.push_str("&lt;"),
            '&' => out.push_str("&amp;"),
            '\\' | '`' | '*' | '[' | '|' | '#' => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_width_splits_a_figure_or_is_overrun() {
        let rows =
            [["₹", "IGST", "Cess", "Total"], ["less: Not in your books", "12,34,567.89", "0.00", "22,34,567.89"]];
        for width in 24..90 {
            let shown = tabulated(&rows.map(|row| row.map(String::from).to_vec()), Some(width));
            assert!(shown.contains("12,34,567.89") && shown.contains("22,34,567.89"), "{shown}");
            assert!(shown.lines().all(|line| line.chars().count() <= width.into()), "{width}\n{shown}");
        }
    }

    #[test]
    fn text_stays_text() {
        let hostile = "\u{1b}[2J<img> ![x](y) a|b\n# c";
        let mut page = Page::of(hostile);
        page.table(["cell"], [[hostile.to_owned()]]);
        assert!(!page.plain().contains('\u{1b}'));
        assert_eq!(page.html().into_string().matches("&lt;img&gt;").count(), 2);
        let safe = r"\\u{1b}\[2J&lt;img> !\[x](y) a\|b \# c";
        assert_eq!(page.markdown(), format!("{safe}\n\n| cell |\n|---|\n| {safe} |\n"));
    }
}
