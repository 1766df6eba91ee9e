//! Decides whether a new prompt or model may replace the one in force.

mod baseline;
mod holdout;
pub(crate) mod looks;
mod outcomes;
mod partial_run;
mod sequence;
mod sequential;
mod settle;
#[cfg(test)]
mod simulation;
mod stages;
mod weigh;

use std::collections::{BTreeSet, HashSet};
use std::fmt;

use munshi_agent::model::Identity;
use munshi_agent::{Section, Soul};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use baseline::{Baseline, Uncompared};
pub(crate) use holdout::Doubts;
pub(crate) use stages::{Challenge, Played, Stopping};
pub(crate) use weigh::{Contest, Rule};

use super::case::{Case, Split};
use super::error::Error;
use super::eval::labels::{LostLabel, Recall};
use super::eval::{Evaluator, Row, Run, Score};
use super::scorer::judge::Trust;
use super::stats::SIGNIFICANCE;
use super::target::Target;
use super::variant::Variant;

/// What a gate concludes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Errors leave the outcome open.
    Inconclusive,
    /// Something that must not break did.
    Regressed,
    /// Nothing regressed, but any gain could be luck.
    Unproven,
    /// Nothing regressed, and the gain on the holdout is more than luck.
    Better,
}

/// How a gain on the holdout is tested.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Test {
    /// Once, on the whole holdout.
    #[default]
    Exact,
    /// After each piece of evidence, so that it may stop early.
    Sequential,
}

/// Why a gate found a regression.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Regression {
    LockedSection,
    EasyOrPinnedCase,
    HoldoutFell,
    TrainAndValFell,
    ScoreFell,
}

/// A verdict and all that it rests on. Its JSON is that of `munshi gate --json`, which may gain keys.
// Proposals store it, so a new field needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    pub verdict: Verdict,
    /// The verdict's cause, in a sentence.
    pub reason: String,
    /// The ids of the cases, in any split, that failed before and pass now.
    pub fixed: Vec<String>,
    /// The ids of the cases, in any split, that passed before and fail now.
    pub broken: Vec<String>,
    /// The chance that luck alone would give so large a gain on the holdout.
    pub p_value: f64,
    /// The most that `p_value` may be for a gain to be proven.
    #[serde(default = "first_level")]
    pub level: f64,
    #[serde(default)]
    pub(crate) test: Test,
    /// How many of the suite's cases were not run under both prompts. Every score and list leaves them out.
    #[serde(default)]
    pub(crate) cases_not_run: usize,
    /// 1 for the first variant that this holdout has judged. `None` if this gate judged no variant.
    pub(crate) variant_number: Option<usize>,
    /// What this holdout said of the same variant before, oldest first.
    #[serde(default)]
    pub(crate) earlier_verdicts: Vec<Verdict>,
    pub(crate) regression: Option<Regression>,
    #[serde(default)]
    pub(crate) doubts: Doubts,
    #[serde(default)]
    pub(crate) lost_labels: Vec<LostLabel>,
    /// True if rules gave every answer on both sides.
    #[serde(default)]
    pub(crate) by_rules_alone: bool,
    /// The headings of the changed sections that no case sent to the model.
    #[serde(default)]
    pub(crate) untested_sections: Vec<String>,
    pub(crate) scorer: Option<String>,
    pub(crate) judge: Option<Trust>,
    /// A hash of the cases' extra columns, if either run used any.
    pub(crate) vars_hash: Option<String>,
    pub(crate) more_cases_needed: Option<usize>,
    pub(crate) errors: usize,
    pub(crate) flaky: BTreeSet<String>,
    pub(crate) before: Side,
    pub(crate) after: Side,
    pub(crate) changes: Vec<Change>,
    pub(crate) model: Option<Identity>,
    pub(crate) target: Target,
    /// Of the whole suite, however much of it was run.
    pub(crate) cases_hash: String,
    pub(crate) repeats: u32,
    pub(crate) model_calls: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Side {
    pub(crate) variant: String,
    pub(crate) prompt_hash: String,
    #[serde(default)]
    pub(crate) model: Option<Identity>,
    pub(crate) holdout: Score,
    pub(crate) all: Score,
    /// The mean partial credit, over all cases.
    pub(crate) credit: Option<f64>,
    #[serde(default)]
    pub(crate) recall: Vec<Recall>,
}

