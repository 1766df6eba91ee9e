//! Reduces a text to what it says, without its case, spacing and punctuation.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use crate::engine::text::plain_text;

/// Symbols such as `+`, `<` and `₹` say something, so they are not among these.
#[expect(clippy::unwrap_used, reason = "the pattern is a constant")]
static SEPARATORS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\p{P}\p{Z}\p{C}`]+").unwrap());
/// From here on are the scripts of East Asia, which put no space between words.
const UNSPACED_SCRIPTS: char = '\u{2e80}';

/// A text in lower case, with its spacing and punctuation taken out.
pub(crate) struct Squeezed {
    pub(crate) text: String,
    /// The offsets in `text` at which a word starts or ends, in order.
    edges: Vec<usize>,
}

impl Squeezed {
    pub(crate) fn of(text: &str) -> Self {
        let folded = text.nfkc().collect::<String>().to_lowercase();
        let (mut text, mut edges, mut copied) = (String::new(), vec![0], 0);
        for gap in SEPARATORS.find_iter(&folded) {
            text.push_str(&folded[copied..gap.start()]);
            edges.push(text.len());
            text.push_str(&part_of_a_number(&folded[..gap.start()], gap.as_str(), &folded[gap.end()..]));
            edges.push(text.len());
            copied = gap.end();
        }
        text.push_str(&folded[copied..]);
        edges.push(text.len());
        Self { text, edges }
    }

    /// How often it holds `passage`, itself squeezed, as whole words.
    pub(crate) fn count(&self, passage: &str) -> usize {
        let is_edge = |at: usize| {
            let beside = [self.text[..at].chars().next_back(), self.text[at..].chars().next()];
            self.edges.binary_search(&at).is_ok()
                || beside.into_iter().flatten().any(|c| c >= UNSPACED_SCRIPTS || c.is_ascii_punctuation())
        };
        self.text.match_indices(passage).filter(|(at, _)| is_edge(*at) && is_edge(at + passage.len())).count()
    }
}

/// What must stay of a `gap` so that different numbers and sums stay different: `1.5` is not `15`, `-5` is not
/// `5`, and `2*3` is not `2/3`. A comma that groups digits goes.
fn part_of_a_number(before: &str, gap: &str, after: &str) -> String {
    let digits_after = after.chars().take(2).take_while(|c| c.is_numeric()).count();
    let marks: String = gap.split_whitespace().collect();
    if digits_after == 0 || gap == "," && digits_after == 2 {
        String::new()
    } else if before.ends_with(char::is_numeric) {
        if marks.is_empty() { " ".into() } else { marks }
    } else if gap.ends_with('-') && (gap.len() > 1 || !before.ends_with(char::is_alphabetic)) {
        "-".into()
    } else {
        String::new()
    }
}

/// Equal for two inputs that differ only in case, spacing, punctuation or the order of their fields.
pub(crate) fn key(input: &Value) -> String {
    match input {
        Value::Array(items) => items.iter().map(key).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => {
            let mut named: Vec<String> = fields.iter().map(|(name, value)| format!("{name}:{}", key(value))).collect();
            named.sort();
            named.join("\n")
        }
        plain => {
            let text = plain_text(plain);
            // An input of punctuation alone, such as a string of brackets, has nothing else to go by.
            Some(Squeezed::of(&text).text)
                .filter(|it| !it.is_empty())
                .unwrap_or_else(|| text.split_whitespace().collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn only_case_spacing_and_punctuation_are_ignored() {
        for (one, other, same) in [
            (json!("Reset my PIN"), json!(" reset  my\npin?! "), true),
            (json!("can’t e-mail"), json!("cant email"), true),
            (json!("Ｃafe\u{301}\u{200b}"), json!("café"), true),
            (json!("Rs. 47,500/-"), json!("rs 47500"), true),
            (json!("order-12"), json!("order #12"), true),
            (json!("2 - 3"), json!("2-3"), true),
            (json!("कितना हुआ।"), json!("कितना हुआ?"), true),
            (json!({"a": "X.", "b": 1}), json!({"b": 1, "a": "x"}), true),
            (json!("किला"), json!("कला"), false),
            (json!("1.5 kg"), json!("15 kg"), false),
            (json!("1 2"), json!("12"), false),
            (json!("add -5"), json!("add 5"), false),
            (json!("2*3"), json!("2/3"), false),
            (json!("a < b"), json!("a > b"), false),
            (json!("(()"), json!("()"), false),
            (json!({"a": "x", "b": "y"}), json!({"a": "y", "b": "x"}), false),
        ] {
            assert_eq!(key(&one) == key(&other), same, "{one} and {other}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_text_is_found_however_it_is_quoted(text in "[a-z0-9é語 .,!?'-]{0,20}[a-z9]", before in "[a-z0-9]{0,4}") {
            let quoting = format!("{before}: \"{}\" -> 7", text.to_uppercase());
            prop_assert!(Squeezed::of(&quoting).count(Squeezed::of(&text).text.trim_start_matches('-')) > 0);
        }
    }
}
