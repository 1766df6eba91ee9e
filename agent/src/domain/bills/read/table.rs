//! Reads the rows under a table's headings: the lines of a bill, or its summary of tax.

use std::ops::Range;

use super::figures::Figure;
use super::headings::{self, Heading, Holds};
use super::labels::Meaning;
use super::sheet::{Sheet, best};
use crate::domain::bills::{Line, Phrase, Spot};
use crate::domain::money::Money;

pub(super) struct Table<'a> {
    pub(super) headings: Vec<Heading>,
    pub(super) entries: Vec<Entry<'a>>,
    /// The row that totals it.
    pub(super) total: Option<Entry<'a>>,
}

pub(super) struct Entry<'a> {
    description: String,
    /// Each figure, with the index of its column.
    pub(super) cells: Vec<(usize, &'a Figure)>,
}

impl<'a> Entry<'a> {
    /// The amount in a column. If a rate shares the column with its tax, the tax comes last.
    pub(super) fn amount_in(&self, column: usize) -> Option<&'a Figure> {
        self.cells.iter().rfind(|(own, figure)| *own == column && figure.may_be_money()).map(|(_, figure)| *figure)
    }
}

impl Table<'_> {
    pub(super) fn columns(&self, holds: Holds) -> impl Iterator<Item = usize> {
        (0..self.headings.len()).filter(move |at| self.headings[*at].holds == holds)
    }

    pub(super) fn has_hsn(&self) -> bool {
        self.columns(Holds::Hsn).next().is_some()
    }

    /// A quantity, a price and their product in the row, unless the columns already give such. Arithmetic is a surer guide
    /// than position where figures do not line up with their headings.
    fn multiplied<'a>(&self, entry: &Entry<'a>, by_column: [Option<&Figure>; 3]) -> Option<[&'a Figure; 3]> {
        let fits = |[a, b, product]: [&Figure; 3]| {
            !product.value.is_zero()
                && a.value.checked_mul(b.value).is_some_and(|it| Money::round(it) == product.amount())
        };
        let left_of = |holds| self.columns(holds).next().map(|at| self.headings[at].spot.left);
        let is_price_first = left_of(Holds::Price)? < left_of(Holds::Quantity)?;
        if matches!(by_column, [Some(a), Some(b), Some(product)] if fits([a, b, product])) {
            return None;
        }
        let is_a_factor = |(at, figure): &&(usize, &Figure)| *at > 0 && !figure.is_percent && figure.stands_alone;
        let figures: Vec<&Figure> =
            entry.cells.iter().filter(is_a_factor).map(|(_, figure)| *figure).take(12).collect();
        let later = |at: usize| at + 1..figures.len();
        let mut threes =
            (0..figures.len()).flat_map(|a| later(a).flat_map(move |b| later(b).map(move |product| [a, b, product])));
        let [a, b, product] = threes.find(|three| fits(three.map(|at| figures[at])))?.map(|at| figures[at]);
        Some(if is_price_first { [b, a, product] } else { [a, b, product] })
    }

    fn lists_goods(&self) -> bool {
        describes(&self.headings) && !self.entries.is_empty()
    }

    fn line(&self, entry: &Entry) -> Line {
        let first = |holds| entry.cells.iter().find(|(at, it)| self.headings[*at].holds == holds && !it.is_percent);
        let [hsn, quantity, price] = [Holds::Hsn, Holds::Quantity, Holds::Price].map(|it| first(it).map(|it| it.1));
        let in_columns = |holds| self.columns(holds).filter_map(|at| entry.amount_in(at));
        // "Value" may head a tax as well, so an amount far under the row's largest is passed over.
        let largest = in_columns(Holds::Amount).map(|it| it.value).max().unwrap_or_default();
        let (taxable, amount) =
            (in_columns(Holds::Taxable).next(), in_columns(Holds::Amount).find(|it| it.value + it.value >= largest));
        let (quantity, price, amount) = match self.multiplied(entry, [quantity, price, taxable.or(amount)]) {
            Some([quantity, price, product]) => (
                Some(quantity),
                Some(price),
                taxable.or(amount.filter(|it| it.value >= product.value)).or(Some(product)),
            ),
            None => (quantity, price, taxable.or(amount)),
        };
        Line {
            description: entry.description.clone(),
            hsn: hsn.map(|it| it.text.clone()),
            quantity: quantity.map(|it| it.value.normalize()),
            price: price.map(Figure::amount),
            amount: amount.map(|it| if it.is_negative { -it.amount() } else { it.amount() }),
            spot: entry.cells.iter().map(|(_, figure)| figure.spot).reduce(Spot::joined),
        }
    }
}

