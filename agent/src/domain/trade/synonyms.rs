//! A seller's words, and the tariff's words for the same things.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::support::words::Words;

pub(crate) struct Synonym {
    pub(crate) is_material: bool,
    /// The tariff's words for it, separated by spaces.
    pub(crate) tariff: &'static str,
}

struct Table {
    synonyms: Vec<Synonym>,
    /// Each phrase with the index of its synonym. They are keyed by their first three bytes, which a plural shares with
    /// its singular.
    phrases: HashMap<Vec<u8>, Vec<(Words, usize)>>,
}

fn opening(word: &str) -> Vec<u8> {
    word.bytes().take(3).collect()
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table { synonyms: Vec::new(), phrases: HashMap::new() };
    for [kind, says, tariff] in super::catalogue::rows(include_str!("../../../data/synonyms.tsv")) {
        for phrase in says.split('|').map(Words::of) {
            let key = opening(phrase.as_slice().first().map_or("", String::as_str));
            table.phrases.entry(key).or_default().push((phrase, table.synonyms.len()));
        }
        table.synonyms.push(Synonym { is_material: kind == "material", tariff });
    }
    table
});

/// One for each phrase that is found, in reading order.
pub(crate) fn synonyms_in(words: &Words) -> Vec<&'static Synonym> {
    let mut openings: Vec<Vec<u8>> = words.as_slice().iter().map(|word| opening(word)).collect();
    openings.sort();
    openings.dedup();
    let phrases = openings.iter().filter_map(|key| TABLE.phrases.get(key)).flatten();
    words.longest(phrases.map(|(phrase, at)| (phrase, *at))).into_iter().map(|(_, at)| &TABLE.synonyms[at]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_tariffs_words_and_tells_a_material_from_goods() {
        let found = synonyms_in(&Words::of("two brass figurines"));
        assert!(found[0].is_material && found[0].tariff.contains("copper"));
        assert!(!found[1].is_material && found[1].tariff.contains("statuette"));
    }
}
