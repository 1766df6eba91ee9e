//! Document numbers, compared by their tokens. Edit distance would confuse 451 with 452.

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

/// Words that a bookkeeper adds or drops freely.
const LABELS: [&str; 5] = ["INV", "INVOICE", "BILL", "NO", "FY"];
/// Prefixes of the buyer's own voucher numbers. Their serials agree with a supplier's only by chance.
const VOUCHERS: [&str; 5] = ["PV", "JV", "PUR", "VCH", "GRN"];
/// A run of digits as long as this rarely recurs by chance.
const DISTINCTIVE_DIGITS: usize = 4;

/// How two numbers relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Relation {
    /// Equal but for case, punctuation and leading zeros.
    Same,
    /// One is the other with its series or year left off: `412` and `GST/25-26/412`.
    Shortened,
    /// They share a serial or its tail, but neither is a short form of the other.
    Similar,
    /// One follows closely on the other, as the next invoice or the next month's does.
    Neighbours,
    Conflicting,
}

/// A run of letters or of digits; digits have lost their leading zeros.
#[derive(Clone, Copy, Debug)]
struct Token<'a> {
    text: &'a str,
    /// How many digits were written. Zero for letters.
    width: usize,
}

impl PartialEq for Token<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.text.eq_ignore_ascii_case(other.text)
    }
}

impl Token<'_> {
    fn value(self) -> Option<i64> {
        if self.width == 0 { None } else { self.text.parse().ok() }
    }
}

type Tokens<'a> = SmallVec<[Token<'a>; 8]>;

pub(super) struct Number<'a> {
    /// The number's tokens, without those that only state the financial year.
    tokens: Tokens<'a>,
    text: &'a str,
    /// The financial year that the number itself states.
    year: Option<i64>,
}

impl<'a> Number<'a> {
    /// Parses a document number. `year` is the document's financial year, which is needed to tell a year in the number
    /// from a serial. Returns `None` for a placeholder such as `-` or `NA`.
    pub(super) fn read(text: &'a str, year: Option<i16>) -> Option<Self> {
        let mut tokens = tokenise(text);
        tokens.retain(|token| token.width > 0 || !LABELS.iter().any(|label| label.eq_ignore_ascii_case(token.text)));
        let blank =
            |token: &Token| ["0", "N", "A", "NA", "NIL"].iter().any(|blank| blank.eq_ignore_ascii_case(token.text));
        if tokens.iter().all(blank) {
            return None;
        }
        let year = take_year(&mut tokens, year.map(i64::from));
        Some(Self { tokens, text, year })
    }

    pub(super) fn relate(&self, other: &Self) -> Relation {
        if self.year.zip(other.year).is_some_and(|(a, b)| a != b) {
            return Relation::Conflicting;
        }
        if self.tokens == other.tokens {
            return if self.year == other.year { Relation::Same } else { Relation::Shortened };
        }
        if self.is_short_for(other) || other.is_short_for(self) {
            // A series that names its month starts again each month, so its serial alone proves little.
            let is_voucher = |number: &Self| {
                number.letters().any(|token| VOUCHERS.iter().any(|series| series.eq_ignore_ascii_case(token.text)))
            };
            return if self.month() == other.month() && is_voucher(self) == is_voucher(other) {
                Relation::Shortened
            } else {
                Relation::Similar
            };
        }
        if self.month().zip(other.month()).is_some_and(|(a, b)| a != b) {
            return Relation::Neighbours;
        }
        let pairs = || self.serials().flat_map(|a| other.serials().map(move |b| (a, b)));
        let one_series = self.tokens.len() == other.tokens.len() && self.letters().eq(other.letters());
        let ends = |a: Token, b: Token| {
            b.text.len() >= DISTINCTIVE_DIGITS && a.text.len() > b.text.len() + 1 && a.text.ends_with(b.text)
        };
        if self.squeezed().eq(other.squeezed())
            || !one_series && pairs().any(|(a, b)| a == b || ends(a, b) || ends(b, a))
        {
            return Relation::Similar;
        }
        let adjacent = |(a, b): (Token, Token)| a.value().zip(b.value()).is_some_and(|(a, b)| a.abs_diff(b) <= 5);
        if pairs().any(adjacent) { Relation::Neighbours } else { Relation::Conflicting }
    }

    /// The keys under which a number is indexed: one for each serial, and one for the whole number. Two numbers that
    /// are the same, or of which one is a shortened form of the other, share at least one key.
    pub(super) fn keys(&self) -> smallvec::IntoIter<[u64; 3]> {
        let key = |tokens: &[Token]| {
            let mut hasher = rustc_hash::FxHasher::default();
            for token in tokens {
                token
                    .text
                    .bytes()
                    .fold(1_u64, |word, byte| word.rotate_left(7) ^ u64::from(byte.to_ascii_uppercase()))
                    .hash(&mut hasher);
            }
            hasher.finish()
        };
        let mut keys: SmallVec<[u64; 3]> = self.serials().map(|serial| key(&[serial])).collect();
        if self.tokens.len() > 1 || keys.is_empty() {
            keys.push(key(&self.tokens));
        }
        keys.into_iter()
    }

