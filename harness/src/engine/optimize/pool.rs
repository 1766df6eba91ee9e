//! The candidates that have been validated, and GEPA's choice of a parent among them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use munshi_agent::internal::examples::{Examples, examples_in, replacing_examples};

use super::race::leads;
use crate::engine::trial::Trial;
use crate::engine::variant::Variant;

/// The share of val that a thousand more characters in each request must gain, to be worth sending.
const COST_OF_LENGTH: f64 = 0.0005;
/// Showing the nearest examples makes a call several times as slow, since no server can keep them in its cache.
/// On a val of the usual size, one lucky case must not buy that.
const COST_OF_NEAREST: f64 = 0.035;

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

    /// Passes count for half, so that nearly right answers cannot outweigh many right ones. The other half moves before a
    /// case flips: it is the model's chance of the right answer where that is known, and else the partial credit.
    pub(super) fn merit(&self, cases: &[usize]) -> f64 {
        let merit =
            |trial: &Trial| (f64::from(trial.result.is_ok()) + trial.chance_of_right.unwrap_or(trial.credit())) / 2.0;
        self.trials_on(cases).map(merit).sum()
    }

    pub(super) fn credit(&self, cases: &[usize]) -> f64 {
        self.trials_on(cases).map(Trial::credit).sum()
    }

    pub(super) fn trials_on<'a>(&'a self, cases: &'a [usize]) -> impl Iterator<Item = &'a Trial> {
        cases.iter().filter_map(|case| self.trials.get(case))
    }

    /// How much more merit this has than `other`, on those of `cases` that neither errored on.
    pub(super) fn lead_over(&self, other: &Self, cases: &[usize]) -> f64 {
        let is_scored = |case: &usize| self.passed(*case).and(other.passed(*case)).is_some();
        let scored: Vec<usize> = cases.iter().copied().filter(is_scored).collect();
        self.merit(&scored) - other.merit(&scored)
    }

    /// About how many characters of it each request holds.
    pub(super) fn length(&self) -> usize {
        let shown = |examples: Examples| examples.shown_for("").iter().map(|it| it.as_text()).collect();
        replacing_examples(&self.variant.soul, shown).text().chars().count()
    }

    fn uses_nearest(&self) -> bool {
        self.variant.soul.sections().iter().any(|section| examples_in(section).nearest > 0)
    }

    /// How many of `cases` this fixes and breaks, against `other`.
    pub(super) fn against(&self, other: &Self, cases: &[usize]) -> (usize, usize) {
        let moved = |to: bool| {
            cases.iter().filter(|case| self.passed(**case) == Some(to) && other.passed(**case) == Some(!to)).count()
        };
        (moved(true), moved(false))
    }
}

/// Chooses among candidates by their results. The seed is first in `pool`.
pub(super) struct Ranking<'a> {
    pub(super) pool: &'a [Candidate],
    pub(super) val: &'a [usize],
    pub(super) must_hold: &'a [usize],
    pub(super) train: &'a [usize],
}

impl Ranking<'_> {
    /// The candidate to build on.
    pub(super) fn leader(&self) -> usize {
        self.best_of(0..self.pool.len()).unwrap_or(0)
    }

    /// The best of those that beat the seed by something that a scorer can see. A model that is only surer of
    /// itself is not worth a look at the holdout.
    pub(super) fn finalist(&self) -> Option<usize> {
        let seen =
            |at: usize| (self.pool[at].correct(self.val), self.beyond_val(at), rounded(self.pool[at].credit(self.val)));
        self.best_of((1..self.pool.len()).filter(|at| seen(*at) > seen(0)))
    }

    /// By merit on val, less a little for what it costs to run, so that the shorter wins a tie. The seed keeps its place in a tie.
    fn best_of(&self, candidates: impl Iterator<Item = usize>) -> Option<usize> {
        candidates.max_by_key(|at| {
            let candidate = &self.pool[*at];
            let merit = candidate.merit(self.val) - self.cost(candidate);
            let (must_hold, train) = self.beyond_val(*at);
            (rounded(merit + (must_hold + train) as f64 / 4.0), *at == 0, Reverse(candidate.length()))
        })
    }

    /// Whether a child leads its parent on val by more than the extra that it costs to run.
    pub(super) fn has_paid(&self, child: &Candidate, parent: &Candidate) -> bool {
        leads(child, parent, self.val) && child.lead_over(parent, self.val) > self.cost(child) - self.cost(parent)
    }

    /// The merit on val that a candidate must gain, to be worth what it takes to run beyond the seed.
    fn cost(&self, candidate: &Candidate) -> f64 {
        let seed = &self.pool[0];
        let share = COST_OF_LENGTH * candidate.length().saturating_sub(seed.length()) as f64 / 1000.0
            + COST_OF_NEAREST * f64::from(candidate.uses_nearest() && !seed.uses_nearest());
        share * self.val.len() as f64
    }

    /// Its net gain over the seed on the cases that must hold, and on training cases. Those count only when val
    /// is perfect and can show no more.
    fn beyond_val(&self, at: usize) -> (i64, i64) {
        let candidate = &self.pool[at];
        let net = |cases: &[usize]| {
            let (fixed, broken) = candidate.against(&self.pool[0], cases);
            fixed as i64 - broken as i64
        };
        (net(self.must_hold), if candidate.correct(self.val) == self.val.len() { net(self.train) } else { 0 })
    }
}

