//! Gathers the amounts that could be each of a bill's totals, with how strongly the page says so.

use rust_decimal::Decimal;

use crate::domain::bills::read::figures::Figure;
use crate::domain::bills::read::headings::Holds;
use crate::domain::bills::read::labels::Meaning;
use crate::domain::bills::read::table::Table;
use crate::domain::bills::{Field, Line, Origin, Spot};
use crate::domain::money::Money;

/// The weights of evidence. Only their order and rough size matter: a plain label must outweigh a vague one, and
/// arithmetic that works must outweigh either.
pub(super) const PLAIN_LABEL: f32 = 4.0;
pub(super) const FAIR_LABEL: f32 = 3.0;
pub(super) const VAGUE_LABEL: f32 = 2.0;
const HINT: f32 = 1.0;
const REPEATED: f32 = 0.2;
const MISREAD_RUPEE_SIGN: f32 = -2.5;
/// The search tries every combination, so each list is cut to its strongest few.
const MOST_KEPT: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub(super) amount: Money,
    pub(super) weight: f32,
    pub(super) spot: Spot,
    pub(super) origin: Origin,
}

impl Candidate {
    pub(super) fn printed(figure: &Figure, weight: f32) -> Self {
        Self { amount: figure.amount(), weight, spot: figure.spot, origin: Origin::Printed }
    }

    fn sum(figures: &[&Figure], weight: f32) -> Option<Self> {
        let spot = figures.iter().map(|it| it.spot).reduce(Spot::joined)?;
        let signed = |it: &&Figure| if it.is_negative && figures.len() > 1 { -it.amount() } else { it.amount() };
        let origin = if figures.len() == 1 { Origin::Printed } else { Origin::Summed };
        Some(Self { amount: figures.iter().map(signed).sum::<Money>().abs(), weight, spot, origin })
    }
}

pub(super) struct Printed<'a> {
    pub(super) figures: &'a [Figure],
    pub(super) tables: &'a [Table<'a>],
    pub(super) may_have_slips: bool,
}

