//! Chooses a bill's taxable value, taxes and total together, by their labels and by whether they add up.
//!
//! Bills are often wrong. Arithmetic only decides between amounts that the page gives, so a bill that does not add up
//! keeps its labelled amounts, and a check objects to them later.

mod candidates;

use rust_decimal::Decimal;

use self::candidates::{Candidate, FAIR_LABEL, Printed, VAGUE_LABEL};
use super::figures::Figure;
use super::labels::Meaning;
use super::sheet::{Sheet, best};
use super::table::Table;
use crate::domain::bills::checks::{ROUNDING, fits_the_rates};
use crate::domain::bills::{Bill, Field, Origin, Value};
use crate::domain::money::Money;

const ADDS_UP: f32 = 6.0;
const FITS_THE_RATE: f32 = 2.0;
const EQUAL_HALVES: f32 = 1.0;
const SLABS: [i64; 8] = [25, 150, 300, 500, 1200, 1800, 2800, 4000];
/// How many ways of reading the taxes are tried against the taxable values and totals.
const TAXINGS_TRIED: usize = 150;

/// One way of reading the taxes: IGST, CGST, SGST, cess, and tax under no head.
#[derive(Clone, Copy)]
struct Taxing([Option<Candidate>; 5]);

impl Taxing {
    fn amounts(&self) -> [Money; 5] {
        self.0.map(|it| it.map_or(Money::ZERO, |it| it.amount))
    }

    fn weight(&self) -> f32 {
        let [igst, cgst, sgst, ..] = self.amounts();
        let halves = if cgst.is_zero() && sgst.is_zero() { 0.0 } else { EQUAL_HALVES * f32::from(cgst == sgst) };
        let are_mixed = !igst.is_zero() && !(cgst + sgst).is_zero();
        // A printed zero says little, or a column of zeros would outweigh the tax that is really charged.
        let own = |it: &Candidate| if it.amount.is_zero() { it.weight / 10.0 } else { it.weight };
        self.0.iter().flatten().map(own).sum::<f32>() + halves - FAIR_LABEL * f32::from(are_mixed)
    }
}

struct Choice {
    taxable: Option<Candidate>,
    taxing: Taxing,
    total: Option<Candidate>,
    /// What lies between the parts and the total, if they add up.
    adjustment: Option<Money>,
    fits_the_rate: bool,
    weight: f32,
}

struct Arithmetic {
    rates: Vec<Decimal>,
    extras: Vec<Money>,
    round_offs: Vec<Money>,
}

impl Arithmetic {
    /// If the gap between the parts and the total is explained, returns the explanation and how convincing it is.
    fn explain(&self, gap: Money) -> Option<(Money, f32)> {
        if gap.is_zero() || self.round_offs.contains(&gap.abs()) {
            return Some((gap, ADDS_UP));
        }
        if gap.abs() < ROUNDING {
            return Some((Money::ZERO, ADDS_UP - 1.0));
        }
        self.extras.iter().find(|extra| (gap - **extra).abs() < ROUNDING).map(|extra| (*extra, ADDS_UP - 1.5))
    }

    fn fits_a_rate(&self, taxable: Money, gst: Money) -> bool {
        let slabs = SLABS.into_iter().map(|slab| Decimal::new(slab, 2));
        !gst.is_zero() && slabs.chain(self.rates.iter().copied()).any(|rate| fits_the_rates(taxable, gst, &[rate]))
    }

    fn choose(&self, taxables: &[Candidate], taxings: &[Taxing], totals: &[Candidate]) -> Option<Choice> {
        let mut chosen: Option<Choice> = None;
        for taxing in taxings {
            let (tax, of_taxes) = (taxing.amounts().into_iter().sum::<Money>(), taxing.weight());
            let gst = tax - taxing.amounts()[3];
            for taxable in or_none(taxables) {
                let fits_the_rate = taxable.is_some_and(|it| self.fits_a_rate(it.amount, gst));
                let of_parts =
                    of_taxes + taxable.map_or(0.1, |it| it.weight) + FITS_THE_RATE * f32::from(fits_the_rate);
                for total in or_none(totals) {
                    let explained =
                        taxable.zip(total).and_then(|(it, total)| self.explain(total.amount - it.amount - tax));
                    // Any amount "adds up" to itself, so that says little when there is no tax.
                    let of_sum = explained.map_or(0.0, |(_, weight)| if tax.is_zero() { weight / 3.0 } else { weight });
                    let is_too_small = total.is_some_and(|total| total.amount <= tax || total.amount.is_zero());
                    let weight =
                        of_parts + of_sum + total.map_or(0.1, |it| it.weight) - ADDS_UP * f32::from(is_too_small);
                    if chosen.as_ref().is_none_or(|best| weight > best.weight) {
                        let adjustment = explained.map(|(adjustment, _)| adjustment);
                        chosen = Some(Choice { taxable, taxing: *taxing, total, adjustment, fits_the_rate, weight });
                    }
                }
            }
        }
        chosen
    }
}

