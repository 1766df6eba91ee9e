//! Rupee amounts: exact from the file's text to the screen.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::iter::Sum;
use std::ops::{Add, AddAssign, Neg, Sub};
use std::str::FromStr;

use rust_decimal::{Decimal, RoundingStrategy};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Far above any real amount, and low enough that no sum or product of two figures overflows.
const MAX_WHOLE_DIGITS: usize = 13;
/// Spreadsheets write binary noise this far out; later digits cannot move a paisa.
const MAX_DECIMALS: usize = 14;

/// An amount in rupees, always a whole number of paise.
#[derive(Clone, Copy, Debug)]
pub struct Money(Decimal);

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is not an amount; write it like 125000.50 or 1,25,000.50")]
pub struct NotAnAmount(pub String);

impl Money {
    pub const ZERO: Self = Self(Decimal::from_parts(0, 0, 0, false, 2));
    pub(crate) const RUPEE: Self = Self(Decimal::from_parts(100, 0, 0, false, 2));

    /// Rounds half up to the paisa.
    pub fn round(value: Decimal) -> Self {
        Self(round_half_up(value, 2))
    }

    pub fn from_paise(paise: i64) -> Self {
        Self(Decimal::new(paise, 2))
    }

    pub fn decimal(self) -> Decimal {
        self.0
    }

    #[inline]
    pub fn paise(self) -> i128 {
        self.0.mantissa()
    }

    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }

    pub fn is_zero(self) -> bool {
        self.0.is_zero()
    }

    /// For people: `₹1,25,000.50`. `Display` gives the plain form that programs read.
    pub fn rupees(self) -> String {
        let sign = if self < Self::ZERO { "-" } else { "" };
        format!("{sign}₹{}", grouped(self.0.abs(), Grouping::Indian))
    }

    /// Every `Money` has exactly two decimals, so sums and comparisons can work on whole paise. That is several times
    /// faster than `Decimal`'s own arithmetic, which also drops the decimals of a zero.
    #[inline]
    fn of_paise(paise: i128) -> Self {
        let size = paise.unsigned_abs();
        Self(Decimal::from_parts(size as u32, (size >> 32) as u32, (size >> 64) as u32, paise < 0, 2))
    }

    /// A fast path for nearly every amount in a file: a few digits, and at most two decimals.
    #[inline]
    pub(crate) fn parse_simple(text: &str) -> Option<Self> {
        let (whole, fraction) = match text.as_bytes() {
            [whole @ .., b'.', tenths, hundredths] => (whole, [*tenths, *hundredths]),
            [whole @ .., b'.', tenths] => (whole, [*tenths, b'0']),
            whole => (whole, [b'0'; 2]),
        };
        let digit = |paise: i64, byte: &u8| byte.is_ascii_digit().then(|| paise * 10 + i64::from(byte - b'0'));
        (1..=MAX_WHOLE_DIGITS)
            .contains(&whole.len())
            .then(|| whole.iter().chain(&fraction).try_fold(0, digit))?
            .map(|paise| Self::of_paise(paise.into()))
    }
}

/// Rounds half up, as tax law requires. `round_dp` alone would round half to even.
pub(crate) fn round_half_up(value: Decimal, places: u32) -> Decimal {
    let mut rounded = value.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero);
    rounded.rescale(places);
    if rounded.is_zero() {
        rounded.set_sign_positive(true);
    }
    rounded
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Grouping {
    Indian,
    Western,
}

/// Writes a number that is not negative with its digits grouped.
pub(crate) fn grouped(value: Decimal, grouping: Grouping) -> String {
    let text = value.to_string();
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let step = if grouping == Grouping::Indian { 2 } else { 3 };
    let mut out = String::new();
    for (index, digit) in whole.chars().enumerate() {
        let left = whole.len() - index;
        if index > 0 && left >= 3 && (left - 3) % step == 0 {
            out.push(',');
        }
        out.push(digit);
    }
    out + fraction
}