    /// The runs of digits that could be the counter: the widest, and the last unless it is tiny.
    /// The `1` of `T1/02306` is neither.
    fn serials(&self) -> impl Iterator<Item = Token<'a>> {
        let digits = || self.tokens.iter().copied().filter(|token| token.width > 0);
        let widest = digits().max_by_key(|token| token.width);
        widest.into_iter().chain(digits().next_back().filter(move |last| last.width >= 3 && Some(*last) != widest))
    }

    /// The likeliest of them, without its leading zeros.
    pub(super) fn serial(&self) -> Option<&'a str> {
        self.serials().next().map(|token| token.text)
    }

    fn letters(&self) -> impl Iterator<Item = &Token<'a>> {
        self.tokens.iter().filter(|token| token.width == 0)
    }

    /// The month that the number names, if any. Bills for rent and retainers are often numbered by month.
    fn month(&self) -> Option<i8> {
        self.letters().find_map(|token| crate::support::words::month_named(token.text))
    }

    fn squeezed(&self) -> impl Iterator<Item = u8> {
        self.text.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_uppercase())
    }

    fn is_short_for(&self, long: &Self) -> bool {
        let mut remaining = long.tokens.iter();
        self.tokens.iter().all(|token| remaining.any(|other| other == token))
            && long.serials().any(|serial| self.serials().any(|own| own == serial))
    }
}

fn tokenise(text: &str) -> Tokens<'_> {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_alphanumeric() || !byte.is_ascii());
    let (mut tokens, mut start) = (Tokens::new(), 0);
    for run in text.as_bytes().chunk_by(|a, b| class(*a) == class(*b)) {
        let run = &text[start..start + run.len()];
        start += run.len();
        match class(run.as_bytes()[0]) {
            (true, _) => tokens
                .push(Token { text: &run[run.len() - run.trim_start_matches('0').len().max(1)..], width: run.len() }),
            (false, true) if run.contains(char::is_alphanumeric) => tokens.push(Token { text: run, width: 0 }),
            _ => {}
        }
    }
    tokens
}

/// Removes `25-26`, `2025-26`, `2526` or `2025`, but never a number's only digits.
fn take_year(tokens: &mut Tokens, year: Option<i64>) -> Option<i64> {
    let digit_runs = tokens.iter().filter(|token| token.width > 0).count();
    let as_year = |token: Token| match (token.width, token.value()?) {
        (2, short @ 17..=60) => Some(2000 + short),
        (4, full @ 2017..=2060) => Some(full),
        _ => None,
    };
    let spans = (1..tokens.len()).filter_map(|at| {
        as_year(tokens[at - 1]).filter(|first| as_year(tokens[at]) == Some(first + 1)).map(|first| (at - 1, first))
    });
    let near = |stated: i64| year.map_or(0, |year| year.abs_diff(stated));
    if let Some((at, stated)) =
        spans.min_by_key(|(_, stated)| near(*stated)).filter(|(_, stated)| digit_runs > 2 && near(*stated) <= 1)
    {
        tokens.drain(at..at + 2);
        return Some(stated);
    }
    let year = year.filter(|_| digit_runs > 1)?;
    let marks = [year % 100 * 100 + (year + 1) % 100, year * 100 + (year + 1) % 100, year, year + 1];
    let at = marks
        .iter()
        .find_map(|mark| tokens.iter().position(|token| token.width >= 4 && token.value() == Some(*mark)))?;
    tokens.remove(at);
    Some(year)
}

#[cfg(test)]
mod tests {
    use super::Relation::*;
    use super::*;
    use proptest::prelude::*;

    fn relate(a: &str, b: &str) -> Option<Relation> {
        let (a, b) = (Number::read(a, Some(2025))?, Number::read(b, Some(2025))?);
        assert_eq!(a.relate(&b), b.relate(&a));
        assert!(a.relate(&b) > Shortened || a.keys().any(|key| b.keys().any(|other| other == key)));
        Some(a.relate(&b))
    }

    #[test]
    fn compares_by_tokens() {
        for (a, b, relation) in [
            ("np/87", "NP-00087", Same),
            ("Bill No. 87", "87", Same),
            ("412", "GST/25-26/412", Shortened),
            ("7", "AB/2025/7", Shortened),
            ("24", "24/25-26", Shortened),
            ("2025", "GST/25-26/2025", Shortened),
            ("412", "KL/2526/00412", Shortened),
            ("A/412", "B/412", Similar),
            ("1", "K/OCT/1", Similar),
            ("PV-36", "36", Similar),
            ("1/12", "11/2", Similar),
            ("48213", "Z900148213", Similar),
            ("451", "452", Neighbours),
            ("R/MAY/25", "R/JUNE/25", Neighbours),
            ("451", "GST/25-26/452", Neighbours),
            ("1", "101", Conflicting),
            ("1", "T1/04407", Conflicting),
            ("25", "GST/25-26/412", Conflicting),
            ("2025", "AB/2025/7", Conflicting),
            ("A/24-25/412", "A/25-26/412", Conflicting),
        ] {
            assert_eq!(relate(a, b), Some(relation), "{a} against {b}");
        }
        assert_eq!(relate("N/A", "7"), None);
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn different_serials_never_agree(a in 1..3000u32, b in 1..3000u32, series in "(GST/|T-|)(25-26/|2025-26/|)") {
            let relation = relate(&a.to_string(), &format!("{series}{b}")).unwrap();
            prop_assert_eq!(relation <= Shortened, a == b);
        }

        #[test]
        fn any_text_is_the_same_as_itself(text in "\\PC{0,20}", other in "[0-9A/-]{0,12}") {
            prop_assert!(matches!(relate(&text, &text), None | Some(Same)));
            relate(&text, &other);
        }
    }
}
