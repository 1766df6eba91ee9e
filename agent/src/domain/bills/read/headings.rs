//! Finds the headings of a table, which may wrap or stand in two tiers, and what each column holds.

use std::ops::Range;

use super::labels::heads_in;
use super::sheet::{Sheet, best};
use crate::domain::bills::{Field, Phrase, Spot};
use crate::support::pattern::pattern;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Holds {
    Description,
    Hsn,
    Quantity,
    Price,
    Taxable,
    Tax(Field),
    /// The rate of one head, or of GST as a whole.
    TaxRate(Option<Field>),
    AllTax,
    Amount,
    Other,
}

#[derive(Clone, Copy)]
pub(super) struct Heading {
    pub(super) holds: Holds,
    pub(super) spot: Spot,
}

// One heading. Narrow columns leave so little space between headings that several may arrive as one phrase.
pattern!(
    HEADING = r"(?x)
    (?:(?:total|net|gross|unit|list|item|product|line)\ ?)?
    (?: (?:[ics]\.?\ ?gst(?:\ ?/\ ?ut?gst)?|utgst|(?:integrated|central|state(?:/ut)?)\ ?tax|\bcess|\bgst|\btax(?:able)?|assessable|\bdisc(?:ount)?\.?)
        (?:\ ?\(?(?:rate|amount|amt|value|val|type|%)\)?)?
      | description | particulars | \bgoods | \bitems?\b | \bproducts?\b | \bservices?\b | \bhsn(?:\ ?/\ ?sac)? | \bsac\b | \bhs\ code
      | \bqty | \bqnty | quantity | \brate | price | \bmrp | amount | \bamt | \bvalue | \btotal | \bunits?\b | \buom | \bper\b )"
);
pattern!(AMOUNT_OR_RATE = r"^\W*(?:rate|amount|amt|tax|rs|%|₹)\W*$");
pattern!(DESCRIPTION = r"descr|particular|goods|\bitems?\b|product|service|details|title");
pattern!(MONEY = r"amount|amt|value|total");

/// Each table's heading rows, with its columns.
pub(super) fn all_in(sheet: &Sheet) -> Vec<(Range<usize>, Vec<Heading>)> {
    let mut found: Vec<(Range<usize>, Vec<Heading>)> = Vec::new();
    for row in 0..sheet.rows.len() {
        let floor = found.last().map_or(0, |(rows, _)| rows.end);
        if row < floor || headings_in_row(sheet, row) < 2 {
            continue;
        }
        let joins = |upper: usize, other: usize| {
            let gap = |lower: &Vec<_>| sheet.rows[upper][0].spot.lines_above(first_spot(lower));
            sheet.rows.get(upper + 1).is_some_and(|lower| gap(lower) < 0.9) && is_a_tier(sheet, other)
        };
        let start =
            (floor.max(row.saturating_sub(2))..row).rev().take_while(|at| joins(*at, *at)).last().unwrap_or(row);
        let end = (row + 1..row + 4).take_while(|at| joins(at - 1, *at)).last().unwrap_or(row) + 1;
        let headings = columns_of(sheet, start..end);
        if headings.iter().filter(|it| it.holds != Holds::Other).count() >= 2 {
            found.push((start..end, headings));
        }
    }
    found
}

fn first_spot(row: &[&Phrase]) -> Spot {
    row[0].spot
}

/// How many headings a row has. A row with an amount or a sentence has none.
fn headings_in_row(sheet: &Sheet, row: usize) -> usize {
    let texts: Vec<String> = sheet.row(row).map(|cell| cell.phrase.lower()).collect();
    let counts: Vec<usize> = texts.iter().map(|text| HEADING.find_iter(text).count()).collect();
    let (headings, words) = (counts.iter().sum(), texts.iter().map(|it| it.split_whitespace().count()).sum::<usize>());
    if texts.iter().any(|text| has_a_value(text)) || texts.len() < 2 || words > 4 * headings { 0 } else { headings }
}

/// A heading may give a rate, as in "CGST @ 9%", but holds no other figure.
fn has_a_value(text: &str) -> bool {
    super::sheet::has_digit(text.rsplit('%').next().unwrap_or(text))
}

fn is_a_tier(sheet: &Sheet, row: usize) -> bool {
    let texts: Vec<String> = sheet.row(row).map(|cell| cell.phrase.lower()).collect();
    let is_short = texts.iter().all(|text| !has_a_value(text) && !text.contains(':'));
    let is_heading = |text: &&String| HEADING.is_match(text) && text.len() <= 30 || text.len() <= 5;
    is_short && texts.iter().filter(is_heading).count() * 2 > texts.len()
}

