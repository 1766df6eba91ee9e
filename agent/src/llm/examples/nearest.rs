//! Ranks texts by how like another they are, with no model: the cosine of their words and pieces of words, each
//! weighed by its rarity. Pieces match across endings and slips, and in scripts that have no spaces.

use std::collections::{BTreeSet, HashMap};

const PIECE_CHARS: usize = 4;
/// Only the two ends of a longer text are compared, since that is where a question stands.
const END_CHARS: usize = 1000;

/// Texts among which the likest to another can be found.
pub struct Likeness {
    /// Each text's features, with its length as a vector.
    texts: Vec<(BTreeSet<String>, f64)>,
    weights: HashMap<String, f64>,
}

impl Likeness {
    pub fn among(texts: impl Iterator<Item = String>) -> Self {
        let (texts, mut weights) = (Vec::from_iter(texts.map(|text| features(&text))), HashMap::new());
        texts.iter().flatten().for_each(|feature| *weights.entry(feature.clone()).or_insert(0.0) += 1.0);
        weights
            .values_mut()
            .for_each(|holders: &mut f64| *holders = ((texts.len() + 1) as f64 / *holders).ln().powi(2));
        let with_length = |text: BTreeSet<String>| {
            let length = text.iter().map(|feature| weights[feature]).sum::<f64>().sqrt();
            (text, length)
        };
        Self { texts: texts.into_iter().map(with_length).collect(), weights }
    }

    /// The positions of the texts, with the most like `wanted` first. Ties keep their order.
    pub fn to(&self, wanted: &str) -> Vec<usize> {
        let wanted = features(wanted);
        let score = |(text, length): &(BTreeSet<String>, f64)| {
            text.intersection(&wanted).fold(0.0, |sum, feature| sum + self.weights[feature] / length)
        };
        let (scores, mut order) = (Vec::from_iter(self.texts.iter().map(score)), Vec::from_iter(0..self.texts.len()));
        order.sort_by(|one, other| scores[*other].total_cmp(&scores[*one]));
        order
    }
}

/// Every digit counts as the same one, since a figure's form says more of a case than its value does.
pub(super) fn words_of(text: &str) -> Vec<String> {
    let folded = text.chars().flat_map(char::to_lowercase).map(|c| if c.is_numeric() { '0' } else { c });
    let mut chars: Vec<char> = folded.collect();
    if chars.len() > 2 * END_CHARS {
        chars.splice(END_CHARS..chars.len() - END_CHARS, [' ']);
    }
    let words = chars.split(|c| c.is_whitespace() || c.is_ascii_punctuation()).filter(|word| !word.is_empty());
    words.map(String::from_iter).collect()
}

/// A text's words and their pieces.
pub(super) fn features(text: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for word in words_of(text) {
        let size = if word.is_ascii() { PIECE_CHARS } else { PIECE_CHARS / 2 };
        let word: Vec<char> = format!(" {word} ").chars().collect();
        found.extend(word.windows(size).chain([word.as_slice()]).map(String::from_iter));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_likest_text_through_endings_figures_and_scripts() {
        let texts = ["the card arrived", "cancel the transfer", "wake me at 7:30", "बिल का भुगतान", "我的卡丢了", ""];
        let likeness = Likeness::among(texts.into_iter().map(String::from));
        for (wanted, at) in [("Cancelling the transfers", 1), ("9:45", 2), ("बिलों के भुगतान", 3), ("卡丢了怎么办", 4)]
        {
            assert_eq!(likeness.to(wanted)[0], at, "{wanted}");
        }
        assert_eq!(likeness.to(""), [0, 1, 2, 3, 4, 5]);
    }
}
