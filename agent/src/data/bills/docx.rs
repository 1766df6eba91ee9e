//! Lays a Word document's paragraphs and tables out on pages, closely enough for labels and columns to line up.

use quick_xml::events::{BytesStart, Event};

use crate::domain::bills::{Page, Phrase, TextSource};

/// The width of A4's text, in letters of the size that `Phrase::typed` assumes. It is generous, so that the text of
/// one cell does not run into the next.
const WIDTH: f32 = 900.0;
const LINE: f32 = 12.0;
const TAB: f32 = 60.0;

struct Table {
    /// The widths of its grid's columns, in any unit.
    grid: Vec<f32>,
    /// The edges of whatever holds it.
    outer: (f32, f32),
    /// The first column of the current cell, and how many it spans.
    cell: (usize, usize),
    row_top: f32,
    row_bottom: f32,
}

#[derive(Default)]
struct Layout {
    pages: Vec<Vec<Phrase>>,
    phrases: Vec<Phrase>,
    tables: Vec<Table>,
    text: String,
    indent: f32,
    top: f32,
}

impl Layout {
    fn edges(&self) -> (f32, f32) {
        let Some(Table { grid, outer: (left, right), cell: (first, span), .. }) = self.tables.last() else {
            return (0.0, WIDTH);
        };
        let edge = |column: usize| {
            left + (right - left) * grid.iter().take(column).sum::<f32>() / grid.iter().sum::<f32>().max(1.0)
        };
        (edge(*first), edge(first + span))
    }

    fn end_phrase(&mut self) {
        let (left, right) = self.edges();
        for part in std::mem::take(&mut self.text).split("   ").map(str::trim).filter(|part| !part.is_empty()) {
            let mut phrase = Phrase::typed(part, self.pages.len() + 1, left + self.indent, self.top);
            self.indent = phrase.spot.right - left + TAB / 3.0;
            phrase.spot.right = phrase.spot.right.min(right - 2.0).max(phrase.spot.left + 1.0);
            self.phrases.push(phrase);
        }
    }

    fn end_line(&mut self) {
        self.end_phrase();
        (self.indent, self.top) = (0.0, self.top + LINE);
    }

    fn open(&mut self, tag: &BytesStart) {
        let attribute = |name: &str| tag.try_get_attribute(name).ok().flatten().map(|it| it.value.into_owned());
        let number = |name| attribute(name).and_then(|it| it.parse::<u16>().ok()).unwrap_or(1);
        match (tag.local_name().as_ref(), self.tables.last_mut()) {
            ("tbl", _) => self.tables.push(Table {
                grid: Vec::new(),
                outer: self.edges(),
                cell: (0, 0),
                row_top: 0.0,
                row_bottom: 0.0,
            }),
            ("gridCol", Some(table)) => table.grid.push(number("w:w").into()),
            ("tr", Some(table)) => (table.cell, table.row_top, table.row_bottom) = ((0, 0), self.top, self.top),
            ("tc", Some(table)) => (table.cell, self.top) = ((table.cell.0 + table.cell.1, 1), table.row_top),
            ("gridSpan", Some(table)) => table.cell.1 = number("w:val").into(),
            // A tab with attributes only sets a tab stop.
            ("tab", _) if attribute("w:pos").is_none() => {
                self.end_phrase();
                self.indent = ((self.indent / TAB).floor() + 1.0) * TAB;
            }
            (name @ ("br" | "lastRenderedPageBreak"), None)
                if name != "br" || attribute("w:type").as_deref() == Some("page") =>
            {
                self.end_line();
                if !self.phrases.is_empty() {
                    self.pages.push(std::mem::take(&mut self.phrases));
                }
            }
            ("br" | "cr", _) => self.end_line(),
            ("noBreakHyphen", _) => self.text.push('-'),
            _ => {}
        }
    }

    fn close(&mut self, name: &str) {
        match (name, self.tables.last_mut()) {
            ("p", _) => self.end_line(),
            ("tc", Some(table)) => table.row_bottom = table.row_bottom.max(self.top),
            ("tr", Some(table)) => self.top = table.row_bottom,
            ("tbl", _) => drop(self.tables.pop()),
            _ => {}
        }
    }

    fn add(&mut self, xml: &[u8]) -> Result<(), quick_xml::Error> {
        let (mut reader, mut is_text) = (quick_xml::Reader::from_reader(xml), false);
        loop {
            match reader.read_event()? {
                // A text box is stored twice, the second time for older programs.
                Event::Start(tag) if tag.local_name().as_ref() == "Fallback" => _ = reader.read_to_end(tag.name())?,
                Event::Start(tag) => {
                    is_text = tag.local_name().as_ref() == "t";
                    self.open(&tag);
                }
                Event::Empty(tag) => self.open(&tag),
                Event::End(tag) => {
                    is_text = false;
                    self.close(tag.local_name().as_ref());
                }
                Event::Text(text) if is_text => self.text.push_str(&text),
                Event::GeneralRef(name) if is_text => {
                    self.text.push_str(&quick_xml::escape::unescape(&format!("&{};", &*name))?)
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }
}

/// `parts` are the XML of its headers, body and footers, in that order.
pub(super) fn pages(parts: &[Vec<u8>]) -> Result<Vec<Page>, String> {
    let mut layout = Layout::default();
    for part in parts {
        layout.add(part).map_err(|error| format!("is a damaged Word document ({error}); save it again"))?;
    }
    layout.pages.push(layout.phrases);
    let page = |(phrases, number)| Page { number, width: WIDTH, angle: 0.0, source: TextSource::Exact, phrases };
    Ok(layout.pages.into_iter().zip(1..).map(page).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn cells_stand_side_by_side_and_a_text_box_is_read_once() {
        let cell = |text: &str| {
            format!(
                "<w:tc>{}</w:tc>",
                text.split('|').map(|it| format!("<w:p><w:t>{it}</w:t></w:p>")).collect::<String>()
            )
        };
        let grid = r#"<w:tblGrid><w:gridCol w:w="9"/><w:gridCol w:w="9"/></w:tblGrid>"#;
        let xml = format!(
            r#"<w:tbl>{grid}<w:tr>{}{}</w:tr></w:tbl><mc:Fallback><w:t>Again</w:t></mc:Fallback><w:br w:type="page"/><w:p><w:t>Total</w:t><w:tab/><w:t>5</w:t></w:p>"#,
            cell("Seller|A &amp; B"),
            cell("Buyer|C")
        );
        let pages = super::pages(&[xml.into()]).unwrap();
        assert_eq!(
            Vec::from_iter(pages.iter().map(|page| page.lines("|").join("/"))),
            ["Seller|Buyer/A & B|C", "Total|5"]
        );
    }
}
