//! Reads amounts that are spelt out, as in "Rupees One Lakh Fifty Six Thousand and Ninety Paise Only".

use super::sheet::Sheet;
use crate::domain::money::Money;
use crate::domain::spelt_amounts::{ENGLISH_TENS, ENGLISH_TO_19};

const OTHERS: [(&str, Word); 16] = [
    ("hundred", Word::Hundred),
    ("thousand", Word::Scale(1_000)),
    ("lakh", Word::Scale(100_000)),
    ("lakhs", Word::Scale(100_000)),
    ("lac", Word::Scale(100_000)),
    ("lacs", Word::Scale(100_000)),
    ("million", Word::Scale(1_000_000)),
    ("crore", Word::Scale(10_000_000)),
    ("crores", Word::Scale(10_000_000)),
    ("and", Word::And),
    ("rupees", Word::Rupees),
    ("rupee", Word::Rupees),
    ("paise", Word::Paise),
    ("paisa", Word::Paise),
    ("point", Word::Point),
    ("only", Word::Only),
];
/// More words than any real amount needs, which also keeps the sum from overflowing.
const MOST_WORDS: usize = 40;

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Number(i64),
    Hundred,
    Scale(i64),
    And,
    Rupees,
    Paise,
    Point,
    Only,
}

impl Word {
    /// A word with one wrong letter is still read, if it is near only one known word.
    fn of(text: &str) -> Option<Self> {
        let small = ["zero"].into_iter().chain(ENGLISH_TO_19.split_whitespace()).zip((0..).map(Self::Number));
        let tens = ENGLISH_TENS.split_whitespace().zip((2..).map(|it| Self::Number(it * 10)));
        let all: Vec<_> = small.chain(tens).chain(OTHERS).collect();
        let text = text.replace('l', "i");
        let within =
            |edits| all.iter().filter(move |(it, _)| strsim::levenshtein(&it.replace('l', "i"), &text) <= edits);
        let near: Vec<Self> = within.clone()(1).map(|(_, word)| *word).collect();
        let is_clear = |word: &Self| near.iter().all(|other| other == word);
        let exact = within.clone()(0).next().map(|(_, word)| *word);
        exact.or_else(|| near.first().copied().filter(is_clear).filter(|_| within(1).all(|(it, _)| it.len() >= 5)))
    }

    fn is_numeral(self) -> bool {
        matches!(self, Self::Number(_) | Self::Hundred | Self::Scale(_))
    }
}

/// Every amount in words. Words of number alone, as in "within thirty days", are not one.
pub(super) fn amounts_in(sheet: &Sheet) -> Vec<Money> {
    let (mut amounts, mut continued) = (Vec::new(), Vec::new());
    for cell in sheet.cells() {
        let mut text = cell.phrase.lower();
        let is_a_start = ["hundred", "thousand", "lakh", "lac", "rupee", "only"].iter().any(|word| text.contains(word));
        if !is_a_start || continued.contains(&(cell.row, cell.column)) {
            continue;
        }
        let mut last = cell;
        while !text.contains("only") && text.len() < 300 {
            let below = sheet.below(last.row, last.phrase.spot, 0.9);
            let Some(next) = below.filter(|next| words_of(&next.phrase.lower()).next().flatten().is_some()) else {
                break;
            };
            text = format!("{text} {}", next.phrase.lower());
            continued.push((next.row, next.column));
            last = next;
        }
        let words: Vec<Option<Word>> = words_of(&text).collect();
        for run in words.split(Option::is_none).map(|run| Vec::from_iter(run.iter().flatten().copied())) {
            let is_money = run.iter().any(|it| matches!(it, Word::Rupees | Word::Only | Word::Paise | Word::Scale(_)));
            amounts.extend(amount_of(&run).filter(|_| is_money && run.len() <= MOST_WORDS));
        }
    }
    amounts
}

fn words_of(text: &str) -> impl Iterator<Item = Option<Word>> {
    text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).map(Word::of)
}

fn amount_of(words: &[Word]) -> Option<Money> {
    let first = words.iter().position(|word| word.is_numeral())?;
    let words = &words[first..];
    let is_a_break = |word: &Word| matches!(word, Word::And | Word::Rupees);
    let (rupees, paise) = match words.iter().position(|word| matches!(word, Word::Paise | Word::Point)) {
        // "and Paise Fifty", or "Point Five".
        Some(at) if words.get(at + 1).is_some_and(|word| word.is_numeral()) => {
            let paise = match (words[at], &words[at + 1..]) {
                (Word::Point, [Word::Number(tens @ 0..10), Word::Number(units), ..]) => tens * 10 + units,
                (Word::Point, [Word::Number(tens @ 0..10), ..]) => tens * 10,
                (_, rest) => whole(rest),
            };
            (whole(&words[..at]), paise)
        }
        Some(at) => {
            let start = words[..at].iter().rposition(is_a_break).unwrap_or(0);
            (whole(&words[..start]), whole(&words[start..at]))
        }
        None => (whole(words), 0),
    };
    (paise < 100).then(|| Money::from_paise(rupees * 100 + paise))
}

fn whole(words: &[Word]) -> i64 {
    let (mut sum, mut group) = (0, 0);
    for word in words {
        match word {
            Word::Number(number) => group += number,
            Word::Hundred => group = group.clamp(1, 99) * 100,
            Word::Scale(scale) => (sum, group) = (sum + group.max(1) * scale, 0),
            _ => {}
        }
    }
    sum + group
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::bills::Page;

    #[test]
    fn reads_the_usual_ways_of_spelling_an_amount() {
        for (text, amount) in [
            ("INR One Lakh Fifty Six Thousand One Hundred Forty Slx Only", Some("156146.00")),
            ("SIX HUNDRED AND EIGHTY-FOUR RUPEES AND NINETY PAISA ONLY", Some("684.90")),
            ("Rupees Two Thousand and Paise Five Only", Some("2000.05")),
            ("Nine Thousand Seven Hundred\nand Sizteen Only", Some("9716.00")),
            ("Three Hundred Nine Point Five only", Some("309.50")),
            ("Pay within one hundred days", None),
        ] {
            let found = amounts_in(&Sheet::of(&Page::all_in_text(text)));
            assert_eq!(found.first().map(ToString::to_string).as_deref(), amount, "{text}");
        }
    }
}
