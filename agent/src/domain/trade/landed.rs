//! What an order costs once it has arrived. A missing rate is shown as a gap in the quote, and is never guessed.

use std::fmt;

use iso_currency::{Country, Currency};
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::Serialize;

use super::{Amount, Charge, Duties, GstRates, Levy, RateLookup, Rates, name_of};

pub(crate) struct Order {
    pub(crate) goods: Amount,
    pub(crate) origin: Country,
    pub(crate) to: Country,
    pub(crate) currency: Currency,
    /// Empty when the product is not known.
    pub(crate) code: String,
    pub(crate) quantity: Option<Decimal>,
    pub(crate) shipping: Option<Amount>,
    pub(crate) insurance: Option<Amount>,
    pub(crate) tax_rate: Option<Decimal>,
}

pub(crate) struct Tables {
    pub(crate) rates: Rates,
    pub(crate) duties: Duties,
    pub(crate) gst: GstRates,
    pub(crate) as_of: Date,
}

#[derive(Debug, Serialize)]
pub(crate) struct Line {
    charge: Charge,
    label: &'static str,
    /// `None` when its rate is not known.
    pub(crate) amount: Option<Amount>,
    pub(crate) rupees: Option<Amount>,
    /// True if the amount is only a lower bound, because it depends on a line that is not known.
    pub(crate) at_least: bool,
    sample: bool,
    basis: String,
}

#[derive(Debug, Serialize)]
pub(crate) struct LandedCost {
    #[serde(skip)]
    title: String,
    pub(crate) lines: Vec<Line>,
    pub(crate) total: Amount,
    total_rupees: Amount,
    complete: bool,
    pub(crate) notes: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum QuoteError {
    NoRate(Currency),
    TooLarge,
}

struct Working<'a> {
    order: &'a Order,
    tables: &'a Tables,
    lines: Vec<Line>,
    notes: Vec<String>,
}

/// A line's amount, in whichever currency it arose, and how it was reached.
struct Worked {
    amount: Option<Amount>,
    basis: String,
    at_least: bool,
    sample: bool,
}

impl Worked {
    fn given(amount: Amount) -> Self {
        Self { amount: Some(amount), ..Self::unknown("") }
    }

    fn unknown(why: impl Into<String>) -> Self {
        Self { amount: None, basis: why.into(), at_least: false, sample: false }
    }
}

const VALUE: [Charge; 3] = [Charge::Goods, Charge::Shipping, Charge::Insurance];
const DUTIES: [Charge; 4] = [Charge::Duty, Charge::Aidc, Charge::Surcharge, Charge::AntiDumping];
/// Far past any order, and low enough that no sum of lines overflows.
const LARGEST: i64 = 10_i64.pow(17);

pub(crate) fn landed_cost(order: &Order, tables: &Tables) -> Result<LandedCost, QuoteError> {
    let mut working = Working { order, tables, lines: Vec::new(), notes: Vec::new() };
    let (is_domestic, is_to_india) = (order.origin == order.to, order.to == Country::IN);
    working.add(Charge::Goods, "Goods", Worked::given(order.goods))?;
    for (charge, label, given, base) in [
        (Charge::Shipping, "Shipping", order.shipping, &VALUE[..1]),
        (Charge::Insurance, "Insurance", order.insurance, &VALUE[..2]),
    ] {
        match given {
            Some(amount) => working.add(charge, label, Worked::given(amount))?,
            None => working.levy(charge, label, base, !is_domestic)?,
        }
    }
    if !is_domestic {
        working.levy(Charge::Duty, if is_to_india { "Basic customs duty" } else { "Duty" }, &VALUE, true)?;
        working.levy(Charge::Aidc, "Agriculture cess (AIDC)", &VALUE, false)?;
        working.levy(Charge::Surcharge, "Surcharge", &[Charge::Duty, Charge::Aidc], is_to_india)?;
        working.levy(Charge::AntiDumping, "Anti-dumping duty", &VALUE, false)?;
    }
    working.tax(match (is_domestic, is_to_india) {
        (true, _) => "GST",
        (_, true) => "IGST",
        _ => "Import VAT",
    })?;

    let sum = |pick: fn(&Line) -> Option<Amount>, currency| {
        Amount::new(working.lines.iter().filter_map(pick).map(|it| it.value).sum(), currency)
    };
    let (total, total_rupees) = (sum(|line| line.amount, order.currency), sum(|line| line.rupees, Currency::INR));
    let Working { lines, mut notes, .. } = working;
    if lines.iter().any(|line| line.sample) {
        notes.insert(0, "SAMPLE rates are made up; put real ones in data/duties.csv before you quote.".into());
    }
    let title = match (is_domestic, is_to_india) {
        (true, _) => "Cost within India".into(),
        (_, true) => format!("Landed cost in India from {}", name_of(order.origin)),
        _ => format!("Landed cost to {}", name_of(order.to)),
    };
    Ok(LandedCost {
        title,
        complete: lines.iter().all(|line| line.amount.is_some()),
        lines,
        total,
        total_rupees,
        notes,
    })
}

