//! Finds every figure on a bill, with what its label says that it is.

use rust_decimal::Decimal;

use super::labels::{Meaning, meaning_of};
use super::sheet::{Cell, Sheet};
use crate::domain::bills::Spot;
use crate::domain::money::{Money, parse_decimal};
use crate::support::pattern::pattern;

/// A longer run of bare digits is a phone, account or reference number.
const MOST_BARE_DIGITS: usize = 8;

pattern!(FIGURE = r"[0-9](?:[0-9,.]*[0-9])?(?:=[0-9]{2})?");
pattern!(JOINED_BEFORE = r"[a-z0-9][/_-]?$");
pattern!(RUPEES_BEFORE = r"(?:^|[^a-z])(?:rs|inr)$");
pattern!(JOINED_AFTER = r"^[/:_-][a-z0-9]");
pattern!(PERCENT_AFTER = r"^ ?(?:%|per ?cent)");
pattern!(MINUS_BEFORE = r"(?:\(-\)|(?:^|[^:] |\()[-−]) ?(?:₹|rs\.?|inr)? ?$");
pattern!(WORD = r"\p{Alphabetic}{3,}|r/o");
pattern!(NOT_A_LABEL = r"\b(?:inr|percent|eur|usd|gbp)\b");
pattern!(QUANTITY = r"^[0-9][0-9,.]* ?[a-z]{1,7}\.?$");

#[derive(Clone, Debug)]
pub(super) struct Figure {
    pub(super) value: Decimal,
    /// As it is printed.
    pub(super) text: String,
    pub(super) spot: Spot,
    pub(super) row: usize,
    pub(super) is_percent: bool,
    pub(super) is_negative: bool,
    /// Whether a unit follows it, as in `50 pcs`.
    pub(super) has_unit: bool,
    /// Whether its phrase has no words, as a cell of a table has none.
    pub(super) stands_alone: bool,
    pub(super) meaning: Meaning,
    /// The same for all the figures that follow one label.
    pub(super) label: usize,
}

impl Figure {
    pub(super) fn amount(&self) -> Money {
        Money::round(self.value)
    }

    pub(super) fn may_be_money(&self) -> bool {
        let is_code = self.text.len() > 1 && self.text.starts_with('0') && self.value >= Decimal::ONE;
        !self.is_percent && !self.has_unit && !is_code
    }

    /// Whether its label or its form marks it as money, and not a count or a code.
    pub(super) fn is_money(&self) -> bool {
        self.may_be_money() && (self.text.contains([',', '.', '=']) || self.meaning.is_of_the_totals())
    }

    /// The amount without its first digit, which OCR may have made out of a rupee sign.
    pub(super) fn without_rupee_sign(&self) -> Option<Money> {
        let rest = self.text.strip_prefix(['2', '3', '7', '8'])?;
        value_of(rest, true).filter(|_| rest.starts_with(|c: char| ('1'..='9').contains(&c))).map(Money::round)
    }
}

pub(super) fn in_sheet(sheet: &Sheet) -> Vec<Figure> {
    let (mut figures, mut label) = (Vec::new(), 0);
    for row in 0..sheet.rows.len() {
        let mut meaning = None;
        label += 1;
        for cell in sheet.row(row) {
            let text = cell.phrase.lower();
            let is_quantity =
                QUANTITY.is_match(&text) && meaning_of(&text) == Meaning::Other && is_wordy_or_short(&text);
            let mut relabel = |words: &str, meaning: &mut Option<Meaning>| {
                // Words after a rate, as in "CGST 9% on Sales", only carry its label on.
                let is_carried_on = words.len() < text.len() && !text.starts_with(words);
                if !is_quantity && is_wordy(words) && !(is_carried_on && meaning_of(words) == Meaning::Other) {
                    (*meaning, label) = (Some(meaning_of(words)), label + 1);
                }
                label
            };
            let mut used = 0;
            for found in FIGURE.find_iter(&text) {
                let Some(figure) = figure_at(cell, &text, found.range(), sheet.may_have_slips) else { continue };
                let label = relabel(&text[used..found.start()], &mut meaning);
                let meaning = meaning.unwrap_or_else(|| meaning_from_above(sheet, cell));
                figures.push(Figure { meaning, label, has_unit: figure.has_unit || is_quantity, ..figure });
                used = found.end();
            }
            relabel(&text[used..], &mut meaning);
        }
    }
    figures
}

