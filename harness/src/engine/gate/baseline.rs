//! A run kept in a file, to gate later runs against. Any report of `eval` or `merge` reads as one.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use munshi_agent::model::Identity;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::engine::case::{Case, hash_of};
use crate::engine::error::Error;
use crate::engine::eval::{Outcome, Row, Run};
use crate::engine::scorer::judge::Trust;
use crate::engine::stored::{REPORT_FORMAT, read_report};
use crate::engine::target::Target;
use crate::engine::text::gist;

#[derive(Deserialize)]
pub(crate) struct Baseline {
    #[serde(skip)]
    name: String,
    pub(crate) prompt_hash: String,
    pub(crate) model: Option<Identity>,
    pub(crate) target: Target,
    pub(crate) scorer: String,
    pub(crate) judge: Option<Trust>,
    #[serde(default)]
    tables: Vec<String>,
    repeats: u32,
    #[serde(default)]
    unselected: usize,
    shard: Option<Value>,
    rows: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    id: String,
    case_hash: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    vars_hash: Option<String>,
    outcome: Outcome,
    answer: Value,
    #[serde(default, skip_serializing)]
    reason: Option<String>,
    /// Written only for a failure that earned some.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    credit: Option<f64>,
}

/// The ids of the cases on which a baseline and today's cases cannot be compared.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Uncompared {
    pub(crate) added: Vec<String>,
    pub(crate) changed: Vec<String>,
    pub(crate) removed: Vec<String>,
    /// Those added or changed that fail today.
    pub(crate) failing: Vec<String>,
}

impl Uncompared {
    /// Returns `cases` and today's run without the cases that cannot be compared, and notes which of those fail.
    pub(crate) fn leave_out(&mut self, cases: &[Case], today: &Run) -> (Vec<Case>, Run) {
        let left_out: HashSet<&String> = self.added.iter().chain(&self.changed).collect();
        let (dropped, rows): (Vec<Row>, Vec<Row>) =
            today.rows.iter().cloned().partition(|row| left_out.contains(&row.id));
        self.failing = dropped.into_iter().filter(|row| row.outcome == Outcome::Fail).map(|row| row.id).collect();
        (cases.iter().filter(|case| !left_out.contains(&case.id)).cloned().collect(), today.clone().with_rows(rows))
    }
}

impl Baseline {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        Ok(Self { name: path.display().to_string(), ..read_report(path)? })
    }

    /// One case a line, in order of id and with no time or address, so that a diff shows only what moved.
    pub(crate) fn text_of(run: &Run) -> String {
        let model = run.model.clone().map(|mut model| {
            model.url.clear();
            model
        });
        let mut head = json!({
            "format": REPORT_FORMAT, "prompt_hash": run.prompt_hash, "model": model, "target": run.target,
            "scorer": run.scorer, "tables": run.tables, "repeats": run.repeats, "total": run.score.total, "correct": run.score.correct,
        });
        if let Some(mut judge) = run.judge.clone() {
            judge.model.url.clear();
            head["judge"] = json!({"model": judge.model});
        }
        let mut rows: Vec<&Row> = run.rows.iter().collect();
        rows.sort_by_key(|row| &row.id);
        let line = |row: &&Row| {
            let (id, case_hash, answer) = (row.id.clone(), row.case_hash.clone(), gist(&row.answer).into());
            let credit = Some(row.credit).filter(|credit| row.outcome == Outcome::Fail && *credit > 0.0);
            format!(
                "    {}",
                json!(Entry {
                    id,
                    case_hash,
                    vars_hash: row.vars_hash.clone(),
                    outcome: row.outcome,
                    answer,
                    reason: None,
                    credit
                })
            )
        };
        let (head, lines) = (format!("{head:#}"), rows.iter().map(line).collect::<Vec<_>>().join(",\n"));
        format!("{},\n  \"rows\": [\n{lines}\n  ]\n}}\n", head.strip_suffix("\n}").unwrap_or(&head))
    }

    /// Refuses a part of a run, which would leave the rest of the cases ungated.
    pub(crate) fn read_whole(path: &Path) -> Result<Self, Error> {
        let advice = "run `munshi eval --split all` with no other selection, and merge any shards";
        Some(Self::read(path)?)
            .filter(|read| read.unselected == 0 && read.shard.is_none())
            .ok_or_else(|| Error::Usage(format!("{} covers only some of the cases; {advice}", path.display())))
    }

    /// Refuses a baseline that measured something else. A target's command may differ, since moving
    /// to another version of an agent is one of the things to gate.
    pub(crate) fn check_kind(&self, target: &Target, scorer: &str) -> Result<(), Error> {
        let kind = |target: &Target, scorer: &str| format!("{} --scorer {scorer}", target.flags());
        let (then, now) = (kind(&self.target, &self.scorer), kind(target, scorer));
        if then == now {
            return Ok(());
        }
        let advice = "pass the same flags, or start afresh with --write-baseline alone";
        Err(Error::Usage(format!("{} was run with {then}, and this is {now}; {advice}", self.name)))
    }

    /// Returns its rows for those of `cases` that have not changed since it ran them, in the order of `cases`.
    pub(crate) fn on(self, cases: &[Case]) -> (Run, Uncompared) {
        let mut entries: HashMap<String, Entry> = self.rows.into_iter().map(|row| (row.id.clone(), row)).collect();
        let (mut rows, mut uncompared) = (Vec::new(), Uncompared::default());
        for case in cases {
            let row = Row::of(case, Vec::new());
            match entries.remove(&case.id) {
                Some(Entry { case_hash, vars_hash, outcome, answer, reason, credit, .. })
                    if case_hash == row.case_hash
                        && vars_hash.as_ref().is_none_or(|hash| *hash == case.vars_hash()) =>
                {
                    let passes = if outcome == Outcome::Pass { self.repeats } else { 0 };
                    let credit = credit.unwrap_or(f64::from(outcome == Outcome::Pass));
                    rows.push(Row { outcome, answer, reason, passes, credit, vars_hash, ..row });
                }
                Some(_) => uncompared.changed.push(row.id),
                None => uncompared.added.push(row.id),
            }
        }
        uncompared.removed = entries.into_keys().collect();
        uncompared.removed.sort();
        let Self { name: variant, prompt_hash, model, target, scorer, judge, tables, repeats, .. } = self;
        let cases_hash = hash_of(cases);
        let run = Run { variant, prompt_hash, cases_hash, model, scorer, judge, tables, repeats, ..Run::empty(target) };
        (run.with_rows(rows), uncompared)
    }
}
