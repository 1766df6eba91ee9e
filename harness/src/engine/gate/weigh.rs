//! Turns two runs into a verdict.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use munshi_agent::internal::words::counted;

use super::holdout::Holdout;
use super::looks::{Claim, Judgment, Turn};
use super::outcomes::Outcomes;
use super::{Change, Doubts, Evidence, Regression, Side, Test, Verdict, changed_lock};
use crate::engine::case::{Case, Split, hash_of, vars_hash_of};
use crate::engine::compare::Paired;
use crate::engine::eval::labels;
use crate::engine::eval::{Outcome, Row, Run};
use crate::engine::overlap::{Overlap, Quoting};
use crate::engine::stats::SIGNIFICANCE;
use crate::engine::text::{chance, level_text, listed};
use crate::engine::variant::Variant;

const BREAKS_KEPT: usize = 50;
/// On a part of the holdout, a label that had fewer right answers than this may lose them all by chance.
const FEWEST_TO_LOSE_A_LABEL: usize = 3;

/// What counts as a fall of the score.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// For a new prompt, any fall on the holdout counts, since keeping the prompt in force costs nothing.
    /// So does a fall on train and val that is more than luck.
    Adopting,
    /// For a new model, which would trip that rule almost half the time even if it were equally good.
    /// A fall over all cases counts if it is more than luck, or more than `max_drop` points.
    Upgrading { max_drop: f64 },
}

/// Two runs to be weighed against each other. Each holds one row for each case that was run, in the order
/// of `cases`.
pub(crate) struct Contest<'a> {
    pub(crate) cases: &'a [Case],
    pub(crate) before: &'a Run,
    pub(crate) after: &'a Run,
    /// The prompt in force, whose locks the variant must keep.
    pub(crate) current: &'a Variant,
    /// The prompt of `after`.
    pub(crate) variant: &'a Variant,
    pub(crate) rule: Rule,
    test: Test,
    seen: Cow<'a, Outcomes>,
}

/// The test of a gain on the holdout.
struct Gain {
    p_today: f64,
    /// The p-value that counts, which an earlier test of the same variant may have made worse than today's.
    p_value: f64,
    level: f64,
}

impl<'a> Contest<'a> {
    /// A variant against the prompt in force.
    pub(crate) fn adopting(cases: &'a [Case], [current, variant]: [&'a Variant; 2], runs: [&'a Run; 2]) -> Self {
        let ([before, after], seen) = (runs, Cow::Owned(Outcomes::of(runs)));
        Self { cases, before, after, current, variant, rule: Rule::Adopting, test: Test::Exact, seen }
    }

    pub(crate) fn under(self, rule: Rule) -> Self {
        Self { rule, ..self }
    }

    /// For runs that may lack some of the cases.
    pub(super) fn stopped_at(self, seen: &'a Outcomes, test: Test) -> Self {
        Self { seen: Cow::Borrowed(seen), test, ..self }
    }

    /// Returns true if it shows a result of any holdout case.
    pub(crate) fn looks_at_the_holdout(&self) -> bool {
        self.seen.run_cases().any(|case| self.cases[case].split == Split::Holdout)
    }

