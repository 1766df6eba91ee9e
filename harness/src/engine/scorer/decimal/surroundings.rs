//! Decides whether the text round a number leaves its value alone.
//!
//! `√2`, `2π`, `not 2` and `2 and a half` all hold the number 2 without stating it. Their values are not worked
//! out: it is enough to know that none of them may pass for 2.

use std::sync::LazyLock;

use regex::Regex;

use super::notation::{CURRENCY, Number, integer, pattern, scale_words};

/// How far on each side of a number is looked at, in bytes. This keeps the work linear in the answer's length.
const REACH: usize = 80;

/// Spaces, quotes, brackets and emphasis, which may lie between a number and what changes it.
const OPENING: &str = r#"[\ *_"'“‘(\[{\\\p{Sc}]*"#;
const CLOSING: &str = r#"[\ *_"'”’)\]}\\\p{Sc}]*"#;

/// Mathematical signs, except those that only introduce a value or rule a table.
const OPERATOR: &str = r"[[\p{Sm}^]--[=≈~→⇒|]]";

const NUMBER_WORDS: &str = "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six\
    |seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty";
const FRACTION_WORDS: &str = "half|halves|quarters?|thirds?|(?:four|fif|six|seven|eigh|nin|ten|hundred|thousand)ths?";

static CHANGED_FROM_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    let scales = scale_words();
    pattern(&format!(
        r"(?: [\p{{Latin}}\p{{Greek}}/—] | \.\. ) $
        | (?: {OPERATOR} | [-–负負] | साढ़े | सवा | पौने | माइनस
            | \b (?: not | never | except | than | least | most | over | under | above | below | up\ ?to | [lg]eq? | neq
                   | minus | negative | plus | pm | times | twice | thrice | double | triple | divided\ by | point
                   | sqrt | cbrt | log | ln | exp | sin | cos | tan | sawa | saa?dhe | paune
                   | (?: {FRACTION_WORDS} | root | square | cube | power | log | factorial | reciprocal ) (?:\ of)?
                   | (?: {NUMBER_WORDS} | {scales} ) \ (?: or | to | and )
                   | (?: {NUMBER_WORDS} ) \ (?: {scales} ) )
            | n['’]t (?:\ be)? | not\ (?: be | equal (?:\ to)? ) | != )
          {OPENING} $"
    ))
});

static CHANGED_FROM_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    let scales = scale_words();
    pattern(&format!(
        r"^(?: \p{{M}} | [a-z--ghs] \b | [-–] (?: $ | \P{{L}} ) | [*/] (?: [a-z] | pi ) \b | \ (?-i: [MB] ) \b )
        | ^\s* (?: \( \ ? )? (?: in\ )? (?: {scales} ) \b
        | ^{CLOSING} -?
          (?: {OPERATOR} | [‰‱] | नहीं | [\p{{L}}--[\p{{Latin}}\p{{Devanagari}}元円µμΩ]]
            | (?: {scales} | {FRACTION_WORDS} | \w*illi(?:on|ard)\w* | mill?[oó]n\w* | mil | mille | mio | tausend | grand
                | pi | x | squared | cubed | factorial | times | plus | minus | divided | to\ the\ power | per\ ?mille
                | (?: or | and ) \ (?: more | less | fewer | above | below | over | under | higher | lower )
                | (?: and | or | to | point ) \ (?: an?\ )? (?: {NUMBER_WORDS} | {FRACTION_WORDS} ) ) \b )"
    ))
});

static OPEN_PARENTHESIS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?: ^ | [^\\] ) (?<bracket> \( \ ? ) $"));
/// What comes before a value that is being stated, and not before an aside.
static INTRODUCTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?: ^ | [:=\n] | \b (?: is | was | of | to ) | {CURRENCY} ) \ ? $")));

/// What a number comes to between the text `before` and `after` it, or `None` if they may change it.
pub(super) fn in_context(before: &str, number: Number, after: &str) -> Option<Number> {
    let before = &before[before.floor_char_boundary(before.len().saturating_sub(REACH))..];
    let after = &after[..after.floor_char_boundary(REACH)];
    if CHANGED_FROM_BEFORE.is_match(before) || CHANGED_FROM_AFTER.is_match(after) {
        return None;
    }
    let bracket = OPEN_PARENTHESIS.captures(before).and_then(|found| found.name("bracket"));
    match bracket.filter(|_| after.trim_start().starts_with(')')) {
        None => Some(number),
        // Accountants write a negative amount in parentheses, but in "the fee (500) is due" they mark an aside.
        Some(bracket) => {
            let is_negative = number.value < integer(0);
            let is_stated = INTRODUCTION.is_match(&before[..bracket.start()]);
            is_stated.then(|| if is_negative { number } else { Number { value: -number.value, ..number } })
        }
    }
}
