//! The ledger's account of the holdout: how often it has been looked at, and which variants it has judged.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use munshi_agent::internal::fingerprint;

use super::ledger::{Ledger, damaged, now};
use crate::engine::case::{Case, Split};
use crate::engine::error::Error;
use crate::engine::eval::{Evaluator, Run};
use crate::engine::gate::looks::{Claim, Judgment};
use crate::engine::gate::{Challenge, Contest, Evidence, Played};
use crate::engine::overlap::Overlap;
use crate::engine::variant::Variant;
use crate::report::terminal::{note, warn};

/// By this many looks, whoever writes the prompts has learnt much of the holdout, which no test can allow for.
const WORN_AFTER_LOOKS: u32 = 10;

fn median(mut counts: Vec<u32>) -> Option<u32> {
    counts.sort_unstable();
    counts.get(counts.len() / 2).copied()
}

impl Ledger {
    /// Runs a gate on a variant as far as its verdict needs, and stores nothing. It is slow, so call it before
    /// the record is begun, and [`Self::judge_and_count`] after.
    pub(crate) async fn play<'a>(&self, challenge: Challenge<'a>, evaluator: &Evaluator) -> Result<Played<'a>, Error> {
        let history = self.judgments(challenge.cases)?;
        challenge.play(evaluator, &history).await
    }
}

/// Call these inside a [`Record`](super::run_reports::Record), so that two gates at once cannot both be first.
impl Ledger {
    /// Counts a look at the holdout cases among `cases`, and returns how many their median one
    /// has now had. Counting by case means that adding one case does not make a worn set new.
    pub(crate) fn count_look(&self, cases: &[Case]) -> Result<Option<u32>, Error> {
        let mut bump = self.connection.prepare(
            "INSERT INTO looks (case_hash, count) VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1 RETURNING count",
        )?;
        let holdout = cases.iter().filter(|case| case.split == Split::Holdout);
        Ok(median(holdout.map(|case| bump.query_row([case.hash()], |row| row.get(0))).collect::<Result<_, _>>()?))
    }

    /// Weighs a contest as strictly as its holdout's past demands, and adds it to that past.
    pub(crate) fn judge(&self, contest: &Contest<'_>) -> Result<Evidence, Error> {
        let (mut evidence, judgment) = contest.weigh(&self.judgments(contest.cases)?);
        self.look_up_check(&mut evidence.judge)?;
        judgment.map(|judgment| self.add_judgment(&judgment)).transpose()?;
        Ok(evidence)
    }

    /// Judges a gate on a variant, and returns with its evidence how many looks the holdout has now had. A gate that
    /// ran a part of the holdout has looked at it, and one that ran none has not.
    pub(crate) fn judge_and_count(&self, played: &Played<'_>) -> Result<(Evidence, Option<u32>), Error> {
        let contest = played.contest();
        let evidence = self.judge(&contest)?;
        Ok((evidence, if contest.looks_at_the_holdout() { self.count_look(contest.cases)? } else { None }))
    }

    /// Notes that a variant's holdout cases were compared with another prompt's, with no gate. Whoever then
    /// gates the best of several has given luck as many chances.
    pub(crate) fn note_comparison(&self, contest: &Contest<'_>) -> Result<(), Error> {
        let judgment = contest.weigh(&self.judgments(contest.cases)?).1;
        judgment.map_or(Ok(()), |judgment| self.add_judgment(&Judgment { verdict: None, ..judgment }))
    }

    /// Notes that a prompt's score on the holdout was shown, for the same reason. It may be the prompt in force.
    pub(crate) fn note_score(&self, cases: &[Case], [current, variant]: [&Variant; 2], run: &Run) -> Result<(), Error> {
        let has_holdout = cases.iter().any(|case| case.split == Split::Holdout);
        if !has_holdout || run.is_by_rules_alone() {
            return Ok(());
        }
        let (overlap, claim) =
            (Overlap::under(cases, &current.soul.text()), Claim::of(&current.soul.hash(), run, &variant.soul.text()));
        let inputs = Rc::new(overlap.holdout().map(|case| overlap.input_hash(case)).collect());
        self.add_judgment(&Judgment { claim, inputs, ..Judgment::default() })
    }