    /// `history` is what holdouts have judged so far. The judgment that is returned belongs at its end.
    pub(crate) fn weigh(&self, history: &[Judgment]) -> (Evidence, Option<Judgment>) {
        let (Self { cases, before, after, test, .. }, seen) = (self, &*self.seen);
        let (test, run_cases) = (*test, Vec::from_iter(seen.run_cases()));
        let [current, variant] = [self.current, self.variant].map(|it| it.soul.text());
        let overlap = Overlap::under(cases, &current);
        let mut holdout = Holdout::of(&overlap, Quoting { variant: &variant, current: &current });
        let claim = Claim::of(&before.prompt_hash, after, &variant);
        let tests_a_variant = before.prompt_hash != after.prompt_hash
            && !self.is_by_rules_alone()
            && holdout.size() > 0
            && !run_cases.is_empty();
        let turn = Turn::of(&claim, &holdout.inputs, if tests_a_variant { history } else { &[] });
        let mut tested = holdout.test(test, seen, turn.level);
        let (p_value, moves) = (holdout.p_value(test, seen, &turn), holdout.moves(seen));
        let gain = Gain { p_today: tested.p_value, p_value, level: turn.level };

        let all = seen.so_far(0..cases.len());
        let (regression, errors) = (self.regression(&overlap, &all), self.errored().count());
        let missing = missing_breaks(&overlap, &turn);
        let (verdict, reason) = match &regression {
            Some((_, reason)) => (Verdict::Regressed, reason.clone()),
            None if errors > 0 => (Verdict::Inconclusive, open_because(errors, self.errored().flatten())),
            None if !missing.is_empty() => (
                Verdict::Unproven,
                format!("this variant has regressed before, on cases that this gate leaves out: {}", listed(missing)),
            ),
            None if p_value <= turn.level => {
                holdout.check_near_copies(test, &moves, turn.level);
                let (tally, chance) = (self.tally(&holdout), chance(p_value));
                (Verdict::Better, format!("nothing regressed, and the gain is more than luck: {tally} ({chance})"))
            }
            None => (Verdict::Unproven, self.why_unproven(&all, &holdout, &gain)),
        };
        let Doubts { leaked, quoted, .. } = &holdout.doubts;
        holdout.doubts.left_out = turn.left_out.saturating_sub(leaked.len() + quoted.len());
        // Those that must hold come first, so that the few that are kept include them.
        let mut broken = if regression.is_some() { all.broken.clone() } else { Vec::new() };
        broken.sort_by_key(|case| !cases[*case].must_hold());
        let broke =
            broken.iter().take(BREAKS_KEPT).map(|case| (cases[*case].id.clone(), overlap.input_hash(*case))).collect();
        // The estimate is made for the exact test, which needs fewer cases than the sequential one.
        let wants_cases = verdict == Verdict::Unproven && p_value == gain.p_today && test == Test::Exact;
        let moved = (0..run_cases.len()).filter(|row| seen.gain(run_cases[*row]) != Some(0));
        let is_part_of_the_holdout = tested.only_on.is_some();
        tested.was_interrupted =
            is_part_of_the_holdout && regression.as_ref().is_some_and(|(why, _)| *why != Regression::HoldoutFell);
        let mut lost_labels = labels::lost(&before.rows, &after.rows);
        lost_labels.retain(|lost| !is_part_of_the_holdout || lost.before >= FEWEST_TO_LOSE_A_LABEL);
        let (cases_not_run, vars_hash) =
            (cases.len() - run_cases.len(), after.vars_hash.clone().or(before.vars_hash.clone()));
        // Approval checks these against the whole suite.
        let (cases_hash, vars_hash) = match cases_not_run {
            0 => (after.cases_hash.clone(), vars_hash),
            _ => (hash_of(cases), vars_hash.map(|_| vars_hash_of(cases))),
        };
        let evidence = Evidence {
            verdict,
            reason,
            fixed: overlap.ids(&all.fixed),
            broken: overlap.ids(&all.broken),
            p_value,
            level: turn.level,
            test,
            cases_not_run,
            variant_number: tests_a_variant.then_some(turn.number),
            earlier_verdicts: turn.of_the_same_text.iter().filter_map(|earlier| earlier.verdict).collect(),
            regression: regression.map(|(regression, _)| regression),
            lost_labels,
            by_rules_alone: self.is_by_rules_alone(),
            untested_sections: self.untested_sections(),
            scorer: Some(after.scorer.clone()),
            judge: after.judge.clone(),
            vars_hash,
            more_cases_needed: holdout
                .more_cases_needed(&moves, turn.level_with_more_cases(tested.spent))
                .filter(|_| wants_cases),
            doubts: holdout.doubts,
            errors,
            flaky: before.flaky.iter().chain(&after.flaky).cloned().collect(),
            before: Side::of(before),
            after: Side::of(after),
            changes: moved.map(|row| Change::of(&before.rows[row], &after.rows[row])).collect(),
            model: after.model.clone(),
            target: after.target.clone(),
            cases_hash,
            repeats: after.repeats,
            model_calls: before.model_calls + after.model_calls,
        };
        // A gate with errors could never have said `better`, and must be free to run again once they are mended.
        let judgment = Judgment { claim, verdict: Some(verdict), tested: Some(tested), broke, inputs: holdout.inputs };
        (evidence, Some(judgment).filter(|_| tests_a_variant && errors == 0))
    }

