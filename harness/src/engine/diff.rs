//! Compares two runs that were made apart, and so may differ in their cases, prompt, model and settings.

use std::collections::{BTreeSet, HashMap};

use munshi_agent::model::Identity;
use serde::Serialize;
use serde_json::{Value, json};

use super::case::Split;
use super::compare::Paired;
use super::eval::{Outcome, Row, Run, Score};
use super::overlap::Overlap;
use super::text::{gist, model_name};

/// A run that was read back.
pub(crate) struct StoredRun {
    pub(crate) run: Run,
    /// A baseline keeps only the start of each answer.
    pub(crate) is_baseline: bool,
    /// The ids in a baseline that have no row, because their cases have since changed or gone.
    pub(crate) outdated: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Diff {
    pub(crate) before: Side,
    pub(crate) after: Side,
    pub(crate) fixed: Vec<String>,
    pub(crate) broken: Vec<String>,
    /// Two-sided and paired. Cases that share a group or an input count once.
    pub(crate) p_value: f64,
    /// The compared cases that errored on either side.
    pub(crate) errored: Vec<String>,
    /// A unified diff. `None` if the prompts are the same, or if either's text was not kept.
    pub(crate) prompt_diff: Option<String>,
    pub(crate) settings: Vec<ChangedSetting>,
    pub(crate) only_before: Vec<String>,
    pub(crate) only_after: Vec<String>,
    /// The cases that asked or expected something else by the second run, which are not compared.
    pub(crate) changed_cases: Vec<String>,
    pub(crate) holdout_left_out: usize,
    /// Each compared case whose answer or outcome moved.
    pub(crate) changes: Vec<ChangedAnswer>,
}

#[derive(Serialize)]
pub(crate) struct Side {
    pub(crate) variant: String,
    pub(crate) prompt_hash: String,
    pub(crate) model: Option<Identity>,
    /// On the compared cases only.
    #[serde(flatten)]
    pub(crate) score: Score,
}

#[derive(Serialize)]
pub(crate) struct ChangedSetting {
    pub(crate) name: &'static str,
    pub(crate) before: Value,
    pub(crate) after: Value,
}

#[derive(Serialize)]
pub(crate) struct ChangedAnswer {
    pub(crate) id: String,
    pub(crate) input: Value,
    pub(crate) before: Answered,
    pub(crate) after: Answered,
}

#[derive(Serialize)]
pub(crate) struct Answered {
    pub(crate) outcome: Outcome,
    pub(crate) answer: Value,
}

/// A unified diff of two prompts, under their names.
pub(crate) fn prompt_diff(names: [&str; 2], [old, new]: [&str; 2]) -> String {
    let [from, to] = names.map(|name| name.replace('\n', " "));
    similar::TextDiff::from_lines(old, new).unified_diff().missing_newline_hint(false).header(&from, &to).to_string()
}

/// Compares the cases of `splits` that both runs have unchanged. It also returns the runs, cut down to those cases
/// and in one order.
pub(crate) fn diff(stored: [StoredRun; 2], splits: &[Split]) -> (Diff, [Run; 2]) {
    let (ids, has_baseline) = (stored.each_ref().map(ids_of), stored.iter().any(|it| it.is_baseline));
    let [mut before, mut after] = stored.map(|it| it.run);

    // A case that either run had in the holdout is a holdout case, so moving one gives no free look at it.
    let mut split_of: HashMap<String, Split> = HashMap::new();
    for row in before.rows.iter().chain(&after.rows) {
        let split = split_of.entry(row.id.clone()).or_insert(row.split);
        *split = if *split == Split::Holdout { *split } else { row.split };
    }
    let is_wanted = |id: &String| split_of.get(id).is_none_or(|split| splits.contains(split));

    let mut earlier: HashMap<String, Row> = before.rows.drain(..).map(|row| (row.id.clone(), row)).collect();
    let is_unchanged = |old: &Row, new: &Row| {
        old.case_hash == new.case_hash
            && old.vars_hash.as_ref().zip(new.vars_hash.as_ref()).is_none_or(|(old, new)| old == new)
    };
    let paired_with = |row: Row| Some((earlier.remove(&row.id).filter(|old| is_unchanged(old, &row))?, row));
    let (old, new): (Vec<Row>, Vec<Row>) =
        after.rows.drain(..).filter(|row| is_wanted(&row.id)).filter_map(paired_with).unzip();
    let (before, after) = (before.with_rows(old), after.with_rows(new));

    let (paired, overlap) = (Paired::of(&before.rows, &after.rows, 0..after.rows.len()), Overlap::of_rows(&after.rows));
    let ids_at = |cases: &[usize]| cases.iter().map(|case| after.rows[*case].id.clone()).collect();
    let pairs = || before.rows.iter().zip(&after.rows);
    let has_errored = |(old, new): &(&Row, &Row)| [old.outcome, new.outcome].contains(&Outcome::Error);
    let has_moved = |(old, new): &(&Row, &Row)| {
        old.outcome != new.outcome
            || if has_baseline { gist(&old.answer) != gist(&new.answer) } else { old.answer != new.answer }
    };
    let compared: BTreeSet<&String> = after.rows.iter().map(|row| &row.id).collect();
    let uncompared = |id: &&String| is_wanted(id) && !compared.contains(id);
    let texts = before.prompt.as_deref().zip(after.prompt.as_deref()).filter(|(old, new)| old != new);
    let diff = Diff {
        before: Side::of(&before),
        after: Side::of(&after),
        fixed: ids_at(&paired.fixed),
        broken: ids_at(&paired.broken),
        p_value: paired.p_of_difference(&overlap),
        errored: pairs().filter(has_errored).map(|(_, row)| row.id.clone()).collect(),
        prompt_diff: texts.map(|texts| prompt_diff([&before.variant, &after.variant], texts.into())),
        settings: changed_settings(&before, &after),
        only_before: ids[0].difference(&ids[1]).filter(uncompared).cloned().collect(),
        only_after: ids[1].difference(&ids[0]).filter(uncompared).cloned().collect(),
        changed_cases: ids[0].intersection(&ids[1]).filter(uncompared).cloned().collect(),
        holdout_left_out: split_of.iter().filter(|(id, split)| **split == Split::Holdout && !is_wanted(id)).count(),
        changes: pairs().filter(has_moved).map(|(old, new)| ChangedAnswer::of(old, new)).collect(),
    };
    (diff, [before, after])
}

fn ids_of(stored: &StoredRun) -> BTreeSet<String> {
    stored.run.rows.iter().map(|row| &row.id).chain(&stored.outdated).cloned().collect()
}

/// All that a run records of how it was made, besides its prompt and its cases.
fn settings(run: &Run) -> Vec<(&'static str, Value)> {
    let model = run.model.as_ref();
    vec![
        ("model", json!(model.map(|model| model_name(Some(model))))),
        ("server version", json!(model.map(|model| &model.server_version))),
        ("context", json!(model.map(|model| model.context))),
        ("target", json!(run.target)),
        ("scorer", json!(run.scorer)),
        ("judge", json!(run.judge.as_ref().map(|judge| model_name(Some(&judge.model))))),
        ("repeats", json!(run.repeats)),
        ("tables", json!(run.tables)),
    ]
}

fn changed_settings(before: &Run, after: &Run) -> Vec<ChangedSetting> {
    let both = settings(before).into_iter().zip(settings(after));
    let all = both.map(|((name, before), (_, after))| ChangedSetting { name, before, after });
    all.filter(|setting| setting.before != setting.after).collect()
}

impl Side {
    fn of(run: &Run) -> Self {
        let (variant, prompt_hash) = (run.variant.clone(), run.prompt_hash.clone());
        Self { variant, prompt_hash, model: run.model.clone(), score: run.score }
    }
}

impl ChangedAnswer {
    fn of(before: &Row, after: &Row) -> Self {
        let answered = |row: &Row| Answered { outcome: row.outcome, answer: row.answer.clone() };
        Self { id: after.id.clone(), input: after.input.clone(), before: answered(before), after: answered(after) }
    }
}