impl Working<'_> {
    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Between two foreign currencies, by way of the rupee.
    fn convert(&mut self, amount: Amount, to: Currency) -> Result<Amount, QuoteError> {
        let (rates, as_of, mut amount) = (&self.tables.rates, self.tables.as_of, amount);
        let steps = if amount.currency == to { Vec::new() } else { vec![amount.currency, to] };
        for foreign in steps.into_iter().filter(|currency| *currency != Currency::INR) {
            let rate = rates.on(as_of, foreign).ok_or(QuoteError::NoRate(foreign))?;
            self.note(rates.caveat(rate, as_of));
            amount = rate.convert(amount).ok_or(QuoteError::TooLarge)?;
        }
        Some(amount).filter(|amount| amount.value < LARGEST.into()).ok_or(QuoteError::TooLarge)
    }

    fn add(&mut self, charge: Charge, label: &'static str, worked: Worked) -> Result<(), QuoteError> {
        let Worked { amount: arisen, basis, at_least, sample } = worked;
        let amount = arisen.map(|amount| self.convert(amount, self.order.currency)).transpose()?;
        let rupees = arisen.map(|amount| self.convert(amount, Currency::INR)).transpose()?;
        self.lines.push(Line { charge, label, amount, rupees, at_least, sample, basis });
        Ok(())
    }

    fn percent_of(&self, percent: Decimal, base: &[Charge]) -> Worked {
        let lines = || self.lines.iter().filter(|line| base.contains(&line.charge));
        let value: Decimal = lines().filter_map(|line| line.amount).map(|amount| amount.value).sum();
        Worked {
            amount: Some(Amount::new(value * percent / Decimal::ONE_HUNDRED, self.order.currency)),
            basis: format!("{percent}%"),
            at_least: lines().any(|line| line.amount.is_none() || line.at_least),
            sample: false,
        }
    }

    /// Adds a charge from the table of duties. If the table has no row for it, the charge is shown as unknown when
    /// `is_due`, and is otherwise left out.
    fn levy(&mut self, charge: Charge, label: &'static str, base: &[Charge], is_due: bool) -> Result<(), QuoteError> {
        let (order, name) = (self.order, label.to_lowercase().replace("vat", "VAT"));
        let listed = self.tables.duties.listed(charge, (order.origin, order.to), &order.code, self.tables.as_of);
        if let Some(day) = listed.expired.filter(|_| listed.row.is_none()).and_then(|row| row.span.to) {
            self.note(format!("The {name} in your table ran out on {}.", day.strftime("%-d %B %Y")));
        }
        let worked = match listed.row {
            None if listed.has_finer => Worked::unknown("it depends on the product; give its full HSN code"),
            None if is_due => Worked::unknown("data/duties.csv has no rate for it"),
            None => return Ok(()),
            Some(row) => {
                if listed.has_finer {
                    self.note(format!(
                        "Your table has another {name} for some products; give the full HSN code to be sure."
                    ));
                }
                let is_carriage = |charge: &Charge| matches!(charge, Charge::Shipping | Charge::Insurance);
                let base: Vec<Charge> =
                    base.iter().copied().filter(|charge| !(row.on_goods_alone && is_carriage(charge))).collect();
                let worked = match (row.levy, if is_carriage(&charge) { Some(Decimal::ONE) } else { order.quantity }) {
                    (Levy::Percent(percent), _) => self.percent_of(percent, &base),
                    (Levy::Each(each), Some(units)) => {
                        let amount =
                            Amount::new(each.value.checked_mul(units).ok_or(QuoteError::TooLarge)?, each.currency);
                        let basis =
                            if is_carriage(&charge) { "your table's".into() } else { format!("{units} × {each}") };
                        Worked { basis, ..Worked::given(amount) }
                    }
                    (Levy::Each(each), None) => Worked::unknown(format!("it is {each} a unit; give the quantity")),
                };
                Worked { sample: row.is_sample, basis: format!("{}, {}", worked.basis, row.span), ..worked }
            }
        };
        self.add(charge, label, worked)
    }

    fn tax(&mut self, label: &'static str) -> Result<(), QuoteError> {
        let (order, tables, base) = (self.order, self.tables, [&VALUE[..], &DUTIES].concat());
        let is_listed =
            tables.duties.listed(Charge::Vat, (order.origin, order.to), &order.code, tables.as_of).row.is_some();
        let price = self.lines[0].rupees.zip(order.quantity).and_then(|(goods, units)| goods.value.checked_div(units));
        let worked = match (order.tax_rate, tables.gst.rate(&order.code, tables.as_of, price)) {
            (Some(percent), _) => self.percent_of(percent, &base),
            _ if is_listed || order.to != Country::IN => return self.levy(Charge::Vat, label, &base, true),
            _ if order.code.is_empty() => Worked::unknown("name the product, or give its GST rate"),
            (_, RateLookup::At(row)) => {
                self.note(format!("{label} is {}%. {}", row.rate, row.terms()));
                self.percent_of(row.rate, &base)
            }
            (_, RateLookup::NeedsPrice) => Worked::unknown("it depends on the price of a piece; give the quantity"),
            (_, RateLookup::NeedsFullCode) => Worked::unknown("it depends on the full HSN code"),
            (_, RateLookup::NotListed) => Worked::unknown("data/gst-rates.csv has no rate for it"),
        };
        self.add(Charge::Vat, label, worked)
    }
}

fn both(amount: Amount, rupees: Amount) -> String {
    if amount.currency == Currency::INR { amount.to_string() } else { format!("{amount} ({rupees})") }
}

impl fmt::Display for LandedCost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = both(self.total, self.total_rupees);
        let samples = if self.lines.iter().any(|line| line.sample) { ", at SAMPLE rates" } else { "" };
        match self.complete {
            true => writeln!(f, "{}{samples}: {total}.", self.title),
            false => writeln!(f, "INCOMPLETE. {}{samples}: at least {total}.", self.title),
        }?;
        for Line { label, amount, rupees, at_least, sample, basis, .. } in &self.lines {
            let (floor, mark) = (if *at_least { "at least " } else { "" }, if *sample { "SAMPLE " } else { "" });
            match amount.zip(*rupees) {
                Some((amount, rupees)) if basis.is_empty() => writeln!(f, "- {label}: {}", both(amount, rupees)),
                Some((amount, rupees)) => writeln!(f, "- {label}: {floor}{}; {mark}{basis}", both(amount, rupees)),
                None => writeln!(f, "- {label}: NOT KNOWN; {basis}"),
            }?;
        }
        Ok(())
    }
}
