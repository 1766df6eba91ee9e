//! The scorer `decimal`, which passes an answer that states the expected number and no other.
//!
//! Where an answer could be read in two ways it fails, since a false pass would hide a wrong answer from the gate.

mod notation;
mod surroundings;

use notation::{Number, Unit, integer, next_number, simplified};
use surroundings::in_context;

use super::text::words;
use super::{Scored, Submission, shown};
use crate::engine::text::plain_text;
use crate::engine::trial::{Miss, MissKind};

/// How far a number may be from the one expected: an amount, or a percentage of that number.
#[derive(Clone, Debug)]
pub(super) struct Tolerance(Number);

impl Tolerance {
    pub(super) fn read(value: &serde_json::Value) -> Result<Self, String> {
        let amount = only_number(&plain_text(value)).filter(|amount| amount.value >= integer(0));
        amount
            .map(Self)
            .ok_or_else(|| format!("tolerance is {value}; give an amount such as 0.01, or a share such as \"5%\""))
    }

    /// `None` unless each text states one number.
    pub(super) fn allows_text(&self, expected: &str, given: &str) -> Option<bool> {
        Some(self.allows(&only_number(expected)?, &only_number(given)?))
    }

    /// The gap is measured in the unit of the expected number.
    fn allows(&self, expected: &Number, given: &Number) -> bool {
        let size = |value: num_rational::BigRational| value.clone().max(-value);
        let given = match (expected.unit, given.unit) {
            (Unit::Percent, Unit::Money) | (Unit::Money, Unit::Percent) => return false,
            (Unit::Percent, Unit::Plain) => as_percentage(given),
            (Unit::Plain, Unit::Percent) if as_percentage(expected) != expected.value => &given.value / integer(100),
            _ => given.value.clone(),
        };
        let Self(Number { value: amount, unit, .. }) = self;
        let most = if *unit == Unit::Percent { size(&expected.value * amount / integer(100)) } else { amount.clone() };
        size(given - &expected.value) <= most
    }
}

pub(super) fn states(Submission { expect, answer, options, .. }: &Submission<'_>) -> Scored {
    let expected = only_number(&plain_text(expect))
        .ok_or_else(|| format!("the scorer `decimal` expects one number, like \"8550.00\", not {expect}"))?;
    let answer = words(answer);
    let kind = match only_number(&answer) {
        Some(given) if is_same(&given, &expected) => return Ok(Ok(())),
        Some(given) if options.tolerance.as_ref().is_some_and(|it| it.allows(&expected, &given)) => return Ok(Ok(())),
        Some(_) => MissKind::WrongFigure,
        None => MissKind::NotOneFigure,
    };
    let is_ambiguous = kind == MissKind::NotOneFigure && answer.contains(char::is_numeric);
    let reason = format!("{kind}: expected {} alone, got {}", shown(expect), shown(&answer.into()));
    Ok(Err(Miss { is_ambiguous, ..Miss::new(kind, reason) }))
}

/// The number that a text states, perhaps more than once. A text with two different numbers states none, or a
/// list of guesses would pass.
fn only_number(text: &str) -> Option<Number> {
    let text = simplified(text);
    let (mut stated, mut read_to) = (None::<Number>, 0);
    while let Some((place, number)) = next_number(&text, read_to) {
        let number = in_context(&text[..place.start], number?, &text[place.end..])?;
        let skipped = &text[read_to..place.start];
        // With no word between them, two equal numbers are parts of something else, such as the time 10:10.
        let is_repeat = |first: &Number| {
            is_same(first, &number) && skipped.contains(|c: char| c.is_alphabetic() || matches!(c, '\n' | '=' | '('))
        };
        if has_unread_numeral(skipped) || !stated.as_ref().is_none_or(is_repeat) {
            return None;
        }
        stated.get_or_insert(number);
        read_to = place.end;
    }
    stated.filter(|_| !has_unread_numeral(&text[read_to..]))
}

/// Whether there is a numeral that no notation accounts for, such as `Ⅳ`. The power of a unit, as in `m²`, is none.
fn has_unread_numeral(text: &str) -> bool {
    let previous = std::iter::once(' ').chain(text.chars());
    text.chars()
        .zip(previous)
        .any(|(c, previous)| c.is_numeric() && !(matches!(c, '²' | '³') && previous.is_alphabetic()))
}

