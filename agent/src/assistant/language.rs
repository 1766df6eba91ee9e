//! The language that the owner writes in. It decides the wording of an answer, and never its meaning.

use crate::support::words::Words;

/// The small words that hold a Hindi sentence together, in Latin letters. None is also an English word.
const HINGLISH_WORDS: [&str; 46] = [
    "hai", "hain", "tha", "thi", "hua", "hui", "hue", "hoga", "hogi", "honge", "ka", "ki", "ke", "ko", "se", "pe",
    "mein", "aur", "ya", "bhi", "kya", "kitna", "kitne", "kitni", "kaun", "kis", "kab", "kahan", "kaise", "nahi",
    "batao", "bata", "karo", "kar", "mera", "meri", "mujhe", "wala", "wali", "wale", "ye", "wo", "isme", "usme",
    "liye", "ab",
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Language {
    #[default]
    English,
    /// Hindi in Latin letters.
    Hinglish,
    /// Hindi in Devanagari.
    Hindi,
}

impl Language {
    /// Returns `None` for a reply too short to tell, such as "18" or "Germany".
    pub(crate) fn of(text: &str) -> Option<Self> {
        let words = Words::of(text);
        let words = words.as_slice();
        if text.contains(|letter| ('\u{904}'..='\u{939}').contains(&letter)) {
            Some(Self::Hindi)
        } else if words.iter().any(|word| HINGLISH_WORDS.contains(&word.as_str())) {
            Some(Self::Hinglish)
        } else {
            (words.iter().filter(|word| word.starts_with(char::is_alphabetic)).count() > 1).then_some(Self::English)
        }
    }

    /// Picks among the same sentence in English, Hinglish and Hindi.
    pub(crate) fn pick<T>(self, [english, hinglish, hindi]: [T; 3]) -> T {
        match self {
            Self::English => english,
            Self::Hinglish => hinglish,
            Self::Hindi => hindi,
        }
    }

    /// Picks between a sentence in Hinglish and in Hindi. In English, no translation is needed.
    pub(crate) fn translation<T>(self, [hinglish, hindi]: [T; 2]) -> Option<T> {
        self.pick([None, Some(hinglish), Some(hindi)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_the_three_apart_and_passes_over_a_bare_reply() {
        let found = ["Tell me the GST on 500", "500 pe GST kitna", "500 पर GST", "Germany", "१८"].map(Language::of);
        assert_eq!(found, [Some(Language::English), Some(Language::Hinglish), Some(Language::Hindi), None, None]);
    }
}