pub(super) fn all_in<'a>(sheet: &Sheet, figures: &'a [Figure]) -> Vec<Table<'a>> {
    let (headed, mut tables) = (headings::all_in(sheet), Vec::<Table>::new());
    for (at, (rows, headings)) in headed.iter().enumerate() {
        let body = rows.end..headed.get(at + 1).map_or(sheet.rows.len(), |(next, _)| next.start);
        let table = table_of(sheet, figures, headings.clone(), body);
        let holds = |table: &Table| Vec::from_iter(table.headings.iter().map(|it| it.holds));
        // A table that runs over a page repeats its headings.
        match tables.last_mut().filter(|last| holds(last) == holds(&table)) {
            Some(last) => {
                last.entries.extend(table.entries);
                last.total = table.total;
            }
            None => tables.push(table),
        }
    }
    tables
}

fn table_of<'a>(sheet: &Sheet, figures: &'a [Figure], headings: Vec<Heading>, body: Range<usize>) -> Table<'a> {
    let (mut entries, mut total) = (Vec::new(), None);
    for row in body {
        let own = &figures[figures.partition_point(|it| it.row < row)..figures.partition_point(|it| it.row <= row)];
        let placed = own.iter().filter_map(|figure| Some((column_of(&headings, figure.spot)?, figure)));
        let cells: Vec<_> = placed.filter(|(at, _)| headings[*at].holds != Holds::Description).collect();
        let has =
            |wanted: &dyn Fn(Holds) -> bool| cells.iter().any(|(at, it)| wanted(headings[*at].holds) && !it.is_percent);
        let is_priced =
            has(&|it| it == Holds::Hsn) || has(&|it| it == Holds::Price) && has(&|it| it == Holds::Quantity);
        let has_money = has(&|it| matches!(it, Holds::Amount | Holds::Taxable | Holds::Tax(_)));
        let is_said = |wanted: fn(Meaning) -> bool| !is_priced && cells.iter().any(|(_, it)| wanted(it.meaning));
        let is_in_cells = cells.iter().any(|(at, it)| it.stands_alone && headings[*at].holds != Holds::Other);
        let entry = |cells| Entry { description: description_in(sheet, &headings, row), cells };
        if is_said(Meaning::ends_a_table) {
            total = Some(entry(cells));
            break;
        }
        let is_apart = is_said(|it| !matches!(it, Meaning::Other | Meaning::Unlabelled | Meaning::Charge));
        if !is_apart && is_in_cells && (has_money || has(&|it| it == Holds::Quantity)) {
            entries.push(entry(cells));
        }
    }
    Table { headings, entries, total }
}

/// Figures are set against either edge of a column, or in its middle, so the heading that is nearest by any of these wins.
fn column_of(headings: &[Heading], spot: Spot) -> Option<usize> {
    let distance = |own: Spot| {
        let aligned = (own.right - spot.right).abs().min((own.left - spot.left).abs());
        let centres = (own.centre() - spot.centre()).abs();
        // A figure that is clear of every heading is more often set right than left.
        let is_left_of_it = spot.right < own.left;
        aligned.min(centres) * if is_left_of_it { 2.0 } else { 1.0 } - own.overlap(spot).max(0.0)
    };
    best(0..headings.len(), |at| -distance(headings[*at].spot))
}

/// A summary of tax has neither descriptions nor quantities.
fn describes(headings: &[Heading]) -> bool {
    headings.iter().any(|it| matches!(it.holds, Holds::Description | Holds::Quantity))
}

/// The longest run of words in the row, left of its amounts. A serial number before it is dropped.
fn description_in(sheet: &Sheet, headings: &[Heading], row: usize) -> String {
    let is_money = |it: &&Heading| matches!(it.holds, Holds::Price | Holds::Amount | Holds::Taxable);
    let edge = headings.iter().filter(is_money).map(|it| it.spot.left).fold(f32::MAX, f32::min);
    let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).count();
    let is_words = |phrase: &&Phrase| phrase.spot.left < edge && letters(&phrase.text) >= 2;
    let in_row = |row: usize| best(sheet.row(row).map(|it| it.phrase).filter(is_words), |it| letters(&it.text) as f32);
    let is_described = describes(headings);
    // In a tall row, the figures are centred between the lines of the description.
    let text = in_row(row).or_else(|| in_row(row - 1).filter(|_| sheet.rows[row - 1].len() == 1));
    let text = text.filter(|_| is_described).map_or("", |phrase| &phrase.text);
    let is_serial = |(first, _): &(&str, &str)| first.len() <= 3 && first.trim_end_matches('.').parse::<u8>().is_ok();
    text.split_once(' ').filter(is_serial).map_or(text, |(_, rest)| rest).into()
}

/// The lines of the first table that describes goods.
pub(super) fn lines_of(tables: &[Table]) -> Vec<Line> {
    let Some(table) = tables.iter().find(|table| table.lists_goods()) else { return Vec::new() };
    let mut lines: Vec<Line> = Vec::new();
    for line in table.entries.iter().map(|entry| table.line(entry)) {
        let sum: Money = lines.iter().filter_map(|line| line.amount).sum();
        // A subtotal often has no label.
        let is_subtotal = line.price.is_none() && line.hsn.is_none() && line.amount == Some(sum);
        if !is_subtotal && (!line.description.is_empty() || line.price.is_some()) {
            lines.push(line);
        }
    }
    lines
}