/// Reads unsigned digits with an optional point. Commas must sit where Indian or Western grouping
/// puts them, so that a decimal comma (`12,50`) is refused and not read as 1250.
pub fn parse_decimal(text: &str) -> Option<Decimal> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if whole.is_empty() && fraction.is_empty() || whole.contains(',') && !is_grouped(whole) {
        return None;
    }
    let mut mantissa: i128 = 0;
    let mut digits = 0;
    for byte in whole.bytes().filter(|byte| *byte != b',') {
        mantissa = mantissa * 10 + i128::from(char::from(byte).to_digit(10)?);
        digits += usize::from(mantissa > 0);
        if digits > MAX_WHOLE_DIGITS {
            return None;
        }
    }
    let mut scale = 0;
    for (index, byte) in fraction.bytes().enumerate() {
        let digit = char::from(byte).to_digit(10)?;
        if index < MAX_DECIMALS {
            mantissa = mantissa * 10 + i128::from(digit);
            scale += 1;
        }
    }
    Decimal::try_from_i128_with_scale(mantissa, scale).ok()
}

fn is_grouped(whole: &str) -> bool {
    let sizes: Vec<usize> = whole.split(',').map(str::len).collect();
    let [first, middle @ .., 3] = sizes.as_slice() else {
        return false;
    };
    let fits = |step: usize| (1..=3).contains(first) && middle.iter().all(|size| *size == step);
    !whole.starts_with('0') && (fits(2) || fits(3))
}

impl FromStr for Money {
    type Err = NotAnAmount;

    /// Takes the spellings of invoices and ledgers: `₹1,25,000`, `Rs. 450/-`, `(90.00)`, `90-`.
    fn from_str(text: &str) -> Result<Self, NotAnAmount> {
        if let Some(simple) = Self::parse_simple(text) {
            return Ok(simple);
        }
        let mut rest = text.trim();
        rest = rest.strip_suffix("/-").unwrap_or(rest);
        // A spreadsheet's accounting format writes zero as a rupee sign and a dash.
        if rest != "-" && without_rupee_mark(rest) == "-" {
            return Ok(Self::ZERO);
        }
        let mut minus_signs = 0;
        for _ in 0..2 {
            let signed = rest
                .strip_prefix('(')
                .and_then(|inner| inner.strip_suffix(')'))
                .or_else(|| rest.strip_prefix(['-', '−']))
                .or_else(|| rest.strip_prefix("(-)"))
                .or_else(|| rest.strip_suffix('-'));
            minus_signs += usize::from(signed.is_some());
            rest = without_rupee_mark(signed.unwrap_or(rest).trim());
        }
        match parse_decimal(rest.strip_prefix('+').unwrap_or(rest)).or_else(|| with_exponent(rest)) {
            Some(value) if minus_signs == 0 => Ok(Self::round(value)),
            Some(value) if minus_signs == 1 => Ok(-Self::round(value)),
            _ => Err(NotAnAmount(text.to_owned())),
        }
    }
}

/// Parses scientific notation, but only if its digits are precise to the paisa. A spreadsheet shortens 56,050 to
/// `5.61E+04`, which has lost the real amount.
fn with_exponent(text: &str) -> Option<Decimal> {
    let (digits, exponent) = text.split_once(['e', 'E'])?;
    let digits = parse_decimal(digits)?;
    let decimals =
        u32::try_from(i32::from(exponent.parse::<i16>().ok()?.checked_neg()?) + digits.scale() as i32).ok()?;
    let value = Decimal::try_from_i128_with_scale(digits.mantissa(), decimals).unwrap_or(Decimal::ZERO);
    (decimals >= 2).then(|| parse_decimal(&value.to_string()))?
}

/// Returns true if the point could be a thousands separator. In much of Europe, `1.440` means 1,440.
pub(crate) fn may_mark_thousands(text: &str) -> bool {
    let digits = text.trim_matches(|c: char| !c.is_ascii_digit());
    digits.split_once('.').is_some_and(|(whole, rest)| {
        let is_plain = whole.bytes().chain(rest.bytes()).all(|byte| byte.is_ascii_digit());
        is_plain && whole.len() <= 3 && !whole.starts_with('0') && rest.len() == 3
    })
}

/// The end of the error message for such an ambiguous amount.
pub(crate) const UNAMBIGUOUS_AMOUNT: &str =
    "a clear amount, since its separator could mark thousands; write it like 1440 or 1.4400";

