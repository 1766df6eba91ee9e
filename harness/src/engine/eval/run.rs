//! The record of one variant on a set of cases. Tables, JSON and the gate all read this.

use std::collections::BTreeMap;

use munshi_agent::internal::Usage;
use munshi_agent::internal::interval::wilson;
use munshi_agent::model::Identity;
use munshi_agent::{Step, StepKind};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::labels::{Recall, recall};
use super::{Shard, Spread};
use crate::engine::case::{Case, Conventions, Measures, Split, Tier};
use crate::engine::other_trial::OtherTrial;
use crate::engine::scorer::judge::Trust;
use crate::engine::target::Target;
use crate::engine::trial::{CheckResult, Fault, MissKind, Trial};

/// How a case ended. There are these three outcomes, and there will be no more.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Pass,
    /// The model or the rules got it wrong.
    Fail,
    /// The set-up failed. It stays in the denominator, and is never counted as wrong.
    Error,
}

/// One case's result, over all its repeats.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    pub id: String,
    pub outcome: Outcome,
    pub answer: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub task: Option<String>,
    pub tier: Tier,
    pub split: Split,
    /// The case's group, if that is not its id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) group: Option<String>,
    /// How many of the repeats passed.
    pub passes: u32,
    /// From 0 to 1, averaged over the repeats. Only some scorers give a failure any.
    pub credit: f64,
    /// How long the target took to answer, averaged over the repeats. A reply from the cache counts as long as it
    /// first took. `None` if that is not known.
    pub seconds: Option<f64>,
    /// The tokens that the model read and wrote, averaged over the repeats. `None` if its server did not say.
    pub tokens: Option<u64>,
    /// Of those, the ones that it wrote.
    pub reply_tokens: Option<u64>,
    /// The result of each of the case's checks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) checks: Vec<CheckResult>,
    /// The values of the case's short extra columns.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) tags: BTreeMap<String, Vec<String>>,
    /// A hash of what the case asks and expects, so that two runs can tell whether they ran the same one.
    pub(crate) case_hash: String,
    #[serde(skip)]
    pub(crate) was_cut_off: bool,
    /// A hash of its extra columns, if the run used any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) vars_hash: Option<String>,
    #[serde(flatten, deserialize_with = "objects_only")]
    pub(crate) measures: Measures,
    pub input: Value,
    #[serde(default)]
    pub(crate) expect: Value,
    pub trace: Vec<Step>,
    /// The repeats that went differently from the one above. Only a report's file keeps them.
    #[serde(skip)]
    pub(crate) other_trials: Vec<OtherTrial>,
}

/// A count with its Wilson 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Score {
    pub total: usize,
    pub correct: usize,
    pub errors: usize,
    pub accuracy: f64,
    pub interval: [f64; 2],
}

/// One variant on a set of cases. Its JSON is that of `munshi eval --json`, which may gain keys.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    pub variant: String,
    pub prompt_hash: String,
    /// The prompt's text. A baseline, or a report of the first release, has none.
    pub(crate) prompt: Option<String>,
    pub cases_hash: String,
    /// `None` for rules alone.
    pub model: Option<Identity>,
    pub target: Target,
    /// The scorer of the cases that name none.
    pub(crate) scorer: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) judge: Option<Trust>,
    /// A hash of the cases' extra columns, if it used any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) vars_hash: Option<String>,
    /// What the answers depend on besides the prompt and the model.
    #[serde(default)]
    pub(crate) tables: Vec<String>,
    #[serde(flatten, deserialize_with = "objects_only")]
    pub(crate) measures: Measures,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<Shard>,
    /// The headings of the sections that no trial sent to the model.
    #[serde(skip)]
    pub(crate) unsent_sections: Vec<String>,
    /// How many cases the selection left out.
    pub(crate) unselected: usize,
    #[serde(flatten)]
    pub score: Score,
    /// The mean of the rows' credit.
    pub credit: f64,
    /// For each label, how many of the cases that expect it were given it.
    #[serde(default)]
    pub(crate) recall: Vec<Recall>,
    pub repeats: u32,
    /// The share of cases that passed every repeat.
    pub pass_k: f64,
    /// Cases that passed some repeats and failed others.
    pub flaky: Vec<String>,
    pub seconds: f64,
    pub(crate) case_seconds: Option<Spread>,
    pub(crate) case_tokens: Option<Spread>,
    /// Requests sent to the server.
    pub model_calls: u64,
    pub cached_calls: u64,
    pub rows: Vec<Row>,
}

/// A flattened map is offered every key that no other field claims, such as a report's `format`.
/// Only the objects among them are measures.
fn objects_only<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Measures, D::Error> {
    let mut measures = Measures::deserialize(deserializer)?;
    measures.retain(|_, value| value.is_object());
    Ok(measures)
}