    fn is_by_rules_alone(&self) -> bool {
        self.before.is_by_rules_alone() && self.after.is_by_rules_alone()
    }

    fn untested_sections(&self) -> Vec<String> {
        let sides = [(self.variant, self.after, self.current), (self.current, self.before, self.variant)];
        let untested = sides.into_iter().filter(|_| !self.is_by_rules_alone()).flat_map(|(prompt, run, other)| {
            let changed = prompt.soul.sections().iter().filter(|section| !other.soul.sections().contains(section));
            changed.map(|section| section.heading().to_owned()).filter(|heading| run.unsent_sections.contains(heading))
        });
        Vec::from_iter(untested.collect::<BTreeSet<_>>())
    }

    /// The rows of each case that errored on either side.
    fn errored(&self) -> impl Iterator<Item = [&'a Row; 2]> {
        let pairs = self.before.rows.iter().zip(&self.after.rows).map(<[&Row; 2]>::from);
        pairs.filter(|rows| rows.iter().any(|row| row.outcome == Outcome::Error))
    }

    /// A regression that no errored case could undo.
    fn regression(&self, overlap: &Overlap, all: &Paired) -> Option<(Regression, String)> {
        if let Some(heading) = changed_lock(&self.current.soul, &self.variant.soul) {
            let reason =
                format!("the locked section {heading:?} changed; only a person may edit it, in SOUL.md itself");
            return Some((Regression::LockedSection, reason));
        }
        let mut must_hold = all.broken.iter().map(|case| &self.cases[*case]).filter(|case| case.must_hold()).peekable();
        if must_hold.peek().is_some() {
            let reason = format!("EASY or pinned cases that passed now fail: {}", listed(must_hold.map(|it| &it.id)));
            return Some((Regression::EasyOrPinnedCase, reason));
        }
        match self.rule {
            Rule::Adopting => self.fall_of_a_split(overlap),
            Rule::Upgrading { max_drop } => Some((Regression::ScoreFell, fall_of_all(overlap, all, max_drop)?)),
        }
    }

    fn fall_of_a_split(&self, overlap: &Overlap) -> Option<(Regression, String)> {
        let (holdout, rest): (Vec<usize>, Vec<usize>) =
            (0..self.cases.len()).partition(|case| self.cases[*case].split == Split::Holdout);
        let tally = |cases: &[usize], name| {
            let run = cases.iter().filter(|case| self.seen.is_run(**case)).count();
            moves_among(&self.seen.so_far(cases.iter().copied()), run, cases.len(), name)
        };
        if self.seen.at_best(holdout.iter().copied()).sure_loss() > 0 {
            let tally = tally(&holdout, "holdout cases");
            return Some((Regression::HoldoutFell, format!("the holdout score fell: {tally}")));
        }
        let p_value = self.seen.so_far(rest.iter().copied()).p_of_loss(overlap);
        let tally = tally(&rest, "train and val cases");
        let reason = format!("train and val fell by more than luck: {tally} ({})", chance(p_value));
        (p_value <= SIGNIFICANCE).then_some((Regression::TrainAndValFell, reason))
    }

    fn tally(&self, holdout: &Holdout) -> String {
        let all_count = holdout.doubts.leaked.is_empty() && holdout.doubts.quoted.is_empty();
        let name = if all_count { "holdout cases" } else { "unseen holdout cases" };
        moves_among(&holdout.moves(&self.seen), holdout.count_run(&self.seen), holdout.size(), name)
    }