/// Excel's plain CSV encoding has no `₹`, and writes this character in its place.
pub(crate) const GARBLED_RUPEE_SIGN: char = '?';

fn without_rupee_mark(text: &str) -> &str {
    const MARKS: [&str; 7] = ["₹", "Rs.", "Rs", "RS.", "rs.", "rs", "INR"];
    let bare = MARKS.iter().find_map(|mark| text.strip_prefix(mark).or_else(|| text.strip_suffix(mark)));
    bare.or_else(|| text.strip_prefix(GARBLED_RUPEE_SIGN)).unwrap_or(text).trim()
}

impl PartialEq for Money {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.paise() == other.paise()
    }
}

impl Eq for Money {}

impl PartialOrd for Money {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Money {
    fn cmp(&self, other: &Self) -> Ordering {
        self.paise().cmp(&other.paise())
    }
}

impl Hash for Money {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.paise().hash(state);
    }
}

impl Default for Money {
    fn default() -> Self {
        Self::ZERO
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Add for Money {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self::of_paise(self.paise() + other.paise())
    }
}

impl AddAssign for Money {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Money {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::of_paise(self.paise() - other.paise())
    }
}

impl Neg for Money {
    type Output = Self;
    fn neg(self) -> Self {
        Self::of_paise(-self.paise())
    }
}

impl Sum for Money {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Money {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn an_exponent_is_read_only_when_no_paisa_can_have_been_lost() {
        let read = |text: &str| text.parse::<Money>().ok().map(|money| money.to_string());
        assert_eq!(read("5.605025E+04").unwrap(), "56050.25");
        assert_eq!([read("-1.42108547152020E-14").unwrap(), read("1e-300").unwrap()], ["0.00"; 2]);
        assert_eq!([read("5.61E+04"), read("1E+30"), read("1e-32768"), read("e5")], [None, None, None, None]);
    }

    #[test]
    fn only_three_digits_after_up_to_three_could_be_thousands() {
        assert!(["1.440", "Rs. 990.000", "(8.550)"].into_iter().all(may_mark_thousands));
        assert!(!["1.44", "0.440", "1440.500", "1,440.500", "1.4400", ""].into_iter().any(may_mark_thousands));
    }

    #[test]
    fn reads_the_usual_spellings() {
        for (text, plain) in [
            ("47,500", "47500.00"),
            ("₹ 1,25,000.5", "125000.50"),
            ("1,250,000.00", "1250000.00"),
            ("Rs. 450/-", "450.00"),
            ("(90.00)", "-90.00"),
            ("-₹90", "-90.00"),
            ("₹-90", "-90.00"),
            ("90-", "-90.00"),
            ("-0", "0.00"),
            ("0.125", "0.13"),
            ("520.9499999999999318", "520.95"),
        ] {
            assert_eq!(text.parse::<Money>().unwrap().to_string(), plain, "{text}");
        }
    }

    #[test]
    fn refuses_what_it_might_misread() {
        for text in ["", ".", "12,50", "1.250,00", "0,125", "1,2,345", "--5", "1e5", "12a", "99999999999999"] {
            assert!(text.parse::<Money>().is_err(), "{text}");
        }
    }

    #[test]
    fn groups_in_lakhs_and_crores() {
        for (paise, shown) in [(5, "₹0.05"), (855_000, "₹8,550.00"), (-1_234_567_890, "-₹1,23,45,678.90")] {
            assert_eq!(Money::from_paise(paise).rupees(), shown);
        }
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn what_is_shown_reads_back(paise in -99_999_999_999_999i64..99_999_999_999_999) {
            let money = Money::from_paise(paise);
            prop_assert_eq!(money.rupees().parse(), Ok(money));
            prop_assert_eq!(money.to_string().parse(), Ok(money));
            prop_assert_eq!((money - money).to_string(), "0.00");
            prop_assert_eq!((money + Money::from_paise(-12_345)).decimal(), money.decimal() - Decimal::new(12_345, 2));
        }

        #[test]
        fn whatever_parses_has_two_decimals(text in "[-0-9,.₹() Rs/]{0,24}") {
            if let Ok(money) = text.parse::<Money>() {
                prop_assert_eq!(money.decimal().scale(), 2);
            }
        }
    }
}
