//! Finds the numbers in a text, and works out the exact value of each from the way that it is written.

use std::ops::Range;
use std::sync::LazyLock;

use num_rational::BigRational;
use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;

/// The most digits, and the largest exponent, that are read. Exact arithmetic on far more would be slow.
const MAX_DIGITS: usize = 400;

/// Words that multiply the number before them, each as a pattern with its factor.
const SCALES: &[(&str, u64)] = &[
    ("dozens?", 12),
    ("hundreds?|sau|सौ|百", 100),
    ("thousands?|k|ha[zj]aa?r|ह(?:ज़|ज)ार|千", 1_000),
    ("万|萬", 10_000),
    ("la(?:kh|c)s?|लाख", 100_000),
    ("millions?|mn|mln|मिलियन", 1_000_000),
    ("crores?|crs?|karod|करो(?:ड़|ड)", 10_000_000),
    ("亿|億", 100_000_000),
    ("billions?|bn|arab|अरब|बिलियन", 1_000_000_000),
    ("kharab|खरब", 100_000_000_000),
    ("trillions?|tn|ट्रिलियन", 1_000_000_000_000),
];

/// Letters that multiply only after a currency mark: `$5M` is five million, but `5m` may be five metres.
const MONEY_SCALES: &[(&str, u64)] =
    &[("l", 100_000), ("m", 1_000_000), ("mm", 1_000_000), ("b", 1_000_000_000), ("t", 1_000_000_000_000)];

/// The zero of each script whose digits are read: Arabic, Persian, the Indian scripts, and full-width.
const ZEROS: &str = "٠۰०০੦૦୦௦౦೦൦０";
const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻";

pub(super) const CURRENCY: &str = r"(?:(?:\bus)?\p{Sc}|\b(?:rs\.?|inr|usd|eur|gbp)|रु\.?)";

/// A number as a text states it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Number {
    /// For a percentage, the number before the sign.
    pub(super) value: BigRational,
    pub(super) unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unit {
    Plain,
    Money,
    Percent,
}

/// Compiles a pattern that ignores case and may be laid out with spaces.
#[expect(clippy::unwrap_used, reason = "the patterns are fixed, and tested")]
pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?xi){source}")).unwrap()
}

/// A pattern for any word that multiplies a number.
pub(super) fn scale_words() -> String {
    SCALES.iter().map(|(words, _)| *words).collect::<Vec<_>>().join("|")
}

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?: (?<sign> [-–+] | −\ ? | \b(?:minus|negative)\ ) )?
          (?: (?<currency> {CURRENCY}) \ ? (?<later_sign> [-–−+])? )?
          (?: (?: (?<whole> [0-9]+) \ )? (?<numerator> [0-9]+) (?: [/⁄] | \ /\ ) (?<denominator> [0-9]+)
            | (?: (?<coefficient> [0-9]+ (?:\.[0-9]+)? ) \ ? [x×*·] \ ? )?
              (?<base> [0-9]{{1,3}}) \^ (?: (?<power> [-−+]?[0-9]+) | [{{(] (?<bracketed_power> [-−+]?[0-9]+) [)}}] )
            | (?<digits> (?: [0-9]{{1,3}} (?: [\ '’_] [0-9]{{3}} )+ \b | [0-9] (?:[0-9,]*[0-9])? ) (?:\.[0-9]+)? | \B\.[0-9]+ )
              (?: e (?<exponent> [-−+]?[0-9]+) )? )"
    ))
});

/// One word that follows a number. Chinese and Japanese put no space after theirs.
static NEXT_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\ -]? (?<word> \p{Han} | [\p{L}\p{M}]+ )"));
static PERCENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\ ? (?: [%％] | (?:per\ ?cent|pct)\b | प्रतिशत )"));
static SCALE_PATTERNS: LazyLock<Vec<(Regex, u64)>> =
    LazyLock::new(|| SCALES.iter().map(|(words, factor)| (pattern(&format!("^(?:{words})$")), *factor)).collect());
static GROUPED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[1-9] (?: [0-9]{0,2} (?:,[0-9]{3})+ | [0-9]? (?:,[0-9]{2})+ ,[0-9]{3} ) (?:\.[0-9]+)? $")
});

/// Markdown, LaTeX and tags that only dress a number, each with what takes its place. A space is left where two
/// numbers might otherwise join into a third.
static MARKUP: LazyLock<[(Regex, &str); 7]> = LazyLock::new(|| {
    [
        (r"([0-9]) (\\[dt]?frac)", "$1 $2"),
        (r"\\[dt]?frac \{([0-9]+)\} \{([0-9]+)\}", "$1/$2"),
        (r"\\times | \\cdot", "×"),
        (r"\\([%$]) | \{(,)\}", "$1$2"),
        (r"\*\* | ` | [-=]> | </?[a-z_]+> | \\text\{ | \\[,;]", " "),
        (r"[^\S\n]+", " "),
        (r"[‐‑‒﹣－]", "-"),
    ]
    .map(|(source, replacement)| (pattern(source), replacement))
});

