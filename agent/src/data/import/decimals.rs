//! Whether a table writes `91.32` or, as a spreadsheet that is set up for much of Europe does, `91,32`.

use std::borrow::Cow;

use crate::domain::money::parse_decimal;

/// The decimal mark that a table's figures have shown so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum DecimalMark {
    /// No figure has decided it yet. Figures are read with a point.
    #[default]
    Undecided,
    Point,
    Comma,
}

impl DecimalMark {
    /// Updates the guess with one more figure. The mark is a comma only if some figure needs a comma and none needs a
    /// point.
    pub(super) fn after(self, figure: &str) -> Self {
        if self == Self::Point {
            return self;
        }
        let digits = figure.trim_matches(|c: char| !c.is_ascii_digit());
        match [digits.into(), Self::Comma.with_point(digits)].map(|text| parse_decimal(&text).is_some()) {
            [true, false] => Self::Point,
            [false, true] => Self::Comma,
            _ => self,
        }
    }

    /// Rewrites a figure to use a decimal point. The full stop in `Rs.` is left alone.
    pub(super) fn with_point(self, figure: &str) -> Cow<'_, str> {
        if self != Self::Comma {
            return figure.into();
        }
        let swapped = |(c, before): (char, char)| match c {
            ',' => '.',
            '.' if !before.is_alphabetic() => ',',
            other => other,
        };
        figure.chars().zip([' '].into_iter().chain(figure.chars())).map(swapped).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{self, Comma, Point, Undecided};

    #[test]
    fn a_comma_needs_a_figure_for_it_and_none_against() {
        for (figures, mark) in [
            ("5|91,32|1.440", Comma),
            ("₹ 1.250,50|2,5%", Comma),
            ("91,32|91.32", Point),
            ("1,25,000|91,32", Point),
            ("5|1,440|1.440|N/A|", Undecided),
        ] {
            assert_eq!(figures.split('|').fold(Undecided, DecimalMark::after), mark, "{figures}");
        }
        assert_eq!(Comma.with_point("Rs. 1.250,50"), "Rs. 1,250.50");
    }
}