struct Tier {
    text: String,
    spot: Spot,
    row: usize,
    has_another_under_it: bool,
}

fn columns_of(sheet: &Sheet, rows: Range<usize>) -> Vec<Heading> {
    let mut tiers: Vec<Tier> = Vec::new();
    for cell in rows.flat_map(|row| sheet.row(row)) {
        let text = cell.phrase.lower();
        for part in parts_of(&text) {
            let (own, spot) = (&text[part.clone()], cell.phrase.spot_of(part));
            let upper = (0..tiers.len()).filter(|at| tiers[*at].row < cell.row);
            // A head of tax is centred over its rate and its amount, and may overlap neither.
            let reach = |upper: &Tier| match AMOUNT_OR_RATE.is_match(own) && !heads_in(&upper.text).is_empty() {
                true => upper.spot.overlap(spot) + 3.5 * spot.height(),
                false => upper.spot.overlap(spot),
            };
            let nearness = |at: &usize| tiers[*at].spot.overlap(spot) + tiers[*at].row as f32 * 1e-3;
            let text = match best(upper.filter(|at| reach(&tiers[*at]) > 0.0), nearness) {
                Some(parent) => {
                    tiers[parent].has_another_under_it = true;
                    format!("{} {own}", tiers[parent].text)
                }
                None => own.to_owned(),
            };
            tiers.push(Tier { text, spot, row: cell.row, has_another_under_it: false });
        }
    }
    let lowest = tiers.iter().filter(|tier| !tier.has_another_under_it);
    let mut headings: Vec<Heading> = lowest.map(|tier| Heading { holds: holds(&tier.text), spot: tier.spot }).collect();
    headings.sort_by(|a, b| a.spot.left.total_cmp(&b.spot.left));
    // Whatever follows the price at the right edge is the amount, though it be called "Freight" or "Fees".
    if let [.., price, last] = headings.as_mut_slice()
        && (price.holds, last.holds) == (Holds::Price, Holds::Other)
    {
        last.holds = Holds::Amount;
    }
    headings
}

/// Cuts a phrase where one heading directly follows another.
fn parts_of(text: &str) -> Vec<Range<usize>> {
    let found: Vec<_> = HEADING.find_iter(text).collect();
    let is_a_break = |pair: &&[regex::Match]| {
        let are_one = DESCRIPTION.is_match(pair[0].as_str()) && DESCRIPTION.is_match(pair[1].as_str())
            || ["per", "unit"].iter().any(|word| pair[1].as_str() == *word) && holds(pair[0].as_str()) == Holds::Price;
        let between = text[pair[0].end()..pair[1].start()].trim();
        !are_one && ["", ".", "code", "(₹)"].contains(&between)
    };
    let starts: Vec<usize> =
        [0].into_iter().chain(found.windows(2).filter(is_a_break).map(|it| it[1].start())).collect();
    starts.iter().zip(starts.iter().skip(1).chain([&text.len()])).map(|(start, end)| *start..*end).collect()
}

fn holds(heading: &str) -> Holds {
    let has = |words: &[&str]| words.iter().any(|word| heading.contains(word));
    let is_rate = has(&["rate", "%"]) && !MONEY.is_match(heading) && !has(&["₹"]);
    // "CGST @ 9%" heads the tax itself, and "CGST %" its rate.
    let is_rate = is_rate && !super::sheet::has_digit(heading);
    let is_about_tax = has(&["tax", "gst", "vat"]) && !has(&["incl", "excl", "with", "before", "after"]);
    match heads_in(heading).as_slice() {
        [head] if is_rate => Holds::TaxRate(Some(*head)),
        [head] => Holds::Tax(*head),
        _ if has(&["taxable", "assessable"]) => Holds::Taxable,
        _ if has(&["hsn", "sac", "hs code"]) => Holds::Hsn,
        _ if has(&["disc", "type", "code", "mrp"]) => Holds::Other,
        _ if is_about_tax && is_rate => Holds::TaxRate(None),
        _ if is_about_tax => Holds::AllTax,
        _ if has(&["qty", "qnty", "quantity"]) => Holds::Quantity,
        _ if has(&["rate", "price"]) && !has(&["total"]) => Holds::Price,
        _ if MONEY.is_match(heading) => Holds::Amount,
        _ if DESCRIPTION.is_match(heading) => Holds::Description,
        _ => Holds::Other,
    }
}
