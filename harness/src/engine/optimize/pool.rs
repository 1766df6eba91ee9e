//! The candidates that have been validated, and GEPA's choice of a parent among them.

use std::collections::BTreeMap;

use crate::engine::trial::Trial;
use crate::engine::variant::Variant;

pub(super) struct Candidate {
    pub(super) variant: Variant,
    pub(super) parents: Vec<usize>,
    pub(super) diagnosis: Vec<String>,
    /// By position among the search's cases. `val` ones are complete once it is in the pool.
    pub(super) trials: BTreeMap<usize, Trial>,
}

impl Candidate {
    pub(super) fn new(variant: Variant, parents: Vec<usize>, diagnosis: Vec<String>) -> Self {
        Self { variant, parents, diagnosis, trials: BTreeMap::new() }
    }

    /// `None` when the case has not been run, or errored.
    pub(super) fn passed(&self, case: usize) -> Option<bool> {
        self.trials.get(&case)?.passed()
    }

    pub(super) fn wins(&self, cases: &[usize]) -> Vec<bool> {
        cases.iter().map(|case| self.passed(*case) == Some(true)).collect()
    }

    pub(super) fn correct(&self, cases: &[usize]) -> usize {
        cases.iter().filter(|case| self.passed(**case) == Some(true)).count()
    }

    /// How many of `cases` this fixes and breaks, against `other`.
    pub(super) fn against(&self, other: &Self, cases: &[usize]) -> (usize, usize) {
        let moved = |to: bool| {
            cases.iter().filter(|case| self.passed(**case) == Some(to) && other.passed(**case) == Some(!to)).count()
        };
        (moved(true), moved(false))
    }
}

/// By val, then by the cases that must hold; then the seed, and then the shorter. A gain on training
/// cases counts only when val is perfect and can show no more.
pub(super) fn best(pool: &[Candidate], val: &[usize], must_hold: &[usize], train: &[usize]) -> usize {
    let merit = |index: &usize| {
        let candidate = &pool[*index];
        let net = |cases: &[usize]| {
            let (fixed, broken) = candidate.against(&pool[0], cases);
            fixed as i64 - broken as i64
        };
        let on_val = candidate.correct(val);
        let on_train = if on_val == val.len() { net(train) } else { 0 };
        (on_val, net(must_hold), on_train, *index == 0, std::cmp::Reverse(candidate.variant.soul.text().len()))
    };
    (0..pool.len()).max_by_key(merit).unwrap_or(0)
}

/// The candidates worth building on, each with the number of cases that it wins. Weakest first, a
/// candidate is dropped when every case that it wins has another winner left. Unlike pairwise
/// dominance, this lets several rivals displace one together.
pub(super) fn front(wins: &[Vec<bool>]) -> Vec<(usize, usize)> {
    let count = |candidate: usize| wins[candidate].iter().filter(|won| **won).count();
    let mut left: Vec<usize> = (0..wins.len()).collect();
    left.sort_by_key(|candidate| count(*candidate));
    for candidate in left.clone() {
        let covered = |case: usize| left.iter().any(|other| *other != candidate && wins[*other][case]);
        if left.len() > 1 && (0..wins[candidate].len()).all(|case| !wins[candidate][case] || covered(case)) {
            left.retain(|other| *other != candidate);
        }
    }
    left.into_iter().map(|candidate| (candidate, count(candidate))).collect()
}

/// Draws from the front, halving a candidate's chance for each case that it trails the leader.
/// GEPA draws in proportion to wins, which on a small budget spends a third of it on the seed.
pub(super) fn draw(front: &[(usize, usize)], random: &mut fastrand::Rng) -> usize {
    let most = front.iter().map(|(_, wins)| *wins).max().unwrap_or(0);
    let weights: Vec<f64> = front.iter().map(|(_, wins)| 0.5_f64.powf((most - wins) as f64)).collect();
    front.get(weighted(&weights, random)).map_or(0, |(candidate, _)| *candidate)
}

/// An index, with a chance in proportion to its weight.
pub(super) fn weighted(weights: &[f64], random: &mut fastrand::Rng) -> usize {
    let mut point = random.f64() * weights.iter().sum::<f64>();
    let reached = |weight: &f64| {
        point -= weight;
        point < 0.0
    };
    weights.iter().position(reached).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn front_of(rows: &[&str]) -> Vec<(usize, usize)> {
        front(&rows.iter().map(|row| row.bytes().map(|byte| byte == b'1').collect()).collect::<Vec<_>>())
    }

    #[test]
    fn rivals_together_displace_a_candidate_that_neither_dominates() {
        assert_eq!(front_of(&["0100", "1010", "1100", "0011"]), [(2, 2), (3, 2)]);
    }

    #[test]
    fn a_weak_candidate_stays_while_it_alone_wins_a_case() {
        assert_eq!(front_of(&["1110", "0001"]), [(1, 1), (0, 3)]);
        assert_eq!(front_of(&["00", "00"]), [(1, 0)]);
    }

    #[test]
    fn a_tie_goes_to_the_seed_and_then_to_the_shorter() {
        let candidate = |(text, passes): (&str, usize)| {
            let mut candidate = Candidate::new(Variant::new("", text), Vec::new(), Vec::new());
            let passed = Trial::new("".into(), Ok(()), Vec::new());
            candidate.trials.extend((0..passes).map(|case| (case, passed.clone())));
            candidate
        };
        let best_of = |pool: [(&str, usize); 3]| best(&pool.map(candidate), &[0, 1, 2], &[], &[]);
        assert_eq!(best_of([("seed", 1), ("short", 2), ("much longer", 2)]), 1);
        assert_eq!(best_of([("seed", 1), ("s", 1), ("t", 1)]), 0);
    }

    #[test]
    fn the_leader_is_drawn_most_but_not_always() {
        let mut random = fastrand::Rng::with_seed(1);
        let leader = (0..1000).filter(|_| draw(&[(0, 8), (1, 10)], &mut random) == 1).count();
        assert!((750..850).contains(&leader), "{leader}");
    }
}
