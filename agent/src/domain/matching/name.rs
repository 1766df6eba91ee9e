//! Compares supplier names, ignoring the differences that bookkeepers commonly introduce.

use std::borrow::Cow;
use std::hash::BuildHasher;

use compact_str::CompactString;

const EXPANSIONS: [(&str, &str); 27] = [
    ("PVT", "PRIVATE"),
    ("PRIV", "PRIVATE"),
    ("LTD", "LIMITED"),
    ("PVTLTD", "PRIVATE LIMITED"),
    ("CO", "COMPANY"),
    ("CORP", "CORPORATION"),
    ("CORPN", "CORPORATION"),
    ("INC", "INCORPORATED"),
    ("BROS", "BROTHERS"),
    ("ENT", "ENTERPRISES"),
    ("ENTP", "ENTERPRISES"),
    ("ENTERPRISE", "ENTERPRISES"),
    ("IND", "INDUSTRIES"),
    ("INDS", "INDUSTRIES"),
    ("INDUSTRY", "INDUSTRIES"),
    ("INTL", "INTERNATIONAL"),
    ("MFG", "MANUFACTURING"),
    ("MFRS", "MANUFACTURERS"),
    ("ENGG", "ENGINEERING"),
    ("MKTG", "MARKETING"),
    ("TRDG", "TRADING"),
    ("TRDRS", "TRADERS"),
    ("TRADER", "TRADERS"),
    ("AGENCY", "AGENCIES"),
    ("WKS", "WORKS"),
    ("SHREE", "SHRI"),
    ("SRI", "SHRI"),
];
/// Words that are so common in firms' names that sharing one means nothing.
const GENERIC_WORDS: [&str; 10] =
    ["PRIVATE", "LIMITED", "LLP", "COMPANY", "INCORPORATED", "AND", "THE", "MESSRS", "SHRI", "OPC"];
/// Spellings of one sound in Indian names.
const SOUNDS: [(&str, &str); 6] = [("KSH", "X"), ("EE", "I"), ("OO", "U"), ("AA", "A"), ("W", "V"), ("PH", "F")];
/// Names are cut to this length. No real trade name is longer, and edit distance takes quadratic time.
const MAX_BYTES: usize = 200;

/// The distinctive words of a name, with abbreviations expanded and legal forms left out.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name {
    words: Vec<CompactString>,
    /// The words run together, so that `R K ARTS` is `RK ARTS`.
    joined: String,
}

impl Name {
    pub fn new(text: &str) -> Self {
        let text = text.trim();
        let upper = text[..text.floor_char_boundary(MAX_BYTES)].to_uppercase();
        let bare = ["M/S", "MS.", "M/S."].iter().rev().find_map(|title| upper.strip_prefix(title)).unwrap_or(&upper);
        let bare = if bare.contains(['(', '\'', '’']) {
            Cow::from(bare.replace("(P)", " ").replace(['\'', '’'], ""))
        } else {
            bare.into()
        };
        let mut words = Vec::new();
        for word in bare
            .split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() || c.is_whitespace())
            .filter(|word| !word.is_empty())
        {
            let expanded = EXPANSIONS.iter().find(|(short, _)| *short == word).map_or(word, |(_, long)| long);
            words.extend(expanded.split(' ').filter(|word| !GENERIC_WORDS.contains(word)).map(by_sound));
        }
        Self { joined: words.concat(), words }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// From 0 to 1: the better of edit distance over the whole name and overlap of its words.
    pub fn similarity(&self, other: &Self) -> f64 {
        if self.joined == other.joined {
            return 1.0;
        }
        strsim::normalized_levenshtein(&self.joined, &other.joined).max(self.token_set(other))
    }

    /// Returns the similarity if it is at least `least`. Comparing lengths first avoids computing most edit distances.
    pub(super) fn similarity_at_least(&self, other: &Self, least: f64) -> Option<f64> {
        let (a, b) = (self.joined.len() as f64, other.joined.len() as f64);
        let similarity = if a.min(b) / a.max(b) >= least { self.similarity(other) } else { self.token_set(other) };
        (similarity >= least).then_some(similarity)
    }

    /// The keys under which a name is indexed: first the whole name, then each word, then its start and its end. Two
    /// similar names nearly always share at least one.
    pub(super) fn index_keys(&self) -> impl Iterator<Item = u64> {
        let bytes = self.joined.as_bytes();
        let end = bytes.len().min(6);
        let parts = [(0, bytes)]
            .into_iter()
            .chain(self.words.iter().map(|word| (1, word.as_bytes())))
            .chain([(2, &bytes[..end]), (3, &bytes[bytes.len() - end..])]);
        parts.filter(|(_, part)| !part.is_empty()).map(|part| rustc_hash::FxBuildHasher.hash_one(part))
    }

    /// Scores the overlap of two names' words. One name contained in the other scores high, since books often add a
    /// town or drop a word. A single shared word does not, because a word like `SHARMA` is in too many names.
    fn token_set(&self, other: &Self) -> f64 {
        let shared =
            |a: &Self, b: &Self| a.words.iter().filter(|word| b.words.iter().any(|theirs| alike(word, theirs))).count();
        let shared = shared(self, other).min(shared(other, self)) as f64;
        let (fewer, more) =
            (self.words.len().min(other.words.len()) as f64, self.words.len().max(other.words.len()) as f64);
        match shared {
            0.0 => 0.0,
            1.0 => shared / more,
            _ => 0.7 * shared / fewer + 0.3 * shared / more,
        }
    }
}

fn by_sound(word: &str) -> CompactString {
    let (mut sounded, mut rest) = (CompactString::default(), word);
    while let Some(letter) = rest.chars().next().map(|letter| &rest[..letter.len_utf8()]) {
        let (spelling, sound) =
            SOUNDS.into_iter().find(|(spelling, _)| rest.starts_with(spelling)).unwrap_or((letter, letter));
        sounded.push_str(sound);
        rest = &rest[spelling.len()..];
    }
    sounded
}

fn alike(a: &str, b: &str) -> bool {
    a == b || a.len().min(b.len()) >= 5 && a.len().abs_diff(b.len()) <= 1 && strsim::levenshtein(a, b) <= 1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::matching::Thresholds;

    fn agree(a: &str, b: &str) -> bool {
        let (a, b) = (Name::new(a), Name::new(b));
        assert_eq!(a.similarity(&b), b.similarity(&a));
        a.similarity(&b) >= Thresholds::default().name_similarity
    }

    #[test]
    fn sees_through_a_bookkeepers_spelling() {
        assert!(agree("M/s. Kalpa Inds Pvt. Ltd.", "KALPA INDUSTRIES PRIVATE LIMITED"));
        assert!(agree("Shree Lakshmi Arts, Jaipur", "SRI LAXMI ARTS"));
        assert!(agree("R.K. Brass & Co", "RK BRASS AND COMPANY"));
        assert!(agree("Brass Works Kalpa", "KALPA BRASS WORKS"));
    }

    #[test]
    fn keeps_different_firms_apart() {
        assert!(!agree("Kalpa Handicrafts", "KALPA HANDLOOMS"));
        assert!(!agree("Kalpa", "KALPA TIMBER MART"));
        assert!(!agree("Tara Private Limited", "MIRA PRIVATE LIMITED"));
    }
}
