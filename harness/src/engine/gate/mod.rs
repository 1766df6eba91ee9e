//! Decides whether a new prompt or model may replace the one in force.

mod baseline;

use std::collections::BTreeSet;
use std::fmt;

use munshi_agent::internal::words::counted;
use munshi_agent::model::Identity;
use munshi_agent::{Section, Soul};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use baseline::{Baseline, Uncompared};

use super::case::{Case, Split};
use super::compare::{Paired, ids};
use super::error::Error;
use super::eval::{Evaluator, Outcome, Row, Run, Score};
use super::stats::more_cases_needed;
use super::target::Target;
use super::text::{chance, clipped};
use super::variant::Variant;

const SIGNIFICANCE: f64 = 0.05;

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

/// What counts as a fall of the score.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// For a new prompt, any fall on the holdout counts, since keeping the prompt in force costs nothing.
    Adopting,
    /// For a new model, which would trip that rule almost half the time even if it were equally good.
    /// A fall over all cases counts if it is more than luck, or more than `max_drop` points.
    Upgrading { max_drop: f64 },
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
    pub(crate) more_cases_needed: Option<usize>,
    pub(crate) errors: usize,
    pub(crate) flaky: BTreeSet<String>,
    pub(crate) before: Side,
    pub(crate) after: Side,
    pub(crate) changes: Vec<Change>,
    pub(crate) model: Option<Identity>,
    pub(crate) target: Target,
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

