//! The test of a gain, on those holdout cases that can prove one.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::Test;
use super::looks::{Tested, Turn};
use super::outcomes::Outcomes;
use super::sequence::Sequence;
use crate::engine::case::Split;
use crate::engine::compare::Paired;
use crate::engine::overlap::{Overlap, Quoting};
use crate::engine::stats::{
    SIGNIFICANCE, cases_needed, false_alarm_chance, paired_p, sequential_false_alarm_chance, sequential_p,
};

/// The ids of the cases that are less evidence than they seem.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Doubts {
    /// Sets of holdout cases with one input. Each set counts once.
    pub(crate) copies: Vec<Vec<String>>,
    /// Holdout cases that are also in train or val. They do not count.
    pub(crate) leaked: Vec<String>,
    /// Holdout cases that the variant quotes. They do not count.
    pub(crate) quoted: Vec<String>,
    /// Sets of cases with one input and more than one label.
    pub(crate) conflicts: Vec<Vec<String>>,
    /// Sets of near copies, if the gain would not be proven without them.
    pub(crate) near_copies: Vec<Vec<String>>,
    /// How many of the inputs that the holdout last judged on are missing today.
    pub(crate) left_out: usize,
}

pub(super) struct Holdout<'a> {
    overlap: &'a Overlap<'a>,
    /// The cases that can prove something, each with the hash of its input.
    counted: BTreeMap<usize, u64>,
    sequence: OnceCell<Sequence>,
    pub(super) inputs: Rc<HashSet<u64>>,
    pub(super) doubts: Doubts,
}

impl<'a> Holdout<'a> {
    pub(super) fn of(overlap: &'a Overlap<'a>, prompts: Quoting<'_>) -> Self {
        let (leaked, quoted) = (overlap.leaked(), overlap.quoted(prompts));
        let seen: HashSet<&usize> = leaked.iter().chain(&quoted).collect();
        let unseen = || overlap.holdout().filter(|case| !seen.contains(case));
        let counted: BTreeMap<usize, u64> = unseen().map(|case| (case, overlap.input_hash(case))).collect();
        Self {
            inputs: Rc::new(counted.values().copied().collect()),
            sequence: OnceCell::new(),
            doubts: Doubts {
                copies: overlap.ids_of_sets(&overlap.copies(unseen())),
                leaked: overlap.ids(&leaked),
                quoted: overlap.ids(&quoted),
                conflicts: overlap.ids_of_sets(&overlap.conflicts()),
                ..Doubts::default()
            },
            counted,
            overlap,
        }
    }

    pub(super) fn size(&self) -> usize {
        self.counted.len()
    }

    fn cases(&self) -> impl Iterator<Item = usize> {
        self.counted.keys().copied()
    }

    pub(super) fn sequence(&self) -> &Sequence {
        self.sequence.get_or_init(|| Sequence::of(self.overlap, self.cases()))
    }

    pub(super) fn count_run(&self, seen: &Outcomes) -> usize {
        self.cases().filter(|case| seen.is_run(*case)).count()
    }

    pub(super) fn moves(&self, seen: &Outcomes) -> Paired {
        seen.so_far(self.cases())
    }

    /// `gain_of` gives `None` for a case with no result. The exact test proves nothing while there is one.
    fn p_of(&self, test: Test, gain_of: impl Fn(usize) -> Option<i64>) -> f64 {
        match test {
            Test::Sequential => sequential_p(&self.sequence().gains(self.overlap, gain_of)),
            Test::Exact => {
                let gains: Option<Vec<_>> = self.cases().map(|case| Some((case, gain_of(case)?))).collect();
                gains.map_or(1.0, |gains| paired_p(&self.overlap.gains_by_piece(gains)))
            }
        }
    }