    fn why_unproven(&self, all: &Paired, holdout: &Holdout, gain: &Gain) -> String {
        let (tally, today) = (self.tally(holdout), chance(gain.p_today));
        let on_holdout = holdout.moves(&self.seen);
        let is_same_prompt = self.before.prompt_hash == self.after.prompt_hash;
        let lack = if gain.p_today <= SIGNIFICANCE && gain.p_value > gain.p_today {
            let first = chance(gain.p_value);
            format!("this variant has met these cases before, and that result stands ({first}); today it has {tally}")
        } else if gain.p_today <= SIGNIFICANCE {
            let level = level_text(gain.level);
            format!("after the variants tried before it, the gain could be luck: {tally} ({today}, against {level})")
        } else if self.is_by_rules_alone() && !is_same_prompt {
            return "rules gave every answer and no model read the prompt, so nothing about it was tested".into();
        } else if matches!(self.rule, Rule::Upgrading { .. }) {
            let tally = moves(all, self.cases.len(), "cases");
            return match all.gains().next() {
                None => "no case changed its outcome".into(),
                Some(_) => format!("no fall is proven or past the limit, and no gain is proven: {tally}"),
            };
        } else if is_same_prompt {
            return "the variant is the prompt already in force".into();
        } else if self.cases.iter().all(|case| case.split != Split::Holdout) {
            "there is no holdout case to prove a gain on".into()
        } else if holdout.size() == 0 {
            "every holdout case is also in train or val or is quoted in the variant, so none can prove a gain".into()
        } else if on_holdout.fixed.len() <= on_holdout.broken.len() {
            format!("the holdout shows no gain: {tally}")
        } else {
            format!("the gain could be luck: {tally} ({today})")
        };
        format!("nothing regressed, but {lack}")
    }
}

/// The ids of the cases on which the same variant has regressed, and which are not among today's. Leaving them out
/// mends nothing.
fn missing_breaks<'a>(overlap: &Overlap, turn: &Turn<'a>) -> BTreeSet<&'a String> {
    let mut broke: HashMap<u64, &String> =
        turn.of_the_same_text.iter().flat_map(|earlier| &earlier.broke).map(|(id, input)| (*input, id)).collect();
    for case in 0..if broke.is_empty() { 0 } else { overlap.cases.len() } {
        broke.remove(&overlap.input_hash(case));
    }
    broke.into_values().collect()
}

fn fall_of_all(overlap: &Overlap, all: &Paired, max_drop: f64) -> Option<String> {
    let total = overlap.cases.len();
    let (points, p_value) = (100.0 * all.sure_loss() as f64 / total as f64, all.p_of_loss(overlap));
    let why = if points > 0.0 && p_value <= SIGNIFICANCE {
        format!("more than luck ({})", chance(p_value))
    } else if points > max_drop {
        format!("more than --max-drop {max_drop}")
    } else {
        return None;
    };
    Some(format!("the score fell {points:.1} points, which is {why}: {}", moves(all, total, "cases")))
}

fn moves(paired: &Paired, total: usize, cases: &str) -> String {
    format!("{} fixed and {} broken of {total} {cases}", paired.fixed.len(), paired.broken.len())
}

fn moves_among(paired: &Paired, run: usize, total: usize, cases: &str) -> String {
    let tally = moves(paired, run, cases);
    if run < total { format!("{tally} run, out of {total}") } else { tally }
}

fn open_because<'a>(errors: usize, rows: impl IntoIterator<Item = &'a Row>) -> String {
    let mut errored: Vec<&Row> = rows.into_iter().filter(|row| row.outcome == Outcome::Error).collect();
    errored.dedup_by_key(|row| &row.id);
    let (cause, ids) = (errored.first().and_then(|row| row.reason.as_deref()), listed(errored.iter().map(|it| &it.id)));
    format!("{} errored ({}): {ids}; mend that and run again", counted(errors, "case"), cause.unwrap_or_default())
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