/// Runs both prompts on every case, and returns the variant's run too. The caller counts the look at the holdout.
pub(crate) async fn gate(
    evaluator: &Evaluator,
    current: &Variant,
    variant: &Variant,
    cases: &[Case],
) -> Result<(Evidence, Run), Error> {
    let before = evaluator.run(current, cases).await?;
    // A prompt against itself differs by noise alone, which must never read as a gain or a loss.
    let after = match current.soul == variant.soul {
        true => Run { variant: variant.name.clone(), model_calls: 0, ..before.clone() },
        false => evaluator.run(variant, cases).await?,
    };
    Ok((weigh(cases, &before, &after, Rule::Adopting, changed_lock(&current.soul, &variant.soul)), after))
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

/// `before` and `after` hold one row a case, in the order of `cases`.
pub(crate) fn weigh(cases: &[Case], before: &Run, after: &Run, rule: Rule, changed_lock: Option<String>) -> Evidence {
    let all = Paired::of(cases, &before.rows, &after.rows, |_| true);
    let holdout = Paired::of(cases, &before.rows, &after.rows, |case| case.split == Split::Holdout);
    let pairs = || before.rows.iter().zip(&after.rows);
    let errored =
        || pairs().filter(|(before, after)| before.outcome == Outcome::Error || after.outcome == Outcome::Error);
    let could_be_fixed: Vec<Split> = errored()
        .filter(|(before, after)| before.outcome != Outcome::Pass && after.outcome != Outcome::Fail)
        .map(|(before, _)| before.split)
        .collect();
    let must_hold: Vec<&Case> = all.broken.iter().copied().filter(|case| case.must_hold()).collect();
    let (old, new) = (Side::of(before), Side::of(after));
    let (fixed, broken, p_value) = (holdout.fixed.len(), holdout.broken.len(), holdout.p_value(1));
    let tally = format!("{fixed} fixed and {broken} broken of {} holdout cases", new.holdout.total);
    let chance = chance(p_value);

    let fall = match rule {
        Rule::Adopting => {
            let open = could_be_fixed.iter().filter(|split| **split == Split::Holdout).count();
            (broken > fixed + open).then(|| format!("the holdout score fell: {tally}"))
        }
        Rule::Upgrading { max_drop } => fall(&all, could_be_fixed.len(), cases.len(), max_drop),
    };
    let (verdict, reason) = match (changed_lock, fall, errored().count()) {
        (Some(heading), ..) => (
            Verdict::Regressed,
            format!("the locked section {heading:?} changed; only a person may edit it, in SOUL.md itself"),
        ),
        _ if !must_hold.is_empty() => {
            let listed = clipped(&ids(&must_hold).join(", "), 400);
            (Verdict::Regressed, format!("EASY or pinned cases that passed now fail: {listed}"))
        }
        (_, Some(fall), _) => (Verdict::Regressed, fall),
        (.., errors @ 1..) => (Verdict::Inconclusive, open_because(errors, errored().flat_map(<[&Row; 2]>::from))),
        _ if p_value <= SIGNIFICANCE => {
            (Verdict::Better, format!("nothing regressed, and the gain is more than luck: {tally} ({chance})"))
        }
        _ if matches!(rule, Rule::Upgrading { .. }) => {
            let reason = match all.fixed.len() + all.broken.len() {
                0 => "no case changed its outcome".into(),
                _ => {
                    format!("no fall is proven or past the limit, and no gain is proven: {}", moves(&all, cases.len()))
                }
            };
            (Verdict::Unproven, reason)
        }
        _ if old.prompt_hash == new.prompt_hash => {
            (Verdict::Unproven, "the variant is the prompt already in force".into())
        }
        _ if new.holdout.total == 0 => {
            (Verdict::Unproven, "nothing regressed, but there is no holdout case to prove a gain on".into())
        }
        _ if fixed == broken => {
            (Verdict::Unproven, format!("nothing regressed, but the holdout shows no gain: {tally}"))
        }
        _ => (Verdict::Unproven, format!("nothing regressed, but the gain could be luck: {tally} ({chance})")),
    };
    let moved = |(before, after): &(&Row, &Row)| {
        matches!((before.outcome, after.outcome), (Outcome::Pass, Outcome::Fail) | (Outcome::Fail, Outcome::Pass))
    };
    Evidence {
        verdict,
        reason,
        fixed: ids(&all.fixed),
        broken: ids(&all.broken),
        p_value,
        more_cases_needed: more_cases_needed(fixed, broken, new.holdout.total).filter(|_| verdict == Verdict::Unproven),
        errors: errored().count(),
        flaky: before.flaky.iter().chain(&after.flaky).cloned().collect(),
        before: old,
        after: new,
        changes: pairs().filter(moved).map(|(before, after)| Change::of(before, after)).collect(),
        model: after.model.clone(),
        target: after.target.clone(),
        cases_hash: after.cases_hash.clone(),
        repeats: after.repeats,
        model_calls: before.model_calls + after.model_calls,
    }
}

/// A fall that would stand even if each of the `open` errored cases were a fix.
fn fall(all: &Paired, open: usize, total: usize, max_drop: f64) -> Option<String> {
    let lost = all.broken.len().checked_sub(all.fixed.len() + open)?;
    let (points, p_value) = (100.0 * lost as f64 / total as f64, all.p_value(-1));
    let why = if open == 0 && p_value <= SIGNIFICANCE {
        format!("more than luck ({})", chance(p_value))
    } else if points > max_drop {
        format!("more than --max-drop {max_drop}")
    } else {
        return None;
    };
    Some(format!("the score fell {points:.1} points, which is {why}: {}", moves(all, total)))
}

fn moves(all: &Paired, total: usize) -> String {
    format!("{} fixed and {} broken of {total} cases", all.fixed.len(), all.broken.len())
}

fn open_because<'a>(errors: usize, rows: impl IntoIterator<Item = &'a Row>) -> String {
    let cause = rows.into_iter().find(|row| row.outcome == Outcome::Error).and_then(|row| row.reason.as_deref());
    format!("{} errored ({}); mend that and run again", counted(errors, "case"), cause.unwrap_or_default())
}

impl Evidence {
    /// Also counts the errors on cases that were run but not compared.
    pub(crate) fn include_errors_of(&mut self, run: &Run) {
        self.errors = self.errors.max(run.score.errors);
        if run.score.errors > 0 && self.verdict != Verdict::Regressed {
            (self.verdict, self.reason) = (Verdict::Inconclusive, open_because(self.errors, &run.rows));
        }
    }
}

impl Side {
    fn of(run: &Run) -> Self {
        let holdout = Score::of(run.rows.iter().filter(|row| row.split == Split::Holdout));
        let (variant, prompt_hash, model) = (run.variant.clone(), run.prompt_hash.clone(), run.model.clone());
        Self { variant, prompt_hash, model, holdout, all: run.score }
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
