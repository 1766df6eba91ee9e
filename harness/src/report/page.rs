//! A report's content, rendered for the terminal, as Markdown and as HTML. Every rendering
//! treats everything in it as text, since much of it comes from files and models.

use comfy_table::{ColumnConstraint, ContentArrangement, Table, Width, presets};
use maud::{Markup, html};

use super::html::{is_figure_heading, table};
use super::markdown::{code_block, inline, paragraph};
use super::visible::visible;

/// Longer than any figure. A path or an address may be split.
const LONGEST_UNSPLIT: usize = 24;
const SHORTENED: &str = "\nThis summary was shortened to fit. The JSON report has everything.\n";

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

impl Block {
    fn markdown(&self) -> String {
        match self {
            Self::Heading(text) => format!("## {}", inline(text)),
            Self::Text(text) => paragraph(text),
            Self::Verbatim(text) => code_block(text),
            Self::Table(rows) => {
                let mut lines: Vec<String> = rows
                    .iter()
                    .map(|row| format!("| {} |", row.iter().map(|cell| inline(cell)).collect::<Vec<_>>().join(" | ")))
                    .collect();
                lines.insert(1, format!("{}|", "|---".repeat(rows[0].len())));
                lines.join("\n")
            }
        }
    }

    /// A copy with at most `chars` characters in any text. A table keeps its first `rows` rows and its last,
    /// which may be a total.
    fn shortened(&self, chars: usize, rows: usize) -> Self {
        let cut = |text: &String| match text.char_indices().nth(chars) {
            Some((end, _)) => format!("{}…", &text[..end]),
            None => text.clone(),
        };
        match self {
            Self::Heading(text) => Self::Heading(cut(text)),
            Self::Text(text) => Self::Text(cut(text)),
            Self::Verbatim(text) => Self::Verbatim(cut(text)),
            Self::Table(table) => {
                let mut table: Vec<Vec<String>> = table.iter().map(|row| row.iter().map(cut).collect()).collect();
                if table.len() > rows + 2 {
                    let gap = vec!["…".to_owned(); table[0].len()];
                    table.splice(rows + 1..table.len() - 1, [gap]);
                }
                Self::Table(table)
            }
        }
    }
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

    /// Puts a short heading over a page whose own, which may hold a whole command line, becomes its first sentence.
    pub(super) fn retitled(mut self, heading: &str) -> Self {
        if let Some(Block::Heading(own)) = self.0.first() {
            self.0[0] = Block::Text(format!("{own}."));
        }
        self.0.insert(0, Block::Heading(heading.into()));
        self
    }

    fn push(&mut self, block: Block) -> &mut Self {
        self.0.push(block);
        self
    }

    pub(crate) fn plain(&self) -> String {
        self.render(|block| match block {
            Block::Heading(text) => format!("== {} ==", visible(text)),
            Block::Text(text) | Block::Verbatim(text) => visible(text.trim_end()),
            Block::Table(rows) => tabulated(rows, Table::new().width()),
        })
    }

    pub(crate) fn markdown(&self) -> String {
        self.render(Block::markdown)
    }

    /// Markdown of at most `limit` bytes. Long blocks are shortened before any is left out, since a verdict
    /// comes after the lists that lead to it.
    pub(crate) fn markdown_within(&self, limit: usize) -> String {
        let mut markdown = self.markdown();
        if markdown.len() <= limit {
            return markdown;
        }
        let room = limit.saturating_sub(SHORTENED.len());
        for (chars, rows) in [(4000, 200), (1000, 50), (250, 10)] {
            markdown = self.render(|block| block.shortened(chars, rows).markdown());
            if markdown.len() <= room {
                return markdown + SHORTENED;
            }
        }
        // No markup spans lines, so the end of any line is a safe place to stop.
        let end = markdown[..markdown.floor_char_boundary(room)].rfind('\n').map_or(0, |at| at + 1);
        markdown[..end].to_owned() + SHORTENED
    }

    pub(crate) fn html(&self) -> Markup {
        let cells = |rows: &[Vec<String>]| {
            html! {
                @for row in &rows[1..] { tr { @for (cell, heading) in row.iter().zip(&rows[0]) { td .figure[is_figure_heading(heading)] data-heading=(heading) { (cell) } } } }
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
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(|cell| visible(cell)).collect()).collect();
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
    fn a_summary_fits_its_limit_and_keeps_its_total_and_its_verdict() {
        let mut page = Page::of("é".repeat(50_000));
        page.table(["Task"], (0..5000).map(|task| [format!("task {task}")]).chain([["all".into()]]));
        page.verbatim("<\n".repeat(50_000)).text("Verdict: regressed.");
        for limit in [60_000, 10_000, 2000] {
            let summary = page.markdown_within(limit);
            assert!(summary.len() <= limit && summary.ends_with(SHORTENED), "{limit}");
            assert!(summary.contains("| … |\n| all |") && summary.contains("Verdict: regressed."), "{limit}");
        }
        assert!(page.markdown_within(700).len() <= 700);
        assert_eq!(Page::of("short").markdown_within(700), "short\n");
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