fn is_same(a: &Number, b: &Number) -> bool {
    match (a.unit, b.unit) {
        (Unit::Percent, Unit::Money) | (Unit::Money, Unit::Percent) => false,
        (Unit::Percent, Unit::Plain) => a.value == as_percentage(b),
        (Unit::Plain, Unit::Percent) => as_percentage(a) == b.value,
        _ => a.value == b.value,
    }
}

/// People write 18% both as 0.18 and as 18. The size of a plain number decides which way it is read, so that it
/// never equals two different percentages.
fn as_percentage(plain: &Number) -> num_rational::BigRational {
    let is_share = -integer(1) < plain.value && plain.value < integer(1);
    &plain.value * integer(if is_share { 100 } else { 1 })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rust_decimal::Decimal;

    use super::*;

    fn passes(expect: &str, answer: &str) -> bool {
        states(&Submission::bare(&expect.into(), &answer.into())).unwrap().is_ok()
    }

    #[test]
    fn a_value_passes_in_any_usual_notation() {
        let notations: &[(&str, &[&str])] = &[
            (
                "5",
                &["5", "+5", "5.00", "It is 5.", "It is 5!", "**5**", "`5`", "x = 5", "about 5", "५", "５", "Rs.5/-"],
            ),
            ("5", &["5 kg (net)", "5kg", "5 m²", "a 5-day wait", "5, yes, 5", "<answer>5</answer>", r"\(\boxed{5}\)"]),
            ("5", &["INR5", "5 USD", "US$5", "5€", "5 रुपये", "उत्तर 5 है", "5元", "₹5/kg", "| 5 |", "total -> 5"]),
            ("-5", &["-5", "−5", "− 5", "–5", "－5", "minus 5", "-₹5.00", "₹-5", "Rs. -5", "It is -5."]),
            ("-5", &["(5)", "(₹5.00)", "₹(5)", "Net: (5)", "The balance is (5).", "(-5)"]),
            ("0.5", &[".5", "1/2", "½", "2 / 4", "50%", "50 per cent", "5e-1", "5×10⁻¹", r"\frac{1}{2}", r"50\%"]),
            ("2.5", &["2½", "2 ½", "2 1/2", "5/2", r"2\frac{1}{2}"]),
            ("-2.5", &["-2½", "-5/2"]),
            ("1/3", &["⅓", "2/6"]),
            ("100", &["10²", "10^2", "1e2", "1E+2", "1 hundred"]),
            ("1500", &["1.5k", "1.5 x 10^3", r"1.5 \times 10^{3}", "1'500", "1\u{202f}500", "1{,}500", "15 सौ"]),
            ("250000", &["2,50,000", "250,000", "2.5 lakh", "**2.5** lacs", "₹2.5L", "2 lakh 50 thousand", "25万"]),
            ("250000", &["2.5 लाख", "250 हज़ार", "0.25 million", "$0.25M", "0.025 Cr"]),
            ("5 trillion", &["5 lakh crore", "5000bn", "5,000,000,000,000"]),
            ("18", &["18%", "18 percent"]),
            ("18%", &["18", "0.18", "18.0 %", "18%, which is 0.18"]),
            ("123456789012345678901234567890.5", &["123,456,789,012,345,678,901,234,567,890.50"]),
        ];
        let missed: Vec<_> = notations
            .iter()
            .flat_map(|(expect, answers)| answers.iter().map(move |answer| (expect, answer)))
            .filter(|(expect, answer)| !passes(expect, answer))
            .collect();
        assert!(missed.is_empty(), "{missed:?}");
    }

    #[test]
    fn the_same_digits_with_another_value_fail() {
        let others: &[(&str, &[&str])] = &[
            ("2", &["2½", "2²", "√2", "√(2)", r"\sqrt{2}", "2π", r"2\pi", "2*pi", "2x", "2i", "2^n", "e^2", "log2"]),
            ("2", &["-2", "- 2", "2-", "−2", "-**2**", "minus 2", "negative 2", "±2", "(2)", "-(2)", "--2", ".2"]),
            ("2", &["<2", "≥ 2", "≠2", "!= 2", "2+", "not 2", "it isn't 2", "more than 2", "at least 2", "2 or more"]),
            ("2", &["2 and a half", "2 point five", "half of 2", "twice 2", "2 squared", "2 thirds", "one or 2"]),
            ("2", &["2k", "2M", "2 M", "2L", "$2m", "2 lakh", "*2* lakh", "2-lakh", "2 hundred", "2 dozen", "2‰"]),
            ("2", &["2 trillion", "2 quadrillion", "2 Millionen", "2 लाख", "2 करोड़", "2万", "2 тысячи", "2 লাখ"]),
            (
                "2",
                &["2 or 3", "2 2", "2:2", "2/2", "2 x 2", "2+2", "2 times 2", "2e2", "2 or Ⅳ", "2,2", "A2", "two", ""],
            ),
            ("2", &["2\nlakh", "2 (in lakhs)", "one hundred 2"]),
            ("-2", &["2", "the fee (2) is due", "COVID-2", "--2", "-₹-2", "- 2"]),
            ("23", &["2**3", "2³", "2 3"]),
            ("1250", &["12,50", "1,2,50", "1.250"]),
            ("125", &["0,125"]),
            ("0.3", &["0.30000000000000004", "0.3\u{305}", "0.3%", "...3"]),
            ("0.33", &["1/3"]),
            ("18", &["1800%", "0.18"]),
            ("18%", &["₹18", "0.18%"]),
            ("0", &["1/0", "0/0", "0^-1", "1e-999999999", "1e99999999999"]),
        ];
        let passed: Vec<_> = others
            .iter()
            .flat_map(|(expect, answers)| answers.iter().map(move |answer| (expect, answer)))
            .filter(|(expect, answer)| passes(expect, answer))
            .collect();
        assert!(passed.is_empty(), "{passed:?}");
    }

    /// Puts a comma before the last three digits, and then before every `size` more.
    fn grouped(whole: u64, size: usize) -> String {
        let mut digits = whole.to_string();
        (3..digits.len())
            .step_by(size)
            .map(|from_end| whole.to_string().len() - from_end)
            .for_each(|at| digits.insert(at, ','));
        digits
    }

    fn spellings(hundredths: u64) -> Vec<String> {
        let (whole, rest) = (hundredths / 100, hundredths % 100);
        let shifted = |places: u32| Decimal::new(hundredths as i64, 2 + places).normalize();
        vec![
            shifted(0).to_string(),
            format!("₹{}.{rest:02}", grouped(whole, 2)),
            format!("${}.{rest:02}", grouped(whole, 3)),
            format!("{hundredths}e-2"),
            format!("{} × 10^4", shifted(4)),
            format!("{hundredths}/100"),
            format!("{whole} {rest}/100"),
            format!("{}k", shifted(3)),
            format!("Rs. {} lakh", shifted(5)),
            format!("{} million", shifted(6)),
            format!("{} crore", shifted(7)),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn each_spelling_passes_for_its_value_and_for_no_neighbour(digits in 1..10_u64.pow(13), cut in 0..13_u32, sign in 0..4_usize) {
            let hundredths = digits / 10_u64.pow(cut) + 1;
            let (open, close) = [("", ""), ("-", ""), ("−", ""), ("(", ")")][sign];
            let value = Decimal::new(hundredths as i64 * if open.is_empty() { 1 } else { -1 }, 2);
            for spelling in spellings(hundredths) {
                let answer = format!("It comes to {open}{spelling}{close}.");
                prop_assert!(passes(&value.to_string(), &answer), "{answer}");
                for other in [-value, value + Decimal::new(1, 2), value * Decimal::TEN] {
                    prop_assert!(!passes(&other.to_string(), &answer), "{other}: {answer}");
                }
            }
        }

        #[test]
        fn any_text_is_scored_without_a_panic(text in r"([-−+0-9.,/^e%()½²₹ ]|lakh|\PC){0,24}") {
            passes("1", &text);
        }
    }
}
