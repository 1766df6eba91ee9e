//! How a cost, in seconds or tokens, is spread over the cases of a run.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spread {
    /// How many cases had a known cost.
    pub(crate) cases: usize,
    pub(crate) total: f64,
    pub(crate) p50: f64,
    pub(crate) p90: f64,
    pub(crate) p95: f64,
    pub(crate) p99: f64,
    pub(crate) max: f64,
}

impl Spread {
    /// Each percentile is a cost that some case really had. `None` if there is no cost.
    pub(crate) fn of(costs: impl Iterator<Item = f64>) -> Option<Self> {
        let mut costs: Vec<f64> = costs.collect();
        costs.sort_unstable_by(f64::total_cmp);
        let max = *costs.last()?;
        let [p50, p90, p95, p99] = [50, 90, 95, 99].map(|percent| costs[(costs.len() * percent).div_ceil(100) - 1]);
        Some(Self { cases: costs.len(), total: costs.iter().sum(), p50, p90, p95, p99, max })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        let Spread { total, p50, p90, p99, .. } = Spread::of((1..=10).rev().map(f64::from)).unwrap();
        assert_eq!([total, p50, p90, p99], [55.0, 5.0, 9.0, 10.0]);
        assert_eq!(Spread::of(std::iter::empty()), None);
    }
}