    /// Today's test, taken alone.
    pub(super) fn test(&self, test: Test, seen: &Outcomes, level: f64) -> Tested {
        let (moves, mut gains) = (self.moves(seen), HashMap::new());
        moves.gains().for_each(|(case, gain)| *gains.entry(self.counted[&case]).or_insert(0) += gain);
        gains.values_mut().for_each(|gain: &mut i64| *gain = gain.signum());
        let not_run: HashSet<u64> =
            self.counted.iter().filter(|(case, _)| !seen.is_run(**case)).map(|(_, input)| *input).collect();
        // What was not run might all have changed, and so given luck its best chance.
        let spent = match test {
            Test::Exact if not_run.is_empty() => false_alarm_chance(&self.overlap.gains_by_piece(moves.gains()), level),
            Test::Exact => level,
            Test::Sequential => {
                let gains = self.sequence().gains(self.overlap, |case| seen.gain(case));
                let unchanged = gains.iter().filter(|gain| **gain == 0).count();
                sequential_false_alarm_chance(self.sequence().len() - unchanged, level)
            }
        };
        let only_on = (!not_run.is_empty()).then(|| self.inputs.difference(&not_run).copied().collect());
        Tested { test, p_value: self.p_of(test, |case| seen.gain(case)), spent, gains, only_on, was_interrupted: false }
    }

    /// The p-value that counts, which an earlier test of the same variant may make worse than today's.
    pub(super) fn p_value(&self, test: Test, seen: &Outcomes, turn: &Turn) -> f64 {
        self.p_of(test, |case| seen.gain(case)).max(self.p_by_first_results(seen, turn).unwrap_or(0.0))
    }

    /// The p-value by the variant's first test, if each input that it has met before keeps the result that it had
    /// then. `None` for a variant that is new to this holdout.
    fn p_by_first_results(&self, seen: &Outcomes, turn: &Turn) -> Option<f64> {
        let p_value = self.p_of(turn.first_test()?, |case| turn.first_gain(self.counted[&case]).or(seen.gain(case)));
        Some(p_value.max(turn.first_p_value().unwrap_or(0.0)))
    }

    /// Notes the near copies among the fixed cases, if the gain would fail at `level` without them. Being
    /// alike is a matter of degree, so they raise a doubt and do not change the verdict.
    pub(super) fn check_near_copies(&mut self, test: Test, moves: &Paired, level: f64) {
        let fixed: HashSet<&usize> = moves.fixed.iter().collect();
        let mut sets = self.overlap.near_copies();
        sets.retain(|set| set.iter().any(|case| fixed.contains(case)));
        let is_seen = |set: &&Vec<usize>| set.iter().any(|case| self.overlap.cases[*case].split != Split::Holdout);
        let seen: HashSet<&usize> = sets.iter().filter(is_seen).flatten().collect();
        let gains: HashMap<usize, i64> = moves.gains().filter(|(case, _)| !seen.contains(case)).collect();
        let joined = self.overlap.joining(&sets);
        let p_value = match test {
            Test::Exact => paired_p(&joined.gains_by_piece(gains)),
            Test::Sequential => {
                let gain_of = |case| Some(gains.get(&case).copied().unwrap_or(0));
                sequential_p(&Sequence::of(&joined, self.cases()).gains(&joined, gain_of))
            }
        };
        if p_value > level {
            self.doubts.near_copies = self.overlap.ids_of_sets(&sets);
        }
    }

    /// How many new cases would prove a gain of the size seen. A few more are tested at `next_level`, and
    /// enough to make the holdout mostly new are tested as a first variant is.
    pub(super) fn more_cases_needed(&self, moves: &Paired, next_level: f64) -> Option<usize> {
        let gains = self.overlap.gains_by_piece(moves.gains());
        let [fixed, broken] = [1, -1].map(|sign| gains.iter().filter(|gain| gain.signum() == sign).count());
        let have = self.overlap.count_pieces(self.cases());
        let more = |level| Some(cases_needed(fixed, broken, have, level)?.saturating_sub(have).max(1));
        Some(more(next_level)?.min(more(SIGNIFICANCE)?.max(self.inputs.len() + 1)).next_multiple_of(10))
    }
}