impl Printed<'_> {
    /// The amounts after each label with this meaning.
    fn after_labels(&self, meaning: Meaning) -> Vec<Vec<&Figure>> {
        let own: Vec<&Figure> = self.figures.iter().filter(|it| it.meaning == meaning && it.may_be_money()).collect();
        own.chunk_by(|a, b| a.label == b.label).map(<[_]>::to_vec).collect()
    }

    /// The last amount after each label with this meaning.
    pub(super) fn labelled(&self, meaning: Meaning) -> Vec<&Figure> {
        self.after_labels(meaning).iter().filter_map(|run| run.last().copied()).collect()
    }

    fn with_slips(&self, figure: &Figure, weight: f32) -> impl Iterator<Item = Candidate> + use<> {
        let own = Candidate::printed(figure, weight);
        let bare = figure.without_rupee_sign().filter(|_| self.may_have_slips);
        [own].into_iter().chain(bare.map(|amount| Candidate { amount, weight: weight + MISREAD_RUPEE_SIGN, ..own }))
    }

    /// A label is most often for the last amount in its row, but may be for any.
    fn by_label(&self, meaning: Meaning, weight: f32) -> Vec<Candidate> {
        let mut found = Vec::new();
        for run in self.after_labels(meaning) {
            for (at, figure) in run.iter().enumerate() {
                found.extend(self.with_slips(figure, if at + 1 == run.len() { weight } else { weight - HINT }));
            }
        }
        found
    }

    /// A bill with several rates labels each rate's share, and may print no sum.
    fn by_summing_labels(&self, meaning: Meaning, weight: f32) -> Vec<Candidate> {
        let runs = self.after_labels(meaning);
        let firsts: Vec<&Figure> = runs.iter().filter_map(|run| run.first().copied()).collect();
        let mut found = Vec::new();
        for parts in [self.labelled(meaning), firsts] {
            // The parts may be followed by their sum, or by the same parts again in a summary.
            for count in 2..=parts.len().min(60) {
                found
                    .extend(Candidate::sum(&parts[..count], if count == parts.len() { weight } else { weight - HINT }));
            }
        }
        found
    }

    fn by_column(&self, holds: Holds, weight: f32) -> Vec<Candidate> {
        let mut found = Vec::new();
        for table in self.tables {
            for column in table.columns(holds) {
                let parts: Vec<&Figure> = table.entries.iter().filter_map(|entry| entry.amount_in(column)).collect();
                let total = table.total.as_ref().and_then(|entry| entry.amount_in(column));
                found.extend(total.into_iter().flat_map(|figure| self.with_slips(figure, weight)));
                found.extend(Candidate::sum(&parts, weight));
                // The last rows may be a sum with no label, or may belong to whatever stands under the table.
                for count in parts.len().saturating_sub(3).max(1)..parts.len() {
                    let is_summed_next =
                        Candidate::sum(&parts[..count], 0.0).is_some_and(|it| it.amount == parts[count].amount());
                    found.extend(Candidate::sum(
                        &parts[..count],
                        weight + if is_summed_next { REPEATED } else { -VAGUE_LABEL },
                    ));
                }
            }
        }
        found
    }

    pub(super) fn totals(&self, in_words: &[Money]) -> Vec<Candidate> {
        let spelt_out = self.figures.iter().filter(|it| it.may_be_money()).flat_map(|it| self.with_slips(it, 0.0));
        let mut found = strongest([
            self.by_label(Meaning::GrandTotal, PLAIN_LABEL),
            self.by_label(Meaning::SomeTotal, FAIR_LABEL),
            self.by_label(Meaning::Subtotal, HINT),
            self.by_column(Holds::Amount, HINT),
            spelt_out.filter(|it| in_words.contains(&it.amount)).map(|it| Candidate { weight: HINT, ..it }).collect(),
        ]);
        // The tax is often spelt out too, so only the largest amount in words speaks for the total.
        let (spelt, largest) =
            (in_words.iter().max(), found.iter().filter(|it| it.weight >= VAGUE_LABEL).map(|it| it.amount).max());
        for candidate in &mut found {
            candidate.weight += FAIR_LABEL * f32::from(Some(&candidate.amount) == spelt);
            candidate.weight += HINT * f32::from(Some(candidate.amount) == largest);
        }
        found
    }

    /// Where each line's amount includes its tax, the taxable value is printed nowhere. It is the lines' prices times
    /// their quantities, or their amounts less their tax.
    fn before_their_tax(&self, lines: &[Line]) -> Vec<Candidate> {
        let Some(amounts) = self.by_column(Holds::Amount, VAGUE_LABEL - REPEATED).into_iter().next() else {
            return Vec::new();
        };
        let product = |line: &Line| Some(Money::round(line.price?.decimal().checked_mul(line.quantity?)?));
        let less_tax = self.by_column(Holds::AllTax, 0.0).first().map(|tax| amounts.amount - tax.amount);
        let sums = [lines.iter().map(product).sum(), less_tax].into_iter().flatten().filter(|it| *it > Money::ZERO);
        sums.map(|amount| Candidate { amount, origin: Origin::Summed, ..amounts }).collect()
    }

    pub(super) fn taxables(&self, lines: &[Line]) -> Vec<Candidate> {
        let mut found = strongest([
            self.by_label(Meaning::Taxable, PLAIN_LABEL),
            self.by_summing_labels(Meaning::Taxable, FAIR_LABEL),
            self.by_column(Holds::Taxable, PLAIN_LABEL - REPEATED),
            self.by_label(Meaning::Subtotal, FAIR_LABEL),
            self.by_label(Meaning::SomeTotal, HINT),
            self.by_label(Meaning::GrandTotal, 0.0),
            self.by_column(Holds::Amount, VAGUE_LABEL),
            self.before_their_tax(lines),
        ]);
        let (bases, extras) = (found.clone(), self.extras());
        for (base, extra) in bases.iter().flat_map(|base| extras.iter().map(move |extra| (base, extra))) {
            let weight = base.weight.min(FAIR_LABEL) - HINT;
            found.push(Candidate { amount: base.amount + *extra, weight, origin: Origin::Summed, ..*base });
        }
        // An amount with no label wins only if the arithmetic asks for it.
        found.extend(
            self.figures.iter().rev().filter(|it| it.is_money()).take(60).map(|it| Candidate::printed(it, 0.0)),
        );
        found
    }

    pub(super) fn taxes(&self, head: Field) -> Vec<Candidate> {
        strongest([
            self.by_label(Meaning::Tax(head), FAIR_LABEL),
            self.by_summing_labels(Meaning::Tax(head), FAIR_LABEL),
            self.by_column(Holds::Tax(head), FAIR_LABEL),
            // "CGST %" sometimes heads the amounts as well.
            self.by_column(Holds::TaxRate(Some(head)), -HINT),
        ])
    }

    pub(super) fn unsplit_taxes(&self) -> Vec<Candidate> {
        strongest([self.by_label(Meaning::AllTax, HINT), self.by_column(Holds::AllTax, HINT)])
    }

    /// What each mix of the bill's charges and discounts comes to.
    pub(super) fn extras(&self) -> Vec<Money> {
        let charges = self.labelled(Meaning::Charge).into_iter().map(Figure::amount);
        let discounts = self.labelled(Meaning::Discount).into_iter().map(|it| -it.amount());
        let mut sums = vec![Money::ZERO];
        for extra in discounts.chain(charges).filter(|it| !it.is_zero()).take(4) {
            sums.extend(sums.clone().into_iter().map(|sum| sum + extra));
        }
        sums.split_off(1)
    }

    fn head_named_in(&self, row: usize) -> Option<Field> {
        self.figures
            .iter()
            .filter(|it| it.row == row)
            .find_map(|it| if let Meaning::Tax(head) = it.meaning { Some(head) } else { None })
    }

    /// The whole rates of GST that the bill states.
    pub(super) fn rates(&self) -> Vec<Decimal> {
        let whole = |head: Option<Field>, rate: Decimal| match head {
            Some(Field::Cess) => None,
            Some(Field::Cgst | Field::Sgst) => Some(rate * Decimal::TWO),
            _ => Some(rate),
        };
        let mut rates = Vec::new();
        for figure in self.figures.iter().filter(|it| it.is_percent) {
            if let Meaning::Tax(head) = figure.meaning {
                rates.extend(whole(Some(head), figure.value));
            }
        }
        for table in self.tables {
            for (column, figure) in table.entries.iter().flat_map(|entry| &entry.cells) {
                match table.headings[*column].holds {
                    // A column beside the rate may say which head it is for.
                    Holds::TaxRate(None) => rates.extend(whole(self.head_named_in(figure.row), figure.value)),
                    Holds::TaxRate(head) => rates.extend(whole(head, figure.value)),
                    Holds::Tax(head) if figure.is_percent => rates.extend(whole(Some(head), figure.value)),
                    Holds::AllTax if figure.is_percent => rates.push(figure.value),
                    _ => {}
                }
            }
        }
        rates.retain(|rate| !rate.is_zero() && *rate <= Decimal::from(56));
        rates.sort();
        rates.dedup();
        rates
    }
}

/// One candidate for each amount, strongest first. An amount gains a little for each further place that gives it.
fn strongest<const N: usize>(lists: [Vec<Candidate>; N]) -> Vec<Candidate> {
    let mut all = lists.concat();
    all.sort_by(|a, b| {
        b.weight.total_cmp(&a.weight).then((a.origin == Origin::Summed).cmp(&(b.origin == Origin::Summed)))
    });
    let mut kept: Vec<(Candidate, u8)> = Vec::new();
    for candidate in all {
        match kept.iter().position(|(other, _)| other.amount == candidate.amount) {
            Some(at) => kept[at].1 = (kept[at].1 + 1).min(3),
            None if kept.len() < MOST_KEPT => kept.push((candidate, 0)),
            None => {}
        }
    }
    kept.into_iter()
        .map(|(it, repeats)| Candidate { weight: it.weight + REPEATED * f32::from(repeats), ..it })
        .collect()
}