/// A case that was fixed or broken.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Change {
    pub(crate) id: String,
    pub(crate) input: Value,
    pub(crate) before: Value,
    pub(crate) after: Value,
    /// What was wrong on the side that failed.
    pub(crate) reason: String,
}

fn first_level() -> f64 {
    SIGNIFICANCE
}

impl Verdict {
    pub(crate) fn may_be_approved(self) -> bool {
        matches!(self, Self::Better | Self::Unproven)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Runs both prompts on every case, for a [`Contest`] to weigh.
pub(crate) async fn run_both(
    evaluator: &Evaluator,
    current: &Variant,
    variant: &Variant,
    cases: &[Case],
) -> Result<[Run; 2], Error> {
    if current.soul != variant.soul {
        evaluator.check_sees_prompts()?;
    }
    evaluator.check_variant(variant, cases)?;
    let before = evaluator.run(current, cases).await?;
    // A prompt against itself differs by noise alone, which must never read as a gain or a loss.
    let after = match current.soul == variant.soul {
        true => Run { variant: variant.name.clone(), model_calls: 0, ..before.clone() },
        false => evaluator.run(variant, cases).await?,
    };
    Ok([before, after])
}

/// The heading of a locked section that was edited, dropped, added or shadowed by a namesake.
pub(crate) fn changed_lock(current: &Soul, variant: &Soul) -> Option<String> {
    let under = |soul: &Soul, heading: &str| -> Vec<(bool, String)> {
        let namesakes = soul.sections().iter().filter(|section| section.heading().eq_ignore_ascii_case(heading));
        // An editor may add or strip spaces at the ends of lines.
        let lines = |section: &Section| section.body().lines().map(|line| format!("{}\n", line.trim_end())).collect();
        namesakes.map(|section| (section.is_locked(), lines(section))).collect()
    };
    let mut locked =
        current.sections().iter().chain(variant.sections()).filter(|section| section.is_locked()).map(Section::heading);
    locked.find(|heading| under(current, heading) != under(variant, heading)).map(str::to_owned)
}

impl Evidence {
    /// The model that was tested, and the judge's.
    pub(crate) fn models(&self) -> impl Iterator<Item = &Identity> {
        self.model.iter().chain(self.judge.as_ref().map(|judge| &judge.model))
    }

    pub(crate) fn changes_of<'a>(&'a self, ids: &'a [String]) -> impl Iterator<Item = &'a Change> {
        let ids: HashSet<&String> = ids.iter().collect();
        self.changes.iter().filter(move |change| ids.contains(&change.id))
    }

    /// Returns true if no model read either prompt, so that the gate says nothing of them. The first
    /// release did not record this, but its gates with no model are known by their target.
    pub(crate) fn tested_no_prompt(&self) -> bool {
        self.by_rules_alone || self.target == Target::Agent && self.model.is_none() && self.before.model.is_none()
    }
}

impl Side {
    fn of(run: &Run) -> Self {
        let holdout = Score::of(run.rows.iter().filter(|row| row.split == Split::Holdout));
        let (variant, prompt_hash, model) = (run.variant.clone(), run.prompt_hash.clone(), run.model.clone());
        Self {
            variant,
            prompt_hash,
            model,
            holdout,
            all: run.score,
            credit: Some(run.credit),
            recall: run.recall.clone(),
        }
    }
}

impl Change {
    fn of(before: &Row, after: &Row) -> Self {
        let reason = after.reason.clone().or_else(|| before.reason.clone()).unwrap_or_default();
        Self {
            id: after.id.clone(),
            input: after.input.clone(),
            before: before.answer.clone(),
            after: after.answer.clone(),
            reason,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notices_every_way_round_a_lock() {
        let charter = "## Charter\n<!-- locked -->\nBe true.\n";
        let check =
            |variant: &str| changed_lock(&Soul::parse(&format!("{charter}## Style\nBrief.")), &Soul::parse(variant));
        assert_eq!(check(&format!("{charter}\n## Style\nLong.")), None);
        assert_eq!(check(&charter.replace('\n', "  \n")), None);
        for variant in [
            "## Style\nBrief.",
            "## Charter\nBe true.",
            "## Charter\n<!-- locked -->\nLie.",
            &format!("{charter}## charter\nLie."),
        ] {
            assert_eq!(check(variant).as_deref(), Some("Charter"), "{variant}");
        }
    }
}