/// A sum of fractions as a whole number, so that the order of adding cannot break a tie.
fn rounded(sum: f64) -> i64 {
    (sum * 1e6).round() as i64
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
fn weighted(weights: &[f64], random: &mut fastrand::Rng) -> usize {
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
    use crate::engine::trial::{Miss, MissKind};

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

    /// For each of two cases, a credit, which passes at 1, and a chance of the right answer.
    type Results = [(f64, Option<f64>); 2];

    fn candidates(pool: &[(&str, Results)]) -> Vec<Candidate> {
        let trial = |(credit, chance_of_right): (f64, Option<f64>)| {
            let miss = Miss { credit, ..Miss::new(MissKind::WrongAnswer, "") };
            let result = if credit < 1.0 { Err(miss.into()) } else { Ok(()) };
            Trial { chance_of_right, ..Trial::new("".into(), result, Vec::new()) }
        };
        let candidate = |(text, trials): &(&str, Results)| Candidate {
            trials: trials.map(trial).into_iter().enumerate().collect(),
            ..Candidate::new(Variant::new("", text), Vec::new(), Vec::new())
        };
        pool.iter().map(candidate).collect()
    }

    fn ranking(pool: &[Candidate]) -> Ranking<'_> {
        Ranking { pool, val: &[0, 1], must_hold: &[], train: &[] }
    }

    /// The leader and the finalist.
    fn chosen(pool: &[(&str, Results)]) -> (usize, Option<usize>) {
        let pool = candidates(pool);
        (ranking(&pool).leader(), ranking(&pool).finalist())
    }

    #[test]
    fn a_tie_goes_to_the_seed_and_then_to_the_shorter() {
        let [none, one] = [0.0, 1.0].map(|credit| [(credit, None), (0.0, None)]);
        assert_eq!(chosen(&[("seed", none), ("short", one), ("much longer", one)]), (1, Some(1)));
        assert_eq!(chosen(&[("seed", one), ("s", one), ("t", one)]), (0, None));
    }

    #[test]
    fn nearest_examples_must_gain_enough_to_pay_for_their_slowness() {
        let nearest = "```munshi-examples nearest=1\n{\"input\": \"a\", \"reply\": \"b\"}\n```";
        let outcome = |credit| {
            let pool = candidates(&[("seed", [(0.2, None); 2]), (nearest, [(credit, None); 2])]);
            (ranking(&pool).leader(), ranking(&pool).has_paid(&pool[1], &pool[0]))
        };
        assert_eq!([outcome(0.25), outcome(0.3)], [(0, false), (1, true)]);
    }

    #[test]
    fn credit_and_odds_rank_before_a_case_flips_but_odds_alone_make_no_finalist() {
        assert_eq!(chosen(&[("seed", [(0.2, None); 2]), ("closer", [(0.3, None); 2])]), (1, Some(1)));
        assert_eq!(chosen(&[("seed", [(0.0, Some(0.1)); 2]), ("surer", [(0.0, Some(0.3)); 2])]), (1, None));
    }

    #[test]
    fn the_leader_is_drawn_most_but_not_always() {
        let mut random = fastrand::Rng::with_seed(1);
        let leader = (0..1000).filter(|_| draw(&[(0, 8), (1, 10)], &mut random) == 1).count();
        assert!((750..850).contains(&leader), "{leader}");
    }
}
