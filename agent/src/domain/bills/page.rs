//! A page as phrases with positions, whichever kind of file it came from.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// The size of a letter and the step between lines, for text that has no positions of its own.
pub(crate) const LETTER_WIDTH: f32 = 5.0;
pub(crate) const LINE_STEP: f32 = 12.0;
const PAGE_BREAK: char = '\u{c}';
const WIDEST_TEXT: usize = 200;

/// A rectangle on an upright page, measured from its top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spot {
    /// Counted from 1.
    pub page: usize,
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Spot {
    pub(crate) fn height(self) -> f32 {
        self.bottom - self.top
    }

    pub(crate) fn centre(self) -> f32 {
        f32::midpoint(self.left, self.right)
    }

    fn middle(self) -> f32 {
        f32::midpoint(self.top, self.bottom)
    }

    /// The width that the two share, which is negative for the gap between them.
    pub(crate) fn overlap(self, other: Self) -> f32 {
        self.right.min(other.right) - self.left.max(other.left)
    }

    /// The space between this and a spot below it, in this one's heights.
    pub(crate) fn lines_above(self, lower: Self) -> f32 {
        if self.page == lower.page { (lower.top - self.bottom) / self.height().max(f32::EPSILON) } else { f32::MAX }
    }

    pub(crate) fn joined(self, other: Self) -> Self {
        if self.page != other.page {
            return self;
        }
        let (left, top) = (self.left.min(other.left), self.top.min(other.top));
        Self { left, top, right: self.right.max(other.right), bottom: self.bottom.max(other.bottom), ..self }
    }
}

/// Words that stand together on one line, such as a label or a cell of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Phrase {
    pub(crate) text: String,
    pub(crate) spot: Spot,
    /// From 0 to 1. It is 1 unless OCR read the phrase.
    pub(crate) confidence: f32,
}

impl Phrase {
    /// A phrase of text that has only a line and a left edge.
    pub(crate) fn typed(text: &str, page: usize, left: f32, top: f32) -> Self {
        let right = left + text.chars().count() as f32 * LETTER_WIDTH;
        Self { text: text.into(), spot: Spot { page, left, top, right, bottom: top + 10.0 }, confidence: 1.0 }
    }

    /// Where some of its bytes stand, taking all letters to be equally wide.
    pub(crate) fn spot_of(&self, bytes: Range<usize>) -> Spot {
        let letters = |end: usize| self.text.char_indices().take_while(|(at, _)| *at < end).count() as f32;
        let width = (self.spot.right - self.spot.left) / letters(usize::MAX).max(1.0);
        let edge = |at| self.spot.left + letters(at) * width;
        Spot { left: edge(bytes.start), right: edge(bytes.end), ..self.spot }
    }

    /// Its text for matching. Byte positions are the same as in `text`.
    pub(crate) fn lower(&self) -> String {
        self.text.to_ascii_lowercase()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum TextSource {
    /// The program that made the file wrote these very characters.
    Exact,
    /// A PDF's own text, on a page that also has pictures or unmapped letters, which OCR could read.
    Partial,
    Ocr,
    /// Plain text or a scanner's hidden text, either of which may have been made by OCR.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Page {
    /// Counted from 1.
    pub number: usize,
    pub(crate) width: f32,
    /// The degrees by which its picture turns clockwise, about its centre, to be upright.
    pub(crate) angle: f32,
    pub(crate) source: TextSource,
    pub(crate) phrases: Vec<Phrase>,
}

impl Page {
    /// Reads text that is laid out in columns. Two spaces part phrases, and a form feed parts pages.
    pub fn all_in_text(text: &str) -> Vec<Self> {
        let page = |(text, number): (&str, usize)| {
            let mut phrases = Vec::new();
            for (row, line) in text.lines().enumerate() {
                let mut column = 0;
                for part in line.replace('\t', "    ").replace('\u{a0}', " ").split("  ") {
                    let left = (column + usize::from(part.starts_with(' '))) as f32 * LETTER_WIDTH;
                    if !part.trim().is_empty() {
                        phrases.push(Phrase::typed(part.trim(), number, left, row as f32 * LINE_STEP));
                    }
                    column += part.chars().count() + 2;
                }
            }
            let width = phrases.iter().map(|it| it.spot.right).fold(LETTER_WIDTH, f32::max);
            Self { number, width, angle: 0.0, source: TextSource::Unknown, phrases }
        };
        text.split(PAGE_BREAK).zip(1..).map(page).collect()
    }

    /// The pages as text in columns, which [`Page::all_in_text`] reads back.
    pub fn as_text(pages: &[Self]) -> String {
        pages.iter().map(Self::laid_out).collect::<Vec<_>>().join(&PAGE_BREAK.to_string())
    }

    fn laid_out(&self) -> String {
        let letter_width = |it: &Phrase| (it.spot.right - it.spot.left) / it.text.chars().count().max(1) as f32;
        let mut widths: Vec<f32> = self.phrases.iter().map(letter_width).collect();
        widths.sort_by(f32::total_cmp);
        // Columns narrower than most letters leave room for the two spaces between phrases.
        let step = (widths.get(widths.len() / 3).unwrap_or(&1.0) * 0.8).max(self.width / WIDEST_TEXT as f32);
        let margin = self.phrases.iter().map(|it| it.spot.left).fold(f32::MAX, f32::min);
        let (mut text, mut above) = (String::new(), None::<Spot>);
        for row in self.rows() {
            let (mut line, own) = (String::new(), row[0].spot);
            for phrase in row {
                let (used, column) = (line.chars().count(), ((phrase.spot.left - margin) / step) as usize);
                let gap = column.min(WIDEST_TEXT).saturating_sub(used).max(if used == 0 { 0 } else { 2 });
                line.extend([" ".repeat(gap), phrase.text.replace(char::is_control, " ")]);
            }
            let has_space_above = above.replace(own).is_some_and(|above| above.lines_above(own) > 1.2);
            text.extend([if has_space_above { "\n" } else { "" }, &line, "\n"]);
        }
        text
    }

    /// Its phrases line by line, each line from left to right. No row is empty.
    pub(crate) fn rows(&self) -> Vec<Vec<&Phrase>> {
        let mut phrases: Vec<&Phrase> = self.phrases.iter().collect();
        phrases.sort_by(|a, b| a.spot.middle().total_cmp(&b.spot.middle()));
        let mut rows: Vec<Vec<&Phrase>> = Vec::new();
        for phrase in phrases {
            let own = phrase.spot;
            let is_level = |row: &[&Phrase]| {
                let middle = row.iter().map(|it| it.spot.middle()).sum::<f32>() / row.len() as f32;
                let height = own.height().min(row[0].spot.height());
                own.middle() - middle < 0.55 * height && row.iter().all(|it| it.spot.overlap(own) < 1.5 * height)
            };
            match rows.last_mut().filter(|row| is_level(row)) {
                Some(row) => row.push(phrase),
                None => rows.push(vec![phrase]),
            }
        }
        rows.iter_mut().for_each(|row| row.sort_by(|a, b| a.spot.left.total_cmp(&b.spot.left)));
        rows
    }

    /// Each row's text, with `between` between its phrases.
    pub(crate) fn lines(&self, between: &str) -> Vec<String> {
        self.rows().iter().map(|row| Vec::from_iter(row.iter().map(|it| it.text.as_str())).join(between)).collect()
    }

    pub(crate) fn may_have_slips(&self) -> bool {
        matches!(self.source, TextSource::Ocr | TextSource::Unknown)
    }
}
