//! Forecasts next month's figure by whichever plain method would have done best on her own past months.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::domain::money::Money;

const FEWEST_MONTHS: usize = 6;
const AVERAGED: usize = 3;
const YEAR: usize = 12;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    pub of: String,
    /// The unbroken months of history, up to this one.
    pub months: usize,
    /// `None` if the history is too short.
    pub estimate: Option<Estimate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub amount: Money,
    /// The amount, less and plus the method's worst miss in the back-test.
    pub range: [Money; 2],
    pub method: String,
    pub months_tested: usize,
    pub mean_miss: Money,
    pub mean_miss_of_last_month: Money,
}

type Method = (&'static str, fn(&[Money]) -> Money);

/// The plainest comes first, and wins a tie.
const METHODS: [Method; 3] = [
    ("the same as last month", |past| past[past.len() - 1]),
    ("the average of three months", |past| mean(&past[past.len() - AVERAGED..])),
    ("the same month a year before", |past| past[past.len() - YEAR]),
];

fn mean(amounts: &[Money]) -> Money {
    Money::round(amounts.iter().copied().sum::<Money>().decimal() / Decimal::from(amounts.len().max(1)))
}

impl Forecast {
    /// `history` is oldest first.
    pub(crate) fn of(name: &str, history: &[Money]) -> Self {
        // Every method is tested on the same months, and each month is forecast from those before it alone.
        let (first, methods) =
            if history.len() >= YEAR + FEWEST_MONTHS { (YEAR, &METHODS[..]) } else { (AVERAGED, &METHODS[..2]) };
        let misses = |(_, method): &Method| {
            Vec::from_iter((first..history.len()).map(|at| (method(&history[..at]) - history[at]).abs()))
        };
        let best = methods.iter().filter(|_| history.len() >= FEWEST_MONTHS).min_by_key(|method| mean(&misses(method)));
        let estimate = best.map(|own @ (name, method)| {
            let (amount, worst) = (method(history), misses(own).into_iter().max().unwrap_or_default());
            Estimate {
                amount,
                range: [(amount - worst).max(Money::ZERO.min(amount)), amount + worst],
                method: (*name).into(),
                months_tested: history.len() - first,
                mean_miss: mean(&misses(own)),
                mean_miss_of_last_month: mean(&misses(&METHODS[0])),
            }
        });
        Self { of: name.into(), months: history.len(), estimate }
    }
}

impl std::fmt::Display for Forecast {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Some(Estimate { amount, range: [low, high], method, months_tested, mean_miss, mean_miss_of_last_month }) =
            &self.estimate
        else {
            return write!(
                f,
                "There is no forecast of {}: it needs {FEWEST_MONTHS} months in a row, and you have {}.",
                self.of, self.months
            );
        };
        let [amount, low, high, miss, plain] =
            [amount, low, high, mean_miss, mean_miss_of_last_month].map(|it| it.rupees());
        write!(
            f,
            "Next month's {}: about {amount}, from {low} to {high}. That is {method}, which missed by {miss} on average over {months_tested} past months",
            self.of
        )?;
        if method == METHODS[0].0 {
            write!(f, ". No other method did better.")
        } else {
            write!(f, ", against {plain} for “{}”.", METHODS[0].0)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn estimate(rupees: impl IntoIterator<Item = i64>) -> Option<(String, [i128; 3])> {
        let history: Vec<Money> = rupees.into_iter().map(|it| Money::from_paise(it * 100)).collect();
        Forecast::of("sales", &history)
            .estimate
            .map(|it| (it.method, [it.range[0], it.amount, it.range[1]].map(|it| it.paise() / 100)))
    }

    #[test]
    fn the_back_test_chooses_the_method_and_a_short_history_gets_none() {
        assert_eq!(estimate([10, 20, 30, 40, 50]), None);
        assert_eq!(estimate([10, 20, 30, 40, 50, 60]), Some((METHODS[0].0.into(), [50, 60, 70])));
        assert_eq!(estimate([90, 30, 90, 30, 90, 30]), Some((METHODS[1].0.into(), [10, 50, 90])));
        assert_eq!(
            estimate((0..18).map(|month| if month % 12 == 6 { 900 } else { 100 + month % 12 })),
            Some((METHODS[2].0.into(), [900; 3]))
        );
    }
}