/// Respells a text so that fewer notations are left: `२½` becomes `2 1⁄2`, and `10³` becomes `10^3`.
pub(super) fn simplified(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut is_in_exponent = false;
    for c in text.nfc() {
        let follows_digit = plain.ends_with(|last: char| last.is_ascii_digit());
        let is_exponent = SUPERSCRIPTS.contains(c) && (follows_digit || is_in_exponent);
        let is_fraction = matches!(c, '¼'..='¾' | '⅐'..='⅞');
        if is_exponent && !is_in_exponent {
            plain.push('^');
        } else if follows_digit && (is_fraction || is_in_exponent && !is_exponent && c.is_numeric()) {
            plain.push(' ');
        }
        if is_exponent || is_fraction {
            plain.extend(std::iter::once(c).nfkc());
        } else {
            plain.push(ascii_digit(c).unwrap_or(c));
        }
        is_in_exponent = is_exponent;
    }
    MARKUP.iter().fold(plain, |text, (markup, replacement)| markup.replace_all(&text, *replacement).into_owned())
}

fn ascii_digit(c: char) -> Option<char> {
    ZEROS.chars().find_map(|zero| char::from_digit(u32::from(c).checked_sub(zero.into())?, 10))
}

/// The first number at or after the byte `from` of a simplified text, with its place. The number is `None`
/// if its digits have no single reading, as with `12,50`, or no value, as with `1/0`.
pub(super) fn next_number(text: &str, from: usize) -> Option<(Range<usize>, Option<Number>)> {
    let found = NUMBER.captures_at(text, from)?;
    let mut place = found.get(0)?.range();
    let number = read(text, &found, &mut place.end);
    Some((place, number))
}

/// Moves `end` past whatever else belongs to the number that was `found`.
fn read(text: &str, found: &Captures, end: &mut usize) -> Option<Number> {
    let is_money = found.name("currency").is_some();
    let mut scale = take_scale(text, end, is_money);
    let mut value = size(found)? * &scale;
    // In "2 lakh 50 thousand", each part is less than one unit of the part before it.
    while scale > integer(1) && text[*end..].starts_with(' ') {
        let is_next = |part: &Captures| {
            text[*end + 1..].starts_with(|c: char| c.is_ascii_digit()) && part.name("digits").is_some()
        };
        let Some(part) = NUMBER.captures_at(text, *end).filter(is_next) else { break };
        let mut part_end = part.get(0)?.end();
        let part_scale = take_scale(text, &mut part_end, is_money);
        let part_value = size(&part)? * &part_scale;
        if part_scale >= scale || part_value >= scale {
            break;
        }
        (value, scale, *end) = (value + part_value, part_scale, part_end);
    }
    let sign = match (found.name("sign"), found.name("later_sign")) {
        (Some(_), Some(_)) => return None,
        (first, second) => first.or(second).map_or("+", |sign| sign.as_str()),
    };
    let unit = match (PERCENT.find(&text[*end..]), is_money) {
        (Some(percent), _) => {
            *end += percent.end();
            Unit::Percent
        }
        (None, true) => Unit::Money,
        (None, false) => Unit::Plain,
    };
    Some(Number { value: if sign == "+" { value } else { -value }, unit })
}

/// The factor of the words at `end`, which is moved past them. There may be two, as in "5 lakh crore".
fn take_scale(text: &str, end: &mut usize, is_money: bool) -> BigRational {
    let mut scale = integer(1);
    for _ in 0..2 {
        let Some(next) = NEXT_WORD.captures(&text[*end..]) else { break };
        let by_word = SCALE_PATTERNS.iter().find(|(words, _)| words.is_match(&next["word"])).map(|(_, factor)| factor);
        let by_letter = MONEY_SCALES.iter().find(|(letter, _)| is_money && next["word"].eq_ignore_ascii_case(letter));
        let Some(factor) = by_word.or(by_letter.map(|(_, factor)| factor)) else { break };
        scale *= integer(*factor);
        *end += next[0].len();
    }
    scale
}

/// The value of the digits, without their sign and scale.
fn size(found: &Captures) -> Option<BigRational> {
    let part = |name| found.name(name).map(|part| part.as_str());
    if let Some(denominator) = part("denominator") {
        let denominator = decimal(denominator).filter(|denominator| *denominator != integer(0))?;
        return Some(decimal(part("whole").unwrap_or("0"))? + decimal(part("numerator")?)? / denominator);
    }
    if let Some(base) = part("base") {
        let exponent = part("power").or(part("bracketed_power"))?;
        return Some(decimal(part("coefficient").unwrap_or("1"))? * raised(decimal(base)?, exponent)?);
    }
    Some(decimal(part("digits")?)? * raised(integer(10), part("exponent").unwrap_or("0"))?)
}

/// Commas must sit where Indian or Western grouping puts them, since any other may be a decimal comma.
fn decimal(written: &str) -> Option<BigRational> {
    if written.len() > MAX_DIGITS || written.contains(',') && !GROUPED.is_match(written) {
        return None;
    }
    let digits: String = written.chars().filter(char::is_ascii_digit).collect();
    let places = written.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    format!("{digits}/1{}", "0".repeat(places)).parse().ok()
}

fn raised(base: BigRational, exponent: &str) -> Option<BigRational> {
    let exponent: i32 = exponent.replace('−', "-").parse().ok()?;
    (exponent.unsigned_abs() as usize <= MAX_DIGITS && base != integer(0)).then(|| base.pow(exponent))
}

pub(super) fn integer(value: u64) -> BigRational {
    BigRational::from_integer(value.into())
}