fn or_none(candidates: &[Candidate]) -> impl Iterator<Item = Option<Candidate>> + Clone {
    [None].into_iter().chain(candidates.iter().copied().map(Some))
}

fn taxings(printed: &Printed) -> Vec<Taxing> {
    let [igsts, cgsts, sgsts, cesses] = Field::TAXES.map(|head| printed.taxes(head));
    let mut all = Vec::new();
    for (igst, cess) in or_none(&igsts).flat_map(|igst| or_none(&cesses).take(4).map(move |cess| (igst, cess))) {
        for (cgst, sgst) in or_none(&cgsts).flat_map(|cgst| or_none(&sgsts).map(move |sgst| (cgst, sgst))) {
            all.push(Taxing([igst, cgst, sgst, cess, None]));
        }
    }
    all.sort_by(|a, b| b.weight().total_cmp(&a.weight()));
    all.truncate(TAXINGS_TRIED);
    all.extend(or_none(&printed.unsplit_taxes()).map(|unsplit| Taxing([None, None, None, None, unsplit])));
    all
}

pub(super) fn read(sheet: &Sheet, figures: &[Figure], tables: &[Table], bill: &mut Bill) {
    let printed = Printed { figures, tables, may_have_slips: sheet.may_have_slips };
    let round_offs = printed.labelled(Meaning::RoundOff).into_iter().map(Figure::amount).collect();
    let arithmetic = Arithmetic { rates: printed.rates(), extras: printed.extras(), round_offs };
    let (taxables, totals) = (printed.taxables(&bill.lines), printed.totals(&bill.evidence.in_words));
    let Some(choice) = arithmetic.choose(&taxables, &taxings(&printed), &totals) else { return };

    let has_tax = choice.taxing.amounts().iter().any(|amount| !amount.is_zero());
    let is_proven = choice.adjustment.is_some() && has_tax;
    let value = |chosen: Candidate, rivals: &[Candidate], is_proven: bool| {
        let rival = best(rivals.iter().filter(|it| it.amount != chosen.amount), |it| it.weight);
        let is_outweighed = rival.is_some_and(|rival| rival.weight > chosen.weight + 1.0);
        Value { origin: chosen.origin, ..Value::printed(chosen.amount, chosen.spot) }
            .unsure_if(!is_proven && chosen.weight < VAGUE_LABEL, "no label says that this is it")
            .unsure_if(!is_proven && is_outweighed, "another amount has the plainer label")
    };
    bill.set(Field::Total, choice.total.map(|it| value(it, &totals, is_proven)));
    bill.set(Field::Taxable, choice.taxable.map(|it| value(it, &taxables, is_proven && choice.fits_the_rate)));
    for (head, chosen) in Field::TAXES.into_iter().zip(choice.taxing.0) {
        bill.set(head, chosen.map(|it| value(it, &[], is_proven)));
    }
    if let (None, Some(total), true) = (choice.taxable, choice.total, has_tax) {
        let rest = total.amount - choice.taxing.amounts().into_iter().sum();
        let why = "it is not printed, so this is the total less the tax";
        bill.set(Field::Taxable, Some(Value::from(Origin::Summed, rest).unsure_if(true, why)));
    }
    let evidence = &mut bill.evidence;
    evidence.adjustment = choice.adjustment.unwrap_or_default();
    evidence.unsplit_tax = choice.taxing.0[4].map(|it| it.amount).filter(|it| !it.is_zero());
    (evidence.rates, evidence.extras) = (arithmetic.rates, arithmetic.extras);
}