fn is_wordy(text: &str) -> bool {
    WORD.is_match(&NOT_A_LABEL.replace_all(text, ""))
}

/// Tells `7 No` and `50 pcs` from `6,200 EUR` and `500 Rs`.
fn is_wordy_or_short(text: &str) -> bool {
    !NOT_A_LABEL.is_match(text) && !["rs", "rs.", "cr", "dr"].iter().any(|ending| text.ends_with(ending))
}

/// A total in a box of its own has its label over it.
fn meaning_from_above(sheet: &Sheet, cell: Cell) -> Meaning {
    let above = sheet.above(cell.row, cell.phrase.spot, 1.0).filter(|above| sheet.rows[above.row].len() <= 2);
    let is_free = |above: &Cell| !sheet.row(above.row).skip(above.column).any(|it| FIGURE.is_match(&it.phrase.text));
    above.filter(is_free).map_or(Meaning::Unlabelled, |above| meaning_of(&above.phrase.lower()))
}

fn figure_at(cell: Cell, text: &str, at: std::ops::Range<usize>, may_have_slips: bool) -> Option<Figure> {
    let (before, own, after) = (&text[..at.start], &text[at.clone()], &text[at.end..]);
    let is_percent = PERCENT_AFTER.is_match(after);
    let is_in_a_code =
        JOINED_BEFORE.is_match(before) && !RUPEES_BEFORE.is_match(before) || JOINED_AFTER.is_match(after);
    if is_in_a_code && !is_percent || own.len() > MOST_BARE_DIGITS && !own.contains([',', '.', '=']) {
        return None;
    }
    Some(Figure {
        value: value_of(own, may_have_slips)?,
        text: own.into(),
        spot: cell.phrase.spot_of(at),
        row: cell.row,
        is_percent: is_percent || before.trim_end().ends_with('@'),
        is_negative: MINUS_BEFORE.is_match(before) || before.ends_with('(') && after.starts_with(')'),
        has_unit: !is_percent && after.starts_with(|c: char| c.is_ascii_alphabetic()) && is_wordy_or_short(after),
        stands_alone: !is_wordy(text) || QUANTITY.is_match(text),
        meaning: Meaning::Unlabelled,
        label: 0,
    })
}

/// OCR takes commas for points and points for commas, so on a scan the separators go by their places.
fn value_of(text: &str, may_have_slips: bool) -> Option<Decimal> {
    let text = text.replace('=', ".");
    parse_decimal(&text).or_else(|| {
        let (whole, last) = text.rsplit_once([',', '.']).filter(|_| may_have_slips)?;
        let whole = whole.replace('.', ",");
        parse_decimal(&format!("{whole}{}{last}", if last.len() == 2 { '.' } else { ',' }))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::bills::Page;

    fn amounts(text: &str) -> Vec<String> {
        let figures = in_sheet(&Sheet::of(&Page::all_in_text(text)));
        figures.iter().filter(|it| it.may_be_money()).map(|it| it.amount().to_string()).collect()
    }

    #[test]
    fn reads_amounts_as_bills_print_them_and_leaves_codes_alone() {
        assert_eq!(
            amounts("11,100=00  5,72,500/-  Rs.450  ₹18.301.68"),
            ["11100.00", "572500.00", "450.00", "18301.68"]
        );
        assert!(amounts("KA/412  12-07-2026  15.07.2026  9876543210  18%  50 pcs  AB1234").is_empty());
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn any_amount_reads_back(paise in 0..99_999_999_999i64) {
            let amount = Money::from_paise(paise);
            prop_assert_eq!(amounts(&format!("Total: {}", amount.rupees())), [amount.to_string()]);
        }
    }
}
