//! A document's pages as one list of rows, and the ways of looking around a phrase.

use crate::domain::bills::{Page, Phrase, Spot};

pub(super) struct Sheet<'a> {
    pub(super) rows: Vec<Vec<&'a Phrase>>,
    pub(super) width: f32,
    /// Whether OCR may have made its text.
    pub(super) may_have_slips: bool,
}

/// A phrase, with its row and its place in that row.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pub(super) row: usize,
    pub(super) column: usize,
    pub(super) phrase: &'a Phrase,
}

impl<'a> Sheet<'a> {
    pub(super) fn of(pages: &'a [Page]) -> Self {
        Self {
            rows: pages.iter().flat_map(Page::rows).collect(),
            width: pages.first().map_or(1.0, |page| page.width),
            may_have_slips: pages.iter().any(Page::may_have_slips),
        }
    }

    pub(super) fn row(&self, row: usize) -> impl DoubleEndedIterator<Item = Cell<'a>> {
        let phrases = self.rows.get(row).map_or(&[][..], Vec::as_slice);
        phrases.iter().enumerate().map(move |(column, phrase)| Cell { row, column, phrase })
    }

    /// Every cell, in reading order.
    pub(super) fn cells(&self) -> impl Iterator<Item = Cell<'a>> {
        (0..self.rows.len()).flat_map(|row| self.row(row))
    }

    /// The next phrase in the row that is more than punctuation.
    pub(super) fn right_of(&self, cell: Cell) -> Option<Cell<'a>> {
        self.row(cell.row).skip(cell.column + 1).find(has_content)
    }

    pub(super) fn left_of(&self, cell: Cell) -> Option<Cell<'a>> {
        self.row(cell.row).filter(|other| other.column < cell.column).rfind(has_content)
    }

    /// The nearest phrase under `spot`, if at most `lines` of space part them.
    pub(super) fn below(&self, row: usize, spot: Spot, lines: f32) -> Option<Cell<'a>> {
        let found = (row + 1..row + 9).find_map(|row| self.most_in_line(row, spot));
        found.filter(|cell| spot.lines_above(cell.phrase.spot) <= lines)
    }

    pub(super) fn above(&self, row: usize, spot: Spot, lines: f32) -> Option<Cell<'a>> {
        let found = (row.saturating_sub(3)..row).rev().find_map(|row| self.most_in_line(row, spot));
        found.filter(|cell| cell.phrase.spot.lines_above(spot) <= lines)
    }

    fn most_in_line(&self, row: usize, spot: Spot) -> Option<Cell<'a>> {
        let shared = |cell: &Cell| cell.phrase.spot.overlap(spot);
        self.row(row).filter(|cell| shared(cell) > 0.0).max_by(|a, b| shared(a).total_cmp(&shared(b)))
    }
}

fn has_content(cell: &Cell) -> bool {
    cell.phrase.text.contains(char::is_alphanumeric)
}

pub(super) fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// Drops the colons, dashes and stops that part a value from its label.
pub(super) fn without_lead(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() || ":：-–.#=|)".contains(c))
}

/// The item with the highest score. The earliest wins a tie.
pub(super) fn best<T>(items: impl IntoIterator<Item = T>, score: impl Fn(&T) -> f32) -> Option<T> {
    items.into_iter().reduce(|best, next| if score(&next) > score(&best) { next } else { best })
}