    fn add_judgment(&self, judgment: &Judgment) -> Result<(), Error> {
        let inputs = serde_json::to_string(&BTreeSet::from_iter(judgment.inputs.iter())).map_err(damaged)?;
        let (hash, record) = (fingerprint(&inputs), serde_json::to_string(judgment).map_err(damaged)?);
        self.connection.execute("INSERT OR IGNORE INTO holdouts (hash, inputs) VALUES (?, ?)", (&hash, inputs))?;
        let insert = "INSERT INTO judgments (at, holdout, record) SELECT ?, id, ? FROM holdouts WHERE hash = ?";
        self.connection.execute(insert, (now(), record, hash))?;
        Ok(())
    }

    /// Every judgment that might bear on the holdout among `cases`, oldest first.
    pub(crate) fn judgments(&self, cases: &[Case]) -> Result<Vec<Judgment>, Error> {
        let mut holdouts: HashMap<i64, Rc<HashSet<u64>>> = HashMap::new();
        let mut select = self.connection.prepare("SELECT id, inputs FROM holdouts")?;
        for row in select.query_map([], |row| <(i64, String)>::try_from(row))? {
            let (id, inputs) = row?;
            holdouts.insert(id, serde_json::from_str(&inputs).map_err(damaged)?);
        }
        let (mut of_format_2, mut later) = (Vec::new(), Vec::new());
        let mut select = self.connection.prepare("SELECT holdout, record FROM judgments ORDER BY id")?;
        for row in select.query_map([], |row| <(Option<i64>, String)>::try_from(row))? {
            let (holdout, record) = row?;
            let judgment: Judgment = serde_json::from_str(&record).map_err(damaged)?;
            match holdout.and_then(|id| holdouts.get(&id)) {
                Some(inputs) => later.push(Judgment { inputs: inputs.clone(), ..judgment }),
                None => of_format_2.push(judgment),
            }
        }
        Ok(self.placed(of_format_2, cases)?.into_iter().chain(later).collect())
    }

    /// Of the judgments from format 2, those that were probably made on this holdout: the latest, and no more
    /// than the looks that its cases had had. A look that gated no variant, as CI's do, costs nothing.
    fn placed(&self, mut judgments: Vec<Judgment>, cases: &[Case]) -> Result<Vec<Judgment>, Error> {
        if judgments.is_empty() {
            return Ok(judgments);
        }
        let (overlap, mut counts, mut inputs) = (Overlap::of(cases), Vec::new(), HashSet::new());
        let mut select = self.connection.prepare("SELECT coalesce(max(earlier), 0) FROM looks WHERE case_hash = ?")?;
        for case in overlap.holdout() {
            let count: u32 = select.query_row([cases[case].hash()], |row| row.get(0))?;
            inputs.extend((count > 0).then(|| overlap.input_hash(case)));
            counts.push(count);
        }
        let (looks, inputs) = (median(counts).unwrap_or(0) as usize, Rc::new(inputs));
        let latest = judgments.split_off(judgments.len().saturating_sub(looks));
        Ok(latest.into_iter().map(|judgment| Judgment { inputs: inputs.clone(), ..judgment }).collect())
    }
}

pub(crate) fn tell_of_looks(looks: Option<u32>) {
    match looks {
        Some(looks @ WORN_AFTER_LOOKS..) => warn(&format!(
            "the holdout is worn: this is look {looks} at it, and each gives luck another chance; replace it with new cases"
        )),
        Some(looks) => note(&format!("This is look {looks} at the holdout.")),
        None => {}
    }
}
