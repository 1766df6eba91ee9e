//! The owner's message, parsed once so that every tool can check its arguments against it.

use crate::domain::figures::Figures;
use crate::domain::spelt_amounts::in_digits;
use crate::domain::trade::{Place, places_in};
use crate::support::words::{Words, among};

/// Words that carry no request of their own.
const FILLER: &str = "a an the of on at in for to into is be will would it i my me we what whats s how much many please pls plz tell give \
    show calculate compute find work out amount value worth rs inr rupee rupees rupaye k lakh lakhs lac crore thousand \
    ka ki ke ko par pe mein hai hoga kitna kitne kya batao bata do";
/// Words that tie a short reply to the message before it.
const LINKING_WORDS: &str = "and about if instead then its that sorry percent aur agar";

pub(crate) struct ParsedMessage {
    /// Her message, with any amount that she spelt out in digits.
    pub(crate) text: String,
    /// The message's words, with currency symbols spelt out.
    pub(crate) words: Words,
    pub(crate) places: Vec<Place>,
    pub(crate) figures: Figures,
}

impl ParsedMessage {
    pub(crate) fn new(text: &str) -> Self {
        let text = in_digits(text);
        let (words, places) = places_in(&text);
        Self { figures: Figures::in_text(&text), text, words, places }
    }

    /// Whether every word is filler, a figure, or one for which `is_known` holds. Rules answer
    /// only such messages: one unknown word ("TDS", "not") could change the whole meaning.
    pub(crate) fn is_fully_understood(&self, is_known: impl Fn(usize) -> bool) -> bool {
        (0..self.words.as_slice().len()).all(|index| self.is_filler(index) || is_known(index))
    }

    /// The same test for a reply that changes a detail of the last request, such as "and at 5%?".
    pub(crate) fn is_bare_reply(&self, is_known: impl Fn(usize) -> bool) -> bool {
        self.is_fully_understood(|index| self.words.is_among(index, LINKING_WORDS) || is_known(index))
    }

    pub(crate) fn is_in_a_place(&self, index: usize) -> bool {
        self.places.iter().any(|place| place.words.contains(&index))
    }

    pub(crate) fn is_filler(&self, index: usize) -> bool {
        let word = &self.words.as_slice()[index];
        among(word, FILLER) || word.trim_end_matches('k').bytes().all(|byte| byte.is_ascii_digit())
    }
}
