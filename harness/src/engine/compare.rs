//! Ranks variants on the same cases, and says which differences are more than luck.

use std::collections::BTreeMap;

use serde::Serialize;

use super::case::Case;
use super::error::Error;
use super::eval::{Evaluator, Outcome, Row, Run, Score};
use super::stats::{holm, paired_p};
use super::variant::Variant;

/// Several variants on the same cases.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The first variant given, which the others are tested against.
    pub reference: String,
    /// Best first. Among equals, the order given.
    pub ranking: Vec<Ranked>,
    /// In the order given.
    #[serde(skip)]
    pub runs: Vec<Run>,
}

/// One variant's place in a [`Comparison`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Ranked {
    pub variant: String,
    pub prompt_hash: String,
    #[serde(flatten)]
    pub score: Score,
    pub fixed: Vec<String>,
    pub broken: Vec<String>,
    /// Two-sided and paired, clustered by group, and corrected for the number of variants.
    /// `None` for the reference.
    pub p_value: Option<f64>,
}

/// The same cases under two prompts. A case that errored on either side is in neither list.
pub(crate) struct Paired<'a> {
    pub(crate) fixed: Vec<&'a Case>,
    pub(crate) broken: Vec<&'a Case>,
}

impl<'a> Paired<'a> {
    /// `before` and `after` hold one row a case, in the order of `cases`.
    pub(crate) fn of(cases: &'a [Case], before: &[Row], after: &[Row], keep: impl Fn(&Case) -> bool) -> Self {
        let moved = |from, to| {
            let pairs = cases.iter().zip(before.iter().zip(after));
            pairs
                .filter(|(case, (before, after))| keep(case) && before.outcome == from && after.outcome == to)
                .map(|(case, _)| case)
                .collect()
        };
        Self { fixed: moved(Outcome::Fail, Outcome::Pass), broken: moved(Outcome::Pass, Outcome::Fail) }
    }

    /// The chance of this much gain by luck (or this much loss, for a `direction` of -1).
    pub(crate) fn p_value(&self, direction: i64) -> f64 {
        let mut gains: BTreeMap<&str, i64> = BTreeMap::new();
        for (cases, gain) in [(&self.fixed, direction), (&self.broken, -direction)] {
            cases.iter().for_each(|case| *gains.entry(&case.group).or_default() += gain);
        }
        paired_p(&gains.into_values().collect::<Vec<_>>())
    }
}

pub(crate) fn ids(cases: &[&Case]) -> Vec<String> {
    cases.iter().map(|case| case.id.clone()).collect()
}

/// Scores each variant on `cases`, one after another so that the server's prefix cache stays warm.
pub(crate) async fn compare(evaluator: &Evaluator, variants: &[Variant], cases: &[Case]) -> Result<Comparison, Error> {
    let mut runs = Vec::new();
    for variant in variants {
        runs.push(evaluator.run(variant, cases).await?);
    }
    let reference = runs.first().ok_or_else(|| Error::Usage("there is no variant to score".into()))?;
    let pairs: Vec<Paired> = runs.iter().map(|run| Paired::of(cases, &reference.rows, &run.rows, |_| true)).collect();
    let two_sided: Vec<f64> =
        pairs[1..].iter().map(|pair| (2.0 * pair.p_value(1).min(pair.p_value(-1))).min(1.0)).collect();
    let p_values = [None].into_iter().chain(holm(&two_sided).into_iter().map(Some));
    let mut ranking: Vec<Ranked> = (runs.iter().zip(&pairs).zip(p_values))
        .map(|((run, pair), p_value)| Ranked {
            variant: run.variant.clone(),
            prompt_hash: run.prompt_hash.clone(),
            score: run.score,
            fixed: ids(&pair.fixed),
            broken: ids(&pair.broken),
            p_value,
        })
        .collect();
    ranking.sort_by_key(|ranked| std::cmp::Reverse(ranked.score.correct));
    Ok(Comparison { reference: reference.variant.clone(), ranking, runs })
}
