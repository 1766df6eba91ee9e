//! Whole-word matching over what people type.

use std::ops::Range;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// A text as lower-case words, in which phrases can be found and used up.
#[derive(Clone, Debug)]
pub struct Words {
    words: Vec<String>,
    /// Whether punctuation that ends a phrase follows each word.
    pauses: Vec<bool>,
}

impl Words {
    pub fn of(text: &str) -> Self {
        let (mut words, mut pauses) = (Vec::new(), Vec::new());
        // Vowel signs are not alphanumeric, but belong to their Devanagari word.
        let in_word = |c: char| c.is_alphanumeric() || ('\u{900}'..='\u{963}').contains(&c);
        for clause in text.to_lowercase().split([',', ';', '|', '(', ')', '?', '!', ':', '\n', '–', '—']) {
            words.extend(clause.split(|c| !in_word(c)).filter(|word| !word.is_empty()).map(str::to_owned));
            pauses.resize(words.len(), false);
            if let Some(last) = pauses.last_mut() {
                *last = true;
            }
        }
        Self { words, pauses }
    }

    pub fn as_slice(&self) -> &[String] {
        &self.words
    }

    pub(crate) fn pauses_after(&self, index: usize) -> bool {
        self.pauses.get(index).copied().unwrap_or(true)
    }

    /// Whether the word at `index` is one of the space-separated `list`.
    pub(crate) fn is_among(&self, index: usize, list: &str) -> bool {
        self.words.get(index).is_some_and(|word| among(word, list))
    }

    /// Whether any of the `|`-separated phrases is present.
    pub fn has(&self, phrases: &str) -> bool {
        phrases.split('|').any(|phrase| self.find(&Self::of(phrase)).next().is_some())
    }

    /// Every place where `phrase` stands, its last word perhaps in the plural.
    pub(crate) fn find<'a>(&'a self, phrase: &'a Self) -> impl Iterator<Item = Range<usize>> + 'a {
        let length = phrase.words.len();
        let spans = (0..(self.words.len() + 1).saturating_sub(length)).map(move |start| start..start + length);
        spans.filter(move |span| match (self.words[span.clone()].split_last(), phrase.words.split_last()) {
            (Some((last, rest)), Some((wanted, wanted_rest))) => rest == wanted_rest && same_noun(last, wanted),
            _ => false,
        })
    }

    /// The phrases present, in reading order. Where two overlap the longer wins, so `candle
    /// holder` hides `candle`; phrases on exactly the same words are all kept.
    pub(crate) fn longest<'a, T: Copy>(&self, phrases: impl Iterator<Item = (&'a Self, T)>) -> Vec<(Range<usize>, T)> {
        let mut found: Vec<_> =
            phrases.flat_map(|(phrase, tag)| self.find(phrase).map(|span| (span, tag)).collect::<Vec<_>>()).collect();
        found.sort_by_key(|(span, _)| (std::cmp::Reverse(span.len()), span.start));
        let mut kept: Vec<(Range<usize>, T)> = Vec::new();
        for (span, tag) in found {
            if kept.iter().all(|(other, _)| *other == span || other.end <= span.start || span.end <= other.start) {
                kept.push((span, tag));
            }
        }
        kept.sort_by_key(|(span, _)| span.start);
        kept
    }
}

/// Whether `word` is one of the space-separated `list`.
pub(crate) fn among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// Normalises a heading by dropping case, spaces and punctuation, so that `GSTIN/UIN ` becomes `gstinuin`.
pub fn heading_key(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether `text` is `word` or an abbreviation of it.
pub(crate) fn begins(word: &str, text: &str) -> bool {
    text.len() >= 3 && word.get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text))
}

/// Formats a count with its noun, as in `1 attempt` or `2 attempts`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn month_named(text: &str) -> Option<i8> {
    let initial = text.bytes().next().filter(|_| text.len() >= 3)?.to_ascii_lowercase();
    MONTHS
        .iter()
        .zip(1..)
        .filter(|(name, _)| name.as_bytes()[0] == initial)
        .find(|(name, _)| begins(name, text))
        .map(|(_, month)| month)
}

fn same_noun(word: &str, singular: &str) -> bool {
    word.strip_prefix(singular)
        .is_some_and(|ending| ending.is_empty() || singular.len() > 2 && matches!(ending, "s" | "es"))
}

/// A string without its quotation marks; anything else as JSON.
pub fn plain_text(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_whole_words_and_plurals() {
        let words = Words::of("Two brass candle-holders, boxed");
        assert!(words.has("lamp|candle holder"));
        assert!(!words.has("box|bra"));
    }

    #[test]
    fn the_longer_phrase_wins() {
        let phrases = [Words::of("candle"), Words::of("candle holder")];
        assert_eq!(Words::of("candle holder and candle").longest(phrases.iter().zip(0..)), [(0..2, 1), (3..4, 0)]);
    }
}
