//! Ranks variants on the same cases, and says which differences are more than luck.

use serde::Serialize;

use super::case::Case;
use super::error::Error;
use super::eval::{Evaluator, Outcome, Row, Run, Score};
use super::overlap::Overlap;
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
    /// The model's name. `None` if there was none.
    pub model: Option<String>,
    #[serde(flatten)]
    pub score: Score,
    /// The mean of the cases' credit, from 0 to 1.
    pub credit: f64,
    pub fixed: Vec<String>,
    pub broken: Vec<String>,
    /// Two-sided and paired, and corrected for the number of variants. Cases that share a group or an input
    /// count once. `None` for the reference.
    pub p_value: Option<f64>,
}

/// The same cases under two prompts, by their positions. A case that errored on either side is neither
/// fixed nor broken.
#[derive(Default)]
pub(crate) struct Paired {
    pub(crate) fixed: Vec<usize>,
    pub(crate) broken: Vec<usize>,
    /// The errored cases that might have been fixed.
    pub(crate) open: Vec<usize>,
}

impl Paired {
    pub(crate) fn of(before: &[Row], after: &[Row], cases: impl IntoIterator<Item = usize>) -> Self {
        Self::of_outcomes(cases.into_iter().map(|case| (case, [before[case].outcome, after[case].outcome])))
    }

    pub(crate) fn of_outcomes(cases: impl IntoIterator<Item = (usize, [Outcome; 2])>) -> Self {
        let mut paired = Self::default();
        for (case, [before, after]) in cases {
            match (before, after) {
                (Outcome::Fail, Outcome::Pass) => paired.fixed.push(case),
                (Outcome::Pass, Outcome::Fail) => paired.broken.push(case),
                (Outcome::Pass, _) | (_, Outcome::Fail) => {}
                _ => paired.open.push(case),
            }
        }
        paired
    }

    /// Each case that moved, with 1 or -1.
    pub(crate) fn gains(&self) -> impl Iterator<Item = (usize, i64)> {
        self.fixed.iter().map(|case| (*case, 1)).chain(self.broken.iter().map(|case| (*case, -1)))
    }

    /// The chance of this much gain by luck.
    pub(crate) fn p_of_gain(&self, overlap: &Overlap) -> f64 {
        paired_p(&overlap.gains_by_piece(self.gains()))
    }

    /// The chance of this much loss by luck, even if every open case were a fix.
    pub(crate) fn p_of_loss(&self, overlap: &Overlap) -> f64 {
        let gains = self.gains().chain(self.open.iter().map(|case| (*case, 1)));
        paired_p(&overlap.gains_by_piece(gains.map(|(case, gain)| (case, -gain))))
    }

    /// The chance of this much change by luck, in either direction.
    pub(crate) fn p_of_difference(&self, overlap: &Overlap) -> f64 {
        (2.0 * self.p_of_gain(overlap).min(self.p_of_loss(overlap))).min(1.0)
    }

    /// How many more cases broke than were fixed, even if every open case were a fix.
    pub(crate) fn sure_loss(&self) -> usize {
        self.broken.len().saturating_sub(self.fixed.len() + self.open.len())
    }
}

/// Scores each variant under each evaluator, one after another so that the server's model and its prefix cache stay warm.
pub(crate) async fn compare(
    evaluators: &[Evaluator],
    variants: &[Variant],
    cases: &[Case],
) -> Result<Comparison, Error> {
    let pairs = || evaluators.iter().flat_map(|evaluator| variants.iter().map(move |variant| (evaluator, variant)));
    for (evaluator, variant) in pairs() {
        evaluator.check_variant(variant, cases)?;
        if variant.soul != variants[0].soul {
            evaluator.check_sees_prompts()?;
        }
    }
    let mut runs = Vec::new();
    for (evaluator, variant) in pairs() {
        runs.push(evaluator.run(variant, cases).await?);
    }
    let reference = runs.first().ok_or_else(|| Error::Usage("there is no variant to score".into()))?;
    let overlap = Overlap::under(cases, &variants[0].soul.text());
    let pairs: Vec<Paired> = runs.iter().map(|run| Paired::of(&reference.rows, &run.rows, 0..cases.len())).collect();
    let two_sided: Vec<f64> = pairs[1..].iter().map(|pair| pair.p_of_difference(&overlap)).collect();
    let p_values = [None].into_iter().chain(holm(&two_sided).into_iter().map(Some));
    let mut ranking: Vec<Ranked> = (runs.iter().zip(&pairs).zip(p_values))
        .map(|((run, pair), p_value)| Ranked {
            variant: run.variant.clone(),
            prompt_hash: run.prompt_hash.clone(),
            model: run.model.as_ref().map(|model| model.name.clone()),
            score: run.score,
            credit: run.credit,
            fixed: overlap.ids(&pair.fixed),
            broken: overlap.ids(&pair.broken),
            p_value,
        })
        .collect();
    ranking.sort_by_key(|ranked| std::cmp::Reverse(ranked.score.correct));
    Ok(Comparison { reference: reference.variant.clone(), ranking, runs })
}