impl Row {
    /// A case passes when most of its repeats do. The rule is the same for every run, so it
    /// cannot be chosen after the results are in. The row shows one of the trials that had its outcome.
    pub(crate) fn of(case: &Case, trials: Vec<Trial>) -> Self {
        let count = |wanted| trials.iter().filter(|trial| trial.passed() == wanted).count();
        let passes = count(Some(true));
        let credit =
            trials.iter().map(Trial::credit).fold(0.0, |sum, credit| sum + credit) / trials.len().max(1) as f64;
        let (outcome, typical) = match count(None) {
            0 if passes * 2 > trials.len() => (Outcome::Pass, Some(true)),
            0 => (Outcome::Fail, Some(false)),
            _ => (Outcome::Error, None),
        };
        let (usage, repeats) =
            (trials.iter().map(|trial| trial.usage).reduce(Usage::plus).unwrap_or_default(), trials.len() as u64);
        let was_cut_off =
            trials.iter().any(|trial| matches!(&trial.result, Err(Fault::Miss(miss)) if miss.kind == MissKind::CutOff));
        let other_trials = OtherTrial::besides(typical, &trials);
        let (answer, reason, trace, checks) = trials
            .into_iter()
            .find(|trial| trial.passed() == typical)
            .map(|trial| (trial.answer, trial.result.err().map(|fault| fault.to_string()), trial.steps, trial.checks))
            .unwrap_or_default();
        let (id, task, input) = (case.id.clone(), case.task.clone(), case.input.clone());
        Self {
            measures: (case.conventions.measure_answer)(case.task.as_deref(), &case.expect, &answer),
            id,
            outcome,
            answer,
            reason,
            task,
            tier: case.tier,
            split: case.split,
            group: (case.group != case.id).then(|| case.group.clone()),
            passes: passes as u32,
            credit,
            seconds: usage.seconds.map(|seconds| (seconds / repeats as f64 * 1e4).round() / 1e4),
            tokens: usage
                .reply_tokens
                .map(|written| written.saturating_add(usage.prompt_tokens.unwrap_or(0)) / repeats),
            reply_tokens: usage.reply_tokens.map(|written| written / repeats),
            checks,
            was_cut_off,
            vars_hash: None,
            tags: case.tags(),
            case_hash: case.content_hash(),
            input,
            expect: case.expect.clone(),
            trace,
            other_trials,
        }
    }
}

impl Score {
    pub(crate) fn of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Self {
        let (mut total, mut correct, mut errors) = (0, 0, 0);
        for row in rows {
            total += 1;
            correct += usize::from(row.outcome == Outcome::Pass);
            errors += usize::from(row.outcome == Outcome::Error);
        }
        Self {
            total,
            correct,
            errors,
            accuracy: correct as f64 / total.max(1) as f64,
            interval: wilson(correct, total),
        }
    }
}

impl Run {
    pub(crate) fn empty(target: Target) -> Self {
        Self {
            variant: String::new(),
            prompt_hash: String::new(),
            prompt: None,
            cases_hash: String::new(),
            model: None,
            target,
            scorer: String::new(),
            judge: None,
            vars_hash: None,
            case_seconds: None,
            case_tokens: None,
            tables: Vec::new(),
            measures: Measures::new(),
            shard: None,
            unsent_sections: Vec::new(),
            unselected: 0,
            score: Score::of([]),
            credit: 0.0,
            recall: Vec::new(),
            repeats: 1,
            pass_k: 0.0,
            flaky: Vec::new(),
            seconds: 0.0,
            model_calls: 0,
            cached_calls: 0,
            rows: Vec::new(),
        }
    }

    /// Sets the rows, and the scores that follow from them.
    pub(crate) fn with_rows(self, rows: Vec<Row>) -> Self {
        let (repeats, count) = (self.repeats, rows.len().max(1) as f64);
        let is_flaky = |row: &&Row| row.outcome != Outcome::Error && row.passes > 0 && row.passes < repeats;
        Self {
            score: Score::of(&rows),
            credit: rows.iter().map(|row| row.credit).sum::<f64>() / count,
            recall: recall(&rows),
            case_seconds: Spread::of(rows.iter().filter_map(|row| row.seconds)),
            case_tokens: Spread::of(rows.iter().filter_map(|row| Some(row.tokens? as f64))),
            pass_k: rows.iter().filter(|row| row.passes == repeats).count() as f64 / count,
            flaky: rows.iter().filter(is_flaky).map(|row| row.id.clone()).collect(),
            rows,
            ..self
        }
    }

    /// Sums up the measures of its rows.
    pub(crate) fn measured(self, conventions: &Conventions) -> Self {
        let measures = (conventions.measure_run)(&self.rows.iter().map(|row| &row.measures).collect::<Vec<_>>());
        Self { measures, ..self }
    }

    /// Returns true if the answers came from Munshi's rules alone, so that no prompt had a part in any.
    pub(crate) fn is_by_rules_alone(&self) -> bool {
        let asked_the_model = |row: &Row| row.trace.iter().any(|step| step.kind == StepKind::Model);
        // A run read from a baseline has no traces, so only its lack of a model can show this.
        let has_traces = self.rows.iter().any(|row| !row.trace.is_empty());
        self.target == Target::Agent && (self.model.is_none() || has_traces && !self.rows.iter().any(asked_the_model))
    }

    pub(crate) fn judge_digest(&self) -> Option<&String> {
        self.judge.as_ref().map(|judge| &judge.model.digest)
    }

    /// The score of the cases with each value of a tag. A case with no such tag is under `None`.
    pub(crate) fn by_tag(&self, tag: &str) -> Vec<(Option<&String>, Score)> {
        let mut groups: BTreeMap<_, Vec<&Row>> = BTreeMap::new();
        for row in &self.rows {
            let values =
                row.tags.iter().filter(|(name, _)| name.eq_ignore_ascii_case(tag)).flat_map(|(_, values)| values);
            let values: Vec<Option<&String>> = values.map(Some).collect();
            for value in if values.is_empty() { vec![None] } else { values } {
                groups.entry(value).or_default().push(row);
            }
        }
        groups.into_iter().map(|(value, rows)| (value, Score::of(rows))).collect()
    }

    pub(crate) fn by_task_and_tier(&self) -> Vec<(Option<&str>, Tier, Score)> {
        let mut groups: BTreeMap<_, Vec<&Row>> = BTreeMap::new();
        for row in &self.rows {
            groups.entry((row.task.as_deref(), row.tier)).or_default().push(row);
        }
        groups.into_iter().map(|((task, tier), rows)| (task, tier, Score::of(rows))).collect()
    }
}
