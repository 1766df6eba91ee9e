//! The test of a gain, on those holdout cases that can prove one.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::looks::{Tested, Turn};
use crate::engine::case::Split;
use crate::engine::compare::Paired;
use crate::engine::eval::Run;
use crate::engine::overlap::{Overlap, Quoting};
use crate::engine::stats::{SIGNIFICANCE, cases_needed, false_alarm_chance, paired_p};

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
    counted: Vec<(usize, u64)>,
    pub(super) inputs: Rc<HashSet<u64>>,
    pub(super) moves: Paired,
    pub(super) doubts: Doubts,
}

impl<'a> Holdout<'a> {
    pub(super) fn of(overlap: &'a Overlap<'a>, [before, after]: [&Run; 2], prompts: Quoting<'_>) -> Self {
        let (leaked, quoted) = (overlap.leaked(), overlap.quoted(prompts));
        let seen: HashSet<&usize> = leaked.iter().chain(&quoted).collect();
        let unseen = || overlap.holdout().filter(|case| !seen.contains(case));
        let counted: Vec<(usize, u64)> = unseen().map(|case| (case, overlap.input_hash(case))).collect();
        Self {
            inputs: Rc::new(counted.iter().map(|(_, input)| *input).collect()),
            moves: Paired::of(&before.rows, &after.rows, unseen()),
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

    /// Today's test, taken alone.
    pub(super) fn test(&self, level: f64) -> Tested {
        let (by_piece, mut gains) = (self.overlap.gains_by_piece(self.moves.gains()), HashMap::new());
        self.moves.gains().for_each(|(case, gain)| *gains.entry(self.overlap.input_hash(case)).or_insert(0) += gain);
        gains.values_mut().for_each(|gain: &mut i64| *gain = gain.signum());
        Tested { p_value: paired_p(&by_piece), spent: false_alarm_chance(&by_piece, level), gains }
    }

    /// The p-value if each input that the variant has met before keeps the result that it had then.
    /// `None` for a variant that is new to this holdout.
    pub(super) fn p_by_first_results(&self, turn: &Turn) -> Option<f64> {
        turn.repeats.first()?;
        turn.first_p_value().or_else(|| {
            let today: HashMap<usize, i64> = self.moves.gains().collect();
            let gain =
                |(case, input): &(usize, u64)| Some((*case, turn.first_gain(*input).or(today.get(case).copied())?));
            Some(paired_p(&self.overlap.gains_by_piece(self.counted.iter().filter_map(gain))))
        })
    }

    /// Notes the near copies among the fixed cases, if the gain would fail at `level` without them. Being
    /// alike is a matter of degree, so they raise a doubt and do not change the verdict.
    pub(super) fn check_near_copies(&mut self, level: f64) {
        let fixed: HashSet<&usize> = self.moves.fixed.iter().collect();
        let mut sets = self.overlap.near_copies();
        sets.retain(|set| set.iter().any(|case| fixed.contains(case)));
        let is_seen = |set: &&Vec<usize>| set.iter().any(|case| self.overlap.cases[*case].split != Split::Holdout);
        let seen: HashSet<&usize> = sets.iter().filter(is_seen).flatten().collect();
        let gains = self.moves.gains().filter(|(case, _)| !seen.contains(case));
        if paired_p(&self.overlap.joining(&sets).gains_by_piece(gains)) > level {
            self.doubts.near_copies = self.overlap.ids_of_sets(&sets);
        }
    }

    /// How many new cases would prove a gain of the size seen. A few more are tested at `next_level`, and
    /// enough to make the holdout mostly new are tested as a first variant is.
    pub(super) fn more_cases_needed(&self, next_level: f64) -> Option<usize> {
        let gains = self.overlap.gains_by_piece(self.moves.gains());
        let [fixed, broken] = [1, -1].map(|sign| gains.iter().filter(|gain| gain.signum() == sign).count());
        let have = self.overlap.count_pieces(self.counted.iter().map(|(case, _)| *case));
        let more = |level| Some(cases_needed(fixed, broken, have, level)?.saturating_sub(have).max(1));
        Some(more(next_level)?.min(more(SIGNIFICANCE)?.max(self.inputs.len() + 1)).next_multiple_of(10))
    }
}
